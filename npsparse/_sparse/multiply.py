"""The elementwise product, with broadcasting."""

import numpy as np

from npsparse._primitives import structure
from npsparse._runtime.arrays import cast, dense_operand, is_dense_matrix, is_scalar
from npsparse._runtime.device import Array, Dense, Shape
from npsparse._runtime.dtypes import promote
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse import coordinates
from npsparse._sparse.combining import merge
from npsparse._sparse.dense import dense_of
from npsparse._sparse.elementwise import scaled
from npsparse._sparse.formats import Operand, issparse, on_device
from npsparse._sparse.lookup import values_at
from npsparse._sparse.products import sparse_product
from npsparse._sparse.storage import Sparse


def _broadcast_shape(a: Shape, b: Shape) -> Shape:
    ndim = max(len(a), len(b))
    pairs = list(zip((1,) * (ndim - len(a)) + a, (1,) * (ndim - len(b)) + b, strict=True))
    if any(m != n and 1 not in (m, n) for m, n in pairs):
        raise ValueError(f"inconsistent shapes {a} and {b}")
    return tuple(n if m == 1 else m for m, n in pairs)


def _scaled_by_line(matrix: Sparse, line: Sparse) -> Sparse:
    """Multiply a compressed matrix by a sparse row or column, without making that dense."""
    device = matrix._device_
    dtype = promote(matrix.dtype, line.dtype)
    matrix = matrix._cast_(dtype)._canonical_()
    coords, data = matrix._entries_()
    along = coords[-1] if line._shape_as_2d[0] == 1 else coords[0]
    row = line.reshape(1, -1).tocsr()
    factors = values_at(row, device.zeros(len(along), along.dtype), along)
    return matrix._with_data(data * cast(device, factors, dtype))._without_zeros_()


@retried_with_empty_pool
def multiply(matrix: Sparse, other: Operand) -> Sparse | Dense:
    if issparse(other):
        return _multiply_sparse(matrix, on_device(other, matrix._device_))
    if is_scalar(other):
        return scaled(matrix, other)
    dense = dense_operand(other, matrix._device_)
    if dense is None:
        return NotImplemented
    return _multiply_dense(matrix, dense, is_dense_matrix(other))


def _refuse_broadcasting(matrix: Sparse, shape: Shape) -> None:
    if matrix._shape != shape:
        raise ValueError(
            f"inconsistent shapes {matrix._shape} and {shape}: "
            ">2D multiply() does not yet support broadcasting"
        )


def _multiply_sparse(matrix: Sparse, other: Sparse) -> Sparse:
    if matrix._shape == other._shape:
        return merge("multiply", matrix, other)
    if max(matrix.ndim, other.ndim) > 2:
        _refuse_broadcasting(matrix, other._shape)
    shape = _broadcast_shape(matrix._shape, other._shape)
    ours = matrix._compressed_()
    (rows, columns), (their_rows, their_columns) = matrix._shape_as_2d, other._shape_as_2d
    # The result's format and kind follow the same operand as in SciPy.
    if their_rows == their_columns == 1:
        product = scaled(ours, dense_of(other).reshape(())[()])
    elif rows == columns == 1:
        product = scaled(other, dense_of(ours).reshape(())[()])
    elif rows == their_columns == 1:
        column = other._compressed_()
        product = sparse_product(column, ours.reshape(1, columns), column._format)
    elif columns == their_rows == 1:
        product = sparse_product(ours, other.reshape(1, their_columns), ours._format)
    elif their_rows == 1:
        product = _scaled_by_line(ours, other)
    elif rows == 1:
        product = _scaled_by_line(other._compressed_(), ours)
    elif their_columns == 1:
        product = _scaled_by_line(ours.tocsr(), other)
    else:
        product = _scaled_by_line(other.tocsr()._view_(matrix._class_for_("csr")), ours)
    return product.reshape(shape)


def _multiply_dense(matrix: Sparse, dense: Array, is_matrix: bool) -> Sparse | Dense:
    device = matrix._device_
    if matrix.ndim > 2:
        _refuse_broadcasting(matrix, dense.shape)
        coords, data = matrix._entries_()
        return matrix._with_data(data * dense[coords])
    shape = _broadcast_shape(matrix._shape, dense.shape)
    if dense.ndim > 2:
        return device.public(dense_of(matrix) * dense)
    if dense.size == 1:
        return scaled(matrix._compressed_(), dense.reshape(())[()]).reshape(shape)
    if matrix._shape_as_2d == (1, 1):
        return device.public(dense_of(matrix) * dense, is_matrix)

    is_tall = matrix._format == "coo" and matrix.ndim == 2 and not matrix._suits_rows_()
    ours = matrix._canonical_() if is_tall else matrix._compressed_()
    dtype = promote(matrix.dtype, dense.dtype)
    # The kernel takes packed factors of the result's dtype; a few are cheaper picked out.
    is_ready = dense.dtype == dtype and dense.flags.c_contiguous
    is_cheap = is_ready or not coordinates.dwarfs(dense.size, ours.nnz)
    if shape == matrix._shape and is_cheap and not is_tall:
        rows, columns = dense.shape if dense.ndim == 2 else (1, dense.size)
        factors = cast(device, dense, dtype).reshape(-1)
        strides = (columns if rows > 1 else 0, 1 if columns > 1 else 0)
        arrays = ours._arrays_as_(ours._index_dtype_(), dtype)
        product = ours.tocoo(copy=False)
        product._stored_ = structure.scale(device, arrays, factors, *ours._swap(strides))
        return product
    coords, data = coordinates.broadcast(device, ours._entries_(), matrix._shape, shape)
    factors = cast(device, np.broadcast_to(dense, shape)[coords], dtype)
    return matrix._new_coo_((tuple(coord.copy() for coord in coords), data * factors), shape)
