"""PyTorch's tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ladnn._library import FLOATING, Library
from ladnn._signature import Params
from ladnn.torch import _kernel, _operators
from ladnn.torch._autograd import needs_derivatives


def _is_traced() -> bool:
    return bool(
        torch.compiler.is_compiling()
        or torch._C._len_torch_dispatch_stack()
        or torch._C._are_functorch_transforms_active()
        or torch._C._is_tracing()
    )


def _are_plain(tensors: Sequence[torch.Tensor]) -> bool:
    """Whether the dispatcher has nothing to add, and can be skipped."""
    if _is_traced() or needs_derivatives(tensors):
        return False
    for x in tensors:
        if type(x) is not torch.Tensor or not (x.is_cuda or x.is_cpu) or x.is_conj() or x.is_neg():
            return False
    return True


def _is_dtensor(tensor: torch.Tensor) -> bool:
    """Importing the class takes as long as importing PyTorch, so `_sharding` waits for its use."""
    return hasattr(tensor, "placements")


class Torch(Library):
    xp = torch
    array_type = torch.Tensor
    floating = tuple(_kernel.TORCH_DTYPES[name] for name in FLOATING)

    def run(self, name: str, params: Params, arrays: tuple[Any, ...]) -> tuple[Any, ...]:
        if _are_plain(arrays):
            return _kernel.run(name, params, arrays)
        if any(_is_dtensor(x) for x in arrays):
            from ladnn.torch import _sharding

            return _sharding.run(name, params, arrays)
        return _operators.run(name, params, arrays)

    def convert(self, value: Any, like: Any = None) -> Any:
        if isinstance(value, torch.Tensor):
            return value
        return torch.as_tensor(np.array(value), device=None if like is None else like.device)

    def dtype_name(self, array: Any) -> str:
        return str(array.dtype).removeprefix("torch.")

    def astype(self, array: Any, name: str) -> Any:
        return array.to(_kernel.TORCH_DTYPES[name])

    def take_along_axis(self, array: Any, indices: Any, axis: int) -> Any:
        return array.gather(axis, indices.expand_as(array))

    def failed_info(self, info: Any) -> Any:
        if torch.compiler.is_compiling() or not _has_values(info):
            return None
        if _is_dtensor(info):
            from ladnn.torch import _sharding

            info = _sharding.whole_if_any(info)
        elif not (info if info.numel() == 1 else info.any()):
            return None
        return None if info is None else np.reshape(info.tolist(), info.shape)


def _has_values(tensor: torch.Tensor) -> bool:
    if _is_traced() or tensor.is_meta or isinstance(tensor, torch._subclasses.FakeTensor):
        return False
    return not (tensor.is_cuda and torch.cuda.is_current_stream_capturing())
