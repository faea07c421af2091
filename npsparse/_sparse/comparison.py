"""Comparisons, and the elementwise maximum and minimum."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from npsparse._runtime.arrays import dense_operand, is_dense_matrix, is_scalar, scalar_value
from npsparse._runtime.dtypes import BOOL
from npsparse._runtime.warn import warn_inefficient
from npsparse._sparse.combining import check_same_shape, combine, map_and_drop_zeros
from npsparse._sparse.elementwise import with_scalar
from npsparse._sparse.storage import Sparse, SparseBase, on_device

_COMPARISONS = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    ">=": np.greater_equal,
    ">": np.greater,
    "<=": np.less_equal,
}
_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


def _complement(mask: Sparse) -> Sparse:
    return mask._sparse_form(~mask._dense())


class Comparison(SparseBase):
    def _against_dense(self: Sparse, ufunc: np.ufunc, other: Any) -> Any:
        dense = dense_operand(other, self._device)
        if dense is None:
            return NotImplemented
        is_matrix = is_dense_matrix(other) or not self._is_array
        return self._device.public(ufunc(self._dense(), dense), is_matrix)

    def _compare(self: Sparse, other: Any, symbol: str) -> Any:
        compare, opposite = _COMPARISONS[symbol], _COMPARISONS[_OPPOSITE[symbol]]
        advice = f"using {symbol} is inefficient, as absent elements give True; prefer "
        advice += _OPPOSITE[symbol]
        if issparse(other):
            other = on_device(other, self._device)
            if self._shape != other._shape and symbol in ("==", "!="):
                return symbol == "!="
            check_same_shape(self, other)
            if not compare(0, 0):
                return combine(compare, self, other)
            warn_inefficient(f"Comparing two sparse matrices {advice}")
            return _complement(combine(opposite, self, other))
        if not is_scalar(other):
            return self._against_dense(compare, other)

        scalar = scalar_value(other)
        if isinstance(scalar, (str, bytes)):
            return NotImplemented
        zero_matches = bool(compare(0, scalar))
        if zero_matches:
            warn_inefficient(f"Comparing a sparse matrix with {scalar} {advice}")
        if scalar != scalar:
            nothing = self._from_shape(self._shape, BOOL)
            return _complement(nothing) if zero_matches else nothing
        if zero_matches:
            return _complement(map_and_drop_zeros(lambda data: opposite(data, scalar), self))
        return map_and_drop_zeros(lambda data: compare(data, scalar), self)

    def __eq__(self, other: object) -> Any:
        return self._compare(other, "==")

    def __ne__(self, other: object) -> Any:
        return self._compare(other, "!=")

    def __lt__(self, other: Any) -> Any:
        return self._compare(other, "<")

    def __le__(self, other: Any) -> Any:
        return self._compare(other, "<=")

    def __gt__(self, other: Any) -> Any:
        return self._compare(other, ">")

    def __ge__(self, other: Any) -> Any:
        return self._compare(other, ">=")

    def _extreme_with(self: Sparse, other: Any, ufunc: np.ufunc) -> Any:
        if issparse(other):
            other = on_device(other, self._device)
            check_same_shape(self, other)
            # SciPy keeps its own value unless the other one beats it, so only its NaNs survive.
            beats = np.greater if ufunc is np.maximum else np.less
            return combine(lambda a, b: np.where(beats(b, a), b, a), self, other)
        if not is_scalar(other):
            result = self._against_dense(ufunc, other)
            if result is NotImplemented:
                raise NotImplementedError(
                    f"maximum or minimum with an unrecognized array type: {type(other).__name__}"
                )
            return result
        if not ufunc(0, scalar_value(other)):
            return map_and_drop_zeros(lambda data: with_scalar(ufunc, data, other), self)
        sign = "positive" if ufunc is np.maximum else "negative"
        warn_inefficient(f"Taking {ufunc.__name__} with a {sign} number stores every element")
        return self._sparse_form(with_scalar(ufunc, self._dense(), other))

    def maximum(self, other: Any) -> Any:
        """Return the larger of each element and `other`'s; dense if `other` is a dense array."""
        return self._extreme_with(other, np.maximum)

    def minimum(self, other: Any) -> Any:
        """Return the smaller of each element and `other`'s; dense if `other` is a dense array."""
        return self._extreme_with(other, np.minimum)
