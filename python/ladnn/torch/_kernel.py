"""Hands plain tensors to the C++ operators."""

from collections.abc import Sequence
from typing import Any

import torch

from ladnn import _core
from ladnn._library import DTYPES
from ladnn._signature import Params

TORCH_DTYPES: dict[str, torch.dtype] = {name: getattr(torch, name) for name in DTYPES}
_DTYPES = list(TORCH_DTYPES.values())
_INDICES = {dtype: index for index, dtype in enumerate(_DTYPES)}


def _allocator(empty: Any) -> Any:
    def allocate(shape: tuple[int, ...], strides: tuple[int, ...], dtype: int) -> tuple[Any, int]:
        tensor = empty(shape, strides, _DTYPES[dtype])
        return tensor, tensor.data_ptr()

    return allocate


# These, and the raw stream, are what Inductor's code calls. The public functions take four times
# as long, which adds up to more than a small operator does.
_GUARDS: Any = torch._C._dynamo.guards
_allocate_on_cpu = _allocator(_GUARDS._empty_strided_cpu)
_allocate_on_cuda = _allocator(_GUARDS._empty_strided_cuda)


def run(name: str, params: Params, tensors: Sequence[torch.Tensor]) -> tuple[Any, ...]:
    """The tensors must be on the CPU or on CUDA, with no lazy conjugation or negation."""
    device = tensors[0].get_device()
    inputs: list[Any] = []
    for x in tensors:
        if x.get_device() != device:
            raise ValueError(
                f"the tensors must be on one device, got {[x.device for x in tensors]}"
            )
        if (dtype := _INDICES.get(x.dtype)) is None:
            raise TypeError(f"{name} takes {', '.join(DTYPES)}, got {x.dtype}")
        inputs.append((x.data_ptr(), x.shape, x.stride(), dtype))
    if device == _core.HOST:
        return _core.run(name, params, inputs, device, 0, _allocate_on_cpu)
    if device != torch._C._cuda_getDevice():
        with torch.cuda.device(device):
            return run(name, params, tensors)
    stream = torch._C._cuda_getCurrentRawStream(device)
    return _core.run(name, params, inputs, device, stream, _allocate_on_cuda)
