"""Reading and writing single elements of a csr or csc matrix, many at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from npsparse._primitives import structure
from npsparse._runtime.arrays import cast
from npsparse._runtime.device import Array
from npsparse._sparse.pattern import Ordering, canonicalize

if TYPE_CHECKING:
    from npsparse._sparse.base import Sparse


def positions_of(canonical: Sparse, major: Array, minor: Array) -> Array:
    """Return where each element is stored, or -1."""
    device = canonical._device
    indptr, indices, _ = canonical._arrays()
    major, minor = cast(device, major, indices.dtype), cast(device, minor, indices.dtype)
    return structure.find_entries(device, indptr, indices, major, minor)


def values_at(matrix: Sparse, major: Array, minor: Array) -> Array:
    """Return the elements at the given flat arrays of major and minor indices."""
    canonical = matrix._canonical()
    data = canonical._stored_data()
    if len(data) == 0:
        return matrix._device.zeros(len(major), data.dtype)
    positions = positions_of(canonical, major, minor)
    return np.where(positions < 0, data.dtype.type(0), data[positions])


def with_room_for(canonical: Sparse, major: Array, minor: Array) -> Sparse:
    """Return a copy that also stores the given elements, as zeros where they are new."""
    device, dtype = canonical._device, canonical.dtype
    index = canonical._index_dtype(largest=len(major))
    major, minor = cast(device, major, index), cast(device, minor, index)
    zeros = device.zeros(len(major), dtype)
    extra = structure.bucket(device, major, minor, zeros, canonical._extents()[0])
    extra = canonicalize(device, extra, Ordering.UNSORTED)
    indptr, indices, data, _ = structure.align(device, canonical._arrays_as(index, dtype), extra)
    return canonical._like((indptr, indices, data), Ordering.CANONICAL)


def assign(
    matrix: Sparse, major: Array, minor: Array, values: Array, cleared: Array | None = None
) -> bool:
    """Store values in place, the last of each element's winning; return whether it had to grow.

    `cleared` holds positions to set to zero first, and is given only for a canonical matrix.
    """
    target = matrix._canonical()
    positions = positions_of(target, major, minor)
    grows = len(positions) > 0 and bool(positions.min() < 0)
    if cleared is not None:
        if grows:
            target = target.copy()  # so that running out of memory below changes nothing
        target._stored_data()[cleared] = 0
    if grows:
        target = with_room_for(target, major, minor)
        positions = positions_of(target, major, minor)
    target._stored_data()[positions] = values
    matrix._become(target)
    return grows
