"""The Laplacian of a regular grid."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import linalg

from npsparse._devices import common_device, current_device
from npsparse._via_scipy import from_scipy
from npsparse.linalg._operators import LinearOperator, aslinearoperator


class LaplacianNd(LinearOperator):
    """Second differences summed over the axes of a grid, as an operator on the current device.

    `boundary_conditions` is "neumann", "dirichlet" or "periodic". The first product builds the
    sparse matrix, which later ones reuse.
    """

    def __init__(
        self, grid_shape: Any, *, boundary_conditions: str = "neumann", dtype: DTypeLike = np.int8
    ) -> None:
        self._host = linalg.LaplacianNd(
            grid_shape, boundary_conditions=boundary_conditions, dtype=dtype
        )
        super().__init__(dtype, self._host.shape)
        self._device = current_device()
        self.grid_shape = grid_shape
        self.boundary_conditions = boundary_conditions

    def eigenvalues(self, m: int | None = None) -> Any:
        """Return the `m` largest eigenvalues, or all of them, in ascending order."""
        return from_scipy(self._host.eigenvalues(m), common_device(self))

    def eigenvectors(self, m: int | None = None) -> Any:
        """Return the eigenvectors of `eigenvalues(m)`, as columns."""
        return from_scipy(self._host.eigenvectors(m), common_device(self))

    def toarray(self) -> Any:
        """Return the operator as a dense array."""
        return from_scipy(self._host.toarray(), common_device(self))

    def tosparse(self) -> Any:
        """Return the operator as a sparse array."""
        return from_scipy(self._host.tosparse(), common_device(self))

    @cached_property
    def _matrix(self) -> LinearOperator:
        return aslinearoperator(self.tosparse())._for_solver()

    def _matmat(self, X: Any) -> Any:
        return self._matrix.matmat(X)

    def _adjoint(self) -> LinearOperator:
        return self

    _transpose = _adjoint
