"""Linear finite elements: assembly, boundary conditions, CG and spsolve."""

from types import ModuleType

import numpy as np


def run(sp: ModuleType, scale: int) -> dict[str, object]:
    rng = np.random.default_rng(15)
    m = int(36 * scale**0.5)
    n = m * m
    ids = np.arange(n).reshape(m, m)
    xy = np.stack(np.divmod(ids.ravel(), m), axis=1) / (m - 1)
    fixed = ((xy == 0) | (xy == 1)).any(axis=1)
    xy[~fixed] += rng.uniform(-0.2, 0.2, (n - fixed.sum(), 2)) / m
    a, b, c, d = ids[:-1, :-1], ids[1:, :-1], ids[1:, 1:], ids[:-1, 1:]
    tri = np.concatenate([np.dstack([a, b, c]), np.dstack([a, c, d])]).reshape(-1, 3)

    edge = xy[tri[:, [2, 0, 1]]] - xy[tri[:, [1, 2, 0]]]
    area = 0.5 * abs(edge[:, 0, 0] * edge[:, 1, 1] - edge[:, 0, 1] * edge[:, 1, 0])
    conductivity = rng.uniform(1, 3, len(tri))
    Ke = edge @ edge.transpose(0, 2, 1) * (conductivity / (4 * area))[:, None, None]
    Me = area[:, None, None] * (np.ones((3, 3)) + np.eye(3)) / 12
    rows, cols = np.repeat(tri, 3, axis=1).ravel(), np.tile(tri, 3).ravel()
    K = sp.coo_matrix((Ke.ravel(), (rows, cols)), shape=(n, n)).tocsr()
    M = sp.csr_matrix((Me.ravel(), (rows, cols)), shape=(n, n))

    free = np.flatnonzero(~fixed)
    u = np.where(fixed, xy[:, 0], 0.0)
    load = M @ (20 * np.sin(3 * xy[:, 1]))
    rhs = load[free] - K[free][:, fixed] @ u[fixed]
    Kff = K[np.ix_(free, free)]
    jacobi = sp.diags(1 / Kff.diagonal())
    u[free], info = sp.linalg.cg(Kff, rhs, rtol=1e-13, M=jacobi)

    lumped = sp.diags(M.sum(axis=1).A1)
    cooled = sp.linalg.spsolve((lumped + 0.01 * K).tocsc(), lumped @ u)
    return {
        "stiffness": K,
        "domain_area": M.sum(),
        "frobenius_norm": sp.linalg.norm(K),
        "cg_info": info,
        "temperature": u,
        "energy": u @ K @ u,
        "after_one_step": cooled,
    }
