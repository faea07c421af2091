"""Sums, differences and quotients."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from npsparse._runtime.arrays import (
    cast,
    dense_operand,
    is_dense,
    is_dense_matrix,
    is_scalar,
    scalar_value,
)
from npsparse._runtime.device import Array
from npsparse._runtime.dtypes import FLOAT64, accumulator, is_half, promote
from npsparse._sparse.combining import check_same_shape, merge
from npsparse._sparse.storage import Sparse, SparseBase, on_device


def _reciprocal(scalar: Any) -> Any:
    value = scalar_value(scalar)
    is_narrow = isinstance(value, np.generic) and is_half(value.dtype)
    return 1.0 / (np.float32(value) if is_narrow else value)


class Arithmetic(SparseBase):
    def _sum_with(self: Sparse, other: Any, subtract: bool, reflected: bool) -> Any:
        if issparse(other):
            other = on_device(other, self._device)
            a, b = (other, self) if reflected else (self, other)
            check_same_shape(a, b)
            return merge("subtract" if subtract else "add", a, b)
        if is_scalar(other):
            if other != 0:
                raise NotImplementedError(
                    f"{'subtracting' if subtract else 'adding'} a nonzero scalar and a sparse "
                    "array is not supported, since the result is dense; use toarray()"
                )
            return -self if subtract and reflected else self.copy()
        if not is_dense(other):
            return NotImplemented
        theirs = np.broadcast_to(dense_operand(other, self._device), self._shape)
        dtype = promote(self.dtype, theirs.dtype)
        # SciPy adds each duplicate to the dense operand, but subtracts their sum.
        source = self if subtract else self._cast(dtype)
        ours = cast(self._device, source._dense(), dtype)
        left, right = (theirs, ours) if reflected else (ours, theirs)
        (np.subtract if subtract else np.add)(left, right, out=ours)
        return self._dense_result(ours)

    def __add__(self, other: Any) -> Any:
        return self._sum_with(other, subtract=False, reflected=False)

    def __radd__(self, other: Any) -> Any:
        return self._sum_with(other, subtract=False, reflected=True)

    def __sub__(self, other: Any) -> Any:
        return self._sum_with(other, subtract=True, reflected=False)

    def __rsub__(self, other: Any) -> Any:
        return self._sum_with(other, subtract=True, reflected=True)

    def __iadd__(self, other: Any) -> Any:
        return NotImplemented

    def __isub__(self, other: Any) -> Any:
        return NotImplemented

    def __imul__(self, other: Any) -> Any:
        if not is_scalar(other):
            return NotImplemented
        data = self._stored_data()
        data *= scalar_value(other)
        return self

    def __itruediv__(self, other: Any) -> Any:
        if not is_scalar(other):
            return NotImplemented
        factor = _reciprocal(other)
        # A Python float would be rounded to 16 bits first, where most reciprocals underflow.
        return self.__imul__(np.asarray(factor) if is_half(self.dtype) else factor)

    def __truediv__(self: Sparse, other: Any) -> Any:
        dtype = FLOAT64 if np.can_cast(self.dtype, FLOAT64) else self.dtype
        if is_scalar(other):
            return self.astype(dtype, copy=False)._scaled(_reciprocal(other))
        if issparse(other):
            return self._over_sparse(on_device(other, self._device), dtype)
        divisor = dense_operand(other, self._device)
        if divisor is None:
            return NotImplemented
        factors = np.divide(1, cast(self._device, divisor, accumulator(divisor.dtype)))
        quotient = self.multiply(self._device.public(factors, is_dense_matrix(other)))
        if is_half(self.dtype) and self.dtype == divisor.dtype:
            return quotient._cast(self.dtype) if issparse(quotient) else quotient.astype(self.dtype)
        return quotient

    def __rtruediv__(self, other: Any) -> Any:
        return NotImplemented

    def _over_sparse(self: Sparse, other: Sparse, dtype: np.dtype[Any]) -> Any:
        """Return the quotient, which is dense because zero over zero is NaN."""
        check_same_shape(self, other)
        common = promote(dtype, other.dtype)
        # SciPy widens before it sums the duplicates of csr and csc, and after it sums those of coo.
        ours, theirs = (m if m._format == "coo" else m._cast(common) for m in (self, other))
        quotient: Array = cast(self._device, ours._dense("C"), common)
        divisor = theirs._dense("C")
        with np.errstate(all="ignore"):
            quotient /= divisor
        if common.kind == "c":
            quotient[divisor == 0] = np.nan  # where NumPy gives infinities
        keeps_dtype = dtype.kind == common.kind
        return self._dense_result(cast(self._device, quotient, dtype) if keeps_dtype else quotient)
