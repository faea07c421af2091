"""Functions of the stored values alone, which map zero to zero."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from npsparse._runtime.arrays import cast, copy_of, is_scalar, scalar_value
from npsparse._runtime.device import Array
from npsparse._runtime.dtypes import FLOAT16, FLOAT32, bfloat16, check_dtype, is_bfloat16
from npsparse._sparse.storage import SparseBase


def with_scalar(operation: Callable[[Any, Any], Any], data: Array, scalar: Any) -> Array:
    """Apply a NumPy operation to values and a scalar, keeping to dtypes that a matrix holds."""
    result = operation(data, scalar_value(scalar))
    if is_bfloat16(data.dtype) and type(scalar) in (int, float) and result.dtype.kind == "f":
        # NumPy lets a Python number adopt the array's dtype only for its own dtypes.
        return result.astype(bfloat16())
    check_dtype(result.dtype, TypeError)
    return _without_new_float16(result, data)


def _without_new_float16(result: Array, source: Array) -> Array:
    """Widen the float16 that NumPy makes of small integers, which SciPy's users do not expect."""
    return result.astype(FLOAT32) if result.dtype == FLOAT16 != source.dtype else result


def _map_method(ufunc: np.ufunc) -> Callable[[Any], Any]:
    def method(self: Any) -> Any:
        def apply(data: Array) -> Array:
            if ufunc.resolve_dtypes((data.dtype, None))[-1] == FLOAT16 != data.dtype:
                data = data.astype(FLOAT32)
            return ufunc(data)

        return self._map(apply)

    method.__name__ = method.__qualname__ = ufunc.__name__
    method.__doc__ = f"Return `np.{ufunc.__name__}` of each element, after summing duplicates."
    return method


class Elementwise(SparseBase):
    def _map(self, function: Callable[[Array], Array]) -> Self:
        """Apply a function that is not linear, and so needs duplicates summed first."""
        canonical = self._canonical()
        return canonical._with_data(function(canonical._stored_data()))

    def _scaled(self, scalar: Any) -> Self:
        return self._with_data(with_scalar(np.multiply, self._stored_data(), scalar))

    def __abs__(self) -> Self:
        return self._map(np.absolute)

    def __round__(self, ndigits: int = 0) -> Self:
        return self._map(lambda data: _without_new_float16(np.round(data, ndigits), data))

    def __neg__(self) -> Self:
        if self.dtype == bool:
            raise NotImplementedError("negating a boolean sparse array is not supported")
        return self._with_data(-self._stored_data())

    @property
    def real(self) -> Self:
        """The real parts."""
        return self._with_data(copy_of(self._device, self._stored_data().real))

    @property
    def imag(self) -> Self:
        """The imaginary parts."""
        return self._with_data(copy_of(self._device, self._stored_data().imag))

    def conjugate(self, copy: bool = True) -> Self:
        """Return the complex conjugate; with `copy=False` a real matrix returns itself."""
        if self.dtype.kind == "c":
            return self._with_data(np.conjugate(self._stored_data()))
        return self.copy() if copy else self

    def conj(self, copy: bool = True) -> Self:
        """Return the complex conjugate, as `conjugate` does."""
        return self.conjugate(copy)

    def power(self, n: Any, dtype: DTypeLike | None = None) -> Self:
        """Return each element to the non-zero scalar power `n`, computed in `dtype` if given."""
        if not is_scalar(n):
            raise NotImplementedError("input is not scalar: the exponent must be one number")
        if not n:
            raise NotImplementedError(
                "zero power is not supported, since every element would become 1; use np.ones"
            )
        start = self.dtype if dtype is None else check_dtype(dtype)
        return self._map(lambda data: with_scalar(pow, cast(self._device, data, start), n))

    arcsin = _map_method(np.arcsin)
    arcsinh = _map_method(np.arcsinh)
    arctan = _map_method(np.arctan)
    arctanh = _map_method(np.arctanh)
    ceil = _map_method(np.ceil)
    deg2rad = _map_method(np.deg2rad)
    expm1 = _map_method(np.expm1)
    floor = _map_method(np.floor)
    log1p = _map_method(np.log1p)
    rad2deg = _map_method(np.rad2deg)
    rint = _map_method(np.rint)
    sign = _map_method(np.sign)
    sin = _map_method(np.sin)
    sinh = _map_method(np.sinh)
    sqrt = _map_method(np.sqrt)
    tan = _map_method(np.tan)
    tanh = _map_method(np.tanh)
    trunc = _map_method(np.trunc)
