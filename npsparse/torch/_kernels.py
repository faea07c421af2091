"""PyTorch's operators, with its signatures: which calls are ours, and what computes them."""

import torch

from npsparse.torch._autograd import multiply
from npsparse.torch._conversion import is_plain_sparse, parts_of
from npsparse.torch._graph import Graph
from npsparse.torch._operators import REDUCTIONS, sampled_addmm, softmax_along, spmm
from npsparse.torch._sparse_product import coo_product, csr_addmm, csr_product

_HALVES = torch.float16, torch.bfloat16
_REALS = *_HALVES, torch.float32, torch.float64
_DTYPES = *_REALS, torch.complex64, torch.complex128
# PyTorch finishes a product of fewer terms on the CPU before we could start it.
_FEWEST_TERMS = 64


class NotOurs(Exception):
    """The call is for the kernel that was there before, to compute or to refuse."""


def _is_dense(tensor: torch.Tensor) -> bool:
    return tensor.layout == torch.strided


def _check_alike(*tensors: torch.Tensor) -> None:
    first = tensors[0]
    if any(type(t) not in (torch.Tensor, torch.nn.Parameter) for t in tensors):
        raise NotOurs("expected plain tensors, got a subclass")
    if any(t.device != first.device for t in tensors):
        raise NotOurs(f"expected tensors on one device, got {[str(t.device) for t in tensors]}")
    if first.dtype not in _DTYPES or any(t.dtype != first.dtype for t in tensors):
        raise NotOurs(f"expected one dtype among {_DTYPES}, got {[t.dtype for t in tensors]}")


def _check_matrices(holds: bool, wanted: str, *tensors: torch.Tensor) -> None:
    if not holds or any(t.dim() != 2 or not (_is_dense(t) or is_plain_sparse(t)) for t in tensors):
        found = ", ".join(f"{t.layout} of shape {tuple(t.shape)}" for t in tensors)
        raise NotOurs(f"expected {wanted}, got {found}")
    _check_alike(*tensors)


def _check_shapes(a: torch.Tensor, b: torch.Tensor, *addend: torch.Tensor) -> None:
    if a.shape[1] != b.shape[0]:
        raise NotOurs(
            "mat1 and mat2 shapes cannot be multiplied "
            f"({a.shape[0]}x{a.shape[1]} and {b.shape[0]}x{b.shape[1]})"
        )
    if any(t.shape != (a.shape[0], b.shape[1]) for t in addend):
        raise NotOurs(f"input of shape {tuple(addend[0].shape)} does not match the product")


def _check_sparse_product(layout: torch.layout, *tensors: torch.Tensor) -> None:
    alike = all(t.layout == layout for t in tensors)
    _check_matrices(alike, f"matrices of layout {layout}", *tensors)
    _check_shapes(*tensors)


def _check_dense_product(a: torch.Tensor, b: torch.Tensor) -> None:
    _check_matrices(_is_dense(a) != _is_dense(b), "a sparse matrix and a dense one", a, b)
    _check_shapes(a, b)


def _check_factors(a: torch.Tensor, alpha: complex, beta: complex) -> None:
    if not a.is_complex() and (isinstance(alpha, complex) or isinstance(beta, complex)):
        raise NotOurs(f"alpha and beta must be real for {a.dtype}, got {alpha} and {beta}")


def _dense_product(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    _check_dense_product(a, b)
    sparse, x = (b, a.T) if _is_dense(a) else (a, b)
    # PyTorch has few kernels for 16-bit floats.
    if a.is_cpu and a.dtype not in _HALVES and sparse._nnz() * x.shape[1] < _FEWEST_TERMS:
        raise NotOurs("the product is tiny")
    graph = Graph.of(sparse)
    y, _ = multiply(graph if sparse is a else graph.T, parts_of(sparse)[0], x, "sum", False)
    return y if sparse is a else y.T.contiguous()


def coo_matmul(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    _check_sparse_product(torch.sparse_coo, a, b)
    return coo_product(a, b)


def mm(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    if _is_dense(a) or _is_dense(b):
        return _dense_product(a, b)
    if a.layout == torch.sparse_coo:
        return coo_matmul(a, b)
    _check_sparse_product(torch.sparse_csr, a, b)
    return csr_product(a, b)


def mv(a: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    if x.dim() != 1 or not _is_dense(x):
        raise NotOurs(f"expected a dense vector, got {x.layout} of shape {tuple(x.shape)}")
    return _dense_product(a, x[:, None])[:, 0]


def addmm(
    addend: torch.Tensor, a: torch.Tensor, b: torch.Tensor, *, beta: complex = 1, alpha: complex = 1
) -> torch.Tensor:
    _check_factors(a, alpha, beta)
    if not _is_dense(addend):
        _check_sparse_product(torch.sparse_csr, a, b, addend)
        return csr_addmm(addend, a, b, beta, alpha)
    _check_dense_product(a, b)
    _check_alike(a, addend)
    pairs = zip(addend.shape[::-1], (b.shape[1], a.shape[0]), strict=False)
    if addend.dim() > 2 or any(given not in (1, wanted) for given, wanted in pairs):
        raise NotOurs(f"input of shape {tuple(addend.shape)} does not match the product")
    result = _dense_product(a, b)
    if alpha != 1:
        result.mul_(alpha)
    return result if beta == 0 else result.add_(addend, alpha=beta)


# The rest record their own gradients, so they stand above autograd as well as below it.


def _check_untransformed() -> None:
    if torch._C._are_functorch_transforms_active():
        raise NotOurs("torch.func needs PyTorch's own derivatives")


def sparse_mm_reduce(a: torch.Tensor, x: torch.Tensor, reduce: str) -> torch.Tensor:
    _check_untransformed()
    _check_dense_product(a, x)
    if _is_dense(a) or reduce not in REDUCTIONS or (a.is_complex() and reduce != "sum"):
        raise NotOurs(f"expected a sparse mat1 and a reduction of real values, got {reduce!r}")
    return spmm(a, x, reduce)


def sparse_mm(a: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    if torch.is_autocast_enabled(a.device.type):
        raise NotOurs("PyTorch casts the operands, and then calls addmm")
    return sparse_mm_reduce(a, x, "sum")


def sparse_sampled_addmm(
    a: torch.Tensor, x: torch.Tensor, y: torch.Tensor, *, beta: complex = 1, alpha: complex = 1
) -> torch.Tensor:
    _check_untransformed()
    fits = a.layout == torch.sparse_csr and _is_dense(x) and _is_dense(y)
    _check_matrices(fits, "a CSR matrix and two dense ones", a, x, y)
    _check_shapes(x, y, a)
    _check_factors(a, alpha, beta)
    return sampled_addmm(a, x, y, beta, alpha)


def sparse_softmax(a: torch.Tensor, dim: int, dtype: torch.dtype | None = None) -> torch.Tensor:
    _check_untransformed()
    fits = not _is_dense(a) and -2 <= dim < 2 and {a.dtype, dtype or a.dtype} <= {*_REALS}
    _check_matrices(fits, "an axis of a sparse matrix of real floats", a)
    return softmax_along(a, dim % 2, dtype or a.dtype)
