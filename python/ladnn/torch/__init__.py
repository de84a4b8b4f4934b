"""ladnn's functions for PyTorch: differentiable, and traceable by `torch.compile` and `torch.func`.

They run the custom operators of `torch.ops.ladnn`. Under tracing or capture, a failed matrix is NaN
and does not raise.
"""

from typing import TYPE_CHECKING

from ladnn._errors import LinAlgError as LinAlgError
from ladnn._framework import functions_for
from ladnn._library import register
from ladnn.torch._library import Torch

_LIBRARY = Torch()
register(_LIBRARY)

if TYPE_CHECKING:
    from ladnn._functions import *  # noqa: F403
else:
    globals().update(functions_for(_LIBRARY, __name__))
