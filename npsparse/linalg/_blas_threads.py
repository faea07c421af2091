"""Sharing the cores with BLAS while SciPy alternates between its calls and our products.

OpenBLAS's idle threads spin. One that takes a core from our product in mid-chunk stalls it for a
whole time slice. So either our products run on those very threads, or BLAS gets fewer.
"""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from scipy.linalg import cython_blas
from threadpoolctl import LibController, ThreadpoolController

from npsparse._runtime.cpu import CPU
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


def _runner_address(library: str) -> int | None:
    """Return where OpenBLAS's entry for running a task on its threads is, as `library` sees it."""
    runner = getattr(ctypes.CDLL(library), "gotoblas_pthread", None)
    return None if runner is None else ctypes.cast(runner, ctypes.c_void_p).value


@cache
def _scipys_openblas() -> tuple[int, LibController] | None:
    """Return that entry and the controller of SciPy's BLAS, which need not be NumPy's."""
    address = _runner_address(cython_blas.__file__)
    for library in _blas().select(threading_layer="pthreads").lib_controllers:
        if address and _runner_address(library.filepath) == address:
            return address, library
    return None


@contextmanager
def on_scipys_blas_threads() -> Iterator[None]:
    """Run this thread's kernels on the threads of SciPy's BLAS, or else give BLAS fewer."""
    address, library = _scipys_openblas() or (0, None)
    if library is None or library.num_threads < get_num_threads():
        with fewer_blas_threads():
            yield
        return
    try:
        CPU.primitives["borrow_threads"](address, library.num_threads)
        yield
    finally:
        CPU.primitives["borrow_threads"](0, 0)
