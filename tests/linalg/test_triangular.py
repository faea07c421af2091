"""spsolve_triangular, and solves with SuperLU's factors."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg as theirs
from linalg_systems import dominant, relative_residual, vector
from oracle import assert_same, ours

import npsparse as sp
from npsparse._primitives import triangular
from npsparse._runtime.devices import find_device


def lower_triangle(rng, kind, dtype=float, n=150):
    """A dense array whose levels are wide, thin, made of long rows, or all of those."""
    keep = {
        "scattered": rng.random((n, n)) < 3 / n,
        "chain": np.eye(n, k=-1),
        "hubs": (rng.random((n, n)) < 1 / n) | (np.arange(n) % 20 > 17)[:, None],
    }[kind]
    below = np.tril(vector(rng, (n, n), dtype) * keep, -1)
    return (below + np.diag(1 + abs(below).sum(axis=1))).astype(dtype)


@pytest.mark.parametrize(
    ("kind", "dtype", "lower", "columns", "format"),
    [
        ("scattered", "f", True, (), "csr"),
        ("scattered", "D", False, (3,), "csc"),
        ("chain", "d", False, (), "csr"),
        ("chain", "F", True, (2,), "csc"),
        ("hubs", "d", True, (2,), "csr"),
        ("hubs", "f", False, (), "csr"),
    ],
)
def test_solutions_are_scipys(device, rng, kind, dtype, lower, columns, format):
    dense = lower_triangle(rng, kind, dtype)
    a = scipy.sparse.csr_array(dense if lower else dense[::-1, ::-1]).asformat(format)
    b = vector(rng, (len(dense), *columns), dtype)
    x = sp.linalg.spsolve_triangular(ours(a), b, lower)
    assert_same(x, np.linalg.solve(a.toarray(), b), 1e-12 if dtype in "dD" else 1e-5)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize(("lower", "unit", "format"), [(True, True, "csr"), (False, False, "csc")])
def test_the_other_triangle_is_ignored(device, rng, lower, unit, format):
    a, b = dominant(rng, 20).asformat(format), np.asmatrix(vector(rng, (20, 2)))
    with pytest.warns(scipy.linalg.LinAlgWarning, match="not triangular"):
        x = sp.linalg.spsolve_triangular(ours(a), b, lower, unit_diagonal=unit)
    want = scipy.linalg.solve_triangular(a.toarray(), b, lower=lower, unit_diagonal=unit)
    assert_same(x, np.asmatrix(want), 1e-10)


def test_duplicates_disorder_and_stored_zeros(device):
    indices, indptr = np.array([2, 0, 1, 0, 1, 2, 0, 0]), np.array([0, 2, 5, 8])
    A = sp.csr_array(([0, 2, 1, 3, 3, 8, 1, 1], indices, indptr))
    assert_same(sp.linalg.spsolve_triangular(A, [2, 11, 26]), np.array([1.0, 2, 3]))
    x = sp.linalg.spsolve_triangular(A, [1, 5, 5], unit_diagonal=True)
    assert_same(x, np.array([1.0, 2, 3]))
    assert sp.linalg.spsolve_triangular(A, np.ones((3, 0))).shape == (3, 0)
    assert sp.linalg.spsolve_triangular(sp.csr_array((0, 0)), np.ones(0)).shape == (0,)


@pytest.mark.parametrize(
    ("dense", "b", "error", "message"),
    [
        ([[1, 0], [1, 0]], [1, 1], np.linalg.LinAlgError, "singular: diagonal entry 1"),
        ([[1, 0]], [1], ValueError, "square"),
        ([[1]], [1, 1], ValueError, "1 rows"),
        ([[1]], [[[1]]], ValueError, "axes"),
    ],
)
def test_bad_systems_are_refused(device, dense, b, error, message):
    with pytest.raises(error, match=message):
        sp.linalg.spsolve_triangular(sp.csr_array(np.array(dense)), b)


@pytest.mark.parametrize("which", [0, 1], ids=["indptr", "indices"])
def test_no_kernel_trusts_an_index(device, rng, which):
    place, a = find_device(device), scipy.sparse.csr_array(lower_triangle(rng, "hubs", n=40))
    ones, rows = place.asarray(np.ones(40)), place.arange(0, 40, 1, a.indptr.dtype)
    stages = triangular.AT_ONCE, triangular.IN_PARTS, triangular.IN_TURN
    for wrong in (-1, 10_000, np.iinfo(np.int32).min):
        arrays = [a.indptr.copy(), a.indices.copy(), a.data]
        arrays[which][-1] = wrong
        broken = tuple(map(place.asarray, arrays))
        schedules = [triangular.Schedule(rows, (*range(1, 41),), (s,) * 40) for s in stages]
        for primitive, *rest in (
            (triangular.triangle_diagonal,),
            (triangular.triangle_levels, place.full(40, -1, rows.dtype), 7),
            *((triangular.substitute, ones, schedule, ones, 1) for schedule in schedules),
        ):
            with pytest.raises(ValueError, match="out of range" if which else "indptr"):
                primitive(place, broken, True, *rest)
                place.synchronize()


def test_a_level_is_one_launch_and_so_is_a_chain(simulator):
    n = 1500
    for offset, launches in ((-300, 5), (-1, 1)):
        A = sp.diags_array([1.0, 2.0], offsets=[offset, 0], shape=(n, n), format="csr")
        b = A @ np.ones(n)
        with sp.strict(), sp.profile() as record:
            x = sp.linalg.spsolve_triangular(A, b)
        assert [kernel.name for kernel in record.kernels].count("substitute") == launches
        assert record.bytes_to_host < 1000
        assert_same(x, np.ones(n))


@pytest.mark.parametrize("factorise", ["splu", "spilu"])
def test_factors_solve_as_scipys_do(simulator, rng, factorise):
    a = dominant(rng, 30, complex, False)[rng.permutation(30)].tocsc()
    options = {"drop_tol": 0.05} if factorise == "spilu" else {}
    mine, scipys = (getattr(m, factorise)(a, **options) for m in (sp.linalg, theirs))
    with sp.strict():
        for trans, shape in ("N", 30), ("T", (30, 2)), ("H", 30):
            b = vector(rng, shape, complex)
            assert_same(mine.solve(b, trans), scipys.solve(b, trans), 1e-10)
    with pytest.raises(ValueError, match="trans"):
        mine.solve(b, "C")
    with pytest.raises(TypeError, match="cast"):
        sp.linalg.splu(abs(a)).solve(b)


@pytest.mark.parametrize("name", ["cg", "gmres"])
def test_factors_precondition_without_a_transfer(simulator, rng, name):
    line = scipy.sparse.diags_array([-1.0, 3.0, -1.0], offsets=[-1, 0, 1], shape=(15, 15))
    a, b = scipy.sparse.kronsum(line, line, "csc"), vector(rng, 225)
    A, rhs = ours(a).tocsr(), sp.asarray(b)
    solve = sp.linalg.spilu(a).solve if name == "gmres" else sp.linalg.factorized(a)
    M = sp.linalg.LinearOperator(a.shape, solve)
    with sp.strict(), sp.profile() as record:
        x, info = getattr(sp.linalg, name)(A, rhs, M=M, rtol=1e-8)
    assert info == 0 and relative_residual(a, x, b) < 1e-8
    assert record.bytes_to_host + record.bytes_to_device < b.nbytes
