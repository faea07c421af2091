"""Fewer BLAS threads while SciPy iterates with both its own BLAS and NumPy's.

Our kernels run on the spinning threads of one OpenBLAS, but cannot while two of them spin.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

from npsparse._runtime.threads import get_num_threads

_lock = threading.Lock()
_users = 0
_limits = ExitStack()


@cache
def _blas() -> ThreadpoolController:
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
