"""The products of two sparse tensors."""

import numpy as np
import torch

from npsparse._runtime.arrays import cast
from npsparse._runtime.dtypes import accumulator
from npsparse._sparse.base import Sparse
from npsparse.ops import spgemm
from npsparse.torch._conversion import (
    borrowed_matrix,
    compressed_tensor,
    coo_tensor,
    matrix_of,
)
from npsparse.torch._memory import device_for


def _borrowed_operand(tensor: torch.Tensor) -> Sparse:
    matrix = borrowed_matrix(tensor)
    if matrix.format == "coo" and tensor.is_coalesced() and matrix._suits_rows_():
        # Unlike `tocsr`, this does not wait to look for duplicates.
        return matrix._new_compressed_("csr", matrix._grouped_("csr"), matrix.shape, None)
    return matrix


def _operands(*tensors: torch.Tensor) -> list[Sparse]:
    if tensors[0].device.type == "npu":
        return [_borrowed_operand(tensor) for tensor in tensors]
    # The `_matrix` classes narrow PyTorch's 64-bit indices, which speeds the product up.
    return [matrix_of(tensor, device_for(tensor), as_array=False) for tensor in tensors]


def coo_product(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return coo_tensor(spgemm(*_operands(a, b)), a.device, coalesced=True)


def csr_product(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return compressed_tensor(spgemm(*_operands(a, b)), a.device, shared=False)


def _scaled(matrix: Sparse, factor: complex) -> Sparse:
    """Return `factor * matrix`, in the dtype in which its values are summed."""
    values = cast(matrix._device_, matrix._stored_data_(), accumulator(matrix.dtype))
    return matrix._view_(type(matrix), values if factor == 1 else values * factor)


def _union_sum(first: Sparse, second: Sparse) -> Sparse:
    """Return the sum with every entry of either, also those that cancel."""
    (coords, data), (more_coords, more_data) = first._entries_(), second._entries_()
    joined = tuple(np.concatenate(pair) for pair in zip(coords, more_coords, strict=True))
    return first._new_coo_((joined, np.concatenate([data, more_data])), first.shape).tocsr()


def csr_addmm(
    addend: torch.Tensor, a: torch.Tensor, b: torch.Tensor, beta: complex, alpha: complex
) -> torch.Tensor:
    if alpha == 1 and addend._nnz() == 0:
        return csr_product(a, b)
    base, left, right = _operands(addend, a, b)
    if beta == 0:  # its values are then ignored, NaN and infinity too
        base = base._view_(type(base), np.zeros_like(base._stored_data_()))
    total = _union_sum(_scaled(base, beta), _scaled(spgemm(left, right), alpha))
    return compressed_tensor(total._cast_(base.dtype), a.device, shared=False)
