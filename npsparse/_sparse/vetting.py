"""Keeping a matrix of invalid structure away from libraries that it would crash."""

from __future__ import annotations

import sys
from types import FrameType
from typing import TYPE_CHECKING

from npsparse._runtime import host_memory

if TYPE_CHECKING:
    from npsparse._sparse.storage import Storage

# Their compiled code trusts the indices of whatever `issparse` accepts.
_TRUSTING_LIBRARIES = frozenset({"scipy", "sklearn", "pyamg"})
_RETRY_GLOBALS = vars(host_memory)


def _package_of(frame: FrameType | None) -> str:
    return str(frame and frame.f_globals.get("__name__")).partition(".")[0]


def _casts_for_another(frame: FrameType) -> bool:
    """Return whether SciPy reads the indices only to give them to a caller that gets no mirror.

    Its compiled matching is one, and takes csc for csr unless given the arrays that it reads.
    """
    is_cast = frame.f_code.co_name == "safely_cast_index_arrays"
    return is_cast and _package_of(frame.f_back) != "scipy"


def vet_for_libraries(matrix: Storage) -> bool:
    """Raise if `matrix` is invalid and the method that asks was called by a trusting library.

    Return whether that caller is SciPy, reading for itself.

    Users must be able to reach the arrays of an invalid matrix, to mend it. A library is checked
    only at its first touch since a user's: it may loop over rows, or be between two of its edits.
    The retry's wrapper and a subclass's own methods do not count as the caller.
    """
    frame = sys._getframe(1)
    while frame := frame.f_back:  # type: ignore[assignment]
        if frame.f_globals is _RETRY_GLOBALS:
            continue
        package = _package_of(frame)
        if package in _TRUSTING_LIBRARIES:
            if not matrix._vetted_:
                matrix._index_arrays_()
                matrix._vetted_ = True
            is_passed_on = matrix._format == "csc" and _casts_for_another(frame)
            return package == "scipy" and not is_passed_on
        # Reading a frame's locals is slow, so only a subclass's methods pay for it.
        may_be_own = type(matrix).__module__ != "npsparse" and "self" in frame.f_code.co_varnames
        if not (may_be_own and frame.f_locals.get("self") is matrix):
            if package == "npsparse":
                return False
            break
    if matrix._vetted_:
        matrix._vetted_ = False
    return False
