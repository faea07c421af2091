"""Reading and writing diagonals."""

import operator

import numpy as np
from numpy.typing import ArrayLike

from npsparse._primitives import host
from npsparse._runtime.arrays import copy_of, total
from npsparse._runtime.device import Array, Dense
from npsparse._runtime.devices import common_device
from npsparse._runtime.dtypes import index_dtype, is_half
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse import coordinates
from npsparse._sparse.pattern import Ordering
from npsparse._sparse.storage import Sparse


def _diagonal_length(matrix: Sparse, k: int) -> int:
    if len(matrix._shape) != 2:
        raise ValueError(f"a diagonal requires two dimensions, but the shape is {matrix._shape}")
    rows, columns = matrix._shape
    length = min(rows, columns - k) if k >= 0 else min(rows + k, columns)
    return length if length > 0 else 0


def _diagonal_coords(matrix: Sparse, k: int, length: int) -> tuple[Array, Array]:
    row, column, dtype = max(-k, 0), max(k, 0), index_dtype(max(matrix._shape))
    arange = matrix._device_.arange
    return arange(row, row + length, dtype=dtype), arange(column, column + length, dtype=dtype)


@retried_with_empty_pool
def diagonal(matrix: Sparse, k: int) -> Dense:
    k = operator.index(k)
    length = _diagonal_length(matrix, k)
    if length == 0:
        return matrix._device_.public(matrix._device_.empty(0, matrix.dtype))
    if matrix._device_.is_host and matrix._format != "coo":
        along = k if matrix._format == "csr" else -k
        first, columns = (0, along) if along >= 0 else (-along, 0), matrix._extents_()[1]
        is_canonical = matrix._pattern_.ordering is Ordering.CANONICAL
        values = host.read_diagonal(
            matrix._arrays_(), columns, is_canonical, first[0], first[1], length
        )
        return matrix._device_.public(values)
    return matrix._device_.public(matrix._diagonal_(*_diagonal_coords(matrix, k, length)))


@retried_with_empty_pool
def trace(matrix: Sparse, offset: int) -> np.generic:
    length = _diagonal_length(matrix, operator.index(offset))
    if matrix._format == "coo" and coordinates.dwarfs(length, matrix.nnz):
        (rows, columns), data = matrix._canonical_()._entries_()
        diagonal = data[columns - rows == offset]
    else:
        diagonal = matrix.diagonal(offset)
    return total(diagonal) if is_half(matrix.dtype) else diagonal.sum()


@retried_with_empty_pool
def set_diagonal(matrix: Sparse, values: ArrayLike, k: int) -> None:
    k = operator.index(k)
    length = _diagonal_length(matrix, k)
    if k != 0 and not -matrix._shape[0] < k < matrix._shape[1]:
        raise ValueError(f"k exceeds array dimensions: {k} for shape {matrix._shape}")
    device = common_device(values, beside=matrix._device_)
    given = device.asarray(values, matrix.dtype)
    if given.ndim:
        length = min(length, len(given))
        given = given[:length].reshape(-1)
    if length:
        data = copy_of(device, np.broadcast_to(given, (length,)))
        matrix._set_diagonal_(*_diagonal_coords(matrix, k, length), data)
