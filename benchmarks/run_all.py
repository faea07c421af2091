"""Take the published figures afresh, and rewrite the pages that show them. Use a quiet machine.

Each section is stored as it ends. One that fails keeps its earlier figures, with their date.
"""

import argparse
import contextlib
import os
import re
import subprocess
import sys
import time

import results

#: Each section's title, and the command in benchmarks/ that records it, in the pages' order.
RUNS = {
    "Sparse @ sparse": "spgemm.py --seconds 0.15",
    "Products beside tuned peers": "tuned_peers.py --seconds 0.03 --rounds 6",
    "Planned products": "plan.py --seconds 0.1",
    "Fused products": "fused.py --seconds 0.3",
    "Sorting, conversion and arithmetic": "operators.py --seconds 0.05",
    "Everyday calls": "sweep.py",
    "Whole programs": "whole_programs.py",
    "Solvers": "solvers.py --seconds 0.2 --side 40",
    "Unchanged programs": "unchanged_programs.py --turns 2",
    "Calls under the accelerator": "accelerated_calls.py --seconds 0.05",
    "PyTorch's sparse product": "torch_product.py --seconds 0.3",
    "Graph networks": "graph_training.py",
    "Matrix Market": "matrix_market.py --seconds 0.2 --scale 0.3",
    "Linear": "linear.py --seconds 0.1",
    # A simulator takes one core, and about three seconds a case.
    "910B, float32": "modelled.py --chip 910b --dtype float32 --input uniform mesh power-law",
    "910B, float64": "modelled.py --chip 910b --dtype float64 --input uniform",
    "950, float32": "modelled.py --chip 950 --dtype float32 --input uniform mesh power-law",
}


def run(name: str, limit: float | None) -> None:
    script, *arguments = RUNS[name].split()
    with contextlib.suppress(subprocess.TimeoutExpired):
        subprocess.run(
            [sys.executable, results.ROOT / "benchmarks" / script, *arguments],
            env=os.environ | {results.SECTION_VARIABLE: name},
            timeout=limit,
            check=False,  # a missed target is a figure too
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", metavar="REGEX", help="of the commands; default: all")
    parser.add_argument("--list", action="store_true", help="show them, and when each last ran")
    parser.add_argument("--limit", type=float, metavar="SECONDS", help="for each command")
    options = parser.parse_args()
    chosen = [name for name in RUNS if re.search("|".join(options.only), RUNS[name])]
    if not chosen:
        parser.error("no command matches; --list shows them")
    failed = []
    for name in chosen:
        before = results.load().get(name)
        if options.list:
            print(f"{before['date'] if before else 'never':26}{RUNS[name]}")
            continue
        start = time.monotonic()
        run(name, options.limit)
        print(f"{RUNS[name]} took {time.monotonic() - start:.0f} s\n", flush=True)
        found = results.load()
        if found.get(name) == before:
            failed.append(name)
        results.save({title: found[title] for title in RUNS if title in found})
        results.write_pages()
    for name in failed:
        print(f"{RUNS[name]} recorded nothing", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
