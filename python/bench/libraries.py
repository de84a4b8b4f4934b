"""The array libraries, behind one interface."""

import importlib
from typing import Any

import numpy as np
import torch

NAMES = {"cpu": ("numpy", "torch", "jax"), "cuda": ("torch", "cupy", "jax")}


def _loss(results: Any) -> Any:
    return sum((abs(x) ** 3).sum() for x in (results if isinstance(results, tuple) else [results]))


class Library:
    def __init__(self, name: str, xp: Any, device: str) -> None:
        self.name, self.xp, self.linalg, self.device = name, xp, xp.linalg, device

    def take(self, tensor: torch.Tensor) -> Any:
        return self.xp.from_dlpack(tensor)

    def wait(self, results: Any) -> Any:
        """Returns them when they are ready."""
        if self.device == "cuda":
            torch.cuda.synchronize()
        return results

    def compile(self, function: Any) -> Any:
        return function


class Torch(Library):
    """With `Jax`, it also has the quickest form of each step that compositions are made of."""

    def take(self, tensor: torch.Tensor) -> Any:
        return tensor

    def with_gradients(self, function: Any) -> Any:
        def gradients(*inputs: Any, **options: Any) -> Any:
            leaves = [x.detach().requires_grad_() for x in inputs]
            return torch.autograd.grad(_loss(function(*leaves, **options)), leaves)

        return gradients

    def cast(self, a: Any, dtype: str) -> Any:
        return a.to(getattr(torch, dtype))

    def eigh(self, a: Any) -> Any:
        return torch.linalg.eigh(a)

    def cholesky(self, a: Any) -> Any:
        return torch.linalg.cholesky_ex(a).L

    def substitute(self, triangle: Any, b: Any, upper: bool) -> Any:
        return torch.linalg.solve_triangular(triangle, b, upper=upper)


class Jax(Library):
    def __init__(self, device: str) -> None:
        self.jax = importlib.import_module("jax")
        self.jax.config.update("jax_enable_x64", True)
        super().__init__("jax", self.jax.numpy, device)

    def wait(self, results: Any) -> Any:
        return self.jax.block_until_ready(results)

    def compile(self, function: Any) -> Any:
        def exactly(*inputs: Any) -> Any:
            with self.jax.default_matmul_precision("highest"):
                return function(*inputs)

        return self.jax.jit(exactly)

    def with_gradients(self, function: Any) -> Any:
        def gradients(*inputs: Any, **options: Any) -> Any:
            return self.jax.grad(lambda x: _loss(function(*x, **options)))(inputs)

        return gradients

    def cast(self, a: Any, dtype: str) -> Any:
        return a.astype(dtype)

    def eigh(self, a: Any) -> Any:
        return self.linalg.eigh(a, symmetrize_input=False)

    def cholesky(self, a: Any) -> Any:
        return self.linalg.cholesky(a, symmetrize_input=False)

    def substitute(self, triangle: Any, b: Any, upper: bool) -> Any:
        return self.jax.lax.linalg.triangular_solve(triangle, b, left_side=True, lower=not upper)


Framework = Torch | Jax


def load(name: str, device: str) -> Library:
    if name == "jax":
        return Jax(device)
    if name == "torch":
        return Torch(name, torch, device)
    return Library(name, np if name == "numpy" else importlib.import_module(name), device)
