"""Well-conditioned SciPy systems for the solver tests."""

import numpy as np
import scipy.sparse


def dominant(rng, n=40, dtype=float, hermitian=True):
    """A diagonally dominant csr_array; positive definite if hermitian."""
    rest = scipy.sparse.csr_array(vector(rng, (n, n), dtype) * (rng.random((n, n)) < 4 / n))
    if hermitian:
        rest = rest + rest.conj().T
    diagonal = abs(rest).sum(axis=1) + rng.uniform(1, 3, n)
    return (rest + scipy.sparse.diags_array(diagonal)).astype(dtype).tocsr()


def vector(rng, shape=40, dtype=float):
    values = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return values.astype(dtype)


def relative_residual(A, x, b):
    return np.linalg.norm(b - A @ x.get()) / np.linalg.norm(b)
