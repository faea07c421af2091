"""The packed symmetric rank-one update."""

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from npsparse._primitives import products
from npsparse._runtime.arrays import (
    cast,
    contiguous,
    copy_of,
    dense_operand,
    is_dense,
    is_scalar,
    scalar_value,
)
from npsparse._runtime.device import Array, Dense, Device, DType
from npsparse._runtime.devices import common_device
from npsparse._runtime.dtypes import FLOAT32, FLOAT64, accumulator, is_inexact, promote
from npsparse._runtime.in_place import modifying


def _vector(values: ArrayLike, device: Device, name: str) -> Array:
    if not isinstance(values, np.ndarray) and issparse(values):
        raise ValueError(f"{name} must be dense, got {type(values).__name__}; or use A.spr")
    array = dense_operand(values, device)
    if array is None or array.ndim - array.shape.count(1) > 1:
        raise ValueError(f"{name} must be a vector, got shape {np.shape(values)}")
    return array


def _is_plain(values: Any, device: Device, dtype: DType | None) -> bool:
    """Return whether the cpu kernel can read and write `values` as they are."""
    return (
        device.is_host
        and type(values) in device.array_types
        and values.dtype is dtype
        and values.ndim == 1
        and values.flags.carray
    )


def _holding(alpha: Any, dtype: np.dtype[Any]) -> DType:
    """Return `dtype`, or float32 if it has 16 bits and would round `alpha`."""
    wide = accumulator(dtype)
    if wide == dtype:
        return dtype
    with np.errstate(over="ignore"):
        return dtype if wide.type(dtype.type(alpha)) == wide.type(alpha) else wide


def _packed_update(
    dtype: DType | None,
    n: int,
    alpha: Any,
    x: Any,
    ap: Any,
    incx: int,
    offx: int,
    lower: int,
    overwrite_ap: int,
) -> Dense:
    n, incx, offx = map(operator.index, (n, incx, offx))
    if n < 0:
        raise ValueError(f"n must not be negative, got {n}")
    if incx == 0:
        raise ValueError("incx must not be zero")
    if offx < 0:
        raise ValueError(f"offx must not be negative, got {offx}")
    device = common_device(x, ap)
    is_plain = type(alpha) is float and _is_plain(x, device, dtype) and _is_plain(ap, device, dtype)
    if is_plain:
        vector, packed = x, ap
    elif is_scalar(alpha):
        alpha = scalar_value(alpha)
        vector, packed = _vector(x, device, "x").reshape(-1), _vector(ap, device, "ap")
    else:
        raise ValueError(f"alpha must be a scalar, got {type(alpha).__name__}")
    reach = (n - 1) * abs(incx)
    if n and len(vector) <= offx + reach:
        raise ValueError(
            f"x is too short: n = {n}, incx = {incx} and offx = {offx} need "
            f"{offx + reach + 1} elements, got {len(vector)}"
        )
    if packed.size < n * (n + 1) // 2:
        raise ValueError(
            f"ap is too short: n = {n} needs {n * (n + 1) // 2} elements, got {packed.size}"
        )

    first = 0 if incx > 0 else reach
    if is_plain and overwrite_ap and n and alpha:
        # Up to n = 1000 or so, the checks below would take as long as the kernel.
        products.spr(device, n, np.array([alpha], dtype), x, offx + first, incx, ap, bool(lower))
        return device.public(ap)

    operands = ("alpha", np.asarray(alpha)), ("x", vector), ("ap", packed)
    complexes = [name for name, operand in operands if operand.dtype.kind == "c"]
    in_place = bool(overwrite_ap) and is_dense(ap)
    if dtype is None:
        dtype = promote(vector.dtype, packed.dtype)
        dtype = dtype if is_inexact(dtype) else FLOAT64
        dtype = promote(dtype, np.dtype(np.complex64)) if complexes else dtype
        in_place &= is_inexact(packed.dtype) and (not complexes or "ap" in complexes)
    elif complexes:
        raise ValueError(f"{complexes[0]} is complex, which would lose its imaginary part; use spr")
    else:
        in_place &= packed.dtype == dtype

    def update(target: Array) -> None:
        if n and alpha != 0:
            work = _holding(alpha, dtype)
            read = contiguous(device, cast(device, vector[offx : offx + reach + 1], work))
            scale, sums = np.array([alpha], work), cast(device, target, work)
            products.spr(device, n, scale, read, first, incx, sums.reshape(-1), bool(lower))
            if sums is not target:
                target[...] = sums

    if in_place:
        with modifying(ap, device, "ap") as result:
            update(result)
    else:
        result = copy_of(device, packed, dtype)
        update(result)
    return device.public(result)


def spr(
    n: int,
    alpha: ArrayLike,
    x: ArrayLike,
    ap: ArrayLike,
    incx: int = 1,
    offx: int = 0,
    lower: int = 0,
    overwrite_ap: int = 0,
) -> Dense:
    """Return `alpha * x * x.T + ap` for a symmetric matrix of order `n` packed by columns.

    The result has the common dtype of `x` and `ap`. With `overwrite_ap`, a floating-point `ap` is
    updated in place and keeps its own, unless it is real and the update complex.
    """
    return _packed_update(None, n, alpha, x, ap, incx, offx, lower, overwrite_ap)


def sspr(
    n: int,
    alpha: ArrayLike,
    x: ArrayLike,
    ap: ArrayLike,
    incx: int = 1,
    offx: int = 0,
    lower: int = 0,
    overwrite_ap: int = 0,
) -> Dense:
    """Return what `spr` does, computed in float32. Only an `ap` of that dtype is overwritten."""
    return _packed_update(FLOAT32, n, alpha, x, ap, incx, offx, lower, overwrite_ap)


def dspr(
    n: int,
    alpha: ArrayLike,
    x: ArrayLike,
    ap: ArrayLike,
    incx: int = 1,
    offx: int = 0,
    lower: int = 0,
    overwrite_ap: int = 0,
) -> Dense:
    """Return what `spr` does, computed in float64. Only an `ap` of that dtype is overwritten."""
    return _packed_update(FLOAT64, n, alpha, x, ap, incx, offx, lower, overwrite_ap)
