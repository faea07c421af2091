"""The six public classes, put together from a kind, a storage format and the operations."""

import inspect
from typing import Any, NoReturn

from scipy.sparse import sparray, spmatrix

from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse.arithmetic import Arithmetic
from npsparse._sparse.comparison import Comparison
from npsparse._sparse.compressed_indexing import CompressedIndexing
from npsparse._sparse.coo_indexing import CooIndexing
from npsparse._sparse.dense import DenseForms
from npsparse._sparse.diagonals import Diagonals
from npsparse._sparse.elementwise import Elementwise
from npsparse._sparse.extrema import Extrema
from npsparse._sparse.inputs import Constructors
from npsparse._sparse.kinds import ArrayKind, MatrixKind
from npsparse._sparse.multiply import Multiply
from npsparse._sparse.notebook import NotebookView
from npsparse._sparse.products import Products
from npsparse._sparse.rank_one import RankOne
from npsparse._sparse.shapes import ANY_NDIM
from npsparse._sparse.storage import CLASSES, Sparse
from npsparse._sparse.tensors import TensorProducts

_ARGUMENTS = """

    `arg1` is a dense array, any npsparse or SciPy sparse matrix, a shape, or
    `(data, (row, col))`{more}. Invalid indices raise ValueError. Unless `copy`
    is true the arrays may be shared. Without `device`, the matrix is made where the arguments
    are, or on the current device.
    """


class Operations(
    Constructors,
    DenseForms,
    Products,
    Arithmetic,
    Multiply,
    Comparison,
    Elementwise,
    Extrema,
    Diagonals,
    RankOne,
    NotebookView,
):
    @property
    def T(self: Sparse) -> Sparse:
        """The transpose, which shares this matrix's memory."""
        return self.transpose()

    @property
    def mT(self: Sparse) -> Sparse:
        """The array with its last two axes swapped."""
        ndim = self.ndim
        if ndim < 2:
            raise ValueError(f"Array must be at least 2-dimensional, but it is {ndim}-D")
        return self.transpose((*range(ndim - 2), ndim - 1, ndim - 2))


class Csr(CompressedIndexing, Operations):
    _format = "csr"
    _allowed_ndim = (1, 2)


class Csc(CompressedIndexing, Operations):
    _format = "csc"
    _allowed_ndim = (2,)


class Coo(CooIndexing, TensorProducts, Operations):
    _format = "coo"
    _allowed_ndim = ANY_NDIM


class csr_array(ArrayKind, Csr, sparray):
    """A sparse array of one or two axes, stored by compressed rows on a device."""


class csc_array(ArrayKind, Csc, sparray):
    """A sparse array of two axes, stored by compressed columns on a device."""


class coo_array(ArrayKind, Coo, sparray):
    """A sparse array of any number of axes, stored as coordinates and values on a device."""


class csr_matrix(MatrixKind, Csr, spmatrix):
    """A sparse matrix stored by compressed rows on a device; `*` is the matrix product."""


class csc_matrix(MatrixKind, Csc, spmatrix):
    """A sparse matrix stored by compressed columns on a device; `*` is the matrix product."""


class coo_matrix(MatrixKind, Coo, spmatrix):
    """A sparse matrix stored as coordinates and values on a device; `*` is the matrix product."""

    def __getitem__(self, key: Any) -> NoReturn:
        raise TypeError("'coo_matrix' object is not subscriptable; use coo_array or tocsr()")

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise TypeError("'coo_matrix' object does not support item assignment; use coo_array")


# The operators that may make NumPy arrays. `@` makes them in `_matmul`, past its quick paths.
_OPERATORS = """__abs__ __add__ __eq__ __ge__ __getitem__ __gt__ __le__ __lt__ __mul__ __ne__
    __neg__ __pow__ __radd__ __rmul__ __round__ __rsub__ __setitem__ __sub__ __truediv__ _matmul"""


def _retry_operations(cls: type) -> None:
    """Any of them can be repeated, because one that fails leaves its operands as they were."""
    operators = _OPERATORS.split()
    for name, method in inspect.getmembers(cls, inspect.isfunction):
        if not name.startswith("_") or name in operators:
            setattr(cls, name, retried_with_empty_pool(method))


for _class in (csr_array, csc_array, coo_array, csr_matrix, csc_matrix, coo_matrix):
    CLASSES[_class._format, _class._is_array] = _class
    _retry_operations(_class)
    _more = "" if _class._format == "coo" else ", or `(data, indices, indptr)`"
    _class.__doc__ = (_class.__doc__ or "") + _ARGUMENTS.format(more=_more)
