"""The array functions that rules are written in."""

import abc
import math
from collections.abc import Callable, Sequence
from typing import Any

from ladnn._derivatives.linear import Linear, Tape
from ladnn._signature import ADJOINT, EVERY_VALUE, PLAIN, TRANSPOSE, Params

Size = tuple[Any, Any]


def _linear(x: Any, step: Callable[[Any], Any], adjoint: Callable[[Any], Any] | None = None) -> Any:
    return x.then(adjoint or step) if isinstance(x, Linear) else step(x)


class Namespace(abc.ABC):
    """The linear methods take an array or a `Linear` as `x`."""

    np: Any
    """The framework's module, for functions of the primals that both frameworks spell alike."""

    @abc.abstractmethod
    def run(self, name: str, params: Params, *arrays: Any) -> Sequence[Any]:
        """The outputs of an operator, differentiably."""

    @abc.abstractmethod
    def arange(self, count: Any, like: Any) -> Any:
        """int32 indices, on the device of `like`."""

    @abc.abstractmethod
    def astype(self, array: Any, dtype: Any) -> Any: ...

    @abc.abstractmethod
    def is_complex(self, array: Any) -> bool: ...

    @abc.abstractmethod
    def constant(self, array: Any) -> Any:
        """The same values, with no derivative."""

    @abc.abstractmethod
    def pad(self, array: Any, rows: Any, columns: Any) -> Any:
        """Appends so many rows and columns of zeros, or drops them where a count is negative."""

    @abc.abstractmethod
    def sum_over(self, count: Any, term: Callable[[Any], Any]) -> Any:
        """For compositions: the sum of `term(index)` over a range that is not empty."""

    def repaired(self, quick: Callable[[Any], Any], careful: Callable[[Any], Any], a: Any) -> Any:
        """For compositions: `careful(a)`, a matrix for each of `a`.

        `quick(a)` gives the same, and which of them failed. It serves where values can be inspected
        at no cost.
        """
        return careful(a)

    def may_hold(self, condition: Any) -> bool:
        """False if it is false throughout, and that can be seen at no cost."""
        return True

    def cast(self, array: Any, like: Any) -> Any:
        return self.astype(array, like.dtype)

    def is_narrow(self, array: Any) -> bool:
        return array.dtype in (self.np.float16, self.np.bfloat16)

    def widened(self, x: Any) -> Any:
        """16-bit values in float32. A gradient stays wide, for its sum over broadcast axes."""
        if isinstance(x, Linear) or not self.is_narrow(x):
            return x
        return self.astype(x, self.np.float32)

    def narrowed(self, x: Any, like: Any) -> Any:
        return _linear(x, lambda x: self.cast(x, like), self.widened)

    def nan_where(self, failed: Any, x: Any, like: Any) -> Any:
        """`x`, or NaN where `failed`. Both have the shape of `like`, or broadcast to it."""
        return x * self.np.where(failed, math.nan, self.np.ones_like(failed, dtype=like.dtype))

    def deferred(self, function: Callable[[Any], Any], x: Any) -> Any:
        """A linear `function` of `x`. Transposed, it runs only if it has a cotangent."""

        def adjoint(cotangent: Any) -> Any:
            tape = Tape()
            variable = tape.variable(True)
            return tape.transpose([variable], [function(variable)], [cotangent])[0]

        return _linear(x, function, adjoint)

    def on_diagonal(self, size: Size, like: Any) -> Any:
        return self.arange(size[0], like)[:, None] == self.arange(size[1], like)

    def eye(self, size: Size, like: Any) -> Any:
        return self.cast(self.on_diagonal(size, like), like)

    def conj(self, x: Any) -> Any:
        return _linear(x, lambda x: x.conj())

    def transpose(self, x: Any) -> Any:
        return _linear(x, lambda x: x.mT)

    def adjoint(self, x: Any) -> Any:
        return self.transpose(self.conj(x))

    def apply(self, op: int, x: Any) -> Any:
        """`x` under one of C++'s `Op`."""
        return x if op == PLAIN else self.transpose(x) if op == TRANSPOSE else self.adjoint(x)

    def real(self, x: Any, like: Any) -> Any:
        """The real part of `x`, which has the type of `like`."""
        return _linear(x, lambda x: x.real, lambda g: self.cast(g, like))

    def without_real(self, x: Any) -> Any:
        return (x - self.conj(x)) * 0.5

    def mask(self, keep: Any, x: Any) -> Any:
        """Zero where `keep` is false, even for NaN."""
        return _linear(x, lambda x: self.np.where(keep, x, 0))

    def tril(self, x: Any, diagonal: int = 0) -> Any:
        return _linear(x, lambda x: self.np.tril(x, diagonal))

    def triu(self, x: Any, diagonal: int = 0) -> Any:
        return _linear(x, lambda x: self.np.triu(x, diagonal))

    def triangle(self, x: Any, upper: bool, strict: bool = False) -> Any:
        return self.triu(x, int(strict)) if upper else self.tril(x, -int(strict))

    def hermitian(self, x: Any, upper: bool) -> Any:
        """The Hermitian matrix that one triangle of `x` stands for."""
        half = (self.triangle(x, upper) + self.triangle(x, upper, strict=True)) * 0.5
        return half + self.adjoint(half)

    def skew_part(self, x: Any) -> Any:
        return (x - self.adjoint(x)) * 0.5

    def sum(self, x: Any, axis: int) -> Any:
        """A tangent must have just been multiplied or masked by an array of its full size.

        Sums may follow one another.
        """
        return _linear(x, lambda x: x.sum(axis), lambda g: self.expand(g, axis))

    def expand(self, x: Any, axis: int) -> Any:
        """A new axis of size 1, at -1 or -2. A tangent must next be multiplied or masked, once."""
        index = (..., None) if axis == -1 else (..., None, slice(None))
        return _linear(x, lambda x: x[index], lambda g: g.sum(axis))

    def diagonal(self, x: Any, size: Any, like: Any) -> Any:
        return self.sum(self.mask(self.on_diagonal((size, size), like), x), -2)

    def diagonal_matrix(self, x: Any, size: Any, like: Any) -> Any:
        return self.mask(self.on_diagonal((size, size), like), self.expand(x, -2))

    def resize(self, x: Any, old: Size, new: Size) -> Any:
        """The top left corner, padded with zeros."""
        rows, columns = new[0] - old[0], new[1] - old[1]
        return _linear(
            x, lambda x: self.pad(x, rows, columns), lambda g: self.pad(g, -rows, -columns)
        )

    def linear_run(self, name: str, params: Params, *arrays: Any) -> Any:
        """The first output of an operator that is linear in its last input."""
        *fixed, x = arrays
        return _linear(
            x,
            lambda x: self.run(name, params, *fixed, x)[0],
            lambda g: self.adjoint_run(name, params, *fixed, g),
        )

    def adjoint_run(self, name: str, params: Params, *arrays: Any) -> Any:
        """The adjoint of `linear_run`."""
        first, *rest = arrays
        if name == "Solve":
            first = self.adjoint(first)
        elif name in _OP_FIELD:
            at = _OP_FIELD[name]
            first = self.conj(first) if params[at] == TRANSPOSE else first
            params = (*params[:at], ADJOINT if params[at] == PLAIN else PLAIN, *params[at + 1 :])
        elif name == "SecondFrechet":
            rest[0] = self.adjoint(rest[0])
        elif name not in _SELF_ADJOINT:
            raise NotImplementedError(f"ladnn's {name} cannot be transposed")
        return self.run(name, params, first, *rest)[0]

    def eigh(self, a: Any, upper: bool = False) -> Sequence[Any]:
        return self.run("Eigh", (upper, True, *EVERY_VALUE), a)[:2]

    def thin_svd(self, a: Any) -> Sequence[Any]:
        return self.run("SVD", (False, True, *EVERY_VALUE), a)[:3]

    def substitute(
        self, triangle: Any, x: Any, *, upper: bool, left: bool, op: int = PLAIN, unit: bool = False
    ) -> Any:
        return self.linear_run("TriangularSolve", (upper, left, op, unit), triangle, x)

    def undefined(self, x: Any) -> Any:
        """Zero where `x` is zero and NaN elsewhere; its transpose does the same to a cotangent."""
        return self.linear_run("Undefined", (), x)


_OP_FIELD = {"LUSolve": 0, "TriangularSolve": 2}
_SELF_ADJOINT = ("CholeskySolve", "Frechet", "SkewLyapunov", "Truncation", "Undefined")
