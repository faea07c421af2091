"""Kronecker products and sums."""

import math

import numpy as np

from npsparse._construct.diagonal import unit_diagonal
from npsparse._construct.operands import gives_array, landed, meeting_place, result_index
from npsparse._runtime.arrays import cast, copy_of
from npsparse._runtime.device import DType, Shape
from npsparse._runtime.dtypes import promote
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse.base import Sparse
from npsparse._sparse.dense import dense_of
from npsparse._sparse.formats import CLASSES, AnyFormat, Operand
from npsparse._sparse.making import coo_of, outer
from npsparse._sparse.shapes import ANY_NDIM, check_shape


def _padded(shape: Shape, ndim: int) -> Shape:
    return (1,) * (ndim - len(shape)) + shape


@retried_with_empty_pool
def _product(is_array: bool, a: Sparse, b: Sparse, format: str | None) -> Sparse:
    device, ndim = a._device_, max(a.ndim, b.ndim)
    steps = _padded(b.shape, ndim)
    lengths = [m * n for m, n in zip(_padded(a.shape, ndim), steps, strict=True)]
    shape, coo = check_shape(lengths, ANY_NDIM), CLASSES["coo", is_array]
    if a.nnz == 0 or b.nnz == 0:
        return coo(shape, device=device.name).asformat(format)
    dtype = promote(a.dtype, b.dtype)
    if format in (None, "bsr") and a.ndim == b.ndim == 2 and 2 * b.nnz >= math.prod(b.shape):
        return _as_blocks(is_array, a.tocsr(), b, shape, dtype)

    (a_coords, a_data), (b_coords, b_data) = a._entries_(), b._entries_()
    index = result_index(is_array, max(shape), a_coords[0].dtype, b_coords[0].dtype)
    left, right = (
        [device.zeros(len(given[0]), index)] * (ndim - len(given))
        + [cast(device, coord, index) for coord in given]
        for given in (a_coords, b_coords)
    )
    coords = tuple(
        outer(device, np.add, coarse * step, fine)
        for coarse, fine, step in zip(left, right, steps, strict=True)
    )
    data = outer(device, np.multiply, cast(device, a_data, dtype), cast(device, b_data, dtype))
    return coo_of(coo, device, (coords, data), shape).asformat(format)


def _as_blocks(is_array: bool, a: Sparse, b: Sparse, shape: Shape, dtype: DType) -> Sparse:
    device, (indptr, indices) = a._device_, a._index_arrays_()
    block = cast(device, dense_of(b, "C").reshape(-1), dtype)
    data = outer(device, np.multiply, cast(device, a._stored_data_(), dtype), block)
    index = result_index(is_array, max(*shape, a.nnz), indices.dtype)
    arrays = (
        copy_of(device, indptr, index),
        copy_of(device, indices, index),
        data.reshape(-1, *b.shape),
    )
    return CLASSES["bsr", is_array]._of_blocks_(device, arrays, shape)


def kron(A: Operand, B: Operand, format: str | None = None) -> AnyFormat:
    """Return the Kronecker product of two sparse or dense operands, of any number of axes.

    Without `format` it is bsr when at least half of B is stored, and coo otherwise. It is of an
    `_array` class if either operand is.
    """
    is_array, device = gives_array("kron", (A, B)), meeting_place((A, B))
    return _product(is_array, landed(A, device, is_array), landed(B, device, is_array), format)


def kronsum(A: Operand, B: Operand, format: str | None = None) -> AnyFormat:
    """Return kron(I, A) + kron(B, I) for two square matrices, as csr unless `format` is given."""
    is_array, device = gives_array("kronsum", (A, B)), meeting_place((A, B))
    a, b = landed(A, device, is_array), landed(B, device, is_array)
    for name, matrix in (("A", a), ("B", b)):
        if matrix.ndim != 2:
            raise ValueError(f"kronsum requires 2D inputs, but `{name}` is {matrix.ndim}D")
    for name, matrix in (("A", a), ("B", b)):
        if matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"{name} is not square: its shape is {matrix.shape}")
    dtype = promote(a.dtype, b.dtype)
    like_a, like_b = (unit_diagonal(is_array, device, m.shape, 0, dtype, "coo") for m in (a, b))
    total = _product(is_array, like_b, a, "coo") + _product(is_array, b, like_a, "coo")
    return total.asformat(format)
