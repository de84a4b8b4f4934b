"""Every rule against finite differences, in both frameworks, real and complex."""

import numpy as np
import pytest

import ladnn
from calls import CALLS, NAMES, as_tuple, assert_close, gaussian

every_call = pytest.mark.parametrize("call", CALLS, ids=NAMES)
both_types = pytest.mark.parametrize("dtype", ["float64", "complex128"])


def directions(arrays, seed):
    return tuple(gaussian(np.shape(x), x.dtype, seed + i) for i, x in enumerate(arrays))


def moved(x, dx, step):
    return tuple(a + step * da for a, da in zip(x, dx, strict=True))


def difference(function, x, dx, step=1e-6):
    ahead, behind = function(moved(x, dx, step)), function(moved(x, dx, -step))
    return [(a - b) / (2 * step) for a, b in zip(ahead, behind, strict=True)]


def second_difference(function, x, dx, ex):
    return difference(lambda x: difference(function, x, dx, 2e-5), x, ex, 2e-5)


def inner(left, right):
    return sum(np.vdot(a, b).real for a, b in zip(left, right, strict=True))


def check_first_order(framework, function, x):
    dx, dy = directions(x, 10), directions(function(x), 20)

    def both(x, dx, dy):
        return *framework.jvp(function)(x, dx), *framework.vjp(function)(x, dy)

    results = framework.evaluate(both, x, dx, dy)
    tangents, gradients = results[: len(dy)], results[len(dy) :]
    assert_close(tangents, difference(function, x, dx), 1e-7)
    assert [g.shape for g in gradients] == [a.shape for a in x]
    assert inner(gradients, dx) == pytest.approx(inner(dy, tangents), rel=1e-10, abs=1e-12)


def check_second_order(framework, function, x):
    dx, ex, dy = directions(x, 10), directions(x, 30), directions(function(x), 20)

    def all_modes(x, dx, ex, dy):
        def gradient(x):
            return framework.vjp(function)(x, dy)

        return (
            *framework.jvp(lambda x: framework.jvp(function)(x, dx))(x, ex),
            *framework.jvp(gradient)(x, ex),
            *framework.vjp(gradient)(x, ex),
        )

    results = framework.evaluate(all_modes, x, dx, ex, dy)
    forward, mixed, reverse = results[: len(dy)], results[len(dy) : -len(x)], results[-len(x) :]
    assert_close(forward, second_difference(function, x, dx, ex), 1e-4)
    assert inner(mixed, dx) == pytest.approx(inner(dy, forward), rel=1e-9, abs=1e-11)
    assert_close(reverse, mixed, 1e-9)


@every_call
@both_types
def test_first_derivatives(framework, call, dtype):
    check_first_order(framework, call, call.inputs(dtype))


@every_call
def test_second_derivatives(framework, call):
    check_second_order(framework, call, call.inputs("complex128"))


@pytest.mark.parametrize("shape", [(4, 3), (3, 4)])
def test_a_lone_real_null_vector_has_a_derivative(framework, shape):
    check_first_order(framework, lambda x: tuple(ladnn.svd(*x)), (gaussian(shape),))


@pytest.mark.parametrize("name", ["det", "eigh", "svd", "qr", "inv"])
def test_larger_matrices(framework, name):
    a = gaussian((40, 40)) / 4
    check_first_order(framework, lambda x: as_tuple(getattr(ladnn, name)(*x)), (a,))


@pytest.mark.parametrize("name", ["det", "eigh", "svd", "qr"])
def test_single_precision_stays_single_and_accurate(framework, name):
    def function(x):
        return as_tuple(getattr(ladnn, name)(*x))

    # Close values would magnify the rounding of any method.
    q = np.linalg.qr(gaussian((16, 16))).Q
    x = ((q * np.linspace(0.3, 2, 16) @ q.T).astype("float32"),)
    dx = directions(x, 1)
    tangents = framework.evaluate(framework.jvp(function), x, dx)
    assert {t.dtype.name for t in tangents} == {"float32"}
    assert_close(tangents, difference(function, *([it[0].astype(float)] for it in (x, dx))), 1e-4)


@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 0), (2, 1, 1)])
def test_empty_and_scalar_matrices(framework, shape):
    def function(x):
        (a,) = x
        return ladnn.det(a), *ladnn.eigh(a), *ladnn.svd(a), *ladnn.qr(a), ladnn.solve(a, a * a)

    check_first_order(framework, function, (gaussian(shape),))


@every_call
def test_vmap_is_a_loop(framework, call):
    """Only the first input is mapped, along an inner axis."""
    first, *rest = call.inputs("float64")
    items = [first, first * 1.5]

    def mapped(x):
        return framework.vmap(lambda a: call((a, *x[1:])), 1)(x[0])

    expected = [np.stack(it) for it in zip(*(call((a, *rest)) for a in items), strict=True)]
    assert_close(framework.evaluate(mapped, (np.stack(items, 1), *rest)), expected, 1e-12)


def test_vmap_aligns_a_mapped_matrix_with_an_unmapped_batch(framework):
    a, b = gaussian((4, 3, 3)), gaussian((2, 3, 1))
    result = framework.evaluate(
        lambda x: [framework.vmap(lambda a: ladnn.solve(a, x[1]))(x[0])], (a, b)
    )
    assert_close(result, [np.linalg.solve(a[:, None], b)], 1e-12)
