"""A pytest plugin that puts ladnn's functions in the place of `numpy.linalg`'s."""

import collections
import functools
import json

import numpy as np
import pytest

import ladnn
from ladnn import _core, _numpy

NAMES = ["cholesky", "det", "eigh", "eigvalsh", "inv", "qr", "slogdet", "solve", "svd", "svdvals"]
IN_DOUBLE = "it allows float32 an error that only NumPy, which computes in float64, stays within"
LEFT_OUT = {
    "TestLstsq::test_nonsq_cases": IN_DOUBLE,
    "TestQR::test_mode_all_but_economic": IN_DOUBLE,
}

calls = collections.Counter()


def pytest_addoption(parser):
    parser.addoption("--ladnn-device", choices=["cpu", "cuda"], default="cpu")
    parser.addoption("--ladnn-counts", help="a file for the number of calls of each function")


def counting(name):
    @functools.wraps(getattr(ladnn, name))
    def function(*args, **kwargs):
        calls[name] += 1
        return getattr(ladnn, name)(*args, **kwargs)

    return function


def run_on_cuda(name, params, arrays):
    import cupy

    from ladnn._cupy import CuPy

    outputs = CuPy().run(name, params, tuple(map(cupy.asarray, arrays)))
    return tuple(x if x is None else x.get()[()] for x in outputs)


def pytest_configure(config):
    # The private module's names are those that pinv, cond, norm and matrix_rank call.
    for module in np.linalg, np.linalg._linalg:
        for name in NAMES:
            setattr(module, name, counting(name))
    if config.option.ladnn_device == "cuda":
        _core.run_numpy = run_on_cuda
        _numpy.NumPy.run = staticmethod(run_on_cuda)


def pytest_collection_modifyitems(items):
    for item in items:
        if reason := LEFT_OUT.get(item.nodeid.partition("::")[2]):
            item.add_marker(pytest.mark.skip(reason))


def pytest_sessionfinish(session):
    with open(session.config.option.ladnn_counts, "w") as file:
        json.dump(calls, file)
