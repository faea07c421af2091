"""Small operations on a device's dense arrays, and telling kinds of operand apart."""

from typing import Any, TypeGuard

import numpy as np
from scipy.sparse import issparse

from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import Array, Device, DType, Scalar
from npsparse._runtime.devices import common_device, device_of, move
from npsparse._runtime.dtypes import INT64, accumulator, check_dtype, index_dtype


def is_dense(operand: object) -> TypeGuard[Array]:
    """Return whether `operand` is a NumPy array or a device's."""
    return isinstance(operand, np.ndarray) or (
        hasattr(operand, "_device_") and device_of(operand) is not None and not issparse(operand)
    )


def is_scalar(operand: object) -> TypeGuard[Scalar]:
    if type(operand) is np.ndarray:
        return operand.ndim == 0
    return np.isscalar(operand) or (is_dense(operand) and operand.ndim == 0)


def is_dense_matrix(operand: object) -> bool:
    """Return whether `operand` behaves as `np.matrix` does."""
    return hasattr(type(operand), "A1")


def scalar_value(operand: Any) -> Any:
    return operand[()] if is_dense(operand) else operand


def dense_operand(operand: Any, device: Device) -> Array | None:
    """Return an array-like as a plain array on `device`; None for an object of another kind."""
    if device_of(operand) is None:
        operand = np.asarray(operand)
        if operand.dtype == object and operand.ndim == 0:
            return None
    else:
        common_device(operand, beside=device)
    check_dtype(operand.dtype, TypeError)
    return device.asarray(operand)


def may_alias(values: object, device: Device) -> bool:
    """Return whether `device.asarray(values)` may share memory with what the caller holds."""
    return (device_of(values) or CPU) is device and not isinstance(values, (list, tuple, range))


def owner_of(array: Array) -> Array:
    """Return the array that lives for as long as any view of this memory does."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array


def start_together(a: Array, b: Array) -> bool:
    """Return whether two contiguous vectors have their elements in the same memory."""
    is_alike = a.ndim == b.ndim == 1 and a.itemsize == b.itemsize
    return is_alike and np.may_share_memory(a[:1], b[:1])


def cast(device: Device, array: Array, dtype: DType) -> Array:
    """Return `array` itself if it has `dtype`, else a converted copy."""
    return array if array.dtype == dtype else copy_of(device, array, dtype)


def in_index_dtype(device: Device, arrays: tuple[Array, ...], largest: int) -> tuple[Array, ...]:
    """Return integer arrays in the one index dtype that holds each of theirs, and `largest`."""
    dtypes = [array.dtype for array in arrays]
    dtype = index_dtype(largest, *dtypes)
    if dtypes.count(dtype) == len(dtypes):
        return arrays
    return tuple(cast(device, array, dtype) for array in arrays)


def total(data: Array) -> np.generic:
    """Return the sum in the values' own dtype. NumPy would round bfloat16 after every term."""
    return data.sum(dtype=accumulator(data.dtype)).astype(data.dtype)


def copy_of(device: Device, array: Array, dtype: DType | None = None) -> Array:
    """Return a C-contiguous copy, in memory from the device's pool."""
    return device.copy(array, dtype)


def contiguous(device: Device, array: Array) -> Array:
    flags = array.flags
    return array if flags.c_contiguous and flags.aligned else copy_of(device, array)


def holds_integers(array: Array) -> bool:
    kind = array.dtype.kind
    return kind in "iub" or array.size == 0 or (kind == "f" and bool((array % 1 == 0).all()))


def unboxed(array: Array) -> Array:
    """Return an array of Python objects in the dtype that a list of them would get."""
    return np.array(array.tolist()) if array.dtype == object and array.size else array


def index_array(values: Any, device: Device, name: str) -> Array:
    """Return whole numbers as a contiguous int32 or int64 array on `device`."""
    if device_of(values) is None:
        values = np.asarray(values)
    if values.dtype.kind not in "iub":
        values = unboxed(values)
        if not holds_integers(values):
            raise ValueError(f"{name} must hold integers, got dtype {values.dtype}")
        values = values.astype(INT64)
    array = move(values, device)
    return contiguous(device, cast(device, array, index_dtype(0, array.dtype)))


def one_segment(device: Device, array: Array) -> Array:
    """Return the indptr that makes all of the index array `array` one row."""
    return device.asarray([0, len(array)], array.dtype)
