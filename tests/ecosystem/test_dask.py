import dask
import dask.array as da
import numpy as np
import pytest
import scipy.sparse
from dask.sizeof import sizeof
from distributed.protocol import deserialize, serialize

import npsparse as sp
from npsparse.dask import from_matrix, matmul


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def whole_numbers(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return rng.integers(-3, 4, (rows, columns)) * (rng.random((rows, columns)) < 0.3) * 1.0


A, B = whole_numbers(12, 20), whole_numbers(20, 9, seed=1)


def assert_computes(array, expected):
    result = array.compute()
    assert (type(result), result.device) == (sp.csr_array, sp.get_device())
    assert (array.shape, array.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(result.toarray().get(), expected, strict=True)


@pytest.mark.parametrize(
    "make", [sp.csr_matrix, sp.coo_array, sp.lil_array, scipy.sparse.csc_array]
)
@pytest.mark.parametrize("chunks", [7, -1, ((0, 12), (5, 15))], ids=str)
def test_a_matrix_is_cut_and_joined(device, make, chunks):
    assert_computes(from_matrix(make(A), chunks), A)


def test_the_blocks_are_a_copy():
    matrix = sp.csr_array(A)
    blocks = from_matrix(matrix, -1)
    matrix.data[:] = 0
    blocks.compute().data[:] = 0
    assert_computes(blocks, A)


@pytest.mark.parametrize(("left", "right"), [(-1, -1), ((7, 8), (6, 5)), ((12, 1), (20, 9))])
def test_sparse_by_sparse(device, left, right):
    a, b = from_matrix(sp.csr_matrix(A), left), from_matrix(sp.csc_array(B, dtype="f4"), right)
    assert_computes(matmul(a, b), A @ B)


def test_one_operand_may_be_in_memory(device):
    assert_computes(matmul(from_matrix(sp.csr_array(A), 8), scipy.sparse.coo_matrix(B)), A @ B)
    assert_computes(matmul(sp.csr_array(A), from_matrix(sp.csr_array(B), 8)), A @ B)


@pytest.mark.parametrize("wrap", [np.asarray, sp.asarray, lambda x: da.from_array(x, 7)])
def test_sparse_and_dense(device, wrap):
    a, b = from_matrix(sp.csr_array(A), (7, 2)), from_matrix(sp.csr_array(B), 8)
    for result, expected in (
        (matmul(a, wrap(B)), A @ B),
        (matmul(a, wrap(B[:, 0])), A @ B[:, 0]),
        (matmul(wrap(A), b), A @ B),
        (matmul(wrap(A[0]), b), A[0] @ B),
    ):
        assert result.shape == expected.shape
        np.testing.assert_array_equal(result.compute(), expected, strict=True)


def test_dasks_own_operations(device):
    a, other = from_matrix(sp.csr_matrix(A), 8), from_matrix(sp.csr_matrix(A[::-1]), (6, 10))
    assert_computes(2 * a - a / 4 + other * 3, 1.75 * A + 3 * A[::-1])
    assert_computes(a * a, A * A)
    assert_computes(da.concatenate([a, other]), np.vstack([A, A[::-1]]))
    assert_computes(da.concatenate([a, a], axis=1), np.hstack([A, A]))
    assert_computes(a.T[3:17, [5, 1, 9]].astype("f4"), A.T[3:17, [5, 1, 9]].astype("f4"))
    assert_computes(a[3], A[3])
    assert_computes(matmul(a.T, a), A.T @ A)
    for axis in (None, 0, 1):
        np.testing.assert_array_equal(a.sum(axis).compute(), A.sum(axis))
        np.testing.assert_allclose(a.mean(axis).compute(), A.mean(axis))


@pytest.mark.parametrize("make", [sp.csr_matrix, sp.coo_array])
def test_blocks_that_tasks_load(device, make):
    def block(values):
        return da.from_delayed(dask.delayed(make)(values), values.shape, meta=make((0, 0)))

    a = da.block([[block(part) for part in np.hsplit(half, 2)] for half in np.vsplit(A, 2)])
    np.testing.assert_array_equal(a.compute().get().toarray(), A)
    assert_computes(matmul(a, sp.csr_array(B)), A @ B)


def test_bad_operands():
    a = from_matrix(sp.csr_array(A), 8)
    for call, error in (
        (lambda: from_matrix(A, 4), TypeError),
        (lambda: from_matrix(sp.csr_array(A[0]), 4), ValueError),
        (lambda: from_matrix(sp.csr_array(A), ((5, 5), (20,))), ValueError),
        (lambda: matmul(a, a), ValueError),
        (lambda: matmul(a, 2.0), ValueError),
        (lambda: matmul(sp.csr_array(A), B), TypeError),
        (lambda: (a @ a.T).compute(), (TypeError, ValueError)),
        (lambda: a.dot(a.T).compute(), TypeError),
    ):
        with pytest.raises(error):
            call()


@pytest.mark.parametrize("make", [sp.csr_matrix, sp.csc_array, sp.coo_matrix, sp.dia_matrix])
def test_a_block_arrives_on_the_receivers_device(device, make):
    received = deserialize(*serialize(make(A, device="cpu")))
    assert (type(received), received.device) == (make, device)
    np.testing.assert_array_equal(received.get().toarray(), A)


def test_a_block_is_sent_out_of_band_and_measured():
    matrix = sp.csr_matrix(np.ones((100, 100)), device="cpu")
    _, (body, *buffers) = serialize(matrix)
    assert len(body) < 1000
    assert any(np.shares_memory(np.asarray(buffer), matrix.data) for buffer in buffers)
    assert sizeof(matrix) == sum(buffer.nbytes for buffer in buffers) == 12 * 100**2 + 4 * 101


def test_loaded_blocks_need_no_meta(device):
    halves = [dask.delayed(sp.csr_matrix)(half) for half in (A[:8], A[8:])]
    shapes = A[:8].shape, A[8:].shape
    a = da.concatenate(
        [da.from_delayed(*each, A.dtype) for each in zip(halves, shapes, strict=True)]
    )
    np.testing.assert_allclose(matmul(a, a.T).compute().get().toarray(), A @ A.T)
    np.testing.assert_allclose(matmul(a, A[0]).compute(), A @ A[0])
