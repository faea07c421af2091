"""The kernels behind dense arrays."""

from collections.abc import Callable

import numpy as np

from npsparse._core import DTYPE_NAMES
from npsparse._runtime.device import Array, Device
from npsparse._runtime.dtypes import FLOAT32, FLOAT64, as_dtype

# Long double has no kernels on Ascend.
_DTYPES = [dtype for dtype in map(as_dtype, DTYPE_NAMES) if dtype.char not in "gG"]


def _compare(
    device: Device, expression: Callable[..., list[Array]], *hosts: np.ndarray, rtol: float = 0
) -> None:
    results = expression(*(device.asarray(host.copy()) for host in hosts))
    for got, want in zip(results, expression(*(host.copy() for host in hosts)), strict=True):
        np.testing.assert_equal(got.dtype, want.dtype)
        np.testing.assert_allclose(np.asarray(got).astype(complex), want.astype(complex), rtol)


def _in_every_dtype(
    device: Device, rng: np.random.Generator, expression: Callable[..., list[Array]]
) -> None:
    """Compare on small whole numbers, for which no order of summation rounds."""
    for dtype in _DTYPES:
        _compare(device, expression, rng.integers(0, 3, (37, 41)).astype(dtype))


def check_fill_and_iota(device: Device, rng: np.random.Generator) -> None:
    _in_every_dtype(device, rng, lambda x: [np.full_like(x, 3)])
    for dtype in (np.int32, np.int64):
        np.testing.assert_array_equal(device.arange(999, -50, -7, dtype), np.arange(999, -50, -7))


def check_copies_and_casts(device: Device, rng: np.random.Generator) -> None:
    _in_every_dtype(device, rng, lambda x: [x.T[::-2].copy(), np.where(x == 1, x[0], x)])
    _in_every_dtype(device, rng, lambda x: [x.real.astype(dtype) for dtype in _DTYPES])


def check_arithmetic_and_comparisons(device: Device, rng: np.random.Generator) -> None:
    _in_every_dtype(device, rng, lambda x: [x + x[0], x * x, np.maximum(x, x[0]), x < x[0], abs(x)])


def check_float64_is_exact(device: Device, rng: np.random.Generator) -> None:
    a, b = rng.normal(size=(2, 2000)) * 10.0 ** rng.integers(-150, 150, (2, 2000))
    _compare(device, lambda x, y: [x + y, x - y, x * y, x / y, x % y, np.sqrt(abs(x))], a, b)


def check_elementary_functions(device: Device, rng: np.random.Generator) -> None:
    values = rng.uniform(0.01, 20, 500)
    for dtype in (FLOAT32, FLOAT64):
        _compare(
            device,
            lambda x: [np.exp(x), np.log(x), np.log1p(x), np.tanh(x), x**-1.7],
            values.astype(dtype),
            rtol=8 * float(np.finfo(dtype).eps),
        )
    _compare(
        device, lambda x: [np.sin(x), np.cos(x), np.arctan(x)], values.astype(FLOAT32), rtol=1e-6
    )


def check_reductions_and_scans(device: Device, rng: np.random.Generator) -> None:
    _in_every_dtype(device, rng, lambda x: [x.sum(0), x.max(1), x.argmin(), x.cumsum(1), x @ x.T])


def check_selection(device: Device, rng: np.random.Generator) -> None:
    rows = rng.integers(-37, 37, 90)

    def select(x: Array) -> list[Array]:
        x[rows] = x[rows[::-1]]
        return [x, x[x != 0], np.searchsorted(np.maximum.accumulate(x[0]), x)]

    _in_every_dtype(device, rng, select)
