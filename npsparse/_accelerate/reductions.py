"""SciPy's reductions along an axis. Its sums across the stored rows are products with ones."""

import numpy as np
import scipy.sparse

from npsparse._accelerate.operands import Matrix, cast, common_dtype, compressed, require
from npsparse._accelerate.report import Outcome
from npsparse._core import Declined, owned
from npsparse._primitives import host, structure
from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import Array

_REDUCTIONS: dict[object, structure.Reduction] = {
    np.add: "add",
    np.maximum: "maximum",
    np.minimum: "minimum",
    np.fmax: "fmax",
    np.fmin: "fmin",
}
_SUMMED_AS = {"b": np.dtype(np.int64), "i": np.dtype(np.int64), "u": np.dtype(np.uint64)}


def reduce_rows(self: Matrix, ufunc: np.ufunc, data: Array | None = None) -> tuple[Array, Array]:
    require(data is None and ufunc in _REDUCTIONS and self.format != "bsr")
    (indptr, _, values), _ = compressed(self)
    if ufunc is np.add:
        values = cast(values, _SUMMED_AS.get(values.dtype.kind, values.dtype))
    else:
        require(values.dtype.kind != "c", Outcome.DTYPE)
    results = structure.reduce_segments(CPU, _REDUCTIONS[ufunc], indptr, values)
    require(ufunc is not np.add or np.isfinite(results).all())  # else NumPy may have a warning
    filled = np.flatnonzero(indptr[1:] != indptr[:-1])
    return filled, owned(results) if len(filled) == len(results) else results[filled]


def _place_extremes(
    matrix: Matrix, axis: object, out: object, explicit: bool, greatest: bool
) -> Array:
    require(type(axis) is int and -2 <= axis < 2 and out is None)
    require(len(matrix.shape) == 2 and 0 not in matrix.shape)
    require(common_dtype(matrix.data).kind != "c", Outcome.DTYPE)
    by_rows = axis in (1, -1)
    lines = matrix.tocsr() if by_rows else matrix.tocsc()
    lines.sum_duplicates()
    places = owned(host.row_argextrema(*compressed(lines), greatest, bool(explicit)))
    if isinstance(matrix, scipy.sparse.sparray):
        return places
    return matrix._ascontainer(places.reshape(-1, 1) if by_rows else places)


def argmax(
    self: Matrix, axis: object = None, out: object = None, *, explicit: bool = False
) -> Array:
    return _place_extremes(self, axis, out, explicit, True)


def argmin(
    self: Matrix, axis: object = None, out: object = None, *, explicit: bool = False
) -> Array:
    return _place_extremes(self, axis, out, explicit, False)


def count_entries(self: Matrix, axis: object = None) -> Array:
    require(self.format in ("csr", "csc") and type(axis) is int)
    require(axis in self._swap(((0, -2), (1, -1)))[0])
    (_, indices, _), minor = compressed(self)
    try:
        return structure.scatter_reduce(CPU, "add", indices, None, minor).astype(np.intp)
    except ValueError:  # SciPy counts an index past the shape too
        raise Declined from None
