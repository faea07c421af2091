"""MINRES (Paige and Saunders, SIAM J. Numer. Anal. 12, 1975), on the device."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from npsparse._runtime.arrays import copy_of
from npsparse._runtime.device import Array, Device
from npsparse._runtime.dtypes import FLOAT64
from npsparse.linalg._operators import OperatorLike, Product
from npsparse.linalg._system import Callback, System
from npsparse.linalg._vectors import vectors_on, working_dtype


def _require_symmetric(system: System, product: Product, name: str) -> None:
    vectors = system.vectors
    x = system.b
    image = system.copy(product(system.copy(x)))
    square, crossed = vectors.inner(image, image), vectors.inner(x, product(image))
    if abs(square - crossed) > abs(square) * np.finfo(vectors.dtype).eps ** (1 / 3):
        raise ValueError(f"non-symmetric {name}")


def _preconditioned(system: System, r: Array) -> tuple[Array, float]:
    """Return M @ r, and the length of r in that metric."""
    z = system.precondition(r)
    square = float(system.vectors.inner(r, z).real)
    if square < 0:
        raise ValueError("indefinite preconditioner: M must be positive definite")
    return z, math.sqrt(square)


def _lanczos(
    system: System, shift: float, r: Array, z: Array, beta: float
) -> Iterator[tuple[Array, float, float]]:
    """Yield each Lanczos vector, with its diagonal entry and the one below that."""
    vectors = system.vectors
    spare, old_beta = vectors.device.zeros(len(r), vectors.dtype), math.inf
    while True:
        v = vectors.scaled(1 / beta, z)
        vectors.scale_and_add(spare, -beta / old_beta, system.multiply(v))
        if shift:
            vectors.add(spare, -shift, v)
        alpha = float(vectors.inner(v, spare).real)
        vectors.add(spare, -alpha / beta, r)
        r, spare, old_beta = spare, r, beta
        z, beta = _preconditioned(system, r)
        yield v, alpha, beta


def minres(
    device: Device,
    A: OperatorLike,
    b: ArrayLike,
    x0: ArrayLike | None = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: OperatorLike | None = None,
    callback: Callback = None,
    show: bool = False,
    check: bool = False,
) -> tuple[Array, int]:
    system = System(A, b, x0, M, rtol, 0.0, maxiter)
    r, n = system.first_residual(), len(system.b)
    if shift and x0 is not None:
        system.vectors.add(r, shift, system.x)
    z, first_beta = _preconditioned(system, r)
    if first_beta == 0:
        return system.x, 0
    if check:
        _require_symmetric(system, system.multiply, "matrix")
        _require_symmetric(system, system.precondition, "preconditioner")

    # As in SciPy, the solution is summed in double precision.
    sums = vectors_on(device, working_dtype(system.vectors.dtype, FLOAT64))
    x, w, old_w = sums.adopt(system.x), *(device.zeros(n, sums.dtype) for _ in range(2))
    eps = float(np.finfo(system.vectors.dtype).eps)
    limit, tolerance = 5 * n if maxiter is None else maxiter, max(rtol, 2.0**-53)
    # The last two rotations, and what they have left of the next column above its diagonal.
    cosine, sine, far, near = -1.0, 0.0, 0.0, 0.0
    r_norm, size, above, pivots = first_beta, 0.0, 0.0, (math.inf, 0.0)
    # The directions are kept times their pivots, which spares a pass over each.
    pivot = old_pivot = 1.0
    steps = _lanczos(system, shift, r, z, first_beta)
    iteration = 0
    while iteration < limit:  # which may be a float
        iteration += 1
        v, alpha, beta = next(steps)
        size, above = math.hypot(size, above, alpha, beta), beta
        beside, diagonal = cosine * near + sine * alpha, sine * near - cosine * alpha
        sums.scale_and_add(old_w, -far / old_pivot, sums.adopt(v))
        sums.add(old_w, -beside / pivot, w)
        w, old_w, far, near = old_w, w, sine * beta, -cosine * beta
        old_pivot, pivot = pivot, math.hypot(diagonal, beta)
        # What is left of b then lies in the null space, and a step would only add noise.
        is_singular = pivot <= 10 * eps * size
        if not is_singular:
            cosine, sine = diagonal / pivot, beta / pivot
            sums.add(x, cosine * r_norm / pivot, w)
            r_norm *= sine
        if callback is not None:
            callback(device.public(copy_of(device, x)))
        if show:
            print(f"MINRES iteration {iteration}: residual norm {r_norm:.3e}")

        # SciPy's estimate of A's norm takes in the first residual's, and so do its tests.
        a_norm, x_norm = math.hypot(size, first_beta), float(sums.norm(x))
        pivots = min(pivots[0], pivot), max(pivots[1], pivot)
        if (
            is_singular
            or r_norm <= tolerance * a_norm * x_norm
            or math.hypot(diagonal, near) <= tolerance * a_norm
            or first_beta <= eps * a_norm * x_norm
            or pivots[0] <= 10 * eps * pivots[1]
        ):
            return x, 0
    return x, limit if iteration else 0
