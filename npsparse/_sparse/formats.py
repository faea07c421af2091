"""What the matrices of all seven formats have in common, and how to find their classes.

Private attributes are `_name_` unless SciPy has them too, so that subclasses may use `_name`.
"""

from __future__ import annotations

import copyreg
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, SupportsIndex, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, DTypeLike

from npsparse._runtime.arrays import is_scalar
from npsparse._runtime.device import Casting, Device, DType, Shape
from npsparse._runtime.dtypes import check_dtype
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse import pickling
from npsparse._sparse.shapes import Axes

#: The public classes by (format, whether it is an `_array` class), filled in as they are defined.
CLASSES: dict[tuple[str, bool], Any] = {}
DEVICE_FORMATS = ("csr", "csc", "coo")


class SparseOperand(Protocol):
    """A sparse array or matrix of any format, ours or SciPy's."""

    @property
    def format(self) -> str: ...
    @property
    def shape(self) -> Shape: ...
    @property
    def ndim(self) -> int: ...
    @property
    def dtype(self) -> DType: ...


#: A sparse operand, a dense one or a scalar.
Operand: TypeAlias = SparseOperand | ArrayLike

if TYPE_CHECKING:
    from typing_extensions import Self, TypeIs

    from npsparse._sparse.base import Sparse

    def issparse(x: object) -> TypeIs[SparseOperand]: ...
else:
    issparse = scipy.sparse.issparse


class AnyFormat:
    """The root of the fourteen public classes."""

    _device_: Device
    _shape: Shape
    _format: ClassVar[str]
    _is_array_: ClassVar[bool]
    #: Our names in `__dict__`. Slots would clash with a subclass's, and hide from `vars()`.
    _state_fields_: ClassVar[tuple[str, ...]]

    # NumPy's default, which overrides nothing. Dask takes an object that lacks it for a scalar.
    __array_function__ = staticmethod(np.ndarray.__array_function__)

    if TYPE_CHECKING:

        @property
        def dtype(self) -> DType: ...
        @property
        def nnz(self) -> int: ...
        def copy(self) -> Self: ...
        def tocsr(self, copy: bool = False) -> Sparse: ...
        def tocoo(self, copy: bool = False) -> Sparse: ...
        def transpose(self, axes: Axes | None = None, copy: bool = False) -> AnyFormat: ...
        def __mul__(self, other: Operand) -> Any: ...
        def __matmul__(self, other: Any) -> Any: ...
        def _converted_(self, dtype: DType) -> Self: ...
        def _operand_(self, device: Device) -> Sparse:
            """Return the csr, csc or coo form on `device`, for reading only."""

        def _public_twin_(self, deep: bool) -> Any:
            """Return these contents, shared or copied, in the public class."""

        def _host_contents_(self) -> dict[str, object]:
            """Return the contents on the host, for a pickle."""

        def _take_host_contents_(self, state: dict[str, Any], device: Device) -> None:
            """Take what `_host_contents_` gave, or raise if it is invalid."""

    def _note_exposure_(self) -> None:
        """Note that someone outside may hold the index arrays, and edit them."""

    def _has_public_class_(self) -> bool:
        return type(self) is CLASSES[self._format, self._is_array_]

    def __getstate__(self) -> object:
        if not self._has_public_class_():
            return pickling.instance_state(self)
        state = pickling.versioned_state(self)
        self._note_exposure_()
        return state

    def __setstate__(self, state: object) -> None:
        pickling.restore(self, state)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[object, ...]:
        if not self._has_public_class_():
            return pickling.subclass_recipe(self, int(protocol))
        # From protocol 5 on, the arrays themselves may be handed out.
        state = self.__getstate__() if int(protocol) >= 5 else pickling.versioned_state(self)
        return copyreg.__newobj__, (type(self),), state  # type: ignore[attr-defined]

    def __copy__(self) -> Self:
        return pickling.duplicate(self, self._public_twin_(deep=False), None)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return pickling.duplicate(self, self._public_twin_(deep=True), memo)

    def _class_for_(self, format: str) -> Any:
        return type(self) if format == self._format else CLASSES[format, self._is_array_]

    @property
    def device(self) -> str:
        """The name of the device that holds this matrix, or to which a builder goes."""
        return vars(self).get("device", self._device_.name)

    @device.setter
    def device(self, value: str) -> None:
        # SciPy leaves this name free, so a subclass may keep something of its own under it.
        if self._has_public_class_():
            raise AttributeError("a matrix's device cannot be set; to_device(name) gives a copy")
        vars(self)["device"] = value

    @property
    def format(self) -> str:
        """The storage format: "csr", "csc", "coo", "lil", "dok", "dia" or "bsr"."""
        return self._format

    @property
    def shape(self) -> Shape:
        """The length of each axis."""
        return self._shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._shape)

    @property
    def size(self) -> int:
        """The number of stored entries, as `nnz`."""
        return self.nnz

    @retried_with_empty_pool
    def astype(self, dtype: DTypeLike, casting: Casting = "unsafe", copy: bool = True) -> Self:
        """Return the matrix with values of `dtype`; a change of dtype also sums duplicates."""
        target = check_dtype(dtype)
        if target == self.dtype:
            return self.copy() if copy else self
        if not np.can_cast(self.dtype, target, casting):
            raise TypeError(f"Cannot cast {self.dtype} to {target} under the rule {casting!r}")
        return self._converted_(target)

    def asformat(self, format: str | None, copy: bool = False) -> Any:
        """Return the matrix in `format`, such as "csr" or "lil"; None keeps the present one."""
        if format is None or format == self._format:
            return self.copy() if copy else self
        if format in ("array", "dense"):
            return getattr(self, "to" + format)()
        if not hasattr(self, f"to{format}"):
            raise ValueError(f"Format {format} is unknown.")
        return getattr(self, "to" + format)(copy=copy)

    def __iadd__(self, other: Operand) -> Self:
        return NotImplemented

    def __isub__(self, other: Operand) -> Self:
        return NotImplemented

    def __rtruediv__(self, other: object) -> Any:
        return NotImplemented

    @retried_with_empty_pool
    def dot(self, other: Operand) -> Any:
        """Return the matrix product, or the product with a scalar."""
        return self * other if is_scalar(other) else self @ other

    @property
    def T(self) -> Any:
        """The transpose. That of csr, csc or coo shares this matrix's memory."""
        return self.transpose()

    @property
    def mT(self) -> Any:
        """The array with its last two axes swapped."""
        if (ndim := self.ndim) < 2:
            raise ValueError(f"Array must be at least 2-dimensional, but it is {ndim}-D")
        return self.transpose((*range(ndim - 2), ndim - 1, ndim - 2))


def on_device(operand: SparseOperand, device: Device) -> Sparse:
    """Return a sparse operand as csr, csc or coo on `device`, uploading one from the host."""
    if isinstance(operand, AnyFormat):
        return operand._operand_(device)
    format = operand.format if operand.format in DEVICE_FORMATS else "csr"
    return CLASSES[format, isinstance(operand, scipy.sparse.sparray)](operand, device=device.name)
