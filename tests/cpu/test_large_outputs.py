"""The paths that only arrays larger than the caches take."""

import numpy as np
import pytest
import scipy.sparse

import npsparse as sp


@pytest.mark.parametrize("format", ["csr", "csc"])
@pytest.mark.parametrize("shape", [(3001, 2999), (3, 3_000_001)])
@pytest.mark.parametrize("padding", [0, 3])
def test_a_nearly_empty_output_is_cleared_whole_and_no_further(rng, format, shape, padding):
    a = scipy.sparse.random_array(shape, density=1e-4, format=format, dtype="f4", random_state=rng)
    whole = np.full((shape[0], shape[1] + padding), 7, "f4")
    getattr(sp, f"{format}_array")(a).toarray(out=whole[:, : shape[1]])
    assert np.array_equal(whole[:, : shape[1]], a.toarray())
    assert (whole[:, shape[1] :] == 7).all()


@pytest.mark.parametrize("lower", [0, 1])
@pytest.mark.parametrize(("n", "dtype"), [(2601, "f4"), (1301, "c16")])
@pytest.mark.parametrize("threads", [1, 5])
def test_a_large_triangle_is_updated_once_everywhere(
    rng, instruction_set, n, dtype, lower, threads
):
    sp.set_num_threads(threads)
    x = rng.integers(-9, 10, n).astype(dtype)
    columns, rows = np.triu_indices(n) if lower else np.tril_indices(n)
    got = sp.blas.spr(n, 2, x, np.ones(len(rows), dtype), lower=lower)
    assert np.array_equal(got, 1 + 2 * x[rows] * x[columns])
