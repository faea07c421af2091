"""Spin chain: Kronecker-built Hamiltonian, low spectrum and a quench."""

from types import ModuleType
from typing import Any

import numpy as np


def run(sp: ModuleType, scale: int) -> dict[str, object]:
    rng = np.random.default_rng(16)
    sites = 9 + round(np.log2(scale))
    dim = 2**sites
    sx = sp.csr_matrix([[0, 1], [1, 0]])
    sy = sp.csr_matrix([[0, -1j], [1j, 0]])
    sz = sp.csr_matrix(np.diag([1.0, -1.0]))

    def on_site(op: Any, i: int) -> Any:
        left, right = sp.identity(2**i), sp.identity(2 ** (sites - i - 1))
        return sp.kron(sp.kron(left, op), right, format="csr")

    X, Y, Z = ([on_site(op, i) for i in range(sites)] for op in (sx, sy, sz))
    H = sp.csr_matrix((dim, dim), dtype=complex)
    for i in range(sites - 1):
        H += X[i] * X[i + 1] + Y[i] * Y[i + 1] + 0.8 * Z[i] * Z[i + 1]
        H += 0.3 * (X[i] @ Y[i + 1] - Y[i] @ X[i + 1])
    H = H + sum(h * z for h, z in zip(rng.uniform(-1, 1, sites), Z, strict=True))
    H = H - 0.4 * sum(X)

    v0 = rng.standard_normal(dim) + 0j
    energies, states = sp.linalg.eigsh(H, k=3, which="SA", v0=v0, tol=1e-12)
    ground = states[:, np.argmin(energies)]

    neel = np.zeros(dim, dtype=complex)
    neel[int(("01" * sites)[:sites], 2)] = 1
    path = sp.linalg.expm_multiply(-1j * H, neel, start=0, stop=1.5, num=6)
    stagger = sum((-1) ** i * Z[i] for i in range(sites)) / sites
    return {
        "hamiltonian": H,
        "is_hermitian": abs(H - H.conj().T).max() < 1e-12,
        "energies": np.sort(energies),
        "magnetisation": np.array([np.vdot(ground, z @ ground).real for z in Z]),
        "imbalance": np.array([(psi.conj() @ stagger @ psi).real for psi in path]),
        "final_state": path[-1],
    }
