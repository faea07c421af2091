"""Reading and writing single elements of a csr or csc matrix, many at a time."""

import numpy as np

from npsparse._primitives import host, structure
from npsparse._primitives.structure import Compressed
from npsparse._runtime.arrays import cast
from npsparse._runtime.device import Array
from npsparse._sparse import coordinates
from npsparse._sparse.pattern import Ordering, canonicalize
from npsparse._sparse.storage import Sparse


def positions_of(canonical: Sparse, major: Array, minor: Array) -> Array:
    """Return where each element is stored, or -1."""
    device = canonical._device_
    indptr, indices, _ = canonical._arrays_()
    major, minor = cast(device, major, indices.dtype), cast(device, minor, indices.dtype)
    return structure.find_entries(device, indptr, indices, major, minor)


def _for_host(
    matrix: Sparse, major: Array, minor: Array
) -> tuple[Compressed, int, bool, Array, Array]:
    arrays, device = matrix._arrays_(), matrix._device_
    is_canonical, index = matrix._pattern_.ordering is Ordering.CANONICAL, arrays[1].dtype
    major, minor = cast(device, major, index), cast(device, minor, index)
    return arrays, matrix._extents_()[1], is_canonical, major, minor


def _few_rows(matrix: Sparse, major: Array) -> tuple[Sparse, Array] | None:
    """Return the rows that `major` names and its places among them, if that saves a whole pass."""
    pattern, device = matrix._pattern_, matrix._device_
    needs_a_pass = pattern.exposed or pattern.ordering in (Ordering.UNSORTED, Ordering.SORTED)
    if not (needs_a_pass and len(major) and coordinates.dwarfs(len(matrix._stored_), len(major))):
        return None
    arrays = matrix._arrays_()
    used, labels = coordinates.relabel(device, cast(device, major, arrays[0].dtype))
    rows, shape = structure.select_rows(device, arrays, used), (len(used), matrix._extents_()[1])
    return matrix._new_compressed_("csr", rows, shape, None), labels


def values_at(matrix: Sparse, major: Array, minor: Array) -> Array:
    """Return the elements at the given flat arrays of major and minor indices."""
    if matrix._device_.is_host:
        if (values := host.read_elements(*_for_host(matrix, major, minor))) is not None:
            return values
    else:
        matrix, major = _few_rows(matrix, major) or (matrix, major)
    canonical = matrix._canonical_()
    data = canonical._stored_data_()
    if len(data) == 0:
        return matrix._device_.zeros(len(major), data.dtype)
    positions = positions_of(canonical, major, minor)
    return np.where(positions < 0, data.dtype.type(0), data[positions])


def _sole_positions(matrix: Sparse, major: Array, minor: Array) -> Array | None:
    """Return where the elements are, if a look at their rows shows that each is stored once."""
    device = matrix._device_
    if device.is_host:
        return host.locate_elements(*_for_host(matrix, major, minor))
    if (few := _few_rows(matrix, major)) is None:
        return None
    rows, labels = few
    numbered = rows._with_data(device.arange(0, rows.nnz)).sorted_indices()
    if numbered._ordering_() is not Ordering.CANONICAL:
        return None
    found = positions_of(numbered, labels, minor)
    if found.min() < 0:
        return None
    return numbered._stored_[found] - rows._arrays_()[0][labels] + matrix._arrays_()[0][major]


def set_values(matrix: Sparse, major: Array, minor: Array, values: Array) -> bool:
    """As `assign`, but to overwrite stored elements it reads only their rows."""
    positions = _sole_positions(matrix, major, minor)
    if positions is None:
        return assign(matrix, matrix._canonical_(), major, minor, values)
    matrix._stored_data_()[positions] = values
    return False


def with_room_for(canonical: Sparse, major: Array, minor: Array) -> Sparse:
    """Return a copy that also stores the given elements, as zeros where they are new."""
    device, dtype = canonical._device_, canonical.dtype
    index = canonical._index_dtype_(largest=len(major))
    major, minor = cast(device, major, index), cast(device, minor, index)
    zeros = device.zeros(len(major), dtype)
    extra = structure.bucket(device, major, minor, zeros, canonical._extents_()[0])
    extra = canonicalize(device, extra, Ordering.UNSORTED)
    indptr, indices, data, _ = structure.align(device, canonical._arrays_as_(index, dtype), extra)
    return canonical._like_((indptr, indices, data), Ordering.CANONICAL)


def assign(
    matrix: Sparse,
    canonical: Sparse,
    major: Array,
    minor: Array,
    values: Array,
    cleared: Array | None = None,
) -> bool:
    """Store values, the last of each element's winning; return whether the matrix had to grow.

    `canonical` is `matrix._canonical_()`, and `cleared` holds positions in it to set to zero first.
    """
    target = canonical
    positions = positions_of(target, major, minor)
    grows = len(positions) > 0 and bool(positions.min() < 0)
    if cleared is not None:
        if grows:
            target = target._public_twin_(deep=True)  # so that a lack of memory changes nothing
        target._stored_data_()[cleared] = 0
    if grows:
        target = with_room_for(target, major, minor)
        positions = positions_of(target, major, minor)
    target._stored_data_()[positions] = values
    if grows:
        matrix._become_(target)
    elif target is not matrix:
        written = positions if cleared is None else np.concatenate([positions, cleared])
        _write_back(matrix, target, written)
    return grows


def _write_back(matrix: Sparse, canonical: Sparse, written: Array) -> None:
    """Bring the values at `written` from a canonical copy into the matrix's own arrays."""
    device, (indptr, indices, data) = matrix._device_, matrix._arrays_()
    homes = positions_of(canonical, structure.expand_indptr(device, indptr, len(data)), indices)
    is_written = device.zeros(canonical.nnz, bool)
    is_written[written] = True
    entries = np.flatnonzero(is_written[homes])
    has_repeats = len(entries) > np.count_nonzero(is_written)
    owns_indptr = indptr is matrix._pattern_.indptr and indptr.flags.writeable
    if has_repeats and owns_indptr and matrix._may_rearrange_():
        # As in SciPy, all duplicates are summed, and the other holders are left an unused tail.
        pattern, count = matrix._pattern_.expose(device), canonical.nnz
        indptr[:], indices[:count], data[:count] = canonical._arrays_()
        matrix._pattern_, matrix._stored_ = pattern.successor(indptr, indices[:count]), data[:count]
        return
    keepers = device.empty(canonical.nnz, entries.dtype)
    keepers[homes[entries]] = entries
    kept, values = keepers[written], canonical._stored_data_()[written]
    data[entries] = 0
    data[kept] = values
