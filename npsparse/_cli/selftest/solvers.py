"""The kernels behind the iterative solvers and Matrix Market files."""

import io

import numpy as np

from npsparse._runtime.device import Device
from npsparse._sparse.classes import csr_array
from npsparse.io import mmread, mmwrite
from npsparse.linalg import cg


def check_conjugate_gradients(device: Device, rng: np.random.Generator) -> None:
    dense = (9 * np.eye(37) + np.eye(37, k=1) + np.eye(37, k=-1)).astype(np.float32)
    b = rng.standard_normal(37).astype(np.float32)
    x, _ = cg(csr_array(dense, device=device.name), b, rtol=1e-6)
    np.testing.assert_allclose(dense @ x.get(), b, atol=1e-4)


def check_matrix_market(device: Device, rng: np.random.Generator) -> None:
    dense, file = rng.standard_normal((5, 7)), io.BytesIO()
    mmwrite(file, csr_array(dense, device=device.name))
    np.testing.assert_array_equal(mmread(io.BytesIO(file.getvalue())).get().toarray(), dense)
