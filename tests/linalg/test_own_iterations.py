"""Our eigsh, svds, lobpcg, minres, lsmr and expm_multiply.

The simulators are slow, so the hard spectra run on cpu, through the iterations that Ascend uses.
"""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg as theirs
from linalg_systems import dominant, vector
from numpy.testing import assert_allclose
from oracle import assert_same, ours

import npsparse as sp
from npsparse.linalg import _driven


@pytest.fixture
def as_on_ascend(monkeypatch):
    monkeypatch.setattr(_driven, "_OURS_EVERYWHERE", _driven._OURS_ON_ASCEND)
    with sp.use_device("cpu"):
        yield


BULK = np.linspace(1, 8, 60)
SPECTRA = {
    "repeated": np.r_[[9] * 4, BULK, [-3] * 3],
    "zero": np.r_[0, 0, 0, BULK],
    "clustered": np.r_[9 + 1e-9 * np.arange(3), 9.1 + 1e-5 * np.arange(2), BULK],
    "rank two": np.r_[5, 7, np.zeros(50)],
    "all equal": np.ones(40),
    "tiny": 1e-25 * BULK,
}


def with_spectrum(rng, values, dtype=float):
    q = np.linalg.qr(vector(rng, (len(values),) * 2, np.result_type(dtype, float)))[0]
    return ((q * values) @ q.conj().T).astype(dtype)


def assert_eigenpairs(a, values, vectors, want, tolerance, b=None):
    values, vectors, scale = values.get(), vectors.get(), np.linalg.norm(a.astype(complex), 2)
    images = vectors if b is None else b @ vectors
    assert_allclose(values, want, atol=tolerance * scale)
    assert_allclose(a @ vectors, images * values, atol=tolerance * scale)
    assert_allclose(vectors.conj().T @ images, np.eye(len(want)), atol=tolerance)


@pytest.mark.parametrize(("which", "dtype"), [("LM", "f"), ("SA", "d"), ("BE", "d"), ("LA", "D")])
@pytest.mark.parametrize("name", SPECTRA)
def test_eigsh_finds_every_copy(as_on_ascend, rng, name, which, dtype):
    w = np.sort(SPECTRA[name])
    want = {"LM": w[-5:], "SA": w[:5], "BE": np.r_[w[:2], w[-3:]], "LA": w[:-6:-1]}[which]
    # In a diagonal matrix, rounding does not bring in the further copies.
    a = with_spectrum(rng, w, dtype) if which == "LA" else np.diag(w).astype(dtype)
    found = sp.linalg.eigsh(sp.csr_array(a), 5, which=which, rng=0)
    assert_eigenpairs(a, *found, want, 1e-5 if dtype == "f" else 1e-12)
    assert found[1].dtype == dtype


@pytest.mark.parametrize("which", ["LM", "SM", "LA", "SA", "BE"])
@pytest.mark.parametrize("mode", [None, "inverse mass", "normal", "buckling", "cayley"])
def test_eigsh_modes_and_orders_are_scipys(as_on_ascend, rng, mode, which):
    a, m = (dominant(rng, 14).toarray() for _ in range(2))
    options = {"M": m, "sigma": 0.9, "OPinv": np.linalg.inv(a - 0.9 * m), "mode": mode}
    options = {None: {}, "inverse mass": {"M": m, "Minv": np.linalg.inv(m)}}.get(mode, options)
    got, want = (
        library.eigsh(a, 3, which=which, return_eigenvectors=False, **options)
        for library in (sp.linalg, theirs)
    )
    assert_same(got, want, 1e-9)


def test_eigsh_with_a_singular_mass(as_on_ascend, rng):
    a, m = dominant(rng, 90).toarray(), np.diag(np.tile([1.0, 0, 2], 30))
    found = sp.linalg.eigsh(a, 4, m, 0.0, OPinv=np.linalg.inv(a), rng=0)
    assert_eigenpairs(a, *found, 1 / scipy.linalg.eigvalsh(m, a)[:-5:-1], 1e-12, m)


@pytest.mark.parametrize("solver", ["arpack", "propack", "lobpcg"])
@pytest.mark.parametrize("values", [[0, 0, 2, 5], [3, 4, 4, 4], [0] * 4, [1e-9, 1e-6, 1e-3, 1]])
@pytest.mark.parametrize(("shape", "dtype"), [((40, 25), float), ((25, 40), complex)])
def test_svds_of_rank_deficient_matrices(as_on_ascend, rng, shape, dtype, values, solver):
    left, right = (np.linalg.qr(vector(rng, (n, 4), dtype))[0] for n in shape)
    a = (left * values) @ right.conj().T
    tol = 1e-7 if solver == "lobpcg" else 0
    found = sp.linalg.svds(sp.csr_array(a), 4, tol=tol, solver=solver, rng=0)
    u, s, vh = (part.get() for part in found)
    assert_allclose(s, values, atol=1e-8 if solver == "lobpcg" else 1e-13)
    assert_allclose((u * s) @ vh, a, atol=1e-6 if solver == "lobpcg" else 1e-12)
    assert_allclose([u.conj().T @ u, vh @ vh.conj().T], [np.eye(4)] * 2, atol=1e-12)


@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize("name", ["repeated", "zero", "clustered", "rank two", "all equal"])
def test_lobpcg_finds_every_copy(as_on_ascend, rng, name, largest):
    w = np.sort(SPECTRA[name])
    a = with_spectrum(rng, w, complex if largest else float)
    found = sp.linalg.lobpcg(a, vector(rng, (len(w), 5)), tol=1e-8, maxiter=200, largest=largest)
    assert_eigenpairs(a, *found, w[:-6:-1] if largest else w[:5], 1e-8)


def test_lobpcg_with_mass_preconditioner_and_constraints(as_on_ascend, rng):
    a, b = (dominant(rng).toarray() for _ in range(2))
    w, v = scipy.linalg.eigh(a, b)
    given = a, vector(rng, (40, 2)), b, lambda x: np.linalg.solve(a, x), v[:, :2]
    *found, history = sp.linalg.lobpcg(*given, 1e-8, 99, False, retLambdaHistory=True)
    assert_eigenpairs(a, *found, w[2:4], 1e-8, b)
    assert_same(history[-1], found[0].get())
    with pytest.raises(ValueError, match="Linearly dependent"):
        sp.linalg.lobpcg(a, np.eye(40, 2)[:, [0, 0]])


def test_a_small_problem_is_solved_densely(simulator, rng):
    a = vector(rng, (6, 4))
    with pytest.warns(UserWarning, match="problem size"):
        found = sp.linalg.svds(sp.csr_array(a), 2, solver="lobpcg")
    assert_same(found[1], scipy.linalg.svdvals(a)[1::-1], 1e-12)


def test_failures_are_scipys(simulator, rng):
    A = sp.diags_array(np.r_[np.arange(1, 40), 1e4].astype(np.float32), format="csr")
    with pytest.raises(theirs.ArpackNoConvergence, match="1/3") as failure:
        sp.linalg.eigsh(A, 3, ncv=5, maxiter=1, rng=0)
    assert_allclose(failure.value.eigenvalues, [1e4], rtol=1e-6)
    assert_allclose(abs(failure.value.eigenvectors), np.eye(40)[:, -1:], atol=1e-6)
    with pytest.raises(theirs.ArpackNoConvergence):
        sp.linalg.svds(A, 3, ncv=4, maxiter=1, rng=0)
    with pytest.raises(np.linalg.LinAlgError, match="did not converge"):
        sp.linalg.svds(A, 3, maxiter=1, solver="propack", rng=0)
    with pytest.raises(theirs.ArpackError, match="zero"):
        sp.linalg.eigsh(A, v0=np.zeros(40))
    with pytest.raises(theirs.ArpackError, match="not finite"):
        sp.linalg.eigsh(A * np.nan)
    with pytest.warns(UserWarning, match="Exited"):
        sp.linalg.lobpcg(A, vector(rng, (40, 1), "f"), largest=False, maxiter=1)


@pytest.mark.parametrize("dtype", "fdD")
def test_minres_and_lsmr_follow_scipy(device, rng, dtype):
    a, b, x0 = dominant(rng, dtype=dtype), vector(rng, dtype=dtype), vector(rng, dtype=dtype)
    rtol = 1e-3 if dtype == "f" else 1e-9
    for options in ({"shift": 4.0, "maxiter": 4}, {"x0": x0, "M": np.diag(1 / a.diagonal())}):
        if dtype != "D":  # Older releases of SciPy do not conjugate.
            got, want = sp.linalg.minres(ours(a), b, **options), theirs.minres(a, b, **options)
            assert got[1] == want[1]
            assert_allclose(got[0].get(), want[0], atol=rtol)
    assert_allclose(a @ sp.linalg.minres(ours(a), b, rtol=1e-6)[0].get(), b, atol=1e-3)
    for options in ({"maxiter": 5}, {"damp": 0.5, "x0": x0[:20], "atol": 1e-2}):
        got, want = (m.lsmr(a[:, :20], b, **options) for m in (sp.linalg, theirs))
        assert_allclose(got[0].get(), want[0], atol=rtol)
        assert_allclose(got[1:], want[1:], rtol=rtol)


@pytest.mark.parametrize("maxiter", [0, 2.5, 1e3, np.inf])
def test_minres_takes_any_number_as_its_limit(rng, maxiter):
    a, b = dominant(rng), vector(rng, 40)
    (x, info), want = (m.minres(a, b, maxiter=maxiter) for m in (sp.linalg, theirs))
    assert info == want[1]
    assert_same(x, want[0], 1e-8)


@pytest.mark.filterwarnings("ignore:Casting complex")
def test_a_real_operator_may_have_complex_products(device, rng):
    a, b = dominant(rng, 8).toarray(), vector(rng, 8)
    M = sp.linalg.LinearOperator(a.shape, lambda x: x + 0j, dtype=float)
    assert_allclose(a @ sp.linalg.minres(a, b, M=M, rtol=1e-12)[0].get(), b)
    A = sp.linalg.LinearOperator(a.shape, lambda x: 1j * x, lambda x: -1j * x, dtype=float)
    assert_same(sp.linalg.expm_multiply(A, b, traceA=0), np.exp(1j) * b, 1e-12)


@pytest.mark.filterwarnings("ignore:Casting complex")
@pytest.mark.parametrize("shift", [0.5 + 0j, 0.5 + 0.2j, np.complex128(0.2j)])
@pytest.mark.parametrize("dtype", [float, complex])
def test_minres_takes_a_complex_shift(device, rng, dtype, shift):
    a, b = dominant(rng, 8).astype(dtype), vector(rng, 8)
    a = (a + a.T).tocsr()
    want, info = theirs.minres(a, b, shift=shift, maxiter=4)
    found = sp.linalg.minres(ours(a), b, shift=shift, maxiter=4)
    assert (found[0].dtype, found[1]) == (want.dtype, info)
    assert_allclose(found[0].get(), want, 1e-10)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_column_that_is_not_finite_spoils_no_other(device, rng, bad):
    a, B = dominant(rng, 8) / 8, vector(rng, (8, 2)) * [1e200, bad]
    found = sp.linalg.expm_multiply(ours(a), B).get()
    assert_allclose(found[:, 0], scipy.linalg.expm(a.toarray()) @ B[:, 0], 1e-10)
    assert not np.isfinite(found[:, 1]).any()
    with pytest.raises(ValueError, match="finite"):
        sp.linalg.expm_multiply(ours(a * bad), B[:, 0])


def test_singular_systems_get_least_squares_solutions(device):
    A, b = sp.diags_array([0.0, 2, -4], format="csr"), [1.0, 2, 4]
    x, info = sp.linalg.minres(A, b, rtol=1e-12)
    assert info == 0 and abs(x[0]) < 10
    assert_allclose(x.get()[1:], [1, -1])
    assert_same(sp.linalg.lsmr(A, b)[0], np.array([0, 1, -1.0]), 1e-12)
    with pytest.raises(ValueError, match="indefinite"):
        sp.linalg.minres(A, b, M=-np.eye(3))


LINE = np.eye(30, k=1) + np.eye(30, k=-1) - 2 * np.eye(30)
GENERATORS = {
    "stiff": 60 * LINE,
    "oscillating": 40j * LINE,
    "far from normal": np.array([[1, 1e9], [0, -1]]),
    "nilpotent": 30 * np.eye(30, k=1),
    "vanishing": LINE - 600 * np.eye(30),
}


@pytest.mark.parametrize("name", GENERATORS)
def test_expm_multiply_of_hard_matrices(rng, name):
    a = GENERATORS[name]
    b, A = vector(rng, (len(a), 2)), sp.csr_array(a, device="cpu")
    with pytest.warns(UserWarning, match="Trace"):
        of_operator = sp.linalg.expm_multiply(sp.linalg.aslinearoperator(A), b)
    halfway = sp.linalg.expm_multiply(A, b, 0.25, 1, 3, endpoint=False)[1]
    for got, time in (sp.linalg.expm_multiply(A, b), 1), (of_operator, 1), (halfway, 0.5):
        want = scipy.linalg.expm(time * a) @ b
        assert_allclose(got, want, atol=1e-11 * abs(want).max())


RESIDENT = {
    "eigsh": lambda m, A, b: m.eigsh(A, 2, v0=b, ncv=8, tol=1e-4)[0],
    "svds": lambda m, A, b: m.svds(A, 1, v0=b, ncv=8, tol=1e-2)[1],
    "lobpcg": lambda m, A, b: m.lobpcg(A, b[:, None].copy(), tol=1e-3)[0],
    "minres": lambda m, A, b: m.minres(A, b, maxiter=4)[0],
    "lsmr": lambda m, A, b: m.lsmr(A, b, maxiter=3)[0],
    "expm_multiply": lambda m, A, b: m.expm_multiply(A / 99, b),
}


@pytest.mark.parametrize("name", RESIDENT)
def test_no_long_vector_reaches_the_host(simulator, rng, name):
    a = scipy.sparse.diags_array(np.r_[1 + rng.random(1998), 20, 30].astype("f"), format="csr")
    b = vector(rng, 2000, "f")
    A, start = ours(a), sp.asarray(b)
    with sp.strict(), sp.profile() as record:
        got = RESIDENT[name](sp.linalg, A, start)
    assert record.bytes_to_host < b.nbytes / 2
    assert_allclose(got.get(), RESIDENT[name](theirs, a, b), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("seed", [None, 0])
def test_the_search_for_copies_does_not_repeat_a_seeded_start(as_on_ascend, seed):
    w = np.sort(SPECTRA["repeated"])
    start = np.random.default_rng(0).uniform(-1, 1, len(w))
    found = sp.linalg.eigsh(sp.csr_array(np.diag(w)), 5, which="BE", v0=start, rng=seed)
    assert_eigenpairs(np.diag(w), *found, np.r_[w[:2], w[-3:]], 1e-12)
