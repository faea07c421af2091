"""`np.matrix` behaviour on an Ascend device."""

import dis
import operator
import sys
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from npsparse._ascend.array import DeviceArray
from npsparse._ascend.strided import StridedArray
from npsparse._runtime.device import Array, Dense

# Python 3.10 has an instruction for each operator.
_TIMES = dis.opmap.get("BINARY_OP") or dis.opmap["BINARY_MULTIPLY"]


def _called_by_operator() -> bool:
    """Return whether the caller was reached through an operator, rather than through a call.

    NumPy turns `host * matrix` into np.multiply without trying __rmul__. Only the instruction that
    is running tells the two apart.
    """
    frame = sys._getframe(2)
    return frame.f_code.co_code[frame.f_lasti] == _TIMES


class DeviceMatrix(DeviceArray):
    """A `DeviceArray` that stays two-dimensional, and whose `*` and `**` are matrix products."""

    _is_matrix, _host_class = True, np.matrix
    __array_priority__ = 10.0

    def __array_ufunc__(self, ufunc: np.ufunc, way: str, *inputs: Any, **keywords: Any) -> object:
        may_be_operator = ufunc is np.multiply and way == "__call__" and not keywords
        if may_be_operator and issubclass(type(inputs[0]), np.ndarray) and _called_by_operator():
            return np.dot(*inputs)
        return super().__array_ufunc__(ufunc, way, *inputs, **keywords)

    def __getitem__(self, key: object) -> Any:
        part = super().__getitem__(key)
        if not isinstance(part, StridedArray):
            return part
        if part.ndim == 0:
            return self.A[key][()]
        if part.ndim == 1 and isinstance(key, tuple) and len(key) > 1 and np.isscalar(key[1]):
            part = part._view(part._layout[:, None])
        return self._same_kind(part)

    def __setitem__(self, key: object, value: ArrayLike) -> None:
        if (
            isinstance(key, tuple)
            and len(key) == 2
            and isinstance(key[0], slice)
            and np.isscalar(key[1])
        ):
            self[key][...] = value  # a column keeps both axes here too
        else:
            super().__setitem__(key, value)

    def __mul__(self, other: ArrayLike) -> Array:
        if isinstance(other, (np.ndarray, list, tuple)):
            return np.dot(self, np.atleast_2d(other))
        if np.isscalar(other) or not hasattr(other, "__rmul__"):
            return np.dot(self, other)
        return NotImplemented

    def __rmul__(self, other: ArrayLike) -> Array:
        return np.dot(other, self)

    def __imul__(self, other: ArrayLike) -> Array:
        self[...] = self * other
        return self

    def __pow__(self, exponent: SupportsIndex) -> Array:
        count = operator.index(exponent)
        if count < 1 or self.shape[0] != self.shape[1]:
            return np.linalg.matrix_power(self, count)
        if count == 1:
            return self.copy()
        half = (self * self) ** (count // 2)
        return half * self if count % 2 else half

    def __ipow__(self, exponent: SupportsIndex) -> Array:
        self[...] = self**exponent
        return self

    def __rpow__(self, other: ArrayLike) -> Array:
        return NotImplemented

    @property
    def A(self) -> StridedArray:
        """The same values as a two-dimensional array."""
        return self._view(self._layout, DeviceArray)

    @property
    def A1(self) -> StridedArray:
        """The same values as a flat array."""
        return self.A.ravel()

    @property
    def H(self) -> StridedArray:
        """The conjugate transpose."""
        return self.T.conjugate()

    def trace(self, *arguments: Any, **keywords: Any) -> Dense:
        total = self.A.trace(*arguments, **keywords)
        return self._device_.public(self._device_.asarray(total).reshape(1, 1), matrix=True)

    def getA(self) -> StridedArray:
        return self.A

    def getA1(self) -> StridedArray:
        return self.A1

    def getH(self) -> StridedArray:
        return self.H

    def getT(self) -> StridedArray:
        return self.T
