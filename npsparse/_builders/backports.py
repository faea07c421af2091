"""The builders' operations that an older SciPy lacks, or answers in another format or shape."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from npsparse._builders.base import Builder, for_scipy
from npsparse._runtime.arrays import is_scalar
from npsparse._runtime.cpu import CPU
from npsparse._sparse.formats import AnyFormat, Operand, issparse
from npsparse._sparse.keys import Pick, read_key
from npsparse._sparse.shapes import is_integer

_COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__")
_NOT_FOR_ONE_AXIS = ("__abs__", "__round__", "_real", "_imag", "power")


def call(builder: Builder, name: str, *arguments: Any, **options: Any) -> Any:
    """As `Builder._on_host_`, but with the answers of SciPy 1.17."""

    def on_device() -> Any:
        operand = builder._operand_(builder._device_)
        if name in ("_real", "_imag"):
            return getattr(operand, name[1:])
        return getattr(operand, name)(*arguments, **options)

    if name == "multiply" and is_scalar(arguments[0]):
        name = "_mul_scalar"
    elif name in (*_COMPARISONS, "maximum", "minimum"):
        result = on_device()
        return result.asformat(builder.format) if _keeps_format(name, arguments[0]) else result
    elif name in ("__sub__", "multiply", "__matmul__") and issparse(arguments[0]):
        result = on_device()
        return (
            result if name == "multiply" and arguments[0].shape != builder.shape else result.todia()
        )
    elif name == "count_nonzero":
        has_axis = any(axis is not None for axis in (*arguments, *options.values()))
        if has_axis and builder.format != "lil":
            raise NotImplementedError(f"{builder.format} cannot count along an axis; use tocsr()")
        return on_device()
    elif name in _NOT_FOR_ONE_AXIS and builder.ndim == 1:
        return on_device()
    elif name == "nonzero":
        return builder.tocoo().nonzero()
    elif name == "reshape" and builder.format != "lil":
        reshaped = builder.tocoo().reshape(*arguments, **options)
        if reshaped.shape != builder.shape:
            return reshaped
    elif name == "update":
        return _update(builder, *arguments, **options)
    return Builder._on_host_(builder, name, *arguments, **options)


def _keeps_format(name: str, scalar: Any) -> bool:
    if name in ("maximum", "minimum"):
        return bool(getattr(np, name)(0, scalar))
    return name in ("__eq__", "__ne__") and scalar != scalar


def _update(builder: Builder, val: dict[Any, Any] | Iterable[tuple[Any, Any]]) -> None:
    items = dict(val.items() if isinstance(val, dict) else val)
    for key in items:
        position = key if isinstance(key, tuple) else (key,)
        if len(position) != builder.ndim or not all(
            is_integer(i) and 0 <= i < n for i, n in zip(position, builder.shape, strict=True)
        ):
            raise IndexError(f"{key} is not a position in shape {builder.shape}")
    for key, value in items.items():
        builder._scipy_[key] = value


def _keeping_axis(pick: Pick) -> Any:
    if isinstance(pick, int):
        return slice(pick, pick + 1)
    if isinstance(pick, range):
        return slice(pick.start, None if pick.stop < 0 else pick.stop, pick.step)
    return pick.ravel()


def get_item(builder: Builder, key: object) -> Any:
    """Index lil or dok through a key that keeps both axes, and then drop or add axes."""
    if type(key) is tuple and len(key) == 2 == builder._scipy_.ndim and all(map(is_integer, key)):
        return builder._picked_(key)
    read = read_key(for_scipy(key), builder.shape, CPU)
    if len(read.shape) > 2:
        raise IndexError(f"{builder.format} cannot give a result of shape {read.shape}; use coo")
    if not read.shape:
        return builder._picked_(tuple(read.picks) if builder.ndim == 2 else read.picks[0])
    if builder.ndim == 1:
        return builder.tocoo()[for_scipy(key)].todok()
    picks = read.picks if len(read.arrays) == 2 else map(_keeping_axis, read.picks)
    found: AnyFormat = builder._picked_(tuple(picks))
    if found.shape == read.shape or (len(read.shape) == 1 and not builder._is_array_):
        return found
    return (found.tocoo() if len(read.shape) == 1 else found).reshape(read.shape)  # type: ignore[attr-defined]


def set_item(builder: Builder, key: object, value: Operand) -> None:
    """Assign to lil or dok, where the builder or the value may have one axis."""
    if issparse(value) and 1 in (value.ndim, builder.ndim):
        value = for_scipy(value).toarray()
    if builder._scipy_.ndim == 2:
        return builder._assign_(key, value)
    read = read_key(for_scipy(key), builder.shape, CPU)
    values = np.broadcast_to(np.asarray(for_scipy(value), builder._scipy_.dtype), read.shape)
    for position, element in zip(np.ravel(read.picks[0]).tolist(), values.flat, strict=True):
        builder._scipy_[position] = element
