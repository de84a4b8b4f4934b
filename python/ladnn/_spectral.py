"""Eigenvalues and singular values, as in `numpy.linalg`."""

from typing import Any, Literal, overload

from ladnn._library import Library, check, take
from ladnn._results import Array, EighResult, EighResultEx, Lists, ResultEx, SVDResult, SVDResultEx


def _eigh(a: Any, triangle: str, vectors: bool) -> tuple[Any, ...]:
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError(f"UPLO must be 'L' or 'U', got {triangle!r}")
    library, arrays = take(a)
    return library.run("Eigh", (triangle in "Uu", vectors), arrays)


def _svd_by_eigh(library: Library, arrays: tuple[Any, ...], vectors: bool) -> tuple[Any, ...]:
    w, v, info = library.run("Eigh", (False, vectors), arrays)
    order = library.argsort(-abs(w))
    w = library.take_along_axis(w, order, -1)
    if not vectors:
        return None, abs(w), None, info
    u = library.take_along_axis(v, order[..., None, :], -1)
    sign = library.astype(w >= 0, library.dtype_name(w)) * 2 - 1
    vh = library.xp.multiply(u, sign[..., None, :]).conj().swapaxes(-1, -2)
    return u, w * sign, vh, info


def _svd(a: Any, full_matrices: bool, vectors: bool, hermitian: bool) -> tuple[Any, ...]:
    library, arrays = take(a)
    if hermitian:
        return _svd_by_eigh(library, arrays, bool(vectors))
    return library.run("SVD", (bool(full_matrices), bool(vectors)), arrays)


def eigh(a: Array | Lists, UPLO: str = "L") -> EighResult[Array]:
    """The eigenvalues, ascending, and eigenvectors of Hermitian matrices `a` (..., n, n).

    Only the lower ("L") or upper ("U") triangle is read. The vectors are columns; in each, the
    first component within 0.999 of the largest modulus is real and positive.
    """
    w, v, info = _eigh(a, UPLO, True)
    check("eigh", info)
    return EighResult(w, v)


def eigh_ex(a: Array | Lists, UPLO: str = "L") -> EighResultEx[Array]:
    """`eigh`, followed by `info`. It neither raises for a failed matrix nor waits for the GPU."""
    return EighResultEx(*_eigh(a, UPLO, True))


def eigvalsh(a: Array | Lists, UPLO: str = "L") -> Array:
    """The eigenvalues of `eigh` alone."""
    w: Array
    w, _, info = _eigh(a, UPLO, False)
    check("eigvalsh", info)
    return w


def eigvalsh_ex(a: Array | Lists, UPLO: str = "L") -> ResultEx[Array]:
    """`eigvalsh`, followed by `info`. It neither raises for a failed matrix nor waits."""
    w, _, info = _eigh(a, UPLO, False)
    return ResultEx(w, info)


@overload
def svd(
    a: Array | Lists,
    full_matrices: bool = True,
    compute_uv: Literal[True] = True,
    hermitian: bool = False,
) -> SVDResult[Array]: ...
@overload
def svd(
    a: Array | Lists,
    full_matrices: bool = True,
    *,
    compute_uv: Literal[False],
    hermitian: bool = False,
) -> Array: ...
@overload
def svd(
    a: Array | Lists, full_matrices: bool, compute_uv: Literal[False], hermitian: bool = False
) -> Array: ...
def svd(
    a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """The singular value decomposition `a = (U * S) @ Vh` of matrices (..., m, n).

    `S` descends. `U` and `Vh` are square with `full_matrices`, and otherwise have min(m, n) columns
    and rows. Without `compute_uv` the result is `S` alone. With `hermitian`, only the lower
    triangle is read, and the work is that of `eigh`.
    """
    u, s, vh, info = _svd(a, full_matrices, compute_uv, hermitian)
    check("svd", info)
    return SVDResult(u, s, vh) if compute_uv else s


@overload
def svd_ex(
    a: Array | Lists,
    full_matrices: bool = True,
    compute_uv: Literal[True] = True,
    hermitian: bool = False,
) -> SVDResultEx[Array]: ...
@overload
def svd_ex(
    a: Array | Lists,
    full_matrices: bool = True,
    *,
    compute_uv: Literal[False],
    hermitian: bool = False,
) -> ResultEx[Array]: ...
@overload
def svd_ex(
    a: Array | Lists, full_matrices: bool, compute_uv: Literal[False], hermitian: bool = False
) -> ResultEx[Array]: ...
def svd_ex(
    a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """`svd`, followed by `info`. It neither raises for a failed matrix nor waits for the GPU."""
    u, s, vh, info = _svd(a, full_matrices, compute_uv, hermitian)
    return SVDResultEx(u, s, vh, info) if compute_uv else ResultEx(s, info)


def svdvals(x: Array | Lists, /) -> Array:
    """The singular values of matrices (..., m, n), descending."""
    s: Array
    _, s, _, info = _svd(x, False, False, False)
    check("svdvals", info)
    return s


def svdvals_ex(x: Array | Lists, /) -> ResultEx[Array]:
    """`svdvals`, followed by `info`. It neither raises for a failed matrix nor waits."""
    _, s, _, info = _svd(x, False, False, False)
    return ResultEx(s, info)
