"""The array libraries, behind one interface."""

import dataclasses
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

NAMES = {"cpu": ("numpy", "torch", "jax"), "cuda": ("torch", "cupy", "jax")}


def _same(value: Any) -> Any:
    return value


@dataclasses.dataclass
class Library:
    name: str
    linalg: Any
    take: Callable[[torch.Tensor], Any]
    wait: Callable[[Any], object]
    """Returns when these results are ready."""
    compile: Callable[[Any], Any] = _same


def load(name: str, device: str) -> Library:
    wait = _same if device == "cpu" else lambda _: torch.cuda.synchronize()
    if name == "numpy":
        return Library(name, np.linalg, torch.Tensor.numpy, wait)
    if name == "torch":
        return Library(name, torch.linalg, _same, wait)
    module = importlib.import_module(name)
    if name == "cupy":
        return Library(name, module.linalg, module.from_dlpack, wait)
    module.config.update("jax_enable_x64", True)
    return Library(
        name, module.numpy.linalg, module.numpy.from_dlpack, module.block_until_ready, module.jit
    )
