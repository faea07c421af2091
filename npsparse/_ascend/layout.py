"""Shapes and strides.

A layout is a real NumPy array, with a device array's shape, strides and dtype, over an endless
page of zeros. NumPy then does the index arithmetic of every view, and raises its own errors.
"""

import math
import mmap
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from operator import mul

import numpy as np

from npsparse._runtime.device import Shape


@lru_cache
def _zeros(size_in_bits: int) -> np.ndarray:
    # A private read-only mapping takes address space only, whatever its size.
    pages = mmap.mmap(-1, 1 << size_in_bits, flags=mmap.MAP_PRIVATE, prot=mmap.PROT_READ)
    return np.frombuffer(pages, np.uint8)


def blank_bytes(size: int) -> np.ndarray:
    """Return at least `size` bytes for layouts to lie over."""
    return _zeros(max(size.bit_length(), 24))


def memory_order(layout: np.ndarray, order: str | None = "K") -> Sequence[int]:
    """Return the axes from the slowest to the fastest, for one of NumPy's `order` letters."""
    letter = "K" if order is None else order.upper()
    if letter not in ("C", "F", "A", "K"):
        raise ValueError(f"order must be one of 'C', 'F', 'A', or 'K' (got {order!r})")
    axes = range(layout.ndim)
    if letter == "F" or (letter != "C" and layout.flags.fnc):
        return axes[::-1]
    if letter != "K" or layout.flags.c_contiguous:
        return axes
    return sorted(axes, key=lambda axis: -abs(layout.strides[axis]))


def inverse(axes: Sequence[int]) -> list[int]:
    return sorted(range(len(axes)), key=axes.__getitem__)


def broadcast_strides(layout: np.ndarray, ndim: int) -> list[int]:
    """Return the strides, in elements, that repeat `layout` over a shape of `ndim` axes."""
    width = layout.itemsize
    own = [
        0 if n == 1 else step // width for n, step in zip(layout.shape, layout.strides, strict=True)
    ]
    return [0] * (ndim - len(own)) + own


def merge_axes(axes: Sequence[Shape]) -> list[Shape]:
    """Join the neighbours that every operand crosses evenly. An axis is (size, *strides)."""
    merged: list[Shape] = []
    for size, *strides in axes:
        if size == 1:
            continue
        if merged and merged[-1][1:] == tuple([size * stride for stride in strides]):
            size *= merged.pop()[0]
        merged.append((size, *strides))
    return merged


def reshapes_in_place(layout: np.ndarray, shape: Shape) -> bool:
    """Return whether `shape` can be laid over the same elements in C order."""
    if layout.flags.c_contiguous:
        return True
    runs = merge_axes(list(zip(layout.shape, layout.strides, strict=True)))
    return set(accumulate((run[0] for run in runs), mul)) <= set(accumulate(shape, mul))


def grid_around(shape: Shape, first: int, end: int) -> tuple[int, int, int]:
    """Return the number of places before, within and after the axes from `first` to `end`."""
    return math.prod(shape[:first]), math.prod(shape[first:end]), math.prod(shape[end:])
