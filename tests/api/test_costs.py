"""A call reads only what it asks for, and the short ways give SciPy's answers."""

import weakref

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import npsparse as sp

WHOLE_PASSES = {"inspect", "sort_segments", "sum_duplicates"}


def kernels_run(work):
    with sp.profile() as profile:
        work()
    return {kernel.name for kernel in profile.kernels}


def shuffled(rows, per_row, columns, dtype=np.float64, repeats=False):
    """Return a SciPy matrix whose rows are unsorted, with small whole values of either sign."""
    rng = np.random.default_rng(rows)
    if repeats:
        indices = rng.integers(columns, size=(rows, per_row))
    else:
        indices = rng.random((rows, columns)).argsort(axis=1)[:, :per_row]
    data = rng.integers(-3, 4, indices.size).astype(dtype)
    indptr = np.arange(rows + 1, dtype=np.int32) * per_row
    return scipy.sparse.csr_array((data, indices.ravel().astype(np.int32), indptr), (rows, columns))


@pytest.mark.parametrize("dtype", [np.float64, np.int8, np.complex64])
@pytest.mark.parametrize("repeats", [False, True])
def test_lookups_on_cpu_make_no_whole_pass(dtype, repeats):
    host = shuffled(30, 20, 25, dtype, repeats)
    dense, rows, columns = host.toarray(), [3, 29, -1, 0], [4, 0, 24, 7]
    for A, want in (
        (sp.csr_array(host, device="cpu"), dense),
        (sp.csc_array(host.T, device="cpu"), dense.T),
    ):
        key = (rows, columns) if A.format == "csr" else (columns, rows)

        def look(A=A, want=want, key=key):
            assert_array_equal(A[key], want[key])
            for k in -3, 0, 2:
                assert_array_equal(A.diagonal(k), want.diagonal(k))

        assert not kernels_run(look) & WHOLE_PASSES


def test_many_lookups_in_one_unsorted_row_sort_it_instead():
    host = shuffled(1, 200, 300)
    A, rows, columns = sp.csr_array(host, device="cpu"), np.zeros(300, int), np.arange(300)
    assert "find_entries" in kernels_run(lambda: A[rows, columns])
    assert_array_equal(A[rows, columns], host.toarray()[0])


def test_a_few_elements_are_read_and_written_beside_damage_in_another_row(device):
    host = shuffled(7000, 10, 12, np.float32)
    A, rows = sp.csr_array(host.copy()), [5, 6000, 5]
    columns = host.indices[[53, 60_009, 50]]
    A.indices[300] = 12
    assert_array_equal(A[rows, columns].get(), host.toarray()[rows, columns])
    A[rows, columns] = host.data[[53, 60_009, 50]] = [7, 8, 9]
    assert_array_equal(A.data.get(), host.data)
    with pytest.raises(ValueError):
        A[[30], [0]]


def test_an_unsorted_matrix_is_searched_for_duplicates_once():
    host = shuffled(30, 5, 25)
    A = sp.csr_array(host, copy=True, device="cpu")
    assert A.max() == host.toarray().max()
    assert not kernels_run(lambda: (A.max(), A.sum(), A.min(axis=0))) & WHOLE_PASSES
    A.indices[:5], A.data[:5] = 0, 3
    assert A.max() == 15


def test_remembered_views_do_not_outlive_their_matrix():
    for n in range(1, 9):
        A, B = (sp.eye_array(size, format="csr", device="cpu") for size in (n, n + 1))
        assert [len(M.indices) for M in (A, A, B, B, A, A)] == [n, n, n + 1, n + 1, n, n]
        view = weakref.ref(A.indices)
        del A, B
        assert view() is None


def test_remembered_views_follow_the_matrix():
    A = sp.csr_array(np.eye(3), device="cpu")
    assert A.indices is A.indices and A.data is A.data
    A.data, A.indices = A.data * 2, A.indices[::-1]
    assert A.data.tolist() == [2, 2, 2] and A.indices.tolist() == [2, 1, 0]
    A.indptr.shape = (2, 2)
    assert A.indptr.tolist() == [0, 1, 2, 3]
    A.data[0] = 0
    A.eliminate_zeros()
    assert (A.data.tolist(), A.indices.tolist(), A.indptr.tolist()) == (
        [2, 2],
        [1, 0],
        [0, 0, 1, 2],
    )


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int8, np.uint16])
def test_argextrema_of_long_rows(dtype):
    rng = np.random.default_rng(0)
    dense = rng.integers(1, 100, (6, 500)).astype(dtype)
    dense[1, 333] = dense[2, ::2] = dense[4] = 0
    dense[0, 470] = dense[3, 130] = dense[3, 131] = 120
    A = sp.csr_array(dense, device="cpu")
    for name in "argmax", "argmin":
        for axis in None, 0, 1:
            assert_array_equal(getattr(A, name)(axis), getattr(dense, name)(axis))
    if dense.dtype.kind == "f":
        A.data[200] = np.nan
        assert A.argmax(1)[0] == A.argmin(1)[0] == 200


@pytest.mark.parametrize("dtype", [np.float64, np.int32])
def test_comparisons_and_stacks_that_threads_share(dtype):
    a, b = shuffled(5000, 9, 20, dtype), shuffled(5001, 7, 20, dtype, repeats=True)[1:]
    A, B = sp.csr_array(a, device="cpu"), sp.csr_array(b, device="cpu")
    for name in "__lt__", "__gt__", "__ne__", "maximum", "minimum":
        got, want = getattr(A, name)(B), getattr(a.copy(), name)(b.copy())
        assert (got.dtype, got.nnz) == (want.dtype, want.nnz)
        assert_array_equal(got.toarray(), want.toarray())
    got, want = sp.block_array([[A, B], [B, A]]), scipy.sparse.bmat([[a, b], [b, a]])
    assert_array_equal(got.toarray(), want.toarray())


def packed_matrices(rows, columns, dtype):
    rng = np.random.default_rng(1)
    data = rng.integers(-3, 4, (5, columns - 2)).astype(dtype)
    yield scipy.sparse.dia_array((data, [3, -rows - 4, 0, -7, columns - 1]), (rows, columns))
    for blocksize in (1, 1), (2, 2), (3, 3), (4, 4), (2, 3), (6, 6):
        yield shuffled(rows, 6, columns, dtype, repeats=True).tobsr(blocksize)


@pytest.mark.parametrize("dtype", [np.float64, np.int16, np.complex64])
@pytest.mark.parametrize("shape", [(12, 24), (6000, 4800)])
def test_dia_and_bsr_multiply_as_they_are_on_cpu(shape, dtype):
    for host in packed_matrices(*shape, dtype):
        A, plain = getattr(sp, type(host).__name__)(host, device="cpu"), host.tocsr()
        for more in (), (1,), (3,), (0,):
            x, y = (
                np.random.default_rng(2).integers(5, size=(n, *more), dtype=np.int8) for n in shape
            )
            with sp.profile() as profile:
                results = A @ y, x.T @ A
            assert {kernel.name for kernel in profile.kernels} == {f"{A.format}_spmm"}
            for got, want in zip(results, (plain @ y, x.T @ plain), strict=True):
                assert (got.dtype, got.shape) == (want.dtype, want.shape)
                assert_array_equal(got.get(), want)


@pytest.mark.parametrize("format", ["dia", "bsr"])
def test_dia_and_bsr_are_uploaded_again_only_after_a_change(simulator, format):
    host = scipy.sparse.csr_array(np.triu(np.ones((4, 4), np.float32))).asformat(format)
    A, x = getattr(sp, f"{format}_array")(host), sp.asarray(np.arange(4, dtype=np.float32))
    A @ x
    with sp.profile() as profile:
        A @ x
    assert profile.bytes_to_device == 0
    A.data *= 2
    assert_allclose((A @ x).get(), [12, 12, 10, 6])
    held = A.data
    A @ x
    held /= 2
    assert_allclose((A @ x).get(), [6, 6, 5, 3])


def test_a_lil_lookup_checks_only_its_rows():
    L = sp.lil_array(np.eye(4))
    L.rows[3][0] = 9
    assert L[[1, 2], [1, 3]].toarray().get().ravel().tolist() == [1, 0]
    with pytest.raises(ValueError):
        L[[1, -1], [1, 3]]


def test_extrema_of_far_more_lines_than_entries(device):
    dense = np.zeros((2, 20_000), np.float32)
    dense[:, 7], dense[0, 9], dense[1, 19_999] = (-2, -3), -1, 4
    assert_array_equal(sp.csr_array(dense).max(axis=0).toarray().get(), dense.max(axis=0))
