"""What shares memory with what, and that no edit is lost or scrambled on the way."""

import array
import copy
import pickle
import random

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import npsparse as sp

pytestmark = pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")

N = 3
FORMATS = ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"]


def dense(matrix):
    return np.array(matrix.toarray())


def out_of_band(matrix):
    buffers = []
    return pickle.loads(pickle.dumps(matrix, 5, buffer_callback=buffers.append), buffers=buffers)


# Each gives a matrix on the same memory, or on none of it, in SciPy and here alike.
RELATIVES = {
    "T": lambda A: A.T,
    "constructor": lambda A: type(A)(A),
    "shallow copy": copy.copy,
    "from arrays": lambda A: type(A)((A.data, A.indices, A.indptr), A.shape),
    "copy": lambda A: type(A)(A, copy=True),
    "deep copy": copy.deepcopy,
    "pickle": lambda A: pickle.loads(pickle.dumps(A)),
}
READS = {
    "multiply": lambda A: dense(A.multiply(np.arange(N))),
    "argmax": lambda A: A.argmax(),
    "max": lambda A: A.max(),
    "diagonal": lambda A: A.diagonal(),
    "elements": lambda A: A[[0, 1, 2], [2, 0, 1]],
    "tocoo": lambda A: dense(A.tocoo(copy=False)),
    "reshape": lambda A: dense(A.reshape(1, -1)),
    "todok": lambda A: dense(A.todok()),
    "product": lambda A: dense(A @ A.T.astype(complex)),
    "sum": lambda A: dense(A + A.T),
    "flags": lambda A: (A.has_sorted_indices, A.has_canonical_format),
}


def scale(A, rng):
    A.data *= 2


def set_elements(A, rng):
    rows, columns = dense(A).nonzero()
    picked = rng.sample(range(len(rows)), 2)
    A[rows[picked], columns[picked]] = [rng.randint(1, 9), rng.randint(1, 9)]


def set_row(A, rng):
    A[1, :] = rng.randint(1, 9)


def set_sparse(A, rng):
    A[:, [1]] = scipy.sparse.csr_array(np.full((N, 1), rng.randint(1, 9)))


def swap_indices(A, rng):
    start = int(A.indptr[1])
    A.indices[start : start + 2] = np.array(A.indices[start : start + 2])[::-1]


# The diagonal, row 1 and column 1 are always stored, so none of these adds an entry.
EDITS = {
    "scale": scale,
    "elements": set_elements,
    "row": set_row,
    "sparse column": set_sparse,
    "setdiag": lambda A, rng: A.setdiag(rng.randint(1, 9)),
    "swap indices": swap_indices,
    "sort": lambda A, rng: A.sort_indices(),
    "sum_duplicates": lambda A, rng: A.sum_duplicates(),
}


def forget_flags(matrix):
    """SciPy would go on believing them after an edit through another holder."""
    for name in ("_has_sorted_indices", "_has_canonical_format"):
        vars(matrix).pop(name, None)


def play(seed, relatives):
    rng = random.Random(seed)
    rows = [rng.sample(row, len(row)) for row in ([0, 1], [0, 1, 2], [0, 1, 2])]
    if seed % 3 == 0:
        rows = [sorted(row) for row in rows]
    arrays = np.arange(1.0, 9), np.concatenate(rows).astype(np.int32), np.int32([0, 2, 5, 8])
    name = rng.choice(["csr_array", "csc_array", "csr_matrix"])
    pairs = [[getattr(library, name)(arrays, copy=True) for library in (sp, scipy.sparse)]]
    values, steps = [matrix.data for matrix in pairs[0]], []
    for _ in range(12):
        table, which = rng.choice([relatives, READS, EDITS]), rng.randrange(len(pairs))
        step, (ours, theirs) = rng.choice(list(table)), pairs[which]
        steps.append(f"{step} of {which}")
        forget_flags(theirs)
        if table is relatives:
            pairs.append([table[step](ours), table[step](theirs)])
        elif table is READS:
            # Of a copy, since some of SciPy's reads sort their operand.
            assert_array_equal(np.array(table[step](ours)), table[step](theirs.copy()), str(steps))
        else:
            edit = rng.random()
            for matrix in (ours, theirs):
                table[step](matrix, random.Random(edit))
        assert_array_equal(np.array(values[0]), values[1], str(steps))
        for ours, theirs in pairs:
            assert_array_equal(dense(ours), theirs.toarray(), str(steps))


def test_random_programs_agree_with_scipy(device):
    on_cpu = device == "cpu"
    relatives = RELATIVES | {"out of band": out_of_band} if on_cpu else RELATIVES
    for seed in range(250 if on_cpu else 15):
        play(seed, relatives)


def unsorted(library=sp):
    return library.csr_array(([1.0, 2, 3, 4], [1, 0, 1, 0], [0, 2, 4]))


@pytest.mark.parametrize("lent", [False, True])
def test_overwriting_a_duplicate_is_in_place(device, lent):
    A = sp.csr_array(([1.0, 2, 3, 4, 5], [1, 0, 1, 0, 0], [0, 3, 5]), (2, 2))
    view, listed = A.T, A.tocoo(copy=not lent)
    view[1, 0] = 9
    view[[0], [0]] = 7
    assert dense(A).tolist() == dense(view.T).tolist() == [[7, 9], [9, 0]]
    assert dense(listed).tolist() == ([[7, 9], [9, 0]] if lent else [[2, 4], [9, 0]])
    assert A.nnz == view.nnz == (5 if lent else 3)


@pytest.mark.parametrize("read", [lambda A: A.T, lambda A: A.indices, lambda A: A @ [1j, 2]])
def test_new_values_sort_in_place_after_a_read(device, read):
    A = unsorted()
    read(A)
    A.data, A.indices = A.data * 2, A.indices.copy()
    values = A.data
    A.sort_indices()
    assert values.tolist() == [4, 2, 8, 6]


def test_a_sort_spares_whatever_outlives_a_conversion(device):
    A = unsorted()
    listed = A.tocoo()
    listed = sp.coo_array((listed.data[:], listed.coords))
    A.sort_indices()
    assert dense(listed).tolist() == dense(A).tolist() == [[2, 1], [4, 3]]


def test_a_sort_spares_an_adjoint_operator(device):
    A = unsorted().T
    adjoint = sp.linalg.aslinearoperator(A).H
    before = (adjoint @ [1j, 0]).tolist()
    A.sort_indices()
    assert (adjoint @ [1j, 0]).tolist() == before == [2j, 4j]


def test_flags_follow_indices_that_two_sets_of_values_share(device):
    A = sp.csr_array(np.ones((2, 2)))
    B = sp.csr_array(A)
    B.data = B.data * 2
    A.indices[:2] = [1, 0]
    assert not B.has_sorted_indices


def test_flags_follow_the_indices_in_a_state():
    A = sp.csr_array(np.ones((2, 2)), device="cpu")
    A.__getstate__()["index_arrays"][1][:2] = [1, 0]
    assert not A.has_sorted_indices


def test_flags_follow_a_buffer_that_is_no_array():
    indices = array.array("i", [0, 1])
    A = sp.csr_array(([1.0, 2.0], indices, array.array("i", [0, 2])), (1, 2), device="cpu")
    indices[0] = 1
    assert not A.has_canonical_format


@pytest.mark.parametrize("source", FORMATS)
@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("library", [sp, scipy.sparse])
def test_copy_copies(library, source, target):
    with sp.use_device("cpu"):
        A = getattr(library, f"{source}_array")(np.diag([1.0, 2]))
        copies = [getattr(sp, f"{target}_array")(A, copy=True), A.asformat(target, copy=True)]
        copies += [A.transpose(copy=True), A.reshape(2, 2, copy=True), A.astype(float, copy=True)]
        if source in ("lil", "dok"):
            A[0, 0] = 5
        else:
            A.data[...] = 5
            for name in ("indices", "row", "col", "offsets"):
                getattr(A, name, np.ones(1))[...] = 1
        assert all(dense(each).tolist() == [[1, 0], [0, 2]] for each in copies)
