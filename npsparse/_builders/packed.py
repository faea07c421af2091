"""What dia and bsr share: their values are one dense array, which can stay on the device."""

import copy as copying
from typing import Any, ClassVar

import numpy as np

from npsparse._builders.base import Builder, host_attribute
from npsparse._builders.operators import Operators
from npsparse._runtime.arrays import cast, copy_of
from npsparse._runtime.device import Array, Dense, Device, DType, Shape
from npsparse._runtime.devices import move
from npsparse._runtime.dtypes import FLOAT64, accumulator, check_dtype
from npsparse._runtime.host_array import HostArray, HostMatrix
from npsparse._runtime.versions import Self
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import Operand

_HOST_ARRAYS = frozenset((np.ndarray, np.matrix, HostArray, HostMatrix))


def placeholder(value: np.generic, shape: Shape) -> np.ndarray:
    """Return a read-only array of one repeated value, sooner than `np.broadcast_to` does."""
    return np.ndarray(shape, value.dtype, value.tobytes(), 0, (0,) * len(shape))


class Packed(Operators):
    #: The attributes of the SciPy matrix that hold its contents.
    _contents_names_: ClassVar[tuple[str, ...]]
    _state_fields_ = (*Operators._state_fields_, "_uploaded_")
    #: The csr form on another device, after a record of the host's contents that it was made from.
    _uploaded_: tuple[list[object], Sparse] | None = None

    data = host_attribute("data", "The stored values, on the host. Writing to them takes effect.")

    @classmethod
    def _on_device_(cls, outline: Any, device: Device, **arrays: Array) -> Self:
        """Return a builder of new device arrays; `outline` is a SciPy matrix of all the rest."""
        data = arrays["data"]
        outline.data = placeholder(accumulator(check_dtype(data.dtype)).type(0), data.shape)
        builder = cls._adopt_(outline, device, data.dtype)
        builder._resident_ = arrays
        return builder

    def _arrays_(self, device: Device, *names: str) -> list[Array]:
        """Return `data` and the named index arrays on `device`, valid and for reading only."""
        held = self._resident_ or vars(self._checked_host_())
        data, *rest = (move(held[name], device) for name in ("data", *names))
        return [cast(device, data, self.dtype), *rest]

    def _operand_(self, device: Device) -> Sparse:
        if device.is_host or self._resident_:
            return super()._operand_(device)
        # The host arrays can be edited unseen, but to compare them costs far less than an upload.
        arrays = [np.asarray(getattr(self._scipy_, name)) for name in self._contents_names_]
        record = [
            device,
            self._shape,
            self.dtype,
            *((a.dtype, a.shape, a.tobytes()) for a in arrays),
        ]
        uploaded = self._uploaded_
        if uploaded is None or uploaded[0] != record:
            uploaded = self._uploaded_ = record, self._convert_("csr", device)
        return uploaded[1]

    def _multiply_on_host_(self, x: Array, width: int, transposed: bool) -> Array | None:
        """Return a flat product with a row-major x, or None if the arrays are not in usual form."""
        raise NotImplementedError

    def _times_dense_(self, other: Any, reflected: bool) -> Dense | None:
        """Return the product with a NumPy array without converting, or None if this is no such."""
        device = self._device_
        if type(other) not in _HOST_ARRAYS or not device.is_host or self._half_ is not None:
            return None
        x, (outer, inner) = device.asarray(other), self._scipy_.shape
        if reflected:
            x, outer, inner = x.T, inner, outer
        if x.ndim not in (1, 2) or len(x) != inner:
            return None
        flat = self._multiply_on_host_(x, x.shape[1] if x.ndim == 2 else 1, reflected)
        if flat is None or x.ndim == 1:
            return flat if flat is None else device.public(flat)
        result, is_matrix = flat.reshape(outer, x.shape[1]), isinstance(other, np.matrix)
        return device.public(result.T if reflected else result, is_matrix and not self._is_array_)

    def __matmul__(self, other: Operand) -> Any:
        result = self._times_dense_(other, False)
        return self._combine_("__matmul__", other) if result is None else result

    def __rmatmul__(self, other: Operand) -> Any:
        result = self._times_dense_(other, True)
        return self._combine_("__rmatmul__", other) if result is None else result

    def _with_resident_data_(self, data: Array) -> Self:
        arrays = {
            name: copy_of(self._device_, a) for name, a in self._resident_.items() if name != "data"
        }
        return self._on_device_(self._outline_(), self._device_, data=data, **arrays)

    def _outline_(self) -> Any:
        return copying.copy(self._scipy_)

    def _with_scalar_(self, name: str, scalar: Any) -> Builder:
        data = self._resident_.get("data")
        if data is None or name not in ("multiply", "__truediv__"):
            return super()._with_scalar_(name, scalar)
        if name == "__truediv__":
            scalar = 1 / scalar
            if np.can_cast(data.dtype, FLOAT64):
                data = cast(self._device_, data, FLOAT64)
        return self._with_resident_data_(data * scalar)

    def __neg__(self) -> Self:
        if not self._resident_ or self.dtype == bool:
            return super().__neg__()
        return self._with_resident_data_(-self._resident_["data"])

    def copy(self) -> Self:
        """Return a copy that shares no memory with this builder."""
        return self._converted_(self.dtype) if self._resident_ else super().copy()

    def _converted_(self, dtype: DType) -> Self:
        if not self._resident_:
            return super()._converted_(dtype)
        return self._with_resident_data_(copy_of(self._device_, self._resident_["data"], dtype))
