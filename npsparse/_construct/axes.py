"""Adding and reordering axes."""

from npsparse._builders.base import as_builder
from npsparse._construct.operands import landed, meeting_place
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import CLASSES, DEVICE_FORMATS, AnyFormat, SparseOperand, issparse
from npsparse._sparse.making import coo_of
from npsparse._sparse.shapes import ANY_NDIM, Axes, check_ndim, is_integer


def _ours(operand: object) -> AnyFormat:
    if not issparse(operand):
        raise TypeError(f"expected a sparse array, got {type(operand).__name__}")
    device = meeting_place((operand,))
    if operand.format in DEVICE_FORMATS:
        return landed(operand, device)
    return as_builder(operand, device)


def expand_dims(A: SparseOperand, /, *, axis: int = 0) -> Sparse:
    """Return a copy, as a coo array, with a new axis of length one at position `axis`."""
    matrix = _ours(A)
    ndim = matrix.ndim + 1
    if not is_integer(axis) or not -ndim <= axis < ndim:
        raise ValueError(f"Invalid axis {axis}: expected an integer from {-ndim} to {ndim - 1}")
    place, source = int(axis) % ndim, matrix.tocoo(copy=True)
    device, (coords, data) = source._device_, source._entries_()
    shape = check_ndim((*source.shape[:place], 1, *source.shape[place:]), ANY_NDIM)
    coords = (*coords[:place], device.zeros(len(data), coords[0].dtype), *coords[place:])
    return coo_of(CLASSES["coo", True], device, (coords, data), shape, source._canonical_hint_)


def permute_dims(A: SparseOperand, axes: Axes | None = None, copy: bool = False) -> AnyFormat:
    """Return the array with its axes in the order `axes`, by default reversed.

    It is coo, unless the order is unchanged. Without `copy` it may share memory with A.
    """
    matrix = _ours(A)
    ndim = matrix.ndim
    given = list(range(ndim))[::-1] if axes is None else list(axes)
    if len(given) != ndim:
        raise ValueError(f"Incorrect number of axes: {len(given)} for {ndim} dimensions")
    if not (axes is None or isinstance(axes, (tuple, list))):
        raise TypeError(f"axis must be an integer/tuple or list of them, got {type(axes).__name__}")
    for axis in given:
        if not is_integer(axis):
            raise TypeError(f"axis must be an integer, got {axis!r}")
        if not -ndim <= axis < ndim:
            raise ValueError(f"axis out of range for ndim: {axis} for {ndim} dimensions")
    order = tuple(int(axis) % ndim for axis in given)
    if len(set(order)) != ndim:
        raise ValueError(f"duplicate value in axis order {axes}")
    if order == tuple(range(ndim)):
        return matrix.copy() if copy else matrix
    return matrix.tocoo(copy=copy).transpose(order)


def swapaxes(A: SparseOperand, axis1: int, axis2: int) -> AnyFormat:
    """Return a copy with two axes exchanged, which is coo unless they are the same axis."""
    order = list(range(A.ndim))
    for axis in (axis1, axis2):
        if not hasattr(axis, "__index__") or not -A.ndim <= axis < A.ndim:
            raise ValueError(f"Invalid axis: {axis} is out of bounds for ndim={A.ndim}")
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return permute_dims(A, order, copy=True)


def matrix_transpose(A: SparseOperand) -> AnyFormat:
    """Return the array with its last two axes exchanged, as `A.mT`."""
    return _ours(A).mT
