"""Primitives behind Ascend's dense arrays. `cpu` has none of them: its arrays are NumPy's.

They see three axes, whose sizes are `grid`. Reductions and selections act on the middle one, of an
array in C order. Operations go by the names of NumPy's ufuncs.
"""

from typing import TypeAlias, TypeVar

from npsparse._runtime.device import Array, Device, DType

_A = TypeVar("_A", bound=Array)
Grid: TypeAlias = tuple[int, int, int]
#: Some memory, and in elements the position of an operand's first element and its three strides.
Strided: TypeAlias = tuple[object, tuple[int, ...]]


def _words(value: bytes) -> list[int]:
    return [int.from_bytes(value[k : k + 8], "little", signed=True) for k in (0, 8)]


def fill(device: Device, grid: Grid, out: Strided, value: bytes) -> None:
    """Set every element to the one whose bytes, at most 16, are `value`."""
    device.primitives["fill"](grid, *out, *_words(value))


def iota(device: Device, start: int, step: int, size: int, dtype: DType) -> Array:
    """Return start + i * step for each i below `size`, as int32 or int64."""
    return device.primitives["iota"](start, step, size, dtype)


def copy(device: Device, grid: Grid, out: Strided, source: Strided) -> None:
    """Copy bit for bit between operands of one dtype."""
    device.primitives["copy"](grid, *out, *source)


def copy_where(device: Device, grid: Grid, out: Strided, source: Strided, mask: Strided) -> None:
    """Copy the elements where `mask` is true."""
    device.primitives["copy_where"](grid, *out, *source, *mask)


def cast(device: Device, grid: Grid, out: Strided, source: Strided) -> None:
    """Copy, converting as `astype` does."""
    device.primitives["cast"](grid, *out, *source)


def map_values(
    device: Device, grid: Grid, out: Strided, a: Strided, b: Strided, ufunc: str
) -> None:
    """Apply a ufunc whose result has its operands' dtype; one of a single operand ignores `b`."""
    device.primitives["map"](grid, *out, *a, *b, ufunc)


def compare(device: Device, grid: Grid, out: Strided, a: Strided, b: Strided, ufunc: str) -> None:
    """As `map_values`, for a ufunc whose result is bool."""
    device.primitives["compare"](grid, *out, *a, *b, ufunc)


def add_scaled(device: Device, y: Array, factor: bytes, x: Array, scales_y: bool) -> None:
    """Set the flat y to y + factor * x, or to factor * y + x. x is y itself, or apart from it."""
    device.primitives["add_scaled"](y, *_words(factor), x, scales_y)


def reduce(device: Device, ufunc: str, source: _A, grid: Grid) -> _A:
    """Reduce an axis that is not empty, in an order that only `grid` decides."""
    return device.primitives["reduce"](ufunc, source, grid)


def accumulate(device: Device, ufunc: str, source: Array, grid: Grid) -> Array:
    """Return the running totals, in an order that only `grid` decides."""
    return device.primitives["accumulate"](ufunc, source, grid)


def dot(device: Device, grid: Grid, a: Strided, b: Strided) -> Array:
    """Return the sums of a * b along the middle axis; in float32 for the 16-bit floats.

    `a` does not move along the last axis, nor `b` along the first.
    """
    return device.primitives["dot"](grid, *a, *b)


def resolve_positions(device: Device, positions: _A, length: int) -> _A:
    """Return int64 positions, negative ones counted from the end; one outside is an IndexError."""
    return device.primitives["resolve_positions"](positions, length)


def gather(device: Device, source: _A, grid: Grid, positions: Array) -> _A:
    """Return source[:, positions, :], for resolved positions."""
    return device.primitives["gather"](source, grid, positions)


def scatter(device: Device, out: Array, grid: Grid, positions: Array, values: Strided) -> None:
    """Do out[:, positions, :] = values. Of equal positions side by side, the last wins."""
    device.primitives["scatter"](out, grid, positions, *values)


def compact(device: Device, mask: _A) -> _A:
    """Return the int64 positions where `mask` is true. Waits."""
    return device.primitives["compact"](mask)


def searchsorted(device: Device, ascending: Array, values: _A, right: bool) -> _A:
    """Return where each value would go, before its equals or, with `right`, after them."""
    return device.primitives["searchsorted"](ascending, values, right)
