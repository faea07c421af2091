"""The elementwise product, with broadcasting."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from npsparse._primitives import structure
from npsparse._runtime.arrays import cast, dense_operand, is_dense_matrix, is_scalar
from npsparse._runtime.device import Array, Shape
from npsparse._runtime.dtypes import promote
from npsparse._sparse import coordinates
from npsparse._sparse.combining import merge
from npsparse._sparse.lookup import values_at
from npsparse._sparse.products import sparse_product
from npsparse._sparse.storage import Sparse, SparseBase, on_device


def _broadcast_shape(a: Shape, b: Shape) -> Shape:
    ndim = max(len(a), len(b))
    pairs = list(zip((1,) * (ndim - len(a)) + a, (1,) * (ndim - len(b)) + b, strict=True))
    if any(m != n and 1 not in (m, n) for m, n in pairs):
        raise ValueError(f"inconsistent shapes {a} and {b}")
    return tuple(n if m == 1 else m for m, n in pairs)


def _scaled_by_line(matrix: Sparse, line: Sparse) -> Sparse:
    """Multiply a compressed matrix by a sparse row or column, without making that dense."""
    device = matrix._device
    dtype = promote(matrix.dtype, line.dtype)
    matrix = matrix._cast(dtype)._canonical()
    coords, data = matrix._entries()
    along = coords[-1] if line._shape_as_2d[0] == 1 else coords[0]
    row = line.reshape(1, -1).tocsr()
    factors = values_at(row, device.zeros(len(along), along.dtype), along)
    return matrix._with_data(data * cast(device, factors, dtype))._without_zeros()


class Multiply(SparseBase):
    def multiply(self: Sparse, other: Any) -> Any:
        """Return the elementwise product with a scalar, a dense array or a sparse one.

        Up to two axes, either operand may be a row or a column that is repeated.
        """
        if issparse(other):
            return self._multiply_sparse(on_device(other, self._device))
        if is_scalar(other):
            return self._scaled(other)
        dense = dense_operand(other, self._device)
        if dense is None:
            return NotImplemented
        return self._multiply_dense(dense, is_dense_matrix(other))

    def _refuse_broadcasting(self, shape: Shape) -> None:
        if self._shape != shape:
            raise ValueError(
                f"inconsistent shapes {self._shape} and {shape}: "
                ">2D multiply() does not yet support broadcasting"
            )

    def _multiply_sparse(self: Sparse, other: Sparse) -> Sparse:
        if self._shape == other._shape:
            return merge("multiply", self, other)
        if max(self.ndim, other.ndim) > 2:
            self._refuse_broadcasting(other._shape)
        shape = _broadcast_shape(self._shape, other._shape)
        ours = self._compressed()
        (rows, columns), (their_rows, their_columns) = self._shape_as_2d, other._shape_as_2d
        # The result's format and kind follow the same operand as in SciPy.
        if their_rows == their_columns == 1:
            product = ours._scaled(other._dense().reshape(())[()])
        elif rows == columns == 1:
            product = other._scaled(ours._dense().reshape(())[()])
        elif rows == their_columns == 1:
            column = other._compressed()
            product = sparse_product(column, ours.reshape(1, columns), column._format)
        elif columns == their_rows == 1:
            product = sparse_product(ours, other.reshape(1, their_columns), ours._format)
        elif their_rows == 1:
            product = _scaled_by_line(ours, other)
        elif rows == 1:
            product = _scaled_by_line(other._compressed(), ours)
        elif their_columns == 1:
            product = _scaled_by_line(ours.tocsr(), other)
        else:
            product = _scaled_by_line(self._class_for("csr")(other), ours)
        return product.reshape(shape)

    def _multiply_dense(self: Sparse, dense: Array, is_matrix: bool) -> Any:
        device = self._device
        if self.ndim > 2:
            self._refuse_broadcasting(dense.shape)
            coords, data = self._entries()
            return self._with_data(data * dense[coords])
        shape = _broadcast_shape(self._shape, dense.shape)
        if dense.ndim > 2:
            return device.public(self._dense() * dense)
        if dense.size == 1:
            return self._compressed()._scaled(dense.reshape(())[()]).reshape(shape)
        if self._shape_as_2d == (1, 1):
            return device.public(self._dense() * dense, is_matrix)

        is_tall = self._format == "coo" and self.ndim == 2 and not self._suits_rows()
        ours = self._canonical() if is_tall else self._compressed()
        dtype = promote(self.dtype, dense.dtype)
        # The kernel takes packed factors of the result's dtype; a few are cheaper picked out.
        is_ready = dense.dtype == dtype and dense.flags.c_contiguous
        is_cheap = is_ready or not coordinates.dwarfs(dense.size, ours.nnz)
        if shape == self._shape and is_cheap and not is_tall:
            rows, columns = dense.shape if dense.ndim == 2 else (1, dense.size)
            factors = cast(device, dense, dtype).reshape(-1)
            strides = (columns if rows > 1 else 0, 1 if columns > 1 else 0)
            arrays = ours._arrays_as(ours._index_dtype(), dtype)
            product = ours.tocoo(copy=False)
            product._stored = structure.scale(device, arrays, factors, *ours._swap(strides))
            return product
        coords, data = coordinates.broadcast(device, ours._entries(), self._shape, shape)
        factors = cast(device, np.broadcast_to(dense, shape)[coords], dtype)
        return self._new_coo((tuple(coord.copy() for coord in coords), data * factors), shape)
