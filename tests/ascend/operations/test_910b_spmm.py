"""The 910B's sparse times dense product, on both sides of each size at which it changes path."""

import numpy as np
import pytest

import npsparse as sp
from npsparse._cli.selftest._matrices import (
    RINGS,
    assert_same,
    random_rows,
    row_of_each,
    upload,
    whole_numbers,
    widened,
)
from npsparse._primitives import products

pytestmark = pytest.mark.parametrize("simulator", ["sim:910b"], indirect=True)

NEVER_CUT = 1024


def compare(chip, a, x):
    """Check a @ x against sums in stored order, and return its profile."""
    want = np.zeros((len(a[0]) - 1, x.shape[1]), widened(x).dtype)
    np.add.at(want, row_of_each(a[0]), widened(a[2])[:, None] * widened(x)[a[1]])
    left, right = upload(chip, a), chip.asarray(x.ravel())
    with sp.profile() as record:
        got = products.spmm(chip, left, len(x), right, x.shape[1])
    assert_same(chip, (got,), (want.astype(x.dtype),))
    return record


@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("dtype", RINGS, ids=str)
def test_cut_rows_in_every_dtype(chip, rng, dtype, index):
    a = random_rows(rng, [1500, 0, 3, 2500, 1100, *rng.integers(0, 5, 300), 1300], 30, dtype, index)
    compare(chip, a, whole_numbers(rng, (30, 3), dtype))


@pytest.mark.parametrize(
    ("dtype", "width"),
    [
        *(("f", width) for width in (2, 8, 9, 256, 257, 600)),
        *(("e", width) for width in (16, 17, 257)),
        *(("F", width) for width in (4, 5, 129)),
        *(("d", width) for width in (2, 4, 7, 64, 65, 128, 129)),
        *(("q", width) for width in (1, 128, 129)),
    ],
)
def test_every_band_and_padding(chip, rng, dtype, width):
    a = random_rows(rng, [0, 1, 0, 0, 70, *rng.integers(0, 4, 40), NEVER_CUT + 80], 20, dtype)
    compare(chip, a, whole_numbers(rng, (20, width), dtype))


@pytest.mark.parametrize("width", [8, 11, 300])
@pytest.mark.parametrize(
    "columns",
    [[0, 1, 2, 3], [1, 4, 7, 10, 11], [3, 9, 10, 20], [5, 5, 5], [9, 6, 3, 0], [0, 2, 4, 4, 6, 29]],
    ids=["adjacent", "one step", "pairs", "equal", "falling", "mixed"],
)
def test_lines_that_share_a_copy(chip, rng, columns, width):
    indptr, indices, data = random_rows(rng, [len(columns)] * 3, 30)
    indices[:] = np.tile(columns, 3)
    x = rng.random((30, width), np.float32)
    compare(chip, (indptr, indices, data), x)
    indices[len(columns) - 1] = 30
    products.spmm(chip, upload(chip, (indptr, indices, data)), 30, chip.asarray(x.ravel()), width)
    with pytest.raises(ValueError, match="out of range"):
        chip.synchronize()


def test_rising_columns_are_modelled_as_quicker_than_falling_ones(chip, rng):
    indptr, indices, data = random_rows(rng, [1000], 10**4)
    x, indices = whole_numbers(rng, (10**4, 8), "f"), np.sort(indices)
    rising, falling = (
        compare(chip, (indptr, order, data), x) for order in (indices, indices[::-1])
    )
    assert rising.kernels[0].estimate.typical < 0.8 * falling.kernels[0].estimate.typical


@pytest.mark.parametrize("length", [NEVER_CUT, NEVER_CUT + 1])
def test_only_a_long_row_is_cut(chip, rng, length):
    a = random_rows(rng, [length], 50)
    record = compare(chip, a, whole_numbers(rng, (50, 16), "f"))
    assert ("spmm_long_rows" in [kernel.name for kernel in record.kernels]) == (length > NEVER_CUT)


def test_rows_that_are_not_cut_are_summed_in_stored_order(chip, rng):
    a = random_rows(rng, [NEVER_CUT, 5, NEVER_CUT, NEVER_CUT], 50)
    compare(chip, a, rng.random((50, 16), np.float32))


def test_a_row_with_half_the_entries_is_shared(chip, rng):
    a = random_rows(rng, [*[10] * 1000, 20_000, *[10] * 1000], 500)
    counts = compare(chip, a, whole_numbers(rng, (500, 16), "f")).kernels[0].counts
    assert counts.busiest_core_work < 1.5 * counts.mean_core_work


def test_doubles_keep_their_precision_and_their_special_values(chip, rng):
    indptr, indices, _ = random_rows(rng, rng.integers(0, 3, 300), 40)
    data, x = rng.normal(size=len(indices)), rng.normal(size=(40, 5))
    x[:5, 2] = np.inf, np.nan, 5e-324, -0.0, 1e308
    with np.errstate(all="ignore"):
        compare(chip, (indptr, indices, data), x)


@pytest.mark.parametrize("dtype", "fdq")
@pytest.mark.parametrize("which", [0, 1], ids=["indptr", "indices"])
def test_a_bad_index_in_or_beside_a_cut_row_raises(chip, rng, which, dtype):
    x = chip.asarray(whole_numbers(rng, 60, dtype))
    for at, bad in zip(
        [1, 2, 2] if which == 0 else [4, 900, 2002], [-1, 2, 2**31 - 1], strict=True
    ):
        a = random_rows(rng, [3, 2000, 3], 30, dtype)
        a[which][at] = 30 if which and bad == 2 else bad
        products.spmm(chip, upload(chip, a), 30, x, 2)
        with pytest.raises(ValueError, match="out of range" if which else "indptr"):
            chip.synchronize()
