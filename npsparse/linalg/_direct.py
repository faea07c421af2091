"""Factorisations, direct solves and matrix functions, which SciPy runs on the host.

Only solves with the factors run on Ascend.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import linalg

from npsparse._builders.via_scipy import Routine, from_scipy, host_routine, run_on_host
from npsparse._primitives.dense import gather
from npsparse._runtime.device import Array, Dense, Device, Shape
from npsparse._runtime.devices import common_device
from npsparse._runtime.dtypes import INT64
from npsparse._runtime.versions import scipy_routine
from npsparse._sparse.base import Sparse
from npsparse._sparse.classes import csc_array
from npsparse.linalg._system import dense_values
from npsparse.linalg._triangular import Triangle, right_hand_side


class _DeviceFactors:
    """SuperLU's factors and permutations on an Ascend device, for A or for its transpose."""

    def __init__(self, factors: linalg.SuperLU, device: Device, transposed: bool) -> None:
        L: Sparse
        U: Sparse
        L, U = (csc_array(factor, device=device.name) for factor in (factors.L, factors.U))
        rows, columns = factors.perm_r, factors.perm_c
        if transposed:
            L, U, rows, columns = U.T, L.T, columns, rows
        self.dtype = L.dtype
        self._device = device
        self._lower = Triangle(L, self.dtype, lower=True, unit_diagonal=not transposed)
        self._upper = Triangle(U, self.dtype, lower=False, unit_diagonal=transposed)
        self._before = device.asarray(np.argsort(rows), INT64)
        self._after = device.asarray(columns, INT64)

    def solve(self, b: Array) -> Array:
        if not np.can_cast(b.dtype, self.dtype):
            raise TypeError(f"Cannot cast array data from {b.dtype} to the factors' {self.dtype}")
        b = right_hand_side(b, self._device, len(self._before))
        x = self._upper.solve(self._lower.solve(self._permuted(b, self._before)))
        return self._permuted(x, self._after)

    def _permuted(self, x: Array, rows: Array) -> Array:
        """Return x[rows], without the wait that indexing needs to check them."""
        grid = 1, len(x), x.shape[1] if x.ndim == 2 else 1
        return gather(self._device, x, grid, rows).reshape(x.shape)


class SuperLU:
    """The factors that `splu` or `spilu` found. On Ascend the first solve uploads them."""

    def __init__(self, factors: Any, device: Device) -> None:
        self._factors = factors
        self._home = device
        self._uploaded: dict[bool, _DeviceFactors] = {}

    def solve(self, rhs: ArrayLike, trans: str = "N") -> Dense:
        """Solve A x = rhs; with `trans` "T" or "H", the transposed or the adjoint system."""
        device = common_device(rhs, beside=self._home)
        if device.is_host:
            return _solver(self._factors.solve, device)(rhs, trans)
        if trans not in ("N", "T", "H", "n", "t", "h"):
            raise ValueError(f"trans must be N, T, or H, got {trans!r}")
        b, transposed = dense_values(rhs, "b"), trans not in "Nn"
        if transposed not in self._uploaded:
            self._uploaded[transposed] = _DeviceFactors(self._factors, device, transposed)
        solve = self._uploaded[transposed].solve
        return device.public(solve(b.conj()).conj() if trans in "Hh" else solve(b))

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


def _factorized(solve: Routine, device: Device) -> Routine:
    factors = getattr(solve, "__self__", None)  # UMFPACK's function has none
    return _solver(solve, device) if factors is None else SuperLU(factors, device).solve


def use_solver(**kwargs: bool) -> None:
    """Tell SciPy whether direct solves use UMFPACK: `useUmfpack`, `assumeSortedIndices`."""
    linalg.use_solver(**kwargs)


splu = host_routine(linalg.splu, "Return the LU factors of a square matrix.", SuperLU)
spilu = host_routine(linalg.spilu, "Return incomplete LU factors, to precondition with.", SuperLU)
factorized = host_routine(
    linalg.factorized, "Factorise A once, and return a function that solves A x = b.", _factorized
)
spsolve = host_routine(linalg.spsolve, "Solve A x = b directly; b is dense or sparse.")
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
