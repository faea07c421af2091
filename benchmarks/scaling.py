"""Show how time and memory per unit of work grow on cpu when the entries grow tenfold."""

import sys
from collections.abc import Iterator
from operator import matmul
from typing import Any

import numpy as np
from dense_products import OPERATIONS as DENSE_PRODUCTS
from dense_products import large_matrices
from harness import Report, make_parser, peak_bytes, select
from operators import OPERATIONS, on_both

from npsparse._cli.bench import inputs
from npsparse._cli.bench.timing import Table, measure

MOST_GROWTH = 1.5
# A smaller peak is lost in what malloc and the pages round off.
LEAST_PEAK = 4 << 20

# A name, the units of work, the call and its operands.
Case = tuple[str, int, Any, tuple[Any, ...]]


def cases(scale: float, only: str) -> Iterator[Case]:
    squared, large = inputs.generated(scale), large_matrices(scale)
    chosen = select(squared | large, only)
    for kind in filter(chosen.__contains__, squared):
        a, b = squared[kind]()
        yield f"{kind}, A @ B", inputs.count_terms(a, b), matmul, (a, b)
    for kind in filter(chosen.__contains__, large):
        a = large[kind]()[0]
        for name in ("A @ x", "A.T @ x", "A @ X, 16 columns"):
            transposed, width, _ = DENSE_PRODUCTS[name]
            x = np.ones((a.shape[0], *width))
            yield f"{kind}, {name}", a.nnz, matmul, (a.T if transposed else a, x)
        for name, (operands, run, _) in OPERATIONS.items():
            # Its operand is a corner of one size, whatever the matrix.
            if name != "toarray":
                yield f"{kind}, {name}", a.nnz, run, operands(a)


def costs(scale: float, only: str, seconds: float) -> dict[str, np.ndarray]:
    """Return each case's time and peak memory per unit of work: ours, then SciPy's."""
    found = {}
    for name, work, run, operands in cases(scale, only):
        figures = [
            (measure(contender, seconds).median, max(peak_bytes(contender), LEAST_PEAK))
            for contender in on_both(run, *operands)
        ]
        found[name] = np.array(figures) / work
        print(f"measured {name} at scale {scale:g}", file=sys.stderr)
    return found


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--scale", type=float, default=1, help="size of the smaller matrices")
    options = parser.parse_args()
    report = Report("Growth per unit of work at ten times the entries")
    small, large = (costs(k * options.scale, options.only, options.seconds) for k in (1, 10))

    headings = "input", "time", "memory", "SciPy time", "SciPy memory"
    table = Table(*headings, first_width=32, write=report.write)
    shares = []
    for name in small:
        ours, theirs = growth = large[name] / small[name]
        table.add(name, *(f"{figure:.2f}" for figure in growth.ravel()))
        shares.append(ours / np.maximum(theirs, MOST_GROWTH))

    report.write("")
    for what, share in zip(("time", "memory"), np.max(shares, axis=0), strict=True):
        report.target(f"Highest growth of {what}, over {MOST_GROWTH} or SciPy's", share, most=1)
    return report.finish(options.output)


if __name__ == "__main__":
    sys.exit(main())
