"""`svds` on the device: eigenvectors of the smaller Gram matrix, then the SVD of their images."""

import numpy as np
from numpy.typing import ArrayLike

from npsparse._runtime.arrays import contiguous, copy_of
from npsparse._runtime.device import Array, Device, Shape
from npsparse._runtime.dtypes import FLOAT64, is_inexact
from npsparse.linalg._blocks import Basis
from npsparse.linalg._eigsh import Seed, generator, require_converged, starting_vector
from npsparse.linalg._lanczos import Lanczos
from npsparse.linalg._lobpcg import lobpcg
from npsparse.linalg._operators import OperatorLike, Product, as_operator, for_solver
from npsparse.linalg._system import dense_values
from npsparse.linalg._vectors import Vectors, power_of_two_near, vectors_on, working_dtype

_SOLVERS = "arpack", "lobpcg", "propack"
_RETURNS = True, False, "u", "vh"


def _require(holds: object, complaint: str, given: object) -> None:
    if not holds:
        raise ValueError(f"{complaint}. Got {given!r}.")


def _check_sizes(shape: Shape, k: int, ncv: int | None, maxiter: int | None, solver: str) -> None:
    n = min(shape)
    _require(n > 0, "`A` must not be empty", shape)
    most = n if solver == "propack" else n - 1
    _require(int(k) == k and 0 < k <= most, f"`k` must be an integer satisfying 0 < k <= {most}", k)
    if ncv is not None and solver == "arpack":
        fits = int(ncv) == ncv and k < ncv < n
        _require(fits, f"`ncv` must be an integer satisfying {k} < ncv < {n}", ncv)
    if maxiter is not None:
        is_count = int(maxiter) == maxiter and maxiter > 0
        _require(is_count, "`maxiter` must be a positive integer", maxiter)


def _checked_start(v0: ArrayLike, length: int) -> Array:
    start = dense_values(v0, "v0")
    inexact = is_inexact(start.dtype)
    _require(inexact, "`v0` must be of floating or complex floating data type", start.dtype)
    _require(start.shape == (length,), f"`v0` must have shape ({length},)", start.shape)
    return start


def _triplets(
    vectors: Vectors, forward: Product, rows: Array, height: int, rng: np.random.Generator
) -> tuple[Array, np.ndarray, Array]:
    """Return the SVD of the operator on the span of `rows`: left rows, values and right rows."""
    device, k = vectors.device, len(rows)
    left = Basis(device, vectors.dtype, (k, height), rng)
    triangle = np.zeros((k, k), np.promote_types(vectors.dtype, float))
    for j in range(k):
        image = forward(rows[j])
        scale = power_of_two_near(float(abs(image).max()))
        triangle[: j + 1, j] = scale * left.put(j, image / scale)
    u, values, vh = np.linalg.svd(triangle)
    ascending = values[::-1].astype(np.finfo(vectors.dtype).dtype)
    return left.combine(u[:, ::-1], left.rows), ascending, left.combine(vh[::-1].conj().T, rows)


def svds(
    device: Device,
    A: OperatorLike,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 0,
    which: str = "LM",
    v0: ArrayLike | None = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | str = True,
    solver: str = "arpack",
    rng: Seed = None,
    options: object = None,
    random_state: Seed = None,
) -> Array | tuple[Array | None, Array, Array | None]:
    solver, wanted = str(solver).lower(), return_singular_vectors
    _require(solver in _SOLVERS, f"solver must be one of {_SOLVERS}", solver)
    dtype = np.dtype(getattr(A, "dtype", float))
    _require(is_inexact(dtype) or dtype.kind in "iu", "`A` must be of numeric data type", dtype)
    matrix = for_solver(as_operator(A, device))
    _check_sizes(matrix.shape, k, ncv, maxiter, solver)
    _require(
        not tol < 0 and np.isfinite(tol), "`tol` must be a non-negative floating point value", tol
    )
    _require(which in ("LM", "SM"), "`which` must be in ('LM', 'SM')", which)
    _require(wanted in _RETURNS, f"`return_singular_vectors` must be in {_RETURNS}", wanted)

    (M, N), k = matrix.shape, int(k)
    n, is_tall = min(M, N), M >= N
    # As in SciPy, LOBPCG works in the precision of its start, and a random one is double.
    widens = solver == "lobpcg" and (v0 is None or k > 1)
    vectors = vectors_on(device, working_dtype(matrix.dtype, FLOAT64 if widens else matrix.dtype))
    forward, backward = map(
        vectors.through, (matrix.matvec, matrix.rmatvec)[:: 1 if is_tall else -1]
    )
    random = generator(random_state if rng is None else rng, v0 is not None)
    length = M if solver == "propack" and v0 is not None else n
    start = starting_vector(
        vectors, v0 if v0 is None else _checked_start(v0, length), length, random
    )
    start = start if length == n else copy_of(device, backward(start))

    if solver == "lobpcg":
        first, second = (matrix.matmat, matrix.rmatmat)[:: 1 if is_tall else -1]
        X = start[:, None] if k == 1 else random.standard_normal((n, k)).astype(vectors.dtype)
        found = lobpcg(
            device,
            lambda x: second(first(x)),
            X,
            tol=tol**2,
            maxiter=maxiter,
            largest=which == "LM",
        )
        rows = contiguous(device, found[1].T)
    else:
        # The Gram matrix's values are squares, which would leave the range before A's do.
        scale = power_of_two_near(float(abs(forward(start)).max() / (abs(start).max() or 1)))
        if solver == "propack":
            ncv = None if maxiter is None else max(k + 1, min(int(maxiter), max(2 * k + 1, 20)))
        restarts = 10 * n if maxiter is None else int(maxiter)
        lanczos = Lanczos(
            lambda x: backward(forward(x) / scale) / scale,
            start,
            device,
            k,
            ncv and int(ncv),
            random,
        )
        pairs = lanczos.solve("LM" if which == "LM" else "SA", tol**2, restarts)
        if solver == "propack" and len(pairs.values) < k:
            complaint = f"k={k} singular triplets did not converge within {restarts} iterations"
            raise np.linalg.LinAlgError(complaint)
        require_converged(device, pairs._replace(values=pairs.values * scale * scale), k, restarts)
        rows = pairs.vectors

    left, values, right = _triplets(vectors, forward, rows, max(M, N), random)
    if not wanted:
        return values
    u, v = (left, right) if is_tall else (right, left)
    return None if wanted == "vh" else u.T, values, None if wanted == "u" else v.conj()
