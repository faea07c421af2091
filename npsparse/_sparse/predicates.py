"""Telling sparse matrices, and their formats, from other objects."""

import scipy.sparse
from scipy.sparse import spmatrix


def issparse(x: object) -> bool:
    """Return whether `x` is a sparse array or matrix, of npsparse or of SciPy."""
    return scipy.sparse.issparse(x)


def isspmatrix(x: object) -> bool:
    """Return whether `x` is of a `_matrix` class, rather than an `_array` one or not sparse."""
    return isinstance(x, spmatrix)


def isspmatrix_csr(x: object) -> bool:
    """Return whether `x` is a `csr_matrix`, of npsparse or of SciPy."""
    return isinstance(x, spmatrix) and x.format == "csr"


def isspmatrix_csc(x: object) -> bool:
    """Return whether `x` is a `csc_matrix`, of npsparse or of SciPy."""
    return isinstance(x, spmatrix) and x.format == "csc"


def isspmatrix_coo(x: object) -> bool:
    """Return whether `x` is a `coo_matrix`, of npsparse or of SciPy."""
    return isinstance(x, spmatrix) and x.format == "coo"


def isspmatrix_lil(x: object) -> bool:
    """Return whether `x` is a `lil_matrix`, of npsparse or of SciPy."""
    return isinstance(x, spmatrix) and x.format == "lil"


def isspmatrix_dok(x: object) -> bool:
    """Return whether `x` is a `dok_matrix`, of npsparse or of SciPy."""
    return isinstance(x, spmatrix) and x.format == "dok"


def isspmatrix_dia(x: object) -> bool:
    """Return whether `x` is a `dia_matrix`, of npsparse or of SciPy."""
    return isinstance(x, spmatrix) and x.format == "dia"


def isspmatrix_bsr(x: object) -> bool:
    """Return whether `x` is a `bsr_matrix`, of npsparse or of SciPy."""
    return isinstance(x, spmatrix) and x.format == "bsr"
