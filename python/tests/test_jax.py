"""JAX's compiler, transforms and sharding."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import AxisType

import ladnn
import ladnn.jax
from calls import CALLS, assert_close, dominant, gaussian


def collectives(compiled):
    return set(
        re.findall(r"all-gather|all-reduce|all-to-all|collective-permute", compiled.as_text())
    )


def mesh_of(kind):
    return jax.make_mesh((2, 2), ("x", "y"), axis_types=(kind,) * 2, devices=jax.devices("cpu"))


def with_gradients(function):
    def both(*inputs):
        outputs, pull_back = jax.vjp(function, inputs)
        return *outputs, *pull_back(outputs)[0]

    return both


every_mesh = pytest.mark.parametrize(
    "kind", [AxisType.Auto, AxisType.Explicit], ids=["auto", "explicit"]
)
BATCHED = [it for it in CALLS if all(shape[0] == 2 and len(shape) > 1 for shape in it.shapes)]


@every_mesh
@pytest.mark.parametrize("call", BATCHED, ids=[it.name for it in BATCHED])
def test_a_sharded_batch_and_its_gradient_stay_where_they_lie(kind, call):
    inputs, sharding = (
        call.inputs("float64", 2),
        jax.NamedSharding(mesh_of(kind), jax.P(("x", "y"))),
    )
    function = jax.jit(with_gradients(call))
    with jax.set_mesh(sharding.mesh):
        parts = jax.device_put(inputs, sharding)
        compiled = function.lower(*parts).compile()
        results = compiled(*parts)
    assert collectives(compiled) == set()
    assert all(x.sharding.is_equivalent_to(sharding, x.ndim) for x in results)
    assert_close(results, function(*inputs), 1e-11)


@every_mesh
def test_a_shared_matrix_meets_a_batch_on_two_axes(kind):
    a, b = gaussian((3, 3)), gaussian((2, 12, 3, 2))
    function = jax.jit(with_gradients(lambda x: (ladnn.solve(*x),)))
    with jax.set_mesh(mesh_of(kind)):
        parts = jax.device_put(a, jax.P()), jax.device_put(b, jax.P("x", "y"))
        compiled = function.lower(*parts).compile()
        results = compiled(*parts)
    assert collectives(compiled) == {"all-reduce"}, "only the gradient of a is summed"
    assert_close(results, function(a, b), 1e-11)


@pytest.mark.parametrize("manual", ["x", "xy"])
def test_shard_map(manual):
    def function(x):
        return ladnn.solve(*x), ladnn.det(x[1]), ladnn.svdvals(x[1])

    inputs = gaussian((3, 3)), gaussian((4, 3, 3))
    mapped = jax.shard_map(
        function,
        mesh=mesh_of(AxisType.Auto),
        in_specs=((jax.P(), jax.P("x")),),
        out_specs=jax.P("x"),
        axis_names=set(manual),
    )
    assert_close(*(jax.jit(with_gradients(it))(*inputs) for it in (mapped, function)), 1e-11)


def test_a_split_matrix_is_gathered_or_refused():
    a = gaussian((4, 4))

    def split(kind):
        return jax.device_put(a, jax.NamedSharding(mesh_of(kind), jax.P("x", "y")))

    assert_close([ladnn.inv(split(AxisType.Auto))], [np.linalg.inv(a)], 1e-12)
    with pytest.raises(ValueError, match="only batch axes"):
        ladnn.inv(split(AxisType.Explicit))


def test_a_failure_in_a_shard_has_its_index_in_the_whole_batch():
    a = dominant((8, 2, 2))
    a[6] = 0
    with pytest.raises(ladnn.LinAlgError, match=r"\(6,\)"):
        ladnn.inv(jax.device_put(a, jax.NamedSharding(mesh_of(AxisType.Auto), jax.P("x"))))


def test_a_failed_matrix_is_nan_under_jit():
    factor = jax.jit(ladnn.jax.cholesky)(np.array([np.eye(2), np.ones((2, 2))]))
    np.testing.assert_array_equal(factor, [np.eye(2), np.full((2, 2), np.nan)])


@pytest.mark.parametrize("argument", [0, 1])
@pytest.mark.parametrize(
    "call", [it for it in CALLS if len(it.shapes) > 1][::2], ids=lambda it: it.name
)
def test_gradient_for_one_argument_alone(call, argument):
    def loss(*inputs):
        return (call(inputs)[0] ** 2).sum()

    inputs = call.inputs("float64")
    alone, both = jax.jit(lambda *x: (jax.grad(loss, argument)(*x), jax.grad(loss, (0, 1))(*x)))(
        *inputs
    )
    assert_close([alone], [both[argument]], 1e-12)


def test_scan_checkpoint_and_hessian():
    def loss(linalg, a):
        step = jax.checkpoint(lambda x, _: (linalg.solve(a, x) + linalg.eigvalsh(a + a.T), None))
        return jax.lax.scan(step, jnp.ones(3), length=3)[0].sum()

    hessian, a = jax.jit(jax.hessian(loss, 1), static_argnums=0), gaussian((3, 3))
    assert_close([hessian(ladnn.jax, a)], [hessian(jnp.linalg, a)], 1e-11)


def test_export_keeps_sizes_symbolic():
    shape = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, m, n"), "float64")
    ours = [jax.export.DisabledSafetyCheck.custom_call("ladnn_cpu")]
    exported = jax.export.export(
        jax.jit(ladnn.jax.svdvals), platforms=["cpu"], disabled_checks=ours
    )(shape)
    a = jax.device_put(gaussian((2, 5, 3)), jax.devices("cpu")[0])
    assert_close([exported.call(a)], [np.linalg.svdvals(np.asarray(a))], 1e-13)


def test_without_x64_lists_become_single_precision():
    with jax.enable_x64(False):
        x = ladnn.jax.solve([[2, 0], [0, 4]], np.ones(2))
    assert isinstance(x, jax.Array)
    assert (x.dtype, x.tolist()) == ("float32", [0.5, 0.25])


def test_derivatives_survive_strict_promotion():
    a = gaussian((3, 3), "complex128")
    gradient = jax.grad(lambda a: ladnn.jax.svd(a).U.real.sum())
    with jax.numpy_dtype_promotion("strict"), jax.numpy_rank_promotion("raise"):
        strict = jax.jit(gradient)(a)
    assert_close([strict], [jax.jit(gradient)(a)], 0)


def test_an_uneven_shard_is_padded_harmlessly():
    sharding = jax.NamedSharding(mesh_of(AxisType.Auto), jax.P(("x", "y")))

    @jax.jit
    def function(a, b):
        return ladnn.solve(a, jax.lax.with_sharding_constraint(b, sharding)), ladnn.det(b)

    for batch in 3, 7:
        a, b = gaussian((3, 3)), gaussian((batch, 3, 3))
        assert_close(function(a, b), [np.linalg.solve(a, b), np.linalg.det(b)], 1e-12)
