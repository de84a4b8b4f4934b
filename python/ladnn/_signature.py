"""The operators' shape rules, evaluated on sizes that may be symbolic."""

import enum
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from ladnn import _core
from ladnn._errors import LinAlgError

Params: TypeAlias = tuple[Any, ...]
Shape: TypeAlias = tuple[Any, ...]

# The values of C++'s `Op`, `QR::Mode` and `HermitianFunction::Function`.
PLAIN, TRANSPOSE, ADJOINT = range(3)
REDUCED, COMPLETE, R_ONLY = range(3)
SQRT, POWER, LOG, EXP = range(4)

EVERY_VALUE = (None, None)
"""The parameters `first` and `last`, where no subset is asked for."""


class Element(enum.IntEnum):
    FLOATING = 0
    REAL = 1
    INT32 = 2


class Argument(NamedTuple):
    name: str
    axes: str
    """A letter for each axis after the batch."""
    element: int
    used: bool

    def batch_shape(self, shape: Sequence[Any]) -> Shape:
        return tuple(shape[: len(shape) - len(self.axes)])


class Field(NamedTuple):
    name: str
    type: str
    """As PyTorch's schemas spell it."""
    default: Any


class Signature(NamedTuple):
    name: str
    inputs: tuple[Argument, ...]
    outputs: tuple[Argument, ...]
    minima: tuple[str, ...] = ()
    """'kmn' means k = min(m, n)."""
    constraints: tuple[str, ...] = ()
    """'mn' means m >= n."""
    fixed: tuple[tuple[str, int, str], ...] = ()
    """The letters that parameters bind, each with its size and its meaning."""

    def batch_shapes(self, shapes: Sequence[Sequence[Any]]) -> list[Shape]:
        return [it.batch_shape(shape) for it, shape in zip(self.inputs, shapes, strict=True)]

    def output_shapes(
        self, shapes: Sequence[Sequence[Any]], minimum: Callable[[Any, Any], Any]
    ) -> list[Shape]:
        """It compares sizes and never converts them, so symbols stay symbols."""
        sizes: dict[str, Any] = {letter: size for letter, size, _ in self.fixed}
        for argument, shape in zip(self.inputs, shapes, strict=True):
            if len(shape) < len(argument.axes):
                raise self._error("have enough axes", shapes)
            for axis, size in zip(reversed(argument.axes), reversed(shape), strict=False):
                if sizes.setdefault(axis, size) != size:
                    raise self._error(f"agree on {axis}", shapes)
        for result, left, right in map(tuple, self.minima):
            sizes[result] = minimum(sizes[left], sizes[right])
        for larger, smaller in map(tuple, self.constraints):
            if sizes[larger] < sizes[smaller]:
                bound = {it: f"{meaning} = {size}" for it, size, meaning in self.fixed}
                raise self._error(f"have {larger} >= {bound.get(smaller, smaller)}", shapes)
        batch = self._broadcast(shapes)
        return [(*batch, *(sizes[a] for a in it.axes)) if it.used else (0,) for it in self.outputs]

    def batch_in_front(self, arrays: Sequence[Any], axes: Sequence[Any], xp: Any) -> list[Any]:
        """For vmap: turns each array's mapped axis, if it has one, into the first batch axis."""
        mapped = [axis is not None for axis in axes]
        arrays = [
            x if axis is None else xp.moveaxis(x, axis, 0)
            for x, axis in zip(arrays, axes, strict=True)
        ]
        shapes = [x.shape[skip:] for x, skip in zip(arrays, mapped, strict=True)]
        ranks = [len(shape) - len(it.axes) for it, shape in zip(self.inputs, shapes, strict=True)]
        if min(ranks) < 0:
            raise self._error("have enough axes", shapes)
        return [
            x[(slice(None),) + (None,) * (max(ranks) - rank)] if is_mapped else x
            for x, rank, is_mapped in zip(arrays, ranks, mapped, strict=True)
        ]

    def _broadcast(self, shapes: Sequence[Sequence[Any]]) -> list[Any]:
        joint: list[Any] = []
        for batch in self.batch_shapes(shapes):
            for back, size in enumerate(reversed(batch), 1):
                if back > len(joint):
                    joint.insert(0, size)
                elif size == joint[-back]:
                    continue
                elif joint[-back] == 1:
                    joint[-back] = size
                elif size != 1:
                    raise self._error("have batch axes that broadcast", shapes)
        return joint

    def _error(self, rule: str, shapes: Sequence[Sequence[Any]]) -> LinAlgError:
        given = " and ".join(
            f"{it.name} ({','.join(['...', *it.axes])}) = {tuple(shape)}"
            for it, shape in zip(self.inputs, shapes, strict=True)
        )
        return LinAlgError(f"{self.name}: the inputs must {rule}, got {given}")


FIELDS = {name: tuple(Field(*it) for it in fields) for name, fields in _core.operators().items()}
"""Every operator, with its parameters."""

COMPOSED: dict[str, Signature] = {}
"""Operators that only derivatives need. `_derivatives.COMPOSITIONS` computes them."""


def _compose(name: str, fields: tuple[Field, ...] = (), **inputs: str) -> None:
    """The result has the axes of the last input."""
    arguments = tuple(
        Argument(it, axes, Element.INT32 if it == "rank" else Element.FLOATING, True)
        for it, axes in inputs.items()
    )
    COMPOSED[name] = Signature(name, arguments, (arguments[-1]._replace(name="dst"),))
    FIELDS[name] = fields


_compose("Adjugate", src="nn")
_compose("Frechet", FIELDS["HermitianFunction"], src="nn", direction="nn")
_compose("SecondFrechet", FIELDS["HermitianFunction"], src="nn", one="nn", other="nn")
_compose("SkewLyapunov", (Field("traceless", "bool", False),), h="nn", rhs="nn")
_compose("Truncation", FIELDS["LeastSquares"], src="mn", rank="", direction="mn")
_compose("Undefined", src="")


@functools.lru_cache(maxsize=1024)
def signature(name: str, params: Params) -> Signature:
    if name in COMPOSED:
        return COMPOSED[name]
    inputs, outputs, minima, constraints, fixed = _core.signature(name, params)
    return Signature(
        name,
        tuple(Argument(*it) for it in inputs),
        tuple(Argument(*it) for it in outputs),
        minima,
        constraints,
        fixed,
    )
