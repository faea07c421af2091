"""Calls of NumPy's ufuncs. NumPy chooses the dtypes, and kernels do the work."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from npsparse._ascend.copying import allocate, assign, deliver, download, operand, sweep
from npsparse._ascend.strided import NoKernel, StridedArray, require_arithmetic, require_same_device
from npsparse._primitives import dense
from npsparse._runtime.device import Array, Asked, Casting, Device, DType, Out, Shape
from npsparse._runtime.dtypes import BOOL, FLOAT64
from npsparse._runtime.versions import COMPLEX_SIGN_IS_REAL, PROMOTES_BY_VALUE

# The ufuncs that have kernels, by the dtypes of the loops that are covered: bool, integers, floats
# of up to 32 bits, float64 (double) and complex.
_COVERED = {
    "bifdc": "add multiply maximum minimum fmax fmin absolute equal not_equal less less_equal "
    "greater greater_equal logical_and logical_or logical_xor logical_not isnan isinf isfinite",
    "ifdc": "subtract negative positive sign conjugate square reciprocal power",
    "bifd": "floor ceil trunc",
    "ifd": "floor_divide remainder fmod divmod",
    "bi": "bitwise_and bitwise_or bitwise_xor invert",
    "i": "left_shift right_shift",
    "fdc": "divide sqrt rint",
    "fd": "fabs copysign signbit hypot cbrt float_power exp exp2 expm1 log log2 log10 log1p sinh "
    "cosh tanh arcsinh arccosh arctanh deg2rad radians rad2deg degrees",
    "f": "sin cos tan arcsin arccos arctan arctan2",
}
UFUNCS = {getattr(np, name): kinds for kinds, names in _COVERED.items() for name in names.split()}

_COMPARISONS = {np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal}
_PREDICATES = _COMPARISONS | {
    *(np.logical_and, np.logical_or, np.logical_xor, np.logical_not),
    *(np.isnan, np.isinf, np.isfinite, np.signbit),
}
_MIRRORED = {np.greater: np.less, np.greater_equal: np.less_equal}
_SYNONYMS = {np.fabs: np.absolute, np.float_power: np.power, np.square: np.multiply}
_FACTORS = {
    **dict.fromkeys((np.deg2rad, np.radians), math.pi / 180),
    **dict.fromkeys((np.rad2deg, np.degrees), 180 / math.pi),
}
_UNCHANGED: dict[np.ufunc, str] = {
    np.positive: "ifdc",
    np.conjugate: "ifd",
    np.floor: "bi",
    np.ceil: "bi",
    np.trunc: "bi",
}
_SIMPLE_POWERS = {-1: np.reciprocal, 0.5: np.sqrt, 2: np.square}
_WEAK = (int, float, complex)


def _kind(dtype: DType) -> str:
    return (
        "d" if dtype == FLOAT64 else {"b": "b", "i": "i", "u": "i", "c": "c"}.get(dtype.kind, "f")
    )


def described(value: object) -> Any:
    """Return an operand in a form that has a dtype, or as a Python number, which takes on one."""
    return (
        value
        if type(value) in _WEAK or isinstance(value, (StridedArray, np.ndarray))
        else np.asarray(value)
    )


def shape_of(*values: object) -> Shape:
    """Return the shape to which described operands broadcast."""
    shapes = {getattr(value, "shape", ()) for value in values} - {()}
    return shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)


def allocate_result(
    device: Device, shape: Shape, dtype: DType, operands: Sequence[StridedArray]
) -> StridedArray:
    """Return a new array, in Fortran order if all the operands that have an order are."""
    by_columns = [
        abs(x._layout.strides[0]) < abs(x._layout.strides[-1])
        for x in operands
        if x.ndim > 1 and min(x.shape[0], x.shape[-1]) > 1
    ]
    axes = range(len(shape))
    return allocate(device, shape, dtype, axes[::-1] if by_columns and all(by_columns) else axes)


@lru_cache(maxsize=4096)
def _resolve(
    ufunc: Any, given: tuple[DType | type | None, ...], dtype: Asked, casting: Casting
) -> tuple[DType, ...]:
    signature = {} if dtype is None else {"signature": (None,) * ufunc.nin + (dtype,) * ufunc.nout}
    return ufunc.resolve_dtypes(given, casting=casting, **signature)


def loop_dtypes(
    ufunc: np.ufunc, inputs: Sequence[Any], outs: Sequence[Out], dtype: Asked, casting: Casting
) -> tuple[DType, ...]:
    """Return the dtypes of the loop that NumPy would use, or raise what it would raise."""
    given: list[Any] = [type(x) if type(x) in _WEAK else x.dtype for x in inputs]
    require_arithmetic(*[kind for kind in given if isinstance(kind, np.dtype)])
    given += [None if out is None else out.dtype for out in outs]
    loop = _resolve(ufunc, tuple(given), None if dtype is None else np.dtype(dtype), casting)
    require_arithmetic(*loop)
    return loop


def _integers_made_comparable(inputs: list[Any]) -> list[Any]:
    """NumPy compares integers with a Python int of any size, and so must we."""
    for position, (value, other) in enumerate((inputs, inputs[::-1])):
        if type(value) is int and type(other) not in _WEAK and other.dtype.kind in "iu":
            limits = np.iinfo(other.dtype)
            fits = limits.min <= value <= limits.max
            inputs[position] = (
                np.asarray(value, other.dtype)
                if fits
                else np.asarray(math.inf if value > 0 else -math.inf)
            )
    return inputs


def _typed_by_value(ufunc: np.ufunc, inputs: list[Any]) -> list[Any]:
    """Give a scalar the dtype in which NumPy 1.26 would use it, which depends on its value."""
    inputs = [np.asarray(x) if type(x) in _WEAK else x for x in inputs]
    if len(inputs) == 1 or (inputs[0].ndim == 0) == (inputs[1].ndim == 0):
        return inputs
    position = int(inputs[1].ndim == 0)
    scalar, dtype = inputs[position], inputs[1 - position].dtype
    if scalar.dtype == dtype or (
        ufunc in _COMPARISONS and {scalar.dtype.kind, dtype.kind} <= {*"iu"}
    ):
        return inputs
    scalar = download(scalar) if isinstance(scalar, StridedArray) else np.asarray(scalar)
    probe: Any = np.add if ufunc in _PREDICATES or ufunc.nout > 1 else ufunc
    inputs[position] = scalar.astype(probe(np.empty(0, dtype), scalar).dtype)
    return inputs


def _simplify_power(ufunc: np.ufunc, inputs: list[Any], dtype: DType) -> tuple[Any, list[Any]]:
    base, exponent = inputs
    number = None
    if not isinstance(exponent, StridedArray) and np.ndim(exponent) == 0:
        number = np.asarray(exponent, dtype).item()
    if dtype.kind in "iu":
        if dtype.kind == "i" and np.any(exponent < 0) and 0 not in shape_of(*inputs):
            raise ValueError("Integers to negative integer powers are not allowed.")
    elif number in _SIMPLE_POWERS:
        return _SIMPLE_POWERS[number], [base]
    elif dtype.kind == "c":
        if number is None:
            whole = exponent.dtype.kind in "biu"
        else:
            whole = number.imag == 0 and abs(number) < 2**31 and number.real.is_integer()
        if not whole:
            raise NoKernel
    return ufunc, inputs


def _compute(ufunc: np.ufunc, out: StridedArray, a: StridedArray, b: StridedArray) -> None:
    """Fill `out`. All have the loop's dtypes; for one operand, `b` is `a`."""
    device, kind = out._device_, _kind(a.dtype)
    if ufunc in _MIRRORED:
        _compute(_MIRRORED[ufunc], out, b, a)
    elif ufunc in _COMPARISONS and a.dtype != b.dtype:
        # int64 against uint64: no negative number reaches an unsigned one.
        signed, when_negative = (a, ufunc(-1, 0)) if a.dtype.kind == "i" else (b, ufunc(0, -1))
        result = ufunc(a.view(np.uint64), b.view(np.uint64))
        assign(out, np.where(signed < 0, when_negative, result))
    elif ufunc in _PREDICATES:
        sweep(dense.compare, out, (a, b), ufunc.__name__)
    elif kind in _UNCHANGED.get(ufunc, ""):
        assign(out, a)
    elif ufunc in _FACTORS:
        _compute(np.multiply, out, a, operand(device, _FACTORS[ufunc], a.dtype))
    elif ufunc is np.invert and kind == "b":
        _compute(np.logical_not, out, a, a)
    elif ufunc is np.sign and kind == "c" and COMPLEX_SIGN_IS_REAL:
        assign(out, np.sign(np.where((a.real == 0) | np.isnan(a.imag), a.imag, a.real)))
    elif ufunc is np.absolute and kind == "c":
        lengths = device.empty(a.shape, a.dtype)
        sweep(dense.map_values, lengths, (a, a), "absolute")
        assign(out, lengths.real)
    else:
        sweep(dense.map_values, out, (a, b), _SYNONYMS.get(ufunc, ufunc).__name__)


def _check_out(device: Device, out: Array, shape: Shape) -> None:
    if out.shape != shape:
        raise ValueError(
            f"non-broadcastable output operand with shape {out.shape} doesn't match the "
            f"broadcast shape {shape}"
        )
    if isinstance(out, StridedArray):
        require_same_device(device, out)


def call(
    device: Device,
    ufunc: np.ufunc,
    inputs: Sequence[object],
    out: Sequence[Out] | None = None,
    where: ArrayLike = True,
    dtype: Asked = None,
    casting: Casting = "same_kind",
    **others: object,
) -> object:
    outs = out or (None,) * ufunc.nout
    if others or ufunc not in UFUNCS:
        raise NoKernel
    if not all(target is None or isinstance(target, np.ndarray) for target in outs):
        raise TypeError("return arrays must be of ArrayType")
    inputs = [described(value) for value in inputs]
    if ufunc in _COMPARISONS:
        inputs = _integers_made_comparable(inputs)
    if PROMOTES_BY_VALUE:
        inputs = _typed_by_value(ufunc, inputs)
    loop = loop_dtypes(ufunc, inputs, outs, dtype, casting)
    if _kind(loop[0]) not in UFUNCS[ufunc]:
        raise NoKernel
    if ufunc is np.power:
        ufunc, inputs = _simplify_power(ufunc, inputs, loop[0])

    mask = None if where is True else operand(device, where)
    if mask is not None and mask.dtype != BOOL:
        raise NoKernel
    operands = [operand(device, value, kind) for value, kind in zip(inputs, loop, strict=False)]
    shape = shape_of(*operands, *outs, mask)
    parts = (np.floor_divide, np.remainder) if ufunc is np.divmod else (ufunc,)
    results: list[Any] = []
    for part, target in zip(parts, outs, strict=True):
        if target is not None:
            _check_out(device, target, shape)
        direct = isinstance(target, StridedArray) and target.dtype == loop[-1]
        if direct and mask is None and len(parts) == 1:
            _compute(part, target, operands[0], operands[-1])
            return target
        results.append(allocate_result(device, shape, loop[-1], operands))
        _compute(part, results[-1], operands[0], operands[-1])

    for position, (result, target) in enumerate(zip(results, outs, strict=True)):
        if target is None or mask is None:
            results[position] = deliver(result, target)
        else:
            np.copyto(target, result, casting="unsafe", where=mask)
            results[position] = target
    return results[0] if len(parts) == 1 else tuple(results)


def outer(device: Device, ufunc: np.ufunc, inputs: Sequence[ArrayLike], **keywords: Any) -> object:
    a, b = (operand(device, value) for value in inputs)
    return call(device, ufunc, (a[(..., *[None] * b.ndim)], b), **keywords)
