"""Time sorting, conversion, arithmetic, selection, reduction and spr on cpu beside SciPy.

The inputs are a 27-point mesh, a uniform matrix and a power-law graph, of about three million
entries each; `toarray` takes a corner of 20 million elements. The two libraries alternate five
times, and the turn with the median ratio is kept.
"""

import sys
from collections import defaultdict
from collections.abc import Callable
from operator import add, getitem, matmul
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg.blas
import scipy.sparse
from dense_products import large_matrices
from harness import Report, make_parser, measure_peer, select

import npsparse
from npsparse._cli.bench import inputs
from npsparse._cli.bench.timing import (
    Contender,
    Table,
    measure,
    milliseconds,
    with_npsparse,
    with_scipy,
)

DENSE_ELEMENTS = 20_000_000
TURNS = 5


class Operation(NamedTuple):
    operands: Callable[[Any], tuple[Any, ...]]  # from a canonical csr matrix
    run: Callable[..., Any]
    target: float = 1.5


def itself(a: Any) -> tuple[Any, ...]:
    return (a,)


def with_shuffled_rows(a: Any) -> tuple[Any, ...]:
    order = np.argsort(a.tocoo().row + np.random.default_rng(0).random(a.nnz) / 2)
    return (scipy.sparse.csr_matrix((a.data[order], a.indices[order], a.indptr), a.shape),)


def as_triplets(a: Any, order: Any = slice(None)) -> tuple[Any, ...]:
    coo = a.tocoo()
    return (scipy.sparse.coo_matrix((coo.data[order], (coo.row[order], coo.col[order])), a.shape),)


def as_shuffled_triplets(a: Any) -> tuple[Any, ...]:
    return as_triplets(a, np.random.default_rng(0).permutation(a.nnz))


def corner(a: Any) -> tuple[Any, ...]:
    side = int(DENSE_ELEMENTS**0.5)
    return (a[:side, :side],)


def with_shifted_copy(a: Any) -> tuple[Any, ...]:
    return a, a[np.roll(np.arange(a.shape[0]), 1)]


def with_random_half(a: Any) -> tuple[Any, ...]:
    return a, np.random.default_rng(0).permutation(a.shape[0])[::2].copy()


def sort_in_place(a: Any) -> Any:
    a.sort_indices()
    return a


OPERATIONS = {
    "sort_indices": Operation(with_shuffled_rows, sort_in_place, 4.0),
    "toarray": Operation(corner, lambda a: a.toarray()),
    "tocsc": Operation(itself, lambda a: a.tocsc()),
    "ordered coo to csr": Operation(as_triplets, lambda a: a.tocsr()),
    "shuffled coo to csr": Operation(as_shuffled_triplets, lambda a: a.tocsr()),
    "coo @ x": Operation(lambda a: (*as_triplets(a), np.ones(a.shape[1])), matmul, 1.3),
    "A + B": Operation(with_shifted_copy, add),
    "A + B, one pattern": Operation(lambda a: (a, a), add),
    "A.multiply(B)": Operation(with_shifted_copy, lambda a, b: a.multiply(b)),
    "A[rows]": Operation(with_random_half, getitem),
    "A[:, columns]": Operation(with_random_half, lambda a, columns: a[:, columns]),
    "A[i:j]": Operation(itself, lambda a: a[: a.shape[0] // 2]),
    "A[:, i:j]": Operation(itself, lambda a: a[:, : a.shape[1] // 2]),
    "A.sum(axis=0)": Operation(itself, lambda a: a.sum(axis=0)),
    "A.sum(axis=1)": Operation(itself, lambda a: a.sum(axis=1)),
    "A.max(axis=0)": Operation(itself, lambda a: a.max(axis=0)),
    "A.max(axis=1)": Operation(itself, lambda a: a.max(axis=1)),
}


def agree(got: Any, want: Any) -> bool:
    tolerance = 1e3 * np.finfo(want.dtype).eps
    if not scipy.sparse.issparse(want):
        return np.allclose(npsparse.asnumpy(got), want, rtol=tolerance)
    return got.nnz == want.nnz and abs(got.get() - want).max() <= tolerance


def compare(name: str, ours: Contender, theirs: Contender, seconds: float) -> tuple[float, float]:
    """Check our result, and return both median times from the turn with the median ratio."""
    if not agree(ours.result(), theirs.result()):
        raise SystemExit(f"{name} differs from SciPy's")
    # In turns, because a shared machine changes speed from one moment to the next.
    measure_theirs = measure_peer if name.startswith("sspr") else measure
    turns = [
        (measure(ours, seconds / TURNS).median, measure_theirs(theirs, seconds / TURNS).median)
        for _ in range(TURNS)
    ]
    return sorted(turns, key=lambda times: times[1] / times[0])[TURNS // 2]


def on_both(run: Callable[..., Any], *operands: Any) -> tuple[Contender, Contender]:
    return with_npsparse(run, *operands), with_scipy(run, *operands)


def sspr_contenders(n: int) -> tuple[Contender, Contender]:
    def update_with(blas: Any) -> Callable[..., Any]:
        return lambda x, ap: blas.sspr(n, 0.5, x, ap, overwrite_ap=1)

    x, ap = np.random.default_rng(0).random(n, np.float32), np.ones(n * (n + 1) // 2, np.float32)
    ours = with_npsparse(update_with(npsparse.blas), x, ap)
    return ours, with_scipy(update_with(scipy.linalg.blas), x, ap)


def small_calls() -> dict[str, tuple[Contender, Contender]]:
    a = inputs.uniform(200, 10)
    coo = a.tocoo()

    def constructions(argument: Any) -> tuple[Contender, Contender]:
        ours = Contender(lambda: [argument, a.shape], npsparse.csr_matrix)
        return ours, Contender(ours.prepare, scipy.sparse.csr_matrix)

    return {
        "A[i]": on_both(lambda a: a[17], a),
        "A + A": on_both(lambda a: a + a, a),
        "csr from its arrays": constructions((a.data, a.indices, a.indptr)),
        "csr from triplets": constructions((coo.data, (coo.row, coo.col))),
    }


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--dtype", default="float64")
    parser.add_argument("--scale", type=float, default=1, help="size of the matrices")
    parser.add_argument("--operations", default="", metavar="REGEX", help="keep those that match")
    options = parser.parse_args()
    operations = select(OPERATIONS, options.operations)

    report = Report(f"Median time of operations on {options.dtype} matrices in ms")
    table = Table("input", "npsparse", "SciPy", "vs SciPy", first_width=32, write=report.write)

    def add_row(name: str, contenders: tuple[Contender, Contender]) -> float:
        ours, theirs = compare(name, *contenders, options.seconds)
        table.add(name, milliseconds(ours), milliseconds(theirs), f"{theirs / ours:.2f}")
        report.compare(name, "SciPy", theirs / ours)
        return theirs / ours

    ratios = defaultdict(list)
    for kind, make in select(large_matrices(options.scale), options.only).items():
        matrix = make()[0].astype(options.dtype)
        for name, (operands, run, _) in operations.items():
            ratios[name].append(add_row(f"{kind}, {name}", on_both(run, *operands(matrix))))
    others = {f"sspr, n = {n}": sspr_contenders(n) for n in (1000, 3000, 8000)}
    others |= {f"200 x 200, {name}": contenders for name, contenders in small_calls().items()}
    other_ratios = {name: add_row(name, contenders) for name, contenders in others.items()}

    report.write("")
    one_thread = npsparse.get_num_threads() == 1
    for name, found in ratios.items():
        if one_thread:
            report.target(f"{name} over SciPy with one thread, lowest", min(found), 0.9)
        else:
            report.mean_target(f"{name} over SciPy", found, operations[name].target)
    for name, ratio in other_ratios.items():
        report.target(f"{name} over SciPy", ratio, 0.9 if one_thread else 1.0)
    report.headline(
        "Sorting, conversion, arithmetic and the like",
        "SciPy",
        (ratio for found in ratios.values() for ratio in found),
    )
    return report.finish(options.output)


if __name__ == "__main__":
    sys.exit(main())
