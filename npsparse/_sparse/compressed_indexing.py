"""Indexing and assignment for csr and csc."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import issparse

from npsparse._primitives import structure
from npsparse._primitives.structure import Compressed
from npsparse._runtime.arrays import cast, total
from npsparse._runtime.device import Array
from npsparse._runtime.warn import warn_inefficient
from npsparse._sparse import coordinates, lookup
from npsparse._sparse.assignment import dense_values, sparse_values, targets
from npsparse._sparse.compressed import CompressedStorage
from npsparse._sparse.keys import Key, Pick, read_key
from npsparse._sparse.storage import Sparse, on_device


def _as_run(pick: Pick) -> range | Array:
    if isinstance(pick, int):
        return range(pick, pick + 1)
    return pick if isinstance(pick, range) else pick.reshape(-1)


def _is_block(key: Key) -> bool:
    """Return whether the key picks whole rows and columns, not single elements."""
    arrays = list(key.arrays.values())
    if len(arrays) < 2:
        return len(arrays) < len(key.picks)
    rows, columns = arrays
    return rows.ndim == 2 and rows.shape[1] == 1 and columns.shape[:-1] in ((), (1,))


class CompressedIndexing(CompressedStorage):
    def _read_key(self, key: Any) -> Key:
        parsed = read_key(key, self._shape, self._device)
        if len(parsed.shape) > 2:
            raise IndexError(
                f"Indexing that leads to >2D is not supported by {self._format} format: "
                "Index dimension must be 1 or 2. Use tocoo() first"
            )
        return parsed

    def _major_minor(self, per_axis: Any, filler: Any) -> Any:
        return self._swap(per_axis) if len(per_axis) == 2 else (filler, per_axis[0])

    def _select(self, arrays: Compressed, key: Key) -> tuple[Compressed, int, int]:
        """Return the block that `key` picks, with its major and minor lengths."""
        device, (all_major, all_minor) = self._device, map(range, self._extents())
        major, minor = map(_as_run, self._major_minor(key.picks, 0))
        rows, columns = major, minor if isinstance(minor, range) else all_minor
        if not isinstance(major, range):
            arrays = structure.select_rows(device, arrays, cast(device, major, arrays[0].dtype))
            rows = all_major = range(len(major))
        is_unselected = isinstance(major, range) and isinstance(minor, range)
        if is_unselected or rows != all_major or columns != all_minor:
            arrays = structure.slice_block(device, arrays, len(all_minor), rows, columns)
        if not isinstance(minor, range):
            chosen = cast(device, minor, arrays[0].dtype)
            arrays = structure.select_columns(device, arrays, len(all_minor), chosen)
        return arrays, len(major), len(minor)

    def _element_indices(self, key: Key) -> tuple[Array, Array]:
        """Return the major and minor index of every element that `key` picks, in result order."""
        device, count = self._device, math.prod(key.shape)
        if len(key.arrays) == len(key.picks):
            coords = [np.broadcast_to(p, key.array_shape).reshape(-1) for p in key.picks]
        else:
            places = coordinates.unravel(device.arange(0, count), key.shape or (1,))
            coords = list(targets(device, key, places, count))
        return self._swap(coords) if len(coords) == 2 else (np.zeros_like(coords[0]), coords[0])

    def __getitem__(self, key: Any) -> Any:
        parsed = self._read_key(key)
        return self._get_block(parsed) if _is_block(parsed) else self._get_elements(parsed)

    def _get_block(self, key: Key) -> Any:
        arrays, *extents = self._select(self._arrays(), key)
        data = arrays[2]
        if not key.shape:
            return data[0] if len(data) == 1 else total(data)
        minor = self._major_minor(key.picks, 0)[1]
        keeps_order = isinstance(minor, int) or (isinstance(minor, range) and minor.step > 0)
        shape = self._swap(tuple(extents)) if len(self._shape) == 2 else (extents[1],)
        ordering = self._ordering_of_subset() if keeps_order else None
        block = self._new_compressed(self._format, arrays, shape, ordering)
        if shape == key.shape or (len(key.shape) == 1 and not self._is_array):
            return block
        if key.shape == (extents[1],):
            return self._new_coo(((arrays[1],), data), key.shape)
        return block.reshape(key.shape)

    def _get_elements(self: Sparse, key: Key) -> Any:
        values = lookup.values_at(self, *self._element_indices(key))
        is_flat = len(key.array_shape) == 1
        if len(self._shape) == 2 and is_flat and len(values):
            fits = self._is_array or len(key.shape) == 2
            return self._dense_result(values.reshape(key.shape if fits else (1, -1)))
        shape = (1, 0) if len(self._shape) == 2 and is_flat else key.array_shape
        result = self._sparse_form(values.reshape(shape))
        return result.reshape(key.shape) if self._is_array else result

    def __setitem__(self, key: Any, value: Any) -> None:
        parsed = read_key(key, self._shape, self._device)
        if not issparse(value):
            grew = self._set_dense(parsed, value)
        elif len(self._shape) == 1 or not parsed.shape:
            grew = self._set_dense(parsed, on_device(value, self._device).toarray())
        else:
            grew = self._set_sparse(parsed, value)
        if grew:
            warn_inefficient(
                f"Changing the sparsity structure of a {type(self).__name__} is expensive: it "
                "rewrites every entry. Gather the new ones in lil, dok or coo"
            )

    def _set_dense(self, key: Key, value: Any) -> bool:
        values = dense_values(self, value, key.shape)
        if not key.shape and self._overwrite(key, values):
            return False
        values = np.broadcast_to(values, key.shape).reshape(-1)
        return len(values) > 0 and lookup.assign(self, *self._element_indices(key), values)

    def _overwrite(self, key: Key, value: Array) -> bool:
        """Set one element if it is stored exactly once, reading only its own row."""
        indptr, indices, data = self._arrays()
        major, minor = self._major_minor(key.picks, 0)
        start, stop = indptr.item(major), indptr.item(major + 1)
        if not 0 <= start <= stop <= len(data):
            return False
        found = np.flatnonzero(indices[start:stop] == minor)
        if len(found) == 1:
            data[start + found.item(0)] = value
        return len(found) == 1

    def _set_sparse(self, key: Key, value: Sparse) -> bool:
        if 0 in value.shape:
            return False
        device = self._device
        places, values = sparse_values(self, value, key.shape)
        canonical = self._canonical()
        if _is_block(key):
            indptr, indices, _ = canonical._arrays()
            numbered = indptr, indices, device.arange(0, len(indices), dtype=indices.dtype)
            cleared = self._select(numbered, key)[0][2]
        else:
            cleared = lookup.positions_of(canonical, *self._element_indices(key))
            cleared = cleared[cleared >= 0]
        major, minor = self._swap(targets(device, key, places, len(values)))
        grew = lookup.assign(canonical, major, minor, values, cleared)
        self._become(canonical)
        return grew

    def __iter__(self: Sparse) -> Iterator[Any]:
        if len(self._shape) == 1:
            yield from self._device.to_host(self._dense())
            return
        rows = self.tocsr()
        for i in range(self._shape[0]):
            row = rows[i : i + 1]
            if self._is_array:
                row._shape = self._shape[1:]
            yield row

    def _diagonal(self, rows: Array, columns: Array) -> Array:
        return lookup.values_at(self, *self._swap((rows, columns)))

    def _set_diagonal(self, rows: Array, columns: Array, values: Array) -> None:
        major, minor = self._swap((rows, columns))
        lookup.assign(self, major, minor, values)
