"""Views, new arrays shaped like others, and joining."""

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from npsparse._ascend.copying import allocate, assign, contiguous, copy_of, deliver, operand
from npsparse._ascend.layout import memory_order, reshapes_in_place
from npsparse._ascend.registry import implements
from npsparse._ascend.strided import Axes, Function, StridedArray, require_castable
from npsparse._runtime.device import Array, Asked, Casting, Device, Out, Shape
from npsparse._runtime.versions import normalize_axis_index, numpy_functions

Sizes: TypeAlias = int | Sequence[int]

#: These only rearrange strides, so NumPy can run them on a layout. Each maps to whether it keeps
#: an np.matrix one.
VIEW_FUNCTIONS: dict[Function, bool] = {
    **dict.fromkeys((np.transpose, np.swapaxes, np.moveaxis, np.squeeze), True),
    **dict.fromkeys((np.fliplr, np.flipud, *numpy_functions("matrix_transpose")), True),
    **dict.fromkeys((np.expand_dims, np.broadcast_to, np.diagonal), False),
}
READ_ONLY_VIEWS = (np.broadcast_to, np.diagonal)

#: These look at shapes and dtypes, never at values.
METADATA_FUNCTIONS = {
    np.shape,
    np.ndim,
    np.size,
    np.result_type,
    np.can_cast,
    np.common_type,
    np.iscomplexobj,
    np.isrealobj,
}


def as_shape(shape: Any) -> Shape:
    return tuple(map(operator.index, shape if np.iterable(shape) else (shape,)))


@implements(np.reshape, for_matrix="matrix")
def reshape(
    a: StridedArray, shape: Sizes, order: str | None = "C", *, copy: bool | None = None
) -> StridedArray:
    if order in ("K", "k"):
        raise ValueError("order 'K' is not permitted for reshaping")
    # With strides of zero NumPy checks the shape, and fills in a -1, without copying.
    shape = np.ndarray(a.shape, np.uint8, b"0", 0, (0,) * a.ndim).reshape(shape).shape
    if order in ("F", "f") or (order in ("A", "a") and a._layout.flags.fnc):
        return reshape(a.T, shape[::-1], copy=copy).T
    memory_order(a._layout, order)
    if copy or not reshapes_in_place(a._layout, shape):
        if copy is False:
            raise ValueError("Unable to avoid creating a copy while reshaping.")
        a = copy_of(a, order="C")
    return a._view(a._layout.reshape(shape))


@implements(np.ravel)
def ravel(a: StridedArray, order: str | None = "C") -> StridedArray:
    a = contiguous(a._transposed(memory_order(a._layout, order or "C")))
    return a._view(a._layout.reshape(-1))


@implements(np.flip, for_matrix="matrix")
def flip(m: StridedArray, axis: Axes = None) -> object:
    return m._view(np.flip(m._layout, axis)) if m.ndim else deliver(m)


@implements(np.real, for_matrix="matrix")
def real(val: StridedArray) -> StridedArray:
    return val._view(val._layout.real)


@implements(np.imag, for_matrix="matrix")
def imag(val: StridedArray) -> Array:
    if val.dtype.kind == "c":
        return val._view(val._layout.imag)
    zeros = np.zeros_like(val)
    zeros._writeable = False
    return zeros


def _with_axes(array: StridedArray, least: int) -> StridedArray:
    return array[(*[None] * (least - array.ndim), ...)]


implements(np.atleast_1d, for_matrix="matrix")(lambda array: _with_axes(array, 1))
implements(np.atleast_2d, for_matrix="matrix")(lambda array: _with_axes(array, 2))


@implements(np.copy)
def copy(a: StridedArray, order: str = "K") -> StridedArray:
    return copy_of(a, order=order)


@implements(*numpy_functions("astype"), for_matrix="matrix")
def astype(x: StridedArray, dtype: DTypeLike, *, copy: bool = True) -> Array:
    return x.astype(dtype, copy=copy)


@implements(np.empty_like, for_matrix="matrix")
def empty_like(
    prototype: StridedArray, dtype: Asked = None, order: str = "K", *, shape: Sizes | None = None
) -> StridedArray:
    shape = prototype.shape if shape is None else as_shape(shape)
    axes = memory_order(prototype._layout, order)
    if len(axes) != len(shape):
        axes = range(len(shape))[:: -1 if order == "F" else 1]
    return allocate(
        prototype._device_, shape, prototype.dtype if dtype is None else np.dtype(dtype), axes
    )


@implements(np.full_like, for_matrix="matrix")
def full_like(
    a: StridedArray,
    fill_value: ArrayLike,
    dtype: Asked = None,
    order: str = "K",
    *,
    shape: Sizes | None = None,
) -> StridedArray:
    out = empty_like(a, dtype, order, shape=shape)
    np.copyto(out, fill_value, casting="unsafe")
    return out


def _offer_filled(function: Function, value: int) -> None:
    @implements(function, for_matrix="matrix")
    def like(
        a: StridedArray, dtype: Asked = None, order: str = "K", *, shape: Sizes | None = None
    ) -> Array:
        return full_like(a, value, dtype, order, shape=shape)


_offer_filled(np.zeros_like, 0)
_offer_filled(np.ones_like, 1)


@implements(np.concatenate, arrays=0, for_matrix="matrix")
def concatenate(
    device: Device,
    arrays: Sequence[ArrayLike],
    axis: int | None = 0,
    out: Out = None,
    *,
    dtype: Asked = None,
    casting: Casting = "same_kind",
) -> StridedArray:
    parts = [operand(device, array) for array in arrays]
    if axis is None:
        parts, axis = [ravel(part) for part in parts], 0
    if not parts or parts[0].ndim == 0:
        raise ValueError("concatenation needs at least one array, and arrays that have an axis")
    axis = normalize_axis_index(axis, parts[0].ndim)
    if len({(part.ndim, part.shape[:axis], part.shape[axis + 1 :]) for part in parts}) > 1:
        raise ValueError(
            "all the input array dimensions except for the concatenation axis must match exactly, "
            f"but the shapes are {', '.join(str(part.shape) for part in parts)}"
        )
    if out is not None and dtype is not None:
        raise TypeError("concatenate() only takes `out` or `dtype` as an argument, not both")
    dtype = getattr(out, "dtype", dtype)
    dtype = np.result_type(*{part.dtype for part in parts}) if dtype is None else np.dtype(dtype)
    shape = list(parts[0].shape)
    shape[axis] = sum(part.shape[axis] for part in parts)
    joined = allocate(device, tuple(shape), dtype, range(len(shape)))
    end = 0
    for part in parts:
        require_castable(part.dtype, dtype, casting)
        begin, end = end, end + part.shape[axis]
        assign(joined[(*[slice(None)] * axis, slice(begin, end))], part)
    return deliver(joined, out)


@implements(np.stack, arrays=0)
def stack(
    device: Device,
    arrays: Sequence[ArrayLike],
    axis: int = 0,
    out: Out = None,
    *,
    dtype: Asked = None,
) -> StridedArray:
    parts = [np.expand_dims(operand(device, array), axis) for array in arrays]
    return concatenate(device, parts, axis, out, dtype=dtype)


@implements(np.hstack, arrays=0, for_matrix="matrix")
def hstack(device: Device, tup: Sequence[ArrayLike], *, dtype: Asked = None) -> StridedArray:
    parts = [_with_axes(operand(device, array), 1) for array in tup]
    return concatenate(device, parts, min(parts[0].ndim - 1, 1), dtype=dtype)


@implements(np.vstack, arrays=0, for_matrix="matrix")
def vstack(device: Device, tup: Sequence[ArrayLike], *, dtype: Asked = None) -> StridedArray:
    return concatenate(
        device, [_with_axes(operand(device, array), 2) for array in tup], dtype=dtype
    )


@implements(np.column_stack, arrays=0, for_matrix="matrix")
def column_stack(device: Device, tup: Sequence[ArrayLike]) -> StridedArray:
    parts = [operand(device, array) for array in tup]
    return concatenate(
        device, [part if part.ndim > 1 else _with_axes(part, 2).T for part in parts], 1
    )


@implements(np.append, arrays=2)
def append(arr: StridedArray, values: StridedArray, axis: int | None = None) -> StridedArray:
    return concatenate(arr._device_, (arr, values), axis)


@implements(np.tile, for_matrix="matrix")
def tile(A: StridedArray, reps: Sizes) -> StridedArray:
    counts = as_shape(reps)
    A = _with_axes(A, len(counts))
    pairs = list(zip((1,) * (A.ndim - len(counts)) + counts, A.shape, strict=True))
    out = A._device_.empty(tuple(size for pair in pairs for size in pair), A.dtype)
    assign(out, A[(*(None, slice(None)) * A.ndim, ...)])
    return reshape(out, [count * size for count, size in pairs])
