"""SciPy's matrices and ours in one expression, and arguments as SciPy takes them."""

import inspect
import operator
from itertools import product

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.csgraph
import scipy.sparse.linalg
from conftest import need
from installed import needs_scipy
from numpy.testing import assert_allclose, assert_array_equal

import npsparse as sp

FORMATS = ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"]
G = np.array([[0, 1.5, 0], [0.25, 0, 2], [0, 3.75, 0.5]])
K = np.array([[4.0, -1, 0], [0, 4, -1], [0.5, 0, 4]])
OPERATORS = [
    *(operator.add, operator.sub, operator.mul, operator.matmul, operator.truediv),
    *(operator.iadd, operator.isub, operator.eq, operator.ne, operator.lt, operator.ge),
    *(lambda a, b: a.multiply(b), lambda a, b: a.maximum(b), lambda a, b: a.dot(b)),
]


def dense(value):
    return np.array(value.toarray() if sp.issparse(value) else value)


def assert_mixes(apply, left, right):
    try:
        expected = dense(apply(left.copy(), right))
    except (AttributeError, NotImplementedError, TypeError, ValueError):
        return
    ours = [getattr(sp, type(each).__name__)(each, copy=True) for each in (left, right)]
    for pair in ((left.copy(), ours[1]), (ours[0], right)):
        assert_allclose(dense(apply(*pair)), expected, err_msg=f"{apply} of {pair}")


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize(
    ("name", "kind"), [("cpu", "array"), ("cpu", "matrix"), ("sim:950", "array")]
)
@pytest.mark.parametrize("format", FORMATS)
def test_each_format_on_either_side(name, kind, format):
    need(name)
    make = getattr(scipy.sparse, f"{format}_{kind}")
    with sp.use_device(name):
        for other in FORMATS if name == "cpu" else ("csr", "dia"):
            for apply in OPERATORS:
                assert_mixes(apply, make(G), make(K).asformat(other))
            for left, right in product((G, G[1:2], G[:, 1:2], G[:1, 1:2]), (K, K[:1], K[:, :1])):
                assert_mixes(lambda a, b: a.multiply(b), make(left), make(right).asformat(other))


def test_scipys_stack_of_matrices_times_ours(device):
    try:
        stack = scipy.sparse.coo_array(np.array([G, K]))
        stack @ stack
    except (TypeError, ValueError):
        pytest.skip("this SciPy has no product of n-D arrays")
    for right in (K, K[0], [K, G]):
        assert_allclose(dense(stack @ sp.coo_array(np.array(right))), [G, K] @ np.array(right))


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
def test_indices_of_object_dtype(device):
    rows, columns, indptr = (np.array(each, object) for each in ([0, 1], [1, 0.0], [0, 1, 2]))
    for A in (sp.coo_array(([2, 4], (rows, columns))), sp.csr_array(([2, 4], columns, indptr))):
        assert dense(A[rows, columns]).tolist() == [2, 4]
        A[rows, rows] = 1
        assert dense(A[rows[::-1]]).tolist() == [[4, 1], [1, 2]]
        assert A[rows[:0]].shape == (0, 2)
    for bad in (0.5, None, "x"):
        with pytest.raises(ValueError, match="must hold integers"):
            sp.coo_array(([1], (np.array([bad], object), [0])))


def test_a_vector_and_a_row_take_each_others_shape(device):
    assert dense(sp.csr_array(G[1], shape=(1, 4))).tolist() == [[0.25, 0, 2, 0]]
    assert dense(sp.csr_array(G[1:2], shape=(3,))).tolist() == [0.25, 0, 2]
    with pytest.raises(ValueError, match="index pointer size"):
        sp.csr_array(G[1], shape=(3, 1))


def keywords(function):
    named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    return {p.name for p in inspect.signature(function).parameters.values() if p.kind in named}


@needs_scipy("1.14")
def test_every_keyword_of_scipy_is_taken():
    owners = [(sp, scipy.sparse), (sp.linalg, scipy.sparse.linalg)]
    owners += [(sp.csgraph, scipy.sparse.csgraph)]
    for name in (f"{format}_{kind}" for format in FORMATS for kind in ("array", "matrix")):
        owners.append((getattr(sp, name), getattr(scipy.sparse, name)))
    missing = {
        f"{ours.__name__}.{name}": keywords(function) - keywords(getattr(ours, name))
        for ours, theirs in owners
        for name, function in inspect.getmembers(theirs, inspect.isfunction)
        if name[0] != "_" and callable(getattr(ours, name, None))
    }
    assert {name: lacks for name, lacks in missing.items() if lacks} == {}


def test_keywords_reach_scipy():
    A, b = sp.csc_array(K), np.ones(3)
    for solve in (sp.linalg.factorized(A), sp.linalg.splu(A=A, permc_spec="NATURAL").solve):
        assert_allclose(solve(K.T @ b, trans="T").get(), b)
    values = sp.linalg.svds(A, k=1, return_singular_vectors=False, random_state=0)
    assert_allclose(values.get(), np.linalg.norm(K, 2))


@pytest.mark.parametrize("form", ["lo", "function"])
def test_a_lazy_laplacian_copies_a_dense_graph(device, form):
    graph = sp.asarray([[0.0, 1], [1, 0]])
    laplacian = sp.csgraph.laplacian(graph, form=form)
    graph *= 5
    assert laplacian(np.eye(2)).tolist() == [[1, -1], [-1, 1]]


def test_an_identity_and_a_dense_array_go_to_a_named_device(simulator):
    assert sp.eye_array(2, device="cpu").device == sp.identity(2, device="cpu").device == "cpu"
    x = sp.asarray(G)
    assert x.to_device(x.device) is x and x.to_device("cpu").device == "cpu"
    assert_array_equal(x.to_device("cpu"), G)


def test_the_old_namespaces_of_linalg():
    with pytest.warns(DeprecationWarning, match="npsparse.linalg.eigsh"):
        from npsparse.linalg.eigen import eigsh
    assert eigsh is sp.linalg.eigsh


@pytest.mark.parametrize("name", ["csr_array", "csc_matrix", "lil_array"])
def test_dask_cuts_a_matrix_into_blocks(device, name):
    da, sizeof = pytest.importorskip("dask.array"), pytest.importorskip("dask.sizeof").sizeof
    blocks = da.from_array(getattr(sp, name)(G), chunks=2)
    whole = (2 * blocks).compute(scheduler="synchronous")
    assert whole.format == ("csc" if name == "csc_matrix" else "csr")
    assert_array_equal(whole.get().toarray(), 2 * G)
    assert sizeof(sp.asarray(np.ones(1000))) >= 8000


def test_dask_sends_attributes(device):
    protocol = pytest.importorskip("distributed.protocol")
    A = sp.csr_array(G)
    A.label = "counts"
    assert protocol.deserialize(*protocol.serialize(A, serializers=["dask"])).label == "counts"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", ["h5ad", "zarr"])
def test_anndata_saves_our_results(simulator, tmp_path, format):
    anndata = pytest.importorskip("anndata")
    for device in ("cpu", simulator):
        A, cells = sp.csr_matrix(G, device=device), anndata.AnnData(K)
        cells.X, cells.obsm["product"], cells.layers["dense"] = A.toarray(), A @ K, A.todense()
        cells.obs["total"], cells.var["large"] = A @ np.ones(3), A.diagonal() > 0
        cells.uns["kept"] = {"sums": A.sum(0), "graph": A}
        getattr(cells, f"write_{format}")(tmp_path / f"cells.{format}")
        read = getattr(anndata, f"read_{format}")(tmp_path / f"cells.{format}")
        for values in (read.X, read.layers["dense"], read.uns["kept"]["graph"].toarray()):
            assert_array_equal(values, G)
        assert_allclose(read.obsm["product"], G @ K)
        assert_array_equal([read.obs["total"], read.var["large"]], [G.sum(1), [0, 0, 1]])
        assert_array_equal(read.uns["kept"]["sums"], [G.sum(0)])
