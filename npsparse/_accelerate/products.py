"""SciPy's matrix products. Each function has the parameters of the one that it stands in for."""

import numpy as np

from npsparse._accelerate.operands import (
    Matrix,
    alike,
    blocks,
    built,
    cast,
    common_dtype,
    compressed,
    in_class_of,
    offsets_of,
    require,
    triplets,
)
from npsparse._core import owned
from npsparse._primitives import host, products, structure
from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import Array


def _factors(matrix: Matrix, data: Array, x: Array) -> tuple[Array, Array, int]:
    """Return the values and the dense operand in their common dtype, and the latter's width."""
    dtype = common_dtype(data, x)
    require(x.ndim in (1, 2) and len(x) == matrix.shape[1])
    return cast(data, dtype), cast(x, dtype), x.shape[1] if x.ndim == 2 else 1


def _dense(matrix: Matrix, x: Array, result: Array) -> Array:
    return owned(result if x.ndim == 1 else result.reshape(matrix.shape[0], x.shape[1]))


def compressed_by_dense(self: Matrix, other: Array) -> Array:
    (indptr, indices, data), minor = compressed(self)
    data, x, width = _factors(self, data, other)
    multiply = products.spmm if self.format == "csr" else products.spmm_transposed
    return _dense(self, x, multiply(CPU, (indptr, indices, data), minor, x, width))


def coo_by_dense(self: Matrix, other: Array) -> Array:
    rows, columns, data = triplets(self, self.coords, self.data)
    data, x, width = _factors(self, data, other)
    height = self.shape[0]
    if x.ndim == 1:
        require(height != 1)  # for which SciPy may give a scalar
        return owned(products.coo_spmv(CPU, rows, columns, data, height, x))
    require(type(other) is np.ndarray)
    grouped = structure.bucket(CPU, rows, columns, data, height)
    return _dense(self, x, products.spmm(CPU, grouped, len(x), x, width))


def dia_by_dense(self: Matrix, other: Array) -> Array:
    data, x, width = _factors(self, self.data, other)
    offsets = offsets_of(self.offsets, data)
    return _dense(self, x, host.dia_spmm(data, offsets, self.shape, x, width, False))


def bsr_by_dense(self: Matrix, other: Array) -> Array:
    (indptr, indices, data), columns = blocks(self)
    data, x, width = _factors(self, data, other)
    if self.blocksize == (1, 1):
        result = products.spmm(CPU, (indptr, indices, data), columns, x, width)
    else:
        result = host.bsr_spmm((indptr, indices, data), columns, x, width, False)
    return _dense(self, x, result)


def compressed_by_sparse(self: Matrix, other: Matrix) -> Matrix:
    a, _ = compressed(self)
    require(len(other.shape) == 2)
    other = in_class_of(self, other)
    first, second = self._swap(alike(a, compressed(other)[0]))
    shape = self.shape[0], other.shape[1]
    arrays = products.spgemm(CPU, first, second, self._swap(shape)[1], False)
    # The index dtype of an empty product depends on SciPy's release, and on why it is empty.
    require(len(arrays[2]))
    return built(self.__class__, arrays, shape)


def bsr_by_sparse(self: Matrix, other: Matrix) -> Matrix:
    a, _ = blocks(self)
    require(len(other.shape) == 2)
    tall, deep = self.blocksize
    wide = other.blocksize[1] if other.format == "bsr" else 1
    b, columns = blocks(other.tobsr(blocksize=(deep, wide), copy=False))
    a, b = alike(a, b)
    if tall == deep == wide == 1:  # SciPy drops the zeros of this product alone
        indptr, indices, data = products.spgemm(CPU, a, b, columns, False)
    else:
        indptr, indices, _ = products.spgemm_pattern(CPU, a[:2], b[:2], columns)
        require(indptr.dtype == a[0].dtype)
        data = host.bsr_spgemm_values(a, b, (indptr, indices), columns)
    arrays = indptr, indices, data.reshape(-1, tall, wide)
    return built(self._bsr_container, arrays, (self.shape[0], other.shape[1]))


def dia_by_dia(
    rows: int,
    inner: int,
    a_count: int,
    a_length: int,
    a_offsets: Array,
    a: Array,
    columns: int,
    b_count: int,
    b_length: int,
    b_offsets: Array,
    b: Array,
) -> tuple[Array, Array]:
    dtype = common_dtype(a, b)
    require(a.shape == (a_count, a_length) and b.shape == (b_count, b_length))
    operands = cast(a, dtype), offsets_of(a_offsets, a), cast(b, dtype), offsets_of(b_offsets, b)
    offsets, data = host.dia_spgemm(*operands, (rows, inner, columns))
    require(offsets)
    return np.array(offsets, np.promote_types(a_offsets.dtype, b_offsets.dtype)), owned(data)
