"""Which dtypes matrices hold, and how they combine."""

from functools import lru_cache

import numpy as np
from numpy.typing import DTypeLike

from npsparse._core import DTYPE_NAMES, bfloat16, is_bfloat16, is_supported
from npsparse._runtime.device import DType

BOOL, INT32, INT64 = np.dtype(bool), np.dtype(np.int32), np.dtype(np.int64)
FLOAT16, FLOAT32, FLOAT64 = np.dtype(np.float16), np.dtype(np.float32), np.dtype(np.float64)
INT32_MAX = 2**31 - 1


def as_dtype(dtype: DTypeLike) -> DType:
    """Return `np.dtype(dtype)`, which by itself knows "bfloat16" only once ml_dtypes is loaded."""
    return bfloat16() if isinstance(dtype, str) and dtype == "bfloat16" else np.dtype(dtype)


def check_dtype(dtype: DTypeLike, error: type[Exception] = ValueError) -> DType:
    """Return `dtype` in native byte order, or raise `error` if no matrix can hold it."""
    checked = as_dtype(dtype)
    if not checked.isnative:
        checked = checked.newbyteorder("=")
    if not is_supported(checked):
        names = ", ".join(DTYPE_NAMES)
        raise error(
            f"npsparse does not support dtype {checked}. The only supported types are: {names}."
        )
    return checked


def is_half(dtype: DType) -> bool:
    return dtype.itemsize == 2 and (dtype == FLOAT16 or is_bfloat16(dtype))


def is_inexact(dtype: DType) -> bool:
    return dtype.kind in "fc" or is_bfloat16(dtype)


def accumulator(dtype: DType) -> DType:
    """Return the dtype in which `dtype` is summed, which is also the one that SciPy can hold."""
    return FLOAT32 if is_half(dtype) else dtype


@lru_cache(maxsize=1024)
def promote(first: DType, second: DType) -> DType:
    """Return the dtype of a sum or product of arrays of two dtypes."""
    for dtype in (first, second):
        check_dtype(dtype, TypeError)
    if first != second and (is_bfloat16(first) or is_bfloat16(second)):
        other = second if is_bfloat16(first) else first
        # NumPy knows no common type for most such pairs; bfloat16 holds 8-bit integers exactly.
        return bfloat16() if other.itemsize == 1 else np.promote_types(FLOAT32, other)
    return np.promote_types(first, second)


def index_dtype(largest: int, *dtypes: DType) -> DType:
    """Return int32 if it holds `largest` and every value of each of `dtypes`, else int64."""
    if largest > INT32_MAX:
        return INT64
    for dtype in dtypes:
        if dtype is not INT32 and dtype != INT32 and not np.can_cast(dtype, INT32):
            return INT64
    return INT32
