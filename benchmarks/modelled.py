"""Modelled times and counts on the simulators, beside the HBM floor and SciPy's time on this host.

Nothing here is measured on a card. A modelled time is that of a whole call whose operands are in
HBM and not in L2, with its launches and waits, and without Python's own time.

Times are in us. Ours are modelled: typical (low to high). `floor` is operands and result at HBM's
peak rate. `x SciPy` is at the typical and the pessimistic constants. `scalar` is the share of
global bytes that scalar code or threads move, `bytes` those moved per byte of operands and result,
and `busiest` the busiest core's work over the mean, in all launches. A `slice` of 1/k was simulated
with all its columns, and each launch's work, but not its start, multiplied by k. That overstates
what grows with the columns or has a fixed latency, and misses an overflow of L2 or a further pass.
"""

import argparse
import json
import statistics
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import results
from harness import Report, size_of
from modelled_cases import (
    DTYPES,
    INPUTS,
    OPERATIONS,
    REFERENCE_CASES,
    TIMED_CG_STEPS,
    Case,
    cases,
)

import npsparse as sp
from npsparse._cli.bench.published import A100_MICROSECONDS
from npsparse._cli.bench.timing import Table, fresh_copy, measure, with_scipy
from npsparse._runtime.modelled_time import Estimate, Step, end_to_end, on_device
from npsparse._runtime.profile import Profile

#: The vendor's peak rates, in bytes a second.
HBM_RATES = {"910b": 1.8e12, "950": 1.6e12}
WITH_RANDOM_LOADS = ("spmv", "spmv-T", "cg")


class OnHost(NamedTuple):
    seconds: float
    bytes: int  # of the operands and the result


class HostTimes:
    """SciPy's times, measured when first needed, and kept in a file if one is named."""

    def __init__(self, file: Path | None, entries: int) -> None:
        self._file, self._entries = file, entries
        self._known = json.loads(file.read_text()) if file and file.exists() else {}

    def of(self, case: Case) -> OnHost:
        size = "" if case.operation in REFERENCE_CASES else self._entries
        key = f"{case.operation} {case.input} {case.dtype} {size}"
        if key not in self._known:
            self._known[key] = self._measure(case)
            if self._file:
                self._file.write_text(json.dumps(self._known, indent=0))
        return OnHost(*self._known[key])

    @staticmethod
    def _measure(case: Case) -> OnHost:
        operands = case.operands(1)
        is_half = case.dtype == "float16"
        wide = [x.astype(np.float32) for x in operands] if is_half else operands
        contender = with_scipy(case.on_host, *wide)
        seconds = measure(contender, 0.05).median / (
            TIMED_CG_STEPS if case.operation == "cg" else 1
        )
        # A call that works in place has its first operand for a result.
        result = contender.result()
        written = size_of(operands[0] if result is None else result) // (1 + is_half)
        return OnHost(seconds, sum(map(size_of, operands)) + written)


def scaled(step: Step, factor: float) -> Step:
    low, typical, high = (factor * seconds for seconds in step.work)
    loads = {name: s * (1 if name == "launch" else factor) for name, s in step.loads.items()}
    outgrows_launch = step.bound == "launch" and typical > step.start[1]
    bound = max(loads.keys() - {"launch"}, key=loads.__getitem__) if outgrows_launch else step.bound
    return step._replace(work=(low, typical, high), loads=loads, bound=bound)


class Outcome(NamedTuple):
    estimate: Estimate
    kernels: dict[str, list[Step]]
    waits: int
    scalar_share: float
    moved: float
    imbalance: float


def summarise(record: Profile, factor: float) -> Outcome:
    launches = record._launches()
    counts = (step.counts for steps in launches.values() for step in steps)
    copied, scalar, busiest, mean = map(sum, zip(*counts, strict=True))
    return Outcome(
        end_to_end([(device, scaled(step, factor)) for device, step in record._steps()]),
        {name: [scaled(s, factor) for s in steps] for (name, _), steps in launches.items()},
        record.syncs,
        scalar / (copied + scalar),
        factor * (copied + scalar),
        busiest / mean,
    )


def simulate(case: Case, chip: str, part: int) -> Outcome:
    with sp.use_device(f"sim:{chip}"), sp.strict():
        record = case.profile(*map(fresh_copy, case.operands(part)))
        sp.synchronize()
    return summarise(record, case.scale(part) if case.scale and part > 1 else 1)


def speed_over_a100(case: Case, outcome: Outcome) -> float:
    return 1e-6 * A100_MICROSECONDS[case.operation]["float32"] / outcome.estimate.typical


def missed_targets(case: Case, chip: str, outcome: Outcome, host: OnHost) -> list[str]:
    time, is_910b = outcome.estimate, chip == "910b"
    is_reference = case.operation in REFERENCE_CASES
    if case.operation == "triangular":  # its levels, not its size, set its time
        return []
    if case.dtype == "float64":
        return ["SciPy"] if is_910b and not is_reference and time.typical > host.seconds else []
    is_slow = 10 * time.typical > host.seconds or 3 * time.high > host.seconds
    most_scalar = 0.35 if case.operation in WITH_RANDOM_LOADS else 0.1
    missed = {
        "A100": is_910b and is_reference and speed_over_a100(case, outcome) < 0.25,
        "SciPy": is_910b and not is_reference and is_slow,
        "scalar": is_910b and outcome.scalar_share > most_scalar,
        "bytes": outcome.moved > 10 * host.bytes,
        "busiest": outcome.imbalance > 2,
    }
    return [target for target, is_missed in missed.items() if is_missed]


def describe_kernels(outcome: Outcome) -> list[str]:
    """Return a line for each kernel, with how long it keeps each resource busy."""
    lines = []
    for name, steps in outcome.kernels.items():
        time = on_device(steps)
        loads: Counter[str] = Counter()
        for step in steps:
            loads.update(step.loads)
        busy = [
            f"{what} {1e6 * s:,.0f}" for what, s in loads.most_common() if s > time.typical / 20
        ]
        copied, scalar, busiest, mean = map(sum, zip(*(s.counts for s in steps), strict=True))
        lines.append(
            f"    {name} x{len(steps)}: {time}; busy: {', '.join(busy)}; as simulated: "
            f"{copied:,} bytes copied, {scalar:,} scalar, busiest {busiest / (mean or 1):.2f}"
        )
    return lines


def report_chip(
    report: Report,
    chip: str,
    chosen: list[Case],
    host_times: HostTimes,
    options: argparse.Namespace,
) -> None:
    # In the manual, a measured time never shares a table with modelled ones.
    shows_host = not results.section_being_recorded()
    headings = (
        *("slice", "modelled us (low to high)".rjust(32), "bound", "launch/wait", "floor"),
        *["SciPy"] * shows_host,
        *("x SciPy".rjust(14), "scalar", "bytes", "busiest", "missed"),
    )
    table = Table(f"sim:{chip}", *headings, first_width=31, write=report.write)
    speeds, misses = {}, 0
    for case in chosen:
        host = host_times.of(case)
        part = (options.slice or case.usual_part) if case.scale else 1
        outcome = simulate(case, chip, part)
        time = outcome.estimate
        launches = [step for steps in outcome.kernels.values() for step in steps]
        missed = missed_targets(case, chip, outcome, host)
        misses += bool(missed)
        table.add(
            " ".join(filter(None, [case.operation, case.input, case.dtype])),
            f"1/{part}" if part > 1 else "whole",
            time.microseconds(),
            str(on_device(launches).bound),
            f"{len(launches)}/{outcome.waits}",
            f"{1e6 * host.bytes / HBM_RATES[chip]:,.1f}",
            *[f"{1e6 * host.seconds:,.0f}"] * shows_host,
            f"{host.seconds / time.typical:.2f}, {host.seconds / time.high:.2f}",
            f"{outcome.scalar_share:.0%}",
            f"{outcome.moved / host.bytes:.1f}",
            f"{outcome.imbalance:.2f}",
            " ".join(missed),
        )
        if options.kernels:
            report.write(*describe_kernels(outcome))
        if case.operation in REFERENCE_CASES and case.dtype == "float32":
            speeds[case.operation] = speed_over_a100(case, outcome)
    report.write("")
    for name, speed in speeds.items():
        report.write(f"- {name}, modelled speed over an A100's published one: {speed:.2f}")
    if chip == "910b" and len(speeds) == len(REFERENCE_CASES):
        report.target("Their mean", statistics.mean(speeds.values()), least=0.5)
    report.target("Cases that miss a target", misses, most=0)
    report.write("")


def positive(text: str) -> int:
    if (number := int(float(text))) < 1:
        raise ValueError(text)
    return number


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    choices = {"chip": list(HBM_RATES), "operation": OPERATIONS, "input": INPUTS, "dtype": DTYPES}
    for name, known in choices.items():
        parser.add_argument(f"--{name}", nargs="+", choices=known, default=known)
    add = parser.add_argument
    add("--entries", type=positive, default=3_000_000, help="of each matrix; default: 3e6")
    add("--slice", type=positive, metavar="K", help="simulate 1/K of the rows, and scale up")
    add("--kernels", action="store_true", help="list each case's kernels")
    add("--scipy-times", type=Path, metavar="FILE", help="reuse SciPy's times, and add new ones")
    add("--scipy-only", action="store_true", help="only fill that file")
    add("--output", type=Path, metavar="FILE", help="also write the report here")
    options = parser.parse_args()
    if options.entries < 1000 * (options.slice or 1):
        parser.error("a slice needs at least 1,000 entries")
    return options


def main() -> int:
    options = parse_options()
    chosen = [
        case
        for dtype in options.dtype
        for operation in options.operation
        for case in cases(operation, options.input, dtype, options.entries)
    ]
    if not chosen:
        raise SystemExit("none of those operations takes those inputs and dtypes")
    host_times = HostTimes(options.scipy_times, options.entries)
    if options.scipy_only:
        for case in chosen:
            host_times.of(case)
        return 0
    if missing := [chip for chip in options.chip if f"sim:{chip}" not in sp.devices()]:
        raise SystemExit(f"sim:{missing[0]} is not built; install with -Csetup-args=-Dsim=true")

    title = f"Modelled times at {options.entries:,} entries; none is from a card"
    report = Report(title, modelled=True)
    print(__doc__)
    for chip in options.chip:
        report_chip(report, chip, chosen, host_times, options)
    return report.finish(options.output)


if __name__ == "__main__":
    sys.exit(main())
