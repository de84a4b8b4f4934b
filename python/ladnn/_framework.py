"""The functions for one framework, to which lists and NumPy arrays convert."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ladnn import _functions
from ladnn._library import Library


def _converting(function: Callable[..., Any], library: Library, module: str) -> Callable[..., Any]:
    def convert(value: Any, key: str = "") -> Any:
        is_array = isinstance(value, list | tuple | np.ndarray) and key != "subset_by_index"
        return library.convert(value) if is_array else value

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        for value in (*args, *kwargs.values()):
            if isinstance(value, library.array_type):
                return function(*args, **kwargs)
        return function(
            *map(convert, args), **{key: convert(it, key) for key, it in kwargs.items()}
        )

    functools.update_wrapper(wrapper, function)
    wrapper.__module__ = module
    # torch.compile keeps its graphs, and counts them, for each code object.
    wrapper.__code__ = wrapper.__code__.replace(co_name=function.__name__)
    return wrapper


def functions_for(library: Library, module: str) -> dict[str, Callable[..., Any]]:
    return {
        name: _converting(getattr(_functions, name), library, module) for name in _functions.__all__
    }
