"""Functions that are smooth where the eigenvectors or singular vectors are not."""

from functools import partial

import mpmath
import numpy as np
import pytest

import ladnn
from calls import as_tuple, assert_close, dominant, gaussian
from test_degenerate import nan_columns, unit, with_values
from test_derivatives import both_types, check_first_order, check_second_order

POSITIVE = [[1, 1, 1], [2, 2, 1], [1, 1 + 1e-13, 3], [1, 1 + 1e-6, 1 + 2e-5], [0.5, 1, 3]]
ANY_SIGN = [[0, 0, 0], [0, 0, 2], [-1, -1, 1], [-2, 1e-12, 1]]


def of_tuple(function, **options):
    return lambda x: as_tuple(function(*x, **options))


def batch(spectra, dtype, rows=3, columns=3, **options):
    return np.array([with_values(it, rows, columns, dtype, **options) for it in spectra])


def check_both_orders(framework, function, x):
    check_first_order(framework, function, x)
    check_second_order(framework, function, x)


def along(framework, function, e):
    return lambda x: framework.jvp(function)(x, e)


@pytest.mark.parametrize(
    ("function", "spectra", "dtype"),
    [
        (ladnn.sqrtmh, POSITIVE, "float64"),
        (ladnn.logmh, POSITIVE, "complex128"),
        (ladnn.expmh, POSITIVE + ANY_SIGN, "float64"),
        (partial(ladnn.powmh, exponent=2), POSITIVE + ANY_SIGN, "complex128"),
        (partial(ladnn.powmh, exponent=-3), [[-1, -1, 1], [-2, -1, 3]], "float64"),
        (partial(ladnn.logmh, floor=0.3), POSITIVE + ANY_SIGN, "float64"),
    ],
    ids=["sqrt", "log", "exp", "square", "inverse-cube", "floor"],
)
def test_matrix_functions_at_repeated_values(framework, function, spectra, dtype):
    check_both_orders(framework, of_tuple(function), (batch(spectra, dtype, hermitian=True),))


def test_known_derivatives_at_the_identity(framework):
    e = gaussian((3, 3))
    (du, _) = framework.evaluate(framework.jvp(of_tuple(ladnn.polar)), [np.eye(3)], [e])
    (root,) = framework.evaluate(framework.jvp(of_tuple(ladnn.sqrtmh)), [4 * np.eye(3)], [e + e.T])
    assert_close([du, root], [(e - e.T) / 2, (e + e.T) / 4], 1e-15)


@pytest.mark.parametrize(
    ("function", "scalar", "centres"),
    [
        (ladnn.sqrtmh, mpmath.sqrt, [1e-20, 1, 1e20]),
        (ladnn.logmh, mpmath.log, [1e-15, 1, 1e15]),
        (ladnn.expmh, mpmath.exp, [-30, 1e-3, 30]),
        (partial(ladnn.powmh, exponent=1e-3), lambda x: x**1e-3, [1e-10, 1]),
        (partial(ladnn.powmh, exponent=-7.5), lambda x: x**-7.5, [1e-2, 30]),
    ],
    ids=["sqrt", "log", "exp", "small-power", "large-power"],
)
def test_divided_differences_keep_single_precision(framework, function, scalar, centres):
    """Along E01 + E10, the derivatives at diag(x, y) hold f[x, y] and 2 f[x, x, y]."""
    pairs = np.array([(x, x * (1 + 2.0**-bits)) for x in centres for bits in range(24)], "float32")
    a = pairs[..., None] * np.eye(2, dtype="float32")
    e = np.broadcast_to(np.eye(2, dtype="float32")[::-1], a.shape)

    def both(x, e):
        first = along(framework, of_tuple(function), e)
        return *first(x), *along(framework, first, e)(x)

    first, second = framework.evaluate(both, [a], [e])
    with mpmath.workdps(80):
        points = [map(mpmath.mpf, pair) for pair in pairs.tolist()]
        slopes = [(x, y, (scalar(y) - scalar(x)) / (y - x)) for x, y in points]
        bends = [
            2 * (slope - mpmath.diff(scalar, x, h=x * 1e-30)) / (y - x) for x, y, slope in slopes
        ]
    np.testing.assert_allclose(first[:, 0, 1], [float(it[2]) for it in slopes], 1e-5)
    np.testing.assert_allclose(second[:, 0, 0], list(map(float, bends)), 5e-4)


def test_what_a_matrix_function_lacks_is_not_finite(framework):
    """The second matrix lies at the edge of the root's domain, and at the floor."""
    a = np.array([np.diag(it) for it in ([1.0, 1], [0, 1], [-1, 1])])
    e = np.ones_like(a)

    def derivatives(x, e):
        first = along(framework, lambda x: ladnn.sqrtmh_ex(*x)[:1], e)
        floored = along(framework, of_tuple(ladnn.expmh, floor=0), e)
        return (
            *first(x),
            *along(framework, floored, e)(x),
            *along(framework, along(framework, first, e), e)(x),
        )

    first, kinked, third = (
        np.isfinite(it).all((1, 2)).tolist() for it in framework.evaluate(derivatives, [a], [e])
    )
    assert first == [True, False, False]
    assert kinked == [True, False, True]
    assert third == [False] * 3


@pytest.mark.parametrize(
    ("rows", "columns", "side", "dtype"), [(3, 3, "right", "complex128"), (5, 3, "left", "float64")]
)
def test_polar_at_repeated_values(framework, rows, columns, side, dtype):
    check_both_orders(
        framework, of_tuple(ladnn.polar, side=side), (batch(POSITIVE, dtype, rows, columns),)
    )


@both_types
def test_nearest_rotation_of_reflections_and_flat_matrices(framework, dtype):
    a = batch([[2, 2, 1], [1, 1, 0], [3, 2, 0], [3, 2, 1]], dtype)
    check_both_orders(
        framework, of_tuple(ladnn.nearest_rotation), (np.array([*a, *-a, np.eye(3)]),)
    )


@pytest.mark.parametrize(
    ("function", "a"),
    [
        (ladnn.nearest_rotation, np.diag([2.0, 1, -1])),
        (ladnn.polar, with_values([2, 0, 0], 3, 3, "float64")),
        (ladnn.polar, with_values([2, 1, 0], 3, 3, "complex128")),
        (ladnn.polar, with_values([2, 1, 0], 5, 3, "float64")),
    ],
)
def test_a_unitary_factor_that_is_not_unique_gives_nan(framework, function, a):
    tangents = framework.evaluate(
        framework.jvp(of_tuple(function)), [a], [gaussian(a.shape, a.dtype, 3)]
    )
    assert np.isnan(tangents[0]).all()


@pytest.mark.parametrize(("rows", "columns", "dtype"), [(5, 4, "float64"), (4, 6, "complex128")])
def test_least_squares_at_constant_rank(framework, rows, columns, dtype):
    """A product of thin factors keeps its rank. The two values are equal."""

    def function(x):
        a = x[0] @ x[1]
        return ladnn.pinv(a), *ladnn.lstsq(a, x[2])[:2]

    left, right = (with_values([1, 1], *shape, dtype) for shape in ((rows, 2), (2, columns)))
    check_both_orders(framework, function, (left, right, gaussian((2, rows, 3), dtype)))


def test_dropped_values_that_are_not_zero_count(framework):
    a = batch([[2, 2, 0.9], [2, 0.5, 0.5]], "float64", 5, 3)
    check_both_orders(framework, lambda x: ladnn.lstsq(*x, rcond=0.5)[:2], (a, gaussian((5,))))


@pytest.mark.parametrize("scale", [1e-25, 1e25])
def test_least_squares_derivatives_stay_in_range(framework, scale):
    def function(x):
        return ladnn.pinv(x[0]), ladnn.lstsq(*x).solution

    x = [gaussian(shape, "float32") for shape in ((3, 4), (3, 1))]
    x, expected = [a * np.float32(scale) for a in x], function(x)
    dinverse, dx = framework.evaluate(framework.jvp(function), x, x)
    assert_close([dinverse * scale, dx], [-expected[0], np.zeros((4, 1))], 1e-5)


def test_a_subset_beside_repeated_values(framework):
    def function(x):
        a, b, c = x
        pencil = ladnn.eigh(a, b=b, subset_by_index=(2, 2))
        values = (
            ladnn.eigvalsh(a, b=b, subset_by_index=(2, 2)),
            ladnn.svdvals(c, subset_by_index=(0, 0)),
        )
        return (
            *pencil,
            *ladnn.eigh(a, subset_by_index=(2, 2)),
            *ladnn.svd(c, subset_by_index=(0, 0)),
            *values,
        )

    a = with_values([1, 1, 4], 3, 3, "float64", hermitian=True)
    check_first_order(
        framework, function, (a, 2 * np.eye(3), with_values([4, 1, 1], 3, 5, "float64"))
    )


def test_a_subset_that_cuts_a_cluster_gives_nan(framework):
    def function(x):
        return ladnn.eigh(x[0], subset_by_index=(1, 2))[1], ladnn.svd(
            x[0], subset_by_index=(0, 1)
        ).U

    tangents = framework.evaluate(
        framework.jvp(function), [np.diag([1.0, 1, 4])], [np.ones((3, 3))]
    )
    assert list(map(nan_columns, tangents)) == [[0], [1]]


def test_repeated_values_of_an_ill_conditioned_pair_give_nan(framework):
    factor = (
        np.linalg.qr(gaussian((100, 3, 3))).Q * [1, 0.1, 0.03] @ np.linalg.qr(dominant((3, 3))).Q
    )
    a, b = (
        (factor * [1, 1, 4] @ factor.mT).astype("float32"),
        (factor @ factor.mT).astype("float32"),
    )
    e = np.broadcast_to(unit(1, 0).astype("float32"), a.shape)
    (dv,) = framework.evaluate(
        framework.jvp(lambda x: ladnn.eigh(x[0], b=x[1])[1:]), [a, b], [e, e * 0]
    )
    assert {tuple(nan_columns(it)) for it in dv} == {(0, 1)}
