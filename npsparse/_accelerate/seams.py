"""The one table of the places in `scipy.sparse` that the accelerator takes over.

Where SciPy's compiled routine works in place or returns its result, the seam is that routine, and
flags, checks and hooks stay SciPy's. Elsewhere it is the method that allocates the result.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from npsparse._accelerate import conversions, elementwise, products, reductions, selection
from npsparse._accelerate.checking import Samples
from npsparse._core import (
    entries_if_axis,
    entries_of_block,
    entries_of_both,
    entries_of_rows,
    entries_of_stack,
    short_rows,
    terms_by_dense,
    terms_by_sparse,
    terms_by_wide,
)
from npsparse._runtime.versions import has_scipy


class Seam(NamedTuple):
    #: Its name in the report.
    operation: str
    #: Below `scipy.sparse`.
    place: str
    #: How large a call is: the position of the argument whose values count, or a function of
    #: src/binding/work.pxi.
    work: int | Callable[..., float] = 0
    #: The least work that we take.
    threshold: int = 0
    #: Raises `Declined`, having changed nothing, for a call that it leaves. None only counts calls.
    ours: Callable[..., object] | None = None
    #: Arguments on which the two must agree.
    example: Callable[[Samples], tuple[object, ...]] | None = None
    #: The first release that has it.
    since: str = "1.13"


_CS = "_compressed._cs_matrix"
_COO = "_coo._coo_base"
_DIA = "_dia._dia_base"
_BSR = "_bsr._bsr_base"

# fmt: off
_ALL = (
    Seam("sparse @ vector", f"{_CS}._matmul_vector", terms_by_dense, 80_000,
         products.compressed_by_dense, lambda s: (s.compressed(), s.vector)),
    Seam("sparse @ vector", f"{_COO}._matmul_vector", 0, 120_000,
         products.coo_by_dense, lambda s: (s.coo(), s.vector)),
    Seam("sparse @ vector", f"{_DIA}._matmul_vector", 0, 250_000,
         products.dia_by_dense, lambda s: (s.dia(), s.vector)),
    Seam("sparse @ vector", f"{_BSR}._matmul_vector", 0, 50_000,
         products.bsr_by_dense, lambda s: (s.bsr(2), s.vector)),
    Seam("sparse @ dense", f"{_CS}._matmul_multivector", terms_by_dense, 150_000,
         products.compressed_by_dense, lambda s: (s.compressed("csc"), s.dense)),
    Seam("sparse @ dense", f"{_COO}._matmul_multivector", terms_by_wide, 100_000,
         products.coo_by_dense, lambda s: (s.coo(), s.dense), since="1.15"),
    Seam("sparse @ dense", f"{_DIA}._matmul_multivector", terms_by_dense, 250_000,
         products.dia_by_dense, lambda s: (s.dia(), s.dense), since="1.16"),
    Seam("sparse @ dense", f"{_BSR}._matmul_multivector", terms_by_dense, 150_000,
         products.bsr_by_dense, lambda s: (s.bsr(2), s.dense)),
    Seam("sparse @ sparse", f"{_CS}._matmul_sparse", terms_by_sparse, 5_000,
         products.compressed_by_sparse, lambda s: (s.compressed(), s.compressed())),
    Seam("sparse @ sparse", f"{_BSR}._matmul_sparse", terms_by_sparse, 20_000,
         products.bsr_by_sparse, lambda s: (s.bsr(1), s.bsr(1))),
    Seam("sparse @ sparse", "_sparsetools.dia_matmat", 5, 200_000,
         products.dia_by_dia, lambda s: (4, 4, *s.diagonals(), 4, *s.diagonals()), since="1.16"),

    Seam("elementwise", f"{_CS}._binopt", entries_of_both, 150_000,
         elementwise.of_compressed, lambda s: (s.compressed(), s.compressed("csc"), "_plus_")),
    Seam("elementwise", f"{_BSR}._binopt", entries_of_both, 200_000,
         elementwise.of_bsr, lambda s: (s.bsr(1), s.bsr(1), "_elmul_")),

    Seam("csr to csc", "_csr._csr_base.tocsc", 0, 400_000,
         conversions.to_other_axis, lambda s: (s.compressed(),)),
    Seam("csc to csr", "_csc._csc_base.tocsr", 0, 400_000,
         conversions.to_other_axis, lambda s: (s.compressed("csc"),)),
    Seam("coo to csr or csc", f"{_COO}._coo_to_compressed", 0, 300_000,
         conversions.coo_to_compressed, lambda s: (s.coo(), s.compressed("csc")._swap)),
    Seam("sort_indices", "_sparsetools.csr_sort_indices", 3, 5_000,
         conversions.sort_indices, lambda s: (4, *s.arrays(1, 0, 0, 2, 3, 1))),
    Seam("coo sum_duplicates", f"{_COO}._sum_duplicates", 0, 1_000,
         conversions.coo_without_duplicates, lambda s: (s.coo(), s.coo().coords, s.coo().data)),
    Seam("eliminate_zeros", "_sparsetools.csr_eliminate_zeros", 4, 1_000_000,
         conversions.eliminate_zeros, lambda s: (4, 4, *s.arrays())),

    Seam("select by array", f"{_CS}._major_index_fancy", entries_of_rows, 5_000,
         selection.rows, lambda s: (s.compressed(), s.indices(3, 0, 3))),
    Seam("select by array", f"{_CS}._minor_index_fancy", 0, 5_000,
         selection.columns, lambda s: (s.compressed("csc"), s.indices(3, 0, 3))),
    Seam("select by slice", "_sparsetools.get_csr_submatrix", entries_of_block, 120_000,
         selection.block, lambda s: (4, 4, *s.arrays(), 1, 4, 1, 3)),
    Seam("stack", "_construct._compressed_sparse_stack", entries_of_stack, 40_000,
         selection.stack_rows, lambda s: ([s.compressed(), s.compressed()], 0, False)),
    Seam("stack", "_construct._stack_along_minor_axis", entries_of_stack, 40_000,
         selection.stack_columns, lambda s: ([s.compressed(), s.compressed()], 1)),

    Seam("sum, max or min", f"{_CS}._minor_reduce", short_rows, 5_000,
         reductions.reduce_rows, lambda s: (s.compressed(), np.add)),
    Seam("argmax or argmin", "_data._minmax_mixin.argmax", entries_if_axis, 1_000,
         reductions.argmax, lambda s: (s.compressed(), 1), since="1.15"),
    Seam("argmax or argmin", "_data._minmax_mixin.argmin", entries_if_axis, 1_000,
         reductions.argmin, lambda s: (s.compressed(), 0), since="1.15"),
    Seam("getnnz", "_matrix.spmatrix.getnnz", entries_if_axis, 15_000,
         reductions.count_entries, lambda s: (s.matrix(), 0)),

    # What else can take a program's time, so that the report shows it.
    Seam("to dense", f"{_CS}.toarray"),
    Seam("dia to csr", f"{_DIA}.tocsr", since="1.17"),
    Seam("to or from lil", "_csr._csr_base.tolil"),
    Seam("to or from lil", "_lil._lil_base.tocsr"),
    Seam("to or from dok", f"{_COO}.todok"),
    Seam("to or from dok", "_dok._dok_base.tocoo"),
    Seam("to or from bsr", "_csr._csr_base.tobsr"),
    Seam("to or from bsr", f"{_BSR}.tocsr"),
)
# fmt: on

SEAMS = tuple(seam for seam in _ALL if has_scipy(seam.since))
