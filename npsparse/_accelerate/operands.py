"""Taking SciPy's objects apart for a primitive, or else declining the call."""

from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csc_array, csc_matrix, csr_array, csr_matrix, sparray

from npsparse._accelerate.report import Outcome
from npsparse._core import Declined, owned
from npsparse._primitives.structure import Compressed
from npsparse._runtime.device import Array, DType
from npsparse._runtime.dtypes import INT32_MAX

#: One of SciPy's own, whose private members no stub declares.
Matrix: TypeAlias = Any

# joblib hands large arrays to its workers as memmaps.
_PLAIN = np.ndarray, np.memmap
_VALUES = frozenset(map(np.dtype, "?bhilBHILfdFD"))
_INDICES = frozenset(map(np.dtype, (np.int32, np.int64)))
_BLANK_STATES = {cls: vars(cls((1, 1))) for cls in (csr_array, csc_array, csr_matrix, csc_matrix)}


def require(condition: object, reason: Outcome = Outcome.NOT_COVERED) -> None:
    if not condition:
        raise Declined(reason)


def common_dtype(*arrays: Array) -> DType:
    """Return the dtype in which SciPy would combine one or two arrays of values."""
    for array in arrays:
        if type(array) not in _PLAIN:
            raise Declined(Outcome.NOT_COVERED)
        if array.dtype not in _VALUES:
            raise Declined(Outcome.DTYPE)
    return np.promote_types(arrays[0].dtype, arrays[-1].dtype)


def check_indices(first: Array, second: Array) -> None:
    if not (type(first) in _PLAIN and type(second) in _PLAIN and first.ndim == 1 == second.ndim):
        raise Declined(Outcome.NOT_COVERED)
    if first.dtype != second.dtype or first.dtype not in _INDICES:
        raise Declined(Outcome.DTYPE)


def checked(rows: int, indptr: Array, indices: Array, data: Array, axes: int = 1) -> Compressed:
    """Return arrays that agree with each other as far as can be seen without a pass over them."""
    common_dtype(data)
    check_indices(indptr, indices)
    if not (
        len(indptr) == rows + 1
        and data.ndim == axes
        and indptr.item(rows) == len(indices) == len(data)
        and indptr.item(0) == 0
    ):
        raise Declined(Outcome.NOT_COVERED)
    return indptr, indices, data


def compressed(matrix: Matrix) -> tuple[Compressed, int]:
    """Return the arrays of a csr or csc matrix, and the length of its minor axis."""
    shape = matrix.shape
    require(len(shape) == 2)
    major, minor = matrix._swap(shape)
    return checked(major, matrix.indptr, matrix.indices, matrix.data), minor


def blocks(matrix: Matrix) -> tuple[Compressed, int]:
    """Return the arrays of a bsr matrix, and its number of columns of blocks."""
    (rows, columns), (tall, wide) = matrix.shape, matrix.blocksize
    return checked(rows // tall, matrix.indptr, matrix.indices, matrix.data, 3), columns // wide


def triplets(matrix: Matrix, coords: tuple[Array, ...], data: Array) -> tuple[Array, Array, Array]:
    """Return the rows, columns and values of a coo matrix."""
    require(len(matrix.shape) == 2 == len(coords))
    common_dtype(data)
    check_indices(*coords)
    require(coords[0].shape == coords[1].shape == data.shape)
    return coords[0], coords[1], data


def offsets_of(offsets: Array, data: Array) -> list[int]:
    """Return those of a dia matrix."""
    common_dtype(data)
    check_indices(offsets, offsets)
    require(data.ndim == 2 and len(data) == len(offsets))
    return offsets.tolist()


def cast(array: Array, dtype: DType) -> Array:
    return array if array.dtype == dtype else array.astype(dtype)


def cast_all(arrays: Compressed, index: DType, dtype: DType) -> Compressed:
    return cast(arrays[0], index), cast(arrays[1], index), cast(arrays[2], dtype)


def alike(a: Compressed, b: Compressed) -> tuple[Compressed, Compressed]:
    """Return two matrices' arrays with one dtype for the indices and one for the values."""
    dtypes = np.promote_types(a[0].dtype, b[0].dtype), np.promote_types(a[2].dtype, b[2].dtype)
    return cast_all(a, *dtypes), cast_all(b, *dtypes)


def in_class_of(matrix: Matrix, other: Matrix) -> Matrix:
    """Return `other` as SciPy converts a second operand, but spare it a needless construction."""
    cls = matrix.__class__
    return other if type(other) is cls and cls in _BLANK_STATES else cls(other)


def built(cls: Matrix, arrays: Compressed, shape: tuple[int, ...]) -> Matrix:
    """Return a primitive's result as a matrix."""
    indptr, indices, data = map(owned, arrays)
    keeps_dtype = max(shape) <= INT32_MAX if indices.itemsize == 4 else issubclass(cls, sparray)
    if not (keeps_dtype and cls in _BLANK_STATES):
        return cls((data, indices, indptr), shape=shape)
    # The constructor would change nothing, and take as long as many thousands of entries.
    matrix = cls.__new__(cls)
    vars(matrix).update(_BLANK_STATES[cls], _shape=shape, indptr=indptr, indices=indices, data=data)
    return matrix
