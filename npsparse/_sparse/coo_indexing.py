"""Indexing and assignment for coo, of any number of axes."""

from typing import Any

import numpy as np

from npsparse._primitives import structure
from npsparse._runtime.arrays import cast, total
from npsparse._runtime.device import Array
from npsparse._runtime.dtypes import BOOL, INT64
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse import coordinates
from npsparse._sparse.assignment import dense_values, sparse_values, targets
from npsparse._sparse.coordinates import Coords, Entries
from npsparse._sparse.formats import CLASSES, Operand, issparse
from npsparse._sparse.keys import Key, read_key
from npsparse._sparse.storage import Sparse


def _find(matrix: Sparse, key: Key) -> tuple[Array, Coords]:
    """Return the positions of the entries that `key` picks, and their places in the result."""
    device, coords = matrix._device_, matrix._index_arrays_()
    inside = device.full(len(matrix._stored_), True, BOOL)
    for coord, pick, length in zip(coords, key.picks, matrix._shape, strict=True):
        if isinstance(pick, int):
            inside &= coord == pick
        elif isinstance(pick, range) and len(pick) < length:
            rising = pick if pick.step > 0 else pick[::-1]
            inside &= (coord >= rising.start) & (coord < min(rising.stop, length))
            if rising.step > 1:
                inside &= (coord - rising.start) % rising.step == 0
    found = np.flatnonzero(inside)

    array_places: Coords = ()
    if arrays := key.arrays:
        lengths = tuple(matrix._shape[axis] for axis in arrays)
        stored = tuple(coords[axis][found] for axis in arrays)
        spread = tuple(np.broadcast_to(a, key.array_shape).reshape(-1) for a in arrays.values())
        keys, wanted = coordinates.joint_keys(device, stored, spread, lengths)
        matched, flat = coordinates.join(device, keys, wanted)
        found, array_places = found[matched], coordinates.unravel(flat, key.array_shape)

    places = []
    for k, axis in enumerate(key.sources):
        if axis is not None:
            run: Any = key.picks[axis]
            places.append((coords[axis][found] - run.start) // run.step)
        elif k in key.array_axes:
            places.append(array_places[k - key.array_axes.start])
        else:
            places.append(device.zeros(len(found), coords[0].dtype))
    return found, tuple(places)


@retried_with_empty_pool
def select(matrix: Sparse, key: object) -> Sparse | np.generic:
    parsed = read_key(key, matrix._shape, matrix._device_)
    found, places = _find(matrix, parsed)
    data = matrix._stored_[found]
    if not parsed.shape:
        return total(data)
    return matrix._new_coo_((places, data), parsed.shape)


@retried_with_empty_pool
def assign(matrix: Sparse, key: object, value: Operand) -> None:
    device, parsed = matrix._device_, read_key(key, matrix._shape, matrix._device_)
    shape = parsed.shape or (1,)
    if 0 in np.shape(value):
        return
    if parsed.shape and not issparse(value):
        value = CLASSES["coo", True](
            dense_values(matrix, value, shape), device=matrix._device_.name
        )
    places: Coords
    if issparse(value):
        places, data = sparse_values(matrix, value, shape)
    else:
        places, data = (), dense_values(matrix, value, shape)  # SciPy stores even a zero here
    coords = targets(device, parsed, places, len(data))
    if parsed.arrays:
        # An array may name an element twice, and only one of its values may be stored.
        order = coordinates.row_major_order(device, coords, matrix._shape)
        coords, data = coordinates.take((coords, data), order)
        coords, data = coordinates.take((coords, data), coordinates.run_starts(device, coords))
    kept = device.full(len(matrix._stored_), True, BOOL)
    kept[_find(matrix, parsed)[0]] = False
    _replace_entries(matrix, kept, (coords, data))


def _replace_entries(matrix: Sparse, kept: Array, added: Entries) -> None:
    coords, data = coordinates.take(matrix._entries_(), kept)
    coords = tuple(
        np.concatenate([old, cast(matrix._device_, new, old.dtype)])
        for old, new in zip(coords, added[0], strict=True)
    )
    matrix._become_(matrix._new_coo_((coords, np.concatenate([data, added[1]])), matrix._shape))


def _along_diagonal(matrix: Sparse, rows: Array, columns: Array) -> tuple[Array, Array]:
    """Return a mask of the entries on a run of one diagonal, and each entry's step along it."""
    row, column = (cast(matrix._device_, coord, INT64) for coord in matrix._index_arrays_())
    step = row - rows[:1]
    return (step == column - columns[:1]) & (step < len(rows)), step


def diagonal(matrix: Sparse, rows: Array, columns: Array) -> Array:
    on_it, step = _along_diagonal(matrix, rows, columns)
    (keys,), data = coordinates.take(((step,), matrix._stored_), on_it)
    return structure.scatter_reduce(matrix._device_, "add", keys, data, len(rows))


def set_diagonal(matrix: Sparse, rows: Array, columns: Array, values: Array) -> None:
    _replace_entries(matrix, ~_along_diagonal(matrix, rows, columns)[0], ((rows, columns), values))
