"""SciPy's selection of rows and columns, and its stacks. For csc the two change places."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

from npsparse._accelerate.operands import (
    Matrix,
    built,
    cast,
    cast_all,
    checked,
    compressed,
    require,
)
from npsparse._core import Declined, owned
from npsparse._primitives import host, structure
from npsparse._primitives.structure import Compressed
from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import Array
from npsparse._runtime.dtypes import index_dtype
from npsparse._runtime.versions import JOINS_KEEP_INDEX_DTYPE


def rows(self: Matrix, idx: ArrayLike) -> Matrix:
    arrays, minor = compressed(self)
    chosen = np.asarray(idx, arrays[0].dtype).ravel()
    require(len(chosen))
    try:
        result = structure.select_rows(CPU, arrays, chosen)
    except IndexError:
        raise Declined from None
    return built(self.__class__, result, self._swap((len(chosen), minor)))


def columns(self: Matrix, idx: ArrayLike) -> Matrix:
    arrays, minor = compressed(self)
    chosen = np.asarray(idx, arrays[0].dtype).ravel()
    require(len(chosen))
    result = structure.select_columns(CPU, arrays, minor, chosen)
    return built(self.__class__, result, self._swap((len(arrays[0]) - 1, len(chosen))))


def block(
    height: int,
    width: int,
    indptr: Array,
    indices: Array,
    data: Array,
    top: int,
    bottom: int,
    left: int,
    right: int,
) -> tuple[Array, ...]:
    arrays = checked(height, indptr, indices, data)
    try:
        result = structure.slice_block(CPU, arrays, width, range(top, bottom), range(left, right))
    except ValueError:  # SciPy passes over an index that is outside the shape
        raise Declined from None
    return tuple(map(owned, result))


def _room_for(parts: list[Compressed], height: int, width: int, keeps: bool) -> Compressed:
    """Return a stack's arrays. If it `keeps` the index dtype, one int64 part makes it int64."""
    count = sum(len(part[2]) for part in parts)
    index = index_dtype(max(count, width), *{part[0].dtype for part in parts if keeps})
    dtype = np.result_type(*{part[2].dtype for part in parts})
    return np.empty(height + 1, index), CPU.empty(count, index), CPU.empty(count, dtype)


def stack_rows(blocks: Sequence[Matrix], axis: int, return_spmatrix: bool) -> Matrix:
    parts, widths = map(list, zip(*map(compressed, blocks), strict=True))
    require(len(set(widths)) == 1)
    height = sum(len(part[0]) - 1 for part in parts)
    indptr, indices, data = arrays = _room_for(parts, height, widths[0], True)
    row = start = 0
    for starts, places, values in parts:
        ends = indptr[row : row + len(starts)]
        np.add(starts, start, out=ends, dtype=ends.dtype)
        host.copy_into(cast(places, indices.dtype), indices, start)
        host.copy_into(cast(values, data.dtype), data, start)
        row, start = row + len(starts) - 1, start + len(values)
    name = f"{blocks[0].format}_{'matrix' if return_spmatrix else 'array'}"
    return built(getattr(scipy.sparse, name), arrays, blocks[0]._swap((height, widths[0])))


def stack_columns(blocks: Sequence[Matrix], axis: int) -> Matrix:
    require(len(blocks) > 1)
    parts, widths = map(list, zip(*map(compressed, blocks), strict=True))
    require(len({len(part[0]) for part in parts}) == 1)
    height, width = len(parts[0][0]) - 1, sum(widths)
    indptr, indices, data = arrays = _room_for(parts, height, width - 1, JOINS_KEEP_INDEX_DTYPE)
    parts = [cast_all(part, indices.dtype, data.dtype) for part in parts]
    # Each row's start, which appending advances to its end.
    indptr[0], indptr[1:] = 0, parts[0][0][:-1]
    for part in parts[1:]:
        indptr[1:] += part[0][:-1]
    shift = 0
    for part, part_width in zip(parts, widths, strict=True):
        host.append_rows(part, shift, (indptr[1:], indices, data))
        shift += part_width
    first = blocks[0]
    cls = first._csc_container if axis == 0 else first._csr_container
    return built(cls, arrays, first._swap((height, width)))
