"""The kinds of time, in microseconds. Each is a median, after a warm-up."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import torch

from ladnn import _core

_RUN = 0.006
"""Seconds for a run of calls."""
_SLOW = 0.1
"""A call that takes this long is timed once."""
_SLEEP_CYCLES = 2_000_000


def _run_length(seconds: float, most: int) -> int:
    return max(min(int(_RUN / seconds), most), 1)


def _median(sample: Callable[[], float], seconds: float) -> float:
    """Of three samples, or of one if a call alone is longer than a run."""
    return statistics.median(sample() for _ in range(3 if seconds < _RUN else 1)) * 1e6


def per_call(call: Callable[[], Any], wait: Callable[[Any], object]) -> float:
    """The wall time that one more call adds to a run of them, which has one wait at its end.

    The time of a run of one is taken off. It holds the latency of the wait, which no call causes.
    """

    def run(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count - 1):
            call()
        wait(call())
        return time.perf_counter() - start

    run(1)
    first = run(1)
    if first > _SLOW:
        return first * 1e6
    count = _run_length(first, 200) + 2
    return _median(lambda: (run(1 + count) - run(1)) / count, first)


def over_exec(call: Callable[[], Any], wait: Callable[[Any], object], each: float) -> float:
    """The host time of a call, with the freeing of its results, outside the C++ `exec`."""

    def sample() -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start - _core.last_exec_seconds()

    call()
    samples = [sample() for _ in range(_run_length(each / 1e6, 13) + 2)]
    wait(call())
    return statistics.median(samples) * 1e6


def on_device(call: Callable[[], Any]) -> float:
    """The GPU's time for each of a run of calls on tensors. A delay lets the host get ahead."""
    start, end = torch.Event("cuda", enable_timing=True), torch.Event("cuda", enable_timing=True)

    def run(count: int) -> float:
        torch.cuda._sleep(_SLEEP_CYCLES)
        call()
        start.record()
        for _ in range(count):
            call()
        end.record()
        end.synchronize()
        return start.elapsed_time(end) / 1e3 / count

    first = run(1)
    return _median(lambda: run(_run_length(first, 20) + 1), first)
