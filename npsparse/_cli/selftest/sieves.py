"""Checks of top-k and the sifted products on rows that pass through a core in several tiles."""

import numpy as np

from npsparse._cli.selftest._matrices import assert_same, random_rows, row_of_each, upload
from npsparse._cli.selftest.products import expected_product
from npsparse._primitives import fused
from npsparse._primitives.structure import Compressed
from npsparse._runtime.device import Device


def only(matrix: Compressed, kept: np.ndarray) -> Compressed:
    indptr, indices, data = matrix
    return np.append(0, np.cumsum(kept))[indptr].astype(indptr.dtype), indices[kept], data[kept]


def expected_largest(matrix: Compressed, k: int, threshold: np.ndarray) -> Compressed:
    if threshold.size:
        matrix = only(matrix, matrix[2] > threshold)
    indptr, _, data = matrix
    rows = row_of_each(indptr)
    order = np.lexsort((np.where(np.isnan(data), 0, -data), ~np.isnan(data), rows))
    return only(matrix, np.argsort(order) - indptr[rows] < k)


def compare_topk(device: Device, a: Compressed, k: int, threshold: float | None = None) -> None:
    least = np.array([] if threshold is None else [threshold], a[2].dtype)
    found = fused.topk(device, upload(device, a), int(a[1].max(initial=0)) + 1, k, least)
    assert_same(device, found, expected_largest(a, k, least))


def compare_topk_product(
    device: Device,
    a: Compressed,
    b: Compressed,
    columns: int,
    k: int,
    threshold: float | None = None,
) -> None:
    least = np.array([] if threshold is None else [threshold], a[2].dtype)
    found = fused.topk_spgemm(device, upload(device, a), upload(device, b), columns, k, least)
    assert_same(device, found, expected_largest(expected_product(a, b, False), k, least))


def compare_masked_product(
    device: Device, a: Compressed, b: Compressed, stored: np.ndarray, complement: bool
) -> None:
    """`stored` is the mask, as a dense array of bool."""
    product = expected_product(a, b, False)
    arrays = np.append(0, np.cumsum(stored.sum(axis=1))), stored.nonzero()[1]
    mask = upload(device, tuple(array.astype(a[0].dtype) for array in arrays))
    operands = upload(device, a), upload(device, b), stored.shape[1]
    found = fused.masked_spgemm(device, *operands, mask, complement)
    kept = stored[row_of_each(product[0]), product[1]] != complement
    assert_same(device, found, only(product, kept))


def check_topk_of_long_rows(device: Device, rng: np.random.Generator) -> None:
    for dtype, threshold in (("f", None), ("d", -0.5)):
        indptr, indices, data = random_rows(rng, [5, 0, 4500, 900, 30], 99, dtype)
        data += rng.normal(size=len(data)).round(1)
        compare_topk(device, (indptr, indices, data), 20, threshold)


def check_sifting_of_long_rows(device: Device, rng: np.random.Generator) -> None:
    columns = 13_000
    a, b = random_rows(rng, [2, 260, 0, 5], 40), random_rows(rng, [50] * 40, columns)
    compare_topk_product(device, a, b, columns, 7)
    compare_masked_product(device, a, b, rng.random((4, columns)) < 0.3, False)
