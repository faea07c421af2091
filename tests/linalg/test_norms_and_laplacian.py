"""norm, matrix_power and laplacian, which run wholly on the device."""

import itertools

import numpy as np
import pytest
import scipy.sparse
from installed import has_scipy, in_todays_class
from linalg_systems import dominant, vector
from oracle import assert_same, ours, sample
from scipy.sparse import csgraph, linalg

import npsparse as sp


@pytest.mark.parametrize(
    ("name", "dtype"), [("csr_array", "f"), ("coo_matrix", "D"), ("csc_array", "l")]
)
def test_norms_are_scipys(device, rng, name, dtype):
    a = sample(rng, (5, 7), name, dtype, fill=0.9)
    of_matrix = itertools.product([None, "fro", 1, -1, np.inf, -np.inf], [None, (1, 0)])
    of_vectors = itertools.product([None, 0, 1, 2, 3, 0.5, np.inf, -np.inf], [0, -1])
    for ord, axis in (*of_matrix, *of_vectors):
        # An older SciPy has norms only of its matrices.
        oracle = type(a) if has_scipy("1.15") else scipy.sparse.csr_matrix
        want = linalg.norm(oracle(a.toarray()), ord, axis)
        want = want.A1 if isinstance(want, np.matrix) else want  # a slip of SciPy 1.18's
        want = want.astype(np.intp) if ord == 0 else want  # there, the width varies by format
        assert_same(sp.linalg.norm(ours(a), ord, axis), want, 1e-5)


@pytest.mark.parametrize("dtype", "fdD")
@pytest.mark.parametrize("shape", [(30, 20), (1, 9), (9, 1), (3, 3), (2, 0)])
def test_spectral_norm_stays_on_the_device(device, rng, shape, dtype):
    dense = vector(rng, shape, dtype) * 1e-20
    A = sp.csr_array(dense)
    with sp.profile() as record:
        got = sp.linalg.norm(A, 2)
    want = np.linalg.norm(dense, 2) if dense.size else 0
    assert got == pytest.approx(want, rel=1e-5 if dtype == "f" else 1e-12, abs=0)
    assert got.dtype == dense.real.dtype and record.bytes_to_host < 1000


def test_spectral_norm_where_singular_values_cluster():
    n = 500
    A = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n))
    with sp.use_device("cpu"):
        assert sp.linalg.norm(A, 2) == pytest.approx(2 + 2 * np.cos(np.pi / (n + 1)), rel=1e-12)
        assert sp.linalg.norm(sp.eye_array(n), 2) == pytest.approx(1, rel=1e-14)


def test_norm_of_narrow_integers_does_not_wrap(device):
    A = sp.csr_array(np.array([[30, 40]], np.int8))
    assert_same(sp.linalg.norm(A, axis=1), np.array([50.0]))


@pytest.mark.parametrize(
    ("ord", "axis", "error"),
    [
        (3, None, ValueError),
        ("fro", 0, ValueError),
        (-2, None, NotImplementedError),
        (1, 2, ValueError),
        (1, (0, -2), ValueError),
        (1, (0, 1, 2), ValueError),
        (1, 0.5, TypeError),
    ],
)
def test_bad_norms_are_refused(ord, axis, error):
    with pytest.raises(error):
        sp.linalg.norm(sp.eye_array(2), ord, axis)


@pytest.mark.parametrize("power", [0, 1, 5])
@pytest.mark.parametrize("kind", ["csr_array", "csc_matrix", "dia_matrix", "lil_array"])
def test_matrix_power(device, rng, kind, power):
    a = getattr(scipy.sparse, kind)(sample(rng, (6, 6)))
    got = sp.linalg.matrix_power(a, power)
    assert_same(got, in_todays_class(linalg.matrix_power(a, power), got))


def test_power_zero_brings_nothing_to_the_host(simulator):
    A = sp.csr_array((2000, 2000), dtype=np.float32)
    with sp.use_device("cpu"), sp.profile() as profile:
        identity = sp.linalg.matrix_power(A, 0)
    assert (identity.device, profile.bytes_to_host) == (A.device, 0)


@pytest.mark.parametrize("kind", ["csr_array", "coo_matrix", "dense"])
@pytest.mark.parametrize("dtype", "ifd")
def test_laplacian_is_scipys(device, rng, kind, dtype):
    weights = (rng.integers(1, 9, (7, 7)) * (rng.random((7, 7)) < 0.5)).astype(dtype)
    weights[3], weights[:, 3] = 0, 0
    a = weights if kind == "dense" else getattr(scipy.sparse, kind)(weights)
    graph = sp.asarray(weights.copy()) if kind == "dense" else ours(a)
    for normed, out, symmetrized in itertools.product([False, True], repeat=3):
        got = sp.csgraph.laplacian(graph, normed, True, out, symmetrized=symmetrized)
        want = csgraph.laplacian(a.copy(), normed, True, out, symmetrized=symmetrized)
        for mine, scipys in zip(got, want, strict=True):
            assert_same(mine, scipys, 1e-6)
    assert_same(graph, a)


@pytest.mark.parametrize("form", ["function", "lo"])
@pytest.mark.parametrize("normed", [False, True])
def test_laplacian_as_a_product(device, rng, form, normed):
    a, x = abs(dominant(rng, 9, hermitian=False)), vector(rng, (9, 2))
    got = sp.csgraph.laplacian(ours(a), normed, form=form, symmetrized=True)
    want = csgraph.laplacian(a, normed, form=form, symmetrized=True)(x)
    assert_same(got(x), want, 1e-12)
    assert_same(got(x[:, 0]), want[:, 0], 1e-12)


def test_laplacian_without_a_copy_overwrites_the_graph(device):
    edges = np.array([[0.0, 2], [2, 0]])
    for graph in (sp.coo_array(edges), sp.asarray(edges.copy())):
        assert_same(graph, sp.csgraph.laplacian(graph, copy=False).get())


def test_laplacian_refuses_bad_arguments():
    with pytest.raises(ValueError, match="square"):
        sp.csgraph.laplacian(np.ones((2, 3)))
    with pytest.raises(ValueError, match="form"):
        sp.csgraph.laplacian(np.ones((2, 2)), form="matrix")
