"""Storage for coo, of any number of axes. Nothing is remembered about its coordinates."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from npsparse._primitives import structure
from npsparse._primitives.structure import Compressed
from npsparse._runtime.arrays import cast, copy_of, in_index_dtype, index_array, one_segment
from npsparse._runtime.device import Array, Dense, Device, Shape
from npsparse._runtime.dtypes import BOOL, INT64, index_dtype
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._runtime.versions import Self
from npsparse._sparse import coo_indexing, coordinates, tensors
from npsparse._sparse.base import Sparse
from npsparse._sparse.coordinates import Coords, Entries
from npsparse._sparse.formats import CLASSES, Operand
from npsparse._sparse.pattern import Ordering, canonicalize, examine
from npsparse._sparse.shapes import Axes, ShapeLike, check_shape
from npsparse._sparse.storage import Storable
from npsparse._sparse.vetting import vet_for_libraries


def _refuse_arrays(*arrays: Array) -> NoReturn:
    if any(array.ndim != 1 for array in arrays):
        raise ValueError("coordinates and data arrays must be 1-D")
    lengths = ", ".join(str(len(array)) for array in arrays)
    raise ValueError(f"all index and data arrays must have the same length, got {lengths}")


class CooFormat(Sparse):
    _format = "coo"
    _state_fields_ = (*Sparse._state_fields_, "_coords_", "_canonical_hint_")

    if TYPE_CHECKING:

        def _new_coo_(self, entries: Entries, shape: Shape, canonical: bool = False) -> Self: ...

    def _stored_data_(self) -> Array:
        data, coords = self._stored_, self._coords_
        if len(coords) != len(self._shape):
            raise ValueError(
                f"mismatching number of index arrays for shape; got {len(coords)}, "
                f"expected {len(self._shape)}"
            )
        for coord in coords:
            if coord.ndim != 1 or coord.shape != data.shape:
                _refuse_arrays(*coords, data)
        return data

    def _uniform_coords_(self) -> Coords:
        """Return the coordinates in one dtype, which can also count the entries."""
        largest = max(len(self._stored_data_()), *self._shape)
        return in_index_dtype(self._device_, self._coords_, largest)

    def _index_arrays_(self) -> Coords:
        device, coords = self._device_, self._uniform_coords_()
        if len(self._stored_) == 0:
            return coords
        whole = one_segment(device, coords[0])
        for axis, (coord, length) in enumerate(zip(coords, self._shape, strict=True)):
            if structure.inspect(device, whole, coord, length).bad_index:
                if (lowest := int(coord.min())) < 0:
                    raise ValueError(f"negative axis {axis} index: {lowest} is out of range")
                raise ValueError(
                    f"axis {axis} index {int(coord.max())} exceeds matrix dimension {length}: "
                    "it is out of range"
                )
        return coords

    def _entries_(self) -> Entries:
        return self._index_arrays_(), self._stored_

    def _host_arrays_(self, copy: bool) -> tuple[list[np.ndarray], np.ndarray]:
        device = self._device_
        source = self._public_twin_(deep=True) if copy and device.is_host else self
        *coords, data = map(device.to_host, (*source._index_arrays_(), source._stored_data_()))
        return coords, data

    def _take_host_contents_(self, state: dict[str, Any], device: Device) -> None:
        # The public class's constructor, since a subclass may have given its own another meaning.
        build, parts = CLASSES["coo", self._is_array_], (state["data"], state["index_arrays"])
        self._become_(build(parts, state["shape"], device=device.name))
        if state.get("canonical"):
            self._canonical_hint_ = True

    def _restore_(self, index_arrays: Coords) -> None:
        self._coords_, self._canonical_hint_ = index_arrays, False

    def _with_data(self, data: Array, copy: bool = True) -> Self:
        coords = tuple(copy_of(self._device_, coord) for coord in self._coords_)
        return self._new_coo_((coords, data), self._shape, self._canonical_hint_)

    def _view_(self, cls: type[Storable], data: Array | None = None) -> Storable:
        twin = cls._blank_(self._device_, self._shape, self._stored_ if data is None else data)
        twin._coords_, twin._canonical_hint_ = self._coords_, self._canonical_hint_
        return twin

    def _become_(self, other: Sparse) -> None:
        self._device_, self._shape, self._stored_ = other._device_, other._shape, other._stored_
        self._coords_, self._canonical_hint_ = other._coords_, other._canonical_hint_

    def _fill_host_(self, host: Any, index_arrays: list[np.ndarray]) -> None:
        host.coords = tuple(index_arrays)
        host.has_canonical_format = self.has_canonical_format

    def _grouped_(self, format: str) -> Compressed:
        """Return new csr or csc arrays with the duplicates kept, in stored order, unchecked."""
        device, coords = self._device_, self._uniform_coords_()
        if len(coords) == 1:
            indices = copy_of(device, coords[0])
            return one_segment(device, indices), indices, copy_of(device, self._stored_)
        major = 0 if format == "csr" else 1
        return structure.bucket(
            device, coords[major], coords[1 - major], self._stored_, self._shape[major]
        )

    def _compressed_(self) -> Sparse:
        return (self.reshape(1, -1) if len(self._shape) > 2 else self).tocsr()

    def _compress_(self, format: str, copy: bool) -> Sparse:
        arrays = self._grouped_(format)
        ordering = examine(self._device_, arrays, self._shape[-1 if format == "csr" else 0])
        arrays = canonicalize(self._device_, arrays, ordering)
        return self._new_compressed_(format, arrays, self._shape, Ordering.CANONICAL)

    def _is_canonical_(self) -> bool:
        """Return whether the entries increase in row-major order; raise if they are invalid."""
        *leading, last = self._index_arrays_()
        if len(last) < 2:
            return True
        rising = last[1:] > last[:-1]
        for coord in reversed(leading):
            rising &= coord[1:] >= coord[:-1]
            rising |= coord[1:] > coord[:-1]
        return bool(rising.all())

    def _suits_rows_(self) -> bool:
        """Return whether going through csr is the quick way to order the entries."""
        return len(self._shape) == 2 and not coordinates.dwarfs(self._shape[0], len(self._stored_))

    def _canonical_(self) -> Self:
        if self._canonical_hint_ and self._is_canonical_():
            return self
        device = self._device_
        if self._suits_rows_():
            return self._new_coo_(self._compress_("csr", False)._entries_(), self._shape, True)
        coords, data = self._sorted_entries_()
        starts = coordinates.run_starts(device, coords)
        runs = np.cumsum(starts, dtype=INT64)
        data = structure.sum_duplicates(device, (one_segment(device, runs), runs, data))[2]
        return self._new_coo_((tuple(coord[starts] for coord in coords), data), self._shape, True)

    def _sorted_entries_(self) -> Entries:
        device, entries = self._device_, self._entries_()
        if not self._suits_rows_():
            order = coordinates.row_major_order(device, entries[0], self._shape)
            return coordinates.take(entries, order)
        indptr, indices, data = arrays = self._grouped_("csr")
        structure.sort_segments(device, arrays)
        return (structure.expand_indptr(device, indptr, len(data)), indices), data

    def _keep_(self, mask: Array) -> Self:
        kept = coordinates.take((self._uniform_coords_(), self._stored_), mask)
        return self._new_coo_(kept, self._shape, self._canonical_hint_)

    def _broadcast_to(self, shape: Shape, copy: bool = False) -> Self:
        """SciPy's product of n-D arrays asks this of its right operand."""
        entries = coordinates.broadcast(self._device_, self._entries_(), self._shape, shape)
        return self._new_coo_(entries, shape)

    def tocoo(self, copy: bool = False) -> Self:
        """Return this matrix, or a copy of it."""
        return self.copy() if copy else self

    def transpose(self, axes: Axes | None = None, copy: bool = False) -> Self:
        """Return the matrix with its axes permuted; by default they are reversed."""
        ndim = len(self._shape)
        if axes is None:
            axes = range(ndim)[::-1]
        elif not self._is_array_ and axes != (1, 0):
            raise ValueError(
                f"Sparse matrices do not support an 'axes' parameter other than (1, 0), got {axes}"
            )
        elif not hasattr(axes, "__len__") or len(axes) != ndim:
            raise ValueError(f"axes don't match matrix dimensions: got {axes} for {ndim} axes")
        order = [range(ndim)[axis] for axis in axes]
        if len(set(order)) != ndim:
            raise ValueError(f"repeated axis in transpose: {axes}")
        source = self.copy() if copy else self
        coords = tuple(source._coords_[axis] for axis in order)
        return self._new_coo_((coords, source._stored_), tuple(self._shape[axis] for axis in order))

    @property
    def coords(self) -> tuple[Dense, ...]:
        """For each axis, the coordinate of each stored entry. Writing to them takes effect."""
        to_scipy = vet_for_libraries(self)
        return tuple(self._handed_out_(to_scipy, coord) for coord in self._coords_)

    @coords.setter
    def coords(self, arrays: Sequence[ArrayLike]) -> None:
        vet_for_libraries(self)
        self._coords_ = tuple(index_array(array, self._device_, "coords") for array in arrays)

    @property
    def row(self) -> Dense:
        """The coordinates along the last axis but one; read-only zeros for a 1-D array."""
        to_scipy = vet_for_libraries(self)
        if len(self._shape) > 1:
            return self._handed_out_(to_scipy, self._coords_[-2])
        zero = self._device_.zeros(1, self._coords_[0].dtype)
        return self._handed_out_(to_scipy, np.broadcast_to(zero, self._coords_[0].shape))

    @row.setter
    def row(self, values: ArrayLike) -> None:
        vet_for_libraries(self)
        if len(self._shape) == 1:
            raise ValueError("cannot set row attribute of a 1-dimensional sparse array")
        self._replace_coord_(len(self._shape) - 2, values)

    @property
    def col(self) -> Dense:
        """The coordinates along the last axis."""
        return self._handed_out_(vet_for_libraries(self), self._coords_[-1])

    @col.setter
    def col(self, values: ArrayLike) -> None:
        vet_for_libraries(self)
        self._replace_coord_(len(self._shape) - 1, values)

    def _replace_coord_(self, axis: int, values: ArrayLike) -> None:
        coord, old = index_array(values, self._device_, "coords"), self._coords_[axis].dtype
        if coord.dtype != old:
            reach = max(int(coord.max()), -int(coord.min())) if coord.size else 0
            coord = cast(self._device_, coord, index_dtype(reach, old))
        self._coords_ = (*self._coords_[:axis], coord, *self._coords_[axis + 1 :])

    @property
    def has_canonical_format(self) -> bool:
        """Whether the entries are known to be in row-major order with no duplicates.

        It is never true of entries that are not, whatever was assigned.
        """
        return self._canonical_hint_ and self._is_canonical_()

    @has_canonical_format.setter
    def has_canonical_format(self, claim: bool) -> None:
        self._canonical_hint_ = bool(claim)

    @retried_with_empty_pool
    def sort_indices(self) -> None:
        """Sort the entries stably by row, then column, in place; duplicates are kept."""
        self._coords_, self._stored_ = self._sorted_entries_()

    @retried_with_empty_pool
    def sorted_indices(self) -> Self:
        """Return a copy sorted stably by row, then column; duplicates are kept."""
        return self._new_coo_(self._sorted_entries_(), self._shape, self._canonical_hint_)

    @retried_with_empty_pool
    def sum_duplicates(self) -> None:
        """Sort the entries and add up those that share a position, in stored order, in place."""
        self._become_(self._canonical_())

    @retried_with_empty_pool
    def eliminate_zeros(self) -> None:
        """Remove the stored entries whose value is zero, in place."""
        self._become_(self._keep_(cast(self._device_, self._stored_data_(), BOOL)))

    @retried_with_empty_pool
    def resize(self, *shape: ShapeLike) -> None:
        """Change the shape in place, dropping the entries that fall outside it.

        Between one axis and two, entries keep their row-major positions.
        """
        target = check_shape(shape, self._allowed_ndim_)
        if len(self._shape) > 2:
            raise ValueError("only 1-D or 2-D input accepted")
        if len(target) > 2:
            raise ValueError("shape argument must be 1-D or 2-D")
        device, (coords, data) = self._device_, self._entries_()
        if len(target) == len(coords):
            inside = device.full(len(data), True, BOOL)
            for coord, old, new in zip(coords, self._shape, target, strict=True):
                if new < old:
                    inside &= coord < new
            coords, data = coordinates.take((coords, data), inside)
        else:
            flat = cast(device, coordinates.ravel(device, coords, self._shape), INT64)
            (flat,), data = coordinates.take(((flat,), data), flat < math.prod(target))
            dtype = index_dtype(max(target), coords[0].dtype)
            coords = tuple(cast(device, c, dtype) for c in coordinates.unravel(flat, target))
        self._become_(self._new_coo_((coords, data), target, self._canonical_hint_))

    def __getitem__(self, key: object) -> Any:
        return coo_indexing.select(self, key)

    def __setitem__(self, key: object, value: Operand) -> None:
        coo_indexing.assign(self, key, value)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(self._shape[0]))

    def _diagonal_(self, rows: Array, columns: Array) -> Array:
        return coo_indexing.diagonal(self, rows, columns)

    def _set_diagonal_(self, rows: Array, columns: Array, values: Array) -> None:
        coo_indexing.set_diagonal(self, rows, columns, values)

    def dot(self, other: Operand) -> Any:
        """Return the product as `np.dot` defines it: sparse if `other` is, else dense."""
        return tensors.dot(self, other)

    def tensordot(self, other: Operand, axes: tensors.Contraction = 2) -> Any:
        """Return the sum of products over `axes`, as `np.tensordot` defines it."""
        return tensors.tensordot(self, other, axes)
