"""Solve Poisson's equation on the unit square with linear triangles, and check the answer."""

import argparse
from typing import Any

import numpy as np

import npsparse as sp


def make_mesh(cells: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the points of a grid, and the three corners of each of its triangles."""
    side = np.linspace(0, 1, cells + 1)
    points = np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)
    first = np.arange(len(points)).reshape(cells + 1, -1)[:-1, :-1].reshape(-1, 1)
    corners = [0, 1, cells + 2, 0, cells + 2, cells + 1]
    return points, (first + corners).reshape(-1, 3)


def assemble(points: np.ndarray, triangles: np.ndarray) -> tuple[Any, Any]:
    """Return the stiffness and mass matrices. The constructor sums what triangles share."""
    edges = points[np.roll(triangles, -1, axis=1)] - points[np.roll(triangles, 1, axis=1)]
    areas = abs(np.linalg.det(edges[:, :2]))[:, None, None] / 2
    stiffness = edges @ edges.transpose(0, 2, 1) / (4 * areas)
    mass = areas * (1 + np.eye(3)) / 12
    places = np.repeat(triangles, 3, axis=1).ravel(), np.tile(triangles, 3).ravel()
    return sp.csr_array((stiffness.ravel(), places)), sp.csr_array((mass.ravel(), places))


def solve(cells: int) -> float:
    """Return the largest error, for a load whose exact solution is known."""
    points, triangles = make_mesh(cells)
    stiffness, mass = assemble(points, triangles)
    x, y = points.T
    exact = 16 * x * (1 - x) * y * (1 - y)
    load = mass @ (32 * (x * (1 - x) + y * (1 - y)))

    inner = np.flatnonzero(((points > 0) & (points < 1)).all(axis=1))  # the boundary is held at 0
    system = stiffness[inner][:, inner]
    system.eliminate_zeros()
    jacobi = sp.diags_array(1 / system.diagonal())
    solution, info = sp.linalg.cg(system, load[inner], rtol=1e-8, M=jacobi)
    if info:
        raise RuntimeError(f"cg did not converge in {info} iterations")
    error = float(abs(solution - exact[inner]).max())
    print(f"{len(inner):,} unknowns on {system.device}: the largest error is {error:.1e}")
    return error


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=400, help="along each side of the square")
    solve(parser.parse_args().cells)
