"""How NumPy, Python and other libraries get at a device array."""

import operator
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from npsparse._ascend import indexing
from npsparse._ascend.copying import copy_of, download, operand
from npsparse._ascend.dispatch import call_function, call_ufunc
from npsparse._ascend.fallback import on_host
from npsparse._ascend.operators import Operators
from npsparse._ascend.strided import Function, NoKernel, StridedArray
from npsparse._core import dlpack_capsule
from npsparse._runtime import dlpack
from npsparse._runtime.device import Asked, Dense
from npsparse._runtime.versions import COPY_IF_NEEDED

# NumPy asks for a buffer before it calls __array__, and discards what the first attempt raises.
_failed_export = threading.local()
_T = TypeVar("_T")


def _overrides(kind: type, protocol: str) -> bool:
    own = getattr(np.ndarray, protocol)
    return not issubclass(kind, StridedArray) and getattr(kind, protocol, own) is not own


def _conversion(convert: Callable[[np.ndarray], _T]) -> Callable[..., _T]:
    # Only an array of one element converts; for any other, the layout makes NumPy raise.
    return lambda self: convert(download(self) if self.size == 1 else self._layout)


class Protocols(Operators):
    @property  # type: ignore[misc]
    def __class__(self) -> type:
        # np.testing, SciPy and much else tell arrays from scalars with isinstance. C code checks
        # the real type, and so never mistakes this for an array in host memory.
        return self._host_class

    def __array_ufunc__(
        self, ufunc: np.ufunc, way: str, *inputs: ArrayLike, **keywords: Any
    ) -> object:
        operands = (*inputs, *keywords.get("out", ()))
        if any(_overrides(type(value), "__array_ufunc__") for value in operands):
            return NotImplemented
        return call_ufunc(self._device_, ufunc, way, inputs, keywords)

    def __array_function__(
        self,
        function: Function,
        types: Sequence[type],
        arguments: Sequence[object],
        keywords: Mapping[str, object],
    ) -> object:
        if any(_overrides(kind, "__array_function__") for kind in types):
            return NotImplemented
        return call_function(self._device_, function, arguments, keywords)

    def _buffer(self) -> np.ndarray:
        _failed_export.error = None
        try:
            return self._export()
        except BaseException as error:
            _failed_export.error = error
            raise

    def __array__(self, dtype: Asked = None, copy: bool | None = None) -> np.ndarray:
        if error := vars(_failed_export).pop("error", None):
            raise error
        return np.array(self._export(), dtype, copy=COPY_IF_NEEDED if copy is None else copy)

    def __array_namespace__(self, *, api_version: str | None = None) -> object:
        return self._layout.__array_namespace__(api_version=api_version)  # type: ignore[arg-type]

    def __dlpack_device__(self) -> tuple[int, int]:
        family, _, which = self._device_.name.partition(":")
        return dlpack.ASCEND, int(which) if family == "npu" else 0

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """Lend the device memory once the queued work is done, or give the host a copy."""
        own = self.__dlpack_device__()
        if dl_device == dlpack.HOST and copy is not False:
            return dlpack.host_capsule(download(self), max_version=max_version)
        # No other library can address a simulator's memory, so only one that insists gets it.
        if dl_device != own and (dl_device or self._device_.name.startswith("sim")):
            raise BufferError(
                f"memory on device {self._device_.name} cannot be shared with this consumer; "
                "call .get() for a copy on the host"
            )
        if not (self._writeable or copy):
            raise BufferError("a read-only device array cannot be shared; pass copy=True")
        source = copy_of(self) if copy else self
        source._storage.send_host_edits()
        self._device_.synchronize()
        address = source._storage.span.address + source._offset
        return dlpack_capsule(source._layout, address, own, source, max_version, 0)

    def __getitem__(self, key: object) -> Any:
        try:
            return indexing.get_item(operand(self._device_, self), key)
        except NoKernel:
            return on_host(self._device_, "indexing", operator.getitem, (self, key))

    def __setitem__(self, key: object, value: ArrayLike) -> None:
        try:
            indexing.set_item(operand(self._device_, self), key, value)
        except NoKernel:
            on_host(self._device_, "assignment", operator.setitem, (self, key, value))

    def __len__(self) -> int:
        return len(self._layout)

    def __iter__(self) -> Iterator[Any]:
        if self.ndim < 2:
            return iter(self._export())
        return (self[row] for row in range(len(self)))

    def __contains__(self, value: object) -> bool:
        return bool(np.any(self == value))

    __bool__, __index__ = _conversion(bool), _conversion(operator.index)
    __int__, __float__, __complex__ = _conversion(int), _conversion(float), _conversion(complex)

    def _on_host(self) -> np.ndarray:
        return download(self).view(np.matrix) if self._is_matrix else download(self)

    def __repr__(self) -> str:
        return f"{repr(self._on_host())[:-1]}, device={self._device_.name!r})"

    def __str__(self) -> str:
        return str(self._on_host())

    def __format__(self, specification: str) -> str:
        return format(self._on_host(), specification)

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[object, ...]:
        return self._on_host().__reduce_ex__(protocol)

    def __copy__(self) -> Dense:
        return self._device_.public(copy_of(self), self._is_matrix)

    def __deepcopy__(self, memo: dict[int, object]) -> Dense:
        return self.__copy__()

    def __getattr__(self, name: str) -> Any:
        """Offer the rest of NumPy's methods and attributes, as host fallbacks."""
        if name.startswith("_") or not hasattr(self._host_class, name):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        member = getattr(self._host_class, name)
        if not callable(member):
            return on_host(self._device_, f"ndarray.{name}", getattr, (self, name))
        return lambda *arguments, **keywords: on_host(
            self._device_, f"ndarray.{name}", member, (self, *arguments), keywords
        )
