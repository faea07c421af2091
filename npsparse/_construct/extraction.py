"""Triangles, and the list of non-zeros."""

import numpy as np

from npsparse._construct.operands import gives_array, landed, meeting_place, result_index
from npsparse._primitives import structure
from npsparse._runtime.arrays import cast
from npsparse._runtime.device import Dense
from npsparse._runtime.dtypes import BOOL
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse import coordinates
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import CLASSES, AnyFormat, Operand
from npsparse._sparse.making import compressed_matrix, coo_of


@retried_with_empty_pool
def find(A: Operand) -> tuple[Dense, Dense, Dense]:
    """Return the rows, columns and values of the non-zeros, by rows and with duplicates summed."""
    device = meeting_place((A,))
    matrix = landed(A, device)
    if matrix.format == "csr":
        coords, data = matrix._canonical_()._without_zeros_()._entries_()
    else:
        entries = matrix.tocoo()._canonical_()._entries_()
        coords, data = coordinates.take(entries, cast(device, entries[1], BOOL))
    rows = coords[-2] if len(coords) > 1 else device.zeros(len(data), coords[0].dtype)
    return device.public(rows), device.public(coords[-1]), device.public(data)


@retried_with_empty_pool
def _triangle(
    is_array: bool, operand: Operand, keeps: np.ufunc, k: int, format: str | None
) -> Sparse:
    """Return the entries for which `keeps(column - row, k)`."""
    device = meeting_place((operand,))
    matrix = landed(operand, device, is_array)
    shape, (coords, data) = matrix.shape, matrix._entries_()
    if len(shape) > 2:
        raise ValueError(f"a triangle needs one or two axes, got shape {shape}")
    by_rows = matrix.format != "coo" and len(shape) == 2
    if by_rows:
        # The major coordinates were made for this call, so their memory can be reused.
        distance = np.subtract(coords[1], coords[0], out=matrix._swap(coords)[0])
    else:
        distance = coords[1] - coords[0] if len(shape) == 2 else coords[0]
    mask = keeps(distance, min(max(k, -max(shape)), max(shape)))

    if by_rows:
        indptr, indices, data = structure.keep_entries(device, matrix._arrays_(), mask)
        index = result_index(is_array, max(*shape, len(data)), indices.dtype)
        indptr, indices = cast(device, indptr, index), cast(device, indices, index)
        if format in ("csr", "csc"):
            cls, ordering = CLASSES[matrix.format, is_array], matrix._ordering_of_subset_()
            kept = compressed_matrix(cls, device, (indptr, indices, data), shape, ordering)
            return kept.asformat(format)._canonical_()
        coords = matrix._swap((structure.expand_indptr(device, indptr, len(data)), indices))
    else:
        coords, data = coordinates.take((coords, data), mask)
        index = result_index(is_array, max(shape), coords[0].dtype)
        coords = tuple(cast(device, coord, index) for coord in coords)
    return coo_of(CLASSES["coo", is_array], device, (coords, data), shape).asformat(format)


def tril(A: Operand, k: int = 0, format: str | None = None) -> AnyFormat:
    """Return the entries on and below diagonal `k`, as coo unless `format` says otherwise."""
    return _triangle(gives_array("tril", (A,)), A, np.less_equal, k, format)


def triu(A: Operand, k: int = 0, format: str | None = None) -> AnyFormat:
    """Return the entries on and above diagonal `k`, as coo unless `format` says otherwise."""
    return _triangle(gives_array("triu", (A,)), A, np.greater_equal, k, format)
