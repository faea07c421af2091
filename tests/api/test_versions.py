"""Answers that must not depend on the installed SciPy or NumPy, checked without SciPy's help."""

import itertools
import operator
import pickle

import numpy as np
import pytest
import scipy.sparse
from installed import has_scipy
from numpy.testing import assert_allclose, assert_array_equal
from oracle import ALL_DTYPES

import npsparse as sp

DENSE = np.array([[4.0, 0, 1, 0], [0, 3, 0, -2], [1, 0, 5, 0], [2, 0, 0, 6]])
BUILDERS = ["lil", "dok", "dia", "bsr"]

pytestmark = pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")


def assert_holds(got, name, want):
    assert (type(got).__name__, got.shape, got.dtype) == (name, want.shape, want.dtype)
    assert_array_equal(got.toarray().get(), want)


@pytest.mark.parametrize(
    ("release", "call"),
    [
        ("1.14", lambda: sp.csr_array(DENSE[0]).get()),
        ("1.15", lambda: sp.asnumpy(sp.coo_array(DENSE.reshape(2, 2, 4)))),
        ("1.14", lambda: sp.csgraph.yen(sp.csr_array(abs(DENSE)), 3, 2, 1)),
        ("1.15", lambda: sp.linalg.spbandwidth(sp.csr_array(DENSE))),
        ("1.15", lambda: sp.linalg.is_sptriangular(sp.csr_array(DENSE))),
        ("1.17", lambda: sp.linalg.funm_multiply_krylov(abs, sp.csr_array(DENSE), DENSE[1])),
    ],
)
def test_what_scipy_cannot_do_names_the_release_that_can(release, call):
    if has_scipy(release):
        assert call() is not None
    else:
        with pytest.raises(NotImplementedError, match=f"needs SciPy {release} or later"):
            call()


@pytest.mark.parametrize("format", ["lil", "dok"])
def test_a_builder_drops_and_adds_axes_as_numpy_does(device, format):
    a, s = getattr(sp, f"{format}_array")(DENSE), np.s_
    for key in (-1, s[::-1, 0], s[0, [2, 1]], s[[3, 0], 0], s[[0, 2], [2, 2]], DENSE > 1, s[1, :0]):
        assert_holds(a[key], "coo_array", DENSE[key])
    for key in (s[None, 1], s[:, None, 1], s[3:0:-2, [3]], np.ix_([0, 3], [0, 2])):
        assert_holds(a[key], f"{format}_array", DENSE[key])
    assert_array_equal(a[[[0, 1]], 1].toarray().get(), DENSE[[[0, 1]], 1], strict=True)
    assert [row.toarray().tolist() for row in a] == DENSE.tolist()
    a[0], a[1] = a[3], sp.csr_array(DENSE[2])
    assert_array_equal(a.toarray().get(), DENSE[[3, 2, 2, 3]])
    for key in (4, s[0, -5], s[0, 0, 0], s[None, :, :]):
        with pytest.raises(IndexError):
            a[key]


def test_a_dok_of_one_axis(device):
    a, want = sp.dok_array(sp.csr_array(DENSE[1])), DENSE[1].copy()
    for array in (a, want):
        array[:1], array[[2, 1]] = 7, [0, 8]
    for got, values in ((a[1:], want[1:]), (a[[3, 0]], want[[3, 0]]), (2 * a, 2 * want)):
        assert_holds(got, "dok_array", values)
    for operation in (abs, lambda x: x > 7, lambda x: x.real, lambda x: x**2):
        assert_holds(operation(a), "csr_array", operation(want))
    assert [sorted(axis.tolist()) for axis in a.nonzero()] == [[0, 1, 3]]


def test_dok_is_updated_within_its_shape(device):
    a = sp.dok_array((2, 2))
    a.update({(0, 1): 2.0})
    with pytest.raises(IndexError):
        a.update([((2, 0), 1.0)])
    assert_holds(a, "dok_array", np.array([[0, 2.0], [0, 0]]))


@pytest.mark.parametrize("format", BUILDERS)
def test_the_formats_of_a_builders_results(device, format):
    name = f"{format}_array"
    a = getattr(sp, name)(DENSE)
    assert_holds(a * 2, name, DENSE * 2)
    assert_holds(a.maximum(1), name, np.maximum(DENSE, 1))
    assert_holds(a.minimum(1), "csr_array", np.minimum(DENSE, 1))
    assert_holds(a >= 0, "csr_array", DENSE >= 0)
    assert f"of dtype 'float16'\n\twith {a.nnz} stored" in repr(a.astype(np.float16))
    assert getattr(sp, name)(DENSE, maxprint=3).maxprint == 3
    if format == "lil":
        assert a.count_nonzero(axis=0).tolist() == [3, 1, 2, 2]
    else:
        assert_holds(a.reshape(2, 2, 4), "coo_array", DENSE.reshape(2, 2, 4))
    if format == "dia":
        for operation in (operator.sub, operator.mul, operator.matmul):
            assert_holds(operation(a, a.T), name, operation(DENSE, DENSE.T))


def test_routines_take_todays_keywords_and_int64_indices(simulator):
    rows, columns = DENSE.nonzero()
    a = sp.csr_array((abs(DENSE[rows, columns]), (rows, columns)))
    assert a.indices.dtype == np.int64
    assert sp.csgraph.dijkstra(a, indices=3).tolist() == [2, np.inf, 3, 0]
    assert sp.csgraph.min_weight_full_bipartite_matching(biadjacency=a)[1].tolist() == [2, 1, 0, 3]
    for graph in (a, a.get(), sp.csr_matrix(a)):
        assert type(sp.csgraph.minimum_spanning_tree(graph)).__name__ == type(graph).__name__
    assert type(sp.linalg.splu(a.tocsc()).L) is sp.csc_array
    first, second = (sp.linalg.eigsh(a + a.T, 2, rng=1)[1].get() for _ in range(2))
    assert_array_equal(first, second)
    assert_allclose(sp.linalg.svds(a, 1, rng=1)[1].get(), np.linalg.norm(abs(DENSE), 2))


SCALARS = [True, 2, 100, 2.5, 1e300, 1j, np.int64(2), np.int64(2**40), np.float64(2), np.array(2.0)]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_scalar_gives_the_dtype_that_it_gives_on_cpu(simulator):
    operations = itertools.cycle([operator.mul, operator.gt, lambda a, x: a.minimum(x)])
    for dtype, scalar in itertools.product(ALL_DTYPES, SCALARS):
        operation = next(operations)
        values = np.array([[0, 1]], dtype)
        with sp.use_device("cpu"):
            want = operation(sp.csr_array(values), scalar)
        got = operation(sp.csr_array(values), scalar)
        assert_holds(got, "csr_array", want.toarray().get())
        assert (sp.asarray(values) * scalar).dtype == (values * scalar).dtype


def test_dense_results_behave_as_in_numpy_2(device):
    y = sp.csr_array(DENSE) @ np.ones(4)
    assert y.device == device
    assert [type(x) for x in (y.sum(), y.max(), y @ y, y.std())] == [np.float64] * 4
    assert isinstance(y[:1].squeeze(), np.ndarray)


@pytest.mark.parametrize("format", BUILDERS)
def test_a_pickled_builder_holds_only_what_every_scipy_reads(format):
    host = pickle.loads(pickle.dumps(getattr(sp, f"{format}_array")(DENSE))).get(copy=False)
    assert type(host) is getattr(scipy.sparse, f"{format}_array")
    own = {"lil": "rows data dtype", "dok": "_dict dtype", "dia": "data offsets"}
    needed = {"_shape", "maxprint", *own.get(format, "data indices indptr").split()}
    assert vars(host).keys() - {"_has_sorted_indices", "_has_canonical_format"} == needed
