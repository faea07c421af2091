"""Functions of the stored values alone, which map zero to zero."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

from npsparse._primitives import host
from npsparse._runtime.arrays import cast, is_scalar, scalar_value
from npsparse._runtime.device import Array, Scalar
from npsparse._runtime.dtypes import FLOAT16, FLOAT32, bfloat16, check_dtype, is_bfloat16, is_half
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse.storage import Sparse

_S = TypeVar("_S", bound=Sparse)


def with_scalar(
    operation: Callable[[Array, Array], Array], data: Array, scalar: Scalar | Array
) -> Array:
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


def map_method(ufunc: np.ufunc) -> Callable[[_S], _S]:
    def method(self: _S) -> _S:
        def apply(data: Array) -> Array:
            if ufunc.resolve_dtypes((data.dtype, None))[-1] == FLOAT16 != data.dtype:
                data = data.astype(FLOAT32)
            return ufunc(data)

        return map_values(self, apply)

    method.__name__ = method.__qualname__ = ufunc.__name__
    method.__doc__ = f"Return `np.{ufunc.__name__}` of each element, after summing duplicates."
    return method


@retried_with_empty_pool
def map_values(matrix: _S, function: Callable[[Array], Array]) -> _S:
    """Apply a function that is not linear, and so needs duplicates summed first."""
    canonical = matrix._canonical_()
    return canonical._with_data(function(canonical._stored_data_()))


def reciprocal(scalar: Scalar) -> Scalar:
    value = scalar_value(scalar)
    is_narrow = isinstance(value, np.generic) and is_half(value.dtype)
    return 1.0 / (np.float32(value) if is_narrow else value)


def scaled(matrix: _S, scalar: Scalar | Array) -> _S:
    data, product = matrix._stored_data_(), None
    if len(data) >= host.MANY_VALUES and matrix._device_.is_host and data.dtype.char in "fd":
        is_plain = type(scalar) in (int, float, data.dtype.type)
        # Within float32's range, so that no release of NumPy would widen the result.
        if is_plain and 1e-30 < abs(scalar) < 1e18:  # type: ignore[arg-type, operator]
            product = host.times_real(data, scalar)  # type: ignore[arg-type]
    return matrix._with_data(with_scalar(np.multiply, data, scalar) if product is None else product)


def power(matrix: _S, n: Scalar, dtype: DTypeLike | None) -> _S:
    if not is_scalar(n):
        raise NotImplementedError("input is not scalar: the exponent must be one number")
    if not n:
        raise NotImplementedError(
            "zero power is not supported, since every element would become 1; use np.ones"
        )
    start = matrix.dtype if dtype is None else check_dtype(dtype)
    return map_values(matrix, lambda data: with_scalar(pow, cast(matrix._device_, data, start), n))


def rounded(matrix: _S, ndigits: int) -> _S:
    return map_values(matrix, lambda data: _without_new_float16(np.round(data, ndigits), data))
