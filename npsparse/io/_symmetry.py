"""What each symmetry says about the triangle that a file leaves out."""

from typing import Any

import numpy as np

#: The relative difference that is put down to rounding, not to a wrong symmetry.
ROUNDING = 1e-6


def mirrored(values: Any, symmetry: str) -> Any:
    """Return what stands opposite `values`, across the diagonal."""
    if symmetry == "skew-symmetric":
        return -values
    return values.conj() if symmetry == "hermitian" else values


def _first(values: np.ndarray, wrong: np.ndarray, cause: str) -> tuple[int, str] | None:
    if not wrong.any():
        return None
    position = int(wrong.argmax())
    return position, f"{cause}, but this entry is {values[position]}"


def unmirrored(values: np.ndarray, paired: np.ndarray, symmetry: str) -> tuple[int, str] | None:
    """Return the position of a paired value whose mirror its dtype lacks, and why; or None."""
    if symmetry != "skew-symmetric" or values.dtype.kind not in "iu":
        return None
    wrong = values != 0 if values.dtype.kind == "u" else values == np.iinfo(np.int64).min
    cause = f"a skew-symmetric matrix needs each value's negative in {values.dtype}"
    return _first(values, wrong & paired, cause)


def misfit(values: np.ndarray, on_diagonal: np.ndarray, symmetry: str) -> tuple[int, str] | None:
    """Return the position of a value that `symmetry` does not allow, and why; or None."""
    if symmetry == "hermitian" and values.dtype.kind == "c":
        wrong = on_diagonal & (abs(values.imag) > ROUNDING * abs(values.real))
        return _first(values, wrong, "a hermitian matrix has a real diagonal")
    if symmetry != "skew-symmetric":
        return None
    wrong = on_diagonal & (values != 0)
    found = _first(values, wrong, "a skew-symmetric matrix has a zero diagonal")
    return found or unmirrored(values, ~on_diagonal, symmetry)


def triangle(n: int, symmetry: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and columns that an array file lists, in its order."""
    columns, rows = np.triu_indices(n, int(symmetry == "skew-symmetric"))
    return rows, columns
