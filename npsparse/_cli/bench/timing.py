"""Timing whole Python calls, and the tables that report them."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

import npsparse


class Contender(NamedTuple):
    """`run(*prepare())`, of which only `run` is timed."""

    prepare: Callable[[], Sequence[object]]
    run: Callable[..., Any]

    def result(self) -> Any:
        return self.run(*self.prepare())


class Timing(NamedTuple):
    """In seconds."""

    median: float
    p90: float


def fresh_copy(operand: Any) -> Any:
    """Return our form of a SciPy matrix or NumPy array, in new memory on the current device."""
    if isinstance(operand, np.ndarray):
        return npsparse.asarray(operand.copy())
    copy = getattr(npsparse, type(operand).__name__)(operand, copy=True)
    npsparse.synchronize()
    return copy


def with_scipy(run: Callable[..., object], *operands: Any) -> Contender:
    """Return `run` on fresh copies of SciPy and NumPy operands."""
    return Contender(lambda: [operand.copy() for operand in operands], run)


def with_npsparse(run: Callable[..., object], *operands: object) -> Contender:
    """Return `run` on fresh copies, on the current device, of SciPy and NumPy operands."""

    def run_and_wait(*ours: object) -> object:
        result = run(*ours)
        npsparse.synchronize()
        return result

    timed = run if npsparse.get_device() == "cpu" else run_and_wait
    return Contender(lambda: [fresh_copy(operand) for operand in operands], timed)


def _time_once(contender: Contender) -> float:
    operands = contender.prepare()
    start = time.perf_counter()
    result = contender.run(*operands)
    elapsed = time.perf_counter() - start
    del result
    return elapsed


def _summarise(times: list[float]) -> Timing:
    return Timing(statistics.median(times), float(np.percentile(times, 90)))


def measure(contender: Contender, seconds: float = 0.5) -> Timing:
    """Warm up, then repeat for about `seconds`, and at least three times."""
    contender.result()
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < deadline:
        times.append(_time_once(contender))
    return _summarise(times)


def sample(contender: Contender, warm_ups: int, samples: int) -> Timing:
    """Time a fixed number of calls, after some that do not count."""
    return _summarise([_time_once(contender) for _ in range(warm_ups + samples)][warm_ups:])


def milliseconds(seconds: float) -> str:
    return np.format_float_positional(1e3 * seconds, 3, unique=False, fractional=False, trim="-")


class Table:
    """A Markdown table that prints each row as it comes, which shows progress."""

    def __init__(
        self, *headings: str, first_width: int = 20, write: Callable[[str], None] = print
    ) -> None:
        self._widths = [first_width, *(max(len(heading), 11) for heading in headings[1:])]
        self._write = write
        self.add(*headings)
        self.add("-" * first_width, *("-" * (width - 1) + ":" for width in self._widths[1:]))

    def add(self, *cells: str) -> None:
        padded = [cell.rjust(width) for cell, width in zip(cells, self._widths, strict=True)]
        self._write("| " + " | ".join([cells[0].ljust(self._widths[0]), *padded[1:]]) + " |")


def summary(ratios: Iterable[float]) -> str:
    ratios = list(ratios)
    return f"geometric mean {statistics.geometric_mean(ratios):.2f}, lowest {min(ratios):.2f}"
