"""NumPy's arrays, and with them lists and scalars."""

from typing import Any

import numpy as np

from ladnn import _core
from ladnn._library import NUMPY_FLOATING, Library
from ladnn._signature import Params, signature


class NumPy(Library):
    xp = np
    array_type = np.ndarray
    floating = NUMPY_FLOATING
    run = staticmethod(_core.run_numpy)  # type: ignore[assignment]

    def for_results(self, values: tuple[Any, ...]) -> Library:
        last = values[-1]
        return (
            _Subclass(last)
            if isinstance(last, np.ndarray) and type(last) is not np.ndarray
            else self
        )


class _Subclass(Library):
    """Gives matrices the subclass of an argument, as `numpy.linalg` does."""

    xp = np

    def __init__(self, model: Any) -> None:
        self._model = model

    def run(self, name: str, params: Params, arrays: tuple[Any, ...]) -> tuple[Any, ...]:
        outputs = zip(
            _core.run_numpy(name, params, arrays), signature(name, params).outputs, strict=True
        )
        return tuple(self.as_result(x) if it.used and len(it.axes) == 2 else x for x, it in outputs)

    def as_result(self, array: Any) -> Any:
        return self._model.__array_wrap__(array)
