"""The named results. Their fields are those of NumPy, PyTorch and SciPy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeAlias


class HasShape(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...


if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import TypeVar

    Array = TypeVar("Array", bound=HasShape, default=NDArray[Any])
else:
    from typing import TypeVar

    Array = TypeVar("Array", bound=HasShape)

Lists: TypeAlias = Sequence[Any]
Subset: TypeAlias = Sequence[int] | None


class ResultEx(NamedTuple, Generic[Array]):
    result: Array
    info: Array


class SVDResult(NamedTuple, Generic[Array]):
    U: Array
    S: Array
    Vh: Array


class SVDResultEx(NamedTuple, Generic[Array]):
    U: Array
    S: Array
    Vh: Array
    info: Array


class EighResult(NamedTuple, Generic[Array]):
    eigenvalues: Array
    eigenvectors: Array


class EighResultEx(NamedTuple, Generic[Array]):
    eigenvalues: Array
    eigenvectors: Array
    info: Array


class SlogdetResult(NamedTuple, Generic[Array]):
    sign: Array
    logabsdet: Array


class SlogdetResultEx(NamedTuple, Generic[Array]):
    sign: Array
    logabsdet: Array
    info: Array


class QRResult(NamedTuple, Generic[Array]):
    Q: Array
    R: Array


class QRResultEx(NamedTuple, Generic[Array]):
    Q: Array
    R: Array
    info: Array


class LUResult(NamedTuple, Generic[Array]):
    LU: Array
    pivots: Array


class LUResultEx(NamedTuple, Generic[Array]):
    LU: Array
    pivots: Array
    info: Array


class GeqrfResult(NamedTuple, Generic[Array]):
    a: Array
    tau: Array


class GeqrfResultEx(NamedTuple, Generic[Array]):
    a: Array
    tau: Array
    info: Array


class PolarResult(NamedTuple, Generic[Array]):
    u: Array
    p: Array


class PolarResultEx(NamedTuple, Generic[Array]):
    u: Array
    p: Array
    info: Array


class LstsqResult(NamedTuple, Generic[Array]):
    solution: Array
    residuals: Array
    rank: Array
    singular_values: Array


class LstsqResultEx(NamedTuple, Generic[Array]):
    solution: Array
    residuals: Array
    rank: Array
    singular_values: Array
    info: Array
