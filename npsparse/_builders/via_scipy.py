"""Running one of SciPy's routines on host copies, and bringing its results to a device."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse

from npsparse._builders.base import check_foreign
from npsparse._runtime.device import Device
from npsparse._runtime.devices import common_device, device_of
from npsparse._runtime.dtypes import accumulator
from npsparse._sparse.formats import CLASSES

Routine = Callable[..., Any]


def to_scipy(value: Any) -> Any:
    """Return a host copy of one of our matrices or arrays; any other object as it is."""
    if device_of(value) is None:
        if scipy.sparse.issparse(value):
            check_foreign(value)
        return value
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


def standing_for(routine: Routine, wrapper: Routine, summary: str, where: str) -> Routine:
    """Give `wrapper` the name and the signature that `routine` has in the installed SciPy."""
    package = routine.__module__.split(".")[2]
    wrapper.__name__ = wrapper.__qualname__ = routine.__name__
    wrapper.__doc__ = (
        f"{summary}\n\n{where}\nThe arguments are those of "
        f"`scipy.sparse.{package}.{routine.__name__}`."
    )
    wrapper.__dict__["__wrapped__"] = routine
    return wrapper


def host_routine(
    routine: Routine, summary: str, adopt: Callable[[Any, Device], Any] = from_scipy
) -> Routine:
    """Return the public function that runs `routine` on the host; `adopt` converts its result."""

    def wrapper(*arguments: object, **keywords: object) -> Any:
        device = common_device(*arguments, *keywords.values())
        return adopt(run_on_host(device, routine, *arguments, **keywords), device)

    where = "SciPy computes it on a host copy, which on Ascend is a counted fallback."
    return standing_for(routine, wrapper, summary, where)
