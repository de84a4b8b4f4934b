"""What the functions need from an array library, and which library an argument belongs to."""

import abc
import importlib
from collections.abc import Container
from typing import Any

import numpy as np

from ladnn import _errors
from ladnn._signature import Params

DTYPES = ("float32", "float64", "complex64", "complex128", "int32", "float16", "bfloat16")
"""In the order of C++'s `DType`."""
HALVES = DTYPES[5:]
FLOATING = DTYPES[:4] + HALVES
NUMPY_FLOATING = frozenset(np.dtype(name) for name in FLOATING if name != "bfloat16")


class Library(abc.ABC):
    xp: Any
    """The library's module."""
    array_type: type
    floating: Container[Any]
    """Its own names for those of `FLOATING` that it always has."""

    @abc.abstractmethod
    def run(self, name: str, params: Params, arrays: tuple[Any, ...]) -> tuple[Any, ...]:
        """The outputs of a C++ operator. An unused one keeps its place, and may be anything."""

    def convert(self, value: Any, like: Any = None) -> Any:
        """`value` as this library's array; if it is none yet, on the device of `like`."""
        return self.xp.asarray(value)

    def dtype_name(self, array: Any) -> str:
        return str(array.dtype.name)

    def astype(self, array: Any, name: str) -> Any:
        return array.astype(name, copy=False)

    def widened(self, array: Any) -> Any:
        """`array` in the type that operators compute in."""
        return self.astype(array, "float32") if self.dtype_name(array) in HALVES else array

    def constant(self, array: Any) -> Any:
        """The same values, with no derivative."""
        return array

    def matmul(self, left: Any, right: Any) -> Any:
        """The product, in the precision of its factors."""
        return left @ right

    def as_result(self, array: Any) -> Any:
        """A matrix that was formed here, in the class of those that `run` gives."""
        return array

    def take_along_axis(self, array: Any, indices: Any, axis: int) -> Any:
        return self.xp.take_along_axis(array, indices, axis)

    def failed_info(self, info: Any) -> Any:
        """`info` as a NumPy array if a matrix failed. None if none did, or if it is not known."""
        return np.asarray(info) if np.count_nonzero(info) else None

    def for_results(self, values: tuple[Any, ...]) -> "Library":
        """The library to run on, which may depend on the arguments' subclass."""
        return self


_BY_TYPE: dict[type, Library] = {}
_LIBRARIES: list[Library] = []
_MODULES = {
    "cupy": "ladnn._cupy",
    "torch": "ladnn.torch",
    "jax": "ladnn.jax",
    "jaxlib": "ladnn.jax",
}


def register(library: Library) -> None:
    _BY_TYPE[library.array_type] = library
    _LIBRARIES.append(library)


def library_of(value: Any) -> Library:
    """NumPy for whatever belongs to no other library."""
    if isinstance(value, list | tuple):
        return _BY_TYPE[np.ndarray]
    for library in _LIBRARIES:
        if isinstance(value, library.array_type):
            return library
    for kind in type(value).__mro__:
        if module := _MODULES.get(kind.__module__.partition(".")[0]):
            imported: Library = importlib.import_module(module)._LIBRARY
            if isinstance(value, imported.array_type):
                return imported
    return _BY_TYPE[np.ndarray]


def _promoted(names: list[str]) -> str:
    """The rule of `numpy.linalg`: integers count as float64. Mixed, 16 bits count as float32."""
    for name in names:
        if name not in FLOATING and not name.startswith(("int", "uint", "bool")):
            taken = ", ".join(FLOATING)
            raise TypeError(f"{name} is unsupported in linalg: ladnn takes {taken} and integers")
    if names[0] in HALVES and len(set(names)) == 1:
        return names[0]
    single = all(name in ("float32", "complex64", *HALVES) for name in names)
    if any(name.startswith("complex") for name in names):
        return "complex64" if single else "complex128"
    return "float32" if single else "float64"


def take(*values: Any) -> tuple[Library, tuple[Any, ...]]:
    """The arguments' library, and the arguments as its arrays of one floating type."""
    first = values[0]
    library = _BY_TYPE.get(type(first))
    if library is not None and first.dtype in library.floating:
        for value in values[1:]:
            if type(value) is not type(first) or value.dtype != first.dtype:
                break
        else:
            return library, values

    library, like = _BY_TYPE[np.ndarray], None
    for value in values:
        own = library_of(value)
        if own is _BY_TYPE[np.ndarray] or own is library:
            continue
        if like is not None:
            raise TypeError(
                f"the arrays must be of one library, got {type(like)} and {type(value)}"
            )
        library, like = own, value
    arrays = [library.convert(value, like) for value in values]
    dtype = _promoted([library.dtype_name(array) for array in arrays])
    return library.for_results(values), tuple([library.astype(array, dtype) for array in arrays])


def check(function: str, info: Any, positive: str = _errors.SINGULAR) -> None:
    """Raises for the first matrix that failed."""
    if type(info) is np.int32 and not info:
        return
    failed = (_BY_TYPE.get(type(info)) or library_of(info)).failed_info(info)
    if failed is not None:
        index = tuple(map(int, np.unravel_index(np.flatnonzero(failed)[0], failed.shape)))
        raise _errors.failure(function, index, int(failed[index]), positive)
