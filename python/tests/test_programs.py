"""The examples, which check their own results, and the benchmark."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch

PYTHON = Path(__file__).parents[1]


def run(*command):
    return subprocess.run(
        [sys.executable, *command], stdout=subprocess.PIPE, text=True, timeout=300
    )


@pytest.mark.parametrize("name", ["kabsch", "shampoo"])
def test_example(name):
    run(PYTHON / "examples" / f"{name}.py").check_returncode()


@pytest.fixture
def benchmark_output(monkeypatch, capsys):
    def output(options):
        monkeypatch.setattr(sys, "argv", ["benchmark.py", "--device=cpu", *options.split()])
        importlib.import_module("benchmark").main()
        return capsys.readouterr().out

    monkeypatch.syspath_prepend(PYTHON / "bench")
    torch.manual_seed(0)
    return output


@pytest.mark.parametrize(
    ("options", "lines"),
    [
        ("small --function svd solve", 6),
        ("batched --function solve --n 176 --batch 2", 3),
        ("backward --function det --n 32", 2),
    ],
)
def test_benchmark_times_every_library(options, lines, benchmark_output):
    assert benchmark_output(options).count(" rival ") == lines


def test_every_composition_that_is_timed_computes_the_same(benchmark_output):
    lines = re.findall(
        r"(?m)^(\w+) .* differ (\S+)", benchmark_output("composed --n 3 --batch 8 --library torch")
    )
    assert len(lines) == 13
    for name, difference in lines:
        assert float(difference) < (1e-2 if "bfloat16" in name else 1e-4), name
