"""Products of coo arrays with more than two axes, reduced to matrix products."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse

from npsparse._runtime.arrays import cast, dense_operand, is_scalar
from npsparse._runtime.device import Shape
from npsparse._runtime.dtypes import INT64
from npsparse._sparse import coordinates
from npsparse._sparse.shapes import other_axes
from npsparse._sparse.storage import CLASSES, Sparse, SparseBase, on_device


def _as_coo_array(operand: Any) -> Any:
    return CLASSES["coo", True](operand) if isinstance(operand, SparseBase) else operand


def fold(operand: Any, row_axes: Sequence[int], column_axes: Sequence[int]) -> Any:
    """Return a sparse or dense operand as a matrix whose rows and columns run over these axes."""
    rows, columns = (math.prod(operand.shape[k] for k in axes) for axes in (row_axes, column_axes))
    return _as_coo_array(operand).transpose([*row_axes, *column_axes]).reshape(rows, columns)


def _unfold(product: Any, shape: Shape) -> Any:
    if shape:
        return _as_coo_array(product).reshape(shape)
    return product.toarray().reshape(()) if issparse(product) else product[0, 0]


def _stack(operand: Any, batch: Shape, diagonal: bool) -> Any:
    """Lay a batch of matrices one under another; with `diagonal`, also each to the right."""
    rows, columns = operand.shape[-2:]
    count, target = math.prod(batch), (*batch, rows, columns)
    if not issparse(operand):
        return np.broadcast_to(operand, target).reshape(count * rows, columns)
    device = operand._device
    coords, data = coordinates.broadcast(device, operand._entries(), operand.shape, target)
    row, column = coordinates.ravel(device, coords[:-1], target[:-1]), coords[-1]
    if diagonal:
        column = cast(device, row // max(rows, 1), INT64) * columns + column
        columns *= count
    return operand._new_coo(((row, column), data), (count * rows, columns))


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


def _contracted_axes(axes: Any, left_ndim: int, right_ndim: int) -> tuple[list[int], list[int]]:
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


class TensorProducts(SparseBase):
    def _tensor_operand(self, other: Any, role: str) -> Any:
        if issparse(other):
            return on_device(other, self._device)
        dense = dense_operand(other, self._device)
        if dense is None:
            raise TypeError(f"{role} not supported type: {type(other).__name__}")
        return dense

    def dot(self: Sparse, other: Any) -> Any:
        """Return the product as `np.dot` defines it: sparse if `other` is, else dense."""
        if is_scalar(other):
            return self * other
        operand = self._tensor_operand(other, "dot argument")
        axis = max(operand.ndim - 2, 0)
        if self.shape[-1] != operand.shape[axis]:
            raise ValueError(f"shapes {self.shape} and {operand.shape} are not aligned for n-D dot")
        if self.ndim <= 2 and operand.ndim <= 2:
            return self @ other
        return self.tensordot(operand, ([-1], [axis]))

    def tensordot(self, other: Any, axes: Any = 2) -> Any:
        """Return the sum of products over `axes`, as `np.tensordot` defines it."""
        other = self._tensor_operand(other, "tensordot arg")
        ours, theirs = _contracted_axes(axes, self.ndim, other.ndim)
        if [self._shape[k] for k in ours] != [other.shape[k] for k in theirs]:
            raise ValueError(
                f"sizes of the corresponding axes must match: axes {ours} of {self._shape} "
                f"and {theirs} of {other.shape}"
            )
        rows, columns = other_axes(ours, self.ndim), other_axes(theirs, other.ndim)
        shape = (*(self._shape[k] for k in rows), *(other.shape[k] for k in columns))
        return _unfold(fold(self, rows, ours) @ fold(other, theirs, columns), shape)
