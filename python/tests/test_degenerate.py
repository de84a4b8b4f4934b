"""Derivatives at singular matrices and repeated values: right where they exist, else NaN."""

import numpy as np
import pytest

import ladnn
from calls import assert_close, gaussian
from test_derivatives import both_types, check_first_order, check_second_order


def det(x):
    return (ladnn.det(*x),)


def eigenvectors(x):
    return (ladnn.eigh(*x).eigenvectors,)


def singular_vectors(x):
    u, _, vh = ladnn.svd(*x, full_matrices=False)
    return u, vh.mT


def unit(i, j, shape=(3, 3)):
    e = np.zeros(shape)
    e[i, j] = 1
    return e


def with_values(values, rows, columns, dtype, hermitian=False):
    u = np.linalg.qr(gaussian((rows, len(values)), dtype)).Q
    v = u if hermitian else np.linalg.qr(gaussian((columns, len(values)), dtype, 1)).Q
    return u * values @ v.conj().T


def nan_columns(vectors):
    assert (np.isnan(vectors).any(0) == np.isnan(vectors).all(0)).all()
    return np.flatnonzero(np.isnan(vectors).all(0)).tolist()


def gradient_of_det(framework, a):
    return framework.evaluate(framework.vjp(det), [a], [np.ones(a.shape[:-2], a.dtype)])[0]


@pytest.mark.parametrize(
    ("a", "cofactors"),
    [
        ([[1, 2], [2, 4]], [[4, -2], [-2, 1]]),
        ([[0]], [[1]]),
        ([[0, 1, 2], [0, 3, 4], [0, 5, 7]], [[1, 0, 0], [3, 0, 0], [-2, 0, 0]]),
        (np.zeros((3, 3)), np.zeros((3, 3))),
        (np.ones((4, 4)), np.zeros((4, 4))),
        (np.eye(8, k=1), -unit(7, 0, (8, 8))),
    ],
)
def test_gradient_of_det_is_the_cofactors(framework, a, cofactors):
    assert_close([gradient_of_det(framework, np.array(a, "float32"))], [cofactors], 1e-5)


@pytest.mark.parametrize("transposed", [False, True])
def test_gradient_of_det_keeps_graded_elements(framework, transposed):
    scales, plain = np.array([[1e18], [1], [1e-18]]), gaussian((3, 3))
    a, cofactors = scales * plain, np.linalg.det(plain) * np.linalg.inv(plain).T / scales
    if transposed:
        a, cofactors = a.T, cofactors.T
    np.testing.assert_allclose(gradient_of_det(framework, a.astype("float32")), cofactors, 1e-3)


def test_gradient_of_det_with_a_zero_row_among_small_ones(framework):
    a = gaussian((3, 3)) * [[1e-15], [1e-15], [0]]
    assert_close(
        [gradient_of_det(framework, a.astype("float32")) * 1e30],
        [np.outer([0, 0, 1e30], np.cross(*a[:2]))],
        1e-4,
    )


@both_types
def test_det_has_two_derivatives_at_every_rank(framework, dtype):
    spectra = [[1, 1, 1], [2, 1, 0], [2, 2, 0], [1, 0, 0], [0, 0, 0]]
    a = np.array(
        [make(s) for s in spectra for make in (np.diag, lambda s: with_values(s, 3, 3, dtype))]
    )
    check_first_order(framework, det, (a,))
    check_second_order(framework, det, (a,))


def test_third_derivative_of_det_is_right_or_nan(framework):
    def along(function, e):
        return lambda x: framework.jvp(function)(x, e)

    a = np.array([gaussian((3, 3)), np.diag([2.0, 1, 0]), np.eye(3)])
    e = np.broadcast_to(gaussian((3, 3), seed=1), a.shape)
    (third,) = framework.evaluate(lambda x, e: along(along(along(det, e), e), e)(x), [a], [e])
    assert not np.isnan(third[0])
    np.testing.assert_allclose(third[~np.isnan(third)], 6 * np.linalg.det(e[0]), 1e-10)


def test_top_eigenvector_when_the_others_repeat(framework):
    a, tangent = np.diag([4.0, 1, 1]), framework.jvp(eigenvectors)
    (dv,) = framework.evaluate(tangent, [a], [unit(0, 1) + unit(1, 0)])
    assert_close([dv[:, 2]], [[0, 1 / 3, 0]], 1e-15)
    assert nan_columns(dv) == []
    (dv,) = framework.evaluate(tangent, [a], [np.ones((3, 3))])
    assert_close([dv[:, 2]], [[0, 1 / 3, 1 / 3]], 1e-15)
    assert nan_columns(dv) == [0, 1]


@both_types
def test_simple_values_and_symmetric_functions_of_a_cluster(framework, dtype):
    def of_eigh(x):
        w, v = ladnn.eigh(*x)
        return w[2], v[:, 2], (w[:2] ** 3).sum()

    def of_svd(x):
        u, s, vh = ladnn.svd(*x)
        return s[0], u[:, 0], vh[0], (s[1:] ** 2).sum()

    check_first_order(framework, of_eigh, (with_values([4, 1, 1], 3, 3, dtype, hermitian=True),))
    for values, rows, columns in ([4, 1, 1], 3, 3), ([4, 0, 0], 5, 3), ([4, 1, 0], 3, 5):
        check_first_order(framework, of_svd, (with_values(values, rows, columns, dtype),))


@pytest.mark.parametrize("function", [eigenvectors, singular_vectors])
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("n", [3, 8, 32])
def test_a_repeat_that_rounding_split_still_gives_nan(framework, function, dtype, n):
    values = np.array([1, *np.linspace(1, 0.1, n - 1)])
    q = np.linalg.qr(gaussian((200, n, n), dtype)).Q
    a = (q * values.astype(dtype)) @ q.conj().mT
    for tangents in framework.evaluate(framework.jvp(function), [a], [gaussian(a.shape, dtype, 1)]):
        for tangent in tangents:
            assert nan_columns(tangent) == ([n - 2, n - 1] if function is eigenvectors else [0, 1])


@pytest.mark.parametrize(("function", "column"), [(eigenvectors, 0), (singular_vectors, 1)])
def test_any_cotangent_of_a_repeated_vector_gives_nan_for_that_matrix(framework, function, column):
    a = np.array([np.diag([4.0, 1, 1])] * 4)
    cotangent = np.array([unit(0, column), unit(1, column), unit(2, column), np.zeros((3, 3))])
    (gradient,) = framework.evaluate(framework.vjp(lambda x: function(x)[-1:]), [a], [cotangent])
    assert np.isnan(gradient[:3]).any((1, 2)).all()
    assert not gradient[3].any()


@pytest.mark.parametrize(
    ("shape", "dtype", "left", "right"),
    [
        ((3, 3), "float64", [], []),
        ((3, 3), "complex128", [], [2]),
        ((5, 3), "float64", [2], []),
        ((5, 3), "complex128", [2], [2]),
        ((3, 5), "float64", [], [2]),
    ],
)
def test_a_zero_singular_value_frees_only_some_vectors(framework, shape, dtype, left, right):
    a, da = with_values([4, 1, 0], *shape, dtype), gaussian(shape, dtype, 5)
    du, dv = framework.evaluate(framework.jvp(singular_vectors), [a], [da])
    assert (nan_columns(du), nan_columns(dv)) == (left, right)


def test_an_arbitrary_complement_gives_nan(framework):
    def full_u(x):
        return (ladnn.svd(*x).U,)

    a = gaussian((5, 3))
    assert nan_columns(framework.evaluate(framework.jvp(full_u), [a], [a[::-1]])[0]) == [3, 4]
    assert np.isnan(framework.evaluate(framework.vjp(full_u), [a], [unit(0, 4, (5, 5))])[0]).all()


def test_second_derivative_through_a_cluster_is_right_or_nan(framework):
    def top(x):
        return (ladnn.eigh(*x).eigenvectors[:, 2],)

    a, e = np.diag([4.0, 1, 1]), np.ones((3, 3))
    (second,) = framework.evaluate(
        lambda x, e: framework.jvp(lambda x: framework.jvp(top)(x, e))(x, e), [a], [e]
    )
    expected = (top([a + 1e-4 * e])[0] - 2 * top([a])[0] + top([a - 1e-4 * e])[0]) / 1e-8
    assert (np.isnan(second) | (abs(second - expected) < 1e-6)).all()


@pytest.mark.parametrize("name", ["inv", "slogdet", "cholesky", "qr", "geqrf"])
def test_no_derivative_gives_nan_for_that_matrix_alone(framework, name):
    def function(x):
        return (getattr(ladnn, f"{name}_ex")(*x)[-2],)

    a = np.array([[[0.0, 0], [0, 1]], [[2, 1], [1, 2]]])
    (gradient,) = framework.evaluate(framework.vjp(function), [a], [np.ones_like(function([a])[0])])
    assert np.isnan(gradient[0]).any()
    assert np.isfinite(gradient[1]).all()
