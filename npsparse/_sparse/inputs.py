"""The constructors: from a sparse matrix, a shape, triplets, compressed arrays or dense values."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.sparse import sparray

from npsparse._core import are_ready, is_supported
from npsparse._primitives import structure
from npsparse._runtime.arrays import cast, contiguous, copy_of, index_array, may_alias
from npsparse._runtime.device import Array, Device, DType, Shape
from npsparse._runtime.devices import device_of, move
from npsparse._runtime.dtypes import FLOAT64, INT64, check_dtype, index_dtype
from npsparse._sparse import coordinates
from npsparse._sparse.formats import CLASSES, DEVICE_FORMATS, SparseOperand, issparse
from npsparse._sparse.pattern import Ordering, copy_arrays, examine
from npsparse._sparse.shapes import ShapeLike, check_shape, is_integer
from npsparse._sparse.storage import Sparse


def constructor_parts(argument: object) -> list[object]:
    """Return the arrays in a constructor's tuple, which decide the device when none is named."""
    if not isinstance(argument, tuple):
        return [argument]
    coords = argument[1] if len(argument) == 2 and isinstance(argument[1], (tuple, list)) else ()
    return [*argument, *coords[:64]]


def _values(values: ArrayLike, device: Device, dtype: DType | None, copy: bool) -> Array:
    if device_of(values) is None:
        # With the dtype, so that Python integers too large for int64 do not pass through a float.
        values = np.asarray(values, dtype)
        check_dtype(values.dtype)
    data = move(values, device, dtype)
    return copy_of(device, data) if copy and may_alias(values, device) else contiguous(device, data)


def construct(
    like: Sparse, arg1: Any, shape: ShapeLike | None, dtype: DTypeLike | None, copy: bool
) -> Sparse:
    """Return the contents for a matrix that so far has only its class and its device.

    Each `_from_*` function returns a new matrix of that kind and device, in any of the formats.
    """
    if shape is not None:
        shape = check_shape(shape if np.iterable(shape) else (shape,), like._allowed_ndim_)
    wanted = None if dtype is None else check_dtype(dtype)

    if isinstance(arg1, tuple):
        source = _from_tuple(like, arg1, shape, wanted, copy)
    elif issparse(arg1):
        source = _from_sparse(like, arg1, wanted, copy)
    else:
        source = _from_dense(like, arg1, wanted)
    check_shape(source._shape, like._allowed_ndim_)
    source = source.asformat(like._format)
    if shape is not None and shape != source._shape:
        return _with_stated_shape(like, source, shape)
    return source


def _with_stated_shape(like: Sparse, source: Sparse, shape: Shape) -> Sparse:
    """Give csr more columns, or csc more rows, or a vector a row's shape, as SciPy does."""
    if like._format == "coo":
        raise ValueError(f"inconsistent shapes: {shape} != {source.shape}")
    indptr, indices, data = copy_arrays(like._device_, source._arrays_())
    return from_compressed(like, like._format, (data, indices, indptr), shape, None, False)


def _from_tuple(
    like: Sparse, parts: tuple[Any, ...], shape: Shape | None, dtype: DType | None, copy: bool
) -> Sparse:
    if len(parts) in like._allowed_ndim_ and all(map(is_integer, parts)):
        shape = check_shape(parts, like._allowed_ndim_)
        return from_shape(like, shape, FLOAT64 if dtype is None else dtype)
    if len(parts) == 2:
        return _from_triplets(like, *parts, shape, dtype, copy and like._format == "coo")
    if like._format == "coo":
        raise TypeError("invalid input format: expected a shape or (data, coords)")
    if len(parts) != 3:
        raise ValueError(
            f"unrecognized {type(like).__name__} constructor input: a tuple of {len(parts)}; "
            "expected a shape, (data, (row, col)) or (data, indices, indptr)"
        )
    return from_compressed(like, like._format, parts, shape, dtype, copy, narrow=True)


def from_shape(like: Sparse, shape: Shape, dtype: DType) -> Sparse:
    device, index = like._device_, index_dtype(max(shape))
    data = device.empty(0, dtype)
    if like._format == "coo":
        coords = tuple(device.empty(0, index) for _ in shape)
        return like._new_coo_((coords, data), shape, canonical=True)
    rows = like._swap(shape)[0] if len(shape) == 2 else 1
    arrays = device.zeros(rows + 1, index), device.empty(0, index), data
    return like._new_compressed_(like._format, arrays, shape, Ordering.CANONICAL)


def _from_triplets(
    like: Sparse,
    values: ArrayLike,
    given: Iterable[ArrayLike],
    shape: Shape | None,
    dtype: DType | None,
    copy: bool,
    narrow: bool = True,
) -> Sparse:
    device = like._device_
    if not np.iterable(given):
        raise TypeError("invalid input format: expected (data, coords)")
    given = list(given)
    coords = [index_array(coord, device, "a coordinate array") for coord in given]
    if any(coord.ndim != 1 for coord in coords):
        raise ValueError("coordinates and data arrays must be 1-D")
    if shape is None:
        if any(len(coord) == 0 for coord in coords):
            raise ValueError("cannot infer dimensions from zero sized index arrays")
        shape = check_shape([max(int(c.max()) + 1, 0) for c in coords], like._allowed_ndim_)
    if copy:
        coords = [copy_of(device, coord) for coord in coords]
    matrix = like._new_coo_((tuple(coords), _values(values, device, dtype, copy)), shape)
    checked = matrix._index_arrays_()
    if narrow and not like._is_array_:
        matrix._coords_ = tuple(cast(device, c, index_dtype(max(shape))) for c in checked)
    return matrix


def from_compressed(
    like: Sparse,
    format: str,
    given: tuple[Any, ...],
    shape: Shape | None,
    dtype: DType | None,
    copy: bool,
    narrow: bool = False,
) -> Sparse:
    device = like._device_
    if shape and dtype is None and not copy and device.is_host:
        # The commonest construction is short enough for the general path's questions to show.
        data, indices, indptr = given
        matrix = like._new_compressed_(format, (indptr, indices, data), shape, None)
        rows, columns = matrix._extents_()
        is_ready = are_ready(indptr, indices, data, rows, columns) and is_supported(data.dtype)
        if is_ready and (like._is_array_ or indices.itemsize == 4):
            matrix._pattern_.exposed = True
            examine(device, (indptr, indices, data), columns)
            return matrix
    data = _values(given[0], device, dtype, copy)
    indices = index_array(given[1], device, "indices")
    indptr = index_array(given[2], device, "indptr")
    if shape is None:
        if indices.size == 0 or indptr.ndim != 1:
            raise ValueError("unable to infer matrix dimensions; pass shape")
        shape = check_shape(like._swap((len(indptr) - 1, int(indices.max()) + 1)), (2,))

    matrix = like._new_compressed_(format, (indptr, indices, data), shape, None)
    matrix._pattern_.exposed = True
    ordering = matrix._ordering_()
    indptr, indices, data = matrix._arrays_()
    if narrow and not like._is_array_:
        index = index_dtype(max(*shape, len(data)))
        indptr, indices = cast(device, indptr, index), cast(device, indices, index)
    if copy:
        indptr, indices = copy_of(device, indptr), copy_of(device, indices)

    matrix = like._new_compressed_(format, (indptr, indices, data), shape, ordering)
    held = [
        not copy and may_alias(theirs, device) and np.may_share_memory(theirs, ours)
        for theirs, ours in zip(given, (data, indices, indptr), strict=True)
    ]
    matrix._pattern_.exposed = held[1] or held[2]
    matrix._pattern_.sortable = held[0] == held[1]
    return matrix


def _from_sparse(like: Sparse, source: SparseOperand, dtype: DType | None, copy: bool) -> Sparse:
    if isinstance(source, Sparse):
        ours = source._moved_(like._device_)
    else:
        # Copied at once, it keeps what the check found out.
        copies = copy and source.format == like._format != "coo"
        ours, copy = _from_host(like, source, copies), copy and not copies
    check_shape(ours._shape, like._allowed_ndim_)
    # In the public class, since a subclass's own `copy` may need what is not set yet.
    converted = ours._view_(CLASSES[ours._format, like._is_array_]).asformat(
        like._format, copy=copy
    )
    if dtype is None or dtype == converted.dtype:
        return converted
    return converted._with_data(cast(like._device_, converted._stored_data_(), dtype))


def _from_host(like: Sparse, source: Any, copy: bool) -> Sparse:
    """Upload a SciPy matrix, or one of our builders."""
    if source.format not in DEVICE_FORMATS:
        if device_of(source) is None:
            builder = CLASSES[source.format, isinstance(source, sparray)]
            source = builder(source, device=like._device_.name)
        converted = source._convert_(like._format, like._device_)
        return converted._view_(type(like))
    shape = check_shape(source.shape, like._allowed_ndim_)
    if source.format != "coo":
        arrays = source.data, source.indices, source.indptr
        return from_compressed(like, source.format, arrays, shape, None, copy)
    matrix = _from_triplets(like, source.data, source.coords, shape, None, False, narrow=False)
    matrix._canonical_hint_ = source.has_canonical_format
    return matrix


def sparse_form(like: Sparse, dense: Array) -> Sparse:
    """Return the non-zeros of a dense array in the matrix's class."""
    return _from_dense(like, dense, None).asformat(like._format)


def _from_dense(like: Sparse, values: Any, dtype: DType | None) -> Sparse:
    device = like._device_
    if like._is_array_ and np.isscalar(values):
        raise ValueError(
            "scipy sparse array classes do not support instantiation from a scalar, nor do ours"
        )
    if device_of(values) is None:
        values = np.asarray(values)
        if values.dtype.kind in "OSU" and dtype is not None:
            values = values.astype(dtype)
    check_dtype(values.dtype)
    dense = move(values, device)
    shape = dense.shape if like._is_array_ else (1,) * (2 - dense.ndim) + dense.shape
    if len(shape) not in like._allowed_ndim_:
        if like._format == "coo" and not like._is_array_:
            raise TypeError(f"expected 2D array or matrix, got shape {shape}; use coo_array")
        raise ValueError(
            f"{like._format.upper()} arrays don't support {len(shape)}D input: "
            f"{type(like).__name__}'s shape must have length in {like._allowed_ndim_}"
        )

    rows, columns = math.prod(shape[:-1]), shape[-1]
    index = index_dtype(max(rows, columns))
    indptr, indices, data = structure.from_dense(device, dense, rows, columns, index)
    data = data if dtype is None else cast(device, data, dtype)
    if len(shape) <= 2:
        return like._new_compressed_("csr", (indptr, indices, data), shape, Ordering.CANONICAL)
    leading = structure.expand_indptr(device, indptr, len(data))
    coords = (*coordinates.unravel(leading, shape[:-1]), cast(device, indices, INT64))
    return like._new_coo_((coords, data), shape, canonical=True)
