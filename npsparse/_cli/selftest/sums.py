"""Products with a vector and sums by row and by key, at sizes that take several tiles and cores."""

import itertools

import numpy as np
from numpy.testing import assert_array_equal

from npsparse._cli.selftest._matrices import (
    INDICES,
    assert_same,
    random_rows,
    row_of_each,
    upload,
    whole_numbers,
    widened,
)
from npsparse._primitives import dense, products, structure
from npsparse._primitives.structure import Compressed
from npsparse._runtime.device import Device


def _sums(keys: np.ndarray, terms: np.ndarray, size: int, like: np.ndarray) -> np.ndarray:
    sums = np.zeros(size, terms.dtype)
    np.add.at(sums, keys, terms)
    return sums.astype(like.dtype)


def compare_sums(
    device: Device, rng: np.random.Generator, matrix: Compressed, columns: int
) -> None:
    """For values whose sums are exact in any order."""
    indptr, indices, data = matrix
    rows, height = row_of_each(indptr).astype(indices.dtype), len(indptr) - 1
    x, z = (whole_numbers(rng, size, data.dtype) for size in (columns, height))
    a, (on_x, on_z, on_rows) = upload(device, matrix), upload(device, (x, z, rows))
    wide = widened(data)
    product = _sums(rows, wide * widened(x)[indices], height, data)
    got = (
        products.spmm(device, a, columns, on_x, 1),
        products.spmv_arranged(device, a, products.arrange_columns(device, a, columns), on_x),
        products.coo_spmv(device, on_rows, a[1], a[2], height, on_x),
        products.spmm_transposed(device, a, columns, on_z, 1),
        structure.reduce_segments(device, "add", a[0], a[2]),
        structure.scatter_reduce(device, "add", a[1], a[2], columns),
    )
    want = (
        *[product] * 3,
        _sums(indices, wide * widened(z)[rows], columns, data),
        _sums(rows, wide, height, data),
        _sums(indices, wide, columns, data),
    )
    assert_same(device, got, want)


def check_sums_across_tiles(device: Device, rng: np.random.Generator) -> None:
    for code, index, columns in zip("fdF", INDICES * 2, (30_000, 15_000, 700), strict=False):
        lengths = rng.integers(0, 3, 1100)
        lengths[[5, 9, 700]] = 8200, 20, 130
        compare_sums(device, rng, random_rows(rng, lengths, columns, code, index), columns)


def check_the_solvers_updates(device: Device, rng: np.random.Generator) -> None:
    if device.is_host:
        return
    for code, size in itertools.product("fdFD", (15, 16, 2500)):
        a, b = whole_numbers(rng, (2, size), code)
        factor = a.dtype.type(0.5 - 3j if code in "FD" else -1.5)
        y, x = upload(device, (a, b))
        dense.add_scaled(device, y, factor.tobytes(), x, False)
        dense.add_scaled(device, y, factor.tobytes(), x, True)
        assert_array_equal(device.to_host(y), factor * (a + factor * b) + b)


def check_float64_lines_bit_for_bit(device: Device, rng: np.random.Generator) -> None:
    a, b = rng.standard_normal((2, 2500)) * 2.0 ** rng.integers(-30, 30, (2, 2500))
    x, y = upload(device, (a, b))
    for compute in (
        lambda p, q: p - q,
        lambda p, q: -p * q,
        lambda p, q: p.astype(np.float32).astype(np.float64),
    ):
        assert_array_equal(device.to_host(compute(x, y)), compute(a, b))
    whole = whole_numbers(rng, 4500, np.float64)
    (on_device,) = upload(device, (whole,))
    assert_array_equal([on_device @ on_device, on_device.sum()], [whole @ whole, whole.sum()])
