"""What LSQR and LSMR share: the checked operands, and the reasons to stop."""

import numpy as np
from numpy.typing import ArrayLike

from npsparse._runtime.arrays import copy_of
from npsparse._runtime.device import Device
from npsparse._runtime.dtypes import FLOAT64
from npsparse.linalg._bidiagonal import Bidiagonalisation
from npsparse.linalg._operators import OperatorLike, as_operator, for_solver
from npsparse.linalg._system import checked_vector, dense_values
from npsparse.linalg._vectors import vectors_on, working_dtype

_EPS = np.finfo(np.float64).eps
REASONS = (
    "the starting point needs no correction",
    "the residual is within atol and btol",
    "the normal equations hold to within atol",
    "the condition estimate passed conlim",
    "the residual is at rounding level",
    "the normal equations hold to rounding level",
    "the condition estimate is beyond the precision",
    "the iterations ran out",
)


def rotation(a: float, b: float) -> tuple[float, float, float]:
    """Return the cosine and sine that turn (a, b) into (length, 0), and that length."""
    length = np.hypot(a, b)
    return (a / length, b / length, length) if length else (length, length, length)


class Estimates:
    """The norms of A, x, the residual and its gradient, and A's condition number."""

    a_norm: float
    x_norm: float
    r_norm: float
    gradient_norm: float
    condition: float
    #: Keeps a quotient finite. SciPy's LSQR has this one, which ends a problem of tiny scale early.
    guard = float(_EPS)

    def reason_to_stop(self, b_norm: float, atol: float, btol: float, conlim: float) -> int:
        """Return the first of the reasons 1 to 6 that holds, or 0."""
        scale = self.a_norm * self.x_norm
        optimality = self.gradient_norm / (self.a_norm * self.r_norm + self.guard)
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


class LeastSquares:
    """The iterate `x`, and the bidiagonalisation of A that starts from its residual."""

    def __init__(self, device: Device, A: OperatorLike, b: ArrayLike, x0: ArrayLike | None) -> None:
        operator = for_solver(as_operator(A, device))
        self.shape = shape = operator.shape
        b = dense_values(b, "b").squeeze()
        b = checked_vector(b if b.ndim else b.reshape(1), "b", shape, 0)
        dtypes = [operator.dtype, b.dtype]
        if x0 is not None:
            x0 = checked_vector(x0, "x0", shape, 1)
            dtypes.append(x0.dtype)
        self.vectors = vectors = vectors_on(device, working_dtype(*dtypes))

        r = copy_of(device, vectors.adopt(b))
        self.b_norm = float(vectors.norm(r))
        # As in SciPy, a solution that starts from zero is summed in double precision.
        self.sums = vectors_on(device, working_dtype(*dtypes, FLOAT64)) if x0 is None else vectors
        self.x = device.zeros(shape[1], self.sums.dtype)
        if x0 is not None:
            self.x[...] = vectors.adopt(x0)
            vectors.add(r, -1, vectors.adopt(operator.matvec(self.x)))
        self.basis = Bidiagonalisation(operator, vectors, r)
