"""Operators on each row's stored values: `topk`, `softmax` and `mean_var`."""

import numpy as np

from npsparse._primitives import fused
from npsparse._runtime.arrays import cast
from npsparse._runtime.device import Dense
from npsparse._runtime.dtypes import accumulator
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._runtime.warn import warn
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import SparseOperand
from npsparse._sparse.inputs import from_shape
from npsparse._sparse.pattern import Ordering
from npsparse._sparse.shapes import check_axis
from npsparse.ops._operands import (
    canonical_csr,
    check_count,
    check_integer,
    device_for,
    inexact,
    require_real,
    sparse_matrix,
    threshold_as,
)


def _real_matrix(A: object, operator: str) -> Sparse:
    matrix = sparse_matrix(A, "A", device_for(A))
    require_real(matrix.dtype, operator)
    return matrix


@retried_with_empty_pool
def topk(A: SparseOperand, k: int, *, threshold: float | None = None) -> Sparse:
    """Return each row's `k` largest stored values.

    Parameters
    ----------
    A : sparse matrix
        With real values. Duplicates are summed first, and stored zeros take part.
    k : int
        The most to keep in a row. Of equal values, the lower column is kept.
    threshold : float, optional
        Only values above it are kept; for floats it is first rounded to their dtype. NaN is above
        no threshold, but without one it is the largest value, as in `np.sort`.

    Returns
    -------
    csr
        Sorted by column, with `A`'s shape and dtype.

    Raises
    ------
    ValueError
        If `k` is negative or `threshold` is NaN.
    TypeError
        If `A` is dense or complex, or `k` is not an integer.

    Examples
    --------
    >>> import npsparse as sp
    >>> sp.ops.topk(sp.csr_array([[2, 5, 2], [0, -1, 0]]), 2).toarray().tolist()
    [[2, 5, 0], [0, -1, 0]]
    """
    matrix = _real_matrix(A, "topk")
    device, shape = matrix._device_, matrix._shape
    k, least = min(check_count(k, "k"), shape[1]), threshold_as(threshold, matrix.dtype)
    rows = canonical_csr(matrix)
    if k == 0:
        return from_shape(rows, shape, matrix.dtype)
    return rows._like_(fused.topk(device, rows._arrays_(), shape[1], k, least), Ordering.CANONICAL)


@retried_with_empty_pool
def softmax(A: SparseOperand) -> Sparse:
    """Return the softmax of each row's stored values, as if the others were minus infinity.

    Parameters
    ----------
    A : sparse matrix
        With real values. Duplicates are summed first, and stored zeros take part.

    Returns
    -------
    csr
        Sorted, with `A`'s positions. Integers give float64. A row with NaN, with infinity or with
        nothing but minus infinity is all NaN.

    Raises
    ------
    TypeError
        If `A` is dense or complex.

    Examples
    --------
    >>> import npsparse as sp
    >>> sp.ops.softmax(sp.csr_array([[3.0, 0.0, 3.0], [0.0, -7.0, 0.0]])).toarray().tolist()
    [[0.5, 0.0, 0.5], [0.0, 1.0, 0.0]]
    """
    rows = canonical_csr(_real_matrix(A, "softmax"))
    device, dtype, (indptr, _, data) = rows._device_, inexact(rows.dtype), rows._arrays_()
    shares = fused.softmax(device, indptr, cast(device, data, accumulator(dtype)))
    return rows._with_data(cast(device, shares, dtype))


@retried_with_empty_pool
def mean_var(A: SparseOperand, axis: int, *, ddof: int = 0) -> tuple[Dense, Dense]:
    """Return the mean and the variance along an axis, as NumPy would for the dense matrix.

    Deviations are taken from the mean before they are squared, so values far from zero lose no
    digits.

    Parameters
    ----------
    A : sparse matrix
        With real values.
    axis : int
        0 gives a result for each column, and 1 for each row.
    ddof : int
        The variance's divisor is the axis's length less this.

    Returns
    -------
    mean, variance : ndarray
        With one axis, and `A`'s dtype. Integers give float64.

    Raises
    ------
    ValueError
        If `axis` is out of range, or `ddof` negative.
    TypeError
        If `A` is dense or complex.

    Examples
    --------
    >>> import npsparse as sp
    >>> mean, variance = sp.ops.mean_var(sp.csr_array([[4.0, 0.0], [0.0, 0.0]]), axis=0)
    >>> mean.tolist(), variance.tolist()
    ([2.0, 0.0], [4.0, 0.0])
    """
    matrix, ddof = _real_matrix(A, "mean_var"), check_count(ddof, "ddof")
    axis = check_axis(check_integer(axis, "axis"), 2)
    device, dtype = matrix._device_, inexact(matrix.dtype)
    length, count = matrix._shape[axis], matrix._shape[1 - axis]
    if length <= ddof:
        warn(f"Degrees of freedom <= 0: ddof is {ddof} for an axis of {length}", RuntimeWarning)
    if length == 0 or count == 0:
        means, variances = (device.full(count, np.nan, dtype) for _ in range(2))
    else:
        along = "csr" if axis == 1 else "csc"
        lines = matrix._compress_(along if matrix._format == "coo" else matrix._format, False)
        lines = lines._without_duplicates_()
        arrays = lines._arrays_as_(lines._index_dtype_(), accumulator(dtype))
        columns, of_rows = lines._extents_()[1], lines._format == along
        means, variances = fused.moments(device, arrays, columns, of_rows, min(ddof, length))
    return device.public(cast(device, means, dtype)), device.public(cast(device, variances, dtype))
