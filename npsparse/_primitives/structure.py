"""Primitives that check, convert, sort, select from and combine compressed matrices."""

from typing import Literal, NamedTuple, TypeAlias

from npsparse._runtime.device import Array, Device, DType

#: indptr, indices and data. indptr runs from 0 to len(indices), which is len(data).
Compressed: TypeAlias = tuple[Array, Array, Array]
Reduction: TypeAlias = Literal["add", "maximum", "minimum", "fmax", "fmin"]


class Findings(NamedTuple):
    """What `inspect` saw. The last three mean nothing when the first is true."""

    bad_indptr: bool  # it decreases, or leaves [base, base + len(indices)]
    first: int  # indptr[0]
    last: int  # indptr[-1]
    bad_index: bool
    unsorted: bool
    repeated: bool  # two neighbours in a row are equal


def inspect(device: Device, indptr: Array, indices: Array, columns: int, base: int = 0) -> Findings:
    """Look a pattern over without raising; entries past indptr[-1] are ignored. Waits."""
    return tuple.__new__(Findings, device.primitives["inspect"](indptr, indices, columns, base))


def expand_indptr(device: Device, indptr: Array, entries: int) -> Array:
    """Return the row of each entry."""
    return device.primitives["expand_indptr"](indptr, entries)


def bucket(device: Device, keys: Array, indices: Array, data: Array, rows: int) -> Compressed:
    """Group entries into the rows that `keys` names, keeping their order within each."""
    return device.primitives["bucket"](keys, indices, data, rows)


def transpose(device: Device, matrix: Compressed, columns: int) -> Compressed:
    """Return the transpose, with sorted indices and duplicates in their stored order."""
    return device.primitives["transpose"](*matrix, columns)


def sort_segments(device: Device, matrix: Compressed, base: int = 0) -> None:
    """Sort each row stably by index, in place, moving the data too.

    `base` is what indptr counts from, and entries outside it stay as they are. Any index is a
    valid key, a negative one too.
    """
    device.primitives["sort_segments"](*matrix, base)


def sum_duplicates(device: Device, matrix: Compressed) -> Compressed:
    """Add up each run of equal indices from left to right; a lone value keeps its bits. Waits."""
    return device.primitives["sum_duplicates"](*matrix)


def keep_entries(device: Device, matrix: Compressed, mask: Array | None) -> Compressed:
    """Keep the entries where `mask` is true or, without one, those that are not zero. Waits."""
    return device.primitives["keep_entries"](*matrix, mask)


def select_rows(device: Device, matrix: Compressed, rows: Array) -> Compressed:
    """Return the given rows, which may repeat; one outside [0, rows) is an IndexError. Waits."""
    return device.primitives["select_rows"](*matrix, rows)


def slice_block(
    device: Device, matrix: Compressed, width: int, rows: range, columns: range
) -> Compressed:
    """Return a block of a matrix `width` wide, in stored order; steps may be negative. Waits."""
    spans = rows.start, rows.step, len(rows), columns.start, columns.step, len(columns)
    return device.primitives["slice_block"](*matrix, width, *spans)


def select_columns(device: Device, matrix: Compressed, columns: int, chosen: Array) -> Compressed:
    """Return the `chosen` columns, which may repeat, with entries in stored order. Waits.

    Its memory follows the entries and len(chosen), never a much larger `columns`.
    """
    return device.primitives["select_columns"](*matrix, columns, chosen)


def find_entries(device: Device, indptr: Array, indices: Array, rows: Array, at: Array) -> Array:
    """Return for each k where the sorted row rows[k] first holds the index at[k], or -1."""
    return device.primitives["find_entries"](indptr, indices, rows, at)


def merge(
    device: Device, operation: Literal["add", "subtract", "multiply"], a: Compressed, b: Compressed
) -> Compressed:
    """Combine two canonical matrices over the union of their patterns, dropping zeros. Waits."""
    return device.primitives["merge"](operation, *a, *b)


def align(device: Device, a: Compressed, b: Compressed) -> tuple[Array, Array, Array, Array]:
    """Return the union of two canonical patterns, and each one's data on it, zero-filled. Waits."""
    return device.primitives["align"](*a, *b)


def scale(
    device: Device, matrix: Compressed, factors: Array, row_stride: int, column_stride: int
) -> Array:
    """Return each entry (i, j) times factors[i * row_stride + j * column_stride]."""
    return device.primitives["scale"](*matrix, factors, row_stride, column_stride)


def reduce_segments(device: Device, operation: Reduction, indptr: Array, data: Array) -> Array:
    """Reduce each row's data, in a fixed order, as the NumPy ufunc would; zero for an empty row."""
    return device.primitives["reduce_segments"](operation, indptr, data)


def scatter_reduce(
    device: Device, operation: Reduction, keys: Array, data: Array | None, size: int
) -> Array:
    """Reduce the data under each key in [0, size), in a fixed order; zero for an absent key.

    With no data, count the keys, in their dtype.
    """
    return device.primitives["scatter_reduce"](operation, keys, data, size)


def to_dense(
    device: Device,
    matrix: Compressed,
    columns: int,
    out: Array,
    strides: tuple[int, int],
    base: int = 0,
) -> None:
    """Write element (i, j) to out[i * strides[0] + j * strides[1]], zeros too, and nothing else.

    One stride is 1. A lone value keeps its bits, and duplicates are added in stored order. `base`
    applies to both indptr and indices.
    """
    device.primitives["to_dense"](*matrix, columns, out, *strides, base)


def from_dense(device: Device, dense: Array, rows: int, columns: int, index: DType) -> Compressed:
    """Return the non-zeros of a row-major array, with indices of at least dtype `index`. Waits."""
    return device.primitives["from_dense"](dense, rows, columns, index)
