"""Moving values: to and from the host, between layouts and between dtypes."""

import warnings
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.exceptions import ComplexWarning
from numpy.typing import ArrayLike

from npsparse._ascend.fallback import on_host
from npsparse._ascend.layout import broadcast_strides, inverse, memory_order, merge_axes
from npsparse._ascend.strided import LONG_DOUBLES, NoKernel, StridedArray, require_same_device
from npsparse._core import is_supported
from npsparse._primitives import dense
from npsparse._runtime.device import Casting, Device, DType, Out, Shape

_WIDEST_FILL = 16


def strided(array: StridedArray, strides: Sequence[int], skip: int = 0) -> dense.Strided:
    return array._memory(), (array._offset // array.dtype.itemsize + skip, *strides)


def _unaliased(source: StridedArray, out: StridedArray) -> StridedArray:
    """Return `source`, or a copy if writing `out` could change it before it has been read."""
    if not source._overlaps(out):
        return source
    places = [(x._offset, x.shape, x._layout.strides, x.dtype.itemsize) for x in (source, out)]
    return source if places[0] == places[1] else copy_of(source)


def sweep(
    primitive: Callable[..., None],
    out: StridedArray,
    sources: Sequence[StridedArray],
    *rest: object,
) -> None:
    """Run an elementwise primitive over `out`, to whose shape each source broadcasts."""
    out._require_writeable()
    if out.size == 0:
        return
    arrays = [out, *[_unaliased(source, out) for source in sources]]
    strides = [broadcast_strides(array._layout, out.ndim) for array in arrays]
    axes = merge_axes(sorted(zip(out.shape, *strides, strict=True), key=lambda axis: -abs(axis[1])))
    looped = []
    while len(axes) > 3:
        looped.append(axes.pop(axes.index(min(axes))))
    grid, *steps = zip(*[(1, *[0] * len(arrays))] * (3 - len(axes)), *axes, strict=True)
    for place in product(*[range(axis[0]) for axis in looped]):
        operands = [
            strided(
                array, steps[k], sum(i * axis[k + 1] for i, axis in zip(place, looped, strict=True))
            )
            for k, array in enumerate(arrays)
        ]
        primitive(out._device_, grid, *operands, *rest)


def allocate(device: Device, shape: Shape, dtype: DType, axes: Sequence[int]) -> StridedArray:
    """Return a new array whose axes lie in memory in the order `axes`."""
    if not is_supported(dtype):
        raise NoKernel
    array: Any = device.empty(tuple([shape[axis] for axis in axes]), dtype)
    array._layout = array._layout.transpose(inverse(axes))
    return array


def upload(device: Device, host: np.ndarray) -> StridedArray:
    order = memory_order(host, "A")
    array = allocate(
        device,
        host.shape,
        host.dtype if host.dtype.isnative else host.dtype.newbyteorder("="),
        order,
    )
    if host.size == 1 and host.itemsize <= _WIDEST_FILL:
        # A kernel's arguments are queued, whereas an upload waits for the stream.
        sweep(dense.fill, array, (), host.astype(array.dtype).tobytes())
    elif host.size:
        device.primitives["upload"](host.transpose(order), array._region())
    return array


def download(array: StridedArray) -> np.ndarray:
    """Return a host copy with the axes in the same order in memory."""
    host = np.empty_like(array._layout)
    if host.size:
        order = memory_order(host)
        array._device_.primitives["download"](array._transposed(order), host.transpose(order))
    return host


def operand(device: Device, value: ArrayLike, dtype: DType | None = None) -> StridedArray:
    """Return anything array-like as a plain array on `device`, copying only if need be."""
    if isinstance(value, StridedArray):
        require_same_device(device, value)
        array = value._device_.public(value) if value._is_matrix else value
        return array if dtype is None or dtype == array.dtype else copy_of(array, dtype)
    if isinstance(value, np.ma.MaskedArray):
        raise NoKernel
    return upload(device, np.asarray(value, dtype))


def copy_of(
    array: StridedArray, dtype: DType | None = None, order: str | None = "K"
) -> StridedArray:
    dtype = array.dtype if dtype is None else dtype
    out = allocate(array._device_, array.shape, dtype, memory_order(array._layout, order))
    assign(out, array)
    return out


def contiguous(array: StridedArray) -> StridedArray:
    return array if array._layout.flags.c_contiguous else copy_of(array, order="C")


def fit(source: StridedArray, shape: Shape) -> StridedArray:
    """Return `source` without spare leading axes, checking that it can be assigned to `shape`."""
    if source.ndim == 0 or source.shape == shape:
        return source
    spare = max(source.ndim - len(shape), 0)
    sizes = zip(source.shape[::-1], (*shape[::-1], *[1] * spare), strict=False)
    if any(given not in (1, needed) for given, needed in sizes):
        raise ValueError(
            f"could not broadcast input array from shape {source.shape} into shape {shape}"
        )
    return source._view(source._layout[(0,) * spare + (...,)])


def assign(out: StridedArray, value: ArrayLike, where: StridedArray | None = None) -> None:
    """Do out[...] = value, everywhere or only where a mask on the device is true."""
    device = out._device_
    out._require_writeable()
    if not isinstance(value, StridedArray):
        value = np.asarray(value, out.dtype)
        if value.ndim == 0 and where is None and value.itemsize <= _WIDEST_FILL:
            return sweep(dense.fill, out, (), value.tobytes())
    source = fit(operand(device, value, None if where is None else out.dtype), out.shape)
    if where is not None:
        sweep(dense.copy_where, out, (source, fit(where, out.shape)))
    elif source.dtype == out.dtype:
        sweep(dense.copy, out, (source,))
    elif source.dtype in LONG_DOUBLES or out.dtype in LONG_DOUBLES:
        on_host(device, "long double cast", np.copyto, (out, source, "unsafe"))
    else:
        if source.dtype.kind == "c" and out.dtype.kind not in "cb":
            message = "Casting complex values to real discards the imaginary part"
            warnings.warn(message, ComplexWarning, stacklevel=2)
        sweep(dense.cast, out, (source,))


def deliver(result: StridedArray, out: Out = None, casting: Casting = "unsafe") -> Any:
    """Return `result` as NumPy would: in `out` if given, else as a scalar if it has no axes."""
    if out is None:
        return result if result.ndim else download(result)[()]
    if not isinstance(out, np.ndarray):
        raise TypeError("output must be an array")
    if out.shape != result.shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {result.shape}")
    np.copyto(out, result, casting=casting)
    return out
