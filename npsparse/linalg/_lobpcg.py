"""LOBPCG on the device (Knyazev, SIAM J. Sci. Comput. 23, 2001).

The basis is kept orthonormal, after Duersch, Shao, Yang and Gu (the same journal, 40, 2018), so
dependent directions are dropped and do not end the run.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh

from npsparse._runtime.arrays import cast, contiguous
from npsparse._runtime.device import Array, Device
from npsparse._runtime.devices import move
from npsparse._runtime.dtypes import FLOAT32, promote
from npsparse._runtime.warn import warn
from npsparse.linalg._blocks import Blocks
from npsparse.linalg._operators import (
    FunctionOperator,
    OperatorLike,
    Product,
    as_operator,
    for_solver,
)
from npsparse.linalg._system import dense_values
from npsparse.linalg._vectors import working_dtype

#: A unit vector that keeps less of its square in a second projection was only rounding error.
_SURVIVES = 1e-2


class _Block(NamedTuple):
    """Rows, and their images under A and B. Without a B, `b` is `x`."""

    x: Array
    a: Array
    b: Array


class _Problem(Blocks):
    """The pencil (A, B), in the complement of the constraints."""

    def __init__(self, blocks: Blocks, A: Product, B: Product | None, largest: bool) -> None:
        super().__init__(blocks.device, blocks.dtype)
        self._A, self._B, self._sign = A, B, -1 if largest else 1
        self.constraints: list[tuple[Array, Array]] = []

    def apply(self, product: Product | None, rows: Array) -> Array:
        if product is None:
            return rows
        images = move(product(rows.T), self.device).T
        return contiguous(self.device, cast(self.device, images, self.dtype))

    def block(self, x: Array, b: Array | None = None) -> _Block:
        return _Block(x, self.apply(self._A, x), self.apply(self._B, x) if b is None else b)

    def combined(self, weights: np.ndarray, block: _Block) -> _Block:
        x, a = self.combine(weights, block.x), self.combine(weights, block.a)
        return _Block(x, a, x if self._B is None else self.combine(weights, block.b))

    def joined(self, first: _Block, second: _Block) -> _Block:
        x, a = np.concatenate([first.x, second.x]), np.concatenate([first.a, second.a])
        return _Block(x, a, x if self._B is None else np.concatenate([first.b, second.b]))

    def orthonormal(self, x: Array, *others: tuple[Array, Array]) -> tuple[Array, Array]:
        """Return a B-orthonormal basis of what the constraints and `others` leave of x, and B's."""
        for is_first in (True, False):
            for rows, images in (*self.constraints, *others):
                x = x - self.combine(self.overlaps(images, x), rows)
            b = self.apply(self._B, x)
            gram = np.nan_to_num(self.overlaps(x, b), posinf=0).astype(
                np.result_type(x.dtype, float)
            )
            squares = gram.diagonal().real if is_first else np.ones(len(x))
            scales = np.where(squares > 0, squares, np.inf)[:, None] ** -0.5
            values, weights = eigh(scales * gram * scales.T)
            keep = values > (self.eps * values[-1] if is_first else _SURVIVES)
            weights = scales * weights[:, keep] / np.sqrt(values[keep])
            x = self.combine(weights, x)
            if not len(x):
                return x, x
        return x, x if self._B is None else self.combine(weights, b)

    def ritz(self, block: _Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the Ritz values, the most wanted first, their weights, and the block's Gram."""
        wide = np.result_type(self.dtype, float)
        a, b = (self.overlaps(block.x, image).astype(wide) for image in (block.a, block.b))
        a, b = (a + a.conj().T) / 2, (b + b.conj().T) / 2
        values, weights = eigh(self._sign * a, b)
        return self._sign * values, weights, b

    def refreshed(self, x: Array) -> tuple[np.ndarray, _Block]:
        """Return the Ritz pairs in the span of x, from new products."""
        block = self.block(x)
        values, weights, _ = self.ritz(block)
        return values, self.combined(weights, block)

    def residuals(self, values: np.ndarray, block: _Block) -> tuple[Array, np.ndarray]:
        """Return the residuals of the first rows, and their norms."""
        k = len(values)
        r = block.a[:k] - self.device.asarray(values[:, None], self.dtype) * block.b[:k]
        return r, np.sqrt(self.sums(r.conj() * r).real)

    def advance(
        self, block: _Block, w: Array, active: np.ndarray
    ) -> tuple[np.ndarray, _Block] | None:
        """Return the next values, and their vectors followed by the active ones' last steps."""
        k = len(active)
        w, b = self.orthonormal(w, (block.x, block.b))
        if not len(w):
            return None
        whole = self.joined(block, self.block(w, b))
        values, weights, gram = self.ritz(whole)
        steps = weights[:, :k][:, active]
        steps[:k] = 0
        rest = weights[:, k:]
        directions = rest @ np.linalg.qr(rest.conj().T @ gram @ steps)[0]
        return values[:k], self.combined(np.hstack([weights[:, :k], directions]), whole)


def _product(name: str, value: OperatorLike | Product, device: Device, X: Array) -> Product:
    n = len(X)
    if callable(value) and not hasattr(value, "shape"):
        return FunctionOperator((n, n), None, matmat=value, dtype=X.dtype).matmat
    operator = for_solver(as_operator(value, device))
    if operator.shape != (n, n):
        raise ValueError(f"{name} must have shape {(n, n)}, to match X; got {operator.shape}")
    return operator.matmat


def _dense_pairs(problem: _Problem, n: int, k: int, largest: bool) -> tuple[np.ndarray, Array]:
    identity = problem.block(problem.device.asarray(np.eye(n, dtype=problem.dtype)))
    a, b = (problem.device.to_host(images).T for images in (identity.a, identity.b))
    values, vectors = eigh(a, b)
    chosen = slice(None, -k - 1, -1) if largest else slice(k)
    return values[chosen], problem.device.asarray(vectors[:, chosen])


def _describe(problem: _Problem, block: _Block, is_generalised: bool, was_real: bool) -> None:
    (k, n), kind = block.x.shape, "generalized" if is_generalised else "standard"
    print(f"Solving {kind} eigenvalue problem of size {n}, for {k} pairs in {problem.dtype}")
    gram = problem.overlaps(block.x, block.a)
    if np.linalg.norm(gram - gram.conj().T) > problem.eps**0.5 * np.linalg.norm(gram):
        warn("Matrix gramA, the projection of A on X, is not Hermitian", UserWarning)
    if was_real and problem.dtype.kind == "c":
        warn(f"Inplace update of a real X is impossible; it becomes {problem.dtype}", UserWarning)


def lobpcg(
    device: Device,
    A: OperatorLike | Product,
    X: ArrayLike,
    B: OperatorLike | Product | None = None,
    M: OperatorLike | Product | None = None,
    Y: ArrayLike | None = None,
    tol: float | None = None,
    maxiter: int | None = None,
    largest: bool = True,
    verbosityLevel: int = 0,
    retLambdaHistory: bool = False,
    retResidualNormsHistory: bool = False,
    restartControl: int = 20,
) -> tuple[Any, ...]:
    start = move(dense_values(X, "X"), device)
    if start.ndim != 2 or not 0 < start.shape[1] <= len(start):
        raise ValueError(f"expected rank-2 array for argument X, n by k <= n; got {start.shape}")
    start = cast(device, start, working_dtype(start.dtype))
    n, k = start.shape
    fixed = move(np.zeros((n, 0), FLOAT32) if Y is None else dense_values(Y, "Y"), device)
    if fixed.ndim != 2:
        warn(f"Y is ignored: it must have two axes, got shape {fixed.shape}", UserWarning)
        fixed = start[:, :0]
    if len(fixed) != n:
        raise ValueError(f"Y must have {n} rows, as X has; got shape {fixed.shape}")
    stiffness = _product("A", A, device, start)
    mass, preconditioner = (
        None if value is None else _product(name, value, device, start)
        for name, value in (("B", B), ("M", M))
    )
    dtype = promote(start.dtype, fixed.dtype) if fixed.dtype.kind == "c" else start.dtype
    for product in filter(None, (stiffness, mass)):
        dtype = promote(dtype, product(start[:, :1]).dtype)
    problem = _Problem(Blocks(device, working_dtype(dtype)), stiffness, mass, largest)

    if n - fixed.shape[1] < 5 * k:
        warn(
            f"The problem size {n} is small for blocks of {k}, so it is solved densely",
            UserWarning,
        )
        if fixed.size:
            raise NotImplementedError("The dense eigensolver does not support constraints.")
        return _dense_pairs(problem, n, k, largest)

    def independent(columns: Array, name: str) -> tuple[Array, Array]:
        x, b = problem.orthonormal(problem.apply(np.positive, columns.T))
        if len(x) < columns.shape[1]:
            raise ValueError(f"Linearly dependent {name}, or B is not positive definite")
        return x, b

    if fixed.size:
        problem.constraints.append(independent(cast(device, fixed, problem.dtype), "constraints"))
    values, block = problem.refreshed(independent(start, "initial approximations")[0])
    if verbosityLevel:
        _describe(problem, block, B is not None, start.dtype.kind != "c")
    if tol is None or tol <= 0:
        tol = n * float(np.finfo(start.dtype).eps) ** 0.5

    history: list[tuple[np.ndarray, np.ndarray]] = []
    best, best_x = 0, block.x
    # As in SciPy, `maxiter` does not count the first step, which has no earlier direction.
    last = max(20 if maxiter is None else int(maxiter), 0) + 1
    for iteration in range(last + 1):
        r, norms = problem.residuals(values, block)
        history.append((values, norms))
        if verbosityLevel:
            print(f"iteration {iteration}: eigenvalues {values}, residual norms {norms}")
        active, least = ~(norms <= tol), history[best][1].mean()
        if norms.mean() <= least or not active.any():
            best, best_x = iteration, block.x[:k]
        if iteration == last or not active.any():
            break
        if norms.mean() > 2.0**restartControl * least:
            block = problem.block(block.x[:k])
        w = problem.apply(preconditioner, r if active.all() else r[np.flatnonzero(active)])
        if (advanced := problem.advance(block, w, active)) is None:
            break
        values, block = advanced
    if active.any():
        warn(f"Exited at iteration {iteration} with accuracies {norms}, above {tol}", UserWarning)

    values, block = problem.refreshed(best_x)
    norms = problem.residuals(values, block)[1]
    if not (norms <= tol).all():
        warn(f"Exited postprocessing with accuracies {norms}, above {tol}", UserWarning)
    real = np.finfo(problem.dtype.name).dtype
    columns = zip(*history[: best + 1], (values, norms), strict=True)
    histories = [[entry.astype(real).squeeze() for entry in column] for column in columns]
    asked = zip(histories, (retLambdaHistory, retResidualNormsHistory), strict=True)
    return values.astype(real), block.x.T, *(each for each, is_asked in asked if is_asked)
