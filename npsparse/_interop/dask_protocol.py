"""Teaches Dask to measure, join and send our matrices.

Left alone it takes them for SciPy's: it would join them into a SciPy matrix, and send only their
`__dict__`. A worker may meet them without ever importing `npsparse.dask`, so this follows Dask's
own imports instead.
"""

import pickle
from collections.abc import Sequence

from numpy.typing import ArrayLike

from npsparse._construct.stacking import hstack, vstack
from npsparse._interop.extras import after_import
from npsparse._runtime.devices import get_device
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import CLASSES


def _stored_bytes(matrix: Sparse) -> int:
    if matrix.format == "coo":
        index_arrays = matrix._coords_
    else:
        index_arrays = matrix._pattern_.indptr, matrix._pattern_.indices
    return sum(array.nbytes for array in (matrix._stored_, *index_arrays))


def _concatenate(blocks: Sequence[Sparse], axis: int = 0) -> Sparse:
    if blocks[0].ndim == 1:
        row = hstack([block.reshape(1, block.shape[0]) for block in blocks]).tocoo()
        return row.reshape(-1).tocsr()
    format = "csc" if all(block.format == "csc" for block in blocks) else "csr"
    return (vstack, hstack)[axis](blocks, format=format).asformat(format)


def _tensordot(a: object, b: object, axes: tuple[Sequence[int], Sequence[int]]) -> None:
    raise TypeError("multiply Dask arrays of npsparse blocks with npsparse.dask.matmul(a, b)")


def _take(matrix: Sparse, positions: ArrayLike, axis: int = 0) -> Sparse:
    return matrix.tocsr()[(*[slice(None)] * axis, positions)]


def _serialize(matrix: Sparse) -> tuple[dict[str, object], list[bytes | memoryview]]:
    buffers: list[pickle.PickleBuffer] = []
    body = pickle.dumps(matrix.to_device("cpu"), protocol=5, buffer_callback=buffers.append)
    return {}, [body, *(buffer.raw() for buffer in buffers)]


def _deserialize(header: dict[str, object], frames: list[bytes | memoryview]) -> Sparse:
    matrix = pickle.loads(frames[0], buffers=frames[1:])
    return matrix.to_device(get_device())


def _teach_sizeof() -> None:
    from dask.sizeof import sizeof

    sizeof.register(Sparse, _stored_bytes)


def _teach_arrays() -> None:
    from dask.array import dispatch

    classes = tuple(CLASSES.values())
    dispatch.concatenate_lookup.register(classes, _concatenate)
    dispatch.tensordot_lookup.register(classes, _tensordot)
    dispatch.take_lookup.register(classes, _take)


def _teach_distributed() -> None:
    from distributed.protocol import dask_deserialize, dask_serialize

    classes = tuple(CLASSES.values())
    dask_serialize.register(classes, _serialize)
    dask_deserialize.register(classes, _deserialize)


def follow_dask_imports() -> None:
    after_import(
        {
            "dask.sizeof": _teach_sizeof,
            "dask.array": _teach_arrays,
            "distributed.protocol": _teach_distributed,
        }
    )
