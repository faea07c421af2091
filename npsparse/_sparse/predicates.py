"""Telling sparse matrices, and their formats, from other objects."""

from typing import Any

import scipy.sparse


def issparse(x: Any) -> bool:
    """Return whether `x` is a sparse array or matrix, of npsparse or of SciPy."""
    return scipy.sparse.issparse(x)


def isspmatrix(x: Any) -> bool:
    """Return whether `x` is of a `_matrix` class, rather than an `_array` one or not sparse."""
    return isinstance(x, scipy.sparse.spmatrix)


def isspmatrix_csr(x: Any) -> bool:
    """Return whether `x` is a `csr_matrix`, of npsparse or of SciPy."""
    return isspmatrix(x) and x.format == "csr"


def isspmatrix_csc(x: Any) -> bool:
    """Return whether `x` is a `csc_matrix`, of npsparse or of SciPy."""
    return isspmatrix(x) and x.format == "csc"


def isspmatrix_coo(x: Any) -> bool:
    """Return whether `x` is a `coo_matrix`, of npsparse or of SciPy."""
    return isspmatrix(x) and x.format == "coo"


def isspmatrix_lil(x: Any) -> bool:
    """Return whether `x` is a `lil_matrix`, of npsparse or of SciPy."""
    return isspmatrix(x) and x.format == "lil"


def isspmatrix_dok(x: Any) -> bool:
    """Return whether `x` is a `dok_matrix`, of npsparse or of SciPy."""
    return isspmatrix(x) and x.format == "dok"


def isspmatrix_dia(x: Any) -> bool:
    """Return whether `x` is a `dia_matrix`, of npsparse or of SciPy."""
    return isspmatrix(x) and x.format == "dia"


def isspmatrix_bsr(x: Any) -> bool:
    """Return whether `x` is a `bsr_matrix`, of npsparse or of SciPy."""
    return isspmatrix(x) and x.format == "bsr"
