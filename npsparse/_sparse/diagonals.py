"""Reading and writing diagonals."""

import operator
from typing import Any

import numpy as np

from npsparse._runtime.arrays import copy_of, total
from npsparse._runtime.device import Array
from npsparse._runtime.devices import common_device
from npsparse._runtime.dtypes import index_dtype, is_half
from npsparse._sparse import coordinates
from npsparse._sparse.storage import Sparse, SparseBase


class Diagonals(SparseBase):
    def _diagonal_length(self, k: int) -> int:
        if len(self._shape) != 2:
            raise ValueError(f"a diagonal requires two dimensions, but the shape is {self._shape}")
        rows, columns = self._shape
        return max(min(rows + min(k, 0), columns - max(k, 0)), 0)

    def _diagonal_coords(self, k: int, length: int) -> tuple[Array, Array]:
        row, column, dtype = max(-k, 0), max(k, 0), index_dtype(max(self._shape))
        arange = self._device.arange
        return arange(row, row + length, dtype=dtype), arange(column, column + length, dtype=dtype)

    def diagonal(self: Sparse, k: int = 0) -> Any:
        """Return the elements (i, i + k) as a dense array."""
        k = operator.index(k)
        length = self._diagonal_length(k)
        if length == 0:
            return self._device.public(self._device.empty(0, self.dtype))
        return self._device.public(self._diagonal(*self._diagonal_coords(k, length)))

    def trace(self: Sparse, offset: int = 0) -> Any:
        """Return the sum of the elements (i, i + offset)."""
        length = self._diagonal_length(operator.index(offset))
        if self._format == "coo" and coordinates.dwarfs(length, self.nnz):
            (rows, columns), data = self._canonical()._entries()
            diagonal = data[columns - rows == offset]
        else:
            diagonal = self.diagonal(offset)
        return total(diagonal) if is_half(self.dtype) else diagonal.sum()

    def setdiag(self: Sparse, values: Any, k: int = 0) -> None:
        """Set the elements (i, i + k) to a scalar, or as many of them as `values` has."""
        k = operator.index(k)
        length = self._diagonal_length(k)
        if k != 0 and not -self._shape[0] < k < self._shape[1]:
            raise ValueError(f"k exceeds array dimensions: {k} for shape {self._shape}")
        device = common_device(values, beside=self._device)
        given = device.asarray(values, self.dtype)
        if given.ndim:
            length = min(length, len(given))
            given = given[:length].reshape(-1)
        if length:
            data = copy_of(device, np.broadcast_to(given, (length,)))
            self._set_diagonal(*self._diagonal_coords(k, length), data)
