"""The kernels behind the solvers and Matrix Market files."""

import io

import numpy as np

from npsparse._runtime.device import Device
from npsparse._sparse.classes import csr_array
from npsparse.io import mmread, mmwrite
from npsparse.linalg import cg, eigsh, spsolve_triangular


def check_conjugate_gradients(device: Device, rng: np.random.Generator) -> None:
    dense = (9 * np.eye(37) + np.eye(37, k=1) + np.eye(37, k=-1)).astype(np.float32)
    b = rng.standard_normal(37).astype(np.float32)
    x, _ = cg(csr_array(dense, device=device.name), b, rtol=1e-6)
    np.testing.assert_allclose(dense @ x.get(), b, atol=1e-4)


def check_eigenvalues(device: Device, rng: np.random.Generator) -> None:
    dense = np.diag(np.r_[rng.random(35), 30, 40]).astype(np.float32)
    values = eigsh(csr_array(dense, device=device.name), 1, ncv=8, rng=0)[0]
    np.testing.assert_allclose(values.get(), [40], rtol=1e-5)


def check_triangular_solves(device: Device, rng: np.random.Generator) -> None:
    """A wide level, a chain and a long row, which are each solved in their own way."""
    dense = 4 * np.eye(90) + np.eye(90, k=-1) * (np.arange(90) > 80)
    dense[-1, :-1] = rng.random(89)
    for dtype, lower in ((np.float32, True), (np.complex128, False)):
        a = (dense if lower else dense[::-1, ::-1]).astype(dtype)
        b = rng.standard_normal((90, 2), np.float32)
        x = spsolve_triangular(csr_array(a, device=device.name), b, lower)
        np.testing.assert_allclose(a @ x.get(), b, atol=1e-4)


def check_matrix_market(device: Device, rng: np.random.Generator) -> None:
    dense, file = rng.standard_normal((5, 7)), io.BytesIO()
    mmwrite(file, csr_array(dense, device=device.name))
    np.testing.assert_array_equal(mmread(io.BytesIO(file.getvalue())).get().toarray(), dense)
