"""Checking the fused operators' arguments, and bringing them to the form that primitives take."""

import math
import operator
from contextlib import suppress

import numpy as np

from npsparse._runtime.arrays import cast, contiguous, dense_operand, is_dense, scalar_value
from npsparse._runtime.device import Array, Device, DType
from npsparse._runtime.devices import common_device
from npsparse._runtime.dtypes import FLOAT64, is_inexact
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import issparse, on_device


def device_for(*operands: object) -> Device:
    """Return where an operator runs. Builders and host data follow the other operands."""
    return common_device(*(x for x in operands if isinstance(x, Sparse) or is_dense(x)))


def sparse_matrix(operand: object, name: str, device: Device) -> Sparse:
    if not issparse(operand):
        raise TypeError(f"{name} must be sparse, got {type(operand).__name__}")
    if operand.ndim != 2:
        raise ValueError(f"{name} must have two axes, got shape {operand.shape}")
    return on_device(operand, device)


def canonical_csr(matrix: Sparse) -> Sparse:
    """Return the matrix as valid, sorted csr with its duplicates summed, for reading only."""
    return matrix._compress_("csr", False)._canonical_()


def dense_array(operand: object, name: str, device: Device, ndims: tuple[int, ...]) -> Array:
    array = None if issparse(operand) else dense_operand(operand, device)
    if array is None:
        raise TypeError(f"{name} must be a dense array, got {type(operand).__name__}")
    if array.ndim not in ndims:
        allowed = " or ".join(map(str, ndims))
        raise ValueError(f"{name} must have {allowed} axes, got shape {array.shape}")
    return array


def by_rows(device: Device, array: Array, dtype: DType) -> Array:
    """Return a dense matrix in `dtype` and C order."""
    return contiguous(device, cast(device, array, dtype))


def inexact(dtype: DType) -> DType:
    return dtype if is_inexact(dtype) else FLOAT64


def require_real(dtype: DType, name: str) -> None:
    if dtype.kind == "c":
        raise TypeError(f"{name} needs real values, got dtype {dtype}; take abs() or .real first")


def check_integer(number: int, name: str) -> int:
    if not isinstance(number, bool):
        with suppress(TypeError):
            return operator.index(number)
    raise TypeError(f"{name} must be an integer, got {number!r}")


def check_count(count: int, name: str) -> int:
    if (whole := check_integer(count, name)) < 0:
        raise ValueError(f"{name} cannot be negative, got {count}")
    return whole


def threshold_as(threshold: object, dtype: DType) -> np.ndarray:
    """Return the number of `dtype` that values must exceed, or none if they all pass."""
    if threshold is None:
        return np.empty(0, dtype)
    value = scalar_value(threshold)
    if isinstance(value, np.generic) and value.dtype != np.longdouble:
        value = value.item()
    if not isinstance(value, (int, float, np.floating)):
        raise TypeError(f"threshold must be a real number or None, got {threshold!r}")
    if value != value:
        raise ValueError("threshold cannot be NaN")
    if is_inexact(dtype):
        with np.errstate(over="ignore"):
            return np.array([value], np.result_type(dtype, FLOAT64)).astype(dtype)
    limits = None if dtype.kind == "b" else np.iinfo(dtype.char)
    least, greatest = (limits.min, limits.max) if limits else (0, 1)
    if value < least:
        return np.empty(0, dtype)
    return np.array([greatest if value >= greatest else math.floor(value)], dtype)
