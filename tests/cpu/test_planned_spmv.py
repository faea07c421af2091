"""The plan that repeated products with a vector leave with a pattern changes only their time."""

import pickle

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

import npsparse as sp
from npsparse._primitives import host
from npsparse._runtime.cpu import CPU


def mixed_rows(rng, longest=20, dtype=np.float64, index=np.int32):
    """Rows of every short length, with hubs, a stretch of empty ones and some that reach far."""
    lengths = rng.integers(longest + 1, size=80_000 // longest)
    lengths[[0, 5, 6, 7, -1]] = 1024, 1025, 3001, 500, 1023
    lengths[100:1300] = 0
    indptr = np.r_[0, lengths.cumsum()].astype(index)
    indices = rng.integers(70_000, 70_000 + 2**16, size=indptr[-1]).astype(index)
    indices[8000:12_000:300] = 0
    arrays = rng.normal(size=indptr[-1]).astype(dtype), indices, indptr
    return scipy.sparse.csr_array(arrays, (len(lengths), 140_000)).sorted_indices()


def planned(matrix, x):
    ours = sp.csr_array(matrix, copy=True, device="cpu")
    for _ in range(8):
        ours @ x
    assert ours._pattern_.plan is not None
    return ours


@pytest.mark.parametrize(("dtype", "index"), [(np.float32, np.int64), (np.float64, np.int32)])
@pytest.mark.parametrize("longest", [3, 9, 20, 40])
def test_bits_are_those_of_the_first_product(instruction_set, rng, dtype, index, longest):
    matrix, x = mixed_rows(rng, longest, dtype, index), rng.normal(size=140_000).astype(dtype)
    x[::5000] = np.inf
    first = sp.csr_array(matrix, device="cpu") @ x
    assert_allclose(first, matrix @ x, atol=1e4 * np.finfo(dtype).eps, rtol=0)
    ours = planned(matrix, x)
    for threads in 1, 3:
        sp.set_num_threads(threads)
        assert (ours @ x).tobytes() == (x @ ours.T).tobytes() == first.tobytes()


def through_pickle(a):
    buffers = []
    stream = pickle.dumps(a, 5, buffer_callback=buffers.append)
    pickle.loads(stream, buffers=buffers).indices[-50:] = 7


EDITS = {
    "data": lambda a: a.data.fill(2),
    "indices": lambda a: a.indices[-50:].fill(7),
    "indptr": lambda a: a.indptr[1:50].fill(0),
    "transpose": lambda a: a.T.indices[-50:].fill(7),
    "get": lambda a: a.get(copy=False).indices[-50:].fill(7),
    "pickle": through_pickle,
    "new data": lambda a: setattr(a, "data", a.data * 3),
    "resize": lambda a: a.resize(1500, 140_000),
    "duplicates": lambda a: a.sum_duplicates(),
    "diagonal": lambda a: a.setdiag(5),
}


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("edit", EDITS)
def test_no_edit_is_lost(rng, edit):
    x = rng.normal(size=140_000)
    ours = planned(mixed_rows(rng), x)
    EDITS[edit](ours)
    assert_allclose(ours @ x, ours.get() @ x, atol=1e-10)


def test_a_sort_in_place_is_not_lost(rng):
    matrix, x = mixed_rows(rng), rng.normal(size=140_000)
    matrix.indices[:] = matrix.indices[::-1].copy()
    ours = sp.csr_array(matrix, copy=True, device="cpu")
    for _ in range(9):
        ours @ x
    ours.sort_indices()
    assert_allclose(ours @ x, matrix @ x, atol=1e-10)


def test_other_operands_pass_the_plan_by(rng):
    matrix, x = mixed_rows(rng), rng.normal(size=140_000)
    ours = planned(matrix, x)
    for other in x * 1j, x.astype(">f8"), x[::-1], np.c_[x, x], x.astype(np.longdouble):
        assert_allclose(ours @ other, matrix @ other, atol=1e-10)
    assert_allclose(ours.T @ x[: matrix.shape[0]], matrix.T @ x[: matrix.shape[0]], atol=1e-10)


def test_corrupt_patterns_raise(rng):
    matrix, x = mixed_rows(rng), np.ones(140_000)
    a = matrix.indptr, matrix.indices, matrix.data
    with pytest.raises(ValueError, match="index"):
        host.planned_spmv(host.plan_spmv(a, len(x)), a, x[:100_000])
    for array, at in (a[0], 3), (a[0], 2000), (a[1], 5), (a[1], 20_000):
        good = array[at]
        for array[at] in (-1, 2**31 - 1):
            with pytest.raises(ValueError, match=r"index|indptr"):
                host.planned_spmv(CPU.primitives["plan_spmv"](*a[:2], len(x))[0], a, x)
        array[at] = good
