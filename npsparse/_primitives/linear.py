"""The dense float16 product x @ weight.T, with float32 sums. Operands and results have two axes."""

import numpy as np

from npsparse._runtime.arrays import contiguous
from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import Array, Device
from npsparse._runtime.dtypes import FLOAT16, FLOAT32

# On cpu, rows go through BLAS in blocks, so that their float32 copies do not grow with x.
_BLOCK_ELEMENTS = 1 << 23
_FEWEST_BLOCK_ROWS = 1024


def pack_weight(device: Device, weight: Array) -> Array:
    """Return a copy of `weight` in the form that `device` multiplies by."""
    if device is CPU:
        return _widened(weight)
    return device.primitives["pack_weight"](weight, *weight.shape)


def linear(device: Device, x: Array, weight: Array, n: int, packed: bool) -> Array:
    """Return x @ weight.T for a weight of n rows, as it is or from `pack_weight`."""
    if device is CPU:
        return _by_blas(x, weight if packed else _widened(weight))
    m, k = x.shape
    if m == 0 or n == 0:
        return device.empty((m, n), FLOAT16)
    padded = device.primitives["linear"](x, weight, m, n, k, packed)
    return contiguous(device, padded.reshape(m, -1)[:, :n])


def _widened(halves: np.ndarray) -> np.ndarray:
    # BLAS takes either order, so a transposed operand is not rearranged.
    if halves.flags.f_contiguous and not halves.flags.c_contiguous:
        return _widened(halves.T).T
    floats = CPU.empty(halves.shape, FLOAT32)
    CPU.primitives["widen_halves"](halves, floats)
    return floats


def _by_blas(x: np.ndarray, weight: np.ndarray) -> np.ndarray:
    n, k = weight.shape
    y = CPU.empty((len(x), n), FLOAT16)
    rows = max(_FEWEST_BLOCK_ROWS, _BLOCK_ELEMENTS // max(n + k, 1))
    for first in range(0, len(x) if n else 0, rows):
        block = y[first : first + rows]
        sums = CPU.empty(block.shape, FLOAT32)
        # No device warns of Inf or NaN in a product.
        with np.errstate(all="ignore"):
            np.matmul(_widened(x[first : first + rows]), weight.T, out=sums)
        CPU.primitives["narrow_to_halves"](sums, block)
    return y
