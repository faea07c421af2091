"""The fused operators for modelled.py and counters.py, each beside its composition in SciPy."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

import npsparse as sp

K = 10
DENSE_COLUMNS = 1024


class Fused(NamedTuple):
    ours: Callable[..., Any]
    on_host: Callable[..., Any]
    #: Given a csr matrix, and either dense lines for its columns or a second matrix.
    operands: Callable[[Any, Any], list[Any]]


def row_of_each(a: Any) -> np.ndarray:
    return np.repeat(np.arange(a.shape[0]), np.diff(a.indptr))


def of_rows(ufunc: np.ufunc, a: Any, values: np.ndarray) -> np.ndarray:
    result, has_entries = np.zeros(a.shape[0], values.dtype), np.diff(a.indptr) > 0
    result[has_entries] = ufunc.reduceat(values, a.indptr[:-1][has_entries])
    return result


def with_data(a: Any, data: np.ndarray) -> Any:
    return scipy.sparse.csr_matrix((data, a.indices, a.indptr), a.shape)


def mean_product(a: Any, x: np.ndarray) -> np.ndarray:
    return a @ x / np.maximum(np.diff(a.indptr), 1).astype(a.dtype)[:, None]


def max_product(a: Any, x: np.ndarray) -> np.ndarray:
    return np.stack([of_rows(np.maximum, a, a.data * line[a.indices]) for line in x.T.copy()], 1)


def sddmm(a: Any, x: np.ndarray, y: np.ndarray) -> Any:
    parts = (np.array_split(index, a.nnz // 4096 + 1) for index in (row_of_each(a), a.indices))
    lines = np.ascontiguousarray(y.T)
    sums = [np.einsum("ij,ij->i", x[i], lines[j]) for i, j in zip(*parts, strict=True)]
    return with_data(a, np.concatenate(sums))


def softmax(a: Any) -> Any:
    rows = row_of_each(a)
    powers = np.exp(a.data - of_rows(np.maximum, a, a.data)[rows])
    return with_data(a, powers / of_rows(np.add, a, powers)[rows])


def mean_var(a: Any, axis: int) -> np.ndarray:
    mean, of_squares = (np.ravel(m.mean(axis)) for m in (a, with_data(a, a.data**2)))
    return np.stack([mean, of_squares - mean**2])


def topk(a: Any) -> Any:
    """For positive float32 values, whose bits are in their order."""
    rows = row_of_each(a)
    order = np.argsort((rows << 32) - a.data.view(np.int32))
    kept = np.sort(order[np.arange(a.nnz) - a.indptr[rows] < K])
    indptr = np.searchsorted(kept, a.indptr).astype(a.indptr.dtype)
    return scipy.sparse.csr_matrix((a.data[kept], a.indices[kept], indptr), a.shape)


def folded(b: Any) -> Any:
    """Return `b` with so few columns that a dense product has room."""
    arrays = b.data.copy(), b.indices % DENSE_COLUMNS, b.indptr.copy()
    narrow = scipy.sparse.csr_matrix(arrays, (b.shape[0], DENSE_COLUMNS))
    narrow.sum_duplicates()
    return narrow


def both(a: Any, other: Any) -> list[Any]:
    return [a, other]


def alone(a: Any, _: Any) -> list[Any]:
    return [a]


WITH_LINES = {
    "spmm-mean": Fused(partial(sp.ops.matmul, reduce="mean"), mean_product, both),
    "spmm-max": Fused(partial(sp.ops.matmul, reduce="max"), max_product, both),
    "sddmm": Fused(
        lambda a, x, lines: sp.ops.sddmm(a, x, lines.T),
        lambda a, x, lines: sddmm(a, x, lines.T),
        lambda a, lines: [a, np.resize(lines, (a.shape[0], lines.shape[1])), lines],
    ),
    "softmax": Fused(sp.ops.softmax, softmax, alone),
    "topk": Fused(partial(sp.ops.topk, k=K), topk, alone),
    "row-mean-var": Fused(partial(sp.ops.mean_var, axis=1), partial(mean_var, axis=1), alone),
    "column-mean-var": Fused(partial(sp.ops.mean_var, axis=0), partial(mean_var, axis=0), alone),
}
WITH_A_MATRIX = {
    "dense-product": Fused(
        partial(sp.ops.matmul, dense=True),
        lambda a, b: (a @ b).toarray(),
        lambda a, b: [a, folded(b)],
    ),
    "masked-product": Fused(
        sp.ops.masked_matmul,
        lambda a, b, mask: (a @ b).multiply(mask),
        lambda a, b: [a, b, a.sign()],
    ),
    "topk-product": Fused(partial(sp.ops.topk_matmul, k=K), lambda a, b: topk(a @ b), both),
}
