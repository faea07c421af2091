"""The sparse product, on both sides of each size at which its kernels change path."""

import os
import subprocess
import sys

import numpy as np
import pytest

import npsparse as sp
from npsparse._cli.selftest._matrices import assert_same, random_rows, upload
from npsparse._cli.selftest.products import compare_sparse_product, expected_product
from npsparse._primitives import products
from npsparse._runtime.dtypes import FLOAT16, bfloat16

TILE = 4096
BITMAP = 32 * TILE


def with_products(rng, counts, columns, dtype=np.float32, index=np.int32):
    """Return operands whose rows make `counts` products, with values that round as they add."""
    a = random_rows(rng, counts, 1, dtype, index)
    b = random_rows(rng, np.ones(len(a[1]), int), columns, dtype, index)
    a[1][:] = rng.permutation(len(a[1]))
    for data in (a[2], b[2]):
        data[:] = rng.uniform(-1, 1, len(data))
    return a, b


@pytest.mark.parametrize("count", [1, 16, 17, 32, 33, 511, 512, 513, TILE - 1, TILE, TILE + 1])
def test_terms_are_added_in_stored_order_at_every_row_length(chip, rng, count):
    compare_sparse_product(chip, *with_products(rng, [count, 3, 0, count], 11), 11)


@pytest.mark.parametrize("dtype", [FLOAT16, bfloat16(), np.float64])
def test_long_rows_round_once_per_term_in_the_accumulator(chip, rng, dtype):
    compare_sparse_product(chip, *with_products(rng, [5, 3 * TILE], 40, dtype), 40)


@pytest.mark.parametrize(
    ("columns", "index"),
    [
        (BITMAP, np.int32),
        (BITMAP + 1, np.int32),
        (2**31 - 1, np.int32),
        (TILE // 2, np.int64),
        (TILE + 9, np.int64),
        (2**63 - 1, np.int64),
    ],
)
def test_long_rows_of_every_width(chip, rng, columns, index):
    a, b = with_products(rng, [3 * TILE, 2], columns, index=index)
    b[1][a[1][:2]] = 0, columns - 1
    compare_sparse_product(chip, a, b, columns)


@pytest.mark.parametrize("distinct", [TILE // 2, TILE // 2 + 1, TILE, TILE + 1])
def test_long_rows_whose_columns_just_fill_a_window(chip, rng, distinct):
    a, b = with_products(rng, [2 * TILE], 1)
    b[1][a[1]] = np.arange(2 * TILE)[::-1] % distinct * 1000
    compare_sparse_product(chip, a, b, 10**9)


def test_a_long_row_with_dense_and_sparse_stretches(chip, rng):
    stretches = [np.arange(5000), rng.integers(0, 10**9, 3000), 10**8 + 3 * np.arange(6000)]
    a, b = with_products(rng, [14_000], 1)
    b[1][:] = np.concatenate(stretches)
    compare_sparse_product(chip, a, b, 10**9)


def test_one_row_of_100_000_products(chip, rng):
    a, b = random_rows(rng, [100], 100), random_rows(rng, [1000] * 100, 60_000)
    compare_sparse_product(chip, a, b, 60_000)


@pytest.mark.parametrize("rows", [510, 511, 512, 40_000])
def test_empty_rows_in_either_operand(chip, rng, rows):
    a = random_rows(rng, np.append(rng.random(rows - 1) < 0.05, 2000), 800)
    b = random_rows(rng, np.append(np.zeros(799, int), 700), 90)
    compare_sparse_product(chip, a, b, 90)


@pytest.mark.parametrize(("rows", "inner", "columns"), [(0, 3, 4), (3, 0, 4), (3, 4, 0), (0, 0, 0)])
def test_empty_shapes(chip, rng, rows, inner, columns):
    a, b = (random_rows(rng, np.zeros(n, int), 1) for n in (rows, inner))
    compare_sparse_product(chip, a, b, columns)


def test_inf_and_nan_are_entries(chip, rng):
    a, b = with_products(rng, [40, TILE + 40], 30)
    a[2][[3, 50, 60]] = np.inf, np.nan, -np.inf
    with np.errstate(invalid="ignore"):
        compare_sparse_product(chip, a, b, 30)


def test_indices_widen_with_the_result(chip, rng):
    a, b = random_rows(rng, [3, 700], 9), random_rows(rng, [8] * 9, 50)
    left, right = upload(chip, a), upload(chip, b)
    indptr, indices, data = expected_product(a, b, keep_zeros=True)
    wide = indptr.astype(np.int64), indices.astype(np.int64)
    assert_same(chip, products.spgemm(chip, left, right, 2**40, True), (*wide, data))
    assert_same(chip, (products.spgemm_values(chip, left, right, upload(chip, wide), 50),), (data,))


@pytest.mark.parametrize(("keep_zeros", "waits"), [(True, 1), (False, 2)])
def test_only_sizes_come_to_the_host(chip, rng, keep_zeros, waits):
    a, b = random_rows(rng, [9] * 50, 20), random_rows(rng, [9] * 20, 20)
    left, right = upload(chip, a), upload(chip, b)
    with sp.profile() as record:
        got = products.spgemm(chip, left, right, 20, keep_zeros)
    # The 910B waits for the numbers of products and of entries, and never for that of zeros.
    assert record.syncs == (2 if chip.name == "sim:910b" else waits)
    assert record.bytes_to_host <= 64
    assert len(expected_product(a, b, False)[2]) < len(expected_product(a, b, True)[2])
    assert_same(chip, got, expected_product(a, b, keep_zeros))


@pytest.mark.parametrize("count", [20, TILE + 1])
def test_values_refuse_another_pattern(chip, rng, count):
    a, b = with_products(rng, [count], 5)
    indptr, indices, _ = expected_product(a, b, keep_zeros=True)
    pattern = upload(chip, (indptr, indices + 1))
    products.spgemm_values(chip, upload(chip, a), upload(chip, b), pattern, 6)
    with pytest.raises(RuntimeError, match="changed"):
        chip.synchronize()


def test_a_hopeless_product_fails_without_counting_its_terms(chip):
    n = 100_000
    ones = np.ones(n, np.float32)
    column = upload(chip, (np.arange(n + 1), np.zeros(n, int), ones))
    row = upload(chip, (np.array([0, n]), np.arange(n), ones))
    with pytest.raises(MemoryError, match=f"{12 * n * n} bytes"):
        products.spgemm(chip, column, row, n, False)


def test_more_terms_than_memory_holds_are_fine_if_the_result_fits(simulator):
    script = f"""
import numpy as np
import npsparse as sp
from npsparse._runtime.devices import find_device
from npsparse._cli.selftest._matrices import random_rows
from npsparse._cli.selftest.products import compare_sparse_product
rng = np.random.default_rng(0)
a, b = random_rows(rng, [20] * 40, 2), random_rows(rng, [500] * 2, 9)
with sp.profile() as record:
    compare_sparse_product(find_device({simulator!r}), a, b, 9)
assert "spgemm_bound" in [kernel.name for kernel in record.kernels]
"""
    settings = {"NPSPARSE_SIM_MEMORY": str(1 << 20)}
    subprocess.run([sys.executable, "-c", script], env=os.environ | settings, check=True)


def test_reference_case_p01(chip):
    n, d = 19_717, 4
    indptr, ones = np.arange(n + 1, dtype=np.int32) * d, np.ones(n * d, np.float32)
    a, b = (
        (
            indptr,
            (np.add.outer(np.arange(n), step * np.arange(d)) % n).astype(np.int32).ravel(),
            ones,
        )
        for step in (1, d)
    )
    got = products.spgemm(chip, upload(chip, a), upload(chip, b), n, False)
    assert len(got[2]) == 315_472
    assert_same(chip, got, expected_product(a, b, False))
