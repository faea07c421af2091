"""Single-cell counts: quality filters, log-normalisation and pseudobulk."""

from types import ModuleType

import numpy as np


def run(sp: ModuleType, scale: int) -> dict[str, object]:
    rng = np.random.default_rng(11)
    n_cells, n_genes, n_types = 1000 * scale, 3000, 12
    cell_type = rng.integers(n_types, size=n_cells)
    cells = np.repeat(np.arange(n_cells), rng.integers(20, 280, n_cells))
    genes = (n_genes * rng.random(cells.size) ** 2.5).astype(np.int32)
    umis = rng.integers(1, 5, cells.size).astype(np.float32)
    X = sp.coo_matrix((umis, (cells, genes)), shape=(n_cells, n_genes)).tocsr()

    is_mito = np.arange(n_genes) < 13
    total = np.asarray(X.sum(1)).ravel()
    mito = X[:, is_mito].sum(axis=1).A1
    keep_cells = (np.diff(X.indptr) >= 40) & (6 * mito < total)
    X = X[keep_cells]
    cell_type = cell_type[keep_cells]
    cells_per_gene = (X > 0).sum(axis=0).A1
    X = X[:, cells_per_gene >= 0.02 * X.shape[0]]

    size_factor = X.sum(axis=1).A1 / 1e4
    X.data /= np.repeat(size_factor, np.diff(X.indptr))
    X.data = np.log1p(X.data)

    mean = X.mean(axis=0).A1
    rms = np.sqrt(X.multiply(X).mean(axis=0)).A1
    scaled = X.multiply(1 / rms).tocsr()
    scaled.data[scaled.data > 6] = 6

    n = X.shape[0]
    ones = np.ones(n, dtype=np.float32)
    groups = sp.csr_matrix((ones, (cell_type, np.arange(n))), shape=(n_types, n))
    pseudobulk = (groups @ X).toarray() / groups.sum(axis=1).A
    loadings = rng.standard_normal((X.shape[1], 30), dtype=np.float32)
    return {
        "kept_cells": keep_cells,
        "cells_per_gene": cells_per_gene,
        "median_depth": np.median(total),
        "normalised": X,
        "gene_mean": mean,
        "gene_rms": rms,
        "gene_max": X.max(axis=0).toarray(),
        "pseudobulk": pseudobulk,
        "embedding": scaled @ loadings,
        "marker_panel": X[:50, [0, 20, 7, 100]].todense(),
    }
