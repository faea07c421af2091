"""Unusual input buffers work and stay intact, and results share memory only where SciPy's do."""

import itertools

import numpy as np
import pytest
import scipy.sparse
from installed import needs_scipy
from numpy.testing import assert_array_equal
from robustness.operations import (
    ALL,
    BLOCK,
    DENSE,
    FULL,
    SCIPYS,
    VECTOR,
    N,
    outcome,
    same_values,
    supported,
    untidy,
    values_of,
)

import npsparse as sp

pytestmark = pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")

WRITABLE_LAYOUTS = ["strided", "reversed", "misaligned", "big-endian", "mapped"]
LAYOUTS = [*WRITABLE_LAYOUTS, "read-only", "mapped read-only"]


@pytest.fixture
def dress(request, tmp_path):
    """A function that returns a copy of an array in the layout that the test is run for."""
    layout, paths = request.param, (tmp_path / f"{k}.npy" for k in itertools.count())

    def dressed(values):
        values = np.array(values)
        if layout == "strided":
            return np.repeat(values, 3, axis=-1)[..., ::3]
        if layout == "reversed":
            return values[::-1].copy()[::-1]
        if layout == "misaligned":
            memory = bytearray(b"\0" + values.tobytes())
            return np.frombuffer(memory, values.dtype, offset=1).reshape(values.shape)
        if layout == "big-endian":
            return values.astype(values.dtype.newbyteorder(">"))
        if layout == "read-only":
            return np.frombuffer(values.tobytes(), values.dtype).reshape(values.shape)
        np.save(path := next(paths), values)
        return np.load(path, mmap_mode="r+" if layout == "mapped" else "r")

    return dressed


def built(format, dress):
    host = untidy(format)
    if format == "coo":
        return sp.coo_array((dress(host.data), tuple(map(dress, host.coords))))
    return getattr(sp, f"{format}_array")(tuple(map(dress, (host.data, host.indices, host.indptr))))


@pytest.mark.parametrize("format", ["csr", "coo"])
@pytest.mark.parametrize("dress", LAYOUTS, indirect=True)
def test_every_operation_on_a_matrix_of_such_buffers(dress, format):
    with sp.use_device("cpu"):
        for name, operation, want in supported(ALL, lambda: built(format, np.array)):
            A = built(format, dress)
            try:
                assert same_values(outcome(operation, A), want), name
            except ValueError as error:
                assert name in ("scale", "overwrite") and "read-only" in str(error), name
                assert_array_equal(A.toarray(), DENSE)


def dense_operands(A, dress):
    csr, halves = untidy("csr"), BLOCK.astype(np.float16)
    arrays = tuple(map(dress, (csr.data, csr.indices, csr.indptr)))
    blocks = dress(csr.data[:, None, None]), *arrays[1:]
    assigned = A.copy()
    assigned[dress([0, 1]), dress([2, 3])] = dress([7.0, 8.0])
    assigned.setdiag(dress(VECTOR))
    replaced = A.copy()
    replaced.data, replaced.indices, replaced.indptr = arrays
    return [
        *(A @ dress(VECTOR), A @ dress(BLOCK), dress(BLOCK.T) @ A, A + dress(FULL)),
        *(A.multiply(dress(VECTOR)), A[dress([4, 1]), :], A.spr(2.0, dress(VECTOR))),
        *(assigned, replaced @ A, sp.asarray(dress(FULL)), sp.csr_array(dress(FULL))),
        *(
            sp.csr_array(arrays) @ A,
            sp.bsr_array(blocks) @ A,
            sp.ops.to_dense(arrays, (N, N), "csr"),
        ),
        *(sp.lil_array(dress(FULL)), sp.dok_array(dress(FULL)), sp.dia_array(dress(FULL))),
        sp.dia_array((dress(BLOCK.T), dress([0, 2])), shape=(N, N)),
        sp.diags_array(dress(VECTOR), offsets=1),
        sp.spdiags(dress(BLOCK.T), dress([0, 2]), N, N),
        sp.kron(dress(BLOCK), A),
        sp.blas.spr(3, 2.0, dress(VECTOR[:3]), dress(VECTOR)),
        sp.blas.linear(dress(halves), dress(halves)),
        sp.linalg.cg(A, dress(VECTOR), x0=dress(VECTOR), maxiter=1)[0],
        sp.linalg.spsolve(sp.csr_array(DENSE, device="cpu"), dress(VECTOR)),
    ]


@pytest.mark.parametrize("dress", LAYOUTS, indirect=True)
def test_dense_operands(device, dress):
    A = sp.csr_array(DENSE)
    with sp.use_device("cpu"):
        want = values_of(dense_operands(sp.csr_array(DENSE), np.array))
    assert same_values(values_of(dense_operands(A, dress)), want)


@pytest.mark.parametrize("dress", WRITABLE_LAYOUTS, indirect=True)
def test_arguments_that_are_modified_in_place(device, dress):
    indices, packed = dress([3, 1, 2, 0]), dress(np.zeros(3))

    sp.ops.sort_indices(dress([0, 2, 4]), indices)
    sp.blas.spr(2, 1.0, [1.0, 2.0], packed, overwrite_ap=1)

    assert_array_equal(indices, [1, 3, 0, 2])
    assert_array_equal(packed, [1, 2, 4])


def arrays_of(result):
    if isinstance(result, (tuple, list)):
        return [array for part in result for array in arrays_of(part)]
    if not scipy.sparse.issparse(result):
        return [result] if isinstance(result, np.ndarray) else []
    if result.format == "dok":
        return []
    names = "data", "indices", "indptr", "coords", "offsets", "rows"
    return arrays_of([getattr(result, name, None) for name in names])


def shares(result, A):
    """Return, for each of A's arrays, whether the result has any of its memory."""
    theirs = arrays_of(result)
    return [any(np.shares_memory(a, b) for b in theirs) for a in arrays_of(A)]


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr", "dia", "lil"])
@needs_scipy("1.17")
def test_results_alias_operands_only_where_scipys_do(format, kind):
    def make(m):
        return getattr(m, f"{format}_{kind}")(DENSE)

    found = []
    with sp.use_device("cpu"):
        for name, operation, _ in supported(SCIPYS, lambda: make(sp)):
            host, A = make(scipy.sparse), make(sp)
            try:
                allowed = shares(operation(scipy.sparse, host), host)
            except (TypeError, NotImplementedError, ValueError):
                continue
            if any(np.greater(shares(operation(sp, A), A), allowed)):
                found.append(name)
    assert found == []
