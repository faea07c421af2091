import numpy as np
import pytest
from primitives.random_matrices import any_bits, assert_equal, cases, rows_of, run

import npsparse as sp
from npsparse._primitives import products, structure
from npsparse._runtime.dtypes import accumulator, is_inexact
from primitives import random_matrices as make

REDUCTIONS = ["add", "maximum", "minimum", "fmax", "fmin"]


def pairs(rng, device, values):
    """Canonical matrices whose patterns are equal, overlap, or have nothing in common."""
    for matrix, _ in cases(rng, device, values):
        union = make.canonical(matrix)
        size, dtype = len(union[1]), union[2].dtype
        shared = rng.random(size) < rng.choice([0, 0.5, 0.98, 1])
        in_a = rng.random(size) < 0.5
        sides = []
        for held, data in ((shared | in_a, union[2]), (shared | ~in_a, values(rng, size, dtype))):
            spread = np.zeros(size, dtype)
            spread[held] = data[held]
            sides.append((make.take_entries((*union[:2], data), np.flatnonzero(held)), spread))
        yield union[:2], *zip(*sides, strict=True)


@pytest.mark.parametrize("operation", ["add", "subtract", "multiply"])
def test_merge(device, rng, operation):
    for pattern, operands, (a, b) in pairs(rng, device, make.values):
        is_xor = operation == "subtract" and a.dtype == bool
        data = a ^ b if is_xor else getattr(np, operation)(a, b)
        want = make.take_entries((*pattern, data), np.flatnonzero(data != 0))
        assert_equal(run(device, structure.merge, operation, *operands), want)


def test_merge_of_stencils(device, rng):
    rows = make.large(device) // 4
    indptr, starts = 3 * np.arange(rows + 1), np.arange(rows)[:, None]
    x, y = make.values(rng, 6 * rows, float).reshape(2, rows, 3)
    a, b = (
        (indptr, np.add(starts, [0, 2, 3]).ravel(), x.ravel()),
        (indptr, np.add(starts, [1, 2, 5]).ravel(), y.ravel()),
    )
    sums = np.column_stack([x[:, 0], y[:, 0], x[:, 1] + y[:, 1], x[:, 2], y[:, 2]]).ravel()
    union = 5 * np.arange(rows + 1), np.add(starts, [0, 1, 2, 3, 5]).ravel(), sums
    assert_equal(
        run(device, structure.merge, "add", a, b), make.take_entries(union, np.flatnonzero(sums))
    )


def test_infinity_times_an_absent_entry_is_nan(device):
    a = np.array([0, 2], np.int32), np.array([0, 1], np.int32), np.array([np.inf, 2])
    b = np.array([0, 1]), np.array([2]), np.array([np.nan])
    want = np.array([0, 2]), np.array([0, 2]), np.full(2, np.nan)
    assert_equal(run(device, structure.merge, "multiply", a, b), want)


def test_align(device, rng):
    for pattern, operands, spread in pairs(rng, device, any_bits):
        assert_equal(run(device, structure.align, *operands), (*pattern, *spread), bits=True)


def test_scale(device, rng):
    for matrix, columns in cases(rng, device, widest=10):
        indptr, indices, data = matrix
        rows = len(indptr) - 1
        strides = [(1, 0), (0, 1), (columns, 1), (1, rows), (0, 0)][rng.integers(5)]
        size = max(rows - 1, 0) * strides[0] + (columns - 1) * strides[1] + 1
        factors = make.values(rng, size, data.dtype)
        want = data * factors[rows_of(indptr) * strides[0] + indices * strides[1]]
        assert_equal(run(device, structure.scale, matrix, factors, *strides), want)


def values_with_nans(rng, size, dtype):
    data = make.values(rng, size, dtype)
    if is_inexact(data.dtype):
        data[rng.random(size) < 0.1] = np.nan
    return data


def reduced(operation, indptr, data):
    out = np.zeros(len(indptr) - 1, data.dtype)
    filled = np.flatnonzero(np.diff(indptr))
    wide = data.astype(accumulator(data.dtype))
    with np.errstate(invalid="ignore"):
        out[filled] = getattr(np, operation).reduceat(wide, indptr[filled], dtype=wide.dtype)
    return out


@pytest.mark.parametrize("operation", REDUCTIONS)
def test_reductions_by_row_and_by_key(device, rng, operation):
    values = make.values if operation == "add" else values_with_nans
    for (indptr, keys, data), columns in cases(rng, device, values):
        got = run(device, structure.reduce_segments, operation, indptr, data)
        assert_equal(got, reduced(operation, indptr, data))
        grouped = make.indptr_of(keys, columns, int), data[np.argsort(keys, kind="stable")]
        got = run(device, structure.scatter_reduce, operation, keys, data, columns)
        assert_equal(got, reduced(operation, *grouped))


def test_coo_spmv(device, rng):
    for (indptr, indices, data), columns in cases(rng, device, widest=500):
        order = rng.permutation(len(data))
        rows, indices, data = (
            rows_of(indptr).astype(indices.dtype)[order],
            indices[order],
            data[order],
        )
        x, height = make.values(rng, columns, data.dtype), len(indptr) - 1
        got = run(device, products.coo_spmv, rows, indices, data, height, x)
        assert_equal(got, make.add_at(height, rows, data * x[indices]))
    for row, column in ((2, 0), (0, -1), (0, 3)):
        with pytest.raises(ValueError, match="out of range"):
            run(
                device,
                products.coo_spmv,
                np.array([row]),
                np.array([column]),
                np.ones(1),
                2,
                np.ones(3),
            )


def test_counting_keys(device, rng):
    for (_, keys, _), columns in cases(rng, device):
        got = run(device, structure.scatter_reduce, "add", keys, None, columns)
        assert_equal(got, np.bincount(keys, minlength=columns).astype(keys.dtype))


def test_row_sums_round_as_numpy_does(device, rng):
    indptr = np.cumsum(np.arange(130))
    data = rng.standard_normal(indptr[-1], np.float32)
    got = run(device, structure.reduce_segments, "add", indptr, data)
    assert_equal(got, reduced("add", indptr, data), bits=True)


def test_a_long_sum_is_accurate_wherever_its_row_lies(device):
    size = 20 * make.large(device)
    indptr, data = np.array([0, size, size + 77, 2 * size + 77]), np.full(2 * size + 77, 0.1, "f4")
    first, _, last = run(device, structure.reduce_segments, "add", indptr, data)
    assert first == last == pytest.approx(size * float(data[0]), rel=1e-6)


def test_results_do_not_depend_on_the_thread_count(rng):
    matrix = make.random_matrix(rng, 200_000, "mixed", 30_000, np.float32, np.int32)
    matrix = *matrix[:2], rng.standard_normal(200_000, np.float32)
    a = make.canonical(matrix)
    b = make.canonical((matrix[0], matrix[1][::-1], matrix[2]))

    def results():
        return (
            run("cpu", structure.transpose, matrix, 30_000),
            run("cpu", structure.transpose, (matrix[0], np.sort(matrix[1]), matrix[2]), 30_000),
            run("cpu", structure.sort_segments, matrix, returning=0),
            run("cpu", structure.merge, "add", a, b),
            run("cpu", structure.reduce_segments, "add", matrix[0], matrix[2]),
            run("cpu", structure.scatter_reduce, "minimum", *matrix[1:], 30_000),
        )

    before = sp.get_num_threads()
    try:
        sp.set_num_threads(1)
        want = results()
        for threads in (2, 7):
            sp.set_num_threads(threads)
            assert_equal(results(), want, bits=True)
    finally:
        sp.set_num_threads(before)


@pytest.mark.parametrize("lower", [False, True])
def test_spr_on_cpu(instruction_set, rng, lower):
    for dtype in filter(is_inexact, make.dtypes_of("cpu")):
        for n, step in ((0, 1), (1, -1), (37, 3), (900, -2)):
            x = make.values(rng, n * abs(step), dtype)
            first = 0 if step > 0 else len(x) - 1
            v, alpha = x[first::step], np.array([2], dtype)
            column, row = np.triu_indices(n) if lower else np.tril_indices(n)
            ap = make.values(rng, len(row) + 2, dtype)
            want = ap.copy()
            want[:-2] += alpha * v[row] * v[column]
            got = run("cpu", products.spr, n, alpha, x, first, step, ap, lower, returning=5)
            assert_equal(got, want)
