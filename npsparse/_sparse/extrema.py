"""The largest and smallest elements, and where they are."""

import math
from typing import Any, Literal

import numpy as np

from npsparse._primitives import structure
from npsparse._primitives.structure import Reduction
from npsparse._runtime.arrays import cast
from npsparse._runtime.device import Array
from npsparse._runtime.dtypes import BOOL, index_dtype
from npsparse._sparse import coordinates
from npsparse._sparse.reductions import Lines, Reductions
from npsparse._sparse.shapes import other_axes, reduced_axes
from npsparse._sparse.storage import Sparse
from npsparse._sparse.tensors import fold

_Extreme = Literal["maximum", "minimum"]


def _row_argextrema(rows: Sparse, operation: _Extreme, explicit: bool) -> Array:
    """Return the first column of each canonical csr row's extreme element."""
    device, width = rows._device, rows._shape[1]
    indptr, indices, data = rows._arrays()
    lines = Lines(device, rows._shape[:1], indptr, None)
    owner = structure.expand_indptr(device, indptr, len(data))
    best = lines.reduce(operation, data)
    is_best = (data == best[owner]) | (data != data)
    stored_at = lines.reduce("minimum", np.where(is_best, indices, width))
    if explicit:
        return stored_at

    # In a sorted row, the first absent column is the number of entries that sit at their own rank.
    rank = device.arange(0, len(data), dtype=indptr.dtype) - indptr[owner]
    gap = lines.reduce("add", cast(device, indices == rank, indptr.dtype))
    zero = data.dtype.type(0)
    beats_zero = best > zero if operation == "maximum" else best < zero
    first_zero = np.where(best == zero, np.minimum(stored_at, gap), gap)
    return np.where(beats_zero | (gap == width), stored_at, first_zero)


class Extrema(Reductions):
    def _axes_to_search(self, name: str, axis: Any, out: Any) -> tuple[int, ...] | None:
        if out is not None:
            raise ValueError(f"Sparse {name} does not support an 'out' parameter.")
        axes = reduced_axes(axis, self.ndim)
        if any(self._shape[k] == 0 for k in (range(self.ndim) if axes is None else axes)):
            where = "to an empty matrix" if axes is None else "along a zero-sized dimension"
            raise ValueError(f"Cannot apply {name} {where}: zero-size array to reduction operation")
        return axes

    def _extreme(self, operation: Reduction, axis: Any, out: Any, explicit: bool) -> Any:
        axes = self._axes_to_search("min/max", axis, out)
        ufunc, zero = getattr(np, operation), self.dtype.type(0)
        canonical = self._canonical()
        data = canonical._stored_data()
        if axes is None:
            if len(data) == 0:
                return zero
            whole = self._device.asarray([0, len(data)], np.int64)
            best = structure.reduce_segments(self._device, operation, whole, data)[0]
            return best if explicit or len(data) == math.prod(self._shape) else ufunc(zero, best)

        device, lines, used = self._device, Lines.of(canonical, axes), None
        if lines.keys is not None and coordinates.dwarfs(math.prod(lines.shape), len(data)):
            used, labels = coordinates.relabel(device, lines.keys)
            lines = Lines(device, (len(used),), None, labels)
        best = lines.reduce(operation, data)
        if not explicit:
            length = math.prod(self._shape[k] for k in axes)
            bounded = ufunc(best, zero)
            best = (
                np.where(lines.counts() == length, best, bounded)
                if length <= len(data)
                else bounded
            )
        places = np.flatnonzero(cast(device, best, BOOL))
        shape = self._reduced_shape(axes)
        flat = cast(device, places if used is None else used[places], index_dtype(math.prod(shape)))
        return self._new_coo((coordinates.unravel(flat, shape), best[places]), shape)

    def _argextreme(self: Sparse, operation: _Extreme, axis: Any, out: Any, explicit: bool) -> Any:
        name = "arg" + operation[:3]
        axes = self._axes_to_search(name, axis, out)
        if axes is None:
            if explicit and self.nnz == 0:
                raise ValueError(f"Cannot apply {name} to zero matrix when explicit=True.")
            row = fold(self, [], range(self.ndim)).tocsr()
            if explicit:
                # SciPy answers with the position among the stored entries.
                return getattr(np, name)(row._stored_data())
            return int(_row_argextrema(row, operation, explicit)[0])
        if self.ndim > 2:
            rows = fold(self, other_axes(axes, self.ndim), axes).tocsr()
        else:
            rows = (self if axes == (1,) else self.T).tocsr()._canonical()
        found = cast(self._device, _row_argextrema(rows, operation, explicit), np.dtype(np.intp))
        return self._dense_result(found.reshape(self._reduced_shape(axes)))

    def max(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """Return the largest element, or as coo the largest along `axis`. NaN propagates.

        With `explicit`, absent elements do not count as zeros.
        """
        return self._extreme("maximum", axis, out, explicit)

    def min(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """Return the smallest element, or as coo the smallest along `axis`; see `max`."""
        return self._extreme("minimum", axis, out, explicit)

    def nanmax(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """Return what `max` does, but pass over NaN."""
        return self._extreme("fmax", axis, out, explicit)

    def nanmin(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """Return what `min` does, but pass over NaN."""
        return self._extreme("fmin", axis, out, explicit)

    def argmax(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """Return the first row-major position of the largest element, or of each along `axis`.

        With `explicit`, absent elements do not count as zeros.
        """
        return self._argextreme("maximum", axis, out, explicit)

    def argmin(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """Return the first position of the smallest element; see `argmax`."""
        return self._argextreme("minimum", axis, out, explicit)
