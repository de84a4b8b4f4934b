"""Rules for Cholesky and LU factors, inverses and solves."""

from typing import Any

from ladnn._derivatives.namespace import Namespace
from ladnn._signature import ADJOINT, PLAIN, Params

Arrays = Any


def inverse(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    return [-(outputs[0] @ tangents[0] @ outputs[0])]


def solve(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    da, db = tangents
    return [xp.linear_run("Solve", params, inputs[0], db - da @ outputs[0])]


def triangular_solve(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    upper, left, op, unit_diagonal = params
    x, (da, db) = outputs[0], tangents
    da = xp.apply(op, xp.triangle(da, upper, strict=unit_diagonal))
    return [xp.linear_run("TriangularSolve", params, inputs[0], db - (da @ x if left else x @ da))]


def cholesky(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    (upper,) = params
    op = ADJOINT if upper else PLAIN
    lower = xp.apply(op, outputs[0])
    inner = xp.substitute(lower, xp.hermitian(tangents[0], upper), upper=False, left=True)
    inner = xp.substitute(lower, inner, upper=False, left=False, op=ADJOINT)
    return [xp.apply(op, lower @ ((xp.tril(inner) + xp.tril(inner, -1)) * 0.5))]


def cholesky_solve(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    (upper,) = params
    x, db = outputs[0], tangents[1]
    lower, dlower = (
        xp.apply(ADJOINT if upper else PLAIN, xp.triangle(it, upper))
        for it in (inputs[0], tangents[0])
    )
    da_x = dlower @ (xp.adjoint(lower) @ x) + lower @ (xp.adjoint(dlower) @ x)
    return [xp.linear_run("CholeskySolve", params, inputs[0], db - da_x)]


def _swap_rows(xp: Namespace, pivots: Any, x: Any, rows: Any, like: Any, op: int) -> Any:
    """P^T x, or P x for `ADJOINT`: a solve whose factors are the identity."""
    return xp.linear_run("LUSolve", (op,), xp.eye((rows, rows), like), pivots, x)


def factor_tangents(xp: Namespace, lower: Any, upper: Any, da: Any) -> tuple[Any, Any]:
    """dL and dU for A = L U without pivoting, with L (m,k) of unit diagonal and U (k,n)."""
    (m, k), n = lower.shape[-2:], upper.shape[-1]
    lower_block, upper_block = xp.resize(lower, (m, k), (k, k)), xp.resize(upper, (k, n), (k, k))
    rows = xp.substitute(
        lower_block, xp.resize(da, (m, n), (k, n)), upper=False, left=True, unit=True
    )
    columns = xp.substitute(upper_block, xp.resize(da, (m, n), (m, k)), upper=True, left=False)
    inner = xp.substitute(upper_block, xp.resize(rows, (k, n), (k, k)), upper=True, left=False)
    return xp.tril(columns - lower @ xp.triu(inner), -1), xp.triu(rows - xp.tril(inner, -1) @ upper)


def unit_lower(xp: Namespace, packed: Any, columns: Any) -> Any:
    m, n = packed.shape[-2:]
    return xp.tril(xp.resize(packed, (m, n), (m, columns)), -1) + xp.eye((m, columns), packed)


def lu(xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays) -> Arrays:
    packed, pivots = outputs[:2]
    (m, n), k = packed.shape[-2:], pivots.shape[-1]
    row = xp.arange(m, pivots)
    pivots = xp.np.where(row < k, xp.pad(pivots[..., None, :], 0, m - k)[..., 0, :], row + 1)
    da = _swap_rows(xp, pivots, tangents[0], m, packed, PLAIN)
    upper = xp.triu(xp.resize(packed, (m, n), (k, n)))
    dlower, dupper = factor_tangents(xp, unit_lower(xp, packed, k), upper, da)
    return [xp.resize(dlower, (m, k), (m, n)) + xp.resize(dupper, (k, n), (m, n))]


def lu_solve(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    (packed, pivots, _), (dpacked, _, db), x = inputs, tangents, outputs[0]
    (op,), n = params, packed.shape[-1]
    dproduct = xp.tril(dpacked, -1) @ xp.triu(packed) + unit_lower(xp, packed, n) @ xp.triu(dpacked)
    da = xp.apply(op, _swap_rows(xp, pivots, dproduct, n, packed, ADJOINT))
    return [xp.linear_run("LUSolve", params, packed, pivots, db - da @ x)]
