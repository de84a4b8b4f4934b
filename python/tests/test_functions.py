"""The interface, on every kind of array."""

import inspect
import pickle
from functools import partial

import numpy as np
import pytest

import ladnn
from calls import CALLS, DTYPES, NAMES, as_tuple, assert_close, dominant, gaussian
from ladnn import _functions

FROM_NUMPY = [
    "svd",
    "svdvals",
    "eigh",
    "eigvalsh",
    "det",
    "slogdet",
    "cholesky",
    "solve",
    "inv",
    "qr",
    "lstsq",
    "matrix_rank",
]
FROM_SCIPY = ("b", "subset_by_index")


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def run(target, function, *inputs, **options):
    return [target.get(x) for x in as_tuple(function(*map(target.put, inputs), **options))]


@pytest.mark.parametrize("name", FROM_NUMPY)
def test_signature_is_numpys(name):
    def parameters(function):
        every = inspect.signature(function).parameters.values()
        return [
            (p.name, p.kind, p.default)
            for p in every
            if p.kind != p.KEYWORD_ONLY or p.name not in FROM_SCIPY
        ]

    assert parameters(getattr(ladnn, name)) == parameters(getattr(np.linalg, name))


@pytest.mark.parametrize("name", [name for name in _functions.__all__ if not name.endswith("_ex")])
def test_twin_has_the_same_parameters_and_both_are_documented(name):
    plain, twin = getattr(ladnn, name), getattr(ladnn, f"{name}_ex")
    assert inspect.signature(plain).parameters == inspect.signature(twin).parameters
    assert plain.__doc__
    assert twin.__doc__


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [3, 20, 70])
def test_results_agree_with_numpy(target, dtype, n):
    a, b = dominant((2, n, n), dtype) / (2 * n), gaussian((2, n, 2), dtype)
    hermitian, tolerance = a + adjoint(a), 30 * n * np.finfo(dtype).eps
    for name, inputs in [
        *((name, [a]) for name in ("det", "slogdet", "inv", "svdvals", "qr")),
        *((name, [hermitian]) for name in ("eigvalsh", "cholesky")),
        ("solve", [a, b]),
    ]:
        expected = as_tuple(getattr(np.linalg, name)(*inputs))
        actual = run(target, getattr(ladnn, name), *inputs)
        assert [x.dtype for x in actual] == [x.dtype for x in expected], name
        assert_close(actual, expected, tolerance)
    u, s, vh = run(target, ladnn.svd, a)
    w, v = run(target, ladnn.eigh, hermitian)
    assert_close([u * s[:, None] @ vh, v * w[:, None] @ adjoint(v)], [a, hermitian], tolerance)


@pytest.mark.parametrize("call", CALLS, ids=NAMES)
def test_every_library_gives_the_same_results(target, call):
    inputs = call.inputs("complex128")
    assert_close(run(target, call.function, *inputs), call(inputs), 1e-12)


@pytest.mark.parametrize(
    ("name", "options", "fields"),
    [
        ("svd", {}, ("U", "S", "Vh")),
        ("eigh", {}, ("eigenvalues", "eigenvectors")),
        ("slogdet", {}, ("sign", "logabsdet")),
        ("qr", {}, ("Q", "R")),
        ("lu_factor", {}, ("LU", "pivots")),
        ("geqrf", {}, ("a", "tau")),
        ("svd", {"compute_uv": False}, None),
        ("qr", {"mode": "r"}, None),
        *((name, {}, None) for name in ("det", "inv", "cholesky", "svdvals", "eigvalsh")),
        *((name, {}, None) for name in ("sqrtmh", "logmh", "expmh", "nearest_rotation", "pinv")),
        ("powmh", {"exponent": 3}, None),
        ("polar", {}, ("u", "p")),
        ("matrix_rank", {}, None),
        ("matrix_rank", {"tol": 0.1}, None),
    ],
)
def test_twin_appends_info_and_confines_a_failure(target, name, options, fields):
    a = dominant((2, 3, 4, 4))
    results = getattr(ladnn, name)(target.put(a), **options)
    assert getattr(results, "_fields", None) == fields
    a[1, 2, 0, 0] = np.nan
    twin = getattr(ladnn, f"{name}_ex")(target.put(a), **options)
    assert twin._fields == (*(fields or ["result"]), "info")
    assert target.get(twin.info).tolist() == [[0, 0, 0], [0, 0, -1]]
    for good, mixed in zip(map(target.get, as_tuple(results)), map(target.get, twin), strict=False):
        np.testing.assert_array_equal(mixed[:, :2], good[:, :2])
        assert mixed.dtype.kind == "i" or np.isnan(mixed[1, 2]).all()


@pytest.mark.parametrize(
    ("name", "bad", "info", "cause"),
    [
        ("cholesky", np.ones((2, 2)), 2, "leading minor of order 2"),
        ("inv", np.ones((2, 2)), 2, "singular"),
        ("lu_factor", np.zeros((2, 2)), 1, "singular"),
        ("inv", np.diag([1e-320, 1]), None, "overflows|singular"),
        *(
            (name, np.diag([np.inf, 1]), -1, "NaN or Inf")
            for name in ("svd", "eigh", "qr", "geqrf", "polar", "pinv", "matrix_rank")
        ),
        ("sqrtmh", np.diag([-1.0, 1]), -5, "domain"),
        ("logmh", np.diag([0.0, 1]), -5, "domain"),
        ("expmh", np.diag([800.0, 1]), -4, "overflows"),
    ],
)
def test_error_names_the_matrix_and_the_cause(target, name, bad, info, cause):
    a = dominant((2, 3, 2, 2))
    a[1, 0] = a[1, 2] = bad
    with pytest.raises(np.linalg.LinAlgError, match=rf"{name}: .*\(1, 0\).*({cause})") as caught:
        getattr(ladnn, name)(target.put(a))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.index) == (ladnn.LinAlgError, (1, 0))
    assert info in (None, error.info)
    with pytest.raises(ladnn.LinAlgError, match=f"the matrix failed.*({cause})"):
        getattr(ladnn, name)(target.put(bad))


def test_every_solve_raises(target):
    bad, good, tau, pivots = map(target.put, (np.diag([np.nan, 1]), np.eye(2), np.ones(2), [1, 2]))
    for function, inputs in [
        (ladnn.solve, (bad, good)),
        (ladnn.cholesky_solve, (good, bad)),
        (lambda a, b: ladnn.solve_triangular(a, b, upper=True), (bad, good)),
        (ladnn.lu_solve, (bad, pivots, good)),
        (ladnn.householder_product, (good, tau * np.nan)),
        (ladnn.ormqr, (good, tau, bad)),
    ]:
        with pytest.raises(ladnn.LinAlgError, match="NaN or Inf"):
            function(*inputs)
    for pivot in 0, 3, 2**32 + 2:
        with pytest.raises(ladnn.LinAlgError, match="pivot index"):
            ladnn.lu_solve(good, [1, pivot], good)


def test_determinants_give_nan_instead(target):
    a = np.array([[[np.nan, 1], [1, 1]], [[1, 2], [2, 4]]])
    np.testing.assert_array_equal(run(target, ladnn.det, a), [[np.nan, 0]])
    np.testing.assert_array_equal(run(target, ladnn.slogdet, a), [[np.nan, 0], [np.nan, -np.inf]])


@pytest.mark.parametrize(
    ("left", "right", "result"),
    [
        ("int32", "bool", "float64"),
        ("float32", "int8", "float64"),
        ("float32", "complex64", "complex64"),
        ("float64", "complex64", "complex128"),
        ("float16", "float16", "float16"),
        ("float16", "float32", "float32"),
    ],
)
def test_types_promote_as_in_numpy(target, left, right, result):
    a, b = np.array([[2, 0], [0, 4]], left), np.ones(2, right)
    (x,) = run(target, ladnn.solve, a, b)
    assert (x.dtype, x.tolist()) == (result, [0.5, 0.25])


def test_lists_join_the_other_argument(target):
    a, b = [[2, 0], [0, 4]], [1, 1]
    for x in (ladnn.solve(target.put(a), b), ladnn.solve(a, target.put(b))):
        assert target.get(x).tolist() == [0.5, 0.25]
    assert ladnn.det(a) == 8
    assert type(ladnn.det(a)) is np.float64


def test_bad_arguments_are_named(target):
    def ones(*shape):
        return target.put(np.ones(shape))

    for function, inputs, error, words in [
        (ladnn.inv, [ones(2, 3)], ladnn.LinAlgError, "MatrixInverse: .*2, ?3"),
        (ladnn.svd, [ones(3)], ladnn.LinAlgError, "SVD: .*axes"),
        (ladnn.solve, [ones(3, 3), ones(2)], ladnn.LinAlgError, "Solve: "),
        (ladnn.solve, [ones(2, 3, 3), ones(3, 3, 1)], ladnn.LinAlgError, "broadcast"),
        (ladnn.householder_product, [ones(2, 3), ones(2)], ladnn.LinAlgError, "m >= n"),
        (ladnn.det, [np.eye(2, dtype=np.longdouble)], TypeError, "unsupported in linalg"),
        (ladnn.eigh, [ones(2, 2), ones(2, 2)], TypeError, "`b` goes by keyword"),
        (ladnn.polar, [ones(2, 2), "up"], ValueError, "side"),
        (ladnn.nearest_rotation, [ones(2, 3)], ladnn.LinAlgError, "Polar: .*2, ?3"),
        (ladnn.powmh, [ones(2, 2), np.inf], ValueError, "exponent must be finite"),
        (partial(ladnn.sqrtmh, floor=np.nan), [ones(2, 2)], ValueError, "NaN"),
        (ladnn.powmh, [ones(2, 2), ones()], TypeError, "exponent must be a number"),
        (ladnn.pinv, [ones(2, 2), -1], ValueError, "rcond"),
        (ladnn.pinv, [ones(3, 2, 2), ones(3)], TypeError, "one number"),
        (ladnn.pinv, [ones(2, 3), None, True], ladnn.LinAlgError, "square"),
        (ladnn.lstsq, [ones(3, 2), ones(2)], ladnn.LinAlgError, r"\(3, 2\) and \(2,\)"),
        *(
            (partial(function, subset_by_index=subset), [ones(2, 2)], ValueError, "subset_by_index")
            for function in (ladnn.eigh, ladnn.svd)
            for subset in (1, (1, 0), (-1, 0), (0, 2), (0, 10**30))
        ),
        (ladnn.lu_solve, [ones(2, 2), ones(2), ones(2, 2)], TypeError, "pivots"),
        (ladnn.eigh, [ones(2, 2), "X"], ValueError, "UPLO"),
        (ladnn.qr, [ones(2, 2), "full"], ValueError, "mode"),
    ]:
        with pytest.raises(error, match=words):
            function(*inputs)


def test_views_give_the_result_of_a_copy(target):
    a = target.put(gaussian((4, 8, 8), "complex128"))
    broadcast = target.xp.broadcast_to(a[0], (3, 8, 8))
    for view in (a.swapaxes(1, 2), a[::2, ::2, 1:5], a.conj(), a.conj().imag, a.real, broadcast):
        expected = ladnn.inv(np.ascontiguousarray(target.get(view)))
        assert_close([target.get(ladnn.inv(view))], [expected], 1e-12)


def test_empty_arrays(target):
    assert run(target, ladnn.det, np.ones((2, 0, 0)))[0].tolist() == [1, 1]
    assert [x.shape for x in run(target, ladnn.eigh, np.ones((0, 3, 3)))] == [(0, 3), (0, 3, 3)]
    assert_close(run(target, ladnn.svd, np.ones((4, 0))), [np.eye(4), np.ones(0), np.eye(0)], 0)
