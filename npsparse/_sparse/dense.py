"""From sparse to dense: into a new array, or the caller's."""

import numpy as np

from npsparse._primitives import structure
from npsparse._primitives.structure import Compressed
from npsparse._runtime.arrays import copy_of, is_dense, is_dense_matrix, may_alias
from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import Array, Dense, Device, DType, Order, Shape
from npsparse._runtime.devices import common_device, device_of
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse.storage import Sparse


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


def dense_of(matrix: Sparse, order: Order | None = None, out: Array | None = None) -> Array:
    if order is None:
        order = "F" if matrix._format == "csc" else "C"
    format = matrix._format
    if format != "coo":
        arrays = matrix._arrays_()
    elif len(matrix._shape) == 2:
        format = "csr" if order == "C" else "csc"
        arrays = matrix._grouped_(format)
    else:
        arrays = matrix.reshape(-1, order=order)._grouped_("csr")
    return densify(matrix._device_, arrays, format, matrix._shape, order, out)


@retried_with_empty_pool
def to_array(matrix: Sparse, order: str | None, out: Array | None) -> Dense:
    if out is None:
        shape, device = matrix._shape, matrix._device_
        if order is None and matrix._format == "csr" and len(shape) == 2 and 0 not in shape:
            # A small matrix is converted in less time than the general path takes to decide.
            arrays = matrix._arrays_()
            flat = device.empty(shape[0] * shape[1], arrays[2].dtype)
            structure.to_dense(device, arrays, shape[1], flat, (shape[1], 1))
            return device.public(flat.reshape(shape))
        layout = None if order is None else check_order(order)
        return matrix._device_.public(dense_of(matrix, layout))
    if order is not None:
        raise ValueError("order cannot be specified if out is not None")
    layout = check_out(out, matrix._device_, matrix._shape, matrix.dtype)
    matrix._index_arrays_()  # so that a fault is raised before anything is written
    dense_of(matrix, layout, out)
    return out  # type: ignore[return-value]  # the caller's own array


def to_dense(matrix: Sparse, order: str | None, out: Array | None) -> Dense:
    dense = matrix.toarray(order, out)
    if is_dense_matrix(dense) != matrix._is_array_:
        return dense
    home = device_of(dense) or CPU
    return home.public(home.asarray(dense), not matrix._is_array_)
