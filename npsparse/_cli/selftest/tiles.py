"""Sizes on both sides of the tiles, chunks and 32-byte blocks in which Ascend kernels move data."""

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
from npsparse._primitives import products, structure
from npsparse._runtime.device import Device
from npsparse._runtime.dtypes import FLOAT16, FLOAT32, bfloat16

_FLOATS = [FLOAT16, bfloat16(), FLOAT32, np.dtype(np.complex64)]


def check_fills_and_copies_of_lines(device: Device, rng: np.random.Generator) -> None:
    for code, (rows, length) in itertools.product("bhfdD", [(5, 17), (2, 33_001)]):
        want, values = (whole_numbers(rng, (2, rows, length + 3), code) for _ in range(2))
        out, source = upload(device, (want, values))
        for target, origin in ((out, source), (want, values)):
            target[0, :, 1:-2] = origin[1, ::-1, 3:]
            target[1, :, 2:-1] = -3 + 2j if code == "D" else -3
        assert_array_equal(device.to_host(out), want)


def check_maps_of_lines(device: Device, rng: np.random.Generator) -> None:
    for dtype, shape in itertools.product(_FLOATS, [(7, 19), (2, 13_001)]):
        a, b = (whole_numbers(rng, shape, dtype) for _ in range(2))
        x, y = upload(device, (a, b))
        for compute in (
            lambda p, q: p + q,
            lambda p, q: p[:, :1] - q,
            lambda p, q: p[:, 1:] * q[0, :-1],
            lambda p, q: p * q[:, -1:],
            lambda p, q: np.abs(p.real),
            lambda p, q: np.multiply(p, q, out=p),
        ):
            assert_array_equal(widened(device.to_host(compute(x, y))), widened(compute(a, b)))


def check_dense_products_across_chunks(device: Device, rng: np.random.Generator) -> None:
    shapes = [(300, 1), (30_000, 1), (40, 3), (9, 70)]
    for (dtype, index), (columns, width) in itertools.product(
        zip(_FLOATS, INDICES * 2, strict=True), shapes
    ):
        lengths = rng.integers(0, 3, 1100)
        lengths[[5, 700]] = 2500, 130
        indptr, indices, data = matrix = random_rows(rng, lengths, columns, dtype, index)
        x = whole_numbers(rng, (columns, width), dtype)
        want = np.zeros((len(lengths), width), widened(x).dtype)
        np.add.at(want, row_of_each(indptr), widened(data)[:, None] * widened(x)[indices])
        got = products.spmm(device, upload(device, matrix), columns, device.asarray(x), width)
        assert_same(device, (got,), (want.astype(dtype),))


def check_to_dense_across_tiles(device: Device, rng: np.random.Generator) -> None:
    for (rows, columns), by_rows in itertools.product([(3, 20_001), (1500, 5), (70, 300)], [1, 0]):
        indptr, indices, data = matrix = random_rows(
            rng, rng.integers(0, 4000 // rows + 2, rows), columns
        )
        want = np.full((rows, columns + 1) if by_rows else (columns, rows + 1), 7, FLOAT32)
        (out,) = upload(device, (want,))
        inside = want[:, :-1] if by_rows else want[:, :-1].T
        inside[...] = 0
        np.add.at(inside, (row_of_each(indptr), indices), data)
        strides = (columns + 1, 1) if by_rows else (1, rows + 1)
        structure.to_dense(device, upload(device, matrix), columns, out.reshape(-1), strides, 0)
        assert_array_equal(device.to_host(out), want)


def check_structure_across_tiles(device: Device, rng: np.random.Generator) -> None:
    rows, columns = 900, 200
    for dtype, index in zip([*_FLOATS, np.dtype(np.int8)], INDICES * 3, strict=False):
        lengths = rng.integers(0, 6, rows)
        lengths[300] = 2500
        indptr, indices, data = matrix = random_rows(rng, lengths, columns, dtype, index)
        dense = widened(np.zeros((rows, columns), dtype))
        np.add.at(dense, (row_of_each(indptr), indices), widened(data))
        turned = structure.transpose(device, upload(device, matrix), columns)
        summed = structure.sum_duplicates(device, turned)
        order = rng.permutation(columns)
        picked = structure.select_rows(device, summed, device.asarray(order))
        difference = structure.merge(device, "subtract", summed, picked)
        block = structure.slice_block(device, difference, rows, range(columns), range(100, 400))
        out = device.empty(columns * 300, dtype)
        structure.to_dense(device, block, 300, out, (300, 1))
        assert_same(device, (out,), ((dense.T - dense.T[order])[:, 100:400].astype(dtype),))


def check_positions_across_tiles(device: Device, rng: np.random.Generator) -> None:
    for shape in [(20_000,), (3000, 5)]:
        want = whole_numbers(rng, shape, FLOAT32)
        positions, mask = rng.integers(-shape[0], shape[0], 2500), rng.random(shape[0]) < 0.4
        values, on_positions, on_mask = upload(device, (want, positions, mask))
        assert_array_equal(device.to_host(values[on_positions]), want[positions])
        values[on_mask], want[mask] = -values[on_mask], -want[mask]
        assert_array_equal(device.to_host(values), want)


def check_spr_of_columns_longer_than_a_tile(device: Device, rng: np.random.Generator) -> None:
    n, chosen = 2100, [0, 30, 2070, 2099]
    x = np.zeros(n, np.complex64)
    x[chosen] = [1, 2j, -1 + 1j, 3]
    ap = device.zeros(n * (n + 1) // 2, x.dtype)
    products.spr(device, n, np.array([2j], x.dtype), device.asarray(x), 0, 1, ap, False)
    for j in chosen:
        column = ap[j * (j + 1) // 2 :][: j + 1]
        assert_array_equal(device.to_host(column), 2j * x[j] * x[: j + 1])
