"""The 910B's vector kernels, on both sides of each size at which they change path."""

import os
import subprocess
import sys

import numpy as np
import pytest

import npsparse as sp
from npsparse._cli.selftest._matrices import assert_same, random_rows, upload
from npsparse._cli.selftest.operators import compare_sort
from npsparse._cli.selftest.products import compare_sparse_product
from npsparse._primitives import products, structure
from npsparse._runtime.cpu import CPU
from npsparse._runtime.dtypes import FLOAT16, bfloat16

pytestmark = pytest.mark.parametrize("simulator", ["sim:910b"], indirect=True)

TILE = 2048
BATCH = 2016
POOL = {"f": 4096, "F": 3072}


def copied_share(record):
    launches = [kernel.counts for kernel in record.kernels if kernel.counts]
    copied = sum(counts.copy_bytes for counts in launches)
    return copied / (copied + sum(counts.scalar_bytes for counts in launches))


def with_values(rng, matrix, dtype):
    """Return the matrix with values that round as they add; a product of two is exact."""
    parts = rng.integers(1, 2000, (2, len(matrix[1]))) * 2.0 ** rng.integers(
        -16, -9, len(matrix[1])
    )
    values = parts[0] - 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]
    return *matrix[:2], values.astype(dtype)


def compare_one_row(chip, rng, columns):
    """Check a row whose terms, each from a row of B of its own, fall on the given columns."""
    count = len(columns)
    a, b = (np.array([0, count]), np.arange(count)), (np.arange(count + 1), columns)
    for dtype in POOL:
        left, right = with_values(rng, a, dtype), with_values(rng, b, dtype)
        compare_sparse_product(chip, left, right, columns.max() + 1)


@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("dtype", [FLOAT16, bfloat16(), np.float32, np.complex64], ids=str)
def test_products_go_through_the_copy_engines(chip, rng, dtype, index):
    a = random_rows(rng, [*rng.integers(0, 9, 150), 400], 300, index=index)
    b = random_rows(rng, [*rng.integers(0, 40, 299), 2500], 5000, index=index)
    with sp.profile() as record:
        compare_sparse_product(chip, with_values(rng, a, dtype), with_values(rng, b, dtype), 5000)
    assert copied_share(record) > 0.8


@pytest.mark.parametrize("count", [127, 128, 129, BATCH - 1, BATCH, 3072, 3073, 4096, 4097])
def test_rows_that_just_fill_a_tile_a_batch_or_the_pool(chip, rng, count):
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


@pytest.mark.parametrize("columns", [1, 2**24, 2**24 + 2, 2**29, 2**30, 2**30 + 1])
def test_neighbouring_columns_stay_apart_at_every_width(chip, rng, columns):
    a, b = random_rows(rng, [5] * 70, 20), random_rows(rng, [30] * 20, min(columns, 40))
    b[1][::2] = columns - 1 - b[1][::2]
    with sp.profile() as record:
        compare_sparse_product(chip, a, b, columns)
    assert (copied_share(record) > 0.5) == (columns <= 2**30)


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


@pytest.mark.parametrize("dtype", "bhiqD")
@pytest.mark.parametrize(
    ("least", "most", "index"),
    [
        (0, 2**20, np.int32),
        (2**30 - 99, 2**30 - 1, np.int32),
        (2**30 - 99, 2**30, np.int64),
        (-(2**31), 2**31 - 1, np.int32),
        (-(2**63), 2**63 - 1, np.int64),
    ],
)
def test_sort_at_once_and_by_digits(chip, rng, least, most, index, dtype):
    indptr, _, _ = random_rows(rng, [*rng.integers(0, 9, 200), TILE + 900, 0, 33], 1, index=index)
    keys = rng.choice(rng.integers(least, most, 500, index, endpoint=True), indptr[-1])
    keys[-TILE : -TILE + 2] = most, least
    with sp.profile() as record:
        compare_sort(chip, (indptr, keys, np.arange(len(keys)).astype(dtype)))
    assert copied_share(record) > 0.8


@pytest.mark.parametrize(("first", "last"), [(5, 3 * TILE - 5), (TILE, TILE + 9), (TILE + 7,) * 2])
def test_sort_leaves_entries_outside_indptr(chip, rng, first, last):
    keys = rng.integers(0, 99, 3 * TILE)
    matrix = upload(chip, (np.array([first, last]), keys, keys))
    structure.sort_segments(chip, matrix)
    keys[first:last].sort()
    assert_same(chip, matrix[1:], (keys, keys))


@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("length", [2**20 - 1, 2**20])
def test_scan_is_exact_past_32_bits(chip, length, index):
    matrix = np.array([0, length], index), np.zeros(length, index), np.zeros(length, np.int64)
    rows = chip.asarray(np.zeros(120_001, index))
    with pytest.raises(MemoryError, match=f"{8 * length * len(rows)} bytes"):
        structure.select_rows(chip, upload(chip, matrix), rows)


@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("at", [1, 1023, 1024, 1025, TILE, 4999])
@pytest.mark.parametrize("change", [-2, -1, 9000])
def test_inspect_sees_one_flaw_wherever_it_is(chip, index, at, change):
    indices = np.arange(1, 5001, dtype=index)
    indices[at] += change
    for indptr in ([0, 5000], [0, 0, at, at, 5000]):
        arrays = np.array(indptr, index), indices
        got = structure.inspect(chip, *upload(chip, arrays), 5001)
        assert got == structure.inspect(CPU, *arrays, 5001)


@pytest.mark.slow
@pytest.mark.parametrize("cores", [40, 48])
def test_enough_work_for_every_core(simulator, cores):
    script = f"""
import numpy as np
from npsparse._runtime.devices import find_device
from npsparse._cli.selftest._matrices import random_rows
from npsparse._cli.selftest.operators import compare_sort
from npsparse._cli.selftest.products import compare_sparse_product
chip, rng = find_device({simulator!r}), np.random.default_rng({cores})
assert "{cores} vector" in chip.describe()
a = random_rows(rng, [*rng.integers(0, 3, 50_000), 3000], 900)
compare_sparse_product(chip, a, random_rows(rng, rng.integers(0, 6, 900), 9000), 9000)
indptr, indices, _ = random_rows(rng, [*rng.integers(0, 30, 7000), 30_000], 10**6)
compare_sort(chip, (indptr, indices, np.arange(len(indices))))
"""
    settings = {"NPSPARSE_SIM_SEED": str(cores), "NPSPARSE_SIM_CORES": str(cores)}
    subprocess.run([sys.executable, "-c", script], env=os.environ | settings, check=True)
