"""What dia and bsr share: their values are one dense array, which can stay on the device."""

import copy as copying
from typing import Any

import numpy as np

from npsparse._builders.base import Builder, host_attribute
from npsparse._builders.operators import Operators
from npsparse._runtime.arrays import cast, copy_of
from npsparse._runtime.device import Array, Device, DType
from npsparse._runtime.devices import move
from npsparse._runtime.dtypes import FLOAT64, accumulator, check_dtype
from npsparse._runtime.versions import Self


class Packed(Operators):
    data = host_attribute("data", "The stored values, on the host. Writing to them takes effect.")

    @classmethod
    def _on_device(cls, outline: Any, device: Device, **arrays: Array) -> Self:
        """Return a builder of new device arrays; `outline` is a SciPy matrix of all the rest."""
        data = arrays["data"]
        outline.data = np.broadcast_to(
            np.zeros((), accumulator(check_dtype(data.dtype))), data.shape
        )
        builder = cls._adopt(outline, device, data.dtype)
        builder._resident = arrays
        return builder

    def _arrays(self, device: Device, *names: str) -> list[Array]:
        """Return `data` and the named index arrays on `device`, valid and for reading only."""
        held = self._resident or vars(self._checked_host())
        data, *rest = (move(held[name], device) for name in ("data", *names))
        return [cast(device, data, self.dtype), *rest]

    def _with_resident_data(self, data: Array) -> Self:
        arrays = {
            name: copy_of(self._device, a) for name, a in self._resident.items() if name != "data"
        }
        return self._on_device(self._outline(), self._device, data=data, **arrays)

    def _outline(self) -> Any:
        return copying.copy(self._scipy)

    def _with_scalar(self, name: str, scalar: Any) -> Builder:
        data = self._resident.get("data")
        if data is None or name not in ("multiply", "__truediv__"):
            return super()._with_scalar(name, scalar)
        if name == "__truediv__":
            scalar = 1 / scalar
            if np.can_cast(data.dtype, FLOAT64):
                data = cast(self._device, data, FLOAT64)
        return self._with_resident_data(data * scalar)

    def __neg__(self) -> Self:
        if not self._resident or self.dtype == bool:
            return super().__neg__()
        return self._with_resident_data(-self._resident["data"])

    def copy(self) -> Self:
        """Return a copy that shares no memory with this builder."""
        return self._converted(self.dtype) if self._resident else super().copy()

    def _converted(self, dtype: DType) -> Self:
        if not self._resident:
            return super()._converted(dtype)
        return self._with_resident_data(copy_of(self._device, self._resident["data"], dtype))
