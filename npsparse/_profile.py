"""What ran where: `profile()`, `strict()` and the count of host fallbacks."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

from npsparse._core import active_profiles

_T = TypeVar("_T")
_strict = ContextVar("npsparse_strict", default=False)


class HostFallbackError(RuntimeError):
    """Work on an Ascend array had no kernel, and `strict()` forbade doing it on the host."""


@dataclass(frozen=True)
class KernelRun:
    """One launch of a kernel."""

    name: str
    device: str


@dataclass
class Profile:
    """The kernels, host fallbacks, transfers and waits of a `profile()` block."""

    kernels: list[KernelRun] = field(default_factory=list)
    fallbacks: list[str] = field(default_factory=list)
    bytes_to_host: int = 0
    bytes_to_device: int = 0
    syncs: int = 0

    def _record(self, device: str, names: list[str], down: int, up: int, syncs: int) -> None:
        self.kernels += [KernelRun(name, device) for name in names]
        self.bytes_to_host += down
        self.bytes_to_device += up
        self.syncs += syncs

    def __str__(self) -> str:
        runs = Counter((kernel.name, kernel.device) for kernel in self.kernels)
        runs.update((name, "host fallback") for name in self.fallbacks)
        width = max([len("kernel"), *(len(name) for name, _ in runs)])
        lines = [f"{'kernel':<{width}}  {'device':<13}  calls"]
        lines += [f"{name:<{width}}  {where:<13}  {n:>5}" for (name, where), n in runs.items()]
        lines.append(
            f"{self.bytes_to_device:,} bytes to the device, {self.bytes_to_host:,} to the host, "
            f"{self.syncs:,} synchronisations"
        )
        return "\n".join(lines)


@contextmanager
def holding(variable: ContextVar[_T], value: _T) -> Iterator[None]:
    """Set a context variable for the length of a block."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def profile() -> Iterator[Profile]:
    """Record what this thread or task does in the block. Printing the record gives a table."""
    record = Profile()
    with holding(active_profiles, (*active_profiles.get(), record)):
        yield record


@contextmanager
def strict() -> Iterator[None]:
    """Raise `HostFallbackError` in the block wherever Ascend work would run on the host."""
    with holding(_strict, True):
        yield


def count_fallback(name: str, device: str) -> None:
    """Note that `name` is about to run on the host for an array on `device`."""
    if _strict.get():
        raise HostFallbackError(
            f"{name} has no kernel on {device} and would run on the host; "
            "call it outside strict(), or on .get()"
        )
    for record in active_profiles.get():
        record.fallbacks.append(name)
