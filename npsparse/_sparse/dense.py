"""From sparse to dense."""

from npsparse._runtime.arrays import is_dense_matrix
from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import Array, Dense, Order
from npsparse._runtime.devices import device_of
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse.densify import check_order, check_out, densify
from npsparse._sparse.storage import Sparse


def dense_of(matrix: Sparse, order: Order | None = None, out: Array | None = None) -> Array:
    if order is None:
        order = "F" if matrix._format == "csc" else "C"
    format = matrix._format
    if format != "coo":
        arrays = matrix._arrays()
    elif len(matrix._shape) == 2:
        format = "csr" if order == "C" else "csc"
        arrays = matrix._grouped(format)
    else:
        arrays = matrix.reshape(-1, order=order)._grouped("csr")
    return densify(matrix._device, arrays, format, matrix._shape, order, out)


@retried_with_empty_pool
def to_array(matrix: Sparse, order: str | None, out: Array | None) -> Dense:
    if out is None:
        layout = None if order is None else check_order(order)
        return matrix._device.public(dense_of(matrix, layout))
    if order is not None:
        raise ValueError("order cannot be specified if out is not None")
    layout = check_out(out, matrix._device, matrix._shape, matrix.dtype)
    matrix._index_arrays()  # so that a fault is raised before anything is written
    dense_of(matrix, layout, out)
    return out  # type: ignore[return-value]  # the caller's own array


def to_dense(matrix: Sparse, order: str | None, out: Array | None) -> Dense:
    dense = matrix.toarray(order, out)
    if is_dense_matrix(dense) != matrix._is_array:
        return dense
    home = device_of(dense) or CPU
    return home.public(home.asarray(dense), not matrix._is_array)
