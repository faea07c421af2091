"""A device allocation, and the host mirror through which other libraries read and write it."""

import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

from npsparse._ascend.layout import blank_bytes
from npsparse._core import Primitive, Span, address_of

_BYTE = np.dtype(np.uint8)


class _Mirror:
    """A host copy of the bytes from `begin` to `end`. The pages outside them are never touched."""

    def __init__(self, size: int, begin: int) -> None:
        self.current = np.empty(size, _BYTE)
        self.agreed = np.empty(size, _BYTE)  # what the device holds; shows what the host changed
        self.begin = self.end = begin
        self.itemsize = 1  # the largest among its views
        self.lease: Callable[[], np.ndarray | None] = lambda: None


class Storage:
    """The bytes that the views of one array share.

    While a NumPy view of the mirror is alive, the host's edits reach the device before each use
    there, and each write on the device comes back at once.

    Borrowed bytes have a `lender`, which keeps them alive and returns the handle of the stream on
    which their owner now works. Each of our uses takes its turn on that stream.
    """

    __slots__ = ("_mirror", "_native", "blank", "lender", "lock", "size", "span")

    def __init__(self, span: Span, native: Mapping[str, Primitive]) -> None:
        self.span = span
        self.size = span.size * span.dtype.itemsize
        self.blank = blank_bytes(self.size)
        self.lock = threading.RLock()
        self.lender: Callable[[], int] | None = None
        self._native = native
        self._mirror: _Mirror | None = None

    def export(self, begin: int, end: int, itemsize: int) -> np.ndarray:
        """Return the mirror, valid at least from `begin` to `end` for as long as it is held."""
        with self.lock:
            if self.lender:  # its owner may have written since the last export
                self.send_host_edits()
                self.fetch_device_edits()
            mirror = self._mirror or _Mirror(self.size, begin)
            for missing in (slice(begin, mirror.begin), slice(mirror.end, end)):
                if missing.start < missing.stop:
                    self._download(missing.start, mirror.agreed[missing])
                    mirror.current[missing] = mirror.agreed[missing]
            mirror.begin, mirror.end = min(begin, mirror.begin), max(end, mirror.end)
            mirror.itemsize = max(itemsize, mirror.itemsize)
            lease = mirror.lease()
            if lease is None:
                # Behind a memoryview, so that NumPy makes it the base of every view of it.
                lease = np.frombuffer(mirror.current.data, _BYTE)
                mirror.lease = weakref.ref(lease)
            self._mirror = mirror
            return lease

    def offset_in_mirror(self, host: np.ndarray) -> int | None:
        """Return where `host` starts, if it is a view of the mirror."""
        mirror = self._mirror
        if mirror is None or not np.may_share_memory(host, mirror.current):
            return None
        return address_of(host) - address_of(mirror.current)

    def send_host_edits(self) -> None:
        if self._mirror is None:
            return
        with self.lock:
            mirror = self._mirror
            if mirror is None:
                return
            # Asked first: once no view is left, no edit can follow the comparison.
            released = mirror.lease() is None
            valid = slice(mirror.begin, mirror.end)
            if not np.array_equal(mirror.current[valid], mirror.agreed[valid]):
                edited = mirror.current[valid].copy()
                target = self.span.view(mirror.begin, edited.size, _BYTE)
                whole = self._with_lenders_writes(mirror, edited) if self.lender else edited
                _call_in_turn(self._native["upload"], [self], (whole, target))
                mirror.agreed[valid] = edited
            if released:
                self._mirror = None

    def _with_lenders_writes(self, mirror: _Mirror, edited: np.ndarray) -> np.ndarray:
        """Return the elements that the host has changed, among the others as they now are."""
        fresh = np.empty_like(edited)
        self._download(mirror.begin, fresh)
        changed = edited != mirror.agreed[mirror.begin : mirror.end]
        elements = np.logical_or.reduceat(changed, np.arange(0, changed.size, mirror.itemsize))
        return np.where(elements.repeat(mirror.itemsize)[: changed.size], edited, fresh)

    def fetch_device_edits(self) -> None:
        """Bring a kernel's writes to the mirror. The caller holds the lock."""
        mirror = self._mirror
        if mirror is None:
            return
        valid = slice(mirror.begin, mirror.end)
        fresh = np.empty(mirror.end - mirror.begin, _BYTE)
        self._download(mirror.begin, fresh)
        # Only the bytes that changed: another thread may be writing to the others.
        np.copyto(mirror.current[valid], fresh, where=fresh != mirror.agreed[valid])
        mirror.agreed[valid] = fresh

    def _download(self, begin: int, into: np.ndarray) -> None:
        source = self.span.view(begin, into.size, _BYTE)
        _call_in_turn(self._native["download"], [self], (source, into))


def _call_in_turn(
    primitive: Primitive, storages: Sequence[Storage], arguments: Sequence[object]
) -> object:
    """Call a primitive after the work that the lenders have queued, and before their next."""
    streams = {storage.lender() for storage in storages if storage.lender}
    if not streams:
        return primitive(*arguments)
    native = storages[0]._native
    for stream in streams:
        native["follow_stream"](stream)
    try:
        return primitive(*arguments)
    finally:
        for stream in streams:
            native["precede_stream"](stream)


class Region(NamedTuple):
    """A flat run of a storage's elements."""

    storage: Storage
    span: Span


def call_coherently(
    primitive: Primitive, written: Sequence[int], arguments: Sequence[object]
) -> object:
    """Call a primitive on regions, keeping their mirrors in step."""
    unwrapped = list(arguments)
    storages, targets = [], []
    for position, argument in enumerate(arguments):
        if type(argument) is Region:
            unwrapped[position] = argument.span
            storages.append(argument.storage)
            if position in written:
                targets.append(argument.storage)
            else:
                argument.storage.send_host_edits()
    if not targets:
        return _call_in_turn(primitive, storages, unwrapped)
    with ExitStack() as locks:
        # One order for all threads, so that two of them cannot each hold what the other needs.
        for storage in sorted(targets, key=id):
            locks.enter_context(storage.lock)
            storage.send_host_edits()
        result = _call_in_turn(primitive, storages, unwrapped)
        for storage in targets:
            storage.fetch_device_edits()
    return result
