"""Streams and events. The backend orders the work; here it only learns which stream is current."""

import itertools
import operator
import weakref
from collections import defaultdict, deque
from contextlib import suppress

from npsparse._core import Handle, active_streams
from npsparse._runtime.device import Device
from npsparse._runtime.devices import find_device

# A backend never destroys a stream, so the numbers of dropped ones are used again. Waiting until
# there are a few lets short-lived streams still run side by side.
_FEWEST_SPARE = 8
_spare: defaultdict[str, deque[int]] = defaultdict(deque)
_host_numbers = itertools.count(1)


def _new_number(device: Device) -> int:
    if device.is_host:
        return next(_host_numbers)
    spare = _spare[device.name]
    if len(spare) >= _FEWEST_SPARE:
        with suppress(IndexError):  # other threads were quicker
            return spare.popleft()
    return int(device.primitives["create_stream"]())


class Event:
    """The work that a stream had been given when `Stream.record` was called."""

    def __init__(self, device: Device, handle: Handle | None) -> None:
        self._home = device
        self._handle = handle

    @property
    def done(self) -> bool:
        """Whether that work has finished. It never waits."""
        return self._handle is None or bool(self._home.primitives["event_is_done"](self._handle))

    def synchronize(self) -> None:
        """Wait for that work, and raise what it found wrong."""
        if self._handle is not None:
            self._home.primitives["synchronize_event"](self._handle)

    def __repr__(self) -> str:
        return f"<npsparse event on {self._home.name}>"


class Stream:
    """A queue of work on one device, which may run beside that of other streams.

    In a `with` block it takes this thread's or task's work on that device. Arrays may be used on
    any stream without more ado: a use waits, on the device, for the stream that last wrote the
    array, and a write also for those that have read it. On `cpu` work is done when a call returns.

    Parameters
    ----------
    device : str, optional
        The name of a device; by default the current one.

    Examples
    --------
    >>> import npsparse as sp
    >>> A = sp.eye_array(3, format="csr")
    >>> with sp.Stream() as stream:
    ...     B = A @ A
    >>> stream.synchronize()
    """

    def __init__(self, device: str | None = None) -> None:
        home = find_device(device)
        self._attach(home, _new_number(home))
        if not home.is_host:
            weakref.finalize(self, _spare[home.name].append, self._number)

    def _attach(self, home: Device, number: int, host_ptr: int = 0) -> "Stream":
        self._home, self._number = home, number
        self._ptr = host_ptr if home.is_host else int(home.primitives["stream_handle"](number))
        return self

    @classmethod
    def from_external(cls, ptr: int, device: str | None = None) -> "Stream":
        """Borrow another library's `aclrtStream`, which npsparse never destroys.

        It must be of the device's default context, and stay alive while work is queued through the
        result. Its owner may destroy it after that, even while arrays that it wrote are in use.

        Parameters
        ----------
        ptr : int
            The stream's address. CANN 8.5 and 9.0 do not check it, so a wrong one may crash. Each
            address that was ever borrowed keeps about 1 MiB of host memory until exit.
        device : str, optional
            The name of a device; by default the current one.

        Returns
        -------
        Stream

        Examples
        --------
        >>> import npsparse as sp
        >>> theirs = sp.Stream()
        >>> sp.Stream.from_external(theirs.ptr).ptr == theirs.ptr
        True
        """
        if isinstance(ptr, bool) or not hasattr(ptr, "__index__"):
            raise TypeError(f"ptr is the address of an aclrtStream, as an integer; got {ptr!r}")
        ptr, home = operator.index(ptr), find_device(device)
        if not 0 <= ptr < 2**63:
            raise ValueError(f"ptr must be the address of an aclrtStream, got {ptr}")
        number = 0 if home.is_host else home.primitives["borrow_stream"](ptr)
        return cls.__new__(cls)._attach(home, number, ptr)

    @property
    def device(self) -> str:
        """The name of its device."""
        return self._home.name

    @property
    def ptr(self) -> int:
        """The address of its `aclrtStream`; 0 for a stream made on `cpu`."""
        return self._ptr

    def synchronize(self) -> None:
        """Wait for its work, and raise what that found wrong."""
        if not self._home.is_host:
            self._home.primitives["synchronize_stream"](self._number)

    def record(self) -> Event:
        """Return an event for the work queued so far, with `.done` and `.synchronize()`."""
        home = self._home
        return Event(home, None if home.is_host else home.primitives["record_event"](self._number))

    def wait_event(self, event: Event) -> None:
        """Make its later work wait for `event`, on the device. The host does not wait.

        Parameters
        ----------
        event : Event
            What `record` of a stream of the same device returned.

        Raises
        ------
        ValueError
            If the event is of another device.

        Examples
        --------
        >>> import npsparse as sp
        >>> first, second = sp.Stream(), sp.Stream()
        >>> second.wait_event(first.record())
        """
        if not isinstance(event, Event):
            raise TypeError(f"event must come from Stream.record(), got {type(event).__name__}")
        if event._home is not self._home:
            raise ValueError(
                f"the stream is on {self.device} and the event on {event._home.name}; "
                "call event.synchronize() to wait for another device"
            )
        if event._handle is not None:
            self._home.primitives["follow_event"](self._number, event._handle)

    def __enter__(self) -> "Stream":
        active_streams.set((*active_streams.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        # Not by a token: threads and tasks may be inside one stream at the same time.
        streams = active_streams.get()
        for place in reversed(range(len(streams))):
            if streams[place] is self:
                active_streams.set(streams[:place] + streams[place + 1 :])
                return

    def _identity(self) -> tuple[str, int, int]:
        return self.device, self._number, self._ptr

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Stream):
            return NotImplemented
        return self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __reduce__(self) -> str:
        raise TypeError("a stream belongs to its process, and cannot be copied or pickled")

    def __repr__(self) -> str:
        return f"<npsparse.Stream {self._ptr:#x} on {self.device}>"


def get_stream(device: str | None = None) -> Stream:
    """Return the stream that takes this thread's or task's work on a device.

    Parameters
    ----------
    device : str, optional
        The name of a device; by default the current one.

    Returns
    -------
    Stream
        That of the innermost `with` block, and else the device's default stream.

    Examples
    --------
    >>> import npsparse as sp
    >>> with sp.Stream() as stream:
    ...     sp.get_stream() == stream
    True
    """
    home = find_device(device)
    for stream in reversed(active_streams.get()):
        if stream._home is home:
            return stream
    return Stream.__new__(Stream)._attach(home, 0)
