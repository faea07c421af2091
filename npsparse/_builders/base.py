"""A SciPy matrix with a device to go to, and the passage of values between the two."""

from __future__ import annotations

import copy as copying
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike

from npsparse._runtime.arrays import cast, is_dense
from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import Array, Device, DType, Shape
from npsparse._runtime.devices import common_device, device_of, find_device
from npsparse._runtime.dtypes import FLOAT32, accumulator, check_dtype, is_half
from npsparse._runtime.versions import HAS_1D_CSR, Self
from npsparse._sparse import pickling
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import CLASSES, DEVICE_FORMATS, SparseOperand, on_device
from npsparse._sparse.inputs import constructor_parts
from npsparse._sparse.notebook import as_html
from npsparse._sparse.scipy_protocol import SciPyProtocol
from npsparse._sparse.shapes import ShapeLike
from npsparse._sparse.storage import described


def for_scipy(value: Any) -> Any:
    """Return an argument as SciPy can take it: on the host, and with 16-bit floats widened."""
    if type(value) is tuple:
        return tuple(map(for_scipy, value))
    if isinstance(value, Builder):
        return value._checked_host_()
    if isinstance(value, Sparse):
        return Sparse.get(value if HAS_1D_CSR or value.ndim != 1 else value.tocoo())
    if (device := device_of(value)) is not None:
        value = device.to_host(value)
    if scipy.sparse.issparse(value):
        check_foreign(value)
    elif isinstance(value, np.ndarray) and not value.dtype.isnative:
        value = value.astype(value.dtype.newbyteorder("="))
    return value.astype(FLOAT32) if is_dense(value) and is_half(value.dtype) else value


class Builder(SciPyProtocol):
    """The contents are in `_scipy_`, except for the arrays in `_resident_`.

    Those were made on the device and nobody else holds them. They stay there until the host needs
    them, and meanwhile `_scipy_` has placeholders of their shapes.
    """

    _scipy_class_: ClassVar[Any]
    _state_fields_: ClassVar[tuple[str, ...]] = (
        "_device_",
        "_scipy_",
        "_resident_",
        "_half_",
        "_landed_",
    )

    _scipy_: Any
    _resident_: dict[str, Array]
    #: The dtype, when it is a 16-bit float; SciPy then holds float32.
    _half_: DType | None = None
    #: The csr form, kept only while the arrays are resident and so cannot be edited.
    _landed_: Sparse | None = None

    __array_priority__ = 10.1

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __init__(
        self,
        arg1: object,
        shape: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        copy: bool = False,
        device: str | None = None,
        *,
        maxprint: int | None = None,
    ) -> None:
        self._build_(arg1, dtype, device, shape=shape, copy=copy, maxprint=maxprint)

    def _build_(
        self, arg1: object, dtype: DTypeLike | None, device: str | None, **options: Any
    ) -> None:
        parts = constructor_parts(arg1)
        self._device_ = common_device(*parts) if device is None else find_device(device)
        if dtype is not None:
            dtype = check_dtype(dtype)
        elif is_half(given := getattr(parts[0] if parts else None, "dtype", FLOAT32)):
            dtype = given
        held, maxprint = None if dtype is None else accumulator(dtype), options.pop("maxprint")
        self._scipy_, self._resident_ = (
            self._scipy_class_(for_scipy(arg1), dtype=held, **options),
            {},
        )
        self._half_ = None if held is dtype else dtype
        if maxprint is not None:
            self.maxprint = maxprint
        self._check()

    @classmethod
    def _adopt_(cls, host: Any, device: Device, dtype: DType) -> Self:
        """Return a builder around `host`, unchecked."""
        builder = cls.__new__(cls)
        builder._hold_scipy_(host, device, dtype)
        return builder

    def _hold_scipy_(self, host: Any, device: Device, dtype: DType) -> None:
        self._scipy_, self._device_, self._resident_ = host, device, {}
        self._half_ = dtype if is_half(dtype) else None

    def _check(self) -> None:
        """Raise ValueError if the host arrays are invalid, since SciPy's loops trust them."""

    def _convert_(self, format: str, device: Device) -> Sparse:
        """Return a new csr, csc or coo matrix on `device`."""
        raise NotImplementedError

    def _operand_(self, device: Device) -> Sparse:
        """Return the csr form on `device`, for reading only."""
        landed = self._landed_
        if landed is None or landed._device_ is not device:
            landed = self._convert_("csr", device)
            if self._resident_:
                self._landed_ = landed
        return landed

    def _downloaded_(self) -> Any:
        host = copying.copy(self._scipy_)
        for name, array in self._resident_.items():
            widened = cast(self._device_, array, accumulator(array.dtype))
            setattr(host, name, self._device_.to_host(widened))
        return host

    @property
    def _host_(self) -> Any:
        """The SciPy matrix, which from now on holds all the contents."""
        if self._resident_:
            self._scipy_ = self._downloaded_()
            self._resident_, self._landed_ = {}, None
        return self._scipy_

    def _checked_host_(self) -> Any:
        host = self._host_
        self._check()
        return host

    def _from_scipy_(self, result: Any) -> Any:
        """Return a result of this builder's SciPy matrix as npsparse's type."""
        device = self._device_
        if result is self._scipy_:
            return self
        if type(result) is tuple:
            return tuple(map(self._from_scipy_, result))
        if isinstance(result, np.ndarray):
            values = device.asarray(result, self._narrowed_(result.dtype))
            return device.public(values, isinstance(result, np.matrix))
        if not scipy.sparse.issparse(result):
            return result
        cls = CLASSES[result.format, isinstance(result, scipy.sparse.sparray)]
        if issubclass(cls, Builder):
            # Of SciPy's builders, only bsr hands its subclass on.
            own = type(self) if self._format == "bsr" and isinstance(self, cls) else cls
            return own._adopt_(result, device, self._narrowed_(result.dtype))
        return cls(result, dtype=self._narrowed_(result.dtype), device=device.name)

    def _narrowed_(self, dtype: DType) -> DType:
        return self._half_ if self._half_ is not None and dtype == FLOAT32 else dtype

    def _on_host_(self, name: str, *arguments: object, **options: object) -> Any:
        method = getattr(self._checked_host_(), name)
        options = {key: for_scipy(value) for key, value in options.items()}
        return self._from_scipy_(method(*for_scipy(arguments), **options))

    @property
    def _shape(self) -> Shape:  # type: ignore[override]
        return tuple(map(int, self._scipy_.shape))

    @property
    def nnz(self) -> int:
        """The number of stored entries, counting zeros."""
        return self._scipy_.nnz

    @property
    def dtype(self) -> DType:
        """The dtype of the values."""
        return self._narrowed_(self._scipy_.dtype)

    @dtype.setter
    def dtype(self, dtype: DTypeLike) -> None:
        self._host_.dtype, self._half_ = dtype, None

    @property
    def maxprint(self) -> int:
        """The most entries that `str` lists."""
        return self._scipy_.maxprint

    @maxprint.setter
    def maxprint(self, count: int) -> None:
        self._scipy_.maxprint = count

    def get(self, copy: bool = True) -> Any:
        """Return the SciPy matrix of the same class name; 16-bit floats widen to float32.

        With `copy=False` it is the one that holds this builder's contents.
        """
        if copy and self._resident_:
            return self._downloaded_().copy()
        return self._checked_host_().copy() if copy else self._checked_host_()

    def to_device(self, name: str) -> Self:
        """Return this builder if it goes to device `name`, else a copy that does."""
        device = find_device(name)
        if device is self._device_:
            return self
        return pickling.with_attributes(self._adopt_(Builder.get(self), device, self.dtype), self)

    def copy(self) -> Self:
        """Return a copy that shares no memory with this builder."""
        return self._adopt_(Builder.get(self), self._device_, self.dtype)

    def _converted_(self, dtype: DType) -> Self:
        host = Builder.get(self).astype(accumulator(dtype), copy=False)
        return self._adopt_(host, self._device_, dtype)

    def tocsr(self, copy: bool = False) -> Sparse:
        """Return the contents on the device, in compressed sparse row format."""
        return self._convert_("csr", self._device_)

    def tocsc(self, copy: bool = False) -> Sparse:
        """Return the contents on the device, in compressed sparse column format."""
        return self._convert_("csc", self._device_)

    def tocoo(self, copy: bool = False) -> Sparse:
        """Return the contents on the device, in coordinate format."""
        return self._convert_("coo", self._device_)

    def _public_twin_(self, deep: bool) -> Builder:
        host = copying.deepcopy(self._host_) if deep else copying.copy(self._host_)
        twin = CLASSES[self._format, self._is_array_]._adopt_(host, self._device_, self.dtype)
        if not deep:
            self._distrust_()
        twin._distrust_()
        return twin

    def _host_contents_(self) -> dict[str, object]:
        return {"dtype": self.dtype, "host": copying.copy(self._host_)}

    def _take_host_contents_(self, state: dict[str, Any], device: Device) -> None:
        self._hold_scipy_(state["host"], device, state["dtype"])
        self._distrust_()
        self._check()

    def _distrust_(self) -> None:
        """Note that someone outside may have edited the host arrays, or may yet."""

    def __repr__(self) -> str:
        return described(self, self._layout_note_())

    def _layout_note_(self) -> str:
        return ""

    def _repr_html_(self) -> str:
        return as_html(self._operand_(self._device_), type(self).__name__)

    def __str__(self) -> str:
        entries = self.tocoo()
        entries.maxprint = self.maxprint
        return repr(self) + str(entries).removeprefix(repr(entries))

    def __len__(self) -> int:
        return len(self._scipy_)

    def __bool__(self) -> bool:
        return bool(self._scipy_)

    def __iter__(self) -> Iterator[Any]:
        return map(self._from_scipy_, self._checked_host_())


def check_foreign(matrix: SparseOperand) -> None:
    """Raise ValueError if a SciPy matrix has an invalid structure."""
    if matrix.format in DEVICE_FORMATS:
        on_device(matrix, CPU)
    else:
        as_builder(matrix, CPU)._check()


def as_builder(matrix: SparseOperand, device: Device) -> Builder:
    """Return one of our builders as it is, or one around a SciPy lil, dok, dia or bsr matrix."""
    if isinstance(matrix, Builder):
        return matrix
    cls = CLASSES[matrix.format, isinstance(matrix, scipy.sparse.sparray)]
    builder = cls._adopt_(matrix, device, matrix.dtype)
    builder._distrust_()
    return builder


def host_attribute(name: str, doc: str) -> Any:
    """Return a property for an attribute of the SciPy matrix, which may be edited in place."""

    def read(self: Builder) -> object:
        value = getattr(self._host_, name)
        self._distrust_()
        # Beside another device, a plain array mixes with that device's and a cpu one would not.
        shares = self._device_.is_host and type(value) is np.ndarray and value.dtype != object
        return self._device_.public(value) if shares else value

    def write(self: Builder, value: object) -> None:
        setattr(self._host_, name, for_scipy(value))
        self._distrust_()

    return property(read, write, doc=doc)
