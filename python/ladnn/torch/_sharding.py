"""DTensors: each rank computes its own part of the batch, derivatives included."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.distributed.tensor import DTensor, Partial, Placement, Replicate, Shard

from ladnn._signature import Params, signature
from ladnn.torch import _operators


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _core_ranks(name: str, params: Params) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The axes after the batch, of each input and each output; -1 for an unused output."""
    rule = signature(name, params)
    inputs, outputs = (
        tuple(len(it.axes) if it.used else -1 for it in side)
        for side in (rule.inputs, rule.outputs)
    )
    return inputs, outputs


def _split_axis(tensors: Sequence[Any], ranks: Sequence[int], mesh_axis: int) -> int | None:
    """The batch axis that this axis of the mesh splits, as a negative index into the batch."""
    for tensor, rank in zip(tensors, ranks, strict=True):
        batch_rank = tensor.ndim - rank
        for axis in range(batch_rank):
            if tensor.placements[mesh_axis] == Shard(axis) and tensor.shape[axis] != 1:
                return int(axis - batch_rank)
    return None


def _local(tensor: Any, rank: int, splits: Sequence[int | None]) -> torch.Tensor:
    """This rank's part. A broadcast operand stays whole, and its gradient is a partial sum."""
    placements: list[Placement] = []
    gradients: list[Placement] = []
    for split in splits:
        axis = -1 if split is None else tensor.ndim - rank + split
        is_split = axis >= 0 and tensor.shape[axis] != 1
        placements.append(Shard(axis) if is_split else Replicate())
        gradients.append(placements[-1] if is_split or split is None else Partial())
    local: torch.Tensor = tensor.redistribute(placements=placements).to_local(
        grad_placements=gradients
    )
    return local


def _global(
    local: torch.Tensor, batch: Sequence[int], mesh: Any, splits: Sequence[int | None]
) -> DTensor:
    placements = [Replicate() if split is None else Shard(len(batch) + split) for split in splits]
    whole = torch.empty((*batch, *local.shape[len(batch) :]), device="meta")
    return DTensor.from_local(local, mesh, placements, shape=whole.shape, stride=whole.stride())


def run(name: str, params: Params, tensors: Sequence[Any]) -> tuple[Any, ...]:
    """Only a matrix that is itself split, or is a partial sum, is gathered."""
    mesh = next(x for x in tensors if isinstance(x, DTensor)).device_mesh
    tensors = [x if isinstance(x, DTensor) else DTensor.from_local(x, mesh) for x in tensors]
    if any(x.device_mesh != mesh for x in tensors):
        raise ValueError(f"{name}: the DTensors must be on one mesh")
    ranks, output_ranks = _core_ranks(name, params)
    splits = [_split_axis(tensors, ranks, axis) for axis in range(mesh.ndim)]
    operands = list(zip(tensors, ranks, strict=True))
    batch = torch.broadcast_shapes(*[x.shape[: x.ndim - rank] for x, rank in operands])
    outputs = _operators.run(name, params, [_local(x, rank, splits) for x, rank in operands])
    return tuple(
        [
            None if rank < 0 else _global(x, batch, mesh, splits)
            for x, rank in zip(outputs, output_ranks, strict=True)
        ]
    )


def whole_if_any(info: DTensor) -> torch.Tensor | None:
    """All of `info`, on every rank, if any rank has a failure. Success costs one scalar sum."""
    mesh = info.device_mesh
    count = DTensor.from_local(info.to_local().count_nonzero(), mesh, [Partial()] * mesh.ndim)
    return info.full_tensor() if count.full_tensor() else None
