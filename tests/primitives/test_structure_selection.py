import numpy as np
import pytest
from primitives.random_matrices import any_bits, assert_equal, cases, rows_of, run

from npsparse._primitives import structure
from primitives import random_matrices as make

WIDE = 2 * 10**9


def test_keep_entries(device, rng):
    for matrix, _ in cases(rng, device):
        want = make.take_entries(matrix, np.flatnonzero(matrix[2] != 0))
        assert_equal(run(device, structure.keep_entries, matrix, None), want)
        mask = rng.random(len(matrix[1])) < rng.choice([0.01, 0.5, 1])
        want = make.take_entries(matrix, np.flatnonzero(mask))
        assert_equal(run(device, structure.keep_entries, matrix, mask), want)


def test_negative_zero_is_dropped_and_nan_is_kept(device):
    matrix = np.array([0, 3]), np.arange(3), np.array([-0.0, np.nan, 5e-324])
    assert run(device, structure.keep_entries, matrix, None)[1].tolist() == [1, 2]


def ranges(starts, lengths):
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


def picked_rows(matrix, rows):
    indptr, indices, data = matrix
    lengths = np.diff(indptr)[rows]
    at = ranges(indptr[rows], lengths)
    return np.concatenate([[0], np.cumsum(lengths)]).astype(indptr.dtype), indices[at], data[at]


def picked_columns(matrix, chosen):
    order = np.argsort(chosen, kind="stable")
    first, past = (np.searchsorted(chosen[order], matrix[1], side) for side in ("left", "right"))
    indptr, _, data = make.take_entries(matrix, np.repeat(np.arange(len(first)), past - first))
    return indptr, order[ranges(first, past - first)].astype(indptr.dtype), data


def random_choice(rng, size):
    count = rng.choice([0, size // 50 + 1, size, 2 * size]) if size else 0
    return rng.integers(0, max(size, 1), count).astype(rng.choice(make.INDEX_DTYPES))


def random_range(rng, size):
    ends = [None if rng.random() < 0.5 else int(end) for end in rng.integers(0, size + 1, 2)]
    return range(size)[slice(*ends, int(rng.choice([1, 1, 2, 5, -1, -3])))]


def test_select_rows(device, rng):
    for matrix, _ in cases(rng, device, any_bits):
        rows = random_choice(rng, len(matrix[0]) - 1)
        got = run(device, structure.select_rows, matrix, rows)
        assert_equal(got, picked_rows(matrix, rows), bits=True)


def test_select_columns_by_table_and_by_search(device, rng):
    for matrix, columns in cases(rng, device, any_bits):
        chosen = random_choice(rng, columns)
        for width in (columns, WIDE):
            got = run(device, structure.select_columns, matrix, width, chosen)
            assert_equal(got, picked_columns(matrix, chosen), bits=True)


@pytest.mark.parametrize("share", [0.01, 0.5, 1])
def test_select_columns_that_do_not_repeat(rng, share):
    for matrix, columns in cases(rng, "cpu", any_bits):
        chosen = rng.permutation(columns)[: int(share * columns)]
        got = run("cpu", structure.select_columns, matrix, columns, chosen)
        assert_equal(got, picked_columns(matrix, chosen), bits=True)


@pytest.mark.parametrize("profile", make.PROFILES)
def test_slice_of_few_columns_among_many(rng, profile):
    matrix = make.random_matrix(rng, 40_000, profile, 900, "f8", np.int32, any_bits)
    got = run("cpu", structure.slice_block, matrix, 900, range(len(matrix[0]) - 1), range(5, 9))
    assert_equal(got, picked_columns(matrix, np.arange(5, 9)), bits=True)


def test_slice_block(device, rng):
    for matrix, width in cases(rng, device, any_bits):
        height = len(matrix[0]) - 1
        for rows in (range(height), random_range(rng, height)):
            columns = random_range(rng, width)
            want = picked_columns(picked_rows(matrix, np.array(rows, int)), np.array(columns, int))
            assert_equal(
                run(device, structure.slice_block, matrix, width, rows, columns), want, bits=True
            )


def test_slices_of_a_very_wide_matrix(device):
    matrix = np.array([0, 1, 2], np.int32), np.array([5, WIDE - 1], np.int32), np.ones(2)
    got = run(device, structure.slice_block, matrix, WIDE, range(2), range(WIDE)[1:])
    assert got[1].tolist() == [4, WIDE - 2]
    got = run(device, structure.slice_block, matrix, 2**40, range(2), range(2**40)[::-1])
    assert got[1].tolist() == [2**40 - 6, 2**40 - WIDE]


@pytest.mark.parametrize("index", [-1, 3])
def test_a_stored_index_outside_the_shape_is_not_dropped_silently(device, index):
    matrix = np.array([0, 2]), np.array([1, index]), np.ones(2)
    with pytest.raises(ValueError, match="stored index"):
        run(device, structure.slice_block, matrix, 3, range(1), range(1, 2))
    with pytest.raises(ValueError, match="stored index"):
        run(device, structure.select_columns, matrix, 3, np.array([1]))


def test_find_entries(device, rng):
    for matrix, columns in cases(rng, device):
        indptr, indices, _ = make.sorted_matrix(matrix)
        rows = random_choice(rng, len(indptr) - 1)
        at = rng.integers(0, columns, len(rows))
        flat, wanted = rows_of(indptr) * columns + indices, rows.astype(int) * columns + at
        want = np.where(np.isin(wanted, flat), np.searchsorted(flat, wanted), -1)
        got = run(device, structure.find_entries, indptr, indices, rows, at)
        assert_equal(got, want.astype(indptr.dtype))


@pytest.mark.parametrize("position", [-1, 2, 2**32])
def test_a_position_outside_the_shape_is_an_index_error(device, position):
    matrix = np.array([0, 1, 2], np.int32), np.array([1, 0], np.int32), np.ones(2)
    listed = np.array([0, position])
    for primitive, *arguments in (
        (structure.select_rows, matrix, listed),
        (structure.select_columns, matrix, 2, listed),
        (structure.slice_block, matrix, 2, range(position, position + 1), range(2)),
        (structure.find_entries, *matrix[:2], listed, listed),
    ):
        with pytest.raises(IndexError):
            run(device, primitive, *arguments)


def test_a_selection_past_two_to_the_31_entries_is_sized_without_wrapping():
    size = 2**21
    matrix = np.array([0, size], np.int32), np.zeros(size, np.int32), np.zeros(size)
    repeats = np.zeros(size, np.int32)
    for primitive, *arguments in (
        (structure.select_rows, matrix, repeats),
        (structure.select_columns, matrix, 1, repeats),
    ):
        with pytest.raises(MemoryError, match=str(8 * size * size)):
            run("cpu", primitive, *arguments)
