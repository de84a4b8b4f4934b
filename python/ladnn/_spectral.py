"""Eigenvalues and singular values, as in `numpy.linalg`, with two options of `scipy.linalg`."""

import operator
from typing import Any, Literal, overload

from ladnn._errors import B_NOT_POSITIVE, LinAlgError
from ladnn._library import Library, check, take
from ladnn._results import (
    Array,
    EighResult,
    EighResultEx,
    Lists,
    ResultEx,
    Subset,
    SVDResult,
    SVDResultEx,
)
from ladnn._signature import EVERY_VALUE


def _ends(subset: Any) -> tuple[int, int]:
    if not hasattr(subset, "__len__") or len(subset) != 2:
        raise ValueError(f"subset_by_index must be a pair (first, last), got {subset!r}")
    return operator.index(subset[0]), operator.index(subset[1])


def is_upper(triangle: str) -> bool:
    if not isinstance(triangle, str):
        raise TypeError(f"UPLO must be 'L' or 'U', got {type(triangle)}; `b` goes by keyword")
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError(f"UPLO must be 'L' or 'U', got {triangle!r}")
    return triangle in "Uu"


def _eigh(a: Any, b: Any, triangle: str, vectors: bool, subset: Subset) -> tuple[Any, ...]:
    params = (is_upper(triangle), vectors, *(EVERY_VALUE if subset is None else _ends(subset)))
    library, arrays = take(a) if b is None else take(a, b)
    return library.run("Eigh" if b is None else "GeneralizedEigh", params, arrays)


def from_lower_triangle(library: Library, a: Any) -> Any:
    """The Hermitian matrices that the lower triangles stand for."""
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise LinAlgError(f"Hermitian matrices must be square, got {tuple(a.shape)}")
    lower, strict = library.xp.tril(a), library.xp.tril(a, -1)
    diagonal = lower - strict
    if library.dtype_name(a).startswith("complex"):
        diagonal = library.astype(diagonal.real, library.dtype_name(a))
    return strict + diagonal + strict.conj().swapaxes(-1, -2)


def _svd_by_eigh(library: Library, arrays: tuple[Any, ...], vectors: bool) -> tuple[Any, ...]:
    w, v, info = library.run("Eigh", (False, vectors, *EVERY_VALUE), arrays)
    # Differentiating a sort fails on an explicit JAX mesh.
    order = library.xp.argsort(-abs(library.constant(w)))
    w = library.take_along_axis(w, order, -1)
    if not vectors:
        return None, abs(w), None, info
    u = library.take_along_axis(v, order[..., None, :], -1)
    sign = library.astype((w >= 0) * 2 - 1, library.dtype_name(w))
    vh = library.xp.multiply(u, sign[..., None, :]).conj().swapaxes(-1, -2)
    return u, w * sign, vh, info


def _svd(
    a: Any, full_matrices: bool, vectors: bool, hermitian: bool, subset: Subset
) -> tuple[Any, ...]:
    library, arrays = take(a)
    if subset is not None:
        arrays = (from_lower_triangle(library, *arrays),) if hermitian else arrays
        return library.run("SVD", (False, bool(vectors), *_ends(subset)), arrays)
    if hermitian:
        return _svd_by_eigh(library, arrays, bool(vectors))
    return library.run("SVD", (bool(full_matrices), bool(vectors), *EVERY_VALUE), arrays)


def eigh(
    a: Array | Lists,
    UPLO: str = "L",
    *,
    b: Array | Lists | None = None,
    subset_by_index: Subset = None,
) -> EighResult[Array]:
    """The eigenvalues, ascending, and eigenvectors of Hermitian matrices `a` (..., n, n).

    Only the lower ("L") or upper ("U") triangle is read. The vectors are columns; in each, the
    first component within 0.999 of the largest modulus is real and positive.

    With a positive definite `b`, they solve `a @ v = b @ v * w`, and `v.H @ b @ v` is the identity.
    Batch axes broadcast. `subset_by_index=(first, last)` gives only those values, both ends
    included, and their vectors; 0 is the smallest.
    """
    w, v, info = _eigh(a, b, UPLO, True, subset_by_index)
    check("eigh", info, B_NOT_POSITIVE)
    return EighResult(w, v)


def eigh_ex(
    a: Array | Lists,
    UPLO: str = "L",
    *,
    b: Array | Lists | None = None,
    subset_by_index: Subset = None,
) -> EighResultEx[Array]:
    """`eigh`, followed by `info`. It neither raises for a failed matrix nor waits for the GPU."""
    return EighResultEx(*_eigh(a, b, UPLO, True, subset_by_index))


def eigvalsh(
    a: Array | Lists,
    UPLO: str = "L",
    *,
    b: Array | Lists | None = None,
    subset_by_index: Subset = None,
) -> Array:
    """The eigenvalues of `eigh` alone."""
    w: Array
    w, _, info = _eigh(a, b, UPLO, False, subset_by_index)
    check("eigvalsh", info, B_NOT_POSITIVE)
    return w


def eigvalsh_ex(
    a: Array | Lists,
    UPLO: str = "L",
    *,
    b: Array | Lists | None = None,
    subset_by_index: Subset = None,
) -> ResultEx[Array]:
    """`eigvalsh`, followed by `info`. It neither raises for a failed matrix nor waits."""
    w, _, info = _eigh(a, b, UPLO, False, subset_by_index)
    return ResultEx(w, info)


@overload
def svd(
    a: Array | Lists,
    full_matrices: bool = True,
    compute_uv: Literal[True] = True,
    hermitian: bool = False,
    *,
    subset_by_index: Subset = None,
) -> SVDResult[Array]: ...
@overload
def svd(
    a: Array | Lists,
    full_matrices: bool = True,
    *,
    compute_uv: Literal[False],
    hermitian: bool = False,
    subset_by_index: Subset = None,
) -> Array: ...
@overload
def svd(
    a: Array | Lists,
    full_matrices: bool,
    compute_uv: Literal[False],
    hermitian: bool = False,
    *,
    subset_by_index: Subset = None,
) -> Array: ...
def svd(
    a: Any,
    full_matrices: bool = True,
    compute_uv: bool = True,
    hermitian: bool = False,
    *,
    subset_by_index: Subset = None,
) -> Any:
    """The singular value decomposition `a = (U * S) @ Vh` of matrices (..., m, n).

    `S` descends. `U` and `Vh` are square with `full_matrices`, and otherwise have min(m, n) columns
    and rows. Without `compute_uv` the result is `S` alone. With `hermitian`, only the lower
    triangle is read, and the work is that of `eigh`.

    `subset_by_index=(first, last)` gives only those values, both ends included, and their vectors,
    whatever `full_matrices` says; 0 is the largest.
    """
    u, s, vh, info = _svd(a, full_matrices, compute_uv, hermitian, subset_by_index)
    check("svd", info)
    return SVDResult(u, s, vh) if compute_uv else s


@overload
def svd_ex(
    a: Array | Lists,
    full_matrices: bool = True,
    compute_uv: Literal[True] = True,
    hermitian: bool = False,
    *,
    subset_by_index: Subset = None,
) -> SVDResultEx[Array]: ...
@overload
def svd_ex(
    a: Array | Lists,
    full_matrices: bool = True,
    *,
    compute_uv: Literal[False],
    hermitian: bool = False,
    subset_by_index: Subset = None,
) -> ResultEx[Array]: ...
@overload
def svd_ex(
    a: Array | Lists,
    full_matrices: bool,
    compute_uv: Literal[False],
    hermitian: bool = False,
    *,
    subset_by_index: Subset = None,
) -> ResultEx[Array]: ...
def svd_ex(
    a: Any,
    full_matrices: bool = True,
    compute_uv: bool = True,
    hermitian: bool = False,
    *,
    subset_by_index: Subset = None,
) -> Any:
    """`svd`, followed by `info`. It neither raises for a failed matrix nor waits for the GPU."""
    u, s, vh, info = _svd(a, full_matrices, compute_uv, hermitian, subset_by_index)
    return SVDResultEx(u, s, vh, info) if compute_uv else ResultEx(s, info)


def svdvals(x: Array | Lists, /, *, subset_by_index: Subset = None) -> Array:
    """The singular values of matrices (..., m, n), descending, or a subset as in `svd`."""
    s: Array
    _, s, _, info = _svd(x, False, False, False, subset_by_index)
    check("svdvals", info)
    return s


def svdvals_ex(x: Array | Lists, /, *, subset_by_index: Subset = None) -> ResultEx[Array]:
    """`svdvals`, followed by `info`. It neither raises for a failed matrix nor waits."""
    _, s, _, info = _svd(x, False, False, False, subset_by_index)
    return ResultEx(s, info)
