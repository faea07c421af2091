"""bsr: a csr pattern whose entries are dense blocks."""

from typing import NoReturn, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from npsparse._builders.base import for_scipy, host_attribute
from npsparse._builders.packed import Packed, placeholder
from npsparse._primitives import structure
from npsparse._primitives.host import bsr_spmm, csr_to_bsr
from npsparse._primitives.structure import Compressed
from npsparse._runtime.arrays import cast, copy_of, index_array
from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import Array, Device, Shape
from npsparse._runtime.dtypes import INT32, INT64, index_dtype, is_half
from npsparse._runtime.versions import Self
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import AnyFormat, Operand, issparse
from npsparse._sparse.making import compressed_matrix, coo_of, outer
from npsparse._sparse.pattern import Ordering, Pattern, examine
from npsparse._sparse.products import in_common_dtype
from npsparse._sparse.shapes import ShapeLike
from npsparse._sparse.storage import scipy_shell


def _are_larger_tiles(blocksize: object, shape: Shape) -> TypeGuard[tuple[int, int]]:
    """Return whether blocks tile `shape`, and are not single entries, whose duplicates stay."""
    if type(blocksize) is not tuple or len(blocksize) != 2 or blocksize == (1, 1):
        return False
    pairs = zip(blocksize, shape, strict=True)
    return all(type(side) is int and 0 < side <= n and n % side == 0 for side, n in pairs)


class Bsr(Packed):
    _format = "bsr"
    _contents_names_ = ("data", "indices", "indptr")

    indices = host_attribute("indices", "The block column of each stored block.")
    indptr = host_attribute("indptr", "Where each block row starts in `indices`.")

    def __init__(
        self,
        arg1: object,
        shape: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        copy: bool = False,
        blocksize: tuple[int, int] | None = None,
        device: str | None = None,
        *,
        maxprint: int | None = None,
    ) -> None:
        self._build_(
            arg1, dtype, device, shape=shape, copy=copy, blocksize=blocksize, maxprint=maxprint
        )

    @classmethod
    def _of_blocks_(cls, device: Device, arrays: Compressed, shape: Shape) -> Self:
        """Return a builder of valid arrays on the device, which nobody else holds."""
        indptr, indices, data = arrays
        outline = scipy_shell(cls._scipy_class_, shape)
        outline.indptr = placeholder(np.int64(len(data)), indptr.shape)
        return cls._on_device_(outline, device, data=data, indices=indices, indptr=indptr)

    @classmethod
    def _of_rows_(cls, matrix: Sparse, blocksize: tuple[int, int] | None) -> Self:
        """Return a builder with the contents of a csr matrix."""
        device, shape = matrix._device_, matrix._shape
        if device.is_host and not is_half(matrix.dtype) and _are_larger_tiles(blocksize, shape):
            arrays = csr_to_bsr(matrix._arrays_(), shape[1], *blocksize)
            return cls._of_blocks_(device, arrays, shape)
        return cls._adopt_(Sparse.get(matrix).tobsr(blocksize=blocksize), device, matrix.dtype)

    @property
    def blocksize(self) -> tuple[int, int]:
        """The rows and columns of each block."""
        return self._scipy_.blocksize

    @property
    def has_sorted_indices(self) -> bool:
        """Whether no block row's indices ever decrease, whatever was assigned."""
        return self._checked_host_().has_sorted_indices

    @has_sorted_indices.setter
    def has_sorted_indices(self, claim: bool) -> None:
        self._host_.has_sorted_indices = claim

    @property
    def has_canonical_format(self) -> bool:
        """Whether every block row's indices increase, whatever was assigned."""
        return self._checked_host_().has_canonical_format

    @has_canonical_format.setter
    def has_canonical_format(self, claim: bool) -> None:
        self._host_.has_canonical_format = claim

    def _layout_note_(self) -> str:
        return " (blocksize={}x{})".format(*self.blocksize)

    def _check(self) -> None:
        host = self._scipy_
        sides = np.shape(host.data)[1:]
        if len(sides) != 2 or any(
            not n or total % n for total, n in zip(host.shape, sides, strict=True)
        ):
            raise ValueError(f"data must hold blocks that tile {host.shape}, got blocks of {sides}")
        rows, columns = host.shape[0] // sides[0], host.shape[1] // sides[1]
        indptr, indices = (index_array(getattr(host, n), CPU, n) for n in ("indptr", "indices"))
        arrays = Pattern(indptr, indices).with_data(
            CPU, np.asarray(host.data)[:, 0, 0], rows, columns
        )
        ordering = examine(CPU, arrays, columns)
        # SciPy remembers these, and would go on believing them after an edit.
        host.has_sorted_indices = ordering >= Ordering.SORTED
        host.has_canonical_format = ordering is Ordering.CANONICAL

    def _convert_(self, format: str, device: Device) -> Sparse:
        data, indices, indptr = self._arrays_(device, "indices", "indptr")
        (height, width), shape = self.blocksize, self._shape
        count = self.nnz // (height * width)
        index = index_dtype(max(*shape, self.nnz), indptr.dtype, indices.dtype)
        block_rows = structure.expand_indptr(device, cast(device, indptr, index), count)
        within = device.arange(0, height * width if count else 0, dtype=index)
        coords = (
            outer(device, np.add, block_rows * height, within // width),
            outer(device, np.add, cast(device, indices[:count], index) * width, within % width),
        )
        values = data[:count].reshape(-1)
        if format == "coo":
            return coo_of(self._class_for_("coo"), device, (coords, copy_of(device, values)), shape)
        arrays = coo_of(self._class_for_("coo"), device, (coords, values), shape)._grouped_("csr")
        return compressed_matrix(self._class_for_("csr"), device, arrays, shape, None).asformat(
            format
        )

    def _multiply_on_host_(self, x: Array, width: int, transposed: bool) -> Array | None:
        held, (rows, columns) = self._resident_ or vars(self._scipy_), self._scipy_.shape
        data, indices, indptr = held["data"], held["indices"], held["indptr"]
        are_arrays = type(data) is type(indices) is type(indptr) is np.ndarray
        if not (are_arrays and data.ndim == 3 and indices.ndim == indptr.ndim == 1):
            return None
        count, tall, wide = data.shape
        is_tiled = tall and wide and (len(indptr) - 1) * tall == rows and columns % wide == 0
        if not (
            is_tiled and len(indices) == count and indices.dtype == indptr.dtype in (INT32, INT64)
        ):
            return None
        if x.dtype != data.dtype:
            data, x = in_common_dtype(self._device_, data, x)
        return bsr_spmm((indptr, indices, data), columns // wide, x, width, transposed)

    def _reformat_(self, name: str, other: Operand, result: Sparse) -> AnyFormat:
        if not issparse(other) or result.ndim != 2 or other.ndim != 2:
            return result
        if name == "__matmul__":
            width = getattr(other, "blocksize", (1, 1))[1]
            return result.tobsr((self.blocksize[0], width))
        if name in ("__add__", "__sub__", "multiply"):
            blocksize = self.blocksize if result.shape == self._shape else None
            return self._of_rows_(result.tocsr(), blocksize)
        return result

    def setdiag(self, values: ArrayLike, k: int = 0) -> None:
        """Set the elements (i, i + k) to a scalar, or as many of them as `values` has."""
        edited = self.tocoo()
        edited.setdiag(for_scipy(values), k)
        self._scipy_ = edited.tobsr(self.blocksize)._host_
        self._resident_, self._landed_ = {}, None

    def __getitem__(self, key: object) -> NoReturn:
        raise NotImplementedError("bsr cannot be indexed; use tocsr()")

    def __setitem__(self, key: object, value: Operand) -> NoReturn:
        raise NotImplementedError("bsr does not support item assignment; use tocsr() or tolil()")
