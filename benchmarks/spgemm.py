"""Time A @ B on cpu beside SciPy, MKL, GraphBLAS and the floor that memory sets.

A file gives `A @ A`, or `A @ A.T` if A is rectangular, in its own dtype. The floor is the time to
read both operands and write the result once. Peers are called as their users call them, so SciPy's
and MKL's results are unsorted and GraphBLAS may put its sorting off; ours are sorted. MKL has no
integer product and gets float64.
"""

import sys
from operator import matmul
from pathlib import Path
from typing import Any, NamedTuple

from harness import Report, add_file_arguments, make_parser, measure_peer, peak_bytes, select
from peers import Peer, floors, installed_peers

import npsparse
from npsparse._cli.bench import inputs
from npsparse._cli.bench.checks import is_product
from npsparse._cli.bench.timing import (
    Table,
    Timing,
    measure,
    milliseconds,
    with_npsparse,
    with_scipy,
)

OURS, SCIPY = "npsparse", "SciPy"


class Figures(NamedTuple):
    times: dict[str, Timing]
    peaks: dict[str, int]
    result_bytes: int
    floor: float

    def speed_up(self, library: str, over: str = SCIPY) -> float:
        return self.times[over].median / self.times[library].median

    def lead(self) -> float:
        """Return our speed-up over the fastest other library."""
        return min(self.speed_up(OURS, other) for other in self.times if other != OURS)


def run_input(name: str, a: Any, b: Any, peers: dict[str, Peer], seconds: float) -> Figures:
    contenders = {OURS: with_npsparse(matmul, a, b), SCIPY: with_scipy(matmul, a, b)}
    product = contenders[OURS].result().get(copy=False)
    if not (product.has_canonical_format and is_product(product, a, b)):
        raise SystemExit(f"our product differs from SciPy's for {name}")
    result_bytes = product.indptr.nbytes + product.indices.nbytes + product.data.nbytes
    del product
    times = {library: measure(contender, seconds) for library, contender in contenders.items()}
    floor = min(measure(way, seconds / 4).median for way in floors(a, b, result_bytes))
    peaks = {library: peak_bytes(contender) for library, contender in contenders.items()}
    for library, peer in peers.items():
        contender = peer.product(a, b)
        theirs = peer.to_scipy(contender.result())
        if not is_product(theirs, a.astype(theirs.dtype), b.astype(theirs.dtype)):
            raise SystemExit(f"{library}'s product differs from SciPy's for {name}")
        del theirs
        peaks[library] = peak_bytes(contender)
        times[library] = measure_peer(contender, seconds)
    return Figures(times, peaks, result_bytes, floor)


def report_details(report: Report, results: dict[str, Figures], libraries: list[str]) -> None:
    report.write("", "90th percentile in ms, and peak memory above the operands in MB:", "")
    headings = [f"{library} {figure}" for figure in ("p90", "MB") for library in libraries]
    table = Table("input", *headings, "result MB", write=report.write)
    for name, figures in results.items():
        p90s = [milliseconds(figures.times[library].p90) for library in libraries]
        sizes = [*(figures.peaks[library] for library in libraries), figures.result_bytes]
        table.add(name, *p90s, *(f"{size / 1e6:.1f}" for size in sizes))


def report_targets(report: Report, results: dict[str, Figures], with_peers: bool) -> None:
    report.write("")
    speed_ups = [figures.speed_up(OURS) for figures in results.values()]
    if npsparse.get_num_threads() == 1:
        report.target("Lowest speed-up over SciPy with one thread", min(speed_ups), 0.9)
    else:
        report.mean_target("Speed-up over SciPy", speed_ups, 5.0)
        report.target("Lowest speed-up over SciPy", min(speed_ups), 1.5)
        if with_peers:
            leads = (figures.lead() for figures in results.values())
            report.mean_target("Speed-up over the fastest peer", leads, 1.75)
    if largest := results.get("P-03"):
        share = largest.peaks[OURS] / largest.result_bytes
        report.target("Peak memory of P-03 over the size of its result", share, most=1.25)
        if npsparse.get_num_threads() > 1:
            over_floor = largest.times[OURS].median / largest.floor
            report.target("Time of P-03 over its floor", over_floor, most=2.5)


def draw_chart(path: Path, results: dict[str, Figures], libraries: list[str], machine: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes = figure.subplots()
    shown = [library for library in libraries if library != SCIPY]
    width = 0.8 / len(shown)
    for k, library in enumerate(shown):
        places = [i - 0.4 + (k + 0.5) * width for i in range(len(results))]
        heights = [figures.speed_up(library) for figures in results.values()]
        axes.bar(places, heights, width, label=library)
    axes.axhline(1, color="black", linewidth=1, label=SCIPY)
    axes.set_xticks(range(len(results)), list(results), rotation=40, ha="right")
    axes.set(ylabel="speed-up over SciPy", title=f"Sparse @ sparse ({machine})")
    axes.legend()
    figure.savefig(path)


def main() -> int:
    parser = make_parser(__doc__)
    add_file_arguments(parser)
    parser.add_argument("--dtype", help="convert every input to this; default: each one's own")
    parser.add_argument("--scale", type=float, default=1, help="size of the generated inputs")
    parser.add_argument("--no-peers", action="store_true", help="compare with SciPy alone")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw an SVG or PNG chart")
    options = parser.parse_args()
    candidates = inputs.REFERENCE_CASES | inputs.generated(options.scale)
    chosen = select(candidates | inputs.from_files(options.files), options.only)
    peers = {} if options.no_peers else installed_peers()
    libraries = [OURS, SCIPY, *peers]

    report = Report("Median time of A @ B in ms")
    headings = "input", "dtype", "products", *libraries, "floor", "vs SciPy", "vs fastest"
    table = Table(*headings, write=report.write)
    results = {}
    for name, make in chosen.items():
        a, b = make()
        if options.dtype and a.dtype.kind != "c":
            a, b = a.astype(options.dtype), b.astype(options.dtype)
        results[name] = figures = run_input(name, a, b, peers, options.seconds)
        medians = [*(figures.times[library].median for library in libraries), figures.floor]
        ratios = f"{figures.speed_up(OURS):.2f}", f"{figures.lead():.2f}"
        terms = f"{inputs.count_terms(a, b):,}"
        table.add(name, str(a.dtype), terms, *map(milliseconds, medians), *ratios)
        for library in libraries[1:]:
            report.compare(name, library, figures.speed_up(OURS, library))
    report.headline("Sparse @ sparse", SCIPY, (each.speed_up(OURS) for each in results.values()))
    report_details(report, results, libraries)
    report_targets(report, results, bool(peers))
    if options.chart:
        draw_chart(options.chart, results, libraries, report.machine)
    return report.finish(options.output)


if __name__ == "__main__":
    sys.exit(main())
