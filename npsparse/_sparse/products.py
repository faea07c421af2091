"""Matrix products of operands with one or two axes."""

from contextlib import suppress

import numpy as np

from npsparse._primitives import host, products
from npsparse._primitives.structure import Compressed
from npsparse._runtime.arrays import cast, dense_operand, is_dense_matrix, is_scalar
from npsparse._runtime.device import Array, Dense, Device, Shape
from npsparse._runtime.devices import common_device
from npsparse._runtime.dtypes import accumulator, is_half, promote
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse import coordinates
from npsparse._sparse.dense import dense_of
from npsparse._sparse.formats import Operand, issparse, on_device
from npsparse._sparse.inputs import from_shape
from npsparse._sparse.pattern import Ordering
from npsparse._sparse.storage import Sparse
from npsparse._sparse.tensors import batched_matmul

# A plan costs a few products with a vector, and a smaller matrix's time is the call's.
_PRODUCTS_BEFORE_PLAN = 8
_FEWEST_PLANNED_ENTRIES = 1 << 14


def check_inner(left: Shape, right: Shape) -> None:
    inner = right[-2] if len(right) > 1 else right[0]
    if left[-1] != inner:
        raise ValueError(
            f"matmul: dimension mismatch with signature (n,k={left[-1]}),(k={inner},m)->(n,m): "
            f"the shapes are {left} and {right}"
        )


def product_operands(a: object, b: object, beside: Device | None = None) -> tuple[Sparse, Sparse]:
    """Return two sparse matrices that can be multiplied, as ours and on one device."""
    if not (issparse(a) and issparse(b)):
        raise TypeError(f"A and B must be sparse, got {type(a).__name__} and {type(b).__name__}")
    if a.ndim != 2 or b.ndim != 2:
        raise ValueError(f"A and B must have two axes, got shapes {a.shape} and {b.shape}")
    check_inner(a.shape, b.shape)
    device = common_device(*(m for m in (a, b) if isinstance(m, Sparse)), beside=beside)
    return on_device(a, device), on_device(b, device)


def sparse_product(a: Sparse, b: Sparse, format: str, keep_zeros: bool = False) -> Sparse:
    """Return a @ b in `format`, with a's kind of class. Both have two axes."""
    converts = a._format != format or b._format != format
    if converts and coordinates.dwarfs(a._shape[1], a.nnz + b.nnz):
        a, b, _ = without_unused_inner(a, b)
    shape = a._shape[0], b._shape[1]
    dtype = promote(a._stored_.dtype, b._stored_.dtype)
    first, second = a._compress_(format, False), b._compress_(format, False)
    if format == "csc":
        first, second = second, first
    index = first._index_dtype_(second, largest=max(shape))
    arrays = products.spgemm(
        a._device_,
        first._arrays_as_(index, dtype),
        second._arrays_as_(index, dtype),
        second._extents_()[1],
        keep_zeros,
    )
    return a._new_compressed_(format, arrays, shape, Ordering.CANONICAL)


def without_unused_inner(a: Sparse, b: Sparse) -> tuple[Sparse, Sparse, Array]:
    """Renumber the inner axis, so that no conversion needs an indptr as long as it.

    The third result holds the old numbers.
    """
    (rows, a_inner), a_data = a._entries_()
    (b_inner, columns), b_data = b._entries_()
    used, labels = coordinates.relabel(a._device_, np.concatenate([a_inner, b_inner]))
    return (
        a._new_coo_(((rows, labels[: len(rows)]), a_data), (a._shape[0], len(used))),
        b._new_coo_(((labels[len(rows) :], columns), b_data), (len(used), b._shape[1])),
        used,
    )


def in_common_dtype(device: Device, data: Array, x: Array) -> tuple[Array, Array]:
    common = promote(data.dtype, x.dtype)
    # SciPy has no 16-bit floats, and answers in float32 when only x has them.
    dtype = common if is_half(data.dtype) else accumulator(common)
    return cast(device, data, dtype), cast(device, x, dtype)


def _coo_vector_product(a: Sparse, x: Array, transposed: bool) -> Array:
    (rows, columns), data = a._uniform_coords_()[:: -1 if transposed else 1], a._stored_
    if x.dtype != data.dtype:
        data, x = in_common_dtype(a._device_, data, x)
    return products.coo_spmv(a._device_, rows, columns, data, a._shape[int(transposed)], x)


def _vector_plan(a: Sparse, arrays: Compressed) -> object | None:
    """Count a product, and return the plan of a pattern that can no longer change unnoticed."""
    pattern = a._pattern_
    if pattern.exposed:
        pattern.plan = None
        return None
    pattern.products += 1
    # An unsorted one may yet be sorted in place.
    if pattern.products == _PRODUCTS_BEFORE_PLAN and a._ordering_() >= Ordering.SORTED:
        with suppress(MemoryError):
            pattern.plan = host.plan_spmv(arrays, a._extents_()[1])
    return pattern.plan


def dense_product(a: Sparse, x: Array, transposed: bool = False) -> Array:
    """Return a @ x or a.T @ x as a flat row-major array; x has one or two axes."""
    device, format = a._device_, a._format
    if format == "coo":
        if len(a._shape) == 2 and x.shape[1:] in ((), (1,)):
            return _coo_vector_product(a, x, transposed)
        format = "csc" if transposed and len(a._shape) == 2 else "csr"
        arrays = a._grouped_(format)
    else:
        arrays = a._arrays_()
    if x.dtype != arrays[2].dtype:
        data, x = in_common_dtype(device, arrays[2], x)
        arrays = arrays[0], arrays[1], data
    is_csr = format == "csr"
    if len(arrays[2]) >= _FEWEST_PLANNED_ENTRIES and x.ndim == 1 and is_csr != transposed:
        suits = device.is_host and a._format != "coo" and x.dtype.char in "fd"
        if suits and (plan := _vector_plan(a, arrays)):
            return host.planned_spmv(plan, arrays, x)
    multiply = products.spmm if is_csr != transposed else products.spmm_transposed
    return multiply(
        device, arrays, a._shape[-1 if is_csr else 0], x, x.shape[1] if x.ndim > 1 else 1
    )


@retried_with_empty_pool
def times_matrix(a: Sparse, x: Array) -> Dense:
    """Return a @ x, where both have two axes that match, and one dtype."""
    device = a._device_
    return device.public(dense_product(a, device.asarray(x)).reshape(a._shape[0], x.shape[1]))


@retried_with_empty_pool
def matmul(matrix: Sparse, other: Operand, reflected: bool) -> Sparse | Array:
    if type(other) is np.ndarray and not reflected and other.ndim == 2:
        # A small product is short enough for the questions below to show.
        shape, device = matrix._shape, matrix._device_
        if other.shape[:1] == shape[1:] and other.dtype == matrix._stored_.dtype:
            flat = dense_product(matrix, device.asarray(other))
            return device.public(flat.reshape(shape[0], other.shape[1]))
    if issparse(other):
        other = on_device(other, matrix._device_)
        return times_sparse(other, matrix) if reflected else times_sparse(matrix, other)
    if is_scalar(other):
        raise ValueError("Scalar operands are not allowed, use '*' instead")
    x = dense_operand(other, matrix._device_)
    if x is None:
        return NotImplemented
    left, right = (x, matrix) if reflected else (matrix, x)
    if x.ndim > 2 and matrix._format != "coo":
        raise ValueError(
            f"could not interpret dimensions: {matrix._format} multiplies 1-D and 2-D arrays, "
            f"got shape {x.shape}"
        )
    check_inner(left.shape, right.shape)
    if x.ndim > 2 or len(matrix._shape) > 2:
        return batched_matmul(left, right)

    if not reflected:
        result = dense_product(matrix, x).reshape(matrix._shape[:-1] + x.shape[1:])
    elif len(matrix._shape) == 1:
        result = dense_product(matrix, x.T).reshape(x.shape[:-1])
    else:
        result = dense_product(matrix, x.T, True).reshape(matrix._shape[1:] + x.shape[:-1]).T
    if result.ndim == 0:
        return result[()]
    return matrix._device_.public(result, is_dense_matrix(other) and not matrix._is_array_)


def times_sparse(matrix: Sparse, other: Sparse) -> Sparse | Dense:
    left, right = matrix._shape, other._shape
    check_inner(left, right)
    format = "csc" if matrix._format == "csc" else "csr"
    if len(left) == 2 == len(right):
        return sparse_product(matrix, other, format)
    if len(left) > 2 or len(right) > 2:
        return batched_matmul(matrix, other)
    a = matrix if len(left) == 2 else matrix.reshape(1, left[0])
    b = other if len(right) == 2 else other.reshape(right[0], 1)
    product = sparse_product(a, b, format)
    shape = left[:-1] + right[1:]
    if not shape:
        return matrix._device_.public(dense_of(product).reshape(()))
    if product.nnz == 0 and len(shape) in matrix._class_for_(format)._allowed_ndim_:
        return from_shape(product, shape, product.dtype)
    return product.reshape(shape)
