"""Counts and offsets past 2**31 widen or raise; they never wrap."""

import numpy as np
import pytest

import npsparse as sp

pytestmark = pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")

WIDE = 2**31 - 1


def corners(format, rows, columns):
    """Its first and last elements are 1 and 2, and its indices are int32 if they can be."""
    index = np.int32 if max(rows, columns) <= WIDE else np.int64
    coords = np.array([0, rows - 1], index), np.array([0, columns - 1], index)
    return sp.coo_array(([1.0, 2.0], coords), (rows, columns)).asformat(format)


def entries(matrix):
    host = matrix.get().tocoo()
    places = zip(*(coord.tolist() for coord in host.coords), strict=True)
    return {place: value for place, value in zip(places, host.data.tolist(), strict=True) if value}


@pytest.mark.parametrize("format", ["csr", "coo"])
def test_positions_widen(device, format):
    A, last = corners(format, 3, WIDE), WIDE - 1
    twice = {(0, 0): 1, (2, last): 2, (0, WIDE): 1, (2, WIDE + last): 2}

    assert entries(sp.hstack([A, A])) == twice
    assert entries(sp.block_array([[A, A]])) == twice
    assert entries(sp.kron(sp.csr_array([[1.0, 1.0]]), A, format="coo")) == twice
    assert entries(sp.block_diag([A, A]))[5, WIDE + last] == 2
    assert entries(A.reshape(1, -1)) == {(0, 0): 1, (0, 3 * WIDE - 1): 2}
    assert entries(A.reshape(-1, order="F")) == {(0,): 1, (3 * WIDE - 1,): 2}
    assert entries(sp.triu(A, WIDE - 3)) == {(2, last): 2}
    assert entries(sp.tril(A, 2**40)) == entries(A)
    assert entries(A[:, ::-1]) == {(0, last): 1, (2, 0): 2}
    assert entries(A[:, last :: 2**32]) == {(2, 0): 2}
    assert entries(A @ A.T) == {(0, 0): 1, (2, 2): 4}
    assert A.argmax() == 3 * WIDE - 1
    assert A.diagonal(WIDE - 3).get().tolist() == [0, 0, 2]
    assert A.mean() == pytest.approx(1 / WIDE)

    A.resize(3, 2**33)
    A[1, 2**32] = 5
    assert entries(A) == {(0, 0): 1, (2, last): 2, (1, 2**32): 5}


def test_positions_past_int64_are_refused_as_numpy_refuses_them(device):
    with pytest.raises(ValueError, match="64 bits"):
        corners("coo", 2**32, 2**32).reshape(-1)


@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
@pytest.mark.parametrize("key", [2**32, [2**32], np.array([2**32 + 1], np.uint64), [-(2**32)]])
def test_a_key_past_int32_does_not_wrap(device, format, key):
    A = corners(format, 3, 3)
    for place in ((key, slice(None)), (slice(None), key), (key, key)):
        with pytest.raises(IndexError):
            A[place]
        with pytest.raises(IndexError):
            A[place] = 1
    assert entries(A) == {(0, 0): 1, (2, 2): 2}


@pytest.mark.parametrize("name", ["csr_matrix", "csc_matrix", "coo_matrix", "bsr_matrix"])
@pytest.mark.parametrize("index", [2**32 + 1, 2**64 - 1])
def test_a_stored_index_past_int32_does_not_wrap(device, name, index):
    indices = np.array([index], np.uint64)
    data = np.ones((1, 1, 1) if name == "bsr_matrix" else 1)
    parts = (data, ([0], indices)) if name == "coo_matrix" else (data, indices, [0, 1, 1])
    with pytest.raises((ValueError, OverflowError)):
        getattr(sp, name)(parts, shape=(2, 2))


IMPOSSIBLE = {
    "toarray": lambda: corners("coo", 2**32, 2**32).toarray(),
    "toarray of csr": lambda: corners("csr", 4, 2**62).toarray(),
    "indptr": lambda: sp.csr_array((2**62, 1)),
    "longest indptr": lambda: corners("coo", 2**63 - 1, 2).tocsr(),
    "transpose": lambda: corners("csr", 2, 2**63 - 1).tocsc(),
    "column sums": lambda: corners("csr", 2, 2**61).sum(axis=0),
    "transposed product": lambda: np.ones((4, 2)) @ corners("csr", 2, 2**62),
    "kron": lambda: sp.kron(*[corners("coo", 2**32, 2**32)] * 2),
    "hstack": lambda: sp.hstack([corners("csr", 2, 2**62)] * 2),
    "block_diag": lambda: sp.block_diag([corners("coo", 2, 2**62)] * 2),
    "shape": lambda: sp.coo_array((2**63, 1)),
    "eye": lambda: sp.eye_array(2**45, format="csr"),
    "diags": lambda: sp.diags_array([1.0], offsets=[0], shape=(2**45, 2**45)),
    "random": lambda: sp.random_array((2**25, 2**25), density=0.5),
    "broadcast": lambda: corners("csr", 2, 2**45).__setitem__(np.s_[:, :], 1),
    "complement": lambda: corners("csr", 2, 2**45) == 0,
}


@pytest.mark.parametrize("name", IMPOSSIBLE)
def test_what_cannot_fit_raises(device, name):
    with pytest.raises((MemoryError, OverflowError)):
        IMPOSSIBLE[name]()
