"""Time the fused products on cpu, each beside the library that a user would pick for it.

A is a uniform or a power-law graph in float64, and the product is A @ A. The mask is A's pattern;
for triangles all three are its lower triangle. The dense result is of the first fifth of the
rows. The mean, the max and sddmm are in float32, with dense operands of 16 or 64 columns. A peer
has the same number of threads, is given operands in its own format, and need not sort. Every result
is checked against the peer's.

Peak memory is the rise in resident memory during one call, over the bytes of operands and result.
"""

import importlib.util
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, Literal, NamedTuple

import numpy as np
import scipy.sparse
from harness import Report, make_parser, measure_peer, peak_bytes, select, size_of
from peers import graphblas_library, mkl_library, to_graphblas

import npsparse
from npsparse import ops
from npsparse._cli.bench import inputs
from npsparse._cli.bench.timing import Contender, Table, measure, milliseconds, with_npsparse


class Case(NamedTuple):
    ours: Contender
    peer: str
    theirs: Contender
    #: Says whether our result and the peer's are the same.
    agree: Callable[[Any, Any], bool]


#: Makes a case from a graph, or None if the peer is not installed.
Maker = Callable[[Any], Case | None]


def reusing(contender: Contender) -> Contender:
    """Return the contender with operands that are made once, as in a program's loop."""
    return Contender(cache(contender.prepare), contender.run)


def are_close(ours: Any, theirs: Any) -> bool:
    return ours.nnz == theirs.nnz and abs(ours - theirs).max() <= 1e-12 * ours.max()


def masked(a: Any, complement: bool = False) -> Case | None:
    if not (graphblas := graphblas_library()):
        return None
    return Case(
        with_npsparse(lambda m: ops.masked_matmul(m, m, m, complement=complement), a),
        "GraphBLAS",
        Contender(
            lambda: to_graphblas(a), lambda m: m.mxm(m).new(mask=~m.S if complement else m.S)
        ),
        lambda ours, theirs: are_close(ours.get(), graphblas.io.to_scipy_sparse(theirs, "csr")),
    )


def triangles(a: Any) -> Case | None:
    return masked(scipy.sparse.tril(a + a.T, -1, "csr"))


def largest(a: Any, k: int = 10) -> Case | None:
    if not importlib.util.find_spec("sparse_dot_topn"):
        return None
    from sparse_dot_topn import sp_matmul_topn

    threads = npsparse.get_num_threads()
    return Case(
        with_npsparse(lambda m: ops.topk_matmul(m, m, k), a),
        "sparse_dot_topn",
        Contender(lambda: [a], lambda m: sp_matmul_topn(m, m, k, n_threads=threads)),
        # They may break a tie in another way.
        lambda ours, theirs: (
            ours.nnz == theirs.nnz
            and np.allclose(ours.get().sum(axis=1), theirs.sum(axis=1), rtol=1e-12)
        ),
    )


def dense(a: Any) -> Case | None:
    if not (mkl := mkl_library()):
        return None
    rows = a[: a.shape[0] // 5]
    return Case(
        with_npsparse(partial(ops.matmul, dense=True), rows, a),
        "MKL",
        Contender(lambda: [rows, a], partial(mkl.dot_product_mkl, dense=True)),
        partial(np.allclose, rtol=1e-12),
    )


def beside_torch(a: Any, operation: Literal["mean", "max", "sddmm"], width: int) -> Case | None:
    if not importlib.util.find_spec("torch"):
        return None
    import torch

    torch.set_num_threads(npsparse.get_num_threads())
    a, rng = a.astype(np.float32), np.random.default_rng(0)
    x, y = (rng.random((n, width), np.float32) for n in a.shape)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        tensor = torch.sparse_csr_tensor(a.indptr, a.indices, a.data, a.shape)
    operands = [tensor, torch.from_numpy(x), torch.from_numpy(y)]
    if operation == "sddmm":
        return Case(
            with_npsparse(lambda m, x, y: ops.sddmm(m, x, y.T), a, x, y),
            "PyTorch",
            Contender(
                lambda: operands, lambda m, x, y: torch.sparse.sampled_addmm(m, x, y.T, beta=0)
            ),
            lambda ours, theirs: np.allclose(ours.data, theirs.values().numpy(), rtol=1e-4),
        )
    return Case(
        with_npsparse(partial(ops.matmul, reduce=operation), a, y),
        "PyTorch",
        Contender(lambda: operands, lambda m, _, y: torch.sparse.mm(m, y, operation)),
        lambda ours, theirs: np.allclose(ours, theirs.numpy(), rtol=1e-4),
    )


#: Each operator's maker, and its graphs' vertices and mean degree.
OPERATORS: dict[str, tuple[Maker, int, int]] = {
    "masked": (masked, 100_000, 10),
    "triangles": (triangles, 100_000, 16),
    "complement": (partial(masked, complement=True), 40_000, 8),
    "top 10": (largest, 100_000, 8),
    "dense result": (dense, 10_000, 32),
    "mean of 16": (partial(beside_torch, operation="mean", width=16), 100_000, 8),
    "mean of 64": (partial(beside_torch, operation="mean", width=64), 100_000, 8),
    "max of 16": (partial(beside_torch, operation="max", width=16), 100_000, 8),
    "max of 64": (partial(beside_torch, operation="max", width=64), 100_000, 8),
    "sddmm of 16": (partial(beside_torch, operation="sddmm", width=16), 100_000, 8),
    "sddmm of 64": (partial(beside_torch, operation="sddmm", width=64), 100_000, 8),
}
GRAPHS = {"uniform": cache(inputs.uniform), "power law": cache(inputs.power_law)}


def cases(only: str) -> Iterator[tuple[str, Case]]:
    every = {f"{name}, {kind}": (name, kind) for name in OPERATORS for kind in GRAPHS}
    for title, (name, kind) in select(every, only).items():
        make, vertices, degree = OPERATORS[name]
        if case := make(GRAPHS[kind](vertices, degree)):
            yield title, case
        else:
            print(f"{title} is left out: its peer is not installed (pip install '.[bench]')")


def report_times(report: Report, only: str, seconds: float) -> None:
    table = Table(
        "case", "npsparse", "peer", "its time", "ratio", first_width=28, write=report.write
    )
    ratios = []
    for title, case in cases(only):
        ours, theirs = reusing(case.ours), reusing(case.theirs)
        if not case.agree(ours.result(), theirs.result()):
            raise SystemExit(f"our result differs from {case.peer}'s for {title}")
        their_time = measure_peer(theirs, seconds).median
        our_time = measure(ours, seconds).median
        ratios.append(their_time / our_time)
        report.compare(title, case.peer, ratios[-1])
        times = milliseconds(our_time), case.peer, milliseconds(their_time)
        table.add(title, *times, f"{ratios[-1]:.2f}")
    report.write("")
    if ratios:
        report.mean_target("Speed-up over the peer", ratios, 2.0)
        report.target("Lowest speed-up over the peer", min(ratios), 1.2)
        report.headline("Fused products", "The usual library for each", ratios)


def report_memory(report: Report) -> None:
    a = inputs.uniform(n := 40_000, 4)
    # Every row selects the first, which is long.
    rows, columns = np.r_[0:n, np.zeros(n // 16, int)], np.r_[np.zeros(n, int), 0:n:16]
    a += scipy.sparse.csr_matrix((np.ones(len(rows)), (rows, columns)), a.shape)
    whole = n * a[0].nnz * (a.data.itemsize + a.indices.itemsize)
    runs: dict[str, tuple[Callable[..., Any], int]] = {
        "masked_matmul": (ops.masked_matmul, 3),
        "topk_matmul": (partial(ops.topk_matmul, k=10), 2),
    }
    for name, (run, count) in runs.items():
        contender = with_npsparse(run, *[a] * count)
        held = count * size_of(a) + size_of(contender.result())
        what = f"Peak memory of {name}, where the whole product would take {whole / held:.0f}"
        report.target(what, peak_bytes(contender) / held, most=2.0)


def main() -> int:
    options = make_parser(__doc__).parse_args()
    report = Report("Median time of fused products in ms")
    report_times(report, options.only, options.seconds)
    if not options.only:
        report_memory(report)
    return report.finish(options.output)


if __name__ == "__main__":
    sys.exit(main())
