"""What sets the `_array` classes apart from the `_matrix` ones."""

from typing import Any

from npsparse._runtime.arrays import is_scalar
from npsparse._runtime.device import Shape
from npsparse._runtime.dtypes import index_dtype
from npsparse._sparse.keys import check_position
from npsparse._sparse.shapes import is_integer
from npsparse._sparse.storage import CLASSES, Sparse


class ArrayKind:
    """`*` and `**` are elementwise, and dense results are arrays."""

    _is_array = True

    def __mul__(self: Sparse, other: Any) -> Any:
        return self.multiply(other)

    def __rmul__(self: Sparse, other: Any) -> Any:
        return self.multiply(other)

    def __pow__(self: Sparse, exponent: Any) -> Any:
        return self.power(exponent)


def matrix_power(matrix: Sparse, exponent: Any) -> Sparse:
    """Return a square matrix to a whole, non-negative power, by repeated squaring."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise TypeError(f"sparse matrix is not square: its shape is {matrix.shape}")
    if not is_integer(exponent):
        raise ValueError(f"exponent must be an integer, got {exponent!r}")
    exponent = int(exponent)
    if exponent < 0:
        raise ValueError(f"exponent must be >= 0, got {exponent}")
    if exponent == 0:
        device, n = matrix._device, matrix.shape[0]
        coords = tuple(device.arange(0, n, dtype=index_dtype(n)) for _ in range(2))
        ones = matrix._new_coo((coords, device.full(n, 1, matrix.dtype)), (n, n))
        return CLASSES["dia", True](ones)  # an array even for the `_matrix` classes, as in SciPy
    if exponent == 1:
        return matrix.copy()
    root = matrix if exponent < 4 else matrix_power(matrix, exponent // 2)
    return matrix @ root @ root if exponent % 2 else root @ root


class MatrixKind:
    """`*` and `**` are matrix products, and dense results behave as `np.matrix`."""

    _is_array = False
    _allowed_ndim: Any = (2,)

    def __mul__(self: Sparse, other: Any) -> Any:
        return self._scaled(other) if is_scalar(other) else self.__matmul__(other)

    def __rmul__(self: Sparse, other: Any) -> Any:
        return self._scaled(other) if is_scalar(other) else self.__rmatmul__(other)

    def __pow__(self, exponent: Any) -> Any:
        return matrix_power(self, exponent)

    def get_shape(self: Sparse) -> Shape:
        """Return the numbers of rows and columns."""
        return self._shape

    def set_shape(self: Sparse, shape: Any) -> None:
        """Reshape the matrix in place."""
        self._become(self.reshape(shape).asformat(self._format))

    shape: Any = property(get_shape, set_shape, doc="Rows and columns; setting it reshapes.")

    def asfptype(self: Sparse) -> Sparse:
        """Return this matrix if LAPACK has its dtype, else a copy in the smallest that holds it."""
        return self._asfptype()

    def getmaxprint(self: Sparse) -> int:
        """Return the most entries that `str` lists."""
        return self.maxprint

    def getformat(self: Sparse) -> str:
        """Return the name of the storage format."""
        return self._format

    def getnnz(self: Sparse, axis: int | None = None) -> Any:
        """Return the number of stored entries: in all, in each column (0) or in each row (1)."""
        return self._count_along(axis)

    def getH(self: Sparse) -> Sparse:
        """Return the conjugate transpose."""
        return self.conjugate().transpose()

    def getrow(self: Sparse, i: int) -> Sparse:
        """Return row `i` as a csr matrix of one row."""
        row = check_position(int(i), self._shape[0])
        if self._format == "coo":
            return CLASSES["csr", False](CLASSES["coo", True](self)[row : row + 1])
        return self[row, :].tocsr()

    def getcol(self: Sparse, j: int) -> Sparse:
        """Return column `j` as a matrix of one column."""
        return self._compressed()[:, check_position(int(j), self._shape[1])]
