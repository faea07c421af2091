"""Golub and Kahan's reduction of an operator to bidiagonal form, on the device."""

from npsparse._runtime.device import Array
from npsparse.linalg._operators import LinearOperator, Product
from npsparse.linalg._vectors import Vectors


class Bidiagonalisation:
    """The latest unit vectors `u` and `v`, with the diagonal `alpha` and subdiagonal `beta`."""

    def __init__(self, operator: LinearOperator, vectors: Vectors, start: Array) -> None:
        self._vectors = vectors
        self._forward = vectors.through(operator.matvec)
        self._backward = vectors.through(operator.rmatvec)
        self.u, self.beta = self._normalised(start)
        self.v, self.alpha = vectors.device.zeros(operator.shape[1], vectors.dtype), 0.0
        if self.beta > 0:
            self.v, self.alpha = self._normalised(self._backward(self.u))

    def advance(self) -> None:
        """Move to the next pair of vectors, overwriting the present ones."""
        self.u, self.beta = self._next(self._forward, self.v, self.alpha, self.u)
        if self.beta > 0:
            self.v, self.alpha = self._next(self._backward, self.u, self.beta, self.v)

    def _next(
        self, product: Product, source: Array, overlap: float, old: Array
    ) -> tuple[Array, float]:
        self._vectors.scale_and_add(old, -overlap, product(source))
        return self._normalised(old)

    def _normalised(self, vector: Array) -> tuple[Array, float]:
        length = float(self._vectors.norm(vector))
        return self._vectors.scaled(1 / length if length > 0 else 1, vector), length
