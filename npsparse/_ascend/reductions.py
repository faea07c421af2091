"""Reductions and running totals."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from npsparse._ascend.copying import copy_of, deliver, operand
from npsparse._ascend.layout import grid_around, memory_order
from npsparse._ascend.registry import implements
from npsparse._ascend.strided import NoKernel, require_arithmetic
from npsparse._primitives import dense
from npsparse._runtime.device import Array, Shape
from npsparse._runtime.dtypes import BOOL, FLOAT64, INT64, accumulator, index_dtype, is_inexact

#: The ufuncs whose `reduce` and `accumulate` have kernels, and the operation that those run.
FOLDS: dict[Any, str] = {
    **{
        ufunc: ufunc.__name__
        for ufunc in (np.add, np.multiply, np.maximum, np.minimum, np.fmax, np.fmin)
    },
    np.logical_or: "add",
    np.logical_and: "multiply",
}


@lru_cache(maxsize=1024)
def _default_dtype(ufunc: Any, dtype: np.dtype[Any]) -> np.dtype[Any]:
    return ufunc.reduce(np.zeros(1, dtype)).dtype


def _result_dtype(ufunc: Any, a: Array, dtype: Any, out: Any) -> np.dtype[Any]:
    require_arithmetic(a.dtype)
    if ufunc in (np.logical_or, np.logical_and):
        return BOOL
    if dtype is None:
        dtype = _default_dtype(ufunc, a.dtype)
        if out is not None and np.can_cast(dtype, out.dtype):
            dtype = out.dtype
    require_arithmetic(np.dtype(dtype))
    return np.dtype(dtype)


def _terms(a: Array, dtype: np.dtype[Any]) -> Array:
    return operand(a._device, operand(a._device, a, dtype), accumulator(dtype))


def _axes(a: Array, axis: Any) -> Shape:
    if axis is None or (a.ndim == 0 and axis in (0, -1)):
        return tuple(range(a.ndim))
    return tuple(sorted(normalize_axis_tuple(axis, a.ndim)))


def _fold(ufunc: Any, a: Array, axes: Shape, keepdims: bool = False) -> Array:
    """Reduce an array that is not empty, in its own dtype."""
    if not axes:
        return copy_of(a)
    kept = [axis for axis in range(a.ndim) if axis not in axes]
    shape = [
        1 if axis in axes else size for axis, size in enumerate(a.shape) if keepdims or axis in kept
    ]
    if not kept:
        a, grid = a._transposed(memory_order(a._layout)), (1, a.size, 1)
    elif axes[-1] - axes[0] < len(axes):
        grid = grid_around(a.shape, axes[0], axes[-1] + 1)
    else:
        a = a._transposed([*axes, *kept])
        grid = grid_around(a.shape, 0, len(axes))
    return dense.reduce(a._device, FOLDS[ufunc], a, grid).reshape(shape)


def reduce(
    ufunc: Any,
    a: Array,
    axis: Any = 0,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = ...,
    **others: Any,
) -> Any:
    if others or initial is None:
        raise NoKernel
    device, axes, dtype = a._device, _axes(a, axis), _result_dtype(ufunc, a, dtype, out)
    if a.size == 0:
        # A layout without elements is as good as the array.
        start = {} if initial is ... else {"initial": initial}
        total = ufunc.reduce(a._layout, axes, dtype, keepdims=keepdims, **start)
    else:
        total = _fold(ufunc, _terms(a, dtype), axes, keepdims)
        if initial is not ...:
            ufunc(total, np.asarray(initial, dtype), out=total)
    return deliver(operand(device, total, dtype), out)


def accumulate(ufunc: Any, a: Array, axis: Any = 0, dtype: Any = None, out: Any = None) -> Array:
    if a.ndim == 0 or not np.isscalar(axis):
        raise NoKernel
    dtype = _result_dtype(ufunc, a, dtype, out)
    first = normalize_axis_index(axis, a.ndim)  # type: ignore[arg-type]
    grid = grid_around(a.shape, first, first + 1)
    totals = dense.accumulate(a._device, FOLDS[ufunc], _terms(a, dtype), grid)
    return deliver(operand(a._device, totals.reshape(a.shape), dtype), out)


def _offer_total(function: Callable[..., Any], running: Callable[..., Any], ufunc: Any) -> None:
    @implements(function, for_matrix="reduction")
    def total(
        a: Array,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = ...,
    ) -> Any:
        return reduce(ufunc, a, axis, dtype, out, keepdims, initial)

    @implements(running, for_matrix="matrix")
    def running_total(a: Array, axis: Any = None, dtype: Any = None, out: Any = None) -> Array:
        return accumulate(
            ufunc, a.ravel() if axis is None or a.ndim == 0 else a, axis or 0, dtype, out
        )


def _offer_extreme(ufunc: Any, *functions: Callable[..., Any]) -> None:
    @implements(*functions, for_matrix="reduction")
    def extreme(
        a: Array, axis: Any = None, out: Any = None, keepdims: bool = False, initial: Any = ...
    ) -> Any:
        return reduce(ufunc, a, axis, None, out, keepdims, initial)


def _offer_first_extreme(position: Callable[..., Any], ufunc: Any) -> None:
    @implements(position, for_matrix="reduction")
    def first_extreme(
        a: Array, axis: Any = None, out: Any = None, *, keepdims: bool = False
    ) -> Any:
        require_arithmetic(a.dtype)
        if a.size == 0 or a.ndim == 0:
            return deliver(operand(a._device, position(a._layout, axis, keepdims=keepdims)), out)
        axes = _axes(a, axis if axis is None else (axis,))
        shape = [size if k in axes else 1 for k, size in enumerate(a.shape)]
        count = math.prod(shape)
        hits = a == _fold(ufunc, a, axes, keepdims=True)
        if is_inexact(a.dtype):
            hits |= np.isnan(a)
        places = a._device.arange(0, count, dtype=index_dtype(count)).reshape(shape)
        first = _fold(np.minimum, np.where(hits, places, count), axes, keepdims)
        return deliver(operand(a._device, first, INT64), out)


def _offer_truth(function: Callable[..., Any], ufunc: Any) -> None:
    @implements(function, for_matrix="reduction")
    def truth(a: Array, axis: Any = None, out: Any = None, keepdims: bool = False) -> Any:
        return reduce(ufunc, operand(a._device, a, BOOL), axis, None, out, keepdims)


_offer_total(np.sum, np.cumsum, np.add)
_offer_total(np.prod, np.cumprod, np.multiply)
_offer_extreme(np.maximum, np.max, np.amax)
_offer_extreme(np.minimum, np.min, np.amin)
_offer_extreme(np.fmax, np.nanmax)
_offer_extreme(np.fmin, np.nanmin)
_offer_first_extreme(np.argmax, np.maximum)
_offer_first_extreme(np.argmin, np.minimum)
_offer_truth(np.any, np.logical_or)
_offer_truth(np.all, np.logical_and)


@implements(np.mean, for_matrix="reduction")
def mean(
    a: Array, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False
) -> Any:
    device, axes = a._device, _axes(a, axis)
    if dtype is None:
        dtype = a.dtype if is_inexact(a.dtype) else FLOAT64
    dtype = np.dtype(dtype)
    require_arithmetic(a.dtype, dtype)
    if a.size == 0:
        return deliver(operand(device, np.mean(a._layout, axes, dtype, keepdims=keepdims)), out)
    total = _fold(np.add, _terms(a, dtype), axes, keepdims)
    np.divide(total, a.size // total.size, out=total, casting="unsafe")
    return deliver(operand(device, total, dtype), out)


def _offer_spread(function: Callable[..., Any]) -> None:
    @implements(function, for_matrix="reduction")
    def spread(
        a: Array,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: Any = 0,
        keepdims: bool = False,
    ) -> Any:
        require_arithmetic(a.dtype)
        axes = _axes(a, axis)
        freedom = math.prod(a.shape[k] for k in axes) - ddof
        if dtype is not None or a.ndim == 0 or a.size == 0 or freedom <= 0:
            raise NoKernel
        dtype = a.dtype if is_inexact(a.dtype) else FLOAT64
        terms = _terms(a, dtype)
        squares = squared_magnitudes(terms - mean(terms, axes, keepdims=True))
        result = _fold(np.add, squares, axes, keepdims)
        result /= freedom
        if function is np.std:
            np.sqrt(result, out=result)
        return deliver(result if dtype.kind == "c" else operand(a._device, result, dtype), out)


def squared_magnitudes(x: Array) -> Array:
    return x.real * x.real + x.imag * x.imag if x.dtype.kind == "c" else x * x


_offer_spread(np.var)
_offer_spread(np.std)


@implements(np.nansum, for_matrix="reduction")
def nansum(
    a: Array, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False
) -> Any:
    require_arithmetic(a.dtype)
    terms = np.where(np.isnan(a), a.dtype.type(0), a) if is_inexact(a.dtype) else a
    return reduce(np.add, terms, axis, dtype, out, keepdims)


@implements(np.count_nonzero)
def count_nonzero(a: Array, axis: Any = None, *, keepdims: bool = False) -> Any:
    return reduce(np.add, operand(a._device, a, BOOL), axis, keepdims=keepdims)


@implements(np.trace)
def trace(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Any:
    return reduce(np.add, np.diagonal(a, offset, axis1, axis2), -1, dtype)
