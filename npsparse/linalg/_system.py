"""The checked operands of a square system, as the device solvers use them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from npsparse._runtime.arrays import copy_of
from npsparse._runtime.device import Array, Dense
from npsparse._runtime.devices import device_of
from npsparse.linalg._operators import (
    OperatorLike,
    Product,
    as_operator,
    for_solver,
    operands_device,
)
from npsparse.linalg._vectors import vectors_on, working_dtype

Callback = Callable[[Dense], object] | None


def dense_values(values: Any, name: str) -> Array:
    """Return one of our dense arrays as it is, and host values as a NumPy array."""
    if issparse(values):
        raise ValueError(f"{name} must be dense, got a sparse {values.format}; pass its toarray()")
    return values if device_of(values) else np.asarray(values)


def checked_vector(values: ArrayLike, name: str, shape: tuple[int, ...], axis: int) -> Array:
    """Return dense `values`, wherever they are, if they fit that axis of an operator's shape."""
    values = dense_values(values, name)
    if values.shape not in ((shape[axis],), (shape[axis], 1)):
        raise ValueError(f"shapes of A {shape} and {name} {values.shape} are incompatible")
    return values


class System:
    """A x = b with a preconditioner, the iterate `x`, and the residual norm to get below."""

    def __init__(
        self,
        A: OperatorLike,
        b: ArrayLike,
        x0: ArrayLike | None,
        M: OperatorLike | None,
        rtol: float,
        atol: float,
        maxiter: int | None,
    ) -> None:
        device = operands_device(A, b, x0, M)
        operator = for_solver(as_operator(A, device))
        shape = operator.shape
        if shape[0] != shape[1]:
            raise ValueError(f"expected square matrix, but got shape={shape}")
        if atol is None or isinstance(atol, str) or atol < 0:
            raise ValueError(f"invalid `atol`={atol!r}: it must be a real, non-negative number")
        b = checked_vector(b, "b", shape, 0)
        self.vectors = vectors = vectors_on(device, working_dtype(operator.dtype, b.dtype))
        self.b = vectors.adopt(b)
        self.multiply = vectors.through(operator.matvec)

        #: None when there is no preconditioner, which lets a solver skip work.
        self.preconditioner: Product | None = None
        if M is not None:
            inverse = for_solver(as_operator(M, device))
            if inverse.shape != shape:
                raise ValueError(
                    f"matrix and preconditioner have different shapes: {shape}, {inverse.shape}"
                )
            self.preconditioner = vectors.through(inverse.matvec)
        elif hasattr(A, "psolve"):
            self.preconditioner = vectors.through(A.psolve)

        self.b_norm = vectors.norm(self.b)
        self.tolerance = max(float(atol), float(rtol) * float(self.b_norm))
        self.maxiter = 10 * shape[0] if maxiter is None else maxiter
        start = self._start(x0, shape)
        self._starts_at_zero = start is None or self.b_norm == 0
        zeros = device.zeros(shape[0], vectors.dtype)
        self.x = zeros if start is None or self._starts_at_zero else copy_of(device, start)

    def _start(self, x0: ArrayLike | None, shape: tuple[int, ...]) -> Array | None:
        if x0 is None:
            return None
        if not isinstance(x0, str):
            return self.vectors.adopt(checked_vector(x0, "x0", shape, 1))
        if x0 != "Mb":
            raise ValueError(f"x0 must be a vector or 'Mb', got {x0!r}")
        return self.precondition(self.copy(self.b))

    def precondition(self, vector: Array) -> Array:
        """Return M @ vector, for reading only: it may be `vector` itself."""
        return vector if self.preconditioner is None else self.preconditioner(vector)

    def copy(self, vector: Array) -> Array:
        return copy_of(self.vectors.device, vector)

    def residual(self) -> Array:
        """Return b - A x as a new vector."""
        r = self.copy(self.b)
        self.vectors.add(r, -1, self.multiply(self.x))
        return r

    def first_residual(self) -> Array:
        return self.copy(self.b) if self._starts_at_zero else self.residual()

    def report(self, callback: Callback) -> None:
        if callback is not None:
            callback(self.vectors.device.public(self.x))

    def result(self, info: int) -> tuple[Dense, int]:
        return self.vectors.device.public(self.x), info
