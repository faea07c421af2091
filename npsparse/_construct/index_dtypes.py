"""SciPy's two helpers for choosing and changing the dtype of index arrays."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from npsparse._runtime.arrays import is_dense
from npsparse._runtime.device import Array
from npsparse._runtime.dtypes import INT32, INT32_MAX


def get_index_dtype(
    arrays: Array | Iterable[ArrayLike] = (),
    maxval: float | None = None,
    check_contents: bool = False,
) -> type[np.int32] | type[np.int64]:
    """Return np.int32 if it holds `maxval` and every value of the arrays' dtypes, else np.int64.

    With `check_contents`, an integer array is judged by the values that it has.
    """
    if maxval is not None and np.int64(maxval) > INT32_MAX:
        return np.int64
    for given in (arrays,) if is_dense(arrays) else arrays:
        array = given if is_dense(given) else np.asarray(given)
        if not (np.can_cast(array.dtype, INT32) or (check_contents and _fits_int32(array))):
            return np.int64
    return np.int32


def _fits_int32(array: Array) -> bool:
    if array.size == 0:
        return True
    return (
        array.dtype.kind in "iu" and ~INT32_MAX <= int(array.min()) <= int(array.max()) <= INT32_MAX
    )


def safely_cast_index_arrays(
    A: Any, idx_dtype: type[np.integer] | np.dtype[np.integer] = np.int32, msg: str = ""
) -> Any:
    """Return A's index arrays as `idx_dtype`, or raise ValueError if a value would not fit.

    They are (indices, indptr) for csr, csc and bsr, the coordinates for coo, and the offsets for
    dia. Those that already have the dtype are not copied. `msg` ends the error's text.
    """
    limit = np.iinfo(idx_dtype).max

    def cast(name: str, array: Array, bound: int, step: int = 1) -> Array:
        if bound > limit and array.size and int(abs(array).max()) * step > limit:
            raise ValueError(f"{name} values too large for {msg or f'dtype {idx_dtype}'}")
        return array.astype(idx_dtype, copy=False)

    longest = max(A.shape)
    if A.format == "coo":
        return tuple(cast("coords", coord, longest) for coord in A.coords)
    if A.format == "dia":
        return cast("offsets", A.offsets, longest)
    if A.format not in ("csr", "csc", "bsr"):
        raise TypeError(f"Format {A.format} is not associated with index arrays; convert it first")
    height, width = A.blocksize if A.format == "bsr" else (1, 1)
    indptr = cast("indptr", A.indptr, int(A.indptr[-1]) * height, height)
    return cast("indices", A.indices, longest, width), indptr
