"""Matrices made from their diagonals."""

import enum
import operator
import warnings
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from npsparse._builders.bands import Band, from_bands
from npsparse._builders.base import for_scipy
from npsparse._runtime.arrays import is_dense, is_scalar
from npsparse._runtime.device import Array, Device, DType, Shape
from npsparse._runtime.devices import common_device, find_device, move
from npsparse._runtime.dtypes import FLOAT64, check_dtype, index_dtype, is_inexact, promote
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import CLASSES, DEVICE_FORMATS, AnyFormat
from npsparse._sparse.making import compressed_matrix, coo_of
from npsparse._sparse.pattern import Ordering
from npsparse._sparse.shapes import ShapeLike, check_shape


class _Default(enum.Enum):
    FLOATING = "the diagonals' dtype, or float64 for integers"


def _chosen_dtype(diagonals: list[Array], dtype: DTypeLike | _Default | None) -> DType:
    if dtype is not None and dtype is not _Default.FLOATING:
        return check_dtype(dtype)
    dtypes = [check_dtype(d.dtype, ValueError if dtype is None else TypeError) for d in diagonals]
    natural = reduce(promote, dtypes)
    if dtype is None:
        return natural
    if any(each.kind == "b" for each in dtypes):
        raise TypeError("boolean diagonals have no floating dtype; pass dtype=None to keep them")
    floating = reduce(promote, [each if is_inexact(each) else FLOAT64 for each in dtypes])
    if floating != natural:
        warnings.warn(
            f"Input has data type {natural}, but the output has been cast to {floating}. SciPy "
            "plans to keep the input's; pass dtype=None for that, or the dtype that you want.",
            FutureWarning,
            stacklevel=4,
        )
    return floating


def _from_diagonals(
    is_array: bool,
    diagonals: Any,
    offsets: ArrayLike,
    shape: ShapeLike | None,
    format: str | None,
    dtype: DTypeLike | _Default | None,
) -> Sparse:
    if is_scalar(offsets):
        if len(diagonals) and not (getattr(diagonals, "ndim", 0) == 1 or is_scalar(diagonals[0])):
            raise ValueError("Different number of diagonals and offsets: one offset takes one")
        diagonals = [diagonals]
    device = common_device(*(diagonals := list(diagonals)))
    diagonals = [each if is_dense(each) else np.asarray(each) for each in diagonals]
    diagonals = [each if each.ndim else each.reshape(1) for each in diagonals]
    offsets = [operator.index(k) for k in np.atleast_1d(for_scipy(offsets))]
    if len(diagonals) != len(offsets) or not offsets:
        raise ValueError(
            f"Different number of diagonals and offsets ({len(diagonals)}, {len(offsets)}), or none"
        )
    if shape is None:
        shape = (len(diagonals[0]) + abs(offsets[0]),) * 2
    shape, dtype = check_shape(shape, (2,)), _chosen_dtype(diagonals, dtype)
    return _banded(
        is_array, device, list(zip(offsets, diagonals, strict=True)), shape, format, dtype
    )


def _banded(
    is_array: bool,
    device: Device,
    diagonals: list[tuple[int, Array]],
    shape: Shape,
    format: str | None,
    dtype: DType,
) -> Sparse:
    """Return the matrix of (offset, values) pairs; one value fills its whole diagonal."""
    (rows, columns), bands = shape, []
    for place, (offset, given) in enumerate(diagonals):
        length = min(rows + offset, columns - offset, rows, columns)
        if length < 0:
            raise ValueError(f"Offset {offset} (index {place}) out of bounds for shape {shape}")
        values = move(given[..., :length], device, dtype)
        if values.size not in (1, length) or values.size != values.shape[-1]:
            raise ValueError(
                f"Diagonal length (index {place}: shape {given.shape} at offset {offset}) does not "
                f"agree with array size {shape}, which needs {length} values or one"
            )
        if values.shape != (length,):
            values = np.broadcast_to(values.reshape(-1), (length,))
        bands.append(Band(offset, max(-offset, 0), values))
    offsets = [band.offset for band in bands]
    if len(set(offsets)) != len(offsets):
        raise ValueError("offset array contains duplicate values")
    if format in DEVICE_FORMATS:
        filled = [band for band in bands if len(band.values)]
        return from_bands(is_array, format, device, filled, shape, dtype)

    width = max(min(rows + k, columns - k) + max(k, 0) for k in offsets)
    full = all(len(band.values) == width for band in bands)
    data = (device.empty if full else device.zeros)((len(bands), width), dtype)
    for place, (offset, first, values) in enumerate(bands):
        data[place, first + offset : first + offset + len(values)] = values
    return CLASSES["dia", is_array]._of_diagonals_(device, data, offsets, shape).asformat(format)


def diags_array(
    diagonals: ArrayLike | Sequence[ArrayLike],
    /,
    *,
    offsets: ArrayLike = 0,
    shape: ShapeLike | None = None,
    format: str | None = None,
    dtype: DTypeLike | _Default | None = _Default.FLOATING,
) -> AnyFormat:
    """Return a sparse array with the given diagonals, as dia unless `format` says otherwise.

    `diagonals` holds one sequence for each of `offsets`, which count up from the main diagonal; a
    scalar offset takes a single sequence. A lone value fills its diagonal, given `shape`. Without
    `shape` the result is square. Integers become float64 with a warning, unless `dtype` is given;
    None keeps the input's.
    """
    return _from_diagonals(True, diagonals, offsets, shape, format, dtype)


def diags(
    diagonals: ArrayLike | Sequence[ArrayLike],
    offsets: ArrayLike = 0,
    shape: ShapeLike | None = None,
    format: str | None = None,
    dtype: DTypeLike | _Default | None = _Default.FLOATING,
) -> AnyFormat:
    """Return what `diags_array` does, as a `_matrix` class."""
    return _from_diagonals(False, diagonals, offsets, shape, format, dtype)


def spdiags(
    data: Any, diags: ArrayLike, m: Any = None, n: int | None = None, format: str | None = None
) -> AnyFormat:
    """Return the m by n matrix in which data[d, j] is the element (j - diags[d], j).

    `m` may be the whole shape. With neither, the matrix is square and as wide as `data`.
    """
    shape = (m, n) if n is not None else (len(data[0]),) * 2 if m is None else tuple(m)
    return CLASSES["dia", False]((data, diags), shape=shape).asformat(format)


def unit_diagonal(
    is_array: bool, device: Device, shape: Shape, k: int, dtype: DTypeLike, format: str | None
) -> Sparse:
    (rows, columns), dtype = check_shape(shape, (2,)), check_dtype(dtype)
    if rows != columns or k != 0 or format not in DEVICE_FORMATS:
        return _banded(is_array, device, [(k, device.full(1, 1, dtype))], shape, format, dtype)
    cls, index, ones = CLASSES[format, is_array], index_dtype(rows), device.full(rows, 1, dtype)
    indices = device.arange(0, rows, dtype=index)
    if format == "coo":
        return coo_of(cls, device, ((indices, device.arange(0, rows, dtype=index)), ones), shape)
    arrays = device.arange(0, rows + 1, dtype=index), indices, ones
    return compressed_matrix(cls, device, arrays, shape, Ordering.CANONICAL)


def eye_array(
    m: int,
    n: int | None = None,
    *,
    k: int = 0,
    dtype: DTypeLike = float,
    format: str | None = None,
    device: str | None = None,
) -> AnyFormat:
    """Return an m by n array with ones on diagonal `k`, as dia unless `format` says otherwise."""
    shape = int(m), int(m if n is None else n)
    return unit_diagonal(True, find_device(device), shape, operator.index(k), dtype, format)


def eye(
    m: int,
    n: int | None = None,
    k: int = 0,
    dtype: DTypeLike = float,
    format: str | None = None,
    *,
    device: str | None = None,
) -> AnyFormat:
    """Return what `eye_array` does, as a `_matrix` class."""
    shape = int(m), int(m if n is None else n)
    return unit_diagonal(False, find_device(device), shape, operator.index(k), dtype, format)


def identity(
    n: int, dtype: DTypeLike = "d", format: str | None = None, *, device: str | None = None
) -> AnyFormat:
    """Return the n by n identity as a `_matrix` class, dia unless `format` says otherwise."""
    return eye(n, dtype=dtype, format=format, device=device)
