"""Checking shapes and axes as SciPy does."""

import math
import operator
from collections.abc import Container, Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from npsparse._runtime.device import Shape

ANY_NDIM = range(1, 65)

ShapeLike: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Axes: TypeAlias = Sequence[int]
Axis: TypeAlias = int | tuple[int, ...]


def is_integer(value: object) -> bool:
    """Return whether `value` is one integer. A whole float is refused rather than guessed at."""
    if isinstance(value, (int, np.integer)):
        return True
    if isinstance(value, (float, np.floating)) and value.is_integer():
        raise ValueError(f"Inexact indices such as {value!r} are not allowed; use an int")
    return getattr(value, "ndim", 0) == 0 and _has_index(value)


def _has_index(value: Any) -> bool:
    try:
        operator.index(value)
    except TypeError:
        return False
    return True


def _integers(shape: Any) -> Shape:
    """Read (m, n), ((m, n),) or (n,), which is how `reshape` and `resize` receive a shape."""
    if len(shape) == 0:
        raise TypeError("function missing 1 required positional argument: 'shape'")
    if len(shape) == 1 and np.iterable(shape[0]):
        shape = shape[0]
    return tuple(map(operator.index, shape))


def check_ndim(shape: Shape, allowed: Container[int]) -> Shape:
    if len(shape) not in allowed:
        raise ValueError(f"shape must have length in {allowed}, got {shape}")
    return shape


def check_shape(shape: Sequence[ShapeLike] | ShapeLike, allowed: Container[int]) -> Shape:
    if type(shape) is tuple and len(shape) == 2 and 2 in allowed:
        rows, columns = shape
        if type(rows) is int and type(columns) is int and not (rows | columns) >> 63:
            return rows, columns
    checked = check_ndim(_integers(shape), allowed)
    if min(checked) < 0:
        raise ValueError(f"'shape' elements cannot be negative, got {checked}")
    if max(checked) >= 2**63:
        raise OverflowError(f"a dimension must be below 2**63, got shape {checked}")
    return checked


def resolve_reshape(
    arguments: Sequence[ShapeLike], current: Shape, allowed: Container[int]
) -> Shape:
    """Return the shape that `reshape(*arguments)` means, with its unknown length worked out."""
    asked = _integers(arguments)
    size, known = math.prod(current), math.prod(n for n in asked if n >= 0)
    if sum(n < 0 for n in asked) > 1:
        raise ValueError("can only specify one unknown dimension")
    shape = tuple(size // known if n < 0 and known else n for n in asked)
    if math.prod(shape) != size or any(n < 0 for n in shape):
        raise ValueError(f"cannot reshape array of size {size} into shape {asked}")
    return check_ndim(shape, allowed)


def check_axis(axis: int, ndim: int) -> int:
    if not -ndim <= operator.index(axis) < ndim:
        raise ValueError(f"axis out of bounds: {axis} for {ndim} dimensions")
    return int(axis) % ndim


def reduced_axes(axis: Axis | None, ndim: int) -> tuple[int, ...] | None:
    """Return the axes that a reduction removes, or None for all of them."""
    if axis is None:
        return None
    axes = axis if isinstance(axis, tuple) else (axis,)
    if not axes:
        raise ValueError("sparse does not accept 0D axis (); use toarray() or copy()")
    for each in axes:
        if isinstance(each, bool) or not isinstance(each, (int, np.integer)):
            raise TypeError(f"axis must be an integer or a tuple of integers, got {axis!r}")
        if not -ndim <= each < ndim:
            raise ValueError(f"axis out of range for ndim: {each} for {ndim} dimensions")
    checked = tuple(int(each) % ndim for each in axes)
    if len(set(checked)) < len(checked):
        raise ValueError(f"duplicate value in axis {axis}")
    return None if len(checked) == ndim else checked


def other_axes(axes: Container[int], ndim: int) -> list[int]:
    return [axis for axis in range(ndim) if axis not in axes]
