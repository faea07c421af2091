"""Indexing and assignment for coo, of any number of axes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import issparse

from npsparse._primitives import structure
from npsparse._runtime.arrays import cast, total
from npsparse._runtime.device import Array
from npsparse._runtime.dtypes import BOOL, INT64
from npsparse._sparse import coordinates
from npsparse._sparse.assignment import dense_values, sparse_values, targets
from npsparse._sparse.coo import CooStorage
from npsparse._sparse.coordinates import Coords, Entries
from npsparse._sparse.keys import Key, read_key
from npsparse._sparse.storage import CLASSES


class CooIndexing(CooStorage):
    def _find(self, key: Key) -> tuple[Array, Coords]:
        """Return the positions of the entries that `key` picks, and their places in the result."""
        device, coords = self._device, self._index_arrays()
        inside = device.full(len(self._stored), True, BOOL)
        for coord, pick, length in zip(coords, key.picks, self._shape, strict=True):
            if isinstance(pick, int):
                inside &= coord == pick
            elif isinstance(pick, range) and len(pick) < length:
                rising = pick if pick.step > 0 else pick[::-1]
                inside &= (coord >= rising.start) & (coord < min(rising.stop, length))
                if rising.step > 1:
                    inside &= (coord - rising.start) % rising.step == 0
        found = np.flatnonzero(inside)

        array_places: Coords = ()
        if arrays := key.arrays:
            lengths = tuple(self._shape[axis] for axis in arrays)
            stored = coordinates.ravel(device, [coords[axis][found] for axis in arrays], lengths)
            spread = [np.broadcast_to(a, key.array_shape).reshape(-1) for a in arrays.values()]
            matched, flat = coordinates.join(
                device, stored, coordinates.ravel(device, spread, lengths)
            )
            found, array_places = found[matched], coordinates.unravel(flat, key.array_shape)

        places = []
        for k, axis in enumerate(key.sources):
            if axis is not None:
                run: Any = key.picks[axis]
                places.append((coords[axis][found] - run.start) // run.step)
            elif k in key.array_axes:
                places.append(array_places[k - key.array_axes.start])
            else:
                places.append(device.zeros(len(found), coords[0].dtype))
        return found, tuple(places)

    def __getitem__(self, key: Any) -> Any:
        parsed = read_key(key, self._shape, self._device)
        found, places = self._find(parsed)
        data = self._stored[found]
        if not parsed.shape:
            return total(data)
        return self._new_coo((places, data), parsed.shape)

    def __setitem__(self, key: Any, value: Any) -> None:
        device, parsed = self._device, read_key(key, self._shape, self._device)
        shape = parsed.shape or (1,)
        if 0 in np.shape(value):
            return
        if parsed.shape and not issparse(value):
            value = CLASSES["coo", True](dense_values(self, value, shape), device=self.device)
        places: Coords
        if issparse(value):
            places, data = sparse_values(self, value, shape)
        else:
            places, data = (), dense_values(self, value, shape)  # SciPy stores even a zero here
        coords = targets(device, parsed, places, len(data))
        if parsed.arrays:
            # An array may name an element twice, and only one of its values may be stored.
            order = coordinates.row_major_order(device, coords, self._shape)
            coords, data = coordinates.take((coords, data), order)
            coords, data = coordinates.take((coords, data), coordinates.run_starts(device, coords))
        kept = device.full(len(self._stored), True, BOOL)
        kept[self._find(parsed)[0]] = False
        self._replace_entries(kept, (coords, data))

    def _replace_entries(self, kept: Array, added: Entries) -> None:
        coords, data = coordinates.take(self._entries(), kept)
        coords = tuple(
            np.concatenate([old, cast(self._device, new, old.dtype)])
            for old, new in zip(coords, added[0], strict=True)
        )
        self._become(self._new_coo((coords, np.concatenate([data, added[1]])), self._shape))

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(self._shape[0]))

    def _along_diagonal(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """Return a mask of the entries on a run of one diagonal, and each entry's step along it."""
        row, column = (cast(self._device, coord, INT64) for coord in self._index_arrays())
        step = row - rows[:1]
        return (step == column - columns[:1]) & (step < len(rows)), step

    def _diagonal(self, rows: Array, columns: Array) -> Array:
        on_it, step = self._along_diagonal(rows, columns)
        (keys,), data = coordinates.take(((step,), self._stored), on_it)
        return structure.scatter_reduce(self._device, "add", keys, data, len(rows))

    def _set_diagonal(self, rows: Array, columns: Array, values: Array) -> None:
        self._replace_entries(~self._along_diagonal(rows, columns)[0], ((rows, columns), values))
