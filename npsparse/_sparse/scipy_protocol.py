"""The private names that SciPy expects of a sparse operand."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse._sputils import get_index_dtype

from npsparse._runtime.device import Dense, Scalar
from npsparse._runtime.versions import Self
from npsparse._sparse.formats import CLASSES, AnyFormat, SparseOperand

_T = TypeVar("_T")


class SciPyProtocol(AnyFormat):
    """The private names that SciPy and its dependants use on whatever `issparse` accepts."""

    @property
    def _shape_as_2d(self) -> tuple[int, ...]:
        return (1, *self._shape) if len(self._shape) == 1 else self._shape

    @property
    def _csr_container(self) -> type:
        return self._class_for_("csr")

    @property
    def _csc_container(self) -> type:
        return self._class_for_("csc")

    def _swap(self, pair: Sequence[_T]) -> tuple[_T, ...]:
        """Turn (row, column) into (major, minor), or back."""
        return (pair[1], pair[0]) if self._format == "csc" else tuple(pair)

    def _asfptype(self) -> Self:
        for dtype in (np.float32, np.float64, np.complex64, np.complex128):
            if np.can_cast(self.dtype, dtype):
                return self.astype(dtype, copy=False)
        raise TypeError(f"cannot upcast [{self.dtype.name}] to a floating point format")

    def _getnnz(self, axis: int | None = None) -> Dense | int:
        return self.nnz if axis is None else CLASSES[self._format, False](self).getnnz(axis)

    # SciPy hands these operations to its right operand.
    def _add_sparse(self: Any, other: SparseOperand) -> AnyFormat:
        return self + other

    def _mul_scalar(self, scalar: Scalar) -> AnyFormat:
        return self * scalar

    def _matmul_sparse(self, other: SparseOperand) -> AnyFormat:
        return self @ other

    def _deduped_data(self: Any) -> Dense:
        self.sum_duplicates()
        return self.data

    def _get_index_dtype(
        self,
        arrays: Iterable[ArrayLike] = (),
        maxval: int | None = None,
        check_contents: bool = False,
    ) -> type[np.integer]:
        return get_index_dtype(arrays, maxval, check_contents and not self._is_array_)
