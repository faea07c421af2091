"""LSMR (Fong and Saunders, SIAM J. Sci. Comput. 33, 2011), on the device."""

import numpy as np
from numpy.typing import ArrayLike

from npsparse._runtime.arrays import copy_of
from npsparse._runtime.device import Array, Device
from npsparse.linalg._least_squares import REASONS, Estimates, LeastSquares, rotation
from npsparse.linalg._operators import OperatorLike


class _Residual:
    """The residual's norm, from a third factorisation that gains one settled term in each step."""

    def __init__(self, beta: float) -> None:
        self._rhs, self._damped_part = beta, 0.0
        self._pivot, self._above = 1.0, 0.0
        self._open_rhs = self._settled = self._zeta = 0.0

    def advance(
        self,
        damping: tuple[float, float],
        first: tuple[float, float],
        theta: float,
        rho: float,
        zeta: float,
    ) -> float:
        """Take in two rotations, the second factor's new column and its right-hand side."""
        self._damped_part = np.hypot(self._damped_part, damping[1] * self._rhs)
        entering, self._rhs = (part * damping[0] * self._rhs for part in (first[0], -first[1]))
        cosine, sine, pivot = rotation(self._pivot, theta)
        self._settled = (self._zeta - self._above * self._settled) / pivot
        self._pivot, self._above, self._zeta = cosine * rho, sine * rho, zeta
        self._open_rhs = cosine * entering - sine * self._open_rhs
        mismatch = self._open_rhs - (zeta - self._above * self._settled) / self._pivot
        return np.hypot(np.hypot(self._damped_part, mismatch), self._rhs)


class _Recurrences(Estimates):
    """The QR factorisation of the damped bidiagonal matrix, and that of its factor's transpose."""

    guard = float(np.finfo(float).tiny)

    def __init__(self, alpha: float, beta: float, damp: float) -> None:
        self._damp, self._residual = damp, _Residual(beta)
        self._pivot, self._rhs = alpha, alpha * beta
        self._rho = self._second_rho = 1.0
        self._second = 1.0, 0.0
        self._least, self._most = np.inf, 1.0
        self.a_norm, self.r_norm, self.gradient_norm = alpha, beta, alpha * beta
        self.condition, self.x_norm = 1.0, 0.0
        self._whole = alpha

    def advance(self, beta: float, alpha: float) -> tuple[float, float, float]:
        """Take in the next row and column. Return the weights of the three vector updates."""
        damped_cosine, damped_sine, pivot = rotation(self._pivot, self._damp)
        damping = damped_cosine, damped_sine
        cosine, sine, rho = rotation(pivot, beta)
        theta, self._pivot = sine * alpha, cosine * alpha
        unrotated, second_theta = self._second[0] * rho, self._second[1] * rho
        second_cosine, second_sine, second_rho = rotation(unrotated, theta)
        zeta, self._rhs = second_cosine * self._rhs, -second_sine * self._rhs
        carried = -second_theta / self._second_rho * (rho / self._rho)
        self._rho, self._second_rho, self._second = rho, second_rho, (second_cosine, second_sine)

        self.r_norm = self._residual.advance(
            damping, (cosine, sine), second_theta, second_rho, zeta
        )
        self.gradient_norm = abs(self._rhs)
        self.a_norm = np.hypot(self._whole, beta)
        self._whole = np.hypot(self.a_norm, alpha)
        self.condition = max(self._most, unrotated) / min(self._least, unrotated)
        self._least, self._most = min(self._least, second_rho), max(self._most, second_rho)
        return carried, zeta / rho / second_rho, -theta / rho

    def figures(self) -> tuple[float, ...]:
        return self.r_norm, self.gradient_norm, self.a_norm, self.condition, self.x_norm


def lsmr(
    device: Device,
    A: OperatorLike,
    b: ArrayLike,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    maxiter: int | None = None,
    show: bool = False,
    x0: ArrayLike | None = None,
) -> tuple[Array | float, ...]:
    problem = LeastSquares(device, A, b, x0)
    basis, sums, x = problem.basis, problem.sums, problem.x
    state = _Recurrences(basis.alpha, basis.beta, damp)
    if problem.b_norm == 0 and state.gradient_norm != 0:
        return device.zeros(len(x), x.dtype), 0, 0, *state.figures()
    h, direction = copy_of(device, sums.adopt(basis.v)), device.zeros(len(x), x.dtype)
    limit = min(problem.shape) if maxiter is None else maxiter
    reason = iterations = 0
    if show:
        names = "normr", "normar", "norma", "conda", "normx"
        print("LSMR, {} by {}\n   itn".format(*problem.shape), *(f"{name:>10}" for name in names))
    while reason == 0 and iterations < limit and state.gradient_norm != 0:
        iterations += 1
        basis.advance()
        carried, step, recurred = state.advance(basis.beta, basis.alpha)
        sums.scale_and_add(direction, carried, h)
        sums.add(x, step, direction)
        sums.scale_and_add(h, recurred, sums.adopt(basis.v))
        state.x_norm = float(sums.norm(x))
        reason = state.reason_to_stop(problem.b_norm, atol, btol, conlim)
        if reason == 0 and iterations >= limit:
            reason = len(REASONS) - 1
        if show:
            print(f"{iterations:6}", *(f"{figure:10.3e}" for figure in state.figures()))
    if show:
        print(f"istop = {reason}: {REASONS[reason]}")
    return x, reason, iterations, *state.figures()
