"""The dense array of an Ascend device."""

import builtins
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from npsparse._ascend import shapes
from npsparse._ascend.copying import assign, copy_of, download, operand, upload
from npsparse._ascend.dispatch import call_function
from npsparse._ascend.fallback import on_host
from npsparse._ascend.layout import memory_order
from npsparse._ascend.protocols import Protocols
from npsparse._ascend.strided import Function, StridedArray, require_castable
from npsparse._core import is_supported
from npsparse._runtime.device import Array, Casting, Dense, Shape
from npsparse._runtime.devices import find_device, move


class _Flags:
    """`ndarray.flags`: the layout knows all but who owns the memory and who may write to it."""

    def __init__(self, array: "DeviceArray") -> None:
        self._array = array

    @property
    def writeable(self) -> bool:
        return self._array._writeable

    @writeable.setter
    def writeable(self, allowed: bool) -> None:
        self._array.setflags(write=allowed)

    @property
    def owndata(self) -> bool:
        return self._array.base is None

    def __getattr__(self, name: str) -> bool:
        return getattr(self._array._layout.flags, name)

    def __getitem__(self, key: str) -> bool:
        if key in ("W", "WRITEABLE", "O", "OWNDATA"):
            return self.writeable if key[0] == "W" else self.owndata
        return self._array._layout.flags[key]  # type: ignore[index]

    def __setitem__(self, key: str, value: bool) -> None:
        if key not in ("W", "WRITEABLE"):
            raise KeyError(f"only the flag WRITEABLE can be set, not {key!r}")
        self.writeable = value


def _like_function(function: Function) -> Any:
    """Return the method that takes the same arguments as a NumPy function."""

    def on_numpy_array(host: np.ndarray, *arguments: object, **keywords: object) -> object:
        return getattr(host, function.__name__)(*arguments, **keywords)

    return lambda self, *arguments, **keywords: call_function(
        self._device_, function, (self, *arguments), keywords, on_numpy_array
    )


def _on_copy(name: str) -> Any:
    """Return a method whose purpose is to take the values off the device."""
    return lambda self, *arguments, **keywords: getattr(self.get(), name)(*arguments, **keywords)


def _spread(arguments: tuple[object, ...]) -> Any:
    return arguments[0] if len(arguments) == 1 else arguments


class DeviceArray(Protocols):
    """An n-dimensional array in an Ascend device's memory that behaves as an `np.ndarray`."""

    def get(self, copy: bool = True) -> np.ndarray:
        """Return the values on the host, in the same memory order. It is always a copy."""
        return self._on_host()

    def to_device(self, device: str, /) -> Dense:
        """Return this array if it is on `device`, else a copy there."""
        target = find_device(device)
        return (
            self if target is self._device_ else target.public(move(self, target), self._is_matrix)
        )

    def __sizeof__(self) -> int:
        return super().__sizeof__() + self.nbytes

    @property
    def device(self) -> str:
        return self._device_.name

    @property
    def shape(self) -> Shape:
        return self._layout.shape

    @shape.setter
    def shape(self, shape: int | Sequence[int]) -> None:
        reshaped = self.reshape(shape)
        if reshaped._storage is not self._storage:
            raise AttributeError("Incompatible shape for in-place modification. Use `.reshape()`.")
        self._layout = reshaped._layout

    @property  # type: ignore[misc]
    def strides(self) -> Shape:
        return self._layout.strides

    @property
    def itemsize(self) -> int:
        return self._layout.itemsize

    @property
    def nbytes(self) -> int:
        return self._layout.nbytes

    @property
    def base(self) -> Array | None:
        return self._base

    @property
    def data(self) -> memoryview:
        return self._export().data

    @property
    def flags(self) -> _Flags:
        return _Flags(self)

    def setflags(self, write: bool | None = None) -> None:
        if write and self._base is not None and not self._base._writeable:
            raise ValueError("cannot set WRITEABLE flag to True of this array")
        if write is not None:
            self._writeable = bool(write)

    @property
    def T(self) -> StridedArray:
        return self._view(self._layout.T)

    @property
    def mT(self) -> StridedArray:
        return self._view(self._layout.swapaxes(-1, -2))

    @property
    def real(self) -> StridedArray:
        return np.real(self)

    @real.setter
    def real(self, value: ArrayLike) -> None:
        assign(self.real, value)

    @property
    def imag(self) -> StridedArray:
        return np.imag(self)

    @imag.setter
    def imag(self, value: ArrayLike) -> None:
        if self.dtype.kind != "c":
            raise TypeError("array does not have imaginary part to set")
        assign(self.imag, value)

    @property
    def flat(self) -> np.flatiter:
        return on_host(self._device_, "ndarray.flat", getattr, (self, "flat"))

    @flat.setter
    def flat(self, values: ArrayLike) -> None:
        self.put(self._device_.arange(0, self.size), values)

    def _same_kind(self, array: StridedArray) -> StridedArray:
        return self._device_.public(array, matrix=True) if self._is_matrix else array

    def astype(
        self,
        dtype: DTypeLike,
        order: str = "K",
        casting: Casting = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> Array:
        dtype = np.dtype(dtype)
        if not is_supported(dtype):
            return on_host(
                self._device_, "astype", np.ndarray.astype, (self, dtype, order, casting, subok)
            )
        require_castable(self.dtype, dtype, casting)
        in_order = (
            order == "K"
            or self._layout.transpose(memory_order(self._layout, order)).flags.c_contiguous
        )
        if not copy and dtype == self.dtype and in_order:
            return self if subok else operand(self._device_, self)
        converted = copy_of(self, dtype, order)
        return self._same_kind(converted) if subok else converted

    def copy(self, order: str = "C") -> StridedArray:
        return self._same_kind(copy_of(self, order=order))

    def view(self, dtype: Any = ..., type: type[np.ndarray] | None = None) -> Array:
        if type is None and isinstance(dtype, builtins.type) and issubclass(dtype, np.ndarray):
            dtype, type = ..., dtype
        layout = self._layout.view() if dtype is ... else self._layout.view(dtype)
        steps = (self._offset, *layout.strides)
        addressable = is_supported(layout.dtype) and not any(
            step % layout.itemsize for step in steps
        )
        if addressable and type in (None, np.matrix):
            view = self._view(layout)
            return view if type is None else self._device_.public(view, matrix=True)
        return self._export().view(layout.dtype, type or self._host_class)

    def reshape(
        self, *shape: int | Sequence[int], order: str = "C", copy: bool | None = None
    ) -> StridedArray:
        plain = operand(self._device_, self)
        return self._same_kind(shapes.reshape(plain, _spread(shape), order, copy=copy))

    def ravel(self, order: str = "C") -> StridedArray:
        return self._same_kind(shapes.ravel(operand(self._device_, self), order))

    def flatten(self, order: str = "C") -> StridedArray:
        flat = self.ravel(order)
        return flat.copy() if flat._storage is self._storage else flat

    def transpose(self, *axes: Any) -> StridedArray:
        return self._view(self._layout.transpose(*axes))

    def resize(self, *shape: Any, refcheck: bool = True) -> None:
        """Change the shape in place. Earlier views keep the old memory."""
        if self._base is not None:
            raise ValueError("cannot resize this array: it does not own its data")
        self._device_.count_fallback("ndarray.resize")
        host = download(self)
        host.resize(*shape, refcheck=False)
        resized = upload(self._device_, host)
        self._storage, self._layout = resized._storage, resized._layout

    def fill(self, value: ArrayLike) -> None:
        if np.ndim(value):
            raise ValueError("setting an array element with a sequence.")
        assign(self, value)

    def sort(self, axis: int = -1, *arguments: Any, **keywords: Any) -> None:
        assign(self, np.sort(self, axis, *arguments, **keywords))

    def put(self, indices: ArrayLike, values: ArrayLike, mode: str = "raise") -> None:
        call_function(self._device_, np.put, (self, indices, values, mode), {})

    def conjugate(self) -> Any:
        return np.conjugate(self) if self.dtype.kind == "c" else self

    conj = conjugate

    def item(self, *index: Any) -> Any:
        self._layout.item(*index)  # raises for a bad index
        if not index:
            return download(self).item()
        place = _spread(index)
        return self[
            place if isinstance(place, tuple) else np.unravel_index(place % self.size, self.shape)
        ].item()

    all, any = _like_function(np.all), _like_function(np.any)
    sum, prod, mean = _like_function(np.sum), _like_function(np.prod), _like_function(np.mean)
    max, min = _like_function(np.max), _like_function(np.min)
    var, std = _like_function(np.var), _like_function(np.std)
    argmax, argmin = _like_function(np.argmax), _like_function(np.argmin)
    cumsum, cumprod = _like_function(np.cumsum), _like_function(np.cumprod)
    clip, round, dot = _like_function(np.clip), _like_function(np.round), _like_function(np.dot)
    take, repeat = _like_function(np.take), _like_function(np.repeat)
    argsort, searchsorted = _like_function(np.argsort), _like_function(np.searchsorted)
    nonzero, trace = _like_function(np.nonzero), _like_function(np.trace)
    squeeze, swapaxes = _like_function(np.squeeze), _like_function(np.swapaxes)
    diagonal = _like_function(np.diagonal)
    tolist, tobytes, tofile = _on_copy("tolist"), _on_copy("tobytes"), _on_copy("tofile")
