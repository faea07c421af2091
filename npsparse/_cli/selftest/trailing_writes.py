"""Others report that an Atlas A2 loses, now and then, the last short writes of a kernel.

Every round has new values and lengths, so that memory left by an earlier one cannot pass for them.
"""

import numpy as np

from npsparse._cli.selftest._matrices import assert_same, random_rows, upload
from npsparse._cli.selftest.operators import compare_sort, compare_spr, compare_to_dense
from npsparse._cli.selftest.products import compare_dense_products, expected_product
from npsparse._primitives import products
from npsparse._runtime.device import Device


def _rounds(device: Device) -> range:
    # Only a card loses writes by chance; the simulator rejects a kernel that could at once.
    return range(2000 if device.name.startswith("npu") else 20)


def check_short_products(device: Device, rng: np.random.Generator) -> None:
    for turn in _rounds(device):
        # Now and then enough rows for several cores, whose writes then meet inside cache lines.
        rows = rng.integers(1, 600 if turn % 10 == 0 else 12)
        a = random_rows(rng, rng.integers(0, 4, rows), 9)
        b = random_rows(rng, rng.integers(1, 6, 9), 30)
        got = products.spgemm(device, upload(device, a), upload(device, b), 30, keep_zeros=False)
        assert_same(device, got, expected_product(a, b, keep_zeros=False))
        compare_dense_products(device, rng, a, 9, 1 + turn % 3)


def check_short_operators(device: Device, rng: np.random.Generator) -> None:
    for turn in _rounds(device):
        matrix = random_rows(rng, rng.integers(0, 6, rng.integers(1, 8)), 7)
        compare_sort(device, matrix)
        compare_to_dense(device, matrix, 7, (7, 1))
        compare_spr(device, rng, 1 + turn % 7, np.float32, 1, lower=turn % 2 == 0)
