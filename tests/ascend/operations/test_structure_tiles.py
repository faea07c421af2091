"""The 910B's structure kernels against the CPU's, on both sides of each change of path."""

import contextlib

import numpy as np
import pytest
from primitives.random_matrices import any_bits, assert_equal, run

import npsparse as sp
from npsparse._ascend.copying import strided
from npsparse._cli.selftest._matrices import RINGS, random_rows, upload
from npsparse._primitives import dense, products, structure
from npsparse._runtime.dtypes import FLOAT16, bfloat16
from primitives import random_matrices as make

pytestmark = pytest.mark.parametrize("simulator", ["sim:910b"], indirect=True)

TILE = 2048
FLOATS = [FLOAT16, bfloat16(), np.float32, np.complex64]


def compare(primitive, *arguments, returning=None):
    """Return the share of global bytes that scalar code moved."""
    with sp.profile() as record:
        got = run("sim:910b", primitive, *arguments, returning=returning)
    assert_equal(got, run("cpu", primitive, *arguments, returning=returning), bits=True)
    counts = [kernel.counts for kernel in record.kernels if kernel.counts]
    scalar = sum(count.scalar_bytes for count in counts)
    return scalar / (scalar + sum(count.copy_bytes for count in counts))


def uneven(rng, columns, dtype=np.float32, index=np.int32):
    """Short rows, a run of empty ones and a long one, each over several tiles."""
    lengths = [*rng.integers(0, 9, 600), *[0] * 2500, 2600, 1, 0]
    return random_rows(rng, lengths, columns, dtype, index)


def inexact(rng, size, dtype):
    """Values whose sums depend on their order."""
    parts = rng.standard_normal((2, size)) * 2.0 ** rng.integers(-5, 5, size)
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


@pytest.mark.parametrize("size", [TILE, TILE + 1])
@pytest.mark.parametrize("rows", [1, 127, 128, 2**14 - 1, 2**14])
def test_bucket_in_one_tile_and_by_each_number_of_digits(chip, rng, size, rows):
    keys = rng.integers(0, rows, size).astype(np.int32)
    keys[:2] = rows - 1, 0
    compare(structure.bucket, keys, np.arange(size, dtype=np.int32), any_bits(rng, size, "f"), rows)


@pytest.mark.parametrize("columns", [1, 5000])
def test_transpose_with_several_full_tiles_for_each_core(chip, rng, columns):
    lengths = [*rng.integers(0, 60, 7000), *[0] * 9000, 9000]
    compare(structure.transpose, random_rows(rng, lengths, columns, np.float32, np.int32), columns)


@pytest.mark.parametrize("index", make.INDEX_DTYPES)
@pytest.mark.parametrize("dtype", "bhfdD")
def test_values_of_every_width_move_in_tiles(chip, rng, dtype, index):
    indptr, indices, _ = uneven(rng, 300, index=index)
    matrix = indptr, indices, any_bits(rng, len(indices), dtype)
    listed = np.append(rng.integers(0, 900, 1500), [3100, 3102, 3100]).astype(index)
    assert compare(structure.transpose, matrix, 300) < 0.1
    assert compare(structure.select_rows, matrix, listed) < 0.1
    assert compare(structure.keep_entries, matrix, rng.random(len(indices)) < 0.6) < 0.1
    compare(structure.slice_block, matrix, 300, range(3102, 0, -2), range(20, 250))


@pytest.mark.parametrize("rows", [9000, 40_000], ids=["one copy", "a copy each"])
def test_listed_rows_near_each_other_and_far_apart(chip, rng, rows):
    matrix = random_rows(rng, rng.integers(0, 2, rows), 9)
    compare(structure.select_rows, matrix, rng.integers(0, rows, 1024))


@pytest.mark.parametrize("columns", [range(300), range(299, 300), range(0, 300, 2), range(5, 5)])
@pytest.mark.parametrize("rows", [range(0), range(7, 8), range(3103)])
def test_slices(chip, rng, rows, columns):
    compare(structure.slice_block, uneven(rng, 300), 300, rows, columns)


@pytest.mark.parametrize("dtype", RINGS, ids=str)
def test_zeros_are_told_by_their_bits(chip, dtype):
    bits = np.packbits(np.eye(8 * dtype.itemsize + 1, 8 * dtype.itemsize, dtype=np.uint8), axis=1)
    data = bits.view(dtype).ravel()
    matrix = np.array([0, 3, len(data)]), np.arange(len(data)), data
    compare(structure.keep_entries, matrix, None)


@pytest.mark.parametrize("dtype", [*FLOATS, np.float64], ids=str)
@pytest.mark.parametrize("columns", [1, 3, 900, 10**6])
def test_runs_are_summed_in_order_by_rounds_and_by_scalar_code(chip, rng, dtype, columns):
    indptr, indices, _ = make.sorted_matrix(uneven(rng, columns))
    compare(structure.sum_duplicates, (indptr, indices, inexact(rng, len(indices), dtype)))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_lone_value_keeps_its_bits_through_the_rounds(chip, rng, dtype):
    indices = np.arange(900) * 2 // 3
    data = np.where(np.arange(900) % 3 == 2, any_bits(rng, 900, dtype), inexact(rng, 900, dtype))
    compare(structure.sum_duplicates, (np.array([0, 900]), indices << 32, data))


@pytest.mark.parametrize("dtype", [*FLOATS, np.float64, np.int8], ids=str)
def test_merges_of_short_empty_and_long_rows(chip, rng, dtype):
    a, b = (make.canonical(uneven(rng, 4000, dtype)) for _ in range(2))
    assert compare(structure.merge, "subtract", a, b) < 0.1
    compare(structure.merge, "multiply", a, b)
    compare(structure.merge, "subtract", a, a)
    compare(structure.align, a, b)
    if dtype in FLOATS:
        a, b = ((*m[:2], inexact(rng, len(m[1]), dtype)) for m in (a, b))
        compare(structure.merge, "add", a, b)


@pytest.mark.parametrize("dtype", [np.int8, FLOAT16, np.float32, np.complex64, "D"], ids=str)
def test_merges_in_full_tiles_cut_between_rows_and_inside_them(chip, rng, dtype):
    lengths = rng.permutation([*rng.integers(0, 200, 900), *[0] * 900, *[3000] * 20])
    a, b = (make.canonical(random_rows(rng, lengths, 4000, dtype)) for _ in range(2))
    assert compare(structure.merge, "multiply", a, b) < 0.1
    assert compare(structure.align, a, b) < 0.1


@pytest.mark.parametrize("last", [2**31 - 2, 2**31 - 1, 2**40])
def test_merges_leave_indices_beyond_int32_to_scalar_code(chip, last):
    a = np.array([0, 500]), last - np.arange(1000, 0, -2) + 2, np.ones(500, np.float32)
    b = np.array([0, 500]), last - np.arange(500, 0, -1), np.ones(500, np.float32)
    assert (compare(structure.merge, "add", a, b) < 0.1) == (last < 2**31 - 1)


@pytest.mark.parametrize("dtype", "bhfdD")
@pytest.mark.parametrize("form", [lambda m: m, make.sorted_matrix, make.canonical])
def test_to_dense_by_merging_and_by_scalar_code(chip, rng, dtype, form):
    matrix = form(random_rows(rng, [0, 20, 5000, 0, 70, 300], 2500, dtype))
    compare(structure.to_dense, matrix, 2500, np.ones(15_000, dtype), (2500, 1), returning=2)


def test_to_dense_sorts_a_row_that_falls_only_between_two_tiles(chip):
    indices = np.roll(np.arange(3000, dtype=np.int32), 1023)
    matrix = np.array([0, 3000], np.int32), indices, np.arange(3000, dtype=np.float32)
    compare(structure.to_dense, matrix, 3000, np.ones(3000, "f"), (3000, 1), returning=2)


@pytest.mark.parametrize("tiles", [2, 3, 4, 5, 9])
def test_segments_that_need_odd_and_even_numbers_of_merges(chip, rng, tiles):
    indptr, indices, _ = random_rows(rng, [TILE - 1, (tiles - 2) * TILE + 2, TILE, 7], 999)
    compare(structure.sort_segments, (indptr, indices, np.arange(len(indices))), returning=0)


@pytest.mark.parametrize(("dtype", "share"), [("f", 1), ("d", 0.02), ("D", 0.02)])
def test_spr_of_columns_that_fill_the_arena_or_several_tiles(chip, rng, dtype, share):
    n = 1300
    x, ap = inexact(rng, n, dtype), inexact(rng, n * (n + 1) // 2, dtype)
    x[rng.random(n) >= share] = 0
    alpha, (on_x, on_ap) = np.array([0.5], dtype), upload(chip, (x, ap))
    products.spr(chip, n, alpha, on_x, 0, 1, on_ap, False)
    column, row = np.tril_indices(n)
    np.testing.assert_allclose(on_ap.get(), ap + x[row] * (alpha * x[column]), 1e-12, 1e-12)


CALLS = {
    "expand_indptr": lambda d, a, b: structure.expand_indptr(d, a[0], len(a[1])),
    "transpose": lambda d, a, b: structure.transpose(d, a, 9000),
    "sum_duplicates": lambda d, a, b: structure.sum_duplicates(d, a),
    "keep_entries": lambda d, a, b: structure.keep_entries(d, a, None),
    "merge": lambda d, a, b: structure.merge(d, "add", a, b),
    "select_rows": lambda d, a, b: structure.select_rows(d, a, d.arange(0, len(a[0]) - 1, 1, "i")),
    "slice_block": lambda d, a, b: structure.slice_block(
        d, a, 9000, range(len(a[0]) - 1), range(9, 8000)
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CALLS)
def test_cores_that_walk_several_tiles(chip, rng, name):
    lengths = [*rng.integers(0, 20, 5000), *[0] * 9000, 30_000, *[40] * 600]
    a, b = (make.canonical(random_rows(rng, lengths, 9000)) for _ in range(2))
    compare(
        CALLS[name], make.sorted_matrix(random_rows(rng, lengths, 9000)) if "sum" in name else a, b
    )


@pytest.mark.parametrize("name", [*CALLS, "to_dense"])
def test_corrupt_indices_in_any_tile_stay_in_bounds(chip, rng, name):
    b = make.canonical(random_rows(rng, [900, 0, 2600, 5, 1500, 0, 1], 9000))
    call = CALLS.get(name) or (
        lambda d, a, b: structure.to_dense(d, a, 9000, d.empty(63_000, "f"), (9000, 1))
    )
    for case in range(8):
        a = tuple(array.copy() for array in b)
        victim = a[case % 2]
        limits = np.iinfo(victim.dtype)
        victim[rng.integers(len(victim))] = [-1, limits.max, limits.min, 9000][case // 2]
        if case == 7:
            rng.shuffle(victim)
        refuses = case % 2 == 0 or name in {"transpose", "slice_block", "to_dense"}
        try:
            call(chip, upload(chip, a), upload(chip, b))
            chip.synchronize()
        except (ValueError, RuntimeError) as error:
            about_indices = "out of range" if refuses else "changed while they were being read"
            assert (about_indices if case % 2 else "indptr") in str(error)
        else:
            assert not refuses


@pytest.mark.parametrize("inner", [1, 2, 3, 8192, 8193])
@pytest.mark.parametrize("dtype", "bf")
def test_gather_and_scatter_of_values_and_of_lines(chip, rng, dtype, inner):
    length, count = (12_000, 2500) if inner < 9 else (4, 3)
    source = any_bits(rng, 2 * length * inner, dtype).reshape(2, length, inner)
    on_chip = chip.asarray(source.copy())
    for positions in (rng.integers(-length, length, count), np.sort(rng.integers(3, size=count))):
        picked = on_chip[:, chip.asarray(positions)]
        assert_equal(picked.get().ravel(), source[:, positions].ravel(), bits=True)
        values = any_bits(rng, picked.size, dtype).reshape(picked.shape)
        on_chip[:, chip.asarray(positions)], source[:, positions] = chip.asarray(values), values
        assert_equal(on_chip.get().ravel(), source.ravel(), bits=True)


@pytest.mark.parametrize("size", [4096, 4097])
@pytest.mark.parametrize("falls", [False, True])
@pytest.mark.parametrize("bad", [None, -1, 5000, 2**32])
def test_scatter_checks_each_position(chip, rng, size, falls, bad):
    positions = rng.integers(0, 5000, size)
    positions[77] = positions[0] if bad is None else bad
    if not falls:
        positions.sort()
    out, one = chip.zeros(5000, "f"), strided(chip.full(1, 1, "f"), (0, 0, 0))
    with contextlib.nullcontext() if bad is None else pytest.raises(IndexError):
        dense.scatter(chip, out, (1, 5000, 1), chip.asarray(positions), one)
        assert_equal(np.flatnonzero(out.get()), np.unique(positions))


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_compact(chip, rng, share):
    mask = rng.random(5000) < share
    assert_equal(dense.compact(chip, chip.asarray(mask)).get(), np.flatnonzero(mask))


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize(("dtype", "n"), [("f", 4096), ("f", 4097), ("e", 4200), ("F", 2100)])
def test_spr_in_one_band_of_rows_and_in_several(chip, rng, dtype, n, lower):
    x = rng.integers(-9, 9, n).astype(dtype) * (1 + 2j if dtype == "F" else 1)
    x[1:-5][rng.random(n - 6) < 0.9] = 0
    ap = np.ones(n * (n + 1) // 2, dtype)
    on_x, on_ap = upload(chip, (x, ap))
    products.spr(chip, n, np.array([2], dtype), on_x, 0, 1, on_ap, lower)
    columns = [2 * x[j] * (x[j:] if lower else x[: j + 1]) for j in range(n)]
    assert np.array_equal(on_ap.get(), ap + np.concatenate(columns))
