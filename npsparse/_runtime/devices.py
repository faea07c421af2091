"""Finding devices by name, the current device, and moving dense arrays between them."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import Array, Dense, Device, backend_path
from npsparse._runtime.dtypes import as_dtype, check_dtype
from npsparse._runtime.host_array import HostArray, HostMatrix
from npsparse._runtime.profile import holding
from npsparse._runtime.warn import warn

_SIMULATORS = ("sim:950", "sim:910b")
_DRIVER_NODE = "/dev/davinci_manager"

_opened: dict[str, Device] = {"cpu": CPU}
_opening = threading.Lock()
_default: Device | None = None
_scoped: ContextVar[Device | None] = ContextVar("npsparse_device", default=None)
# A forked child has queued no work on these, and may not call their runtime.
_inherited: set[str] = set()
os.register_at_fork(after_in_child=lambda: _inherited.update(_opened))


def find_device(name: str | None) -> Device:
    """Return the device called `name`, or the current one for None."""
    if name is None:
        return current_device()
    if not isinstance(name, str):
        raise TypeError(
            f"device, as a keyword or positional argument, is a name such as 'cpu' or 'npu:0'; "
            f"got {name!r}"
        )
    if name == "npu":
        name = "npu:0"
    if name not in _opened:
        if name not in _SIMULATORS and not re.fullmatch(r"npu:(0|[1-9][0-9]{0,3})", name):
            raise ValueError(
                f"unknown device {name!r}: expected 'cpu', 'npu', 'npu:N', "
                f"{' or '.join(map(repr, _SIMULATORS))}"
            )
        # Imported here so that programs on cpu never load the Ascend layer.
        from npsparse._ascend.device import open_ascend

        with _opening:
            if name not in _opened:
                _opened[name] = open_ascend(name)
    return _opened[name]


def usable_device(name: str) -> Device | None:
    try:
        return find_device(name)
    except RuntimeError:
        return None


def _choose_default() -> Device:
    global _default
    if name := os.environ.get("NPSPARSE_DEVICE"):
        _default = find_device(name)
        return _default
    has_card = os.path.exists(_DRIVER_NODE)
    try:
        may_have_npu = has_card or backend_path("npu950") or backend_path("npu910b")
        _default = find_device("npu:0") if may_have_npu else CPU
    except RuntimeError as error:
        _default = CPU
        if has_card:
            warn(
                f"this machine has an Ascend card, but npsparse will run on cpu: {error}. "
                "Set NPSPARSE_DEVICE=cpu if that is what you want",
                RuntimeWarning,
            )
    return _default


def current_device() -> Device:
    return _scoped.get() or _default or _choose_default()


def devices() -> list[str]:
    """Return the names of the devices that this installation can use on this machine.

    Returns
    -------
    list of str
        The NPUs, then "cpu", then the simulators if they were built.

    Examples
    --------
    >>> import npsparse as sp
    >>> "cpu" in sp.devices()
    True
    """
    from npsparse._ascend.device import count_npus

    npus = [f"npu:{ordinal}" for ordinal in range(count_npus())]
    return [*npus, "cpu", *filter(usable_device, _SIMULATORS)]


def get_device() -> str:
    """Return the name of the device on which new matrices are made.

    Returns
    -------
    str
        That of the innermost `use_device` block, else of `set_device`, else of the variable
        NPSPARSE_DEVICE, else "npu:0" if it is usable, else "cpu".

    Examples
    --------
    >>> import npsparse as sp
    >>> sp.get_device() in sp.devices()
    True
    """
    return current_device().name


def set_device(name: str) -> None:
    """Make `name` the default device of the process; a `use_device` block still overrides it.

    Parameters
    ----------
    name : str
        "cpu", "npu:N" (or "npu" for the first), "sim:950" or "sim:910b".

    Raises
    ------
    ValueError
        If that is no device's name.
    RuntimeError
        If the device is not available here. The message says how to get it.

    Examples
    --------
    >>> import npsparse as sp
    >>> before = sp.get_device()
    >>> sp.set_device("cpu")
    >>> sp.eye_array(2).device
    'cpu'
    >>> sp.set_device(before)
    """
    global _default
    _default = find_device(name)


@contextmanager
def use_device(name: str) -> Iterator[None]:
    """Make `name` the current device in the block, for this thread or task alone.

    Parameters
    ----------
    name : str
        "cpu", "npu:N" (or "npu" for the first), "sim:950" or "sim:910b".

    Raises
    ------
    ValueError
        If that is no device's name.
    RuntimeError
        If the device is not available here. The message says how to get it.

    Examples
    --------
    >>> import npsparse as sp
    >>> with sp.use_device("cpu"):
    ...     A = sp.eye_array(2, format="csr")
    >>> A.device
    'cpu'
    """
    with holding(_scoped, find_device(name)):
        yield


def synchronize() -> None:
    """Wait until every device has finished the work on all its streams.

    On Ascend a call only queues its work, so call this before you stop a timer.

    Raises
    ------
    ValueError
        If a queued kernel met an invalid index.

    Examples
    --------
    >>> import npsparse as sp
    >>> B = 2 * sp.eye_array(2, format="csr")
    >>> sp.synchronize()
    """
    for name in sorted(set(_opened) - _inherited):
        _opened[name].synchronize()


def device_of(operand: object) -> Device | None:
    """Return where one of our matrices or dense arrays lives; None for host data."""
    if type(operand) is np.ndarray:
        return None
    if isinstance(operand, (HostArray, HostMatrix)):
        return CPU
    device = getattr(operand, "_device_", None)
    return device if isinstance(device, Device) else None


def get_array_module(*values: object) -> ModuleType:
    """Return `npsparse` if any value is ours, such as a matrix or an operator, else `scipy.sparse`.

    Parameters
    ----------
    *values : object
        Anything, such as the arguments of a function that serves both libraries.

    Returns
    -------
    module

    Examples
    --------
    >>> import npsparse as sp
    >>> sp.get_array_module(1.0, sp.eye(2)) is sp
    True
    """
    packages = {kind.__module__.partition(".")[0] for x in values for kind in type(x).__mro__}
    return import_module("npsparse" if "npsparse" in packages else "scipy.sparse")


def common_device(*operands: object, beside: Device | None = None) -> Device:
    """Return the one device of `beside` and the operands that have one, else the current one."""
    found = beside
    for operand in operands:
        device = device_of(operand)
        if found is None:
            found = device
        elif device is not None and device is not found:
            raise ValueError(
                f"the operands are on two devices, {found.name} and {device.name}; move one with "
                ".to_device(name) or npsparse.asarray(x, device=name)"
            )
    return found or current_device()


def move(values: ArrayLike, device: Device, dtype: DTypeLike | None = None) -> Array:
    """Return dense values from anywhere as a plain array on `device`."""
    source = device_of(values)
    if source is not None and source is not device:
        values = source.to_host(values)  # type: ignore[arg-type]
    return device.asarray(values, dtype)


def asarray(values: ArrayLike, dtype: DTypeLike | None = None, device: str | None = None) -> Dense:
    """Return `values` as a dense array on a device, copying only if need be.

    Parameters
    ----------
    values : array_like
        Dense values, on the host or on any device.
    dtype : dtype, optional
        That of the result; by default the one that `values` has.
    device : str, optional
        Without it, one of our arrays stays where it is and host data goes to the current device.

    Returns
    -------
    dense array
        It takes NumPy's functions, and has `.device` and `.get()`.

    Raises
    ------
    TypeError
        If `values` is sparse, or of a dtype that no device holds, such as strings.

    Examples
    --------
    >>> import npsparse as sp
    >>> (sp.asarray([1, 2, 3], dtype="float32") * 2).get()
    array([2., 4., 6.], dtype=float32)
    """
    if hasattr(values, "tocsr"):
        raise TypeError("asarray takes dense values; use .toarray() for a sparse matrix")
    target = common_device(values) if device is None else find_device(device)
    array = move(values, target, None if dtype is None else as_dtype(dtype))
    check_dtype(array.dtype, TypeError)
    return target.public(array)


def asnumpy(anything: Any) -> Any:
    """Return the host form: a SciPy matrix for a sparse one, else a NumPy array.

    Parameters
    ----------
    anything : sparse array or array_like
        One of our objects, or one that is on the host already, which is not copied.

    Returns
    -------
    numpy.ndarray, scipy.sparse.sparray or scipy.sparse.spmatrix

    Examples
    --------
    >>> import npsparse as sp
    >>> sp.asnumpy(sp.asarray([1, 2])), sp.asnumpy([3, 4])
    (array([1, 2]), array([3, 4]))
    """
    if device_of(anything) is not None:
        return anything.get()
    return anything if hasattr(anything, "tocsr") else np.asanyarray(anything)
