import os

import pytest

# Test processes share one GPU. Four CPU devices serve the tests of sharding.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "4")
os.environ.setdefault("JAX_ENABLE_X64", "1")
# Compiling takes most of the time.
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")
os.environ.setdefault("TORCHINDUCTOR_VEC_ISA_OK", "1")

import targets


@pytest.fixture(params=targets.NAMES)
def target(request):
    """Each array library on each of its devices."""
    return targets.get(request.param)


@pytest.fixture(params=["torch-cpu", "torch-cuda", "jax-cpu", "jax-cuda"])
def framework(request):
    return targets.get(request.param)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        targets.need_cuda()
    return request.param
