"""Python's operators, as NumPy's arrays have them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from npsparse._ascend.strided import Function, StridedArray, is_matrix
from npsparse._runtime.device import Array


def _defers_to(array: Array, other: Any) -> bool:
    """Return whether `other`, such as a sparse matrix, should have the operator instead."""
    if hasattr(type(other), "__array_ufunc__"):
        return other.__array_ufunc__ is None
    return bool(getattr(other, "__array_priority__", -np.inf) > array.__array_priority__)


def _forward(ufunc: Function) -> Any:
    return lambda self, other: NotImplemented if _defers_to(self, other) else ufunc(self, other)


def _reflected(ufunc: Function) -> Any:
    return lambda self, other: ufunc(other, self)


def _in_place(ufunc: Function) -> Any:
    return lambda self, other: (
        NotImplemented if _defers_to(self, other) else ufunc(self, other, out=self)
    )


def _arithmetic(ufunc: Function) -> tuple[Any, Any, Any]:
    return _forward(ufunc), _reflected(ufunc), _in_place(ufunc)


def _unary(ufunc: Function) -> Any:
    return lambda self: ufunc(self)


def _equality(ufunc: Function, if_incomparable: bool) -> Any:
    def compare(array: Array, other: ArrayLike) -> object:
        if other is None or isinstance(other, (str, bytes)):
            return np.full_like(array, if_incomparable, bool)
        return ufunc(array, other)

    return _forward(compare)


def _times(array: Array, other: ArrayLike) -> Array:
    return np.dot(array, other) if is_matrix(other) else np.multiply(array, other)


def _power(array: Array, exponent: ArrayLike) -> Array:
    # As NumPy's operator does, which gives bool another dtype than np.power would.
    return (
        np.square(array) if type(exponent) is int and exponent == 2 else np.power(array, exponent)
    )


class Operators(StridedArray):
    __array_priority__ = 0.0

    __add__, __radd__, __iadd__ = _arithmetic(np.add)
    __sub__, __rsub__, __isub__ = _arithmetic(np.subtract)
    __mul__, __rmul__, __imul__ = _forward(_times), _reflected(np.multiply), _in_place(np.multiply)
    __matmul__, __rmatmul__, __imatmul__ = _arithmetic(np.matmul)
    __truediv__, __rtruediv__, __itruediv__ = _arithmetic(np.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _arithmetic(np.floor_divide)
    __mod__, __rmod__, __imod__ = _arithmetic(np.remainder)
    __pow__, __rpow__, __ipow__ = _forward(_power), _reflected(np.power), _in_place(np.power)
    __lshift__, __rlshift__, __ilshift__ = _arithmetic(np.left_shift)
    __rshift__, __rrshift__, __irshift__ = _arithmetic(np.right_shift)
    __and__, __rand__, __iand__ = _arithmetic(np.bitwise_and)
    __or__, __ror__, __ior__ = _arithmetic(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _arithmetic(np.bitwise_xor)
    __divmod__, __rdivmod__ = _forward(np.divmod), _reflected(np.divmod)

    __lt__, __le__ = _forward(np.less), _forward(np.less_equal)
    __gt__, __ge__ = _forward(np.greater), _forward(np.greater_equal)
    __eq__, __ne__ = _equality(np.equal, False), _equality(np.not_equal, True)

    __neg__, __pos__ = _unary(np.negative), _unary(np.positive)
    __abs__, __invert__ = _unary(np.absolute), _unary(np.invert)
