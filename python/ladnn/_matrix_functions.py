"""Functions of Hermitian matrices, and the polar decomposition."""

from typing import Any

import numpy as np

from ladnn._library import check, take
from ladnn._results import Array, Lists, PolarResult, PolarResultEx, ResultEx
from ladnn._signature import EXP, LOG, POWER, SQRT
from ladnn._spectral import is_upper


def _number(name: str, value: Any) -> float:
    """Converting a framework's array would wait for it, and silently drop its derivative."""
    if not isinstance(value, int | float | np.number):
        raise TypeError(f"{name} must be a number, got {type(value)}")
    return float(value)


def _hermitian_function(
    a: Any, function: int, exponent: float, floor: float | None, triangle: str
) -> tuple[Any, ...]:
    params = (
        function,
        _number("exponent", exponent),
        None if floor is None else _number("floor", floor),
        is_upper(triangle),
    )
    library, arrays = take(a)
    return library.run("HermitianFunction", params, arrays)


def sqrtmh(a: Array | Lists, *, floor: float | None = None, UPLO: str = "L") -> Array:
    """The square roots of positive semidefinite matrices (..., n, n).

    Only the lower ("L") or upper ("U") triangle is read, and the result is exactly Hermitian.
    Eigenvalues below `floor` are first raised to it. A negative one at the level of rounding counts
    as zero, and any other makes the matrix fail. Derivatives are right at repeated eigenvalues.
    """
    result: Array
    result, info = _hermitian_function(a, SQRT, 1, floor, UPLO)
    check("sqrtmh", info)
    return result


def sqrtmh_ex(a: Array | Lists, *, floor: float | None = None, UPLO: str = "L") -> ResultEx[Array]:
    """`sqrtmh`, followed by `info`. It neither raises for a failed matrix nor waits for the GPU."""
    return ResultEx(*_hermitian_function(a, SQRT, 1, floor, UPLO))


def powmh(
    a: Array | Lists, exponent: float, *, floor: float | None = None, UPLO: str = "L"
) -> Array:
    """Hermitian matrices (..., n, n) to a real power. The options are those of `sqrtmh`.

    Negative eigenvalues need a whole `exponent`, and a zero one an `exponent` that is not negative.
    `exponent` and `floor` are numbers, and have no derivative.
    """
    result: Array
    result, info = _hermitian_function(a, POWER, exponent, floor, UPLO)
    check("powmh", info)
    return result


def powmh_ex(
    a: Array | Lists, exponent: float, *, floor: float | None = None, UPLO: str = "L"
) -> ResultEx[Array]:
    """`powmh`, followed by `info`. It neither raises for a failed matrix nor waits for the GPU."""
    return ResultEx(*_hermitian_function(a, POWER, exponent, floor, UPLO))


def logmh(a: Array | Lists, *, floor: float | None = None, UPLO: str = "L") -> Array:
    """The logarithms of positive definite matrices (..., n, n).

    The options are those of `sqrtmh`. A positive `floor` admits singular matrices.
    """
    result: Array
    result, info = _hermitian_function(a, LOG, 1, floor, UPLO)
    check("logmh", info)
    return result


def logmh_ex(a: Array | Lists, *, floor: float | None = None, UPLO: str = "L") -> ResultEx[Array]:
    """`logmh`, followed by `info`. It neither raises for a failed matrix nor waits for the GPU."""
    return ResultEx(*_hermitian_function(a, LOG, 1, floor, UPLO))


def expmh(a: Array | Lists, *, floor: float | None = None, UPLO: str = "L") -> Array:
    """The exponentials of Hermitian matrices (..., n, n).

    The options are those of `sqrtmh`. A matrix whose result overflows has failed.
    """
    result: Array
    result, info = _hermitian_function(a, EXP, 1, floor, UPLO)
    check("expmh", info)
    return result


def expmh_ex(a: Array | Lists, *, floor: float | None = None, UPLO: str = "L") -> ResultEx[Array]:
    """`expmh`, followed by `info`. It neither raises for a failed matrix nor waits for the GPU."""
    return ResultEx(*_hermitian_function(a, EXP, 1, floor, UPLO))


def polar(a: Array | Lists, side: str = "right") -> PolarResult[Array]:
    """The factors of `a = u @ p`, or on the "left" `side` of `a = p @ u`, for matrices (..., m, n).

    `u` is the nearest matrix with orthonormal columns or rows, and `p` is positive semidefinite.
    Derivatives are right at repeated singular values.
    """
    u, p, info = polar_ex(a, side)
    check("polar", info)
    return PolarResult(u, p)


def polar_ex(a: Array | Lists, side: str = "right") -> PolarResultEx[Array]:
    """`polar`, followed by `info`. It neither raises for a failed matrix nor waits for the GPU."""
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', got {side!r}")
    library, arrays = take(a)
    return PolarResultEx(*library.run("Polar", (False, True, side == "left"), arrays))


def nearest_rotation(a: Array | Lists) -> Array:
    """The unitary matrices of determinant +1 nearest to `a` (..., n, n), in the Frobenius norm.

    `nearest_rotation(p.mT @ q)` is the rotation `r` that brings the points `p @ r` closest to `q`.
    """
    rotation, info = nearest_rotation_ex(a)
    check("nearest_rotation", info)
    return rotation


def nearest_rotation_ex(a: Array | Lists) -> ResultEx[Array]:
    """`nearest_rotation`, followed by `info`. It neither raises for a failed matrix nor waits."""
    library, arrays = take(a)
    rotation, _, info = library.run("Polar", (True, False, False), arrays)
    return ResultEx(rotation, info)
