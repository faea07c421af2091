"""Products with dense operands, at each width of panel and each way of sharing the work."""

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import npsparse as sp
from npsparse._primitives import fused, products
from npsparse._runtime.cpu import CPU

DTYPES = [
    *(np.float16, ml_dtypes.bfloat16, np.float32, np.float64, np.complex64, np.complex128),
    *(np.bool_, np.int8, np.uint16, np.int32, np.int64, np.longdouble, np.clongdouble),
]


def whole_numbers(rng, shape, dtype):
    """Values whose sums are exact in any order."""
    values = rng.integers(-3, 4, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.integers(-3, 4, shape)
    return values.astype(dtype)


def random_rows(rng, rows, columns, longest, dtype, index=np.int32):
    indptr = np.r_[0, rng.integers(longest + 1, size=rows).cumsum()].astype(index)
    indices = rng.integers(columns, size=indptr[-1]).astype(index)
    return indptr, indices, whole_numbers(rng, indptr[-1], dtype)


def check_both(rng, a, columns, width):
    dtype, rows = a[2].dtype, len(a[0]) - 1
    wider = np.float32 if dtype in DTYPES[:2] else dtype
    matrix = scipy.sparse.csr_array((a[2].astype(wider), a[1], a[0]), (rows, columns))
    for multiply, left in (products.spmm, matrix), (products.spmm_transposed, matrix.T):
        x = whole_numbers(rng, (left.shape[1], width), dtype)
        want = (left @ x.astype(wider)).astype(dtype).ravel()
        assert_array_equal(multiply(CPU, a, columns, x, width), want, strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("index", [np.int32, np.int64])
def test_every_width(wide_instruction_set, rng, dtype, index):
    a = random_rows(rng, 40, 30, 45, dtype, index)
    for width in [*range(10), 15, 16, 17, 31, 32, 33, 63, 64, 65, 66, 129, 133, 137, 161]:
        check_both(rng, a, 30, width)


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("dtype", [np.float16, np.float64, np.int32])
@pytest.mark.parametrize("columns", [50, 20_000], ids=["copies", "owners"])
@pytest.mark.parametrize("width", [1, 3, 13, 24])
def test_shared_among_threads(rng, threads, dtype, columns, width):
    sp.set_num_threads(threads)
    check_both(rng, random_rows(rng, 20_000, columns, 12, dtype), columns, width)


@pytest.mark.parametrize("threads", [2, 5])
@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("width", [7, 13])
def test_owners_of_a_band_skip_rows_and_still_find_faults(
    instruction_set, rng, threads, index, width
):
    sp.set_num_threads(threads)
    rows = 30_000
    indptr, offsets, data = random_rows(rng, rows, 40, 12, np.float64, index)
    indices = np.repeat(np.arange(rows, dtype=index), np.diff(indptr)) + offsets
    a, x = (indptr, indices, data), np.ones((rows, width))
    check_both(rng, a, rows + 40, width)
    for array, at in (indptr, 256), (indptr, 300), (indptr, rows - 9), (indices, 9), (indices, -9):
        good = array[at]
        for array[at] in (-1, len(indices) + 1):
            with pytest.raises(ValueError, match=r"index|indptr"):
                products.spmm_transposed(CPU, a, rows + 40, x, width)
        array[at] = good


def uneven_rows(rng, longest, dtype, index=np.int64):
    """Short rows, among which a few end on and beyond the edge of a batch."""
    lengths = rng.integers(longest + 1, size=4000)
    lengths[[0, 1, 2, 700, 701, 2500, -1]] = 1024, 0, 1025, 16, 17, 2100, 9
    indptr = np.r_[0, lengths.cumsum()].astype(index)
    indices = rng.integers(500, size=indptr[-1]).astype(index)
    return indptr, indices, whole_numbers(rng, indptr[-1], dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("longest", [2, 7, 40])
def test_short_uneven_rows_with_a_few_long_ones(instruction_set, rng, dtype, index, longest):
    a = uneven_rows(rng, longest, dtype, index)
    check_both(rng, a, 500, 1)
    a[2][::500] = np.nan
    check_both(rng, a, 500, 1)


def test_corrupt_uneven_rows_raise(instruction_set, rng):
    a = uneven_rows(rng, 7, float, np.int32)
    for array, at in (a[0], 1), (a[0], 3), (a[0], 2000), (a[0], 3999), (a[1], 3000), (a[1], 3001):
        good = array[at]
        for array[at] in (-1, -(2**31), 2**31 - 1, len(a[1]) + 1):
            with pytest.raises(ValueError, match=r"index|indptr"):
                products.spmm(CPU, a, 500, np.ones(500), 1)
        array[at] = good
    a[0][2000] = a[0][3000]
    with pytest.raises(ValueError, match="indptr"):
        products.spmm(CPU, a, 500, np.ones(500), 1)


@pytest.mark.parametrize("dtype", [np.float16, np.float64, np.complex64])
def test_columns_scattered_over_a_long_vector(instruction_set, rng, dtype):
    columns = 3_000_000
    a = random_rows(rng, 600, columns, 40, dtype)
    check_both(rng, a, columns, 1)
    a[1][-1] = columns
    for multiply, length in (products.spmm, columns), (products.spmm_transposed, 600):
        with pytest.raises(ValueError, match="index"):
            multiply(CPU, a, columns, np.ones(length, dtype), 1)


def test_keys_scattered_over_a_long_result(rng):
    a = scipy.sparse.random_array((10**6, 10**6), density=1e-8, random_state=rng)
    a.data[:], x = 2, whole_numbers(rng, 10**6, float)
    assert_array_equal(sp.coo_array(a) @ x, a @ x)
    assert_array_equal(sp.csr_array(a).sum(axis=0), a.sum(axis=0))


def test_one_row_holds_nearly_everything(rng):
    sp.set_num_threads(4)
    indices = rng.integers(100, size=200_000).astype(np.int32)
    a = np.array([0, 1, 199_999, 200_000], np.int32), indices, whole_numbers(rng, 200_000, float)
    check_both(rng, a, 100, 1)


@pytest.mark.parametrize("width", [1, 2, 40])
@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_corrupt_matrix_raises(wide_instruction_set, rng, width, dtype):
    a = random_rows(rng, 30, 30, 40, dtype)
    x = np.ones((30, width), dtype)
    for array, at in (a[0], 0), (a[0], 7), (a[0], 30), (a[1], 0), (a[1], 99), (a[1], -1):
        good = array[at]
        for array[at] in (-1, -(2**31), 2**31 - 1):
            for multiply in products.spmm, products.spmm_transposed:
                with pytest.raises(ValueError, match=r"index|indptr"):
                    multiply(CPU, a, 30, x, width)
        array[at] = good


def check_reduction(a, x, how, y, with_winners):
    indptr, indices, data = a
    want, places = np.zeros_like(y), np.full(y.shape, len(data))
    for row in np.flatnonzero(np.diff(indptr)):
        entries = slice(indptr[row], indptr[row + 1])
        with np.errstate(invalid="ignore"):
            terms = data[entries, None] * x[indices[entries]]
        if how in ("sum", "mean"):
            sums = terms.sum(0, dtype=np.result_type(y, np.float32))
            parts = sums.view(sums.real.dtype) / (len(terms) if how == "mean" else 1)
            want[row] = parts.view(sums.dtype)
        else:
            want[row] = getattr(terms, how)(0)
            places[row] = entries.start + getattr(terms, "arg" + how)(0)
    winners = fused.spmm_reduce(CPU, a, len(x), x, x.shape[1], how, y, with_winners)
    assert_array_equal(y, want)
    assert_array_equal(winners, places.ravel() if with_winners else [])


WIDTHS = [*range(1, 10), 15, 16, 17, 33, 64, 65, 130, 133, 137]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.complex64])
def test_means_of_every_width(wide_instruction_set, rng, dtype):
    a = random_rows(rng, 20, 30, 9, dtype)
    for width in WIDTHS:
        x = whole_numbers(rng, (30, width), dtype)
        check_reduction(a, x, "mean", np.ones((20, width), dtype), False)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("how", ["max", "min"])
def test_extremes_of_every_width(wide_instruction_set, rng, dtype, index, how):
    a = random_rows(rng, 20, 30, 6, dtype, index)
    for width in WIDTHS:
        x = rng.choice([-2, -1, 0, 1, 2, 3, np.inf, -np.inf, np.nan], (30, width)).astype(dtype)
        for with_winners in False, True:
            check_reduction(a, x, how, np.ones((20, width), dtype), with_winners)


@pytest.mark.parametrize(("dtype", "index"), [(np.float32, np.int64), (np.float64, np.int32)])
@pytest.mark.parametrize("offset", [0, 1], ids=["streamed", "unaligned"])
def test_results_larger_than_the_cache(wide_instruction_set, rng, dtype, index, offset):
    rows = 130
    a = random_rows(rng, rows, 5, 2, dtype, index)
    for width, how in (8192 + 16, "sum"), (8192 + 48, "min"), (8192 + 32, "max"):
        y = CPU.empty(rows * width + offset, dtype)[offset:].reshape(rows, width)
        check_reduction(a, whole_numbers(rng, (5, width), dtype), how, y, how == "max")


@pytest.mark.parametrize("dtype", DTYPES[:5])
@pytest.mark.parametrize("index", [np.int32, np.int64])
def test_sampled_products_of_every_depth(instruction_set, rng, dtype, index):
    indptr, indices, _ = random_rows(rng, 40, 30, 9, dtype, index)
    rows = np.repeat(np.arange(40), np.diff(indptr))
    for depth in WIDTHS:
        x, y = whole_numbers(rng, (40, depth), dtype), whole_numbers(rng, (30, depth), dtype)
        want = (x.astype(complex) @ y.astype(complex).T)[rows, indices]
        got = fused.sddmm(CPU, (indptr, indices), 30, x, y, depth)
        assert_array_equal(got, (want if got.dtype.kind == "c" else want.real).astype(dtype))
