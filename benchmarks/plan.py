"""Time SpGEMMPlan.compute on cpu beside the A @ B that it replaces."""

import sys
from operator import matmul

from harness import Report, add_file_arguments, make_parser, select

from npsparse import ops
from npsparse._cli.bench import inputs
from npsparse._cli.bench.checks import is_product
from npsparse._cli.bench.timing import Table, measure, milliseconds, with_npsparse


def main() -> int:
    parser = make_parser(__doc__)
    add_file_arguments(parser)
    options = parser.parse_args()
    chosen = select(inputs.from_files(options.files) or inputs.generated(), options.only)

    report = Report("Median time of a planned product in ms")
    table = Table("input", "A @ B", "planning", "compute", "speed-up", write=report.write)
    ratios = []
    for name, make in chosen.items():
        a, b = make()
        planning = with_npsparse(ops.SpGEMMPlan, a, b)
        compute = with_npsparse(planning.result().compute, a, b)
        if not is_product(compute.result().get(), a, b):
            raise SystemExit(f"the planned product differs from SciPy's for {name}")
        contenders = with_npsparse(matmul, a, b), planning, compute
        times = [measure(contender, options.seconds).median for contender in contenders]
        ratios.append(times[0] / times[2])
        table.add(name, *map(milliseconds, times), f"{ratios[-1]:.2f}")
        report.compare(name, "our own product", ratios[-1])
    report.write("")
    report.mean_target("Speed-up of compute over A @ B", ratios, 1.3)
    return report.finish(options.output)


if __name__ == "__main__":
    sys.exit(main())
