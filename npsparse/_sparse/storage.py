"""What csr, csc and coo hold, and how it is copied, converted, moved and pickled."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from npsparse._primitives.structure import Compressed
from npsparse._runtime.arrays import cast, contiguous, copy_of, in_index_dtype
from npsparse._runtime.device import Array, Dense, Device, DType, Shape
from npsparse._runtime.devices import find_device, move
from npsparse._runtime.dtypes import INT32_MAX, accumulator, check_dtype
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._runtime.versions import Self, scipy_class
from npsparse._sparse import pickling
from npsparse._sparse.coordinates import Coords, Entries
from npsparse._sparse.formats import CLASSES
from npsparse._sparse.pattern import Ordering, Pattern
from npsparse._sparse.scipy_protocol import SciPyProtocol
from npsparse._sparse.shapes import Axes
from npsparse._sparse.vetting import vet_for_libraries

_FORMAT_TITLES = {
    "csr": "Compressed Sparse Row",
    "csc": "Compressed Sparse Column",
    "coo": "COOrdinate",
    "lil": "List of Lists",
    "dok": "Dictionary Of Keys",
    "dia": "DIAgonal",
    "bsr": "Block Sparse Row",
}
Storable = TypeVar("Storable", bound="Storage")

# The users' views that are alive, by the id of their array, so that `A.indices is A.indices`
# holds. SciPy asks that to learn whether a cast has copied.
_views: WeakValueDictionary[int, Dense] = WeakValueDictionary()


@cache
def _blank_attributes(cls: type) -> dict[str, object]:
    return vars(cls((1, 1)))


def scipy_shell(cls: type, shape: Shape) -> Any:
    """Return a SciPy matrix that awaits its arrays. Its constructor outlasts a small copy."""
    host: object = object.__new__(cls)
    vars(host).update(_blank_attributes(cls), _shape=shape)
    return host


class Storage(SciPyProtocol):
    """A format supplies the methods that are only declared here; the operations use those."""

    _state_fields_: ClassVar[tuple[str, ...]] = ("_device_", "_shape", "_stored_", "_vetted_")

    _stored_: Array  # named `_data`, np.ma would take it for the dense elements
    _vetted_ = False
    _pattern_: Pattern  # csr and csc
    _coords_: Coords  # coo
    _canonical_hint_: bool  # coo: worth checking before `has_canonical_format` says so

    _allowed_ndim_: ClassVar[range | tuple[int, ...]]

    maxprint = 50
    # Above a masked array's 15, so that it too leaves an operation to us.
    __array_priority__ = 15.1

    if TYPE_CHECKING:

        def _stored_data_(self) -> Array:
            """Return the values of the stored entries."""

        def _entries_(self) -> Entries:
            """Return valid coordinates and the values, for reading only."""

        def _index_arrays_(self) -> Coords:
            """Return the valid (indptr, indices) or coordinates, for reading only."""

        def _host_arrays_(self, copy: bool) -> tuple[list[np.ndarray], np.ndarray]:
            """Return those and the values on the host. A copy is checked afresh, for SciPy."""

        def _restore_(self, index_arrays: Coords) -> None:
            """Take these valid arrays, which nobody else holds."""

        def _with_data(self, data: Array, copy: bool = True) -> Self:
            """Return these values on a copy of the pattern, whatever SciPy's `copy` says."""

        def _view_(self, cls: type[Storable], data: Array | None = None) -> Storable:
            """Return a `cls` on the same index arrays, and by default the same data."""

        def _become_(self, other: Sparse) -> None:
            """Take over the contents of a matrix of this format."""

        def _canonical_(self) -> Self:
            """Return this matrix if it is canonical, else a canonical copy; raise if invalid."""

        def _compress_(self, format: str, copy: bool) -> Sparse:
            """Return this matrix as csr or csc."""

        def _fill_host_(self, host: Any, index_arrays: list[np.ndarray]) -> None:
            """Give the index arrays to a SciPy matrix of this format."""

        def _compressed_(self) -> Sparse:
            """Return this matrix as csr or csc, whichever is nearer; n-D ones become one row."""

        def _diagonal_(self, rows: Array, columns: Array) -> Array: ...
        def _set_diagonal_(self, rows: Array, columns: Array, values: Array) -> None: ...
        def transpose(self, axes: Axes | None = None, copy: bool = False) -> Sparse: ...
        def __getitem__(self, key: object) -> Any: ...

        # Only csr and csc have these.
        def _arrays_(self) -> Compressed: ...
        def _arrays_as_(self, index: DType, dtype: DType) -> Compressed: ...
        def _extents_(self) -> Shape: ...
        def _index_dtype_(self, *others: Sparse, largest: int = 0) -> DType: ...
        def _like_(self, arrays: Compressed, ordering: Ordering | None) -> Sparse: ...
        def _ordering_(self) -> Ordering: ...
        def _ordering_of_subset_(self) -> Ordering | None: ...
        def _may_rearrange_(self) -> bool: ...
        def _without_zeros_(self) -> Sparse: ...
        def sorted_indices(self) -> Sparse: ...

        # Only coo has these.
        def _grouped_(self, format: str) -> Compressed: ...
        def _is_canonical_(self) -> bool: ...
        def _suits_rows_(self) -> bool: ...
        def _uniform_coords_(self) -> Coords: ...

    def _without_duplicates_(self) -> Self:
        """As `_canonical_`, for a caller to whom the order of the entries is nothing."""
        return self._canonical_()

    @classmethod
    def _blank_(cls, device: Device, shape: Shape, data: Array) -> Self:
        matrix = object.__new__(cls)
        matrix._device_, matrix._shape, matrix._stored_ = device, shape, data
        return matrix

    def _new_compressed_(
        self, format: str, arrays: Compressed, shape: Shape, ordering: Ordering | None
    ) -> Sparse:
        """Return a matrix of this kind and device, unchecked, from arrays made for it."""
        indptr, indices, data = arrays
        matrix = self._class_for_(format)._blank_(self._device_, shape, data)
        matrix._pattern_ = Pattern(indptr, indices, ordering)
        return matrix

    def _new_coo_(self, entries: Entries, shape: Shape, canonical: bool = False) -> Sparse:
        """Return a coo matrix of this kind and device, unchecked, on the given arrays."""
        coords, data = entries
        largest = max(shape) if len(shape) <= 2 else INT32_MAX + 1
        matrix = self._class_for_("coo")._blank_(self._device_, shape, data)
        matrix._coords_ = in_index_dtype(self._device_, tuple(coords), largest)
        matrix._canonical_hint_ = canonical
        return matrix

    def _dense_result_(self, array: Array) -> Dense:
        """Return a user's view of `array`: a matrix for the `_matrix` classes."""
        return self._device_.public(array, not self._is_array_)

    def _handed_out_(self, to_scipy: bool, array: Array) -> Dense:
        """Return a view of one of the matrix's own arrays; for SciPy, on the live host mirror.

        pybind11 would convert a device array to the dtype of a function's first overload.
        """
        if to_scipy and not self._device_.is_host:
            return np.asarray(array)  # type: ignore[return-value]
        view = _views.get(id(array))
        if view is None or view.shape != array.shape or view.dtype != array.dtype:
            view = _views[id(array)] = self._device_.public(array)
            view._source = array  # type: ignore[attr-defined]  # keeps the id from being reused
        return view

    def _cast_(self, dtype: DType) -> Self:
        """Return this matrix with values of `dtype` and its duplicates kept, for reading only."""
        if self._stored_.dtype == dtype:
            return self
        return self._view_(type(self), cast(self._device_, self._stored_, dtype))

    @property
    def nnz(self) -> int:
        """The number of stored entries, counting zeros and duplicates."""
        return len(self._stored_data_())

    @property
    def dtype(self) -> DType:
        """The dtype of the values. Setting it reinterprets their bytes."""
        return self._stored_.dtype

    @dtype.setter
    def dtype(self, dtype: DTypeLike) -> None:
        self.data = self._stored_.view(dtype)

    @property
    def data(self) -> Dense:
        """The stored values. Writing to this array changes the matrix."""
        return self._handed_out_(vet_for_libraries(self), self._stored_)

    @data.setter
    def data(self, values: ArrayLike) -> None:
        vet_for_libraries(self)
        data = move(values, self._device_)
        check_dtype(data.dtype)
        self._replace_data_(contiguous(self._device_, data))

    def _replace_data_(self, data: Array) -> None:
        self._stored_ = data

    @retried_with_empty_pool
    def copy(self) -> Self:
        """Return a copy that shares no memory with this matrix."""
        return self._with_data(copy_of(self._device_, self._stored_data_()))

    def _converted_(self, dtype: DType) -> Self:
        return self._with_data(copy_of(self._device_, self._stored_data_(), dtype))._canonical_()

    @retried_with_empty_pool
    def tocsr(self, copy: bool = False) -> Sparse:
        """Return the matrix in compressed sparse row format. From coo, duplicates are summed."""
        vet_for_libraries(self)
        if len(self._shape) > 2:
            raise ValueError(f"Cannot convert. CSR must be 1D or 2D. Got {self.ndim}D")
        return self._compress_("csr", copy)

    @retried_with_empty_pool
    def tocsc(self, copy: bool = False) -> Sparse:
        """Return the matrix in compressed sparse column format. From coo, duplicates are summed."""
        vet_for_libraries(self)
        self._require_2d_("csc")
        return self._compress_("csc", copy)

    @retried_with_empty_pool
    def tolil(self, copy: bool = False) -> Any:
        """Return a host-side list-of-lists builder with this matrix's contents."""
        self._require_2d_("lil")
        return self._to_builder_("lil", self.tocsr()._canonical_())

    @retried_with_empty_pool
    def todok(self, copy: bool = False) -> Any:
        """Return a host-side dictionary-of-keys builder with this matrix's contents."""
        if self.ndim > 2:
            raise ValueError(f"Cannot convert. DOK must be 1D or 2D. Got {self.ndim}D")
        return self._to_builder_("dok", self.tocoo()._canonical_())

    @retried_with_empty_pool
    def todia(self, copy: bool = False) -> Any:
        """Return a host-side builder that stores this matrix by diagonals."""
        self._require_2d_("dia")
        return self._to_builder_("dia", self.tocoo()._canonical_())

    @retried_with_empty_pool
    def tobsr(self, blocksize: tuple[int, int] | None = None, copy: bool = False) -> Any:
        """Return a host-side builder that stores this matrix in dense blocks of `blocksize`."""
        self._require_2d_("bsr")
        return CLASSES["bsr", self._is_array_]._of_rows_(self.tocsr(), blocksize)

    def _require_2d_(self, format: str) -> None:
        if len(self._shape) != 2:
            raise ValueError(
                f"Cannot convert a {self.ndim}d sparse array to {format} format: "
                f"{format.upper()} format must be 2D. Got {self.ndim}D"
            )

    def _to_builder_(self, format: str, source: Sparse) -> Any:
        host = getattr(Storage.get(source), "to" + format)()
        return CLASSES[format, self._is_array_]._adopt_(host, self._device_, self.dtype)

    def _lend_data_(self, data: Array, copy: bool) -> Array:
        """Return this matrix's `data`, or a copy, for a matrix with index arrays of its own."""
        return copy_of(self._device_, data) if copy else data

    @retried_with_empty_pool
    def get(self, copy: bool = True) -> Any:
        """Return the SciPy matrix of the same class name; 16-bit floats widen to float32.

        With `copy=False` it may share memory with a matrix on `cpu`.
        """
        cls = scipy_class(self._format, self._is_array_, len(self._shape))
        shares = not copy and self._device_.is_host
        index_arrays, data = self._host_arrays_(copy)
        dtype = accumulator(data.dtype)
        host = scipy_shell(cls, self._shape)
        if data.dtype != dtype:
            index_arrays, shares = [array.copy() for array in index_arrays], False
        host.data = data.astype(dtype, copy=False)
        self._fill_host_(host, index_arrays)
        if shares:
            self._note_exposure_()
        return host

    @retried_with_empty_pool
    def to_device(self, name: str) -> Self:
        """Return this matrix if it is on device `name`, else a copy there."""
        moved = self._moved_(find_device(name))
        return self if moved is self else pickling.with_attributes(moved, self)

    def _moved_(self, device: Device) -> Self:
        if device is self._device_:
            return self
        index_arrays, data = self._host_arrays_(copy=False)
        moved = self._blank_(device, self._shape, device.asarray(data))
        moved._restore_(tuple(map(device.asarray, index_arrays)))
        return moved

    def _public_twin_(self, deep: bool) -> Sparse:
        twin = self._view_(CLASSES[self._format, self._is_array_])
        return twin.copy() if deep else twin

    def _host_contents_(self) -> dict[str, object]:
        index_arrays, data = self._host_arrays_(copy=False)
        hint = {"canonical": self._canonical_hint_} if self._format == "coo" else {}
        return {"shape": self._shape, "index_arrays": index_arrays, "data": data, **hint}

    def __repr__(self) -> str:
        return described(self)

    def __len__(self) -> int:
        raise TypeError("sparse array length is ambiguous; use getnnz() or shape[0]")

    def __bool__(self) -> bool:
        if self._shape != (1, 1):
            raise ValueError(
                "The truth value of an array with more than one element is ambiguous; "
                "use .nnz or .count_nonzero()"
            )
        return self.nnz != 0


def described(matrix: SciPyProtocol, note: str = "") -> str:
    """Return the `repr` of a matrix of any format."""
    kind = "array" if matrix._is_array_ else "matrix"
    suffix = matrix._device_.repr_suffix
    return (
        f"<{_FORMAT_TITLES[matrix._format]} sparse {kind} of dtype '{matrix.dtype}'\n\twith "
        f"{matrix.nnz} stored elements{note} and shape {matrix._shape}{suffix}>"
    )


# base.py imports the operations, so they take its class from here. Every Storage is a Sparse.
if TYPE_CHECKING:
    from npsparse._sparse.base import Sparse as Sparse
else:
    Sparse = Storage
