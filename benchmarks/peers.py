"""Other libraries' products, called as their users call them, and the floor under them all."""

import importlib.metadata
import os
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

import npsparse
from npsparse._cli.bench.timing import Contender, with_scipy


class Peer(NamedTuple):
    product: Callable[[Any, Any], Contender]
    to_scipy: Callable[[Any], Any]


def mkl_runtime() -> str | None:
    """Return the library's path, since the wheel puts it where the loader does not look."""
    try:
        files = importlib.metadata.files("mkl") or []
    except ImportError:
        return None
    return next((str(f.locate()) for f in files if f.name.startswith("libmkl_rt.so")), None)


def mkl_library() -> ModuleType | None:
    """Return sparse_dot_mkl, on as many threads as we have, if it is installed."""
    if not (runtime := mkl_runtime()):
        return None
    os.environ.setdefault("MKL_RT", runtime)
    try:
        import sparse_dot_mkl
    except ImportError:
        return None
    sparse_dot_mkl.mkl_set_num_threads(npsparse.get_num_threads())
    return sparse_dot_mkl


def _mkl() -> Peer | None:
    if not (mkl := mkl_library()):
        return None

    def product(a: Any, b: Any) -> Contender:
        # MKL has no integer product, so its users convert.
        dtype = a.dtype if a.dtype.kind in "fc" else np.float64
        return with_scipy(mkl.dot_product_mkl, a.astype(dtype), b.astype(dtype))

    return Peer(product, lambda result: result)


def graphblas_library() -> ModuleType | None:
    """Return python-graphblas, on as many threads as we have, if it is installed."""
    try:
        import graphblas
    except ImportError:
        return None
    graphblas.ss.config["nthreads"] = npsparse.get_num_threads()
    return graphblas


def to_graphblas(*matrices: Any) -> list[Any]:
    import graphblas

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        return [graphblas.io.from_scipy_sparse(matrix).wait() for matrix in matrices]


def _graphblas() -> Peer | None:
    if not (graphblas := graphblas_library()):
        return None

    def product(a: Any, b: Any) -> Contender:
        return Contender(lambda: to_graphblas(a, b), lambda x, y: x.mxm(y).new())

    return Peer(product, lambda result: graphblas.io.to_scipy_sparse(result, "csr"))


def installed_peers() -> dict[str, Peer]:
    found = {"MKL": _mkl(), "GraphBLAS": _graphblas()}
    for name in found:
        if found[name] is None:
            print(f"{name} is left out: it is not installed (pip install '.[bench]')")
    return {name: peer for name, peer in found.items() if peer}


def floors(a: Any, b: Any, result_bytes: int) -> list[Contender]:
    """Return ways, on one thread and on all, to read both operands and write a result once."""
    arrays = [array for m in (a, b) for array in (m.indptr, m.indices, m.data)]
    read = np.concatenate([array.view(np.uint8) for array in arrays])
    written = np.ones(result_bytes, np.uint8)
    threads = npsparse.get_num_threads()
    pool = ThreadPoolExecutor(threads)
    shares = np.array_split(read, threads), np.array_split(written, threads)

    def touch(source: np.ndarray, target: np.ndarray) -> None:
        target.fill(source.max(initial=0))

    return [
        Contender(lambda: (read, written), touch),
        Contender(lambda: shares, lambda *parts: list(pool.map(touch, *parts))),
    ]
