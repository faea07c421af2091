"""`npsparse bench`: A @ B, checked against SciPy and timed beside it."""

import argparse
from operator import matmul
from pathlib import Path

import scipy

from npsparse._cli.bench import inputs
from npsparse._cli.bench.checks import is_product
from npsparse._cli.bench.published import compare_with_a100
from npsparse._cli.bench.timing import (
    Table,
    measure,
    milliseconds,
    summary,
    with_npsparse,
    with_scipy,
)
from npsparse._runtime.devices import current_device


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="a Matrix Market file or a folder of them, for A @ A (A @ A.T if A is rectangular); "
        "default: built-in inputs",
    )


def _built_in(simulated: bool) -> inputs.Inputs:
    first, second, _ = inputs.REFERENCE_CASES.items()
    if simulated:
        return dict([first]) | inputs.generated(scale=0.003)
    return dict([first, second]) | inputs.generated()


def run(arguments: argparse.Namespace) -> int:
    """Print the table, and return the exit status: 1 if a product was wrong."""
    device = current_device()
    simulated = device.name.startswith("sim")
    chosen = inputs.from_files(arguments.files) if arguments.files else _built_in(simulated)
    print(f"A @ B on {device.name} ({device.describe()}) and in SciPy {scipy.__version__}")
    if simulated:
        print(
            "A simulator's times say nothing about an NPU's, so results are checked, not timed.\n"
        )
    else:
        print("Median times of whole calls on fresh copies of the operands.\n")

    timed = () if simulated else ("SciPy ms", "npsparse ms", "speed-up")
    headings = "input", "dtype", "products", "result nnz", "check", *timed
    table = Table(*headings, first_width=max(5, *map(len, chosen)))
    ratios, wrong = [], []
    for name, make in chosen.items():
        a, b = make()
        ours = with_npsparse(matmul, a, b)
        product = ours.result().get(copy=False)
        right = product.has_canonical_format and is_product(product, a, b)
        if not right:
            wrong.append(name)
        cells = [str(a.dtype), f"{inputs.count_terms(a, b):,}", f"{product.nnz:,}"]
        cells.append("ok" if right else "WRONG")
        del product
        if timed:
            their_time, our_time = measure(with_scipy(matmul, a, b)).median, measure(ours).median
            ratios.append(their_time / our_time)
            cells += [milliseconds(their_time), milliseconds(our_time), f"{ratios[-1]:.2f}"]
        table.add(name, *cells)
    if ratios:
        print(f"\nSpeed-up over SciPy: {summary(ratios)}")
    if device.name.startswith("npu") and not arguments.files:
        wrong += compare_with_a100()
    if wrong:
        print(f"\nThe product differs from SciPy's for: {', '.join(wrong)}")
    return 1 if wrong else 0
