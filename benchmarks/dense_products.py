"""Time products with vectors and dense matrices on cpu beside SciPy, and small calls."""

import sys
from collections import defaultdict
from operator import matmul
from typing import Any

import numpy as np
from harness import Report, make_parser, select

import npsparse
from npsparse._cli.bench import inputs
from npsparse._cli.bench.timing import Table, measure, milliseconds, with_npsparse, with_scipy

# Whether A is transposed, the columns of x (none for a vector), and the speed-up aimed at.
OPERATIONS = {
    "A @ x": (False, (), 1.7),
    "A.T @ x": (True, (), 1.3),
    "A @ X, 16 columns": (False, (16,), 3.0),
    "A @ X, 64 columns": (False, (64,), 3.0),
    "A @ X, 128 columns": (False, (128,), 3.0),
    "A.T @ X, 32 columns": (True, (32,), 1.3),
}


def large_matrices(scale: float) -> inputs.Inputs:
    rows = round(300_000 * scale)
    return {
        "mesh": lambda: inputs.squared(inputs.stencil(round((0.4 * rows) ** (1 / 3)))),
        "uniform": lambda: inputs.squared(inputs.uniform(rows, 10)),
        "power law": lambda: inputs.squared(inputs.power_law(rows, 10)),
    }


def check(name: str, got: Any, want: Any) -> None:
    if not np.allclose(npsparse.asnumpy(got), want, rtol=1e4 * np.finfo(want.dtype).eps):
        raise SystemExit(f"{name} differs from SciPy's")


def time_small_calls(report: Report, seconds: float) -> None:
    a = inputs.uniform(200, 10)
    for name, other in ("A @ x", np.ones(200)), ("A @ A", a):
        theirs, ours = (
            measure(side(matmul, a, other), seconds).median for side in (with_scipy, with_npsparse)
        )
        report.target(
            f"{name} at 200 x 200, in {1e6 * ours:.1f} us, over SciPy", theirs / ours, 1.0
        )


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--dtype", default="float64")
    parser.add_argument("--scale", type=float, default=1, help="size of the matrices")
    options = parser.parse_args()

    report = Report(f"Median time of products with a dense {options.dtype} operand in ms")
    table = Table("input", "npsparse", "SciPy", "vs SciPy", first_width=32, write=report.write)
    over_scipy = defaultdict(list)
    for name, make in select(large_matrices(options.scale), options.only).items():
        matrix = make()[0].astype(options.dtype)
        for operation, (transposed, width, _) in OPERATIONS.items():
            a = matrix.T if transposed else matrix
            x = np.random.default_rng(0).random((a.shape[1], *width)).astype(a.dtype)
            contender, want = with_npsparse(matmul, a, x), a @ x
            check(f"{operation} on {name}", contender.result(), want)
            ours = measure(contender, options.seconds).median
            theirs = measure(with_scipy(matmul, a, x), options.seconds).median
            over_scipy[operation].append(theirs / ours)
            times = milliseconds(ours), milliseconds(theirs)
            table.add(f"{name}, {operation}", *times, f"{theirs / ours:.2f}")

    report.write("")
    for operation, ratios in over_scipy.items():
        if npsparse.get_num_threads() == 1:
            report.target(f"{operation} over SciPy with one thread, lowest", min(ratios), 0.9)
        else:
            report.mean_target(f"{operation} over SciPy", ratios, OPERATIONS[operation][2])
    time_small_calls(report, options.seconds)
    return report.finish(options.output)


if __name__ == "__main__":
    sys.exit(main())
