"""An Ascend device, real or simulated."""

import atexit
import math
import operator
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from npsparse._ascend.array import DeviceArray
from npsparse._ascend.copying import contiguous, download, operand
from npsparse._ascend.fallback import on_host
from npsparse._ascend.matrix import DeviceMatrix
from npsparse._ascend.storage import Storage, call_coherently
from npsparse._ascend.strided import LONG_DOUBLES, StridedArray, require_same_device
from npsparse._ascend.toolkit import CHIPS, failed_to_build
from npsparse._core import Primitive, Span
from npsparse._primitives import dense
from npsparse._runtime import profile
from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import Array, Device, Order, Shape, load_backend
from npsparse._runtime.dtypes import INT32, INT64, check_dtype
from npsparse._runtime.versions import byte_bounds


class _ArrayPrimitive:
    """A native primitive that takes and returns device arrays."""

    def __init__(self, device: "AscendDevice", name: str, native: Primitive) -> None:
        self._device = device
        self._name = name
        self._native = native
        self._written = native.written
        self._for_long_double = None if name == "empty" else CPU.primitives.get(name)

    def __call__(self, *arguments: object) -> object:
        regions = list(arguments)
        for position, argument in enumerate(arguments):
            if not isinstance(argument, StridedArray):
                continue
            require_same_device(self._device, argument)
            if self._for_long_double and argument.dtype in LONG_DOUBLES:
                return on_host(self._device, self._name, self._for_long_double, arguments)
            if position in self._written:
                argument._require_writeable()
                if not argument._layout.flags.c_contiguous:
                    raise ValueError("an array that is modified in place must be contiguous")
            regions[position] = contiguous(argument)._region()
        result = call_coherently(self._native, self._written, regions)
        return tuple(map(self._wrap, result)) if type(result) is tuple else self._wrap(result)

    def _wrap(self, result: object) -> object:
        return self._device.adopt(result, (result.size,)) if type(result) is Span else result


class AscendDevice(Device):
    def __init__(self, name: str, native: Mapping[str, Primitive]) -> None:
        self.name = name
        self._native = native
        self._description: str = native["describe"]()
        self.primitives = {key: _ArrayPrimitive(self, key, entry) for key, entry in native.items()}
        # torch_npu shuts ACL down from an exit hook. If it may, it was imported first, so ours runs
        # before it.
        atexit.register(native["note_exit"])

    def borrow(self, address: int, size: int, lender: Callable[[], int]) -> DeviceArray:
        """Return `size` bytes of another library's memory; see `Storage` for `lender`."""
        array = self.adopt(self._native["borrow"](address, size, np.dtype(np.uint8)), (size,))
        array._storage.lender = lender
        return array

    def adopt(self, span: Span, shape: Shape, order: Order = "C") -> DeviceArray:
        """Return the array that owns a primitive's result."""
        storage = Storage(span, self._native)
        return DeviceArray(self, storage, np.ndarray(shape, span.dtype, storage.blank, order=order))

    def asarray(self, values: ArrayLike, dtype: DTypeLike | None = None) -> StridedArray:
        if not isinstance(values, StridedArray):
            values = np.asarray(values, dtype)
        return operand(
            self, values, check_dtype(values.dtype if dtype is None else dtype, TypeError)
        )

    def empty(self, shape: int | Shape, dtype: DTypeLike, order: Order = "C") -> DeviceArray:
        sizes = tuple(map(operator.index, shape if isinstance(shape, tuple) else (shape,)))
        if min(sizes, default=0) < 0:
            raise ValueError("negative dimensions are not allowed")
        size = math.prod(sizes)
        if size >= 2**63:
            raise MemoryError(f"cannot allocate an array of shape {sizes} on {self.name}")
        return self.adopt(self._native["empty"](size, np.dtype(dtype)), sizes, order)

    def arange(
        self, start: int, stop: int, step: int = 1, dtype: DTypeLike = np.int64
    ) -> StridedArray:
        dtype = np.dtype(dtype)
        size = len(range(start, stop, step))
        return operand(
            self, dense.iota(self, start, step, size, dtype if dtype == INT32 else INT64), dtype
        )

    def public(self, array: StridedArray, matrix: bool = False) -> StridedArray:
        if not matrix:
            return array._view(array._layout, DeviceArray)
        # NumPy gives the layout a matrix's shape, or says why it has none.
        return array._view(np.asarray(array._layout.view(np.matrix)), DeviceMatrix)

    def lease(self, array: StridedArray) -> StridedArray:
        view = array._view(array._layout)
        view._base = None
        return view

    def to_host(self, array: StridedArray) -> np.ndarray:
        return download(array)

    def footprint(self, array: StridedArray) -> Array:
        begin, end = byte_bounds(array._layout)
        size = (end - begin) // array.itemsize
        return array._view(
            np.ndarray(size, array.dtype, array._storage.blank, array._offset), DeviceArray
        )

    def synchronize(self) -> None:
        self._native["synchronize"]()

    def count_fallback(self, name: str) -> None:
        profile.count_fallback(name, self.name)

    def describe(self) -> str:
        return self._description


@cache
def count_npus() -> int:
    """Return how many cards suit one of the backends, without opening any."""
    for chip in CHIPS:
        with suppress(OSError, RuntimeError):
            if native := load_backend(f"npu{chip}", 0, "npu:0"):
                return int(native["count_devices"]())
    return 0


def _let_torch_start_first() -> None:
    """Only the first `aclInit` counts, and torch_npu has a configuration to give it."""
    if npu := getattr(sys.modules.get("torch_npu"), "npu", None):
        npu.init()


def open_ascend(name: str) -> AscendDevice:
    """Return the device `sim:CHIP` or `npu:N`, or raise RuntimeError and say how to get it."""
    family, _, which = name.partition(":")
    if family == "sim":
        backends, ordinal = [f"sim{which}"], 0
        reasons = ["it was not built; reinstall with `pip install . -Csetup-args=-Dsim=true`"]
    else:
        backends, ordinal = [f"npu{chip}" for chip in CHIPS], int(which)
        reasons = [
            "npsparse was built without CANN; source CANN's set_env.sh and reinstall with "
            "`pip install . -Csetup-args=-Dascend=enabled`"
        ]
    failures = []
    for backend in backends:
        if failed_to_build(backend):
            failures.append(f"the {backend} backend did not compile, and `npsparse info` shows why")
            continue
        try:
            native = load_backend(backend, ordinal, name)
            if native is not None:
                if family == "npu":
                    _let_torch_start_first()
                return AscendDevice(name, native)
        except OSError as error:
            failures.append(
                f"{error} (is CANN's set_env.sh sourced?)" if family == "npu" else str(error)
            )
        except RuntimeError as error:
            failures.append(str(error))
    raise RuntimeError(f"device {name!r} is not available: {'; '.join(failures or reasons)}")
