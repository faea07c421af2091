"""The graph Laplacian, computed on the graph's device."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.sparse import issparse

from npsparse._runtime.arrays import cast, copy_of
from npsparse._runtime.device import Array, Dense, Device
from npsparse._runtime.devices import common_device, move
from npsparse._runtime.dtypes import FLOAT64, is_inexact
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import on_device
from npsparse.linalg._operators import FunctionOperator


def laplacian(
    csgraph: Any,
    normed: bool = False,
    return_diag: bool = False,
    use_out_degree: bool = False,
    *,
    copy: bool = True,
    form: str = "array",
    dtype: DTypeLike | None = None,
    symmetrized: bool = False,
) -> Any:
    """Return D - G, where D holds the degrees of the nodes of the graph G; loops are ignored."""
    if csgraph.ndim != 2 or csgraph.shape[0] != csgraph.shape[1]:
        raise ValueError(f"csgraph must be a square matrix or array, got shape {csgraph.shape}")
    if form not in ("array", "function", "lo"):
        raise ValueError(f"Invalid form: {form!r}; expected 'array', 'function' or 'lo'")
    device = common_device(csgraph)
    graph: Any = on_device(csgraph, device) if issparse(csgraph) else move(csgraph, device)
    if normed and not is_inexact(graph.dtype):
        graph = graph.astype(FLOAT64)
    if symmetrized:
        graph = graph + graph.T.conj()
    wanted = graph.dtype if dtype is None else np.dtype(dtype)

    axis = 1 if use_out_degree else 0
    if form != "array" and copy and not issparse(graph):
        graph = copy_of(device, graph)
    if form == "array" and not issparse(graph):
        # Leaving the loops out is exact, where subtracting them from the sums would round.
        graph = _with_diagonal(device, copy_of(device, graph), 0)
    sums = device.asarray(graph.sum(axis=axis)).ravel()
    diagonal = degrees = sums - device.asarray(graph.diagonal())
    roots = None
    if normed:
        diagonal = degrees != 0
        degrees = roots = np.where(diagonal, np.sqrt(degrees), 1)

    result: Any
    if form != "array":
        result = _product(device, graph, sums, roots)
        if form == "lo":
            result = FunctionOperator(graph.shape, result, matmat=result, dtype=wanted)
            result.args = (graph if issparse(graph) else device.public(graph),)
    elif issparse(graph):
        result = _sparse(device, graph, diagonal, roots).astype(wanted, copy=False)
        if csgraph.format == "dia" and not normed:
            result = result.todia()
    else:
        negated = graph * -1 if roots is None else graph / roots / roots[:, None] * -1
        result = device.public(cast(device, _with_diagonal(device, negated, diagonal), wanted))
    if form == "array" and not copy and result.dtype == csgraph.dtype:
        _overwrite(csgraph, result)
    return (result, device.public(cast(device, degrees, wanted))) if return_diag else result


def _overwrite(graph: Any, result: Any) -> None:
    if not issparse(graph):
        graph[...] = result
    elif type(graph) is type(result) and graph.format == "coo":
        graph._become_(result._view_(type(result)))


def _with_diagonal(device: Device, dense: Array, values: ArrayLike) -> Array:
    nodes = device.arange(0, len(dense))
    dense[nodes, nodes] = values
    return dense


def _sparse(device: Device, graph: Sparse, diagonal: Array, roots: Array | None) -> Sparse:
    (rows, columns), data = graph._entries_()
    edges = rows != columns
    rows, columns, data = rows[edges], columns[edges], data[edges]
    if roots is not None:
        data = data / roots[rows] / roots[columns]
    nodes = device.arange(0, len(diagonal), dtype=rows.dtype)
    coords = np.concatenate([rows, nodes]), np.concatenate([columns, nodes])
    data = data * -1
    data = np.concatenate([data, cast(device, diagonal, data.dtype)])
    return graph._new_coo_((coords, data), graph.shape)


def _product(
    device: Device, graph: Sparse | Array, sums: Array, roots: Array | None
) -> Callable[[ArrayLike], Dense]:
    def multiply(vectors: ArrayLike) -> Dense:
        x = move(vectors, device)
        along_rows = (slice(None), *(None,) * (x.ndim - 1))
        if roots is not None:
            x = x / roots[along_rows]
        y = sums[along_rows] * x - device.asarray(graph @ x)
        return device.public(y if roots is None else y / roots[along_rows])

    return multiply
