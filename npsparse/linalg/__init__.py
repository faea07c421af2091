"""Solvers and operators: every public name of `scipy.sparse.linalg`."""

from scipy.sparse.linalg import ArpackError, ArpackNoConvergence, MatrixRankWarning

from npsparse._compat import publish as _publish
from npsparse.linalg._direct import (
    SuperLU,
    expm,
    factorized,
    inv,
    is_sptriangular,
    spbandwidth,
    spilu,
    splu,
    spsolve,
    use_solver,
)
from npsparse.linalg._driven import (
    bicg,
    cgs,
    eigs,
    eigsh,
    expm_multiply,
    funm_multiply_krylov,
    gcrotmk,
    lgmres,
    lobpcg,
    lsmr,
    minres,
    onenormest,
    qmr,
    svds,
    tfqmr,
)
from npsparse.linalg._gmres import gmres
from npsparse.linalg._gradients import bicgstab, cg
from npsparse.linalg._grid_laplacian import LaplacianNd
from npsparse.linalg._lsqr import lsqr
from npsparse.linalg._norms import matrix_power, norm
from npsparse.linalg._operators import LinearOperator, aslinearoperator
from npsparse.linalg._triangular import spsolve_triangular

__all__ = [
    "ArpackError",
    "ArpackNoConvergence",
    "LaplacianNd",
    "LinearOperator",
    "MatrixRankWarning",
    "SuperLU",
    "aslinearoperator",
    "bicg",
    "bicgstab",
    "cg",
    "cgs",
    "eigs",
    "eigsh",
    "expm",
    "expm_multiply",
    "factorized",
    "funm_multiply_krylov",
    "gcrotmk",
    "gmres",
    "inv",
    "is_sptriangular",
    "lgmres",
    "lobpcg",
    "lsmr",
    "lsqr",
    "matrix_power",
    "minres",
    "norm",
    "onenormest",
    "qmr",
    "spbandwidth",
    "spilu",
    "splu",
    "spsolve",
    "spsolve_triangular",
    "svds",
    "tfqmr",
    "use_solver",
]

_publish(__name__)
