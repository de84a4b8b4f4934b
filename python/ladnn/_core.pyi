"""The C++ operators. Each is named as in C++, and `params` has a value for each of its fields."""

from typing import Any, Final, TypeAlias

# The shape, and the index of the type in `_library.DTYPES`.
_Description: TypeAlias = tuple[tuple[int, ...], int]
_Arguments: TypeAlias = tuple[tuple[str, str, int, bool], ...]
_Params: TypeAlias = tuple[float | None, ...]

VERSION: Final[str]
WITH_CUDA: Final[bool]
HOST: Final[int]
"""Stands for the CPU in place of a CUDA ordinal."""

def cuda_is_available() -> bool:
    """Whether this build has the CUDA backend, and this machine a GPU that it runs on."""

def operators() -> dict[str, tuple[tuple[str, str, float | None], ...]]:
    """Every operator, with the name, type and default of each field."""

def signature(
    name: str, params: _Params, /
) -> tuple[
    _Arguments, _Arguments, tuple[str, ...], tuple[str, ...], tuple[tuple[str, int, str], ...]
]:
    """The fields of `_signature.Signature` after the name. It raises for bad `params`."""

def plan(
    name: str, params: _Params, inputs: list[_Description], device: int, /
) -> tuple[int, bool]:
    """The bytes of workspace, and whether the call can be captured in a graph."""

def run_numpy(name: str, params: _Params, arrays: tuple[Any, ...], /) -> tuple[Any, ...]:
    """The outputs for NumPy arrays, with None for an unused one."""

def run_cupy(
    name: str,
    params: _Params,
    arrays: tuple[Any, ...],
    device: int,
    stream: int,
    tools: tuple[Any, ...],
    /,
) -> tuple[Any, ...]:
    """The same for CuPy's. `tools` is `cupy.ndarray` and `cupy.cuda.alloc`."""

def run_torch(
    name: str,
    params: _Params,
    tensors: tuple[Any, ...],
    device: int,
    stream: int,
    tools: tuple[Any, ...],
    /,
) -> tuple[Any, ...]:
    """The same for tensors.

    `tools` is the types of `_library.DTYPES`, `empty(shape, strides, type)`, and for CUDA
    `allocate(bytes, stream)` and `free(address)`.
    """

def last_exec_seconds() -> float:
    """The host time of the C++ `exec` within the latest call that ended, on any thread."""

def xla_cpu_handler() -> object: ...
def xla_cuda_handler(capturable: bool, /) -> object: ...
