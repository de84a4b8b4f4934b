"""Rules for eigenvalues and singular values.

A term that would divide by the gap between repeated values is left out, and `_poison` answers for
it with NaN. That reaches only those values' own vectors.
"""

import math
from typing import Any

from ladnn._derivatives.namespace import Namespace
from ladnn._derivatives.solves import Arrays
from ladnn._signature import EVERY_VALUE, Params

# The share of the largest modulus from which a component can fix a vector's phase.
_LEADING = 0.999


def undefined(xp: Namespace, params: Params, x: Any) -> Any:
    return xp.np.where(x == 0, x, x * math.nan)


def undefined_rule(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    return [xp.undefined(tangents[0])]


def resolution(xp: Namespace, values: Any) -> Any:
    """The distance, (..., 1, 1), within which two values cannot be told apart.

    Rounding splits a repeated value by up to 10 epsilons of the largest one in a small matrix, and
    by up to 60 where divide and conquer deflates.
    """
    largest = xp.np.amax(abs(xp.constant(values)), -1)[..., None, None]
    epsilons = xp.np.clip(xp.np.full_like(largest, 16 + 4 * values.shape[-1]), max=128)
    return largest * (epsilons * xp.np.finfo(values.dtype).eps)


def reciprocal(xp: Namespace, x: Any, skipped: Any) -> Any:
    return xp.mask(~skipped, 1 / xp.np.where(skipped, 1, x))


class _Spectrum:
    """Pairs `every` value, a row each, with those `wanted`, a column each, from `first` on."""

    def __init__(
        self, xp: Namespace, every: Any, wanted: Any, first: int | None, noise: Any = 0
    ) -> None:
        gaps = wanted[..., None, :] - every[..., None]
        rows, columns = (xp.arange(size, gaps) for size in gaps.shape[-2:])
        itself = rows[:, None] == columns + (first or 0)
        close = abs(gaps) <= resolution(xp, every) + noise
        self.inverse_gaps = reciprocal(xp, gaps, close | itself)
        self.repeated = close & ~itself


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
    rate = xp.sum(tangent * reciprocal(xp, vectors, ~leading), -2)
    return xp.without_real(rate)


def _eigenvectors(
    xp: Namespace, spectrum: _Spectrum, basis: Any, v: Any, moved: Any, stretched: Any = None
) -> Any:
    """The tangent of `v`, some columns of `basis`, from (dA - w dB) v and any dB v."""
    coupling = xp.adjoint(basis) @ moved
    dv = basis @ (coupling * spectrum.inverse_gaps)
    if stretched is not None:
        growth = xp.sum(v.conj() * stretched, -2)
        dv = dv - v * xp.expand(growth * 0.5, -2)
    if xp.is_complex(v):
        dv = dv - v * xp.expand(_phase_change(xp, v, dv), -2)
    if not xp.may_hold(spectrum.repeated):
        return dv
    coupled = _coupled(xp, spectrum.repeated, coupling)
    if stretched is not None:
        coupled = coupled + _coupled(xp, spectrum.repeated, xp.adjoint(basis) @ stretched)
    return dv + _poison(xp, coupled, spectrum.repeated.any(-2), v)


def eigh(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    (upper, compute_v, first, last), (a,), (w, v, _) = params, inputs, outputs
    if not compute_v:
        v = xp.run("Eigh", (upper, True, first, last), a)[1]
    moved = xp.hermitian(tangents[0], upper) @ v

    def vectors(moved: Any) -> Any:
        every, basis = (w, v) if first is None else xp.eigh(a, upper)
        return _eigenvectors(xp, _Spectrum(xp, every, w, first), basis, v, moved)

    dw = xp.real(xp.sum(v.conj() * moved, -2), a)
    return [dw, xp.deferred(vectors, moved) if compute_v else None]


def _sensitivities(xp: Namespace, a: Any, b: Any, upper: bool, w: Any, v: Any) -> Any:
    """How far rounding the elements of an ill-conditioned pair can move each eigenvalue."""
    w, v = abs(xp.constant(w)), abs(xp.constant(v))
    of_a, of_b = ((abs(xp.hermitian(xp.constant(it), upper)) @ v * v).sum(-2) for it in (a, b))
    return (of_a + w * of_b) * (2 * xp.np.finfo(w.dtype).eps)


def generalized_eigh(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    (upper, compute_v, first, last), (w, v, _) = params, outputs
    if not compute_v:
        v = xp.run("GeneralizedEigh", (upper, True, first, last), *inputs)[1]
    moved, stretched = (xp.hermitian(it, upper) @ v for it in tangents)
    moved = moved - stretched * w[..., None, :]
    dw = xp.real(xp.sum(v.conj() * moved, -2), v)
    if not compute_v:
        return [dw]

    every, basis = w, v
    if first is not None:
        every, basis, _ = xp.run("GeneralizedEigh", (upper, True, *EVERY_VALUE), *inputs)
    noise = _sensitivities(xp, inputs[0], inputs[1], upper, every, basis)
    noise = noise[..., None] + noise[..., None, first : None if last is None else last + 1]
    return [
        dw,
        _eigenvectors(xp, _Spectrum(xp, every, w, first, noise), basis, v, moved, stretched),
    ]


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
    (full_matrices, compute_uv, first, last), (a,), (da,) = params, inputs, tangents
    square_u, s, vh, _ = outputs
    (m, n), k = a.shape[-2:], s.shape[-1]
    if not compute_uv:
        square_u, _, vh, _ = xp.run("SVD", (False, True, first, last), a)
    square_v = xp.adjoint(vh)
    u, v = (square_u[..., :k], square_v[..., :k]) if full_matrices else (square_u, square_v)
    moved = da @ v
    ds = xp.real(xp.sum(u.conj() * moved, -2), a)
    if not compute_uv:
        return [None, ds]

    # Rotations within the vectors' span.
    left, every, right = u, s, v
    if first is not None:
        left, every, right = xp.thin_svd(a)
        right = xp.adjoint(right)
    coupling = xp.adjoint(left) @ moved
    reverse = xp.adjoint(coupling if first is None else xp.adjoint(u) @ da @ right)
    spectrum, least = _Spectrum(xp, every, s, first), resolution(xp, every)[..., 0]
    zero, repeated = s <= least, spectrum.repeated
    both_zero = zero[..., None, :] & (every <= least)[..., None]
    inverse_sums = reciprocal(xp, s[..., None, :] + every[..., None], both_zero)
    together = (coupling + reverse) * (spectrum.inverse_gaps * 0.5)
    apart = (coupling - reverse) * (inverse_sums * 0.5)
    du, dv = left @ (together + apart), right @ (together - apart)

    # The longer vectors also leave it.
    if m != n:
        residual = moved - left @ coupling if m > n else xp.adjoint(da) @ u - right @ reverse
        outside = residual * reciprocal(xp, s, zero)[..., None, :]
        du, dv = (du + outside, dv) if m > n else (du, dv + outside)

    if xp.is_complex(a):
        phase = _phase_change(xp, u, du)
        du, dv = du - u * xp.expand(phase, -2), dv - v * xp.expand(phase, -2)

    def through_zero(change: Any, extent: Any, vectors: Any) -> Any:
        where = xp.np.broadcast_to(zero[..., None, :], extent.shape)
        return _poison(xp, _coupled(xp, where, change), zero, vectors)

    if xp.may_hold(repeated | zero[..., None, :]):
        coupled = _coupled(xp, repeated, coupling) + _coupled(xp, repeated, reverse)
        du, dv = (d + _poison(xp, coupled, repeated.any(-2), it) for d, it in ((du, u), (dv, v)))
        # For the longer vectors, a zero value repeats those of the complement.
        if m > n:
            du = du + through_zero(residual, u, u)
        if m < n:
            dv = dv + through_zero(residual, v, v)
        # The convention fixes u's phase, and v's follows it only through a value that is not zero.
        if xp.is_complex(a):
            dv = dv + through_zero(moved, u, v)

    if full_matrices and m > n:
        du = _completed(xp, square_u, du, outside, zero)
    if full_matrices and m < n:
        dv = _completed(xp, square_v, dv, outside, zero)
    return [du, ds, xp.adjoint(dv)]
