"""Reading and writing by position: subscripts, take, put, repeat and nonzero."""

import math
import operator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from npsparse._ascend.copying import assign, contiguous, copy_of, deliver, fit, operand, strided
from npsparse._ascend.layout import broadcast_strides, grid_around
from npsparse._ascend.ordering import sort_keys
from npsparse._ascend.registry import implements
from npsparse._ascend.shapes import reshape
from npsparse._ascend.strided import NoKernel, StridedArray, require_castable
from npsparse._primitives import dense, structure
from npsparse._runtime.device import Array, Device, Out, Shape
from npsparse._runtime.dtypes import BOOL, INT32, INT64
from npsparse._runtime.versions import normalize_axis_index

_BASIC = (int, slice, type(None), type(...))


class _Selection(NamedTuple):
    """Resolved `positions` among the elements of the axes of `view` from `first` to `end`."""

    view: StridedArray
    first: int
    end: int
    positions: StridedArray
    distinct: bool = False

    @property
    def grid(self) -> dense.Grid:
        return grid_around(self.view.shape, self.first, self.end)

    @property
    def shape(self) -> Shape:
        shape = self.view.shape
        return (*shape[: self.first], *self.positions.shape, *shape[self.end :])

    def read(self) -> StridedArray:
        picked = dense.gather(self.view._device_, self.view, self.grid, self.positions)
        return picked.reshape(self.shape)

    def write(self, value: ArrayLike) -> None:
        view, positions = self.view, self.positions.ravel()
        device = view._device_
        view._require_writeable()
        outer, length, inner = self.grid
        values = fit(operand(device, value, view.dtype), self.shape)
        values = operand(device, np.broadcast_to(copy_of(values), self.shape))
        values = reshape(values, (outer, positions.size, inner))
        if values.size == 0:
            return
        strides = broadcast_strides(values._layout, 3)
        if strides[1] != 0 and not self.distinct:
            # The last write to a place must win, and cores cannot agree on that as they go.
            positions, order = sort_keys(positions, positions.size)
            values = _Selection(values, 1, 2, order).read()
            strides = broadcast_strides(values._layout, 3)
        target, grid = contiguous(view), (outer, length, inner)
        dense.scatter(device, target, grid, positions, strided(values, strides))
        if target is not view:
            # Only the chosen elements return: another thread may have written to the others.
            chosen = operand(device, device.zeros(view.shape, BOOL))
            dense.scatter(
                device, chosen, grid, positions, strided(operand(device, True), (0, 0, 0))
            )
            assign(view, target, chosen)


def _resolve(device: Device, index: Array, length: int, axis: int) -> StridedArray:
    """Return integer positions on the device, counted from the start, or raise IndexError."""
    if isinstance(index, StridedArray):
        narrow = operand(device, index, INT32 if index.dtype == INT32 else INT64)
        positions = dense.resolve_positions(device, narrow, length)
        try:
            device.synchronize()
        except IndexError:
            _check_bounds(narrow, length, axis)
            raise
        return positions.reshape(index.shape)
    index = index.astype(INT64)
    _check_bounds(index, length, axis)
    return operand(device, np.where(index < 0, index + length, index))


def _check_bounds(index: Array, length: int, axis: int) -> None:
    for bound in (index.min(), index.max()) if index.size else ():
        if not -length <= bound < length:
            message = f"index {bound} is out of bounds for axis {axis} with size {length}"
            raise IndexError(message) from None


def _normalized(item: object) -> Any:
    """Return one part of a subscript as a basic index, or an array of integers or booleans."""
    if type(item) in _BASIC:
        return item
    if not isinstance(item, (np.ndarray, bool)) and hasattr(item, "__index__"):
        return operator.index(item)
    array = item if isinstance(item, np.ndarray) else np.asarray(item)
    if array is not item and array.size == 0:
        return array.astype(INT64)
    if array.dtype.kind not in "biu":
        raise IndexError(
            "only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) and integer or "
            "boolean arrays are valid indices"
        )
    if array.dtype == BOOL and array.ndim == 0:
        raise NoKernel
    return array


def _parts(key: object) -> list[Any]:
    return [_normalized(item) for item in (key if isinstance(key, tuple) else (key,))]


def _axes_taken(item: Any) -> int:
    if item is None or item is ...:
        return 0
    return item.ndim if getattr(item, "dtype", None) is BOOL else 1


def _mask_positions(device: Device, mask: Array, shape: Shape, axis: int) -> StridedArray:
    if mask.shape != shape:
        raise IndexError(
            f"boolean index did not match indexed array along axis {axis}; the array's shape from "
            f"there is {shape} but the index has shape {mask.shape}"
        )
    return operand(device, np.flatnonzero(mask))


def _select(array: StridedArray, parts: list[Any]) -> _Selection:
    """Apply a subscript's slices, and turn its arrays and integers into one list of positions."""
    device = array._device_
    spare = array.ndim - sum(map(_axes_taken, parts))
    if spare < 0 or sum(item is ... for item in parts) > 1:
        raise IndexError(f"too many indices for array: array is {array.ndim}-dimensional")
    slices: list[Any] = []
    picked_axes: list[int] = []
    picks: list[tuple[int, StridedArray, int]] = []
    axis = 0
    for place, item in enumerate(parts):
        taken = spare if item is ... else _axes_taken(item)
        if type(item) in _BASIC and type(item) is not int:
            slices += [slice(None)] * taken if item is ... else [item]
        else:
            sizes = array.shape[axis : axis + taken]
            item = np.asarray(item) if type(item) is int else item
            if item.dtype == BOOL:
                positions = _mask_positions(device, item, sizes, axis)
            else:
                positions = _resolve(device, item, sizes[0], axis)
            picked_axes += range(len(slices), len(slices) + taken)
            if array.size and not any(array._layout.strides[axis : axis + taken]):
                # A broadcast axis has one value; copying it out in full could exhaust the memory.
                picks.append((place, np.zeros_like(positions), 1))
                slices += [slice(1)] * taken
            else:
                picks.append((place, positions, math.prod(sizes)))
                slices += [slice(None)] * taken
        axis += taken

    view = array._view(array._layout[(*slices, ...)])
    first = picked_axes[0]
    if picks[-1][0] - picks[0][0] >= len(picks):
        # As in NumPy, picks that do not stand side by side put their axes first.
        first = 0
        view = view._transposed(
            [*picked_axes, *(k for k in range(view.ndim) if k not in picked_axes)]
        )
    try:
        np.broadcast_shapes(*(positions.shape for _, positions, _ in picks))
    except ValueError as error:
        raise IndexError(f"indexing arrays could not be broadcast together: {error}") from None
    flat = picks[0][1]
    for _, positions, length in picks[1:]:
        flat = operand(device, flat * length + positions)
    distinct = len(picks) == 1 and parts[picks[0][0]].dtype == BOOL
    return _Selection(view, first, first + len(picked_axes), flat, distinct)


def _basic_view(array: StridedArray, parts: list[Any]) -> StridedArray | None:
    if any(type(item) not in _BASIC for item in parts):
        return None
    return array._view(array._layout[(*parts,) if ... in parts else (*parts, ...)])


def get_item(array: StridedArray, key: object) -> Any:
    parts = _parts(key)
    view = _basic_view(array, parts)
    if view is None:
        return deliver(_select(array, parts).read())
    return view if ... in parts else deliver(view)


def set_item(array: StridedArray, key: object, value: ArrayLike) -> None:
    parts = _parts(key)
    view = _basic_view(array, parts)
    if view is not None:
        return assign(view, value)
    only = parts[0]
    if len(parts) == 1 and only.dtype == BOOL and only.shape == array.shape and np.ndim(value) == 0:
        return assign(array, value, operand(array._device_, only))
    _select(array, parts).write(value)


def _positions_for_mode(
    a: StridedArray, indices: ArrayLike, length: int, axis: int, mode: str
) -> StridedArray:
    if not isinstance(indices, np.ndarray):
        indices = np.asarray(indices, INT64)
    require_castable(indices.dtype, INT64, "same_kind")
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"clipmode must be one of 'clip', 'raise', or 'wrap' (got {mode!r})")
    if mode != "raise" and length:
        indices = indices.astype(INT64)
        moved = indices % length if mode == "wrap" else indices.clip(0, length - 1)
        return operand(a._device_, moved)
    return _resolve(a._device_, indices, length, axis)


def _along(a: StridedArray, axis: int | None) -> tuple[StridedArray, int]:
    if axis is None or a.ndim == 0:
        a = a.ravel()
    return a, normalize_axis_index(axis or 0, a.ndim)


@implements(np.take, for_matrix="matrix")
def take(
    a: StridedArray,
    indices: ArrayLike,
    axis: int | None = None,
    out: Out = None,
    mode: str = "raise",
) -> Any:
    a, axis = _along(a, axis)
    positions = _positions_for_mode(a, indices, a.shape[axis], axis, mode)
    return deliver(_Selection(a, axis, axis + 1, positions).read(), out)


@implements(np.put, arrays=0)
def put(device: Device, a: Array, ind: ArrayLike, v: ArrayLike, mode: str = "raise") -> None:
    if not isinstance(a, StridedArray):
        raise NoKernel
    a = operand(device, a)
    positions = _positions_for_mode(a, ind, a.size, 0, mode).ravel()
    values = operand(device, v, a.dtype).ravel()
    if values.size not in (0, 1, positions.size):
        values = take(values, device.arange(0, positions.size), mode="wrap")
    if values.size:
        _Selection(a, 0, a.ndim, positions).write(values)


@implements(np.repeat, for_matrix="matrix")
def repeat(a: StridedArray, repeats: ArrayLike, axis: int | None = None) -> Array:
    a, axis = _along(a, axis)
    device, (outer, length, inner) = a._device_, grid_around(a.shape, axis, axis + 1)
    counts = repeats if isinstance(repeats, np.ndarray) else np.asarray(repeats, INT64)
    require_castable(counts.dtype, INT64, "safe")
    if counts.ndim > 1 or counts.size not in (1, length):
        raise ValueError(f"repeats of shape {counts.shape} do not match an axis of size {length}")
    if counts.min(initial=0) < 0:
        raise ValueError("repeats may not contain negative values.")
    if counts.size == 1:
        count = int(counts.item())
        out = device.empty((outer, length, count, inner), a.dtype)
        assign(out, a.reshape(outer, length, 1, inner))
        return out.reshape(*a.shape[:axis], length * count, *a.shape[axis + 1 :])
    indptr = device.zeros(length + 1, INT64)
    np.cumsum(operand(device, counts, INT64), out=indptr[1:])
    positions = structure.expand_indptr(device, indptr, int(indptr[-1]))
    return _Selection(a, axis, axis + 1, operand(device, positions)).read()


@implements(np.flatnonzero)
def flatnonzero(a: StridedArray) -> StridedArray:
    return dense.compact(a._device_, operand(a._device_, a, BOOL))


@implements(np.nonzero)
def nonzero(a: StridedArray) -> tuple[Array, ...]:
    if a.ndim == 0:
        raise NoKernel
    coordinates: list[Array] = [flatnonzero(a)]
    for size in a.shape[:0:-1]:
        coordinates[:1] = np.divmod(coordinates[0], size)
    return tuple(coordinates)
