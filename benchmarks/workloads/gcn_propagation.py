"""GNN preprocessing: normalised adjacency, propagation, sampled subgraphs."""

from types import ModuleType
from typing import Any

import numpy as np


def normalise(sp: ModuleType, adj: Any) -> Any:
    degree = np.array(adj.sum(1))
    d_inv_sqrt = np.power(degree, -0.5).flatten()
    d_inv_sqrt[np.isinf(d_inv_sqrt)] = 0.0
    D = sp.diags(d_inv_sqrt)
    return adj.dot(D).transpose().dot(D).tocoo()


def run(sp: ModuleType, scale: int) -> dict[str, object]:
    rng = np.random.default_rng(13)
    n = 2000 * scale
    src = rng.integers(n, size=7 * n)
    dst = (n * rng.random(7 * n) ** 2).astype(np.int64)
    adj = sp.coo_matrix((np.ones(src.size), (src, dst)), (n, n), dtype=np.float32)
    weaker = adj < adj.T
    adj = adj + adj.T.multiply(weaker) - adj.multiply(weaker)
    adj = adj - sp.dia_matrix((adj.diagonal()[np.newaxis, :], [0]), shape=adj.shape)
    adj.eliminate_zeros()

    coo = normalise(sp, adj + sp.eye(n, dtype=np.float32))
    edge_index = np.vstack((coo.row, coo.col)).astype(np.int64)
    A = coo.tocsr()

    features = rng.standard_normal((n, 64), dtype=np.float32)
    weights = rng.standard_normal((64, 32), dtype=np.float32) / 8
    hidden = np.maximum(A @ features @ weights, 0)
    Z = hidden
    for _ in range(10):
        Z = 0.9 * (A @ Z) + 0.1 * hidden

    batch_means, batch_edges = [], []
    for _ in range(20):
        seeds = rng.choice(n, n // 200, replace=False)
        nodes = np.union1d(seeds, adj[seeds].indices)
        sub = A[nodes][:, nodes]
        batch_means.append((sub @ features[nodes]).mean(axis=0))
        batch_edges.append(sub.nnz)
    return {
        "adjacency": coo,
        "asymmetric_entries": (adj != adj.T).nnz,
        "in_degree": np.bincount(edge_index[1], minlength=n),
        "propagated": Z,
        "batch_means": np.stack(batch_means),
        "batch_edges": np.array(batch_edges),
    }
