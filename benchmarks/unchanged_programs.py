"""Four SciPy programs under `python` and under `npsparse run`, with the default BLAS threads.

Each is in benchmarks/programs/, and times its own work, without imports or making its input. The
two sides take turns, each keeps its median, and their results must agree to five digits. Part of
the gain is that `npsparse run` makes OpenBLAS's idle threads sleep sooner.
"""

import math
import statistics
import subprocess
import sys
from pathlib import Path

from harness import Report, make_parser, select

from npsparse._cli.bench.timing import Table

FOLDER = Path(__file__).with_name("programs")
PROGRAMS = {
    "Matching names by TF-IDF": "name_matching.py",
    "Text models in scikit-learn": "text_models.py",
    "Finite elements with PyAMG": "finite_elements.py",
    "Many small linear programmes": "battery_dispatch.py",
}


def printed_by(*command: str) -> dict[str, float]:
    # From the checkout's root, `-m npsparse` would find the unbuilt sources.
    done = subprocess.run(
        [sys.executable, *command],
        cwd=Path(__file__).parent,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    pairs = (line.split(": ") for line in done.stdout.splitlines())
    return {name: float(value) for name, value in pairs}


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--scale", default="1", help="of each program's input")
    options = parser.parse_args()
    report = Report("Median time of each program")
    headings = "Program", "`python`, s", "`npsparse run`, s", "Speed-up"
    table, ratios = Table(*headings, first_width=30, write=report.write), []
    for name, file in select(PROGRAMS, options.only).items():
        program, plain_times, our_times = (str(FOLDER / file), "--scale", options.scale), [], []
        for _ in range(options.turns):
            plain, ours = printed_by(*program), printed_by("-m", "npsparse", "run", *program)
            plain_times.append(plain.pop("seconds"))
            our_times.append(ours.pop("seconds"))
            if not all(math.isclose(ours[key], plain[key], rel_tol=1e-5) for key in plain):
                raise SystemExit(f"{file} printed {ours} with the accelerator, and {plain} without")
        before, after = statistics.median(plain_times), statistics.median(our_times)
        ratios.append(before / after)
        report.compare(name, "SciPy", ratios[-1])
        table.add(name, f"{before:.2f}", f"{after:.2f}", f"{ratios[-1]:.2f}")
    report.write("")
    report.mean_target("Speed-up", ratios, 1.4)
    report.target("Lowest speed-up", min(ratios), least=0.95)
    return report.finish(options.output)


if __name__ == "__main__":
    sys.exit(main())
