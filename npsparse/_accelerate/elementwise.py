"""SciPy's sums, elementwise products and comparisons of two sparse matrices."""

from typing import Literal

from npsparse._accelerate.operands import (
    Matrix,
    alike,
    blocks,
    built,
    compressed,
    in_class_of,
    require,
)
from npsparse._accelerate.report import Outcome
from npsparse._primitives import host, structure
from npsparse._primitives.structure import Compressed
from npsparse._runtime.cpu import CPU
from npsparse._runtime.dtypes import index_dtype
from npsparse._sparse.pattern import canonicalize, copy_arrays, ordering_of

_MERGES: dict[str, Literal["add", "subtract", "multiply"]] = {
    "_plus_": "add",
    "_minus_": "subtract",
    "_elmul_": "multiply",
}
_COMPARISONS: dict[str, host.Comparison] = {
    "_lt_": "less",
    "_gt_": "greater",
    "_ne_": "not_equal",
    "_maximum_": "maximum",
    "_minimum_": "minimum",
}


def _canonical(arrays: Compressed, findings: structure.Findings, columns: int) -> Compressed:
    # A canonical matrix may have any indices, since SciPy then uses none as a position.
    if not (findings.bad_indptr or findings.unsorted or findings.repeated):
        return arrays
    ordering = ordering_of(findings, arrays[1], columns)
    return canonicalize(CPU, copy_arrays(CPU, arrays), ordering)


def _combine(op: str, a: Compressed, b: Compressed, columns: int) -> Compressed:
    a, b = alike(a, b)
    require(index_dtype(len(a[1]) + len(b[1]), a[1].dtype) == a[1].dtype)
    require(op in _MERGES or a[2].dtype in host.COMPARED_DTYPES, Outcome.DTYPE)
    # SciPy looks too, whatever the flags say.
    found = structure.inspect(CPU, *a[:2], columns)
    is_shared = a[0] is b[0] and a[1] is b[1]
    found_in_b = found if is_shared else structure.inspect(CPU, *b[:2], columns)
    a, b = _canonical(a, found, columns), _canonical(b, found_in_b, columns)
    if op in _MERGES:
        return structure.merge(CPU, _MERGES[op], a, b)
    return host.compare(_COMPARISONS[op], a, b)


def of_compressed(self: Matrix, other: Matrix, op: str) -> Matrix:
    a, columns = compressed(self)
    require((op in _MERGES or op in _COMPARISONS) and other.shape == self.shape)
    b, _ = compressed(in_class_of(self, other))
    result = built(self.__class__, _combine(op, a, b, columns), self.shape)
    result.prune()
    return result


def of_bsr(
    self: Matrix, other: Matrix, op: str, in_shape: object = None, out_shape: object = None
) -> Matrix:
    """For blocks of one element, which PyAMG makes of every scalar problem."""
    a, columns = blocks(self)
    require(self.blocksize == (1, 1) and op in _MERGES and other.shape == self.shape)
    b, _ = blocks(self.__class__(other, blocksize=(1, 1)))
    flat_a, flat_b = ((indptr, indices, data.ravel()) for indptr, indices, data in (a, b))
    indptr, indices, data = _combine(op, flat_a, flat_b, columns)
    return built(self.__class__, (indptr, indices, data.reshape(-1, 1, 1)), self.shape)
