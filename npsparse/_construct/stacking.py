"""Matrices put together from blocks."""

import numbers
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import accumulate
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import sparray

from npsparse._construct.operands import gives_array, landed, meeting_place, result_index
from npsparse._primitives import host, structure
from npsparse._primitives.structure import Compressed
from npsparse._runtime.arrays import cast, copy_of, is_dense
from npsparse._runtime.device import Array, Device, DType, Shape
from npsparse._runtime.devices import move
from npsparse._runtime.dtypes import FLOAT64, check_dtype, index_dtype, promote
from npsparse._sparse import coordinates
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import CLASSES, AnyFormat, Operand, issparse, on_device
from npsparse._sparse.making import compressed_matrix, coo_of, outer
from npsparse._sparse.shapes import check_shape

Grid: TypeAlias = Sequence[Sequence[Any]]
_T = TypeVar("_T")


def _common_dtype(blocks: Iterable[Sparse]) -> DType:
    # Floats first: 16-bit integers of both signs fit float32, but their own common type does not.
    dtypes = sorted({block.dtype for block in blocks}, key=lambda d: (d.kind not in "fc", d.num))
    return reduce(promote, dtypes) if dtypes else FLOAT64


def _shifted_into(device: Device, out: Array, values: Array, shift: int) -> None:
    if values.dtype == out.dtype:
        if shift:
            np.add(values, shift, out=out)
            return
        if device.is_host and len(values) >= host.MANY_VALUES:
            return host.copy_into(values, out, 0)
    out[...] = values
    if shift:
        out += shift


def _stack_compressed(
    is_array: bool, device: Device, lines: Sequence[Sequence[Sparse]], format: str
) -> Sparse:
    """Stack csr or csc blocks. Each of `lines` is a run of blocks along the minor axis."""
    major_axis = 0 if format == "csr" else 1
    heights, widths = [], set()
    for line in lines:
        majors, minors = zip(*(block._extents_() for block in line), strict=True)
        if len(set(majors)) > 1:
            raise ValueError(f"Mismatching dimensions along axis {major_axis}: {set(majors)}")
        heights.append(majors[0])
        widths.add(sum(minors))
    if len(widths) > 1:
        raise ValueError(f"incompatible dimensions for axis {1 - major_axis}: {sorted(widths)}")

    blocks = [block for line in lines for block in line]
    ordering = min(block._ordering_() for block in blocks)
    parts = [block._arrays_() for block in blocks]
    extents, count = check_shape((sum(heights), *widths), (2,)), sum(len(p[2]) for p in parts)
    index = result_index(is_array, max(*extents, count), *{part[0].dtype for part in parts})
    indices, data = device.empty(count, index), device.empty(count, _common_dtype(blocks))
    join = _appended if device.is_host and len(lines[0]) > 1 else _regrouped
    arrays, shape = join(device, lines, heights, indices, data), blocks[0]._swap(extents)
    return compressed_matrix(CLASSES[format, is_array], device, arrays, shape, ordering)


def _appended(
    device: Device, lines: Grid, heights: list[int], indices: Array, data: Array
) -> Compressed:
    """Fill `indices` and `data` by adding each block's rows to the ends of the result's."""
    indptr, row, start = device.empty(sum(heights) + 1, indices.dtype), 0, 0
    indptr[0] = 0
    for line, height in zip(lines, heights, strict=True):
        parts = [block._arrays_as_(indices.dtype, data.dtype) for block in line]
        ends, shift = indptr[row + 1 : row + 1 + height], 0
        np.add(parts[0][0][:height], start, out=ends)
        for part in parts[1:]:
            ends += part[0][:height]
        for block, part in zip(line, parts, strict=True):
            host.append_rows(part, shift, (ends, indices, data))
            start, shift = start + len(part[2]), shift + block._extents_()[1]
        row += height
    return indptr, indices, data


def _regrouped(
    device: Device, lines: Grid, heights: list[int], indices: Array, data: Array
) -> Compressed:
    """Lay the blocks one below another in `indices` and `data`, then join each row's pieces."""
    across, index = len(lines[0]), indices.dtype
    indptr, row, start = device.empty(sum(heights) * across + 1, index), 0, 0
    for line, height in zip(lines, heights, strict=True):
        shift = 0
        for block in line:
            starts, places, values = block._arrays_()
            stop = start + len(values)
            _shifted_into(device, indptr[row : row + height], starts[:height], start)
            _shifted_into(device, indices[start:stop], places, shift)
            _shifted_into(device, data[start:stop], values, 0)
            row, start, shift = row + height, stop, shift + block._extents_()[1]
    indptr[row:] = start
    if across == 1:
        return indptr, indices, data
    order = _interleaving(device, heights, across)
    pieces, indices, data = structure.select_rows(device, (indptr, indices, data), order)
    return copy_of(device, pieces[::across], index), cast(device, indices, index), data


def _interleaving(device: Device, heights: list[int], across: int) -> Array:
    index, first, orders = index_dtype(sum(heights) * across), 0, []
    for height in heights:
        rows = device.arange(first, first + height, dtype=index)
        orders.append(outer(device, np.add, rows, device.arange(0, across, dtype=index) * height))
        first += height * across
    return np.concatenate(orders) if len(orders) > 1 else orders[0]


def _place_entries(
    is_array: bool,
    device: Device,
    placed: list[tuple[Sparse, int, int]],
    shape: Shape,
    dtype: DTypeLike | None,
) -> Sparse:
    """Return the coo matrix that has each block's first element at the given row and column."""
    shape = check_shape(shape, (2,))
    dtype = _common_dtype(block for block, _, _ in placed) if dtype is None else check_dtype(dtype)
    entries = [block._entries_() for block, _, _ in placed]
    count = sum(len(values) for _, values in entries)
    kept = {e[0][0].dtype for e, (b, _, _) in zip(entries, placed, strict=True) if b._is_array_}
    index = result_index(is_array, max(shape), *kept)
    rows, columns, data = (device.empty(count, each) for each in (index, index, dtype))
    start = 0
    for (_, row, column), (coords, values) in zip(placed, entries, strict=True):
        part = slice(start, start := start + len(values))
        if len(coords) == 1:
            rows[part] = row
        else:
            _shifted_into(device, rows[part], coords[0], row)
        _shifted_into(device, columns[part], coords[-1], column)
        data[part] = values
    return coo_of(CLASSES["coo", is_array], device, ((rows, columns), data), shape)


def _block(operand: Operand, device: Device) -> Sparse:
    block = landed(operand, device)
    if block.ndim > 2:
        raise ValueError(f"a block must have one or two axes, got shape {block.shape}")
    return block


def _stack_entries(is_array: bool, device: Device, grid: Grid, dtype: DTypeLike | None) -> Sparse:
    heights, widths, found = [0] * len(grid), [0] * len(grid[0]), []
    for i, line in enumerate(grid):
        for j, operand in enumerate(line):
            if operand is None:
                continue
            block = _block(operand, device)
            for axis, (lengths, k) in enumerate(((heights, i), (widths, j))):
                length = block._shape_as_2d[axis]
                if lengths[k] not in (0, length):
                    where, name = (f"{i},:", "row") if axis == 0 else (f":,{j}", "column")
                    raise ValueError(
                        f"blocks[{where}] has incompatible {name} dimensions. "
                        f"Got blocks[{i},{j}].shape[{axis}] == {length}, expected {lengths[k]}."
                    )
                lengths[k] = length
            found.append((block, i, j))
    # A length of zero gives way to a later one, but an empty block has no entries to misplace.
    tops, lefts = [0, *accumulate(heights)], [0, *accumulate(widths)]
    placed = [(block, tops[i], lefts[j]) for block, i, j in found]
    return _place_entries(is_array, device, placed, (tops[-1], lefts[-1]), dtype)


def _sequence(blocks: Iterable[_T]) -> list[_T]:
    if issparse(blocks) or not np.iterable(blocks):
        raise ValueError(f"blocks must be 2-D: expected a list, got {type(blocks).__name__}")
    return list(blocks)


def _assemble(
    grid: Grid, format: str | None, dtype: DTypeLike | None, always_array: bool = False
) -> Sparse:
    operands = [operand for line in grid for operand in line]
    if not operands or len(set(map(len, grid))) != 1:
        raise ValueError("blocks must be 2-D: lists of one length, with at least one block")
    if all(map(is_dense, operands)) and len({operand.shape for operand in operands}) == 1:
        raise ValueError("blocks must be 2-D, and some must be sparse; NumPy stacks dense arrays")
    is_array = always_array or any(isinstance(operand, sparray) for operand in operands)
    device = meeting_place(operands)
    formats = {operand.format if issparse(operand) else None for operand in operands}
    for shared in ("csr", "csc"):
        if formats == {shared} and format in (None, shared):
            lines = grid if shared == "csr" else list(zip(*grid, strict=True))
            lines = [[on_device(operand, device) for operand in line] for line in lines]
            stacked = _stack_compressed(is_array, device, lines, shared)
            return stacked if dtype is None else stacked.astype(dtype, copy=False)
    return _stack_entries(is_array, device, grid, dtype).asformat(format)


def block_array(
    blocks: Iterable[Iterable[Operand | None]],
    *,
    format: str | None = None,
    dtype: DTypeLike | None = None,
) -> AnyFormat:
    """Return the sparse array made of a grid of blocks, in which None stands for zeros.

    Without `format`, it is csr or csc if every block is, and coo otherwise.
    """
    return _assemble(list(map(_sequence, _sequence(blocks))), format, dtype, always_array=True)


def bmat(
    blocks: Iterable[Iterable[Operand | None]],
    format: str | None = None,
    dtype: DTypeLike | None = None,
) -> AnyFormat:
    """Return what `block_array` does, but as a `_matrix` class unless a block is a sparse array."""
    return _assemble(list(map(_sequence, _sequence(blocks))), format, dtype)


def hstack(
    blocks: Iterable[Operand], format: str | None = None, dtype: DTypeLike | None = None
) -> AnyFormat:
    """Return blocks of one height side by side, in the class that `bmat` would give."""
    return _assemble([_sequence(blocks)], format, dtype)


def vstack(
    blocks: Iterable[Operand], format: str | None = None, dtype: DTypeLike | None = None
) -> AnyFormat:
    """Return blocks of one width one below another, in the class that `bmat` would give."""
    return _assemble([[block] for block in _sequence(blocks)], format, dtype)


def _diagonal_block(operand: Operand, device: Device) -> Sparse:
    if isinstance(operand, (list, numbers.Number)):
        return _block(np.array(operand, ndmin=2), device)
    if not is_dense(operand):
        return _block(operand, device)
    # As in SciPy, every element of a dense array is stored, its zeros too.
    shape, values = check_shape(operand.shape or (1, 1), (2,)), move(operand, device).reshape(-1)
    check_dtype(values.dtype)
    coords = coordinates.unravel(
        device.arange(0, len(values), dtype=index_dtype(len(values))), shape
    )
    coords = tuple(cast(device, coord, index_dtype(max(shape))) for coord in coords)
    return coo_of(CLASSES["coo", True], device, (coords, values), shape)


def block_diag(
    mats: Iterable[Operand], format: str | None = None, dtype: DTypeLike | None = None
) -> AnyFormat:
    """Return the matrix with `mats` along its diagonal, as coo unless `format` says otherwise.

    They may be sparse, dense or scalar. It is of an `_array` class if one of them is.
    """
    operands = list(mats)
    if not operands:
        raise ValueError("block_diag needs at least one block")
    is_array, device = gives_array("block_diag", operands), meeting_place(operands)
    placed, row, column = [], 0, 0
    for operand in operands:
        block = _diagonal_block(operand, device)
        placed.append((block, row, column))
        height, width = block._shape_as_2d
        row, column = row + height, column + width
    return _place_entries(is_array, device, placed, (row, column), dtype).asformat(format)
