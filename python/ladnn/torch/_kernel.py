"""Hands plain tensors to the C++ operators."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch._C import _are_functorch_transforms_active, _is_tracing, _len_torch_dispatch_stack
from torch.autograd import forward_ad
from torch.compiler import is_compiling

from ladnn import _core
from ladnn._library import DTYPES
from ladnn._signature import Params

TORCH_DTYPES: dict[str, torch.dtype] = {name: getattr(torch, name) for name in DTYPES}

# These, and the raw stream, are what Inductor's code calls. The public functions take four times
# as long, which adds up to more than a small operator does.
_C: Any = torch._C
_ON_CPU = tuple(TORCH_DTYPES.values()), _C._dynamo.guards._empty_strided_cpu
_ON_CUDA = (
    _ON_CPU[0],
    _C._dynamo.guards._empty_strided_cuda,
    # A build of PyTorch without CUDA lacks them.
    getattr(_C, "_cuda_cudaCachingAllocator_raw_alloc", None),
    getattr(_C, "_cuda_cudaCachingAllocator_raw_delete", None),
)


def is_traced() -> bool:
    return bool(
        is_compiling()
        or _len_torch_dispatch_stack()
        or _are_functorch_transforms_active()
        or _is_tracing()
    )


def are_plain(tensors: Sequence[Tensor]) -> bool:
    """Whether the dispatcher has nothing to add, and can be skipped."""
    if is_traced() or forward_ad._current_level >= 0:
        return False
    for x in tensors:
        if type(x) is not Tensor or not (x.is_cuda or x.is_cpu) or x.is_conj() or x.is_neg():
            return False
        if x._is_zerotensor() or (x.requires_grad and torch.is_grad_enabled()):
            return False
    return True


def run(name: str, params: Params, tensors: tuple[Tensor, ...]) -> tuple[Any, ...]:
    """For tensors on the CPU or on CUDA, with no lazy conjugation or negation."""
    device = tensors[0].get_device()
    for x in tensors[1:]:
        if x.get_device() != device:
            raise ValueError(
                f"the tensors must be on one device, got {[x.device for x in tensors]}"
            )
    if device == _core.HOST:
        return _core.run_torch(name, params, tensors, device, 0, _ON_CPU)
    if device != _C._cuda_getDevice():
        with torch.cuda.device(device):
            return run(name, params, tensors)
    stream = _C._cuda_getCurrentRawStream(device)
    return _core.run_torch(name, params, tensors, device, stream, _ON_CUDA)
