"""The routines that SciPy drives over our products, and those that it runs on host copies."""

import inspect
import pickle
import types

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import scipy.sparse.csgraph
import scipy.sparse.linalg as theirs
from installed import has_scipy, in_todays_class
from linalg_systems import dominant, relative_residual, vector
from oracle import assert_same, ours
from threadpoolctl import threadpool_info, threadpool_limits

import npsparse as sp


@pytest.mark.parametrize("package", ["linalg", "csgraph"])
def test_every_public_name_is_there_with_scipys_parameters(package):
    scipys, mine = getattr(scipy.sparse, package), getattr(sp, package)
    for name in scipys.__all__:
        original = getattr(scipys, name, None)
        if isinstance(original, types.ModuleType):
            continue
        found = getattr(mine, name)
        assert name in mine.__all__ and pickle.loads(pickle.dumps(found)) is found
        if inspect.isfunction(original) and has_scipy("1.14"):
            want, got = (inspect.signature(f).parameters.values() for f in (original, found))
            assert [(p.name, p.kind, p.default) for p in got] == [
                (p.name, p.kind, p.default) for p in want
            ]
            assert found.__doc__ and found.__doc__ != original.__doc__


@pytest.mark.parametrize("name", ["bicg", "cgs", "gcrotmk", "lgmres", "minres", "qmr", "tfqmr"])
def test_driven_solvers(device, rng, name):
    a, b, places = dominant(rng, 20), vector(rng, 20), set()
    options = {} if "qmr" in name else {"M": sp.diags_array(1 / a.diagonal())}
    with sp.profile() as record:
        x, info = getattr(sp.linalg, name)(
            ours(a), sp.asarray(b), rtol=1e-10, callback=lambda x: places.add(x.device), **options
        )
    assert info == 0 and relative_residual(a, x, b) < 1e-7
    assert places == {device} == {kernel.device for kernel in record.kernels}


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.uint64, np.float16])
@pytest.mark.parametrize("name", ["bicg", "cgs", "gcrotmk", "lgmres", "minres", "qmr", "tfqmr"])
def test_driven_solvers_take_any_dtype(name, dtype):
    x, info = getattr(sp.linalg, name)(sp.csr_array(np.array([[2, 1], [1, 3]], dtype)), np.r_[3, 4])
    assert info == 0
    np.testing.assert_allclose(x.get(), 1, rtol=1e-4)


def doubled(a):
    return a * 2


DRIVEN = {
    "lsmr": lambda m, a, b: m.lsmr(a, b, maxiter=4)[0],
    "eigs": lambda m, a, b: m.eigs(a, 2, v0=b)[0],
    "eigsh": lambda m, a, b: m.eigsh(a, 2, v0=b, which="SA", return_eigenvectors=False),
    "eigsh of dense": lambda m, a, b: m.eigsh(a.toarray(), 2, v0=b)[0],
    "svds": lambda m, a, b: m.svds(a[:, :15], 2, v0=b[:15])[1],
    "lobpcg": lambda m, a, b: m.lobpcg(a, b[:, None].copy(), M=doubled, tol=1e-6, maxiter=99)[0],
    "onenormest": lambda m, a, b: m.onenormest(a, t=20),
    "expm_multiply": lambda m, a, b: m.expm_multiply(a / 9, b),
    "expm_multiply of dense": lambda m, a, b: m.expm_multiply(a.toarray() / 9, b),
    "expm_multiply by sparse": lambda m, a, b: m.expm_multiply(a / 99, a[:, :2]),
    "expm_multiply in steps": lambda m, a, b: m.expm_multiply(a * 0.1j, b, 0, 1, 3),
    "expm_multiply of an operator": lambda m, a, b: m.expm_multiply(
        m.aslinearoperator(a / 9), b, traceA=0.0
    ),
}
if has_scipy("1.17"):
    DRIVEN["funm"] = lambda m, a, b: m.funm_multiply_krylov(scipy.linalg.expm, a / 9, b)


@pytest.mark.parametrize("name", DRIVEN)
def test_driven_routines_are_no_fallback(device, rng, name):
    a, b = dominant(rng, 20), vector(rng, 20)
    assert_same(DRIVEN[name](sp.linalg, ours(a), b), DRIVEN[name](theirs, a, b), 1e-8)


def test_arpack_errors_are_scipys(rng):
    with pytest.raises(sp.linalg.ArpackNoConvergence):
        sp.linalg.eigsh(ours(dominant(rng, 200)), 3, which="SA", maxiter=1, ncv=5)
    with pytest.raises(TypeError), pytest.warns(RuntimeWarning):
        sp.linalg.eigsh(ours(dominant(rng, 4)), 4)


def test_blas_has_fewer_threads_only_during_a_large_solve():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def stop(x):
        raise RuntimeError(blas_threads())

    A = sp.csr_array(np.ones((400, 400)), device="cpu")
    with threadpool_limits(2):
        with pytest.raises(RuntimeError, match=r"\{1\}"):
            sp.linalg.bicg(A, np.ones(400), callback=stop)
        assert blas_threads() == {2}


@pytest.mark.parametrize("blas_threads", [1, 2, 3])
def test_arpack_shares_its_threads_with_a_large_product(rng, blas_threads):
    dense = rng.random((400, 400))
    dense += dense.T
    A, largest = sp.csr_array(dense, device="cpu"), np.linalg.eigvalsh(dense)[-1]
    with threadpool_limits(2), threadpool_limits(blas_threads, "blas"):
        assert sp.linalg.eigsh(A, 1)[0] == pytest.approx(largest)
        assert sp.linalg.svds(A, 1)[1] == pytest.approx(largest)
        A.indices[-1] = 400
        with pytest.raises(ValueError, match="ind"):
            sp.linalg.eigsh(A, 1)


def whole(a):
    return (abs(a) * 9).astype(np.int32)


ON_HOST = {
    "spsolve": lambda m, a, b: m.linalg.spsolve(a, b),
    "spsolve sparse": lambda m, a, b: m.linalg.spsolve(a.tocsc(), a[:, :2].tocsc()),
    "splu": lambda m, a, b: m.linalg.splu(a.tocsc()).solve(b, trans="T"),
    "splu.L": lambda m, a, b: m.linalg.splu(a.tocsc()).L,
    "splu.U": lambda m, a, b: m.linalg.splu(a.tocsc()).U,
    "spilu": lambda m, a, b: m.linalg.spilu(a.tocsc()).perm_c,
    "factorized": lambda m, a, b: m.linalg.factorized(a.tocsc())(b),
    "inv": lambda m, a, b: m.linalg.inv(a.tocsc()),
    "expm": lambda m, a, b: m.linalg.expm(a.tocsc() / 9),
    "shift-invert": lambda m, a, b: m.linalg.eigsh(a, 2, sigma=0, v0=b)[0],
    "generalised": lambda m, a, b: m.linalg.eigsh(a @ a, 2, M=a.tocsc(), v0=b)[0],
    "maximum_flow": lambda m, a, b: m.csgraph.maximum_flow(whole(a), 0, 1).flow,
    "from_dense": lambda m, a, b: m.csgraph.csgraph_from_dense(a.toarray()),
    **{
        name: lambda m, a, b, name=name: getattr(m.csgraph, name)(abs(a), 0)
        for name in ("breadth_first_order", "depth_first_order", "breadth_first_tree")
    },
    **{
        name: lambda m, a, b, name=name: getattr(m.csgraph, name)(abs(a))
        for name in (
            "bellman_ford",
            "connected_components",
            "csgraph_to_dense",
            "dijkstra",
            "floyd_warshall",
            "johnson",
            "maximum_bipartite_matching",
            "min_weight_full_bipartite_matching",
            "minimum_spanning_tree",
            "reverse_cuthill_mckee",
            "shortest_path",
            "structural_rank",
        )
    },
}
if has_scipy("1.15"):
    ON_HOST["spbandwidth"] = lambda m, a, b: m.linalg.spbandwidth(a)
    ON_HOST["yen"] = lambda m, a, b: m.csgraph.yen(abs(a), 0, 1, 2)


@pytest.mark.parametrize("name", ON_HOST)
def test_host_routines_are_counted_fallbacks_on_ascend(simulator, rng, name):
    a, b, call = dominant(rng, 12), vector(rng, 12), ON_HOST[name]
    want = call(scipy.sparse, a, b)
    with sp.profile() as record:
        got = call(sp, ours(a), sp.asarray(b))
    want = in_todays_class(want, got)
    assert_same(got, want, 1e-10)
    assert record.fallbacks and (not hasattr(got, "get") or got.device == simulator)
    with sp.strict(), pytest.raises(sp.HostFallbackError):
        call(sp, ours(a), b)
    with sp.use_device("cpu"), sp.strict():
        assert_same(call(sp, ours(a), b), want, 1e-10)


def test_a_host_routine_leaves_its_operands_alone():
    A = sp.csr_array(([1.0, 1, 2, 3], [1, 0, 0, 1], [0, 3, 4]), device="cpu")
    b = sp.asarray([4.0, 3], device="cpu")
    assert_same(sp.linalg.spsolve(A, b), np.ones(2))
    sp.csgraph.minimum_spanning_tree(A, overwrite=True)
    assert_same((A.data, A.indices, b), ([1, 1, 2, 3], [1, 0, 0, 1], [4, 3]))


def test_incomplete_factors_precondition_our_solvers(simulator, rng):
    a, b = dominant(rng, 20, hermitian=False), vector(rng, 20)
    M = sp.linalg.LinearOperator(a.shape, sp.linalg.spilu(ours(a).tocsc()).solve)
    x, info = sp.linalg.gmres(ours(a), b, M=M, rtol=1e-10, restart=4, maxiter=1)
    assert info == 0 and relative_residual(a, x, b) < 1e-10
