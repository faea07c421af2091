"""The fused products: `matmul`, `masked_matmul`, `topk_matmul` and `sddmm`."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from npsparse._primitives import fused
from npsparse._primitives.fused import RowReduction
from npsparse._primitives.structure import Compressed
from npsparse._runtime.arrays import is_dense, is_dense_matrix, may_alias
from npsparse._runtime.device import Array, Dense, Device, DType, Shape
from npsparse._runtime.devices import device_of
from npsparse._runtime.dtypes import accumulator, is_half, promote
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse import coordinates
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import Operand, SparseOperand, issparse
from npsparse._sparse.inputs import from_shape
from npsparse._sparse.pattern import Ordering
from npsparse._sparse.products import (
    check_inner,
    dense_product,
    sparse_product,
    without_unused_inner,
)
from npsparse.ops._operands import (
    by_rows,
    canonical_csr,
    check_count,
    dense_array,
    device_for,
    inexact,
    require_real,
    sparse_matrix,
    threshold_as,
)


def check_reduce(reduce: str) -> None:
    if reduce not in get_args(RowReduction):
        raise ValueError(f"reduce must be 'sum', 'mean', 'max' or 'min', got {reduce!r}")


def _factors(A: object, B: object, device: Device) -> tuple[Sparse, Sparse]:
    """Return both as csr."""
    a, b = sparse_matrix(A, "A", device), sparse_matrix(B, "B", device)
    check_inner(a._shape, b._shape)
    converts = a._format != "csr" or b._format != "csr"
    if converts and coordinates.dwarfs(a._shape[1], a.nnz + b.nnz):
        a, b, _ = without_unused_inner(a, b)
    return a._compress_("csr", False), b._compress_("csr", False)


def _arrays_of(a: Sparse, b: Sparse, *others: Sparse) -> tuple[Compressed, Compressed]:
    index, dtype = a._index_dtype_(b, *others, largest=b._shape[1]), promote(a.dtype, b.dtype)
    return a._arrays_as_(index, dtype), b._arrays_as_(index, dtype)


def _memory_of(operand: object) -> list[Array]:
    """Return the arrays that hold an operand, without noting them as handed out."""
    if isinstance(operand, Sparse):
        if operand._format == "coo":
            return [operand._stored_, *operand._coords_]
        return [operand._stored_, operand._pattern_.indptr, operand._pattern_.indices]
    if not issparse(operand):
        return [operand if is_dense(operand) else np.asarray(operand)]
    held = vars(getattr(operand, "_scipy_", operand)).values()  # SciPy's, or a builder's contents
    parts = (part for each in held for part in (each if isinstance(each, tuple) else [each]))
    return list(filter(is_dense, parts))


def _check_out(out: object, shape: Shape, dtype: DType, *operands: object) -> None:
    if not is_dense(out):
        raise ValueError(f"out must be a dense array, got {type(out).__name__}")
    if out.shape != shape or out.dtype != dtype:
        raise ValueError(
            f"out must have the product's shape {shape} and dtype {dtype}, "
            f"got {out.shape} and {out.dtype}"
        )
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    if (
        any(step == 0 and length > 1 for step, length in zip(out.strides, shape, strict=True))
        and out.size
    ):
        raise ValueError("out must not overlap itself, as a broadcast array does")
    if any(np.shares_memory(out, part) for x in operands for part in _memory_of(x)):
        raise ValueError("out must not overlap an operand")


def _copied_to(out: Array | None, result: Array, device: Device) -> Array:
    if out is not None:
        out[...] = result if device_of(out) is device else device.to_host(result)
    return result


@contextmanager
def _filling(out: Array | None, device: Device, shape: Shape, dtype: DType) -> Iterator[Array]:
    """Yield a row-major array for a kernel to fill: `out`, or one that is then copied to it."""
    if out is not None and may_alias(out, device) and out.flags.c_contiguous and out.flags.aligned:
        yield device.asarray(out)
        return
    result = device.empty(shape, dtype)
    yield result
    _copied_to(out, result, device)


def _dense_dtype(sparse: DType, dense: DType) -> DType:
    """Return the dtype of `@` between the two."""
    common = promote(sparse, dense)
    return common if is_half(sparse) else accumulator(common)


def _sparse_times_sparse(A: object, B: object, device: Device, out: Array | None) -> Array:
    a, b = _factors(A, B, device)
    shape, dtype = (a._shape[0], b._shape[1]), promote(a.dtype, b.dtype)
    if out is not None:
        _check_out(out, shape, dtype, A, B)
        a._ordering_(), b._ordering_()  # so that a fault is raised before anything is written
    with _filling(out, device, shape, dtype) as result:
        fused.dense_spgemm(device, *_arrays_of(a, b), shape[1], result)
    return result


def _sparse_times_dense(
    A: object, B: object, device: Device, out: Array | None, reduce: RowReduction
) -> Array:
    a, x = sparse_matrix(A, "A", device), dense_array(B, "B", device, (1, 2))
    check_inner(a._shape, x.shape)
    shape, dtype = a._shape[:1] + x.shape[1:], _dense_dtype(a.dtype, x.dtype)
    if reduce == "mean":
        dtype = inexact(dtype)
    if out is not None:
        _check_out(out, shape, dtype, A, B)
        a._index_arrays_()  # so that a fault is raised before anything is written
    if reduce == "sum" and (out is None or a._format != "csr"):
        return _copied_to(out, dense_product(a, x).reshape(shape), device)
    rows = a if reduce == "sum" else a._compress_("csr", False)._without_duplicates_()
    arrays, width = rows._arrays_as_(rows._index_dtype_(), dtype), math.prod(x.shape[1:])
    with _filling(out, device, shape, dtype) as result:
        fused.spmm_reduce(device, arrays, len(x), by_rows(device, x, dtype), width, reduce, result)
    return result


def _dense_times_sparse(A: object, B: object, device: Device, out: Array | None) -> Array:
    x, b = dense_array(A, "A", device, (1, 2)), sparse_matrix(B, "B", device)
    check_inner(x.shape, b._shape)
    shape, dtype = x.shape[:-1] + b._shape[1:], _dense_dtype(b.dtype, x.dtype)
    if out is not None:
        _check_out(out, shape, dtype, A, B)
        b._index_arrays_()
    return _copied_to(out, dense_product(b, x.T, True).reshape(shape[::-1]).T, device)


@retried_with_empty_pool
def matmul(
    A: Operand,
    B: Operand,
    *,
    out: Array | None = None,
    dense: bool = False,
    reduce: RowReduction = "sum",
) -> Sparse | Dense:
    """Return `A @ B`, written to `out`, made dense at once, or reduced in another way.

    Parameters
    ----------
    A, B : sparse matrix or array_like
        At least one is sparse. A dense one has one or two axes.
    out : ndarray, optional
        Overwritten with the dense result, whose shape and dtype it has. It overlaps no operand.
    dense : bool
        Whether the product of two sparse matrices goes straight into a dense array.
    reduce : {"sum", "mean", "max", "min"}
        For a dense `B`, how `A[i, j] * B[j]` is combined over row i's stored entries, zeros
        included and duplicates summed. An empty row gives 0, and a NaN spreads.

    Returns
    -------
    ndarray or csr
        Sorted csr if both are sparse and neither `dense` nor `out` is given.

    Raises
    ------
    ValueError
        For a bad shape, `out` or `reduce`, or invalid indices, before anything is written.
    TypeError
        If neither operand is sparse.

    Examples
    --------
    >>> import npsparse as sp
    >>> A = sp.csr_array([[1.0, 1.0], [0.0, 0.0]])
    >>> sp.ops.matmul(A, [[1.0, 5.0], [3.0, 2.0]], reduce="max").tolist()
    [[3.0, 5.0], [0.0, 0.0]]
    """
    check_reduce(reduce)
    device = device_for(A, B, out)
    if not issparse(B):
        result = _sparse_times_dense(A, B, device, out, reduce)
    elif reduce != "sum":
        raise ValueError(f"reduce={reduce!r} needs a sparse A and a dense B, but B is sparse")
    elif not issparse(A):
        result = _dense_times_sparse(A, B, device, out)
    elif dense or out is not None:
        result = _sparse_times_sparse(A, B, device, out)
    else:
        return sparse_product(*_factors(A, B, device), "csr")
    if out is not None:
        return out  # type: ignore[return-value]  # the caller's own array
    has_matrix = is_dense_matrix(A) or is_dense_matrix(B)
    return device.public(
        result, has_matrix and not any(getattr(x, "_is_array_", 0) for x in (A, B))
    )


@retried_with_empty_pool
def masked_matmul(
    A: SparseOperand, B: SparseOperand, mask: SparseOperand, *, complement: bool = False
) -> Sparse:
    """Return the entries of `A @ B` at the positions that `mask` stores, never holding the rest.

    Parameters
    ----------
    A, B : sparse matrix
        The factors.
    mask : sparse matrix
        Of the product's shape. Its values are ignored, so a stored zero counts.
    complement : bool
        Whether to keep the entries outside those positions instead.

    Returns
    -------
    csr
        Sorted, with the values of `A @ B`. As there, a sum of zero is not stored.

    Raises
    ------
    ValueError
        If the shapes do not match.
    TypeError
        If an operand is not sparse.

    Examples
    --------
    >>> import npsparse as sp
    >>> lower = sp.csr_array([[0, 0, 0], [1, 0, 0], [1, 1, 0]])
    >>> int(sp.ops.masked_matmul(lower, lower, lower).sum())  # triangles
    1
    """
    device = device_for(A, B, mask)
    (a, b), chosen = _factors(A, B, device), sparse_matrix(mask, "mask", device)
    shape = a._shape[0], b._shape[1]
    if chosen._shape != shape:
        raise ValueError(f"mask must have the product's shape {shape}, got {chosen._shape}")
    chosen = canonical_csr(chosen)
    left, right = _arrays_of(a, b, chosen)
    positions = chosen._arrays_as_(left[0].dtype, chosen.dtype)[:2]
    arrays = fused.masked_spgemm(device, left, right, shape[1], positions, bool(complement))
    return a._new_compressed_("csr", arrays, shape, Ordering.CANONICAL)


@retried_with_empty_pool
def topk_matmul(
    A: SparseOperand, B: SparseOperand, k: int, *, threshold: float | None = None
) -> Sparse:
    """Return `topk(A @ B, k, threshold=threshold)`, never holding the whole product.

    Parameters
    ----------
    A, B : sparse matrix
        With real values.
    k : int
        The most to keep in a row.
    threshold : float, optional
        As for `topk`.

    Returns
    -------
    csr
        Sorted. A sum of zero is not stored in `A @ B`, and so is never kept.

    Raises
    ------
    ValueError
        If the shapes do not match, `k` is negative or `threshold` is NaN.
    TypeError
        If an operand is dense or complex, or `k` is not an integer.

    Examples
    --------
    >>> import npsparse as sp
    >>> A = sp.csr_array([[1, 2], [0, 3]])
    >>> sp.ops.topk_matmul(A, A.T, 1).toarray().tolist()
    [[0, 6], [0, 9]]
    """
    device, k = device_for(A, B), check_count(k, "k")
    a, b = _factors(A, B, device)
    shape, dtype = (a._shape[0], b._shape[1]), promote(a.dtype, b.dtype)
    require_real(dtype, "topk_matmul")
    k, least = min(k, shape[1]), threshold_as(threshold, dtype)
    if k == 0:
        return from_shape(a, shape, dtype)
    arrays = fused.topk_spgemm(device, *_arrays_of(a, b), shape[1], k, least)
    return a._new_compressed_("csr", arrays, shape, Ordering.CANONICAL)


@retried_with_empty_pool
def sddmm(pattern: SparseOperand, X: ArrayLike, Y: ArrayLike) -> Sparse:
    """Return the dense product `X @ Y` at the positions that `pattern` stores.

    Parameters
    ----------
    pattern : sparse matrix
        Of the product's shape. Its values are ignored, and a repeated position counts once.
    X, Y : array_like
        With two axes, in any memory order. X by rows and Y by columns need no copy.

    Returns
    -------
    csr
        Sorted, with every one of those positions, also where the value is zero. Integers give
        float64.

    Raises
    ------
    ValueError
        If the shapes do not match.
    TypeError
        If `pattern` is dense, or `X` or `Y` is sparse.

    Examples
    --------
    >>> import npsparse as sp
    >>> sp.ops.sddmm(sp.eye_array(2), [[1.0], [2.0]], [[3.0, 4.0]]).toarray().tolist()
    [[3.0, 0.0], [0.0, 8.0]]
    """
    device = device_for(pattern, X, Y)
    chosen = sparse_matrix(pattern, "pattern", device)
    x, y = dense_array(X, "X", device, (2,)), dense_array(Y, "Y", device, (2,))
    check_inner(x.shape, y.shape)
    if chosen._shape != (shape := (len(x), y.shape[1])):
        raise ValueError(f"pattern must have the product's shape {shape}, got {chosen._shape}")
    chosen, dtype = canonical_csr(chosen), inexact(promote(x.dtype, y.dtype))
    x, y = by_rows(device, x, dtype), by_rows(device, y.T, dtype)
    data = fused.sddmm(device, chosen._arrays_()[:2], len(y), x, y, x.shape[1])
    return chosen._with_data(data)
