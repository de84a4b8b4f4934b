"""Rules for pseudo-inverses and least squares, at constant rank (Golub and Pereyra).

Their formula takes the dropped singular values for zero, which by default they are, to rounding.
Under a caller's `rcond` they need not be, and `truncation` first makes up for them.
"""

from typing import Any

from ladnn._derivatives.namespace import Namespace
from ladnn._derivatives.solves import Arrays
from ladnn._signature import Params


def truncation(xp: Namespace, params: Params, a: Any, rank: Any, direction: Any) -> Any:
    """The K with K = direction + R K^H X^H + X^H K^H R, for the dropped part R and X = pinv(A)."""
    u, s, vh = xp.thin_svd(a)
    kept = xp.arange(s.shape[-1], s) < rank[..., None]
    ratios = xp.mask(kept[..., None] & ~kept[..., None, :], s[..., None, :] / s[..., None])
    ratios = ratios + ratios.mT
    core = xp.adjoint(u) @ direction @ xp.adjoint(vh)
    gains = ratios / ((1 - ratios) * (1 + ratios))
    return direction + u @ ((core * ratios + xp.adjoint(core)) * gains) @ vh


def truncation_rule(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    (a, rank, _), (da, _, ddirection), kh = inputs, tangents, xp.adjoint(outputs[0])
    x = xp.run("PseudoInverse", (*params, True), a)[0]
    dx = pseudo_inverse(xp, (*params, True), (a,), (x, rank), (da,))[0]
    dropped = a - a @ (x @ a)
    ddropped = da - da @ (x @ a) - a @ (dx @ a + x @ da)
    xh, dxh = xp.adjoint(x), xp.adjoint(dx)
    change = (
        ddropped @ (kh @ xh) + dropped @ (kh @ dxh) + dxh @ (kh @ dropped) + xh @ (kh @ ddropped)
    )
    return [xp.linear_run("Truncation", params, a, rank, ddirection + change)]


def _of_kept_part(xp: Namespace, rcond: float | None, a: Any, rank: Any, da: Any) -> Any:
    return da if rcond is None else xp.linear_run("Truncation", (rcond,), a, rank, da)


def _scale(xp: Namespace, x: Any) -> Any:
    """Dividing one factor by it keeps a product of two pseudo-inverses in range."""
    largest = xp.np.amax(abs(xp.constant(x)), (-2, -1))[..., None, None]
    return xp.np.where(largest == 0, 1, largest)


def _tall(xp: Namespace, a: Any, x: Any, da: Any) -> Any:
    """dX, with no product larger than A."""
    scale, moved = _scale(xp, x), x @ da
    leaving = (x / scale) @ xp.adjoint(x) @ xp.adjoint(da) * scale
    entering = xp.adjoint(moved) - x @ a @ xp.adjoint(moved)
    return leaving + (entering - moved - leaving @ a) @ x


def pseudo_inverse(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    (rcond, compute_inverse), (a,), (x, rank) = params, inputs, outputs[:2]
    if not compute_inverse:
        return []
    da = _of_kept_part(xp, rcond, a, rank, tangents[0])
    if a.shape[-2] >= a.shape[-1]:
        return [_tall(xp, a, x, da)]
    return [xp.adjoint(_tall(xp, xp.adjoint(a), xp.adjoint(x), xp.adjoint(da)))]


def least_squares(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    (rcond,), (a, b), (x, _, s, _), (da, db) = params, inputs, outputs, tangents
    inverse, rank, _ = xp.run("PseudoInverse", (rcond, True), a)
    inverse_h, scale = xp.adjoint(inverse), _scale(xp, inverse)
    moved = _of_kept_part(xp, rcond, a, rank, da)
    leaving = inverse_h @ (xp.adjoint(moved) @ ((b - a @ x) * scale)) * (1 / scale)
    entering = xp.adjoint(moved) @ ((inverse_h / scale) @ x) * scale
    dx = inverse @ (db - moved @ x + leaving - a @ entering) + entering

    def values(da: Any) -> Any:
        u, _, vh = xp.thin_svd(a)
        return xp.real(xp.sum(u.conj() * (da @ xp.adjoint(vh)), -2), a) * xp.np.ones_like(s)

    return [dx, None, xp.deferred(values, da)]
