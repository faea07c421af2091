"""Sharing the cores with the OpenBLAS of NumPy and of SciPy, whose threads spin when idle."""

import atexit
import ctypes
import os
import sys
from functools import partial

from npsparse._interop.extras import after_import
from npsparse._runtime.cpu import CPU

_LINKED_TO_BLAS = "numpy.linalg._umath_linalg", "scipy.linalg.cython_blas"
_EXPORTS = "gotoblas_pthread", "blas_cpu_number", "blas_server_avail"
_SPIN_VARIABLE = "OPENBLAS_THREAD_TIMEOUT"
# The next call of BLAS starts threads that follow the variable.
_RESTART = "openblas_read_env", "blas_thread_shutdown_"


def _library(module: str) -> ctypes.CDLL:
    return ctypes.CDLL(sys.modules[module].__file__)


def _watch(module: str) -> None:
    library = _library(module)
    if all(hasattr(library, name) for name in _EXPORTS):
        addresses = (ctypes.cast(library[name], ctypes.c_void_p).value for name in _EXPORTS)
        CPU.primitives["watch_openblas"](*addresses)


def follow_blas_imports() -> None:
    allow = CPU.primitives["allow_blas_loans"]
    os.register_at_fork(before=partial(allow, False), after_in_parent=partial(allow, True))
    atexit.register(allow, False)
    after_import({module: partial(_watch, module) for module in _LINKED_TO_BLAS})


def shorten_blas_spin() -> None:
    """Make their idle threads sleep after about a millisecond, unless the user has chosen a time.

    It ends those threads, as a fork does, so no other thread may be in BLAS.
    """
    libraries = [_library(module) for module in _LINKED_TO_BLAS if module in sys.modules]
    can_restart = all(hasattr(each, name) for each in libraries for name in _RESTART)
    if _SPIN_VARIABLE in os.environ or not can_restart:
        return
    # For the copies that load later too. `os.environ` stays as the program expects it.
    os.putenv(_SPIN_VARIABLE, "21")  # the binary logarithm of the cycles
    for library in libraries:
        for name in _RESTART:
            library[name]()
    CPU.primitives["allow_blas_loans"](False)  # their cores are free for our own threads now
