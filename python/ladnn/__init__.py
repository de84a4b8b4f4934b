"""Batched dense linear algebra for NumPy, PyTorch, CuPy and JAX.

The last two axes of an array are the matrix, and all others are the batch. Each function runs on
its arguments' device and current stream, and returns their kind of array.

A failed matrix raises `LinAlgError`. Each function has an `_ex` twin, which instead returns an
`info` for each matrix and does not wait for the GPU.
"""

from ladnn import _core, _library, _numpy
from ladnn._core import cuda_is_available as cuda_is_available
from ladnn._errors import LinAlgError as LinAlgError
from ladnn._functions import *  # noqa: F403
from ladnn._results import EighResult as EighResult
from ladnn._results import EighResultEx as EighResultEx
from ladnn._results import GeqrfResult as GeqrfResult
from ladnn._results import GeqrfResultEx as GeqrfResultEx
from ladnn._results import LstsqResult as LstsqResult
from ladnn._results import LstsqResultEx as LstsqResultEx
from ladnn._results import LUResult as LUResult
from ladnn._results import LUResultEx as LUResultEx
from ladnn._results import PolarResult as PolarResult
from ladnn._results import PolarResultEx as PolarResultEx
from ladnn._results import QRResult as QRResult
from ladnn._results import QRResultEx as QRResultEx
from ladnn._results import ResultEx as ResultEx
from ladnn._results import SlogdetResult as SlogdetResult
from ladnn._results import SlogdetResultEx as SlogdetResultEx
from ladnn._results import SVDResult as SVDResult
from ladnn._results import SVDResultEx as SVDResultEx

__version__ = _core.VERSION

_library.register(_numpy.NumPy())
