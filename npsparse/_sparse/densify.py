"""Writing compressed arrays into a dense array, a new one or the caller's."""

import numpy as np

from npsparse._primitives import structure
from npsparse._primitives.structure import Compressed
from npsparse._runtime.arrays import copy_of, is_dense, may_alias
from npsparse._runtime.device import Array, Device, DType, Order, Shape
from npsparse._runtime.devices import common_device


def check_order(order: object) -> Order:
    if order in ("C", "c"):
        return "C"
    if order in ("F", "f"):
        return "F"
    raise ValueError(f"order must be 'C' or 'F', got {order!r}")


def check_out(out: object, device: Device, shape: Shape, dtype: DType) -> Order:
    """Return the memory order of a valid `out`, whose rows or columns may be padded."""
    if not is_dense(out):
        raise ValueError(f"out must be an array, got {type(out).__name__}")
    common_device(out, beside=device)
    if out.shape != shape or out.dtype != dtype:
        raise ValueError(
            f"out array must be same dtype and shape as sparse array: expected {dtype} {shape}, "
            f"got {out.dtype} {out.shape}"
        )
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    if out.flags.c_contiguous:
        return "C"
    if out.flags.f_contiguous:
        return "F"
    if out.ndim == 2:
        for order, inner in (("C", 1), ("F", 0)):
            pitch, misfit = divmod(out.strides[1 - inner], out.itemsize)
            is_packed = out.strides[inner] == out.itemsize or shape[inner] == 1
            if is_packed and pitch >= shape[inner] and not misfit:
                return check_order(order)
    raise ValueError(
        f"out must be C or F contiguous, but for padding after each row or column; its strides "
        f"are {out.strides}"
    )


def densify(
    device: Device,
    matrix: Compressed,
    format: str,
    shape: Shape,
    order: Order,
    out: Array | None = None,
    base: int = 0,
) -> Array:
    """Return the dense array of `shape` on `device`, and fill `out`, which has been checked.

    Beyond two axes, `matrix` is one row of positions in memory order.
    """
    dtype = matrix[2].dtype
    direct = out is not None and may_alias(out, device) and out.flags.aligned
    dense = device.asarray(out) if direct and out is not None else device.empty(shape, dtype, order)
    if len(shape) == 2:
        inner = 1 if order == "C" else 0
        pitch = dense.strides[1 - inner] // dtype.itemsize if shape[1 - inner] > 1 else shape[inner]
        strides = (pitch, 1) if (order == "C") == (format == "csr") else (1, pitch)
        columns = shape[1 if format == "csr" else 0]
    else:
        strides, columns = (dense.size, 1), dense.size
    if direct:
        # The kernel clears `out` before it reads the matrix, which may be stored in it.
        indptr, indices, data = (
            copy_of(device, part) if np.may_share_memory(part, dense) else part for part in matrix
        )
        matrix = indptr, indices, data
    if dense.size:
        structure.to_dense(device, matrix, columns, device.footprint(dense), strides, base)
    if out is not None and not direct:
        out[...] = device.to_host(dense)
    return dense
