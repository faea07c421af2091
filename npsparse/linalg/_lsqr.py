"""LSQR (Paige and Saunders, ACM TOMS 8, 1982), on the device."""

import numpy as np
from numpy.typing import ArrayLike

from npsparse._runtime.arrays import copy_of
from npsparse._runtime.device import Dense
from npsparse._runtime.dtypes import FLOAT64
from npsparse.linalg._bidiagonal import Bidiagonalisation
from npsparse.linalg._operators import OperatorLike, as_operator, for_solver, operands_device
from npsparse.linalg._system import checked_vector, dense_values
from npsparse.linalg._vectors import vectors_on, working_dtype

_EPS = np.finfo(np.float64).eps
_REASONS = (
    "the starting point needs no correction",
    "the residual is within atol and btol",
    "the normal equations hold to within atol",
    "the condition estimate passed conlim",
    "the residual is at rounding level",
    "the normal equations hold to rounding level",
    "the condition estimate is beyond the precision",
    "iter_lim was reached",
)


def _rotation(a: float, b: float) -> tuple[float, float, float]:
    """Return the cosine and sine that turn (a, b) into (length, 0), and that length."""
    length = np.hypot(a, b)
    return (a / length, b / length, length) if length else (length, length, length)


class _Recurrences:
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
            cosine, sine, self._pivot = _rotation(self._pivot, damp)
            self._damped_part = np.hypot(self._damped_part, sine * self._rhs)
            self._rhs *= cosine
        cosine, sine, rho = _rotation(self._pivot, beta)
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
        cosine, sine, length = _rotation(diagonal, theta)
        self._x_rotation, self._x_term = (cosine, sine), remainder / length
        self._settled_x = np.hypot(self._settled_x, self._x_term)

    def reason_to_stop(self, b_norm: float, atol: float, btol: float, conlim: float) -> int:
        """Return the first of the reasons 1 to 6 that holds, or 0."""
        scale = self.a_norm * self.x_norm
        optimality = self.gradient_norm / (self.a_norm * self.r_norm + _EPS)
        conditioning = 1 / (self.condition + _EPS)
        tests = (
            self.r_norm <= btol * b_norm + atol * scale,
            optimality <= atol,
            conlim > 0 and conditioning <= 1 / conlim,
            self.r_norm <= _EPS / 2 * (b_norm + scale),
            optimality <= _EPS / 2,
            conditioning <= _EPS / 2,
        )
        return tests.index(True) + 1 if any(tests) else 0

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
    operator = for_solver(as_operator(A, device))
    shape = operator.shape
    b = dense_values(b, "b").squeeze()
    b = checked_vector(b if b.ndim else b.reshape(1), "b", shape, 0)
    dtypes = [operator.dtype, b.dtype]
    if x0 is not None:
        x0 = checked_vector(x0, "x0", shape, 1)
        dtypes.append(x0.dtype)
    vectors = vectors_on(device, working_dtype(*dtypes))

    r = copy_of(device, vectors.adopt(b))
    b_norm = float(vectors.norm(r))
    # As in SciPy, a solution that starts from zero is summed in double precision.
    sums = vectors_on(device, working_dtype(*dtypes, FLOAT64)) if x0 is None else vectors
    x = device.zeros(shape[1], sums.dtype)
    if x0 is not None:
        x[...] = vectors.adopt(x0)
        vectors.add(r, -1, vectors.adopt(operator.matvec(x)))
    variance = device.zeros(shape[1], working_dtype(FLOAT64, *(dtypes if calc_var else ())))

    basis = Bidiagonalisation(operator, vectors, r)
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
        reason = state.reason_to_stop(b_norm, atol, btol, conlim)
        if reason == 0 and iterations >= limit:
            reason = len(_REASONS) - 1
        if show:
            print(f"{iterations:6}", *(f"{figure:10.3e}" for figure in state.figures()))
    if show:
        print(f"istop = {reason}: {_REASONS[reason]}")
    return device.public(x), reason, iterations, *state.figures(), device.public(variance)
