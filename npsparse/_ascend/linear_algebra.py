"""Products and norms of dense vectors and matrices."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from npsparse._ascend.copying import deliver, operand, strided
from npsparse._ascend.layout import broadcast_strides
from npsparse._ascend.reductions import squared_magnitudes
from npsparse._ascend.registry import implements
from npsparse._ascend.strided import Axes, NoKernel, StridedArray, require_arithmetic
from npsparse._ascend.ufuncs import loop_dtypes
from npsparse._primitives import dense
from npsparse._runtime.device import Array, Device, DType, Out
from npsparse._runtime.dtypes import FLOAT64, accumulator, is_inexact
from npsparse._runtime.versions import normalize_axis_tuple


def _product(a: StridedArray, b: StridedArray, dtype: DType) -> StridedArray:
    if a.ndim > 2 or b.ndim > 2:
        raise NoKernel
    require_arithmetic(dtype)
    if a.ndim == 0 or b.ndim == 0 or a.shape[-1] != b.shape[0]:
        raise ValueError(f"shapes {a.shape} and {b.shape} are not aligned for a matrix product")
    device = a._device_
    left = operand(device, np.atleast_2d(operand(device, a, dtype)))
    right = operand(device, np.atleast_2d(operand(device, b, dtype).T).T)
    sums = dense.dot(
        device,
        (left.shape[0], left.shape[1], right.shape[1]),
        strided(left, (*broadcast_strides(left._layout, 2), 0)),
        strided(right, broadcast_strides(right._layout, 3)),
    )
    return operand(device, sums.reshape(a.shape[:-1] + b.shape[1:]), dtype)


def matmul(
    device: Device, inputs: Sequence[ArrayLike], out: Sequence[Out] = (None,), **others: object
) -> object:
    if others:
        raise NoKernel
    a, b = (operand(device, value) for value in inputs)
    dtype = loop_dtypes(np.matmul, (a, b), out, None, "same_kind")[-1]
    return deliver(_product(a, b, dtype), out[0])


@implements(np.dot, arrays=2, for_matrix="matrix")
def dot(a: StridedArray, b: StridedArray, out: Out = None) -> Any:
    if a.ndim == 0 or b.ndim == 0:
        return np.multiply(a, b, out=out)
    dtype = np.result_type(a.dtype, b.dtype)
    if out is not None and out.dtype != dtype:
        raise ValueError(f"out must have the product's dtype {dtype}, got {out.dtype}")
    return deliver(_product(a, b, dtype), out)


@implements(np.inner, arrays=2, for_matrix="matrix")
def inner(a: StridedArray, b: StridedArray) -> object:
    if b.ndim > 2:
        raise NoKernel
    return dot(a, b.T)


@implements(np.tensordot, arrays=2)
def tensordot(a: StridedArray, b: StridedArray, axes: Any = 2) -> Array:
    pair = axes if np.iterable(axes) else (range(-axes, 0), range(axes))
    of_a, of_b = (
        normalize_axis_tuple(chosen, x.ndim) for chosen, x in zip(pair, (a, b), strict=True)
    )
    if [a.shape[axis] for axis in of_a] != [b.shape[axis] for axis in of_b]:
        raise ValueError(f"shapes {a.shape} and {b.shape} differ on the axes to be summed")
    a = np.moveaxis(a, of_a, range(-len(of_a), 0))
    b = np.moveaxis(b, of_b, range(len(of_b)))
    rows, columns = a.shape[: a.ndim - len(of_a)], b.shape[len(of_b) :]
    terms = math.prod(b.shape[: len(of_b)])
    product = dot(a.reshape(math.prod(rows), terms), b.reshape(terms, math.prod(columns)))
    return product.reshape(rows + columns)


@implements(np.vdot, arrays=2)
def vdot(a: StridedArray, b: StridedArray) -> object:
    return dot(a.ravel().conjugate(), b.ravel())


@implements(np.outer, arrays=2)
def outer(a: StridedArray, b: StridedArray, out: Out = None) -> Array:
    return np.multiply(a.ravel()[:, None], b.ravel(), out=out)


def _length(x: StridedArray, axis: Axes, keepdims: bool) -> object:
    if axis is None and not keepdims:
        flat = x.ravel("K")
        parts = flat.view(flat.real.dtype)
        return np.sqrt(dot(parts, parts))
    return np.sqrt(np.sum(squared_magnitudes(x), axis, keepdims=keepdims))


def _vector_norm(sizes: Array, ord: float, axis: Axes, keepdims: bool) -> object:
    if ord == math.inf:
        return np.max(sizes, axis, keepdims=keepdims, initial=0)
    if ord == -math.inf:
        return np.min(sizes, axis, keepdims=keepdims)
    if ord == 0:
        return np.sum(sizes != 0, axis, sizes.dtype, keepdims=keepdims)
    if ord == 1:
        return np.sum(sizes, axis, keepdims=keepdims)
    return np.sum(sizes**ord, axis, keepdims=keepdims) ** (1 / ord)


@implements(np.linalg.norm)
def norm(x: StridedArray, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Any:
    require_arithmetic(x.dtype)
    if x.dtype != accumulator(x.dtype):
        return norm(operand(x._device_, x, accumulator(x.dtype)), ord, axis, keepdims).astype(
            x.dtype
        )
    x = x if is_inexact(x.dtype) else operand(x._device_, x, FLOAT64)
    of_vectors = x.ndim == 1 if axis is None else np.isscalar(axis)
    of_one_matrix = x.ndim == 2 and axis is None
    if (
        (ord is None and axis is None)
        or (of_vectors and ord in (None, 2))
        or (of_one_matrix and ord == "fro")
    ):
        return _length(x, axis, keepdims)
    if of_vectors and not isinstance(ord, str):
        return _vector_norm(abs(x), float(ord), axis, keepdims)
    if of_one_matrix and ord in (1, -1, math.inf, -math.inf):
        sums = np.sum(abs(x), 0 if abs(ord) == 1 else 1, keepdims=True)
        return _vector_norm(sums, math.copysign(math.inf, ord), None, keepdims)
    raise NoKernel
