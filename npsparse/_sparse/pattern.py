"""The index arrays of a csr or csc matrix, and what can be trusted about them."""

import threading
import weakref
from enum import IntEnum

from npsparse._core import are_ready
from npsparse._primitives import structure
from npsparse._primitives.structure import Compressed, Findings
from npsparse._runtime.arrays import cast, copy_of
from npsparse._runtime.device import Array, Device
from npsparse._runtime.dtypes import index_dtype

_owning = threading.Lock()


class Ordering(IntEnum):
    """How a valid pattern's indices run within each row."""

    UNSORTED = 0
    SORTED = 1
    CANONICAL = 2  # sorted, with no duplicates


class Pattern:
    """Shared by every matrix that shares the arrays, so that all learn when they are exposed."""

    __slots__ = (
        "__weakref__",
        "_kin",
        "_ordering",
        "borrowed",
        "distinct",
        "exposed",
        "indices",
        "indptr",
        "plan",
        "products",
        "shown",
        "sortable",
    )

    def __init__(self, indptr: Array, indices: Array, ordering: Ordering | None = None) -> None:
        self.indptr, self.indices = indptr, indices
        self._ordering = ordering
        #: The arrays are a plan's, to be read but never handed out.
        self.borrowed = False
        #: Someone outside may hold the arrays, and edit them at any time.
        self.exposed = False
        #: It was found to have no duplicates. It means nothing once exposed.
        self.distinct = False
        #: How many vectors it has multiplied on cpu, and what was worked out for more. The plan
        #: means nothing once exposed.
        self.products = 0
        self.plan: object | None = None
        #: The views last handed out, which `RememberedView` keeps here.
        self.shown: dict[object, object] | None = None
        #: False if the constructor's caller kept just one of the indices and the data.
        self.sortable = True
        #: The patterns and arrays that pair some of this memory with other indices or values. They
        #: share the list, and count only while they live, so that a past read leaves no trace.
        self._kin: list[weakref.ref[object]] | None = None

    def __eq__(self, other: object) -> bool:
        """By value, since `vars()` of two equal matrices compare equal in SciPy."""
        if not isinstance(other, Pattern):
            return NotImplemented
        pairs = (self.indptr, other.indptr), (self.indices, other.indices)
        return all(a.shape == b.shape and (a == b).all() for a, b in pairs)

    @property
    def ordering(self) -> Ordering | None:
        """What is known without looking. Any value but None also means that it is valid."""
        return None if self.exposed else self._ordering

    @ordering.setter
    def ordering(self, ordering: Ordering | None) -> None:
        self._ordering = ordering

    def own(self, device: Device) -> None:
        """Take copies of borrowed arrays."""
        with _owning:
            if self.borrowed:
                self.indptr, self.indices = map(device.copy, (self.indptr, self.indices))
                self.borrowed = False

    def expose(self, device: Device) -> "Pattern":
        """Note that the arrays are about to be handed out, and return this pattern."""
        if self.borrowed:
            self.own(device)
        self.exposed, self.plan = True, None
        return self

    def relate(self, other: object) -> None:
        """Note that a sort in place would scramble `other`, for as long as it lives."""
        if self._kin is None:
            self._kin = [weakref.ref(self)]
        self._kin[:] = [*(each for each in self._kin if each() is not None), weakref.ref(other)]

    def relatives(self) -> list[object]:
        if self._kin is None:
            return []
        living = (each() for each in self._kin)
        return [each for each in living if each is not None and each is not self]

    def successor(self, indptr: Array, indices: Array) -> "Pattern":
        """Return the pattern for one matrix that parts from the others of this one."""
        new = Pattern(indptr, indices, self.ordering)
        new.borrowed, new.exposed, new.sortable = self.borrowed, self.exposed, self.sortable
        self.relate(new)
        new._kin = self._kin
        return new

    def with_data(self, device: Device, data: Array, rows: int, columns: int) -> Compressed:
        """Return arrays fit for a primitive, after the checks that need no pass over them."""
        indptr, indices = self.indptr, self.indices
        if are_ready(indptr, indices, data, rows, columns):
            return indptr, indices, data
        if data.ndim != 1 or indices.ndim != 1 or indptr.ndim != 1:
            raise ValueError("data, indices, and indptr should be 1-D")
        if len(indptr) != rows + 1:
            raise ValueError(f"index pointer size {len(indptr)} should be {rows + 1} (indptr)")
        stored = len(indices)
        if len(data) != stored:
            raise ValueError(
                f"indices and data should have the same size, got {stored} and {len(data)}"
            )
        first, last = indptr.item(0), indptr.item(rows)
        if first != 0:
            raise ValueError(f"index pointer should start with 0, but indptr[0] is {first}")
        if last != stored:
            if not 0 <= last < stored:
                raise ValueError(
                    f"Last value of index pointer must be from 0 to {stored}, the length of "
                    f"indices and data, but indptr[-1] is {last}"
                )
            indices, data = indices[:last], data[:last]
        if indptr.dtype != indices.dtype or max(rows, columns) >> 31:
            dtype = index_dtype(max(rows, columns), indptr.dtype, indices.dtype)
            indptr, indices = cast(device, indptr, dtype), cast(device, indices, dtype)
        return indptr, indices, data


def ordering_of(findings: Findings, indices: Array, columns: int, base: int = 0) -> Ordering:
    """Return the ordering that `inspect` found, or raise if the pattern is invalid."""
    if findings.bad_indptr:
        raise ValueError(
            "indptr must be a non-decreasing sequence that stays within the stored entries"
        )
    if findings.bad_index:
        lowest = int(indices.min())
        if lowest < base:
            raise ValueError(f"indices must be >= {base}, but index {lowest} is out of range")
        raise ValueError(
            f"indices must be < {columns + base}, but index {int(indices.max())} is out of range"
        )
    if findings.unsorted:
        return Ordering.UNSORTED
    return Ordering.SORTED if findings.repeated else Ordering.CANONICAL


def examine(device: Device, matrix: Compressed, columns: int) -> Ordering:
    """Pass over a pattern and return its ordering, or raise if it is invalid. Waits."""
    indptr, indices, _ = matrix
    return ordering_of(structure.inspect(device, indptr, indices, columns), indices, columns)


def copy_arrays(device: Device, matrix: Compressed) -> Compressed:
    indptr, indices, data = matrix
    return copy_of(device, indptr), copy_of(device, indices), copy_of(device, data)


def canonicalize(device: Device, matrix: Compressed, ordering: Ordering) -> Compressed:
    """Return the canonical form of arrays that nobody else holds, reusing them."""
    if ordering is Ordering.CANONICAL:
        return matrix
    if ordering is Ordering.UNSORTED:
        structure.sort_segments(device, matrix)
    return structure.sum_duplicates(device, matrix)
