"""Time blas.Linear on cpu, in float16, beside NumPy's float32 product of the same values.

Ours includes widening x and rounding the result; NumPy's operands are float32 already.
`blas.linear` also widens the weight in each call. The speed-up is that of `Linear`.
"""

import itertools
import sys

import numpy as np
from harness import Report, make_parser, select

import npsparse as sp
from npsparse._cli.bench.timing import Table, measure, milliseconds, with_npsparse, with_scipy

ROWS = [1, 128, 1024, 4096]
WEIGHTS = [(512, 512), (1536, 512), (512, 1024)]


def main() -> int:
    options = make_parser(__doc__).parse_args()
    shapes = {f"{m}, {n}, {k}": (m, n, k) for m, (n, k) in itertools.product(ROWS, WEIGHTS)}
    report = Report("Median time of x @ weight.T in ms")
    rng = np.random.default_rng(0)
    table = Table("M, N, K", "NumPy", "Linear", "linear", "speed-up", write=report.write)
    ratios = []
    for name, (m, n, k) in select(shapes, options.only).items():
        x = rng.uniform(-1, 1, (m, k)).astype(np.float16)
        weight = rng.uniform(-1, 1, (n, k)).astype(np.float16)
        contenders = [
            with_scipy(lambda x, w: x @ w.T, x.astype(np.float32), weight.astype(np.float32)),
            with_npsparse(sp.blas.Linear(weight), x),
            with_npsparse(sp.blas.linear, x, weight),
        ]
        want, *results = (sp.asnumpy(contender.result()) for contender in contenders)
        for got in results:
            np.testing.assert_allclose(got, want, rtol=2**-10, atol=2**-10)
        times = [measure(contender, options.seconds).median for contender in contenders]
        table.add(name, *map(milliseconds, times), f"{times[0] / times[1]:.2f}")
        for call, ours in zip(("Linear", "linear"), times[1:], strict=True):
            report.compare(f"{call}, {name}", "NumPy in float32", times[0] / ours)
        if m >= 1024:
            ratios.append(times[1] / times[0])
    if ratios:
        report.write("")
        report.target("Time of Linear over NumPy's for M >= 1024, highest", max(ratios), most=1.25)
    return report.finish(options.output)


if __name__ == "__main__":
    sys.exit(main())
