"""QR factorisations and Householder reflectors."""

from typing import Any, Literal, overload

from ladnn._library import check, take
from ladnn._results import Array, GeqrfResult, GeqrfResultEx, Lists, QRResult, QRResultEx, ResultEx
from ladnn._signature import ADJOINT, COMPLETE, PLAIN, R_ONLY, REDUCED

_MODES = {"reduced": REDUCED, "complete": COMPLETE, "r": R_ONLY}


def _qr(a: Any, mode: str) -> tuple[Any, ...]:
    if mode == "raw":
        packed, tau, info = geqrf_ex(a)
        return packed.swapaxes(-1, -2), tau, info
    if mode not in _MODES:
        raise ValueError(f"mode must be 'reduced', 'complete', 'r' or 'raw', got {mode!r}")
    library, arrays = take(a)
    return library.run("QR", (_MODES[mode],), arrays)


@overload
def qr(a: Array | Lists, mode: Literal["reduced", "complete"] = "reduced") -> QRResult[Array]: ...
@overload
def qr(a: Array | Lists, mode: Literal["r"]) -> Array: ...
@overload
def qr(a: Array | Lists, mode: Literal["raw"]) -> tuple[Array, Array]: ...
def qr(a: Any, mode: str = "reduced") -> Any:
    """The factorisation `a = Q @ R` of matrices (..., m, n), with LAPACK's signs.

    `Q` has min(m, n) columns in mode "reduced", and m in mode "complete". Mode "r" gives `R` alone.
    Mode "raw" gives the results of `geqrf`, with the first one transposed.
    """
    q, r, info = _qr(a, mode)
    check("qr", info)
    return r if mode == "r" else (q, r) if mode == "raw" else QRResult(q, r)


@overload
def qr_ex(
    a: Array | Lists, mode: Literal["reduced", "complete"] = "reduced"
) -> QRResultEx[Array]: ...
@overload
def qr_ex(a: Array | Lists, mode: Literal["r"]) -> ResultEx[Array]: ...
@overload
def qr_ex(a: Array | Lists, mode: Literal["raw"]) -> GeqrfResultEx[Array]: ...
def qr_ex(a: Any, mode: str = "reduced") -> Any:
    """`qr`, followed by `info`. It neither raises for a failed matrix nor waits for the GPU."""
    q, r, info = _qr(a, mode)
    if mode == "r":
        return ResultEx(r, info)
    return GeqrfResultEx(q, r, info) if mode == "raw" else QRResultEx(q, r, info)


def geqrf(input: Array | Lists) -> GeqrfResult[Array]:
    """QR of matrices (..., m, n) in LAPACK's packed form: R over the reflectors, and their tau."""
    packed, tau, info = geqrf_ex(input)
    check("geqrf", info)
    return GeqrfResult(packed, tau)


def geqrf_ex(input: Array | Lists) -> GeqrfResultEx[Array]:
    """`geqrf`, followed by `info`. It neither raises for a failed matrix nor waits for the GPU."""
    library, arrays = take(input)
    return GeqrfResultEx(*library.run("Householder", (), arrays))


def householder_product(A: Array | Lists, tau: Array | Lists) -> Array:
    """The first n columns of Q, from reflectors `A` (..., m, n) and `tau` (..., k), m >= n >= k."""
    q, info = householder_product_ex(A, tau)
    check("householder_product", info)
    return q


def householder_product_ex(A: Array | Lists, tau: Array | Lists) -> ResultEx[Array]:
    """`householder_product`, followed by `info`. It neither raises for a failure nor waits."""
    library, arrays = take(A, tau)
    return ResultEx(*library.run("HouseholderProduct", (), arrays))


def ormqr(
    input: Array | Lists,
    tau: Array | Lists,
    other: Array | Lists,
    left: bool = True,
    transpose: bool = False,
) -> Array:
    """`Q @ other`, or without `left` `other @ Q`, for the square Q that `geqrf` packed.

    With `transpose`, the conjugate transpose of Q stands in its place.
    """
    product, info = ormqr_ex(input, tau, other, left, transpose)
    check("ormqr", info)
    return product


def ormqr_ex(
    input: Array | Lists,
    tau: Array | Lists,
    other: Array | Lists,
    left: bool = True,
    transpose: bool = False,
) -> ResultEx[Array]:
    """`ormqr`, followed by `info`. It neither raises for a failed matrix nor waits for the GPU."""
    library, arrays = take(input, tau, other)
    params = (bool(left), ADJOINT if transpose else PLAIN)
    return ResultEx(*library.run("HouseholderApply", params, arrays))
