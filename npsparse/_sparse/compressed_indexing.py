"""Indexing and assignment for csr and csc."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from npsparse._primitives import host, structure
from npsparse._primitives.structure import Compressed
from npsparse._runtime.arrays import cast, total
from npsparse._runtime.device import Array, Dense, Device, Shape
from npsparse._runtime.dtypes import index_dtype
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._runtime.warn import warn_inefficient
from npsparse._sparse import coordinates, lookup
from npsparse._sparse.assignment import dense_values, sparse_values, targets
from npsparse._sparse.dense import dense_of
from npsparse._sparse.formats import Operand, SparseOperand, issparse, on_device
from npsparse._sparse.inputs import sparse_form
from npsparse._sparse.keys import Key, Pick, read_key
from npsparse._sparse.storage import Sparse


def _as_run(pick: Pick) -> range | Array:
    if isinstance(pick, int):
        return range(pick, pick + 1)
    return pick if isinstance(pick, range) else pick.reshape(-1)


def is_block(key: Key) -> bool:
    """Return whether the key picks whole rows and columns, not single elements."""
    arrays = list(key.arrays.values())
    if len(arrays) < 2:
        return len(arrays) < len(key.picks)
    rows, columns = arrays
    return rows.ndim == 2 and rows.shape[1] == 1 and columns.shape[:-1] in ((), (1,))


def read_2d_key(matrix: Sparse, key: object) -> Key:
    parsed = read_key(key, matrix._shape, matrix._device_)
    if len(parsed.shape) > 2:
        raise IndexError(
            f"Indexing that leads to >2D is not supported by {matrix._format} format: "
            "Index dimension must be 1 or 2. Use tocoo() first"
        )
    return parsed


def _major_minor(matrix: Sparse, key: Key) -> Sequence[Any]:
    return matrix._swap(key.picks) if len(key.picks) == 2 else (0, key.picks[0])


def _chosen_columns(device: Device, arrays: Compressed, width: int, chosen: Array) -> Compressed:
    """On cpu, a mask passes over many unwanted entries sooner than `select_columns` does."""
    entries = len(arrays[1])
    if device.is_host and entries >= max(host.MANY_VALUES, width, len(chosen)):
        places = np.full(width, -1, chosen.dtype)
        places[chosen] = np.arange(len(chosen))
        is_chosen = places >= 0
        count = np.count_nonzero(is_chosen)
        if count == len(chosen) == width:
            indptr, indices, data = host.checked_copy(arrays, width)
            return indptr, device.take(places, indices), data
        if count == len(chosen) or 2 * count < width:
            arrays = structure.keep_entries(device, arrays, device.take(is_chosen, arrays[1]))
        if count == len(chosen):
            return arrays[0], device.take(places, arrays[1]), arrays[2]
    return structure.select_columns(device, arrays, width, chosen)


def _select(matrix: Sparse, arrays: Compressed, key: Key) -> tuple[Compressed, int, int]:
    """Return the block that `key` picks, with its major and minor lengths."""
    device, (all_major, all_minor) = matrix._device_, map(range, matrix._extents_())
    major, minor = map(_as_run, _major_minor(matrix, key))
    columns = minor if isinstance(minor, range) else all_minor
    if isinstance(major, range):
        rows = major
    else:
        arrays = structure.select_rows(device, arrays, cast(device, major, arrays[0].dtype))
        rows = all_major = range(len(major))
    is_unselected = isinstance(major, range) and isinstance(minor, range)
    if is_unselected or rows != all_major or columns != all_minor:
        arrays = structure.slice_block(device, arrays, len(all_minor), rows, columns)
    if not isinstance(minor, range):
        chosen = cast(device, minor, arrays[0].dtype)
        arrays = _chosen_columns(device, arrays, len(all_minor), chosen)
    return arrays, len(major), len(minor)


def _spread(device: Device, pick: Any, shape: Shape) -> Array:
    """Return an integer or an array as a flat array of all the elements of `shape`."""
    if isinstance(pick, int):
        return device.full(math.prod(shape), pick, index_dtype(pick))
    return (pick if pick.shape == shape else np.broadcast_to(pick, shape)).reshape(-1)


def _element_indices(matrix: Sparse, key: Key) -> tuple[Array, Array]:
    """Return the major and minor index of every element that `key` picks, in result order."""
    device, count, shape = matrix._device_, math.prod(key.shape), key.array_shape
    if range not in map(type, key.picks):
        coords = [_spread(device, pick, shape) for pick in key.picks]
    else:
        places = coordinates.unravel(device.arange(0, count), key.shape or (1,))
        coords = list(targets(device, key, places, count))
    major, minor = matrix._swap(coords) if len(coords) == 2 else (np.zeros_like(coords[0]), *coords)
    return major, minor


def get_block(matrix: Sparse, key: Key) -> Sparse | np.generic:
    arrays, *extents = _select(matrix, matrix._arrays_(), key)
    data = arrays[2]
    if not key.shape:
        return data[0] if len(data) == 1 else total(data)
    minor = _major_minor(matrix, key)[1]
    keeps_order = isinstance(minor, int) or (isinstance(minor, range) and minor.step > 0)
    shape = matrix._swap(tuple(extents)) if len(matrix._shape) == 2 else (extents[1],)
    ordering = matrix._ordering_of_subset_() if keeps_order else None
    block = matrix._new_compressed_(matrix._format, arrays, shape, ordering)
    if shape == key.shape or (len(key.shape) == 1 and not matrix._is_array_):
        return block
    if key.shape == (extents[1],):
        return matrix._new_coo_(((arrays[1],), data), key.shape)
    return block.reshape(key.shape)


def get_elements(matrix: Sparse, key: Key) -> Sparse | Dense:
    values = lookup.values_at(matrix, *_element_indices(matrix, key))
    is_flat = len(key.array_shape) == 1
    if len(matrix._shape) == 2 and is_flat and len(values):
        fits = matrix._is_array_ or len(key.shape) == 2
        return matrix._dense_result_(values.reshape(key.shape if fits else (1, -1)))
    shape = (1, 0) if len(matrix._shape) == 2 and is_flat else key.array_shape
    result = sparse_form(matrix, values.reshape(shape))
    return result.reshape(key.shape) if matrix._is_array_ else result


@retried_with_empty_pool
def assign(matrix: Sparse, key: object, value: Operand) -> None:
    parsed = read_key(key, matrix._shape, matrix._device_)
    if not issparse(value):
        grew = _set_dense(matrix, parsed, value)
    elif len(matrix._shape) == 1 or not parsed.shape:
        grew = _set_dense(matrix, parsed, on_device(value, matrix._device_).toarray())
    else:
        grew = _set_sparse(matrix, parsed, value)
    if grew:
        warn_inefficient(
            f"Changing the sparsity structure of a {type(matrix).__name__} is expensive: it "
            "rewrites every entry. Gather the new ones in lil, dok or coo"
        )


def _set_dense(matrix: Sparse, key: Key, value: ArrayLike) -> bool:
    values = dense_values(matrix, value, key.shape)
    if not key.shape and _overwrite(matrix, key, values):
        return False
    values = np.broadcast_to(values, key.shape).reshape(-1)
    if len(values) == 0:
        return False
    return lookup.set_values(matrix, *_element_indices(matrix, key), values)


def _overwrite(matrix: Sparse, key: Key, value: Array) -> bool:
    """Set one element if it is stored exactly once, reading only its own row."""
    indptr, indices, data = matrix._arrays_()
    major, minor = _major_minor(matrix, key)
    start, stop = indptr.item(major), indptr.item(major + 1)
    if not 0 <= start <= stop <= len(data):
        return False
    found = np.flatnonzero(indices[start:stop] == minor)
    if len(found) == 1:
        data[start + found.item(0)] = value
    return len(found) == 1


def _set_sparse(matrix: Sparse, key: Key, value: SparseOperand) -> bool:
    if 0 in value.shape:
        return False
    device = matrix._device_
    places, values = sparse_values(matrix, value, key.shape)
    canonical = matrix._canonical_()
    if is_block(key):
        indptr, indices, _ = canonical._arrays_()
        numbered = indptr, indices, device.arange(0, len(indices), dtype=indices.dtype)
        cleared = _select(matrix, numbered, key)[0][2]
    else:
        cleared = lookup.positions_of(canonical, *_element_indices(matrix, key))
        cleared = cleared[cleared >= 0]
    major, minor = matrix._swap(targets(device, key, places, len(values)))
    return lookup.assign(matrix, canonical, major, minor, values, cleared)


def iterate(matrix: Sparse) -> Iterator[Sparse | np.generic]:
    if len(matrix._shape) == 1:
        yield from matrix._device_.to_host(dense_of(matrix))
        return
    rows = matrix.tocsr()
    for i in range(matrix._shape[0]):
        row = rows[i : i + 1]
        if matrix._is_array_:
            row._shape = matrix._shape[1:]
        yield row
