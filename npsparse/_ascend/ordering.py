"""Sorting, searching and counting."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from npsparse._ascend.copying import copy_of, deliver, operand
from npsparse._ascend.registry import implements
from npsparse._ascend.strided import NoKernel, StridedArray, require_arithmetic, require_castable
from npsparse._primitives import dense, structure
from npsparse._runtime.device import Array, Device
from npsparse._runtime.dtypes import BOOL, FLOAT64, INT64, index_dtype, is_inexact, promote
from npsparse._runtime.versions import INVERSE_IS_FLAT, normalize_axis_index

_SortKind: TypeAlias = Literal["quicksort", "mergesort", "heapsort", "stable"] | None


def _integer_keys(a: StridedArray) -> StridedArray:
    """Return integers that sort as `a` does; NaNs come last and tie, as do the two zeros."""
    require_arithmetic(a.dtype)
    if a.dtype.kind == "c":
        raise NoKernel
    if a.dtype == np.uint64:
        return operand(a._device_, a.view(INT64) ^ np.iinfo(INT64).min)
    if not is_inexact(a.dtype):
        return a
    bits = a.view(f"i{a.dtype.itemsize}")
    largest = np.iinfo(bits.dtype.str).max
    ordered = np.where(bits < 0, -(bits & largest), bits)
    return operand(a._device_, np.where(np.isnan(a), largest, ordered))


def sort_keys(keys: StridedArray, length: int) -> tuple[StridedArray, StridedArray]:
    """Sort each run of `length` integers stably; return them flat, and where each came from."""
    device, size = keys._device_, keys.size
    dtype = index_dtype(size, keys.dtype)
    keys = copy_of(keys, dtype, "C").ravel()
    origins = device.arange(0, size)
    if size:
        structure.sort_segments(device, (device.arange(0, size + 1, length, dtype), keys, origins))
    return keys, origins


def _picked(a: StridedArray, positions: Array) -> StridedArray:
    return dense.gather(a._device_, a, (1, a.size, 1), positions)


def _sort_last(
    a: StridedArray, axis: int | None, kind: _SortKind
) -> tuple[StridedArray, int, StridedArray]:
    """Return `a` with `axis` moved last, that axis, and the flat positions in sorted order."""
    np.sort(np.empty(0), kind=kind)  # raises for an unknown kind
    if axis is None:
        a, axis = a.ravel(), 0
    axis = normalize_axis_index(axis, a.ndim)
    a = np.moveaxis(a, axis, -1)
    return a, axis, sort_keys(_integer_keys(a), a.shape[-1])[1]


@implements(np.sort, for_matrix="matrix")
def sort(
    a: StridedArray, axis: int | None = -1, kind: _SortKind = None, *, stable: bool | None = None
) -> Array:
    a, axis, origins = _sort_last(a, axis, kind)
    return np.moveaxis(_picked(a, origins).reshape(a.shape), -1, axis)


@implements(np.argsort, for_matrix="matrix")
def argsort(
    a: StridedArray, axis: int | None = -1, kind: _SortKind = None, *, stable: bool | None = None
) -> StridedArray:
    a, axis, origins = _sort_last(a if a.ndim else a.ravel(), axis, kind)
    if a.ndim > 1:
        np.remainder(origins, a.shape[-1], out=origins)
    return np.moveaxis(origins.reshape(a.shape), -1, axis)


@implements(np.lexsort, arrays=0)
def lexsort(device: Device, keys: Sequence[ArrayLike]) -> StridedArray:
    columns = [operand(device, key) for key in keys]
    if {column.shape for column in columns} != {(columns[0].size,)}:
        raise NoKernel
    order = argsort(columns[0])
    for column in columns[1:]:
        order = _picked(order, argsort(_picked(column, order)))
    return order


@implements(np.unique)
def unique(
    ar: StridedArray,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
) -> Array | tuple[Array, ...]:
    device, flat = ar._device_, ar.ravel()
    keys, origins = sort_keys(_integer_keys(flat), flat.size)
    opens = device.full(flat.size, True, BOOL)
    np.not_equal(keys[1:], keys[:-1], out=opens[1:])
    starts = np.flatnonzero(opens)
    firsts = _picked(origins, starts)
    results: list[Array] = [_picked(flat, firsts)]
    if return_index:
        results.append(firsts)
    if return_inverse:
        inverse = _picked(operand(device, np.cumsum(opens) - 1), argsort(origins))
        results.append(inverse if INVERSE_IS_FLAT else inverse.reshape(ar.shape))
    if return_counts:
        results.append(np.diff(starts, append=flat.size))
    return tuple(results) if len(results) > 1 else results[0]


@implements(np.searchsorted)
def searchsorted(a: StridedArray, v: ArrayLike, side: str = "left") -> object:
    if side not in ("left", "right") or a.ndim != 1:
        raise ValueError(
            f"searchsorted needs one axis and the side 'left' or 'right', got {a.ndim} and {side!r}"
        )
    device = a._device_
    fits = type(v) is int and a.dtype.kind == "i" and abs(v) <= np.iinfo(a.dtype).max
    values = operand(device, v, a.dtype if fits else None)
    require_arithmetic(a.dtype, values.dtype)
    dtype = promote(a.dtype, values.dtype)
    places = dense.searchsorted(
        device, operand(device, a, dtype), operand(device, values, dtype), side == "right"
    )
    return deliver(places.reshape(values.shape))


@implements(np.bincount)
def bincount(x: StridedArray, weights: ArrayLike | None = None, minlength: int = 0) -> Array:
    device = x._device_
    require_castable(x.dtype, INT64, "same_kind")
    keys = operand(device, x, index_dtype(max(x.size, minlength), x.dtype))
    if keys.ndim != 1 or minlength < 0 or keys.min(initial=0) < 0:
        raise ValueError("bincount needs a flat array and a minlength, neither of them negative")
    size = max(int(keys.max(initial=-1)) + 1, minlength)
    if weights is not None:
        weights = operand(device, weights)
        require_castable(weights.dtype, FLOAT64, "safe")
        if weights.shape != keys.shape:
            raise ValueError("The weights and list don't have the same length.")
    if weights is None or keys.size == 0:
        return operand(device, structure.scatter_reduce(device, "add", keys, None, size), INT64)
    return structure.scatter_reduce(device, "add", keys, operand(device, weights, FLOAT64), size)
