"""Derivative rules, written once for every framework.

A rule is an operator's forward derivative: `rule(xp, params, inputs, outputs, tangents)` gives a
tangent for each output up to the last that has one, or None for an output without. It uses only
`Namespace` and arithmetic, so the framework can differentiate it again. Reverse mode is the
transposed rule: JAX transposes by itself, and for PyTorch `pull_back` does.
"""

from collections.abc import Callable, Sequence
from typing import Any

from ladnn._derivatives import (
    determinant,
    hermitian_function,
    least_squares,
    orthogonal,
    polar,
    solves,
    spectral,
)
from ladnn._derivatives.linear import Tape
from ladnn._derivatives.namespace import Namespace
from ladnn._signature import Params, signature

RULES: dict[str, Callable[..., Sequence[Any]]] = {
    "Adjugate": determinant.adjugate_rule,
    "Cholesky": solves.cholesky,
    "CholeskySolve": solves.cholesky_solve,
    "Det": determinant.det,
    "Eigh": spectral.eigh,
    "Frechet": hermitian_function.frechet_rule,
    "GeneralizedEigh": spectral.generalized_eigh,
    "HermitianFunction": hermitian_function.hermitian_function,
    "Householder": orthogonal.householder,
    "HouseholderApply": orthogonal.householder_apply,
    "HouseholderProduct": orthogonal.householder_product,
    "LeastSquares": least_squares.least_squares,
    "LU": solves.lu,
    "LUSolve": solves.lu_solve,
    "MatrixInverse": solves.inverse,
    "Polar": polar.polar,
    "PseudoInverse": least_squares.pseudo_inverse,
    "QR": orthogonal.qr,
    "SecondFrechet": hermitian_function.second_frechet_rule,
    "SkewLyapunov": polar.skew_lyapunov_rule,
    "SlogDet": determinant.slogdet,
    "Solve": solves.solve,
    "SVD": spectral.svd,
    "TriangularSolve": solves.triangular_solve,
    "Truncation": least_squares.truncation_rule,
    "Undefined": spectral.undefined_rule,
}

COMPOSITIONS: dict[str, Callable[..., Any]] = {
    "Adjugate": determinant.adjugate,
    "Frechet": hermitian_function.frechet,
    "SecondFrechet": hermitian_function.second_frechet,
    "SkewLyapunov": polar.skew_lyapunov,
    "Truncation": least_squares.truncation,
    "Undefined": spectral.undefined,
}
"""`composition(xp, params, *inputs)` computes an operator that has a rule but no C++ code."""

_LINEAR_WHEN_EMPTY = ("HouseholderApply", "Undefined")


def _in_float32(
    xp: Namespace,
    name: str,
    params: Params,
    inputs: Sequence[Any],
    outputs: Sequence[Any],
    tangents: Sequence[Any],
) -> list[Any]:
    """A rule for 16 bits. Rounded outputs would spoil it, so it computes them again."""
    inputs, tangents = ([xp.widened(x) for x in it] for it in (inputs, tangents))
    *again, _ = xp.run(name, params, *inputs)
    info = outputs[-1]
    results = push_forward(xp, name, params, inputs, (*again, info), tangents)
    for i, it in enumerate(signature(name, params).outputs):
        if results[i] is not None:
            failed = (info < 0)[(..., *[None] * len(it.axes))]
            results[i] = xp.narrowed(xp.nan_where(failed, results[i], again[i]), outputs[i])
    return results


def push_forward(
    xp: Namespace,
    name: str,
    params: Params,
    inputs: Sequence[Any],
    outputs: Sequence[Any],
    tangents: Sequence[Any],
) -> list[Any]:
    """A tangent or None for each output."""
    if name not in RULES:
        raise NotImplementedError(f"ladnn's {name} has no derivative")
    if name not in _LINEAR_WHEN_EMPTY and 0 in tuple(inputs[0].shape[-2:]):
        return [None] * len(outputs)
    if xp.is_narrow(inputs[0]):
        return _in_float32(xp, name, params, inputs, outputs, tangents)
    results = list(RULES[name](xp, params, inputs, outputs, tangents))
    return results + [None] * (len(outputs) - len(results))


def pull_back(
    xp: Namespace,
    name: str,
    params: Params,
    inputs: Sequence[Any],
    outputs: Sequence[Any],
    cotangents: Sequence[Any],
    wanted: Sequence[bool],
) -> list[Any]:
    """A gradient or None for each input. It has the outputs' batch axes, not yet summed."""
    tape = Tape()
    tangents = [tape.variable(it) for it in wanted]
    results = push_forward(xp, name, params, inputs, outputs, tangents)
    return tape.transpose(tangents, results, cotangents)
