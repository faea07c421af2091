"""Checks of the sparse and dense products, on rows of every length that has a path of its own."""

import numpy as np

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
from npsparse._primitives import products
from npsparse._primitives.structure import Compressed
from npsparse._runtime.device import Device


def expected_product(a: Compressed, b: Compressed, keep_zeros: bool) -> Compressed:
    """Return a @ b with each entry's terms added in stored order."""
    lengths = np.diff(b[0])[a[1]]
    from_a = np.repeat(np.arange(len(lengths)), lengths)
    from_b = np.arange(len(from_a)) + (b[0][a[1]] + lengths - np.cumsum(lengths))[from_a]
    rows, columns = row_of_each(a[0])[from_a], b[1][from_b]
    order = np.lexsort((columns, rows))
    rows, columns = rows[order], columns[order]
    terms = (widened(a[2])[from_a] * widened(b[2])[from_b])[order]

    first = (np.diff(rows, prepend=-1) != 0) | (np.diff(columns, prepend=-1) != 0)
    sums = np.zeros(first.sum(), terms.dtype)
    np.add.at(sums, np.cumsum(first) - 1, terms)
    data = sums.astype(a[2].dtype)
    kept = (data != 0) | keep_zeros
    indptr = np.searchsorted(rows[first][kept], np.arange(len(a[0])))
    return indptr.astype(a[0].dtype), columns[first][kept], data[kept]


def compare_sparse_product(device: Device, a: Compressed, b: Compressed, columns: int) -> None:
    """Check the product at once, and by way of its pattern."""
    left, right = upload(device, a), upload(device, b)
    got = products.spgemm(device, left, right, columns, keep_zeros=False)
    assert_same(device, got, expected_product(a, b, keep_zeros=False))

    indptr, indices, terms = products.spgemm_pattern(device, left[:2], right[:2], columns)
    data = products.spgemm_values(device, left, right, (indptr, indices), columns)
    assert_same(device, (indptr, indices, data), expected_product(a, b, keep_zeros=True))
    np.testing.assert_equal(terms, np.diff(b[0])[a[1]].sum())


def compare_dense_products(
    device: Device, rng: np.random.Generator, a: Compressed, columns: int, width: int
) -> None:
    """Check a @ x and a.T @ x."""
    rows, dtype = row_of_each(a[0]), a[2].dtype
    height = len(a[0]) - 1
    for multiply, source, sources, target, targets in [
        (products.spmm, a[1], columns, rows, height),
        (products.spmm_transposed, rows, height, a[1], columns),
    ]:
        x = whole_numbers(rng, (sources, width), dtype)
        want = np.zeros((targets, width), widened(x).dtype)
        np.add.at(want, target, widened(a[2])[:, None] * widened(x)[source])
        got = multiply(device, upload(device, a), columns, device.asarray(x.ravel()), width)
        assert_same(device, (got,), (want.astype(dtype),))


def check_sparse_product_in_every_dtype(device: Device, rng: np.random.Generator) -> None:
    for index in INDICES:
        for dtype in RINGS:
            a = random_rows(rng, [3, 0, 1, 20, 300, 2], 30, dtype, index)
            b = random_rows(rng, rng.integers(5, 30, 30), 500, dtype, index)
            compare_sparse_product(device, a, b, 500)


def check_sparse_product_of_many_short_rows(device: Device, rng: np.random.Generator) -> None:
    a = random_rows(rng, rng.integers(0, 4, 20_000), 3000)
    compare_sparse_product(device, a, random_rows(rng, rng.integers(0, 4, 3000), 50), 50)


def check_sparse_product_of_long_rows(device: Device, rng: np.random.Generator) -> None:
    for columns in (300, 300_000, 10**9):
        a = random_rows(rng, [2, 1500, 0, 400, 40], 900)
        b = random_rows(rng, rng.integers(0, 20, 900), columns)
        compare_sparse_product(device, a, b, columns)


def check_sparse_product_of_rows_for_many_cores(device: Device, rng: np.random.Generator) -> None:
    a = random_rows(rng, [170, 2, 165], 50)
    compare_sparse_product(device, a, random_rows(rng, [100] * 50, 3000), 3000)


def check_dense_products_in_every_dtype(device: Device, rng: np.random.Generator) -> None:
    for index in INDICES:
        for dtype in RINGS:
            a = random_rows(rng, [*rng.integers(0, 9, 60), 700, 2100], 40, dtype, index)
            compare_dense_products(device, rng, a, 40, 1)
            compare_dense_products(device, rng, a, 40, 3)


def check_product_of_triplets(device: Device, rng: np.random.Generator) -> None:
    for index in INDICES:
        rows, columns = rng.integers(0, 40, (2, 700)).astype(index)
        data, x = whole_numbers(rng, 700, np.float64), whole_numbers(rng, 40, np.float64)
        on_rows, on_columns, on_data, on_x = upload(device, (rows, columns, data, x))
        got = products.coo_spmv(device, on_rows, on_columns, on_data, 40, on_x)
        assert_same(device, (got,), (np.bincount(rows, data * x[columns], 40),))


def check_dense_products_of_every_width(device: Device, rng: np.random.Generator) -> None:
    a = random_rows(rng, [*rng.integers(0, 9, 200), 5000, 150, 0], 70)
    for width in (2, 5, 32, 70):
        compare_dense_products(device, rng, a, 70, width)
