"""Corrupt index arrays give an exception or a result, never a crash or a simulator failure.

NPSPARSE_CORRUPTION_CASES sets how many cases each primitive gets.
"""

import contextlib
import copy
import os
import threading

import numpy as np
import pytest

from npsparse._ascend.copying import strided
from npsparse._primitives import dense, fused, products, structure
from npsparse._runtime.cpu import CPU
from npsparse._runtime.devices import find_device
from primitives import random_matrices as make

CASES = int(os.environ.get("NPSPARSE_CORRUPTION_CASES", "40"))
COLUMNS = 50
NO_THRESHOLD = np.empty(0, "f4")

# Each takes a matrix, a second one with as many rows, and a list of positions.
CALLS = {
    "inspect": lambda d, a, b, at: structure.inspect(d, *a[:2], COLUMNS),
    "expand_indptr": lambda d, a, b, at: structure.expand_indptr(d, a[0], len(a[1])),
    "bucket": lambda d, a, b, at: structure.bucket(d, a[1], *b[1:], COLUMNS),
    "transpose": lambda d, a, b, at: structure.transpose(d, a, COLUMNS),
    "sort_segments": lambda d, a, b, at: structure.sort_segments(d, a),
    "sum_duplicates": lambda d, a, b, at: structure.sum_duplicates(d, a),
    "keep_entries": lambda d, a, b, at: structure.keep_entries(d, a, None),
    "select_rows": lambda d, a, b, at: structure.select_rows(d, a, at),
    "slice_block": lambda d, a, b, at: structure.slice_block(
        d, a, COLUMNS, range(len(a[0]) - 1)[::-2], range(3, COLUMNS)
    ),
    "slice_adjacent": lambda d, a, b, at: structure.slice_block(
        d, a, COLUMNS, range(len(a[0]) - 1), range(7, 8)
    ),
    "select_columns": lambda d, a, b, at: structure.select_columns(d, a, COLUMNS, at),
    "distinct_columns": lambda d, a, b, at: structure.select_columns(
        d, a, COLUMNS, d.asarray(np.arange(COLUMNS)[::-3].copy())
    ),
    "search_columns": lambda d, a, b, at: structure.select_columns(d, a, 10**9, at),
    "find_entries": lambda d, a, b, at: structure.find_entries(d, *a[:2], at, at),
    "merge": lambda d, a, b, at: structure.merge(d, "add", a, b),
    "align": lambda d, a, b, at: structure.align(d, b, a),
    "scale": lambda d, a, b, at: structure.scale(d, a, b[2], 0, 1),
    "reduce_segments": lambda d, a, b, at: structure.reduce_segments(d, "add", a[0], a[2]),
    "scatter_reduce": lambda d, a, b, at: structure.scatter_reduce(d, "fmax", *a[1:], COLUMNS),
    "coo_spmv": lambda d, a, b, at: products.coo_spmv(
        d, a[1], *b[1:], COLUMNS, d.zeros(COLUMNS, "f4")
    ),
    "to_dense": lambda d, a, b, at: structure.to_dense(
        d, a, COLUMNS, d.empty((len(a[0]) - 1) * COLUMNS, a[2].dtype), (COLUMNS, 1)
    ),
    "spgemm_left": lambda d, a, b, at: products.spgemm(d, a, band(d, a), COLUMNS, False),
    "spgemm_right": lambda d, a, b, at: products.spgemm(d, picks(d, b, at), a, COLUMNS, True),
    "spgemm_wide": lambda d, a, b, at: products.spgemm(d, picks(d, b, at), a, 10**9, False),
    "spgemm_pattern": lambda d, a, b, at: products.spgemm_pattern(
        d, a[:2], band(d, a)[:2], COLUMNS
    ),
    "spgemm_values": lambda d, a, b, at: products.spgemm_values(
        d, a, band(d, a, 1), structure.sum_duplicates(d, b)[:2], COLUMNS
    ),
    "spmv": lambda d, a, b, at: products.spmm(d, a, COLUMNS, d.zeros(COLUMNS, "f4"), 1),
    "spmm": lambda d, a, b, at: products.spmm(d, a, COLUMNS, d.zeros(COLUMNS * 11, "f4"), 11),
    "spmv_transposed": lambda d, a, b, at: products.spmm_transposed(
        d, a, COLUMNS, d.zeros(len(a[0]) - 1, "f4"), 1
    ),
    "spmm_transposed": lambda d, a, b, at: products.spmm_transposed(
        d, a, COLUMNS, d.zeros((len(a[0]) - 1) * 3, "f4"), 3
    ),
    "spmm_max": lambda d, a, b, at: fused.spmm_reduce(
        d, a, COLUMNS, zeros(d, COLUMNS, 3), 3, "max", zeros(d, len(a[0]) - 1, 3), True
    ),
    "spmm_mean": lambda d, a, b, at: fused.spmm_reduce(
        d, a, COLUMNS, zeros(d, COLUMNS, 2), 2, "mean", zeros(d, len(a[0]) - 1, 2)
    ),
    "sddmm": lambda d, a, b, at: fused.sddmm(
        d, a[:2], COLUMNS, zeros(d, len(a[0]) - 1, 2), zeros(d, COLUMNS, 2), 2
    ),
    "spgemm_dense": lambda d, a, b, at: fused.dense_spgemm(
        d, picks(d, b, at), a, COLUMNS, zeros(d, 2, COLUMNS)
    ),
    "spgemm_masked": lambda d, a, b, at: fused.masked_spgemm(
        d, b, band(d, a), COLUMNS, a[:2], len(a[1]) % 2 == 0
    ),
    "spgemm_topk": lambda d, a, b, at: fused.topk_spgemm(
        d, a, band(d, a), COLUMNS, 2, NO_THRESHOLD
    ),
    "topk": lambda d, a, b, at: fused.topk(d, a, COLUMNS, 2, NO_THRESHOLD),
    "softmax": lambda d, a, b, at: fused.softmax(d, a[0], a[2]),
    "softmax_gradient": lambda d, a, b, at: fused.softmax_gradient(d, a[0], a[2], b[2]),
    "moments": lambda d, a, b, at: fused.moments(d, a, COLUMNS, len(a[1]) % 2 == 0, 0),
}
READS_ONLY_SOME_OF_INDPTR = {
    "inspect",
    "bucket",
    "coo_spmv",
    "select_rows",
    "slice_block",
    "slice_adjacent",
    "find_entries",
    "scatter_reduce",
    "moments",
}
# They accept an indptr that starts late or ends early, which the matrix classes refuse.
PRODUCTS = {name for name in CALLS if name.startswith(("spgemm", "spmv", "spmm", "sddmm"))}


def zeros(device, rows, width):
    return device.zeros(rows * width, "f4")


def band(device, like, width=2):
    """A valid square matrix, for the right of a product."""
    indptr = np.arange(COLUMNS + 1, dtype=like[0].dtype) * width
    indices = (np.arange(COLUMNS)[:, None] + np.arange(width)).ravel() % COLUMNS
    arrays = indptr, indices.astype(indptr.dtype), np.ones(len(indices), "f4")
    return tuple(map(device.asarray, arrays))


def picks(device, like, at):
    """A matrix for the left of a product, whose two rows add up the rows `at` of the right."""
    indptr = device.asarray([0, 3, len(at)], like[0].dtype)
    return indptr, at, device.full(len(at), 1, "f4")


def operands(rng, entries):
    index = rng.choice(make.INDEX_DTYPES)
    matrix = make.random_matrix(rng, entries, rng.choice(make.PROFILES), COLUMNS, "f4", index)
    a = make.sorted_matrix(matrix)
    at = rng.integers(0, min(COLUMNS, len(a[0]) - 1), 20).astype(index)
    return a, tuple(array.copy() for array in a), at


def corrupt(rng, array):
    limits = np.iinfo(array.dtype)
    at = rng.choice([0, len(array) - 1, rng.integers(len(array)), rng.integers(len(array))])
    near = min(int(array[at]), limits.max - 40) + int(rng.integers(40))
    choices = [-1, 0, limits.min, limits.max, near, max(near - 40, -5), len(array), COLUMNS]
    array[at : at + rng.choice([1, 1, 5])] = choices[rng.integers(len(choices))]


@contextlib.contextmanager
def refusals_allowed():
    try:
        yield
    except (ValueError, IndexError):
        pass
    except RuntimeError as error:
        if "changed while they were being read" not in str(error):
            raise


@pytest.mark.parametrize("name", CALLS)
def test_corrupt_indices_never_crash(device, rng, name):
    for case in range(CASES):
        # Making operands takes longer than most calls, so each set serves a few cases.
        if case % 4 == 0:
            intact = operands(rng, make.large(device) if case % 160 == 0 else rng.integers(1, 300))
        a, b, at = copy.deepcopy(intact)
        for victim in rng.choice(5, rng.integers(1, 4), p=[0.45, 0.25, 0.1, 0.1, 0.1]):
            corrupt(rng, (*a[:2], *b[:2], at)[victim])
        with refusals_allowed():
            make.run(device, CALLS[name], a, b, at)
        with refusals_allowed():
            find_device(device).synchronize()
    make.run(device, CALLS[name], *operands(rng, 100))


@pytest.mark.parametrize("name", sorted(set(CALLS) - READS_ONLY_SOME_OF_INDPTR - PRODUCTS))
def test_every_broken_indptr_is_refused(device, rng, name):
    for case in range(CASES):
        a, b, at = operands(rng, make.large(device) if case % 20 == 0 else rng.integers(60, 300))
        indptr = a[0]
        corrupt(rng, indptr)
        ends = indptr[0], len(a[1]) - int(indptr[-1])
        misses = min(ends) < 0 if name == "sort_segments" else any(ends)
        if misses or (indptr[1:] < indptr[:-1]).any():
            with pytest.raises(ValueError, match="indptr"):
                make.run(device, CALLS[name], a, b, at)


PAST_THE_CACHE = [("bucket", 530_000), ("transpose", 530_000)]


@pytest.mark.parametrize(("name", "entries"), [(name, 40_000) for name in CALLS] + PAST_THE_CACHE)
def test_edits_by_another_thread_never_crash(rng, name, entries):
    a, b, at = operands(rng, entries)
    intact = [array.copy() for array in a[:2]]
    stop = threading.Event()

    def vandalise(rng):
        while not stop.wait(1e-4):
            for array, original in zip(a[:2], intact, strict=True):
                corrupt(rng, array)
                np.copyto(array, original)

    vandal = threading.Thread(target=vandalise, args=rng.spawn(1))
    vandal.start()
    try:
        for _ in range(CASES // 2):
            with refusals_allowed():
                CALLS[name](CPU, a, b, at)
    finally:
        stop.set()
        vandal.join()
    CALLS[name](CPU, (*intact, a[2]), b, at)


# The dense primitives that read indices, which only Ascend has. Each takes values and positions.
DENSE_CALLS = {
    "resolve_positions": lambda d, x, at: dense.resolve_positions(d, at, COLUMNS),
    "gather": lambda d, x, at: dense.gather(d, x, (1, COLUMNS, 1), at),
    "scatter": lambda d, x, at: dense.scatter(
        d, x, (1, COLUMNS, 1), at, strided(d.zeros(1, "f4"), (0, 0, 0))
    ),
    "searchsorted": lambda d, x, at: dense.searchsorted(d, at, at, False),
}


@pytest.mark.parametrize("name", DENSE_CALLS)
def test_corrupt_positions_never_crash(simulator, rng, name):
    device = find_device(simulator)
    x = device.zeros(COLUMNS, "f4")
    for _ in range(CASES):
        at = np.sort(rng.integers(COLUMNS, size=20))
        corrupt(rng, at)
        with refusals_allowed():
            DENSE_CALLS[name](device, x, device.asarray(at))
        with refusals_allowed():
            device.synchronize()
    assert x.get().tolist() == [0] * COLUMNS
