"""Letting a primitive modify an array of the caller's, wherever and however that is stored."""

from collections.abc import Iterator
from contextlib import contextmanager

from npsparse._runtime.arrays import contiguous, is_dense, may_alias
from npsparse._runtime.device import Array, Device
from npsparse._runtime.devices import device_of


@contextmanager
def modifying(target: object, device: Device, name: str) -> Iterator[Array]:
    """Yield `target` as a contiguous array on `device`, and write it back if that is a copy."""
    if not is_dense(target) or not target.flags.writeable:
        raise ValueError(f"{name} is modified in place, so it must be a writable array")
    placed = device.asarray(target)
    array = contiguous(device, placed)
    yield array
    if array is not placed or not may_alias(target, device) or not target.dtype.isnative:
        target[...] = array if device_of(target) is device else device.to_host(array)
