"""Rules for eigenvalues and singular values.

A term that would divide by the gap between repeated values is left out, and `_poison` answers for
it with NaN. That reaches only those values' own vectors.
"""

import math
from typing import Any

from ladnn._derivatives.namespace import Namespace
from ladnn._derivatives.solves import Arrays
from ladnn._signature import Params

# The share of the largest modulus from which a component can fix a vector's phase.
_LEADING = 0.999


def undefined(xp: Namespace, x: Any) -> Any:
    return xp.np.where(x == 0, x, x * math.nan)


def undefined_rule(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    return [xp.undefined(tangents[0])]


def _resolution(xp: Namespace, values: Any) -> Any:
    """The distance, (..., 1, 1), within which two values cannot be told apart.

    Rounding splits a repeated value by up to 10 epsilons of the largest one in a small matrix, and
    by up to 60 where divide and conquer deflates.
    """
    largest = xp.np.amax(abs(xp.constant(values)), -1)[..., None, None]
    epsilons = xp.np.clip(xp.np.full_like(largest, 16 + 4 * values.shape[-1]), max=128)
    return largest * (epsilons * xp.np.finfo(values.dtype).eps)


def _reciprocal(xp: Namespace, x: Any, skipped: Any) -> Any:
    return xp.mask(~skipped, 1 / xp.np.where(skipped, 1, x))


def _gaps(xp: Namespace, values: Any) -> tuple[Any, Any]:
    """1 / (values[j] - values[i]) where those differ, and the pairs i != j where they do not."""
    gaps = values[..., None, :] - values[..., None]
    close = abs(gaps) <= _resolution(xp, values)
    return _reciprocal(xp, gaps, close), close & ~xp.on_diagonal(gaps.shape[-2:], gaps)


def _coupled(xp: Namespace, where: Any, coupling: Any) -> Any:
    """For each column: NaN if `coupling` has a non-zero element `where`, and otherwise zero."""
    return xp.sum(xp.mask(where, xp.undefined(xp.mask(where, coupling))), -2)


def _poison(xp: Namespace, coupled: Any, columns: Any, vectors: Any) -> Any:
    """A tangent for `vectors` that is NaN in the `coupled` ones among these `columns`.

    Transposed, it gives NaN if one of these columns has a non-zero cotangent.
    """
    where = xp.np.broadcast_to(columns[..., None, :], vectors.shape)
    return xp.mask(where, xp.undefined(xp.mask(where, xp.expand(coupled, -2))))


def _phase_change(xp: Namespace, vectors: Any, tangent: Any) -> Any:
    """The imaginary rate, (..., k), to take off each vector to keep its leading element real."""
    modulus = abs(xp.constant(vectors))
    large = modulus >= _LEADING * xp.np.amax(modulus, -2)[..., None, :]
    leading = large & (xp.np.cumsum(large, -2) == 1)
    rate = xp.sum(tangent * _reciprocal(xp, vectors, ~leading), -2)
    return xp.without_real(rate)


def eigh(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    (upper, compute_v), (a,), (w, v, _) = params, inputs, outputs
    if not compute_v:
        v = xp.run("Eigh", (upper, True), a)[1]
    moved = xp.hermitian(tangents[0], upper) @ v
    dw = xp.real(xp.sum(v.conj() * moved, -2), a)
    if not compute_v:
        return [dw]

    coupling = xp.adjoint(v) @ moved
    inverse_gaps, repeated = _gaps(xp, w)
    dv = v @ (coupling * inverse_gaps)
    if xp.is_complex(a):
        dv = dv - v * xp.expand(_phase_change(xp, v, dv), -2)
    return [dw, dv + _poison(xp, _coupled(xp, repeated, coupling), repeated.any(-2), v)]


def _completed(xp: Namespace, square: Any, tangent: Any, outside: Any, zero: Any) -> Any:
    """The tangent of singular vectors to which `square` adds a basis of the complement.

    `outside` is the part of their `tangent` in the complement. The basis is arbitrary, unless it is
    one real vector and no value is `zero`.
    """
    m, k = square.shape[-1], zero.shape[-1]
    arbitrary = xp.arange(m, zero) >= k
    padded = xp.resize(tangent, (m, k), (m, m))
    if m == k + 1 and not xp.is_complex(square):
        padded = padded - xp.mask(arbitrary, square[..., :k] @ (xp.adjoint(outside) @ square))
        arbitrary = arbitrary & zero[..., -1:]
    everywhere = xp.np.ones_like(square[..., :k], dtype=zero.dtype)
    moving = xp.sum(xp.mask(everywhere[..., 0, :], _coupled(xp, everywhere, tangent)), -1)
    return padded + _poison(xp, xp.mask(arbitrary, xp.expand(moving, -1)), arbitrary, square)


def svd(xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays) -> Arrays:
    (full_matrices, compute_uv), (a,), (da,) = params, inputs, tangents
    square_u, s, vh, _ = outputs
    (m, n), k = a.shape[-2:], s.shape[-1]
    if not compute_uv:
        square_u, _, vh, _ = xp.run("SVD", (False, True), a)
    square_v = xp.adjoint(vh)
    u, v = (square_u[..., :k], square_v[..., :k]) if full_matrices else (square_u, square_v)
    moved = da @ v
    ds = xp.real(xp.sum(u.conj() * moved, -2), a)
    if not compute_uv:
        return [None, ds]

    # Rotations within the vectors' span.
    coupling = xp.adjoint(u) @ moved
    reverse = xp.adjoint(coupling)
    inverse_gaps, repeated = _gaps(xp, s)
    zero = s <= _resolution(xp, s)[..., 0]
    both_zero = zero[..., None, :] & zero[..., None]
    inverse_sums = _reciprocal(xp, s[..., None, :] + s[..., None], both_zero)
    together = (coupling + reverse) * (inverse_gaps * 0.5)
    apart = (coupling - reverse) * (inverse_sums * 0.5)
    du, dv = u @ (together + apart), v @ (together - apart)
    coupled = _coupled(xp, repeated, coupling) + _coupled(xp, repeated, reverse)
    poison_u, poison_v = (_poison(xp, coupled, repeated.any(-2), it) for it in (u, v))

    # The longer vectors also leave it. For them, a zero value repeats those of the complement.
    if m != n:
        longer = u if m > n else v
        residual = moved - u @ coupling if m > n else xp.adjoint(da) @ u - v @ reverse
        outside = residual * _reciprocal(xp, s, zero)[..., None, :]
        escaping = _coupled(xp, xp.np.broadcast_to(zero[..., None, :], longer.shape), residual)
        if m > n:
            du, poison_u = du + outside, poison_u + _poison(xp, escaping, zero, u)
        else:
            dv, poison_v = dv + outside, poison_v + _poison(xp, escaping, zero, v)

    # The convention fixes u's phase, and v's follows it only through a value that is not zero.
    if xp.is_complex(a):
        phase = _phase_change(xp, u, du)
        du, dv = du - u * xp.expand(phase, -2), dv - v * xp.expand(phase, -2)
        turning = _coupled(xp, xp.np.broadcast_to(zero[..., None, :], u.shape), moved)
        poison_v = poison_v + _poison(xp, turning, zero, v)

    du, dv = du + poison_u, dv + poison_v
    if full_matrices and m > n:
        du = _completed(xp, square_u, du, outside, zero)
    if full_matrices and m < n:
        dv = _completed(xp, square_v, dv, outside, zero)
    return [du, ds, xp.adjoint(dv)]
