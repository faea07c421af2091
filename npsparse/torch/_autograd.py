"""The differentiable steps behind the operators, on a `Graph` and a dense vector of its values."""

import numpy as np
import torch
from torch.autograd import Function
from torch.autograd.function import FunctionCtx

from npsparse._primitives import fused, products, structure
from npsparse._primitives.fused import RowReduction
from npsparse._runtime.arrays import cast
from npsparse._runtime.device import Array
from npsparse._runtime.dtypes import accumulator, index_dtype
from npsparse.ops._operands import by_rows
from npsparse.torch._conversion import is_plain_sparse, matrix_of, parts_of
from npsparse.torch._graph import Graph, Rows

Gradients = tuple[torch.Tensor | None, ...]


class Context(FunctionCtx):
    """What a forward step leaves for the backward one."""

    graph: Graph
    reduce: RowReduction
    winners: Array
    routes: tuple[Array, Array]
    is_leaf: bool
    saved_tensors: tuple[torch.Tensor, ...]
    needs_input_grad: tuple[bool, ...]


def _save(ctx: Context, graph: Graph, *tensors: torch.Tensor | None) -> None:
    """Saving the indices too makes PyTorch raise if they are edited before the backward step."""
    ctx.graph = graph
    ctx.save_for_backward(graph.parts[-1], *tensors)


def _saved(ctx: Context) -> tuple[Graph, tuple[torch.Tensor, ...]]:
    return ctx.graph, ctx.saved_tensors[1:]


def _values_at(graph: Graph, tensor: torch.Tensor) -> torch.Tensor:
    """Return a gradient's elements at the graph's positions, whichever it stores itself."""
    device = graph.device
    if tensor.layout == graph.layout and is_plain_sparse(tensor):
        other = Graph.of(tensor)
        same_memory = all(
            (a.data_ptr(), a.shape, a.stride()) == (b.data_ptr(), b.shape, b.stride())
            for a, b in zip(graph.parts, other.parts, strict=True)
        )
        if same_memory or all(map(device.same_indices, graph.arrays(), other.arrays())):
            return Values.apply(graph, tensor)
    rows = graph.rows
    places = structure.expand_indptr(device, rows.indptr, len(rows.indices)), rows.indices
    if tensor.layout == torch.strided:
        return tensor[tuple(graph.tensor(rows.to_stored(each)).clone() for each in places)]
    return _LookUp.apply(graph, tensor, places)


class _LookUp(Function):
    @staticmethod
    def forward(
        ctx: Context, graph: Graph, a: torch.Tensor, places: tuple[Array, Array]
    ) -> torch.Tensor:
        _save(ctx, graph)
        device = graph.device
        indptr, indices, data = matrix_of(a, device, True).tocsr()._canonical_()._arrays_()
        found = structure.find_entries(device, indptr, indices, *places)
        padded = np.concatenate([data, device.zeros(1, data.dtype)])
        return graph.tensor(graph.rows.to_stored(padded.take(found)))

    @staticmethod
    def backward(ctx: Context, gradient: torch.Tensor) -> Gradients:
        return None, Assemble.apply(_saved(ctx)[0], gradient, True), None


class Values(Function):
    """From a sparse tensor to its values."""

    @staticmethod
    def forward(ctx: Context, graph: Graph, a: torch.Tensor) -> torch.Tensor:
        _save(ctx, graph)
        ctx.is_leaf = a.is_leaf
        return parts_of(a)[0].detach()  # else autograd takes it for a view of the sparse tensor

    @staticmethod
    def backward(ctx: Context, gradient: torch.Tensor) -> Gradients:
        # A leaf's gradient reaches the user, whose edits of it must not reach the graph.
        return None, Assemble.apply(_saved(ctx)[0], gradient.contiguous(), ctx.is_leaf)


class Assemble(Function):
    """From values to a sparse tensor. PyTorch's own CSR constructor densifies its gradient."""

    @staticmethod
    def forward(ctx: Context, graph: Graph, values: torch.Tensor, copy: bool) -> torch.Tensor:
        _save(ctx, graph)
        return graph.holding(values.detach(), copy)

    @staticmethod
    def backward(ctx: Context, gradient: torch.Tensor) -> Gradients:
        return None, _values_at(_saved(ctx)[0], gradient), None


def _widened(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))


def multiply(
    graph: Graph, values: torch.Tensor, x: torch.Tensor, reduce: RowReduction, with_winners: bool
) -> tuple[torch.Tensor, Array]:
    device, rows, data = graph.device, graph.rows, graph.array(values)
    data = rows.from_stored(data) if values.requires_grad else rows.from_constant(data)
    a, width = (rows.indptr, rows.indices, data), x.shape[1]
    dense = by_rows(device, graph.array(x), data.dtype)
    y = device.empty((graph.shape[0], width), data.dtype)
    winners = fused.spmm_reduce(device, a, len(x), dense, width, reduce, y, with_winners)
    return graph.tensor(y), winners


class Product(Function):
    """The product with a dense matrix, whose terms are summed or averaged."""

    @staticmethod
    def forward(
        ctx: Context, graph: Graph, values: torch.Tensor, x: torch.Tensor, reduce: RowReduction
    ) -> torch.Tensor:
        ctx.reduce, (_, of_values, of_x, _) = reduce, ctx.needs_input_grad
        _save(ctx, graph, values if of_x else None, x if of_values else None)
        return multiply(graph, values, x, reduce, False)[0]

    @staticmethod
    def backward(ctx: Context, gradient: torch.Tensor) -> Gradients:
        graph, (values, x) = _saved(ctx)
        _, of_values, of_x, _ = ctx.needs_input_grad
        if ctx.reduce == "mean":
            indptr = graph.rows.indptr
            lengths = graph.tensor(np.maximum(indptr[1:] - indptr[:-1], 1))[:, None]
            gradient = (_widened(gradient) / lengths).to(gradient.dtype)
        return (
            None,
            Sampled.apply(graph, gradient, x.conj()) if of_values else None,
            Product.apply(graph.T, values.conj(), gradient, "sum") if of_x else None,
            None,
        )


class Extremes(Function):
    """The product with a dense matrix, of whose terms the greatest or the least is taken."""

    @staticmethod
    def forward(
        ctx: Context, graph: Graph, values: torch.Tensor, x: torch.Tensor, reduce: RowReduction
    ) -> torch.Tensor:
        _save(ctx, graph, values, x)
        y, ctx.winners = multiply(graph, values, x, reduce, any(ctx.needs_input_grad))
        return y

    @staticmethod
    def backward(ctx: Context, gradient: torch.Tensor) -> Gradients:
        """Each element of the result came from one entry and one element of x."""
        graph, (values, x) = _saved(ctx)
        _, of_values, of_x, _ = ctx.needs_input_grad
        if not (values.numel() and x.numel()):
            return None, torch.zeros_like(values), torch.zeros_like(x), None
        device, rows, (height, width) = graph.device, graph.rows, x.shape
        index = index_dtype(x.numel() + width, ctx.winners.dtype)
        entries = cast(device, ctx.winners, index)
        # An empty row's winner is one past the entries. Its gradient goes one row past x.
        starts = np.concatenate([cast(device, rows.indices, index), device.full(1, height, index)])
        elements = device.take(starts * width, entries).reshape(-1, width)
        elements += device.arange(0, width, dtype=index)
        if rows.order is not None:
            stored = [cast(device, rows.order, index), device.full(1, len(values), index)]
            entries = device.take(np.concatenate(stored), entries)
        upstream, by_values, by_x = gradient.reshape(-1), None, None
        if of_x:
            padded = torch.cat([values, values.new_zeros(1)])
            sums = _Routed.apply(graph, elements, entries, upstream, x.numel() + width, padded)
            by_x = sums[:-width].reshape(height, width)
        if of_values:
            padded = torch.cat([x.reshape(-1), x.new_zeros(width)])
            by_values = _Routed.apply(graph, entries, elements, upstream, len(starts), padded)[:-1]
        return None, by_values, by_x, None


class _Routed(Function):
    """Adds weights[k] * x[sources[k]] to element targets[k] of `size` zeros."""

    @staticmethod
    def forward(
        ctx: Context,
        graph: Graph,
        targets: Array,
        sources: Array,
        weights: torch.Tensor,
        size: int,
        x: torch.Tensor,
    ) -> torch.Tensor:
        _save(ctx, graph, weights, x)
        ctx.routes, data = (targets, sources), graph.array(weights)
        return graph.tensor(
            products.coo_spmv(graph.device, targets, sources, data, size, graph.array(x))
        )

    @staticmethod
    def backward(ctx: Context, gradient: torch.Tensor) -> Gradients:
        (graph, (weights, x)), (targets, sources) = _saved(ctx), ctx.routes
        by_weights = gradient[graph.tensor(targets.ravel())] * x[graph.tensor(sources.ravel())]
        by_x = _Routed.apply(graph, sources, targets, weights, len(x), gradient)
        return None, None, None, by_weights, None, by_x


class Sampled(Function):
    """The values of x @ y.T at the graph's positions."""

    @staticmethod
    def forward(ctx: Context, graph: Graph, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        _save(ctx, graph, x, y)
        device, rows = graph.device, graph.rows
        left, right = (by_rows(device, each, each.dtype) for each in map(graph.array, (x, y)))
        data = fused.sddmm(device, (rows.indptr, rows.indices), len(y), left, right, x.shape[1])
        return graph.tensor(rows.to_stored(data))

    @staticmethod
    def backward(ctx: Context, gradient: torch.Tensor) -> Gradients:
        (graph, (x, y)), (_, of_x, of_y) = _saved(ctx), ctx.needs_input_grad
        return (
            None,
            Product.apply(graph, gradient, y.conj(), "sum") if of_x else None,
            Product.apply(graph.T, gradient, x.conj(), "sum") if of_y else None,
        )


def _wide_rows(graph: Graph, rows: Rows, values: torch.Tensor) -> Array:
    data = rows.from_stored(graph.array(values))
    return cast(graph.device, data, accumulator(data.dtype))


class Softmax(Function):
    @staticmethod
    def forward(ctx: Context, graph: Graph, values: torch.Tensor) -> torch.Tensor:
        rows = graph.rows
        shares = fused.softmax(graph.device, rows.indptr, _wide_rows(graph, rows, values))
        result = graph.tensor(rows.to_stored(shares)).to(values.dtype)
        _save(ctx, graph, result)
        return result

    @staticmethod
    def backward(ctx: Context, gradient: torch.Tensor) -> Gradients:
        graph, (result,) = _saved(ctx)
        if torch.is_grad_enabled():  # for a second derivative, the same from steps that have one
            ones = result.new_ones(graph.shape[1], 1)
            sums = Product.apply(graph, result * gradient, ones, "sum")
            return None, result * (gradient - Sampled.apply(graph, sums, ones))
        rows = graph.rows
        wide = (_wide_rows(graph, rows, each) for each in (result, gradient))
        found = fused.softmax_gradient(graph.device, rows.indptr, *wide)
        return None, graph.tensor(rows.to_stored(found)).to(gradient.dtype)
