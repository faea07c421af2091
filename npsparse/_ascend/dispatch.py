"""Sends each NumPy call to its kernel, or else to the host."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

# Importing a module registers its functions.
from npsparse._ascend import (  # noqa: F401
    elementwise,
    indexing,
    linear_algebra,
    ordering,
    reductions,
    shapes,
    ufuncs,
)
from npsparse._ascend.copying import operand
from npsparse._ascend.fallback import on_host
from npsparse._ascend.registry import FUNCTIONS, Implementation
from npsparse._ascend.strided import Function, NoKernel, StridedArray, is_matrix
from npsparse._runtime.device import Device

_SHARING_FUNCTIONS = (np.shares_memory, np.may_share_memory)


def _name_of(function: Any) -> str:
    module = getattr(function, "__module__", None) or "numpy"
    return f"{module}.{function.__name__}".removeprefix("numpy.")


def names_with_kernels() -> list[str]:
    """Return the names in `numpy` that run on an Ascend device, for at least some dtypes."""
    functions = [
        *FUNCTIONS,
        *shapes.VIEW_FUNCTIONS,
        *shapes.METADATA_FUNCTIONS,
        *_SHARING_FUNCTIONS,
    ]
    names = {*map(_name_of, functions), *(ufunc.__name__ for ufunc in (*ufuncs.UFUNCS, np.matmul))}
    names |= {
        f"{ufunc.__name__}.{way}" for ufunc in reductions.FOLDS for way in ("reduce", "accumulate")
    }
    return sorted(names)


def _as_matrix(device: Device, result: object, outs: Sequence[object]) -> object:
    if isinstance(result, StridedArray) and not any(result is out for out in outs):
        return device.public(result, matrix=True)
    return result


def _holds_matrix(value: Any) -> bool:
    return any(map(is_matrix, value)) if type(value) in (list, tuple) else is_matrix(value)


def _run(
    device: Device,
    implementation: Implementation,
    arguments: Sequence[Any],
    keywords: Mapping[str, Any],
    as_method: bool,
) -> object:
    run, parameters, positional, arrays, for_matrix = implementation
    given = dict(zip(parameters, arguments, strict=False), **keywords)
    covered = len(arguments) <= positional and len(given) == len(arguments) + len(keywords)
    if (
        not covered
        or not given.keys() <= set(parameters)
        or not given.keys() >= set(parameters[:arrays])
    ):
        raise NoKernel
    matrix = (as_method or for_matrix != "array") and any(
        _holds_matrix(given.get(name)) for name in parameters[: max(arrays, 1)]
    )
    if matrix and for_matrix == "reduction" and given.get("axis") is not None:
        given["keepdims"] = True
    for name in parameters[:arrays]:
        given[name] = operand(device, given[name])
    result = run(**given) if arrays else run(device, **given)
    return _as_matrix(device, result, [given.get("out")]) if matrix else result


def _view_by(
    function: Callable[..., Any],
    arguments: Sequence[Any],
    keywords: Mapping[str, object],
    as_method: bool,
) -> StridedArray:
    if not arguments or not isinstance(arguments[0], StridedArray):
        raise NoKernel
    array, *rest = arguments
    rest = [np.asarray(value) if isinstance(value, StridedArray) else value for value in rest]
    view = array._view(function(array._layout, *rest, **keywords))
    view._writeable &= function not in shapes.READ_ONLY_VIEWS
    if not array._is_matrix:
        return view
    return array._device_.public(view, as_method or shapes.VIEW_FUNCTIONS[function])


def _layout_of(value: object) -> object:
    return value._layout if isinstance(value, StridedArray) else value


def _share_memory(function: Function, a: Any, b: Any, *rest: object, **keywords: object) -> object:
    if isinstance(a, StridedArray) and isinstance(b, StridedArray):
        return a._storage is b._storage and function(a._layout, b._layout, *rest, **keywords)
    array, host = (a, np.asarray(b)) if isinstance(a, StridedArray) else (b, np.asarray(a))
    mirrored = array._storage.offset_in_mirror(host) is not None
    return mirrored and function(array._export(), host, *rest, **keywords)


def call_function(
    device: Device,
    function: Function,
    arguments: Sequence[object],
    keywords: Mapping[str, object],
    method: Function | None = None,
) -> object:
    """Run a NumPy function; or `method`, the array method that takes the same arguments."""
    try:
        if function in FUNCTIONS:
            return _run(device, FUNCTIONS[function], arguments, keywords, method is not None)
        if function in shapes.VIEW_FUNCTIONS:
            return _view_by(function, arguments, keywords, method is not None)
    except NoKernel:
        pass
    if function in shapes.METADATA_FUNCTIONS:
        named = {name: _layout_of(value) for name, value in keywords.items()}
        return function(*map(_layout_of, arguments), **named)
    if function in _SHARING_FUNCTIONS:
        return _share_memory(function, *arguments, **keywords)
    return on_host(device, _name_of(function), method or function, arguments, keywords)


def _run_ufunc(
    device: Device,
    ufunc: np.ufunc,
    way: str,
    inputs: Sequence[ArrayLike],
    keywords: Mapping[str, Any],
) -> object:
    if way == "__call__":
        if ufunc is np.matmul:
            return linear_algebra.matmul(device, inputs, **keywords)
        return ufuncs.call(device, ufunc, inputs, **keywords)
    if way == "outer":
        return ufuncs.outer(device, ufunc, inputs, **keywords)
    if way not in ("reduce", "accumulate") or ufunc not in reductions.FOLDS:
        raise NoKernel
    fold = reductions.reduce if way == "reduce" else reductions.accumulate
    out = keywords.get("out", (None,))[0]
    return fold(ufunc, operand(device, inputs[0]), **{**keywords, "out": out})


def call_ufunc(
    device: Device,
    ufunc: np.ufunc,
    way: str,
    inputs: Sequence[ArrayLike],
    keywords: Mapping[str, Any],
) -> object:
    """Run a ufunc, or its method called `way`."""
    try:
        result = _run_ufunc(device, ufunc, way, inputs, keywords)
    except NoKernel:
        pass
    else:
        if way == "outer" or not any(map(is_matrix, inputs)):
            return result
        outs = keywords.get("out", ())
        if type(result) is tuple:
            return tuple(_as_matrix(device, part, outs) for part in result)
        return _as_matrix(device, result, outs)
    name = ufunc.__name__ if way == "__call__" else f"{ufunc.__name__}.{way}"
    return on_host(device, name, getattr(ufunc, way), inputs, keywords)
