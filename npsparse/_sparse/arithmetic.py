"""Sums, differences and quotients."""

from typing import Any

import numpy as np

from npsparse._primitives import host
from npsparse._runtime.arrays import (
    cast,
    copy_of,
    dense_operand,
    is_dense,
    is_dense_matrix,
    is_scalar,
)
from npsparse._runtime.device import Array, Dense, DType
from npsparse._runtime.dtypes import FLOAT64, accumulator, is_half, promote
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse.combining import check_same_shape, merge
from npsparse._sparse.dense import dense_of
from npsparse._sparse.elementwise import reciprocal, scaled
from npsparse._sparse.formats import Operand, issparse, on_device
from npsparse._sparse.storage import Sparse


@retried_with_empty_pool
def sum_with(matrix: Sparse, other: Operand, subtract: bool, reflected: bool) -> Sparse | Dense:
    if issparse(other):
        other = on_device(other, matrix._device_)
        a, b = (other, matrix) if reflected else (matrix, other)
        check_same_shape(a, b)
        return merge("subtract" if subtract else "add", a, b)
    if is_scalar(other):
        if other != 0:
            raise NotImplementedError(
                f"{'subtracting' if subtract else 'adding'} a nonzero scalar and a sparse "
                "array is not supported, since the result is dense; use toarray()"
            )
        return -matrix if subtract and reflected else matrix.copy()
    if not is_dense(other) or (theirs := dense_operand(other, matrix._device_)) is None:
        return NotImplemented
    if theirs.shape != matrix._shape:
        theirs = np.broadcast_to(theirs, matrix._shape)
    dtype = promote(matrix.dtype, theirs.dtype)
    # SciPy adds each duplicate to the dense operand, but subtracts their sum.
    source = matrix if subtract else matrix._cast_(dtype)
    if matrix._device_.is_host and matrix._format == "csr" and not (subtract or is_half(dtype)):
        total = copy_of(matrix._device_, theirs, dtype)
        host.add_to_dense(source._arrays_(), matrix._shape[-1], total)
        return matrix._dense_result_(total)
    ours = cast(matrix._device_, dense_of(source), dtype)
    left, right = (theirs, ours) if reflected else (ours, theirs)
    (np.subtract if subtract else np.add)(left, right, out=ours)
    return matrix._dense_result_(ours)


@retried_with_empty_pool
def divide(matrix: Sparse, other: Operand) -> Any:
    dtype = FLOAT64 if np.can_cast(matrix.dtype, FLOAT64) else matrix.dtype
    if is_scalar(other):
        return scaled(matrix.astype(dtype, copy=False), reciprocal(other))
    if issparse(other):
        return _over_sparse(matrix, on_device(other, matrix._device_), dtype)
    divisor = dense_operand(other, matrix._device_)
    if divisor is None:
        return NotImplemented
    factors = np.divide(1, cast(matrix._device_, divisor, accumulator(divisor.dtype)))
    quotient = matrix.multiply(matrix._device_.public(factors, is_dense_matrix(other)))
    if is_half(matrix.dtype) and matrix.dtype == divisor.dtype:
        return (
            quotient._cast_(matrix.dtype) if issparse(quotient) else quotient.astype(matrix.dtype)
        )
    return quotient


def _over_sparse(matrix: Sparse, other: Sparse, dtype: DType) -> Dense:
    """Return the quotient, which is dense because zero over zero is NaN."""
    check_same_shape(matrix, other)
    common = promote(dtype, other.dtype)
    # SciPy widens before it sums the duplicates of csr and csc, and after it sums those of coo.
    ours, theirs = (m if m._format == "coo" else m._cast_(common) for m in (matrix, other))
    quotient: Array = cast(matrix._device_, dense_of(ours, "C"), common)
    divisor = dense_of(theirs, "C")
    with np.errstate(all="ignore"):
        quotient /= divisor
    if common.kind == "c":
        quotient[divisor == 0] = np.nan  # where NumPy gives infinities
    keeps_dtype = dtype.kind == common.kind
    return matrix._dense_result_(
        cast(matrix._device_, quotient, dtype) if keeps_dtype else quotient
    )
