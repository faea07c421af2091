"""Turning the accelerator on and off, its report, and what its results are."""

import functools
import gc
import inspect
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as ss
from processes import run_script
from scipy.sparse._compressed import _cs_matrix

import npsparse as sp
from npsparse._accelerate.seams import SEAMS
from npsparse._core import Gate

A = ss.csr_array(np.arange(700.0 * 700).reshape(700, 700) % 7 + 1)
X = np.ones(700)
Y = A @ X


def is_on():
    return isinstance(vars(_cs_matrix)["_matmul_vector"], Gate)


def everything_in_scipy():
    modules = [m for name, m in sys.modules.items() if name.startswith("scipy.sparse")]
    classes = [value for m in modules for value in vars(m).values() if isinstance(value, type)]
    return {
        (owner, name): id(value)
        for owner in (*modules, *classes)
        for name, value in vars(owner).items()
        if callable(value)
    }


@pytest.fixture(autouse=True)
def starts_and_ends_off():
    assert not is_on()
    yield
    assert not is_on()


def test_every_seam_passes_its_check_and_is_undone_exactly():
    before = everything_in_scipy()
    with sp.accelerate() as report:
        replaced = {key[1] for key, _ in everything_in_scipy().items() - before.items()}
    assert replaced == {seam.place.rpartition(".")[2] for seam in SEAMS}
    assert "changed" not in str(report)
    assert everything_in_scipy() == before


def test_blocks_nest_and_restore_the_earlier_setting():
    with sp.accelerate() as outer:
        with sp.accelerate() as inner:
            A @ X
        with pytest.raises(KeyError), sp.accelerate(False) as off:
            A @ X
            sp.accelerate()
            assert is_on()
            sp.accelerate(False)
            raise KeyError
        A @ X
    with sp.accelerate():
        A @ X
    assert [sum(r.accelerated.values()) for r in (outer, inner, off)] == [2, 1, 0]
    with pytest.raises(RuntimeError, match="its own call"), outer:
        pass
    with pytest.raises(TypeError, match="True or False"):
        sp.accelerate("cpu")


def test_plain_calls_and_the_notebook_extension():
    sp.accelerate()
    sp.load_ipython_extension(None)
    with sp.accelerate():
        pass
    assert is_on()
    sp.unload_ipython_extension(None)


def test_blocks_of_threads_end_in_any_order():
    entered, may_leave = threading.Event(), threading.Event()

    def other():
        with sp.accelerate():
            entered.set()
            may_leave.wait()

    with sp.accelerate():
        (thread := threading.Thread(target=other)).start()
        entered.wait()
    stayed_on = is_on()
    may_leave.set()
    thread.join()
    assert stayed_on


def test_threads_compute_while_others_switch():
    def work(_):
        with sp.accelerate():
            return (A @ X == Y).all() and (A.tocsc() @ X == Y).all()

    with sp.accelerate(False) as report, ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(24)))
    assert report.accelerated["sparse @ vector"] == 48


def test_the_report_gives_calls_seconds_and_reasons():
    small, precise, masked = A[:2], A.astype(np.longdouble), np.ma.array(X)
    with sp.accelerate() as report:
        assert "no call" in str(report)
        A @ X, A @ X, small @ X, precise @ X, A @ masked, small.tolil()
    assert report.accelerated == {"sparse @ vector": 2}
    assert report.left_to_scipy == {"sparse @ vector": 3, "to or from lil": 1}
    rows = [[cell.strip() for cell in row.split("  ") if cell] for row in str(report).split("\n")]
    assert [row[1:3] for row in rows if row[0] == "sparse @ vector"] == [
        ["npsparse", "2"],
        ["SciPy (small)", "1"],
        ["SciPy (dtype)", "1"],
        ["SciPy (not covered)", "1"],
    ]
    assert all(0 <= float(row[3]) < 60 for row in rows[1:])


def other_parameters(original):
    return lambda self, other, exact=False: original(self, other)


def other_answer(original):
    return functools.wraps(original)(lambda self, other: 2 * original(self, other))


def other_dtype(original):
    return lambda self, other: original(self, other).astype(np.float64)


def other_kind_of_member(original):
    return property(lambda self: functools.partial(original, self))


@pytest.mark.parametrize(
    "change", [other_parameters, other_answer, other_dtype, other_kind_of_member]
)
def test_a_seam_that_scipy_has_changed_is_left_to_it(change, monkeypatch):
    monkeypatch.setattr(_cs_matrix, "_matmul_vector", change(_cs_matrix._matmul_vector))
    expected = A @ X
    with sp.accelerate() as report:
        assert (expected == A @ X).all()
        A.tocsc()
    assert report.accelerated == {"csr to csc": 1}
    assert "sparse @ vector is left to SciPy, which has changed" in str(report)


def test_a_seam_that_is_gone(monkeypatch):
    monkeypatch.delattr(_cs_matrix, "_minor_reduce")
    with sp.accelerate() as report:
        assert not hasattr(A, "_minor_reduce")
    assert "_cs_matrix._minor_reduce" in str(report)


def test_a_method_that_was_kept_stops_and_pickles_as_scipys():
    signature, text = inspect.signature(A.tocsc), A.tocsc.__doc__
    with sp.accelerate():
        kept, stored = A.tocsc, pickle.dumps([A.tocsc, ss.csr_array.tocsc])
        assert (inspect.signature(kept), kept.__doc__) == (signature, text)
    with sp.accelerate(False) as report:
        kept()
    assert not report.accelerated and b"npsparse" not in stored


def test_a_subclass_keeps_its_overrides():
    class Logged(ss.csr_array):
        def __init__(self, *arguments, **keywords):
            super().__init__(*arguments, **keywords)
            log.append("init")

        def prune(self):
            log.append("prune")
            super().prune()

        def _matmul_vector(self, other):
            return -super()._matmul_vector(other)

    def use():
        log.clear()
        return [type(B + B), type(B @ B), type(B[::-1, [1, 2]]), (B @ X[:400]).sum(), *log]

    log = []
    B = Logged(A[:400, :400])
    expected = use()
    with sp.accelerate() as report:
        assert use() == expected
    assert len(report.accelerated) == 4


def test_results_own_their_memory_and_resize():
    sp.memory_pool("cpu").free_all_blocks()
    gc.collect()
    used = sp.memory_pool("cpu").used_bytes()
    with sp.accelerate() as report:
        results = [A @ X, A @ np.ones((700, 20)), (A + A).indptr]
    assert not report.left_to_scipy
    for k in range(len(results)):
        before = results[k].ravel().copy()
        assert type(results[k]) is np.ndarray and results[k].base is None
        assert b"npsparse" not in pickle.dumps(results[k], 5)
        for size in (3 * before.size, 5):
            results[k].resize(size, refcheck=False)
            assert (results[k][: before.size] == before[:size]).all()
            assert not results[k][before.size :].any()
    with sp.accelerate():
        A.tocsc(), A @ np.ones((700, 20))
    assert sp.memory_pool("cpu").used_bytes() == used


def test_a_limit_on_our_pool_is_not_scipys():
    pool = sp.memory_pool("cpu")
    pool.set_limit(pool.used_bytes() + 1)
    try:
        with sp.accelerate() as report:
            assert (A.tocsc() @ X == Y).all()
    finally:
        pool.set_limit(None)
    assert report.left_to_scipy["csr to csc"] == 1


def test_importing_patches_nothing_and_forked_children_inherit(tmp_path):
    script = """
        import multiprocessing, scipy.sparse as ss, types
        assert type(vars(ss.csr_array.__mro__[1])["tocsc"]) is types.FunctionType
        A = ss.csr_array(np.ones((500, 500)))

        def work(_):
            with sp.accelerate(False):
                pass
            before = report.accelerated["sparse @ vector"]
            return (A @ np.ones(500)).sum(), report.accelerated["sparse @ vector"] - before

        report = sp.accelerate()
        work(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(work, range(4)) == [(250_000, 1)] * 4
        print("done")
    """
    assert run_script(script, "cpu", tmp_path) == "done\n"


def test_read_only_memmaps_as_joblib_gives_its_workers(tmp_path):
    B = A.copy()
    for name in ("indptr", "indices", "data"):
        np.save(tmp_path / name, getattr(A, name))
        setattr(B, name, np.load(tmp_path / f"{name}.npy", mmap_mode="r"))
    with sp.accelerate() as report:
        y = B @ X
    assert type(y) is np.ndarray and (y == Y).all() and report.accelerated
