"""Rules for f(A) = V diag(f(w)) V^H.

In the basis V, a derivative weighs the tangent with divided differences of f (Daleckii and Krein).
The result is smooth in A although V is not, so the first two derivatives are operators too.
"""

import math
from typing import Any

from ladnn._derivatives.namespace import Namespace
from ladnn._derivatives.solves import Arrays
from ladnn._derivatives.spectral import resolution
from ladnn._signature import EXP, LOG, POWER, SQRT, Params


class _Differences:
    """The divided differences of w -> f(max(w, floor)), without cancellation at close values."""

    def __init__(self, xp: Namespace, params: Params) -> None:
        self.np = xp.np
        self.function, exponent, self.floor, _ = params
        # The logarithm's differences are those of w^p / p as p goes to 0.
        self.power = exponent if self.function == POWER else 0.5 if self.function == SQRT else 0.0
        self.factor = 1.0 if self.function in (LOG, EXP) else self.power

    def in_domain(self, w: Any) -> Any:
        """Any negative value that did not fail the matrix counts as zero."""
        takes_negative = self.function == EXP or (self.function != LOG and self.power % 1 == 0)
        if takes_negative or (self.floor is not None and self.floor >= 0):
            return w
        return self.np.clip(w, min=0)

    def _first_of_f(self, x: Any, y: Any) -> Any:
        np, power = self.np, self.power
        if self.function == EXP:
            gap = abs(x - y)
            return np.exp(np.maximum(x, y)) * np.where(gap == 0, 1, -np.expm1(-gap) / gap)
        if self.factor == 0:
            return np.zeros_like(x - y)
        # From the end where |f| is larger, no intermediate exceeds the result by much.
        from_x = abs(x) >= abs(y) if power > 0 else abs(x) <= abs(y)
        base, other = np.where(from_x, x, y), np.where(from_x, y, x)
        ratio, step = other / base, (other - base) / base
        growth = np.where(abs(step) < 0.5, np.log1p(step), np.log(ratio))
        if self.function != LOG:
            growth = np.where(ratio < 0, ratio**power - 1, np.expm1(power * growth))
        return base ** (power - 1) * np.where(x == y, self.factor, growth / step)

    def first(self, x: Any, y: Any) -> Any:
        np, floor = self.np, self.floor
        if floor is None:
            return self._first_of_f(x, y)
        raised_x, raised_y = np.clip(x, min=floor), np.clip(y, min=floor)
        share = np.where(x == y, 1, (raised_x - raised_y) / (x - y))
        return np.where((x > floor) | (y > floor), self._first_of_f(raised_x, raised_y) * share, 0)

    def second(self, x: Any, y: Any, z: Any) -> Any:
        """It divides by the widest gap, or if even that is narrow takes f'' / 2 at the mean."""
        np, power = self.np, self.power
        low, high = np.minimum(x, y), np.maximum(x, y)
        low, middle, high = np.minimum(low, z), np.clip(z, low, high), np.maximum(high, z)
        mean, width = middle + ((low - middle) + (high - middle)) / 3, high - low
        # Here the error of either way is epsilon^(2/3).
        narrow = float(np.finfo(x.dtype).eps) ** (1 / 3)
        if self.function == EXP:
            close, limit = width <= narrow, np.exp(mean) * 0.5
        else:
            close = width <= abs(mean) * (narrow / max(abs(power), 1))
            coefficient = self.factor * (power - 1) * 0.5
            limit = coefficient * mean ** (power - 2) if coefficient else np.zeros_like(mean)
        quotient = (self.first(high, middle) - self.first(middle, low)) / width
        if self.floor is None:
            return np.where(close, limit, quotient)
        return np.where(high > self.floor, np.where(close & (low > self.floor), limit, quotient), 0)


def frechet(xp: Namespace, params: Params, a: Any, direction: Any) -> Any:
    differences, (w, v) = _Differences(xp, params), xp.eigh(a, params[-1])
    w, vh = differences.in_domain(w), xp.adjoint(v)
    return v @ (vh @ direction @ v * differences.first(w[..., None], w[..., None, :])) @ vh


def second_frechet(xp: Namespace, params: Params, a: Any, one: Any, other: Any) -> Any:
    """There are n^3 differences. It holds n^2 of them at a time."""
    differences, (w, v) = _Differences(xp, params), xp.eigh(a, params[-1])
    w, vh = differences.in_domain(w), xp.adjoint(v)
    one, other = vh @ one @ v, vh @ other @ v

    def through(k: Any) -> Any:
        paths = (
            one[..., :, k, None] * other[..., k, None, :]
            + other[..., :, k, None] * one[..., k, None, :]
        )
        return paths * differences.second(w[..., None], w[..., None, :], w[..., k, None, None])

    result = v @ xp.sum_over(a.shape[-1], through) @ vh
    if differences.floor is None:
        return result
    at_kink = abs(w[..., None] - differences.floor) <= resolution(xp, w)
    return xp.np.where(at_kink.any(-2)[..., None], math.nan, result)


def hermitian_function(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    (a,), (_, info) = inputs, outputs
    direction = xp.hermitian(tangents[0], params[-1])
    change = xp.linear_run("Frechet", params, a, direction)
    return [xp.nan_where((info != 0)[..., None, None], change, a)]


def frechet_rule(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    (a, direction), (da, ddirection) = inputs, tangents
    curved = xp.linear_run("SecondFrechet", params, a, direction, xp.hermitian(da, params[-1]))
    return [xp.linear_run("Frechet", params, a, ddirection) + curved]


def second_frechet_rule(
    xp: Namespace, params: Params, inputs: Arrays, outputs: Arrays, tangents: Arrays
) -> Arrays:
    """A third derivative along A is not known, and is NaN throughout its matrix."""
    (a, one, other), (da, done, dother) = inputs, tangents
    ones = xp.np.ones_like(xp.constant(outputs[0]))
    return [
        xp.linear_run("SecondFrechet", params, a, one, dother)
        + xp.linear_run("SecondFrechet", params, a, other, done)
        + xp.undefined(ones @ xp.undefined(da) @ ones)
    ]
