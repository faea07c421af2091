"""Reductions and running totals."""

import math
from collections.abc import Callable
from functools import lru_cache
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np

from npsparse._ascend.copying import copy_of, deliver, operand
from npsparse._ascend.layout import grid_around, memory_order
from npsparse._ascend.registry import implements
from npsparse._ascend.strided import Axes, Function, NoKernel, StridedArray, require_arithmetic
from npsparse._primitives import dense
from npsparse._runtime.device import Array, Asked, DType, Out, Scalar, Shape
from npsparse._runtime.dtypes import BOOL, FLOAT64, INT64, accumulator, index_dtype, is_inexact
from npsparse._runtime.versions import normalize_axis_index, normalize_axis_tuple

_Initial: TypeAlias = Scalar | EllipsisType | None

#: The ufuncs whose `reduce` and `accumulate` have kernels, and the operation that those run.
FOLDS: dict[np.ufunc, str] = {
    **{
        ufunc: ufunc.__name__
        for ufunc in (np.add, np.multiply, np.maximum, np.minimum, np.fmax, np.fmin)
    },
    np.logical_or: "add",
    np.logical_and: "multiply",
}


@lru_cache(maxsize=1024)
def _default_dtype(ufunc: np.ufunc, dtype: DType) -> DType:
    return ufunc.reduce(np.zeros(1, dtype)).dtype


def _result_dtype(ufunc: np.ufunc, a: StridedArray, dtype: Asked, out: Out) -> DType:
    require_arithmetic(a.dtype)
    if ufunc in (np.logical_or, np.logical_and):
        return BOOL
    if dtype is None:
        dtype = _default_dtype(ufunc, a.dtype)
        if out is not None and np.can_cast(dtype, out.dtype):
            dtype = out.dtype
    require_arithmetic(np.dtype(dtype))
    return np.dtype(dtype)


def _terms(a: StridedArray, dtype: DType) -> StridedArray:
    return operand(a._device_, operand(a._device_, a, dtype), accumulator(dtype))


def _axes(a: StridedArray, axis: Axes) -> Shape:
    if axis is None or (a.ndim == 0 and axis in (0, -1)):
        return tuple(range(a.ndim))
    return tuple(sorted(normalize_axis_tuple(axis, a.ndim)))


def _fold(ufunc: np.ufunc, a: StridedArray, axes: Shape, keepdims: bool = False) -> StridedArray:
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
    return dense.reduce(a._device_, FOLDS[ufunc], a, grid).reshape(shape)


def reduce(
    ufunc: np.ufunc,
    a: StridedArray,
    axis: Axes = 0,
    dtype: Asked = None,
    out: Out = None,
    keepdims: bool = False,
    initial: _Initial = ...,
    **others: object,
) -> object:
    if others or initial is None:
        raise NoKernel
    device, axes, dtype = a._device_, _axes(a, axis), _result_dtype(ufunc, a, dtype, out)
    if a.size == 0:
        # A layout without elements is as good as the array.
        start: dict[str, Any] = {} if initial is ... else {"initial": initial}
        total = ufunc.reduce(a._layout, axes, dtype, keepdims=keepdims, **start)
    else:
        total = _fold(ufunc, _terms(a, dtype), axes, keepdims)
        if initial is not ...:
            ufunc(total, np.asarray(initial, dtype), out=total)
    return deliver(operand(device, total, dtype), out)


def accumulate(
    ufunc: np.ufunc, a: StridedArray, axis: int | None = 0, dtype: Asked = None, out: Out = None
) -> StridedArray:
    if a.ndim == 0 or not np.isscalar(axis):
        raise NoKernel
    dtype = _result_dtype(ufunc, a, dtype, out)
    first = normalize_axis_index(axis, a.ndim)  # type: ignore[arg-type]
    grid = grid_around(a.shape, first, first + 1)
    totals = dense.accumulate(a._device_, FOLDS[ufunc], _terms(a, dtype), grid)
    return deliver(operand(a._device_, totals.reshape(a.shape), dtype), out)


def _offer_total(function: Function, running: Function, ufunc: np.ufunc) -> None:
    @implements(function, for_matrix="reduction")
    def total(
        a: StridedArray,
        axis: Axes = None,
        dtype: Asked = None,
        out: Out = None,
        keepdims: bool = False,
        initial: _Initial = ...,
    ) -> object:
        return reduce(ufunc, a, axis, dtype, out, keepdims, initial)

    @implements(running, for_matrix="matrix")
    def running_total(
        a: StridedArray, axis: int | None = None, dtype: Asked = None, out: Out = None
    ) -> StridedArray:
        return accumulate(
            ufunc, a.ravel() if axis is None or a.ndim == 0 else a, axis or 0, dtype, out
        )


def _offer_extreme(ufunc: np.ufunc, *functions: Function) -> None:
    @implements(*functions, for_matrix="reduction")
    def extreme(
        a: StridedArray,
        axis: Axes = None,
        out: Out = None,
        keepdims: bool = False,
        initial: _Initial = ...,
    ) -> object:
        return reduce(ufunc, a, axis, None, out, keepdims, initial)


def _offer_first_extreme(position: Callable[..., Array], ufunc: np.ufunc) -> None:
    @implements(position, for_matrix="reduction")
    def first_extreme(
        a: StridedArray, axis: int | None = None, out: Out = None, *, keepdims: bool = False
    ) -> object:
        require_arithmetic(a.dtype)
        if a.size == 0 or a.ndim == 0:
            return deliver(operand(a._device_, position(a._layout, axis, keepdims=keepdims)), out)
        axes = _axes(a, axis if axis is None else (axis,))
        shape = [size if k in axes else 1 for k, size in enumerate(a.shape)]
        count = math.prod(shape)
        hits = a == _fold(ufunc, a, axes, keepdims=True)
        if is_inexact(a.dtype):
            hits |= np.isnan(a)
        places = a._device_.arange(0, count, dtype=index_dtype(count)).reshape(shape)
        first = _fold(
            np.minimum, operand(a._device_, np.where(hits, places, count)), axes, keepdims
        )
        return deliver(operand(a._device_, first, INT64), out)


def _offer_truth(function: Function, ufunc: np.ufunc) -> None:
    @implements(function, for_matrix="reduction")
    def truth(
        a: StridedArray, axis: Axes = None, out: Out = None, keepdims: bool = False
    ) -> object:
        return reduce(ufunc, operand(a._device_, a, BOOL), axis, None, out, keepdims)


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
    a: StridedArray, axis: Axes = None, dtype: Asked = None, out: Out = None, keepdims: bool = False
) -> Any:
    device, axes = a._device_, _axes(a, axis)
    if dtype is None:
        dtype = a.dtype if is_inexact(a.dtype) else FLOAT64
    dtype = np.dtype(dtype)
    require_arithmetic(a.dtype, dtype)
    if a.size == 0:
        return deliver(operand(device, np.mean(a._layout, axes, dtype, keepdims=keepdims)), out)
    total = _fold(np.add, _terms(a, dtype), axes, keepdims)
    np.divide(total, a.size // total.size, out=total, casting="unsafe")
    return deliver(operand(device, total, dtype), out)


def _offer_spread(function: Function) -> None:
    @implements(function, for_matrix="reduction")
    def spread(
        a: StridedArray,
        axis: Axes = None,
        dtype: Asked = None,
        out: Out = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> object:
        require_arithmetic(a.dtype)
        axes = _axes(a, axis)
        freedom = math.prod(a.shape[k] for k in axes) - ddof
        if dtype is not None or a.ndim == 0 or a.size == 0 or freedom <= 0:
            raise NoKernel
        dtype = a.dtype if is_inexact(a.dtype) else FLOAT64
        terms = _terms(a, dtype)
        squares = squared_magnitudes(terms - mean(terms, axes, keepdims=True))
        result = _fold(np.add, operand(a._device_, squares), axes, keepdims)
        result /= freedom
        if function is np.std:
            np.sqrt(result, out=result)
        return deliver(result if dtype.kind == "c" else operand(a._device_, result, dtype), out)


def squared_magnitudes(x: Array) -> Array:
    return x.real * x.real + x.imag * x.imag if x.dtype.kind == "c" else x * x


_offer_spread(np.var)
_offer_spread(np.std)


@implements(np.nansum, for_matrix="reduction")
def nansum(
    a: StridedArray, axis: Axes = None, dtype: Asked = None, out: Out = None, keepdims: bool = False
) -> object:
    require_arithmetic(a.dtype)
    terms = np.where(np.isnan(a), a.dtype.type(0), a) if is_inexact(a.dtype) else a
    return reduce(np.add, operand(a._device_, terms), axis, dtype, out, keepdims)


@implements(np.count_nonzero)
def count_nonzero(a: StridedArray, axis: Axes = None, *, keepdims: bool = False) -> object:
    return reduce(np.add, operand(a._device_, a, BOOL), axis, keepdims=keepdims)


@implements(np.trace)
def trace(
    a: StridedArray, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Asked = None
) -> object:
    return reduce(np.add, operand(a._device_, np.diagonal(a, offset, axis1, axis2)), -1, dtype)
