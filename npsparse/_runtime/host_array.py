"""Dense results on `cpu`: NumPy's own arrays, with `.get()` and `.device` added."""

from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from npsparse._runtime.dlpack import host_capsule


class HostArray(np.ndarray):
    """An `np.ndarray` that also has `.get()`."""

    device = "cpu"

    def get(self, copy: bool = True) -> np.ndarray:
        """Return a plain NumPy array; with `copy=False` it shares this one's memory."""
        return np.array(self, copy=copy)

    def __mul__(self, other: ArrayLike) -> Any:
        # Python lets np.matrix go first only against its own base class.
        if isinstance(other, np.matrix):
            return _with_get(other.__rmul__(self))
        return np.ndarray.__mul__(self, other)

    def __array_wrap__(
        self, array: np.ndarray, context: Any = None, return_scalar: bool = True
    ) -> Any:
        # NumPy 1.26 never passes `return_scalar`, not even for an `out` or from `squeeze`.
        if return_scalar and array.ndim == 0 and array is not self:
            return array[()]
        return array if type(array) is type(self) else array.view(type(self))

    def squeeze(self, axis: Any = None) -> Any:
        return np.asarray(self).squeeze(axis).view(type(self))

    def __dlpack__(self, **options: Any) -> Any:
        return host_capsule(np.asarray(self), **options)

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[object, ...]:
        return self.get(copy=False).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(self.get(copy=False))


class HostMatrix(np.matrix):
    """An `np.matrix` that also has `.get()`."""

    device = "cpu"

    def get(self, copy: bool = True) -> np.matrix:
        """Return a plain `np.matrix`; with `copy=False` it shares this one's memory."""
        return np.array(self, copy=copy).view(np.matrix)

    # np.matrix builds its products as plain matrices, and outranks other subclasses when mixed.
    __array_priority__ = 10.05

    def __mul__(self, other: ArrayLike) -> Any:
        return _with_get(super().__mul__(other))

    @property
    def A(self) -> HostArray:
        """The same values as a two-dimensional array."""
        return self.view(HostArray)

    @property
    def A1(self) -> HostArray:
        """The same values as a flat array."""
        return np.asarray(self).ravel().view(HostArray)

    def getA(self) -> HostArray:
        return self.A

    def getA1(self) -> HostArray:
        return self.A1

    __dlpack__ = HostArray.__dlpack__
    __reduce_ex__ = HostArray.__reduce_ex__
    __repr__ = HostArray.__repr__


def _with_get(result: Any) -> Any:
    return result.view(HostMatrix) if type(result) is np.matrix else result
