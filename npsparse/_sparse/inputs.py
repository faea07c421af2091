"""The constructors: from a sparse matrix, a shape, triplets, compressed arrays or dense values."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import issparse, sparray

from npsparse._primitives import structure
from npsparse._runtime.arrays import cast, contiguous, copy_of, index_array, may_alias
from npsparse._runtime.device import Array, Device, Shape
from npsparse._runtime.devices import common_device, device_of, find_device, move
from npsparse._runtime.dtypes import FLOAT64, INT32, INT64, check_dtype, index_dtype
from npsparse._sparse import coordinates
from npsparse._sparse.pattern import Ordering, copy_arrays, examine
from npsparse._sparse.shapes import check_shape, is_integer
from npsparse._sparse.storage import CLASSES, DEVICE_FORMATS, Sparse, SparseBase


def constructor_parts(argument: Any) -> list[Any]:
    """Return the arrays in a constructor's tuple, which decide the device when none is named."""
    if not isinstance(argument, tuple):
        return [argument]
    coords = argument[1] if len(argument) == 2 and isinstance(argument[1], (tuple, list)) else ()
    return [*argument, *coords[:64]]


def _values(values: Any, device: Device, dtype: np.dtype[Any] | None, copy: bool) -> Array:
    if device_of(values) is None:
        # With the dtype, so that Python integers too large for int64 do not pass through a float.
        values = np.asarray(values, dtype)
        check_dtype(values.dtype)
    data = move(values, device, dtype)
    return copy_of(device, data) if copy and may_alias(values, device) else contiguous(device, data)


def _are_usable_as_given(given: tuple[Any, ...]) -> bool:
    """Return whether host (data, indices, indptr) need no conversion of any kind."""
    for array in given:
        if type(array) is not np.ndarray or not array.flags.carray:
            return False
    data, indices, indptr = given
    return indices.dtype is INT32 is indptr.dtype and check_dtype(data.dtype) is data.dtype


class Constructors(SparseBase):
    """Each `_from_*` method returns a new matrix on `self._device`, of any of the three formats."""

    def __init__(
        self,
        arg1: Any,
        shape: Any = None,
        dtype: DTypeLike | None = None,
        copy: bool = False,
        device: str | None = None,
        *,
        maxprint: int | None = None,
    ) -> None:
        if maxprint is not None:
            self.maxprint = maxprint
        self._device = (
            common_device(*constructor_parts(arg1)) if device is None else find_device(device)
        )
        if shape is not None:
            shape = check_shape(shape if np.iterable(shape) else (shape,), self._allowed_ndim)
        wanted = None if dtype is None else check_dtype(dtype)

        if isinstance(arg1, tuple):
            source = self._from_tuple(arg1, shape, wanted, copy)
        elif issparse(arg1):
            source = self._from_sparse(arg1, wanted, copy)
        else:
            source = self._from_dense(arg1, wanted)
        check_shape(source._shape, self._allowed_ndim)
        source = source.asformat(self._format)
        if shape is not None and shape != source._shape:
            source = self._with_stated_shape(source, shape)
        self._become(source)

    def _with_stated_shape(self, source: Sparse, shape: Shape) -> Sparse:
        """Give csr more columns, or csc more rows, as SciPy does; other changes are errors."""
        if self._format == "coo" or len(shape) != source.ndim:
            raise ValueError(f"inconsistent shapes: {shape} != {source.shape}")
        indptr, indices, data = copy_arrays(self._device, source._arrays())
        return self._from_compressed(self._format, (data, indices, indptr), shape, None, False)

    def _from_tuple(
        self, parts: tuple[Any, ...], shape: Shape | None, dtype: np.dtype[Any] | None, copy: bool
    ) -> Sparse:
        if len(parts) in self._allowed_ndim and all(map(is_integer, parts)):
            shape = check_shape(parts, self._allowed_ndim)
            return self._from_shape(shape, FLOAT64 if dtype is None else dtype)
        if len(parts) == 2:
            return self._from_triplets(*parts, shape, dtype, copy and self._format == "coo")
        if self._format == "coo":
            raise TypeError("invalid input format: expected a shape or (data, coords)")
        if len(parts) != 3:
            raise ValueError(
                f"unrecognized {type(self).__name__} constructor input: a tuple of {len(parts)}; "
                "expected a shape, (data, (row, col)) or (data, indices, indptr)"
            )
        return self._from_compressed(self._format, parts, shape, dtype, copy, narrow=True)

    def _from_shape(self, shape: Shape, dtype: np.dtype[Any]) -> Sparse:
        device, index = self._device, index_dtype(max(shape))
        data = device.empty(0, dtype)
        if self._format == "coo":
            coords = tuple(device.empty(0, index) for _ in shape)
            return self._new_coo((coords, data), shape, canonical=True)
        rows = self._swap(shape)[0] if len(shape) == 2 else 1
        arrays = device.zeros(rows + 1, index), device.empty(0, index), data
        return self._new_compressed(self._format, arrays, shape, Ordering.CANONICAL)

    def _from_triplets(
        self,
        values: Any,
        given: Any,
        shape: Shape | None,
        dtype: np.dtype[Any] | None,
        copy: bool,
        narrow: bool = True,
    ) -> Sparse:
        device = self._device
        if not np.iterable(given):
            raise TypeError("invalid input format: expected (data, coords)")
        given = list(given)
        coords = [index_array(coord, device, "a coordinate array") for coord in given]
        if any(coord.ndim != 1 for coord in coords):
            raise ValueError("coordinates and data arrays must be 1-D")
        if shape is None:
            if any(len(coord) == 0 for coord in coords):
                raise ValueError("cannot infer dimensions from zero sized index arrays")
            shape = check_shape([max(int(c.max()) + 1, 0) for c in coords], self._allowed_ndim)
        if copy:
            coords = [copy_of(device, coord) for coord in coords]
        matrix = self._new_coo((tuple(coords), _values(values, device, dtype, copy)), shape)
        checked = matrix._index_arrays()
        if narrow and not self._is_array:
            matrix._coords = tuple(cast(device, c, index_dtype(max(shape))) for c in checked)
        return matrix

    def _from_compressed(
        self,
        format: str,
        given: tuple[Any, ...],
        shape: Shape | None,
        dtype: np.dtype[Any] | None,
        copy: bool,
        narrow: bool = False,
    ) -> Sparse:
        device = self._device
        if shape and dtype is None and not copy and device.is_host and _are_usable_as_given(given):
            # The commonest construction is short enough for the general path's questions to show.
            matrix = self._new_compressed(format, (given[2], given[1], given[0]), shape, None)
            matrix._pattern.exposed = True
            arrays = matrix._arrays()
            if arrays[1] is given[1]:
                examine(device, arrays, matrix._extents()[1])
                return matrix
        data = _values(given[0], device, dtype, copy)
        indices = index_array(given[1], device, "indices")
        indptr = index_array(given[2], device, "indptr")
        if shape is None:
            if indices.size == 0 or indptr.ndim != 1:
                raise ValueError("unable to infer matrix dimensions; pass shape")
            shape = check_shape(self._swap((len(indptr) - 1, int(indices.max()) + 1)), (2,))

        matrix = self._new_compressed(format, (indptr, indices, data), shape, None)
        matrix._pattern.exposed = True
        ordering = matrix._ordering()
        indptr, indices, data = matrix._arrays()
        if narrow and not self._is_array:
            index = index_dtype(max(*shape, len(data)))
            indptr, indices = cast(device, indptr, index), cast(device, indices, index)
        if copy:
            indptr, indices = copy_of(device, indptr), copy_of(device, indices)

        matrix = self._new_compressed(format, (indptr, indices, data), shape, ordering)
        held = [
            not copy and may_alias(theirs, device) and getattr(theirs, "dtype", None) == ours.dtype
            for theirs, ours in zip(given, (data, indices, indptr), strict=True)
        ]
        matrix._pattern.exposed = held[1] or held[2]
        matrix._pattern.sortable = held[0] == held[1]
        return matrix

    def _from_sparse(self, source: Any, dtype: np.dtype[Any] | None, copy: bool) -> Sparse:
        if isinstance(source, SparseBase):
            ours = source._moved(self._device)
            ours = ours._view(self._class_for(ours._format))
        else:
            ours = self._from_host(source)
        check_shape(ours._shape, self._allowed_ndim)
        converted = ours.asformat(self._format, copy=copy)
        if dtype is None or dtype == converted.dtype:
            return converted
        return converted._with_data(cast(self._device, converted._stored_data(), dtype))

    def _from_host(self, source: Any) -> Sparse:
        """Upload a SciPy matrix, or one of our builders."""
        if source.format not in DEVICE_FORMATS:
            if device_of(source) is None:
                builder = CLASSES[source.format, isinstance(source, sparray)]
                source = builder(source, device=self._device.name)
            converted = source._convert(self._format, self._device)
            return converted._view(type(self))
        shape = check_shape(source.shape, self._allowed_ndim)
        if source.format != "coo":
            arrays = source.data, source.indices, source.indptr
            return self._from_compressed(source.format, arrays, shape, None, False)
        matrix = self._from_triplets(source.data, source.coords, shape, None, False, narrow=False)
        matrix._canonical_hint = source.has_canonical_format
        return matrix

    def _sparse_form(self, dense: Array) -> Sparse:
        """Return the non-zeros of a dense array in this matrix's class."""
        return self._from_dense(dense, None).asformat(self._format)

    def _from_dense(self, values: Any, dtype: np.dtype[Any] | None) -> Sparse:
        device = self._device
        if self._is_array and np.isscalar(values):
            raise ValueError(
                "scipy sparse array classes do not support instantiation from a scalar, nor do ours"
            )
        if device_of(values) is None:
            values = np.asarray(values)
            if values.dtype.kind in "OSU" and dtype is not None:
                values = values.astype(dtype)
        check_dtype(values.dtype)
        dense = move(values, device)
        shape = dense.shape if self._is_array else (1,) * (2 - dense.ndim) + dense.shape
        if len(shape) not in self._allowed_ndim:
            if self._format == "coo" and not self._is_array:
                raise TypeError(f"expected 2D array or matrix, got shape {shape}; use coo_array")
            raise ValueError(
                f"{self._format.upper()} arrays don't support {len(shape)}D input: "
                f"{type(self).__name__}'s shape must have length in {self._allowed_ndim}"
            )

        rows, columns = math.prod(shape[:-1]), shape[-1]
        index = index_dtype(max(rows, columns))
        indptr, indices, data = structure.from_dense(device, dense, rows, columns, index)
        data = data if dtype is None else cast(device, data, dtype)
        if len(shape) <= 2:
            return self._new_compressed("csr", (indptr, indices, data), shape, Ordering.CANONICAL)
        leading = structure.expand_indptr(device, indptr, len(data))
        coords = (*coordinates.unravel(leading, shape[:-1]), cast(device, indices, INT64))
        return self._new_coo((coords, data), shape, canonical=True)
