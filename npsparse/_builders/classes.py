"""The eight public builders, with every method of SciPy's class of the same name."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from npsparse._builders.base import Builder
from npsparse._builders.bsr import Bsr
from npsparse._builders.dia import Dia
from npsparse._builders.editable import Dok, Lil
from npsparse._runtime.device import Shape
from npsparse._runtime.versions import SciPyArray, SciPyMatrix, scipy_class
from npsparse._sparse.formats import CLASSES
from npsparse._sparse.shapes import ShapeLike

#: Methods with dense results, which the csr form computes.
_ON_DEVICE = {
    *("toarray", "todense", "sum", "mean", "trace"),
    *("max", "min", "nanmax", "nanmin", "argmax", "argmin"),
}

_SHARED_DOC = """

    It is edited on the host, and goes to the device when it is converted to csr, csc or coo, or
    meets a dense or sparse operand. The host keeps 16-bit floats as float32, and they are rounded
    on the way to the device.
    """


class _ArrayKind(Builder):
    _is_array_ = True


class _MatrixKind(Builder):
    _is_array_ = False

    def get_shape(self) -> Shape:
        """Return the numbers of rows and columns."""
        return self._shape

    def set_shape(self, shape: ShapeLike) -> None:
        """Reshape the builder in place."""
        self._on_host_("set_shape", shape)

    shape: Any = property(get_shape, set_shape, doc="Rows and columns; setting it reshapes.")


class lil_array(_ArrayKind, Lil, SciPyArray):
    """A builder of sparse arrays that keeps a list of columns and of values for each row."""


class dok_array(_ArrayKind, Dok, SciPyArray):
    """A builder of sparse arrays that keeps a dictionary from positions to values."""


class dia_array(_ArrayKind, Dia, SciPyArray):
    """A builder of sparse arrays that keeps whole diagonals."""


class bsr_array(_ArrayKind, Bsr, SciPyArray):
    """A builder of sparse arrays that keeps compressed rows of dense blocks."""


class lil_matrix(_MatrixKind, Lil, SciPyMatrix):
    """A builder of sparse matrices that keeps a list of columns and of values for each row."""


class dok_matrix(_MatrixKind, Dok, SciPyMatrix):
    """A builder of sparse matrices that keeps a dictionary from positions to values."""


class dia_matrix(_MatrixKind, Dia, SciPyMatrix):
    """A builder of sparse matrices that keeps whole diagonals."""


class bsr_matrix(_MatrixKind, Bsr, SciPyMatrix):
    """A builder of sparse matrices that keeps compressed rows of dense blocks."""


def _forwarding(cls: type, name: str, original: Callable[..., object]) -> Callable[..., object]:
    # __wrapped__ gives it SciPy's signature.
    @functools.wraps(original, assigned=(), updated=())
    def method(self: Builder, /, *arguments: object, **options: object) -> object:
        if name in _ON_DEVICE or (name == "diagonal" and self._resident_):
            return getattr(self._operand_(self._device_), name)(*arguments, **options)
        return self._on_host_(name, *arguments, **options)

    place = "the device" if name in _ON_DEVICE else "the host"
    method.__name__, method.__qualname__ = name, f"{cls.__name__}.{name}"
    method.__doc__ = f"As `scipy.sparse.{cls.__name__}.{name}`, on {place}, with npsparse's types."
    return method


def _complete(cls: type[Builder]) -> None:
    cls._scipy_class_ = scipy_class(cls._format, cls._is_array_)
    CLASSES[cls._format, cls._is_array_] = cls
    ours = [base for base in cls.__mro__ if base.__module__.startswith("npsparse")]
    for name in dir(cls._scipy_class_):
        if not name.startswith("_") and not any(name in vars(base) for base in ours):
            original = getattr(cls._scipy_class_, name)
            if inspect.isfunction(original):
                setattr(cls, name, _forwarding(cls, name, original))
    cls.__doc__ = (cls.__doc__ or "") + _SHARED_DOC


for _class in (lil_array, dok_array, dia_array, bsr_array):
    _complete(_class)
for _class in (lil_matrix, dok_matrix, dia_matrix, bsr_matrix):
    _complete(_class)
