"""Whether a timed product is right."""

import numpy as np
from scipy.sparse import csr_matrix


def is_product(got: csr_matrix, a: csr_matrix, b: csr_matrix) -> bool:
    """Return whether the SciPy csr matrix `got` is a @ b, to within rounding, in any order."""
    want = a @ b
    want.sort_indices()
    if got.shape != want.shape:
        return False
    got = got if got.has_sorted_indices else got.sorted_indices()
    pairs = (got.indptr, want.indptr), (got.indices, want.indices), (got.data, want.data)
    if all(np.array_equal(ours, theirs, equal_nan=True) for ours, theirs in pairs):
        return True
    if want.dtype.kind not in "fc":
        return bool((got != want).nnz == 0)
    # Another order of addition may also change which entries cancel.
    longest_sum = np.diff(a.indptr).max(initial=1)
    allowed = 4 * longest_sum * np.finfo(want.dtype).eps * (abs(a) @ abs(b))
    same_nans = np.isnan(got.data).sum() == np.isnan(want.data).sum()
    return bool(same_nans and not ((abs(got - want) - allowed).data > 0).any())
