"""Arithmetic on builders. With an array or another matrix, it runs on the device."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from npsparse._builders import backports
from npsparse._builders.base import Builder, as_builder
from npsparse._runtime.arrays import is_scalar, scalar_value
from npsparse._runtime.device import Scalar
from npsparse._runtime.devices import device_of
from npsparse._runtime.dtypes import FLOAT32, promote
from npsparse._runtime.versions import BUILDERS_NEED_BACKPORTS, Self
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import DEVICE_FORMATS, AnyFormat, Operand, issparse
from npsparse._sparse.kinds import matrix_power


def _binary(name: str, doc: str | None = None) -> Callable[[Operators, Any], Any]:
    def method(self: Operators, other: Operand) -> object:
        return self._combine_(name, other)

    method.__name__, method.__doc__ = name, doc
    return method


def _in_place(name: str) -> Callable[[Operators, Operand], Any]:
    def method(self: Operators, other: Operand) -> object:
        return self._on_host_(name, scalar_value(other)) if is_scalar(other) else NotImplemented

    method.__name__ = name
    return method


class Operators(Builder):
    #: Operations that keep the format when both operands have it, and so stay on the host.
    _closed_under_: tuple[str, ...] = ()

    if BUILDERS_NEED_BACKPORTS:
        _on_host_ = backports.call

    def _with_scalar_(self, name: str, scalar: Scalar) -> Builder:
        return self._beside_(scalar)._on_host_(name, scalar)

    def _beside_(self, other: object) -> Builder:
        """Return this builder, as float32 if `other` takes its 16-bit floats to a wider dtype."""
        if (
            self._half_ is None
            or promote(self.dtype, getattr(other, "dtype", self.dtype)) == self.dtype
        ):
            return self
        return self._adopt_(self._host_, self._device_, FLOAT32)

    def _reformat_(self, name: str, other: Operand, result: Sparse) -> AnyFormat:
        """Return a sparse result from the device in the format that SciPy gives it."""
        return result

    def _combine_(self, name: str, other: Operand) -> Any:
        if is_scalar(other):
            return self._with_scalar_(name, scalar_value(other))
        operand = other
        if issparse(other) and other.format not in DEVICE_FORMATS:
            device, builder = self._device_, as_builder(other, self._device_)
            if other.format == self._format and name in self._closed_under_:
                return self._beside_(builder)._on_host_(name, builder)
            operand = builder._operand_(device)
        else:
            device = device_of(other) or self._device_
        result = getattr(self._operand_(device), name)(operand)
        return self._reformat_(name, other, result) if isinstance(result, Sparse) else result

    __add__ = _binary("__add__")
    __radd__ = _binary("__radd__")
    __sub__ = _binary("__sub__")
    __rsub__ = _binary("__rsub__")
    __matmul__ = _binary("__matmul__")
    __rmatmul__ = _binary("__rmatmul__")
    __truediv__ = _binary("__truediv__")
    __eq__ = _binary("__eq__")
    __ne__ = _binary("__ne__")
    __lt__ = _binary("__lt__")
    __le__ = _binary("__le__")
    __gt__ = _binary("__gt__")
    __ge__ = _binary("__ge__")
    __imul__ = _in_place("__imul__")
    __itruediv__ = _in_place("__itruediv__")
    multiply = _binary("multiply", "Return the elementwise product, with broadcasting.")
    maximum = _binary("maximum", "Return the elementwise maximum.")
    minimum = _binary("minimum", "Return the elementwise minimum.")

    def __mul__(self, other: Operand) -> Any:
        elementwise = self._is_array_ or is_scalar(other)
        return self.multiply(other) if elementwise else self.__matmul__(other)

    def __rmul__(self, other: Operand) -> Any:
        elementwise = self._is_array_ or is_scalar(other)
        return self.multiply(other) if elementwise else self.__rmatmul__(other)

    def __pow__(self, exponent: Any) -> Any:
        return self.power(exponent) if self._is_array_ else matrix_power(self, exponent)

    def __neg__(self) -> Self:
        return self._on_host_("__neg__")

    def __abs__(self) -> Self:
        return self._on_host_("__abs__")

    def __round__(self, ndigits: int = 0) -> Self:
        return self._on_host_("__round__", ndigits)

    @property
    def real(self) -> Self:
        """The real part."""
        return self._on_host_("_real")

    @property
    def imag(self) -> Self:
        """The imaginary part."""
        return self._on_host_("_imag")
