"""Storage for csr and csc, which differ only in which axis is the major one."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from npsparse._core import RememberedView
from npsparse._primitives import structure
from npsparse._primitives.structure import Compressed
from npsparse._runtime.arrays import cast, copy_of, index_array, owner_of, start_together
from npsparse._runtime.device import Array, Dense, DType, Shape
from npsparse._runtime.dtypes import index_dtype
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._runtime.versions import Self
from npsparse._sparse import compressed_indexing, lookup
from npsparse._sparse.base import Sparse
from npsparse._sparse.coordinates import Coords, Entries
from npsparse._sparse.formats import Operand
from npsparse._sparse.pattern import Ordering, Pattern, canonicalize, copy_arrays, examine
from npsparse._sparse.shapes import Axes, ShapeLike, check_shape
from npsparse._sparse.storage import Storable
from npsparse._sparse.vetting import vet_for_libraries

OTHER_FORMAT = {"csr": "csc", "csc": "csr"}


class CompressedFormat(Sparse):
    _state_fields = (*Sparse._state_fields, "_pattern")

    def _extents(self) -> Shape:
        """Return the lengths of the major and the minor axis."""
        shape = self._shape
        if len(shape) == 1:
            return 1, shape[0]
        return shape if self._format == "csr" else (shape[1], shape[0])

    def _arrays(self) -> Compressed:
        """Return indptr, indices and data, for a primitive, which checks their contents."""
        pattern, data = self._pattern, self._stored
        if pattern.exposed or data.shape != pattern.indices.shape:
            return pattern.with_data(self._device, data, *self._extents())
        return pattern.indptr, pattern.indices, data

    def _arrays_as(self, index: DType, dtype: DType) -> Compressed:
        indptr, indices, data = arrays = self._arrays()
        if indices.dtype == index and data.dtype == dtype:
            return arrays
        device = self._device
        return cast(device, indptr, index), cast(device, indices, index), cast(device, data, dtype)

    def _index_dtype(self, *others: Sparse, largest: int = 0) -> DType:
        """Return the index dtype in which this matrix and `others` can meet."""
        patterns = [matrix._pattern for matrix in (self, *others)]
        dtypes = [array.dtype for p in patterns for array in (p.indptr, p.indices)]
        return index_dtype(max(largest, *self._shape), *dtypes)

    def _ordering(self) -> Ordering:
        """Return how the indices run, looking if that is not known; raise if they are invalid."""
        pattern = self._pattern
        ordering = pattern.ordering
        if ordering is None:
            ordering = pattern.ordering = examine(self._device, self._arrays(), self._extents()[1])
        return ordering

    def _like(self, arrays: Compressed, ordering: Ordering | None) -> Self:
        return self._new_compressed(self._format, arrays, self._shape, ordering)  # type: ignore[return-value]

    def _stored_data(self) -> Array:
        return self._arrays()[2]

    def _index_arrays(self) -> Coords:
        self._ordering()
        return self._arrays()[:2]

    def _entries(self) -> Entries:
        indptr, indices = self._index_arrays()
        if len(self._shape) == 1:
            return (indices,), self._stored_data()
        major = structure.expand_indptr(self._device, indptr, len(indices))
        return self._swap((major, indices)), self._stored_data()

    def _restore(self, index_arrays: Coords) -> None:
        self._pattern = Pattern(index_arrays[0], index_arrays[1])

    def _host_arrays(self, copy: bool) -> tuple[list[np.ndarray], np.ndarray]:
        if not copy and self._pattern.borrowed:
            self._pattern.own(self._device)
        return super()._host_arrays(copy)

    def _distrust(self) -> None:
        self._pattern.ordering, self._pattern.distinct = None, False

    def _with_data(self, data: Array, copy: bool = True) -> Self:
        indptr, indices, _ = self._arrays()
        arrays = copy_of(self._device, indptr), copy_of(self._device, indices), data
        return self._like(arrays, self._pattern.ordering)

    def _view(self, cls: type[Storable], data: Array | None = None) -> Storable:
        twin = cls._blank(self._device, self._shape, self._stored if data is None else data)
        twin._pattern = self._pattern
        return twin

    def _become(self, other: Sparse) -> None:
        self._device, self._shape = other._device, other._shape
        self._pattern, self._stored = other._pattern, other._stored

    def _replace_data(self, data: Array) -> None:
        if not start_together(self._stored, data):
            if self._pattern.exposed:
                self._pattern.relate(owner_of(self._stored))
            self._pattern = self._pattern.successor(self._pattern.indptr, self._pattern.indices)
            for other in self._pattern.relatives():
                if isinstance(other, Pattern) and not other.borrowed:
                    # Neither would learn when the other hands the indices out.
                    other.exposed = self._pattern.exposed = True
        self._stored = data

    def _lend_data(self, data: Array, copy: bool) -> Array:
        if copy:
            return copy_of(self._device, data)
        lent = self._device.lease(data)
        self._pattern.relate(lent)
        return lent

    def _fill_host(self, host: Any, index_arrays: list[np.ndarray]) -> None:
        host.indptr, host.indices = index_arrays

    def _note_exposure(self) -> None:
        self._pattern.exposed = True

    def _canonical(self) -> Self:
        ordering = self._ordering()
        if ordering is Ordering.CANONICAL:
            return self
        arrays = self._arrays()
        if ordering is Ordering.UNSORTED:
            arrays = copy_arrays(self._device, arrays)
        return self._like(canonicalize(self._device, arrays, ordering), Ordering.CANONICAL)

    def _without_duplicates(self) -> Self:
        pattern = self._pattern
        if pattern.distinct and not pattern.exposed:
            return self
        canonical = self._canonical()
        distinct = canonical is self or len(canonical._stored) == self.nnz
        pattern.distinct = distinct
        return self if distinct else canonical

    def _compressed(self) -> Sparse:
        return self

    def _compress(self, format: str, copy: bool) -> Sparse:
        if format == self._format:
            return self.copy() if copy else self
        arrays = structure.transpose(self._device, self._arrays(), self._extents()[1])
        canonical = self._pattern.ordering is Ordering.CANONICAL
        return self._new_compressed(
            format, arrays, self._shape, Ordering.CANONICAL if canonical else None
        )

    def _without_zeros(self) -> Self:
        arrays = structure.keep_entries(self._device, self._arrays(), None)
        return self._like(arrays, self._ordering_of_subset())

    def _ordering_of_subset(self) -> Ordering | None:
        """Return what is known of a matrix made of some of these entries, in the same order."""
        return Ordering.CANONICAL if self._pattern.ordering is Ordering.CANONICAL else None

    @retried_with_empty_pool
    def tocoo(self, copy: bool | None = None) -> Sparse:
        """Return the matrix in coordinate format, with its entries in stored order.

        As in SciPy, csc copies the values by default and csr shares them.
        """
        coords, data = self._entries()
        minor = 0 if self._format == "csc" else len(coords) - 1
        coords = (*coords[:minor], copy_of(self._device, coords[minor]), *coords[minor + 1 :])
        data = self._lend_data(data, self._format == "csc" if copy is None else copy)
        return self._new_coo((coords, data), self._shape, canonical=self._format == "csr")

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
        flipped = source._view(self._class_for(OTHER_FORMAT[self._format]))
        flipped._shape = self._shape[::-1]
        return flipped

    if not TYPE_CHECKING:
        data = Sparse.data.getter(RememberedView(Sparse.data.fget))

    @property
    @RememberedView
    def indptr(self) -> Dense:
        """Where each row (for csc, column) starts in `indices`. Writing to it takes effect."""
        return self._handed_out(vet_for_libraries(self), self._pattern.expose(self._device).indptr)

    @indptr.setter
    def indptr(self, values: ArrayLike) -> None:
        vet_for_libraries(self)
        self._replace_pattern(indptr=index_array(values, self._device, "indptr"))

    @property
    @RememberedView
    def indices(self) -> Dense:
        """The column (for csc, row) of each stored entry. Writing to it takes effect."""
        return self._handed_out(vet_for_libraries(self), self._pattern.expose(self._device).indices)

    @indices.setter
    def indices(self, values: ArrayLike) -> None:
        vet_for_libraries(self)
        self._replace_pattern(indices=index_array(values, self._device, "indices"))

    def _replace_pattern(self, indptr: Array | None = None, indices: Array | None = None) -> None:
        old = self._pattern.expose(self._device)
        self._pattern = old.successor(
            old.indptr if indptr is None else indptr, old.indices if indices is None else indices
        )

    @property
    def has_sorted_indices(self) -> bool:
        """Whether no row's indices ever decrease. It is always the truth, whatever was assigned."""
        return self._ordering() >= Ordering.SORTED

    @has_sorted_indices.setter
    def has_sorted_indices(self, claim: bool) -> None:
        self._pattern.ordering = None

    @property
    def has_canonical_format(self) -> bool:
        """Whether every row's indices increase. It is always the truth, whatever was assigned."""
        return self._ordering() is Ordering.CANONICAL

    @has_canonical_format.setter
    def has_canonical_format(self, claim: bool) -> None:
        self._pattern.ordering = None

    @retried_with_empty_pool
    def sort_indices(self) -> None:
        """Sort each row's (for csc, column's) entries by index, in place and stably."""
        if self._ordering() >= Ordering.SORTED:
            return
        if self._may_rearrange():
            self._pattern.ordering = None
            structure.sort_segments(self._device, self._arrays())
        else:
            self._become(self.sorted_indices())

    def _may_rearrange(self) -> bool:
        """Return whether entries can move within these arrays, and scramble no other matrix."""
        pattern, (_, indices, data) = self._pattern, self._arrays()
        is_writable = indices.flags.writeable and data.flags.writeable
        is_alone = pattern.sortable and not pattern.relatives()
        return is_writable and is_alone and indices.dtype == pattern.indices.dtype

    @retried_with_empty_pool
    def sorted_indices(self) -> Self:
        """Return a copy in which each row's (for csc, column's) entries are sorted stably."""
        ordering = self._ordering()
        arrays = copy_arrays(self._device, self._arrays())
        if ordering >= Ordering.SORTED:
            return self._like(arrays, ordering)
        structure.sort_segments(self._device, arrays)
        return self._like(arrays, None)

    @retried_with_empty_pool
    def sum_duplicates(self) -> None:
        """Sort the indices and add up entries that share a position, in stored order, in place."""
        self.sort_indices()
        self._become(self._canonical())

    @retried_with_empty_pool
    def eliminate_zeros(self) -> None:
        """Remove the stored entries whose value is zero, in place."""
        kept = self._without_zeros()
        if kept.nnz != len(self._stored):
            self._become(kept)

    def prune(self) -> None:
        """Drop the unused tail of `indices` and `data`."""
        if self.nnz != len(self._stored):
            self._become(self._public_twin(deep=True))

    def check_format(self, full_check: bool = True) -> None:
        """Raise ValueError if the arrays are inconsistent; `full_check` reads every index."""
        self.prune()
        if full_check:
            self._ordering()

    @retried_with_empty_pool
    def resize(self, *shape: ShapeLike) -> None:
        """Change the shape in place, dropping the entries that fall outside it."""
        target = check_shape(shape, self._allowed_ndim)
        device = self._device
        old_major, old_minor = self._extents()
        major, minor = self._swap(target) if len(target) == 2 else (1, target[0])
        arrays = self._arrays_as(self._index_dtype(largest=max(target)), self.dtype)
        rows, columns = range(min(major, old_major)), range(min(minor, old_minor))
        self._ordering()
        kept, indices, data = structure.slice_block(device, arrays, old_minor, rows, columns)
        indptr = device.full(major + 1, len(data), kept.dtype)
        indptr[: len(kept)] = kept
        ordering = self._ordering_of_subset()
        self._become(self._new_compressed(self._format, (indptr, indices, data), target, ordering))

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

    def _diagonal(self, rows: Array, columns: Array) -> Array:
        return lookup.values_at(self, *self._swap((rows, columns)))

    def _set_diagonal(self, rows: Array, columns: Array, values: Array) -> None:
        major, minor = self._swap((rows, columns))
        lookup.set_values(self, major, minor, values)
