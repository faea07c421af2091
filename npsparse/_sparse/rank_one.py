"""The symmetric rank-1 update of a sparse matrix."""

import operator

import numpy as np

from npsparse._primitives import structure
from npsparse._runtime.arrays import cast, dense_operand, is_scalar, scalar_value
from npsparse._runtime.device import Array, DType, Scalar
from npsparse._runtime.dtypes import BOOL, accumulator, promote
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse import coordinates
from npsparse._sparse.combining import meet
from npsparse._sparse.elementwise import with_scalar
from npsparse._sparse.formats import CLASSES, Operand, issparse, on_device
from npsparse._sparse.pattern import Ordering
from npsparse._sparse.products import without_unused_inner
from npsparse._sparse.storage import Sparse


def _updated(matrix: Sparse, update: Sparse, dtype: DType) -> Sparse:
    """Return the compressed sum, in which the entries that `update` misses keep their bits."""
    device = matrix._device_
    template, ours, theirs = meet(matrix, update)
    indptr, indices, old, change = structure.align(device, ours, theirs)
    untouched = ~cast(device, change, BOOL)
    new = cast(device, np.where(untouched, old, old + change), dtype)
    kept = untouched | cast(device, new, BOOL)
    arrays = structure.keep_entries(device, (indptr, indices, new), kept)
    return template._like_(arrays, Ordering.CANONICAL)


def _updated_by_used_rows(matrix: Sparse, update: Sparse, dtype: DType) -> Sparse:
    """Return `_updated` as coo, with no indptr over the rows that are empty in both."""
    transposed, update, used = without_unused_inner(matrix.T, update)
    (rows, columns), data = _updated(transposed.T, update, dtype)._entries_()
    return matrix._new_coo_(((used[rows], columns), data), matrix._shape, canonical=True)


def _vector_entries(matrix: Sparse, x: Operand, incx: int) -> tuple[Array, Array]:
    """Return the increasing positions and the values of the non-zeros that BLAS would read."""
    n = matrix._shape[0]
    source = on_device(x, matrix._device_) if issparse(x) else dense_operand(x, matrix._device_)
    if source is None or source.ndim == 0 or sum(length != 1 for length in source.shape) > 1:
        raise ValueError(f"x must be a vector, got shape {np.shape(x)}")
    vector = CLASSES["coo", True](source, device=matrix._device_.name).reshape(-1)
    needed = (n - 1) * abs(incx) + 1 if n else 0
    if vector.shape[0] < needed:
        raise ValueError(
            f"x is too short: n = {n} and incx = {incx} need {needed} elements, "
            f"got {vector.shape[0]}"
        )
    read = vector[: needed : abs(incx)][:: 1 if incx > 0 else -1]._canonical_()
    (positions,), values = coordinates.take(
        read._entries_(), cast(matrix._device_, read._stored_, BOOL)
    )
    return positions, values


@retried_with_empty_pool
def spr(matrix: Sparse, alpha: Scalar, x: Operand, lower: bool, incx: int) -> Sparse:
    if len(matrix._shape) != 2 or matrix._shape[0] != matrix._shape[1]:
        raise ValueError(f"A must be square for spr, got shape {matrix._shape}")
    if not is_scalar(alpha):
        raise ValueError(f"alpha must be a scalar, got shape {np.shape(alpha)}")
    incx = operator.index(incx)
    if incx == 0:
        raise ValueError("incx must not be zero")
    device, alpha = matrix._device_, scalar_value(alpha)
    positions, values = _vector_entries(matrix, x, incx)
    unscaled = np.empty(0, promote(matrix.dtype, values.dtype))
    dtype = with_scalar(np.multiply, unscaled, alpha).dtype
    if alpha == 0 or len(values) == 0:
        return matrix._with_data(matrix._stored_data_().astype(dtype))

    values = cast(device, values, accumulator(dtype))
    wide, narrow = coordinates.spread(device, device.arange(1, len(values) + 1))
    rows, columns = (wide, narrow) if lower else (narrow, wide)
    terms = values[rows] * with_scalar(np.multiply, values, alpha)[columns]
    update = matrix._new_coo_(((positions[rows], positions[columns]), terms), matrix._shape)
    if matrix._format == "coo" and coordinates.dwarfs(matrix._shape[0], matrix.nnz + len(terms)):
        return _updated_by_used_rows(matrix, update, dtype)
    return _updated(matrix, update, dtype).asformat(matrix._format)
