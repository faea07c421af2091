"""The largest and smallest elements, and where they are."""

import math
from functools import reduce
from typing import Literal

import numpy as np

from npsparse._primitives import host, structure
from npsparse._primitives.structure import Reduction
from npsparse._runtime.arrays import cast
from npsparse._runtime.device import Array, Dense
from npsparse._runtime.dtypes import BOOL, index_dtype, is_half
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse import coordinates
from npsparse._sparse.reductions import Lines, reduced_shape
from npsparse._sparse.shapes import Axis, other_axes, reduced_axes
from npsparse._sparse.storage import Sparse
from npsparse._sparse.tensors import fold

_Extreme = Literal["maximum", "minimum"]


def _row_argextrema(rows: Sparse, operation: _Extreme, explicit: bool) -> Array:
    """Return the first column of each canonical csr row's extreme element."""
    device, width = rows._device_, rows._shape[1]
    indptr, indices, data = rows._arrays_()
    if device.is_host:
        return host.row_argextrema((indptr, indices, data), width, operation == "maximum", explicit)
    lines = Lines(device, rows._shape[:1], indptr, together=True)
    owner = structure.expand_indptr(device, indptr, len(data))
    best = lines.reduce(operation, data)
    is_best = (data == best[owner]) | (data != data)
    stored_at = lines.reduce("minimum", np.where(is_best, indices, width))
    if explicit:
        return stored_at

    # In a sorted row, the first absent column is the number of entries that sit at their own rank.
    rank = device.arange(0, len(data), dtype=indptr.dtype) - indptr[owner]
    gap = lines.reduce("add", cast(device, indices == rank, indptr.dtype))
    zero = data.dtype.type(0)
    beats_zero = best > zero if operation == "maximum" else best < zero
    first_zero = np.where(best == zero, np.minimum(stored_at, gap), gap)
    return np.where(beats_zero | (gap == width), stored_at, first_zero)


def _position_of(canonical: Sparse, entry: int) -> int:
    """Return the row-major position of an entry of csr or coo."""
    if canonical._format == "csr":
        indptr, indices, _ = canonical._arrays_()
        row = int(np.count_nonzero(indptr <= entry)) - 1
        return row * canonical._shape[-1] + int(indices[entry])
    position = 0
    for coord, length in zip(canonical._coords_, canonical._shape, strict=True):
        position = position * length + int(coord[entry])
    return position


def _first_absent(canonical: Sparse) -> int:
    """Return that position, which is the number of entries that sit at their own rank."""
    device, shape = canonical._device_, canonical._shape
    if canonical._format == "csr":
        indptr, indices, _ = canonical._arrays_()
        row = int(np.argmax(indptr[1:] - indptr[:-1] != shape[-1]))
        columns = indices[indptr.item(row) : indptr.item(row + 1)]
        ranks = device.arange(0, len(columns), dtype=columns.dtype)
        return row * shape[-1] + int(np.count_nonzero(columns == ranks))
    places = coordinates.unravel(device.arange(0, canonical.nnz), shape)
    return int(np.count_nonzero(reduce(np.logical_and, map(np.equal, canonical._coords_, places))))


def _flat_argextreme(matrix: Sparse, operation: _Extreme, explicit: bool) -> int:
    """Return the extreme's first row-major position, which may need more than 64 bits."""
    if matrix._format == "csc":
        is_tall = coordinates.dwarfs(matrix._shape[0], matrix.nnz)
        matrix = matrix.tocoo() if is_tall else matrix.tocsr()
    canonical = matrix._canonical_()
    data = canonical._stored_data_()
    if len(data) == 0:
        return 0
    entry = (np.argmax if operation == "maximum" else np.argmin)(data)
    if explicit:
        return entry  # type: ignore[return-value]  # as in SciPy, among the stored entries
    best, is_full = data[entry], len(data) == math.prod(matrix._shape)
    if (best > 0 if operation == "maximum" else best < 0) or is_full:
        return _position_of(canonical, int(entry))
    gap = _first_absent(canonical)
    return min(_position_of(canonical, int(entry)), gap) if best == 0 else gap


def _axes_to_search(
    matrix: Sparse, name: str, axis: Axis | None, out: None
) -> tuple[int, ...] | None:
    if out is not None:
        raise ValueError(f"Sparse {name} does not support an 'out' parameter.")
    shape = matrix._shape
    axes = reduced_axes(axis, len(shape))
    if 0 in shape and (axes is None or any(shape[k] == 0 for k in axes)):
        where = "to an empty matrix" if axes is None else "along a zero-sized dimension"
        raise ValueError(f"Cannot apply {name} {where}: zero-size array to reduction operation")
    return axes


def _extreme_of_all(
    matrix: Sparse, data: Array, operation: Reduction, explicit: bool
) -> np.generic:
    device, ufunc = matrix._device_, getattr(np, operation)
    if len(data) == 0:
        return data.dtype.type(0)
    if device.is_host and data.dtype.char in "fd" and operation in ("maximum", "minimum"):
        best = host.extreme_value(data, operation == "maximum")
        if best > 0 if operation == "maximum" else best < 0:
            return best
    elif device.is_host and not is_half(data.dtype):
        best = ufunc.reduce(data)
    else:
        whole = device.asarray([0, len(data)], np.int64)
        best = structure.reduce_segments(device, operation, whole, data)[0]
    is_full = explicit or len(data) == math.prod(matrix._shape)
    return best if is_full else ufunc(data.dtype.type(0), best)


@retried_with_empty_pool
def extreme(
    matrix: Sparse, operation: Reduction, axis: Axis | None, out: None, explicit: bool
) -> Sparse | np.generic:
    axes = _axes_to_search(matrix, "min/max", axis, out)
    distinct = matrix._without_duplicates_()
    data = distinct._stored_data_()
    if axes is None:
        return _extreme_of_all(matrix, data, operation, explicit)

    ufunc, zero = getattr(np, operation), matrix.dtype.type(0)
    device, lines, used = matrix._device_, Lines.of(distinct, axes), None
    # It takes several arrays with an element for each line.
    if not lines.together and coordinates.dwarfs(4 * math.prod(lines.shape), len(data)):
        used, labels = coordinates.relabel(device, lines.places)
        lines = Lines(device, (len(used),), labels)
    length = math.prod(matrix._shape[k] for k in axes)
    may_be_full = not explicit and length <= len(data)
    full = np.flatnonzero(lines.counts() == length) if may_be_full else ()
    best = lines.reduce(operation, data)
    if not explicit:
        # In place, because there may be far more lines than entries.
        of_full_lines = best[full] if len(full) else None
        ufunc(best, zero, out=best)
        if of_full_lines is not None:
            best[full] = of_full_lines
    places = np.flatnonzero(cast(device, best, BOOL))
    shape = reduced_shape(matrix, axes)
    flat = cast(device, places if used is None else used[places], index_dtype(math.prod(shape)))
    return matrix._new_coo_((coordinates.unravel(flat, shape), best[places]), shape)


@retried_with_empty_pool
def argextreme(
    matrix: Sparse, operation: _Extreme, axis: Axis | None, out: None, explicit: bool
) -> Dense | int:
    name = "arg" + operation[:3]
    axes = _axes_to_search(matrix, name, axis, out)
    if axes is None:
        if explicit and matrix.nnz == 0:
            raise ValueError(f"Cannot apply {name} to zero matrix when explicit=True.")
        return _flat_argextreme(matrix, operation, explicit)
    if matrix.ndim > 2:
        rows = fold(matrix, other_axes(axes, matrix.ndim), axes).tocsr()
    else:
        rows = (matrix if axes == (1,) else matrix.T).tocsr()._canonical_()
    found = cast(matrix._device_, _row_argextrema(rows, operation, explicit), np.dtype(np.intp))
    return matrix._dense_result_(found.reshape(reduced_shape(matrix, axes)))
