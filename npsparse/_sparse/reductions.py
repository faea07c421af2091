"""Sums, means and counts."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from npsparse._primitives import structure
from npsparse._primitives.structure import Reduction
from npsparse._runtime.arrays import cast, is_dense
from npsparse._runtime.device import Array, Device, Shape
from npsparse._runtime.devices import device_of
from npsparse._runtime.dtypes import BOOL, FLOAT64, INT64, accumulator, check_dtype, is_inexact
from npsparse._sparse import coordinates
from npsparse._sparse.scipy_protocol import SUM_CASTS_TERMS
from npsparse._sparse.shapes import check_axis, other_axes, reduced_axes
from npsparse._sparse.storage import Sparse, SparseBase


class Lines(NamedTuple):
    """Which element of a reduction's result each stored entry goes to."""

    device: Device
    shape: Shape
    indptr: Array | None  # when each line's entries are stored together
    keys: Array | None  # otherwise

    @classmethod
    def of(cls, matrix: Sparse, axes: tuple[int, ...]) -> "Lines":
        device = matrix._device
        kept = other_axes(axes, matrix.ndim)
        shape = tuple(matrix._shape[axis] for axis in kept)
        if matrix._format == "coo":
            coords = matrix._index_arrays()
            keys = coordinates.ravel(device, [coords[axis] for axis in kept], shape)
            return cls(device, shape, None, keys)
        indptr, indices, _ = matrix._arrays()
        if (kept == [0]) == (matrix._format == "csr"):
            return cls(device, shape, indptr, None)
        return cls(device, shape, None, indices)

    def reduce(self, operation: Reduction, data: Array) -> Array:
        if self.indptr is not None:
            return structure.reduce_segments(self.device, operation, self.indptr, data)
        size = math.prod(self.shape)
        return structure.scatter_reduce(self.device, operation, self.keys, data, size)

    def counts(self) -> Array:
        if self.indptr is not None:
            return self.indptr[1:] - self.indptr[:-1]
        return structure.scatter_reduce(self.device, "add", self.keys, None, math.prod(self.shape))


def _sum_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if is_inexact(dtype):
        return dtype
    return np.dtype(np.uint64) if dtype.kind == "u" else INT64


class Reductions(SparseBase):
    def _reduced_shape(self, axes: tuple[int, ...]) -> Shape:
        if self._is_array:
            return tuple(self._shape[axis] for axis in other_axes(axes, self.ndim))
        return tuple(1 if axis in axes else length for axis, length in enumerate(self._shape))

    def _total(self, axes: tuple[int, ...] | None, dtype: np.dtype[Any], exact: bool) -> Any:
        """Sum in `dtype`. With `exact`, duplicates are first combined in the matrix's own."""
        source = self._canonical() if exact else self
        data = cast(self._device, source._stored_data(), dtype)
        if axes is None:
            return data.sum(dtype=accumulator(dtype))
        return Lines.of(source, axes).reduce("add", data).reshape(self._reduced_shape(axes))

    def _deliver(self, result: Any, dtype: np.dtype[Any], out: Any) -> Any:
        """Return a scalar or an array in `dtype`, or put it in `out`."""
        if out is None:
            if result.ndim == 0:
                return result.astype(dtype)
            return self._dense_result(cast(self._device, result, dtype))
        shape = result.shape if self._is_array or result.ndim else (1, 1)
        if not is_dense(out) or out.shape != shape:
            raise ValueError(
                f"out dimensions do not match shape: the output parameter has the wrong "
                f"dimensions, {np.shape(out)} instead of {shape}"
            )
        is_remote = result.ndim and device_of(out) is not self._device
        out[...] = self._device.to_host(result) if is_remote else result
        return out

    def sum(
        self,
        axis: Any = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        *,
        keepdims: bool = False,
    ) -> Any:
        """Return the sum of all elements, or the dense sums along `axis`.

        Integers and booleans are added as 64-bit integers unless `dtype` says otherwise. With
        `keepdims`, which Dask passes, the result is an array that keeps the summed axes.
        """
        axes = reduced_axes(axis, self.ndim)
        if keepdims:
            if out is not None:
                raise ValueError("keepdims and out cannot be given together")
            shape = [1 if axes is None or k in axes else n for k, n in enumerate(self._shape)]
            return self._device.public(self._device.asarray(self.sum(axis, dtype)).reshape(shape))
        natural = _sum_dtype(self.dtype)
        result = natural if dtype is None else check_dtype(dtype)
        casts_terms = axes is None or SUM_CASTS_TERMS or np.can_cast(natural, result)
        terms = result if casts_terms else natural
        exact = axes is None or (dtype is not None and SUM_CASTS_TERMS)
        return self._deliver(self._total(axes, terms, exact), result, out)

    def mean(self, axis: Any = None, dtype: DTypeLike | None = None, out: Any = None) -> Any:
        """Return the mean of all elements, absent ones included, or the means along `axis`."""
        axes = reduced_axes(axis, self.ndim)
        count = math.prod(self._shape[k] for k in (range(self.ndim) if axes is None else axes))
        natural = self.dtype if is_inexact(self.dtype) else FLOAT64
        total = self._total(axes, accumulator(natural), exact=False)
        result = natural if dtype is None else check_dtype(dtype)
        return self._deliver(total * (1.0 / count), result, out)

    def _count_along(self, axis: Any) -> Any:
        """Return the number of stored entries, in all or in each line along `axis`."""
        if axis is not None:
            axis = check_axis(axis, self.ndim)
        if axis is None or self.ndim == 1:
            return self.nnz
        lines = Lines.of(self, (axis,))
        counts = lines.counts().reshape(lines.shape)
        if lines.keys is not None:
            counts = counts.astype(np.intp)
        elif self._pattern.ordering is None and counts.min(initial=0) < 0:
            self._index_arrays()  # raises, and says what is wrong with indptr
        return self._device.public(counts)

    def count_nonzero(self: Sparse, axis: Any = None) -> Any:
        """Return the number of elements that are not zero, in all or in each line along `axis`."""
        canonical = self._canonical()
        data = canonical._stored_data()
        if axis is not None:
            axis = check_axis(axis, self.ndim)
        if axis is None or self.ndim == 1:
            return np.count_nonzero(data)
        lines = Lines.of(canonical, (axis,))
        flags = cast(self._device, cast(self._device, data, BOOL), INT64)
        return self._device.public(lines.reduce("add", flags).reshape(lines.shape))
