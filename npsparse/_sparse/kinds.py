"""What sets the `_array` classes apart from the `_matrix` ones."""

from typing import Any

from npsparse._runtime.arrays import is_scalar
from npsparse._runtime.device import Array, Dense, Scalar, Shape
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._runtime.versions import Self
from npsparse._sparse.base import Sparse
from npsparse._sparse.elementwise import scaled
from npsparse._sparse.formats import CLASSES, AnyFormat, Operand
from npsparse._sparse.keys import check_position
from npsparse._sparse.reductions import count_along
from npsparse._sparse.shapes import ShapeLike, is_integer


class ArrayKind(Sparse):
    """`*` and `**` are elementwise, and dense results are arrays."""

    _is_array_ = True

    def __mul__(self, other: Operand) -> Sparse | Dense:
        return self.multiply(other)

    def __rmul__(self, other: Operand) -> Sparse | Dense:
        return self.multiply(other)

    def __pow__(self, exponent: Scalar) -> Self:
        return self.power(exponent)


@retried_with_empty_pool
def matrix_power(matrix: AnyFormat, exponent: int) -> AnyFormat:
    """Return a square matrix to a whole, non-negative power, by repeated squaring."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise TypeError(f"sparse matrix is not square: its shape is {matrix.shape}")
    if not is_integer(exponent):
        raise ValueError(f"exponent must be an integer, got {exponent!r}")
    exponent = int(exponent)
    if exponent < 0:
        raise ValueError(f"exponent must be >= 0, got {exponent}")
    if exponent == 0:
        device, n = matrix._device_, matrix.shape[0]
        ones = device.full((1, n), 1, matrix.dtype)
        # An array even for the `_matrix` classes, as in SciPy.
        return CLASSES["dia", True]._of_diagonals_(device, ones, [0], (n, n))
    if exponent == 1:
        return matrix.copy()
    root = matrix if exponent < 4 else matrix_power(matrix, exponent // 2)
    return matrix @ root @ root if exponent % 2 else root @ root


class MatrixKind(Sparse):
    """`*` and `**` are matrix products, and dense results behave as `np.matrix`."""

    _is_array_ = False
    _allowed_ndim_ = (2,)

    @retried_with_empty_pool
    def __mul__(self, other: Operand) -> Sparse | Dense:
        return scaled(self, other) if is_scalar(other) else self.__matmul__(other)

    @retried_with_empty_pool
    def __rmul__(self, other: Operand) -> Sparse | Array:
        return scaled(self, other) if is_scalar(other) else self.__rmatmul__(other)

    def __pow__(self, exponent: int) -> Any:
        return matrix_power(self, exponent)

    def get_shape(self) -> Shape:
        """Return the numbers of rows and columns."""
        return self._shape

    def set_shape(self, shape: ShapeLike) -> None:
        """Reshape the matrix in place."""
        self._become_(self.reshape(shape).asformat(self._format))

    shape: Any = property(get_shape, set_shape, doc="Rows and columns; setting it reshapes.")

    def asfptype(self) -> Sparse:
        """Return this matrix if LAPACK has its dtype, else a copy in the smallest that holds it."""
        return self._asfptype()

    def getmaxprint(self) -> int:
        """Return the most entries that `str` lists."""
        return self.maxprint

    def getformat(self) -> str:
        """Return the name of the storage format."""
        return self._format

    def getnnz(self, axis: int | None = None) -> Any:
        """Return the number of stored entries: in all, in each column (0) or in each row (1)."""
        return count_along(self, axis)

    def getH(self) -> Sparse:
        """Return the conjugate transpose."""
        return self.conjugate().transpose()

    @retried_with_empty_pool
    def getrow(self, i: int) -> Sparse:
        """Return row `i` as a csr matrix of one row."""
        row = check_position(int(i), self._shape[0])
        if self._format == "coo":
            return CLASSES["csr", False](CLASSES["coo", True](self)[row : row + 1])
        return self[row, :].tocsr()

    def getcol(self, j: int) -> Sparse:
        """Return column `j` as a matrix of one column."""
        return self._compressed_()[:, check_position(int(j), self._shape[1])]
