"""What rests on an LU factorisation: determinants, inverses and solves."""

from typing import Any

from ladnn._errors import LinAlgError
from ladnn._library import check, take
from ladnn._results import (
    Array,
    Lists,
    LUResult,
    LUResultEx,
    ResultEx,
    SlogdetResult,
    SlogdetResultEx,
)
from ladnn._signature import ADJOINT, PLAIN


def det(a: Array | Lists) -> Array:
    """The determinants of matrices (..., n, n); NaN for a matrix that holds NaN or Inf."""
    library, arrays = take(a)
    result: Array = library.run("Det", (), arrays)[0]
    return result


def det_ex(a: Array | Lists) -> ResultEx[Array]:
    """`det`, followed by `info`."""
    library, arrays = take(a)
    return ResultEx(*library.run("Det", (), arrays))


def slogdet(a: Array | Lists) -> SlogdetResult[Array]:
    """The sign and the logarithm of the modulus of each determinant.

    A singular matrix gives (0, -inf), and one that holds NaN or Inf gives NaN.
    """
    library, arrays = take(a)
    sign, logabsdet, _ = library.run("SlogDet", (), arrays)
    return SlogdetResult(sign, logabsdet)


def slogdet_ex(a: Array | Lists) -> SlogdetResultEx[Array]:
    """`slogdet`, followed by `info`."""
    library, arrays = take(a)
    return SlogdetResultEx(*library.run("SlogDet", (), arrays))


def inv(a: Array | Lists) -> Array:
    """The inverses of matrices (..., n, n)."""
    library, arrays = take(a)
    inverse: Array
    inverse, info = library.run("MatrixInverse", (), arrays)
    check("inv", info)
    return inverse


def inv_ex(a: Array | Lists) -> ResultEx[Array]:
    """`inv`, followed by `info`. It neither raises for a failed matrix nor waits for the GPU."""
    library, arrays = take(a)
    return ResultEx(*library.run("MatrixInverse", (), arrays))


def _solve(a: Any, b: Any) -> tuple[Any, ...]:
    library, (a, b) = take(a, b)
    if b.ndim != 1:
        return library.run("Solve", (), (a, b))
    x, info = library.run("Solve", (), (a, b[:, None]))
    return x[..., 0], info


def solve(a: Array | Lists, b: Array | Lists) -> Array:
    """The solutions of `a @ x = b`, for `a` (..., n, n) and `b` (..., n, r) or (n,).

    Batch axes broadcast, and a broadcast `a` is factored once.
    """
    x: Array
    x, info = _solve(a, b)
    check("solve", info)
    return x


def solve_ex(a: Array | Lists, b: Array | Lists) -> ResultEx[Array]:
    """`solve`, followed by `info`. It neither raises for a failed matrix nor waits for the GPU."""
    return ResultEx(*_solve(a, b))


def lu_factor(A: Array | Lists, *, pivot: bool = True) -> LUResult[Array]:
    """The packed LU factors of matrices (..., m, n), and LAPACK's 1-based row swaps.

    A singular matrix raises, though its factors are valid; `lu_factor_ex` returns them.
    """
    lu, pivots, info = lu_factor_ex(A, pivot=pivot)
    check("lu_factor", info)
    return LUResult(lu, pivots)


def lu_factor_ex(A: Array | Lists, *, pivot: bool = True) -> LUResultEx[Array]:
    """`lu_factor`, followed by `info`. It neither raises for a failed matrix nor waits."""
    if not pivot:
        raise NotImplementedError("lu_factor: ladnn always pivots")
    library, arrays = take(A)
    return LUResultEx(*library.run("LU", (), arrays))


def lu_solve(
    LU: Array | Lists,
    pivots: Array | Lists,
    B: Array | Lists,
    *,
    left: bool = True,
    adjoint: bool = False,
) -> Array:
    """The solutions of `A @ X = B`, or without `left` of `X @ A = B`, from `lu_factor(A)`.

    With `adjoint`, the conjugate transpose of `A` stands in its place.
    """
    x, info = lu_solve_ex(LU, pivots, B, left=left, adjoint=adjoint)
    check("lu_solve", info)
    return x


def lu_solve_ex(
    LU: Array | Lists,
    pivots: Array | Lists,
    B: Array | Lists,
    *,
    left: bool = True,
    adjoint: bool = False,
) -> ResultEx[Array]:
    """`lu_solve`, followed by `info`. It neither raises for a failed matrix nor waits."""
    library, (lu, b) = take(LU, B)
    swaps = library.convert(pivots, lu)
    if swaps.dtype != library.xp.int32:
        kind = library.dtype_name(swaps)
        if not kind.startswith(("int", "uint")):
            raise TypeError(f"lu_solve: pivots must be integers, got {kind}")
        # An index that is out of range must not wrap into it.
        swaps = library.astype(swaps.clip(0, 2**31 - 1) if "64" in kind else swaps, "int32")
    if left:
        return ResultEx(*library.run("LUSolve", (ADJOINT if adjoint else PLAIN,), (lu, swaps, b)))
    if b.ndim < 2:
        raise LinAlgError(f"lu_solve: B must have at least two axes, got {tuple(b.shape)}")
    b = b.swapaxes(-1, -2).conj()
    x, info = library.run("LUSolve", (PLAIN if adjoint else ADJOINT,), (lu, swaps, b))
    return ResultEx(x.swapaxes(-1, -2).conj(), info)
