"""`np.matrix` behaviour on an Ascend device."""

import dis
import operator
import sys
from typing import Any

import numpy as np

from npsparse._ascend.array import DeviceArray
from npsparse._ascend.strided import StridedArray

_BINARY_OPERATOR = dis.opmap["BINARY_OP"]


class DeviceMatrix(DeviceArray):
    """A `DeviceArray` that stays two-dimensional, and whose `*` and `**` are matrix products."""

    _is_matrix = True
    __array_priority__ = 10.0

    def __array_ufunc__(self, ufunc: Any, way: str, *inputs: Any, **keywords: Any) -> Any:
        if (
            ufunc is np.multiply
            and way == "__call__"
            and not keywords
            and issubclass(type(inputs[0]), np.ndarray)
        ):
            # NumPy turns `host * self` into np.multiply without trying __rmul__. Only the caller's
            # instruction tells the two apart.
            caller = sys._getframe(1)
            if caller.f_code.co_code[caller.f_lasti] == _BINARY_OPERATOR:
                return np.dot(*inputs)
        return super().__array_ufunc__(ufunc, way, *inputs, **keywords)

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        if not isinstance(part, StridedArray):
            return part
        if part.ndim == 0:
            return self.A[key][()]
        if part.ndim == 1 and isinstance(key, tuple) and len(key) > 1 and np.isscalar(key[1]):
            part = part._view(part._layout[:, None])
        return self._same_kind(part)

    def __setitem__(self, key: Any, value: Any) -> None:
        if (
            isinstance(key, tuple)
            and len(key) == 2
            and isinstance(key[0], slice)
            and np.isscalar(key[1])
        ):
            self[key][...] = value  # a column keeps both axes here too
        else:
            super().__setitem__(key, value)

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, (np.ndarray, list, tuple)):
            return np.dot(self, np.atleast_2d(other))
        if np.isscalar(other) or not hasattr(other, "__rmul__"):
            return np.dot(self, other)
        return NotImplemented

    def __rmul__(self, other: Any) -> Any:
        return np.dot(other, self)

    def __imul__(self, other: Any) -> Any:
        self[...] = self * other
        return self

    def __pow__(self, exponent: Any) -> Any:
        count = operator.index(exponent)
        if count < 1 or self.shape[0] != self.shape[1]:
            return np.linalg.matrix_power(self, count)
        if count == 1:
            return self.copy()
        half = (self * self) ** (count // 2)
        return half * self if count % 2 else half

    def __ipow__(self, exponent: Any) -> Any:
        self[...] = self**exponent
        return self

    def __rpow__(self, other: Any) -> Any:
        return NotImplemented

    @property
    def A(self) -> DeviceArray:
        """The same values as a two-dimensional array."""
        return self._view(self._layout, DeviceArray)

    @property
    def A1(self) -> DeviceArray:
        """The same values as a flat array."""
        return self.A.ravel()

    @property
    def H(self) -> "DeviceMatrix":
        """The conjugate transpose."""
        return self.T.conjugate()

    def trace(self, *arguments: Any, **keywords: Any) -> Any:
        total = self.A.trace(*arguments, **keywords)
        return self._device.public(self._device.asarray(total).reshape(1, 1), matrix=True)

    def getA(self) -> DeviceArray:
        return self.A

    def getA1(self) -> DeviceArray:
        return self.A1

    def getH(self) -> "DeviceMatrix":
        return self.H

    def getT(self) -> "DeviceMatrix":
        return self.T
