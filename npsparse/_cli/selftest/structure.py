"""Checks of the primitives that convert, select from, combine and reduce compressed matrices."""

from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np
from numpy.typing import DTypeLike

from npsparse._cli.selftest._matrices import (
    INDICES,
    RINGS,
    assert_same,
    random_rows,
    row_of_each,
    upload,
    whole_numbers,
    widened,
)
from npsparse._primitives import structure
from npsparse._primitives.structure import Compressed
from npsparse._runtime.device import Device

LENGTHS = [4, 0, 0, 30, 1, 300, 0, 7]
ROWS, COLUMNS = len(LENGTHS), 41


def _matrices(
    rng: np.random.Generator, dtypes: Sequence[DTypeLike] = RINGS
) -> Iterator[Compressed]:
    for index in INDICES:
        for dtype in dtypes:
            yield random_rows(rng, LENGTHS, COLUMNS, dtype, index)


def _dense(matrix: Compressed) -> np.ndarray:
    indptr, indices, data = matrix
    sums = widened(np.zeros((ROWS, COLUMNS), data.dtype))
    np.add.at(sums, (row_of_each(indptr), indices), widened(data))
    return sums.astype(data.dtype)


def _compress(dense: np.ndarray, index: DTypeLike, stored: np.ndarray | None = None) -> Compressed:
    """Return the canonical matrix of the `stored` elements, by default the non-zeros."""
    stored = dense != 0 if stored is None else stored
    indptr = np.append(0, np.cumsum(stored.sum(axis=1)))
    return indptr.astype(index), stored.nonzero()[1].astype(index), dense[stored]


def check_inspect(device: Device, rng: np.random.Generator) -> None:
    for index in INDICES:
        indptr, indices, _ = random_rows(rng, [*LENGTHS, 5000], COLUMNS, index=index)
        offsets = device.asarray(indptr)
        found = structure.inspect(device, offsets, device.asarray(indices), COLUMNS - 1)
        np.testing.assert_equal(found, (False, 0, len(indices), True, True, True))
        rising = np.arange(len(indices), dtype=index)
        found = structure.inspect(device, offsets, device.asarray(rising), len(rising))
        np.testing.assert_equal(found, (False, 0, len(indices), False, False, False))


def check_transpose_and_bucket(device: Device, rng: np.random.Generator) -> None:
    for matrix in _matrices(rng, "bhiqD"):
        indptr, indices, data = matrix
        rows, order = row_of_each(indptr).astype(indptr.dtype), np.argsort(indices, kind="stable")
        starts = np.searchsorted(indices[order], np.arange(COLUMNS + 1)).astype(indptr.dtype)
        want = starts, rows[order], data[order]
        assert_same(device, structure.transpose(device, upload(device, matrix), COLUMNS), want)
        keys, on_rows, on_data = upload(device, (indices, rows, data))
        assert_same(device, structure.bucket(device, keys, on_rows, on_data, COLUMNS), want)
        expanded = structure.expand_indptr(device, device.asarray(indptr), len(rows))
        assert_same(device, (expanded,), (rows,))


def check_dropping_duplicates_and_zeros(device: Device, rng: np.random.Generator) -> None:
    for matrix in _matrices(rng):
        dense, index = _dense(matrix), matrix[0].dtype
        ordered = upload(device, matrix)
        structure.sort_segments(device, ordered)
        kept = structure.keep_entries(device, structure.sum_duplicates(device, ordered), None)
        assert_same(device, kept, _compress(dense, index))
        found = structure.from_dense(device, device.asarray(dense), ROWS, COLUMNS, index)
        assert_same(device, found, _compress(dense, index))


def check_selections(device: Device, rng: np.random.Generator) -> None:
    for matrix in _matrices(rng, "bhiqD"):
        dense, index = _dense(matrix), matrix[0].dtype
        source = upload(device, _compress(dense, index))
        rows, columns = rng.integers(0, ROWS, 20), np.sort(rng.integers(0, COLUMNS, 20))
        on_rows, on_columns = upload(device, (rows, columns))
        for got, want in (
            (structure.select_rows(device, source, on_rows), dense[rows]),
            (structure.select_columns(device, source, COLUMNS, on_columns), dense[:, columns]),
            (structure.select_columns(device, source, 10**9, on_columns), dense[:, columns]),
            (
                structure.slice_block(device, source, COLUMNS, range(7, 0, -2), range(3, 30, 2)),
                dense[7:0:-2, 3:30:2],
            ),
        ):
            assert_same(device, got, _compress(want, index))
        positions = np.where(dense != 0, np.cumsum(dense != 0).reshape(dense.shape) - 1, -1)
        found = structure.find_entries(device, source[0], source[1], on_rows, on_columns)
        assert_same(device, (found,), (positions[rows, columns].astype(index),))


def check_merges(device: Device, rng: np.random.Generator) -> None:
    for first, second in zip(_matrices(rng), _matrices(rng), strict=True):
        a, b, index = _dense(first), _dense(second), first[0].dtype
        on_a, on_b = upload(device, _compress(a, index)), upload(device, _compress(b, index))
        assert_same(device, structure.merge(device, "add", on_a, on_b), _compress(a + b, index))
        product = structure.merge(device, "multiply", on_a, on_b)
        assert_same(device, product, _compress(a * b, index))
        union = (a != 0) | (b != 0)
        want = *_compress(a, index, union), b[union]
        assert_same(device, structure.align(device, on_a, on_b), want)


def check_scale(device: Device, rng: np.random.Generator) -> None:
    for matrix in _matrices(rng):
        indptr, indices, data = matrix
        factors = whole_numbers(rng, (ROWS, COLUMNS), data.dtype)
        got = structure.scale(device, upload(device, matrix), device.asarray(factors), COLUMNS, 1)
        assert_same(device, (got,), (data * factors[row_of_each(indptr), indices],))


def check_reductions(device: Device, rng: np.random.Generator) -> None:
    filled = np.flatnonzero(LENGTHS)
    for indptr, _, data in _matrices(rng, [*RINGS, *"BHIQ"]):
        rows = row_of_each(indptr).astype(indptr.dtype)
        on_indptr, keys, on_data = upload(device, (indptr, rows, data))
        for name in get_args(structure.Reduction):
            want, wide = np.zeros(ROWS, data.dtype), widened(data)
            want[filled] = getattr(np, name).reduceat(wide, indptr[filled], dtype=wide.dtype)
            by_row = structure.reduce_segments(device, name, on_indptr, on_data)
            by_key = structure.scatter_reduce(device, name, keys, on_data, ROWS)
            assert_same(device, (by_row, by_key), (want, want))
        counts = structure.scatter_reduce(device, "add", keys, None, ROWS)
        assert_same(device, (counts,), (np.diff(indptr),))
