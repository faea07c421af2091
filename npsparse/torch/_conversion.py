"""Converting between PyTorch's tensors and our matrices and dense arrays."""

from typing import Any

import torch
from scipy.sparse import issparse

from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import Device
from npsparse._runtime.devices import device_of, find_device
from npsparse._runtime.dtypes import INT64
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import CLASSES, on_device
from npsparse.torch._memory import array_of, device_for, home_of, tensor_of

FORMATS = {torch.sparse_coo: "coo", torch.sparse_csr: "csr", torch.sparse_csc: "csc"}
_LAYOUTS = {format: layout for layout, format in FORMATS.items()}


def is_plain_sparse(tensor: torch.Tensor) -> bool:
    """Return whether a tensor has one of our formats, with no batch axes and no dense ones."""
    return tensor.layout in FORMATS and tensor.sparse_dim() == tensor.dim() > 0


def matrix_of(tensor: torch.Tensor, device: Device, as_array: bool) -> Sparse:
    format = FORMATS[tensor.layout]
    tensor = tensor.detach()
    parts: tuple[Any, ...]
    if format == "coo":
        parts = array_of(tensor._values(), device), tuple(array_of(tensor._indices(), device))
    else:
        if format == "csr":
            indices, indptr = tensor.col_indices(), tensor.crow_indices()
        else:
            indices, indptr = tensor.row_indices(), tensor.ccol_indices()
        parts = tuple(array_of(part, device) for part in (tensor.values(), indices, indptr))
    matrix = CLASSES[format, as_array](parts, tuple(tensor.shape), device=device.name)
    if format == "coo":
        matrix.has_canonical_format = tensor.is_coalesced()
    return matrix


def from_torch(tensor: torch.Tensor, device: str | None = None) -> Any:
    """Return a COO, CSR or CSC tensor as the `_array` class of its format; a dense one as an array.

    Without `device`, an NPU tensor stays on its NPU and any other goes to the current device. A CPU
    tensor shares its memory with a result on `cpu`. The result takes no part in autograd.
    """
    if not isinstance(tensor, torch.Tensor):
        raise TypeError(f"from_torch takes a torch.Tensor, got {type(tensor).__name__}")
    target = device_for(tensor) if device is None else find_device(device)
    if tensor.layout == torch.strided:
        return target.public(array_of(tensor, target))
    if not is_plain_sparse(tensor):
        raise ValueError(
            "from_torch takes dense tensors, and COO, CSR and CSC ones with no batch or dense "
            f"axes; got layout {tensor.layout} and shape {tuple(tensor.shape)}"
        )
    return matrix_of(tensor, target, as_array=True)


def coo_tensor(matrix: Sparse, home: torch.device, coalesced: bool) -> torch.Tensor:
    device, (coords, data) = matrix._device, matrix._entries()
    indices = device.empty((len(coords), len(data)), INT64)
    for axis, coord in enumerate(coords):
        indices[axis] = coord
    return torch.sparse_coo_tensor(
        tensor_of(indices, device, home),
        tensor_of(data, device, home),
        matrix.shape,
        is_coalesced=coalesced,
        check_invariants=False,
    )


def compressed_tensor(matrix: Sparse, home: torch.device, shared: bool) -> torch.Tensor:
    """Return a canonical csr or csc matrix as a tensor; unless `shared`, with int64 indices."""
    device = matrix._device
    if shared and device.is_host:
        matrix._pattern.expose(device)
    indptr, indices, data = (tensor_of(part, device, home) for part in matrix._arrays())
    if not shared:
        # PyTorch's in-place operations resize these arrays, which it cannot do to lent memory.
        indptr, indices = (part.to(torch.int64, copy=True) for part in (indptr, indices))
        data = data.clone()
    return torch.sparse_compressed_tensor(
        indptr, indices, data, matrix.shape, layout=_LAYOUTS[matrix.format], check_invariants=False
    )


def to_torch(x: Any) -> torch.Tensor:
    """Return a sparse matrix as a tensor of the same layout, or a dense array as a dense tensor.

    From `cpu` it shares the values, and the indices of csr and csc. PyTorch needs those sorted and
    without duplicates, so a matrix that is not is copied. Other formats become CSR.
    """
    device = device_of(x) or CPU
    home = home_of(device)
    if not issparse(x):
        return tensor_of(device.asarray(x), device, home)
    matrix = on_device(x, device)
    if matrix.format != "coo" and matrix.ndim == 2:
        matrix = matrix._canonical()
        return compressed_tensor(matrix, home, shared=True)
    matrix = matrix.tocoo()
    return coo_tensor(matrix, home, matrix._is_canonical())
