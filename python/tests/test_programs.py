"""The examples, which check their own results, and the benchmark."""

import subprocess
import sys
from pathlib import Path

import pytest

PYTHON = Path(__file__).parents[1]


def run(*command):
    return subprocess.run(
        [sys.executable, *command], stdout=subprocess.PIPE, text=True, timeout=300
    )


@pytest.mark.parametrize("name", ["kabsch", "shampoo"])
def test_example(name):
    run(PYTHON / "examples" / f"{name}.py").check_returncode()


@pytest.mark.parametrize(
    ("options", "lines"),
    [("small --function svd solve", 6), ("batched --function solve --n 176", 3)],
)
def test_benchmark_times_every_library(options, lines):
    result = run(PYTHON / "bench" / "benchmark.py", "--device=cpu", *options.split())
    assert result.returncode in (0, 2)
    assert result.stdout.count(" rival ") == lines
