"""`mmwrite`."""

import bz2
import gzip
import io
import operator
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from scipy.sparse import issparse

from npsparse._files.atomic_write import File, atomic_write
from npsparse._runtime.device import DType
from npsparse._runtime.devices import asnumpy
from npsparse._runtime.dtypes import FLOAT64, check_dtype
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse.classes import coo_array
from npsparse._sparse.formats import Operand
from npsparse.io._header import FIELDS, SYMMETRIES, Header
from npsparse.io._native import format_entries
from npsparse.io._symmetry import ROUNDING, mirrored, misfit, triangle

_BLOCK_ENTRIES = 1 << 17
# As in SciPy, "AUTO" looks for a symmetry only in matrices with fewer rows than this.
_AUTO_LIMIT = 100


def _field_for(dtype: DType) -> str:
    # Few readers know the unsigned field, so as in SciPy it is kept for what int32 cannot hold.
    if dtype.kind == "u" and dtype.itemsize >= 4:
        return "unsigned-integer"
    return "integer" if dtype.kind in "biu" else "complex" if dtype.kind == "c" else "real"


def _in_field(values: np.ndarray, field: str) -> np.ndarray:
    """Return the values in a dtype that the formatter takes, or raise if the field would lose."""
    dtype = FIELDS[field]
    if field == "pattern":
        return np.ones(values.shape)
    if values.dtype.kind == "c" != dtype.kind:
        if values.imag.any():
            raise ValueError(f"field={field!r} would drop imaginary parts; write a.real to do that")
        values = values.real
    if dtype.kind in "fc":
        return values.astype(np.result_type(dtype, values.dtype), copy=False)
    with np.errstate(invalid="ignore"):
        whole = values.astype(dtype, copy=False)
    if whole is not values and (whole != values).any():
        raise ValueError(
            f"field={field!r} cannot hold the value {values[whole != values][0]}; "
            "convert the matrix first, or leave `field` out"
        )
    return whole


@retried_with_empty_pool
def _on_host(a: Any, field: str | None) -> tuple[Any, str]:
    """Return a NumPy array or a `coo_array` on cpu, with values that fit its field, and that."""
    if issparse(a):
        a = coo_array(a, device="cpu")
        # Repeated True entries stand for True, and would be read back as 2.
        a = a._canonical_() if a.dtype == bool else a
    elif isinstance(a, (list, tuple)) or hasattr(a, "__array__"):
        a = np.asarray(asnumpy(a))
        check_dtype(a.dtype)
        field = None if field == "pattern" else field
    else:
        raise ValueError(f"unknown matrix type: {type(a).__name__}; expected sparse or an array")
    if a.ndim != 2:
        raise ValueError(f"a Matrix Market file holds two axes, got shape {a.shape}")
    if field is None:
        field = _field_for(a.dtype)
    elif field not in FIELDS:
        raise ValueError(f"Invalid field {field!r}; expected {' or '.join(FIELDS)}")
    if not issparse(a):
        return _in_field(a, field), field
    coords, values = a._entries_()
    return a._new_coo_((coords, _in_field(values, field)), a.shape), field


@retried_with_empty_pool
def _lower_triangle(a: Any, symmetry: str) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    if not issparse(a):
        coords = triangle(len(a), symmetry)
        return coords, a[coords]
    (rows, columns), values = a._entries_()
    kept = rows >= columns
    return (rows[kept], columns[kept]), values[kept]


def _misfit(a: Any, symmetry: str) -> str | None:
    if issparse(a):
        (rows, columns), values = a._entries_()
        found = misfit(values, rows == columns, symmetry)
    else:
        found = misfit(a.ravel(), np.eye(len(a), dtype=bool).ravel(), symmetry)
    return None if found is None else found[1]


def _find_symmetry(a: Any) -> str:
    if a.shape[0] == a.shape[1]:
        for symmetry in SYMMETRIES[1:]:
            if (a != mirrored(a.T, symmetry)).sum() == 0 and not _misfit(a, symmetry):
                return symmetry
    return "general"


def _check_symmetry(a: Any, symmetry: str) -> None:
    """Raise unless the upper triangle is empty or, but for rounding, the lower one's mirror."""
    if a.shape[0] != a.shape[1]:
        raise ValueError(f"a {symmetry} matrix must be square, got shape {a.shape}")
    if cause := _misfit(a, symmetry):
        raise ValueError(cause)
    a = a if issparse(a) else coo_array(a, device="cpu")
    (rows, columns), values = a._entries_()
    if not values[rows < columns].any():
        return
    a = a._cast_(np.result_type(a.dtype, FLOAT64))
    scale = abs(a.data[np.isfinite(values)]).max(initial=0)
    with np.errstate(invalid="ignore", over="ignore"):
        differs = abs((a - mirrored(a.T, symmetry)).data) > ROUNDING * scale
    if differs.any():
        raise ValueError(
            f"the matrix is not {symmetry}, so its upper triangle would be lost; "
            "use symmetry='general', or pass only the lower triangle"
        )


@retried_with_empty_pool
def _choose_symmetry(a: Any, asked: str | None) -> str:
    if asked == "AUTO" and max(a.shape) >= _AUTO_LIMIT:
        return "general"
    if asked in ("AUTO", None):
        return _find_symmetry(a)
    symmetry = str(asked).lower()
    if symmetry not in SYMMETRIES:
        raise ValueError(f"Invalid symmetry {asked!r}; expected {' or '.join(SYMMETRIES)}")
    if symmetry != "general":
        _check_symmetry(a, symmetry)
    return symmetry


@contextmanager
def _open_target(target: File) -> Iterator[Any]:
    if not isinstance(target, (str, bytes, os.PathLike)):
        if isinstance(target, io.TextIOBase) or not hasattr(target, "write"):
            raise TypeError(f"target must be a path or a file open in binary mode, got {target!r}")
        yield target
        return
    path = os.fsdecode(target)
    if not path.endswith((".mtx", ".gz", ".bz2")):
        path += ".mtx"
    with ExitStack() as stack:
        file: Any = stack.enter_context(atomic_write(path))
        if path.endswith(".gz"):
            file = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        elif path.endswith(".bz2"):
            file = stack.enter_context(bz2.BZ2File(file, "wb"))
        yield file


def _write_all(file: Any, data: bytes | memoryview) -> None:
    """Write all of `data`, of which an unbuffered file may take only a part at a time."""
    taken = file.write(bytes(data))
    while isinstance(file, io.RawIOBase) and taken != len(data):
        if not taken:
            raise BlockingIOError("the target takes no more bytes; open it in blocking mode")
        data = data[taken:]
        taken = file.write(data)


def mmwrite(
    target: File,
    a: Operand,
    comment: str | None = None,
    field: str | None = None,
    precision: int | None = None,
    symmetry: str | None = "AUTO",
) -> None:
    """Write a sparse matrix in Matrix Market's coordinate format, or a dense one as an array."""
    digits = 0 if precision is None or precision < 0 else max(operator.index(precision), 1)
    given, (a, field) = a, _on_host(a, field)
    # As in SciPy, a pattern is found symmetric only if the values that it leaves out are, too.
    searches_pattern = field == "pattern" and symmetry in ("AUTO", None)
    if searches_pattern and _choose_symmetry(_on_host(given, None)[0], symmetry) == "general":
        symmetry = "general"
    symmetry = _choose_symmetry(a, symmetry)
    if symmetry != "general":
        coords, values = _lower_triangle(a, symmetry)
    else:
        coords, values = a._entries_() if issparse(a) else ((), a.ravel("F"))
    format = "coordinate" if issparse(a) else "array"
    header = Header(a.shape, len(values), format, field, symmetry).to_bytes(comment or "")

    with _open_target(target) as file:
        _write_all(file, header)
        for start in range(0, len(values), _BLOCK_ENTRIES):
            block = slice(start, start + _BLOCK_ENTRIES)
            numbers = values[block, None].copy().view(values.real.dtype)
            places = np.empty((len(numbers), 0), np.int64)
            if format == "coordinate":
                places = np.stack([coord[block] for coord in coords], axis=1, dtype=np.int64)
            numbers = numbers[:, :0] if field == "pattern" else numbers
            _write_all(file, format_entries(places, numbers, digits))
