"""The symmetric rank-1 update of a sparse matrix."""

import operator
from typing import Any

import numpy as np
from scipy.sparse import issparse

from npsparse._primitives import structure
from npsparse._runtime.arrays import cast, dense_operand, is_scalar, scalar_value
from npsparse._runtime.device import Array
from npsparse._runtime.dtypes import BOOL, accumulator, promote
from npsparse._sparse import coordinates
from npsparse._sparse.combining import meet
from npsparse._sparse.elementwise import with_scalar
from npsparse._sparse.pattern import Ordering
from npsparse._sparse.products import without_unused_inner
from npsparse._sparse.storage import CLASSES, Sparse, SparseBase, on_device


def _updated(matrix: Sparse, update: Sparse, dtype: np.dtype[Any]) -> Sparse:
    """Return the compressed sum, in which the entries that `update` misses keep their bits."""
    device = matrix._device
    template, ours, theirs = meet(matrix, update)
    indptr, indices, old, change = structure.align(device, ours, theirs)
    untouched = ~cast(device, change, BOOL)
    new = cast(device, np.where(untouched, old, old + change), dtype)
    kept = untouched | cast(device, new, BOOL)
    arrays = structure.keep_entries(device, (indptr, indices, new), kept)
    return template._like(arrays, Ordering.CANONICAL)


def _updated_by_used_rows(matrix: Sparse, update: Sparse, dtype: np.dtype[Any]) -> Sparse:
    """Return `_updated` as coo, with no indptr over the rows that are empty in both."""
    transposed, update, used = without_unused_inner(matrix.T, update)
    (rows, columns), data = _updated(transposed.T, update, dtype)._entries()
    return matrix._new_coo(((used[rows], columns), data), matrix._shape, canonical=True)


class RankOne(SparseBase):
    def _vector_entries(self, x: Any, incx: int) -> tuple[Array, Array]:
        """Return the increasing positions and the values of the non-zeros that BLAS would read."""
        n = self._shape[0]
        source = on_device(x, self._device) if issparse(x) else dense_operand(x, self._device)
        if source is None or source.ndim == 0 or sum(length != 1 for length in source.shape) > 1:
            raise ValueError(f"x must be a vector, got shape {np.shape(x)}")
        vector = CLASSES["coo", True](source, device=self.device).reshape(-1)
        needed = (n - 1) * abs(incx) + 1 if n else 0
        if vector.shape[0] < needed:
            raise ValueError(
                f"x is too short: n = {n} and incx = {incx} need {needed} elements, "
                f"got {vector.shape[0]}"
            )
        read = vector[: needed : abs(incx)][:: 1 if incx > 0 else -1]._canonical()
        (positions,), values = coordinates.take(
            read._entries(), cast(self._device, read._stored, BOOL)
        )
        return positions, values

    def spr(self: Sparse, alpha: Any, x: Any, *, lower: bool = False, incx: int = 1) -> Sparse:
        """Return this square matrix plus one triangle of `alpha * x * x.T`, diagonal included.

        The other triangle stays as it is. `x` is a dense or sparse vector, read with stride `incx`
        (backwards if negative), and only its non-zeros create entries.
        """
        if len(self._shape) != 2 or self._shape[0] != self._shape[1]:
            raise ValueError(f"A must be square for spr, got shape {self._shape}")
        if not is_scalar(alpha):
            raise ValueError(f"alpha must be a scalar, got shape {np.shape(alpha)}")
        incx = operator.index(incx)
        if incx == 0:
            raise ValueError("incx must not be zero")
        device, alpha = self._device, scalar_value(alpha)
        positions, values = self._vector_entries(x, incx)
        unscaled = np.empty(0, promote(self.dtype, values.dtype))
        dtype = with_scalar(np.multiply, unscaled, alpha).dtype
        if alpha == 0 or len(values) == 0:
            return self._with_data(self._stored_data().astype(dtype))

        values = cast(device, values, accumulator(dtype))
        wide, narrow = coordinates.spread(device, device.arange(1, len(values) + 1))
        rows, columns = (wide, narrow) if lower else (narrow, wide)
        terms = values[rows] * with_scalar(np.multiply, values, alpha)[columns]
        update = self._new_coo(((positions[rows], positions[columns]), terms), self._shape)
        if self._format == "coo" and coordinates.dwarfs(self._shape[0], self.nnz + len(terms)):
            return _updated_by_used_rows(self, update, dtype)
        return _updated(self, update, dtype).asformat(self._format)
