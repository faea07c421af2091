"""A broken index raises ValueError. The simulator would raise RuntimeError for any stray access."""

import numpy as np
import pytest

from npsparse._cli.selftest._matrices import assert_same, random_rows, upload
from npsparse._cli.selftest.products import expected_product
from npsparse._primitives import products, structure

SIZE = 40
LENGTHS = [*[3] * (SIZE - 3), 0, 2200, 9]


def left_factor(chip, matrix, valid):
    products.spgemm(chip, matrix, valid, SIZE, False)


def right_factor(chip, matrix, valid):
    products.spgemm(chip, valid, matrix, SIZE, False)


def times_dense(chip, matrix, valid):
    products.spmm(chip, matrix, SIZE, chip.asarray(np.ones(2 * SIZE, np.float32)), 2)


def transposed_times_dense(chip, matrix, valid):
    products.spmm_transposed(chip, matrix, SIZE, chip.asarray(np.ones(SIZE, np.float32)), 1)


def to_dense(chip, matrix, valid):
    structure.to_dense(chip, matrix, SIZE, chip.empty(SIZE * SIZE, np.float32), (SIZE, 1))


def corrupted(rng, arrays, which, size):
    """Return copies with one element of arrays[which] outside [0, size)."""
    limits = np.iinfo(arrays[which].dtype)
    copies = [array.copy() for array in arrays]
    copies[which][rng.integers(len(copies[which]))] = rng.choice([-1, size, limits.min, limits.max])
    return tuple(copies)


def operands(rng, index):
    """Return a matrix with a long row, and one that reaches each of its rows."""
    valid = random_rows(rng, [2] * SIZE, SIZE, index=index)
    valid[1][:SIZE] = np.arange(SIZE)
    return random_rows(rng, LENGTHS, SIZE, index=index), valid


@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("which", [0, 1], ids=["indptr", "indices"])
@pytest.mark.parametrize(
    "operation", [left_factor, right_factor, times_dense, transposed_times_dense, to_dense]
)
def test_a_value_out_of_range_raises(chip, rng, operation, which, index):
    matrix, valid = operands(rng, index)
    for _ in range(6):
        broken = corrupted(rng, matrix, which, SIZE if which else len(matrix[1]) + 1)
        with pytest.raises(ValueError, match="out of range" if which else "indptr"):
            operation(chip, upload(chip, broken), upload(chip, valid))
            chip.synchronize()


@pytest.mark.parametrize("operation", [left_factor, right_factor, times_dense, to_dense])
def test_a_shuffled_indptr_raises(chip, rng, operation):
    matrix, valid = operands(rng, np.int32)
    for _ in range(6):
        matrix[0][1:-1] = rng.integers(0, len(matrix[1]), SIZE - 1)
        with pytest.raises(ValueError, match="indptr"):
            operation(chip, upload(chip, matrix), upload(chip, valid))
            chip.synchronize()


def test_a_broken_indptr_leaves_the_sort_undone(chip, rng):
    matrix, _ = operands(rng, np.int64)
    for _ in range(10):
        broken = upload(chip, corrupted(rng, matrix, 0, len(matrix[1]) + 1))
        structure.sort_segments(chip, broken)
        with pytest.raises(ValueError, match="indptr"):
            chip.synchronize()
        assert_same(chip, broken[1:], matrix[1:])


@pytest.mark.parametrize("which", [0, 1], ids=["indptr", "indices"])
def test_values_on_a_broken_pattern_stay_in_bounds(chip, rng, which):
    a, b = operands(rng, np.int32)
    pattern = expected_product(a, b, keep_zeros=True)[:2]
    for _ in range(10):
        broken = corrupted(rng, pattern, which, len(pattern[1]) + 1)
        products.spgemm_values(chip, upload(chip, a), upload(chip, b), upload(chip, broken), SIZE)
        with pytest.raises((ValueError, RuntimeError), match=r"indptr must|indices changed"):
            chip.synchronize()
