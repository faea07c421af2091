"""What the benchmarks share: their options, targets and report."""

import argparse
import ctypes
import os
import re
import statistics
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import results
import scipy

from npsparse._cli.bench.timing import Contender, Timing, measure
from npsparse._runtime.cpu import CPU
from npsparse._runtime.devices import set_device

Input = TypeVar("Input")


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seconds", type=float, default=0.5, help="time spent on each figure")
    parser.add_argument("--only", default="", metavar="REGEX", help="keep the inputs that match")
    parser.add_argument("--output", type=Path, metavar="FILE", help="also write the report here")
    return parser


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    folder = os.environ.get("NPSPARSE_MATRICES")
    parser.add_argument(
        "files",
        nargs="*",
        type=Path,
        default=[Path(folder)] if folder else [],
        metavar="FILE",
        help="Matrix Market files or folders of them; default: $NPSPARSE_MATRICES",
    )


def select(candidates: dict[str, Input], only: str) -> dict[str, Input]:
    chosen = {name: make for name, make in candidates.items() if re.search(only, name)}
    if not chosen:
        raise SystemExit(f"no input matches {only!r}; there are: {', '.join(candidates)}")
    return chosen


def size_of(value: Any) -> int:
    """Return the bytes of a csr, csc or coo matrix, of an array, or of a tuple of those."""
    if isinstance(value, tuple):
        return sum(map(size_of, value))
    if not hasattr(value, "format"):
        return 0 if value is None else int(value.nbytes)
    pattern = value.coords if value.format == "coo" else (value.indptr, value.indices)
    return sum(array.nbytes for array in (*pattern, value.data))


class Report:
    """Markdown that is printed as it grows, and the targets that were missed.

    Under run_all.py, `finish` also puts it into the results file.
    """

    def __init__(self, title: str, *, modelled: bool = False) -> None:
        set_device("cpu")
        self.machine = results.describe_machine()
        self._title, self._modelled = title, modelled
        self._headlines: list[results.Headline] = []
        self._comparisons: list[results.Comparison] = []
        self._lines: list[str] = []
        self._missed = False
        self.write(f"{title}: {self.machine}; SciPy {scipy.__version__}.", "")

    def write(self, *lines: str) -> None:
        self._lines += lines
        print(*lines, sep="\n", flush=True)

    def target(self, what: str, value: float, least: float = 0, most: float | None = None) -> None:
        met = value >= least if most is None else value <= most
        goal = f"at least {least}" if most is None else f"at most {most}"
        self._missed |= not met
        shown = value if isinstance(value, int) else f"{value:.2f}"
        self.write(f"- {what}: {shown} (target {goal}{'' if met else ', MISSED'})")

    def mean_target(self, what: str, ratios: Iterable[float], least: float) -> None:
        self.target(f"{what}, geometric mean", statistics.geometric_mean(ratios), least)

    def compare(self, case: str, peer: str, speed_up: float) -> None:
        """Note a peer's time over ours, so that the page can name each case where we are slower."""
        self._comparisons.append(results.Comparison(case, peer, speed_up))

    def headline(self, operation: str, beside: str, speed_ups: Iterable[float]) -> None:
        """Give the README's table a row, with the geometric mean of the speed-ups."""
        mean = statistics.geometric_mean(speed_ups)
        self._headlines.append(results.Headline(operation, beside, mean))

    def finish(self, output: Path | None) -> int:
        """Write the file, and return the exit status: 1 if a target was missed."""
        if output:
            output.write_text("\n".join(self._lines) + "\n")
        lines = [f"{self._title}.", *self._lines[1:]]
        results.record(lines, self._headlines, self._comparisons, modelled=self._modelled)
        return int(self._missed)


def measure_peer(contender: Contender, seconds: float) -> Timing:
    timing = measure(contender, seconds)
    # OpenMP's or BLAS's threads spin for up to 200 ms more, on cores the next contender needs.
    time.sleep(0.25)
    return timing


def _status_bytes(field: str) -> int:
    text = Path("/proc/self/status").read_text()
    return int(text.partition(f"{field}:")[2].split()[0]) * 1024


def peak_bytes(contender: Contender) -> int:
    """Return how far one call raises resident memory, when no freed memory is kept for it."""
    operands = contender.prepare()
    CPU.primitives["release_cached_memory"]()
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = _status_bytes("VmRSS")
    result = contender.run(*operands)
    peak = _status_bytes("VmHWM")
    del result
    return peak - before
