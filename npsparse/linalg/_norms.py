"""Norms and powers of sparse matrices, on the device."""

import itertools
from typing import Any

import numpy as np
from scipy.linalg import eigh_tridiagonal
from scipy.sparse import issparse

from npsparse._builders.via_scipy import from_scipy
from npsparse._runtime.arrays import cast, is_dense
from npsparse._runtime.device import Array, Shape
from npsparse._runtime.devices import common_device, device_of, move
from npsparse._runtime.dtypes import FLOAT64, accumulator, is_inexact
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._runtime.versions import NORMS_IN_DOUBLE
from npsparse._sparse import coordinates, kinds
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import SparseOperand, on_device
from npsparse.linalg._bidiagonal import Bidiagonalisation
from npsparse.linalg._operators import aslinearoperator, for_solver
from npsparse.linalg._vectors import vectors_on, working_dtype

_FROBENIUS = (None, "fro", "f")


def matrix_power(A: Any, power: int) -> Any:
    """Return a square matrix to a whole, non-negative power, by repeated squaring."""
    device = common_device(A)
    if is_dense(A):
        return device.public(np.linalg.matrix_power(move(A, device), power))
    if not issparse(A):
        raise TypeError(f"A must be a sparse matrix or a dense array, got {type(A).__name__}")
    return kinds.matrix_power(A if device_of(A) else from_scipy(A, device), power)


@retried_with_empty_pool
def norm(x: SparseOperand, ord: Any = None, axis: int | Shape | None = None) -> Any:
    """Return a norm of a sparse matrix, or of each of its columns (`axis=0`) or rows (`axis=1`)."""
    if not issparse(x):
        raise TypeError(f"input is not sparse: got {type(x).__name__}; use numpy.linalg.norm")
    matrix = on_device(x, common_device(x))
    if axis is None and ord in _FROBENIUS:
        return _frobenius(matrix)
    if matrix.ndim > 2:
        raise ValueError(f"a norm needs one or two axes, got shape {matrix.shape}")
    matrix = matrix._canonical_()
    axes = _axes(axis, matrix.shape)
    if len(axes) == 1:
        return matrix._device_.public(_vector_norms(matrix, ord, axes[0]))
    if ord in _FROBENIUS:
        return _frobenius(matrix)
    if ord == 2:
        return _largest_singular_value(matrix.tocsr())
    if ord == -2:
        raise NotImplementedError("the norm of order -2 is not offered; see svds(which='SM')")
    if ord not in (1, -1, np.inf, -np.inf):
        raise ValueError(f"Invalid norm order for matrices: {ord!r}")
    summed = axes[0] if abs(ord) == 1 else axes[1]
    sums = _magnitudes(_with_few_empty_lines(matrix, summed % 2)).sum(axis=summed)
    return sums.max() if ord > 0 else sums.min()


def _with_few_empty_lines(matrix: Sparse, along: int) -> Sparse:
    """Where nearly all the lines along an axis are empty, keep only one of those."""
    if not coordinates.dwarfs(matrix.shape[1 - along], matrix.nnz):
        return matrix
    coords, data = matrix._entries_()
    used, labels = coordinates.relabel(matrix._device_, coords[1 - along])
    step = 1 if along else -1
    shape = (len(used) + 1, matrix.shape[along])[::step]
    return matrix._new_coo_(((labels, coords[along])[::step], data), shape)


def _axes(axis: Any, shape: tuple[int, ...]) -> tuple[int, ...]:
    ndim = len(shape)
    if axis is None:
        return tuple(range(ndim))
    if not isinstance(axis, tuple):
        if not np.isscalar(axis) or axis != int(axis):  # type: ignore[arg-type]
            raise TypeError(f"'axis' must be None, an integer or a tuple of integers, got {axis!r}")
        axis = (int(axis),)  # type: ignore[arg-type]
    if len(axis) not in (1, 2):
        raise ValueError(f"Improper number of dimensions to norm: axis is {axis}")
    if not all(-ndim <= a < ndim for a in axis):
        raise ValueError(f"Invalid axis {axis} for an array with shape {shape}")
    if len({a % ndim for a in axis}) < len(axis):
        raise ValueError(f"Duplicate axes given: {axis}")
    return axis


def _frobenius(matrix: Sparse) -> np.floating:
    data, device = matrix._without_duplicates_()._stored_data_(), matrix._device_
    if device.is_host and data.dtype.char in "fdFD":
        return np.sqrt(np.vdot(data, data).real)
    return np.linalg.norm(
        cast(device, data, accumulator(data.dtype) if is_inexact(data.dtype) else FLOAT64)
    )


def _magnitudes(matrix: Sparse) -> Sparse:
    widens = NORMS_IN_DOUBLE and np.can_cast(matrix.dtype, FLOAT64)
    return abs(matrix._cast_(FLOAT64) if widens else matrix)


def _vector_norms(matrix: Sparse, ord: Any, axis: int) -> Array:
    def flat(reduced: Any) -> Array:
        return matrix._device_.asarray(reduced.toarray() if issparse(reduced) else reduced).ravel()

    if isinstance(ord, str):
        raise ValueError(f"Invalid norm order for vectors: {ord!r}")
    if ord == 0:
        return flat(matrix.astype(bool).sum(axis=axis))
    if ord in (np.inf, -np.inf):
        return flat(getattr(_magnitudes(matrix), "max" if ord > 0 else "min")(axis=axis))
    if ord == 1:
        return flat(_magnitudes(matrix).sum(axis=axis))
    # Powers of narrow integers would wrap.
    magnitudes = _magnitudes(matrix if is_inexact(matrix.dtype) else matrix._cast_(FLOAT64))
    if ord in (2, None):
        return np.sqrt(flat(magnitudes.power(2).sum(axis=axis)))
    return flat(magnitudes.power(ord).sum(axis=axis)) ** (1 / ord)


def _largest_singular_value(matrix: Sparse) -> np.floating:
    """Bidiagonalise until the top Ritz value settles, which needs no reorthogonalisation."""
    vectors = vectors_on(matrix._device_, working_dtype(matrix.dtype))
    real = np.finfo(vectors.dtype).dtype.type
    matrix = matrix._cast_(vectors.dtype)
    scale = abs(matrix._stored_data_()).max(initial=0)
    if scale == 0 or not np.isfinite(scale):
        return real(scale)
    start = np.random.default_rng(0).standard_normal(matrix.shape[0])
    operator = for_solver(aslinearoperator(matrix / scale))
    basis = Bidiagonalisation(operator, vectors, vectors.adopt(start))
    tolerance = float(np.finfo(real).eps) ** (2 / 3)
    diagonal: list[float] = []
    beside: list[float] = []
    for steps in itertools.count(1):
        alpha = basis.alpha
        basis.advance()
        # The rows of B.T @ B, where B is the bidiagonal matrix.
        diagonal.append(alpha**2 + basis.beta**2)
        beside.append(basis.alpha * basis.beta)
        if beside[-1] <= tolerance * diagonal[0] or steps % (1 + steps // 32) == 0:
            top = steps - 1, steps - 1
            (square,), vector = eigh_tridiagonal(diagonal, beside[:-1], False, "i", top)
            if abs(beside[-1] * vector[-1, 0]) <= tolerance * square:
                break
    return real(scale * np.sqrt(square))
