"""The C++ operators. Each is named as in C++, and `params` has a value for each of its fields."""

from collections.abc import Callable
from typing import Any, Final, TypeAlias

# The address, the shape, the strides in elements, and the index of the type in `_library.DTYPES`.
_Description: TypeAlias = tuple[int, tuple[int, ...], tuple[int, ...], int]
_Arguments: TypeAlias = tuple[tuple[str, str, int, bool], ...]
_Params: TypeAlias = tuple[float, ...]

VERSION: Final[str]
WITH_CUDA: Final[bool]
HOST: Final[int]
"""Stands for the CPU in place of a CUDA ordinal."""

def cuda_is_available() -> bool:
    """Whether this build has the CUDA backend, and this machine a GPU that it runs on."""

def operators() -> dict[str, dict[str, float]]:
    """Every operator, with the default of each field."""

def signature(
    name: str, params: _Params, /
) -> tuple[_Arguments, _Arguments, tuple[str, ...], tuple[str, ...]]:
    """The inputs, outputs, minima and constraints, as `_signature.Signature` holds them."""

def plan(
    name: str, params: _Params, inputs: list[_Description], device: int, /
) -> tuple[int, bool]:
    """The bytes of workspace, and whether the call can be captured in a graph."""

def run_numpy(name: str, params: _Params, arrays: tuple[Any, ...], /) -> tuple[Any, ...]:
    """The outputs for NumPy arrays, with None for an unused one."""

def run(
    name: str,
    params: _Params,
    inputs: list[_Description],
    device: int,
    stream: int,
    allocate: Callable[[tuple[int, ...], tuple[int, ...], int], tuple[Any, int]],
    /,
) -> tuple[Any, ...]:
    """The same for any arrays. `allocate(shape, strides, type)` gives one and its address."""

def last_exec_seconds() -> float:
    """The host time of the C++ `exec` within this thread's latest call."""

def xla_cpu_handler() -> object: ...
def xla_cuda_handler(capturable: bool, /) -> object: ...
