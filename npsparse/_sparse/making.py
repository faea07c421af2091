"""Making matrices from arrays that are known to be valid, with no other matrix at hand."""

import numpy as np

from npsparse._primitives.structure import Compressed
from npsparse._runtime.device import Array, Device, Shape
from npsparse._sparse.base import Sparse
from npsparse._sparse.coordinates import Entries
from npsparse._sparse.pattern import Ordering

# NumPy's broadcasting pays a fixed price for each row, which dominates when rows are this short.
_SHORT_ROW = 6


def compressed_matrix(
    cls: type[Sparse], device: Device, arrays: Compressed, shape: Shape, ordering: Ordering | None
) -> Sparse:
    return cls._blank_(device, shape, arrays[2])._new_compressed_(
        cls._format, arrays, shape, ordering
    )


def coo_of(
    cls: type[Sparse], device: Device, entries: Entries, shape: Shape, canonical: bool = False
) -> Sparse:
    return cls._blank_(device, shape, entries[1])._new_coo_(entries, shape, canonical)


def outer(device: Device, ufunc: np.ufunc, left: Array, right: Array) -> Array:
    """Return `ufunc` of every pair from two arrays of one dtype, flat and with `right` fastest."""
    table = device.empty((len(left), len(right)), left.dtype)
    if len(right) <= _SHORT_ROW:
        for column in range(len(right)):
            ufunc(left, right[column : column + 1], out=table[:, column])
    else:
        ufunc(left.reshape(-1, 1), right, out=table)
    return table.reshape(-1)
