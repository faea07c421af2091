"""The part of a device array that needs no kernel: where its elements are."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar, TypeAlias

import numpy as np

from npsparse._ascend.storage import Region, Storage
from npsparse._core import Exporter, address_of, is_supported
from npsparse._runtime.device import Casting, Device, DType, Shape
from npsparse._runtime.versions import byte_bounds

if TYPE_CHECKING:
    from npsparse._ascend.device import AscendDevice

#: Arguments of NumPy's functions.
Axes: TypeAlias = int | Shape | None
Function: TypeAlias = Callable[..., object]

LONG_DOUBLES = frozenset({np.dtype(np.longdouble), np.dtype(np.clongdouble)}) - {
    np.dtype(np.float64),
    np.dtype(np.complex128),
}


class NoKernel(Exception):
    """No kernel covers these arguments, and nothing has been written; the host must do the work."""


def require_arithmetic(*dtypes: DType) -> None:
    for dtype in dtypes:
        if not is_supported(dtype) or dtype in LONG_DOUBLES:
            raise NoKernel


def require_castable(source: DType, target: DType, casting: Casting) -> None:
    if not np.can_cast(source, target, casting):
        raise TypeError(
            f"Cannot cast array from {source!r} to {target!r} according to the rule {casting!r}"
        )


class StridedArray(Exporter):
    """A layout over a storage. Operations are written against this, below the public classes."""

    _is_matrix: ClassVar[bool] = False
    _host_class: ClassVar[type[np.ndarray]] = np.ndarray

    def __init__(
        self,
        device: AscendDevice,
        storage: Storage,
        layout: np.ndarray,
        base: StridedArray | None = None,
    ) -> None:
        self._device_ = device
        self._storage = storage
        self._layout = layout
        self._base = base
        self._writeable = True

    @property  # type: ignore[misc]
    def shape(self) -> Shape:
        return self._layout.shape

    @property
    def dtype(self) -> DType:
        return self._layout.dtype

    @property
    def ndim(self) -> int:
        return self._layout.ndim

    @property
    def size(self) -> int:
        return self._layout.size

    @property
    def _offset(self) -> int:
        """The first element's place in the storage, in bytes."""
        if self._layout.size == 0:
            return 0
        return address_of(self._layout) - address_of(self._storage.blank)

    def _view(self, layout: np.ndarray, kind: type[StridedArray] | None = None) -> StridedArray:
        """Return the elements that `layout`, a view of this array's own, stands for."""
        base = self if self._base is None else self._base
        view = (kind or type(self))(self._device_, self._storage, layout, base)
        view._writeable = self._writeable
        return view

    def _transposed(self, axes: Sequence[int]) -> StridedArray:
        return self._view(self._layout.transpose(axes))

    def _region(self) -> Region:
        """Return the elements of a contiguous array."""
        return Region(self._storage, self._storage.span.view(self._offset, self.size, self.dtype))

    def _memory(self) -> Region:
        """Return the whole storage, as elements of this array's dtype."""
        size = self._storage.size // self._layout.itemsize
        return Region(self._storage, self._storage.span.view(0, size, self.dtype))

    def _require_writeable(self) -> None:
        if not self._writeable:
            raise ValueError("assignment destination is read-only")

    def _overlaps(self, other: StridedArray) -> bool:
        return self._storage is other._storage and np.may_share_memory(self._layout, other._layout)

    def _export(self) -> np.ndarray:
        """Return a NumPy view that stays in step with this array, both ways, while it lives."""
        if self.size == 0:
            host = np.empty(self.shape, self.dtype)
        else:
            origin = address_of(self._storage.blank)
            begin, end = (bound - origin for bound in byte_bounds(self._layout))
            mirror = self._storage.export(begin, end, self.dtype.itemsize)
            host = np.ndarray(self.shape, self.dtype, mirror, self._offset, self._layout.strides)
        host.flags.writeable = self._writeable
        return host

    def _reimport(self, host: np.ndarray) -> StridedArray | None:
        """Return the device view that matches `host`, if that is an aligned view of the mirror."""
        offset = self._storage.offset_in_mirror(host)
        if offset is None or any(step % host.itemsize for step in (offset, *host.strides)):
            return None
        layout = np.ndarray(host.shape, host.dtype, self._storage.blank, offset, host.strides)
        view = self._view(layout)
        view._writeable = host.flags.writeable
        return view


def is_matrix(value: object) -> bool:
    return value._is_matrix if isinstance(value, StridedArray) else isinstance(value, np.matrix)


def require_same_device(device: Device, array: StridedArray) -> None:
    if array._device_ is not device:
        raise ValueError(
            f"the operands are on two devices, {device.name} and {array._device_.name}; move one "
            "with npsparse.asarray(x, device=name)"
        )
