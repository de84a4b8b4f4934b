"""Derivative rules, written once for every framework.

A rule is an operator's forward derivative: `rule(xp, params, inputs, outputs, tangents)` gives a
tangent for each output up to the last that has one, or None for an output without. It uses only
`Namespace` and arithmetic, so the framework can differentiate it again. Reverse mode is the
transposed rule: JAX transposes by itself, and for PyTorch `pull_back` does.
"""

from collections.abc import Callable, Sequence
from typing import Any

from ladnn._derivatives import determinant, orthogonal, solves, spectral
from ladnn._derivatives.linear import Tape
from ladnn._derivatives.namespace import Namespace
from ladnn._signature import Params

RULES: dict[str, Callable[..., Sequence[Any]]] = {
    "Adjugate": determinant.adjugate_rule,
    "Cholesky": solves.cholesky,
    "CholeskySolve": solves.cholesky_solve,
    "Det": determinant.det,
    "Eigh": spectral.eigh,
    "Householder": orthogonal.householder,
    "HouseholderApply": orthogonal.householder_apply,
    "HouseholderProduct": orthogonal.householder_product,
    "LU": solves.lu,
    "LUSolve": solves.lu_solve,
    "MatrixInverse": solves.inverse,
    "QR": orthogonal.qr,
    "SlogDet": determinant.slogdet,
    "Solve": solves.solve,
    "SVD": spectral.svd,
    "TriangularSolve": solves.triangular_solve,
    "Undefined": spectral.undefined_rule,
}

COMPOSITIONS: dict[str, Callable[[Namespace, Any], Any]] = {
    "Adjugate": determinant.adjugate,
    "Undefined": spectral.undefined,
}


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
    if len(inputs) == 1 and name != "Undefined" and 0 in tuple(inputs[0].shape[-2:]):
        return [None] * len(outputs)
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
