"""Time solvers on cpu beside SciPy's, on the 27-point stencil.

BLAS has its default threads, as for most users, although they compete with ours.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse.linalg
from harness import Report, make_parser, measure_peer, select

import npsparse
from npsparse._cli.bench import inputs
from npsparse._cli.bench.timing import Table, milliseconds, with_npsparse, with_scipy

# Each call gets a linalg module, the matrix and a vector. A loose `tol` keeps ARPACK's runs short.
SOLVERS: dict[str, Callable[..., Any]] = {
    "cg": lambda linalg, A, b: linalg.cg(A, b, rtol=1e-8)[0],
    "bicgstab": lambda linalg, A, b: linalg.bicgstab(A, b, rtol=1e-8)[0],
    "gmres": lambda linalg, A, b: linalg.gmres(A, b, maxiter=3)[0],
    "lsqr": lambda linalg, A, b: linalg.lsqr(A, b, iter_lim=50)[0],
    "minres": lambda linalg, A, b: linalg.minres(A, b, rtol=1e-10)[0],
    "lsmr": lambda linalg, A, b: linalg.lsmr(A, b, maxiter=50)[0],
    "expm_multiply": lambda linalg, A, b: linalg.expm_multiply(A, b),
    "eigsh": lambda linalg, A, b: linalg.eigsh(A, 3, v0=b, tol=1e-4)[0],
    "svds": lambda linalg, A, b: linalg.svds(A, 3, v0=b, tol=3e-2)[1],
}
TARGETS = {"cg": 1.6, "eigsh": 1.2, "svds": 1.2}


def poisson(side: int) -> Any:
    matrix = inputs.stencil(side)
    matrix.data[:] = -1
    matrix.setdiag(26)
    return matrix


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--side", type=int, default=63, help="points along each edge of the cube")
    options = parser.parse_args()
    A = poisson(options.side)
    b = np.random.default_rng(0).standard_normal(A.shape[0])

    report = Report(f"Median time of solvers for {len(b):,} unknowns in ms")
    table = Table("solver", "npsparse", "SciPy", "vs SciPy", write=report.write)
    ratios = {}
    for name, solve in select(SOLVERS, options.only).items():
        contenders = (
            with_npsparse(partial(solve, npsparse.linalg), A, b),
            with_scipy(partial(solve, scipy.sparse.linalg), A, b),
        )
        got, want = (contender.result() for contender in contenders)
        if np.linalg.norm(got - want) > 1e-4 * np.linalg.norm(want):
            raise SystemExit(f"{name} differs from SciPy's")
        ours, theirs = (measure_peer(each, options.seconds).median for each in contenders)
        ratios[name] = theirs / ours
        report.compare(name, "SciPy", ratios[name])
        table.add(name, milliseconds(ours), milliseconds(theirs), f"{ratios[name]:.2f}")

    report.write("")
    for name, ratio in ratios.items():
        report.target(f"{name} over SciPy", ratio, TARGETS.get(name, 0.95))
    return report.finish(options.output)


if __name__ == "__main__":
    sys.exit(main())
