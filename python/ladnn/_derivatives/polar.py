"""Rules for the polar factors.

With A = U H, the rotation W = U^H dU solves H W + W H = U^H dA - dA^H U. That divides by sums of
singular values and never by their gaps. The solve is an operator whose own rule is the same solve,
so derivatives of every order are right at repeated values.
"""

import math
from typing import Any

from ladnn._derivatives.namespace import Namespace
from ladnn._derivatives.solves import Arrays
from ladnn._derivatives.spectral import resolution
from ladnn._signature import Params


def _traceless(xp: Namespace, w: Any, rhs: Any) -> Any:
    """The x with 2 w x = rhs - shift whose sum is zero. Only w[0] may be zero or negative."""
    rest = xp.arange(w.shape[-1], w) > 0
    inverses = xp.mask(rest, 1 / w)
    weights = xp.np.where(rest, w[..., :1] * inverses, 1)
    shift = (weights * rhs).sum(-1) / weights.sum(-1)
    x = (rhs - shift[..., None]) * (inverses * 0.5)
    return xp.np.where(rest, x, -x.sum(-1)[..., None])


def skew_lyapunov(xp: Namespace, params: Params, h: Any, rhs: Any) -> Any:
    """The skew-Hermitian X for which H X + X H is the skew-Hermitian part of `rhs`.

    If it is to be `traceless`, the two differ by a multiple of the identity.
    """
    (traceless,), n, (w, v) = params, h.shape[-1], xp.eigh(h)
    vh, on_diagonal = xp.adjoint(v), xp.on_diagonal((n, n), h)
    rhs, sums = xp.skew_part(vh @ rhs @ v), w[..., None] + w[..., None, :]
    x = rhs * xp.np.where(sums <= resolution(xp, w), math.nan, 1 / sums)
    # The diagonal holds phases. A real matrix has none, and so may have one zero value.
    if not xp.is_complex(h):
        x = xp.mask(~on_diagonal, x)
    elif traceless:
        phases = _traceless(xp, w, xp.np.diagonal(rhs, 0, -2, -1))
        x = xp.np.where(on_diagonal, phases[..., None], x)
    return v @ x @ vh


def skew_lyapunov_rule(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    (x,), (dh, drhs) = outputs, tangents
    return [xp.linear_run("SkewLyapunov", params, inputs[0], drhs - dh @ x * 2.0)]


def _tall(xp: Namespace, rotation: bool, a: Any, u: Any, da: Any) -> Any:
    """dU, for no more columns than rows."""
    uh = xp.adjoint(u)
    h, within = uh @ a, uh @ da
    h = (h + xp.adjoint(h)) * 0.5
    du = u @ xp.linear_run("SkewLyapunov", (rotation,), h, within * 2.0)
    if a.shape[-2] == a.shape[-1]:
        return du
    inverse, rank, _ = xp.run("PseudoInverse", (32 * float(xp.np.finfo(a.dtype).eps), True), h)
    inverse = xp.nan_where((rank < a.shape[-1])[..., None, None], inverse, a)
    return du + (da - u @ within) @ inverse


def polar(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    (rotation, compute_h, left), (a,), u, (da,) = params, inputs, outputs[0], tangents
    if a.shape[-2] >= a.shape[-1]:
        du = _tall(xp, rotation, a, u, da)
    else:
        du = xp.adjoint(_tall(xp, rotation, xp.adjoint(a), xp.adjoint(u), xp.adjoint(da)))
    if not compute_h:
        return [du]
    uh, duh = xp.adjoint(u), xp.adjoint(du)
    return [du, da @ uh + a @ duh if left else uh @ da + duh @ a]
