"""Rank the pages of a web graph by the share of time that a random surfer spends on each."""

import argparse
from typing import Any

import numpy as np

import npsparse as sp


def make_web(pages: int) -> Any:
    """Return about ten links from most pages, with low-numbered pages the most popular."""
    rng = np.random.default_rng(0)
    sources = rng.integers(pages - pages // 10, size=10 * pages)  # the last tenth link nowhere
    targets = (pages * rng.random(len(sources)) ** 3).astype(int)
    return sp.csr_array((np.ones(len(sources), np.float32), (sources, targets)), (pages, pages))


def pagerank(links: Any, damping: float = 0.85, tolerance: float = 1e-5) -> Any:
    pages = links.shape[0]
    # Element (j, i) is the chance of following a link from page i to page j.
    follow = (sp.diags_array(damping / np.maximum(links.sum(axis=1), 1)) @ links).T.tocsr()
    ranks = sp.asarray(np.full(pages, 1 / pages, links.dtype))
    while True:
        previous, ranks = ranks, follow @ ranks
        ranks += (1 - ranks.sum()) / pages  # whoever followed no link jumps to any page
        if abs(ranks - previous).sum() < tolerance:
            return ranks


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1_000_000)
    links = make_web(parser.parse_args().pages)
    ranks = pagerank(links).get()
    print(f"{links.nnz:,} links on {links.device}")
    for page in np.argsort(-ranks)[:5]:
        print(f"page {page}: {ranks[page]:.5f}")
