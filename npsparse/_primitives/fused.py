"""Primitives that do in one step what would otherwise need a large intermediate result.

They take each stored entry by itself: rows may be unsorted and hold duplicates, unless one says
that they are canonical.
"""

from typing import Literal, TypeAlias

import numpy as np

from npsparse._primitives.structure import Compressed
from npsparse._runtime.device import Array, Device

#: indptr and indices.
Positions: TypeAlias = tuple[Array, Array]
RowReduction: TypeAlias = Literal["sum", "mean", "max", "min"]


def spmm_reduce(
    device: Device,
    a: Compressed,
    columns: int,
    x: Array,
    width: int,
    how: RowReduction,
    y: Array,
    with_winners: bool = False,
) -> Array:
    """Set y[i] to the reduction of a[i, j] * x[j] over row i's entries, or zero if it has none.

    x and y are row-major, and `width` wide. A mean is the sum divided by the number of entries,
    for inexact dtypes. In "max" and "min" a NaN wins, and otherwise the first of equal terms.
    `with_winners` returns for each element of y the position of the entry that won, which for an
    empty row is len(indices).
    """
    return device.primitives["spmm_reduce"](*a, columns, x, width, how, y, with_winners)


def sddmm(
    device: Device, pattern: Positions, columns: int, x: Array, y: Array, depth: int
) -> Array:
    """Return sum(x[i] * y[j]) for each entry (i, j). x and y are row-major, and `depth` wide."""
    return device.primitives["sddmm"](*pattern, columns, x, y, depth)


def dense_spgemm(device: Device, a: Compressed, b: Compressed, columns: int, out: Array) -> None:
    """Write `spgemm`'s values, and zeros between them, to the row-major `out`. May wait."""
    device.primitives["dense_spgemm"](*a, *b, columns, out)


def masked_spgemm(
    device: Device, a: Compressed, b: Compressed, columns: int, mask: Positions, complement: bool
) -> Compressed:
    """Return `spgemm`'s non-zeros inside, or outside, the canonical `mask`. Waits."""
    return device.primitives["masked_spgemm"](*a, *b, columns, *mask, complement)


def topk(
    device: Device, matrix: Compressed, columns: int, k: int, threshold: np.ndarray
) -> Compressed:
    """Keep each row's k > 0 largest real values, in stored order; the first of equal ones. Waits.

    `threshold` is a NumPy array of the data's dtype. If it has an element, only values above that
    count. If it is empty, NaN is the largest value.
    """
    return device.primitives["topk"](*matrix, columns, k, threshold)


def topk_spgemm(
    device: Device, a: Compressed, b: Compressed, columns: int, k: int, threshold: np.ndarray
) -> Compressed:
    """Return `topk` of `spgemm`'s non-zeros. Waits."""
    return device.primitives["topk_spgemm"](*a, *b, columns, k, threshold)


def softmax(device: Device, indptr: Array, data: Array) -> Array:
    """Return exp(v - max(v)) over its sum, for each row's values v: floats of 32 bits or more."""
    return device.primitives["softmax"](indptr, data)


def softmax_gradient(device: Device, indptr: Array, result: Array, upstream: Array) -> Array:
    """Return r * (u - sum(r * u)) for each row's part r of a softmax, and u of its gradient."""
    return device.primitives["softmax_gradient"](indptr, result, upstream)


def moments(
    device: Device, matrix: Compressed, columns: int, of_rows: bool, ddof: int
) -> tuple[Array, Array]:
    """Return each row's, or column's, mean and variance, zeros included.

    The matrix has no duplicates and no empty axis, and holds floats of 32 bits or more.
    """
    return device.primitives["moments"](*matrix, columns, of_rows, ddof)
