"""JAX's arrays and tracers."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import multihost_utils

from ladnn._library import FLOATING, Library
from ladnn._signature import Params
from ladnn.jax import _primitive


class Jax(Library):
    xp = jnp
    array_type = jax.Array
    floating = frozenset(map(np.dtype, FLOATING))

    def run(self, name: str, params: Params, arrays: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(_primitive.run(name, params, arrays))

    def astype(self, array: Any, name: str) -> Any:
        dtype = jax.dtypes.canonicalize_dtype(name)
        return array if array.dtype == dtype else array.astype(dtype)

    def matmul(self, left: Any, right: Any) -> Any:
        with jax.numpy_rank_promotion("allow"):
            return jnp.matmul(left, right, precision="highest")

    def constant(self, array: Any) -> Any:
        return jax.lax.stop_gradient(array)

    def failed_info(self, info: Any) -> Any:
        if isinstance(info, jax.core.Tracer) or not info.any():
            return None
        if info.is_fully_addressable:
            return np.asarray(info)
        return multihost_utils.process_allgather(info, tiled=True)
