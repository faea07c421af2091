"""Conjugate gradients and BiCGSTAB, on the device."""

import numpy as np
from numpy.typing import ArrayLike

from npsparse._runtime.device import Dense
from npsparse.linalg._operators import OperatorLike
from npsparse.linalg._system import Callback, System

_RHO_BREAKDOWN, _OMEGA_BREAKDOWN = -10, -11


def cg(
    A: OperatorLike,
    b: ArrayLike,
    x0: ArrayLike | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: OperatorLike | None = None,
    callback: Callback = None,
) -> tuple[Dense, int]:
    """Solve A x = b for a Hermitian positive definite A by conjugate gradients, on the device."""
    system = System(A, b, x0, M, rtol, atol, maxiter)
    if system.b_norm == 0:
        return system.result(0)
    vectors = system.vectors
    r = system.first_residual()
    direction = rho_before = None
    for _ in range(system.maxiter):
        r_squared = vectors.inner(r, r)
        if np.sqrt(r_squared.real) < system.tolerance:
            return system.result(0)
        z = system.precondition(r)
        rho = r_squared if system.preconditioner is None else vectors.inner(r, z)
        if direction is None or rho_before is None:
            direction = system.copy(z)
        else:
            vectors.scale_and_add(direction, rho / rho_before, z)
        image = system.multiply(direction)
        step = rho / vectors.inner(direction, image)
        vectors.add(system.x, step, direction)
        vectors.add(r, -step, image)
        rho_before = rho
        system.report(callback)
    return system.result(system.maxiter)


def bicgstab(
    A: OperatorLike,
    b: ArrayLike,
    x0: ArrayLike | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: OperatorLike | None = None,
    callback: Callback = None,
) -> tuple[Dense, int]:
    """Solve A x = b for any square A by stabilised biconjugate gradients, on the device.

    When the recurrence breaks down, info is -10 or -11.
    """
    system = System(A, b, x0, M, rtol, atol, maxiter)
    if system.b_norm == 0:
        return system.result(0)
    vectors = system.vectors
    negligible = np.finfo(vectors.dtype).eps ** 2
    r = system.first_residual()
    shadow, direction = system.copy(r), system.copy(r)
    rho_before = step = omega = vectors.dtype.type(1)
    for iteration in range(system.maxiter):
        if vectors.norm(r) < system.tolerance:
            return system.result(0)
        rho = vectors.inner(shadow, r)
        if abs(rho) < negligible:
            return system.result(_RHO_BREAKDOWN)
        if abs(omega) < negligible:
            return system.result(_OMEGA_BREAKDOWN)
        if iteration:
            vectors.scale_and_add(direction, rho / rho_before * (step / omega), r)

        search = system.precondition(direction)
        image = system.multiply(search)
        slope = vectors.inner(shadow, image)
        if slope == 0:
            return system.result(_OMEGA_BREAKDOWN)
        step = rho / slope
        vectors.add(system.x, step, search)
        vectors.add(r, -step, image)
        if vectors.norm(r) < system.tolerance:
            return system.result(0)

        correction = system.precondition(r)
        smoothed = system.multiply(correction)
        omega = vectors.inner(smoothed, r) / vectors.inner(smoothed, smoothed)
        vectors.add(system.x, omega, correction)
        vectors.add(r, -omega, smoothed)
        vectors.add(direction, -omega, image)
        rho_before = rho
        system.report(callback)
    return system.result(system.maxiter)
