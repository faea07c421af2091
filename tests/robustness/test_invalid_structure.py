"""However a structure gets broken, each operation raises, or never meets the damage."""

import itertools
import pickle
import threading

import numpy as np
import pytest
import scipy.sparse
from robustness.operations import (
    ALL,
    DENSE,
    OURS,
    SCIPYS,
    UNSUPPORTED,
    N,
    outcome,
    same_values,
    supported,
)

import npsparse as sp

pytestmark = pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")

FAR = 2**31 - 1


def edit(name, at, value):
    return lambda A: getattr(A, name).__setitem__(at, value)


def replace(name, change):
    return lambda A: setattr(A, name, change(np.array(sp.asnumpy(getattr(A, name)))))


def past_int32(array):
    """Cast back to int32, the damaged element would be valid again."""
    return array.astype(np.int64) + (np.arange(len(array)) == 3) * 2**32


def in_row(row, value):
    return lambda A: A.rows[row].__setitem__(-1, value)


COMPRESSED = {
    "index at the edge": edit("indices", 8, N),
    "far index": edit("indices", 8, FAR),
    "negative index": edit("indices", 8, -1),
    "index past int32": replace("indices", past_int32),
    "far indptr": edit("indptr", 3, FAR),
    "falling indptr": edit("indptr", 3, 1),
    "late start": edit("indptr", 0, 1),
    "late end": edit("indptr", -1, 1000),
    "short indptr": replace("indptr", lambda array: array[:-1]),
    "short indices": replace("indices", lambda array: array[:-2]),
    "short data": replace("data", lambda array: array[:-2]),
}
FRACTIONAL = {"fractional indices": replace("indices", lambda array: array + 0.5)}
DAMAGE = {
    "csr": COMPRESSED,
    "csc": COMPRESSED,
    "bsr": COMPRESSED | FRACTIONAL,
    "coo": {
        "row at the edge": edit("row", 8, N),
        "column at the edge": edit("col", 8, N),
        "far column": edit("col", 8, FAR),
        "negative row": edit("row", 8, -1),
        "short row": replace("row", lambda array: array[:-2]),
        "short data": replace("data", lambda array: array[:-2]),
    },
    "dia": {
        "short offsets": replace("offsets", lambda array: array[:-1]),
        "flat data": replace("data", np.ravel),
    },
    "lil": {
        "far column": in_row(2, FAR),
        "negative column": in_row(2, -1),
        "short values": lambda A: A.data[2].pop(),
    },
}
# The other formats are checked on the host, whatever their device.
ON_ANY_DEVICE = ("csr", "csc", "coo")
TAKE_ANY_OPERAND = [
    *(f"{format}_array" for format in ("csr", "csc", "coo", "lil", "bsr")),
    *("npz", "matrix market", "spgemm", "plan", "right factor", "subtract from", "compare", "find"),
    *("tril", "triu", "hstack", "vstack", "block_array", "block_diag", "kron", "kronsum"),
    *("kron of blocks", "norm", "matrix_power", "operator", "cg", "lsqr", "spsolve", "splu"),
    *("triangular", "laplacian", "dijkstra", "components"),
]


def used(format):
    """Return a valid matrix that has had its chance to remember that it is."""
    A = sp.csr_array(DENSE).asformat(format)
    A @ A, A + A
    return A


def damages_of_scipys(format):
    """SciPy's csr and csc take fractional indices, which ours refuse when they are assigned."""
    return DAMAGE[format] | (FRACTIONAL if format in ("csr", "csc") else {})


def assert_never_wrong(operations, make, damages):
    found = []
    for name, operation, want in supported(operations, make):
        for kind, damage in damages.items():
            A = make()
            damage(A)
            try:
                if not same_values(outcome(operation, A), want):
                    found.append((name, kind))
            except (ValueError, IndexError):
                pass
    assert not found, f"silently wrong: {found}"


@pytest.mark.parametrize("lacker", UNSUPPORTED)
def test_the_operations_left_out_are_really_lacking(lacker):
    cls = getattr(sp, lacker if "_" in lacker else f"{lacker}_array")
    for name in UNSUPPORTED[lacker]:
        with pytest.raises((AttributeError, NotImplementedError, TypeError)):
            outcome(ALL[name], cls(DENSE, device="cpu"))
            pytest.fail(name)


@pytest.mark.parametrize("format", ["csr", "csc"])
def test_fractional_indices_are_refused_when_assigned(device, format):
    A = used(format)
    with pytest.raises(ValueError, match="must hold integers"):
        FRACTIONAL["fractional indices"](A)
    assert same_values([A.get().toarray()], [DENSE])


@pytest.mark.parametrize("format", DAMAGE)
def test_an_edit_of_a_matrix(format):
    with sp.use_device("cpu"):
        assert_never_wrong(ALL, lambda: used(format), DAMAGE[format])


@pytest.mark.parametrize("format", ON_ANY_DEVICE)
def test_an_edit_of_a_matrix_on_a_device(simulator, format):
    kinds = ("index at the edge", "falling indptr", "column at the edge", "negative row")
    damages = {kind: damage for kind, damage in DAMAGE[format].items() if kind in kinds}
    assert_never_wrong(ALL, lambda: sp.csr_array(DENSE).asformat(format), damages)


@pytest.mark.parametrize("format", DAMAGE)
def test_a_broken_scipy_matrix_as_an_operand(format):
    def make():
        return scipy.sparse.csr_array(DENSE).asformat(format)

    # SciPy's own methods would crash on it, so these are the operations that call none.
    takers = {name: ALL[name] for name in TAKE_ANY_OPERAND}
    with sp.use_device("cpu"):
        assert_never_wrong(takers, make, damages_of_scipys(format))


@pytest.mark.parametrize("format", DAMAGE)
def test_a_pickle_of_broken_arrays(device, format):
    for kind, damage in damages_of_scipys(format).items():
        host = scipy.sparse.csr_array(DENSE).asformat(format)
        damage(host)
        rebuild, arguments, state = sp.csr_array(DENSE).asformat(format).__reduce_ex__(4)[:3]
        if "host" in state:
            state["host"] = host
        else:
            state["data"] = host.data
            state["index_arrays"] = host.coords if format == "coo" else (host.indptr, host.indices)
        with pytest.raises(ValueError):
            rebuild(*arguments).__setstate__(pickle.loads(pickle.dumps(state)))
            pytest.fail(kind)


@pytest.mark.parametrize("format", ON_ANY_DEVICE)
def test_edits_by_another_thread(format):
    with sp.use_device("cpu"):
        A = sp.csr_array(DENSE).asformat(format)
        indices, stop = A.col if format == "coo" else A.indices, threading.Event()

        def vandalise():
            for value in itertools.cycle([FAR, indices[8], -1, indices[8]]):
                indices[8] = value
                if stop.wait(1e-5):
                    return

        # SciPy's routines get a copy, which must be checked after it is made, not before.
        operations = list(supported(SCIPYS | OURS, A.copy))
        vandal = threading.Thread(target=vandalise)
        vandal.start()
        refused = 0
        try:
            for _, operation, _ in operations * 3:
                try:
                    outcome(operation, A)
                except (ValueError, IndexError, RuntimeError):
                    refused += 1
        finally:
            stop.set()
            vandal.join()
    assert refused > 0


@pytest.mark.parametrize("format", ON_ANY_DEVICE)
def test_a_valid_edit_is_seen_by_every_operation(format):
    def edited(A):
        indices = A.col if format == "coo" else A.indices
        indices[:3] = [3, 0, 0]
        indices[-3:] = [5, 2, 4]
        return A

    def fresh():
        return getattr(sp, f"{format}_array")(edited(used(format)).get())

    with sp.use_device("cpu"):
        for name, operation, want in supported(ALL, fresh):
            assert same_values(outcome(operation, edited(used(format))), want), name
