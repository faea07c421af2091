"""Link analysis with sparse arrays: PageRank, triangles and hop counts."""

from types import ModuleType

import numpy as np


def run(sp: ModuleType, scale: int) -> dict[str, object]:
    rng = np.random.default_rng(14)
    n = 3000 * scale
    src = rng.integers(n, size=10 * n)
    nearby = (src + rng.integers(1, 30, src.size)) % n
    popular = (n * rng.random(src.size) ** 3).astype(np.int64)
    dst = np.where(rng.random(src.size) < 0.6, nearby, popular)
    links = (src != dst) & (src % 17 != 0)
    src, dst = src[links], dst[links]
    A = sp.coo_array((np.ones(src.size, dtype=int), (src, dst)), shape=(n, n)).tocsr()

    out_weight = A.sum(axis=1).astype(float)
    dangling = np.where(out_weight == 0)[0]
    out_weight[out_weight != 0] = 1.0 / out_weight[out_weight != 0]
    P = sp.diags_array(out_weight) @ A
    rank = np.full(n, 1.0 / n)
    for _ in range(200):
        last = rank
        rank = 0.85 * (rank @ P + rank[dangling].sum() / n) + 0.15 / n
        if np.abs(rank - last).sum() < 1e-13:
            break

    G = ((A + A.T) > 0).astype(np.int32)
    degree = G.sum(axis=0)
    order = np.argsort(degree, kind="stable")
    U = sp.triu(G[order][:, order], k=1, format="csr")
    closed = (U @ U) * U

    hops = np.full(n, -1)
    frontier = np.zeros(n, dtype=bool)
    frontier[n // 2] = True
    reachable = G.astype(bool)
    while frontier.any():
        hops[frontier] = hops.max() + 1
        frontier = (reachable @ frontier) & (hops < 0)
    return {
        "pagerank": rank,
        "degree": degree,
        "closed_wedges": closed,
        "triangles": closed.sum(),
        "transitivity": 6 * closed.sum() / (degree * (degree - 1)).sum(),
        "hops": hops,
        "neighbours_of_hub": G[0],
    }
