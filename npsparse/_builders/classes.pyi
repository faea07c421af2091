# What each builder's operations return, for type checkers. The methods taken from SciPy are Any.
# mypy: disable-error-code="override, misc, assignment, overload-overlap"

from typing import Any, Generic, TypeVar, overload

import scipy.sparse
from numpy.typing import ArrayLike
from typing_extensions import Self

from npsparse._builders.bsr import Bsr
from npsparse._builders.dia import Dia
from npsparse._builders.editable import Dok, Lil
from npsparse._runtime.device import Dense
from npsparse._sparse.classes import ArrayConversions, MatrixConversions, csr_array, csr_matrix
from npsparse._sparse.formats import SparseOperand

_Product = TypeVar("_Product")

class _Results(Generic[_Product]):
    @property
    def T(self) -> Self: ...
    @overload
    def __matmul__(self, other: SparseOperand) -> _Product: ...
    @overload
    def __matmul__(self, other: ArrayLike) -> Dense: ...

class lil_array(ArrayConversions, _Results[csr_array], Lil):
    def get(self, copy: bool = ...) -> scipy.sparse.lil_array: ...

class dok_array(ArrayConversions, _Results[csr_array], Dok):
    @overload
    def get(self, *, copy: bool = ...) -> scipy.sparse.dok_array: ...
    @overload
    def get(self, key: int | tuple[int, ...], default: object = ...) -> Any: ...

class dia_array(ArrayConversions, _Results[dia_array | csr_array], Dia):
    def get(self, copy: bool = ...) -> scipy.sparse.dia_array: ...

class bsr_array(ArrayConversions, _Results[bsr_array], Bsr):
    def get(self, copy: bool = ...) -> scipy.sparse.bsr_array: ...

class lil_matrix(MatrixConversions, _Results[csr_matrix], Lil):
    def get(self, copy: bool = ...) -> scipy.sparse.lil_matrix: ...

class dok_matrix(MatrixConversions, _Results[csr_matrix], Dok):
    @overload
    def get(self, *, copy: bool = ...) -> scipy.sparse.dok_matrix: ...
    @overload
    def get(self, key: int | tuple[int, ...], default: object = ...) -> Any: ...

class dia_matrix(MatrixConversions, _Results[dia_matrix | csr_matrix], Dia):
    def get(self, copy: bool = ...) -> scipy.sparse.dia_matrix: ...

class bsr_matrix(MatrixConversions, _Results[bsr_matrix], Bsr):
    def get(self, copy: bool = ...) -> scipy.sparse.bsr_matrix: ...
