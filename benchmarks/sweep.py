"""Everyday calls on tiny, medium and large random matrices: 200, 50,000 and two million entries.

The two libraries take turns, and a speed-up is the ratio of their median times. The results must
agree. A "shared" matrix is one made on a SciPy matrix's arrays, as `csr_array(S)` makes it. The two
constructors that check every index, where SciPy checks none, count in the means but in no other
target. They are `csr from arrays` and `csr from scipy`.
"""

import argparse
import io
import pickle
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from types import ModuleType, SimpleNamespace
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
import scipy.sparse.csgraph
import scipy.sparse.linalg
from harness import Report

import npsparse
from npsparse._cli.bench.timing import Table

#: A matrix of either library, in any format.
Matrix: TypeAlias = Any
#: A pair is an untimed step that makes a fresh operand, and the timed step that changes it.
Case: TypeAlias = (
    Callable[[SimpleNamespace], object]
    | tuple[Callable[[SimpleNamespace], Matrix], Callable[[SimpleNamespace, Matrix], object]]
)

#: Rows, entries a row, and seconds for each case.
SIZES = {"tiny": (40, 5, 0.08), "medium": (6_250, 8, 0.12), "large": (250_000, 8, 0.15)}
#: The lowest ratio that passes, and the lowest geometric mean of all the cases.
TARGETS = {"tiny": (0.6, 1.6), "medium": (0.9, 1.7), "large": (0.9, 2.0)}
#: These check every index, where SciPy checks none. They count in the means alone.
VALIDATING = {"csr from arrays", "csr from scipy"}


def operands(sp: ModuleType, n: int, per_row: int) -> SimpleNamespace:
    """Return the same inputs for either library. Costly cases use the corner K of A."""
    rng, nnz, k = np.random.default_rng(0), n * per_row, min(n, 50_000)
    m = SimpleNamespace(sp=sp, n=n, k=k, density=per_row / n)
    m.i, m.j = rng.integers(n, size=(2, nnz), dtype=np.int32)
    m.v, m.x, m.X = rng.random(nnz) + 0.1, rng.random(n), rng.random((n, 8))
    m.S = S = scipy.sparse.csr_array((m.v, (m.i, m.j)), shape=(n, n))
    m.Xt, m.rows, m.mask = m.X.T.copy(), rng.integers(n, size=n // 4), rng.random(n) < 0.5
    side = min(n, int(2 * nnz**0.5))
    m.dense = rng.random((side, side)) * (rng.random((side, side)) < min(nnz / side**2, 0.25))
    m.pairs = list(zip(m.i[:50].tolist(), m.j[:50].tolist(), strict=True))
    symmetric = S + S.T + scipy.sparse.diags_array(np.arange(n) % 50 + 8.0 * per_row)
    corner, band = symmetric[:k, :k], scipy.sparse.diags_array(m.Xt[:5], offsets=range(5))
    hosts = {
        "A": S, "B": S.T.tocsr(), "Ac": S.tocsc(), "Ao": S.tocoo(), "M": scipy.sparse.csr_matrix(S),
        "K": S[:k], "Kc": S[:k].tocsc(), "Ko": S[:k].tocoo(), "P": corner, "G": S + S.T,
        "L": scipy.sparse.tril(corner, format="csr"), "F": scipy.sparse.csr_array(m.dense),
        "U": S[:, rng.permutation(n)], "dia": band, "bsr": S.tobsr((2, 2)),
        "lil": S[: k // 4].tolil(), "dok": S[: k // 4].todok(), "shared": S.copy(),
    }  # fmt: skip
    for name, host in hosts.items():
        setattr(m, name, getattr(sp, type(host).__name__)(host, copy=name != "shared"))
    m.places = [(i % (k // 4), j) for i, j in m.pairs]
    m.small, m.few = sp.csr_array(np.arange(4.0).reshape(2, 2)), m.rows[:10]
    m.row, m.columns = m.i[0], np.unique(m.j[m.i == m.i[0]])
    m.edited = sp.csr_array(S.copy())
    m.pickled, m.saved = pickle.dumps(m.A), npz(sp, m.A).getvalue()
    return m


def npz(sp: ModuleType, matrix: Matrix) -> io.BytesIO:
    file = io.BytesIO()
    sp.save_npz(file, matrix, compressed=False)
    return file


def host_copy(matrix: Matrix) -> Matrix:
    return matrix.get() if hasattr(matrix, "device") else matrix.copy()


def call(matrix: Matrix, method: str, *arguments: float) -> Matrix:
    getattr(matrix, method)(*arguments)
    return matrix


def assign(matrix: Matrix, keys: Iterable[object], value: float = 2.0) -> Matrix:
    for key in keys:
        matrix[key] = value
    return matrix


def row_slices(A: Matrix, count: int) -> list[np.ndarray]:
    return [A.indices[A.indptr[i] : A.indptr[i + 1]] for i in range(count)]


CASES: dict[str, Case] = {
    "csr from triplets": lambda m: m.sp.csr_array((m.v, (m.i, m.j)), shape=(m.n, m.n)),
    "coo from triplets": lambda m: m.sp.coo_array((m.v, (m.i, m.j)), shape=(m.n, m.n)),
    "csr from arrays": lambda m: m.sp.csr_array((m.S.data, m.S.indices, m.S.indptr), m.S.shape),
    "csr from dense": lambda m: m.sp.csr_array(m.dense),
    "csr from scipy": lambda m: m.sp.csr_array(m.S),
    "csr empty": lambda m: m.sp.csr_array((m.n, m.n)),
    "get": lambda m: host_copy(m.A),
    "copy": lambda m: m.A.copy(),
    "csr to csc": lambda m: m.A.tocsc(),
    "csr to coo": lambda m: m.A.tocoo(),
    "coo to csr": lambda m: m.Ao.tocsr(),
    "csr to lil": lambda m: m.K[: m.k // 4].tolil(),
    "csr to bsr": lambda m: m.K.tobsr((2, 2)),
    "lil to csr": lambda m: m.lil.tocsr(),
    "dok to csr": lambda m: m.dok.tocsr(),
    "dia to csr": lambda m: m.dia.tocsr(),
    "toarray": lambda m: m.F.toarray(),
    "A.T": lambda m: m.A.T,
    "reshape": lambda m: m.A.reshape(m.n // 2, m.n * 2),
    "astype": lambda m: m.A.astype(np.float32),
    "A + B": lambda m: m.A + m.B,
    "A - A.T": lambda m: m.A - m.A.T,
    "A + dense": lambda m: m.F + m.dense,
    "multiply sparse": lambda m: m.A.multiply(m.B),
    "multiply column": lambda m: m.A.multiply(m.x[:, None]),
    "multiply dense": lambda m: m.F.multiply(m.dense),
    "A * scalar": lambda m: m.A * 2.0,
    "A / scalar": lambda m: m.A / 2.0,
    "A *= scalar": (lambda m: m.A.copy(), lambda m, A: call(A, "__imul__", 2.0)),
    "abs": lambda m: abs(m.A),
    "power": lambda m: m.A.power(2),
    "A > scalar": lambda m: m.A > 0.5,
    "A != B": lambda m: m.A != m.B,
    "maximum": lambda m: m.A.maximum(m.B),
    "csr @ csr": lambda m: m.K @ m.A,
    "csr @ csc": lambda m: m.K @ m.Ac,
    "csr @ coo": lambda m: m.K @ m.Ao,
    "csc @ csr": lambda m: m.Kc @ m.A,
    "csc @ csc": lambda m: m.Kc @ m.Ac,
    "csc @ coo": lambda m: m.Kc @ m.Ao,
    "coo @ csr": lambda m: m.Ko @ m.A,
    "coo @ csc": lambda m: m.Ko @ m.Ac,
    "coo @ coo": lambda m: m.Ko @ m.Ao,
    "A.T @ A": lambda m: m.K.T @ m.K,
    "diags @ A": lambda m: m.sp.diags_array(m.x) @ m.A,
    "row @ A": lambda m: m.A[3:4] @ m.A,
    "csr @ x": lambda m: m.A @ m.x,
    "csc @ x": lambda m: m.Ac @ m.x,
    "coo @ x": lambda m: m.Ao @ m.x,
    "dia @ x": lambda m: m.dia @ m.x,
    "bsr @ x": lambda m: m.bsr @ m.x,
    "lil @ x": lambda m: m.lil @ m.x,
    "dok @ x": lambda m: m.dok @ m.x,
    "csr @ X": lambda m: m.A @ m.X,
    "coo @ X": lambda m: m.Ao @ m.X,
    "X @ csr": lambda m: m.Xt @ m.A,
    "sum": lambda m: m.A.sum(),
    "sum axis 0": lambda m: m.A.sum(axis=0),
    "sum axis 1": lambda m: m.M.sum(axis=1),
    "mean axis 0": lambda m: m.A.mean(axis=0),
    "max": lambda m: m.A.max(),
    "max axis 1": lambda m: m.A.max(axis=1),
    "argmax axis 1": lambda m: m.K[: m.k // 4].argmax(axis=1),
    "max shared": lambda m: m.shared.max(),
    "getnnz axis 1": lambda m: m.M.getnnz(axis=1),
    "count_nonzero": lambda m: m.A.count_nonzero(),
    "nonzero": lambda m: m.A.nonzero(),
    "diagonal": lambda m: m.A.diagonal(),
    "diagonal unsorted": lambda m: m.U.diagonal(),
    "setdiag stored": (lambda m: m.P.copy(), lambda m, A: call(A, "setdiag", 0)),
    "setdiag new": (lambda m: m.A.copy(), lambda m, A: call(A, "setdiag", 1)),
    "A[i:j]": lambda m: m.A[m.n // 4 : m.n // 2],
    "A[:, i:j]": lambda m: m.A[:, m.n // 4 : m.n // 2],
    "A[:, j]": lambda m: m.M[:, 3],
    "A[rows]": lambda m: m.A[m.rows],
    "A[ten rows]": lambda m: m.A[m.few],
    "A[:, columns]": lambda m: m.A[:, m.rows],
    "A[mask]": lambda m: m.A[m.mask],
    "A[rows, columns]": lambda m: m.A[m.i[: m.n], m.j[: m.n]],
    "A[ten, ten]": lambda m: m.A[m.few, m.few],
    "A[ten, ten] shared": lambda m: m.shared[m.few, m.few],
    "A[ten, ten] unsorted": lambda m: m.U[m.few, m.few],
    "A[i, j] loop": lambda m: [m.A[key] for key in m.pairs],
    "A[i] loop": lambda m: [m.M[i] for i in range(40)],
    "for row in A": lambda m: list(m.M[:40]),
    "indptr loop": lambda m: row_slices(m.shared, 40),
    "A[i, j] = stored": (lambda m: m.A.copy(), lambda m, A: assign(A, m.pairs)),
    "A[i, j] = new": (lambda m: m.A.copy(), lambda m, A: assign(A, [(1, 3), (2, 5)])),
    "A[i, js] = v shared": lambda m: assign(m.edited, [(m.row, m.columns)]),
    "A[i] = 0": (lambda m: m.K.copy(), lambda m, A: assign(A, [3], 0)),
    "lil[i, j] = v": lambda m: assign(m.lil, m.places),
    "lil[i, j]": lambda m: [m.lil[key] for key in m.places],
    "dok[i, j] = v": lambda m: assign(m.dok, m.places),
    "eliminate_zeros": (lambda m: m.A.astype(int), lambda m, A: call(A, "eliminate_zeros")),
    "sort_indices": (lambda m: m.U.copy(), lambda m, A: call(A, "sort_indices")),
    "sum_duplicates": (
        lambda m: m.sp.coo_array((m.v[: 8 * m.k], (m.i[: 8 * m.k], m.j[: 8 * m.k]))),
        lambda m, A: call(A, "sum_duplicates"),
    ),
    "vstack": lambda m: m.sp.vstack([m.A, m.B]),
    "hstack": lambda m: m.sp.hstack([m.A, m.B]),
    "block_array": lambda m: m.sp.block_array([[m.A, None], [m.B, m.A]], format="csr"),
    "block_diag": lambda m: m.sp.block_diag([m.A, m.B]),
    "kron": lambda m: m.sp.kron(m.K, m.small, format="csr"),
    "diags": lambda m: m.sp.diags_array([m.x[1:], m.x, m.x[1:]], offsets=[-1, 0, 1]),
    "eye": lambda m: m.sp.eye_array(m.n, format="csr"),
    "random_array": lambda m: m.sp.random_array((m.k, m.n), density=m.density, rng=0),
    "tril": lambda m: m.sp.tril(m.A),
    "norm": lambda m: m.sp.linalg.norm(m.A),
    "norm axis 1": lambda m: m.sp.linalg.norm(m.A, axis=1),
    "cg": lambda m: m.sp.linalg.cg(m.P, m.x[: m.k], rtol=1e-10)[0],
    "eigsh": lambda m: m.sp.linalg.eigsh(m.G, k=1, v0=m.x, tol=1e-4, ncv=8)[0],
    "spsolve_triangular": lambda m: m.sp.linalg.spsolve_triangular(m.L, m.x[: m.k]),
    "expm_multiply": lambda m: m.sp.linalg.expm_multiply(m.P / 100, m.x[: m.k]),
    "laplacian": lambda m: m.sp.csgraph.laplacian(m.G),
    "connected_components": lambda m: m.sp.csgraph.connected_components(m.A)[1],
    "save_npz": lambda m: npz(m.sp, m.A),
    "load_npz": lambda m: m.sp.load_npz(io.BytesIO(m.saved)),
    "pickle.dumps": lambda m: pickle.dumps(m.A),
    "pickle.loads": lambda m: pickle.loads(m.pickled),
}


def agree(ours: Any, theirs: Any) -> bool:
    if isinstance(theirs, (list, tuple)):
        return len(ours) == len(theirs) and all(map(agree, ours, theirs))
    if isinstance(theirs, bytes):
        return agree(pickle.loads(ours), pickle.loads(theirs))
    if isinstance(theirs, io.BytesIO):
        return agree(*(scipy.sparse.load_npz(io.BytesIO(f.getvalue())) for f in (ours, theirs)))
    if scipy.sparse.issparse(ours) != scipy.sparse.issparse(theirs):
        return False
    if not scipy.sparse.issparse(theirs):
        a, b = np.asarray(ours), np.asarray(theirs)
        return (a.shape, a.dtype.kind) == (b.shape, b.dtype.kind) and np.allclose(a, b, 1e-7, 1e-10)
    if (ours.shape, ours.dtype, ours.format) != (theirs.shape, theirs.dtype, theirs.format):
        return False
    a, b = (scipy.sparse.csr_array(M, dtype=float, copy=True) for M in (host_copy(ours), theirs))
    return np.allclose((a - b).data, 0, atol=1e-9)


def run(case: Case, m: SimpleNamespace, calls: int) -> tuple[float, object]:
    """Return the seconds that one call took on average, and the last result."""
    timed: Callable[..., object] = case[1] if isinstance(case, tuple) else case
    arguments = [(m, case[0](m)) if isinstance(case, tuple) else (m,) for _ in range(calls)]
    start = time.perf_counter()
    for given in arguments:
        result = timed(*given)
    return (time.perf_counter() - start) / calls, result


def measure(case: Case, sides: list[SimpleNamespace], seconds: float) -> tuple[float, float, bool]:
    """Return each side's median time over alternating turns, and whether the results agree."""
    first, results = zip(*(run(case, m, 1) for m in sides), strict=True)
    same = agree(*results)
    del results
    calls = 1 if isinstance(case, tuple) else max(1, min(50, int(0.002 / max(first))))
    turns: list[list[float]] = []
    end = time.perf_counter() + seconds
    while len(turns) < 3 or time.perf_counter() < end:
        turns.append([run(case, m, calls)[0] for m in sides])
    ours, theirs = map(statistics.median, zip(*turns, strict=True))
    return ours, theirs, same


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, help="default: all three")
    parser.add_argument("--only", default="", metavar="NAME", help="cases whose name has this")
    options = parser.parse_args()
    names = [name for name in CASES if options.only in name]
    if not names:
        parser.error(f"no case has {options.only!r} in its name")
    report = Report("Speed-up of each call over SciPy")
    warnings.simplefilter("ignore", scipy.sparse.SparseEfficiencyWarning)

    ratios: dict[str, dict[str, float]] = {}
    for size in [options.size] if options.size else SIZES:
        n, per_row, seconds = SIZES[size]
        sides, ratios[size] = [operands(sp, n, per_row) for sp in (npsparse, scipy.sparse)], {}
        for name in names:
            ours, theirs, same = measure(CASES[name], sides, seconds)
            if not same:
                raise SystemExit(f"{name} differs from SciPy at the {size} size")
            ratio = ratios[size][name] = theirs / ours
            report.compare(f"{name}, {size}", "SciPy", ratio)
            note = "  SLOWER" * (ratio < TARGETS[size][0] and name not in VALIDATING)
            times = f"ours {ours * 1e6:10.1f} us  SciPy {theirs * 1e6:10.1f} us"
            print(f"{size:6} {name:22} {times}  ratio {ratio:7.3f}{note}", flush=True)

    table = Table("call", *ratios, first_width=24, write=report.write)
    for name in names:
        table.add(f"`{name}`", *(f"{found[name]:.2f}" for found in ratios.values()))
    report.write("")
    for size, found in ratios.items():
        floor, mean = TARGETS[size]
        report.mean_target(f"{len(found)} calls, {size}", found.values(), mean * (not options.only))
        slow = [name for name in found if found[name] < floor and name not in VALIDATING]
        report.target(f"Calls under {floor}, {size}", len(slow), most=0)
    if "large" in ratios:
        report.headline("Everyday calls, two million entries", "SciPy", ratios["large"].values())
    return report.finish(None)


if __name__ == "__main__":
    sys.exit(main())
