"""Comparisons, and the elementwise maximum and minimum."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from npsparse._primitives.host import Comparison
from npsparse._runtime.arrays import dense_operand, is_dense_matrix, is_scalar, scalar_value
from npsparse._runtime.device import Dense
from npsparse._runtime.dtypes import BOOL
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._runtime.warn import warn_inefficient
from npsparse._sparse.combining import check_same_shape, combine, map_and_drop_zeros
from npsparse._sparse.dense import dense_of
from npsparse._sparse.elementwise import with_scalar
from npsparse._sparse.formats import Operand, issparse, on_device
from npsparse._sparse.inputs import from_shape, sparse_form
from npsparse._sparse.storage import Sparse

_COMPARISONS = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    ">=": np.greater_equal,
    ">": np.greater,
    "<=": np.less_equal,
}
_FALSE_OF_ZEROS: dict[str, Comparison] = {"!=": "not_equal", "<": "less", ">": "greater"}
_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


def _complement(mask: Sparse) -> Sparse:
    return sparse_form(mask, ~dense_of(mask))


def _against_dense(matrix: Sparse, ufunc: np.ufunc, other: ArrayLike) -> Dense:
    dense = dense_operand(other, matrix._device_)
    if dense is None:
        return NotImplemented
    is_matrix = is_dense_matrix(other) or not matrix._is_array_
    return matrix._device_.public(ufunc(dense_of(matrix), dense), is_matrix)


@retried_with_empty_pool
def compare_with(matrix: Sparse, other: Operand, symbol: str) -> Any:
    compare, opposite = _COMPARISONS[symbol], _COMPARISONS[_OPPOSITE[symbol]]
    advice = f"using {symbol} is inefficient, as absent elements give True; prefer "
    advice += _OPPOSITE[symbol]
    if issparse(other):
        other = on_device(other, matrix._device_)
        if matrix._shape != other._shape and symbol in ("==", "!="):
            return symbol == "!="
        check_same_shape(matrix, other)
        if symbol in _FALSE_OF_ZEROS:
            return combine(_FALSE_OF_ZEROS[symbol], matrix, other)
        warn_inefficient(f"Comparing two sparse matrices {advice}")
        return _complement(combine(_FALSE_OF_ZEROS[_OPPOSITE[symbol]], matrix, other))
    if not is_scalar(other):
        return _against_dense(matrix, compare, other)

    scalar = scalar_value(other)
    if isinstance(scalar, (str, bytes)):
        return NotImplemented
    zero_matches = bool(compare(0, scalar))
    if zero_matches:
        warn_inefficient(f"Comparing a sparse matrix with {scalar} {advice}")
    if scalar != scalar:
        nothing = from_shape(matrix, matrix._shape, BOOL)
        return _complement(nothing) if zero_matches else nothing
    if zero_matches:
        return _complement(map_and_drop_zeros(lambda data: opposite(data, scalar), matrix))
    return map_and_drop_zeros(lambda data: compare(data, scalar), matrix)


@retried_with_empty_pool
def extreme_with(matrix: Sparse, other: Operand, ufunc: np.ufunc) -> Sparse | Dense:
    if issparse(other):
        other = on_device(other, matrix._device_)
        check_same_shape(matrix, other)
        return combine("maximum" if ufunc is np.maximum else "minimum", matrix, other)
    if not is_scalar(other):
        result = _against_dense(matrix, ufunc, other)
        if result is NotImplemented:
            raise NotImplementedError(
                f"maximum or minimum with an unrecognized array type: {type(other).__name__}"
            )
        return result
    if not ufunc(0, scalar_value(other)):
        return map_and_drop_zeros(lambda data: with_scalar(ufunc, data, other), matrix)
    sign = "positive" if ufunc is np.maximum else "negative"
    warn_inefficient(f"Taking {ufunc.__name__} with a {sign} number stores every element")
    return sparse_form(matrix, with_scalar(ufunc, dense_of(matrix), other))
