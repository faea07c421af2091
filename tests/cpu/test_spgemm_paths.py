"""Each way of computing a sparse product, forced by the shape of its input."""

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import npsparse as sp
from npsparse._primitives import fused, products
from npsparse._runtime.cpu import CPU

HALVES = [np.float16, ml_dtypes.bfloat16]
TUNED = [np.float32, np.float64, np.complex64, np.complex128, np.int64]
OTHERS = [*HALVES, np.bool_, np.int8, np.uint16, np.int32, np.longdouble, np.clongdouble]


def pattern(rows, columns):
    """Return (indptr, indices, columns) with each row as given, unsorted or repeated."""
    return np.cumsum([0, *map(len, rows)]), np.concatenate([[], *rows]).astype(int), columns


def scattered(rng, rows, columns, longest, shortest=0):
    lengths = rng.integers(shortest, longest + 1, rows)
    return np.r_[0, lengths.cumsum()], rng.integers(columns, size=lengths.sum()), columns


def runs(rng, rows, columns, count, length=9):
    """Rows of `count` runs of consecutive columns."""
    starts = rng.integers(columns - length, size=(rows, count, 1))
    return pattern((starts + np.arange(length)).reshape(rows, -1), columns)


def wide(rng, columns, rows=3000):
    """A right operand with enough entries that its columns are not renumbered."""
    return scattered(rng, rows, columns, columns // rows // 3)


def few_used(rng, columns, count):
    """Likewise, but the first 50 rows are short and each has `count` entries in a few clusters."""
    clusters = rng.integers(columns - 16, size=12)
    used = rng.choice(clusters, (50, count)) + rng.integers(16, size=(50, count))
    return pattern([*used, np.arange(columns // 7)], columns)


def left(rng, rows, longest, shortest=0, inner=50):
    return scattered(rng, rows, inner, longest, shortest)


def band(rows, offsets, columns):
    """Each row is the one before shifted, but where it wraps round."""
    return pattern((np.arange(rows)[:, None] + offsets) % columns, columns)


def of_every_length(rng, columns):
    """Rows of up to a few more terms than the sorting network takes, with repeated columns."""
    lengths = np.r_[0:130, 130:1100:13]
    used = rng.integers(columns, size=3000)
    b = pattern([*(rng.choice(used, n) for n in lengths), np.arange(columns // 7)], columns)
    return pattern(rng.permutation(len(lengths))[:, None], len(lengths) + 1), b


def in_nodes(rng, rows):
    """A node has one to four rows with the same columns; every third's are unsorted and repeat."""
    columns = (rng.integers(290, size=(rows, 6, 1)) + np.arange(9)).reshape(rows, -1)
    nodes = np.repeat(np.arange(rows), rng.integers(1, 5, rows))[:rows]
    return pattern([np.unique(columns[node]) if node % 3 else columns[node] for node in nodes], 300)


CASES = {
    "tiny rows": lambda rng: (left(rng, 9000, 3), scattered(rng, 50, 40, 4)),
    "narrow range": lambda rng: (left(rng, 300, 12), scattered(rng, 50, 200, 12)),
    "group marks": lambda rng: (left(rng, 100, 40), scattered(rng, 50, 20_000, 30)),
    "word marks": lambda rng: (left(rng, 60, 150, 100), few_used(rng, 2**21, 6)),
    "sorted terms": lambda rng: (left(rng, 200, 6, inner=3000), wide(rng, 400_000)),
    "keys too long": lambda rng: (left(rng, 40, 40, 30), few_used(rng, 2**24 + 99, 6)),
    "every length": lambda rng: of_every_length(rng, 400_000),
    "shifted rows": lambda rng: (band(700, [0, 1, 30, 2, 0], 690), band(690, [5, 0, 90, 1], 700)),
    "diagonal": lambda rng: (
        pattern(np.arange(50)[:, None], 50),
        pattern([np.arange(row, 90_000, 9 * row + 9) for row in range(50)], 90_000),
    ),
    "long rows": lambda rng: (left(rng, 12, 30), scattered(rng, 50, 60_000, 5000)),
    "long and sparse rows": lambda rng: (left(rng, 4, 3000, 700), few_used(rng, 2**20, 3)),
    "many empty rows in B": lambda rng: (
        left(rng, 5, 4000, inner=5000),
        pattern([[row % 7] * (row % 500 == 0) for row in range(5000)], 7),
    ),
    "grouped": lambda rng: (left(rng, 500, 20), runs(rng, 50, 300, 6)),
    "grouped with marks": lambda rng: (left(rng, 500, 20), runs(rng, 50, 15_000, 6)),
    "grouped with word marks": lambda rng: (left(rng, 700, 4), runs(rng, 50, 70_000, 3, 40)),
    "grouped in nodes": lambda rng: (runs(rng, 300, 50, 4, 5), in_nodes(rng, 50)),
    "renumbered": lambda rng: (left(rng, 100, 9), scattered(rng, 50, 2**31 - 1, 200)),
}


def with_values(rng, shape, dtype, index):
    indptr, indices, columns = shape
    # Few distinct values, so that some sums cancel. Sums round, so that their order matters, but
    # products are exact, so that it does not matter whether SciPy's build fuses multiply-adds.
    if np.dtype(dtype).kind in "biu":
        choices = [0, 1, -1, 100]
    else:
        choices = [0, -0.0, 1.5, -1.5, 0.625 * float(ml_dtypes.finfo(dtype).eps)]
    data = rng.choice(choices, len(indices))
    if np.dtype(dtype).kind == "c":
        data = data + 1j * rng.choice(choices, len(indices))
    return (indptr.astype(index), indices.astype(index), data.astype(dtype)), columns


def scipy_product(a, b):
    """Return SciPy's sorted product, found on the used columns alone so that width is free."""
    used, labels = np.unique(b[1], return_inverse=True)
    first = scipy.sparse.csr_array(a[::-1], (len(a[0]) - 1, len(b[0]) - 1))
    product = first @ scipy.sparse.csr_array((b[2], labels, b[0]), (len(b[0]) - 1, len(used)))
    product.sort_indices()
    return product.indptr, used[product.indices], product.data


def keeping(kept, indptr, indices, data):
    return np.r_[0, kept.cumsum()][indptr], indices[kept], data[kept]


def without_zeros(indptr, indices, data):
    return keeping(data != 0, indptr, indices, data)


def assert_same(got, want):
    for ours, theirs in zip(got, want, strict=True):
        assert_array_equal(ours, theirs)


def check_product(a, b, columns):
    dtype = a[2].dtype
    wider = np.float32 if dtype in HALVES else dtype
    indptr, indices, data = scipy_product(*((*m[:2], m[2].astype(wider)) for m in (a, b)))
    want = without_zeros(indptr, indices, data.astype(dtype))
    symbolic = scipy_product(*((*m[:2], np.ones(len(m[1]))) for m in (a, b)))

    dropped = products.spgemm(CPU, a, b, columns, False)
    assert_same(dropped, want)
    assert dropped[2].dtype == dtype and dropped[0].dtype == dropped[1].dtype == a[0].dtype
    kept = products.spgemm(CPU, a, b, columns, True)
    assert_same(kept[:2], symbolic[:2])
    assert_same(without_zeros(*kept), want)
    *planned, terms = products.spgemm_pattern(CPU, a[:2], b[:2], columns)
    assert_same(planned, symbolic[:2])
    assert terms == symbolic[2].sum()
    values = products.spgemm_values(CPU, a, b, planned, columns)
    assert_array_equal(values, kept[2])
    if dtype in TUNED:
        assert values.tobytes() == kept[2].tobytes() or np.isnan(values).any()


def operands(rng, case, dtype, index=np.int32):
    (a, _), (b, columns) = (with_values(rng, shape, dtype, index) for shape in CASES[case](rng))
    return a, b, columns


@pytest.mark.parametrize(
    ("case", "dtype"),
    # Keys do not depend on the dtype, and that case is the largest.
    [(case, dtype) for case in CASES for dtype in TUNED[: 1 if case == "keys too long" else None]],
)
def test_path_equals_scipy(instruction_set, rng, case, dtype):
    sp.set_num_threads(3)
    check_product(*operands(rng, case, dtype))


@pytest.mark.parametrize("case", ["tiny rows", "group marks", "long rows", "grouped"])
@pytest.mark.parametrize("dtype", [np.float32, *OTHERS])
def test_other_dtypes_and_wide_indices(instruction_set, rng, case, dtype):
    check_product(*operands(rng, case, dtype, np.int64))


def test_grouped_integers_of_either_width(instruction_set, rng):
    a, b, columns = operands(rng, "grouped", np.int64)
    a[2][::7], b[2][::301] = 2**31, -(2**31) - 1
    check_product(a, b, columns)


def rows_of(indptr):
    return np.repeat(np.arange(len(indptr) - 1), np.diff(indptr))


def largest(indptr, indices, data, k, threshold=()):
    order = np.lexsort((-np.arange(len(data)), data, -rows_of(indptr)))[::-1]
    kept = np.zeros(len(data), bool)
    kept[order] = np.arange(len(data)) - indptr[rows_of(indptr)] < k
    return keeping(kept & (data > threshold[0]) if len(threshold) else kept, indptr, indices, data)


def mask_for(rng, indptr, indices, columns):
    """Return a pattern with none, few or most of each row's entries, and which those are."""
    rows, height = rows_of(indptr), len(indptr) - 1
    keys = rows * columns + indices
    chosen = keys[rng.random(len(keys)) < rng.choice([0, 0.002, 0.05, 0.8], height)[rows]]
    chosen = np.union1d(chosen, rng.integers(height * columns, size=height))
    starts = np.searchsorted(chosen, np.arange(height + 1) * columns)
    mask = starts.astype(indptr.dtype), (chosen % columns).astype(indptr.dtype)
    return mask, np.isin(keys, chosen)


@pytest.mark.parametrize(
    ("case", "dtype", "index"),
    [(case, np.float64, np.int32) for case in CASES if case != "keys too long"]
    + [
        (case, dtype, np.int64)
        for case in ("narrow range", "grouped in nodes")
        for dtype in (np.float16, np.complex64, np.bool_, np.uint8, np.int64, np.longdouble)
    ],
)
def test_fused_products_are_parts_of_the_plain_one(instruction_set, rng, case, dtype, index):
    sp.set_num_threads(3)
    a, b, columns = operands(rng, case, dtype, index)
    whole = indptr, indices, data = products.spgemm(CPU, a, b, columns, False)
    mask, inside = mask_for(rng, indptr, indices, columns)
    for complement in False, True:
        got = fused.masked_spgemm(CPU, a, b, columns, mask, complement)
        assert_same(got, keeping(inside != complement, *whole))
    if data.dtype.kind != "c":
        got = fused.topk_spgemm(CPU, a, b, columns, 5, data[:0])
        assert_same(got, largest(*whole, 5))
    if (size := (len(indptr) - 1) * columns) < 5_000_000:
        out, want = np.ones(size, dtype), np.zeros(size, dtype)
        want[rows_of(indptr) * columns + indices] = data
        fused.dense_spgemm(CPU, a, b, columns, out)
        assert np.array_equal(out, want)


@pytest.mark.parametrize("dtype", [np.float64, np.uint64])
@pytest.mark.parametrize("k", [1, 10, 400, 700])
def test_largest_among_values_too_close_for_their_keys(instruction_set, rng, k, dtype):
    indptr = np.cumsum([0, *np.tile([k, k + 1, 40, 1000, 1025, 5000], 4)])
    spread, crowded = rng.integers(2**30, size=indptr[-1]), 2**40 + rng.integers(9, size=indptr[-1])
    rows = rows_of(indptr) // 6
    data = np.choose(rows, [spread, crowded, np.arange(len(rows)), spread % 3]).astype(dtype)
    matrix = indptr, np.arange(len(data)), data
    for threshold in data[:0], np.array([2**29], dtype):
        got = fused.topk(CPU, matrix, len(data), k, threshold)
        assert_same(got, largest(*matrix, k, threshold))


@pytest.mark.parametrize("case", CASES)
def test_b_is_rearranged_only_where_that_pays(rng, case):
    with sp.profile() as record:
        products.spgemm(CPU, *operands(rng, case, np.float32), False)
    names = {kernel.name for kernel in record.kernels}
    assert ("spgemm_group" in names) == case.startswith("grouped")
    assert ("spgemm_renumber" in names) == (case == "renumbered")


@pytest.mark.parametrize("case", ["tiny rows", "narrow range", "grouped"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_inf_and_nan_reach_only_their_own_entries(instruction_set, rng, case, dtype):
    a, b, columns = operands(rng, case, dtype)
    a[2][::97], a[2][5::301], b[2][3::211] = np.inf, np.nan, -np.inf
    check_product(a, b, columns)


def test_columns_past_int32(rng):
    a, _ = with_values(rng, left(rng, 20, 9), np.float64, np.int64)
    check_product(a, *with_values(rng, scattered(rng, 50, 2**62, 9), np.float64, np.int64))


@pytest.mark.parametrize("threads", [1, 2, 7, 64])
def test_any_thread_count_gives_the_same_bits(rng, threads):
    sp.set_num_threads(threads)
    a, _ = with_values(rng, scattered(rng, 30_000, 3000, 12), np.float32, np.int32)
    check_product(a, *with_values(rng, scattered(rng, 3000, 5000, 12), np.float32, np.int32))


@pytest.mark.parametrize("unusual", [3, 400])
def test_result_far_from_its_estimated_size(rng, unusual):
    """A few rows hold most of the result but few of the terms, so samples miss or overrate them."""
    b = pattern([np.zeros(300), np.arange(0, 2400, 8)], 2400)
    for seed in range(8):
        rows = np.zeros((2000, 1), int)
        rows[np.random.default_rng(seed).choice(2000, unusual, replace=False)] = 1
        a, _ = with_values(rng, pattern(rows, 2), np.float64, np.int32)
        check_product(a, *with_values(rng, b, np.float64, np.int32))


@pytest.mark.parametrize("case", ["tiny rows", "long rows", "grouped", "renumbered"])
@pytest.mark.parametrize("index", [np.int32, np.int64])
def test_corrupt_operands_raise(instruction_set, rng, case, index):
    a, b, columns = operands(rng, case, np.float32, index)
    *planned, _ = products.spgemm_pattern(CPU, a[:2], b[:2], columns)
    used_row = next(row for row in a[1] if b[0][row] < b[0][row + 1])
    places = [(a[0], 2), (a[1], 1), (b[0], used_row + 1), (b[1], b[0][used_row])]
    limits = np.iinfo(index)
    for array, at in places:
        good = array[at]
        for bad in [-1, limits.min, limits.max] + [2**32 + int(good)] * (index is np.int64):
            array[at] = bad
            with pytest.raises(ValueError, match=r"index|indptr"):
                products.spgemm(CPU, a, b, columns, False)
            with pytest.raises(ValueError, match=r"index|indptr"):
                products.spgemm_values(CPU, a, b, planned, columns)
        array[at] = good
    check_product(a, b, columns)
