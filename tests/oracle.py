"""Sample matrices, and comparing a result with SciPy's."""

import os
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse

import npsparse as sp

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
FORMATS = ["csr", "csc", "coo"]
CLASS_NAMES = [f"{format}_{kind}" for format in FORMATS for kind in ("array", "matrix")]
SCIPY_DTYPES = [np.dtype(code) for code in "?bBhHiIlLfdFD"]
ALL_DTYPES = [*SCIPY_DTYPES, np.dtype(np.float16), BFLOAT16]


def whole_values(rng, size, dtype):
    """Small whole numbers, zero among them, whose sums and products are exact in any order."""
    dtype = np.dtype(dtype)
    values = rng.integers(0 if dtype.kind in "ub" else -3, 4, size)
    if dtype.kind == "c":
        return (values + 1j * rng.integers(-2, 3, size)).astype(dtype)
    return values.astype(dtype)


def sample(rng, shape, name="csr_array", dtype=float, fill=0.4, messy=True, index=np.int32):
    """A SciPy matrix; if messy, with unsorted indices, duplicates and stored zeros."""
    count = int(fill * shape[0] * shape[1])
    row, col = (rng.integers(0, max(n, 1), count).astype(index) for n in shape)
    data = whole_values(rng, count, dtype)
    if name.startswith("coo"):
        matrix = getattr(scipy.sparse, name)((data, (row, col)), shape)
        matrix.coords = row, col
    else:
        major, minor, lines = (row, col, shape[0]) if "csr" in name else (col, row, shape[1])
        order = np.argsort(major, kind="stable")
        matrix = getattr(scipy.sparse, name)(shape, dtype=dtype)
        matrix.data, matrix.indices = data[order], minor[order]
        matrix.indptr = np.searchsorted(major[order], np.arange(lines + 1)).astype(index)
    if not messy:
        matrix.sum_duplicates()
    return matrix


def ours(matrix):
    """The npsparse matrix of the same class name, sharing nothing with SciPy's."""
    return getattr(sp, type(matrix).__name__)(matrix, copy=True)


def assert_same(got, want, rtol=0.0):
    """Same class, shape, dtype and values as SciPy's result."""
    if isinstance(want, tuple):
        assert len(got) == len(want)
        for mine, theirs in zip(got, want, strict=True):
            np.testing.assert_array_equal(sp.asnumpy(mine), theirs)
        return
    if scipy.sparse.issparse(want):
        assert type(got) is getattr(sp, type(want).__name__)
        got, want = got.get().toarray(), want.toarray()
    elif isinstance(want, np.ndarray):
        got = got.get()
        assert type(got) is type(want)
    else:
        assert np.isscalar(got)
    assert np.shape(got) == np.shape(want)
    if isinstance(want, (np.ndarray, np.generic)) and not isinstance(got, int):
        assert got.dtype == want.dtype
    if rtol and np.asarray(want).dtype.kind in "fc":
        np.testing.assert_allclose(got, want, rtol=rtol, atol=rtol)
    else:
        np.testing.assert_array_equal(got, want)


def assert_same_storage(got, want):
    """The same entries in the same stored order."""
    got = got.get()
    assert (type(got), got.shape, got.dtype) == (type(want), want.shape, want.dtype)
    for name in ("row", "col", "data") if want.format == "coo" else ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(got, name), getattr(want, name), err_msg=name)


def real_matrices():
    folder = os.environ.get("NPSPARSE_MATRICES")
    if not folder:
        return [pytest.param(None, marks=pytest.mark.skip("NPSPARSE_MATRICES is not set"))]
    paths = sorted(Path(folder).glob("*.mtx.gz"))
    return [pytest.param(path, id=path.name.split(".")[0]) for path in paths]
