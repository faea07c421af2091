"""Grouping and reducing by keys that take several passes, panels and cores."""

import numpy as np

from npsparse._cli.selftest._matrices import assert_same, upload, whole_numbers, widened
from npsparse._primitives import structure
from npsparse._runtime.device import Device


def compare_bucket(device: Device, keys: np.ndarray, data: np.ndarray, size: int) -> None:
    order = np.argsort(keys, kind="stable")
    starts = np.searchsorted(keys[order], np.arange(size + 1))
    on_keys, numbers, on_data = upload(device, (keys, np.arange(len(keys), dtype=keys.dtype), data))
    got = structure.bucket(device, on_keys, numbers, on_data, size)
    assert_same(device, got, (starts.astype(keys.dtype), order.astype(keys.dtype), data[order]))


def compare_reduction(
    device: Device, name: structure.Reduction, keys: np.ndarray, data: np.ndarray, size: int
) -> None:
    order = np.argsort(keys, kind="stable")
    present, starts = np.unique(keys[order], return_index=True)
    want, wide = np.zeros(size, data.dtype), widened(data)[order]
    want[present] = getattr(np, name).reduceat(wide, starts, dtype=wide.dtype)
    on_keys, on_data = upload(device, (keys, data))
    assert_same(device, (structure.scatter_reduce(device, name, on_keys, on_data, size),), (want,))


def crowded_keys(rng: np.random.Generator, count: int, size: int) -> np.ndarray:
    """Return keys of which about half are the same."""
    return np.where(rng.random(count) < 0.5, size // 2, rng.integers(0, size, count))


def check_grouping_by_many_keys(device: Device, rng: np.random.Generator) -> None:
    for size, index, dtype in [(700, "i", "f"), (40_000, "q", "D")]:
        keys = crowded_keys(rng, 9000, size).astype(index)
        compare_bucket(device, keys, whole_numbers(rng, 9000, dtype), size)


def check_reductions_by_many_keys(device: Device, rng: np.random.Generator) -> None:
    for size, index, dtype in [(30, "q", "d"), (9000, "i", "f")]:
        keys, data = crowded_keys(rng, 9000, size).astype(index), whole_numbers(rng, 9000, dtype)
        compare_reduction(device, "add", keys, data, size)
        compare_reduction(device, "maximum", keys, data, size)
