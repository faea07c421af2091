"""Sums, means and counts."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from npsparse._primitives import host, structure
from npsparse._primitives.structure import Reduction
from npsparse._runtime.arrays import cast, is_dense
from npsparse._runtime.device import Array, Dense, Device, DType, Shape
from npsparse._runtime.devices import device_of
from npsparse._runtime.dtypes import (
    BOOL,
    FLOAT64,
    INT64,
    accumulator,
    check_dtype,
    is_half,
    is_inexact,
)
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._runtime.versions import SUM_CASTS_TERMS
from npsparse._sparse import coordinates
from npsparse._sparse.shapes import Axis, check_axis, other_axes, reduced_axes
from npsparse._sparse.storage import Sparse

#: Python's integer or NumPy's, by the release.
_Count = type(np.count_nonzero([]))


class Lines(NamedTuple):
    """Which element of a reduction's result each stored entry goes to."""

    device: Device
    shape: Shape
    #: An indptr when each line's entries are stored together; otherwise each entry's line.
    places: Array
    together: bool = False

    @classmethod
    def of(cls, matrix: Sparse, axes: tuple[int, ...]) -> "Lines":
        device = matrix._device_
        kept = other_axes(axes, matrix.ndim)
        shape = tuple(matrix._shape[axis] for axis in kept)
        if matrix._format == "coo":
            coords = matrix._index_arrays_()
            keys = coordinates.ravel(device, [coords[axis] for axis in kept], shape)
            return cls(device, shape, keys)
        indptr, indices, _ = matrix._arrays_()
        if (kept == [0]) == (matrix._format == "csr"):
            return cls(device, shape, indptr, together=True)
        return cls(device, shape, indices)

    def reduce(self, operation: Reduction, data: Array) -> Array:
        if self.together:
            return structure.reduce_segments(self.device, operation, self.places, data)
        size = math.prod(self.shape)
        return structure.scatter_reduce(self.device, operation, self.places, data, size)

    def counts(self) -> Array:
        if self.together:
            return self.places[1:] - self.places[:-1]
        return structure.scatter_reduce(
            self.device, "add", self.places, None, math.prod(self.shape)
        )


def _sum_dtype(dtype: DType) -> DType:
    if is_inexact(dtype):
        return dtype
    return np.dtype(np.uint64) if dtype.kind == "u" else INT64


def reduced_shape(matrix: Sparse, axes: tuple[int, ...]) -> Shape:
    if matrix._is_array_:
        return tuple(matrix._shape[axis] for axis in other_axes(axes, matrix.ndim))
    return tuple(1 if axis in axes else length for axis, length in enumerate(matrix._shape))


def _total(matrix: Sparse, axes: tuple[int, ...] | None, dtype: DType, exact: bool) -> Array:
    """Sum in `dtype`. With `exact`, duplicates are first combined in the matrix's own."""
    # In the matrix's own dtype that only changes the rounding, which is worth a sort for coo alone.
    matters = dtype != matrix.dtype or is_half(dtype) or matrix._format == "coo"
    source = matrix._without_duplicates_() if exact and matters else matrix
    data = cast(matrix._device_, source._stored_data_(), dtype)
    if axes is None:
        return data.sum(dtype=accumulator(dtype))
    return Lines.of(source, axes).reduce("add", data).reshape(reduced_shape(matrix, axes))


def _deliver(matrix: Sparse, result: Array, dtype: DType, out: Array | None) -> Array:
    """Return a scalar or an array in `dtype`, or put it in `out`."""
    if out is None:
        if result.ndim == 0:
            return result.astype(dtype)
        return matrix._dense_result_(cast(matrix._device_, result, dtype))
    shape = result.shape if matrix._is_array_ or result.ndim else (1, 1)
    if not is_dense(out) or out.shape != shape:
        raise ValueError(
            f"out dimensions do not match shape: the output parameter has the wrong "
            f"dimensions, {np.shape(out)} instead of {shape}"
        )
    is_remote = result.ndim and device_of(out) is not matrix._device_
    out[...] = matrix._device_.to_host(result) if is_remote else result
    return out


@retried_with_empty_pool
def sum_along(
    matrix: Sparse, axis: Axis | None, dtype: DTypeLike | None, out: Array | None, keepdims: bool
) -> Array:
    axes = reduced_axes(axis, matrix.ndim)
    if keepdims:
        if out is not None:
            raise ValueError("keepdims and out cannot be given together")
        shape = [1 if axes is None or k in axes else n for k, n in enumerate(matrix._shape)]
        return matrix._device_.public(
            matrix._device_.asarray(matrix.sum(axis, dtype)).reshape(shape)
        )
    natural = _sum_dtype(matrix.dtype)
    result = natural if dtype is None else check_dtype(dtype)
    casts_terms = axes is None or SUM_CASTS_TERMS or np.can_cast(natural, result)
    terms = result if casts_terms else natural
    exact = axes is None or (dtype is not None and SUM_CASTS_TERMS)
    return _deliver(matrix, _total(matrix, axes, terms, exact), result, out)


@retried_with_empty_pool
def mean_along(
    matrix: Sparse, axis: Axis | None, dtype: DTypeLike | None, out: Array | None
) -> Array:
    axes = reduced_axes(axis, matrix.ndim)
    count = math.prod(matrix._shape[k] for k in (range(matrix.ndim) if axes is None else axes))
    natural = matrix.dtype if is_inexact(matrix.dtype) else FLOAT64
    wide, share = accumulator(natural), 1.0 / count
    with np.errstate(over="ignore", invalid="ignore"):
        mean = _total(matrix, axes, wide, exact=False) * share
    if not np.isfinite(mean).all():
        # The sum may have overflowed where the mean would not. Scaling first costs a pass.
        shares = cast(matrix._device_, matrix._stored_data_(), wide) * share
        mean = _total(matrix._view_(type(matrix), shares), axes, wide, exact=False)
    return _deliver(matrix, mean, natural if dtype is None else check_dtype(dtype), out)


@retried_with_empty_pool
def count_along(matrix: Sparse, axis: int | None) -> Dense | int:
    """Return the number of stored entries, in all or in each line along `axis`."""
    ndim = len(matrix._shape)
    if axis is not None:
        axis = check_axis(axis, ndim)
    if axis is None or ndim == 1:
        return matrix.nnz
    if matrix._format != ("csc", "csr")[axis == 1]:
        lines = Lines.of(matrix, (axis,))
        return matrix._device_.public(lines.counts().reshape(lines.shape).astype(np.intp))
    indptr = matrix._arrays_()[0]
    counts = indptr[1:] - indptr[:-1]
    if matrix._pattern_.ordering is None and counts.min(initial=0) < 0:
        matrix._index_arrays_()  # raises, and says what is wrong with indptr
    return matrix._device_.public(counts)


@retried_with_empty_pool
def count_nonzero(matrix: Sparse, axis: int | None) -> Dense | int | np.integer:
    distinct = matrix._without_duplicates_()
    data = distinct._stored_data_()
    if axis is not None:
        axis = check_axis(axis, matrix.ndim)
    if axis is None or matrix.ndim == 1:
        if len(data) >= host.MANY_VALUES and matrix._device_.is_host:
            return _Count(host.count_non_zeros(data))
        return np.count_nonzero(data)
    lines = Lines.of(distinct, (axis,))
    flags = cast(matrix._device_, cast(matrix._device_, data, BOOL), INT64)
    return matrix._device_.public(lines.reduce("add", flags).reshape(lines.shape))
