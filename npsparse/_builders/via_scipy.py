"""Running one of SciPy's routines on host copies, and bringing its results to a device."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse

from npsparse._builders.base import Builder, check_foreign, for_scipy
from npsparse._runtime.device import Device
from npsparse._runtime.devices import common_device, device_of
from npsparse._runtime.dtypes import accumulator, index_dtype
from npsparse._runtime.versions import ROUTINES_NEED_BACKPORTS, installed_keywords, scipy_class
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import CLASSES, DEVICE_FORMATS

Routine = Callable[..., Any]


def to_scipy(value: Any) -> Any:
    """Return a host copy of one of our matrices or arrays; any other object as it is."""
    if device_of(value) is None:
        if scipy.sparse.issparse(value):
            check_foreign(value)
        return value
    if isinstance(value, Builder):
        return Builder.get(value)
    if isinstance(value, Sparse):
        return for_scipy(value)
    host = value.get()
    return host.astype(accumulator(host.dtype), copy=False)


def from_scipy(result: Any, device: Device) -> Any:
    """Return `result` with each matrix or array in it replaced by ours, on `device`."""
    if type(result) in (tuple, list):
        return type(result)(from_scipy(item, device) for item in result)
    if scipy.sparse.issparse(result):
        is_array = isinstance(result, scipy.sparse.sparray)
        return CLASSES[result.format, is_array](result, device=device.name)
    if isinstance(result, np.ma.MaskedArray):
        return result
    if isinstance(result, np.ndarray) or device_of(result) is not None:
        return device.public(device.asarray(result), isinstance(result, np.matrix))
    return result


def run_on_host(device: Device, routine: Routine, /, *arguments: object, **keywords: object) -> Any:
    """Call `routine` on host copies of the operands, as a fallback of `device`."""
    device.count_fallback(routine.__name__)
    keywords = {name: to_scipy(value) for name, value in keywords.items()}
    return routine(*map(to_scipy, arguments), **keywords)


def _with_narrow_indices(value: Any) -> Any:
    if not scipy.sparse.issparse(value) or value.format not in DEVICE_FORMATS or value.ndim != 2:
        return value
    narrow, index = copy.copy(value), index_dtype(max(*value.shape, value.nnz))
    if value.format == "coo":
        narrow.coords = tuple(coord.astype(index, copy=False) for coord in value.coords)
    elif not value.indices.dtype == index == value.indptr.dtype:
        # The values too, which a routine may sort in place along with the new indices.
        narrow.data = value.data.copy()
        narrow.indices, narrow.indptr = value.indices.astype(index), value.indptr.astype(index)
    return narrow


def _as_array(result: Any) -> Any:
    if hasattr(result, "flow"):
        result.flow = _as_array(result.flow)
    is_matrix = isinstance(result, scipy.sparse.spmatrix)
    return scipy_class(result.format, True)(result) if is_matrix else result


def _backported(routine: Routine) -> Routine:
    """Let an older SciPy's routine take int64 indices, and give arrays unless given a matrix."""

    @functools.wraps(routine)
    def run(*arguments: object, **keywords: object) -> Any:
        narrow = {name: _with_narrow_indices(value) for name, value in keywords.items()}
        result = routine(*map(_with_narrow_indices, arguments), **narrow)
        given = (*arguments, *keywords.values())
        has_matrix = any(isinstance(value, scipy.sparse.spmatrix) for value in given)
        return result if has_matrix else _as_array(result)

    return run


def standing_for(routine: Routine, wrapper: Routine, summary: str, where: str) -> Routine:
    """Give `wrapper` the name and the signature that `routine` has in the installed SciPy."""
    wrapper.__name__ = wrapper.__qualname__ = routine.__name__
    wrapper.__doc__ = f"{summary}\n\n{where}"
    wrapper.__dict__["__wrapped__"] = routine
    return wrapper


def host_routine(
    routine: Routine, summary: str, adopt: Callable[[Any, Device], Any] = from_scipy
) -> Routine:
    """Return the public function that runs `routine` on the host; `adopt` converts its result."""

    def wrapper(*arguments: object, **keywords: object) -> Any:
        device = common_device(*arguments, *keywords.values())
        keywords = installed_keywords(routine, keywords)
        run = _backported(routine) if ROUTINES_NEED_BACKPORTS else routine
        return adopt(run_on_host(device, run, *arguments, **keywords), device)

    where = "SciPy computes it on a host copy, which on Ascend is a counted fallback."
    return standing_for(routine, wrapper, summary, where)
