"""Primitives that only `cpu` has. Each does in one pass what other devices do in several."""

from typing import Literal, TypeAlias

import numpy as np

from npsparse._primitives.structure import Compressed
from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import Array, Shape

Comparison: TypeAlias = Literal["less", "greater", "not_equal", "maximum", "minimum"]
#: With fewer values than this, one pass by NumPy is as quick as one shared among threads.
MANY_VALUES = 1 << 15
COMPARED_DTYPES = frozenset(map(np.dtype, ("float32", "float64", "int32", "int64")))


def read_elements(
    matrix: Compressed, columns: int, is_canonical: bool, rows: Array, at: Array
) -> Array | None:
    """Return the elements (rows[k], at[k]), with duplicates added, reading only those rows.

    None if the rows would be scanned so often that it is quicker to sort the matrix first.
    """
    done, values = CPU.primitives["read_elements"](*matrix, columns, is_canonical, rows, at)
    return values if done else None


def locate_elements(
    matrix: Compressed, columns: int, is_canonical: bool, rows: Array, at: Array
) -> Array | None:
    """As `read_elements`, return where they are stored; None too unless each is stored once."""
    done, places = CPU.primitives["locate_elements"](*matrix[:2], columns, is_canonical, rows, at)
    return places if done else None


def read_diagonal(
    matrix: Compressed, columns: int, is_canonical: bool, row: int, column: int, length: int
) -> Array:
    """Return the elements (row + k, column + k), with duplicates added."""
    return CPU.primitives["read_diagonal"](*matrix, columns, is_canonical, row, column, length)


def row_argextrema(matrix: Compressed, columns: int, greatest: bool, stored_only: bool) -> Array:
    """Return the first column of each canonical row's extreme element, as SciPy picks it."""
    return CPU.primitives["row_argextrema"](*matrix, columns, greatest, stored_only)


def compare(operation: Comparison, a: Compressed, b: Compressed) -> Compressed:
    """As `merge`, for `COMPARED_DTYPES`. Of maximum and minimum, only a's NaNs survive."""
    return CPU.primitives["compare"](operation, *a, *b)


def add_to_dense(matrix: Compressed, columns: int, out: Array) -> None:
    """Add the entries to a row-major array, in stored order. Not for 16-bit floats."""
    CPU.primitives["add_to_dense"](*matrix, columns, out)


def checked_copy(matrix: Compressed, columns: int) -> Compressed:
    """Return a copy that is valid, even if the matrix is being edited."""
    return CPU.primitives["checked_copy"](*matrix, columns)


def count_non_zeros(data: Array) -> int:
    """Return what `np.count_nonzero` does, on every thread."""
    return CPU.primitives["count_non_zeros"](data)


def extreme_value(data: Array, greatest: bool) -> np.floating:
    """Return the greatest or least of some float32 or float64 values; NaN if one is."""
    return CPU.primitives["extreme_value"](data, greatest)[0]


def times_real(data: Array, factor: float) -> Array | None:
    """Return float32 or float64 values times a factor, or None where NumPy might warn."""
    is_quiet, result = CPU.primitives["times_real"](data, np.array([factor], data.dtype))
    return result if is_quiet else None


def append_rows(block: Compressed, shift: int, out: Compressed) -> None:
    """Copy each row i to position out[0][i], and advance that. Its indices grow by `shift`."""
    CPU.primitives["append_rows"](*block, shift, *out)


def plan_spmv(matrix: Compressed, columns: int) -> object | None:
    """Return a compact copy of the pattern for `planned_spmv`, or None if it would gain little."""
    plan, repays = CPU.primitives["plan_spmv"](*matrix[:2], columns)
    return plan if repays else None


def planned_spmv(plan: object, matrix: Compressed, x: Array) -> Array:
    """Return `spmm`'s bits for a vector x. The pattern must not have changed since the plan."""
    return CPU.primitives["planned_spmv"](plan, *matrix, x)


def dia_spmm(
    data: Array, offsets: list[int], shape: Shape, x: Array, width: int, transposed: bool
) -> Array:
    """Return a @ x or a.T @ x, row-major, for a dia matrix a. Not for 16-bit floats."""
    return CPU.primitives["dia_spmm"](data, offsets, *shape, x, width, transposed)


def dia_to_csr(data: Array, offsets: list[int], shape: Shape, transposed: bool) -> Compressed:
    """Return the non-zeros of a dia matrix, or of its transpose, with the narrowest indices."""
    return CPU.primitives["dia_to_csr"](data, offsets, *shape, transposed)


def csr_to_bsr(matrix: Compressed, columns: int, tall: int, wide: int) -> Compressed:
    """Return the blocks that hold an entry, with duplicates added. Not for 16-bit floats."""
    indptr, indices, data = CPU.primitives["csr_to_bsr"](*matrix, columns, tall, wide)
    return indptr, indices, data.reshape(-1, tall, wide)


def bsr_spmm(a: Compressed, columns: int, x: Array, width: int, transposed: bool) -> Array:
    """The same for a bsr matrix of so many `columns` of blocks. Its data has three axes."""
    return CPU.primitives["bsr_spmm"](*a, columns, *a[2].shape[1:], x, width, transposed)


def dia_spgemm(
    a: Array, a_offsets: list[int], b: Array, b_offsets: list[int], sides: Shape
) -> tuple[tuple[int, ...], Array]:
    """Return the offsets and data of a product of dia matrices, for (rows, inner, columns)."""
    return CPU.primitives["dia_spgemm"](a, a_offsets, b, b_offsets, *sides)


def bsr_spgemm_values(
    a: Compressed, b: Compressed, pattern: tuple[Array, Array], columns: int
) -> Array:
    """Return the blocks of a product of bsr matrices, on the `pattern` of its blocks."""
    sides = *a[2].shape[1:], b[2].shape[2]
    return CPU.primitives["bsr_spgemm_values"](*a, *b, *pattern, columns, *sides)


def drop_zeros_in_place(matrix: Compressed) -> None:
    """Move the entries that are not zero to the front, and leave the rest of the arrays alone."""
    CPU.primitives["drop_zeros_in_place"](*matrix)


def copy_into(values: Array, out: Array, start: int) -> None:
    """Copy to out[start:], which has their dtype."""
    CPU.primitives["copy_into"](values, out, start)
