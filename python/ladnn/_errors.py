"""How a bad shape or a failed matrix is reported."""

import numpy as np

_CAUSES = {
    -1: "it holds NaN or Inf",
    -2: "the iteration did not converge",
    -3: "a pivot index is out of range",
    -4: "the result overflows",
    -5: "it lies outside the function's domain",
}
SINGULAR = "it is singular: diagonal element {} of its factor is zero"
NOT_POSITIVE = "it is not positive definite: its leading minor of order {} is not positive"
B_NOT_POSITIVE = NOT_POSITIVE.replace("it", "b", 1)


class LinAlgError(np.linalg.LinAlgError):
    """A matrix failed, or the shapes or options do not fit the function.

    For a failed matrix, `index` is its position in the batch and `info` is its status.
    """

    __module__ = "ladnn"
    index: tuple[int, ...] | None = None
    info: int | None = None


def failure(function: str, index: tuple[int, ...], info: int, positive: str) -> LinAlgError:
    """The error for one matrix. `positive` explains an `info` above zero."""
    where = f" at batch index {index}" if index else ""
    cause = positive.format(info) if info > 0 else _CAUSES[info]
    error = LinAlgError(f"{function}: the matrix{where} failed, as {cause}")
    error.index, error.info = index, info
    return error
