"""Whether a function of SciPy's is still the one that ours was written to stand in for."""

import inspect
from collections.abc import Callable
from types import FunctionType
from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse

from npsparse._accelerate.operands import Matrix

if TYPE_CHECKING:
    from npsparse._accelerate.seams import Seam


class Samples:
    """Small operands of one kind of class, new at each use.

    Their values are whole, so no order of adding rounds. Some terms of their products cancel.
    """

    def __init__(self, kind: str, index: type, dtype: type) -> None:
        self._kind, self._index, self._dtype = kind, index, dtype
        self.vector: np.ndarray = np.array([1, -2, 3, 5], dtype)
        self.dense: np.ndarray = np.arange(12, dtype=dtype).reshape(4, 3)

    def _make(self, format: str, *arrays: object) -> Matrix:
        return getattr(scipy.sparse, f"{format}_{self._kind}")(arrays, shape=(4, 4))

    def indices(self, *values: int) -> np.ndarray:
        return np.array(values, self._index)

    def arrays(self, *indices: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return indptr, indices and data, with an empty row and a stored zero."""
        data: np.ndarray = np.array([1, 1, -1, 0, 2, 4], self._dtype)
        return self.indices(0, 2, 4, 4, 6), self.indices(*indices or (0, 1, 0, 2, 1, 3)), data

    def compressed(self, format: str = "csr") -> Matrix:
        return self._make(format, *self.arrays()[::-1])

    def coo(self) -> Matrix:
        coords = self.indices(3, 0, 3, 1, 0, 3), self.indices(1, 2, 1, 0, 0, 0)
        return self._make("coo", self.arrays()[2], coords)

    def matrix(self) -> Matrix:
        return scipy.sparse.csr_matrix(self.compressed())

    def diagonals(self) -> tuple[int, int, np.ndarray, np.ndarray]:
        """Return how many there are, their length, the offsets and the data."""
        return 3, 4, self.indices(1, -2, 0), self.dense.T.copy()

    def dia(self) -> Matrix:
        *_, offsets, data = self.diagonals()
        return self._make("dia", data, offsets)

    def bsr(self, side: int) -> Matrix:
        if side == 1:
            indptr, indices, data = self.arrays()
            return self._make("bsr", data.reshape(-1, 1, 1), indices, indptr)
        blocks = self.dense.reshape(3, 2, 2).copy()
        return self._make("bsr", blocks, self.indices(0, 1, 1), self.indices(0, 2, 3))


def _described(value: object) -> object:
    """Return all that a program could tell of a value, but for the order within rows."""
    if isinstance(value, np.ndarray):
        return type(value), value.dtype, value.shape, value.flags.c_contiguous, value.tolist()
    if isinstance(value, (tuple, list)):
        return [_described(each) for each in value]
    if not scipy.sparse.issparse(value):
        return value
    state = dict(vars(value))
    if "indptr" in state:
        rows = np.repeat(np.arange(len(state["indptr"]) - 1), np.diff(state["indptr"]))
        order = np.lexsort((state["indices"], rows))
        state.update(indices=state["indices"][order], data=state["data"][order])
    return type(value), {name: _described(each) for name, each in state.items()}


def _parameters(function: Callable[..., object]) -> list[tuple[str, object]]:
    parameters = inspect.signature(function).parameters.values()
    return [(each.name, each.default) for each in parameters]


def is_as_expected(seam: "Seam", original: Callable[..., object]) -> bool:
    """Return whether it has our parameters, and does to the samples just what ours does."""
    if seam.ours is None or seam.example is None:
        return True
    try:
        if isinstance(original, FunctionType):
            # Older releases lack some of the last ones.
            theirs = _parameters(original)
            if theirs != _parameters(seam.ours)[: len(theirs)]:
                return False
        for kind in ("array", np.int64, np.float64), ("matrix", np.int32, np.float32):
            for_us, for_scipy = seam.example(Samples(*kind)), seam.example(Samples(*kind))
            ours, expected = seam.ours(*for_us), original(*for_scipy)
            if _described([ours, for_us]) != _described([expected, for_scipy]):
                return False
    except Exception:  # a changed function may fail in any way
        return False
    return True
