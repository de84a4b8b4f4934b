"""The array libraries under test, behind one interface. Values go in and out as NumPy arrays."""

import os

import numpy as np
import pytest
from ml_dtypes import bfloat16

import ladnn

NAMES = ["numpy", "torch-cpu", "torch-cuda", "cupy-cuda", "jax-cpu", "jax-cuda"]


def need_cuda():
    if not ladnn.cuda_is_available():
        (pytest.fail if os.environ.get("LADNN_REQUIRE_CUDA") else pytest.skip)("needs a GPU")


def get(name):
    library, _, device = name.partition("-")
    if device == "cuda":
        need_cuda()
    return {"numpy": NumPy, "cupy": CuPy, "torch": Torch, "jax": Jax}[library](device)


class NumPy:
    def __init__(self, device):
        self.xp = np

    def put(self, array):
        return self.xp.asarray(array)

    def get(self, array):
        assert isinstance(array, np.ndarray | np.generic)
        return np.asarray(array)


class CuPy(NumPy):
    def __init__(self, device):
        import cupy

        self.xp = cupy

    def get(self, array):
        assert isinstance(array, self.xp.ndarray)
        return array.get()


class Framework:
    """`jvp` and `vjp` transform functions from a tuple of arrays to a tuple of arrays.

    `vjp` is the adjoint under Re(x^H y).
    """

    def evaluate(self, function, *groups):
        return [
            self.get(x)
            for x in self.compile(function)(*(tuple(map(self.put, it)) for it in groups))
        ]


class Torch(Framework):
    def __init__(self, device):
        import torch

        import ladnn.torch  # noqa: F401

        self.xp, self.device, self.vmap = torch, device, torch.func.vmap

    def put(self, array):
        array = np.array(array)
        if array.dtype == bfloat16:
            return self.put(array.astype("float32")).bfloat16()
        return self.xp.tensor(array, device=self.device)

    def get(self, array):
        assert array.device.type == self.device
        if array.dtype == self.xp.bfloat16:
            return self.get(array.float()).astype(bfloat16)
        return array.numpy(force=True)

    def compile(self, function):
        return function

    def jvp(self, function):
        return lambda x, dx: self.xp.func.jvp(function, (x,), (dx,))[1]

    def vjp(self, function):
        return lambda x, dy: self.xp.func.vjp(function, x)[1](dy)[0]


class Jax(Framework):
    def __init__(self, device):
        import jax

        self.jax, self.xp, self.vmap, self.compile = jax, jax.numpy, jax.vmap, jax.jit
        self.device = jax.devices(device)[0]

    def put(self, array):
        return self.jax.device_put(np.asarray(array), self.device)

    def get(self, array):
        assert array.devices() == {self.device}
        return np.asarray(array)

    def jvp(self, function):
        return lambda x, dx: self.jax.jvp(function, (x,), (dx,))[1]

    def vjp(self, function):
        def conj(arrays):
            return tuple(x.conj() for x in arrays)

        return lambda x, dy: conj(self.jax.vjp(function, x)[1](conj(dy))[0])
