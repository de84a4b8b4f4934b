"""One primitive for every operator. Its results are the operator's used outputs."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ladnn._derivatives import COMPOSITIONS, push_forward
from ladnn._derivatives.namespace import Namespace
from ladnn._signature import Element, Params, Signature, signature
from ladnn.jax import _lowering, _sharding

_PRIMITIVE = Primitive("ladnn")
_PRIMITIVE.multiple_results = True


def _with_unused(rule: Signature, results: Sequence[Any]) -> list[Any]:
    remaining = iter(results)
    return [next(remaining) if it.used else None for it in rule.outputs]


def _varying_alike(arrays: Sequence[Any]) -> Sequence[Any]:
    """Inside `shard_map`, a primitive's operands must vary over the same axes of the mesh."""
    if len(arrays) == 1:
        return arrays
    varying = [jax.typeof(x).manual_axis_type.varying for x in arrays]
    missing = [tuple(frozenset().union(*varying) - own) for own in varying]
    return [
        jax.lax.pcast(x, axes, to="varying") if axes else x
        for x, axes in zip(arrays, missing, strict=True)
    ]


def run(name: str, params: Params, arrays: Sequence[Any]) -> list[Any]:
    """The outputs of an operator, with None for an unused one."""
    results = _PRIMITIVE.bind(*_varying_alike(arrays), operator=name, params=params)
    return _with_unused(signature(name, params), results)


class _Namespace(Namespace):
    np = jnp

    def run(self, name: str, params: Params, *arrays: Any) -> Sequence[Any]:
        return run(name, params, arrays)

    def arange(self, count: Any, like: Any) -> Any:
        return jnp.arange(count, dtype=jnp.int32)

    def astype(self, array: Any, dtype: Any) -> Any:
        return array.astype(dtype)

    def is_complex(self, array: Any) -> bool:
        return bool(jnp.iscomplexobj(array))

    def constant(self, array: Any) -> Any:
        return jax.lax.stop_gradient(array)

    def pad(self, array: Any, rows: Any, columns: Any) -> Any:
        widths = [(0, 0, 0)] * (array.ndim - 2) + [(0, rows, 0), (0, columns, 0)]
        return (
            array if rows == columns == 0 else jax.lax.pad(array, np.zeros((), array.dtype), widths)
        )

    def sum_over(self, count: Any, term: Callable[[Any], Any]) -> Any:
        return jax.lax.fori_loop(1, count, lambda index, total: total + term(index), term(0))


class _OneCpu(_Namespace):
    """Here a branch on values neither waits for a GPU nor communicates."""

    def repaired(self, quick: Callable[[Any], Any], careful: Callable[[Any], Any], a: Any) -> Any:
        result, failed = quick(a)
        return jax.lax.cond(
            failed.any(),
            lambda: jnp.where(failed[..., None, None], careful(a), result),
            lambda: result,
        )


_XP = _Namespace()


def _exactly(function: Any, *args: Any) -> Any:
    """Runs a rule with full-precision products, whatever promotions the user has ruled out."""
    with (
        jax.default_matmul_precision("highest"),
        jax.numpy_rank_promotion("allow"),
        jax.numpy_dtype_promotion("standard"),
    ):
        return function(*args)


@functools.partial(jax.jit, static_argnames=("operator", "params"))
def _eager(*arrays: Any, operator: str, params: Params) -> Any:
    return _PRIMITIVE.bind(*arrays, operator=operator, params=params)


def _impl(*arrays: Any, **settings: Any) -> Any:
    with jax.disable_jit(False):
        return _eager(*arrays, **settings)


def _batch_spec(rule: Signature, avals: Sequence[Any]) -> list[Any]:
    """The explicit mesh axes of the broadcast batch."""
    joint: list[Any] = []
    for argument, aval in zip(rule.inputs, avals, strict=True):
        spec = tuple(aval.sharding.spec)
        own = argument.batch_shape(spec)
        if any(axes is not None for axes in spec[len(own) :]):
            raise ValueError(
                f"{rule.name}: only batch axes can be sharded, got {argument.name} {aval}"
            )
        joint = [None] * (len(own) - len(joint)) + joint
        for back, axes in enumerate(reversed(own), 1):
            if None not in (axes, joint[-back]) and axes != joint[-back]:
                raise ValueError(f"{rule.name}: the batches must be sharded alike, got {avals}")
            joint[-back] = joint[-back] or axes
    return joint


def _abstract_eval(*avals: Any, operator: str, params: Params) -> list[Any]:
    rule = signature(operator, params)
    shapes = rule.output_shapes([aval.shape for aval in avals], jax.core.min_dim)
    floating = avals[0].dtype
    dtypes = {
        Element.FLOATING: floating,
        Element.REAL: np.zeros((), floating).real.dtype,
        Element.INT32: np.dtype("int32"),
    }
    sharding = next(
        (aval.sharding for aval in avals if not aval.sharding.mesh.empty), avals[0].sharding
    )
    batch = _batch_spec(rule, avals)
    return [
        avals[0].update(
            shape=shape,
            dtype=dtypes[Element(it.element)],
            weak_type=False,
            sharding=sharding.update(spec=jax.P(*batch, *[None] * len(it.axes))),
        )
        for shape, it in zip(shapes, rule.outputs, strict=True)
        if it.used
    ]


def _jvp(inputs: Sequence[Any], tangents: Sequence[Any], *, operator: str, params: Params) -> Any:
    outputs = run(operator, params, inputs)
    tangents = [ad.instantiate_zeros(tangent) for tangent in tangents]
    results = _exactly(push_forward, _XP, operator, params, inputs, outputs, tangents)
    used = [(x, t) for x, t in zip(outputs, results, strict=True) if x is not None]
    return [x for x, _ in used], [
        ad.Zero(jax.typeof(x).to_tangent_aval()) if t is None else t for x, t in used
    ]


def _transpose(cotangents: Sequence[Any], *inputs: Any, operator: str, params: Params) -> Any:
    """For operators that are linear in their last input. JAX transposes without conjugating."""
    *fixed, linear = inputs
    if any(map(ad.is_undefined_primal, fixed)):
        raise NotImplementedError(f"ladnn's {operator} is linear only in its last input")
    if isinstance(cotangents[0], ad.Zero):
        return [None] * len(inputs)
    result = _XP.adjoint_run(operator, params, *fixed, cotangents[0].conj()).conj()
    result = result.sum(tuple(range(result.ndim - linear.aval.ndim)))
    broadcast = tuple(axis for axis, size in enumerate(linear.aval.shape) if size == 1)
    return [*[None] * len(fixed), result.sum(broadcast, keepdims=True)]


def _batch(inputs: Sequence[Any], axes: Sequence[Any], *, operator: str, params: Params) -> Any:
    moved = signature(operator, params).batch_in_front(inputs, axes, jnp)
    results = _PRIMITIVE.bind(*moved, operator=operator, params=params)
    return results, [0] * len(results)


def _lower(platform: str, context: Any, *operands: Any, operator: str, params: Params) -> Any:
    if operator in COMPOSITIONS:
        xp = _OneCpu() if platform == "cpu" and _sharding.device_count(context) == 1 else _XP
        compose = functools.partial(_exactly, COMPOSITIONS[operator], xp, params)
        return mlir.lower_fun(compose, multiple_results=False)(context, *operands)
    return _lowering.custom_call(platform, context, operands, operator, params)


_PRIMITIVE.def_impl(_impl)
_PRIMITIVE.def_abstract_eval(_abstract_eval)
ad.primitive_jvps[_PRIMITIVE] = _jvp
ad.primitive_transposes[_PRIMITIVE] = _transpose
batching.primitive_batchers[_PRIMITIVE] = _batch
for _platform in ("cpu", "cuda"):
    mlir.register_lowering(_PRIMITIVE, functools.partial(_lower, _platform), platform=_platform)
