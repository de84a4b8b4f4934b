"""The functions that are built on eigh and the SVD, against SciPy, on every kind of array."""

import numpy as np
import pytest
import scipy.linalg
from ml_dtypes import bfloat16, finfo

import ladnn
from calls import CALLS, DTYPES, as_tuple, assert_close, dominant, gaussian
from test_degenerate import with_values
from test_functions import adjoint, run

every_type = pytest.mark.parametrize("dtype", DTYPES)
every_size = pytest.mark.parametrize("n", [3, 20, 70])


def in_double(array):
    return array.astype(np.promote_types(array.dtype, "float64"))


def tolerance(dtype, n):
    return 30 * n * np.finfo(dtype).eps


def positive(n, dtype):
    return with_values(np.linspace(0.5, 2, n), n, n, dtype, hermitian=True).astype(dtype)


@every_type
@every_size
def test_matrix_functions(target, dtype, n):
    a = positive(n, dtype)
    whole, limit = in_double(np.tril(a) + adjoint(np.tril(a, -1))), tolerance(dtype, n)
    for function, reference in [
        (ladnn.sqrtmh, scipy.linalg.sqrtm),
        (ladnn.logmh, scipy.linalg.logm),
        (ladnn.expmh, scipy.linalg.expm),
        (lambda a: ladnn.powmh(a, -0.3), lambda a: scipy.linalg.fractional_matrix_power(a, -0.3)),
    ]:
        (result,) = run(target, function, np.tril(a))
        assert result.dtype == dtype
        assert_close([result], [reference(whole)], limit)


def test_floor_and_triangle(target):
    a, floored = (
        with_values(it, 3, 3, "complex128", hermitian=True) for it in ([-1, 0, 2], [0.5, 0.5, 2])
    )
    assert_close(
        run(target, ladnn.logmh, np.triu(a), floor=0.5, UPLO="U"),
        [scipy.linalg.logm(floored)],
        1e-13,
    )
    assert_close(run(target, ladnn.powmh, a, exponent=3), [a @ a @ a], 1e-13)


@every_type
@pytest.mark.parametrize("shape", [(3, 3), (9, 20), (70, 40)])
def test_polar_and_least_squares(target, dtype, shape):
    k, limit = min(shape), tolerance(dtype, max(shape))
    a = with_values(np.linspace(2, 0.5, k), *shape, dtype).astype(dtype)
    for side in "left", "right":
        assert_close(
            run(target, ladnn.polar, a, side=side), scipy.linalg.polar(in_double(a), side), limit
        )

    b = gaussian((shape[0], 2), dtype)
    x, residuals, rank, s = scipy.linalg.lstsq(in_double(a), in_double(b))
    assert_close(run(target, ladnn.lstsq, a, b), [x, residuals, rank, s], limit)

    exact = with_values([*np.linspace(2, 0.5, k - 1), 0], *shape, np.promote_types(dtype, "d"))
    inverse, a = scipy.linalg.pinv(exact, rtol=1e-3), exact.astype(dtype)
    assert_close(run(target, ladnn.pinv, a), [inverse], limit)
    assert_close(run(target, ladnn.lstsq, a, b[:, 0])[::2], [inverse @ b[:, 0], k - 1], limit)
    assert run(target, ladnn.matrix_rank, a) == [k - 1]


def test_known_rank_deficient_answers(target):
    a = np.arange(1, 10).reshape(3, 3)
    x, _, rank, _ = run(target, ladnn.lstsq, a, a)
    assert_close([x[0], rank], [[5 / 6, 1 / 3, -1 / 6], 2], 1e-14)
    assert_close(
        run(target, ladnn.pinv, [[4, 1], [4, 1]]), [np.array([[4, 4], [1, 1]]) / 34], 1e-15
    )


def test_cut_offs(target):
    a = np.array([np.diag([4, -2, 0.1]), np.diag([40, 20, 1])])
    for options, ranks in [
        ({"tol": 1.5}, [2, 2]),
        ({"tol": [3, 0.5]}, [1, 3]),
        ({"rtol": 0.6}, [1, 1]),
        ({"rtol": np.array([0.1, 0.6])}, [2, 1]),
    ]:
        assert run(target, ladnn.matrix_rank, a, **options)[0].tolist() == ranks
    barely = np.diag([1, 3e-16])
    assert [run(target, ladnn.lstsq, barely, barely, rcond=it)[2] for it in (None, -1)] == [1, 2]
    with_junk = a[0] + np.triu(np.full((3, 3), np.nan), 1) + 1j * np.eye(3)
    assert_close(
        run(target, ladnn.pinv, with_junk, rtol=0.1, hermitian=True),
        [np.diag([0.25, -0.5, 0])],
        1e-15,
    )
    assert run(target, ladnn.matrix_rank_ex, with_junk, tol=1) == [-1, -1]


def test_nearest_rotation_solves_wahbas_problem(target):
    from scipy.spatial.transform import Rotation

    p, q = gaussian((20, 6, 3)), gaussian((20, 6, 3), seed=1)
    expected = [Rotation.align_vectors(*pair)[0].as_matrix() for pair in zip(p, q, strict=True)]
    assert (np.linalg.det(p.mT @ q) < 0).any()
    assert_close(run(target, ladnn.nearest_rotation, p.mT @ q), [expected], 1e-12)


@every_type
@every_size
def test_generalized_eigh_and_subsets(target, dtype, n):
    b, limit, part = positive(n, dtype), tolerance(dtype, n), slice(1, n // 2 + 2)
    a, subset = gaussian((n, n), dtype) / n, (1, n // 2 + 1)
    a += adjoint(a)
    w, v = run(target, lambda a, b: ladnn.eigh(a, b=b, subset_by_index=subset), a, b)
    expected = scipy.linalg.eigh(
        in_double(a), in_double(b), subset_by_index=subset, eigvals_only=True
    )
    assert_close([w, a @ v, adjoint(v) @ b @ v], [expected, b @ v * w, np.eye(len(w))], limit)
    assert_close(run(target, ladnn.eigvalsh, a, b=b), [scipy.linalg.eigvalsh(a, b)], limit)

    w, v = run(target, ladnn.eigh, a, subset_by_index=subset)
    assert_close([w, a @ v], [scipy.linalg.eigvalsh(a, subset_by_index=subset), v * w], limit)
    u, s, vh = run(target, ladnn.svd, np.tril(a), hermitian=True, subset_by_index=subset)
    assert_close([s, a @ adjoint(vh)], [scipy.linalg.svdvals(a)[part], u * s], limit)
    assert_close(run(target, ladnn.svdvals, a, subset_by_index=subset), [s], limit)


def test_a_b_that_is_not_positive_is_named(target):
    with pytest.raises(ladnn.LinAlgError, match=r"\(1,\).* b is not positive definite.* order 2"):
        ladnn.eigh(target.put(np.eye(2)), b=[np.eye(2), np.ones((2, 2))])


NARROW = [np.float16, bfloat16]
ONE_OF_EACH = {
    call.name.partition("-")[0]: call for call in reversed(CALLS) if "lu_solve" not in call.name
}


@pytest.mark.parametrize("dtype", NARROW)
def test_16_bits_give_the_float32_results_rounded(target, dtype):
    for name, call in ONE_OF_EACH.items():
        inputs = [x.astype(dtype) for x in call.inputs("float32")]
        actual = run(target, call.function, *inputs)
        expected = run(target, call.function, *(x.astype("float32") for x in inputs))
        assert {x.dtype for x in actual} == {np.dtype(dtype)}, name
        assert_close([x.astype("float32") for x in actual], expected, float(finfo(dtype).eps))


def test_known_16_bit_answers(target):
    (s,) = run(target, ladnn.svdvals, np.arange(6).reshape(2, 3).astype(bfloat16))
    assert s.tolist() == np.array([54**0.5, 1]).astype(bfloat16).tolist()
    assert (
        run(target, ladnn.svdvals, np.diag([60000, 60000]).astype("float16"))[0].tolist()
        == [60000] * 2
    )
    lu, pivots = ladnn.lu_factor(target.put(np.array([[0, 2], [4, 0]], "float16")))
    assert target.get(ladnn.lu_solve(lu, pivots, lu)).tolist() == [[0, 0.5], [2, 0]]


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("svd", bfloat16),
        ("solve", np.float16),
        ("powmh", bfloat16),
        ("lstsq", bfloat16),
        ("det", np.float16),
    ],
)
def test_16_bit_derivatives_are_the_float32_ones_rounded(framework, name, dtype):
    def function(x):
        return ONE_OF_EACH[name](x)[::2]

    def both(x, dy):
        return *framework.jvp(function)(x, tuple(a * a for a in x)), *framework.vjp(function)(x, dy)

    x = [(a * 4).round() / 4 for a in ONE_OF_EACH[name].inputs("float32")]
    dy = [gaussian(y.shape).round().astype("float32") for y in function(x)]
    actual = framework.evaluate(both, *([a.astype(dtype) for a in it] for it in (x, dy)))
    assert {a.dtype for a in actual} == {np.dtype(dtype)}
    assert_close(
        [a.astype("float32") for a in actual],
        framework.evaluate(both, x, dy),
        float(finfo(dtype).eps),
    )


def test_a_16_bit_overflow_has_no_derivative(framework):
    a = (dominant((2, 2, 2)) * [[[1]], [[1e-6]]]).astype("float16")
    (gradient,) = framework.evaluate(
        framework.vjp(lambda x: as_tuple(ladnn.inv_ex(*x))[:1]), [a], [a]
    )
    assert np.isnan(gradient).all((1, 2)).tolist() == [False, True]
