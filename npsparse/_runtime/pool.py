"""The user's view of a device's pool of memory."""

import operator

from npsparse._runtime.device import Device
from npsparse._runtime.devices import find_device

_NO_LIMIT = 2**63 - 1


class MemoryPool:
    """The blocks that a device's arrays hold, and those kept for reuse."""

    def __init__(self, device: Device) -> None:
        self._name = device.name
        self._primitives = device.primitives

    def used_bytes(self) -> int:
        """Return the size of the blocks that arrays hold, each of which may exceed its array."""
        return int(self._primitives["pool_sizes"]()[0])

    def total_bytes(self) -> int:
        """Return the size of all the blocks, in use or kept."""
        return int(sum(self._primitives["pool_sizes"]()))

    def free_all_blocks(self) -> None:
        """Give back the kept blocks, after waiting for any queued work that still uses them."""
        self._primitives["release_cached_memory"]()

    def set_limit(self, size: int | None) -> None:
        """Keep `total_bytes()` within `size` from now on; None lifts the limit.

        Kept blocks are given back first, and then an allocation raises `MemoryError`. Arrays that
        exist are left alone.

        Parameters
        ----------
        size : int or None
            In bytes. Unlike in CuPy, 0 does not lift the limit.
        """
        if size is None:
            size = _NO_LIMIT
        if isinstance(size, bool) or not hasattr(size, "__index__"):
            raise TypeError(f"the limit is a whole number of bytes or None, got {size!r}")
        if size < 0:
            raise ValueError(f"the limit cannot be negative, got {size}; None lifts it")
        self._primitives["set_pool_limit"](min(operator.index(size), _NO_LIMIT))

    def __repr__(self) -> str:
        used, total = self.used_bytes(), self.total_bytes()
        return f"<npsparse memory pool on {self._name}: {used:,} of {total:,} bytes in use>"


def memory_pool(device: str | None = None) -> MemoryPool:
    """Return the pool of a device, by default the current one.

    On `cpu` it holds only our kernels' arrays of 64 KiB and more. NumPy's own memory is neither
    counted nor limited, and on any device nor is a tensor's.

    Parameters
    ----------
    device : str, optional
        The name of a device; by default the current one.

    Returns
    -------
    MemoryPool
        It has `used_bytes()`, `total_bytes()`, `free_all_blocks()` and `set_limit(size)`.

    Examples
    --------
    >>> import npsparse as sp
    >>> pool = sp.memory_pool()
    >>> pool.free_all_blocks()
    >>> pool.total_bytes() == pool.used_bytes()
    True
    """
    return MemoryPool(find_device(device))
