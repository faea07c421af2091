"""Operands for the checks of products and operators, as NumPy arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from npsparse._primitives.structure import Compressed
from npsparse._runtime.device import Array, Device, Shape
from npsparse._runtime.dtypes import FLOAT16, INT32, INT64, bfloat16, is_half

#: One dtype for each kind of arithmetic that every device has.
RINGS = [*(np.dtype(code) for code in "?bhiqfdFD"), FLOAT16, bfloat16()]
INDICES: list[np.dtype[np.signedinteger]] = [INT32, INT64]


def whole_numbers(rng: np.random.Generator, size: int | Shape, dtype: DTypeLike) -> np.ndarray:
    """Return values so small that their sums are exact in any order, and often cancel."""
    real, imaginary = rng.integers(-2, 3, size), rng.integers(-1, 2, size)
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def random_rows(
    rng: np.random.Generator,
    lengths: ArrayLike,
    columns: int,
    dtype: DTypeLike = np.float32,
    index: DTypeLike = np.int32,
) -> Compressed:
    """Return a matrix with rows of the given lengths, unsorted and with duplicates."""
    indptr = np.append(0, np.cumsum(lengths)).astype(index)
    indices = rng.integers(0, columns, indptr[-1]).astype(index)
    return indptr, indices, whole_numbers(rng, indptr[-1], dtype)


def row_of_each(indptr: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(indptr) - 1), np.diff(indptr))


def widened(values: np.ndarray) -> np.ndarray:
    """Return the values in the dtype in which kernels sum them."""
    return values.astype(np.float32) if is_half(values.dtype) else values


def upload(device: Device, arrays: tuple[np.ndarray, ...]) -> Any:
    return tuple(device.asarray(array.copy()) for array in arrays)


def assert_same(device: Device, got: tuple[Array, ...], want: tuple[np.ndarray, ...]) -> None:
    for found, expected in zip(got, want, strict=True):
        np.testing.assert_array_equal(
            widened(device.to_host(found)), widened(expected).ravel(), strict=True
        )
