"""The elementwise functions of NumPy that are not ufuncs."""

import operator
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from npsparse._ascend.copying import assign, copy_of, deliver, download, operand
from npsparse._ascend.registry import implements
from npsparse._ascend.shapes import concatenate
from npsparse._ascend.strided import NoKernel, StridedArray, require_castable
from npsparse._ascend.ufuncs import allocate_result, described, shape_of
from npsparse._runtime.device import Array, Casting, Device, Out
from npsparse._runtime.dtypes import BOOL
from npsparse._runtime.versions import PROMOTES_BY_VALUE, normalize_axis_index

_Optional: TypeAlias = ArrayLike | EllipsisType


@implements(np.copyto, arrays=0)
def copyto(
    device: Device, dst: Array, src: Any, casting: Casting = "same_kind", where: ArrayLike = True
) -> None:
    if not isinstance(dst, StridedArray):
        src, where = (download(x) if isinstance(x, StridedArray) else x for x in (src, where))
        return np.copyto(dst, src, casting, where)
    src = described(src)
    if not hasattr(src, "dtype"):
        number, src = src, np.empty((), dst.dtype)
        np.copyto(src, number, casting)
    require_castable(src.dtype, dst.dtype, casting)
    mask = None if where is True else operand(device, where)
    if mask is not None:
        require_castable(mask.dtype, BOOL, "safe")
    assign(dst, src, mask)


@implements(np.where)
def where(condition: StridedArray, x: Any = ..., y: Any = ...) -> Any:
    if x is ... and y is ...:
        return np.nonzero(condition)
    if x is ... or y is ...:
        raise ValueError("either both or neither of x and y should be given")
    device = condition._device_
    x, y = described(x), described(y)
    dtype = np.result_type(x, y)
    # Unlike a ufunc, np.where lets a Python int wrap.
    x, y = (
        operand(device, v if hasattr(v, "dtype") else np.asarray(v).astype(dtype), dtype)
        for v in (x, y)
    )
    out = allocate_result(device, shape_of(condition, x, y), dtype, (condition, x, y))
    assign(out, y)
    assign(out, x, operand(device, condition, BOOL))
    return out


@implements(np.clip, for_matrix="matrix")
def clip(
    a: StridedArray,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
    out: Out = None,
    *,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
) -> Any:
    low, high = a_min if min is None else min, a_max if max is None else max
    if a.dtype.kind in "iu" and not PROMOTES_BY_VALUE:
        limits = np.iinfo(a.dtype.str)
        low = None if type(low) is int and low <= limits.min else low
        high = None if type(high) is int and high >= limits.max else high
    clipped = copy_of(a) if low is None else np.maximum(a, low)
    if high is not None:
        clipped = np.minimum(clipped, high)
    return deliver(operand(a._device_, clipped), out, "same_kind")


@implements(np.round, np.around, for_matrix="matrix")
def round_(a: StridedArray, decimals: int = 0, out: Out = None) -> Any:
    decimals = operator.index(decimals)
    if a.dtype.kind == "b" or abs(decimals) > 22:
        raise NoKernel
    factor = 10.0 ** abs(decimals)
    rounded: Array
    if a.dtype.kind in "iu" and decimals >= 0:
        rounded = copy_of(a)
    elif decimals == 0:
        rounded = np.rint(a)
    elif a.dtype.kind == "c":
        rounded = copy_of(a)
        for part in (rounded.real, rounded.imag):
            round_(operand(a._device_, part), decimals, part)
    else:
        rounded = np.rint(a * factor) / factor if decimals > 0 else np.rint(a / factor) * factor
    return deliver(operand(a._device_, rounded, a.dtype), out, "same_kind")


@implements(np.diff, for_matrix="matrix")
def diff(
    a: StridedArray, n: int = 1, axis: int = -1, prepend: _Optional = ..., append: _Optional = ...
) -> Array:
    if n == 0:
        return a
    if n < 0 or a.ndim == 0:
        return np.diff(a._layout, n)
    axis = normalize_axis_index(axis, a.ndim)
    if prepend is not ... or append is not ...:
        edge = (*a.shape[:axis], 1, *a.shape[axis + 1 :])
        parts = [operand(a._device_, part) for part in (prepend, a, append) if part is not ...]
        edged = [part if part.ndim else np.broadcast_to(part, edge) for part in parts]
        a = concatenate(a._device_, edged, axis)
    difference = np.not_equal if a.dtype == BOOL else np.subtract
    leading = (slice(None),) * axis
    for _ in range(n):
        a = difference(a[(*leading, slice(1, None))], a[(*leading, slice(-1))])
    return a


@implements(np.array_equal, arrays=2)
def array_equal(a1: StridedArray, a2: StridedArray, equal_nan: bool = False) -> bool:
    if a1.shape != a2.shape:
        return False
    same = a1 == a2
    return bool(np.all(same | (np.isnan(a1) & np.isnan(a2)) if equal_nan else same))


@implements(np.isclose, arrays=0, for_matrix="matrix")
def isclose(
    device: Device, a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Any:
    a, b = described(a), described(b)
    b = operand(device, b, np.result_type(b, 1.0)) if hasattr(b, "dtype") else b * 1.0
    close = ((abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b)) | (a == b)
    return close | (np.isnan(a) & np.isnan(b)) if equal_nan else close


@implements(np.allclose, arrays=0)
def allclose(
    device: Device,
    a: ArrayLike,
    b: ArrayLike,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    equal_nan: bool = False,
) -> bool:
    return bool(np.all(isclose(device, a, b, rtol, atol, equal_nan)))
