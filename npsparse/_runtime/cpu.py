"""The `cpu` device."""

import math

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from npsparse._core import is_supported
from npsparse._runtime.device import Array, Dense, Device, DType, Order, Shape, load_backend
from npsparse._runtime.host_array import HostArray, HostMatrix

# Below this many elements NumPy's allocator is quicker than a call into the pool.
_SMALLEST_POOLED = 1 << 14


class CpuDevice(Device):
    name = "cpu"
    is_host = True
    array_types = (np.ndarray, HostArray)

    def __init__(self) -> None:
        primitives = load_backend("cpu", 0, self.name)
        if primitives is None:
            raise ImportError("this installation of npsparse lacks its cpu backend; reinstall it")
        self.primitives = primitives

    def asarray(self, values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
        array = np.asarray(values, dtype)
        return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))

    def empty(self, shape: int | Shape, dtype: DTypeLike, order: Order = "C") -> Array:
        size = math.prod(shape) if isinstance(shape, tuple) else shape
        if size < _SMALLEST_POOLED:
            return np.empty(shape, dtype, order)
        if size >= 2**63:
            raise MemoryError(f"cannot allocate an array of shape {shape} on {self.name}")
        return self.primitives["empty"](size, np.dtype(dtype)).reshape(shape, order=order)

    def arange(self, start: int, stop: int, step: int = 1, dtype: DTypeLike = np.int64) -> Array:
        return np.arange(start, stop, step, dtype=dtype)

    def public(self, array: Array, matrix: bool = False) -> Dense:
        return array.view(HostMatrix if matrix else HostArray)  # type: ignore[return-value]

    def lease(self, array: Array) -> Array:
        # Behind a memoryview, so that NumPy makes it the base of every view of it.
        return np.frombuffer(array.view(np.uint8).data, array.dtype)

    def to_host(self, array: Array) -> np.ndarray:
        return np.asarray(array)

    def footprint(self, array: Array) -> Array:
        if array.flags.c_contiguous or array.flags.f_contiguous:
            return array.ravel("A")
        last = sum((n - 1) * stride for n, stride in zip(array.shape, array.strides, strict=True))
        width = array.itemsize
        # As bytes, because the array interface behind as_strided cannot describe bfloat16.
        words = np.lib.stride_tricks.as_strided(
            array.view(f"V{width}"), (last // width + 1,), (width,)
        )
        return words.view(array.dtype)

    def copy(self, array: Array, dtype: DType | None = None) -> Array:
        if type(array) is np.ndarray and (dtype is None or dtype == array.dtype):
            if array.size < _SMALLEST_POOLED:
                return array.copy()
            if array.dtype.isnative and is_supported(array.dtype):
                if array.flags.c_contiguous:
                    copy = self.primitives["copy_array"](array)
                    return copy.view(array.dtype).reshape(array.shape)
                steps = [stride // array.itemsize for stride in array.strides]
                if array.ndim == 2 and all(
                    n > 0 and n % array.itemsize == 0 for n in array.strides
                ):
                    copy = self.primitives["copy_matrix"](
                        self.footprint(array), *array.shape, *steps
                    )
                    return copy.view(array.dtype).reshape(array.shape)
        return super().copy(array, dtype)

    def take(self, values: Array, positions: Array) -> Array:
        return self.primitives["take_values"](values, positions)

    def same_indices(self, a: Array, b: Array) -> bool:
        if a.dtype != b.dtype:
            return super().same_indices(a, b)
        return bool(self.primitives["same_bytes"](a, b))

    def synchronize(self) -> None:
        """Work on the CPU is finished when its call returns."""

    def count_fallback(self, name: str) -> None:
        """The host is this device, so nothing is a fallback."""

    def describe(self) -> str:
        threads = self.primitives["get_num_threads"]()
        return f"{threads} thread{'s' * (threads != 1)}, {self.primitives['instruction_set']()}"


CPU: CpuDevice = CpuDevice()
