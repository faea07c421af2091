"""What the rest of the package may ask of a device."""

import importlib.util
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from npsparse._core import Primitive, load_primitives
from npsparse._runtime.host_array import HostArray

#: A plain np.ndarray on cpu. On Ascend a DeviceArray, which is one to `isinstance` and to mypy.
Array: TypeAlias = np.ndarray
#: A dense result as the user sees it on any device: an np.ndarray, or np.matrix, with `.get()`.
Dense: TypeAlias = HostArray
DType: TypeAlias = np.dtype[np.generic]
#: What an array of no axes holds, and what Python's numbers are accepted for.
Scalar: TypeAlias = complex | np.generic
Shape: TypeAlias = tuple[int, ...]

#: The `order`, `casting`, `out` and `dtype` arguments of NumPy's functions.
Order: TypeAlias = Literal["C", "F"]
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
Out: TypeAlias = Array | None
Asked: TypeAlias = DTypeLike | None


def backend_path(backend: str) -> str | None:
    """Return where a backend's library is, or None if it was not built."""
    spec = importlib.util.find_spec(f"npsparse._backend_{backend}")
    return None if spec is None else spec.origin


def load_backend(backend: str, ordinal: int, device: str) -> dict[str, Primitive] | None:
    """Return a backend's primitives for one of its devices, or None if it was not built."""
    path = backend_path(backend)
    return None if path is None else load_primitives(path, ordinal, device)


class Device(ABC):
    """A place where arrays live and primitives run. There is one object for each name."""

    name: str
    #: Whether its arrays are NumPy's own, and so can share memory with a caller's.
    is_host = False
    #: The dense types that may meet this device's arrays without a look at where they live.
    array_types: tuple[type, ...] = (np.ndarray,)

    #: By name. Each takes this device's arrays, of any layout, as flat arrays in C order, and
    #: returns flat ones. An array that it writes must be C-contiguous.
    primitives: Mapping[str, Callable[..., Any]]

    @abstractmethod
    def asarray(self, values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
        """Return host values, or this device's array, as its plain array; copy only if need be."""

    @abstractmethod
    def empty(self, shape: int | Shape, dtype: DTypeLike, order: Order = "C") -> Array:
        """Return an uninitialised array."""

    @abstractmethod
    def arange(self, start: int, stop: int, step: int = 1, dtype: DTypeLike = np.int64) -> Array:
        """Return the integers of `range(start, stop, step)`."""

    @abstractmethod
    def public(self, array: Array, matrix: bool = False) -> Dense:
        """Return a view for the user, with `.get()`; `matrix` adds `np.matrix` behaviour."""

    @abstractmethod
    def lease(self, array: Array) -> Array:
        """Return a view of a contiguous vector, which every view of that one keeps alive."""

    @abstractmethod
    def to_host(self, array: Array) -> np.ndarray:
        """Return the values as a plain NumPy array, which is a copy unless `is_host`."""

    @abstractmethod
    def footprint(self, array: Array) -> Array:
        """Return a flat view from the first to the last element of a positively strided array."""

    @abstractmethod
    def synchronize(self) -> None:
        """Wait for all queued work, and raise what it found wrong."""

    @abstractmethod
    def count_fallback(self, name: str) -> None:
        """Note that `name` is about to run on host copies of this device's arrays."""

    @abstractmethod
    def describe(self) -> str:
        """Return a line about the hardware, for `npsparse info`."""

    def copy(self, array: Array, dtype: DType | None = None) -> Array:
        """Return a C-contiguous copy, in memory from the pool."""
        result = self.empty(array.shape, array.dtype if dtype is None else dtype)
        result[...] = array
        return result

    def take(self, values: Array, positions: Array) -> Array:
        """Return a vector's elements at positions that are in range and not negative."""
        return values.take(positions)

    def same_indices(self, a: Array, b: Array) -> bool:
        """Return whether two 1-D integer arrays hold the same numbers. Waits."""
        return len(a) == len(b) and bool((a == b).all())

    @property
    def repr_suffix(self) -> str:
        """Nothing on the host, where doctests and SciPy's own tests expect SciPy's `repr`."""
        return "" if self.is_host else f" on {self.name}"

    def full(
        self, shape: int | Shape, value: Scalar, dtype: DTypeLike, order: Order = "C"
    ) -> Array:
        array = self.empty(shape, dtype, order)
        array.fill(value)
        return array

    def zeros(self, shape: int | Shape, dtype: DTypeLike, order: Order = "C") -> Array:
        return self.full(shape, 0, dtype, order)
