"""SciPy's own matrices, with `accelerate()` and without, for each covered operation.

Square float64 matrices: banded (5 entries a row), scattered (16) and with long rows (400), from
below the thresholds up. A cell is the lowest speed-up of the three, among those whose call was
accelerated, and a dash means that none was. The two sides take turns on fresh copies, and each
keeps its median. The last column is what the accelerator adds to a call on 200 entries, which it
leaves to SciPy.
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from harness import Report, make_parser, select

import npsparse
from npsparse._cli.bench.timing import Table

ROW_LENGTHS = {"banded": 5, "scattered": 16, "long rows": 400}


class Case(NamedTuple):
    """`run(*operands(A))`. One that `edits` gets a copy of its operand each time."""

    operands: Callable[[Any], tuple[Any, ...]]
    run: Callable[..., object]
    edits: bool = False


def make_matrix(kind: str, entries: int, dtype: str) -> Any:
    rng, length = np.random.default_rng(0), min(ROW_LENGTHS[kind], int(entries**0.5))
    side = entries // length
    rows = np.repeat(np.arange(side, dtype=np.int32), length)
    if kind == "banded":
        columns = (rows + np.tile(np.array([-side // 9, -1, 0, 1, side // 9]), side)) % side
    else:
        columns = rng.integers(side, size=len(rows))
    data = rng.uniform(1, 3, len(rows)).astype(dtype)
    return scipy.sparse.csr_array((data, (rows, columns.astype(np.int32))), shape=(side, side))


def dense(A: Any, *width: int) -> np.ndarray:
    return np.ones((A.shape[1], *width), A.dtype)


def shuffle(A: Any) -> np.ndarray:
    return np.random.default_rng(0).permutation(A.shape[0])


def bands(A: Any) -> Any:
    count = min(A.nnz // A.shape[0], 27)
    data = np.ones((count, A.nnz // count), A.dtype)
    return scipy.sparse.dia_array((data, np.arange(count) - 2), shape=(data.shape[1],) * 2)


def blocks(A: Any, side: int) -> Any:
    part = A[: A.shape[0] // side**2 + 1]
    data = np.ones((part.nnz, side, side), A.dtype)
    shape = side * part.shape[0], side * part.shape[1]
    return scipy.sparse.bsr_array((data, part.indices, part.indptr), shape=shape)


def with_indices(A: Any, indices: np.ndarray) -> Any:
    return scipy.sparse.csr_array((A.data, indices, A.indptr), shape=A.shape)


def unsorted(A: Any) -> Any:
    return with_indices(A, shuffle(A).astype(np.int32)[A.indices])


def thin(A: Any) -> Any:
    """Return a right factor with about three entries a row, so that products stay near A's size."""
    return make_matrix("banded", 5 * max(A.shape[0], 40), A.dtype)[: A.shape[1], ::2]


def times_dense(convert: Callable[[Any], Any], *width: int) -> Case:
    return Case(lambda A: (B := convert(A), dense(B, *width)), lambda A, x: A @ x)


def with_transpose(run: Callable[[Any, Any], object]) -> Case:
    return Case(lambda A: (A, A.T.tocsr()), run)


def with_zeros(share: float) -> Case:
    def operands(A: Any) -> tuple[Any]:
        return (A._with_data(A.data * (np.random.default_rng(0).random(A.nnz) > share)),)

    return Case(operands, lambda A: A.eliminate_zeros(), True)


def alone(run: Callable[[Any], object]) -> Case:
    return Case(lambda A: (A,), run)


CASES = {
    "csr @ vector": times_dense(lambda A: A),
    "csc @ vector": times_dense(lambda A: A.T),
    "coo @ vector": times_dense(lambda A: A.tocoo()),
    "dia @ vector": times_dense(bands),
    "bsr @ vector": times_dense(lambda A: blocks(A, 3)),
    "csr @ 2 columns": times_dense(lambda A: A, 2),
    "csr @ 16 columns": times_dense(lambda A: A, 16),
    "csc @ 2 columns": times_dense(lambda A: A.T, 2),
    "csc @ 16 columns": times_dense(lambda A: A.T, 16),
    "coo @ 24 columns": times_dense(lambda A: A.tocoo(), 24),
    "dia @ 8 columns": times_dense(bands, 8),
    "bsr @ 8 columns": times_dense(lambda A: blocks(A, 3), 8),
    "csr @ csr": Case(lambda A: (A, thin(A)), lambda A, B: A @ B),
    "4 rows @ csr": Case(lambda A: (A[:4], A), lambda A, B: A @ B),
    "dia @ dia": Case(lambda A: (bands(A),), lambda A: A @ A),
    "bsr @ bsr": Case(
        lambda A: (blocks(A, 2), scipy.sparse.kron(thin(A), np.ones((2, 2), A.dtype), "bsr")),
        lambda A, B: A @ B,
    ),
    "A + B": with_transpose(lambda A, B: A + B),
    "A * B": with_transpose(lambda A, B: A * B),
    "A > B": with_transpose(lambda A, B: A > B),
    "A + A": alone(lambda A: A + A),
    "A + unsorted": Case(lambda A: (A, unsorted(A)), lambda A, B: A + B),
    "csr to csc": alone(lambda A: A.tocsc()),
    "coo to csr": Case(lambda A: (unsorted(A).T.tocoo(),), lambda A: A.tocsr()),
    "ordered coo to csr": Case(lambda A: (A.tocoo(),), lambda A: A.tocsr()),
    "sort_indices": Case(lambda A: (unsorted(A),), lambda A: A.sort_indices(), True),
    "sum_duplicates": Case(
        lambda A: (with_indices(A, unsorted(A).indices // 2),), lambda A: A.sum_duplicates(), True
    ),
    "coo sum_duplicates": Case(
        lambda A: (unsorted(A).tocoo(),), lambda A: A.sum_duplicates(), True
    ),
    "eliminate 20% zeros": with_zeros(0.2),
    "eliminate 99% zeros": with_zeros(0.99),
    "A[rows]": Case(lambda A: (A, shuffle(A)), lambda A, rows: A[rows]),
    "A[:, columns]": Case(lambda A: (A, shuffle(A)[::2]), lambda A, columns: A[:, columns]),
    "A[1:]": alone(lambda A: A[1:]),
    "A[:, 2:4]": alone(lambda A: A[:, 2:4]),
    "vstack": alone(lambda A: scipy.sparse.vstack([A, A])),
    "hstack": alone(lambda A: scipy.sparse.hstack([A, A])),
    "sum(1)": alone(lambda A: A.sum(1)),
    "max(1)": alone(lambda A: A.max(1)),
    "argmax(1)": Case(lambda A: (A[:4000],), lambda A: A.argmax(1)),
    "getnnz(0)": Case(lambda A: (scipy.sparse.csr_matrix(A),), lambda A: A.getnnz(0)),
}


def sample(case: Case, operands: tuple[Any, ...], seconds: float) -> list[float]:
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(times) < 2 or time.perf_counter() < deadline:
        given = [each.copy() for each in operands] if case.edits else operands
        start = time.perf_counter()
        case.run(*given)
        times.append(time.perf_counter() - start)
    return times[1:]


def time_both(case: Case, A: Any, seconds: float, turns: int) -> tuple[float, float, bool]:
    """Return SciPy's time, the time with the accelerator, and whether that took any call."""
    operands, plain, ours = case.operands(A), [], []
    for _ in range(turns):
        plain += sample(case, operands, seconds / turns)
        with npsparse.accelerate() as calls:
            ours += sample(case, operands, seconds / turns)
    return statistics.median(plain), statistics.median(ours), bool(calls.accelerated)


def main() -> int:
    parser = make_parser(__doc__)
    parser.set_defaults(seconds=0.01)
    sizes = [6_000, 25_000, 60_000, 250_000, 1_000_000]
    parser.add_argument("--entries", type=int, nargs="+", default=sizes)
    parser.add_argument("--dtype", default="float64")
    options = parser.parse_args()
    report = Report("Speed-up of SciPy's calls under accelerate(), by entries")
    headings = [f"{size:,}" for size in options.entries]
    table = Table("Operation", *headings, "Added, µs", write=report.write)
    inputs = [
        {kind: make_matrix(kind, size, options.dtype) for kind in ROW_LENGTHS}
        for size in options.entries
    ]
    tiny = make_matrix("banded", 200, options.dtype)
    lowest: list[float] = []
    added: list[float] = []
    for name, case in select(CASES, options.only).items():
        cells = []
        for heading, matrices in zip(headings, inputs, strict=True):
            timed = {k: time_both(case, A, options.seconds, 3) for k, A in matrices.items()}
            ratios = {kind: plain / ours for kind, (plain, ours, took) in timed.items() if took}
            for kind, ratio in ratios.items():
                report.compare(f"{name}, {kind}, {heading} entries", "SciPy", ratio)
            lowest += ratios.values()
            cells.append(f"{min(ratios.values()):.2f}" if ratios else "-")
        plain, ours, took = time_both(case, tiny, 4 * options.seconds, 20)
        added += [] if took else [1e6 * (ours - plain)]
        table.add(name, *cells, "-" if took else f"{added[-1]:.2f}")
    report.write("")
    report.target("Lowest speed-up", min(lowest, default=1), least=1)
    report.target("Most microseconds added to a small call", max(added, default=0), most=1)
    return report.finish(options.output)


if __name__ == "__main__":
    sys.exit(main())
