"""Restarted GMRES. The Krylov basis is on the device, its small least-squares problem is not."""

import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import get_lapack_funcs

from npsparse._runtime.device import Array, Dense
from npsparse.linalg._operators import OperatorLike
from npsparse.linalg._system import Callback, System

_DEFAULT_RESTART = 20


class _Cycle:
    """An Arnoldi basis, and the QR factors of its Hessenberg matrix as they grow."""

    def __init__(self, system: System, residual: Array) -> None:
        self._system = system
        vectors = system.vectors
        start = system.precondition(residual)
        length = vectors.norm(start)
        self._basis = [vectors.scaled(1 / length if length else 0, start)]
        self._columns: list[np.ndarray] = []
        self._rotations: list[tuple[np.inexact, np.inexact]] = []
        self._rhs = [vectors.dtype.type(length)]
        self._rotation_for = get_lapack_funcs("lartg", dtype=vectors.dtype)
        #: Whether the operator maps the basis into itself, so that it cannot grow.
        self.exhausted = False

    def extend(self) -> np.floating:
        """Add a basis vector, and return the norm of the best preconditioned residual."""
        column = self._orthogonalise()
        for k, (cosine, sine) in enumerate(self._rotations):
            upper, lower = column[k : k + 2]
            column[k : k + 2] = cosine * upper + sine * lower, cosine * lower - sine.conj() * upper
        cosine, sine, column[-2] = map(column.dtype.type, self._rotation_for(*column[-2:]))
        self._rotations.append((cosine, sine))
        self._columns.append(column[:-1])
        last = self._rhs.pop()
        self._rhs += cosine * last, -sine.conj() * last
        return abs(self._rhs[-1])

    def _orthogonalise(self) -> np.ndarray:
        system, vectors = self._system, self._system.vectors
        w = system.copy(system.precondition(system.multiply(self._basis[-1])))
        before = vectors.norm(w)
        column = np.zeros(len(self._basis) + 1, vectors.dtype)
        for k, vector in enumerate(self._basis):
            column[k] = vectors.inner(vector, w)
            vectors.add(w, -column[k], vector)
        after = vectors.norm(w)
        self.exhausted = after <= np.finfo(vectors.dtype).eps * before
        if not self.exhausted:
            column[-1] = after
            self._basis.append(vectors.scaled(1 / after, w))
        return column

    def improve(self, x: Array) -> None:
        """Add to x the combination of the basis that leaves the least residual."""
        weights = np.array(self._rhs[:-1])
        for k, column in reversed(list(enumerate(self._columns))):
            # A zero pivot comes from a singular operator; that direction is left out.
            if column[k] != 0:
                weights[k] /= column[k]
                weights[:k] -= weights[k] * column[:k]
                self._system.vectors.add(x, weights[k], self._basis[k])


def _callback_kind(callback: Callback, callback_type: str | None) -> str | None:
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise ValueError(
            f"Unknown callback_type: {callback_type!r}; expected 'x', 'pr_norm' or 'legacy'"
        )
    if callback is None:
        return None
    if callback_type is None:
        message = (
            "gmres was called without specifying `callback_type`, whose default SciPy will change; "
            "pass 'x', 'pr_norm' or, for today's behaviour, 'legacy'"
        )
        warnings.warn(message, DeprecationWarning, stacklevel=3)
    return callback_type or "legacy"


def gmres(
    A: OperatorLike,
    b: ArrayLike,
    x0: ArrayLike | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: OperatorLike | None = None,
    callback: Callable[..., object] | None = None,
    callback_type: str | None = None,
) -> tuple[Dense, int]:
    """Solve A x = b for any square A by restarted GMRES, on the device.

    `M` is applied on the left.
    """
    kind = _callback_kind(callback, callback_type)
    if restart is not None and restart < 1:
        raise ValueError(f"restart must be at least 1, got {restart}")
    system = System(A, b, x0, M, rtol, atol, maxiter)
    vectors, tolerance = system.vectors, system.tolerance
    r = system.first_residual()
    if system.b_norm == 0 or vectors.norm(r) < tolerance:
        return system.result(0)

    # A cycle sees only the preconditioned residual. Its target is corrected after each cycle, by
    # how the true residual compared.
    target = vectors.norm(system.precondition(system.b)) * min(1.0, tolerance / system.b_norm)
    caution = 1.0
    steps_left = system.maxiter if kind == "legacy" else np.inf
    for _ in range(system.maxiter):
        cycle = _Cycle(system, r)
        for _ in range(min(restart or _DEFAULT_RESTART, len(r))):
            estimate = cycle.extend()
            steps_left -= 1
            if callback is not None and kind != "x":
                callback(estimate / system.b_norm)
            if estimate <= target or cycle.exhausted or steps_left == 0:
                break
        cycle.improve(system.x)
        r = system.residual()
        r_norm = vectors.norm(r)
        system.report(callback if kind == "x" else None)
        if r_norm <= tolerance:
            return system.result(0)
        if cycle.exhausted or steps_left == 0:
            break
        if estimate <= target:
            caution = max(caution / 4, float(np.finfo(vectors.dtype).eps))
        else:
            caution = min(caution * 1.5, 1.0)
        target = estimate * min(caution, tolerance / r_norm)
    return system.result(system.maxiter)
