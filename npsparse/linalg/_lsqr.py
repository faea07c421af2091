"""LSQR (Paige and Saunders, ACM TOMS 8, 1982), on the device."""

import numpy as np
from numpy.typing import ArrayLike

from npsparse._runtime.arrays import copy_of
from npsparse._runtime.device import Dense
from npsparse._runtime.dtypes import FLOAT64
from npsparse.linalg._least_squares import REASONS, Estimates, LeastSquares, rotation
from npsparse.linalg._operators import OperatorLike, operands_device
from npsparse.linalg._vectors import working_dtype


class _Recurrences(Estimates):
    """The QR factorisation of the damped bidiagonal matrix, and the norms that it estimates."""

    def __init__(self, alpha: float, beta: float, damp: float) -> None:
        self._damp = damp
        self._pivot, self._rhs = alpha, beta
        self._damped_part = self._settled_x = self._inverse_norm = np.float64(0)
        self._x_rotation, self._x_term = (-1.0, 0.0), 0.0
        self.r_norm = self.undamped_r_norm = np.float64(beta)
        self.gradient_norm: float = np.float64(alpha * beta)
        self.a_norm = self.condition = self.x_norm = np.float64(0)

    def advance(
        self, old_alpha: float, beta: float, alpha: float, w_norm: float
    ) -> tuple[float, float, float]:
        """Take in the next row and column. Return R's new entries rho and theta, and the step."""
        damp = self._damp
        if beta > 0:
            self.a_norm = np.sqrt(self.a_norm**2 + old_alpha**2 + beta**2 + damp**2)
        if damp > 0:
            cosine, sine, self._pivot = rotation(self._pivot, damp)
            self._damped_part = np.hypot(self._damped_part, sine * self._rhs)
            self._rhs *= cosine
        cosine, sine, rho = rotation(self._pivot, beta)
        theta, self._pivot = sine * alpha, -cosine * alpha
        phi, self._rhs = cosine * self._rhs, sine * self._rhs

        self._estimate_x_norm(rho, theta, phi)
        self._inverse_norm = np.hypot(self._inverse_norm, w_norm / rho)
        self.condition = self.a_norm * self._inverse_norm
        self.gradient_norm = alpha * abs(sine * phi)
        self.r_norm = self.undamped_r_norm = np.hypot(self._rhs, self._damped_part)
        if damp > 0:
            square = self.r_norm**2 - (damp * self._settled_x) ** 2
            self.undamped_r_norm = np.copysign(np.sqrt(abs(square)), square)
        return rho, theta, phi / rho

    def _estimate_x_norm(self, rho: float, theta: float, phi: float) -> None:
        """Rotate R to lower bidiagonal form, whose solution has x's norm and grows by one term."""
        cosine, sine = self._x_rotation
        diagonal, remainder = -cosine * rho, phi - sine * rho * self._x_term
        self.x_norm = np.hypot(self._settled_x, remainder / diagonal)
        cosine, sine, length = rotation(diagonal, theta)
        self._x_rotation, self._x_term = (cosine, sine), remainder / length
        self._settled_x = np.hypot(self._settled_x, self._x_term)

    def figures(self) -> tuple[float, float, float, float, float, float]:
        residuals = self.undamped_r_norm, self.r_norm
        return *residuals, self.a_norm, self.condition, self.gradient_norm, self.x_norm


def lsqr(
    A: OperatorLike,
    b: ArrayLike,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    iter_lim: int | None = None,
    show: bool = False,
    calc_var: bool = False,
    x0: ArrayLike | None = None,
) -> tuple[Dense, int, int, float, float, float, float, float, float, Dense]:
    """Minimise ``|A x - b|^2 + damp^2 |x - x0|^2`` for an A of any shape, on the device.

    Returns
    -------
    tuple
        ``(x, istop, itn, r1norm, r2norm, anorm, acond, arnorm, xnorm, var)``. istop is 0 if the
        start needed no correction, 1 or 4 for a solution, 2 or 5 for a least-squares solution,
        3 or 6 for too large a condition number, and 7 if the iterations ran out.
    """
    device = operands_device(A, b, x0)
    problem = LeastSquares(device, A, b, x0)
    shape, vectors, sums, basis, x = (
        problem.shape,
        problem.vectors,
        problem.sums,
        problem.basis,
        problem.x,
    )
    variance = device.zeros(
        shape[1], working_dtype(FLOAT64, *([vectors.dtype] if calc_var else ()))
    )
    state = _Recurrences(basis.alpha, basis.beta, damp)
    w = copy_of(device, basis.v)
    limit = 2 * shape[1] if iter_lim is None else iter_lim
    reason = iterations = 0
    if show:
        names = "r1norm", "r2norm", "anorm", "acond", "arnorm", "xnorm"
        print(f"LSQR, {shape[0]} by {shape[1]}\n   itn", *(f"{name:>10}" for name in names))
    while reason == 0 and iterations < limit and state.gradient_norm != 0:
        iterations += 1
        old_alpha = basis.alpha
        basis.advance()
        rho, theta, step = state.advance(old_alpha, basis.beta, basis.alpha, float(vectors.norm(w)))
        sums.add(x, step, sums.adopt(w))
        if calc_var:
            variance += np.square(vectors.scaled(1 / rho, w))
        vectors.scale_and_add(w, -theta / rho, basis.v)
        reason = state.reason_to_stop(problem.b_norm, atol, btol, conlim)
        if reason == 0 and iterations >= limit:
            reason = len(REASONS) - 1
        if show:
            print(f"{iterations:6}", *(f"{figure:10.3e}" for figure in state.figures()))
    if show:
        print(f"istop = {reason}: {REASONS[reason]}")
    return device.public(x), reason, iterations, *state.figures(), device.public(variance)
