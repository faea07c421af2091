"""Blocks of long vectors, which are the rows of a device array, and orthonormal bases of them.

The products go through the sparse kernels, because the 910B multiplies dense arrays in scalar code.
"""

import numpy as np

from npsparse._primitives.products import spmm
from npsparse._primitives.structure import reduce_segments
from npsparse._runtime.device import Array, Device, DType, Shape
from npsparse._runtime.dtypes import index_dtype
from npsparse.linalg._operators import Product
from npsparse.linalg._vectors import vectors_on

#: How many products `overlaps` holds at once, unless a single row of its result needs more.
_MOST_TERMS = 1 << 24
_MOST_PASSES = 3


class Blocks:
    """Products between blocks of one dtype. The small matrices are NumPy's."""

    def __init__(self, device: Device, dtype: DType) -> None:
        self.device, self.dtype = device, dtype
        self.eps = float(np.finfo(dtype.name).eps)
        self._patterns: dict[Shape, tuple[Array, Array]] = {}

    def overlaps(self, left: Array, right: Array) -> np.ndarray:
        """Return the inner product of each left row, conjugated, with each right one. Waits."""
        result = np.zeros((len(right), len(left)), self.dtype)
        step = max(_MOST_TERMS // max(left.size, 1), 1)
        for first in range(0, len(right) if len(left) else 0, step):
            terms = right[first : first + step, None].conj() * left
            result[first : first + step] = self.sums(terms).reshape(-1, len(left))
        return result.conj().T

    def sums(self, terms: Array) -> np.ndarray:
        """Return the sums along the last axis, flat. Waits."""
        ends = self.device.arange(0, terms.size + 1, terms.shape[-1], index_dtype(terms.size + 1))
        return self.device.to_host(reduce_segments(self.device, "add", ends, terms))

    def combine(self, weights: np.ndarray, rows: Array) -> Array:
        """Return the block whose row j is the sum of weights[i, j] * rows[i]."""
        device, (terms, count) = self.device, weights.shape
        if weights.size == 0:
            return device.zeros((count, rows.shape[1]), self.dtype)
        if weights.shape not in self._patterns:
            pattern = np.arange(count + 1) * terms, np.tile(np.arange(terms), count)
            indptr, indices = (device.asarray(part, index_dtype(weights.size)) for part in pattern)
            self._patterns[weights.shape] = indptr, indices
        data = device.asarray(weights.T.astype(self.dtype).ravel())
        matrix = (*self._patterns[weights.shape], data)
        return spmm(device, matrix, terms, rows, rows.shape[1]).reshape(count, -1)


class Basis(Blocks):
    """Rows that are orthonormal in the inner product x.H @ metric(y), set one at a time."""

    def __init__(
        self,
        device: Device,
        dtype: DType,
        shape: Shape,
        rng: np.random.Generator,
        metric: Product | None = None,
    ) -> None:
        super().__init__(device, dtype)
        self.vectors = vectors_on(device, dtype)
        self.rows = device.zeros(shape, dtype)
        #: The rows' images under the metric.
        self.images = self.rows if metric is None else device.zeros(shape, dtype)
        self._metric, self._rng = metric, rng

    def random(self) -> Array:
        return self.vectors.adopt(self._rng.uniform(-1, 1, self.rows.shape[1]))

    def put(self, j: int, w: Array) -> np.ndarray:
        """Make row j of what the earlier rows leave of w, which is overwritten.

        Return w's j + 1 coordinates. If nothing is left, the last is zero and the row is random.
        """
        coordinates = self._orthonormalise(j, w)
        if coordinates[j] == 0 and j < self.rows.shape[1]:
            self._orthonormalise(j, self.random())
        return coordinates

    def _orthonormalise(self, j: int, w: Array) -> np.ndarray:
        """Gram-Schmidt, repeated while it cancels (Daniel, Gragg, Kaufman and Stewart, 1976)."""
        coordinates = np.zeros(j + 1, np.promote_types(self.dtype, float))
        for _ in range(_MOST_PASSES):
            along = self.overlaps(self.images[:j], w[None])
            if j:
                self.vectors.add(w, -1, self.combine(along, self.rows[:j])[0])
            coordinates[:j] += along[:, 0]
            image = w if self._metric is None else self._metric(w)
            length = float(abs(self.vectors.inner(w, image))) ** 0.5
            if not np.isfinite(length):
                coordinates[j] = np.nan
                break
            if length > np.linalg.norm(along) and j < len(w):
                coordinates[j] = length
                np.multiply(w, 1 / length, out=self.rows[j])
                if self._metric is not None:
                    np.multiply(image, 1 / length, out=self.images[j])
                return coordinates
        self.rows[j] = self.images[j] = 0
        return coordinates

    def rotate(self, weights: np.ndarray) -> None:
        """Replace the first rows by the combinations that the columns of `weights` give."""
        terms, count = weights.shape
        for block in (self.rows,) if self._metric is None else (self.rows, self.images):
            block[:count] = self.combine(weights, block[:terms])
