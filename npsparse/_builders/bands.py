"""From diagonals to csr, csc or coo, on the device."""

from typing import NamedTuple

import numpy as np

from npsparse._primitives import structure
from npsparse._primitives.structure import Compressed
from npsparse._runtime.arrays import cast
from npsparse._runtime.device import Array, Device, DType, Shape
from npsparse._runtime.dtypes import index_dtype
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import CLASSES
from npsparse._sparse.making import compressed_matrix
from npsparse._sparse.pattern import Ordering


class Band(NamedTuple):
    """values[t] is the element (first + t, first + t + offset). There is at least one."""

    offset: int
    first: int
    values: Array

    def transposed(self) -> "Band":
        return Band(-self.offset, self.first + self.offset, self.values)


def row_span(bands: list[Band]) -> range:
    starts, ends = [b.first for b in bands], [b.first + len(b.values) for b in bands]
    return range(min(starts, default=0), max(ends, default=0))


def _by_rows(device: Device, bands: list[Band], shape: Shape, dtype: DType) -> Compressed:
    """Lay the bands side by side as the columns of a table, and squeeze its zeros out."""
    span, width = row_span(bands), max(len(bands), 1)
    index = index_dtype(max(*shape, len(span) * width))
    table, columns = (device.empty((len(span), width), each) for each in (dtype, index))
    rows = device.arange(span.start, span.stop, dtype=index)
    for place, (offset, first, values) in enumerate(sorted(bands, key=lambda band: band.offset)):
        start, stop = first - span.start, first - span.start + len(values)
        table[start:stop, place] = values
        if len(values) < len(span):
            table[:start, place] = table[stop:, place] = 0
        np.add(rows, offset, out=columns[:, place])
    starts = device.arange(0, len(span) * width + 1, width, dtype=index)
    kept, indices, data = structure.keep_entries(
        device, (starts, columns.reshape(-1), table.reshape(-1)), None
    )
    if len(span) == shape[0]:
        return kept, indices, data
    indptr = device.zeros(shape[0] + 1, kept.dtype)
    indptr[span.start : span.stop + 1] = kept
    indptr[span.stop :] = len(data)
    return indptr, indices, data


def from_bands(
    is_array: bool, format: str, device: Device, bands: list[Band], shape: Shape, dtype: DType
) -> Sparse:
    """Return the non-zeros of bands with distinct offsets as a csr, csc or coo matrix."""
    across, extents = [band.transposed() for band in bands], shape
    if format == "csc":
        bands, across, extents = across, bands, shape[::-1]
    if len(row_span(bands)) <= 2 * row_span(across).stop:
        indptr, indices, data = _by_rows(device, bands, extents, dtype)
    else:
        # Short diagonals far apart: the table is much smaller the other way round.
        flipped = _by_rows(device, across, (row_span(across).stop, extents[0]), dtype)
        indptr, indices, data = structure.transpose(device, flipped, extents[0])
    index = index_dtype(max(*shape, len(data)))
    arrays = cast(device, indptr, index), cast(device, indices, index), data
    cls = CLASSES["csc" if format == "csc" else "csr", is_array]
    return compressed_matrix(cls, device, arrays, shape, Ordering.CANONICAL).asformat(format)
