"""TF-IDF weighting and chunked cosine similarity to find near-duplicates."""

from types import ModuleType

import numpy as np


def run(sp: ModuleType, scale: int) -> dict[str, object]:
    rng = np.random.default_rng(12)
    n_docs, n_terms, length = 600 * scale, 4000 + 600 * scale, 50
    tokens = (n_terms ** rng.random((n_docs, length))).astype(np.int32) - 1
    copies = rng.choice(n_docs, n_docs // 5, replace=False)
    tokens[copies, :35] = tokens[rng.integers(n_docs, size=copies.size), :35]
    indptr = np.arange(0, tokens.size + 1, length)
    counts = sp.csr_matrix(
        (np.ones(tokens.size, dtype=np.int64), tokens.ravel(), indptr),
        shape=(n_docs, n_terms),
    )
    counts.sum_duplicates()

    df = np.bincount(counts.indices, minlength=n_terms)
    vocabulary = np.flatnonzero((df >= 2) & (df <= 0.02 * n_docs))
    X = counts[:, vocabulary].astype(np.float64)
    np.log(X.data, out=X.data)
    X.data += 1
    idf = np.log((1 + n_docs) / (1 + df[vocabulary])) + 1
    X = X * sp.diags(idf)
    norms = np.sqrt(X.multiply(X).sum(axis=1)).A1
    norms[norms == 0] = 1
    X = sp.diags(1 / norms) @ X

    blocks = []
    chunk = max(200, n_docs // 20)
    for start in range(0, n_docs, chunk):
        S = X[start : start + chunk] @ X.T
        S.data[S.data < 0.37] = 0
        S.eliminate_zeros()
        blocks.append(S)
    pairs = sp.triu(sp.vstack(blocks), k=1, format="csr")
    first, second = pairs.nonzero()

    query = X[int(copies[0])]
    return {
        "term_totals": counts.sum(axis=0),
        "tfidf": X,
        "pairs": pairs,
        "n_pairs": pairs.nnz,
        "duplicated_docs": np.union1d(first, second).astype(np.int64),
        "best_match": pairs.max(axis=1).toarray().ravel(),
        "query_scores": X.dot(query.T).toarray().ravel(),
    }
