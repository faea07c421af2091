"""SciPy's npz files: saving them safely, and loading them without trusting them."""

import io
import math
import os
import struct
import tokenize
import zipfile
import zlib
from contextlib import nullcontext
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy
from scipy.sparse import issparse, sparray

from npsparse._builders.base import as_builder
from npsparse._files.atomic_write import File, atomic_write
from npsparse._runtime.arrays import index_array
from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import DType, Shape
from npsparse._runtime.dtypes import accumulator, as_dtype, is_half
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import CLASSES, SparseOperand, on_device
from npsparse._sparse.shapes import ANY_NDIM, check_shape

#: Names a 16-bit dtype whose values are stored as float32. SciPy ignores it.
_HALF_MEMBER = "_npsparse_dtype"
_HALVES = "float16", "bfloat16"
_INDEX_MEMBERS = {
    "csr": ("indices", "indptr"),
    "csc": ("indices", "indptr"),
    "bsr": ("indices", "indptr"),
    "dia": ("offsets",),
    "coo": ("row", "col"),
}
#: The most bytes that one stored byte can become, for the two methods that NumPy writes.
_EXPANSION = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: 1032}
_LONGEST_HEADER = 16_384
_LONGEST_DESCRIPTION = 1024
_PIECE = 1 << 18
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    struct.error,
    tokenize.TokenError,
    SyntaxError,
    RecursionError,
)


@retried_with_empty_pool
def _members_of(matrix: Any) -> dict[str, Any]:
    names: tuple[str, ...] = _INDEX_MEMBERS[matrix.format]
    if matrix.format in ("dia", "bsr"):
        host = as_builder(matrix, CPU)._checked_host_()
        return {name: getattr(host, name) for name in (*names, "data")}
    ours = matrix if isinstance(matrix, Sparse) else on_device(matrix, CPU)
    arrays, data = ours._host_arrays_(copy=False)
    if matrix.format != "coo":
        arrays = arrays[::-1]
    elif matrix.ndim != 2:
        names, arrays = ("coords",), [np.stack(arrays)]
    members = dict(zip(names, arrays, strict=True))
    return {**members, "data": data.astype(accumulator(data.dtype), copy=False)}


def save_npz(file: File, matrix: SparseOperand, compressed: bool = True) -> None:
    """Write a csr, csc, coo, dia or bsr matrix to a file that SciPy can also read.

    `file` is an open binary file, or a path, to which ".npz" is added if it lacks that. If saving
    to a path fails, a file that was there stays as it was. SciPy reads 16-bit floats as float32.
    """
    if not issparse(matrix):
        raise TypeError(f"save_npz takes a sparse matrix, got {type(matrix).__name__}")
    if matrix.format not in _INDEX_MEMBERS:
        raise NotImplementedError(f"the {matrix.format} format cannot be saved; use tocsr() first")
    members = _members_of(matrix)
    members.update(format=matrix.format.encode(), shape=matrix.shape)
    if isinstance(matrix, sparray):
        members["_is_array"] = True
    if is_half(matrix.dtype):
        members[_HALF_MEMBER] = matrix.dtype.name.encode()
    save = np.savez_compressed if compressed else np.savez
    if hasattr(file, "write"):
        save(file, **members)  # type: ignore[arg-type]
        return
    with atomic_write(os.fsdecode(file).removesuffix(".npz") + ".npz") as draft:
        save(draft, **members)


class _Declared(NamedTuple):
    shape: Shape
    dtype: DType
    is_fortran: bool
    header_size: int
    #: The first bytes of the member, which are all of a small one.
    head: bytes

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


class _Archive:
    """The arrays of an npz file, whose sizes can be checked before they are read."""

    def __init__(self, file: IO[bytes]) -> None:
        try:
            self._zip = zipfile.ZipFile(file)
        except NotImplementedError as error:
            raise zipfile.BadZipFile(error) from None
        self._length = file.seek(0, os.SEEK_END) or file.tell()
        self._names = set(self._zip.namelist())

    def __contains__(self, name: str) -> bool:
        return f"{name}.npy" in self._names

    def declared(self, name: str) -> _Declared:
        """Return what a member's header says, once that agrees with the bytes that it has."""
        if name not in self:
            raise ValueError(f"the file does not contain a sparse matrix: it has no {name!r}")
        info = self._zip.getinfo(f"{name}.npy")
        if info.compress_type not in _EXPANSION or info.flag_bits & 0x61:
            raise ValueError(f"{name!r} is encrypted, or compressed by a method that npz lacks")
        if not 0 <= info.header_offset < self._length:
            raise ValueError(f"{name!r} is declared to lie outside the file")
        with self._zip.open(info) as member:
            head = io.BytesIO(member.read(_LONGEST_HEADER))
        is_first = npy.read_magic(head) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, is_fortran, dtype = read_header(head)
        if dtype.subdtype:
            raise ValueError(f"{name!r} declares a dtype with axes of its own, {dtype}")
        if dtype.hasobject:
            raise ValueError(f"{name!r} holds pickled objects, which are never loaded")
        declared = _Declared(shape, dtype, is_fortran, head.tell(), head.getvalue())
        most = min(info.compress_size, self._length) * _EXPANSION[info.compress_type]
        sound = dtype.itemsize > 0 and min(shape, default=0) >= 0
        if not (sound and head.tell() + declared.nbytes == info.file_size <= most):
            raise ValueError(
                f"{name!r} declares shape {shape} of {dtype}, which its {info.compress_size:,} "
                "bytes in the file do not hold"
            )
        return declared

    def read(self, name: str, declared: _Declared) -> np.ndarray:
        if len(declared.head) == declared.header_size + declared.nbytes:
            return npy.read_array(io.BytesIO(declared.head), allow_pickle=False)
        array = np.empty(declared.shape, declared.dtype, "F" if declared.is_fortran else "C")
        content = array.reshape(-1, order="A").view(np.uint8).data
        with self._zip.open(f"{name}.npy") as member:
            member.read(declared.header_size)
            for start in range(0, len(content), _PIECE):
                piece = content[start : start + _PIECE]
                if member.readinto(piece) != len(piece):  # type: ignore[attr-defined]
                    raise EOFError(f"{name!r} ends early")
        return array

    def description(self, name: str) -> np.ndarray:
        """Return a member that must be tiny, such as the format or the shape."""
        declared = self.declared(name)
        if declared.nbytes > _LONGEST_DESCRIPTION:
            raise ValueError(f"{name!r} should be a few bytes, but declares {declared.nbytes:,}")
        return self.read(name, declared)

    def text(self, name: str) -> str:
        value = self.description(name).item()
        return value.decode("ascii") if isinstance(value, bytes) else str(value)


def _expected_shapes(format: str, shape: Shape, data: Shape) -> dict[str, Shape]:
    """Return the shape of each index array that goes with the matrix's and its data's."""
    two_axes_needed = format in ("csc", "dia", "bsr")
    if len(data) != {"dia": 2, "bsr": 3}.get(format, 1) or (two_axes_needed and len(shape) != 2):
        raise ValueError(f"a {format} matrix of shape {shape} cannot have data of shape {data}")
    if format == "bsr" and 0 in data[1:]:
        raise ValueError(f"blocks cannot be empty, but data has shape {data}")
    major = shape[format == "csc"] if len(shape) > 1 else 1
    lines = major // data[1] if format == "bsr" else major
    each = data[:1]
    lists = {"indices": each, "offsets": each, "row": each, "col": each}
    return {**lists, "coords": (len(shape), *each), "indptr": (lines + 1,)}


@retried_with_empty_pool
def _load(archive: _Archive, max_bytes: float | None) -> Sparse:
    format = archive.text("format")
    if format not in _INDEX_MEMBERS:
        error = NotImplementedError if format in ("lil", "dok") else ValueError
        raise error(f"Unknown format {format!r}: a file holds one of {', '.join(_INDEX_MEMBERS)}")
    lengths = archive.description("shape")
    if lengths.ndim != 1 or lengths.dtype.kind not in "iu" or not 0 <= int(lengths.max()) < 2**63:
        raise ValueError(f"the file's shape must be a list of lengths, got {lengths!r}")
    shape = check_shape(lengths.tolist(), ANY_NDIM)
    names = ("coords",) if format == "coo" and "coords" in archive else _INDEX_MEMBERS[format]

    declared = {name: archive.declared(name) for name in ("data", *names)}
    expected = _expected_shapes(format, shape, declared["data"].shape)
    for name in names:
        if declared[name].shape != expected[name]:
            raise ValueError(
                f"{name!r} declares shape {declared[name].shape}, but a {format} matrix of shape "
                f"{shape} with data of shape {declared['data'].shape} needs {expected[name]}"
            )
    total = sum(member.nbytes for member in declared.values())
    if max_bytes is not None and total > max_bytes:
        raise ValueError(
            f"the file's arrays take {total:,} bytes, past the limit of {max_bytes:,}; "
            "if you trust it, pass a larger max_bytes or None"
        )

    is_array = "_is_array" in archive and bool(archive.description("_is_array").item())
    half = archive.text(_HALF_MEMBER) if _HALF_MEMBER in archive else ""
    dtype = as_dtype(half) if half in _HALVES else None
    data, *arrays = map(archive.read, declared, declared.values())
    if format == "coo":
        arrays = [tuple(arrays[0] if names == ("coords",) else arrays)]  # type: ignore[list-item]
    elif format in ("dia", "bsr"):
        arrays = [index_array(array, CPU, name) for name, array in zip(names, arrays, strict=True)]
    matrix = CLASSES[format, is_array]((data, *arrays), shape=shape, dtype=dtype)
    if format in ("csr", "csc"):
        matrix._pattern_.exposed, matrix._pattern_.sortable = False, True
    return matrix


def load_npz(file: File, *, max_bytes: float | None = 2**34) -> Sparse:
    """Read what npsparse or SciPy saved, from a path or an open file, to the current device.

    Nothing is ever unpickled. ValueError is raised for a damaged file or an invalid structure, and,
    before they are inflated, for arrays whose sizes disagree or add up to more than `max_bytes`
    (16 GiB by default; None lifts the limit).
    """
    with nullcontext(file) if hasattr(file, "read") else open(os.fspath(file), "rb") as opened:
        try:
            return _load(_Archive(opened), max_bytes)  # type: ignore[arg-type]
        except _DAMAGE as error:
            raise ValueError(f"{file!r} is not an npz file, or is damaged: {error}") from error
