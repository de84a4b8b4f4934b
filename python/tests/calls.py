"""A call of every function in each of its modes, on input at which it is smooth."""

import dataclasses
from collections.abc import Callable

import numpy as np

import ladnn

DTYPES = ["float32", "float64", "complex64", "complex128"]


def gaussian(shape, dtype="float64", seed=0):
    real, imaginary = np.random.default_rng([seed, *shape]).standard_normal((2, *shape))
    return np.asarray(real + 1j * imaginary if "complex" in str(dtype) else real).astype(dtype)


def dominant(shape, dtype="float64"):
    """Well conditioned, and each triangle stands for a positive definite matrix."""
    return gaussian(shape, dtype) + np.eye(shape[-1], dtype=dtype) * (2 * shape[-1] + 4)


def as_tuple(results):
    return tuple(results) if isinstance(results, tuple) else (results,)


@dataclasses.dataclass
class Call:
    name: str
    function: Callable
    shapes: tuple
    make: tuple

    def inputs(self, dtype, scale=1):
        """`scale` multiplies every size but 1."""
        makers = self.make + (gaussian,) * len(self.shapes)
        shapes = [tuple(1 if size == 1 else size * scale for size in it) for it in self.shapes]
        return tuple(make(shape, dtype) for make, shape in zip(makers, shapes, strict=False))

    def __call__(self, inputs):
        return as_tuple(self.function(*inputs))


def _call(name, *shapes, make=(), through=None, **options):
    def function(*inputs):
        return (through or getattr(ladnn, name))(*inputs, **options)

    label = "-".join(
        [
            name,
            *("x".join(map(str, it)) for it in shapes),
            *(f"{k}={v}" for k, v in options.items()),
        ]
    )
    return Call(label, function, shapes, make)


def _lu_solve(a, b, **options):
    return ladnn.lu_solve(*ladnn.lu_factor(a), b, **options)


def _packed(a):
    return ladnn.lu_factor(a).LU


def _leading_vectors(a):
    """Of a full SVD, the part that has a derivative."""
    u, s, vh = ladnn.svd(a)
    return u[..., : s.shape[-1]], s, vh[..., : s.shape[-1], :]


def _generalized(a, b, **options):
    return ladnn.eigh(a, b=b, **options)


def _lstsq(a, b):
    x, residuals, _, s = ladnn.lstsq(a, b)
    return x, residuals, s


SQUARE, TALL, WIDE, RIGHT, LEFT = (2, 3, 3), (2, 5, 3), (2, 3, 5), (2, 3, 2), (2, 2, 3)
CALLS = [
    _call("det", SQUARE),
    _call("slogdet", SQUARE),
    _call("inv", SQUARE),
    _call("solve", SQUARE, (3,)),
    _call("solve", (2, 1, 3, 3), (4, 3, 2)),
    _call("eigh", SQUARE),
    _call("eigh", (4, 4), UPLO="U"),
    _call("eigvalsh", SQUARE),
    _call("svd", SQUARE),
    _call("svd", SQUARE, hermitian=True),
    _call("svd", TALL, full_matrices=False),
    _call("svd", WIDE, full_matrices=False),
    _call("svd", TALL, through=_leading_vectors),
    _call("svdvals", WIDE),
    _call("qr", SQUARE),
    _call("qr", TALL),
    _call("qr", WIDE),
    _call("qr", TALL, mode="complete"),
    _call("qr", TALL, mode="r"),
    _call("cholesky", SQUARE, make=(dominant,)),
    _call("cholesky", SQUARE, make=(dominant,), upper=True),
    _call("cholesky_solve", RIGHT, (3, 3), make=(gaussian, dominant)),
    _call("cholesky_solve", (3, 2), SQUARE, make=(gaussian, dominant), upper=True),
    _call("solve_triangular", SQUARE, RIGHT, make=(dominant,), upper=False),
    _call("solve_triangular", (3, 3), LEFT, upper=True, left=False, unitriangular=True),
    _call("lu_factor", TALL, through=_packed),
    _call("lu_factor", WIDE, through=_packed),
    _call("lu_solve", SQUARE, RIGHT, through=_lu_solve),
    _call("lu_solve", (3, 3), LEFT, through=_lu_solve, left=False),
    _call("geqrf", SQUARE),
    _call("geqrf", TALL),
    _call("geqrf", WIDE),
    _call("householder_product", TALL, (2, 2)),
    _call("ormqr", (3, 2), (2,), RIGHT),
    _call("ormqr", SQUARE, (2, 3), LEFT, left=False),
    _call("ormqr", WIDE, (2, 2), RIGHT, transpose=True),
    _call("eigh", SQUARE, (3, 3), make=(gaussian, dominant), through=_generalized),
    _call("eigh", SQUARE, subset_by_index=(1, 2)),
    _call("svd", TALL, subset_by_index=(1, 2)),
    _call("powmh", SQUARE, make=(dominant,), exponent=-0.25, floor=0.5, UPLO="U"),
    _call("polar", WIDE),
    _call("nearest_rotation", SQUARE),
    _call("pinv", WIDE, rcond=0.4),
    _call("lstsq", TALL, (2, 5, 2), through=_lstsq),
]
NAMES = [call.name for call in CALLS]


def assert_close(actual, expected, tolerance):
    """Each array lies within `tolerance`, relative to 1 or to its largest expected element."""
    for got, wanted in zip(actual, expected, strict=True):
        wanted = np.asarray(wanted)
        assert got.shape == wanted.shape
        scale = max(1, np.abs(wanted).max(initial=0))
        np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance * scale, equal_nan=False)
