"""Storage for csr and csc, which differ only in which axis is the major one."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from npsparse._core import RememberedView
from npsparse._primitives import structure
from npsparse._primitives.host import checked_copy
from npsparse._primitives.structure import Compressed
from npsparse._runtime.arrays import cast, copy_of, index_array, owner_of, start_together
from npsparse._runtime.device import Array, Dense, Device, DType, Shape
from npsparse._runtime.dtypes import index_dtype
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._runtime.versions import Self
from npsparse._sparse import compressed_indexing, lookup
from npsparse._sparse.base import Sparse
from npsparse._sparse.coordinates import Coords, Entries
from npsparse._sparse.formats import Operand
from npsparse._sparse.inputs import from_compressed
from npsparse._sparse.pattern import Ordering, Pattern, canonicalize, copy_arrays, examine
from npsparse._sparse.shapes import Axes, ShapeLike, check_shape
from npsparse._sparse.storage import Storable
from npsparse._sparse.vetting import vet_for_libraries

OTHER_FORMAT = {"csr": "csc", "csc": "csr"}


class CompressedFormat(Sparse):
    _state_fields_ = (*Sparse._state_fields_, "_pattern_")

    def _extents_(self) -> Shape:
        """Return the lengths of the major and the minor axis."""
        shape = self._shape
        if len(shape) == 1:
            return 1, shape[0]
        return shape if self._format == "csr" else (shape[1], shape[0])

    def _arrays_(self) -> Compressed:
        """Return indptr, indices and data, for a primitive, which checks their contents."""
        pattern, data = self._pattern_, self._stored_
        if pattern.exposed or data.shape != pattern.indices.shape:
            return pattern.with_data(self._device_, data, *self._extents_())
        return pattern.indptr, pattern.indices, data

    def _arrays_as_(self, index: DType, dtype: DType) -> Compressed:
        indptr, indices, data = arrays = self._arrays_()
        if indices.dtype == index and data.dtype == dtype:
            return arrays
        device = self._device_
        return cast(device, indptr, index), cast(device, indices, index), cast(device, data, dtype)

    def _index_dtype_(self, *others: Sparse, largest: int = 0) -> DType:
        """Return the index dtype in which this matrix and `others` can meet."""
        patterns = [matrix._pattern_ for matrix in (self, *others)]
        dtypes = [array.dtype for p in patterns for array in (p.indptr, p.indices)]
        return index_dtype(max(largest, *self._shape), *dtypes)

    def _ordering_(self) -> Ordering:
        """Return how the indices run, looking if that is not known; raise if they are invalid."""
        pattern = self._pattern_
        ordering = pattern.ordering
        if ordering is None:
            ordering = pattern.ordering = examine(
                self._device_, self._arrays_(), self._extents_()[1]
            )
        return ordering

    def _like_(self, arrays: Compressed, ordering: Ordering | None) -> Self:
        return self._new_compressed_(self._format, arrays, self._shape, ordering)  # type: ignore[return-value]

    def _stored_data_(self) -> Array:
        return self._arrays_()[2]

    def _index_arrays_(self) -> Coords:
        self._ordering_()
        return self._arrays_()[:2]

    def _entries_(self) -> Entries:
        indptr, indices = self._index_arrays_()
        if len(self._shape) == 1:
            return (indices,), self._stored_data_()
        major = structure.expand_indptr(self._device_, indptr, len(indices))
        return self._swap((major, indices)), self._stored_data_()

    def _restore_(self, index_arrays: Coords) -> None:
        self._pattern_ = Pattern(index_arrays[0], index_arrays[1])

    def _host_arrays_(self, copy: bool) -> tuple[list[np.ndarray], np.ndarray]:
        device = self._device_
        if copy and device.is_host:
            indptr, indices, data = self._checked_copy_()
        else:
            if not copy and self._pattern_.borrowed:
                self._pattern_.own(device)
            self._ordering_()
            indptr, indices, data = map(device.to_host, self._arrays_())
        return [indptr, indices], data

    def _checked_copy_(self) -> Compressed:
        """Return new arrays that are valid, whatever is remembered or being edited meanwhile."""
        arrays, minor = self._arrays_(), self._extents_()[1]
        try:
            return checked_copy(arrays, minor)
        except ValueError:
            examine(self._device_, arrays, minor)  # says more exactly what is wrong
            raise

    def _take_host_contents_(self, state: dict[str, Any], device: Device) -> None:
        (indptr, indices), shape = state["index_arrays"], state["shape"]
        self._device_, shape = device, check_shape(shape, self._allowed_ndim_)
        given = state["data"], indices, indptr
        self._become_(from_compressed(self, self._format, given, shape, None, False, narrow=True))

    def _with_data(self, data: Array, copy: bool = True) -> Self:
        indptr, indices, _ = self._arrays_()
        arrays = copy_of(self._device_, indptr), copy_of(self._device_, indices), data
        return self._like_(arrays, self._pattern_.ordering)

    def _view_(self, cls: type[Storable], data: Array | None = None) -> Storable:
        twin = cls._blank_(self._device_, self._shape, self._stored_ if data is None else data)
        twin._pattern_ = self._pattern_
        return twin

    def _become_(self, other: Sparse) -> None:
        self._device_, self._shape = other._device_, other._shape
        self._pattern_, self._stored_ = other._pattern_, other._stored_

    def _replace_data_(self, data: Array) -> None:
        if not start_together(self._stored_, data):
            if self._pattern_.exposed:
                self._pattern_.relate(owner_of(self._stored_))
            self._pattern_ = self._pattern_.successor(self._pattern_.indptr, self._pattern_.indices)
            for other in self._pattern_.relatives():
                if isinstance(other, Pattern) and not other.borrowed:
                    # Neither would learn when the other hands the indices out.
                    other.exposed = self._pattern_.exposed = True
        self._stored_ = data

    def _lend_data_(self, data: Array, copy: bool) -> Array:
        if copy:
            return copy_of(self._device_, data)
        lent = self._device_.lease(data)
        self._pattern_.relate(lent)
        return lent

    def _fill_host_(self, host: Any, index_arrays: list[np.ndarray]) -> None:
        host.indptr, host.indices = index_arrays

    def _note_exposure_(self) -> None:
        self._pattern_.exposed = True

    def _canonical_(self) -> Self:
        ordering = self._ordering_()
        if ordering is Ordering.CANONICAL:
            return self
        arrays = self._arrays_()
        if ordering is Ordering.UNSORTED:
            arrays = copy_arrays(self._device_, arrays)
        return self._like_(canonicalize(self._device_, arrays, ordering), Ordering.CANONICAL)

    def _without_duplicates_(self) -> Self:
        pattern = self._pattern_
        if pattern.distinct and not pattern.exposed:
            return self
        canonical = self._canonical_()
        distinct = canonical is self or len(canonical._stored_) == self.nnz
        pattern.distinct = distinct
        return self if distinct else canonical

    def _compressed_(self) -> Sparse:
        return self

    def _compress_(self, format: str, copy: bool) -> Sparse:
        if format == self._format:
            return self.copy() if copy else self
        arrays = structure.transpose(self._device_, self._arrays_(), self._extents_()[1])
        canonical = self._pattern_.ordering is Ordering.CANONICAL
        return self._new_compressed_(
            format, arrays, self._shape, Ordering.CANONICAL if canonical else None
        )

    def _without_zeros_(self) -> Self:
        arrays = structure.keep_entries(self._device_, self._arrays_(), None)
        return self._like_(arrays, self._ordering_of_subset_())

    def _ordering_of_subset_(self) -> Ordering | None:
        """Return what is known of a matrix made of some of these entries, in the same order."""
        return Ordering.CANONICAL if self._pattern_.ordering is Ordering.CANONICAL else None

    @retried_with_empty_pool
    def tocoo(self, copy: bool | None = None) -> Sparse:
        """Return the matrix in coordinate format, with its entries in stored order.

        As in SciPy, csc copies the values by default and csr shares them.
        """
        coords, data = self._entries_()
        minor = 0 if self._format == "csc" else len(coords) - 1
        coords = (*coords[:minor], copy_of(self._device_, coords[minor]), *coords[minor + 1 :])
        data = self._lend_data_(data, self._format == "csc" if copy is None else copy)
        return self._new_coo_((coords, data), self._shape, canonical=self._format == "csr")

    def transpose(self, axes: Axes | None = None, copy: bool = False) -> Sparse:
        """Return the transpose, which is the same arrays read as the other compressed format."""
        if axes is not None and axes != (1, 0):
            raise ValueError(
                "Sparse arrays/matrices do not support an 'axes' parameter other than (1, 0) "
                f"in {self._format} format, got {axes}"
            )
        source = self.copy() if copy else self
        if len(self._shape) == 1:
            return source
        flipped = source._view_(self._class_for_(OTHER_FORMAT[self._format]))
        flipped._shape = self._shape[::-1]
        return flipped

    if not TYPE_CHECKING:
        data = Sparse.data.getter(RememberedView(Sparse.data.fget))

    @property
    @RememberedView
    def indptr(self) -> Dense:
        """Where each row (for csc, column) starts in `indices`. Writing to it takes effect."""
        return self._handed_out_(
            vet_for_libraries(self), self._pattern_.expose(self._device_).indptr
        )

    @indptr.setter
    def indptr(self, values: ArrayLike) -> None:
        vet_for_libraries(self)
        self._replace_pattern_(indptr=index_array(values, self._device_, "indptr"))

    @property
    @RememberedView
    def indices(self) -> Dense:
        """The column (for csc, row) of each stored entry. Writing to it takes effect."""
        return self._handed_out_(
            vet_for_libraries(self), self._pattern_.expose(self._device_).indices
        )

    @indices.setter
    def indices(self, values: ArrayLike) -> None:
        vet_for_libraries(self)
        self._replace_pattern_(indices=index_array(values, self._device_, "indices"))

    def _replace_pattern_(self, indptr: Array | None = None, indices: Array | None = None) -> None:
        old = self._pattern_.expose(self._device_)
        self._pattern_ = old.successor(
            old.indptr if indptr is None else indptr, old.indices if indices is None else indices
        )

    @property
    def has_sorted_indices(self) -> bool:
        """Whether no row's indices ever decrease. It is always the truth, whatever was assigned."""
        return self._ordering_() >= Ordering.SORTED

    @has_sorted_indices.setter
    def has_sorted_indices(self, claim: bool) -> None:
        self._pattern_.ordering = None

    @property
    def has_canonical_format(self) -> bool:
        """Whether every row's indices increase. It is always the truth, whatever was assigned."""
        return self._ordering_() is Ordering.CANONICAL

    @has_canonical_format.setter
    def has_canonical_format(self, claim: bool) -> None:
        self._pattern_.ordering = None

    @retried_with_empty_pool
    def sort_indices(self) -> None:
        """Sort each row's (for csc, column's) entries by index, in place and stably."""
        if self._ordering_() >= Ordering.SORTED:
            return
        if self._may_rearrange_():
            self._pattern_.ordering = None
            structure.sort_segments(self._device_, self._arrays_())
        else:
            self._become_(self.sorted_indices())

    def _may_rearrange_(self) -> bool:
        """Return whether entries can move within these arrays, and scramble no other matrix."""
        pattern, (_, indices, data) = self._pattern_, self._arrays_()
        is_writable = indices.flags.writeable and data.flags.writeable
        is_alone = pattern.sortable and not pattern.relatives()
        return is_writable and is_alone and indices.dtype == pattern.indices.dtype

    @retried_with_empty_pool
    def sorted_indices(self) -> Self:
        """Return a copy in which each row's (for csc, column's) entries are sorted stably."""
        ordering = self._ordering_()
        arrays = copy_arrays(self._device_, self._arrays_())
        if ordering >= Ordering.SORTED:
            return self._like_(arrays, ordering)
        structure.sort_segments(self._device_, arrays)
        return self._like_(arrays, None)

    @retried_with_empty_pool
    def sum_duplicates(self) -> None:
        """Sort the indices and add up entries that share a position, in stored order, in place."""
        self.sort_indices()
        self._become_(self._canonical_())

    @retried_with_empty_pool
    def eliminate_zeros(self) -> None:
        """Remove the stored entries whose value is zero, in place."""
        kept = self._without_zeros_()
        if kept.nnz != len(self._stored_):
            self._become_(kept)

    def prune(self) -> None:
        """Drop the unused tail of `indices` and `data`."""
        if self.nnz != len(self._stored_):
            self._become_(self._public_twin_(deep=True))

    def check_format(self, full_check: bool = True) -> None:
        """Raise ValueError if the arrays are inconsistent; `full_check` reads every index."""
        self.prune()
        if full_check:
            self._ordering_()

    @retried_with_empty_pool
    def resize(self, *shape: ShapeLike) -> None:
        """Change the shape in place, dropping the entries that fall outside it."""
        target = check_shape(shape, self._allowed_ndim_)
        device = self._device_
        old_major, old_minor = self._extents_()
        major, minor = self._swap(target) if len(target) == 2 else (1, target[0])
        arrays = self._arrays_as_(self._index_dtype_(largest=max(target)), self.dtype)
        rows, columns = range(min(major, old_major)), range(min(minor, old_minor))
        self._ordering_()
        kept, indices, data = structure.slice_block(device, arrays, old_minor, rows, columns)
        indptr = device.full(major + 1, len(data), kept.dtype)
        indptr[: len(kept)] = kept
        ordering = self._ordering_of_subset_()
        self._become_(
            self._new_compressed_(self._format, (indptr, indices, data), target, ordering)
        )

    @retried_with_empty_pool
    def __getitem__(self, key: object) -> Any:
        parsed = compressed_indexing.read_2d_key(self, key)
        if compressed_indexing.is_block(parsed):
            return compressed_indexing.get_block(self, parsed)
        return compressed_indexing.get_elements(self, parsed)

    def __setitem__(self, key: object, value: Operand) -> None:
        compressed_indexing.assign(self, key, value)

    def __iter__(self) -> Iterator[Any]:
        return compressed_indexing.iterate(self)

    def _diagonal_(self, rows: Array, columns: Array) -> Array:
        return lookup.values_at(self, *self._swap((rows, columns)))

    def _set_diagonal_(self, rows: Array, columns: Array, values: Array) -> None:
        major, minor = self._swap((rows, columns))
        lookup.set_values(self, major, minor, values)
