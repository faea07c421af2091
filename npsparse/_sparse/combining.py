"""Elementwise operations on two sparse operands of one shape."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from npsparse._primitives import structure
from npsparse._primitives.structure import Compressed
from npsparse._runtime.device import Array
from npsparse._runtime.dtypes import promote
from npsparse._sparse.pattern import Ordering
from npsparse._sparse.storage import Sparse


def check_same_shape(a: Sparse, b: Sparse) -> None:
    if a._shape != b._shape:
        raise ValueError(f"inconsistent shapes {a._shape} and {b._shape}")


def meet(a: Sparse, b: Sparse) -> tuple[Sparse, Compressed, Compressed]:
    """Return a in a compressed format, and both operands' canonical arrays in that format."""
    first = a._compressed()
    second = (b._compressed() if len(b._shape) > 2 else b)._compress(first._format, False)
    dtype = promote(first._stored.dtype, second._stored.dtype)
    index = first._index_dtype(second)
    ours = first._cast(dtype)._canonical()._arrays_as(index, dtype)
    theirs = ours if b is a else second._cast(dtype)._canonical()._arrays_as(index, dtype)
    return first, ours, theirs


def merge(operation: Literal["add", "subtract", "multiply"], a: Sparse, b: Sparse) -> Sparse:
    template, ours, theirs = meet(a, b)
    if operation == "subtract" and ours[2].dtype == bool:
        return combine(np.not_equal, a, b)
    arrays = structure.merge(a._device, operation, ours, theirs)
    return in_shape_of(a, template._like(arrays, Ordering.CANONICAL))


def combine(function: Callable[[Array, Array], Array], a: Sparse, b: Sparse) -> Sparse:
    """Apply a function that maps two zeros to zero, and drop the zeros that it gives."""
    template, ours, theirs = meet(a, b)
    indptr, indices, left, right = structure.align(a._device, ours, theirs)
    arrays = structure.keep_entries(a._device, (indptr, indices, function(left, right)), None)
    return in_shape_of(a, template._like(arrays, Ordering.CANONICAL))


def map_and_drop_zeros(function: Callable[[Array], Array], a: Sparse) -> Sparse:
    template = a._compressed()._canonical()
    indptr, indices, data = template._arrays()
    arrays = structure.keep_entries(a._device, (indptr, indices, function(data)), None)
    return in_shape_of(a, template._like(arrays, Ordering.CANONICAL))


def in_shape_of(original: Sparse, result: Sparse) -> Sparse:
    """Undo the flattening that `_compressed` gives to arrays of more than two axes."""
    return result.reshape(original._shape) if len(original._shape) > 2 else result
