"""cg, bicgstab, gmres and lsqr against SciPy's."""

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg as theirs
from linalg_systems import dominant, relative_residual, vector
from oracle import assert_same, ours

import npsparse as sp

SQUARE = ["cg", "bicgstab", "gmres"]


def solve(library, name, A, b, **options):
    """Return x, info and the number of callbacks."""
    calls = []
    if name == "gmres":
        options = {"callback_type": "pr_norm", "restart": 6, **options}
    return *getattr(library, name)(A, b, callback=calls.append, **options), len(calls)


@pytest.mark.parametrize("dtype", "fdFD")
@pytest.mark.parametrize("name", SQUARE)
def test_converges_in_scipys_iterations(device, rng, name, dtype):
    A, b = dominant(rng, dtype=dtype, hermitian=name == "cg"), vector(rng, dtype=dtype)
    rtol = 1e-12 if dtype in "dD" else 1e-5
    x, info, steps = solve(sp.linalg, name, ours(A), b, rtol=rtol)
    assert (info, x.device, x.dtype) == (0, device, dtype)
    assert relative_residual(A, x, b) <= rtol * 1.1
    assert steps == pytest.approx(solve(theirs, name, A, b, rtol=rtol)[2], rel=0.1, abs=1)


@pytest.mark.parametrize("name", [*SQUARE, "lsqr"])
def test_only_scalars_reach_the_host(simulator, rng, name):
    n = 3000
    A = sp.diags_array([-1.0, 9.0, -1.0], offsets=[-1, 0, 1], shape=(n, n), format="csr")
    b = sp.asarray(vector(rng, n))
    options = {} if name == "lsqr" else {"M": sp.diags_array(1 / A.diagonal())}
    with sp.strict(), sp.profile() as record:
        x = getattr(sp.linalg, name)(A, b, **options)[0]
    assert record.bytes_to_host < 2000 and record.bytes_to_device < 4000
    assert relative_residual(A.get(), x, b.get()) < 1e-4


PRECONDITIONERS = {
    "dia": lambda d: sp.diags_array(1 / d),
    "scipy matrix": lambda d: scipy.sparse.diags(1 / d),
    "dense": lambda d: np.diag(1 / d),
    "function": lambda d: sp.linalg.LinearOperator((len(d),) * 2, lambda x: x / d),
    "scipy operator": lambda d: theirs.LinearOperator((len(d),) * 2, lambda x: x / d),
}


@pytest.mark.parametrize("kind", PRECONDITIONERS)
@pytest.mark.parametrize("name", SQUARE)
def test_preconditioned_iterates_are_scipys(device, rng, name, kind):
    A, b, x0 = dominant(rng), vector(rng), vector(rng)
    options = {"x0": x0, "maxiter": 2, "rtol": 1e-14}
    M = PRECONDITIONERS[kind](A.diagonal())
    x, *rest = solve(sp.linalg, name, ours(A), b, M=M, **options)
    want, *expected = solve(theirs, name, A, b, M=np.diag(1 / A.diagonal()), **options)
    assert rest == expected and rest[0] == 2
    assert_same(x, want, 1e-10)


@pytest.mark.parametrize("name", SQUARE)
def test_operands_stay_as_they_were(device, rng, name):
    A, b, x0 = dominant(rng), vector(rng, (40, 1)), vector(rng)
    given = sp.asarray(b.copy()), sp.asarray(x0.copy())
    x, info = getattr(sp.linalg, name)(A.tocoo(), *given)
    assert info == 0 and x.shape == (40,)
    assert_same(given, (b, x0))


@pytest.mark.parametrize("name", SQUARE)
def test_trivial_systems(device, name):
    solver = getattr(sp.linalg, name)
    identity = sp.linalg.LinearOperator((3, 3), lambda x: x, dtype=int)
    assert_same(solver(identity, [0, 0, 0], x0=[1, 2, 3]), (np.zeros(3), 0))
    assert_same(solver(identity, [0, 4, 0]), ([0, 4, 0], 0))
    assert_same(solver(identity, [1, 2, 3], x0="Mb"), ([1, 2, 3], 0))


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.longdouble])
def test_other_dtypes_are_solved_in_a_lapack_one(dtype):
    A = sp.csr_array(np.array([[2, 1], [1, 3]], dtype), device="cpu")
    x, info = sp.linalg.cg(A, np.array([3, 4], dtype))
    assert info == 0 and x.dtype == (np.float32 if dtype == np.float16 else np.float64)
    np.testing.assert_allclose(x, 1, rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "A", "b", "M"),
    [
        ("bicgstab", [[0, 1], [-1, 0]], [1, 0], None),
        ("bicgstab", [[1, 0], [0, 2]], [1e-20, 1e-20], None),
        ("gmres", [[0, 1], [0, 0]], [0, 1], None),
        ("gmres", [[0, 0], [0, 0]], [1, 1], None),
        ("gmres", [[2, 0], [0, 4]], [1, 1], np.diag([1.0, 0])),
    ],
)
def test_breakdown_is_reported_as_scipy_does(device, name, A, b, M):
    A, b = np.array(A, float), np.array(b, float)
    want, expected = getattr(theirs, name)(A, b, M=M)
    x, info = getattr(sp.linalg, name)(sp.csr_array(A), b, M=M)
    assert info == expected != 0
    assert_same(x, want, 1e-12)


@pytest.mark.parametrize("kind", ["x", "pr_norm", "legacy"])
def test_gmres_callbacks(device, rng, kind):
    A, b = dominant(rng, hermitian=False), vector(rng)
    seen, expected = [], []
    options = {"restart": 2, "maxiter": 3, "callback_type": kind}
    got = sp.linalg.gmres(ours(A), b, callback=lambda x: seen.append(x.copy()), **options)
    want = theirs.gmres(A, b, callback=lambda x: expected.append(x.copy()), **options)
    assert got[1] == want[1]
    for mine, scipys in zip(seen, expected, strict=True):
        assert_same(mine, scipys, 1e-10)


def test_gmres_warns_of_an_unstated_callback_type():
    with pytest.warns(DeprecationWarning, match="callback_type"):
        sp.linalg.gmres(np.eye(2), [1, 2], callback=lambda residual: None)


@pytest.mark.parametrize("name", SQUARE)
@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"A": np.ones((2, 3))}, ValueError, "square"),
        ({"A": "matrix"}, TypeError, "type not understood"),
        ({"b": np.ones(3)}, ValueError, "incompatible"),
        ({"x0": np.ones(3)}, ValueError, "incompatible"),
        ({"b": scipy.sparse.csr_array(np.ones((2, 1)))}, ValueError, "must be dense"),
        ({"x0": "b"}, ValueError, "'Mb'"),
        ({"M": np.eye(3)}, ValueError, "different shapes"),
        ({"M": 1j * np.eye(2)}, TypeError, "complex"),
        ({"atol": -1}, ValueError, "atol"),
    ],
)
def test_bad_systems_are_refused(name, change, error, message):
    with pytest.raises(error, match=message):
        getattr(sp.linalg, name)(**{"A": np.eye(2), "b": np.ones(2), **change})


def test_operands_on_two_devices_are_refused(simulator):
    A = sp.linalg.aslinearoperator(sp.csr_array(np.eye(2)))
    with pytest.raises(ValueError, match="two devices"):
        sp.linalg.cg(A, sp.asarray([1.0, 2], device="cpu"))


@pytest.mark.parametrize("dtype", "fdD")
@pytest.mark.parametrize("options", [{}, {"damp": 0.5, "calc_var": True}, {"x0": True}])
def test_lsqr_figures_are_scipys(device, rng, dtype, options):
    A = scipy.sparse.vstack([dominant(rng, 20, dtype, False)] * 2, "csr")
    b = vector(rng, 40, dtype)
    if "x0" in options:
        options = {"x0": vector(rng, 20, dtype)}
    got = sp.linalg.lsqr(ours(A), b, iter_lim=5, **options)
    want = theirs.lsqr(A, b, iter_lim=5, **options)
    rtol = 1e-4 if dtype == "f" else 1e-10
    assert got[1:3] == want[1:3] == (7, 5)
    np.testing.assert_allclose(got[3:9], want[3:9], rtol=rtol)
    assert_same(got[0], want[0], rtol)
    assert_same(got[9], want[9], rtol)


@pytest.mark.parametrize(
    ("rows", "options", "reason"),
    [
        (20, {"atol": 1e-14, "btol": 1e-14, "iter_lim": 200}, 1),
        (40, {"atol": 1e-8}, 2),
        (40, {"conlim": 3}, 3),
        (20, {"atol": 0, "btol": 0, "iter_lim": 200}, 4),
        (40, {"atol": 0, "btol": 0, "iter_lim": 200}, 5),
    ],
)
def test_lsqr_stops_for_scipys_reasons(device, rng, rows, options, reason):
    A = scipy.sparse.vstack([dominant(rng, 20, hermitian=False)] * (rows // 20), "csr")
    b = vector(rng, rows)
    got, want = sp.linalg.lsqr(ours(A), b, **options), theirs.lsqr(A, b, **options)
    assert got[1] == want[1] == reason
    assert got[2] == pytest.approx(want[2], rel=0.1)
    assert_same(got[0], want[0], 1e-6)
    if rows == 20:
        assert relative_residual(A, got[0], b) < 1e-12


def test_lsqr_with_nothing_to_do(device, capsys):
    x, reason, iterations = sp.linalg.lsqr(sp.csr_array(np.eye(3, 2)), [0, 0, 1], show=True)[:3]
    assert_same((x, reason, iterations), ([0, 0], 0, 0))
    assert "istop = 0" in capsys.readouterr().out


def test_cpu_solution_does_not_depend_on_the_thread_count(rng):
    n = 200_001
    A = sp.diags_array([-1, 5 + 1j, 2j], offsets=[-1, 0, 1], shape=(n, n)).tocsr().to_device("cpu")
    b, threads, solutions = vector(rng, n, complex), sp.get_num_threads(), []
    try:
        for count in (1, 3):
            sp.set_num_threads(count)
            solutions.append(sp.linalg.bicgstab(A, b, rtol=1e-4)[0])
    finally:
        sp.set_num_threads(threads)
    np.testing.assert_array_equal(*solutions)
    assert relative_residual(A.get(), solutions[0], b) < 1e-4
