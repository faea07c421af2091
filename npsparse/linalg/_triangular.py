"""Triangular solves, scheduled by levels (Anderson and Saad, 1989)."""

import itertools

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike
from scipy.linalg import LinAlgWarning
from scipy.sparse import issparse, linalg

from npsparse._builders.via_scipy import standing_for
from npsparse._primitives import structure
from npsparse._primitives.structure import Compressed
from npsparse._primitives.triangular import (
    IN_TURN,
    Schedule,
    substitute,
    triangle_diagonal,
    triangle_levels,
)
from npsparse._runtime.arrays import cast, contiguous, is_dense_matrix
from npsparse._runtime.device import Array, Dense, Device, DType
from npsparse._runtime.devices import common_device, move
from npsparse._runtime.dtypes import FLOAT32, FLOAT64, INT64, is_inexact, promote
from npsparse._runtime.warn import warn, warn_inefficient
from npsparse._sparse.base import Sparse
from npsparse._sparse.classes import csr_array
from npsparse._sparse.formats import SparseOperand, on_device
from npsparse.linalg._system import dense_values

#: About as many entries as one thread takes in the time of a launch.
_LAUNCH_ENTRIES = 64
_SWEEPS_PER_WAIT = 8


def _levels(device: Device, a: Compressed, lower: bool) -> Array:
    """The runs grow, so that even a chain of n rows takes only about 4 sqrt(n) sweeps."""
    levels = device.full(len(a[0]) - 1, -1, a[0].dtype)
    for run in itertools.count(1):
        for _ in range(_SWEEPS_PER_WAIT):
            levels = triangle_levels(device, a, lower, levels, run)
        if levels.min() >= 0:
            break
    return levels


def _schedule(device: Device, a: Compressed, lower: bool) -> Schedule:
    """Each level's short rows are a stage, and its long ones another. Small stages are joined."""
    n, index = len(a[0]) - 1, a[0].dtype
    if device.is_host or n == 0:
        order = device.arange(0, n, 1, index) if lower else device.arange(n - 1, -1, -1, index)
        return Schedule(order, (n,), (IN_TURN,)) if n else Schedule(order, (), ())
    lengths = np.diff(a[0])
    keys = 2 * cast(device, _levels(device, a, lower), INT64) + (lengths > _LAUNCH_ENTRIES)
    rows = device.arange(0, n)
    bounds, order, costs = structure.bucket(device, keys, rows, lengths + 1, int(keys.max()) + 1)
    costs = structure.reduce_segments(device, "add", bounds, costs)
    used = np.flatnonzero(costs)
    stages = np.where(costs[used] <= _LAUNCH_ENTRIES, IN_TURN, used % 2)
    closes = stages != IN_TURN
    closes[:-1] |= stages[1:] != IN_TURN
    closes[-1] = True
    ends, stages = (device.to_host(part[closes]).tolist() for part in (bounds[1:][used], stages))
    return Schedule(cast(device, order, index), tuple(ends), tuple(stages))


class Triangle:
    """A triangular matrix, prepared for solves in `dtype`. It must not change meanwhile."""

    def __init__(self, matrix: Sparse, dtype: DType, lower: bool, unit_diagonal: bool) -> None:
        self._device = device = matrix._device_
        indptr, indices, data = matrix.tocsr()._arrays_()
        self._arrays = indptr, indices, cast(device, data, dtype)
        self._lower = lower
        diagonal, strays = triangle_diagonal(device, self._arrays, lower)
        if strays.any():
            warn(
                f"A is not triangular: with lower={lower}, its non-zeros "
                f"{'above' if lower else 'below'} the diagonal, as in row {strays.argmax()}, "
                "are ignored",
                LinAlgWarning,
            )
        if unit_diagonal:
            diagonal.fill(1)
        elif not diagonal.all():
            raise LinAlgError(f"A is singular: diagonal entry {(diagonal == 0).argmax()} is zero")
        self._reciprocals = 1 / diagonal
        self._schedule = _schedule(device, self._arrays, lower)

    def solve(self, b: Array) -> Array:
        """Return the solution for a b of one or two axes on the device. It does not wait."""
        device, width = self._device, b.shape[1] if b.ndim == 2 else 1
        b = contiguous(device, cast(device, b, self._reciprocals.dtype))
        plan = self._arrays, self._lower, self._reciprocals, self._schedule
        return substitute(device, *plan, b, width).reshape(b.shape)


def right_hand_side(b: ArrayLike, device: Device, rows: int) -> Array:
    b = dense_values(b, "b")
    if b.ndim > 2:
        raise ValueError(f"object too deep for desired array: b has {b.ndim} axes, not one or two")
    if b.shape[:1] != (rows,):
        raise ValueError(f"b is of incompatible size: it needs {rows} rows, got shape {b.shape}")
    return move(b, device)


def _solve(
    A: SparseOperand,
    b: ArrayLike,
    lower: bool = True,
    overwrite_A: bool = False,
    overwrite_b: bool = False,
    unit_diagonal: bool = False,
) -> Dense:
    device = common_device(A, b)
    if getattr(A, "format", None) not in ("csr", "csc"):
        warn_inefficient("CSC or CSR matrix format is required, so A is converted to CSR")
    matrix = on_device(A, device) if issparse(A) else csr_array(A, device=device.name)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"A must be a square matrix, got shape {matrix.shape}")
    as_matrix, b = is_dense_matrix(b), right_hand_side(b, device, matrix.shape[0])
    least = FLOAT32 if unit_diagonal or is_inexact(matrix.dtype) else FLOAT64
    dtype = promote(promote(matrix.dtype, least), b.dtype)
    triangle = Triangle(matrix, dtype, bool(lower), bool(unit_diagonal))
    return device.public(triangle.solve(b), as_matrix)


spsolve_triangular = standing_for(
    linalg.spsolve_triangular,
    _solve,
    "Solve A x = b by substitution on the device, for a triangular A.",
    "A singular A raises `LinAlgError`. The other triangle is ignored, with a `LinAlgWarning`.",
)
