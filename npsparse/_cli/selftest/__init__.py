"""`npsparse selftest`: every kernel against NumPy, on one device.

Each public module here is a family of functions `check_*(device, rng)`, which raise when a result
is wrong.
"""

import argparse
from collections.abc import Iterable, Iterator
from contextlib import closing
from textwrap import indent
from typing import TextIO

from npsparse._cli.installation import describe_installation
from npsparse._cli.selftest._checks import Result, describe, families, run_check
from npsparse._cli.selftest._worker import Worker


def _seconds(text: str) -> float:
    if not 0 < float(text) <= 86400:
        raise argparse.ArgumentTypeError(f"expected seconds, above 0 and up to 86400; got {text}")
    return float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", metavar="NAME", help="default: the current device")
    parser.add_argument(
        "--report",
        metavar="FILE",
        help="run each family of kernels in its own process, and write versions, results and times",
    )
    parser.add_argument(
        "--time-limit",
        metavar="SECONDS",
        type=_seconds,
        default=300.0,
        help="with --report, for each check (default: %(default)g)",
    )


def _run_here(device: str | None) -> Iterator[Result]:
    print(f"selftest on {describe(device)}")
    for checks in families():
        for check in checks:
            yield run_check(check, device)


def _run_apart(device: str | None, limit: float, report: TextIO) -> Iterator[Result]:
    """Write each title before its check runs, so that a report that is cut short names it."""

    def write(text: str) -> None:
        print(text, end="", file=report, flush=True)

    write(f"{describe_installation()}\n\n")
    with closing(Worker(device)) as worker:
        write("selftest on ")
        opened = worker.open()
        write(f"{opened.title}\n{opened.details}")
        if not opened.passed:
            raise RuntimeError(opened.details.partition("\n")[0])
        print(f"selftest on {opened.title}")
        for checks in families():
            for check in checks:
                write(f"{check.title:<60}")
                result = worker.run(check, limit)
                write(f"{result.status:<5} {result.seconds:8.3f} s\n")
                write(indent(result.details, "    "))
                yield result
            worker.close()


def _summarize(results: Iterable[Result]) -> tuple[str, bool]:
    """Print a line for each result as it comes. Return the totals, and whether all passed."""
    kernels: set[str] = set()
    passed = failed = 0
    for result in results:
        reason = "" if result.passed else ": " + result.details.rstrip()
        print(f"{result.status:<5} {result.title}{reason}", flush=True)
        kernels |= result.kernels
        passed += result.passed
        failed += not result.passed
    return f"{len(kernels)} kernels ran\n{passed} passed, {failed} failed", failed == 0


def run(arguments: argparse.Namespace) -> int:
    if arguments.report is None:
        totals, all_passed = _summarize(_run_here(arguments.device))
    else:
        with open(arguments.report, "w", encoding="utf-8", errors="replace") as report:
            results = _run_apart(arguments.device, arguments.time_limit, report)
            totals, all_passed = _summarize(results)
            print(totals, file=report)
    print(totals)
    return 0 if all_passed else 1
