"""The 910B's sparse product, on both sides of each size at which it changes path."""

import os
import subprocess
import sys

import numpy as np
import pytest

import npsparse as sp
from npsparse._cli.selftest._matrices import RINGS, assert_same, random_rows, upload
from npsparse._cli.selftest.products import compare_sparse_product, expected_product
from npsparse._primitives import products
from npsparse._runtime.dtypes import FLOAT16, bfloat16

pytestmark = pytest.mark.parametrize("simulator", ["sim:910b"], indirect=True)

POOL = {"f": 4096, "d": 2560, "F": 2560, "D": 1792}
MOST_IN_CORE = 12_288


def names(record):
    return [kernel.name for kernel in record.kernels]


def with_values(rng, matrix, dtype):
    """Return the matrix with values that round as they add; complex products are exact."""
    parts = rng.integers(1, 2000, (2, len(matrix[1]))) * 2.0 ** rng.integers(
        -16, -9, len(matrix[1])
    )
    values = parts[0] - 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]
    if np.dtype(dtype) == np.float64:
        values *= rng.normal(size=len(values))
    return *matrix[:2], values.astype(dtype)


def compare_one_row(chip, rng, columns):
    """Check a row whose terms, each from a row of B of its own, fall on the given columns."""
    count = len(columns)
    a, b = (np.array([0, count]), np.arange(count)), (np.arange(count + 1), columns)
    for dtype in POOL:
        left, right = with_values(rng, a, dtype), with_values(rng, b, dtype)
        compare_sparse_product(chip, left, right, columns.max() + 1)


@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("dtype", [FLOAT16, bfloat16(), *"fdF"], ids=str)
def test_products_go_through_the_copy_engines(chip, rng, dtype, index):
    a = random_rows(rng, [*rng.integers(0, 9, 150), 400], 300, index=index)
    b = random_rows(rng, [*rng.integers(0, 40, 299), 2500], 5000, index=index)
    with sp.profile() as record:
        compare_sparse_product(chip, with_values(rng, a, dtype), with_values(rng, b, dtype), 5000)
    counts = [kernel.counts for kernel in record.kernels if kernel.name.startswith("spgemm")]
    assert sum(c.copy_bytes for c in counts) > 9 * sum(c.scalar_bytes for c in counts)


@pytest.mark.parametrize("count", [511, 512, 513, 896, 897, 1280, 1281, 2048, 2049, 3585])
def test_rows_that_just_fill_a_tile_or_the_pool(chip, rng, count):
    compare_one_row(chip, rng, rng.integers(0, 700, count))


@pytest.mark.parametrize("extra", [0, 1])
@pytest.mark.parametrize("dtype", POOL)
def test_a_row_is_cut_where_the_pool_keeps_too_many_columns(chip, rng, dtype, extra):
    distinct = POOL[dtype] * 5 // 8 + extra
    a = np.array([0, 3], np.int32), np.zeros(3, np.int32)
    b = np.array([0, distinct], np.int32), rng.permutation(distinct).astype(np.int32)
    compare_sparse_product(chip, with_values(rng, a, dtype), with_values(rng, b, dtype), distinct)


@pytest.mark.parametrize(("runs", "longest"), [(1, 2000), (15, 100), (400, 4), (400, 900)])
def test_runs_are_summed_in_order_by_rounds_and_by_scalar_code(chip, rng, runs, longest):
    columns = rng.permutation(np.append(np.repeat(np.arange(runs), 3), np.zeros(longest, int)))
    compare_one_row(chip, rng, columns)


@pytest.mark.parametrize("runs", [1280, 1281])
def test_rounds_over_more_runs_than_half_the_pool(chip, rng, runs):
    compare_one_row(chip, rng, np.append(np.arange(runs), np.arange(runs)[::-2]))


@pytest.mark.parametrize("dtype", "fdFD")
def test_a_kept_zero_is_positive(chip, dtype):
    row = upload(chip, (np.array([0, 40]), np.arange(40), np.zeros(40, dtype)))
    factor = upload(chip, (np.arange(2), np.zeros(1, int), np.array([-1], dtype)))
    assert not chip.to_host(products.spgemm(chip, factor, row, 40, True)[2]).view("u1").any()


@pytest.mark.parametrize("columns", [1, 2**24, 2**24 + 2, 2**29, 2**30, 2**30 + 1])
def test_neighbouring_columns_stay_apart_at_every_width(chip, rng, columns):
    a, b = random_rows(rng, [5] * 70, 20), random_rows(rng, [30] * 20, min(columns, 40))
    b[1][::2] = columns - 1 - b[1][::2]
    with sp.profile() as record:
        compare_sparse_product(chip, a, b, columns)
    assert ("spgemm_renumber" in names(record)) == (columns > 2**30)


@pytest.mark.parametrize("dtype", [FLOAT16, bfloat16(), np.float32, np.complex64], ids=str)
def test_sums_that_round_to_zero_or_overflow(chip, dtype):
    small, large = (2.0**-14, 300.0) if dtype == FLOAT16 else (2.0**-70, 2.0**70)
    values = np.array([small, large, -0.0, -1]).astype(dtype)
    column = np.arange(5), np.zeros(4, int), values
    row = np.array([0, 4]), np.arange(4), values
    with np.errstate(all="ignore"):
        compare_sparse_product(chip, column, row, 4)


@pytest.mark.parametrize("column", [-1, 2**32 + 1, -(2**32)])
def test_a_bad_column_passes_neither_as_padding_nor_by_narrowing(chip, rng, column):
    a, b = random_rows(rng, [2], 1, index=np.int64), random_rows(rng, [3], 5, index=np.int64)
    b[1][-1] = column
    with pytest.raises(ValueError, match="out of range"):
        products.spgemm(chip, upload(chip, a), upload(chip, b), 5, True)


def test_values_refuse_a_pattern_whose_rows_end_elsewhere(chip):
    identity = upload(chip, (np.arange(3), np.arange(2), np.ones(2, np.float32)))
    pattern = upload(chip, (np.array([0, 2, 2]), np.arange(2)))
    products.spgemm_values(chip, identity, identity, pattern, 2)
    with pytest.raises(RuntimeError, match="changed"):
        chip.synchronize()


def profile_product(chip, a, b, columns):
    left, right = upload(chip, a), upload(chip, b)
    with sp.profile() as record:
        got = products.spgemm(chip, left, right, columns, False)
    assert_same(chip, got, expected_product(a, b, False))
    return record


def bytes_of(record, name):
    return sum(kernel.counts.copy_bytes for kernel in record.kernels if kernel.name == name)


@pytest.mark.parametrize(
    ("terms", "columns", "others", "is_long"),
    [
        (MOST_IN_CORE, 10**6, 0, False),
        (MOST_IN_CORE + 1, 10**6, 0, True),
        (MOST_IN_CORE + 1, MOST_IN_CORE, 95, False),
        (MOST_IN_CORE + 1, MOST_IN_CORE + 1, 95, True),
    ],
)
def test_a_long_row_is_sorted_by_all_cores(chip, rng, terms, columns, others, is_long):
    a = np.arange(others + 3), np.array([1, 0, *[1] * others])
    b = np.array([0, terms, terms + MOST_IN_CORE]), rng.integers(0, 50, terms + MOST_IN_CORE)
    if not others:
        b[1][:] = rng.integers(0, columns, len(b[1]))
    left, right = upload(chip, a), upload(chip, b)
    with sp.profile() as record:
        got = products.spgemm_pattern(chip, left, right, columns)
    assert ("spgemm_expand" in names(record)) == is_long
    rows = np.unique(b[1][:terms]), np.unique(b[1][terms:])
    assert_same(chip, got[1:2], (np.concatenate([rows[k] for k in a[1]]),))


@pytest.mark.parametrize("dtype", RINGS, ids=str)
def test_long_rows_in_every_dtype(chip, rng, dtype):
    a = random_rows(rng, [0, 130, 2, 0, 125, 0], 40, dtype)
    profile_product(chip, a, random_rows(rng, [100] * 40, 3000, dtype), 3000)


@pytest.mark.parametrize("dtype", "fdF")
def test_one_sum_of_a_long_row_runs_through_several_tiles(chip, rng, dtype):
    a = with_values(rng, random_rows(rng, [3, 7000], 5), dtype)
    b = with_values(rng, (np.arange(6, dtype="i") * 2, np.array([3, 1] * 4 + [3, 7], "i")), dtype)
    profile_product(chip, a, b, 8)


def test_a_row_with_half_the_products_is_shared_and_costs_no_more_for_each(chip, rng):
    moved = []
    for entries in (7000, 28_000):
        a = with_values(rng, random_rows(rng, [entries, *[10] * (entries // 10)], 50_000), "f")
        b = with_values(rng, random_rows(rng, [4] * 50_000, 10**6), "f")
        record = profile_product(chip, a, b, 10**6)
        moved.append(bytes_of(record, "spgemm_expand") + bytes_of(record, "spgemm_values"))
    counts = [kernel.counts for kernel in record.kernels if kernel.counts]
    assert sum(c.busiest_core_work for c in counts) < 2 * sum(c.mean_core_work for c in counts)
    assert moved[1] < 5 * moved[0]


@pytest.mark.parametrize("length", [1, 3, 9])
@pytest.mark.parametrize("pattern", ["band", "three bands", "scattered", "falling"])
def test_rows_of_b_come_in_one_copy_or_in_many(chip, rng, pattern, length):
    rows, inner = 700, 30_000
    steps = np.add.outer([0, 9000, 20_000] if pattern == "three bands" else [0, 3, 6], range(3))
    picked = np.add.outer(np.arange(rows), steps.ravel()).ravel()
    picked = {"scattered": rng.integers(0, inner, len(picked)), "falling": picked[::-1]}.get(
        pattern, picked
    )
    a = with_values(rng, (np.arange(rows + 1, dtype="i") * 9, picked.astype("i")), "f")
    b = with_values(rng, random_rows(rng, (rng.random(inner) < 0.9) * length, 200), "f")
    profile_product(chip, a, b, 200)
    for bad in (-1, 200):
        b[1][b[0][picked[len(picked) // 2]] :][: 2 * length] = bad
        with pytest.raises(ValueError, match="out of range"):
            products.spgemm(chip, upload(chip, a), upload(chip, b), 200, False)


@pytest.mark.parametrize("columns", [500, 2**30 + 1])
@pytest.mark.parametrize("bad", [-1, 2**31 - 1])
def test_a_bad_column_in_a_long_row_raises(chip, rng, bad, columns):
    a, b = random_rows(rng, [200], 9), random_rows(rng, [100] * 9, 500)
    b[1][450] = bad
    with pytest.raises(ValueError, match="out of range"):
        products.spgemm(chip, upload(chip, a), upload(chip, b), columns, False)


@pytest.mark.parametrize("dtype", "bBhH")
def test_narrow_integers_that_wrap_to_zero_are_dropped(chip, dtype):
    values = np.array([1 << 4 * np.dtype(dtype).itemsize, 3], dtype)
    column, row = (np.arange(3), np.zeros(2, int), values), (np.array([0, 2]), np.arange(2), values)
    assert len(expected_product(column, row, False)[2]) == 3
    compare_sparse_product(chip, column, row, 2)


def test_without_equal_columns_no_entry_is_moved_again(chip, rng):
    a = with_values(rng, (np.arange(5001), rng.permutation(5000)), "f")
    b = with_values(rng, (np.arange(5001) * 2, np.arange(10_000)), "f")
    in_place = bytes_of(profile_product(chip, a, b, 10_000), "spgemm_join")
    b[1][77] = b[1][76]
    assert bytes_of(profile_product(chip, a, b, 10_000), "spgemm_join") > 3 * in_place


def test_many_products_go_in_slabs(simulator):
    script = f"""
import numpy as np
import pytest
import npsparse as sp
from npsparse._primitives import products
from npsparse._runtime.devices import find_device
from npsparse._cli.selftest._matrices import random_rows, upload
from npsparse._cli.selftest.products import compare_sparse_product
chip, rng = find_device({simulator!r}), np.random.default_rng(0)
b = random_rows(rng, [16] * 50, 30)
for lengths in ([0] * 9 + [16] * 128, [0] * 9 + [16] * 128 + [1], [3, 2100, 0, 900]):
    a = random_rows(rng, lengths, 50)
    with sp.profile() as record:
        compare_sparse_product(chip, a, b, 30)
    assert ("spgemm_shift" in [k.name for k in record.kernels]) == (16 * sum(lengths) > 2**15)
for bad in (-1, 2, 2**31 - 1):
    a[0][2] = bad
    with pytest.raises(ValueError, match="indptr"):
        products.spgemm(chip, upload(chip, a), upload(chip, b), 30, False)
"""
    settings = {"NPSPARSE_SIM_MEMORY": str(2 << 20)}
    subprocess.run([sys.executable, "-c", script], env=os.environ | settings, check=True)
