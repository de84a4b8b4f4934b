"""CuPy's arrays."""

import math
from typing import Any

import cupy

from ladnn import _core
from ladnn._library import DTYPES, FLOATING, Library, register
from ladnn._signature import Params

_DTYPES = [cupy.dtype(name) for name in DTYPES]
_INDICES = {dtype: index for index, dtype in enumerate(_DTYPES)}


def _allocate(shape: tuple[int, ...], strides: tuple[int, ...], dtype: int) -> tuple[Any, int]:
    array = cupy.ndarray(shape, _DTYPES[dtype])
    return array, array.data.ptr


class CuPy(Library):
    xp = cupy
    array_type = cupy.ndarray
    floating = frozenset(map(cupy.dtype, FLOATING))

    def run(self, name: str, params: Params, arrays: tuple[Any, ...]) -> tuple[Any, ...]:
        device, inputs = arrays[0].data.device_id, []
        for at, x in enumerate(arrays):
            data, size, strides = x.data, x.itemsize, x.strides
            if data.device_id != device:
                raise ValueError(
                    f"the arrays must be on one device, got {[x.device for x in arrays]}"
                )
            # A view of another type can start, or step, a fraction of an element.
            if math.gcd(data.ptr, *strides) % size:
                return self.run(name, params, (*arrays[:at], x.copy(), *arrays[at + 1 :]))
            inputs.append(
                (data.ptr, x.shape, tuple([it // size for it in strides]), _INDICES[x.dtype])
            )
        if device != cupy.cuda.runtime.getDevice():
            with cupy.cuda.Device(device):
                return self.run(name, params, arrays)
        stream = cupy.cuda.get_current_stream(device).ptr
        return _core.run(name, params, inputs, device, stream, _allocate)

    def convert(self, value: Any, like: Any = None) -> Any:
        if isinstance(value, cupy.ndarray):
            return value
        with like.device:
            return cupy.asarray(value)

    def failed_info(self, info: Any) -> Any:
        with info.device:
            stream = cupy.cuda.get_current_stream()
            if stream.ptr and stream.is_capturing():
                return None
            return info.get() if (info if info.size == 1 else info.any()) else None


_LIBRARY = CuPy()
register(_LIBRARY)
