"""`data`, `indices` and `indptr` can be edited, and nothing remembered may outlive an edit."""

import numpy as np
import pytest
import scipy.sparse

import npsparse as sp

DENSE = np.array([[1.0, 2, 0, 3], [0, 4, 5, 0]])

USES = {
    "get": lambda a: a.get(),
    "toarray": lambda a: a.toarray().get(),
    "matvec": lambda a: (a @ np.ones(4)).get(),
    "rmatvec": lambda a: (np.ones(2) @ a).get(),
    "matmul": lambda a: (a @ a.T).get(),
    "add": lambda a: (a + a).get(),
    "multiply": lambda a: a.multiply(np.ones(4)).get(),
    "tocsc": lambda a: a.tocsc().get(),
    "tocoo": lambda a: a.tocoo().get(),
    "max": lambda a: a.max(axis=0).get(),
    "rows": lambda a: a[[0, 1]].get(),
    "slice": lambda a: a[:, 1:].get(),
    "columns": lambda a: a[:, [0, 1]].get(),
    "sort": lambda a: a.sort_indices(),
    "diagonal": lambda a: a.diagonal().get(),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    ("array", "at", "value"),
    [("indices", 1, 4), ("indices", 1, -1), ("indptr", 1, 9), ("indptr", 0, 1), ("indptr", 2, 6)],
)
def test_an_invalid_edit_raises(device, use, array, at, value):
    a = sp.csr_array(DENSE)
    assert a.has_canonical_format
    getattr(a, array)[at] = value
    with pytest.raises(ValueError, match="ind"):
        USES[use](a)
    np.testing.assert_array_equal(sp.csr_array(DENSE).toarray().get(), DENSE)


@pytest.mark.parametrize("through", [lambda a: a, lambda a: a.T, sp.csr_matrix])
def test_flags_follow_an_edit_through_any_holder(device, through):
    a = sp.csr_array(DENSE)
    indices = through(a).indices
    assert a.has_canonical_format
    indices[0] = 3
    assert not a.has_sorted_indices
    np.testing.assert_array_equal(abs(a).toarray().get(), [[0, 2, 0, 4], [0, 4, 5, 0]])


def test_an_edit_of_the_callers_arrays_is_seen_on_cpu():
    host = scipy.sparse.csr_array(DENSE)
    a = sp.csr_array(host, device="cpu")
    assert a.has_sorted_indices
    host.indices[0] = 2
    assert not a.has_sorted_indices


def test_a_broken_indptr_gives_no_negative_count(device):
    a = sp.csr_matrix(DENSE)
    a.indptr[1] = 9
    with pytest.raises(ValueError, match="indptr"):
        a.getnnz(axis=1)


def test_a_false_claim_is_not_believed(device):
    a = sp.csr_array(([1.0, 2.0], [1, 1], [0, 2]), (1, 2))
    a.has_canonical_format = True
    assert not a.has_canonical_format
    assert a.max() == 3


def test_sorting_is_in_place(device):
    a = sp.csr_array(([1.0, 2.0], [1, 0], [0, 2]), (1, 2))
    data, indices = a.data, a.indices
    a.sort_indices()
    assert (data.get().tolist(), indices.get().tolist()) == ([2, 1], [0, 1])
    data[0] = 7
    assert a.toarray().get().tolist() == [[7, 1]]


def with_other_data(a):
    b = sp.csr_array(a)
    b.data = b.data * 1
    return b


@pytest.mark.parametrize(
    "relative",
    [sp.csr_array, with_other_data, lambda a: sp.csr_array(a, dtype="f4"), lambda a: a.tocoo()],
)
@pytest.mark.parametrize("first", [0, 1])
def test_sorting_never_scrambles_a_matrix_that_shares_memory(device, relative, first):
    a = sp.csr_array(([1.0, 2.0], [1, 0], [0, 2]), (1, 2))
    pair = a, relative(a)
    pair[first].sort_indices()
    for matrix in pair:
        assert matrix.toarray().get().tolist() == [[2, 1]]


def test_replacing_the_arrays_one_by_one(device):
    a = sp.csr_array(DENSE)
    a.data = np.array([7, 8])
    with pytest.raises(ValueError, match="same size"):
        a.toarray()
    a.indices = np.array([3, 0], np.int64)
    a.indptr = [0, 0, 2]
    assert (a @ np.arange(4)).get().tolist() == [0, 21]
    assert a.dtype == np.int64


def test_implicit_canonicalisation_leaves_the_operand_alone(device):
    a = sp.csr_array(([1.0, 2.0, 3.0], [1, 0, 1], [0, 3]), (1, 2))
    assert (a.max(), a.count_nonzero(), abs(a).nnz) == (4, 2, 2)
    assert a.indices.get().tolist() == [1, 0, 1]
