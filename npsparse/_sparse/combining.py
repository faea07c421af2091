"""Elementwise operations on two sparse operands of one shape."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from npsparse._primitives import host, structure
from npsparse._primitives.host import Comparison
from npsparse._primitives.structure import Compressed
from npsparse._runtime.device import Array
from npsparse._runtime.dtypes import index_dtype, promote
from npsparse._sparse.pattern import Ordering
from npsparse._sparse.storage import Sparse


def check_same_shape(a: Sparse, b: Sparse) -> None:
    if a._shape != b._shape:
        raise ValueError(f"inconsistent shapes {a._shape} and {b._shape}")


def meet(a: Sparse, b: Sparse) -> tuple[Sparse, Compressed, Compressed]:
    """Return a in a compressed format, and both operands' canonical arrays in that format."""
    first = a._compressed_()
    second = (b._compressed_() if len(b._shape) > 2 else b)._compress_(first._format, False)
    dtype = promote(first._stored_.dtype, second._stored_.dtype)
    index = first._index_dtype_(second)
    ours = first._cast_(dtype)._canonical_()._arrays_as_(index, dtype)
    theirs = ours if b is a else second._cast_(dtype)._canonical_()._arrays_as_(index, dtype)
    return first, ours, theirs


def merge(operation: Literal["add", "subtract", "multiply"], a: Sparse, b: Sparse) -> Sparse:
    template, ours, theirs = meet(a, b)
    if operation == "subtract" and ours[2].dtype == bool:
        return combine("not_equal", a, b)
    arrays = structure.merge(a._device_, operation, ours, theirs)
    return in_shape_of(a, template._like_(arrays, Ordering.CANONICAL))


def _of_aligned(operation: Comparison, a: Array, b: Array) -> Array:
    if operation in ("maximum", "minimum"):
        # SciPy keeps its own value unless the other one beats it, so only its NaNs survive.
        return np.where(b > a if operation == "maximum" else b < a, b, a)
    return getattr(np, operation)(a, b)


def combine(operation: Comparison, a: Sparse, b: Sparse) -> Sparse:
    """Compare element by element, and drop the zeros that this gives."""
    template, ours, theirs = meet(a, b)
    device, index = a._device_, ours[0].dtype
    fits = index_dtype(len(ours[2]) + len(theirs[2]), index) == index
    if device.is_host and fits and ours[2].dtype in host.COMPARED_DTYPES:
        arrays = host.compare(operation, ours, theirs)
    else:
        indptr, indices, left, right = structure.align(device, ours, theirs)
        values = _of_aligned(operation, left, right)
        arrays = structure.keep_entries(device, (indptr, indices, values), None)
    return in_shape_of(a, template._like_(arrays, Ordering.CANONICAL))


def map_and_drop_zeros(function: Callable[[Array], Array], a: Sparse) -> Sparse:
    template = a._compressed_()._canonical_()
    indptr, indices, data = template._arrays_()
    arrays = structure.keep_entries(a._device_, (indptr, indices, function(data)), None)
    return in_shape_of(a, template._like_(arrays, Ordering.CANONICAL))


def in_shape_of(original: Sparse, result: Sparse) -> Sparse:
    """Undo the flattening that `_compressed_` gives to arrays of more than two axes."""
    return result.reshape(original._shape) if len(original._shape) > 2 else result
