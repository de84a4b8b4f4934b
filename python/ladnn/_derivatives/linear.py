"""Transposes a forward rule, by running it on symbols that record each linear step.

Adjoints are taken under the inner product Re(x^H y), which gives PyTorch's complex gradients.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

Adjoint: TypeAlias = Callable[[Any], Any]


def _same(cotangent: Any) -> Any:
    return cotangent


class Linear:
    """A linear function of the input tangents. It has no value and no shape.

    Batch axes may broadcast. Matrix axes may do so only right after `Namespace.expand`.
    """

    def __init__(
        self, tape: "Tape", sources: Sequence[tuple["Linear", Adjoint]], wanted: bool
    ) -> None:
        self.tape = tape
        self.sources = [source for source in sources if source[0].wanted]
        self.wanted: bool = wanted or bool(self.sources)
        tape.steps.append(self)

    def then(self, adjoint: Adjoint) -> "Linear":
        """The result of a linear step that has this adjoint."""
        return Linear(self.tape, [(self, adjoint)], False)

    def __add__(self, other: "Linear") -> "Linear":
        return Linear(self.tape, [(self, _same), (other, _same)], False)

    def __neg__(self) -> "Linear":
        return self.then(lambda g: -g)

    def __sub__(self, other: "Linear") -> "Linear":
        return self + -other

    def __mul__(self, factor: Any) -> "Linear":
        return self.then(lambda g: g * (factor if isinstance(factor, float) else factor.conj()))

    __rmul__ = __mul__

    def __matmul__(self, matrix: Any) -> "Linear":
        return self.then(lambda g: g @ matrix.conj().mT)

    def __rmatmul__(self, matrix: Any) -> "Linear":
        return self.then(lambda g: matrix.conj().mT @ g)


class Tape:
    def __init__(self) -> None:
        self.steps: list[Linear] = []

    def variable(self, wanted: bool) -> Linear:
        return Linear(self, [], wanted)

    def transpose(
        self,
        variables: Sequence[Linear],
        results: Sequence[Linear | None],
        cotangents: Sequence[Any],
    ) -> list[Any]:
        """The variables' gradients. None stands for zero, and costs nothing. It ends the tape."""
        sums: dict[Linear, Any] = {}

        def add(step: Linear, cotangent: Any) -> None:
            sums[step] = sums[step] + cotangent if step in sums else cotangent

        for result, cotangent in zip(results, cotangents, strict=True):
            if result is not None and result.wanted and cotangent is not None:
                add(result, cotangent)
        while self.steps:
            step = self.steps.pop()
            if step.sources and step in sums:
                cotangent = sums.pop(step)
                for source, adjoint in step.sources:
                    add(source, adjoint(cotangent))
        return [sums.get(variable) for variable in variables]
