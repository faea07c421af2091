"""The 950's ways of spreading work over its cores, on both sides of each size that changes them."""

import os
import subprocess
import sys

import numpy as np
import pytest

import npsparse as sp
from npsparse._cli.selftest._matrices import RINGS, assert_same, random_rows, upload, whole_numbers
from npsparse._cli.selftest.keys import compare_bucket, compare_reduction, crowded_keys
from npsparse._cli.selftest.products import (
    compare_dense_products,
    compare_sparse_product,
    expected_product,
)
from npsparse._primitives import products, structure
from npsparse._runtime.dtypes import FLOAT16

pytestmark = pytest.mark.parametrize("simulator", ["sim:950"], indirect=True)

TILE = 4096
FEW_PRODUCTS = 2**14
FEW_COLUMNS = 2**19


def names(record):
    return [kernel.name for kernel in record.kernels]


def run_with(settings, simulator, body):
    """Run `body` on a simulator with other settings, with this module's names in scope."""
    script = f"""
import runpy
globals().update(runpy.run_path({__file__!r}))
from npsparse._runtime.devices import find_device
chip, rng = find_device({simulator!r}), np.random.default_rng(0)
{body}"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | settings, check=True)


@pytest.mark.parametrize(
    ("size", "passes"), [(1, 1), (5, 1), (1024, 1), (1025, 2), (2**20, 2), (2**20 + 1, 3)]
)
def test_grouping_takes_a_pass_for_every_ten_bits(chip, rng, size, passes):
    keys = np.append(crowded_keys(rng, 500, size), [size - 1, 0]).astype(np.int32)
    with sp.profile() as record:
        compare_bucket(chip, keys, np.arange(502.0), size)
    assert names(record).count("digit_move") == passes


@pytest.mark.parametrize("count", [1, 32, 33, 256, 257, TILE, TILE + 1])
def test_grouping_is_stable_across_warps_and_cores(chip, rng, count):
    compare_bucket(chip, crowded_keys(rng, count, 3000), whole_numbers(rng, count, "h"), 3000)


def test_cores_with_several_tiles_and_panels(simulator):
    body = """
for count in (2 * TILE - 1, 2 * TILE + 1, 5 * TILE):
    keys, data = crowded_keys(rng, count, 20_000), whole_numbers(rng, count, "f")
    compare_bucket(chip, keys, data, 20_000)
    compare_reduction(chip, "add", keys, data, 20_000)
"""
    run_with({"NPSPARSE_SIM_CORES": "2", "NPSPARSE_SIM_SEED": "3"}, simulator, body)


@pytest.mark.parametrize("extra", [0, 1])
@pytest.mark.parametrize(
    ("dtype", "panel"), [("b", 2048), ("e", 2048), ("f", 2048), ("d", 1024), ("D", 512)]
)
def test_a_result_that_fits_a_panel_needs_no_grouping(chip, rng, dtype, panel, extra):
    size = panel + extra
    keys = np.append(crowded_keys(rng, 300, size), size - 1)
    with sp.profile() as record:
        compare_reduction(chip, "add", keys, whole_numbers(rng, 301, dtype), size)
    assert names(record).count("digit_move") == extra


@pytest.mark.parametrize("name", ["add", "maximum", "fmin"])
@pytest.mark.parametrize(("count", "size"), [(TILE, 9000), (TILE + 1, 9000), (4 * TILE, 7)])
def test_cores_that_share_a_panel_join_their_results(chip, rng, name, count, size):
    data = whole_numbers(rng, count, "f") + (3 if name == "fmin" else -3)
    data[::1000] = np.nan
    with sp.profile() as record:
        compare_reduction(chip, name, crowded_keys(rng, count, size), data, size)
    assert ("fold_edges" in names(record)) == (count > TILE)


def test_panels_take_a_second_pass_only_past_1024_of_them(chip, rng):
    for size, passes in [(512 * 1024, 1), (512 * 1024 + 1, 2)]:
        with sp.profile() as record:
            keys = np.array([size - 1, 0, 700, size - 1, 2**18])
            compare_reduction(chip, "add", keys, whole_numbers(rng, 5, "D"), size)
        assert names(record).count("digit_move") == passes


def test_sums_have_the_same_bits_each_time(chip, rng):
    indptr, indices, _ = random_rows(rng, [*[5] * 600, 6000], 3000)
    a = upload(chip, (indptr, indices, rng.standard_normal(9000, np.float32)))
    x = chip.asarray(rng.standard_normal(3000, np.float32))

    def results():
        both = (
            products.spmm(chip, a, 3000, x, 1),
            products.spmm_transposed(chip, a, 3000, x[:601], 1),
        )
        return [chip.to_host(y).tobytes() for y in both]

    assert results() == results() == results()


@pytest.mark.parametrize("bad", [-1, 9000, 2**32 + 1])
@pytest.mark.parametrize("size", [50, 9000])
def test_a_bad_key_raises_on_every_path(chip, rng, size, bad):
    keys = rng.integers(0, size, TILE + 9)
    keys[rng.integers(len(keys))] = bad
    keys, data = upload(chip, (keys, np.ones(len(keys), np.float32)))
    for call in (
        lambda: structure.bucket(chip, keys, keys, data, size),
        lambda: structure.scatter_reduce(chip, "add", keys, data, size),
        lambda: structure.scatter_reduce(chip, "add", keys, None, size),
    ):
        call()
        with pytest.raises(ValueError, match="out of range"):
            chip.synchronize()


@pytest.mark.parametrize("width", [16, 17, 64, 65, 128, 129, 300])
def test_dense_products_in_one_band_and_in_several(chip, rng, width):
    a = random_rows(rng, [129, 0, 3, 64, 65, 1, 128, 0, 0, 200], 9)
    compare_dense_products(chip, rng, a, 9, width)


@pytest.mark.parametrize("lead", [0, 254, 255, 256])
def test_long_rows_that_start_and_end_with_a_span(chip, rng, lead):
    a = random_rows(rng, [lead, 2303, 2304, 2049, *[0] * 600, 2500], 30)
    compare_dense_products(chip, rng, a, 30, 1)


@pytest.mark.parametrize("run", [1, 2, 31, 32, 33, 700])
def test_runs_of_duplicates_end_with_their_rows(chip, rng, run):
    indptr, _, _ = random_rows(rng, [*rng.integers(0, 3, 300), 1500, *[0] * 70, 32, 32], 1)
    indices = np.arange(indptr[-1], dtype=np.int32) // run
    data = rng.uniform(1, 2, len(indices)).astype(np.float32)
    width = indices[-1] + 1
    identity = np.arange(width + 1, dtype=np.int32), np.arange(width), np.ones(width, np.float32)
    want = expected_product((indptr, indices, data), identity, keep_zeros=True)
    got = structure.sum_duplicates(chip, upload(chip, (indptr, indices, data)))
    assert_same(chip, got, (want[0], want[1].astype(np.int32), want[2]))


def with_products(rng, counts, columns, dtype=np.float32, index=np.int32):
    """Return operands whose rows make `counts` products, many of them in a few columns."""
    rows = [[0, *rng.integers(1, 9, n // 64), *[9] * (n % 64), 0] for n in counts]
    a = random_rows(rng, list(map(len, rows)), 1, dtype, index)
    b = random_rows(rng, [0, *[64] * 8, 1], columns, dtype, index)
    a[1][:] = np.concatenate(rows)
    b[1][:2] = 0, columns - 1
    if np.dtype(dtype).kind == "f":
        for data in (a[2], b[2]):
            data[:] = rng.uniform(-1, 1, len(data))
    return a, b


def heavy_slabs(chip, a, b, columns):
    """Check the product, and return in how many slabs its heavy rows were computed."""
    left, right = upload(chip, a), upload(chip, b)
    with sp.profile() as record:
        got = products.spgemm(chip, left, right, columns, False)
    assert_same(chip, got, expected_product(a, b, False))
    return names(record).count("spgemm_expand")


@pytest.mark.parametrize("extra", [0, 1])
def test_a_row_with_many_products_is_heavy(chip, rng, extra):
    assert heavy_slabs(chip, *with_products(rng, [7, FEW_PRODUCTS + extra, 0, 70], 99), 99) == extra


def test_a_row_within_a_cores_share_is_heavy_only_if_it_is_wide(simulator):
    body = """
n = FEW_PRODUCTS + 1
for counts, columns, slabs in [
    ([n, n], FEW_COLUMNS, 0), ([n + 2, n], FEW_COLUMNS, 1), ([n, n], FEW_COLUMNS + 1, 1)
]:
    assert heavy_slabs(chip, *with_products(rng, counts, columns), columns) == slabs
"""
    run_with({"NPSPARSE_SIM_CORES": "2"}, simulator, body)


def test_heavy_rows_take_an_eighth_of_the_memory_at_most(simulator):
    body = """
n = 20_000
for counts, slabs in [([n, 5, n], 1), ([n, n + 1], 2), ([2 * n], 1), ([2 * n + 1], 0)]:
    assert heavy_slabs(chip, *with_products(rng, counts, 99), 99) == slabs
"""
    run_with({"NPSPARSE_SIM_MEMORY": str(40_000 * 32 * 8)}, simulator, body)


@pytest.mark.parametrize(
    ("dtype", "index", "columns"), [(FLOAT16, "i", 2**31 - 1), ("d", "q", 2**63 - 1)], ids=str
)
def test_heavy_rows_between_light_ones_add_in_stored_order(chip, rng, dtype, index, columns):
    a, b = with_products(rng, [17_000, 5, 0, 16_500, 5000], columns, dtype, index)
    compare_sparse_product(chip, a, b, columns)


@pytest.mark.parametrize("dtype", RINGS, ids=str)
def test_heavy_rows_drop_the_entries_that_cancel(chip, rng, dtype):
    assert heavy_slabs(chip, *with_products(rng, [3, 16_400], 900, dtype), 900) == 1


def test_a_lone_term_of_a_heavy_row_is_added_to_zero(chip):
    n = FEW_PRODUCTS + 1
    a = upload(chip, (np.array([0, 1]), np.array([0]), np.array([-1], np.float32)))
    b = upload(chip, (np.array([0, n]), np.arange(n), np.zeros(n, np.float32)))
    assert chip.to_host(products.spgemm(chip, a, b, n, True)[2]).tobytes() == bytes(4 * n)


@pytest.mark.parametrize("bad", [-1, 2**32 + 1])
@pytest.mark.parametrize(("operand", "array"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_a_corrupt_heavy_row_raises(chip, rng, operand, array, bad):
    operands = with_products(rng, [17_000], 99, index=np.int64)
    operands[operand][array][1] = bad
    with pytest.raises(ValueError, match="out of range" if array else "indptr"):
        products.spgemm(chip, *(upload(chip, matrix) for matrix in operands), 99, True)


ON_A_HUB = {
    "spmv": lambda d, a, x: products.spmm(d, a, len(x), x, 1),
    "transposed": lambda d, a, x: products.spmm_transposed(d, a, len(x), x[: len(a[0]) - 1], 1),
    "transpose": lambda d, a, x: structure.transpose(d, a, len(x)),
    "sum_duplicates": lambda d, a, x: structure.sum_duplicates(d, a),
}


@pytest.mark.parametrize("operation", ON_A_HUB)
def test_a_row_with_half_the_entries_spreads_over_the_cores(chip, rng, operation):
    a = upload(chip, random_rows(rng, [*[10] * 5000, 100_000, *[10] * 5000], 120_000))
    x = chip.asarray(np.ones(120_000, np.float32))
    with sp.profile() as record:
        ON_A_HUB[operation](chip, a, x)
    counts = [kernel.counts for kernel in record.kernels]
    assert sum(c.busiest_core_work for c in counts) <= 2 * sum(c.mean_core_work for c in counts)
    assert sum(c.scalar_bytes for c in counts) <= 10 * sum(array.nbytes for array in (*a, x))
