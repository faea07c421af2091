"""Reading a NumPy-style index: what it picks along each axis, and the shape of the result."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from npsparse._runtime.arrays import cast, holds_integers, is_dense, unboxed
from npsparse._runtime.device import Array, Device, Shape
from npsparse._runtime.devices import move
from npsparse._runtime.dtypes import index_dtype
from npsparse._sparse.formats import issparse
from npsparse._sparse.shapes import is_integer

#: What an index picks along one axis. An array is on the device; no position is negative.
Pick: TypeAlias = int | range | Array

# Python finds the extremes of so many numbers before NumPy has begun.
_FEW = 32


class Key(NamedTuple):
    picks: list[Pick]
    shape: Shape
    #: For each axis of the result: the axis that a slice picked, or None for a new or array axis.
    sources: list[int | None]
    #: The axes of the result that the index arrays span, broadcast together.
    array_axes: range

    @property
    def array_shape(self) -> Shape:
        return self.shape[self.array_axes.start : self.array_axes.stop]

    @property
    def arrays(self) -> dict[int, Array]:
        """The index arrays, by the axis that each picks from."""
        return {k: p for k, p in enumerate(self.picks) if not isinstance(p, (int, range))}


def check_position(index: int, length: int) -> int:
    if not -length <= index < length:
        raise IndexError(f"index ({index}) out of range for an axis of length {length}")
    return index + length if index < 0 else index


def _read_item(item: Any) -> Any:
    """Return None, Ellipsis, a slice, an int, a sparse mask, or a dense array."""
    if type(item) is int or (type(item) is np.ndarray and item.ndim):
        return item
    if item is None or item is Ellipsis or isinstance(item, slice):
        return item
    if issparse(item):
        if item.dtype != bool:
            raise IndexError("Indexing with sparse matrices is not supported, except boolean masks")
        return item
    if not isinstance(item, (list, tuple)) and is_integer(item):
        return int(item)
    try:
        array = item if is_dense(item) else np.asarray(item)
    except (ValueError, TypeError) as error:
        raise IndexError(f"invalid index: {error}") from error
    return array


def _is_mask(item: Any) -> bool:
    return getattr(item, "ndim", 0) > 0 and item.dtype == bool


def _width(item: Any) -> int:
    """Return how many axes an item picks from."""
    if item is None or item is Ellipsis:
        return 0
    return item.ndim if _is_mask(item) else 1


def _positions(array: Array, length: int, device: Device) -> Array:
    if array.ndim == 0:
        raise IndexError(f"Index dimension must be 1 or 2, or the index an integer; got {array!r}")
    array = unboxed(array)
    if not holds_integers(array):
        raise IndexError(f"an index array must hold integers or booleans, got {array.dtype}")
    dtype = index_dtype(length)
    if array.size == 0:
        return device.empty(array.shape, dtype)
    positions = move(array, device)
    # On the array as given, so that a host index costs the device no wait.
    if type(array) is np.ndarray and array.size <= _FEW:
        listed = array.ravel().tolist()
        lowest, highest = int(min(listed)), int(max(listed))
    else:
        lowest, highest = int(array.min()), int(array.max())
    check_position(highest, length)
    check_position(lowest, length)
    positions = cast(device, positions, dtype)
    return np.where(positions < 0, positions + length, positions) if lowest < 0 else positions


def _mask_positions(mask: Array, number: int, lengths: Shape, device: Device) -> list[Array]:
    if mask.shape != lengths:
        raise IndexError(f"bool index {number} has shape {mask.shape} instead of {lengths}")
    return [cast(device, move(p, device), index_dtype(max(lengths))) for p in mask.nonzero()]


def _slice_range(item: slice, length: int) -> range:
    picked = range(length)[item]
    if len(picked) > 1:
        return picked
    # The step of so short a range means nothing, and may not fit an index dtype.
    return range(picked[0], picked[0] + 1) if picked else range(0)


def read_key(key: object, shape: Shape, device: Device) -> Key:
    items = [_read_item(item) for item in (key if isinstance(key, tuple) else (key,))]
    dots = [k for k, item in enumerate(items) if item is Ellipsis]
    if len(dots) > 1:
        raise IndexError("an index can only have a single ellipsis")
    spare = len(shape) - sum(map(_width, items))
    if spare < 0:
        raise IndexError(
            f"Too many indices for array or tuple index out of range: the key needs "
            f"{len(shape) - spare} axes and the array has {len(shape)}"
        )
    at = dots[0] if dots else len(items)
    items[at : at + 1] = [slice(None)] * spare

    picks: list[Pick] = []
    sources: list[int | None] = []
    array_shapes = []
    anchors = set()  # where each integer or array falls among the result's other axes
    for number, item in enumerate(items):
        axis = len(picks)
        if item is None:
            sources.append(None)
        elif isinstance(item, slice):
            picks.append(_slice_range(item, shape[axis]))
            sources.append(axis)
        else:
            anchors.add(len(sources))
            if isinstance(item, int):
                picks.append(check_position(item, shape[axis]))
                continue
            if _is_mask(item):
                picks += _mask_positions(item, number, shape[axis : axis + item.ndim], device)
            else:
                picks.append(_positions(item, shape[axis], device))
            array_shapes.append(picks[-1].shape)  # type: ignore[union-attr]

    result = [1 if axis is None else len(picks[axis]) for axis in sources]  # type: ignore[arg-type]
    if not array_shapes:
        return Key(picks, tuple(result), sources, range(0))
    try:
        alike = array_shapes.count(array_shapes[0]) == len(array_shapes)
        array_shape = array_shapes[0] if alike else np.broadcast_shapes(*array_shapes)
    except ValueError:
        raise IndexError(
            "shape mismatch: indexing arrays could not be broadcast together with shapes "
            + " ".join(map(str, array_shapes))
        ) from None
    # As in NumPy, arrays that a slice separates put their axes first.
    start = anchors.pop() if len(anchors) == 1 else 0
    result[start:start] = array_shape
    sources[start:start] = [None] * len(array_shape)
    return Key(picks, tuple(result), sources, range(start, start + len(array_shape)))
