"""Cholesky factors, and solves with a triangle."""

from ladnn._errors import NOT_POSITIVE
from ladnn._library import check, take
from ladnn._results import Array, Lists, ResultEx
from ladnn._signature import PLAIN


def cholesky(a: Array | Lists, /, *, upper: bool = False) -> Array:
    """The lower factors `L` with `a = L @ L.H` of positive definite matrices (..., n, n).

    With `upper`, the factors `U` with `a = U.H @ U`. Only the same triangle of `a` is read.
    """
    library, arrays = take(a)
    factor: Array
    factor, info = library.run("Cholesky", (bool(upper),), arrays)
    check("cholesky", info, NOT_POSITIVE)
    return factor


def cholesky_ex(a: Array | Lists, /, *, upper: bool = False) -> ResultEx[Array]:
    """`cholesky`, followed by `info`. It neither raises for a failed matrix nor waits."""
    library, arrays = take(a)
    return ResultEx(*library.run("Cholesky", (bool(upper),), arrays))


def cholesky_solve(B: Array | Lists, L: Array | Lists, upper: bool = False) -> Array:
    """The solutions of `A @ X = B` for `B` (..., n, r), from `L = cholesky(A, upper=upper)`."""
    x, info = cholesky_solve_ex(B, L, upper)
    check("cholesky_solve", info)
    return x


def cholesky_solve_ex(B: Array | Lists, L: Array | Lists, upper: bool = False) -> ResultEx[Array]:
    """`cholesky_solve`, followed by `info`. It neither raises for a failed matrix nor waits."""
    library, arrays = take(L, B)
    return ResultEx(*library.run("CholeskySolve", (bool(upper),), arrays))


def solve_triangular(
    A: Array | Lists,
    B: Array | Lists,
    *,
    upper: bool,
    left: bool = True,
    unitriangular: bool = False,
) -> Array:
    """The solutions of `A @ X = B`, or without `left` of `X @ A = B`, for triangular `A`.

    Only the triangle that `upper` names is read, and with `unitriangular` its diagonal counts as 1.
    """
    x, info = solve_triangular_ex(A, B, upper=upper, left=left, unitriangular=unitriangular)
    check("solve_triangular", info)
    return x


def solve_triangular_ex(
    A: Array | Lists,
    B: Array | Lists,
    *,
    upper: bool,
    left: bool = True,
    unitriangular: bool = False,
) -> ResultEx[Array]:
    """`solve_triangular`, followed by `info`. It neither raises for a failed matrix nor waits."""
    library, arrays = take(A, B)
    params = (bool(upper), bool(left), PLAIN, bool(unitriangular))
    return ResultEx(*library.run("TriangularSolve", params, arrays))
