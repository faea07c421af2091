"""Checks of the fused operators, against dense NumPy."""

import numpy as np

from npsparse._cli.selftest._matrices import (
    INDICES,
    assert_same,
    random_rows,
    row_of_each,
    upload,
    whole_numbers,
    widened,
)
from npsparse._primitives import fused
from npsparse._primitives.structure import Compressed
from npsparse._runtime.device import Device

LENGTHS = [3, 0, 300, 1, 0, 17, 40]
COLUMNS = 400
#: Each index dtype with values of each width.
KINDS = list(zip(INDICES * 2, "fdef", strict=True))


def dense_of(matrix: Compressed, columns: int) -> np.ndarray:
    indptr, indices, data = matrix
    dense = np.zeros((len(indptr) - 1, columns), widened(data).dtype)
    np.add.at(dense, (row_of_each(indptr), indices), data)
    return dense.astype(data.dtype)


def entries_of(dense: np.ndarray, kept: np.ndarray, index: np.dtype[np.integer]) -> Compressed:
    indptr = np.append(0, np.cumsum(kept.sum(axis=1)))
    return indptr.astype(index), kept.nonzero()[1].astype(index), dense[kept]


def largest(dense: np.ndarray, candidates: np.ndarray, k: int) -> np.ndarray:
    order = np.argsort(np.where(candidates, -dense, np.inf), axis=1, kind="stable")
    return candidates & (np.argsort(order, axis=1) < k)


def check_reducing_product(device: Device, rng: np.random.Generator) -> None:
    for index, dtype in KINDS:
        indptr, indices, data = a = random_rows(rng, LENGTHS, 30, dtype, index)
        x, y = whole_numbers(rng, (30, 5), dtype), device.empty(len(LENGTHS) * 5, dtype)
        rows = np.split(data[:, None] * x[indices], indptr[1:-1])
        operands = upload(device, a), 30, device.asarray(x), 5
        for how in ("sum", "mean", "max", "min"):
            want = [getattr(row, how)(axis=0) if len(row) else np.zeros(5, dtype) for row in rows]
            winners = fused.spmm_reduce(device, *operands, how, y, how == "max")
            np.testing.assert_allclose(device.to_host(y), np.ravel(want), 2 * np.finfo(dtype).eps)
            if how == "max":
                first = [
                    start + row.argmax(axis=0) if len(row) else np.full(5, len(data))
                    for start, row in zip(indptr, rows, strict=False)
                ]
                assert_same(device, (winners,), (np.array(first, index),))


def check_sampled_product(device: Device, rng: np.random.Generator) -> None:
    for (index, dtype), depth in zip([*KINDS, (INDICES[0], "F")], [2, 5, 16, 70, 3], strict=True):
        indptr, indices, _ = random_rows(rng, LENGTHS, 30, dtype, index)
        x, y = (whole_numbers(rng, (rows, depth), dtype) for rows in (len(LENGTHS), 30))
        pattern = upload(device, (indptr, indices))
        found = fused.sddmm(device, pattern, 30, device.asarray(x), device.asarray(y), depth)
        assert_same(device, (found,), ((x @ y.T)[row_of_each(indptr), indices],))


def check_sparse_products(device: Device, rng: np.random.Generator) -> None:
    for index, dtype in [*KINDS[:2], (INDICES[0], "i")]:
        # The second row has so many terms that a chip takes the product in slabs.
        a = random_rows(rng, [3, 300 if dtype == "f" else 9, 0, 8, 1], 30, dtype, index)
        b = random_rows(rng, rng.integers(20, 45, 30), 70, dtype, index)
        product, operands = (
            dense_of(a, 30) @ dense_of(b, 70),
            (upload(device, a), upload(device, b)),
        )
        out = device.full(product.size, 1, dtype)
        fused.dense_spgemm(device, *operands, 70, out)
        assert_same(device, (out,), (product,))

        chosen = rng.random(product.shape) < 0.3
        mask = upload(device, entries_of(chosen, chosen, index)[:2])
        for complement in (False, True):
            found = fused.masked_spgemm(device, *operands, 70, mask, complement)
            kept = (product != 0) & (chosen != complement)
            assert_same(device, found, entries_of(product, kept, index))
        found = fused.topk_spgemm(device, *operands, 70, 4, np.empty(0, dtype))
        assert_same(device, found, entries_of(product, largest(product, product != 0, 4), index))


def canonical_rows(rng: np.random.Generator) -> np.ndarray:
    return rng.permuted(np.arange(COLUMNS) < np.array(LENGTHS)[:, None], axis=1)


def check_topk(device: Device, rng: np.random.Generator) -> None:
    for index, dtype in [*KINDS, (INDICES[0], "b"), (INDICES[0], "q")]:
        stored = canonical_rows(rng)
        dense = whole_numbers(rng, stored.shape, dtype)
        matrix = upload(device, entries_of(dense, stored, index))
        for k, threshold in ((5, []), (100, [0])):
            found = fused.topk(device, matrix, COLUMNS, k, np.array(threshold, dtype))
            kept = largest(dense, stored & (dense > max(threshold, default=-np.inf)), k)
            assert_same(device, found, entries_of(dense, kept, index))


def check_softmax(device: Device, rng: np.random.Generator) -> None:
    for index, dtype in KINDS[:2]:
        indptr = random_rows(rng, LENGTHS, 1, dtype, index)[0]
        data, upstream = rng.normal(500, 3, (2, indptr[-1])).astype(dtype)
        upstream -= 500
        rows, powers = row_of_each(indptr), np.exp(data.astype(float) - 500)
        want = powers / np.bincount(rows, powers)[rows]
        tolerance = 40 * np.finfo(dtype).eps
        found = fused.softmax(device, *upload(device, (indptr, data)))
        np.testing.assert_allclose(device.to_host(found), want, tolerance)

        found = fused.softmax_gradient(
            device, device.asarray(indptr), found, device.asarray(upstream)
        )
        want *= upstream - np.bincount(rows, want * upstream)[rows]
        np.testing.assert_allclose(device.to_host(found), want, tolerance, 10 * tolerance)


def check_moments(device: Device, rng: np.random.Generator) -> None:
    for index, dtype in KINDS[:2]:
        stored = canonical_rows(rng)
        stored[3], stored[:, 7] = True, True
        dense = np.where(stored, 10**6 + whole_numbers(rng, stored.shape, dtype), 0)
        matrix = upload(device, entries_of(dense, stored, index))
        for axis in (0, 1):
            means, variances = fused.moments(device, matrix, COLUMNS, axis == 1, 1)
            np.testing.assert_allclose(device.to_host(means), dense.mean(axis, float), 1e-5)
            want = dense.var(axis, float, ddof=1)
            np.testing.assert_allclose(device.to_host(variances), want, 1e-4)
