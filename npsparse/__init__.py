"""A drop-in for `scipy.sparse` whose matrices live on an Ascend NPU or on the CPU."""

from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec
from typing import Any as _Any

if _find_spec("npsparse._core") is None:
    raise ImportError(
        f"npsparse was imported from a source tree that is not built ({__path__[0]}). Run "
        "`pip install .` in the folder above it, then start Python from another folder; or run "
        "`scripts/test` there, which builds it in place for .venv-test/bin/python."
    )

from scipy.sparse import SparseEfficiencyWarning, SparseWarning, sparray, spmatrix

from npsparse import _compat, blas, ops
from npsparse._accelerate.switch import accelerate
from npsparse._builders.classes import (
    bsr_array,
    bsr_matrix,
    dia_array,
    dia_matrix,
    dok_array,
    dok_matrix,
    lil_array,
    lil_matrix,
)
from npsparse._construct import (
    block_array,
    block_diag,
    bmat,
    diags,
    diags_array,
    expand_dims,
    eye,
    eye_array,
    hstack,
    identity,
    kron,
    kronsum,
    matrix_transpose,
    permute_dims,
    rand,
    random,
    random_array,
    spdiags,
    swapaxes,
    tril,
    triu,
    vstack,
)
from npsparse._construct.extraction import find
from npsparse._construct.index_dtypes import get_index_dtype, safely_cast_index_arrays
from npsparse._files.npz import load_npz, save_npz
from npsparse._interop.anndata_protocol import follow_anndata_import as _follow_anndata_import
from npsparse._interop.dask_protocol import follow_dask_imports as _follow_dask_imports
from npsparse._interop.openblas import follow_blas_imports as _follow_blas_imports
from npsparse._runtime.devices import (
    asarray,
    asnumpy,
    devices,
    get_array_module,
    get_device,
    set_device,
    synchronize,
    use_device,
)
from npsparse._runtime.pool import memory_pool
from npsparse._runtime.profile import HostFallbackError, profile, strict
from npsparse._runtime.streams import Stream, get_stream
from npsparse._runtime.threads import get_num_threads, set_num_threads
from npsparse._sparse.classes import (
    coo_array,
    coo_matrix,
    csc_array,
    csc_matrix,
    csr_array,
    csr_matrix,
)
from npsparse._sparse.predicates import (
    issparse,
    isspmatrix,
    isspmatrix_bsr,
    isspmatrix_coo,
    isspmatrix_csc,
    isspmatrix_csr,
    isspmatrix_dia,
    isspmatrix_dok,
    isspmatrix_lil,
)

__all__ = [
    "HostFallbackError",
    "SparseEfficiencyWarning",
    "SparseWarning",
    "Stream",
    "accelerate",
    "asarray",
    "asnumpy",
    "blas",
    "block_array",
    "block_diag",
    "bmat",
    "bsr_array",
    "bsr_matrix",
    "coo_array",
    "coo_matrix",
    "csc_array",
    "csc_matrix",
    "csgraph",
    "csr_array",
    "csr_matrix",
    "devices",
    "dia_array",
    "dia_matrix",
    "diags",
    "diags_array",
    "dok_array",
    "dok_matrix",
    "expand_dims",
    "eye",
    "eye_array",
    "find",
    "get_array_module",
    "get_device",
    "get_index_dtype",
    "get_num_threads",
    "get_stream",
    "hstack",
    "identity",
    "issparse",
    "isspmatrix",
    "isspmatrix_bsr",
    "isspmatrix_coo",
    "isspmatrix_csc",
    "isspmatrix_csr",
    "isspmatrix_dia",
    "isspmatrix_dok",
    "isspmatrix_lil",
    "kron",
    "kronsum",
    "lil_array",
    "lil_matrix",
    "linalg",
    "load_npz",
    "matrix_transpose",
    "memory_pool",
    "ops",
    "permute_dims",
    "profile",
    "rand",
    "random",
    "random_array",
    "safely_cast_index_arrays",
    "save_npz",
    "set_device",
    "set_num_threads",
    "sparray",
    "spdiags",
    "spmatrix",
    "strict",
    "swapaxes",
    "synchronize",
    "tril",
    "triu",
    "use_device",
    "vstack",
]

_LAZY_MODULES = ("csgraph", "dask", "io", "linalg", "torch")

_compat.publish(__name__)
_follow_anndata_import()
_follow_blas_imports()
_follow_dask_imports()


def __getattr__(name: str) -> _Any:
    if name in _LAZY_MODULES:
        return _import_module(f"npsparse.{name}")
    if name in ("load_ipython_extension", "unload_ipython_extension"):
        return getattr(_import_module("npsparse._accelerate.switch"), name)
    if name == "__version__":
        return _import_module("importlib.metadata").version("npsparse")
    raise AttributeError(f"module 'npsparse' has no attribute {name!r}")


def __dir__() -> list[str]:
    # Not dask and torch: tools that read every listed name would import those libraries.
    return sorted({*globals(), *__all__, "io", "__version__"})
