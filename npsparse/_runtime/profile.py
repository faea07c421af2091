"""What ran where: `profile()`, `strict()` and the count of host fallbacks."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias, TypeVar

from npsparse._core import active_profiles

_T = TypeVar("_T")
_strict = ContextVar("npsparse_strict", default=False)


class HostFallbackError(RuntimeError):
    """Work on an Ascend array had no kernel, and `strict()` forbade doing it on the host."""


class KernelCounts(NamedTuple):
    """What a simulator counted in one launch. These are counts, never times."""

    #: Bytes of global memory that the copy engines read and wrote.
    copy_bytes: int
    #: The same for scalar code and SIMT threads.
    scalar_bytes: int
    #: A core's work is the bytes that it read and wrote, in global memory and on chip.
    busiest_core_work: int
    mean_core_work: float


_CountSource: TypeAlias = Callable[[], tuple[int, int, int, float]] | None


@dataclass(frozen=True)
class KernelRun:
    """One launch of a kernel."""

    name: str
    device: str
    _source: _CountSource = field(default=None, repr=False, compare=False)

    @property
    def counts(self) -> KernelCounts | None:
        """The launch's counts on a simulator; None elsewhere, or if it had nothing to do."""
        return None if self._source is None else KernelCounts(*self._source())


@dataclass
class Profile:
    """The kernels, host fallbacks, transfers and waits of a `profile()` block."""

    kernels: list[KernelRun] = field(default_factory=list)
    fallbacks: list[str] = field(default_factory=list)
    bytes_to_host: int = 0
    bytes_to_device: int = 0
    syncs: int = 0

    def _record(
        self, device: str, kernels: list[tuple[str, _CountSource]], down: int, up: int, syncs: int
    ) -> None:
        self.kernels += [KernelRun(name, device, source) for name, source in kernels]
        self.bytes_to_host += down
        self.bytes_to_device += up
        self.syncs += syncs

    def _count_totals(self) -> dict[tuple[str, str], list[float]]:
        launches: dict[tuple[str, str], list[KernelCounts]] = {}
        for kernel in self.kernels:
            if (counts := kernel.counts) is not None:
                launches.setdefault((kernel.name, kernel.device), []).append(counts)
        return {key: list(map(sum, zip(*rows, strict=True))) for key, rows in launches.items()}

    def __str__(self) -> str:
        runs = Counter((kernel.name, kernel.device) for kernel in self.kernels)
        runs.update((name, "host fallback") for name in self.fallbacks)
        width = max([len("kernel"), *(len(name) for name, _ in runs)])
        totals = self._count_totals()
        titles = ["copy bytes", "scalar bytes", "busiest core", "mean core"] if totals else []
        lines = [
            f"{'kernel':<{width}}  {'device':<13}  calls" + "".join(f"{t:>15}" for t in titles)
        ]
        for (name, where), n in runs.items():
            counts = "".join(f"{total:>15,.0f}" for total in totals.get((name, where), ()))
            lines.append(f"{name:<{width}}  {where:<13}  {n:>5}{counts}")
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
