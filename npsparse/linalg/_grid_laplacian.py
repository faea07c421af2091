"""The Laplacian of a regular grid.

This file's path and the class's attributes are a file format: pickled operators hold them.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import linalg

from npsparse._builders.via_scipy import from_scipy
from npsparse._runtime.device import Array, Dense
from npsparse._runtime.devices import common_device, current_device
from npsparse.linalg._operators import LinearOperator, as_operator, for_solver


class LaplacianNd(LinearOperator):
    """Second differences summed over the axes of a grid, as an operator.

    `boundary_conditions` is "neumann", "dirichlet" or "periodic". The first product on a device
    builds the sparse matrix there, which later ones reuse.
    """

    def __init__(
        self,
        grid_shape: Sequence[int],
        *,
        boundary_conditions: str = "neumann",
        dtype: DTypeLike = np.int8,
    ) -> None:
        host = linalg.LaplacianNd(grid_shape, boundary_conditions=boundary_conditions, dtype=dtype)
        super().__init__(dtype, host.shape)
        self._matrices: dict[str, LinearOperator] = {}
        self.grid_shape = grid_shape
        self.boundary_conditions = boundary_conditions

    @property
    def _host(self) -> Any:
        # Not kept, because one SciPy's pickle of it need not open in another.
        return linalg.LaplacianNd(
            self.grid_shape, boundary_conditions=self.boundary_conditions, dtype=self.dtype
        )

    def eigenvalues(self, m: int | None = None) -> Dense:
        """Return the `m` largest eigenvalues, or all of them, in ascending order."""
        return from_scipy(self._host.eigenvalues(m), current_device())

    def eigenvectors(self, m: int | None = None) -> Dense:
        """Return the eigenvectors of `eigenvalues(m)`, as columns."""
        return from_scipy(self._host.eigenvectors(m), current_device())

    def toarray(self) -> Dense:
        """Return the operator as a dense array."""
        return from_scipy(self._host.toarray(), current_device())

    def tosparse(self) -> Any:
        """Return the operator as a sparse array."""
        return from_scipy(self._host.tosparse(), current_device())

    def _matmat(self, X: Array) -> Dense:
        device = common_device(X)
        if device.name not in self._matrices:
            self._matrices[device.name] = for_solver(as_operator(self._host.tosparse(), device))
        return self._matrices[device.name].matmat(X)

    def _adjoint(self) -> LinearOperator:
        return self

    _transpose = _adjoint
