"""Least squares, pseudo-inverses and ranks, as in `numpy.linalg`."""

from typing import Any

import numpy as np

from ladnn._errors import LinAlgError
from ladnn._library import Library, check, take
from ladnn._results import Array, Lists, LstsqResult, LstsqResultEx, ResultEx
from ladnn._spectral import from_lower_triangle, svd_ex


def _cut_off(rcond: Any) -> float | None:
    if not (rcond is None or isinstance(rcond, int | float)) and np.ndim(rcond):
        raise TypeError("rcond must be one number for the whole batch")
    return None if rcond is None else float(rcond)


def _residuals(library: Library, a: Any, b: Any, x: Any) -> Any:
    a, b, wide_x = library.widened(a), library.widened(b), library.widened(library.convert(x))
    left = b - library.matmul(a, wide_x)
    return (left.conj() * left).real.sum(-2)


def lstsq(a: Array | Lists, b: Array | Lists, rcond: float | None = None) -> LstsqResult[Array]:
    """The shortest `x` that minimises `|a @ x - b|`, for `a` (..., m, n), `b` (..., m, r) or (m,).

    Batch axes broadcast. The results are `x`, the squared residual of each column, and the rank and
    singular values of `a`. The residuals are there if m > n, whatever the rank, and else empty.

    Singular values up to `rcond` times the largest count as zero. By default it is max(m, n) times
    the epsilon of the computing type, and a negative one stands for half that epsilon.
    """
    x, residuals, rank, s, info = lstsq_ex(a, b, rcond)
    check("lstsq", info)
    return LstsqResult(x, residuals, rank, s)


def lstsq_ex(
    a: Array | Lists, b: Array | Lists, rcond: float | None = None
) -> LstsqResultEx[Array]:
    """`lstsq`, followed by `info`. It neither raises for a failed matrix nor waits for the GPU."""
    library, (matrices, given) = take(a, b)
    columns = given[:, None] if given.ndim == 1 else given
    if min(matrices.ndim, columns.ndim) < 2 or matrices.shape[-2] != columns.shape[-2]:
        raise LinAlgError(
            f"lstsq: Incompatible dimensions: a must be (..., m, n) and b (..., m, r) or (m,), "
            f"got {tuple(matrices.shape)} and {tuple(given.shape)}"
        )
    rcond = _cut_off(rcond)
    if rcond is not None and rcond < 0:
        rcond = 2.0**-53 if library.dtype_name(matrices) in ("float64", "complex128") else 2.0**-24
    x, rank, s, info = library.run("LeastSquares", (rcond,), (matrices, columns))
    if matrices.shape[-2] > matrices.shape[-1]:
        residuals = library.astype(_residuals(library, matrices, columns, x), library.dtype_name(s))
    else:
        residuals = library.constant(s)[..., :0]
    solution = x[..., 0] if given.ndim == 1 else x
    return LstsqResultEx(solution, library.as_result(residuals), rank, s, info)


def pinv(
    a: Array | Lists,
    rcond: float | None = None,
    hermitian: bool = False,
    *,
    rtol: float | None = None,
) -> Array:
    """The Moore-Penrose inverses of matrices (..., m, n).

    Singular values up to `rcond`, or `rtol`, times the largest count as zero. By default it is
    max(m, n) times the epsilon of the computing type. With `hermitian`, only the lower triangle is
    read. Derivatives are those at constant rank.
    """
    inverse, info = pinv_ex(a, rcond, hermitian, rtol=rtol)
    check("pinv", info)
    return inverse


def pinv_ex(
    a: Array | Lists,
    rcond: float | None = None,
    hermitian: bool = False,
    *,
    rtol: float | None = None,
) -> ResultEx[Array]:
    """`pinv`, followed by `info`. It neither raises for a failed matrix nor waits for the GPU."""
    if rcond is not None and rtol is not None:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    library, arrays = take(a)
    arrays = (from_lower_triangle(library, *arrays),) if hermitian else arrays
    params = (_cut_off(rcond if rtol is None else rtol), True)
    inverse, _, info = library.run("PseudoInverse", params, arrays)
    return ResultEx(inverse, info)


def _count_above(library: Library, a: Any, tol: Any, rtol: Any) -> tuple[Any, Any]:
    s, info = svd_ex(library.widened(a), compute_uv=False)
    bound = rtol if tol is None else tol
    if not isinstance(bound, int | float):
        bound = library.convert(bound, a)[..., None]
    count = (s > (bound * s[..., :1] if tol is None else bound)).sum(-1)
    return library.astype(count - (info != 0) * 1, "int32"), info


def matrix_rank(
    A: Array | Lists, tol: Any = None, hermitian: bool = False, *, rtol: Any = None
) -> Array:
    """For matrices (..., m, n), the number of singular values above a cut-off.

    That is `tol`, or else `rtol` times the largest value; each is a number, or an array over the
    batch. By default `rtol` is max(m, n) times the epsilon of the computing type. With `hermitian`,
    only the lower triangle is read. A vector or a scalar counts as one row.
    """
    rank, info = matrix_rank_ex(A, tol, hermitian, rtol=rtol)
    check("matrix_rank", info)
    return rank


def matrix_rank_ex(
    A: Array | Lists, tol: Any = None, hermitian: bool = False, *, rtol: Any = None
) -> ResultEx[Array]:
    """`matrix_rank`, followed by `info`. A failed matrix has rank -1, and it does not wait."""
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    library, (a,) = take(A)
    if a.ndim < 2:
        a = a.reshape(1, -1)
    elif hermitian:
        a = from_lower_triangle(library, a)
    if tol is not None or not (rtol is None or isinstance(rtol, int | float)):
        rank, info = _count_above(library, a, tol, rtol)
    else:
        _, rank, info = library.run("PseudoInverse", (_cut_off(rtol), False), (a,))
    return ResultEx(rank.astype(np.intp) if library.xp is np else rank, info)
