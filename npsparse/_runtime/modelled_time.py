"""Times from the simulators' timing model, and how a block's steps add up to one."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

#: At the optimistic, typical and pessimistic constants.
Seconds: TypeAlias = tuple[float, float, float]


@dataclass(frozen=True)
class Estimate:
    """A modelled time in seconds, never a measured one.

    `low` and `high` come from the two ends of every assumed constant. For one launch, `bound` names
    the pipe or resource that limits it.
    """

    low: float
    typical: float
    high: float
    bound: str | None = None

    def microseconds(self) -> str:
        """Return the typical figure, with the range in brackets."""
        low, typical, high = (
            f"{1e6 * seconds:,.{int(seconds < 1e-4)}f}"
            for seconds in (self.low, self.typical, self.high)
        )
        return f"{typical} ({low} to {high})"

    def __str__(self) -> str:
        limit = f", bound by {self.bound}" if self.bound else ""
        return f"modelled {self.microseconds()} us{limit}"

    __repr__ = __str__


class Step(NamedTuple):
    """One launch, copy or wait; see `ModelledStep` in src/backend/kernel_counts.h."""

    counts: tuple[int, int, int, float]
    host: Seconds
    start: Seconds
    work: Seconds
    waits: bool
    bound: str
    loads: dict[str, float]


def on_device(steps: list[Step]) -> Estimate:
    """Return the device's time for some launches, and what limits most of it."""
    by_bound: defaultdict[str, float] = defaultdict(float)
    for step in steps:
        by_bound[step.bound] += step.start[1] + step.work[1]
    low, typical, high = (sum(s.start[k] + s.work[k] for s in steps) for k in range(3))
    return Estimate(low, typical, high, max(by_bound, key=by_bound.__getitem__))


def end_to_end(steps: list[tuple[str, Step]]) -> Estimate:
    """Return when the last step ends, if the host queues each on its device as early as it can."""
    return Estimate(_last_end(steps, 0), _last_end(steps, 1), _last_end(steps, 2))


def _last_end(steps: Iterable[tuple[str, Step]], k: int) -> float:
    host = 0.0
    idle_from: defaultdict[str, float] = defaultdict(float)
    for device, step in steps:
        host = (max(host, idle_from[device]) if step.waits else host) + step.host[k]
        idle_from[device] = max(idle_from[device], host) + step.start[k] + step.work[k]
    return max(idle_from.values(), default=0.0)
