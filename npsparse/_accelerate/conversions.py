"""SciPy's changes of format and of order."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from npsparse._accelerate.operands import (
    Matrix,
    built,
    checked,
    compressed,
    require,
    triplets,
)
from npsparse._core import Declined, owned
from npsparse._primitives import host, structure
from npsparse._primitives.structure import Compressed
from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import Array


def to_other_axis(self: Matrix, copy: bool = False) -> Matrix:
    arrays, minor = compressed(self)
    cls = self._csc_container if self.format == "csr" else self._csr_container
    result = built(cls, structure.transpose(CPU, arrays, minor), self.shape)
    result.has_sorted_indices = True
    return result


def coo_to_compressed(
    self: Matrix, swap: Callable[[Matrix], Matrix], copy: bool = False
) -> tuple[Array, Array, Array, tuple[int, int]]:
    *coords, data = triplets(self, self.coords, self.data)
    (major, minor), (rows, columns) = swap(coords), swap(self.shape)
    require(columns <= np.iinfo(minor.dtype).max)
    indptr, indices, data = map(owned, structure.bucket(CPU, major, minor, data, rows))
    return indptr, indices, data, self.shape


def coo_without_duplicates(
    self: Matrix, coords: tuple[Array, ...], data: Array
) -> tuple[tuple[Array, Array], Array]:
    rows, columns, data = triplets(self, coords, data)
    # We count by rows, and SciPy needs no memory for those.
    require(data.size and self.shape[0] <= 16 * data.size + 1024)
    try:
        arrays = structure.bucket(CPU, rows, columns, data, self.shape[0])
    except ValueError:  # SciPy sorts any numbers
        raise Declined from None
    require(arrays[1].dtype == rows.dtype)
    structure.sort_segments(CPU, arrays)
    indptr, columns, sums = structure.sum_duplicates(CPU, arrays)
    require(len(sums) == len(data) or np.isfinite(sums).all())  # else NumPy may have a warning
    return (owned(structure.expand_indptr(CPU, indptr, len(sums))), owned(columns)), owned(sums)


def _rewritable(rows: int, indptr: Array, indices: Array, data: Array) -> Compressed:
    arrays = checked(rows, indptr, indices, data)
    require(all(array.flags.carray for array in arrays))
    require(not any(np.may_share_memory(*pair) for pair in combinations(arrays, 2)))
    return arrays


def sort_indices(rows: int, indptr: Array, indices: Array, data: Array) -> None:
    structure.sort_segments(CPU, _rewritable(rows, indptr, indices, data))


def eliminate_zeros(rows: int, columns: int, indptr: Array, indices: Array, data: Array) -> None:
    # SciPy's loop is the quicker one while it can predict that an entry stays.
    sample = data[:: len(data) // 128 | 1]
    require(8 * np.count_nonzero(sample) <= 7 * len(sample))
    host.drop_zeros_in_place(_rewritable(rows, indptr, indices, data))
