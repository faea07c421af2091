"""Products with dense operands, at each width of panel and each way of sharing the work."""

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import npsparse as sp
from npsparse._primitives import products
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
def test_every_width(instruction_set, rng, dtype, index):
    a = random_rows(rng, 40, 30, 45, dtype, index)
    for width in [*range(10), 15, 16, 17, 31, 32, 33, 63, 64, 65, 66, 129]:
        check_both(rng, a, 30, width)


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("dtype", [np.float16, np.float64, np.int32])
@pytest.mark.parametrize("columns", [50, 20_000], ids=["copies", "owners"])
@pytest.mark.parametrize("width", [1, 3, 24])
def test_shared_among_threads(rng, threads, dtype, columns, width):
    sp.set_num_threads(threads)
    check_both(rng, random_rows(rng, 20_000, columns, 12, dtype), columns, width)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_short_uneven_rows_with_a_few_long_ones(instruction_set, rng, dtype):
    lengths = rng.integers(6, size=4000)
    lengths[[0, 700, 701, 2500, -1]] = 1025, 1024, 20, 3000, 9
    indptr = np.r_[0, lengths.cumsum()]
    a = indptr, rng.integers(500, size=indptr[-1]), whole_numbers(rng, indptr[-1], dtype)
    a[2][::1000] = np.nan
    check_both(rng, a, 500, 1)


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
def test_corrupt_matrix_raises(instruction_set, rng, width, dtype):
    a = random_rows(rng, 30, 30, 40, dtype)
    x = np.ones((30, width), dtype)
    for array, at in (a[0], 0), (a[0], 7), (a[0], 30), (a[1], 0), (a[1], 99), (a[1], -1):
        good = array[at]
        for array[at] in (-1, -(2**31), 2**31 - 1):
            for multiply in products.spmm, products.spmm_transposed:
                with pytest.raises(ValueError, match=r"index|indptr"):
                    multiply(CPU, a, 30, x, width)
        array[at] = good
