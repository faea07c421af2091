"""16-bit floats, NumPy's array subclasses and very long axes, where shortcuts go wrong."""

import copy
import pickle

import numpy as np
import pytest
import scipy.sparse
from installed import needs_scipy
from numpy.testing import assert_allclose, assert_array_equal
from oracle import BFLOAT16, CLASS_NAMES, assert_same, assert_same_storage, ours

import npsparse as sp

SQUARE = np.array([[1.0, 2.0], [3.0, 4.0]])
halves = pytest.mark.parametrize("dtype", [np.dtype(np.float16), BFLOAT16], ids=str)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_an_array_times_a_matrix_is_the_matrix_product(device):
    a = sp.csr_matrix(SQUARE)
    for matrix in (a.todense(), np.matrix(SQUARE)):
        assert_same(a.toarray() * matrix, SQUARE * np.matrix(SQUARE))
    assert_same(a.toarray() * a.toarray(), SQUARE * SQUARE)
    assert_same(a.toarray() * a, SQUARE @ SQUARE)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("method", ["getA", "getA1", "trace"])
def test_methods_of_a_dense_matrix(device, method):
    got = getattr(sp.csr_matrix(SQUARE).todense(), method)()
    assert_same(got, getattr(np.matrix(SQUARE), method)())


def test_a_masked_array_on_the_left_meets_elements_not_stored_values(device):
    masked, a = np.ma.array(SQUARE), sp.csr_array(np.diag([5.0, 7.0]))
    assert_same(masked + a, SQUARE + np.diag([5, 7]))
    assert_same((masked * a).toarray(), np.diag([5.0, 28.0]))


@halves
@pytest.mark.parametrize("format", ["csr", "coo"])
def test_long_sums_of_halves_do_not_stall(device, dtype, format):
    n = 4096
    trace = sp.eye_array(n, dtype=dtype, format=format).trace()
    repeated = sp.csr_array((np.ones(n, dtype), np.zeros(n, int), [0, n])).asformat(format)
    for total in (trace, repeated[0, 0]):
        assert (total, total.dtype) == (n, dtype)


@halves
def test_halves_are_divided_without_a_16_bit_reciprocal(device, dtype):
    a = sp.csr_array([[2.0**15], [0]], dtype=dtype)
    a /= 2.0**26
    assert (a[0, 0], a.dtype) == (2.0**-11, dtype)
    assert (a / dtype.type(2.0**-20))[0, 0] == 512
    for width in (1, 2):
        quotient = (a / np.full((1, width), 2.0**-20, dtype)).toarray().get()
        assert (quotient.tolist(), quotient.dtype) == ([[512] * width, [0] * width], dtype)


@pytest.mark.parametrize(("alpha", "x"), [(2.0**20, 2.0**-8), (2.0**-28, 2.0**12)])
def test_spr_does_not_round_alpha_to_16_bits(device, alpha, x):
    got = sp.blas.spr(2, alpha, np.full(2, x, "f2"), np.zeros(3, "f2"))
    assert_same(got, np.full(3, alpha * x * x, "f2"))


@pytest.mark.parametrize("place", [np.array, sp.asarray])
def test_spr_overwrites_an_ap_narrower_than_x(device, place):
    ap = place(np.ones(3, "f4"))
    assert sp.blas.spr(2, 1.0, [1.0, 2.0], ap, overwrite_ap=1).dtype == "f4"
    assert ap.tolist() == [2, 3, 5]
    assert sp.blas.spr(2, 1j, [1.0, 2.0], ap, overwrite_ap=1).tolist() == [2 + 1j, 3 + 2j, 5 + 4j]
    assert ap.tolist() == [2, 3, 5]


def test_sparse_arguments_to_dense_operators_are_named(device):
    with pytest.raises(ValueError, match=r"^x must be dense"):
        sp.blas.spr(1, 1.0, sp.csr_array([1.0]), np.zeros(1))
    with pytest.raises(TypeError, match=r"^arrays must be a tuple"):
        sp.ops.to_dense(sp.csr_array(SQUARE), (2, 2), "csr")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_plans_and_layers_can_be_copied(device, duplicate):
    a, weight = sp.csr_array(SQUARE), SQUARE.astype("f2")
    b = wide([5, 2**49, 5])
    plans = sp.ops.SpGEMMPlan(a, a), sp.ops.SpGEMMPlan(b, b.T)
    layers = sp.blas.Linear(weight), sp.blas.Linear(a)
    plan, wide_plan, layer, sparse_layer = duplicate((*plans, *layers))
    assert_same(plan.compute(a, a).toarray(), SQUARE @ SQUARE)
    assert wide_plan.compute(b, b.T).toarray().tolist() == [[5, 3], [3, 9]]
    assert_same(layer(weight), weight @ weight.T)
    assert_same(sparse_layer(SQUARE), SQUARE @ SQUARE.T)


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("name", CLASS_NAMES[:4])
@pytest.mark.parametrize("key", [np.s_[[[0], [2]], :], np.s_[:, [[0, 2]]], np.s_[None]])
@pytest.mark.parametrize("form", [float, lambda value: sp.csr_array([[value]])])
def test_assignment_through_a_key_of_three_axes(device, name, key, form):
    want = np.eye(3)
    a = getattr(sp, name)(want)
    a[key], want[key] = form(7.0), 7.0
    assert_array_equal(a.toarray().get(), want)


def wide(columns, length=2**50):
    """Any work array as long as a row would raise MemoryError."""
    return sp.csr_array(([1.0, -2.0, 3.0], columns, [0, 2, 3]), shape=(2, length))


def test_a_plan_needs_nothing_as_long_as_the_inner_axis(device):
    a, moved = wide([5, 2**49, 5]), wide([6, 2**49, 6])
    plan = sp.ops.SpGEMMPlan(a, a.T)
    assert (plan.num_products, plan.nnz) == (5, 4)
    assert plan.compute(2 * a, a.T).toarray().tolist() == [[10, 6], [6, 18]]
    with pytest.raises(ValueError, match="pattern that was planned"):
        plan.compute(moved, moved.T)


def test_norms_and_rows_need_nothing_as_long_as_an_axis(device):
    a = wide([5, 2**49, 5])
    for matrix, columns, rows in ((a, 1, np.inf), (a.T, np.inf, 1), (a.T.tocoo(), np.inf, 1)):
        norms = [sp.linalg.norm(matrix, order) for order in (columns, -columns, rows)]
        assert norms == [4, 0, 3]
    assert_allclose(sp.linalg.norm(a.T, axis=0).get(), [5**0.5, 3])
    assert sp.linalg.norm(a.T.tocoo(), 0, axis=0).tolist() == [2, 1]
    assert_same(sp.coo_matrix(a.T).getrow(5), scipy.sparse.csr_matrix([[1.0, 3.0]]))


def test_a_trace_needs_nothing_as_long_as_the_diagonal(device):
    far = 2**49
    a = sp.coo_array(([1, 2, 4, 8], ([far, 0, far, 3], [far, 0, far, 1])), shape=(2**50, 2**50))
    assert [a.trace(offset) for offset in (0, -2, 2)] == [7, 8, 0]


def test_a_dense_factor_is_read_only_where_it_is_needed(device):
    a = wide([5, 2**49, 5])
    factors = np.broadcast_to(sp.asarray([[2], [5]]), a.shape)
    for product in (a.multiply(factors), a.T.tocoo().multiply([[2, 5]]).T):
        assert (product.format, product.shape) == ("coo", a.shape)
        assert product.tocsr().data.tolist() == [2, -4, 15]


def test_spr_of_coo_needs_nothing_as_long_as_an_axis(device):
    far = 2**49
    a = sp.coo_array(([1.0, 7.0], ([3, far], [far, 0])), shape=(2**50, 2**50))
    got = a.spr(2.0, sp.coo_array(([1.0, 3.0], ([3, far],)), shape=(2**50,))).get()
    assert (got.row.tolist(), got.col.tolist()) == ([3, 3, far, far], [3, far, 0, far])
    assert got.data.tolist() == [2, 7, 7, 18]


@pytest.mark.parametrize(
    "operation",
    [lambda a: a**0, lambda a: (1j * a) / a[::-1]],
    ids=["zeroth power", "complex over zero"],
)
@needs_scipy("1.17")
def test_corners_in_which_scipy_is_not_numpy(device, operation):
    host = scipy.sparse.csr_matrix([[1j, 0], [0, 0]])
    assert_same(operation(sp.csr_matrix(host)), operation(host))


@pytest.mark.parametrize("format", ["csr", "coo"])
@needs_scipy("1.17")
def test_a_quotient_sums_narrow_duplicates_as_scipy_does(device, format):
    host = scipy.sparse.csr_array((np.int8([100, 100, 2]), [0, 0, 1], [0, 3])).asformat(format)
    got = ours(host) / ours(host[:, ::-1])
    assert_same(got, host.copy() / host[:, ::-1])


@needs_scipy("1.17")
def test_coo_stores_a_single_assigned_zero(device):
    got, want = sp.coo_array(np.eye(2)), scipy.sparse.coo_array(np.eye(2))
    for a in (got, want):
        a[0, 1] = a[1, :] = 0
    assert_same_storage(got, want)
