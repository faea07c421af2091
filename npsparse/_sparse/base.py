"""The operations of csr, csc and coo, as thin methods over the functions beside this file."""

from __future__ import annotations

from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from npsparse._runtime.arrays import copy_of, is_scalar, scalar_value
from npsparse._runtime.device import Array, Dense, Device, Scalar
from npsparse._runtime.devices import common_device, find_device
from npsparse._runtime.dtypes import is_half
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._runtime.versions import Self
from npsparse._sparse import (
    arithmetic,
    comparison,
    dense,
    diagonals,
    elementwise,
    entries,
    extrema,
    inputs,
    multiply,
    notebook,
    products,
    rank_one,
    reductions,
)
from npsparse._sparse.formats import Operand, SparseOperand
from npsparse._sparse.shapes import Axis, ShapeLike
from npsparse._sparse.storage import Storage


class Sparse(Storage):
    """A csr, csc or coo matrix on a device, of an `_array` or a `_matrix` class."""

    def __init__(
        self,
        arg1: object,
        shape: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        copy: bool = False,
        device: str | None = None,
        *,
        maxprint: int | None = None,
    ) -> None:
        if maxprint is not None:
            self.maxprint = maxprint
        self._device_ = (
            common_device(*inputs.constructor_parts(arg1))
            if device is None
            else find_device(device)
        )
        self._become_(inputs.construct(self, arg1, shape, dtype, copy))

    def _operand_(self, device: Device) -> Self:
        if self._device_ is not device:
            common_device(self, beside=device)
        return self

    def toarray(self, order: str | None = None, out: Array | None = None) -> Dense:
        """Return the dense array, with duplicates summed in stored order.

        By default csc gives order "F" and the others "C". An `out` must have this shape and dtype;
        padding between its rows or columns is left alone.
        """
        return dense.to_array(self, order, out)

    def todense(self, order: str | None = None, out: Array | None = None) -> Dense:
        """Return what `toarray` does; for the `_matrix` classes it behaves as `np.matrix`."""
        return dense.to_dense(self, order, out)

    def reshape(self, *shape: ShapeLike, order: str = "C", copy: bool = False) -> Sparse:
        """Return the same elements in another shape, as coo. One length may be -1."""
        return entries.reshape(self, shape, order, copy)

    def nonzero(self) -> tuple[Dense, ...]:
        """Return, for each axis, the coordinates of the stored entries that are not zero."""
        return entries.nonzero(self)

    def __str__(self) -> str:
        return entries.listing(self)

    def _repr_html_(self) -> str:
        return notebook.as_html(self, type(self).__name__)

    @overload
    def __matmul__(self, other: SparseOperand) -> Sparse: ...
    @overload
    def __matmul__(self, other: ArrayLike) -> Dense: ...
    def __matmul__(self, other: Any) -> Sparse | Array:
        device = self._device_
        if type(other) in device.array_types:
            # The commonest calls are short enough for dispatch to show.
            if other.ndim == 1 and other.shape == self._shape[1:]:
                return device.public(products.dense_product(self, device.asarray(other)))
            if (
                other.shape[:-1] == self._shape[1:]
                and other.ndim == 2
                and other.dtype == self._stored_.dtype
            ):
                return products.times_matrix(self, other)
        elif isinstance(other, Sparse):
            return products.times_sparse(self, other._operand_(device))
        return products.matmul(self, other, reflected=False)

    def __rmatmul__(self, other: Operand) -> Sparse | Array:
        return products.matmul(self, other, reflected=True)

    @overload
    def __add__(self, other: SparseOperand | Scalar) -> Sparse: ...
    @overload
    def __add__(self, other: Array) -> Dense: ...
    def __add__(self, other: Operand) -> Sparse | Dense:
        return arithmetic.sum_with(self, other, subtract=False, reflected=False)

    def __radd__(self, other: Operand) -> Sparse | Dense:
        return arithmetic.sum_with(self, other, subtract=False, reflected=True)

    def __sub__(self, other: Operand) -> Sparse | Dense:
        return arithmetic.sum_with(self, other, subtract=True, reflected=False)

    def __rsub__(self, other: Operand) -> Sparse | Dense:
        return arithmetic.sum_with(self, other, subtract=True, reflected=True)

    def __imul__(self, other: Operand) -> Self:
        if not is_scalar(other):
            return NotImplemented
        data = self._stored_data_()
        data *= scalar_value(other)
        return self

    def __itruediv__(self, other: Operand) -> Self:
        if not is_scalar(other):
            return NotImplemented
        factor = elementwise.reciprocal(other)
        data = self._stored_data_()
        # A scalar would be rounded to 16 bits first, where most reciprocals underflow.
        data *= np.reshape(factor, 1) if is_half(self.dtype) else factor
        return self

    def __truediv__(self, other: Operand) -> Sparse | Dense:
        return arithmetic.divide(self, other)

    def multiply(self, other: Operand) -> Sparse | Dense:
        """Return the elementwise product with a scalar, a dense array or a sparse one.

        Up to two axes, either operand may be a row or a column that is repeated.
        """
        return multiply.multiply(self, other)

    def spr(self, alpha: Scalar, x: Operand, *, lower: bool = False, incx: int = 1) -> Sparse:
        """Return this square matrix plus one triangle of `alpha * x * x.T`, diagonal included.

        The other triangle stays as it is. An entry that the update cancels is dropped.

        Parameters
        ----------
        alpha : scalar
            The factor of the update.
        x : dense or sparse vector
            Only its non-zeros create entries.
        lower : bool, optional
            Whether to update the lower triangle, and not the upper.
        incx : int, optional
            The stride in `x`. A negative one reads it backwards.

        Returns
        -------
        sparse array or matrix

        Raises
        ------
        ValueError
            If the matrix is not square, or `x` is too short.

        Examples
        --------
        >>> import npsparse as sp
        >>> sp.eye_array(2, format="csr").spr(1.0, [1.0, 2.0]).toarray().get()
        array([[2., 2.],
               [0., 5.]])
        """
        return rank_one.spr(self, alpha, x, lower, incx)

    def __eq__(self, other: Any) -> Any:
        return comparison.compare_with(self, other, "==")

    def __ne__(self, other: Any) -> Any:
        return comparison.compare_with(self, other, "!=")

    def __lt__(self, other: Operand) -> Sparse | Dense:
        return comparison.compare_with(self, other, "<")

    def __le__(self, other: Operand) -> Sparse | Dense:
        return comparison.compare_with(self, other, "<=")

    def __gt__(self, other: Operand) -> Sparse | Dense:
        return comparison.compare_with(self, other, ">")

    def __ge__(self, other: Operand) -> Sparse | Dense:
        return comparison.compare_with(self, other, ">=")

    def maximum(self, other: Operand) -> Sparse | Dense:
        """Return the larger of each element and `other`'s; dense if `other` is a dense array."""
        return comparison.extreme_with(self, other, np.maximum)

    def minimum(self, other: Operand) -> Sparse | Dense:
        """Return the smaller of each element and `other`'s; dense if `other` is a dense array."""
        return comparison.extreme_with(self, other, np.minimum)

    def sum(
        self,
        axis: Axis | None = None,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
        *,
        keepdims: bool = False,
    ) -> Any:
        """Return the sum of all elements, or the dense sums along `axis`.

        Integers and booleans are added as 64-bit integers unless `dtype` says otherwise. With
        `keepdims`, which Dask passes, the result is an array that keeps the summed axes.
        """
        return reductions.sum_along(self, axis, dtype, out, keepdims)

    def mean(
        self, axis: Axis | None = None, dtype: DTypeLike | None = None, out: Array | None = None
    ) -> Any:
        """Return the mean of all elements, absent ones included, or the means along `axis`."""
        return reductions.mean_along(self, axis, dtype, out)

    def count_nonzero(self, axis: int | None = None) -> Any:
        """Return the number of elements that are not zero, in all or in each line along `axis`."""
        return reductions.count_nonzero(self, axis)

    def max(self, axis: Axis | None = None, out: None = None, *, explicit: bool = False) -> Any:
        """Return the largest element, or as coo the largest along `axis`. NaN propagates.

        With `explicit`, absent elements do not count as zeros.
        """
        return extrema.extreme(self, "maximum", axis, out, explicit)

    def min(self, axis: Axis | None = None, out: None = None, *, explicit: bool = False) -> Any:
        """Return the smallest element, or as coo the smallest along `axis`; see `max`."""
        return extrema.extreme(self, "minimum", axis, out, explicit)

    def nanmax(self, axis: Axis | None = None, out: None = None, *, explicit: bool = False) -> Any:
        """Return what `max` does, but pass over NaN."""
        return extrema.extreme(self, "fmax", axis, out, explicit)

    def nanmin(self, axis: Axis | None = None, out: None = None, *, explicit: bool = False) -> Any:
        """Return what `min` does, but pass over NaN."""
        return extrema.extreme(self, "fmin", axis, out, explicit)

    def argmax(self, axis: Axis | None = None, out: None = None, *, explicit: bool = False) -> Any:
        """Return the first row-major position of the largest element, or of each along `axis`.

        With `explicit`, absent elements do not count as zeros.
        """
        return extrema.argextreme(self, "maximum", axis, out, explicit)

    def argmin(self, axis: Axis | None = None, out: None = None, *, explicit: bool = False) -> Any:
        """Return the first position of the smallest element; see `argmax`."""
        return extrema.argextreme(self, "minimum", axis, out, explicit)

    def diagonal(self, k: int = 0) -> Dense:
        """Return the elements (i, i + k) as a dense array."""
        return diagonals.diagonal(self, k)

    def trace(self, offset: int = 0) -> np.generic:
        """Return the sum of the elements (i, i + offset)."""
        return diagonals.trace(self, offset)

    def setdiag(self, values: ArrayLike, k: int = 0) -> None:
        """Set the elements (i, i + k) to a scalar, or as many of them as `values` has."""
        diagonals.set_diagonal(self, values, k)

    def __abs__(self) -> Self:
        return elementwise.map_values(self, np.absolute)

    def __round__(self, ndigits: int = 0) -> Self:
        return elementwise.rounded(self, ndigits)

    @retried_with_empty_pool
    def __neg__(self) -> Self:
        if self.dtype == bool:
            raise NotImplementedError("negating a boolean sparse array is not supported")
        return self._with_data(-self._stored_data_())

    @property
    def real(self) -> Self:
        """The real parts."""
        return self._with_data(copy_of(self._device_, self._stored_data_().real))

    @property
    def imag(self) -> Self:
        """The imaginary parts."""
        return self._with_data(copy_of(self._device_, self._stored_data_().imag))

    @retried_with_empty_pool
    def conjugate(self, copy: bool = True) -> Self:
        """Return the complex conjugate; with `copy=False` a real matrix returns itself."""
        if self.dtype.kind == "c":
            return self._with_data(np.conjugate(self._stored_data_()))
        return self.copy() if copy else self

    def conj(self, copy: bool = True) -> Self:
        """Return the complex conjugate, as `conjugate` does."""
        return self.conjugate(copy)

    def power(self, n: Scalar, dtype: DTypeLike | None = None) -> Self:
        """Return each element to the non-zero scalar power `n`, computed in `dtype` if given."""
        return elementwise.power(self, n, dtype)

    arcsin = elementwise.map_method(np.arcsin)
    arcsinh = elementwise.map_method(np.arcsinh)
    arctan = elementwise.map_method(np.arctan)
    arctanh = elementwise.map_method(np.arctanh)
    ceil = elementwise.map_method(np.ceil)
    deg2rad = elementwise.map_method(np.deg2rad)
    expm1 = elementwise.map_method(np.expm1)
    floor = elementwise.map_method(np.floor)
    log1p = elementwise.map_method(np.log1p)
    rad2deg = elementwise.map_method(np.rad2deg)
    rint = elementwise.map_method(np.rint)
    sign = elementwise.map_method(np.sign)
    sin = elementwise.map_method(np.sin)
    sinh = elementwise.map_method(np.sinh)
    sqrt = elementwise.map_method(np.sqrt)
    tan = elementwise.map_method(np.tan)
    tanh = elementwise.map_method(np.tanh)
    trunc = elementwise.map_method(np.trunc)
