import numpy as np
import pytest
from primitives.random_matrices import any_bits, assert_equal, cases, rows_of, run

from npsparse._primitives import structure
from primitives import random_matrices as make


def test_inspect_reports_order_and_bounds(device, rng):
    for matrix, columns in cases(rng, device):
        for indptr, indices, _ in (matrix, make.sorted_matrix(matrix), make.canonical(matrix)):
            base = int(rng.integers(2))
            limit = columns - int(rng.integers(2))
            steps = np.diff(indices)[np.diff(rows_of(indptr)) == 0]
            found = run(device, structure.inspect, indptr + base, indices + base, limit, base)
            flaws = (indices >= limit).any(), (steps < 0).any(), (steps == 0).any()
            assert found == (False, base, base + len(indices), *flaws)


@pytest.mark.parametrize("index", make.INDEX_DTYPES)
def test_inspect_describes_a_broken_pattern(device, index):
    def inspect(indptr, indices, columns=5):
        arrays = np.array(indptr, index), np.array(indices, index)
        return run(device, structure.inspect, *arrays, columns)

    assert inspect([1, 2, 3], [9, 1, 0, 9]) == (False, 1, 3, False, False, False)
    for indptr in ([0, 2, 1, 3], [0, 4], [-1, 3], [0, np.iinfo(index).max, 3]):
        assert inspect(indptr, [0, 1, 2])[:3] == (True, indptr[0], indptr[-1])
    assert inspect([0, 1], [np.iinfo(index).min], 2**62).bad_index
    assert not inspect([0, 1], [2**31 - 1], 2**62).bad_index


def test_expand_indptr(device, rng):
    for (indptr, indices, _), _ in cases(rng, device):
        got = run(device, structure.expand_indptr, indptr, len(indices))
        assert_equal(got, rows_of(indptr).astype(indptr.dtype))


def grouped(keys, indices, data, rows):
    order = np.argsort(keys, kind="stable")
    return make.indptr_of(keys, rows, keys.dtype), indices[order].astype(keys.dtype), data[order]


def test_bucket_and_transpose_are_stable(device, rng):
    for (indptr, keys, data), columns in cases(rng, device, any_bits):
        rows = rows_of(indptr).astype(keys.dtype)
        want = grouped(keys, rows, data, columns)
        assert_equal(run(device, structure.bucket, keys, rows, data, columns), want, bits=True)
        got = run(device, structure.transpose, (indptr, keys, data), columns)
        assert_equal(got, want, bits=True)


@pytest.mark.parametrize("columns", [5_000, 70_001, 3_000_000])
@pytest.mark.parametrize("profile", ["mixed", "banded"])
@pytest.mark.parametrize("entries", [100_000, 360_000], ids=["in cache", "past it"])
def test_transpose_of_scattered_and_of_banded_keys(rng, entries, profile, columns):
    indptr, keys, data = make.random_matrix(
        rng, entries, profile, columns, "f8", np.int32, any_bits
    )
    got = run("cpu", structure.transpose, (indptr, keys, data), columns)
    want = grouped(keys, rows_of(indptr), data, columns)
    assert_equal(got, want, bits=True)
    got = run("cpu", structure.bucket, keys, rows_of(indptr).astype(np.int32), data, columns)
    assert_equal(got, want, bits=True)
    for bad in (-1, columns):
        keys[77_777] = bad
        with pytest.raises(ValueError, match="out of range"):
            run("cpu", structure.transpose, (indptr, keys, data), columns)


def test_bucket_takes_the_wider_index_dtype(device):
    keys, indices = np.array([1, 0], np.int32), np.array([2**40, 3])
    got = run(device, structure.bucket, keys, indices, np.array([1.0, 2.0]), 2)
    assert_equal(got, (np.array([0, 1, 2]), np.array([3, 2**40]), np.array([2.0, 1.0])))


def test_sum_duplicates(device, rng):
    for matrix, _ in cases(rng, device):
        for given in (matrix, make.sorted_matrix(matrix)):
            starts = make.run_starts(given)
            pattern = make.take_entries(given, np.flatnonzero(starts))[:2]
            sums = make.add_at(starts.sum(), np.cumsum(starts) - 1, given[2])
            assert_equal(run(device, structure.sum_duplicates, given), (*pattern, sums))


def test_lone_values_keep_their_bits(device, rng):
    for matrix, columns in cases(rng, device, any_bits, widest=60):
        matrix = make.canonical(matrix)
        rows = rows_of(matrix[0])
        shuffled = make.take_entries(matrix, np.lexsort((rng.random(len(rows)), rows)))
        assert_equal(run(device, structure.sum_duplicates, shuffled), shuffled, bits=True)
        want = np.zeros((len(matrix[0]) - 1) * columns, matrix[2].dtype)
        out = np.ones_like(want)
        want[rows * columns + matrix[1]] = matrix[2]
        got = run(device, structure.to_dense, shuffled, columns, out, (columns, 1), returning=2)
        assert_equal(got, want, bits=True)


@pytest.mark.parametrize(
    ("stored", "dtype", "total"),
    [
        ([2048, 1, 1], np.float16, 2050),
        ([1e8, 1, -1e8], np.float32, 0),
        ([0.0, -0.0], np.float64, 0.0),
        ([-0.0, -0.0], np.float64, -0.0),
    ],
)
def test_duplicates_add_from_left_to_right(device, stored, dtype, total):
    matrix = np.array([0, len(stored)]), np.zeros(len(stored), np.int64), np.array(stored, dtype)
    want = np.array([total], dtype)
    assert_equal(run(device, structure.sum_duplicates, matrix)[2], want, bits=True)
    got = run(device, structure.to_dense, matrix, 1, np.ones(1, dtype), (1, 1), returning=2)
    assert_equal(got, want, bits=True)


def check_to_dense(device, rng, matrix, columns):
    indptr, indices, data = matrix
    rows, (padding, base, by_rows) = len(indptr) - 1, rng.integers(0, [3, 2, 2]).tolist()
    strides = (columns + padding, 1) if by_rows else (1, rows + padding)
    out = np.ones((rows + padding) * (columns + padding), data.dtype)
    want = out.copy()
    cells = np.add.outer(np.arange(rows) * strides[0], np.arange(columns) * strides[1]).ravel()
    want[cells] = make.add_at(rows * columns, rows_of(indptr) * columns + indices, data)
    based = indptr + base, indices + base, data
    got = run(device, structure.to_dense, based, columns, out, strides, base, returning=2)
    assert_equal(got, want)


def test_to_dense_leaves_padding_alone(device, rng):
    for matrix, columns in cases(rng, device, widest=30):
        check_to_dense(device, rng, matrix, columns)


def test_to_dense_of_rows_longer_than_the_cache(rng):
    for _ in range(6):
        matrix = make.random_matrix(rng, 20, "short", 50_000, np.float64, np.int32)
        check_to_dense("cpu", rng, matrix, 50_000)


def test_to_dense_refuses_a_short_out(device):
    matrix = np.array([0, 0, 1]), np.array([2]), np.ones(1)
    with pytest.raises(ValueError, match="out"):
        run(device, structure.to_dense, matrix, 3, np.ones(5), (3, 1))


def test_from_dense(device, rng):
    shapes = [(0, 3), (3, 0), (1, 1), (1, make.large(device)), (make.large(device) // 7, 7)]
    plans = [(shape, np.float32) for shape in shapes]
    plans += [(rng.integers(1, 20, 2).tolist(), dtype) for dtype in make.dtypes_of(device)]
    for (rows, columns), dtype in plans:
        index = np.dtype(rng.choice(make.INDEX_DTYPES))
        dense = make.values(rng, rows * columns, dtype)
        dense[rng.random(dense.size) < rng.choice([0, 0.99])] = 0
        at = np.flatnonzero(dense != 0)
        row, column = np.divmod(at, max(columns, 1))
        want = make.indptr_of(row, rows, index), column.astype(index), dense[at]
        assert_equal(run(device, structure.from_dense, dense, rows, columns, index), want)
