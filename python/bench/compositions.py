"""Functions that people compose from eigh and the SVD, beside those compositions.

Each rival is right for any valid input. That rules out `torch.linalg.lstsq`, which on CUDA assumes
full rank, and whatever works on A^T A.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch.utils.dlpack import from_dlpack

import ladnn
import timing
from libraries import Framework

TARGET = 3
SIZES = {3: 2**20, 32: 16384, 128: 1024}
LARGEST_PART = 16384
"""Rivals are timed on at most so many matrices: cuSOLVER's eigh takes gigabytes of workspace."""
LOOPED_PART = 8
"""Above 32 x 32, both rivals' SVD and PyTorch's eigh loop over the batch, for seconds."""
CHECKED = 8
"""The matrices on which the first results are compared."""


def _hermitian_function(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def rival(library: Framework, a: Any) -> Any:
        w, v = library.eigh(a)
        return v * function(library.xp, w)[..., None, :] @ v.mT

    return rival


_inverse_root = _hermitian_function(lambda xp, w: w**-0.25)


def _narrow_inverse_root(library: Framework, a: Any) -> Any:
    return library.cast(_inverse_root(library, library.cast(a, "float32")), "bfloat16")


def _polar(library: Framework, a: Any) -> Any:
    u, s, vh = library.linalg.svd(a, full_matrices=False)
    return u @ vh, vh.mT * s[..., None, :] @ vh


def _nearest_rotation(library: Framework, a: Any) -> Any:
    u, _, vh = library.linalg.svd(a, full_matrices=False)
    nearest = u @ vh
    flip = library.xp.sign(library.linalg.det(nearest)) - 1
    return nearest + flip[..., None, None] * u[..., -1:] * vh[..., -1:, :]


def _lstsq(library: Framework, a: Any, b: Any) -> Any:
    u, s, vh = library.linalg.svd(a, full_matrices=False)
    kept = s > s[..., :1] * (a.shape[-1] * 2.0**-23)
    return vh.mT @ (library.xp.where(kept, 1 / s, 0)[..., None] * (u.mT @ b)), kept.sum(-1), s


def _generalized_eigh(library: Framework, a: Any, b: Any) -> Any:
    lower = library.cholesky(b)
    w, v = library.eigh(library.substitute(lower, library.substitute(lower, a, False).mT, False))
    return w, library.substitute(lower.mT, v, True)


def _eighth(a: Any) -> int:
    return max(int(a.shape[-1]) // 8, 1)


def _eigh_subset(library: Framework, a: Any) -> Any:
    w, v = library.eigh(a)
    return w[..., : _eighth(a)], v[..., : _eighth(a)]


def _svd_subset(library: Framework, a: Any) -> Any:
    u, s, vh = library.linalg.svd(a, full_matrices=False)
    return s[..., : _eighth(a)], u[..., : _eighth(a)], vh[..., : _eighth(a), :]


def _our_svd_subset(a: Any) -> Any:
    u, s, vh, info = ladnn.svd_ex(a, subset_by_index=(0, _eighth(a) - 1))
    return s, u, vh, info


def _gaussian(shape: Sequence[int], device: str) -> torch.Tensor:
    return torch.randn(*shape, device=device)


def _column(shape: Sequence[int], device: str) -> torch.Tensor:
    return torch.randn(*shape[:-1], 1, device=device)


def _symmetric(shape: Sequence[int], device: str) -> torch.Tensor:
    a = _gaussian(shape, device)
    return (a + a.mT) / math.sqrt(2 * shape[-1])


def _positive(shape: Sequence[int], device: str) -> torch.Tensor:
    a = _gaussian(shape, device)
    return torch.baddbmm(
        torch.eye(shape[-1], device=device), a, a.mT, beta=0.1, alpha=1 / shape[-1]
    )


def _narrow_positive(shape: Sequence[int], device: str) -> torch.Tensor:
    return _positive(shape, device).bfloat16()


class Case(NamedTuple):
    ours: Callable[..., Any]
    rival: Callable[..., Any]
    makers: Sequence[Callable[[Sequence[int], str], torch.Tensor]]
    by_svd: bool = False
    in_torch: Callable[..., Any] | None = None
    """A function that PyTorch has for it."""


def _our_inverse_root(a: Any) -> Any:
    return ladnn.powmh_ex(a, -0.25)


CASES = {
    "sqrtmh": Case(
        ladnn.sqrtmh_ex, _hermitian_function(lambda xp, w: xp.sqrt(w.clip(min=0))), [_positive]
    ),
    "powmh": Case(_our_inverse_root, _inverse_root, [_positive]),
    "logmh": Case(ladnn.logmh_ex, _hermitian_function(lambda xp, w: xp.log(w)), [_positive]),
    "expmh": Case(
        ladnn.expmh_ex,
        _hermitian_function(lambda xp, w: xp.exp(w)),
        [_symmetric],
        in_torch=torch.matrix_exp,
    ),
    "powmh_bfloat16": Case(_our_inverse_root, _narrow_inverse_root, [_narrow_positive]),
    "eigh_generalized": Case(
        lambda a, b: ladnn.eigh_ex(a, b=b), _generalized_eigh, [_symmetric, _positive]
    ),
    "eigh_subset": Case(
        lambda a: ladnn.eigh_ex(a, subset_by_index=(0, _eighth(a) - 1)), _eigh_subset, [_symmetric]
    ),
    "svd_subset": Case(_our_svd_subset, _svd_subset, [_gaussian], True),
    "polar": Case(ladnn.polar_ex, _polar, [_gaussian], True),
    "nearest_rotation": Case(ladnn.nearest_rotation_ex, _nearest_rotation, [_gaussian], True),
    "lstsq": Case(ladnn.lstsq_ex, _lstsq, [_gaussian, _column], True),
    "pinv": Case(ladnn.pinv_ex, lambda library, a: library.linalg.pinv(a), [_gaussian], True),
    "matrix_rank": Case(
        ladnn.matrix_rank_ex, lambda library, a: library.linalg.matrix_rank(a), [_gaussian], True
    ),
}


def _measure(
    library: Framework, function: Any, inputs: Sequence[torch.Tensor]
) -> tuple[float, torch.Tensor]:
    """The time, and the head of the first result."""
    call = functools.partial(library.compile(function), *map(library.take, inputs))
    results = library.wait(call())
    first = from_dlpack(results[0] if isinstance(results, tuple) else results)
    return timing.per_call(call, library.wait), first[:CHECKED].double()


def compare(
    name: str, n: int, batch: int, libraries: Sequence[Framework], device: str
) -> tuple[str, bool]:
    """A line for the table. The ratio is the best rival's time over that of our first library."""
    case = CASES[name]
    inputs = [make((batch, n, n), device) for make in case.makers]
    ours = [_measure(library, case.ours, inputs) for library in libraries]
    rivals: list[tuple[str, Framework, Any]] = [
        (it.name, it, functools.partial(case.rival, it)) for it in libraries
    ]
    if case.in_torch:
        rivals += [
            (case.in_torch.__name__, it, case.in_torch) for it in libraries if it.name == "torch"
        ]
    line = "ladnn" + "".join(
        f" {it.name} {taken:8.1f}" for it, (taken, _) in zip(libraries, ours, strict=True)
    )
    times, difference = [], 0.0
    for label, library, rival in rivals:
        loops = n > 32 and (case.by_svd or label == "torch")
        part = min(batch, LOOPED_PART if loops else LARGEST_PART)
        taken, head = _measure(library, rival, [x[:part] for x in inputs])
        times.append(taken * batch / part)
        difference = max(difference, *(float((head - it).norm() / head.norm()) for _, it in ours))
        line += f"  | {label} {times[-1]:10.1f}" + (f" (from {part})" if part < batch else "")
    ratio = min(times) / ours[0][0]
    return f"{ratio:7.2f}x  {line}  | differ {difference:.0e}", ratio >= TARGET
