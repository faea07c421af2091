"""Converting between PyTorch's tensors and our matrices and dense arrays."""

from typing import Any

import torch
from scipy.sparse import issparse

from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import Device
from npsparse._runtime.devices import device_of, find_device
from npsparse._runtime.dtypes import INT64, check_dtype
from npsparse._runtime.warn import warn
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import CLASSES, on_device
from npsparse.torch._memory import array_of, copy_to_torch, device_for, home_of, tensor_of

FORMATS = {torch.sparse_coo: "coo", torch.sparse_csr: "csr", torch.sparse_csc: "csc"}
_LAYOUTS = {format: layout for layout, format in FORMATS.items()}


def is_plain_sparse(tensor: torch.Tensor) -> bool:
    """Return whether a tensor has one of our formats, with no batch axes and no dense ones."""
    return tensor.layout in FORMATS and tensor.sparse_dim() == tensor.dim() > 0


def parts_of(tensor: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """Return the values and then the index arrays, in the order of our constructors."""
    tensor = tensor.detach()
    if tensor.layout == torch.sparse_coo:
        return tensor._values(), tensor._indices()
    if tensor.layout == torch.sparse_csr:
        return tensor.values(), tensor.col_indices(), tensor.crow_indices()
    return tensor.values(), tensor.row_indices(), tensor.ccol_indices()


def matrix_of(
    tensor: torch.Tensor, device: Device, as_array: bool, lasting: bool = False
) -> Sparse:
    format = FORMATS[tensor.layout]
    data, *indices = (array_of(part, device, lasting) for part in parts_of(tensor))
    parts = (data, tuple(indices[0])) if format == "coo" else (data, *indices)
    matrix = CLASSES[format, as_array](parts, tuple(tensor.shape), device=device.name)
    if format == "coo":
        matrix.has_canonical_format = tensor.is_coalesced()
    return matrix


def borrowed_matrix(tensor: torch.Tensor) -> Sparse:
    """Return an NPU tensor as a matrix on the same memory.

    Looking at its indices would cost a wait, so they are left to the kernels that read them.
    """
    device, format, shape = device_for(tensor), FORMATS[tensor.layout], tuple(tensor.shape)
    data, *indices = (array_of(part, device) for part in parts_of(tensor))
    check_dtype(data.dtype)
    blank = CLASSES[format, True]._blank_(device, shape, data)
    if format == "coo":
        return blank._new_coo_((tuple(indices[0]), data), shape, tensor.is_coalesced())
    minor, indptr = indices
    pointers = shape[format == "csc"] + 1
    if indptr.shape != (pointers,) or minor.shape != data.shape or minor.dtype != indptr.dtype:
        raise ValueError(
            f"{format} of shape {shape} needs {pointers} pointers and an index of their dtype for "
            f"each of the {len(data)} values; got {len(indptr)} of {indptr.dtype} and "
            f"{len(minor)} of {minor.dtype}"
        )
    return blank._new_compressed_(format, (indptr, minor, data), shape, None)


def from_torch(tensor: torch.Tensor, device: str | None = None) -> Any:
    """Return a COO, CSR or CSC tensor as the `_array` class of its format; a dense one as an array.

    A result on the tensor's own device shares its memory. It takes no part in autograd, and warns
    if that cuts a gradient. On an NPU each use is ordered with PyTorch's current stream, and
    invalid indices raise only when used.

    Parameters
    ----------
    tensor : torch.Tensor
        Sparse or dense, on the CPU or an NPU.
    device : str, optional
        Without it, an NPU tensor stays on its NPU and any other goes to the current device.

    Returns
    -------
    coo_array, csr_array, csc_array or dense array

    Raises
    ------
    ValueError
        If the tensor is batched, hybrid or blocked.

    Examples
    --------
    >>> import torch
    >>> import npsparse as sp
    >>> sp.torch.from_torch(torch.eye(3).to_sparse()).format
    'coo'
    """
    if not isinstance(tensor, torch.Tensor):
        raise TypeError(f"from_torch takes a torch.Tensor, got {type(tensor).__name__}")
    if tensor.requires_grad and torch.is_grad_enabled():
        warn(
            "from_torch cuts this tensor's gradient. Pass tensor.detach() if that is meant; "
            "npsparse.torch.spmm, sddmm and softmax keep gradients",
            UserWarning,
        )
    target = device_for(tensor) if device is None else find_device(device)
    if tensor.layout == torch.strided:
        return target.public(array_of(tensor, target, lasting=True))
    if not is_plain_sparse(tensor):
        raise ValueError(
            "from_torch takes dense tensors, and COO, CSR and CSC ones with no batch or dense "
            f"axes; got layout {tensor.layout} and shape {tuple(tensor.shape)}"
        )
    if tensor.device.type != "npu" or target is not device_for(tensor):
        return matrix_of(tensor, target, as_array=True, lasting=True)
    matrix = borrowed_matrix(tensor)
    if matrix.format != "coo":
        matrix._pattern_.expose(target)
    return matrix


def coo_tensor(matrix: Sparse, home: torch.device, coalesced: bool) -> torch.Tensor:
    device, (coords, data) = matrix._device_, matrix._entries_()
    indices = device.empty((len(coords), len(data)), INT64)
    for axis, coord in enumerate(coords):
        indices[axis] = coord
    return torch.sparse_coo_tensor(
        tensor_of(indices, device, home),
        tensor_of(data, device, home),
        matrix.shape,
        device=home,
        is_coalesced=coalesced,
        check_invariants=False,
    )


def compressed_tensor(matrix: Sparse, home: torch.device, shared: bool) -> torch.Tensor:
    """Return a canonical csr or csc matrix as a tensor; unless `shared`, with int64 indices."""
    device = matrix._device_
    if shared and device.is_host:
        matrix._pattern_.expose(device)
    parts = matrix._arrays_()
    if shared:
        indptr, indices, data = (tensor_of(part, device, home) for part in parts)
    else:
        # PyTorch's in-place operations resize these arrays, which it cannot do to lent memory.
        indptr, indices = (copy_to_torch(part, INT64, device, home) for part in parts[:2])
        data = copy_to_torch(parts[2], matrix.dtype, device, home)
    layout = _LAYOUTS[matrix.format]
    return torch.sparse_compressed_tensor(
        indptr, indices, data, matrix.shape, layout=layout, device=home, check_invariants=False
    )


def to_torch(x: Any) -> torch.Tensor:
    """Return a sparse matrix as a tensor of the same layout, or a dense array as a dense tensor.

    From `cpu` it shares the values, and the indices of csr and csc. PyTorch needs those sorted and
    without duplicates, so a matrix that is not is copied. Other formats become CSR. From an NPU
    it copies on the device, in order with PyTorch's current stream.

    Parameters
    ----------
    x : sparse or dense array
        On any device.

    Returns
    -------
    torch.Tensor
        On the same NPU if `torch_npu` is imported, and else on the CPU.

    Examples
    --------
    >>> import npsparse as sp
    >>> sp.torch.to_torch(sp.eye_array(3, format="coo")).layout
    torch.sparse_coo
    """
    device = device_of(x) or CPU
    home = home_of(device)
    if not issparse(x):
        return tensor_of(device.asarray(x), device, home)
    matrix = on_device(x, device)
    if matrix.format != "coo" and matrix.ndim == 2:
        matrix = matrix._canonical_()
        return compressed_tensor(matrix, home, shared=True)
    matrix = matrix.tocoo()
    return coo_tensor(matrix, home, matrix._is_canonical_())
