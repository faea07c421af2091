"""What ran where: `profile()`, `strict()` and the count of host fallbacks."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias, TypeVar

from npsparse._core import active_profiles
from npsparse._runtime.modelled_time import Estimate, Step, end_to_end, on_device

_T = TypeVar("_T")
_strict = ContextVar("npsparse_strict", default=False)


class HostFallbackError(RuntimeError):
    """Work on an Ascend array had no kernel, and `strict()` forbade doing it on the host."""


class KernelCounts(NamedTuple):
    """What a simulator counted in one launch. These are counts, never times.

    Attributes
    ----------
    copy_bytes : int
        Bytes of global memory that the copy engines read and wrote.
    scalar_bytes : int
        The same for scalar code and SIMT threads.
    busiest_core_work, mean_core_work : number
        A core's work is the bytes that it read and wrote, in global memory and on chip.
    """

    copy_bytes: int
    scalar_bytes: int
    busiest_core_work: int
    mean_core_work: float


_Source: TypeAlias = Callable[[], Iterable[object]]


def _step(source: _Source) -> Step:
    return Step._make(source())


@dataclass(frozen=True)
class KernelRun:
    """One launch of a kernel, with the kernel's `name` and that of its `device`."""

    name: str
    device: str
    _source: _Source | None = field(default=None, repr=False, compare=False)

    @property
    def counts(self) -> KernelCounts | None:
        """The launch's counts on a simulator; None elsewhere, or if it had nothing to do."""
        return None if self._source is None else KernelCounts(*_step(self._source).counts)

    @property
    def estimate(self) -> Estimate | None:
        """The launch's modelled time on the device; None wherever `counts` is."""
        return None if self._source is None else on_device([_step(self._source)])

    @property
    def bound(self) -> str | None:
        """The pipe or resource that limits the launch in the model; None wherever `counts` is."""
        return None if self._source is None else _step(self._source).bound


@dataclass
class Profile:
    """The kernels, host fallbacks, transfers and waits of a `profile()` block.

    Attributes
    ----------
    kernels : list of KernelRun
        Each launch, in order.
    fallbacks : list of str
        The name of each host fallback.
    bytes_to_host, bytes_to_device : int
        The transfers.
    syncs : int
        How often the host waited for the device.
    """

    kernels: list[KernelRun] = field(default_factory=list)
    fallbacks: list[str] = field(default_factory=list)
    bytes_to_host: int = 0
    bytes_to_device: int = 0
    syncs: int = 0
    # None, and not an empty list, so that the class supplies it to pickles that lack it.
    _sources: list[tuple[str, _Source]] | None = field(default=None, repr=False, compare=False)

    @property
    def estimate(self) -> Estimate | None:
        """The modelled time of the block's launches, transfers and waits; None off a simulator."""
        return None if self._sources is None else end_to_end(self._steps())

    def _record(
        self,
        device: str,
        kernels: list[tuple[str, _Source | None]],
        steps: list[_Source],
        down: int,
        up: int,
        syncs: int,
    ) -> None:
        self.kernels += [KernelRun(name, device, source) for name, source in kernels]
        if device.startswith("sim:"):
            self._sources = self._sources or []
            self._sources += [(device, source) for source in steps]
        self.bytes_to_host += down
        self.bytes_to_device += up
        self.syncs += syncs

    def _steps(self) -> list[tuple[str, Step]]:
        return [(device, _step(source)) for device, source in self._sources or ()]

    def _launches(self) -> dict[tuple[str, str], list[Step]]:
        launches: dict[tuple[str, str], list[Step]] = {}
        for kernel in self.kernels:
            if kernel._source is not None:
                launches.setdefault((kernel.name, kernel.device), []).append(_step(kernel._source))
        return launches

    def __str__(self) -> str:
        runs = Counter((kernel.name, kernel.device) for kernel in self.kernels)
        runs.update((name, "host fallback") for name in self.fallbacks)
        width = max([len("kernel"), *(len(name) for name, _ in runs)])
        launches = self._launches()
        lines = [f"{'kernel':<{width}}  {'device':<13}  calls"]
        if launches:
            titles = ["copy bytes", "scalar bytes", "busiest core", "mean core"]
            lines[0] += "".join(f"{title:>15}" for title in titles) + "  bound    modelled us"
        for (name, where), n in runs.items():
            lines.append(f"{name:<{width}}  {where:<13}  {n:>5}")
            if steps := launches.get((name, where)):
                totals = map(sum, zip(*(step.counts for step in steps), strict=True))
                time = on_device(steps)
                lines[-1] += "".join(f"{total:>15,.0f}" for total in totals)
                lines[-1] += f"  {time.bound:<7}  {time.microseconds()}"
        lines.append(
            f"{self.bytes_to_device:,} bytes to the device, {self.bytes_to_host:,} to the host, "
            f"{self.syncs:,} synchronisations"
        )
        if estimate := self.estimate:
            lines.append(f"{estimate} in all; not a measurement")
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
    """Record what this thread or task does in the block. Printing the record gives a table.

    Blocks may nest, and the outer record includes the inner one's work.

    Yields
    ------
    Profile
        It has `kernels`, `fallbacks`, `bytes_to_host`, `bytes_to_device` and `syncs`, and on a
        simulator `estimate`, a modelled time.

    Examples
    --------
    >>> import npsparse as sp
    >>> A = sp.eye_array(3, format="csr")
    >>> with sp.profile() as record:
    ...     B = A @ A
    >>> len(record.kernels) > 0, record.fallbacks
    (True, [])
    """
    record = Profile()
    with holding(active_profiles, (*active_profiles.get(), record)):
        yield record


@contextmanager
def strict() -> Iterator[None]:
    """Raise `HostFallbackError` in the block wherever Ascend work would run on the host.

    It covers this thread or task. Transfers that you ask for, such as `.get()`, are allowed, and on
    `cpu` nothing is a fallback.

    Raises
    ------
    HostFallbackError
        From the call that has no kernel.

    Examples
    --------
    >>> import npsparse as sp
    >>> A = sp.eye_array(3, format="csr")
    >>> with sp.strict():
    ...     total = (A @ A).sum()
    >>> float(total)
    3.0
    """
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
