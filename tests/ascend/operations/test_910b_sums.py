"""The 910B's products with a vector, sums and float64, on both sides of each change of path."""

import pickle

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import npsparse as sp
from npsparse._cli.selftest._matrices import random_rows, row_of_each, upload, whole_numbers
from npsparse._cli.selftest.sums import compare_sums
from npsparse._primitives import products, structure
from npsparse._runtime.dtypes import bfloat16

pytestmark = pytest.mark.parametrize("simulator", ["sim:910b"], indirect=True)

TILE = {"f": 4032, "d": 2048, "F": 2048}
WINDOW = {"f": 28_672, "d": 14_336, "F": 14_336}
PANEL, MOST_PANELS = 1984, 2047


def launched(run, *operands):
    with sp.profile() as record:
        run(*operands)
    return {kernel.name: kernel.counts for kernel in record.kernels}


def spmv(chip, matrix, x):
    return chip.to_host(products.spmm(chip, upload(chip, matrix), len(x), chip.asarray(x), 1))


@pytest.mark.parametrize("dtype", "fdF")
def test_rows_of_every_length(chip, rng, dtype):
    tile = TILE[dtype]
    lengths = [0, 8, 9, 32, 33, 129, 130, tile, 0, tile + 1, 2 * tile, 1, *[0] * 1023, 5, 0]
    compare_sums(chip, rng, random_rows(rng, lengths, 50, dtype), 50)


@pytest.mark.parametrize("dtype", [np.float16, bfloat16()], ids=str)
@pytest.mark.parametrize("index", [np.int32, np.int64])
def test_16_bit_floats_and_both_index_types(chip, rng, dtype, index):
    compare_sums(chip, rng, random_rows(rng, [4100, 3, 0, 40], 29_000, dtype, index), 29_000)


@pytest.mark.parametrize("dtype", "fF")
@pytest.mark.parametrize("beyond", [0, 1])
def test_columns_are_arranged_once_x_outgrows_a_window(chip, rng, dtype, beyond):
    columns = WINDOW[dtype] + beyond
    matrix = random_rows(rng, [3] * 1400, columns, dtype)
    matrix[1][[0, 1]] = 0, columns - 1
    compare_sums(chip, rng, matrix, columns)
    assert ("arrange_columns" in launched(spmv, chip, matrix, np.ones(columns, dtype))) == beyond


def test_narrow_and_scattered_tiles_share_a_core(chip, rng):
    tiles, columns = 100, 100_000
    indptr, indices, data = random_rows(rng, [2048] * 2 * tiles, columns)
    for tile in np.flatnonzero(rng.random(tiles) < 0.8):
        span = rng.choice([1, 500, WINDOW["f"], WINDOW["f"] + 1])
        own = indices[4096 * tile :][:4096]
        own[:] = rng.integers(span, size=4096)
        own[:2] = 0, span - 1
        own += rng.integers(columns - span)
    x = whole_numbers(rng, columns, "f")
    assert_array_equal(
        spmv(chip, (indptr, indices, data), x), (data * x[indices]).reshape(-1, 2048).sum(1)
    )


@pytest.mark.parametrize(("entries", "by_scalar_code"), [(63, True), (64, False)])
def test_few_entries_do_not_fetch_windows(chip, rng, entries, by_scalar_code):
    columns = 4 * WINDOW["f"]
    matrix = random_rows(rng, [entries], columns)
    compare_sums(chip, rng, matrix, columns)
    counts = launched(spmv, chip, matrix, np.ones(columns, "f"))["look_up"]
    assert (counts.scalar_bytes >= 4 * entries) == by_scalar_code


@pytest.mark.parametrize("columns", [1, PANEL, PANEL + 1, 4000, 20_000, 200_000])
def test_keys_that_repeat_or_do_not_in_one_panel_or_many(chip, rng, columns):
    compare_sums(chip, rng, random_rows(rng, [7] * 1800, columns), columns)


@pytest.mark.parametrize("beyond", [0, 1])
def test_keys_are_sorted_only_beyond_the_last_panel(chip, beyond):
    size = PANEL * MOST_PANELS + beyond
    keys = chip.asarray(np.array([size - 1, 0, size - 1], np.int32))
    with sp.profile() as record:
        counts = chip.to_host(structure.scatter_reduce(chip, "add", keys, None, size))
    assert (counts[0], counts[-1], counts.sum()) == (1, 2, 3)
    assert ("sum_panels" in [kernel.name for kernel in record.kernels]) != beyond


@pytest.mark.parametrize("operation", ["maximum", "minimum", "fmax", "fmin"])
def test_extremes_across_tiles(chip, rng, operation):
    indptr, keys, _ = random_rows(rng, [1, 1, 1, 0, 2, 9000, *[3] * 900], 5000)
    data = rng.standard_normal(len(keys), np.float32)
    data[[0, 1, 2, 3, 5000]] = -np.inf, np.inf, np.nan, np.nan, np.nan
    on_indptr, on_keys, on_data = upload(chip, (indptr, keys, data))
    for lines, got in (
        (row_of_each(indptr), structure.reduce_segments(chip, operation, on_indptr, on_data)),
        (keys, structure.scatter_reduce(chip, operation, on_keys, on_data, 5000)),
    ):
        want = np.zeros(len(got), np.float32)
        want[lines] = data
        with np.errstate(invalid="ignore"):
            getattr(np, operation).at(want, lines, data)
        assert_array_equal(chip.to_host(got), want)


@pytest.mark.parametrize("dtype", "fd")
def test_huge_and_infinite_terms_stay_in_their_lines(chip, rng, dtype):
    indptr, indices, _ = random_rows(rng, rng.integers(0, 200, 50), 300)
    data = rng.uniform(1, 2, len(indices)).astype(dtype)
    data[rng.integers(len(data), size=9)] = [np.inf, np.nan, 1e30] * 3
    host = scipy.sparse.csr_array((data, indices, indptr), (50, 300))
    a, x, z = sp.csr_array(host), rng.uniform(1, 2, 300).astype(dtype), np.ones(50, dtype)
    for compute in (lambda m: m @ x, lambda m: m.T @ z, lambda m: m.sum(0), lambda m: m.sum(1)):
        assert_allclose(compute(a).get(), compute(host), rtol=20 * np.finfo(dtype).eps)


@pytest.mark.parametrize(("dtype", "longest"), [("f", 32), ("F", 32), ("d", 8)])
def test_short_rows_are_added_in_stored_order(chip, rng, dtype, longest):
    indptr, indices, _ = random_rows(rng, [*range(longest + 1)] * 4, 9)
    data = (rng.standard_normal(len(indices)) * (1 + 1j if dtype == "F" else 1)).astype(dtype)
    x = rng.standard_normal(9).astype(dtype)
    want = np.zeros(len(indptr) - 1, dtype)
    np.add.at(want, row_of_each(indptr), data * x[indices])
    assert_array_equal(spmv(chip, (indptr, indices, data), x), want)


@pytest.mark.parametrize("length", [77, 20_000])
def test_equal_rows_give_equal_bits(chip, rng, length):
    row = rng.standard_normal(length, np.float32)
    data = np.concatenate([row, row[:5], row])
    matrix = np.cumsum([0, length, 5, length]), np.zeros(len(data), int), data
    first, _, last = spmv(chip, matrix, np.ones(1, "f"))
    assert first == last == pytest.approx(row.sum(dtype="d"), abs=1e-4)


@pytest.mark.parametrize("hub", ["row", "column"])
def test_a_hub_spreads_over_the_cores(chip, rng, hub):
    size = 48 * 4096
    indptr, indices, data = random_rows(rng, [16] * (size // 16), 6000)
    if hub == "row":
        indptr = indptr[(indptr <= size // 4) | (indptr >= 3 * size // 4)]
    else:
        indices[::2] = 17
    a = sp.csr_array((data, indices, indptr), (len(indptr) - 1, 6000))
    for m in (a, a.T):
        counts = launched(m.dot, sp.asarray(np.ones(m.shape[1], "f"))).values()
        assert sum(c.busiest_core_work for c in counts) <= 2 * sum(c.mean_core_work for c in counts)


CALLS = {
    "spmv": lambda d, a, n: products.spmm(d, a, n, d.zeros(n, a[2].dtype), 1),
    "transposed": lambda d, a, n: products.spmm_transposed(
        d, a, n, d.zeros(len(a[0]) - 1, a[2].dtype), 1
    ),
    "row sums": lambda d, a, n: structure.reduce_segments(d, "add", a[0], a[2]),
    "column sums": lambda d, a, n: structure.scatter_reduce(d, "add", a[1], a[2], n),
}


@pytest.mark.parametrize("call", ["spmv", "transposed", "column sums"])
@pytest.mark.parametrize(("columns", "rows"), [(PANEL, 900), (40_000, 900), (200_000, 2)])
def test_corrupt_columns(chip, rng, call, columns, rows):
    for index, wrong in [
        ("i", -1),
        ("i", columns),
        ("i", -(2**31)),
        ("i", 2**31 - 1),
        ("l", 2**32),
    ]:
        matrix = random_rows(rng, [10] * rows, columns, "f", index)
        matrix[1][rng.integers(10 * rows)] = wrong
        with pytest.raises(ValueError, match="out of range"):
            chip.to_host(CALLS[call](chip, upload(chip, matrix), columns))


@pytest.mark.parametrize("call", ["spmv", "transposed", "row sums"])
def test_corrupt_indptr(chip, rng, call):
    lengths = [*[3] * 1500, 9000, *[3] * 1500]
    for at in (0, 1, 1024, 1500, 1501, 3000, 3001):
        for wrong in (-1, -(2**31), 2**31 - 1, 18_001, 0 if at > 1 else 18_000):
            matrix = random_rows(rng, lengths, 9)
            matrix[0][at] = wrong
            with pytest.raises(ValueError, match="indptr"):
                chip.to_host(CALLS[call](chip, upload(chip, matrix), 9))


def test_a_corrupt_arrangement_stays_within_its_buffers(chip, rng):
    a, x = upload(chip, random_rows(rng, [90] * 100, 70_000)), chip.zeros(70_000, "f")
    good = chip.to_host(products.arrange_columns(chip, a, 70_000))
    with pytest.raises(ValueError, match="other operands"):
        products.spmv_arranged(chip, a, chip.asarray(good[1:]), x)
    entries = good.copy()
    entries[: 6 * 4096] = rng.integers(-(2**31), 2**31, 6 * 4096)
    assert not chip.to_host(products.spmv_arranged(chip, a, chip.asarray(entries), x)).any()
    good[6 * 4096] = -1
    with pytest.raises(ValueError, match="out of range"):
        chip.to_host(products.spmv_arranged(chip, a, chip.asarray(good), x))


def test_a_solver_arranges_its_matrix_once(chip):
    n = 29_000
    host = scipy.sparse.diags([1.0, 4, 1], [-n + 9, 0, n - 9], (n, n), "csr", np.float32)
    a, b = sp.csr_array(host), np.arange(n, dtype="f")
    with sp.profile() as record:
        x, info = sp.linalg.cg(a, b)
    names = [kernel.name for kernel in record.kernels]
    assert (info, names.count("arrange_columns")) == (0, 1)
    assert names.count("spmv") > 1
    assert_allclose(host @ x.get(), b, atol=1)


@pytest.mark.parametrize("dtype", "fF")
@pytest.mark.parametrize("span", [100, 70_000])
def test_an_arrangement_does_not_hide_an_edit(chip, rng, dtype, span):
    indptr, indices, data = matrix = random_rows(rng, [90] * 100, span, dtype)
    arrangement = products.arrange_columns(chip, upload(chip, matrix), 70_000)
    x = np.arange(70_000).astype(dtype)

    def product():
        a = upload(chip, (indptr, indices, data))
        return chip.to_host(products.spmv_arranged(chip, a, arrangement, chip.asarray(x)))

    indices[[0, 5000]], data[[0, 5000]] = (69_999, 150), 1
    assert_array_equal(product(), (data * x[indices]).reshape(100, 90).sum(1))
    indices[-1] = 70_000
    with pytest.raises(ValueError, match="out of range"):
        product()


def test_a_pickled_operator_arranges_its_matrix_again(chip):
    n = 29_000
    a = sp.csc_array((np.ones(99, "f"), (np.arange(99) * 292, np.zeros(99, int))), (n, 1))
    adjoint, x = sp.linalg.aslinearoperator(a).H, sp.asarray(np.arange(n, dtype="f"))
    assert adjoint.matvec(x).get() == 292 * 99 * 49
    assert "arrange_columns" not in launched(adjoint.matvec, x)
    assert "arrange_columns" in launched(pickle.loads(pickle.dumps(adjoint)).matvec, x)


def awkward_doubles(rng, size):
    edges = [0, np.inf, np.nan, 5e-324, 2.0**-1022, 1.7e308, 1, 2.0**-150, 2.0**-126, 3.4028235e38]
    kinds = [
        rng.standard_normal(size) * 2.0 ** rng.integers(-40, 40, size),
        rng.integers(-5, 5, size) * rng.choice([1, 2.0**-52, 2.0**-53, 2.0**-24], size),
        1 + rng.standard_normal(size) * 2.0 ** -rng.integers(0, 60, size),
        rng.integers(0, 2**64, size, np.uint64).view("d"),
        rng.standard_normal(size) * 2.0 ** rng.choice([-1020, -1008, -511, -140, 511, 1021], size),
        rng.choice(edges, size),
    ]
    return np.choose(rng.integers(len(kinds), size=size), kinds) * rng.choice([-1, 1], size)


def assert_same_bits(got, want):
    assert_array_equal(got.get(), want, strict=True)
    numbers = ~np.isnan(want)
    assert_array_equal(np.signbit(got.get()[numbers]), np.signbit(want[numbers]))


@pytest.mark.parametrize("size", [15, 16, 1039, 1040, 60_000])
def test_float64_lines_equal_the_hardware(simulator, rng, size):
    with np.errstate(all="ignore"):
        a, b = awkward_doubles(rng, size), awkward_doubles(rng, size)
        x, y = sp.asarray(a), sp.asarray(b)
        for compute in (np.add, np.subtract, np.multiply):
            assert_same_bits(compute(x, y), compute(a, b))
        for compute in (np.negative, np.abs, lambda v: 0.1 - v, lambda v: v.astype("f")):
            assert_same_bits(compute(x), compute(a))


@pytest.mark.parametrize(
    ("source", "result"),
    [*zip("fefiiq", "dfefqi", strict=True), ("f", bfloat16()), (bfloat16(), "f")],
    ids=str,
)
@pytest.mark.parametrize("size", [15, 16, 5001])
def test_casts_of_lines(simulator, rng, source, result, size):
    values = rng.integers(0, 256, size * np.dtype(source).itemsize, np.uint8).view(source)
    on_device = sp.asarray(values)
    (counts,) = launched(on_device.astype, result).values()
    assert (counts.scalar_bytes == 0) == (size >= 16)
    with np.errstate(all="ignore"):
        assert_array_equal(
            on_device.astype(result).get().astype("d"), values.astype(result).astype("d")
        )


@pytest.mark.parametrize("dtype", "efdF")
@pytest.mark.parametrize("size", [32, 33, 2048, 2049, 4032, 4033])
def test_dot_products_and_totals(simulator, rng, dtype, size):
    a, b = whole_numbers(rng, (2, size), dtype)
    x, y = sp.asarray(a), sp.asarray(b)
    assert (x @ y, x @ x, np.vdot(x, x), (-x).sum()) == (a @ b, a @ a, np.vdot(a, a), -a.sum())
