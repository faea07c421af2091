"""What the simulators count in whole calls, in float32 with int32 indices. Never times."""

import sys
from collections.abc import Callable
from functools import partial
from operator import matmul
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse
from fused_cases import WITH_A_MATRIX, WITH_LINES
from harness import Report, add_file_arguments, make_parser, select, size_of
from modelled_cases import factors, hub

import npsparse as sp
from npsparse._cli.bench import inputs
from npsparse._cli.bench.timing import Contender, Table, with_npsparse
from npsparse._primitives.fused import spmm_reduce

Cases: TypeAlias = dict[str, Callable[[], Contender | None]]

CHIPS = ("sim:950", "sim:910b")
#: Larger products take a simulator too long, and are left out, as are complex ones.
MOST_PRODUCTS = 5_000_000
#: Enough to give every core a few tiles.
FUSED_ENTRIES = 250_000


class Counts(NamedTuple):
    moved: int
    through_copy_engines: float
    moved_per_byte: float  # of the operands and the result
    imbalance: float  # the busiest core's work over the mean core's, in the largest kernel
    whole_imbalance: float  # the same in all launches together
    syncs: int


def count(contender: Contender) -> Counts:
    operands = contender.prepare()
    with sp.strict(), sp.profile() as record:
        result = contender.run(*operands)
    launches = [counts for kernel in record.kernels if (counts := kernel.counts)]
    copied = sum(counts.copy_bytes for counts in launches)
    moved = copied + sum(counts.scalar_bytes for counts in launches)
    largest = max(launches, key=lambda counts: counts.mean_core_work)
    return Counts(
        moved,
        copied / moved,
        moved / sum(map(size_of, [*operands, result])),
        largest.busiest_core_work / largest.mean_core_work,
        sum(c.busiest_core_work for c in launches) / sum(c.mean_core_work for c in launches),
        record.syncs,
    )


def call(run: Callable[..., Any], *operands: Any) -> Contender:
    """Return `run` on float32 copies, without the wait that ends a timed call."""
    narrow = [x.astype(np.float32) if x.ndim > 1 or x.dtype.kind == "f" else x for x in operands]
    return Contender(with_npsparse(run, *narrow).prepare, run)


def product(make: Callable[[], inputs.Operands]) -> Contender | None:
    a, b = make()
    if a.dtype.kind == "c" or inputs.count_terms(a, b) > MOST_PRODUCTS:
        return None
    return call(matmul, a, b)


def unsorted(rows: int, per_row: int) -> Any:
    rng = np.random.default_rng(0)
    indices = rng.integers(0, 100_000, rows * per_row, np.int32)
    arrays = rng.random(len(indices), np.float32), indices, np.arange(rows + 1) * per_row
    return scipy.sparse.csr_matrix(arrays, (rows, 100_000))


def sort_arrays(matrix: Any) -> Contender:
    return call(sp.ops.sort_indices, matrix.indptr, matrix.indices)


def operators() -> Cases:
    n = 1000
    return {
        "SpMM, 64 columns": lambda: call(matmul, inputs.uniform(5000, 8), np.ones((5000, 64))),
        "sort_indices, rows of 16": lambda: call(lambda a: a.sort_indices(), unsorted(10_000, 16)),
        "ops.sort_indices, rows of 16": lambda: sort_arrays(unsorted(10_000, 16)),
        "ops.sort_indices, one row": lambda: sort_arrays(unsorted(1, 200_000)),
        "toarray": lambda: call(lambda a: a.toarray(), inputs.uniform(n, 16)),
        "spr": lambda: call(partial(sp.blas.spr, n, 2.0), np.ones(n), np.ones(n * (n + 1) // 2)),
    }


def fused_call(name: str, kind: str) -> Contender:
    ours, _, operands = (WITH_LINES | WITH_A_MATRIX)[name]
    a, b = factors(kind, "float32", FUSED_ENTRIES, 1)
    return call(ours, *operands(a, b if name in WITH_A_MATRIX else np.ones((a.shape[1], 16))))


def sddmm_by_rows() -> Contender:
    a = factors("uniform", "float32", FUSED_ENTRIES, 1)[0]
    return call(sp.ops.sddmm, a, np.ones((a.shape[0], 16)), np.ones((16, a.shape[1])))


def max_with_winners(a: Any, x: Any) -> tuple[Any, Any]:
    """Return what the forward step of a maximum computes under autograd."""
    device, width = a._device_, x.shape[1]
    y = device.empty((a.shape[0], width), x.dtype)
    return y, spmm_reduce(device, a._arrays_(), len(x), x, width, "max", y, True)


def winners_call(kind: str) -> Contender:
    a = factors(kind, "float32", FUSED_ENTRIES, 1)[0]
    return call(max_with_winners, a, np.ones((a.shape[1], 16)))


def hub_in_the_mask() -> Contender:
    a, b = inputs.uniform(FUSED_ENTRIES // 2, 4)[:12_500], inputs.uniform(FUSED_ENTRIES // 2, 4)
    return call(sp.ops.masked_matmul, a, b, hub(FUSED_ENTRIES, *a.shape))


def fused_operators() -> Cases:
    return {
        f"{name}, {kind}": partial(fused_call, name, kind)
        for name in WITH_LINES | WITH_A_MATRIX
        for kind in ("uniform", "hub")
    } | {
        "sddmm, Y in C order": sddmm_by_rows,
        "masked-product, hub in the mask": hub_in_the_mask,
        "spmm-max under autograd, uniform": partial(winners_call, "uniform"),
        "spmm-max under autograd, hub": partial(winners_call, "hub"),
    }


def report_fused(report: Report, chip: str, found: list[Counts]) -> None:
    most_bytes = max(counts.moved_per_byte for counts in found)
    report.target("Fused operators, most bytes moved per byte", most_bytes, most=10)
    busiest = max(counts.whole_imbalance for counts in found)
    report.target("Fused operators, busiest core over the mean, at worst", busiest, most=2)
    if chip == "sim:910b":
        scalar = 1 - min(counts.through_copy_engines for counts in found)
        report.target("Fused operators, largest share of scalar code", scalar, most=0.1)


def main() -> int:
    parser = make_parser(__doc__)
    add_file_arguments(parser)
    arguments = parser.parse_args()
    pairs = {"P-01": inputs.REFERENCE_CASES["P-01"]} | inputs.from_files(arguments.files)
    products: Cases = {f"SpGEMM, {name}": partial(product, make) for name, make in pairs.items()}
    fused = fused_operators()
    cases = select(products | operators() | fused, arguments.only)
    chips = [chip for chip in CHIPS if chip in sp.devices()]
    if not chips:
        raise SystemExit("no simulator is built; install with -Csetup-args=-Dsim=true")

    report = Report("Counts on the simulators, which say nothing about time")
    for chip in chips:
        sp.set_device(chip)
        headings = "bytes moved", "per byte", "copy engines", "busiest/mean", "in all", "syncs"
        table = Table(chip, *headings, first_width=max(map(len, cases)), write=report.write)
        found = {}
        for name, make in cases.items():
            if contender := make():
                moved, copied, per_byte, *imbalances, syncs = found[name] = count(contender)
                cells = f"{per_byte:.2f}", f"{copied:.0%}", *(f"{x:.2f}" for x in imbalances)
                table.add(name, f"{moved:,}", *cells, str(syncs))
        report.write("")
        if p01 := found.get("SpGEMM, P-01"):
            report.target("P-01, bytes moved per byte in and out", p01.moved_per_byte, most=4)
            report.target("P-01, synchronisations", p01.syncs, most=2)
        if votes := found.get("SpGEMM, wiki-Vote"):
            report.target("wiki-Vote, busiest core over the mean", votes.imbalance, most=1.5)
        if of_fused := [found[name] for name in found.keys() & fused]:
            report_fused(report, chip, of_fused)
        if chip == "sim:910b" and found:
            least = min(counts.through_copy_engines for counts in found.values())
            report.target("Least share of bytes through the copy engines", least, least=0.8)
        report.write("")
    return report.finish(arguments.output)


if __name__ == "__main__":
    sys.exit(main())
