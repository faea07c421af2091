"""Factorisations, direct solves and matrix functions, which SciPy runs on the host."""

from typing import Any

from numpy.typing import ArrayLike
from scipy.sparse import linalg

from npsparse._builders.via_scipy import Routine, from_scipy, host_routine, run_on_host
from npsparse._runtime.device import Dense, Device, Shape
from npsparse._runtime.devices import common_device
from npsparse._runtime.versions import scipy_routine
from npsparse._sparse.base import Sparse
from npsparse._sparse.classes import csc_array


class SuperLU:
    """The factors that `splu` or `spilu` found. They stay on the host; results do not."""

    def __init__(self, factors: Any, device: Device) -> None:
        self._factors = factors
        self._home = device

    def solve(self, rhs: ArrayLike, trans: str = "N") -> Dense:
        """Solve A x = rhs; with `trans` "T" or "H", the transposed or the adjoint system."""
        return _solver(self._factors.solve, self._home)(rhs, trans)

    @property
    def shape(self) -> Shape:
        """The shape of the factorised matrix."""
        return self._factors.shape

    @property
    def nnz(self) -> int:
        """The number of entries that the factors store."""
        return self._factors.nnz

    @property
    def L(self) -> Sparse:
        """The lower factor, with its unit diagonal, as csc."""
        return csc_array(self._factors.L, device=self._home.name)

    @property
    def U(self) -> Sparse:
        """The upper factor, as csc."""
        return csc_array(self._factors.U, device=self._home.name)

    @property
    def perm_r(self) -> Dense:
        """The row of L @ U to which each row of the matrix moved."""
        return from_scipy(self._factors.perm_r, self._home)

    @property
    def perm_c(self) -> Dense:
        """The column of L @ U to which each column of the matrix moved."""
        return from_scipy(self._factors.perm_c, self._home)


def _solver(solve_on_host: Routine, device: Device) -> Routine:
    def solve(rhs: ArrayLike, *options: str, **keywords: str) -> Dense:
        """Return the solution for one right-hand side, or for each column of `rhs`."""
        common_device(rhs, beside=device)
        return from_scipy(run_on_host(device, solve_on_host, rhs, *options, **keywords), device)

    return solve


def use_solver(**kwargs: bool) -> None:
    """Tell SciPy whether direct solves use UMFPACK: `useUmfpack`, `assumeSortedIndices`."""
    linalg.use_solver(**kwargs)


splu = host_routine(linalg.splu, "Return the LU factors of a square matrix.", SuperLU)
spilu = host_routine(linalg.spilu, "Return incomplete LU factors, to precondition with.", SuperLU)
factorized = host_routine(
    linalg.factorized, "Factorise A once, and return a function that solves A x = b.", _solver
)
spsolve = host_routine(linalg.spsolve, "Solve A x = b directly; b is dense or sparse.")
spsolve_triangular = host_routine(
    linalg.spsolve_triangular, "Solve A x = b by substitution, for a triangular A."
)
inv = host_routine(linalg.inv, "Return the inverse as a sparse matrix, however full it is.")
expm = host_routine(linalg.expm, "Return the matrix exponential.")
is_sptriangular = host_routine(
    scipy_routine(linalg, "is_sptriangular"),
    "Return whether A is lower, and whether it is upper, triangular.",
)
spbandwidth = host_routine(
    scipy_routine(linalg, "spbandwidth"),
    "Return how far the stored entries reach below and above the diagonal.",
)
