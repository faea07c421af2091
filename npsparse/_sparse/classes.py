"""The six public classes, put together from a kind, a format and SciPy's marker class."""

from typing import NoReturn

from npsparse._runtime.versions import SciPyArray, SciPyMatrix
from npsparse._sparse.compressed import CompressedFormat
from npsparse._sparse.coo import CooFormat
from npsparse._sparse.formats import CLASSES, Operand
from npsparse._sparse.kinds import ArrayKind, MatrixKind
from npsparse._sparse.shapes import ANY_NDIM


class csr_array(ArrayKind, CompressedFormat, SciPyArray):
    """A sparse array of one or two axes, stored by compressed rows on a device."""

    _format, _allowed_ndim_ = "csr", (1, 2)


class csc_array(ArrayKind, CompressedFormat, SciPyArray):
    """A sparse array of two axes, stored by compressed columns on a device."""

    _format, _allowed_ndim_ = "csc", (2,)


class coo_array(ArrayKind, CooFormat, SciPyArray):
    """A sparse array of any number of axes, stored as coordinates and values on a device."""

    _allowed_ndim_ = ANY_NDIM


class csr_matrix(MatrixKind, CompressedFormat, SciPyMatrix):
    """A sparse matrix stored by compressed rows on a device; `*` is the matrix product."""

    _format = "csr"


class csc_matrix(MatrixKind, CompressedFormat, SciPyMatrix):
    """A sparse matrix stored by compressed columns on a device; `*` is the matrix product."""

    _format = "csc"


class coo_matrix(MatrixKind, CooFormat, SciPyMatrix):
    """A sparse matrix stored as coordinates and values on a device; `*` is the matrix product."""

    def __getitem__(self, key: object) -> NoReturn:
        raise TypeError("'coo_matrix' object is not subscriptable; use coo_array or tocsr()")

    def __setitem__(self, key: object, value: Operand) -> NoReturn:
        raise TypeError("'coo_matrix' object does not support item assignment; use coo_array")


for _class in (csr_array, csc_array, coo_array, csr_matrix, csc_matrix, coo_matrix):
    CLASSES[_class._format, _class._is_array_] = _class
