"""Multigrid for Poisson's equation on a square, with Galerkin products as the coarse operators."""

from typing import Any

import numpy as np

import npsparse as sp

SIDE, CYCLES, SWEEPS, DAMPING = 31, 8, 2, 0.8


def interpolation(side: int) -> Any:
    """Return bilinear interpolation to a square grid from every other one of its points."""
    line = sp.diags_array([0.5, 1, 0.5], offsets=[-1, 0, 1], shape=(side, side)).tocsr()[:, 1::2]
    return sp.kron(line, line, format="csr")


def smooth(A: Any, x: Any, b: Any) -> Any:
    step = DAMPING / A.diagonal()
    for _ in range(SWEEPS):
        x = x + step * (b - A @ x)
    return x


def v_cycle(levels: list[tuple[Any, Any]], b: Any) -> Any:
    (A, P), *coarser = levels
    if not coarser:
        return b / A.diagonal()  # the coarsest grid is one point
    x = smooth(A, np.zeros_like(b), b)
    return smooth(A, x + P @ v_cycle(coarser, P.T @ (b - A @ x)), b)


difference = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(SIDE, SIDE))
poisson = sp.kronsum(difference, difference, format="csr")

levels = []
A, side = poisson, SIDE
while side > 1:
    P = interpolation(side)
    levels.append((A, P))
    A, side = P.T.tocsr() @ A @ P, side // 2
levels.append((A, None))

b = sp.asarray(np.ones(SIDE**2))
x = np.zeros_like(b)
for _ in range(CYCLES):
    x += v_cycle(levels, b - poisson @ x)

residual = np.linalg.norm(b - poisson @ x) / np.linalg.norm(b)
print(f"{len(levels)} levels on {poisson.device}, {CYCLES} cycles: residual {residual:.1e}")
