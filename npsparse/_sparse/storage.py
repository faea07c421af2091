"""What every format has in common: identity, copying, conversion and storage on disk."""

import copy as copying
from typing import Any, ClassVar, Self, TypeAlias
from weakref import WeakValueDictionary

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike

from npsparse._primitives.structure import Compressed
from npsparse._runtime.arrays import cast, contiguous, copy_of
from npsparse._runtime.device import Array, Device, Shape
from npsparse._runtime.devices import common_device, device_of, find_device, move, usable_device
from npsparse._runtime.dtypes import BOOL, INT64, accumulator, check_dtype, index_dtype
from npsparse._sparse import coordinates
from npsparse._sparse.coordinates import Coords, Entries
from npsparse._sparse.pattern import Ordering, Pattern
from npsparse._sparse.scipy_protocol import SciPyProtocol
from npsparse._sparse.shapes import ANY_NDIM, check_ndim, resolve_reshape

#: One of the public sparse classes; which one follows SciPy's rules, and so depends on values.
Sparse: TypeAlias = Any

#: The public classes by (format, whether it is an `_array` class), filled in as they are defined.
CLASSES: dict[tuple[str, bool], Any] = {}

_FORMAT_TITLES = {
    "csr": "Compressed Sparse Row",
    "csc": "Compressed Sparse Column",
    "coo": "COOrdinate",
}
DEVICE_FORMATS = tuple(_FORMAT_TITLES)
PICKLE_VERSION = 1

# The users' views that are alive, by the id of their array, so that `A.data is A.data` holds.
_data_views: WeakValueDictionary[int, Any] = WeakValueDictionary()


class SparseBase(SciPyProtocol):
    """A format supplies the methods that raise NotImplementedError; the operations use those."""

    # `_stored` lives in `__dict__`, where libraries that look for shared memory search for arrays.
    # Named `_data`, np.ma would take it for the dense elements.
    __slots__ = ("_canonical_hint", "_coords", "_device", "_pattern", "_shape", "_vetted")

    _device: Device
    _stored: Array
    _pattern: Pattern  # csr and csc
    _coords: Coords  # coo
    _canonical_hint: bool  # coo: worth checking before `has_canonical_format` says so

    _format: ClassVar[str]
    _is_array: ClassVar[bool]
    _allowed_ndim: ClassVar[range | tuple[int, ...]]

    maxprint = 50
    # Above a masked array's 15, so that it too leaves an operation to us.
    __array_priority__ = 15.1

    def _stored_data(self) -> Array:
        """Return the values of the stored entries."""
        raise NotImplementedError

    def _entries(self) -> Entries:
        """Return valid coordinates and the values, for reading only."""
        raise NotImplementedError

    def _index_arrays(self) -> Coords:
        """Return the valid (indptr, indices) or coordinates, for reading only."""
        raise NotImplementedError

    def _restore(self, index_arrays: Coords, data: Array) -> None:
        """Take these arrays, which nobody else holds, and raise if they are invalid."""
        raise NotImplementedError

    def _distrust(self) -> None:
        """Forget whatever is remembered about the index arrays."""

    def _with_data(self, data: Array) -> Self:
        """Return a matrix of these values on a copy of this one's pattern."""
        raise NotImplementedError

    def _view(self, cls: type, data: Array | None = None) -> Sparse:
        """Return a `cls` of this format on the same index arrays, and by default the same data."""
        raise NotImplementedError

    def _become(self, other: Sparse) -> None:
        """Take over the contents of a matrix of this format."""
        raise NotImplementedError

    def _canonical(self) -> Self:
        """Return this matrix if it is canonical, else a canonical copy; raise if it is invalid."""
        raise NotImplementedError

    def _compress(self, format: str, copy: bool) -> Sparse:
        """Return this matrix as csr or csc."""
        raise NotImplementedError

    def _fill_host(self, host: Any, index_arrays: list[np.ndarray], shares: bool) -> None:
        """Give the index arrays to a SciPy matrix of this format."""
        raise NotImplementedError

    @classmethod
    def _blank(cls, device: Device, shape: Shape, data: Array) -> Self:
        matrix = object.__new__(cls)
        matrix._device, matrix._shape, matrix._stored = device, shape, data
        return matrix

    def _class_for(self, format: str) -> Any:
        return type(self) if format == self._format else CLASSES[format, self._is_array]

    def _new_compressed(
        self, format: str, arrays: Compressed, shape: Shape, ordering: Ordering | None
    ) -> Sparse:
        """Return a matrix of this kind and device, unchecked, from arrays made for it."""
        indptr, indices, data = arrays
        matrix = self._class_for(format)._blank(self._device, shape, data)
        matrix._pattern = Pattern(indptr, indices, ordering)
        return matrix

    def _new_coo(self, entries: Entries, shape: Shape, canonical: bool = False) -> Sparse:
        """Return a coo matrix of this kind and device, unchecked, on the given arrays."""
        coords, data = entries
        dtype = INT64 if len(shape) > 2 else index_dtype(max(shape), *(c.dtype for c in coords))
        matrix = self._class_for("coo")._blank(self._device, shape, data)
        matrix._coords = tuple(cast(self._device, coord, dtype) for coord in coords)
        matrix._canonical_hint = canonical
        return matrix

    def _dense_result(self, array: Array) -> Any:
        """Return a user's view of `array`: a matrix for the `_matrix` classes."""
        return self._device.public(array, not self._is_array)

    def _compressed(self) -> Sparse:
        """Return this matrix as csr or csc, whichever is nearer; n-D ones become a single row."""
        if self._format != "coo":
            return self
        return (self.reshape(1, -1) if len(self._shape) > 2 else self).tocsr()

    def _cast(self, dtype: np.dtype[Any]) -> Self:
        """Return this matrix with values of `dtype` and its duplicates kept, for reading only."""
        if self._stored.dtype == dtype:
            return self
        return self._view(type(self), cast(self._device, self._stored, dtype))

    @property
    def device(self) -> str:
        """The name of the device that holds this matrix."""
        return self._device.name

    @property
    def format(self) -> str:
        """The storage format: "csr", "csc" or "coo"."""
        return self._format

    @property
    def shape(self) -> Shape:
        """The length of each axis."""
        return self._shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._shape)

    @property
    def nnz(self) -> int:
        """The number of stored entries, counting zeros and duplicates."""
        return len(self._stored_data())

    @property
    def size(self) -> int:
        """The number of stored entries, as `nnz`."""
        return self.nnz

    @property
    def dtype(self) -> np.dtype[Any]:
        """The dtype of the values. Setting it reinterprets their bytes."""
        return self._stored.dtype

    @dtype.setter
    def dtype(self, dtype: DTypeLike) -> None:
        self.data = self._stored.view(dtype)

    @property
    def data(self) -> Any:
        """The stored values. Writing to this array changes the matrix."""
        self._vet_for_libraries()
        data = self._stored
        view = _data_views.get(id(data))
        if view is None or view.shape != data.shape or view.dtype != data.dtype:
            view = _data_views[id(data)] = self._device.public(data)
            view._source = data  # keeps the id from being reused
        return view

    @data.setter
    def data(self, values: Any) -> None:
        self._vet_for_libraries()
        data = move(values, self._device)
        check_dtype(data.dtype)
        self._replace_data(contiguous(self._device, data))

    def _replace_data(self, data: Array) -> None:
        self._stored = data

    def copy(self) -> Self:
        """Return a copy that shares no memory with this matrix."""
        return self._with_data(copy_of(self._device, self._stored_data()))

    def astype(self, dtype: DTypeLike, casting: Any = "unsafe", copy: bool = True) -> Self:
        """Return the matrix with values of `dtype`; a change of dtype also sums duplicates."""
        target = check_dtype(dtype)
        if target == self.dtype:
            return self.copy() if copy else self
        if not np.can_cast(self.dtype, target, casting):
            raise TypeError(f"Cannot cast {self.dtype} to {target} under the rule {casting!r}")
        return self._converted(target)

    def _converted(self, dtype: np.dtype[Any]) -> Self:
        return self._with_data(copy_of(self._device, self._stored_data(), dtype))._canonical()

    def asformat(self, format: str | None, copy: bool = False) -> Sparse:
        """Return the matrix in `format`, such as "csr" or "lil"; None keeps the present one."""
        if format is None or format == self._format:
            return self.copy() if copy else self
        if format in ("array", "dense"):
            return getattr(self, "to" + format)()
        if not hasattr(self, f"to{format}"):
            raise ValueError(f"Format {format} is unknown.")
        return getattr(self, "to" + format)(copy=copy)

    def tocsr(self, copy: bool = False) -> Sparse:
        """Return the matrix in compressed sparse row format. From coo, duplicates are summed."""
        self._vet_for_libraries()
        if len(self._shape) > 2:
            raise ValueError(f"Cannot convert. CSR must be 1D or 2D. Got {self.ndim}D")
        return self._compress("csr", copy)

    def tocsc(self, copy: bool = False) -> Sparse:
        """Return the matrix in compressed sparse column format. From coo, duplicates are summed."""
        self._vet_for_libraries()
        self._require_2d("csc")
        return self._compress("csc", copy)

    def tocoo(self, copy: bool = False) -> Sparse:
        """Return the matrix in coordinate format, with its entries in stored order."""
        raise NotImplementedError

    def tolil(self, copy: bool = False) -> Sparse:
        """Return a host-side list-of-lists builder with this matrix's contents."""
        self._require_2d("lil")
        return self._to_builder("lil", self.tocsr()._canonical())

    def todok(self, copy: bool = False) -> Sparse:
        """Return a host-side dictionary-of-keys builder with this matrix's contents."""
        if self.ndim > 2:
            raise ValueError(f"Cannot convert. DOK must be 1D or 2D. Got {self.ndim}D")
        return self._to_builder("dok", self.tocoo()._canonical())

    def todia(self, copy: bool = False) -> Sparse:
        """Return a host-side builder that stores this matrix by diagonals."""
        self._require_2d("dia")
        return self._to_builder("dia", self.tocoo()._canonical())

    def tobsr(self, blocksize: tuple[int, int] | None = None, copy: bool = False) -> Sparse:
        """Return a host-side builder that stores this matrix in dense blocks of `blocksize`."""
        self._require_2d("bsr")
        return self._to_builder("bsr", self.tocsr(), blocksize=blocksize)

    def _require_2d(self, format: str) -> None:
        if len(self._shape) != 2:
            raise ValueError(
                f"Cannot convert a {self.ndim}d sparse array to {format} format: "
                f"{format.upper()} format must be 2D. Got {self.ndim}D"
            )

    def _to_builder(self, format: str, source: Sparse, **options: Any) -> Sparse:
        host = getattr(source.get(), "to" + format)(**options)
        return CLASSES[format, self._is_array](host, dtype=self.dtype, device=self.device)

    def reshape(self, *shape: Any, order: str = "C", copy: bool = False) -> Sparse:
        """Return the same elements in another shape, as coo. One length may be -1."""
        target = resolve_reshape(shape, self._shape, ANY_NDIM)
        if target == self._shape:
            return self.copy() if copy else self
        if order not in ("C", "F"):
            raise ValueError(f"'order' must be 'C' or 'F', got {order!r}")
        check_ndim(target, self._class_for("coo")._allowed_ndim)
        device = self._device
        old, data = self._entries()
        step = 1 if order == "C" else -1
        flat = coordinates.ravel(device, old[::step], self._shape[::step])
        dtype = index_dtype(max(target), old[0].dtype)
        new = [copy_of(device, c, dtype) for c in coordinates.unravel(flat, target[::step])]
        return self._new_coo((tuple(new[::step]), self._lend_data(data, copy)), target)

    def _lend_data(self, data: Array, copy: bool) -> Array:
        """Return this matrix's `data`, or a copy, for a matrix with index arrays of its own."""
        return copy_of(self._device, data) if copy else data

    def get(self, copy: bool = True) -> Any:
        """Return the SciPy matrix of the same class name; 16-bit floats widen to float32.

        With `copy=False` it may share memory with a matrix on `cpu`.
        """
        shares = not copy and self._device.is_host
        index_arrays, data = self._host_arrays(copy)
        kind = "array" if self._is_array else "matrix"
        dtype = accumulator(data.dtype)
        host = getattr(scipy.sparse, f"{self._format}_{kind}")(self._shape, dtype=dtype)
        if data.dtype != dtype:
            index_arrays, shares = [array.copy() for array in index_arrays], False
        host.data = data.astype(dtype, copy=False)
        self._fill_host(host, index_arrays, shares)
        return host

    def _host_arrays(self, copy: bool) -> tuple[list[np.ndarray], np.ndarray]:
        device, source = self._device, self
        if copy and device.is_host:
            # SciPy trusts what it is given, so the copy is checked afresh: another thread may have
            # edited this matrix, or the one that it came from, after a check.
            source = self.copy()
            source._distrust()
        arrays = (*source._index_arrays(), source._stored_data())
        *index_arrays, data = map(device.to_host, arrays)
        return index_arrays, data

    def to_device(self, name: str) -> Self:
        """Return this matrix if it is on device `name`, else a copy there."""
        return self._moved(find_device(name))

    def _moved(self, device: Device) -> Self:
        if device is self._device:
            return self
        index_arrays, data = self._host_arrays(copy=False)
        moved = self._blank(device, self._shape, None)
        moved._restore(tuple(map(device.asarray, index_arrays)), device.asarray(data))
        return moved

    def _attributes(self) -> dict[str, Any]:
        """Return what a user or a subclass has stored on this object."""
        return {name: value for name, value in self.__dict__.items() if name != "_stored"}

    def __getstate__(self) -> dict[str, Any]:
        index_arrays, data = self._host_arrays(copy=False)
        return {
            "version": PICKLE_VERSION,
            "device": self.device,
            "shape": self._shape,
            "index_arrays": index_arrays,
            "data": data,
            "attributes": self._attributes(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        device = device_for_pickle(state)
        index_arrays = state["index_arrays"]
        arrays = (*index_arrays[::-1],) if self._format != "coo" else (index_arrays,)
        # The base class's constructor, since a subclass may have given its own another meaning.
        build = CLASSES[self._format, self._is_array]
        self._become(build((state["data"], *arrays), state["shape"], device=device.name))
        self.__dict__.update(state["attributes"])

    def __copy__(self) -> Self:
        twin = self._view(type(self))
        twin.__dict__.update(self._attributes())
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = self.copy()
        twin.__dict__.update(copying.deepcopy(self._attributes(), memo))
        return twin

    def __repr__(self) -> str:
        kind = "array" if self._is_array else "matrix"
        return (
            f"<{_FORMAT_TITLES[self._format]} sparse {kind} of dtype '{self.dtype}'\n"
            f"\twith {self.nnz} stored elements and shape {self._shape}{self._device.repr_suffix}>"
        )

    def __str__(self) -> str:
        coords, data = self._entries()
        count, head = len(data), self.maxprint // 2

        def lines(part: slice) -> list[str]:
            places = zip(*(self._device.to_host(c[part]).tolist() for c in coords), strict=True)
            values = self._device.to_host(data[part])
            return [f"  {place}\t{value}" for place, value in zip(places, values, strict=True)]

        if count == 0:
            return repr(self)
        if count <= self.maxprint:
            body = lines(slice(None))
        else:
            tail = slice(count - (self.maxprint - head), None)
            body = [*lines(slice(head)), "  :\t:", *lines(tail)]
        return "\n".join([repr(self), "  Coords\tValues", *body])

    def __len__(self) -> int:
        raise TypeError("sparse array length is ambiguous; use getnnz() or shape[0]")

    def __bool__(self) -> bool:
        if self._shape != (1, 1):
            raise ValueError(
                "The truth value of an array with more than one element is ambiguous; "
                "use .nnz or .count_nonzero()"
            )
        return self.nnz != 0

    def nonzero(self) -> tuple[Any, ...]:
        """Return, for each axis, the coordinates of the stored entries that are not zero."""
        device = self._device
        entries = self._entries()
        coords, _ = coordinates.take(entries, cast(device, entries[1], BOOL))
        if self._format == "csc":
            rows, order = coordinates.sort_with_order(device, coords[0])
            coords = rows, coords[1][order]
        return tuple(device.public(coord) for coord in coords)


def device_for_pickle(state: dict[str, Any]) -> Device:
    """Return where a pickled matrix opens, or raise if its format is too new to read."""
    if state["version"] > PICKLE_VERSION:
        raise ValueError(
            f"this pickle has the newer format {state['version']}, and this npsparse reads up to "
            f"{PICKLE_VERSION}; upgrade it"
        )
    return usable_device(state["device"]) or find_device(None)


def on_device(operand: Any, device: Device) -> Sparse:
    """Return a sparse operand as csr, csc or coo on `device`, uploading one from the host."""
    if isinstance(operand, SparseBase):
        if operand._device is not device:
            common_device(operand, beside=device)
        return operand
    if device_of(operand) is not None:
        return operand._operand(device)  # one of our builders
    format = operand.format if operand.format in DEVICE_FORMATS else "csr"
    return CLASSES[format, isinstance(operand, scipy.sparse.sparray)](operand, device=device.name)
