"""A sparse product whose pattern is worked out once."""

from typing import Any

from npsparse._primitives import products
from npsparse._runtime.device import Array, DType, Shape
from npsparse._runtime.dtypes import BOOL, promote
from npsparse._sparse import coordinates
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import CLASSES, SparseOperand
from npsparse._sparse.making import compressed_matrix
from npsparse._sparse.pattern import Ordering
from npsparse._sparse.products import product_operands, without_unused_inner


def _another_pattern(name: str) -> ValueError:
    return ValueError(
        f"{name} does not have the pattern that was planned: its indptr and indices must be the "
        "same, in the same order; make a new SpGEMMPlan"
    )


class SpGEMMPlan:
    """The pattern of `A @ B`, for products of operands with the same patterns and new values.

    The plan keeps its own copies of the patterns, so later changes to A and B do not affect it.

    Parameters
    ----------
    A, B : sparse array or matrix
        The factors, in any format, npsparse's or SciPy's.

    Raises
    ------
    ValueError
        If the shapes do not match, or the operands are on two devices.

    Notes
    -----
    Results read the plan's index arrays, and take their own copies when you first ask for `indices`
    or `indptr`. A pickled plan holds only the operands' patterns, and is analysed again on loading.

    Examples
    --------
    >>> import npsparse as sp
    >>> A = sp.csr_array([[1.0, 1.0], [1.0, -1.0]])
    >>> plan = sp.ops.SpGEMMPlan(A, A)
    >>> plan.num_products, plan.nnz
    (8, 4)
    """

    def __init__(self, A: SparseOperand, B: SparseOperand) -> None:
        a, b = product_operands(A, B)
        self._device = device = a._device_
        self._shapes = a._shape, b._shape
        #: The inner indices in use, when an indptr over all of them would dwarf the operands.
        self._inner: Array | None = None
        if b._format != "csr" and coordinates.dwarfs(b._shape[0], a.nnz + b.nnz):
            a, b, self._inner = without_unused_inner(a, b)
        a, b = a._compress_("csr", False), b._compress_("csr", False)
        index = a._index_dtype_(b, largest=b._shape[1])
        first, second = (m._arrays_as_(index, m.dtype) for m in (a, b))
        self._a = device.copy(first[0]), device.copy(first[1])
        self._b = device.copy(second[0]), device.copy(second[1])
        indptr, indices, self._terms = products.spgemm_pattern(
            device, self._a, self._b, b._shape[1]
        )
        self._pattern = indptr, indices

    @property
    def num_products(self) -> int:
        """The number of multiplications in one product."""
        return self._terms

    @property
    def nnz(self) -> int:
        """The number of entries in a result, those that cancel included."""
        return len(self._pattern[1])

    @property
    def workspace_bytes(self) -> int:
        """The device memory that the plan holds, which is all its patterns."""
        held = (*self._a, *self._b, *self._pattern, self._inner)
        return sum(array.nbytes for array in held if array is not None)

    def __repr__(self) -> str:
        a, b = self._shapes
        return (
            f"<SpGEMMPlan for {a} @ {b} on {self._device.name}: "
            f"{self.num_products} products, {self.nnz} entries>"
        )

    def __getstate__(self) -> dict[str, object]:
        # The operands' patterns go as matrices, which are checked and find a device on loading.
        (rows, inner), (_, columns) = self._shapes
        inner = inner if self._inner is None else len(self._inner)
        operands = self._outline(self._a, (rows, inner)), self._outline(self._b, (inner, columns))
        return {"operands": operands, "shapes": self._shapes, "inner": self._inner}

    def __setstate__(self, state: dict[str, Any]) -> None:
        SpGEMMPlan.__init__(self, *state["operands"])
        self._shapes = state["shapes"]
        if state["inner"] is not None:
            self._inner = self._device.asarray(state["inner"])

    def _outline(self, pattern: tuple[Array, Array], shape: Shape) -> Sparse:
        arrays = *pattern, self._device.zeros(len(pattern[1]), BOOL)
        return compressed_matrix(CLASSES["csr", True], self._device, arrays, shape, None)

    def _values(
        self, name: str, matrix: Sparse, planned: tuple[Array, Array], dtype: DType
    ) -> Array:
        """Return an operand's data as `dtype`, once its pattern is seen to be the planned one."""
        indptr, indices, data = matrix._arrays_as_(matrix._index_dtype_(), dtype)
        device = self._device
        if not (
            device.same_indices(indptr, planned[0]) and device.same_indices(indices, planned[1])
        ):
            raise _another_pattern(name)
        return data

    def compute(self, A: SparseOperand, B: SparseOperand) -> Sparse:
        """Return `A @ B` as sorted csr, keeping the entries that cancel to zero.

        Parameters
        ----------
        A, B : sparse array or matrix
            Factors with the planned patterns, in the same stored order, and any values.

        Returns
        -------
        csr_array or csr_matrix

        Raises
        ------
        ValueError
            If a pattern is not the planned one.

        Examples
        --------
        >>> import npsparse as sp
        >>> A = sp.csr_array([[1.0, 2.0], [0.0, 1.0]])
        >>> sp.ops.SpGEMMPlan(A, A).compute(3 * A, A).toarray().get()
        array([[ 3., 12.],
               [ 0.,  3.]])
        """
        device = self._device
        a, b = product_operands(A, B, device)
        if (a._shape, b._shape) != self._shapes:
            raise ValueError(
                f"the plan is for shapes {self._shapes[0]} and {self._shapes[1]}, "
                f"got {a._shape} and {b._shape}"
            )
        if self._inner is not None:
            a, b, inner = without_unused_inner(a, b)
            if not device.same_indices(inner, self._inner):
                raise _another_pattern("A or B")
        a, b = a._compress_("csr", False), b._compress_("csr", False)
        dtype = promote(a.dtype, b.dtype)
        data = products.spgemm_values(
            device,
            (*self._a, self._values("A", a, self._a, dtype)),
            (*self._b, self._values("B", b, self._b, dtype)),
            self._pattern,
            b._shape[1],
        )
        shape = a._shape[0], b._shape[1]
        product = a._new_compressed_("csr", (*self._pattern, data), shape, Ordering.CANONICAL)
        product._pattern_.borrowed = True
        return product
