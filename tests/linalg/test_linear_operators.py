"""LinearOperator, aslinearoperator and LaplacianNd."""

import pickle

import numpy as np
import pytest
import scipy.sparse.linalg as theirs
from linalg_systems import dominant, vector
from oracle import assert_same, ours

import npsparse as sp
from npsparse.linalg import LinearOperator, aslinearoperator

EXPRESSIONS = {
    "plain": (lambda A, B: A, lambda a, b: a),
    "adjoint": (lambda A, B: A.H, lambda a, b: a.conj().T),
    "transpose": (lambda A, B: A.T, lambda a, b: a.T),
    "sum": (lambda A, B: A - 2j * B, lambda a, b: a - 2j * b),
    "product": (lambda A, B: (A @ B.H).T / 4, lambda a, b: (a @ b.conj().T).T / 4),
    "power": (lambda A, B: -(A**3) + B**0, lambda a, b: np.eye(len(a)) - a @ a @ a),
}


class ByBlocks(LinearOperator):
    def __init__(self, matrix):
        super().__init__(matrix.dtype, matrix.shape)
        self.matrix = matrix

    def _matmat(self, X):
        return self.matrix @ X

    def _adjoint(self):
        return ByBlocks(self.matrix.conj().T)


def by_functions(matrix):
    return LinearOperator(matrix.shape, matrix.dot, matrix.conj().T.dot)


@pytest.mark.parametrize("make", [aslinearoperator, by_functions, ByBlocks])
@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expressions_multiply_as_their_matrices(device, rng, expression, make):
    a, b = (dominant(rng, 6, complex, hermitian=False) for _ in range(2))
    build, evaluate = EXPRESSIONS[expression]
    operator = build(make(ours(a)), aslinearoperator(b.toarray()))
    dense = evaluate(a.toarray(), b.toarray())
    assert (operator.shape, operator.dtype) == (dense.shape, dense.dtype)
    for shape in (6, (6, 1), (6, 2)):
        x = vector(rng, shape, complex)
        with sp.profile() as record:
            products = operator @ sp.asarray(x), operator.H @ x, x.T @ operator
        assert record.bytes_to_host < x.nbytes
        for got, want in zip(products, (dense @ x, dense.conj().T @ x, x.T @ dense), strict=True):
            assert got.device == device
            assert_same(got, want, 1e-10)


def test_a_matrix_times_an_operator_is_not_taken_for_a_dense_product(device, rng):
    a = dominant(rng, 5)
    assert_same((ours(a) @ aslinearoperator(ours(a))).tocsr(), a @ a, 1e-12)


def test_an_operator_sees_edits_of_its_matrix(device):
    A = sp.csr_array(np.eye(2))
    operator = aslinearoperator(A)
    A.data[:] = 3
    assert_same(operator @ [1, 2], np.array([3.0, 6]))


def test_operators_pickle(device, rng):
    a, x = dominant(rng, 5, hermitian=False), vector(rng, 5)
    operator = aslinearoperator(ours(a))
    assert_same(pickle.loads(pickle.dumps(2 * operator.T + operator)) @ x, (2 * a.T + a) @ x, 1e-12)


def test_misuse_is_refused():
    wide = LinearOperator((2, 3), lambda x: x[:2])
    for misuse in (
        lambda: wide @ np.ones(2),
        lambda: wide.matmat(np.ones(3)),
        lambda: wide @ wide,
        lambda: wide + wide.T,
        lambda: wide**2,
        lambda: (wide @ wide.T) ** -1,
        lambda: wide / wide,
        lambda: LinearOperator((2,), abs),
    ):
        with pytest.raises(ValueError):
            misuse()
    with pytest.raises(NotImplementedError):
        wide.rmatvec(np.ones(2))
    with pytest.warns(RuntimeWarning, match="at least one"):
        type("Bare", (LinearOperator,), {})(float, (2, 2))


SCIPY_CALLS = {
    **{
        name: lambda A, b, name=name: getattr(theirs, name)(A, b, rtol=1e-10)[0]
        for name in ("cg", "gmres", "bicg", "minres", "lgmres", "gcrotmk", "qmr")
    },
    "lsmr": lambda A, b: theirs.lsmr(A, b, atol=1e-12, btol=1e-12, maxiter=99)[0],
    "eigsh": lambda A, b: theirs.eigsh(A, 2, v0=b)[0],
    "svds": lambda A, b: theirs.svds(A, 2, v0=b)[1],
    "lobpcg": lambda A, b: theirs.lobpcg(A, b[:, None], tol=1e-6, maxiter=99)[0],
}


@pytest.mark.parametrize("name", SCIPY_CALLS)
def test_scipys_solvers_take_our_operator(simulator, rng, name):
    a, b = dominant(rng, 12), vector(rng, 12)
    for place in ("cpu", simulator):
        got = SCIPY_CALLS[name](aslinearoperator(ours(a).to_device(place)), b)
        np.testing.assert_allclose(got, SCIPY_CALLS[name](a, b), atol=1e-7)


def test_our_solvers_take_scipys_operator(device, rng):
    a, b = dominant(rng, 12), vector(rng, 12)
    operator = theirs.aslinearoperator(a)
    assert_same(sp.linalg.lsqr(operator, b, iter_lim=3)[0], theirs.lsqr(a, b, iter_lim=3)[0], 1e-10)
    assert_same((aslinearoperator(ours(a)) + operator) @ b, 2 * (a @ b), 1e-12)


@pytest.mark.parametrize("boundary", ["neumann", "dirichlet", "periodic"])
def test_grid_laplacian(device, rng, boundary):
    got, want = (m.LaplacianNd((3, 4), boundary_conditions=boundary) for m in (sp.linalg, theirs))
    x = vector(rng, (12, 2))
    assert_same(got.H @ x, want @ x, 1e-12)
    for method in ("toarray", "tosparse", "eigenvalues", "eigenvectors"):
        assert_same(getattr(got, method)(), getattr(want, method)())


@pytest.mark.parametrize("refusal", [TypeError, AttributeError, Exception])
def test_a_product_may_refuse_a_device_array_in_any_words(simulator, refusal):
    def doubled(x):
        if type(x) is not np.ndarray:
            raise refusal("expected a NumPy array")
        return 2 * x

    operator, x = LinearOperator((3, 3), doubled, dtype=float), sp.asarray(np.ones(3))
    with sp.profile() as profile:
        assert_same(operator @ x, np.full(3, 2.0))
    assert profile.fallbacks == ["a LinearOperator's product"]
    with sp.strict(), pytest.raises(refusal, match="expected a NumPy array"):
        operator @ x


@pytest.mark.parametrize("second", [TypeError, ValueError])
def test_a_product_that_fails_twice_raises_its_first_error(simulator, second):
    errors = [second("on the host"), TypeError("on the device")]

    def broken(x):
        raise errors.pop()

    with pytest.raises(TypeError, match="on the device"):
        LinearOperator((3, 3), broken, dtype=float) @ sp.asarray(np.ones(3))
    assert not errors


def test_a_product_that_takes_only_numpys_arrays_is_a_fallback(simulator, rng):
    a, b = dominant(rng, 12), vector(rng, 12)
    M = LinearOperator(a.shape, theirs.splu(a.tocsc()).solve)
    with sp.profile() as profile:
        x, info = sp.linalg.gmres(a, b, M=M)
    assert info == 0 and profile.fallbacks
    np.testing.assert_allclose(a @ x.get(), b)
    with sp.strict(), pytest.raises(sp.HostFallbackError):
        sp.linalg.gmres(a, b, M=M)


@pytest.mark.parametrize("make", [LinearOperator, theirs.LinearOperator])
def test_strict_lets_scipy_iterate_with_a_product_that_takes_only_numpys_arrays(
    simulator, rng, make
):
    a, b = dominant(rng, 12), vector(rng, 12)
    inverse = make(a.shape, theirs.splu(a.tocsc()).solve, dtype=a.dtype)
    with sp.strict():
        x, info = sp.linalg.minres(inverse, b, rtol=1e-12)
        largest = sp.linalg.eigsh(inverse, 1, v0=b, return_eigenvectors=False)
    assert info == 0
    np.testing.assert_allclose(x.get(), a @ b, rtol=1e-6)
    np.testing.assert_allclose(largest.get(), 1 / np.linalg.eigvalsh(a.toarray())[0])
