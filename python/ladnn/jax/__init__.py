"""ladnn's functions for JAX. They work under `jit`, `grad`, `jvp` and `vmap`, on the CPU and CUDA.

A sharded batch is computed where it lies. Under tracing, a failed matrix is NaN and does not raise.
"""

from typing import TYPE_CHECKING

from ladnn._errors import LinAlgError as LinAlgError
from ladnn._framework import functions_for
from ladnn._library import register
from ladnn.jax._library import Jax

_LIBRARY = Jax()
register(_LIBRARY)

if TYPE_CHECKING:
    from ladnn._functions import *  # noqa: F403
else:
    globals().update(functions_for(_LIBRARY, __name__))
