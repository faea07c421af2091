"""`spmm`, `sddmm` and `softmax` on tensors."""

import torch

from npsparse._primitives.fused import RowReduction
from npsparse._sparse.products import check_inner
from npsparse.torch._autograd import Assemble, Extremes, Product, Sampled, Softmax, Values
from npsparse.torch._conversion import is_plain_sparse
from npsparse.torch._graph import Graph

REDUCTIONS: dict[str, RowReduction] = {
    "sum": "sum",
    "mean": "mean",
    "max": "max",
    "min": "min",
    "amax": "max",
    "amin": "min",
}


def _check_sparse(tensor: torch.Tensor, name: str) -> None:
    if not isinstance(tensor, torch.Tensor) or tensor.layout == torch.strided:
        kind = "a dense one" if isinstance(tensor, torch.Tensor) else type(tensor).__name__
        raise TypeError(f"{name} must be a sparse tensor, got {kind}")
    if tensor.dim() != 2 or not is_plain_sparse(tensor):
        raise ValueError(
            f"{name} must be a COO, CSR or CSC matrix with no batch or dense axes; got layout "
            f"{tensor.layout} and shape {tuple(tensor.shape)}"
        )


def _check_dense(tensor: torch.Tensor, name: str, beside: torch.Tensor, ndims: set[int]) -> None:
    if not isinstance(tensor, torch.Tensor) or tensor.layout != torch.strided:
        kind = tensor.layout if isinstance(tensor, torch.Tensor) else type(tensor).__name__
        raise TypeError(f"{name} must be a dense tensor, got {kind}")
    if tensor.dim() not in ndims:
        raise ValueError(f"{name} must be a matrix, got shape {tuple(tensor.shape)}")
    if tensor.device != beside.device:
        raise ValueError(f"the tensors are on two devices, {beside.device} and {tensor.device}")


def _common_dtype(a: torch.Tensor, b: torch.Tensor, name: str, real: bool = False) -> torch.dtype:
    dtype = torch.promote_types(a.dtype, b.dtype)
    if not (dtype.is_floating_point or (dtype.is_complex and not real)):
        raise TypeError(f"{name} needs {'real ' * real}floating-point values, got {dtype}")
    return dtype


def _distinct(a: torch.Tensor) -> torch.Tensor:
    return a.coalesce() if a.layout == torch.sparse_coo and not a.is_coalesced() else a


def spmm(a: torch.Tensor, x: torch.Tensor, reduce: str = "sum") -> torch.Tensor:
    """Return the product of a sparse and a dense tensor, with gradients for both.

    Parameters
    ----------
    a : torch.Tensor
        A COO, CSR or CSC matrix. Its gradient has its layout and positions.
    x : torch.Tensor
        A dense matrix or vector.
    reduce : {"sum", "mean", "max", "min"}
        As for `ops.matmul`. The gradient of a maximum or minimum goes to the first entry that
        attains it.

    Returns
    -------
    torch.Tensor
        Dense, in the operands' common dtype.

    Raises
    ------
    ValueError
        For a bad shape, `reduce` or index, or tensors on two devices.
    TypeError
        For a wrong layout, or if neither operand holds floats.

    Examples
    --------
    >>> import torch
    >>> import npsparse as sp
    >>> x = torch.tensor([[1.0], [3.0]], requires_grad=True)
    >>> sp.torch.spmm(torch.ones(1, 2).to_sparse(), x, "max").sum().backward()
    >>> x.grad.tolist()
    [[0.0], [1.0]]
    """
    _check_sparse(a, "a")
    _check_dense(x, "x", a, {1, 2})
    check_inner(tuple(a.shape), tuple(x.shape))
    if not isinstance(reduce, str) or reduce not in REDUCTIONS:
        raise ValueError(f"reduce must be 'sum', 'mean', 'max' or 'min', got {reduce!r}")
    if x.dim() == 1:
        return spmm(a, x[:, None], reduce)[:, 0]
    how = REDUCTIONS[reduce]
    step = Product if how in ("sum", "mean") else Extremes
    dtype = _common_dtype(a, x, f"reduce={reduce!r}", real=step is Extremes)
    if how != "sum" or a.requires_grad:
        a = _distinct(a)
    graph = Graph.of(a)
    return step.apply(graph, Values.apply(graph, a).to(dtype), x.to(dtype), how)


def sampled_addmm(
    a: torch.Tensor, x: torch.Tensor, y: torch.Tensor, beta: complex, alpha: complex
) -> torch.Tensor:
    """Return alpha * x @ y at a's positions, which are distinct, plus beta * a."""
    graph = Graph.of(a)
    values = Sampled.apply(graph, x, y.T)
    if alpha != 1:
        values = values * alpha
    if beta != 0:
        values = values + Values.apply(graph, a) * beta
    elif a.requires_grad:  # its values are ignored, NaN too, but it is owed a gradient
        values = values + Values.apply(graph, a)[:0].sum()
    return Assemble.apply(graph, values, True)


def sddmm(pattern: torch.Tensor, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """Return `x @ y` at the positions that `pattern` stores, with gradients for `x` and `y`.

    Parameters
    ----------
    pattern : torch.Tensor
        A COO, CSR or CSC matrix of the product's shape. Its values are ignored.
    x, y : torch.Tensor
        Dense matrices. A contiguous `x` and `y.T` need no copy.

    Returns
    -------
    torch.Tensor
        Sparse and coalesced, with the layout and the positions of `pattern`.

    Raises
    ------
    ValueError
        For a bad shape or index, or tensors on two devices.
    TypeError
        For a wrong layout, or if neither `x` nor `y` holds floats.

    Examples
    --------
    >>> import torch
    >>> import npsparse as sp
    >>> x = torch.tensor([[1.0], [3.0]])
    >>> sp.torch.sddmm(torch.eye(2).to_sparse(), x, x.T).values()
    tensor([1., 9.])
    """
    _check_sparse(pattern, "pattern")
    _check_dense(x, "x", pattern, {2})
    _check_dense(y, "y", pattern, {2})
    check_inner(tuple(x.shape), tuple(y.shape))
    if pattern.shape != (shape := (len(x), y.shape[1])):
        raise ValueError(
            f"pattern must have the product's shape {shape}, got {tuple(pattern.shape)}"
        )
    dtype = _common_dtype(x, y, "sddmm")
    return sampled_addmm(_distinct(pattern.detach()), x.to(dtype), y.to(dtype), 0, 1)


def softmax_along(a: torch.Tensor, axis: int, dtype: torch.dtype) -> torch.Tensor:
    graph = Graph.of(a := _distinct(a))
    shares = Softmax.apply(graph if axis == 1 else graph.T, Values.apply(graph, a).to(dtype))
    return Assemble.apply(graph, shares, True)


def softmax(a: torch.Tensor) -> torch.Tensor:
    """Return the softmax of each row's stored values, with their gradient.

    Parameters
    ----------
    a : torch.Tensor
        A COO, CSR or CSC matrix of real floats.

    Returns
    -------
    torch.Tensor
        Sparse and coalesced, with the layout and the positions of `a`.

    Raises
    ------
    ValueError
        For a bad shape or index.
    TypeError
        If `a` is dense, or does not hold real floats.

    Examples
    --------
    >>> import torch
    >>> import npsparse as sp
    >>> sp.torch.softmax(torch.tensor([[2.0, 0.0, 2.0]]).to_sparse()).values()
    tensor([0.5000, 0.5000])
    """
    _check_sparse(a, "a")
    return softmax_along(a, 1, _common_dtype(a, a, "softmax", real=True))
