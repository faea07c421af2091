"""lil and dok, which are filled one element at a time."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from npsparse._builders import backports
from npsparse._builders.base import for_scipy, host_attribute
from npsparse._builders.operators import Operators
from npsparse._core import flattened, running_lengths
from npsparse._runtime.arrays import cast
from npsparse._runtime.device import Array, Device
from npsparse._runtime.devices import device_of, find_device
from npsparse._runtime.dtypes import index_dtype
from npsparse._runtime.versions import BUILDERS_NEED_BACKPORTS, Self
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import AnyFormat, Operand
from npsparse._sparse.making import compressed_matrix, coo_of
from npsparse._sparse.shapes import is_integer

_PLAIN = frozenset((int, float, complex, slice))
_INTEGERS = frozenset((int, np.int32, np.int64))
_NUMBERS = _INTEGERS | {float, np.float32, np.float64}
_NO_KEY: Any = object()


def _are_positions(key: list[object] | np.ndarray, length: int) -> bool:
    items = key if isinstance(key, list) else key.ravel().tolist()
    return len(items) > 0 and all(type(i) is int and -length <= i < length for i in items)


def _put(columns: list[int], values: list[object], column: int, value: np.generic) -> None:
    k = bisect_left(columns, column)
    if k < len(columns) and columns[k] == column:
        if value:
            values[k] = value
        else:
            del columns[k], values[k]
    elif value:
        columns.insert(k, column)
        values.insert(k, value)


class Editable(Operators):
    def _key_for_scipy_(self, key: object) -> object:
        # Element loops are what these formats are for, so two plain integers skip the rest.
        if type(key) is tuple and len(key) == 2 and type(key[0]) is int is type(key[1]):
            return key
        self._check_rows_(key[0] if type(key) is tuple and key else key)
        return for_scipy(key)

    def _check_rows_(self, which: Any) -> None:
        """As `_check`, for at least the rows that the index `which` picks."""

    def _picked_(self, key: object) -> Any:
        found = self._scipy_[self._key_for_scipy_(key)]
        return found if type(found) is self._scipy_.dtype.type else self._from_scipy_(found)

    def _assign_(self, key: object, value: Operand) -> None:
        self._scipy_[self._key_for_scipy_(key)] = (
            value if type(value) in _PLAIN else for_scipy(value)
        )

    if BUILDERS_NEED_BACKPORTS and not TYPE_CHECKING:
        __getitem__, __setitem__ = backports.get_item, backports.set_item
    else:
        __getitem__, __setitem__ = _picked_, _assign_

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(self._shape[0]))

    def _values_on_(self, device: Device, groups: Iterable[Iterable[object]], count: int) -> Array:
        values = device.asarray(flattened(groups, count, self._scipy_.dtype))
        return values if self._half_ is None else cast(device, values, self._half_)


class Lil(Editable):
    _format = "lil"
    _state_fields_ = (*Editable._state_fields_, "_exposed_")
    _exposed_ = False

    rows = host_attribute("rows", "For each row, the sorted list of its columns.")
    data = host_attribute("data", "For each row, the list of its values.")

    def _distrust_(self) -> None:
        self._exposed_ = True

    def _check(self) -> None:
        self._check_rows_(slice(None))

    def _check_rows_(self, which: Any) -> None:
        if not self._exposed_:
            return
        rows, data, (height, width) = self._scipy_.rows, self._scipy_.data, self._shape
        is_whole = len(rows) == height == len(data)
        if is_integer(which):
            which = slice(int(which), int(which) + 1 or None)
        elif is_whole and type(which) in (list, np.ndarray) and _are_positions(which, height):
            which = np.ravel(which).astype(np.intp)
            rows, data = rows[which], data[which]
        if isinstance(which, slice):
            rows, data = rows[which], data[which]
        if not is_whole or list(map(len, rows)) != list(map(len, data)):
            raise ValueError(f"rows and data must be {height} lists each, of matching lengths")
        filled = list(filter(None, rows))
        if filled and not 0 <= min(map(min, filled)) <= max(map(max, filled)) < width:
            raise ValueError(f"rows must hold columns from 0 to {width - 1}: one is out of range")

    def _convert_(self, format: str, device: Device) -> Sparse:
        host, shape = self._checked_host_(), self._shape
        rows, data = (
            p.tolist() if isinstance(p, np.ndarray) else list(p) for p in (host.rows, host.data)
        )
        ends = running_lengths(rows)
        count = ends.item(-1)
        index = index_dtype(max(*shape, count))
        pattern = device.asarray(ends, index), device.asarray(flattened(rows, count, index))
        arrays = *pattern, self._values_on_(device, data, count)
        matrix = compressed_matrix(self._class_for_("csr"), device, arrays, shape, None)
        matrix._ordering_()
        return matrix.asformat(format)

    # Element loops are what this format is for, so a position inside the matrix skips all else.
    def __getitem__(self, key: Any) -> Any:
        if type(key) is tuple and len(key) == 2:
            host, (i, j) = self._scipy_, key
            height, width = host.shape
            if type(i) in _INTEGERS and type(j) in _INTEGERS and 0 <= i < height and 0 <= j < width:
                columns = host.rows[i]
                k = bisect_left(columns, j)
                is_stored = k < len(columns) and columns[k] == j
                return host.dtype.type(host.data[i][k] if is_stored else 0)
        return super().__getitem__(key)

    def __setitem__(self, key: Any, value: Operand) -> None:
        if type(key) is tuple and len(key) == 2 and type(value) in _NUMBERS:
            host, (i, j) = self._scipy_, key
            height, width = host.shape
            if type(i) in _INTEGERS and type(j) in _INTEGERS and 0 <= i < height and 0 <= j < width:
                return _put(host.rows[i], host.data[i], int(j), host.dtype.type(value))
        return super().__setitem__(key, value)

    def getrow(self, i: int) -> Self:
        """Return a copy of row `i`."""
        self._check_rows_(i)
        return self._from_scipy_(self._scipy_.getrow(i))

    def getrowview(self, i: int) -> Self:
        """Return row `i` as a builder that shares its lists with this one."""
        view = self._from_scipy_(self._scipy_.getrowview(i))
        self._exposed_ = view._exposed_ = True
        return view

    def __iadd__(self, other: Any) -> Self:
        self[:, :] = self + other
        return self

    def __isub__(self, other: Any) -> Self:
        self[:, :] = self - other
        return self


# A dict, as SciPy's is, so that NumPy does not take it for a sequence.
class Dok(Editable, dict):
    _format = "dok"
    _closed_under_ = ("__add__",)

    def _convert_(self, format: str, device: Device) -> Sparse:
        matrix = self._unchecked_coo_(device)
        matrix._index_arrays_()
        return matrix.asformat(format)

    def _unchecked_coo_(self, device: Device) -> Sparse:
        items, shape = self._dict, self._shape
        count, ndim = len(items), len(shape)
        keys = flattened(items if ndim == 2 else [items], count * ndim, index_dtype(max(shape)))
        coords = tuple(device.asarray(keys[axis::ndim].copy()) for axis in range(ndim))
        entries = coords, self._values_on_(device, [items.values()], count)
        return coo_of(self._class_for_("coo"), device, entries, shape, canonical=True)

    def __matmul__(self, other: Operand) -> Any:
        device = self._device_
        if device.is_host and isinstance(other, np.ndarray) and other.ndim == 1:
            # That product needs no order among the entries, and checks them as it goes.
            return self._unchecked_coo_(device_of(other) or device) @ other
        return self._combine_("__matmul__", other)

    def _reformat_(self, name: str, other: Operand, result: Sparse) -> AnyFormat:
        return result.todok() if name == "__add__" else result

    @property
    def _dict(self) -> dict[Any, Any]:
        """SciPy's dok constructor reads this."""
        return self._scipy_._dict

    def get(self, key: object = _NO_KEY, default: object = 0.0, *, copy: bool = True) -> Any:  # type: ignore[override]
        """Return the element at `key`, or `default`; without a key, the SciPy matrix."""
        if key is _NO_KEY or isinstance(key, bool):
            return super().get(copy if key is _NO_KEY else key)
        return self._scipy_.get(key, default)

    @classmethod
    def fromkeys(cls, iterable: Iterable[object], value: Any = 1, /) -> Self:
        """Return a builder just large enough to hold `value` at each of the given positions."""
        host = cls._scipy_class_.fromkeys(iterable, value)
        return cls._adopt_(host, find_device(None), host.dtype)

    def __contains__(self, key: object) -> bool:
        return key in self._scipy_

    def __delitem__(self, key: object) -> None:
        del self._scipy_[key]

    def __reversed__(self) -> Iterator[object]:
        return reversed(self._scipy_)

    def __or__(self, other: object) -> Self:
        return self._on_host_("__or__", other)

    def __ror__(self, other: object) -> Self:
        return self._on_host_("__ror__", other)

    def __ior__(self, other: object) -> Self:
        return self._on_host_("__ior__", other)
