"""PyTorch's tensors."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.compiler import is_compiling

from ladnn._library import FLOATING, Library
from ladnn._signature import Params
from ladnn.torch import _kernel, _operators


def _is_dtensor(tensor: Tensor) -> bool:
    """Importing the class takes as long as importing PyTorch, so `_sharding` waits for its use."""
    return hasattr(tensor, "placements")


class Torch(Library):
    xp = torch
    array_type = Tensor
    floating = tuple(_kernel.TORCH_DTYPES[name] for name in FLOATING)

    def run(self, name: str, params: Params, arrays: tuple[Any, ...]) -> tuple[Any, ...]:
        if _kernel.are_plain(arrays):
            return _kernel.run(name, params, arrays)
        if any(_is_dtensor(x) for x in arrays):
            from ladnn.torch import _sharding

            return _sharding.run(name, params, arrays)
        return _operators.run(name, params, arrays)

    def convert(self, value: Any, like: Any = None) -> Any:
        if isinstance(value, Tensor):
            return value
        return torch.as_tensor(np.array(value), device=None if like is None else like.device)

    def dtype_name(self, array: Any) -> str:
        return str(array.dtype).removeprefix("torch.")

    def astype(self, array: Any, name: str) -> Any:
        return array.to(_kernel.TORCH_DTYPES[name])

    def constant(self, array: Any) -> Any:
        return array.detach()

    def matmul(self, left: Any, right: Any) -> Any:
        with _operators.without_autocast(left):
            return left @ right

    def take_along_axis(self, array: Any, indices: Any, axis: int) -> Any:
        return array.gather(axis, indices.expand_as(array))

    def failed_info(self, info: Any) -> Any:
        if is_compiling() or not _has_values(info):
            return None
        if _is_dtensor(info):
            from ladnn.torch import _sharding

            info = _sharding.whole_if_any(info)
        elif not (info if info.numel() == 1 else info.any()):
            return None
        return None if info is None else np.reshape(info.tolist(), info.shape)


def _has_values(tensor: Tensor) -> bool:
    if _kernel.is_traced() or tensor.is_meta or isinstance(tensor, torch._subclasses.FakeTensor):
        return False
    return not (tensor.is_cuda and torch.cuda.is_current_stream_capturing())
