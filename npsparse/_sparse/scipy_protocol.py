"""Everything that rests on SciPy's internals or on its version."""

import sys
from typing import Any

import numpy as np
import scipy.sparse
from scipy._lib._sparse import SparseABC

from npsparse._runtime import host_memory

# SciPy 1.17 casts a sum along an axis to `dtype`; later ones cast the terms, as NumPy does.
SUM_CASTS_TERMS = np.lib.NumpyVersion(scipy.__version__) >= "1.18.0rc1"
# After 1.17, norms of real values are double, but for the Frobenius and the spectral one.
NORMS_IN_DOUBLE = np.lib.NumpyVersion(scipy.__version__) >= "1.18.0rc1"

# Their compiled code trusts the indices of whatever `issparse` accepts.
_TRUSTING_LIBRARIES = frozenset({"scipy", "sklearn", "pyamg"})


@SparseABC.register
class SciPyProtocol:
    """The private names that SciPy and its dependants use on whatever `issparse` accepts."""

    __slots__ = ()
    _shape: tuple[int, ...]
    _vetted: bool

    def _vet_for_libraries(self: Any) -> None:
        """Raise if the calling method's caller is a library that invalid structure would crash.

        Users must be able to reach the arrays of an invalid matrix, to mend it. A library is
        checked only at its first touch since a user's: it may loop over rows, or be between
        two edits of its own.
        """
        caller = sys._getframe(1).f_back
        if caller and caller.f_globals is vars(host_memory):
            caller = caller.f_back  # past the wrapper that retries the method
        library = caller and str(caller.f_globals.get("__name__")).partition(".")[0]
        if library not in _TRUSTING_LIBRARIES:
            if library != "npsparse":
                self._vetted = False
        elif not getattr(self, "_vetted", False):
            self._index_arrays()
            self._vetted = True

    @property
    def _shape_as_2d(self) -> tuple[int, ...]:
        return (1, *self._shape) if len(self._shape) == 1 else self._shape

    @property
    def _csr_container(self: Any) -> type:
        return self._class_for("csr")

    @property
    def _csc_container(self: Any) -> type:
        return self._class_for("csc")

    def _swap(self: Any, pair: Any) -> Any:
        """Turn (row, column) into (major, minor), or back."""
        return (pair[1], pair[0]) if self.format == "csc" else pair

    def _asfptype(self: Any) -> Any:
        for dtype in (np.float32, np.float64, np.complex64, np.complex128):
            if np.can_cast(self.dtype, dtype):
                return self.astype(dtype, copy=False)
        raise TypeError(f"cannot upcast [{self.dtype.name}] to a floating point format")

    def _deduped_data(self: Any) -> Any:
        self.sum_duplicates()
        return self.data

    def _get_index_dtype(
        self: Any, arrays: Any = (), maxval: int | None = None, check_contents: bool = False
    ) -> Any:
        return scipy.sparse.get_index_dtype(arrays, maxval, check_contents and not self._is_array)
