"""The 910B's vector kernels, on both sides of each size at which they change path."""

import os
import subprocess
import sys

import numpy as np
import pytest

import npsparse as sp
from npsparse._cli.selftest._matrices import assert_same, random_rows, upload
from npsparse._cli.selftest.operators import compare_sort
from npsparse._primitives import structure
from npsparse._runtime.cpu import CPU

pytestmark = pytest.mark.parametrize("simulator", ["sim:910b"], indirect=True)

TILE = 2048


def copied_share(record):
    launches = [kernel.counts for kernel in record.kernels if kernel.counts]
    copied = sum(counts.copy_bytes for counts in launches)
    return copied / (copied + sum(counts.scalar_bytes for counts in launches))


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


@pytest.mark.parametrize("tiles", [2, 3, 4, 5, 16, 17])
@pytest.mark.parametrize(
    ("least", "most", "index", "dtype"),
    [
        (0, 2, np.int32, "i"),
        (0, 2**30 - 1, np.int64, "q"),
        (-(2**31), 2**31 - 1, np.int32, "b"),
        (2**63 - 99, 2**63 - 1, np.int64, "D"),
    ],
)
def test_sort_merges_up_to_four_runs(chip, rng, tiles, least, most, index, dtype):
    tile = TILE // 2 if dtype == "D" else TILE
    indptr = np.array([0, tile - 1, (tiles - 1) * tile + 1, (tiles + 2) * tile + 33], index)
    keys = rng.integers(least, most, indptr[-1], index, endpoint=True)
    compare_sort(chip, (indptr, keys, np.arange(len(keys)).astype(dtype)))


@pytest.mark.parametrize("run", range(4))
@pytest.mark.parametrize("key", [-1, 2**30 - 1, 2**30])
def test_one_wide_key_in_any_run_of_a_merge(chip, rng, run, key):
    keys = rng.integers(0, 999, 4 * TILE - 7, np.int32)
    keys[run * TILE] = key
    compare_sort(chip, (np.array([0, len(keys)], np.int32), keys, np.arange(len(keys))))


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
