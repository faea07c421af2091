"""Seeded compressed matrices as NumPy arrays, and a way to run a primitive on them."""

import numpy as np

from npsparse._core import DTYPE_NAMES
from npsparse._runtime.devices import find_device
from npsparse._runtime.dtypes import accumulator, as_dtype

INDEX_DTYPES = (np.int32, np.int64)
PROFILES = ("short", "mixed", "mostly empty", "one long row", "banded")


def dtypes_of(device):
    return [as_dtype(name) for name in DTYPE_NAMES if device == "cpu" or "long" not in name]


def large(device):
    """A number of entries that spans many tiles, and on cpu several threads."""
    return 90_000 if device == "cpu" else 1_500


def values(rng, size, dtype):
    """A fifth of them are zero, and sums of a few are exact in every dtype."""
    numbers = rng.integers(-2, 3, size)
    if np.dtype(dtype).kind == "c":
        numbers = numbers + 1j * rng.integers(-1, 2, size) * (numbers != 0)
    return numbers.astype(dtype)


def any_bits(rng, size, dtype):
    """Arbitrary bit patterns, signalling NaNs among them."""
    dtype = np.dtype(dtype)
    if dtype.char in "?gG":
        return values(rng, size, dtype)
    return rng.integers(0, 256, size * dtype.itemsize, dtype=np.uint8).view(dtype)


def row_lengths(rng, entries, profile):
    if profile == "mostly empty":
        rows = 3 * entries + 1
        return np.bincount(rng.integers(0, rows // 7 + 1, entries) * 7 % rows, minlength=rows)
    rows = entries // (40 if profile == "mixed" else 5) + 1
    weights = rng.pareto(1.0, rows) if profile == "mixed" else np.ones(rows)
    if profile == "one long row":
        weights[rng.integers(rows)] = 3 * rows
    return rng.multinomial(entries, weights / weights.sum())


def rows_of(indptr):
    return np.repeat(np.arange(len(indptr) - 1), np.diff(indptr))


def indptr_of(rows, count, dtype):
    return np.concatenate([[0], np.cumsum(np.bincount(rows, minlength=count))]).astype(dtype)


def random_matrix(rng, entries, profile, columns, dtype, index, make=values):
    """Unsorted, and with duplicates."""
    indptr = np.concatenate([[0], np.cumsum(row_lengths(rng, entries, profile))]).astype(index)
    indices = rng.integers(0, columns, entries)
    if profile == "banded":
        indices = (rows_of(indptr) * columns // len(indptr) + indices % 9) % columns
    return indptr, indices.astype(index), make(rng, entries, dtype)


def cases(rng, device, make=values, widest=20_000):
    """Yield a matrix and its width: each dtype at a small size, each profile at a large one."""
    dtypes = dtypes_of(device)
    plans = [(entries, "short", np.float32) for entries in (0, 1, 2)]
    plans += [(rng.integers(3, 200), rng.choice(PROFILES), dtype) for dtype in dtypes]
    plans += [(large(device), profile, dtypes[rng.integers(len(dtypes))]) for profile in PROFILES]
    for entries, profile, dtype in plans:
        for index in INDEX_DTYPES if entries < large(device) else [rng.choice(INDEX_DTYPES)]:
            columns = int(rng.choice([1, 7, 60, min(widest, 4 * entries + 1)]))
            yield random_matrix(rng, entries, profile, columns, dtype, index, make), columns
    yield (np.zeros(1, np.int32), np.zeros(0, np.int32), np.zeros(0)), 3


def take_entries(matrix, positions):
    """The entries at `positions`, whose rows must not decrease."""
    indptr, indices, data = matrix
    kept = indptr_of(rows_of(indptr)[positions], len(indptr) - 1, indptr.dtype)
    return kept, indices[positions], data[positions]


def sorted_matrix(matrix):
    return take_entries(matrix, np.lexsort((matrix[1], rows_of(matrix[0]))))


def run_starts(matrix):
    """Whether each entry's row or index differs from that of the entry before it."""
    rows, indices = rows_of(matrix[0]), matrix[1]
    return (np.diff(rows, prepend=-1) != 0) | (np.diff(indices, prepend=-1) != 0)


def canonical(matrix):
    ordered = sorted_matrix(matrix)
    return take_entries(ordered, np.flatnonzero(run_starts(ordered)))


def add_at(size, positions, data):
    """Sum in stored order, 16-bit floats in float32."""
    sums = np.zeros(size, accumulator(data.dtype))
    np.add.at(sums, positions, data.astype(sums.dtype))
    return sums.astype(data.dtype)


def _convert(item, array_to):
    if type(item) is tuple:
        return tuple(_convert(part, array_to) for part in item)
    return array_to(item) if hasattr(item, "ndim") and item.ndim == 1 else item


def run(device, primitive, *arguments, returning=None):
    """Call `primitive` on device copies; return its result, or argument number `returning`."""
    target = find_device(device)
    uploaded = _convert(arguments, lambda array: target.asarray(array.copy()))
    result = primitive(target, *uploaded)
    target.synchronize()
    return _convert(result if returning is None else uploaded[returning], target.to_host)


def assert_equal(got, want, bits=False):
    if type(want) is tuple:
        for got_part, want_part in zip(got, want, strict=True):
            assert_equal(got_part, want_part, bits)
        return
    assert got.dtype == want.dtype
    if bits and want.dtype.char not in "gG":
        np.testing.assert_array_equal(got.view(np.uint8), want.view(np.uint8))
    else:
        wide = accumulator(want.dtype)
        np.testing.assert_array_equal(got.astype(wide), want.astype(wide))
