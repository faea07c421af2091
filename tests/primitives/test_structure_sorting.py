import numpy as np
import pytest
from primitives.random_matrices import any_bits, assert_equal, cases, run

from npsparse._primitives import structure
from npsparse._runtime.cpu import CPU
from primitives import random_matrices as make


def check_sort(device, matrix, base=0):
    indptr, indices, data = matrix
    got = run(device, structure.sort_segments, (indptr + base, indices, data), base, returning=0)
    assert_equal(got, (indptr + base, *make.sorted_matrix(matrix)[1:]), bits=True)


def test_sort_is_stable(device, rng):
    for matrix, _ in cases(rng, device, any_bits):
        check_sort(device, matrix, base=int(rng.integers(2)))


@pytest.mark.parametrize("index", make.INDEX_DTYPES)
def test_every_length_and_range_of_keys(instruction_set, rng, index):
    limits = np.iinfo(index)
    indptr = np.cumsum([0, *range(70), *range(70, 1200, 31), 1024, 1025, 5000, 3, 9]).astype(index)
    size = indptr[-1]
    ends = np.array([limits.min, limits.min + 1, limits.max - 1, limits.max], index)
    for keys in (
        rng.integers(-3, 3, size, index),
        rng.integers(0, 2**20, size, index),
        rng.integers(0, 2**31, size, index),
        rng.integers(limits.min, limits.max, size, index),
        rng.choice(ends, size),
        np.arange(size, dtype=index)[::-1],
        np.arange(size, dtype=index) ^ (rng.random(size) < 0.01),
    ):
        check_sort("cpu", (indptr, keys, np.arange(size)))


def test_one_long_segment_with_many_ties(rng):
    size = 200_000
    check_sort("cpu", (np.array([0, size]), rng.integers(0, 1000, size), np.arange(size)))


def test_a_broken_indptr_leaves_the_entries_as_they_were(rng):
    indptr, indices, data = make.random_matrix(rng, 90_000, "short", 99, np.float32, np.int32)
    indptr[-5] = 0
    before = indices.copy(), data.copy()
    with pytest.raises(ValueError, match="indptr"):
        structure.sort_segments(CPU, (indptr, indices, data))
    assert_equal((indices, data), before)
