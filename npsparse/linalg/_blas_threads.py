"""Sharing the cores with BLAS while SciPy alternates between its calls and our products.

OpenBLAS's idle threads spin. One that takes a core from our product in mid-chunk stalls it for a
whole time slice, which costs more than ARPACK, bound by memory, gains from that thread.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from npsparse._cpu import get_num_threads

_lock = threading.Lock()
_users = 0
_limits = ExitStack()


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def fewer_blas_threads() -> Iterator[None]:
    """Hold BLAS to half our thread count, until the last thread that asked for that is done."""
    global _users
    with _lock:
        if _users == 0 and get_num_threads() > 1:
            present = (library["num_threads"] or 1 for library in _blas().info())
            _limits.enter_context(_blas().limit(limits=min([get_num_threads() // 2, *present])))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _limits.close()
