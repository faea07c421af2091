"""The chips' fused operators, on both sides of each size at which they change path."""

import os
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager

import numpy as np
import pytest

import npsparse as sp
from npsparse._cli.selftest._matrices import (
    assert_same,
    random_rows,
    row_of_each,
    upload,
    whole_numbers,
    widened,
)
from npsparse._cli.selftest.sieves import (
    compare_masked_product,
    compare_topk,
    compare_topk_product,
)
from npsparse._primitives import fused
from npsparse._runtime.devices import find_device

on_910b = pytest.mark.parametrize("simulator", ["sim:910b"], indirect=True)
on_950 = pytest.mark.parametrize("simulator", ["sim:950"], indirect=True)

WHOLE_ROW = {"sim:910b": 1024, "sim:950": 2048}
NONE = np.empty(0, "f")


@contextmanager
def launches():
    """Count the kernels by name, once the block has ended."""
    names = Counter()
    with sp.profile() as record:
        yield names
    names.update(kernel.name for kernel in record.kernels)


def varied(rng, matrix):
    indptr, indices, data = matrix
    return indptr, indices, rng.normal(size=len(data)).round(2).astype(data.dtype)


def diagonal(rng, size, dtype="f"):
    """A right factor that makes one product, in a column of its own, of each entry on the left."""
    order = rng.permutation(size).astype("i")
    return np.arange(size + 1, dtype="i"), order, rng.integers(1, 99, size).astype(dtype)


def distinct(rng, lengths, columns, dtype="f"):
    indptr, _, data = random_rows(rng, lengths, columns, dtype)
    return indptr, np.concatenate([rng.permutation(columns)[:n] for n in lengths], dtype="i"), data


def compare_reduction(chip, a, x, how):
    terms = np.split(widened(a[2])[:, None] * widened(x)[a[1]], a[0][1:-1])
    want = [getattr(row, how)(axis=0) if len(row) else np.zeros(x.shape[1]) for row in terms]
    y = chip.empty(len(terms) * x.shape[1], x.dtype)
    fused.spmm_reduce(chip, upload(chip, a), len(x), chip.asarray(x.ravel()), x.shape[1], how, y)
    np.testing.assert_allclose(chip.to_host(y), np.ravel(want), np.finfo(x.dtype).eps)


def compare_winners(chip, a, x, how):
    terms = widened(a[2])[:, None] * widened(x)[a[1]]
    first = [
        start + getattr(row, "arg" + how)(axis=0) if len(row) else np.full(x.shape[1], len(terms))
        for start, row in zip(a[0], np.split(terms, a[0][1:-1]), strict=False)
    ]
    want = np.take_along_axis(np.pad(terms, [(0, 1), (0, 0)]), np.array(first), 0)
    y, lines = chip.empty(want.size, x.dtype), chip.asarray(x.ravel())
    winners = fused.spmm_reduce(chip, upload(chip, a), len(x), lines, x.shape[1], how, y, True)
    np.testing.assert_array_equal(chip.to_host(y), want.ravel())
    np.testing.assert_array_equal(chip.to_host(winners), np.ravel(first))


@pytest.mark.parametrize("how", ["mean", "max", "min"])
@pytest.mark.parametrize(("dtype", "width"), [("f", 1), ("f", 9), ("e", 3), ("d", 2)])
def test_reductions_of_rows_that_are_cut(chip, rng, how, dtype, width):
    a = random_rows(rng, [0, 2500, 1, *rng.integers(0, 5, 300), 1100, 0], 30, dtype, np.int64)
    x = whole_numbers(rng, (30, width), dtype)
    a[2][[7, 2500]] = 50, -np.inf
    x[x == 0] = 3
    if how != "mean":
        a[2][-9] = np.nan
    compare_reduction(chip, a, x, how)


@pytest.mark.parametrize(
    ("how", "dtype", "index", "width"),
    [("max", "f", "i", 1), ("min", "f", "l", 9), ("max", "e", "l", 20), ("min", "d", "i", 2)],
)
def test_the_first_extreme_wins_in_rows_that_are_cut(chip, rng, how, dtype, index, width):
    a = random_rows(rng, [0, 2500, 1, *rng.integers(0, 5, 99), 300, 1100, 0], 30, dtype, index)
    x = whole_numbers(rng, (30, width), dtype)
    a[2][[2100, 2400, -700, -9]] = 50, 50, np.nan, np.nan
    a[2][2501:2600] *= 0  # whose terms are zeros of both signs
    compare_winners(chip, a, x, how)


def test_winners_in_several_bands(chip, rng):
    a, x = random_rows(rng, [3, 0, 41, 2], 9), whole_numbers(rng, (9, 257), "f")
    x[:, 5], a[2][:3] = -np.inf, 1
    a[2][a[2] == 0] = 1
    compare_winners(chip, a, x, "max")


@pytest.mark.parametrize("how", ["mean", "min"])
def test_reductions_in_several_bands(chip, rng, how):
    compare_reduction(chip, random_rows(rng, [3, 0, 41], 9), whole_numbers(rng, (9, 257), "f"), how)


@pytest.mark.parametrize(
    ("dtype", "depth"), [*(("f", n) for n in (1, 4, 5, 64, 65, 129, 256, 257)), ("e", 9), ("d", 3)]
)
def test_sampled_products_in_every_band(chip, rng, dtype, depth):
    lengths = [0, 2, *[0] * 250, 1, 300 if depth < 64 else 40, *rng.integers(0, 4, 20)]
    indptr, indices, _ = random_rows(rng, lengths, 20, index=[np.int32, np.int64][depth % 2])
    x, y = (whole_numbers(rng, (rows, depth), dtype) for rows in (len(lengths), 20))
    operands = 20, chip.asarray(x.ravel()), chip.asarray(y.ravel()), depth
    found = fused.sddmm(chip, upload(chip, (indptr, indices)), *operands)
    assert_same(chip, (found,), ((x @ y.T)[row_of_each(indptr), indices],))
    indices[-30] = 20
    with pytest.raises(ValueError, match="out of range"):
        fused.sddmm(chip, upload(chip, (indptr, indices)), *operands)
        chip.synchronize()


@on_910b
@pytest.mark.parametrize("dtype", "befdD")
@pytest.mark.parametrize("shape", [(15, 17), (16, 16), (2, 1500), (1500, 3), (70, 131), (64, 67)])
def test_transposing_copies(simulator, rng, dtype, shape):
    host = rng.integers(100, size=(shape[0], shape[1] + 3)).astype(dtype)
    source, padded = sp.asarray(host)[:, 1:-2], sp.asarray(np.ones((shape[1], shape[0] + 2), dtype))
    with sp.profile() as record:
        copy = source.T.copy()
    padded.T[1:-1] = source
    np.testing.assert_array_equal(copy.get(), host[:, 1:-2].T)
    np.testing.assert_array_equal(
        padded.get().T, np.pad(host[:, 1:-2], [(1, 1), (0, 0)], constant_values=1)
    )
    assert (record.kernels[0].counts.scalar_bytes == 0) == (source.size >= 256)


@pytest.mark.parametrize("extra", [0, 1])
def test_topk_takes_a_second_pass_only_for_a_row_that_is_cut(simulator, chip, rng, extra):
    a = varied(rng, random_rows(rng, [700, WHOLE_ROW[simulator] + extra, 0, 9], 50))
    with launches() as names:
        compare_topk(chip, a, 5)
    assert names["topk"] == 1 + extra


@pytest.mark.parametrize("k", [256, 257])
def test_topk_sorts_a_long_row_only_for_a_large_k(chip, rng, k):
    with launches() as names:
        compare_topk(chip, varied(rng, random_rows(rng, [3, 7000, 300], 50)), k)
    assert ("topk_mark" in names) == (k > 256)


@pytest.mark.parametrize("threshold", [None, 0.0, -0.0, 1.0, -1.0, -np.inf, np.inf, "tiny"])
@pytest.mark.parametrize("dtype", "fd")
def test_topk_orders_every_bit(chip, rng, dtype, threshold):
    limits = np.finfo(dtype)
    tiny, near_one = (
        limits.smallest_subnormal,
        1 + limits.eps * 2.0 ** np.arange(0, limits.nmant, 3),
    )
    sizes = np.array([0, tiny, 2 * tiny, 1, *near_one, limits.max, np.inf, np.nan], dtype)
    indptr, indices, data = random_rows(rng, rng.integers(0, 12, 70), 50, dtype, np.int64)
    data[:] = rng.choice(np.append(sizes, -sizes), len(data))
    compare_topk(chip, (indptr, indices, data), 3, -tiny if threshold == "tiny" else threshold)


def test_topk_among_many_empty_rows(chip, rng):
    compare_topk(
        chip, varied(rng, random_rows(rng, [*[0] * 2500, 4, 9, *[1] * 2100, 30], 9)), 2, -1
    )


@pytest.mark.parametrize("dtype", "fd")
@pytest.mark.parametrize("length", [1024, 1025, 4096, 4097, 12_289])
def test_sifted_rows_of_every_length(simulator, chip, rng, length, dtype):
    if dtype == "d" and length != 4097:
        length //= 8
    columns = length + 50
    a, b = distinct(rng, [3, length, 0, 40], columns, dtype), diagonal(rng, columns, dtype)
    with launches() as names:
        compare_topk_product(chip, a, b, columns, 6, None if dtype == "f" else 50)
    assert ("topk" in names) == (length > (1024 if simulator == "sim:910b" else 4096))
    compare_masked_product(chip, a, b, rng.random((4, columns)) < 0.6, dtype == "d")


@pytest.mark.parametrize("complement", [False, True])
@pytest.mark.parametrize("columns", [2048, 2049, 4096, 4097, 30_000])
def test_masks_that_fit_a_tile_or_not(chip, rng, columns, complement):
    a, b = random_rows(rng, [4, 0, 9, 30, 2], 30), random_rows(rng, [6] * 30, columns)
    stored = np.zeros((5, columns), bool)
    stored[2] = True
    if columns > 5000:
        stored = rng.random(stored.shape) < [[0.5], [0.1], [0], [0.01], [0.3]]
    compare_masked_product(chip, a, b, stored, complement)


@on_910b
@pytest.mark.parametrize("complement", [False, True])
@pytest.mark.parametrize("length", [12_288, 12_289])
def test_the_cores_share_a_row_that_is_long_only_in_the_mask(chip, rng, length, complement):
    a, b = random_rows(rng, [90, 3, 70, 1, 0, 0, 2], 30), random_rows(rng, [50] * 30, 20_000)
    stored = rng.random((7, 20_000)) < 0.05
    stored[[2, 3, 5]] = [rng.permutation(20_000) < length for _ in range(3)]
    with launches() as names:
        compare_masked_product(chip, a, b, stored, complement)
    assert names["spgemm_expand"] == length - 12_288


@pytest.mark.parametrize("dtype", ["?", "b", "e", "q", "F", "D"])
def test_masks_in_other_dtypes(chip, rng, dtype):
    a, b = (random_rows(rng, rng.integers(0, 9, 40), 40, dtype, np.int64) for _ in range(2))
    compare_masked_product(chip, a, b, rng.random((40, 40)) < 0.7, False)


@pytest.mark.parametrize("k", [1, 8, 9, 2**62])
def test_rooms_for_the_largest(simulator, chip, rng, k):
    a, b = (varied(rng, random_rows(rng, [4] * 600, 600)) for _ in range(2))
    with launches() as names:
        compare_topk_product(chip, a, b, 600, k)
    if simulator == "sim:950":
        assert names["spgemm_topk"] == (1 if k <= 8 else 2)


def sparse_rows(rng, lengths, columns, dtype):
    """With values whose sums depend on their order."""
    return varied(rng, random_rows(rng, lengths, columns, dtype))


@pytest.mark.parametrize("dtype", "fdD")
def test_a_mask_screens_long_rows_in_one_core(chip, rng, dtype):
    a, b = sparse_rows(rng, [2, 70, 0, 9, 30], 40, dtype), sparse_rows(rng, [100] * 40, 500, dtype)
    b[1][2000:] = rng.integers(9, size=2000)
    a[1][2:72].sort()  # so that few products pass, and then many
    stored = rng.random((5, 500)) < [[0.5], [0.02], [0.1], [0], [0.1]]
    stored[1, :8] = True
    with launches() as names:
        compare_masked_product(chip, a, b, stored, False)
    assert "spgemm_expand" not in names


def check_which_long_rows_stay_in_a_core():
    """For a 910B with two cores, on which few products make a large share."""
    chip, rng = find_device("sim:910b"), np.random.default_rng(0)
    b, columns = random_rows(rng, [1000] * 9, 900), 13_000
    for length in (2048, 2049):
        stored = rng.random((5, columns)) < 0.01
        stored[0] = rng.permutation(columns) < length
        with launches() as names:
            compare_masked_product(chip, random_rows(rng, [13, *[12] * 4], 9), b, stored, False)
        assert names["spgemm_expand"] == length - 2048
    for long, others, stay in [([13] * 6, 46, True), ([13] * 6, 45, False), ([40, 26], 46, False)]:
        with launches() as names:
            compare_topk_product(chip, random_rows(rng, long + [12] * others, 9), b, columns, 2)
        assert ("spgemm_expand" not in names) == stay


@on_910b
def test_which_long_rows_stay_in_a_core(simulator):
    check = f"import runpy; runpy.run_path({__file__!r})['check_which_long_rows_stay_in_a_core']()"
    settings = os.environ | {"NPSPARSE_SIM_CORES": "2"}
    subprocess.run([sys.executable, "-c", check], env=settings, check=True)


@pytest.mark.parametrize("dtype", "fd")
def test_neighbouring_rows_fetch_a_row_once(chip, rng, dtype):
    a, b = sparse_rows(rng, [6] * 60, 3, dtype), sparse_rows(rng, [40, 0, 2600, 1, 60], 99, dtype)
    a[1][:] = rng.choice([0, 1, 3, 4], 360, p=[0.4, 0.1, 0.1, 0.4])
    with sp.profile() as record:
        compare_topk_product(chip, a, b, 99, 3)
    counts = [k.counts for k in record.kernels if k.name in ("spgemm_values", "spgemm_topk")]
    terms = np.diff(b[0])[a[1]].sum()
    assert sum(c.copy_bytes + c.scalar_bytes for c in counts) < 6 * terms


@on_950
@pytest.mark.parametrize(("k", "crowd", "dtype"), [(512, 0, "f"), (513, 0, "d"), (5, 3100, "f")])
def test_a_long_row_goes_by_windows_unless_they_overflow(chip, rng, k, crowd, dtype):
    a, b = sparse_rows(rng, [1, 1], 2, dtype), sparse_rows(rng, [8000, 25_000], 9000, dtype)
    a[1][:], b[1][:crowd] = [0, 1], 7
    with sp.profile() as record:
        compare_topk_product(chip, a, b, 9000, k)
    (heavy,) = (k.counts.scalar_bytes for k in record.kernels if k.name == "spgemm_expand")
    assert (heavy < 17 * 25_000) == (k == 512)


@on_910b
@pytest.mark.parametrize("rows", [4, 6])
def test_long_rows_go_in_slabs(chip, rng, rows):
    a, b = random_rows(rng, [130] * rows, 40), random_rows(rng, [100] * 40, 13_000)
    with launches() as names:
        compare_masked_product(chip, a, b, rng.random((rows, 13_000)) < 0.2, False)
    assert names["spgemm_expand"] == (1 if rows == 4 else 2)


@on_910b
def test_much_room_goes_in_slabs(chip, rng):
    a, b = random_rows(rng, [10] * 263, 40), random_rows(rng, [100] * 40, 300)
    with launches() as names:
        compare_masked_product(chip, a, b, rng.random((263, 300)) < 0.5, True)
    assert names["spgemm_values"] == 2


@on_910b
@pytest.mark.parametrize("b_rows", [25_599, 25_600])
def test_the_right_indptr_stays_on_chip_if_it_fits(chip, rng, b_rows):
    a, b = random_rows(rng, [500] * 100, b_rows), random_rows(rng, rng.random(b_rows) < 0.1, 9)
    a[1][-1] = b_rows - 1
    compare_topk_product(chip, a, b, 9, 2)


@on_950
def test_heavy_rows_go_in_slabs(chip, rng):
    a, b = random_rows(rng, [1, *[42] * 16], 40), random_rows(rng, [100] * 40, 30)
    with launches() as names:
        compare_topk_product(chip, a, b, 30, 3)
    assert names["spgemm_expand"] == 2


def test_a_product_is_not_held(chip, rng):
    a, b = random_rows(rng, [8] * 150, 150), random_rows(rng, [60] * 150, 10**5)
    operands, pool = (upload(chip, a), upload(chip, b)), sp.memory_pool()
    pool.free_all_blocks()
    pool.set_limit(pool.total_bytes() + 2 * sum(array.nbytes for array in (*a, *b)))
    try:
        assert len(fused.topk_spgemm(chip, *operands, 10**5, 2, NONE)[2]) == 300
        fused.masked_spgemm(chip, *operands, 10**5, operands[0][:2], False)
    finally:
        pool.set_limit(None)


@pytest.mark.parametrize("victim", range(4), ids=["a.indptr", "a.indices", "b.indices", "mask"])
def test_corrupt_operands_of_a_long_row_raise(chip, rng, victim):
    a, b = random_rows(rng, [2, 130, 3], 40), random_rows(rng, [100] * 40, 13_000)
    mask = np.array([0, 1, 3, 4], "i"), np.array([5, 1, 9, 2], "i")
    (*a[:2], b[1], mask[0])[victim][2] = 2**31 - 1
    operands = upload(chip, a), upload(chip, b), 13_000
    with pytest.raises(ValueError, match=r"indptr|out of range"):
        if victim % 2:
            fused.masked_spgemm(chip, *operands, upload(chip, mask), False)
        else:
            fused.topk_spgemm(chip, *operands, 2, NONE)


def test_softmax_over_the_whole_range(chip, rng):
    data = np.float32([*np.linspace(-110, 0, 4500), 1, np.nan, -np.inf, 5, np.inf, 2, -np.inf])
    indptr = np.int32([0, 4500, 4502, 4504, 4504, 4506, 4507])
    powers = np.exp(data[:4500].astype(float))
    want = [*powers / powers.sum(), np.nan, np.nan, 0, 1, np.nan, np.nan, np.nan]
    found = chip.to_host(fused.softmax(chip, *upload(chip, (indptr, data))))
    np.testing.assert_allclose(found, want, 5e-7, 2e-45)


@pytest.mark.parametrize("dtype", "fd")
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("stored", [74, 76, 100])
def test_moments_take_two_passes_only_where_one_would_cancel(simulator, rng, stored, axis, dtype):
    dense = np.where(rng.random((40, 100)) < 0.2, rng.normal(size=(40, 100)), 0).astype(dtype)
    dense[7] = (1e6 + whole_numbers(rng, 100, dtype)) * (np.arange(100) < stored)
    matrix = sp.csr_array(dense if axis else dense.T)
    with launches() as names:
        mean, variance = sp.ops.mean_var(matrix, axis)
    assert ("moments" in names) == (stored > 75)
    np.testing.assert_allclose(mean.get(), dense.mean(1, float), 1e-6, 1e-7)
    np.testing.assert_allclose(variance.get(), dense.var(1, float), 1e-5)


@pytest.mark.parametrize("full", [[], [3, -1]], ids=["one pass", "two"])
@pytest.mark.parametrize("columns", [1984, 1985, 2048, 2049, 6500])
def test_column_moments_in_one_panel_or_several(simulator, rng, columns, full):
    dense = whole_numbers(rng, (19, columns), "f") * (rng.random((19, columns)) < 0.3)
    dense[1:, full] += 1e6
    dense[0, full[:1]] += 1e6
    with launches() as names:
        mean, variance = sp.ops.mean_var(sp.csr_array(dense), 0, ddof=1)
    assert names["moments"] == bool(full) and "expand_indptr" not in names
    dense = dense.astype(float)
    np.testing.assert_allclose(mean.get(), dense.mean(0), 1e-6)
    np.testing.assert_allclose(variance.get(), dense.var(0, ddof=1), 1e-5)


@on_910b
@pytest.mark.parametrize("rows", [256, 257])
def test_a_dense_product_goes_in_slabs(chip, rng, rows):
    columns = 2**16
    a, b = random_rows(rng, [1] * rows, 3, "?"), random_rows(rng, [1, 1, 1], columns, "?")
    out = chip.empty(rows * columns, "?")
    with launches() as names:
        fused.dense_spgemm(chip, upload(chip, a), upload(chip, b), columns, out)
    assert names["spgemm_plan"] == rows - 255
    want = (np.arange(rows) * columns + b[1][a[1]])[a[2] & b[2][a[1]]]
    np.testing.assert_array_equal(chip.to_host(out).nonzero()[0], want)
