"""Lowers an operator to a call of its XLA FFI handler."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from ladnn import _core
from ladnn._library import DTYPES
from ladnn._signature import Params, signature
from ladnn.jax import _sharding

_CPU_TARGET = "ladnn_cpu"
_CUDA_TARGETS = {True: "ladnn_cuda", False: "ladnn_cuda_blocking"}
"""By whether the call can be recorded in a command buffer."""


def _register(target: str, handler: object, platform: str) -> None:
    jax.ffi.register_ffi_target(target, handler, platform=platform)
    jax.ffi.register_ffi_target_as_batch_partitionable(target)


_register(_CPU_TARGET, _core.xla_cpu_handler(), "cpu")
if _core.WITH_CUDA:
    for _capturable, _target in _CUDA_TARGETS.items():
        _register(_target, _core.xla_cuda_handler(_capturable), "CUDA")


def _plan_on_cuda(name: str, params: Params, avals: Sequence[Any]) -> tuple[int, bool]:
    """The workspace also serves any smaller batch, and so each device's part of a sharded one."""
    if not _core.cuda_is_available():
        raise NotImplementedError(
            f"ladnn's {name} cannot run on CUDA: this build lacks it, or no GPU here suits it"
        )
    if not all(isinstance(size, int) for aval in avals for size in aval.shape):
        raise NotImplementedError(f"ladnn's {name} needs static shapes on CUDA, got {avals}")
    inputs = [(aval.shape, DTYPES.index(aval.dtype.name)) for aval in avals]
    return _core.plan(name, params, inputs, jax.local_devices(backend="cuda")[0].local_hardware_id)


def custom_call(
    platform: str, context: Any, operands: Sequence[Any], name: str, params: Params
) -> Sequence[Any]:
    rule, target, outputs = signature(name, params), _CPU_TARGET, list(context.avals_out)
    batch = next(it for it in rule.outputs if it.used).batch_shape(outputs[0].shape)
    if platform == "cuda":
        workspace, capturable = _plan_on_cuda(name, params, context.avals_in)
        target = _CUDA_TARGETS[capturable]
        # A command buffer may not allocate, so the workspace is one more result. Splitting its axes
        # of size 1 leaves a whole one on each device.
        if workspace:
            outputs.append(jax.core.ShapedArray((*[1] * len(batch), workspace), np.dtype("uint8")))
    call = _sharding.splittable(context, rule, batch, operands, outputs)
    results = jax.ffi.ffi_lowering(target, extra_attributes=call.attributes)(
        context.replace(avals_in=call.avals, avals_out=outputs),
        *call.operands,
        name=name,
        params=np.array(params, np.float64),
        copies=np.array(call.copies, np.int64),
    )
    return list(results)[: len(context.avals_out)]
