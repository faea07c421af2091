"""What the matrices of all seven formats have in common."""

from typing import TYPE_CHECKING, Protocol, TypeAlias

import scipy.sparse
from numpy.typing import ArrayLike

from npsparse._runtime.device import DType, Shape


class SparseOperand(Protocol):
    """A sparse array or matrix of any format, ours or SciPy's."""

    @property
    def format(self) -> str: ...
    @property
    def shape(self) -> Shape: ...
    @property
    def ndim(self) -> int: ...
    @property
    def dtype(self) -> DType: ...


#: A sparse operand, a dense one or a scalar.
Operand: TypeAlias = SparseOperand | ArrayLike

if TYPE_CHECKING:
    from typing_extensions import TypeIs

    def issparse(x: object) -> TypeIs[SparseOperand]: ...
else:
    issparse = scipy.sparse.issparse
