"""What the accelerator took and what it left to SciPy."""

from collections import Counter
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple, TypeAlias


class Outcome(IntEnum):
    """What became of a call. The gates count in this order."""

    ACCELERATED = 0
    SMALL = 1
    DTYPE = 2
    NOT_COVERED = 3
    CHANGED = 4


class Tally(NamedTuple):
    calls: int = 0
    seconds: float = 0.0


Tallies: TypeAlias = dict[tuple[str, Outcome], Tally]


class Record:
    """The calls from its making until `close`, and the seams that failed their check."""

    def __init__(self, totals: Callable[[], Tallies], changed: dict[str, str]) -> None:
        self._totals, self._start, self._changed = totals, totals(), changed

    def _close(self) -> None:
        self._totals = self._totals().copy

    def _tallies(self) -> Tallies:
        tallies = {}
        for key, (calls, seconds) in sorted(self._totals().items()):
            before = self._start.get(key, Tally())
            if calls > before.calls:
                tallies[key] = Tally(calls - before.calls, seconds - before.seconds)
        return tallies

    def _calls(self, accelerated: bool) -> Counter[str]:
        calls: Counter[str] = Counter()
        for (operation, outcome), tally in self._tallies().items():
            if (outcome is Outcome.ACCELERATED) == accelerated:
                calls[operation] += tally.calls
        return calls

    @property
    def accelerated(self) -> Counter[str]:
        """The calls that ran our kernels, by operation."""
        return self._calls(True)

    @property
    def left_to_scipy(self) -> Counter[str]:
        """The calls that SciPy computed, by operation."""
        return self._calls(False)

    def __repr__(self) -> str:
        rows = [("operation", "computed by", "calls", "seconds")]
        for (operation, outcome), (calls, seconds) in self._tallies().items():
            reason = outcome.name.lower().replace("_", " ")
            who = "npsparse" if outcome is Outcome.ACCELERATED else f"SciPy ({reason})"
            rows.append((operation, who, f"{calls:,}", f"{seconds:.3f}"))
        a, b, c, d = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = [f"{w:<{a}}  {x:<{b}}  {y:>{c}}  {z:>{d}}" for w, x, y, z in rows]
        if len(lines) == 1:
            lines = ["npsparse saw no call that it can accelerate"]
        for place, operation in self._changed.items():
            lines.append(f"{operation} is left to SciPy, which has changed {place}")
        return "\n".join(lines)
