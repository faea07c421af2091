"""Primitives that multiply. Operands may be unsorted and hold duplicates."""

from npsparse._primitives.structure import Compressed
from npsparse._runtime.device import Array, Device


def spgemm(
    device: Device, a: Compressed, b: Compressed, columns: int, keep_zeros: bool
) -> Compressed:
    """Return the canonical product, whose width is `columns`. Waits.

    Each entry's terms are added in the order in which a's row, then b's rows, store them, without
    fused multiply-add. That is SciPy's order, so the same entries cancel.
    """
    return device.primitives["spgemm"](*a, *b, columns, keep_zeros)


def spmm(device: Device, a: Compressed, columns: int, x: Array, width: int) -> Array:
    """Return a @ x, where x is `columns` by `width`; both it and the result are row-major."""
    return device.primitives["spmm"](*a, columns, x, width)


def spmm_transposed(device: Device, a: Compressed, columns: int, x: Array, width: int) -> Array:
    """Return a.T @ x, where x has a's rows and `width` columns; both are row-major."""
    return device.primitives["spmm_transposed"](*a, columns, x, width)


def arrange_columns(device: Device, a: Compressed, columns: int) -> Array:
    """Return what `spmv_arranged` needs, which is empty unless the device gains by it."""
    return device.primitives["arrange_columns"](*a, columns)


def spmv_arranged(device: Device, a: Compressed, arrangement: Array, x: Array) -> Array:
    """Return the vector a @ x, with the bits of `spmm`. Indices that have changed only slow it."""
    return device.primitives["spmv_arranged"](*a, arrangement, x)


def coo_spmv(
    device: Device, rows: Array, columns: Array, data: Array, height: int, x: Array
) -> Array:
    """Return the product of the triplets and the vector x, as `height` elements."""
    return device.primitives["coo_spmv"](rows, columns, data, height, x)


def spgemm_pattern(
    device: Device, a: tuple[Array, Array], b: tuple[Array, Array], columns: int
) -> tuple[Array, Array, int]:
    """From two (indptr, indices), return the product's, and its number of terms. Waits."""
    return device.primitives["spgemm_pattern"](*a, *b, columns)


def spgemm_values(
    device: Device, a: Compressed, b: Compressed, pattern: tuple[Array, Array], columns: int
) -> Array:
    """Return the product's data, bit for bit as `spgemm` would, on its known `pattern`."""
    return device.primitives["spgemm_values"](*a, *b, *pattern, columns)


def spr(
    device: Device, n: int, alpha: Array, x: Array, first: int, step: int, ap: Array, lower: bool
) -> None:
    """Add alpha[0] * v * v.T to the packed triangle `ap`, where v[i] is x[first + i * step].

    `alpha` is a NumPy array, whatever the device.
    """
    device.primitives["spr"](n, alpha, x, first, step, ap, lower)
