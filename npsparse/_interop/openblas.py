"""Showing `cpu` the OpenBLAS of NumPy and of SciPy, whose threads it uses while they spin."""

import atexit
import ctypes
import os
import sys
from functools import partial

from npsparse._interop.extras import after_import
from npsparse._runtime.cpu import CPU

_LINKED_TO_BLAS = "numpy.linalg._umath_linalg", "scipy.linalg.cython_blas"
_EXPORTS = "gotoblas_pthread", "blas_cpu_number", "blas_server_avail"


def _watch(module: str) -> None:
    library = ctypes.CDLL(sys.modules[module].__file__)
    if all(hasattr(library, name) for name in _EXPORTS):
        addresses = (ctypes.cast(library[name], ctypes.c_void_p).value for name in _EXPORTS)
        CPU.primitives["watch_openblas"](*addresses)


def follow_blas_imports() -> None:
    allow = CPU.primitives["allow_blas_loans"]
    os.register_at_fork(before=partial(allow, False), after_in_parent=partial(allow, True))
    atexit.register(allow, False)
    after_import({module: partial(_watch, module) for module in _LINKED_TO_BLAS})
