"""CuPy's arrays."""

from typing import Any

import cupy

from ladnn import _core
from ladnn._library import NUMPY_FLOATING, Library, register
from ladnn._signature import Params

_TOOLS = cupy.ndarray, cupy.cuda.alloc
_current_device, _current_stream = cupy.cuda.runtime.getDevice, cupy.cuda.get_current_stream


class CuPy(Library):
    xp = cupy
    array_type = cupy.ndarray
    floating = NUMPY_FLOATING

    def run(self, name: str, params: Params, arrays: tuple[Any, ...]) -> tuple[Any, ...]:
        device = arrays[0].data.device_id
        for x in arrays[1:]:
            if x.data.device_id != device:
                raise ValueError(
                    f"the arrays must be on one device, got {[x.device for x in arrays]}"
                )
        if device != _current_device():
            with cupy.cuda.Device(device):
                return self.run(name, params, arrays)
        return _core.run_cupy(name, params, arrays, device, _current_stream(device).ptr, _TOOLS)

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
