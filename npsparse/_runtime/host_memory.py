"""A second try for host work whose NumPy arrays found no room."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from npsparse._runtime.cpu import CPU

_P = ParamSpec("_P")
_R = TypeVar("_R")


def retried_with_empty_pool(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Decorate a function that is safe to repeat. NumPy's allocator cannot reach our pool."""

    @wraps(function)
    def retried(*arguments: _P.args, **keywords: _P.kwargs) -> _R:
        try:
            return function(*arguments, **keywords)
        except MemoryError:
            _, cached = CPU.primitives["pool_sizes"]()
            if not cached:
                raise
        # Only here has the traceback let go of the first try's arrays.
        CPU.primitives["release_cached_memory"]()
        return function(*arguments, **keywords)

    return retried
