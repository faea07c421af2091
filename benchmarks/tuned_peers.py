"""Time products on cpu beside MKL and PyTorch at their best, and beside the floor, in float64.

MKL is called through ctypes, on handles that were given hints and optimised beforehand. It writes
dense results into a buffer that it reuses, and its sparse results are neither sorted nor copied
out, unless the column says so. Our matrix has first multiplied ten vectors. Each library has a
process to itself, so that none meets another's spinning threads, and each result is checked against
SciPy. The floor of a product with a vector is the time that a threaded dot product takes to read as
many bytes.

The stencils have 27 points, on cubes of 40 and 80 a side. The uniform matrices have 100,000 and a
million rows of 8 entries, and the power-law graph 50,000 of 6. Sparse @ sparse is A @ A.

A ratio is the fastest peer's time over ours, so below 1 is slower.
"""

import ctypes
import importlib.util
import multiprocessing
import os
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.io
import scipy.sparse
from harness import Report, make_parser, select
from peers import mkl_runtime
from scipy.sparse import csr_array

import npsparse
from npsparse._cli.bench.inputs import stencil
from npsparse._cli.bench.timing import Table, milliseconds


class Product(NamedTuple):
    title: str
    #: The columns of the dense operand; None stands for a sparse one.
    width: int | None
    lowest_target: float
    mean_target: float


PRODUCTS = {
    "spmv": Product("Sparse @ vector", 1, 0.85, 1.15),
    "spmm16": Product("Sparse @ 16 columns", 16, 1.0, 2.2),
    "spmm64": Product("Sparse @ 64 columns", 64, 1.0, 2.0),
    "spgemm": Product("Sparse @ sparse", None, 1.1, 2.5),
}
NAMED = "bcsstk16", "bcsstk33", "fe_body", "luxembourg_osm", "astro-ph_pattern", "wiki-Vote"
OURS, FLOOR = "npsparse", "floor"
PEERS = "MKL", "MKL hinted", "MKL sorted", "torch"


class Entrant(NamedTuple):
    name: str
    run: Callable[[], object]
    #: Turns what `run` returned into the dense result, or a sparse one's product with `ramp`.
    read: Callable[[Any], np.ndarray] | None


#: Gives a library's ways to form a @ x, or a @ a if x is None.
Library = Callable[[csr_array, np.ndarray | None], Iterator[Entrant]]
#: Seconds by product, input and entrant.
Times = dict[tuple[str, str, str], float]


def uniform(n: int) -> csr_array:
    rows, columns = np.random.default_rng(0).integers(n, size=(2, 8 * n))
    return csr_array((np.ones(8 * n), (rows, columns)), (n, n))


def power_law(n: int) -> csr_array:
    rng, weights = np.random.default_rng(0), np.arange(1, n + 1) ** (-2 / 3)
    ends = rng.permutation(n)[rng.choice(n, (2, 6 * n), p=weights / weights.sum())]
    return csr_array((np.ones(6 * n), tuple(ends)), (n, n))


def patterns(folder: Path | None) -> dict[str, Callable[[], object]]:
    """Return makers by name. The large inputs, which no cache holds, only meet a vector."""
    makers: dict[str, Callable[[], object]] = {
        "stencil": partial(stencil, 40),
        "uniform": partial(uniform, 100_000),
        "power law": partial(power_law, 50_000),
        "large stencil": partial(stencil, 80),
        "large uniform": partial(uniform, 1_000_000),
    }
    if folder:
        makers |= {name: partial(scipy.io.mmread, folder / f"{name}.mtx.gz") for name in NAMED}
    return makers


def with_values(pattern: object) -> csr_array:
    a = csr_array(pattern)
    data = np.random.default_rng(0).random(a.nnz) + 0.5
    return csr_array((data, a.indices.astype(np.int32), a.indptr.astype(np.int32)), a.shape)


def aligned(values: np.ndarray) -> np.ndarray:
    """Return a copy that starts on a cache line."""
    room = np.empty(values.size + 8)
    copy = room[-room.ctypes.data % 64 // 8 :][: values.size].reshape(values.shape)
    copy[...] = values
    return copy


def ramp(size: int) -> np.ndarray:
    return np.arange(size, dtype=float)


def address(array: np.ndarray) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def pin_openmp(threads: int) -> None:
    """Unpinned, two spinning threads can share a core, and then every call takes a time slice."""
    os.environ.update(OMP_PROC_BIND="spread", OMP_PLACES="threads", OMP_NUM_THREADS=str(threads))


class Description(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int) for name in ("type", "mode", "diagonal")]


class Mkl:
    PLAIN, ROW_MAJOR, AGGRESSIVE, GENERAL = 10, 101, 81, Description(20, 40, 50)
    ONE, ZERO = ctypes.c_double(1), ctypes.c_double(0)

    def __init__(self, threads: int) -> None:
        pin_openmp(threads)
        self._library = ctypes.CDLL(mkl_runtime())
        self._library.MKL_Set_Num_Threads(threads)
        self._handles: list[ctypes.c_void_p] = []

    def __call__(self, a: csr_array, x: np.ndarray | None) -> Iterator[Entrant]:
        if x is not None and x.ndim == 1:
            yield self._floor(a.data.nbytes + a.indices.nbytes + a.indptr.nbytes + 2 * x.nbytes)
        for choice in False, True:
            yield self._sparse(a, choice) if x is None else self._dense(a, x, choice)
            while self._handles:
                self._call("destroy", self._handles.pop())

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._library, "mkl_sparse_" + name)(*arguments):
            raise RuntimeError(f"mkl_sparse_{name} returned {status}")

    def _handle(self, a: csr_array) -> ctypes.c_void_p:
        made = ctypes.c_void_p()
        arrays = a.indptr, a.indptr[1:], a.indices, a.data
        self._call("d_create_csr", ctypes.byref(made), 0, *a.shape, *map(address, arrays))
        self._handles.append(made)
        return made

    def _dense(self, a: csr_array, x: np.ndarray, hinted: bool) -> Entrant:
        handle, y, width = self._handle(a), aligned(np.zeros_like(x)), x.size // len(x)
        if hinted:
            layout = () if width == 1 else (self.ROW_MAJOR, width)
            hint = "set_mv_hint" if width == 1 else "set_mm_hint"
            self._call(hint, handle, self.PLAIN, self.GENERAL, *layout, 100_000)
            self._call("set_memory_hint", handle, self.AGGRESSIVE)
            self._call("optimize", handle)
        head = self.PLAIN, self.ONE, handle, self.GENERAL
        if width == 1:
            run = partial(self._call, "d_mv", *head, address(x), self.ZERO, address(y))
        else:
            tail = self.ROW_MAJOR, address(x), width, width, self.ZERO, address(y), width
            run = partial(self._call, "d_mm", *head, *tail)
        return Entrant("MKL hinted" if hinted else "MKL", run, lambda _: y)

    def _sparse(self, a: csr_array, ordered: bool) -> Entrant:
        handle, result = self._handle(a), ctypes.c_void_p()
        self._handles.append(result)

        def multiply() -> None:
            if result:
                self._call("destroy", result)
            self._call("spmm", self.PLAIN, handle, handle, ctypes.byref(result))
            if ordered:
                self._call("order", result)

        def probe(_: object) -> np.ndarray:
            x, y = ramp(a.shape[1]), np.zeros(a.shape[0])
            head = self.PLAIN, self.ONE, result, self.GENERAL
            self._call("d_mv", *head, address(x), self.ZERO, address(y))
            return y

        return Entrant("MKL sorted" if ordered else "MKL", multiply, probe)

    def _floor(self, size: int) -> Entrant:
        halves = [aligned(np.ones(size // 16)) for _ in range(2)]
        arguments = address(halves[0]), 1, address(halves[1]), 1
        return Entrant(FLOOR, lambda: self._library.cblas_ddot(len(halves[0]), *arguments), None)


def with_npsparse(threads: int) -> Library:
    npsparse.set_num_threads(threads)

    def entrants(a: csr_array, x: np.ndarray | None) -> Iterator[Entrant]:
        ours = npsparse.csr_array(a, copy=True, device="cpu")
        if x is None:
            yield Entrant(OURS, lambda: ours @ ours, lambda c: c @ ramp(a.shape[1]))
        else:
            for _ in range(10 if x.ndim == 1 else 0):
                ours @ x
            yield Entrant(OURS, lambda: ours @ x, np.asarray)

    return entrants


def with_torch(threads: int) -> Library:
    pin_openmp(threads)
    import torch

    torch.set_num_threads(threads)
    warnings.simplefilter("ignore", UserWarning)

    def entrants(a: csr_array, x: np.ndarray | None) -> Iterator[Entrant]:
        arrays = map(torch.from_numpy, (a.indptr, a.indices, a.data))
        tensor = torch.sparse_csr_tensor(*arrays, a.shape)
        operand = torch.from_numpy(ramp(a.shape[1]) if x is None else x)
        if x is None:
            yield Entrant("torch", lambda: tensor @ tensor, lambda c: (c @ operand).numpy())
        else:
            yield Entrant("torch", lambda: tensor @ operand, torch.Tensor.numpy)

    return entrants


LIBRARIES: dict[str, Callable[[int], Library]] = {
    OURS: with_npsparse,
    "MKL": Mkl,
    "torch": with_torch,
}


def installed(peers: list[str]) -> list[str]:
    found = {"MKL": mkl_runtime(), "torch": importlib.util.find_spec("torch")}
    for name in peers:
        if not found[name]:
            print(f"{name} is left out: it is not installed")
    return [name for name in peers if found[name]]


def median_time(run: Callable[[], object], seconds: float) -> float:
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure(
    library: str, threads: int, cases: dict[tuple[str, str], csr_array], seconds: float
) -> Times:
    entrants, times = LIBRARIES[library](threads), {}
    for (product, name), a in cases.items():
        width, n = PRODUCTS[product].width, a.shape[1]
        shape = (n,) if width == 1 else (n, width or 0)
        x = aligned(np.random.default_rng(1).random(shape)) if width else None
        expected = a @ (a @ ramp(n) if x is None else x)
        for entrant, run, read in entrants(a, x):
            if read and not np.allclose(read(run()), expected, rtol=1e-10):
                raise SystemExit(f"{entrant}'s {product} on {name} differs from SciPy's")
            times[product, name, entrant] = median_time(run, seconds)
    return times


def report_product(report: Report, product: str, names: list[str], times: Times) -> None:
    entrants = [e for e in (OURS, *PEERS, FLOOR) if (product, names[0], e) in times]
    peers = [entrant for entrant in entrants if entrant in PEERS]
    title, _, lowest, mean = PRODUCTS[product]
    table = Table(title, *entrants, "ratio", write=report.write)
    ratios = []
    for name in names:
        row = {entrant: times[product, name, entrant] for entrant in entrants}
        ratios.append(min((row[peer] for peer in peers), default=np.nan) / row[OURS])
        for peer in peers:
            report.compare(f"{title}, {name}", peer, row[peer] / row[OURS])
        table.add(name, *map(milliseconds, row.values()), f"{ratios[-1]:.2f}")
    report.write("")
    if peers:
        report.mean_target(f"{title} over the best peer", ratios, mean)
        report.target(f"{title} over the best peer, lowest", min(ratios), lowest)
        report.headline(title, "Best of MKL and PyTorch", ratios)
        report.write("")


def main() -> int:
    parser = make_parser(__doc__)
    parser.set_defaults(seconds=0.06)
    parser.add_argument("--products", choices=PRODUCTS, nargs="+", default=list(PRODUCTS))
    parser.add_argument("--peers", choices=("MKL", "torch"), nargs="*", default=["MKL", "torch"])
    parser.add_argument("--rounds", type=int, default=2, help="the best round of each is kept")
    parser.add_argument(
        "--matrices",
        type=Path,
        default=os.environ.get("NPSPARSE_MATRICES"),
        metavar="FOLDER",
        help=f"has {', '.join(NAMED)} as .mtx.gz; default: $NPSPARSE_MATRICES",
    )
    options = parser.parse_args()

    matrices = {
        name: with_values(make())
        for name, make in select(patterns(options.matrices), options.only).items()
        if "spmv" in options.products or not name.startswith("large")
    }
    cases = {
        (product, name): matrix
        for product in options.products
        for name, matrix in matrices.items()
        if product == "spmv" or not name.startswith("large")
    }
    report, threads = Report("Median time of products in ms"), npsparse.get_num_threads()
    times: Times = {}
    for library in [OURS, *installed(options.peers)] * options.rounds:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            measured = process.submit(measure, library, threads, cases, options.seconds).result()
        times |= {key: min(value, times.get(key, value)) for key, value in measured.items()}
    for product in options.products:
        if names := [name for each, name in cases if each == product]:
            report_product(report, product, names, times)
    return report.finish(options.output)


if __name__ == "__main__":
    sys.exit(main())
