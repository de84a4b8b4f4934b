"""Lets XLA split a call along its batch axes.

Shardy's rule carries shardings through the call, and XLA's batch partitioner then splits the same
leading axes of every operand. So a broadcast operand gets one copy for each device.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo

from ladnn._signature import Shape, Signature


class Splittable(NamedTuple):
    operands: Sequence[Any]
    avals: Sequence[Any]
    copies: Sequence[int]
    """For each operand, a bit for each axis that holds copies. The handler reads the first."""
    attributes: dict[str, Any]


def device_count(context: Any) -> int:
    """The devices that XLA may split over. `shard_map` has split over its manual axes already."""
    axes = context.module_context.axis_context
    if hasattr(axes, "num_devices"):
        return int(axes.num_devices)
    return math.prod(size for name, size in axes.mesh.shape.items() if name not in axes.manual_axes)


def _factor(index: int) -> str:
    """Shardy's names: i to z, then z_1 and so on."""
    return chr(ord("i") + index) if index < 18 else f"z_{index - 17}"


def _shardy_rule(batch: Shape, inputs: Sequence[Any], outputs: Sequence[Any]) -> Any:
    """The arrays share their batch axes, and no other axis can be split."""
    sizes = list(batch)

    def mapping(aval: Any) -> str:
        factors = []
        for axis, size in enumerate(aval.shape):
            if axis >= len(batch) or size != batch[axis]:
                axis = len(sizes)
                sizes.append(size)
            factors.append(_factor(axis))
        return f"[{', '.join(factors)}]"

    operands, results = (", ".join(map(mapping, side)) for side in (inputs, outputs))
    listed = ", ".join(f"{_factor(i)}={size}" for i, size in enumerate(sizes))
    whole = ", ".join(map(_factor, range(len(batch), len(sizes))))
    return ir.Attribute.parse(
        f"#sdy.op_sharding_rule<({operands})->({results}) {{{listed}}} "
        f"need_replication={{{whole}}}, custom>"
    )


def _with_copies(operand: Any, aval: Any, core_rank: int, batch: Shape, devices: int) -> Any:
    """The operand with every batch axis, its type, and the axes that hold copies."""
    added = len(batch) + core_rank - aval.ndim
    shape = [1] * added + list(aval.shape)
    copied = [axis for axis, size in enumerate(batch) if shape[axis] != size]
    for axis in copied:
        shape[axis] = min(batch[axis], devices)
    if tuple(shape) != aval.shape:
        kind = ir.RankedTensorType.get(shape, operand.type.element_type)
        operand = stablehlo.broadcast_in_dim(kind, operand, list(range(added, len(shape))))
    return operand, jax.core.ShapedArray(shape, aval.dtype), sum(1 << axis for axis in copied)


def splittable(
    context: Any, rule: Signature, batch: Shape, operands: Sequence[Any], outputs: Sequence[Any]
) -> Splittable:
    devices, avals = device_count(context), context.avals_in
    sizes = [size for aval in (*avals, *outputs) for size in aval.shape]
    if devices == 1 or not all(isinstance(size, int) and size > 0 for size in sizes):
        return Splittable(operands, avals, [0] * len(operands), _batch_rank(0))
    widened = [
        _with_copies(operand, aval, len(argument.axes), batch, devices)
        for operand, aval, argument in zip(operands, avals, rule.inputs, strict=True)
    ]
    operands, avals, copies = zip(*widened, strict=True)
    shardy = {"sdy.sharding_rule": _shardy_rule(batch, avals, outputs)}
    return Splittable(operands, avals, copies, _batch_rank(len(batch)) | shardy)


def _batch_rank(rank: int) -> dict[str, Any]:
    entry: dict[str, ir.Attribute] = {"num_batch_dims": ir.StringAttr.get(str(rank))}
    return {"mhlo.frontend_attributes": ir.DictAttr.get(entry)}
