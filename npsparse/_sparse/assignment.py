"""Turning the right-hand side of an assignment into entries of the matrix."""

import math

import numpy as np
from numpy.typing import ArrayLike

from npsparse._runtime.arrays import cast, copy_of
from npsparse._runtime.device import Array, Device, Shape
from npsparse._runtime.devices import common_device
from npsparse._runtime.dtypes import INT64
from npsparse._sparse import coordinates
from npsparse._sparse.coordinates import Coords, Entries
from npsparse._sparse.formats import CLASSES, SparseOperand, on_device
from npsparse._sparse.keys import Key
from npsparse._sparse.storage import Sparse


def _fitted_shape(shape: Shape, target: Shape) -> Shape:
    """Return `shape` with as many axes as `target`, so that it broadcasts to it.

    As in SciPy, axes of length one may also stand anywhere: a row fills a column.
    """
    long_axes = [n for n in shape if n != 1]
    if long_axes == [n for n in target if n != 1]:
        return target
    for candidate in (shape, tuple(long_axes)):
        extra = len(candidate) - len(target)
        if all(n == 1 for n in candidate[: max(extra, 0)]):
            padded = (1,) * -extra + candidate[max(extra, 0) :]
            if all(n in (1, m) for n, m in zip(padded, target, strict=True)):
                return padded
        if len(target) <= 2:
            break
    if math.prod(target) == 1:
        raise ValueError(f"Trying to assign a sequence to an item: got shape {shape}")
    raise ValueError(
        f"shape mismatch in assignment: {shape} and {target} could not be broadcast together"
    )


def dense_values(matrix: Sparse, value: ArrayLike, shape: Shape) -> Array:
    """Return a copy of a dense `value` on the matrix's device, in its dtype, fitted to `shape`."""
    device = common_device(value, beside=matrix._device_)
    values = device.asarray(value, matrix.dtype)
    return copy_of(device, values).reshape(_fitted_shape(values.shape, shape))


def sparse_values(matrix: Sparse, value: SparseOperand, shape: Shape) -> Entries:
    """Return the canonical entries of a sparse `value`, broadcast to `shape`."""
    fitted = _fitted_shape(value.shape, shape)
    source = CLASSES["coo", True](on_device(value, matrix._device_))._canonical_().reshape(fitted)
    coords, data = coordinates.broadcast(matrix._device_, source._entries_(), fitted, shape)
    return coords, copy_of(matrix._device_, data, matrix.dtype)


def targets(device: Device, key: Key, places: Coords, count: int) -> Coords:
    """Return the matrix's coordinates for `count` places in the result of indexing with `key`."""
    if key.array_axes:
        spanned = [places[axis] for axis in key.array_axes]
        flat = coordinates.ravel(device, spanned, key.array_shape)
    coords = []
    for axis, pick in enumerate(key.picks):
        if isinstance(pick, int):
            coords.append(device.full(count, pick, INT64))
        elif isinstance(pick, range):
            place = cast(device, places[key.sources.index(axis)], INT64)
            coords.append(place * pick.step + pick.start)
        else:
            coords.append(np.broadcast_to(pick, key.array_shape).reshape(-1)[flat])
    return tuple(coords)
