"""On an NPU: the reference cases, beside the times that have been published for an A100."""

import statistics
from operator import matmul

from scipy.sparse import csr_matrix

import npsparse
from npsparse._cli.bench.checks import is_product
from npsparse._cli.bench.inputs import REFERENCE_CASES
from npsparse._cli.bench.timing import Contender, Table, fresh_copy, sample, with_npsparse

WARM_UPS = 10
SAMPLES = 30

#: Published times of cuSPARSE's kernels on an NVIDIA A100, in microseconds.
A100_MICROSECONDS = {
    "P-01": {"float32": 289},
    "P-02": {"float16": 1127, "bfloat16": 1134, "float32": 1121},
    "P-03": {"float16": 6885, "bfloat16": 6877, "float32": 6858, "complex64": 8060},
}


def _product_in(dtype: str, a: csr_matrix, b: csr_matrix) -> Contender:
    ours = [fresh_copy(m).astype(dtype) for m in (a, b)]

    def prepare() -> list[object]:
        copies = [matrix.copy() for matrix in ours]
        npsparse.synchronize()
        return copies

    return Contender(prepare, with_npsparse(matmul).run)


def compare_with_a100() -> list[str]:
    """Print the table for the current device, and return the cases whose product was wrong."""
    print(
        f"\nThe reference cases: {SAMPLES} samples after {WARM_UPS} warm-ups. Ours are whole calls,"
        " waits included.\nThe A100's are published times of cuSPARSE's kernels, not measured here."
        "\n"
    )
    headings = "input", "dtype", "check", "median µs", "p90 µs", "A100 µs (published)", "speed/A100"
    table = Table(*headings, first_width=5)
    speeds, wrong = [], []
    for name, times in A100_MICROSECONDS.items():
        a, b = REFERENCE_CASES[name]()
        for dtype, published in times.items():
            ours = _product_in(dtype, a, b)
            right = is_product(ours.result().get(copy=False), a, b)
            if not right:
                wrong.append(f"{name} in {dtype}")
            median, p90 = (1e6 * seconds for seconds in sample(ours, WARM_UPS, SAMPLES))
            speeds.append(published / median)
            figures = f"{median:,.0f}", f"{p90:,.0f}", f"{published:,}", f"{speeds[-1]:.2f}"
            table.add(name, dtype, "ok" if right else "WRONG", *figures)
    print(f"\nSpeed over the A100's: mean {statistics.mean(speeds):.2f}, lowest {min(speeds):.2f}")
    return wrong
