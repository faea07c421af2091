import numpy as np
import pytest
import scipy.linalg.blas
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from oracle import CLASS_NAMES, ours, sample, whole_values

import npsparse as sp

seeds = st.integers(0, 2**32 - 1)
strides = st.sampled_from([1, 2, -1, -3])


@given(
    seed=seeds,
    n=st.integers(1, 70),
    routine=st.sampled_from(["sspr", "dspr"]),
    incx=strides,
    offx=st.integers(0, 2),
    lower=st.booleans(),
    overwrite=st.booleans(),
    place=st.sampled_from([np.array, sp.asarray]),
)
def test_packed_update_matches_blas(device, seed, n, routine, incx, offx, lower, overwrite, place):
    rng, dtype = np.random.default_rng(seed), {"sspr": "f4", "dspr": "f8"}[routine]
    x = whole_values(rng, offx + 1 + (n - 1) * abs(incx), dtype)
    before = whole_values(rng, n * (n + 1) // 2, dtype)
    want = getattr(scipy.linalg.blas, routine)(n, 1.5, x, before, incx, offx, lower)
    for name in (routine, "spr"):
        ap = place(before.copy())
        got = getattr(sp.blas, name)(n, 1.5, place(x), ap, incx, offx, lower, overwrite)
        assert (got.dtype, got.device) == (dtype, device)
        np.testing.assert_array_equal(got.get(), want)
        np.testing.assert_array_equal(sp.asnumpy(ap), want if overwrite else before)


def test_float32_error(device, rng):
    n = 600
    x, ap = (rng.uniform(0.5, 1, size).astype("f4") for size in (n, n * (n + 1) // 2))
    want = scipy.linalg.blas.dspr(n, float(np.float32(0.7)), x, ap)
    error = abs(sp.blas.sspr(n, 0.7, x, ap).get() - want) / want
    assert error.mean() < 2**-13
    assert error.max() < 10 * 2**-13


@pytest.mark.parametrize(("n", "alpha"), [(0, 2.0), (2, 0.0)])
def test_nothing_to_do(device, n, alpha):
    ap = np.array([-0.0, 2, 3])
    got = sp.blas.dspr(n, alpha, np.array([np.inf, np.nan]), ap)
    assert got.get().tobytes() == ap.tobytes()


@pytest.mark.parametrize(
    ("changes", "argument"),
    [({"n": -1}, "n"), ({"incx": 0}, "incx"), ({"incx": -2}, "x"), ({"offx": 1}, "x")],
)
def test_bad_arguments_are_named(device, changes, argument):
    ap = np.ones(6)
    arguments = {"n": 3, "alpha": 1.0, "x": np.ones(3), "ap": ap, "overwrite_ap": 1, **changes}
    with pytest.raises(ValueError, match=f"^{argument} "):
        sp.blas.spr(**arguments)
    assert (ap == 1).all()


def test_a_short_ap_is_named(device):
    with pytest.raises(ValueError, match=r"^ap is too short"):
        sp.blas.spr(3, 1.0, np.ones(3), np.ones(5))


@given(
    seed=seeds,
    n=st.integers(0, 9),
    name=st.sampled_from(CLASS_NAMES),
    dtype=st.sampled_from(["i4", "f4", "f8", "c8"]),
    incx=strides,
    lower=st.booleans(),
    form=st.sampled_from([np.array, sp.asarray, sp.coo_array, scipy.sparse.csr_matrix]),
)
def test_sparse_update(device, seed, n, name, dtype, incx, lower, form):
    rng = np.random.default_rng(seed)
    a = sample(rng, (n, n), name, dtype)
    x = whole_values(rng, max(1 + (n - 1) * abs(incx), 1), dtype)
    read = x[::incx][:n]
    update = (np.tril if lower else np.triu)(2 * np.outer(read, read))
    got = ours(a).spr(2, form(x), lower=lower, incx=incx)
    assert (type(got).__name__, got.dtype) == (name, dtype)
    np.testing.assert_array_equal(got.toarray().get(), a.toarray() + update)
    stored = set(zip(*got.get().tocoo().coords, strict=True))
    allowed = zip(*np.hstack([a.tocoo().coords, update.nonzero()]), strict=True)
    assert stored <= set(allowed)


def test_sparse_update_names_bad_arguments(device):
    square = sp.csr_array(np.eye(3))
    with pytest.raises(ValueError, match=r"^A must be square"):
        sp.csr_array((2, 3)).spr(1, np.ones(3))
    with pytest.raises(ValueError, match=r"^x is too short"):
        square.spr(1, np.ones(2))
    with pytest.raises(ValueError, match=r"^incx"):
        square.spr(1, np.ones(3), incx=0)
