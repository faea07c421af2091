"""Thick-restart Lanczos (Wu and Simon, SIAM J. Matrix Anal. Appl. 22, 2000), on the device."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import ArpackError

from npsparse._runtime.device import Array, Device
from npsparse.linalg._blocks import Basis
from npsparse.linalg._operators import Product
from npsparse.linalg._vectors import power_of_two_near

#: The fewest new vectors in a cycle of the search for further copies.
_SEARCH_ROOM = 10
#: A Ritz vector counts as no copy once at most this much of it can belong to one.
_TRACE_OF_A_COPY = 1e-3


class Eigenpairs(NamedTuple):
    """The wanted pairs that converged, the most wanted first. The vectors are rows."""

    values: np.ndarray
    vectors: Array


def _ranked(values: np.ndarray, which: str) -> np.ndarray:
    """Return the positions of ascending values, the most wanted first."""
    if which == "BE":
        positions = np.arange(len(values))
        return np.column_stack([positions[::-1], positions]).ravel()[: len(values)]
    sizes = abs(values) if which in ("LM", "SM") else values
    return np.argsort(-sizes if which in ("LM", "LA") else sizes, kind="stable")


class Lanczos:
    """A basis, and the projection on it of an operator that is Hermitian in `metric`."""

    def __init__(
        self,
        product: Product,
        start: Array,
        device: Device,
        k: int,
        ncv: int | None,
        rng: np.random.Generator,
        metric: Product | None = None,
    ) -> None:
        n = len(start)
        self._product, self._start, self._k = product, start, k
        self._size = min(n, max(2 * k + 1, 20) if ncv is None else ncv)
        room = min(n, max(self._size, k + _SEARCH_ROOM))
        self._basis = Basis(device, start.dtype, (room + 1, n), rng, metric)
        self._projection = np.zeros((room + 1, room + 1))
        self._scale = 1.0

    def _begin(self, in_range: bool) -> None:
        """Take the start, and a scale for the operator under which no square leaves the range."""
        basis, largest = self._basis, float(abs(self._start).max())
        if largest == 0:
            raise ArpackError(-9, {-9: "Starting vector is zero."})
        start = self._start / power_of_two_near(largest)
        image = self._product(start)
        largest = float(abs(image).max())
        self._scale = power_of_two_near(largest)
        basis.put(0, image / self._scale if in_range and largest else start)

    def _extend(self, kept: int) -> None:
        basis, vectors, T = self._basis, self._basis.vectors, self._projection
        for j in range(kept, self._size):
            w = vectors.scaled(1 / self._scale, self._product(basis.rows[j]))
            # With the large terms taken off first, one pass over the whole basis mostly suffices.
            if j > kept:
                vectors.add(w, -T[j, j - 1], basis.rows[j - 1])
            alpha = vectors.inner(basis.images[j], w).real
            vectors.add(w, -alpha, basis.rows[j])
            rest, beta = basis.put(j + 1, w)[j:].real
            if not np.isfinite(beta):
                raise ArpackError(-9999, {-9999: "A product with the operator is not finite."})
            T[j, j], T[j, j + 1], T[j + 1, j] = alpha + rest, beta, beta

    def _restart(self, values: np.ndarray, weights: np.ndarray, couplings: np.ndarray) -> int:
        """Keep these Ritz pairs, and go on from the last vector, or else from a random one."""
        basis, kept, size = self._basis, len(values), self._size
        if couplings.any():
            whole = np.zeros((size + 1, kept + 1))
            whole[:size, :kept], whole[size, kept] = weights, 1
            basis.rotate(whole)
        else:
            basis.rotate(weights)
            basis.put(kept, basis.random())
        T = self._projection
        T[...] = 0
        T[range(kept), range(kept)] = values
        T[kept, :kept] = T[:kept, kept] = couplings
        return kept

    def solve(self, which: str, tol: float, restarts: int, in_range: bool = False) -> Eigenpairs:
        """Find k pairs, or those that converge in time. `in_range` keeps to the operator's range.

        One Krylov space holds one vector of each eigenspace. So once the pairs have converged they
        are locked, and a new space shows whether a further copy of one should displace another.
        """
        k, eps, n = self._k, self._basis.eps, len(self._start)
        self._begin(in_range or which == "LM")
        kept, left, locked = 0, restarts, None
        while True:
            self._extend(kept)
            size = self._size
            # This driver leaves a tridiagonal tail as it is, which keeps small values accurate.
            values, weights = eigh(self._projection[:size, :size], lower=False, driver="ev")
            order = _ranked(values, which)
            values, weights = values[order], weights[:, order]
            couplings = self._projection[size, size - 1] * weights[-1]
            noise = max(abs(values[k:]).max(initial=0), eps**0.5 * abs(values).max())
            rounding = eps * np.maximum(abs(values), noise)
            allowed = np.maximum(tol * abs(values), rounding)
            converged = abs(couplings) <= allowed
            found = int(converged[:k].sum())
            if found == k:
                slack = 100 * rounding[:k].max() + allowed[:k]
                gaps = _gaps_to_copies(values, k, slack, 2 if which == "BE" else 1)
                if size == n or gaps is None:
                    break
                if locked is None or (abs(values[:k] - locked) > slack).any():
                    locked, left = values[:k], restarts
                    kept = self._restart(locked, weights[:, :k], np.zeros(k))
                    self._size = len(self._projection) - 1
                    continue
                rivals = slice(k, k + len(gaps))
                if (converged[rivals] | (abs(couplings[rivals]) <= _TRACE_OF_A_COPY * gaps)).all():
                    break
            if left == 0:
                break
            left -= 1
            couplings[abs(couplings) <= rounding] = 0
            kept = min(k + (size - k) * (k + found) // (4 * k) + (size - k > 3), size - 1)
            kept = self._restart(values[:kept], weights[:, :kept], couplings[:kept])
        chosen = np.flatnonzero(converged[:k])
        vectors = self._basis.combine(weights[:, chosen], self._basis.rows[:size])
        if in_range and which == "LM" and self._basis.images is not self._basis.rows:
            vectors = self._purified(vectors)
        return Eigenpairs(values[chosen] * self._scale, vectors)

    def _purified(self, vectors: Array) -> Array:
        """One more product removes what a singular metric cannot see."""
        for j in range(len(vectors)):
            self._basis.put(j, self._product(vectors[j]) / self._scale)
        return self._basis.rows[: len(vectors)]


def _gaps_to_copies(values: np.ndarray, k: int, slack: np.ndarray, ends: int) -> np.ndarray | None:
    """Return how far each end's best unwanted value is from those whose copy would be wanted."""
    last = values[max(k - ends, 0) : k]
    inner = values[:k][abs(values[:k, None] - last).min(axis=1) > slack]
    return abs(values[k : k + ends, None] - inner).min(axis=1) if len(inner) else None
