"""The kinds of time, in microseconds. Each is a median, after a warm-up."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import torch

from ladnn import _core

_BUDGET = 0.01
"""Seconds for each figure, which slow calls exceed."""
_SLEEP_CYCLES = 400_000


def _median(sample: Callable[[], float], most: int) -> float:
    end, samples = time.perf_counter() + _BUDGET, [sample()]
    while len(samples) < most and time.perf_counter() < end:
        samples.append(sample())
    return statistics.median(samples) * 1e6


def per_call(call: Callable[[], Any], wait: Callable[[Any], object]) -> float:
    """The wall time of calls that follow one another, with one wait after the last."""

    def sample(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count - 1):
            call()
        wait(call())
        return (time.perf_counter() - start) / count

    sample(1)
    first = sample(1)
    count = min(int(_BUDGET / 3 / first), 200)
    return _median(lambda: sample(count), 7) if count else first * 1e6


def over_exec(call: Callable[[], Any], wait: Callable[[Any], object]) -> float:
    """The host time of a call, with the freeing of its results, outside the C++ `exec`."""

    def sample() -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start - _core.last_exec_seconds()

    wait(call())
    result = _median(sample, 15)
    wait(call())
    return result


def on_device(call: Callable[[], Any]) -> float:
    """The GPU's time for a call on tensors. A delay holds the stream while the call is queued."""
    start, end = torch.Event("cuda", enable_timing=True), torch.Event("cuda", enable_timing=True)

    def sample() -> float:
        torch.cuda._sleep(_SLEEP_CYCLES)
        start.record()
        call()
        end.record()
        end.synchronize()
        return start.elapsed_time(end) / 1e3

    call()
    return _median(sample, 7)
