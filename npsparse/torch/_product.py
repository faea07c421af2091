"""Our product of two sparse matrices, installed in PyTorch's dispatcher."""

import threading
import warnings
from collections.abc import Callable
from typing import Any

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
    is_plain_sparse,
    matrix_of,
)
from npsparse.torch._memory import device_for

_DTYPES = (
    torch.float16,
    torch.bfloat16,
    torch.float32,
    torch.float64,
    torch.complex64,
    torch.complex128,
)
_NPU = "PrivateUse1"

_libraries: dict[str, torch.library.Library] = {}
_changing = threading.Lock()


class _NotOurs(Exception):
    """The call is for the kernel that was there before, to compute or to refuse."""


def _check(layout: torch.layout, a: torch.Tensor, b: torch.Tensor, *addend: torch.Tensor) -> None:
    tensors = a, b, *addend
    if any(t.layout != layout or t.dim() != 2 or not is_plain_sparse(t) for t in tensors):
        found = ", ".join(f"{t.layout} of shape {tuple(t.shape)}" for t in tensors)
        raise _NotOurs(f"expected matrices of layout {layout}, got {found}")
    if any(t.device != a.device for t in tensors):
        raise _NotOurs(f"expected tensors on one device, got {[str(t.device) for t in tensors]}")
    if a.dtype not in _DTYPES or any(t.dtype != a.dtype for t in tensors):
        raise _NotOurs(f"expected one dtype among {_DTYPES}, got {[t.dtype for t in tensors]}")
    if a.shape[1] != b.shape[0]:
        raise _NotOurs(
            "mat1 and mat2 shapes cannot be multiplied "
            f"({a.shape[0]}x{a.shape[1]} and {b.shape[0]}x{b.shape[1]})"
        )
    if any(t.shape != (a.shape[0], b.shape[1]) for t in addend):
        raise _NotOurs(f"input of shape {tuple(addend[0].shape)} does not match the product")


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


def _coo_product(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    _check(torch.sparse_coo, a, b)
    return coo_tensor(spgemm(*_operands(a, b)), a.device, coalesced=True)


def _mm(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    _check(torch.sparse_csr, a, b)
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


def _addmm(
    addend: torch.Tensor, a: torch.Tensor, b: torch.Tensor, *, beta: complex = 1, alpha: complex = 1
) -> torch.Tensor:
    _check(torch.sparse_csr, a, b, addend)
    if not a.is_complex() and (isinstance(alpha, complex) or isinstance(beta, complex)):
        raise _NotOurs(f"alpha and beta must be real for {a.dtype}, got {alpha} and {beta}")
    if alpha == 1 and addend._nnz() == 0:
        return _mm(a, b)
    base, left, right = _operands(addend, a, b)
    if beta == 0:  # its values are then ignored, NaN and infinity too
        base = base._view_(type(base), np.zeros_like(base._stored_data_()))
    total = _union_sum(_scaled(base, beta), _scaled(spgemm(left, right), alpha))
    return compressed_tensor(total._cast_(base.dtype), a.device, shared=False)


def _earlier_kernel(operator: str, key: str) -> Callable[..., torch.Tensor] | None:
    """Return what now serves an operator, as a function of the dispatch keys and the arguments."""
    if hasattr(torch.library, "get_kernel"):
        try:
            return torch.library.get_kernel(f"aten::{operator}", key).call_boxed
        except RuntimeError:
            return None
    # Before PyTorch 2.9 a kernel cannot be fetched. These two are all that a valid call can need.
    if operator == "_sparse_addmm":
        return lambda keys, *tensors, **scalars: torch.addmm(*tensors, **scalars)
    if key == "SparseCsrCPU":
        # PyTorch registers the same function for tensors without data.
        same = torch.DispatchKeySet(torch.DispatchKey.SparseCsrMeta)
        overload = getattr(torch.ops.aten, operator).default
        return lambda keys, *tensors, **scalars: overload.redispatch(same, *tensors, **scalars)
    return None


def _kernel(ours: Callable[..., torch.Tensor], operator: str, key: str) -> Callable[..., Any]:
    earlier = _earlier_kernel(operator, key)

    def kernel(keys: Any, *tensors: torch.Tensor, **scalars: complex) -> Any:
        try:
            return ours(*tensors, **scalars)
        except ValueError as error:
            raise RuntimeError(f"invalid sparse tensor: {error}") from error
        except _NotOurs as reason:
            if earlier is None:
                raise RuntimeError(f"{operator}: {reason}") from None
        return earlier(keys, *tensors, **scalars)

    return kernel


def _install(backend: str) -> torch.library.Library:
    coo, csr = f"Sparse{backend}", f"SparseCsr{backend}"
    kernels: list[tuple[Callable[..., torch.Tensor], str, str]] = [
        (_coo_product, "_sparse_sparse_matmul", coo),
        (_mm, "mm", csr),
        (_addmm, "addmm", csr),
    ]
    if backend == _NPU:
        # cann_ops_sparse registers these, and the first would keep `torch.sparse.mm` from ours.
        kernels += [(_addmm, "_sparse_addmm", csr), (_mm, "_sparse_sparse_matmul", csr)]
    library = torch.library.Library("aten", "IMPL")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for ours, operator, key in kernels:
            # `library.impl` allows an operator one kernel from Python, so whichever of npsparse
            # and cann_ops_sparse came second would raise. The dispatcher itself stacks them.
            library.m.impl(operator, key, _kernel(ours, operator, key), True)
    return library


def register(cpu: bool = False) -> None:
    """Make PyTorch's products of two COO or two CSR tensors on an NPU run our kernels.

    The latest registration of an operator wins, so calling it again takes back what another library
    has registered since.

    Parameters
    ----------
    cpu : bool, optional
        Whether CPU tensors run our kernels too, on the current device.

    Examples
    --------
    >>> import torch
    >>> import npsparse as sp
    >>> a = torch.eye(3).to_sparse()
    >>> sp.torch.register(cpu=True)
    >>> torch.sparse.mm(a, a).values()
    tensor([1., 1., 1.])
    >>> sp.torch.unregister()
    """
    with _changing:
        for backend in (_NPU, "CPU") if cpu else (_NPU,):
            if backend in _libraries:
                _libraries.pop(backend)._destroy()
            _libraries[backend] = _install(backend)


def unregister() -> None:
    """Take our kernels out, which leaves those of PyTorch and of other libraries.

    Examples
    --------
    >>> import npsparse as sp
    >>> sp.torch.register(cpu=True)
    >>> sp.torch.unregister()
    """
    with _changing:
        while _libraries:
            _libraries.popitem()[1]._destroy()
