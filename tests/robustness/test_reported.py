"""Faults that users have reported against sparse-matrix libraries, as tests.

Expected values come from dense NumPy arithmetic or are worked out by hand, never from SciPy. Each
docstring names the public report behind the case.

Tests marked @isolated run in a child process, with a timeout and 2 GiB more address space than it
has after one product, since a device's runtime reserves a great deal when it starts.
"""

import ctypes
import functools
import itertools
import multiprocessing
import os
import resource
import signal
import tempfile
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import npsparse as sp

pytestmark = pytest.mark.usefixtures("device")

TIMEOUT_S = 300
HEADROOM = 2 << 30
M_ARENA_MAX = -8


def host(x):
    return x.get() if hasattr(x, "get") else x


def dense(x):
    x = host(x)
    return np.asarray(x.toarray() if hasattr(x, "toarray") else x)


def same(got, want):
    """Same shape and exactly the same values (NaN equals NaN)."""
    got, want = dense(got), np.asarray(want)
    assert got.shape == want.shape, f"shape {got.shape}, expected {want.shape}"
    assert_array_equal(got, want)


def entries(x):
    """{(row, col): value} of the nonzeros, for shapes too large to make dense."""
    c, out = host(x).tocoo(), {}
    for i, j, v in zip(c.row.tolist(), c.col.tolist(), c.data.tolist(), strict=True):
        out[i, j] = out.get((i, j), 0) + v
    return {k: v for k, v in out.items() if v != 0}


def sample(seed, shape, fill):
    """Dense array of small whole numbers: sums and products are exact in any order."""
    rng = np.random.default_rng(seed)
    return np.where(rng.random(shape) < fill, rng.choice([-3.0, -2, -1, 1, 2, 3], shape), 0.0)


def really_sorted(m):
    ptr, idx = dense(m.indptr), dense(m.indices)
    return all((np.diff(idx[a:b]) >= 0).all() for a, b in itertools.pairwise(ptr))


def isolated(test):
    """Run the test in a child process whose working directory is a fresh folder."""

    @functools.wraps(test)
    def parent(**params):
        # The server has imported npsparse once and opened no device, so its children start at once.
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["npsparse", "npsparse._ascend.device", "pytest"])
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, context) as child:
            # pytest imported this module under a name that the child cannot find.
            source = "from robustness.test_reported import run_as_child; run_as_child(*case)"
            case = test.__name__, params, sp.get_device(), folder
            child.submit(exec, source, {"case": case}).result()

    return parent


def run_as_child(name, params, device, folder):
    signal.alarm(TIMEOUT_S)
    os.chdir(folder)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Otherwise each thread reserves an arena of its own.
    ctypes.CDLL(None).mallopt(M_ARENA_MAX, 2)
    sp.set_device(device)
    warm = sp.csr_matrix(np.eye(4))
    host(warm @ warm)
    cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + HEADROOM
    hard = resource.getrlimit(resource.RLIMIT_AS)[1]
    cap = cap if hard == resource.RLIM_INFINITY else min(cap, hard)
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    globals()[name].__wrapped__(**params)


def refused_for_fork(error):
    """A device runtime may be unusable after fork(); saying so plainly is acceptable."""
    return isinstance(error, RuntimeError) and any(
        w in str(error).lower() for w in ("fork", "spawn")
    )


@isolated
def test_product_with_more_than_int32_entries():
    """scipy#12495, cupy#6864. The right count or a clean refusal, never a wrapped count."""
    n = 46_500  # n * n is a little above 2**31
    column = sp.csr_matrix(np.ones((n, 1), np.float32))
    row = sp.csr_matrix(np.ones((1, n), np.float32))
    try:
        outer = column @ row
    except (MemoryError, OverflowError):
        pass
    else:
        assert outer.nnz == n * n
    same(row @ column, [[n]])  # still usable afterwards


@isolated
def test_flat_position_beyond_int32():
    """scipy#9697. row * ncols + col does not fit the 32-bit index type."""
    cells = {(0, 5): 1.0, (35_791, 23_648): 2.0, (89_999, 59_999): 7.0}
    i, j = np.array(list(cells), np.int32).T
    a = sp.csr_matrix((list(cells.values()), (i, j)), shape=(90_000, 60_000))
    b = a.reshape((27_000, -1))
    assert b.shape == (27_000, 200_000)
    assert entries(b) == {divmod(r * 60_000 + c, 200_000): v for (r, c), v in cells.items()}
    assert int(host(a.argmax())) == 90_000 * 60_000 - 1


@isolated
def test_many_products_small_result():
    """cupy#7044. About 340 million products but a 6 MB result: memory must follow the result."""
    d = sample(1, (700, 700) if sp.get_device() == "cpu" else (170, 170), 1.0)
    a = sp.csr_matrix(d)
    same(a @ a, d @ d)


@pytest.mark.parametrize("op", ["slice_and_add", "product"])
@isolated
def test_billion_columns(op):
    """scipy#10163. Four entries must not need a work array as long as a row."""
    n = 10**9
    a = sp.csr_matrix(([1.0, 2.0, 3.0, 4.0], [7, n - 1, 7, n // 2], [0, 2, 4]), shape=(2, n))
    if op == "product":
        got = sp.csr_matrix(np.array([[10.0, 1.0]])) @ a
        assert got.shape == (1, n)
        assert entries(got) == {(0, 7): 13, (0, n // 2): 4, (0, n - 1): 20}
    else:
        assert entries(a + a) == {(0, 7): 2, (0, n - 1): 4, (1, 7): 6, (1, n // 2): 8}
        same(a[:, n - 2 :], [[0, 2], [0, 0]])
        same(a.sum(axis=1), [[3], [7]])


@pytest.mark.parametrize("fmt", ["coo", "csr"])
def test_duplicates_are_summed_before_nonlinear_operations(fmt):
    """scipy#5807."""
    values, cols = [6.0, -8.0, 1.0, 5.0, -5.0, 2.0, 2.0], [1, 1, 2, 0, 0, 2, 2]
    d = np.array([[0.0, -2, 1], [0, 0, 4]])

    def fresh():
        if fmt == "coo":
            return sp.coo_matrix((values, ([0, 0, 0, 1, 1, 1, 1], cols)), shape=(2, 3))
        return sp.csr_matrix((values, cols, [0, 3, 7]), shape=(2, 3))

    same(abs(fresh()), abs(d))
    same(fresh().power(2), d**2)
    same(fresh().multiply(fresh()), d * d)
    same(fresh() > 3, d > 3)
    same(fresh() @ fresh().T, d @ d.T)
    same(fresh().max(), 4)
    same(fresh().count_nonzero(), 3)


def test_product_output_is_a_valid_operand():
    """pytorch#95491. A product may be unsorted, but must not claim otherwise."""
    d, e, f = sample(2, (30, 40), 0.15), sample(3, (40, 35), 0.15), sample(4, (30, 35), 0.4)
    p, other = sp.csr_matrix(d) @ sp.csr_matrix(e), sp.csr_matrix(f)
    assert not p.has_sorted_indices or really_sorted(p)
    same(p + other, d @ e + f)
    same(p.multiply(other), (d @ e) * f)
    same(p[3:20, 5:30], (d @ e)[3:20, 5:30])
    p.sort_indices()
    assert really_sorted(p)
    same(p, d @ e)


def test_sorted_flag_after_editing_indices():
    """scipy#22936. An edit either takes full effect or is refused."""
    want = np.array([[1.0, 2, 0, 3], [0, 4, 5, 0]])
    a = sp.csr_matrix(want)
    assert a.has_sorted_indices
    try:
        a.indices[0] = 2  # row 0 now lists the columns 2, 1, 3
        want = np.array([[0.0, 2, 1, 3], [0, 4, 5, 0]])
    except (ValueError, TypeError):
        pass
    same(a, want)
    same(a.multiply(sp.csr_matrix(np.ones((2, 4)))), want)
    a.sort_indices()
    assert really_sorted(a), "sort_indices() trusted a stale flag"
    same(a, want)


def test_stored_zero_ties_with_implicit_zero():
    """cupy#10169. As in NumPy, the first position wins."""
    a = sp.csr_matrix(
        ([-4.0, 0.0, -2.0, 0.0, -1.0, -6.0, 0.0], [0, 1, 4, 0, 3, 1, 2], [0, 3, 5, 7]), shape=(3, 5)
    )
    d = np.array([[-4.0, 0, 0, 0, -2], [0, 0, 0, -1, 0], [0, -6, 0, 0, 0]])
    assert a.nnz == 7
    same(a.count_nonzero(), 4)
    for axis in (0, 1):
        same(dense(a.argmax(axis=axis)).ravel(), d.argmax(axis=axis))
    a.eliminate_zeros()
    assert a.nnz == 4
    same(a, d)


def test_nan_and_inf_in_products():
    """scipy#7532. Worked by hand with the usual sparse rule, which differs from dense
    NumPy: stored values follow IEEE 754, and an absent entry contributes no term."""
    nan, inf = np.nan, np.inf
    a = sp.csr_matrix(np.array([[nan, 0, 0], [0, inf, -inf], [0, 0, 2]]))
    b = sp.csr_matrix(np.array([[3.0, 0, 0], [0, 1, 5], [0, 1, 0]]))
    same(a @ b, [[nan, 0, 0], [0, nan, inf], [0, 2, 0]])
    same(a @ np.array([1.0, 0.0, 4.0]), [nan, nan, 8])
    same(b @ np.array([1.0, 2.0, nan]), [3, nan, 2])
    same(a - a, [[nan, 0, 0], [0, nan, nan], [0, 0, 0]])


@isolated
def test_products_of_empty_shapes():
    """pytorch#90693."""
    for left in (sp.csr_matrix, sp.csc_matrix, sp.coo_matrix):
        for right in (sp.csr_matrix, sp.csc_matrix):
            for m, k, n in [(0, 6, 0), (4, 0, 3), (0, 2, 5), (5, 2, 0), (0, 0, 0)]:
                p = left(np.ones((m, k))) @ right(np.ones((k, n)))
                assert p.nnz == 0
                same(p, np.zeros((m, n)))
                same(p.T.tocsr(), np.zeros((n, m)))


def test_small_integers_and_bools():
    """scipy#2534, scipy#2607. Sums widen, products wrap as in NumPy, 256 Trues stay True."""
    d = np.array([[200, 0, 56], [100, 255, 0]], np.uint8)
    a = sp.csr_matrix(d)
    same(a.sum(), 611)
    same(a.sum(axis=0), [[300, 255, 56]])
    same(a.sum(axis=1), [[256], [355]])
    same(a @ a.T, d @ d.T)
    flags = sp.csr_matrix(np.ones((2, 256), bool))
    gram = flags @ flags.T
    assert gram.dtype == bool
    same(gram, np.ones((2, 2), bool))
    same(flags.sum(axis=1), [[256], [256]])


@pytest.mark.parametrize("layout", ["read_only", "strided", "big_endian"])
@isolated
def test_unusual_input_buffers(layout):
    """scipy#8678 (read-only), pytorch#17950 (strided), scipy#4476 (big-endian)."""

    def dress(values, dtype):
        x = np.array(values, dtype)
        if layout == "strided":
            return np.repeat(x, 3)[::3]
        if layout == "big_endian":
            return x.astype(x.dtype.newbyteorder(">"))
        return np.frombuffer(x.tobytes(), dtype)

    d = np.array([[2.0, 0, 1], [0, 0, 0], [5, 4, -3]])
    parts = dress([1, 2, -3, 5, 4], "f8"), dress([2, 0, 2, 0, 1], "i4"), dress([0, 2, 2, 5], "i4")
    a = sp.csr_matrix(parts, shape=(3, 3))
    same(a @ dress([1, 10, 100], "f8"), [102, 0, -255])
    same(a @ a, d @ d)
    same(a + a.T, d + d.T)
    same(a.astype(np.float32), d)
    same(a.max(), 5)
    same(abs(a), abs(d))


def test_in_place_with_itself():
    """pytorch#95293."""
    d = sample(5, (25, 25), 0.2)
    a = sp.csr_matrix(d)
    kept = a.copy()
    a += a
    same(a, 2 * d)
    a += a.T
    same(a, 2 * (d + d.T))
    a @= a
    same(a, 4 * (d + d.T) @ (d + d.T))
    a -= a
    same(a, 0 * d)
    same(kept, d)


@pytest.mark.parametrize("column", [6, 900_000_000])
@isolated
def test_column_index_out_of_range(column):
    """scipy#8778. An exception, at construction or at first use."""
    with pytest.raises((ValueError, IndexError)):
        a = sp.csr_matrix(([1.0, 2.0, 3.0], [0, column, 4], [0, 2, 3]), shape=(2, 6))
        host(a @ np.ones(6))


def _square_in_worker(seed):
    a = sp.csr_matrix(sample(seed, (400, 400), 0.1))
    return dense(a @ a)


@isolated
def test_forked_worker_after_parent_has_computed():
    """sparse_dot#7. A thread pool inherited through fork() must not hang the worker."""
    d = sample(6, (400, 400), 0.1)
    want = d @ d
    same(_square_in_worker(6), want)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            same(pool.apply_async(_square_in_worker, (6,)).get(timeout=10), want)
        except RuntimeError as error:
            assert refused_for_fork(error), error
    same(_square_in_worker(6), want)


@isolated
def test_threads_share_one_matrix():
    """cupy#10080. Four threads make the first use of the same kernels together."""
    d = sample(7, (300, 300), 0.08).astype(np.float32)
    a, square, gate = sp.csr_matrix(d), d @ d, threading.Barrier(4)

    def work(k):
        gate.wait(10)
        for _ in range(5):
            same(a @ (a * k), square * k)
            same(a.tocsc() @ np.full(300, k, np.float32), d.sum(axis=1) * k)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [1, 2, 3, 4]))


PLAIN = (
    "%%MatrixMarket matrix coordinate real general\n% a note\n2 3 3\n1 1 250.0\n2 2 -0.125\n1 3 4\n"
)
SPELLINGS = {
    "crlf": PLAIN.replace("\n", "\r\n"),
    "blank_lines": PLAIN.replace("\n", "\n\n"),
    "indented": "".join("  " + line for line in PLAIN.splitlines(True)),
    "upper_case_words": PLAIN.replace(
        "matrix coordinate real general", "MATRIX COORDINATE REAL GENERAL"
    ),
    "lower_case_banner": PLAIN.lower(),
    "byte_order_mark": "\ufeff" + PLAIN,
    "fortran_exponent": PLAIN.replace("250.0", "2.5D+02").replace("-0.125", "-1.25D-01"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_mmread_spellings(spelling, tmp_path):
    """fast_matrix_market#30, scipy#9627, scipy#18123, nalgebra#1600. The byte order mark
    and the D exponent have no report behind them; editors and Fortran programs write them."""
    path = tmp_path / "m.mtx"
    path.write_bytes(SPELLINGS[spelling].encode())
    same(sp.io.mmread(str(path)), [[250, 0, 4], [0, -0.125, 0]])


@isolated
def test_mmread_body_disagrees_with_header():
    """scipy#6450. Too few entries, too many, or an entry outside the shape."""
    for size_line in ("2 3 5", "2 3 2", "2 2 3"):
        Path("m.mtx").write_text(PLAIN.replace("2 3 3", size_line))
        with pytest.raises((ValueError, IndexError)):
            sp.io.mmread("m.mtx")


def test_mmwrite_keeps_every_digit(tmp_path):
    """scipy#6397. Integers above 2**53 must not pass through a float."""
    path = str(tmp_path / "m.mtx")
    for d in (
        np.array([[2**53 + 1, 0, -7], [0, 2**63 - 1, -(2**62) - 3]], np.int64),
        np.array([[0.1 + 0.2, 0, 1 / 3], [0, 1.7976931348623157e308, -1e-300]]),
    ):
        sp.io.mmwrite(path, sp.coo_matrix(d))
        assert dense(sp.io.mmread(path)).tolist() == d.tolist()
