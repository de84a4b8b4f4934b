"""Rules for QR and for Householder reflectors."""

from typing import Any

from ladnn._derivatives.namespace import Namespace
from ladnn._derivatives.solves import Arrays, factor_tangents, unit_lower
from ladnn._signature import ADJOINT, COMPLETE, PLAIN, R_ONLY, REDUCED, TRANSPOSE, Params


def _reduced(xp: Namespace, q: Any, r: Any, da: Any) -> tuple[Any, Any]:
    """dQ and dR, for Q (m,k) and R (k,n) with a real diagonal."""
    (m, k), n = q.shape[-2:], r.shape[-1]
    block = xp.resize(r, (k, n), (k, k))
    moved = xp.substitute(block, xp.resize(da, (m, n), (m, k)), upper=True, left=False)
    within = xp.adjoint(q) @ moved
    half = (xp.tril(within) + xp.tril(within, -1)) * 0.5
    rotation = half - xp.adjoint(half)
    return moved - q @ (within - rotation), xp.triu(xp.adjoint(q) @ da - rotation @ r)


class _Reflectors:
    """Q = I - Y T Y^H with T triangular (Schreiber and Van Loan), and its tangent."""

    def __init__(self, xp: Namespace, packed: Any, tau: Any, dpacked: Any, dtau: Any) -> None:
        (m, n), k = packed.shape[-2:], tau.shape[-1]
        self.xp = xp
        self.y = y = unit_lower(xp, packed, k)
        self.dy = dy = xp.tril(xp.resize(dpacked, (m, n), (m, k)), -1)
        # (I + diag(tau) N) T = diag(tau), which also holds where a tau is zero.
        overlap = xp.triu(xp.adjoint(y) @ y, 1)
        doverlap = xp.triu(xp.adjoint(dy) @ y + xp.adjoint(y) @ dy, 1)
        system = tau[..., None] * overlap
        self.t = t = xp.substitute(
            system, xp.diagonal_matrix(tau, k, tau), upper=True, left=True, unit=True
        )
        change = xp.expand(dtau, -1) * (xp.eye((k, k), tau) - overlap @ t) - tau[..., None] * (
            doverlap @ t
        )
        self.dt = xp.substitute(system, change, upper=True, left=True, unit=True)

    def times(self, x: Any, op: int = PLAIN) -> Any:
        return x - self.y @ (self.xp.apply(op, self.t) @ (self.xp.adjoint(self.y) @ x))

    def tangent_times(self, x: Any, op: int = PLAIN) -> Any:
        xp, y, dy = self.xp, self.y, self.dy
        t, dt, projected = xp.apply(op, self.t), xp.apply(op, self.dt), xp.adjoint(y) @ x
        return -(dy @ (t @ projected) + y @ (dt @ projected + t @ (xp.adjoint(dy) @ x)))


def qr(xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays) -> Arrays:
    (mode,), (a,), (da,), (q, r, _) = params, inputs, tangents, outputs
    m, n = a.shape[-2:]
    if mode == R_ONLY:
        return [None, _reduced(xp, xp.run("QR", (REDUCED,), a)[0], r, da)[1]]
    if mode != COMPLETE or m <= n:
        return _reduced(xp, q, r, da)
    # The reflectors alone decide the columns beyond the n-th.
    dq, dr = _reduced(xp, xp.resize(q, (m, m), (m, n)), xp.resize(r, (m, n), (n, n)), da)
    packed, tau, _ = packed_outputs = xp.run("Householder", (), a)
    reflectors = _Reflectors(
        xp, packed, tau, *householder(xp, (), inputs, packed_outputs, tangents)
    )
    rest = xp.mask(xp.arange(m, a) >= n, reflectors.tangent_times(xp.eye((m, m), a)))
    return [xp.resize(dq, (m, n), (m, m)) + rest, xp.resize(dr, (n, n), (m, n))]


def householder(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    """I - Q = Y U is an LU factorisation whose pivots are tau (Ballard and others, 2014)."""
    packed, tau, _ = outputs
    (m, n), k = packed.shape[-2:], tau.shape[-1]
    q = xp.run("HouseholderProduct", (), xp.resize(packed, (m, n), (m, k)), tau)[0]
    dq, dr = _reduced(xp, q, xp.triu(xp.resize(packed, (m, n), (k, n))), tangents[0])
    y = unit_lower(xp, packed, k)
    difference = xp.resize(xp.eye((m, k), q) - q, (m, k), (k, k))
    upper = xp.substitute(
        xp.resize(y, (m, k), (k, k)), difference, upper=False, left=True, unit=True
    )
    # A pivot in the last row may well be zero, and divides nothing: any constant can be added.
    pivots = xp.np.where(xp.arange(k, tau) == m - 1, tau + 4, tau)
    dy, dupper = factor_tangents(xp, y, xp.triu(upper, 1) + xp.diagonal_matrix(pivots, k, tau), -dq)
    return [
        xp.resize(dy, (m, k), (m, n)) + xp.resize(dr, (k, n), (m, n)),
        xp.diagonal(dupper, k, tau),
    ]


def householder_product(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    packed, tau = inputs
    return [
        _Reflectors(xp, packed, tau, *tangents).tangent_times(xp.eye(packed.shape[-2:], packed))
    ]


def householder_apply(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    (left, op), (packed, tau, c), (dpacked, dtau, dc) = params, inputs, tangents
    if op == TRANSPOSE:
        packed, tau, dpacked, dtau = map(xp.conj, (packed, tau, dpacked, dtau))
    reflectors = _Reflectors(xp, packed, tau, dpacked, dtau)
    # c Q is the adjoint of Q^H c^H.
    side = PLAIN if left else ADJOINT
    op = PLAIN if (op == PLAIN) == left else ADJOINT
    change = reflectors.times(xp.apply(side, dc), op) + reflectors.tangent_times(
        xp.apply(side, c), op
    )
    return [xp.apply(side, change)]
