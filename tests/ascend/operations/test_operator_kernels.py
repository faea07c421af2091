"""Sorting, dense products, to_dense and spr, on both sides of each size at which paths change."""

import os
import subprocess
import sys

import numpy as np
import pytest

import npsparse as sp
from npsparse._cli.selftest._matrices import RINGS, assert_same, random_rows, upload
from npsparse._cli.selftest.operators import compare_sort, compare_spr, compare_to_dense
from npsparse._cli.selftest.products import compare_dense_products
from npsparse._primitives import products, structure

PIECE = 2048


def names(record):
    return [kernel.name for kernel in record.kernels]


@pytest.mark.parametrize("rows", [1, 1024, 1025, 3584, 3585, 14_337, 250_000])
def test_scan_is_one_launch_until_it_needs_many_cores(chip, rng, rows):
    sums = rows > {"sim:950": 3584, "sim:910b": 1024}[chip.name]
    a, b = random_rows(rng, np.ones(rows, int), 2), random_rows(rng, [0, 1], 1)
    with sp.profile() as record:
        indptr, _, _ = products.spgemm_pattern(chip, upload(chip, a[:2]), upload(chip, b[:2]), 1)
    assert_same(chip, (indptr,), (np.append(0, a[1].cumsum()).astype(np.int32),))
    assert (names(record)[names(record).index("spgemm_plan") + 1] == "scan_sums") == sums


@pytest.mark.parametrize(
    "lengths",
    [
        [],
        [0, 0],
        [1],
        [16, 17, 32, 33],
        [128],
        [PIECE],
        [PIECE + 1],
        [PIECE - 1, PIECE, PIECE + 1, 0, 1],
        [2 * PIECE, 2 * PIECE + 1, 7, 4 * PIECE + 1, PIECE + 1, PIECE + 1],
        [0] * 5000 + [3] * 5000,
        [200_000],
    ],
    ids=lambda lengths: str(lengths[:6]),
)
def test_sort_is_stable_at_every_length(chip, rng, lengths):
    indptr, indices, _ = random_rows(rng, np.array(lengths, int), 300)
    compare_sort(chip, (indptr, indices, np.arange(len(indices), dtype=np.int32)))


@pytest.mark.parametrize("step", [1, -1])
def test_sort_of_ordered_segments(chip, step):
    indices = np.arange(5 * PIECE)[::step] // 3
    compare_sort(chip, (np.array([0, 9, 2 * PIECE, 5 * PIECE]), indices, np.arange(5 * PIECE)))


@pytest.mark.parametrize("index", [np.int32, np.int64])
def test_sort_takes_any_key(chip, rng, index):
    limits = np.iinfo(index)
    indices = rng.choice(np.array([limits.min, -1, 0, limits.max - 1, limits.max], index), 5000)
    compare_sort(chip, (np.array([0, 10, 5000], index), indices, np.arange(5000)))


@pytest.mark.parametrize(
    ("entries", "in_twos", "in_fours"),
    [(PIECE, 0, 0), (PIECE + 1, 1, 1), (4 * PIECE, 2, 1), (4 * PIECE + 1, 3, 2)],
)
def test_sort_never_waits(chip, rng, entries, in_twos, in_fours):
    merges = {"sim:950": in_twos, "sim:910b": in_fours}[chip.name]
    matrix = upload(chip, random_rows(rng, [entries], 99))
    with sp.profile() as record:
        structure.sort_segments(chip, matrix)
    launched = names(record)
    assert launched[launched.index("sort_tiles") :] == ["sort_tiles", *["sort_merge"] * merges]
    assert record.syncs == 0


@pytest.mark.parametrize("width", [1, 2, 3, 16, 17, 32, 33])
@pytest.mark.parametrize("usual", [1, 12, 150])
def test_dense_products_at_every_row_length(chip, rng, width, usual):
    chunk = 64 * 32 // min(1 << (width - 1).bit_length(), 32)
    lengths = [*[usual] * 40, 16, 17, 0, chunk, chunk + 1, 1, 2 * chunk + 5, chunk + 2]
    compare_dense_products(chip, rng, random_rows(rng, lengths, 25), 25, width)


@pytest.mark.parametrize("simulator", ["sim:950"], indirect=True)
@pytest.mark.parametrize(("entries", "kernels"), [(2048, []), (2049, ["spmm_long_rows"])])
def test_long_rows_of_spmv_go_to_many_cores(chip, rng, entries, kernels):
    a, x = upload(chip, random_rows(rng, [entries], 5)), chip.asarray(np.ones(5, np.float32))
    with sp.profile() as record:
        products.spmm(chip, a, 5, x, 1)
    assert names(record) == ["spmm", *kernels]
    assert record.syncs == 0


@pytest.mark.parametrize(("rows", "columns", "width"), [(0, 3, 2), (3, 0, 2), (3, 2, 0)])
def test_dense_products_of_empty_shapes(chip, rng, rows, columns, width):
    compare_dense_products(chip, rng, random_rows(rng, np.zeros(rows, int), 1), columns, width)


@pytest.mark.parametrize("strides", [(40, 1), (43, 1), (1, 4), (1, 9)])
def test_to_dense_sums_long_unsorted_rows_in_stored_order(chip, rng, strides):
    indptr, indices, _ = random_rows(rng, [3, 0, 3 * PIECE, 50], 40)
    data = rng.uniform(-1, 1, len(indices)).astype(np.float32)
    compare_to_dense(chip, (indptr, indices, data), 40, strides)


@pytest.mark.parametrize("dtype", RINGS, ids=str)
def test_to_dense_moves_lone_values_bit_for_bit(chip, rng, dtype):
    data = rng.integers(0, 256, 600 * dtype.itemsize, np.uint8)
    data[: 2 * dtype.itemsize] = [0] * (dtype.itemsize - 1) + [0x80] + [0xFF] * dtype.itemsize
    order = rng.permutation(600)
    out = chip.empty(600, dtype)
    matrix = upload(chip, (np.array([0, 600]), order, data.view(dtype)[order]))
    structure.to_dense(chip, matrix, 600, out, (600, 1))
    assert chip.to_host(out).tobytes() == data.tobytes()


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize(
    ("n", "step"), [(0, 1), (1, 1), (2, -1), (31, 3), (32, 1), (513, -2), (600, 1)]
)
def test_spr_at_every_size(chip, rng, n, step, lower):
    with sp.profile() as record:
        compare_spr(chip, rng, n, np.float32, step, lower)
    updates = [name for name in names(record) if name.startswith("spr")]
    assert updates == (
        ["spr_cached" if step == 1 and chip.name == "sim:950" else "spr"] if n else []
    )


@pytest.mark.parametrize("dtype", RINGS, ids=str)
def test_spr_in_every_dtype(chip, rng, dtype):
    compare_spr(chip, rng, 9, dtype, 1, False)


def test_spr_with_alpha_zero_changes_nothing(chip):
    x, ap = upload(chip, (np.array([np.inf, np.nan]), np.arange(3.0)))
    products.spr(chip, 2, np.zeros(1), x, 0, 1, ap, False)
    assert_same(chip, (ap,), (np.arange(3.0),))


def test_spr_reads_an_x_that_is_a_view_of_ap_before_it_writes(chip, rng):
    n = 300
    values = rng.integers(1, 9, n * (n + 1) // 2).astype(np.float32)
    columns, rows = np.tril_indices(n)
    ap = chip.asarray(values)
    products.spr(chip, n, values[:1], ap[:n], 0, 1, ap, False)
    assert_same(chip, (ap,), (values + values[0] * values[rows] * values[columns],))


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "cores"), [(1, 2), (2, 72)])
def test_any_order_of_threads_and_number_of_cores(simulator, seed, cores):
    script = f"""
import numpy as np
from npsparse._runtime.devices import find_device
from npsparse._cli.selftest import operators, products
for check in (
    operators.check_sort_of_long_segments,
    operators.check_spr,
    products.check_sparse_product_of_many_short_rows,
    products.check_sparse_product_of_long_rows,
    products.check_dense_products_of_every_width,
):
    check(find_device({simulator!r}), np.random.default_rng({seed}))
"""
    settings = {"NPSPARSE_SIM_SEED": str(seed), "NPSPARSE_SIM_CORES": str(cores)}
    subprocess.run([sys.executable, "-c", script], env=os.environ | settings, check=True)
