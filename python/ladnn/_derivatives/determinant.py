"""Rules for determinants.

The derivative of det is the adjugate, which is smooth at singular matrices, where det(A) inv(A)
fails. It comes from an SVD, or from an LU factorisation with no zero pivot (Stewart, "On the
adjugate matrix"), and has a rule of its own because neither's factors are smooth.
"""

from typing import Any

from ladnn._derivatives.namespace import Namespace
from ladnn._derivatives.solves import Arrays
from ladnn._signature import PLAIN, Params


def _trace_of_product(xp: Namespace, matrix: Any, tangent: Any) -> Any:
    return xp.sum(xp.sum(matrix.mT * tangent, -1), -1)


def det(xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays) -> Arrays:
    return [_trace_of_product(xp, xp.run("Adjugate", (), inputs[0])[0], tangents[0])]


def slogdet(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    (a,), sign = inputs, outputs[0]
    change = _trace_of_product(xp, xp.run("MatrixInverse", (), a)[0], tangents[0])
    return [xp.without_real(change) * sign if xp.is_complex(a) else None, xp.real(change, a)]


def _scales(xp: Namespace, a: Any, axis: int) -> Any:
    """The largest modulus along an axis. A zero line takes the smallest other scale."""
    largest = xp.np.amax(abs(xp.constant(a)), axis)
    highest = xp.np.amax(largest, -1)[..., None]
    lowest = xp.np.amin(xp.np.where(largest == 0, highest, largest), -1)[..., None]
    return xp.np.where(largest == 0, xp.np.where(highest == 0, 1, lowest), largest)


class _Balanced:
    """A = diag(rows) U diag(s) V^H diag(columns). Scaling keeps a graded matrix's small values.

    Products of s and of the scales are sums of logarithms, so only a result can overflow.
    """

    def __init__(self, xp: Namespace, a: Any) -> None:
        self.xp = xp
        self.rows = _scales(xp, a, -1)[..., None]
        self.columns = _scales(xp, a / self.rows, -2)[..., None, :]
        self.u, self.s, self.vh = xp.thin_svd(a / self.rows / self.columns)
        self.zero = self.s == 0
        self.logs = xp.np.log(xp.np.where(self.zero, 1, self.s))

    def products_without(self, logs: Any, zeros: Any) -> tuple[Any, Any]:
        """Products of all values but some, which have these summed `logs` and so many `zeros`.

        Returns them as matrices of modulus up to 1, and the logarithm of their common factor.
        """
        xp = self.xp
        kept = zeros == self.zero.sum(-1)[..., None, None]
        logs = xp.mask(kept, logs)
        floor = xp.constant(xp.np.amin(logs, (-2, -1))[..., None, None])
        return xp.mask(kept, xp.np.exp(floor - logs)), self.logs.sum(-1)[..., None, None] - floor

    def unbalance(self, core: Any, log_factor: Any) -> Any:
        """The adjugate of A, or its tangent, from that of diag(s)."""
        xp = self.xp
        sign = xp.run("Det", (), self.u @ self.vh)[0][..., None, None]
        rows, columns = xp.np.log(self.rows.mT), xp.np.log(self.columns.mT)
        total = rows.sum(-1)[..., None] + columns.sum(-2)[..., None] + log_factor
        # In two halves, so that a zero element stays zero under a factor that would overflow.
        half = xp.np.exp((total - rows - columns) * 0.5)
        return xp.adjoint(self.vh) @ core @ xp.adjoint(self.u) * (sign * half) * half


def _adjugate_by_lu(xp: Namespace, a: Any) -> tuple[Any, Any]:
    """det(A) inv(A), and where it failed. From the same pivots, small ones cancel exactly."""
    n = a.shape[-1]
    lu, pivots, _ = xp.run("LU", (), a)
    inverse = xp.run("LUSolve", (PLAIN,), lu, pivots, xp.eye((n, n), a))[0]
    diagonal = xp.np.diagonal(lu, 0, -2, -1)
    products = xp.np.cumprod(xp.np.where(pivots == xp.arange(n, a) + 1, diagonal, -diagonal), -1)
    result = inverse * products[..., -1:, None]
    in_range = xp.np.amin(abs(products), -1) >= xp.np.finfo(a.dtype).tiny
    return result, ~(in_range & xp.np.isfinite(result.sum((-2, -1))))


def _adjugate_by_svd(xp: Namespace, a: Any) -> Any:
    parts = _Balanced(xp, a)
    products, log_factor = parts.products_without(parts.logs[..., None], parts.zero[..., None] * 1)
    return parts.unbalance(xp.eye(a.shape[-2:], a) * products, log_factor)


def adjugate(xp: Namespace, params: Params, a: Any) -> Any:
    return xp.repaired(lambda a: _adjugate_by_lu(xp, a), lambda a: _adjugate_by_svd(xp, a), a)


def adjugate_rule(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    (a,), (da,) = inputs, tangents
    parts, n = _Balanced(xp, a), a.shape[-1]
    zeros = parts.zero * 1
    pairs = xp.np.where(xp.on_diagonal((n, n), a), -1, zeros[..., None] + zeros[..., None, :])
    products, log_factor = parts.products_without(
        parts.logs[..., None] + parts.logs[..., None, :], pairs
    )
    # Zero values were counted, not multiplied, so a further derivative through them is unknown.
    products = products + xp.undefined(xp.mask(parts.zero, parts.s)).sum(-1)[..., None, None]
    change = (
        xp.adjoint(parts.u) @ (da * (1 / parts.rows) * (1 / parts.columns)) @ xp.adjoint(parts.vh)
    )
    others = xp.sum(products * xp.expand(xp.diagonal(change, n, a), -2), -1)
    return [parts.unbalance(xp.diagonal_matrix(others, n, a) - change * products, log_factor)]
