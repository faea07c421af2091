"""Six programs from benchmarks/workloads, each run with npsparse and with scipy.sparse.

The two libraries take three turns, and a time is the median. It is of one whole run after a small
one, with NumPy's share, the copying of sparse results to SciPy's classes, and the default BLAS
threads. The results must agree.
"""

import argparse
import runpy
import statistics
import sys
import time
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import scipy.sparse
from harness import Report, select

import npsparse

TURNS = 3


def timed_run(path: Path, sp: ModuleType, scale: int) -> tuple[float, dict[str, Any]]:
    run = runpy.run_path(str(path))["run"]
    run(sp, 1)
    start = time.perf_counter()
    results = {name: npsparse.asnumpy(value) for name, value in run(sp, scale).items()}
    return time.perf_counter() - start, results


def agree(ours: Any, theirs: Any) -> bool:
    if (type(ours), ours.shape, ours.dtype) != (type(theirs), theirs.shape, theirs.dtype):
        return False
    if theirs.dtype.kind not in "fc":
        return bool((ours != theirs).sum() == 0)
    tolerance = 1e-3 if np.finfo(theirs.dtype).bits == 32 else 1e-8
    return bool(abs(ours - theirs).max() <= tolerance * abs(theirs).max())


def turn(path: Path, scale: int) -> tuple[float, float]:
    ours, got = timed_run(path, npsparse, scale)
    theirs, wanted = timed_run(path, scipy.sparse, scale)
    if wrong := [key for key in wanted if not agree(got[key], wanted[key])]:
        raise SystemExit(f"{path.stem} differs from SciPy in {', '.join(wrong)}")
    return ours, theirs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=100, help="the size of the inputs")
    parser.add_argument("--only", default="", metavar="REGEX", help="keep the programs that match")
    options = parser.parse_args()
    paths = sorted((Path(__file__).parent / "workloads").glob("*.py"))
    report = Report(f"Whole programs at scale {options.scale}, in seconds")
    report.write("| Program | npsparse | SciPy | Speed-up |", "|---|---:|---:|---:|")
    speed_ups = []
    for name, path in select({path.stem: path for path in paths}, options.only).items():
        turns = [turn(path, options.scale) for _ in range(TURNS)]
        ours, theirs = map(statistics.median, zip(*turns, strict=True))
        speed_ups.append(theirs / ours)
        report.compare(name, "SciPy", speed_ups[-1])
        report.write(f"| {name} | {ours:.2f} | {theirs:.2f} | {speed_ups[-1]:.2f} |")
    report.write("")
    report.mean_target("Speed-up", speed_ups, 2.5)
    report.target("Lowest speed-up", min(speed_ups), 1.0)
    report.headline("Six whole programs", "SciPy", speed_ups)
    return report.finish(None)


if __name__ == "__main__":
    sys.exit(main())
