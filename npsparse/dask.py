"""Dask arrays whose blocks are npsparse matrices, for work that outgrows one machine."""

import operator
import uuid
from collections.abc import Sequence
from functools import reduce
from itertools import accumulate, pairwise, product
from typing import Any, TypeAlias, TypeVar

import numpy as np
from scipy.sparse import issparse

from npsparse._construct.stacking import hstack, vstack
from npsparse._interop.extras import needing
from npsparse._runtime.device import Array, DType
from npsparse._runtime.devices import asnumpy, get_device
from npsparse._sparse.base import Sparse
from npsparse._sparse.classes import csr_array
from npsparse._sparse.formats import Operand, SparseOperand
from npsparse._sparse.products import check_inner

with needing("dask"):
    import dask.array as da
    from dask.base import compute_as_if_collection
    from dask.highlevelgraph import HighLevelGraph

__all__ = ["from_matrix", "matmul"]

_Block: TypeAlias = Sparse | Array
_T = TypeVar("_T")

# The most blocks that one task takes from an operand, which bounds a worker's memory.
_FAN_IN = 8


class _JoinedByCaller(da.Array):
    """Dask's own `compute` joins the blocks in a task, so one worker would hold them all."""

    def compute(self, **options: object) -> object:
        blocks = compute_as_if_collection(da.Array, self.dask, self.__dask_keys__(), **options)
        join, arguments = self.__dask_postcompute__()
        return join(blocks, *arguments)


def _here(block: object) -> Sparse:
    """Return a sparse block as csr on this worker's own device."""
    return csr_array(block, device=get_device())


def _empty_block(dtype: DType) -> Sparse:
    return csr_array((0, 0), dtype=dtype, device="cpu")


def _spans(sizes: Sequence[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


def from_matrix(
    A: SparseOperand, chunks: int | str | Sequence[object] | dict[int, object]
) -> da.Array:
    """Return a Dask array of `csr_array` blocks that hold a copy of the sparse matrix `A`.

    Each block goes to the current device of the worker that uses it.

    Parameters
    ----------
    A : sparse array or matrix
        Of two axes.
    chunks : int, tuple or str
        The size of the blocks, as in `dask.array.from_array`.

    Returns
    -------
    dask.array.Array

    Raises
    ------
    TypeError
        If `A` is dense.

    Examples
    --------
    >>> import npsparse as sp
    >>> sp.dask.from_matrix(sp.eye_array(4), chunks=2).numblocks
    (2, 2)
    """
    if not issparse(A):
        raise TypeError(
            f"A must be sparse, got {type(A).__name__}; dask.array.from_array takes dense arrays"
        )
    if A.ndim != 2:
        raise ValueError(f"A must have two axes, got shape {A.shape}")
    host = csr_array(A, device="cpu")
    sizes = da.core.normalize_chunks(chunks, host.shape, dtype=host.dtype)
    name = f"from-matrix-{uuid.uuid4().hex}"
    graph: dict[object, object] = {}
    for i, rows in enumerate(_spans(sizes[0])):
        panel = host[rows]
        for j, columns in enumerate(_spans(sizes[1])):
            graph[name, i, j] = (_here, panel[:, columns])
    return da.Array(graph, name, sizes, meta=_empty_block(host.dtype))


def _is_sparse(operand: object) -> bool:
    return issparse(operand._meta if isinstance(operand, da.Array) else operand)


def _blocked(operand: Any, inner_axis: int, inner_chunks: tuple[int, ...]) -> da.Array:
    """Return an operand as a Dask array that is cut along the inner axis as the other one is."""
    if isinstance(operand, da.Array):
        # Dask's other method, "p2p", handles only NumPy blocks.
        return operand.rechunk({inner_axis: inner_chunks}, method="tasks")
    chunks = tuple(inner_chunks if axis == inner_axis else -1 for axis in range(operand.ndim))
    if issparse(operand):
        return from_matrix(operand, chunks)
    return da.from_array(operand, chunks)


def _panel(blocks: list[_Block], inner_axis: int) -> _Block:
    if not issparse(blocks[0]):
        return np.concatenate([np.asarray(asnumpy(block)) for block in blocks], inner_axis)
    if len(blocks) == 1:
        return _here(blocks[0])
    return (hstack if inner_axis else vstack)([_here(block) for block in blocks], "csr").tocsr()


def _multiply_panels(left: list[_Block], right: list[_Block]) -> _Block:
    result = _panel(left, -1) @ _panel(right, 0)
    return result if issparse(result) else asnumpy(result)


def _add_blocks(blocks: list[_Block]) -> _Block:
    return reduce(operator.add, map(_here, blocks) if issparse(blocks[0]) else blocks)


def _groups(items: list[_T]) -> list[list[_T]]:
    return [items[start : start + _FAN_IN] for start in range(0, len(items), _FAN_IN)]


def _add_tree(
    graph: dict[object, object], key: tuple[object, ...], tasks: Sequence[object]
) -> None:
    """Put in `graph`, under `key`, the sum of the tasks' results."""
    name, *place = key
    level = 0
    while len(tasks) > 1:
        keys = [(f"partial-{name}", level, n, *place) for n in range(len(tasks))]
        graph.update(zip(keys, tasks, strict=True))
        tasks = [(_add_blocks, group) for group in _groups(keys)]
        level += 1
    graph[key] = tasks[0]


def _checked_operands(a: Any, b: Any) -> tuple[da.Array, da.Array]:
    a, b = (x if isinstance(x, da.Array) or issparse(x) else np.asarray(asnumpy(x)) for x in (a, b))
    if not isinstance(a, da.Array) and not isinstance(b, da.Array):
        raise TypeError("one operand must be a Dask array; npsparse.dask.from_matrix makes one")
    if any(x.ndim != 2 and (x.ndim != 1 or _is_sparse(x)) for x in (a, b)):
        raise ValueError(
            "a sparse operand must have two axes and a dense one at most two, got shapes "
            f"{a.shape} and {b.shape}"
        )
    if np.isnan([*a.shape, *b.shape]).any():
        raise ValueError("the sizes of the blocks must be known; call compute_chunk_sizes()")
    check_inner(a.shape, b.shape)
    if isinstance(a, da.Array) and (_is_sparse(a) or not isinstance(b, da.Array)):
        return a, _blocked(b, 0, a.chunks[-1])
    return _blocked(a, a.ndim - 1, b.chunks[0]), b


def _product_meta(a: da.Array, b: da.Array) -> _Block:
    left, right = (
        _empty_block(x.dtype) if _is_sparse(x) else np.empty((0,) * x.ndim, x.dtype) for x in (a, b)
    )
    meta = left @ right
    return meta if issparse(meta) else asnumpy(meta)


def matmul(a: da.Array | Operand, b: da.Array | Operand) -> da.Array:
    """Return `a @ b` as a Dask array, multiplied block by block on each worker's own device.

    A task reads at most eight blocks of each operand. The result's own `compute()` joins the blocks
    in the calling process, so no worker holds the whole product.

    Parameters
    ----------
    a, b : Dask array, sparse array or dense array
        At least one is a Dask array, and at least one is sparse.

    Returns
    -------
    dask.array.Array
        With `csr_array` blocks if both operands are sparse, else NumPy blocks.

    Raises
    ------
    ValueError
        If the shapes do not match.

    Examples
    --------
    >>> import npsparse as sp
    >>> a = sp.dask.from_matrix(sp.eye_array(4), chunks=2)
    >>> sp.dask.matmul(a, a).compute().nnz
    4
    """
    a, b = _checked_operands(a, b)
    name = f"matmul-{da.core.tokenize('npsparse', a.name, b.name)}"
    inner = _groups(list(range(b.numblocks[0])))
    graph: dict[object, object] = {}
    for i, j in product(np.ndindex(a.numblocks[:-1]), np.ndindex(b.numblocks[1:])):
        terms = [
            (_multiply_panels, [(a.name, *i, k) for k in ks], [(b.name, k, *j) for k in ks])
            for ks in inner
        ]
        _add_tree(graph, (name, *i, *j), terms)
    layers = HighLevelGraph.from_collections(name, graph, dependencies=[a, b])
    return _JoinedByCaller(layers, name, a.chunks[:-1] + b.chunks[1:], meta=_product_meta(a, b))
