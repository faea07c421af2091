"""Products of coo arrays with more than two axes, reduced to matrix products."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from npsparse._runtime.arrays import cast, dense_operand, is_dense, is_scalar
from npsparse._runtime.device import Array, Dense, Shape
from npsparse._runtime.dtypes import INT64
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse import coordinates
from npsparse._sparse.formats import CLASSES, Operand, issparse, on_device
from npsparse._sparse.shapes import other_axes
from npsparse._sparse.storage import Sparse

Contraction: TypeAlias = int | Sequence[int | Sequence[int]]


def _as_coo_array(operand: Any) -> Any:
    return CLASSES["coo", True](operand) if isinstance(operand, Sparse) else operand


def fold(operand: Any, row_axes: Sequence[int], column_axes: Sequence[int]) -> Any:
    """Return a sparse or dense operand as a matrix whose rows and columns run over these axes."""
    rows, columns = (math.prod(operand.shape[k] for k in axes) for axes in (row_axes, column_axes))
    return _as_coo_array(operand).transpose([*row_axes, *column_axes]).reshape(rows, columns)


def _unfold(product: Any, shape: Shape) -> Any:
    if shape:
        return _as_coo_array(product).reshape(shape)
    return product[0, 0] if is_dense(product) else product.toarray().reshape(())


def _stack(operand: Any, batch: Shape, diagonal: bool) -> Any:
    """Lay a batch of matrices one under another; with `diagonal`, also each to the right."""
    rows, columns = operand.shape[-2:]
    count, target = math.prod(batch), (*batch, rows, columns)
    if is_dense(operand):
        return np.broadcast_to(operand, target).reshape(count * rows, columns)
    device = operand._device_
    coords, data = coordinates.broadcast(device, operand._entries_(), operand.shape, target)
    row, column = coordinates.ravel(device, coords[:-1], target[:-1]), coords[-1]
    if diagonal:
        column = cast(device, row // max(rows, 1), INT64) * columns + column
        columns *= count
    return operand._new_coo_(((row, column), data), (count * rows, columns))


def batched_matmul(left: Any, right: Any) -> Any:
    """Return left @ right as `np.matmul` defines it; one operand may be a plain dense array."""
    left, right = _as_coo_array(left), _as_coo_array(right)
    try:
        batch = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    except ValueError:
        raise ValueError(
            f"Batch dimensions are not broadcastable: {left.shape} and {right.shape}"
        ) from None
    shape = batch + left.shape[-2:-1] + (right.shape[-1:] if right.ndim > 1 else ())
    left = left.reshape(1, left.shape[0]) if left.ndim == 1 else left
    right = right.reshape(right.shape[0], 1) if right.ndim == 1 else right
    if issparse(left):
        return _unfold(_stack(left, batch, True) @ _stack(right, batch, False), shape)
    flipped = batched_matmul(_swap_last(right), _swap_last(left))
    return _swap_last(flipped).reshape(shape)


def _swap_last(operand: Any) -> Any:
    ndim = operand.ndim
    return operand.transpose([*range(ndim - 2), ndim - 1, ndim - 2])


def _contracted_axes(
    axes: Contraction, left_ndim: int, right_ndim: int
) -> tuple[list[int], list[int]]:
    if isinstance(axes, (int, np.integer)):
        if not 1 <= axes <= min(left_ndim, right_ndim):
            raise ValueError(f"axes integer is out of bounds for input arrays: got {axes}")
        return list(range(left_ndim - axes, left_ndim)), list(range(axes))
    if not isinstance(axes, (tuple, list)):
        raise TypeError(f"axes must be an integer or a tuple/list of integers, got {axes!r}")
    if len(axes) != 2:
        raise ValueError(f"axes must be a tuple/list of length 2, got {axes!r}")
    left, right = (np.atleast_1d(side).tolist() for side in axes)
    if len(left) != len(right):
        raise ValueError(f"axes lists/tuples must be of the same length, got {axes!r}")
    for side, ndim in ((left, left_ndim), (right, right_ndim)):
        if any(not -ndim <= axis < ndim for axis in side):
            raise ValueError(f"axes indices are out of bounds for input arrays: got {axes!r}")
    return [axis % left_ndim for axis in left], [axis % right_ndim for axis in right]


def _tensor_operand(matrix: Sparse, other: Operand, role: str) -> Sparse | Array:
    if issparse(other):
        return on_device(other, matrix._device_)
    dense = dense_operand(other, matrix._device_)
    if dense is None:
        raise TypeError(f"{role} not supported type: {type(other).__name__}")
    return dense


@retried_with_empty_pool
def dot(matrix: Sparse, other: Operand) -> Any:
    if is_scalar(other):
        return matrix * other
    operand = _tensor_operand(matrix, other, "dot argument")
    axis = max(operand.ndim - 2, 0)
    if matrix.shape[-1] != operand.shape[axis]:
        raise ValueError(f"shapes {matrix.shape} and {operand.shape} are not aligned for n-D dot")
    if matrix.ndim <= 2 and operand.ndim <= 2:
        return matrix @ other
    return tensordot(matrix, operand, ([-1], [axis]))


@retried_with_empty_pool
def tensordot(matrix: Sparse, other: Operand, axes: Contraction) -> Sparse | Dense:
    other = _tensor_operand(matrix, other, "tensordot arg")
    ours, theirs = _contracted_axes(axes, matrix.ndim, other.ndim)
    if [matrix._shape[k] for k in ours] != [other.shape[k] for k in theirs]:
        raise ValueError(
            f"sizes of the corresponding axes must match: axes {ours} of {matrix._shape} "
            f"and {theirs} of {other.shape}"
        )
    rows, columns = other_axes(ours, matrix.ndim), other_axes(theirs, other.ndim)
    shape = (*(matrix._shape[k] for k in rows), *(other.shape[k] for k in columns))
    return _unfold(fold(matrix, rows, ours) @ fold(other, theirs, columns), shape)
