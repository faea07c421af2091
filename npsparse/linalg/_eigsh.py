"""`eigsh` on the device, in every mode that needs no factorisation."""

import operator

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import ArpackNoConvergence

from npsparse._runtime.arrays import cast
from npsparse._runtime.device import Array, Device
from npsparse._runtime.devices import move
from npsparse.linalg._lanczos import Eigenpairs, Lanczos
from npsparse.linalg._operators import OperatorLike, Product, as_operator, for_solver
from npsparse.linalg._system import checked_vector
from npsparse.linalg._vectors import Vectors, vectors_on, working_dtype

Seed = int | np.random.Generator | np.random.RandomState | None

_WHICH = "LM", "SM", "LA", "SA", "BE"
#: For each mode, the eigenvalue that belongs to one of the transformed operator, given sigma.
_UNDONE = {
    "normal": lambda value, sigma: sigma + 1 / value,
    "buckling": lambda value, sigma: sigma * value / (value - 1),
    "cayley": lambda value, sigma: sigma * (value + 1) / (value - 1),
}


def generator(seed: Seed, has_start: bool) -> np.random.Generator:
    """A given start makes a run repeatable. Without a seed, `np.random.seed` does."""
    if seed is None and has_start:
        seed = 0
    legacy = np.random if seed is None else seed
    random = np.random.default_rng(
        legacy.randint(2**31, size=4) if hasattr(legacy, "randint") else seed
    )
    # The start may have come from the same seed, and further vectors must not repeat it.
    return np.random.default_rng(random.integers(2**31, size=4)) if has_start else random


def starting_vector(
    vectors: Vectors, v0: ArrayLike | None, n: int, rng: np.random.Generator
) -> Array:
    start = rng.uniform(-1, 1, n) if v0 is None else checked_vector(v0, "v0", (n, n), 0)
    return vectors.adopt(cast(vectors.device, move(start, vectors.device), vectors.dtype))


def require_converged(device: Device, pairs: Eigenpairs, k: int, restarts: int) -> None:
    if len(pairs.values) < k:
        counts = f"{restarts + 1} iterations, {len(pairs.values)}/{k} eigenvectors converged"
        vectors = device.to_host(pairs.vectors).T
        values = pairs.values.astype(vectors.real.dtype)
        raise ArpackNoConvergence(f"No convergence ({counts})", values, vectors)


def _transformed(
    A: Product, M: Product | None, inverse: Product | None, sigma: float | None, mode: str
) -> tuple[Product, Product | None]:
    """Return the operator to iterate with, and the metric in which it is Hermitian."""
    mass = M or (lambda x: x)
    if inverse is None:
        return A, None
    if sigma is None:
        return lambda x: inverse(A(x)), M
    if mode == "buckling":
        return lambda x: inverse(A(x)), A
    if mode == "cayley":
        return lambda x: inverse(A(x) + sigma * mass(x)), M
    return lambda x: inverse(mass(x)), M


def eigsh(
    device: Device,
    A: OperatorLike,
    k: int = 6,
    M: OperatorLike | None = None,
    sigma: float | None = None,
    which: str = "LM",
    v0: ArrayLike | None = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: OperatorLike | None = None,
    OPinv: OperatorLike | None = None,
    mode: str = "normal",
    rng: Seed = None,
) -> Array | tuple[Array, Array]:
    matrix = as_operator(A, device)
    n, k = matrix.shape[0], operator.index(k)
    vectors = vectors_on(device, working_dtype(matrix.dtype))
    is_complex = vectors.dtype.kind == "c"
    restarts = 10 * n if maxiter is None else int(maxiter)
    for holds, complaint in (
        (matrix.shape == (n, n), f"expected square matrix (shape={matrix.shape})"),
        (k > 0, f"k must be greater than 0, got {k}"),
        (ncv is None or ncv > k, f"ncv must be k<ncv<=n, ncv={ncv}"),
        (restarts > 0, f"maxiter must be positive, maxiter={maxiter}"),
        (which in _WHICH, f"which must be one of {' '.join(_WHICH)}, got {which!r}"),
        (not (is_complex and which == "BE"), "which='BE' cannot be used with complex matrix A"),
        (sigma is None or mode in _UNDONE, f"unrecognized mode {mode!r}"),
        (not is_complex or mode == "normal", f"mode={mode} cannot be used with complex matrix A"),
        (OPinv is None or sigma is not None, "OPinv should not be specified without sigma"),
        (Minv is None or M is not None, "Minv should not be specified without M"),
        (Minv is None or sigma is None, "Minv should not be specified with sigma"),
    ):
        if not holds:
            raise ValueError(complaint)

    def product(name: str, value: OperatorLike) -> Product:
        given = for_solver(as_operator(value, device))
        if given.shape != (n, n):
            raise ValueError(f"wrong {name} dimensions {given.shape}, should be {(n, n)}")
        return vectors.through(given.matvec)

    mass, inverse = (
        None if value is None else product(name, value)
        for name, value in (("M", M), ("Minv", Minv) if sigma is None else ("OPinv", OPinv))
    )
    iterated, metric = _transformed(product("A", matrix), mass, inverse, sigma, mode)
    random = generator(rng, v0 is not None)
    start = starting_vector(vectors, v0, n, random)
    lanczos = Lanczos(iterated, start, device, k, ncv, random, metric)
    pairs = lanczos.solve(which, tol, restarts, in_range=sigma is not None)
    if sigma is not None:
        pairs = pairs._replace(values=_UNDONE[mode](pairs.values, sigma).real)
    require_converged(device, pairs, k, restarts)

    # The orders in which SciPy returns them.
    order = np.arange(k) if return_eigenvectors else np.arange(k)[::-1]
    if not is_complex and (return_eigenvectors or sigma is not None or which == "BE"):
        order = np.argsort(pairs.values)
    values = pairs.values[order].astype(np.finfo(vectors.dtype).dtype)
    return (values, pairs.vectors[order].T) if return_eigenvectors else values
