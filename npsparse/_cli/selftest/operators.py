"""Checks of sorting, sparse to dense and the packed rank-1 update."""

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
from npsparse._primitives import products, structure
from npsparse._primitives.structure import Compressed
from npsparse._runtime.device import Device


def compare_sort(device: Device, matrix: Compressed, base: int = 0) -> None:
    indptr, indices, data = matrix
    sorted_matrix = upload(device, (indptr + base, indices, data))
    structure.sort_segments(device, sorted_matrix, base)
    order = np.lexsort((indices, row_of_each(indptr)))
    assert_same(device, sorted_matrix, (indptr + base, indices[order], data[order]))


def compare_to_dense(
    device: Device, matrix: Compressed, columns: int, strides: tuple[int, int], base: int = 0
) -> None:
    """Check the elements, and that the padding between them keeps its value."""
    indptr, indices, data = matrix
    rows = len(indptr) - 1
    places = np.add.outer(np.arange(rows) * strides[0], np.arange(columns) * strides[1])
    want = widened(np.ones(places.max(initial=0) + 3, data.dtype))
    want[places] = 0
    np.add.at(want, places[row_of_each(indptr), indices], widened(data))

    out = device.asarray(np.ones(len(want), data.dtype))
    based = upload(device, (indptr + base, indices + base, data))
    structure.to_dense(device, based, columns, out, strides, base)
    assert_same(device, (out,), (want.astype(data.dtype),))


def compare_spr(
    device: Device, rng: np.random.Generator, n: int, dtype: DTypeLike, step: int, lower: bool
) -> None:
    x = whole_numbers(rng, n * abs(step), dtype)
    ap = whole_numbers(rng, n * (n + 1) // 2, dtype)
    alpha = np.array([2], dtype)
    v = widened(x[::step])
    columns, rows = np.triu_indices(n) if lower else np.tril_indices(n)
    want = widened(ap) + v[rows] * (widened(alpha) * v[columns])

    on_x, on_ap = upload(device, (x, ap))
    products.spr(device, n, alpha, on_x, 0 if step > 0 else len(x) - 1, step, on_ap, lower)
    assert_same(device, (on_ap,), (want.astype(dtype),))


def check_sort_with_data_of_every_width(device: Device, rng: np.random.Generator) -> None:
    for index in INDICES:
        for dtype in "bhiqD":
            indptr, indices, _ = random_rows(rng, [5, 0, 40, 2500, 1, 700], 90, dtype, index)
            positions = np.arange(len(indices)).astype(dtype)
            compare_sort(device, (indptr, indices - 30, positions), base=1)


def check_sort_of_long_segments(device: Device, rng: np.random.Generator) -> None:
    indptr, indices, _ = random_rows(rng, [3, 20_000, 5000, *rng.integers(0, 30, 500)], 1000)
    compare_sort(device, (indptr, indices, np.arange(len(indices))))


def check_sort_of_keys_of_any_range(device: Device, rng: np.random.Generator) -> None:
    for index in INDICES:
        limits = np.iinfo(index)
        indptr, indices, _ = random_rows(rng, [9, 3000, 40], 200, index=index)
        # The least and greatest keys that the 910B sorts in one pass, and then all the others.
        for keys in (np.r_[:100, 2**30 - 100 : 2**30], rng.integers(limits.min, limits.max, 200)):
            compare_sort(device, (indptr, keys.astype(index)[indices], np.arange(len(indices))))


def check_to_dense(device: Device, rng: np.random.Generator) -> None:
    for index in INDICES:
        for dtype in RINGS:
            matrix = random_rows(rng, [4, 0, 30, 1, 0], 17, dtype, index)
            compare_to_dense(device, matrix, 17, (17, 1))
            compare_to_dense(device, matrix, 17, (1, 8), base=1)


def check_spr(device: Device, rng: np.random.Generator) -> None:
    for dtype in (np.float32, np.float64, np.complex64, np.complex128):
        compare_spr(device, rng, 33, dtype, 1, lower=False)
        compare_spr(device, rng, 150, dtype, -2, lower=True)
