"""Other libraries' products, called as their users call them, and the floor under them all."""

import importlib.metadata
import os
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

import npsparse
from npsparse._cli.bench.timing import Contender, with_scipy


class Peer(NamedTuple):
    product: Callable[[Any, Any], Contender]
    to_scipy: Callable[[Any], Any]


def mkl_product() -> Callable[[Any, Any], Any] | None:
    """Return MKL's product of sparse or dense operands, or None if it is not installed."""
    try:
        # The wheel puts the library where the loader does not look.
        files = importlib.metadata.files("mkl") or []
        runtime = next(file.locate() for file in files if file.name.startswith("libmkl_rt.so"))
        os.environ.setdefault("MKL_RT", str(runtime))
        import sparse_dot_mkl
    except (ImportError, StopIteration):
        return None
    sparse_dot_mkl.mkl_set_num_threads(npsparse.get_num_threads())
    return sparse_dot_mkl.dot_product_mkl


def _mkl() -> Peer | None:
    multiply = mkl_product()
    if multiply is None:
        return None

    def product(a: Any, b: Any) -> Contender:
        # MKL has no integer product, so its users convert.
        dtype = a.dtype if a.dtype.kind in "fc" else np.float64
        return with_scipy(multiply, a.astype(dtype), b.astype(dtype))

    return Peer(product, lambda result: result)


def _graphblas() -> Peer | None:
    try:
        import graphblas
    except ImportError:
        return None
    graphblas.ss.config["nthreads"] = npsparse.get_num_threads()

    def product(a: Any, b: Any) -> Contender:
        def prepare() -> list[Any]:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)
                return [graphblas.io.from_scipy_sparse(matrix).wait() for matrix in (a, b)]

        return Contender(prepare, lambda x, y: x.mxm(y).new())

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
