"""A drop-in for `scipy.sparse` whose matrices live on an Ascend NPU or on the CPU."""

from importlib.util import find_spec as _find_spec

if _find_spec("npsparse._core") is None:
    raise ImportError(
        f"npsparse was imported from a source tree that is not built ({__path__[0]}). Run "
        "`pip install .` in the folder above it, then start Python from another folder; or run "
        "`scripts/test` there, which builds it in place for .venv-test/bin/python."
    )

from npsparse import blas, ops
from npsparse._cpu import get_num_threads, set_num_threads
from npsparse._devices import (
    asarray,
    asnumpy,
    devices,
    get_device,
    set_device,
    synchronize,
    use_device,
)
from npsparse._profile import HostFallbackError, profile, strict
from npsparse._sparse.classes import (
    coo_array,
    coo_matrix,
    csc_array,
    csc_matrix,
    csr_array,
    csr_matrix,
)

__all__ = [
    "HostFallbackError",
    "asarray",
    "asnumpy",
    "blas",
    "coo_array",
    "coo_matrix",
    "csc_array",
    "csc_matrix",
    "csr_array",
    "csr_matrix",
    "devices",
    "get_device",
    "get_num_threads",
    "ops",
    "profile",
    "set_device",
    "set_num_threads",
    "strict",
    "synchronize",
    "use_device",
]
