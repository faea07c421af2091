"""lil and dok, which are filled one element at a time."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from npsparse._builders import backports
from npsparse._builders.base import for_scipy, host_attribute
from npsparse._builders.operators import Operators
from npsparse._runtime.device import Device
from npsparse._runtime.devices import find_device
from npsparse._runtime.versions import BUILDERS_NEED_BACKPORTS, Self
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import AnyFormat, Operand
from npsparse._sparse.shapes import is_integer

_PLAIN = frozenset((int, float, complex, slice))
_NO_KEY: Any = object()


def _are_positions(key: list[object] | np.ndarray, length: int) -> bool:
    items = key if isinstance(key, list) else key.ravel().tolist()
    return len(items) > 0 and all(type(i) is int and -length <= i < length for i in items)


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

    def _upload_(self, host: Any, format: str, device: Device) -> Sparse:
        uploaded = self._class_for_(host.format)(host, dtype=self.dtype, device=device.name)
        return uploaded.asformat(format)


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
        return self._upload_(self._checked_host_().tocsr(), format, device)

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
        return self._upload_(self._scipy_.tocoo(), format, device)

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
