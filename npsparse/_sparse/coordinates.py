"""Arithmetic on coordinate arrays: flattening, ordering, joining and broadcasting."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from npsparse._primitives import structure
from npsparse._runtime.arrays import cast, copy_of, one_segment
from npsparse._runtime.device import Array, Device, Shape
from npsparse._runtime.dtypes import INT64, index_dtype

Coords: TypeAlias = tuple[Array, ...]
Entries: TypeAlias = tuple[Coords, Array]


def dwarfs(length: int, entries: int) -> bool:
    """Return whether a work array of `length` would cost far more than the entries do."""
    return length > 16 * entries + 65_536


def can_ravel(shape: Shape) -> bool:
    return math.prod(shape) < 2**63


def ravel(device: Device, coords: Sequence[Array], shape: Shape) -> Array:
    """Return the row-major positions. They may be one of `coords` itself."""
    if not can_ravel(shape):
        raise ValueError(f"shape {shape} has too many elements to number with 64 bits")
    dtype = index_dtype(math.prod(shape), coords[0].dtype)
    flat = cast(device, coords[0], dtype)
    for coord, length in zip(coords[1:], shape[1:], strict=True):
        flat = flat * length
        flat += coord
    return flat


def unravel(flat: Array, shape: Shape) -> Coords:
    """Return the coordinates of row-major positions. The first may be `flat` itself."""
    if max(shape) > np.iinfo(flat.dtype).max:
        flat = flat.astype(INT64)
    coords = []
    for length in reversed(shape[1:]):
        quotient = flat // max(length, 1)
        coords.append(flat - quotient * length)
        flat = quotient
    return (flat, *reversed(coords))


def sort_with_order(device: Device, keys: Array) -> tuple[Array, Array]:
    """Return the keys in order, and the stable permutation that puts them so."""
    keys = copy_of(device, keys, index_dtype(len(keys), keys.dtype))
    order = device.arange(0, len(keys), dtype=keys.dtype)
    structure.sort_segments(device, (one_segment(device, keys), keys, order))
    return keys, order


def row_major_order(device: Device, coords: Coords, shape: Shape) -> Array:
    """Return the stable permutation that sorts entries by their first axis, then the next."""
    if can_ravel(shape):
        return sort_with_order(device, ravel(device, coords, shape))[1]
    order = sort_with_order(device, coords[-1])[1]
    for coord in reversed(coords[:-1]):
        order = order[sort_with_order(device, coord[order])[1]]
    return order


def run_starts(device: Device, coords: Sequence[Array]) -> Array:
    """Return a mask of the entries that differ from the one before."""
    starts = device.zeros(len(coords[0]), bool)
    starts[:1] = True
    for coord in coords:
        starts[1:] |= coord[1:] != coord[:-1]
    return starts


def relabel(device: Device, keys: Array) -> tuple[Array, Array]:
    """Return the distinct keys in order, and each key's position among them."""
    ordered, order = sort_with_order(device, keys)
    starts = run_starts(device, [ordered])
    labels = device.empty(len(keys), order.dtype)
    labels[order] = np.cumsum(starts) - 1
    return ordered[starts], labels


def joint_keys(device: Device, first: Coords, second: Coords, shape: Shape) -> tuple[Array, Array]:
    """Return a number for each position of two lists, equal where the positions are."""
    if can_ravel(shape):
        return ravel(device, first, shape), ravel(device, second, shape)
    both = tuple(np.concatenate(pair) for pair in zip(first, second, strict=True))
    order = row_major_order(device, both, shape)
    keys = device.empty(len(order), INT64)
    keys[order] = np.cumsum(run_starts(device, [coord[order] for coord in both]))
    return keys[: len(first[0])], keys[len(first[0]) :]


def spread(device: Device, counts: Array) -> tuple[Array, Array]:
    """Number counts[k] items for each k, and return each item's k and its rank there."""
    offsets = device.zeros(len(counts) + 1, INT64)
    offsets[1:] = np.cumsum(counts, dtype=INT64)
    total = int(offsets[-1])
    owner = structure.expand_indptr(device, offsets, total)
    return owner, device.arange(0, total) - offsets[owner]


def join(device: Device, keys: Array, wanted: Array) -> tuple[Array, Array]:
    """Return all pairs (i, j) with keys[i] == wanted[j], by i and then j."""
    ordered, order = sort_with_order(device, cast(device, wanted, INT64))
    keys = cast(device, keys, INT64)
    first: Array = np.searchsorted(ordered, keys)
    owner, rank = spread(device, np.searchsorted(ordered, keys, side="right") - first)
    return owner, order[first[owner] + rank]


def broadcast(device: Device, entries: Entries, shape: Shape, target: Shape) -> Entries:
    """Repeat entries along the axes in which `shape` is 1, or absent, and `target` is not."""
    coords, data = entries
    added = len(target) - len(shape)
    dtype = index_dtype(max(target), coords[0].dtype)
    grown = [device.zeros(len(data), dtype) for _ in range(added)] + list(coords)
    for axis, (old, new) in enumerate(zip((1,) * added + shape, target, strict=True)):
        if old != new:
            source, along = unravel(device.arange(0, len(data) * new), (len(data), new))
            grown, data = [coord[source] for coord in grown], data[source]
            grown[axis] = cast(device, along, dtype)
    return tuple(grown), data


def take(entries: Entries, which: Array) -> Entries:
    """Return the entries that a mask or an array of positions picks."""
    coords, data = entries
    if which.dtype == bool:
        which = np.flatnonzero(which)
    return tuple(coord.take(which) for coord in coords), data.take(which)
