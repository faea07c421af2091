"""Linear operators whose vectors stay on their device.

This file's path, and the names of its classes, functions and attributes, are a file format: pickled
operators hold them.
"""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.sparse.linalg import LinearOperator as SciPyOperator

from npsparse._builders.via_scipy import to_scipy
from npsparse._primitives.products import arrange_columns, spmv_arranged
from npsparse._runtime.arrays import is_dense, is_dense_matrix
from npsparse._runtime.device import Array, Dense, Device, DType, Scalar, Shape
from npsparse._runtime.devices import common_device, device_of, move
from npsparse._runtime.dtypes import promote
from npsparse._runtime.profile import HostFallbackError
from npsparse._runtime.versions import OPERATOR_PICKLES_NEED_LIBRARY
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import Operand, issparse, on_device
from npsparse._sparse.shapes import is_integer

Product = Callable[[Array], Array]


class OperatorLike(Protocol):
    """A sparse or dense matrix, an operator, or an object with `shape` and `matvec`."""

    @property
    def shape(self) -> Shape: ...


class LinearOperator(SciPyOperator):
    """A matrix known only by its products; SciPy's solvers accept it too.

    Make one from functions, or as a subclass that defines `_matvec` or `_matmat`, and `_rmatvec`,
    `_rmatmat` or `_adjoint` if it has an adjoint. Operators can be added, multiplied, scaled and
    raised to powers. Products are our dense arrays.

    Parameters
    ----------
    shape : (int, int)
        The rows and columns of the matrix A.
    matvec : callable
        Returns ``A @ x`` for a vector.
    rmatvec : callable, optional
        Returns ``A.H @ x``.
    matmat : callable, optional
        Returns ``A @ X`` for a matrix; by default `matvec` takes each column.
    dtype : dtype, optional
        That of A; by default one trial product shows it.
    rmatmat : callable, optional
        Returns ``A.H @ X``.

    Examples
    --------
    >>> import npsparse as sp
    >>> twice = sp.linalg.LinearOperator((2, 2), matvec=lambda x: 2 * x)
    >>> twice.matvec([1.0, 2.0]).get()
    array([2., 4.])
    """

    ndim = 2
    dtype: DType
    shape: Shape

    def __new__(cls, *arguments: object, **keywords: object) -> Any:
        if cls is LinearOperator:
            return object.__new__(FunctionOperator)
        if not (_overrides(cls, "_matvec") or _overrides(cls, "_matmat")):
            message = f"{cls.__name__} should implement at least one of _matvec and _matmat"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        return super(SciPyOperator, cls).__new__(cls)

    @overload
    def __init__(self, dtype: DTypeLike | None, shape: Sequence[int]) -> None: ...
    @overload
    def __init__(
        self,
        shape: Sequence[int],
        matvec: Callable[[Dense], ArrayLike] | None,
        rmatvec: Callable[[Dense], ArrayLike] | None = None,
        matmat: Callable[[Dense], Operand] | None = None,
        dtype: DTypeLike | None = None,
        rmatmat: Callable[[Dense], Operand] | None = None,
    ) -> None: ...
    def __init__(self, dtype: DTypeLike | None, shape: Sequence[int]) -> None:  # type: ignore[misc]
        shape = tuple(shape)
        if len(shape) != 2:
            raise ValueError(f"invalid shape {shape!r} (must be 2-d)")
        super().__init__(dtype, shape)

    if OPERATOR_PICKLES_NEED_LIBRARY:

        def __setstate__(self, state: dict[str, object]) -> None:
            super().__setstate__({"_xp": np.empty(0), **state})

    def _init_dtype(self) -> None:
        """Find an unstated dtype from one product with the narrowest integers."""
        if self.dtype is None:
            try:
                self.dtype = self.matvec(np.zeros(self.shape[1], np.int8)).dtype
            except OverflowError:
                self.dtype = np.dtype(int)

    def _matvec(self, x: Array) -> Array:
        return self.matmat(x.reshape(-1, 1))

    def _matmat(self, X: Array) -> Array:
        return _by_columns(self.matvec, X)

    def _rmatvec(self, x: Array) -> Array:
        if _overrides(type(self), "_adjoint"):
            return self.H.matvec(x)
        if _overrides(type(self), "_rmatmat"):
            return self._rmatmat(x.reshape(-1, 1))
        raise NotImplementedError(f"{self!r} has no adjoint: define _rmatvec or _adjoint")

    def _rmatmat(self, X: Array) -> Array:
        if _overrides(type(self), "_adjoint"):
            return self.H.matmat(X)
        return _by_columns(self.rmatvec, X)

    def _adjoint(self) -> "LinearOperator":
        return _Composite(
            self.shape[::-1],
            self.dtype,
            (self,),
            partial(_apply_adjoint, self),
            partial(_apply, self),
        )

    def _transpose(self) -> "LinearOperator":
        products = (
            partial(_conjugated, partial(_apply_adjoint, self)),
            partial(_conjugated, partial(_apply, self)),
        )
        return _Composite(self.shape[::-1], self.dtype, (self,), *products)

    # Only for the pickles of 0.1.0, which name them. A subclass may reuse these names, so what it
    # does not share with SciPy's class is done by functions.
    def _forward(self, x: Array) -> Array:
        return _apply(self, x)

    def _backward(self, x: Array) -> Array:
        return _apply_adjoint(self, x)

    def matvec(self, x: ArrayLike) -> Dense:
        """Return A @ x, for x of shape (N,) or (N, 1)."""
        return _times_vector(self, self._matvec, x, *self.shape)

    def rmatvec(self, x: ArrayLike) -> Dense:
        """Return A.H @ x, for x of shape (M,) or (M, 1)."""
        return _times_vector(self, self._rmatvec, x, *self.shape[::-1])

    def matmat(self, X: Operand) -> Any:
        """Return A @ X, for X of shape (N, K)."""
        return _times_block(self, self._matmat, X, self.shape[1])

    def rmatmat(self, X: Operand) -> Any:
        """Return A.H @ X, for X of shape (M, K)."""
        return _times_block(self, self._rmatmat, X, self.shape[0])

    def dot(self, x: Operand | OperatorLike) -> Any:
        """Return the product with an array, or the operator for that with an operator or scalar."""
        if isinstance(x, SciPyOperator):
            return _chain(self, aslinearoperator(x))
        if np.isscalar(x):
            return _scaled(self, x)
        return _apply(self, _plain(x))

    def rdot(self, x: Operand | OperatorLike) -> Any:
        """Return x @ A; as `dot`, with the operands exchanged."""
        if isinstance(x, SciPyOperator):
            return _chain(aslinearoperator(x), self)
        if np.isscalar(x):
            return _scaled(self, x)
        return _apply(self.T, _plain(x).T).T

    def __rmul__(self, x: Operand | OperatorLike) -> Any:
        return self.rdot(x)

    def __truediv__(self, divisor: Scalar) -> "LinearOperator":
        if not isinstance(divisor, (int, float, complex, np.number)):
            raise ValueError(f"Can only divide a linear operator by a scalar, got {divisor!r}")
        return _scaled(self, 1.0 / divisor)

    def __neg__(self) -> "LinearOperator":
        return _scaled(self, -1)

    def __add__(self, other: SciPyOperator) -> "LinearOperator":
        if not isinstance(other, SciPyOperator):
            return NotImplemented
        if other.shape != self.shape:
            raise ValueError(f"cannot add {self} and {other}: shape mismatch")
        _, other = terms = self, aslinearoperator(other)
        forward = partial(_summed, partial(_apply, self), partial(_apply, other))
        backward = partial(_summed, partial(_apply_adjoint, self), partial(_apply_adjoint, other))
        return _Composite(self.shape, _result_dtype(*terms), terms, forward, backward)

    def __pow__(self, exponent: int) -> "LinearOperator":
        count = exponent
        if not np.isscalar(exponent):
            return NotImplemented
        if self.shape[0] != self.shape[1]:
            raise ValueError(f"square LinearOperator expected, got {self!r}")
        if not is_integer(count) or count < 0:
            raise ValueError(f"the exponent must be a non-negative integer, got {exponent!r}")
        forward = partial(_in_turn, [np.copy, *[partial(_apply, self)] * count])
        backward = partial(_in_turn, [np.copy, *[partial(_apply_adjoint, self)] * count])
        return _Composite(self.shape, self.dtype, (self, count), forward, backward)


def _parts(operand: object, within: tuple[int, ...] = ()) -> list[object]:
    if not isinstance(operand, LinearOperator):
        return [operand]
    if id(operand) in within:
        return []
    arguments, within = getattr(operand, "args", ()), (*within, id(operand))
    if isinstance(operand, (FunctionOperator, _MatrixOperator)):
        return [part for argument in arguments for part in _parts(argument, within)]
    # A subclass's `args` may mean anything, so at most they hint at one device.
    hints = arguments if isinstance(arguments, (tuple, list)) else ()
    parts = (part for hint in hints for part in _parts(hint, within))
    return [part for part in parts if device_of(part)][:1]


def operands_device(*operands: object) -> Device:
    """As `common_device`, where an operator stands for the matrices in its `args`."""
    return common_device(*(part for operand in operands for part in _parts(operand)))


def _overrides(cls: type, method: str) -> bool:
    return getattr(cls, method) is not getattr(LinearOperator, method)


def _operand(x: Any) -> Any:
    return x if device_of(x) is not None or issparse(x) else np.asanyarray(x)


def _plain(x: object) -> Any:
    x = _operand(x)
    return x.A if is_dense_matrix(x) else x


def _is_vector(x: Array) -> bool:
    return not issparse(x) and (x.ndim == 1 or x.shape[1:] == (1,))


def _applied(product: Product, x: Array) -> Array:
    """Call a product, on a host copy if it turns out to take only NumPy's own arrays."""
    try:
        return product(x)
    except Exception as refusal:  # compiled code has errors of its own for a foreign array
        device = device_of(x)
        if device is None or device.is_host:
            raise
        try:
            device.count_fallback("a LinearOperator's product")
            return _on_host(product, x)
        except Exception as error:
            # strict() forbids the second try, so only the text can tell what was refused.
            if isinstance(error, HostFallbackError) and type(x).__name__ in str(refusal):
                raise
        raise


def _apply(operator: LinearOperator, x: Array) -> Array:
    return operator.matvec(x) if _is_vector(x) else operator.matmat(x)


def _apply_adjoint(operator: LinearOperator, x: Array) -> Array:
    return operator.rmatvec(x) if _is_vector(x) else operator.rmatmat(x)


def _times_vector(
    operator: LinearOperator, product: Product, x: ArrayLike, rows: int, columns: int
) -> Dense:
    x = _operand(x)
    if x.shape != (columns,) and x.shape != (columns, 1):
        raise ValueError(f"dimension mismatch: expected {columns} values, got shape {x.shape}")
    y = _applied(product, x)
    device = device_of(y) or device_of(x) or operands_device(operator)
    return device.public(device.asarray(y).reshape(rows, *x.shape[1:]), is_dense_matrix(x))


def _times_block(operator: LinearOperator, product: Product, X: Any, columns: int) -> Any:
    X = _operand(X)
    if X.ndim != 2 or X.shape[0] != columns:
        raise ValueError(
            f"dimension mismatch: expected a 2-d array of {columns} rows, got shape {X.shape}"
        )
    try:
        Y = _applied(product, X)
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        if not issparse(X):
            raise
        raise TypeError(
            "Unable to multiply a LinearOperator with a sparse matrix: its products take "
            "dense arrays, so pass the matrix through aslinearoperator"
        ) from error
    device = device_of(Y) or device_of(X) or operands_device(operator)
    if issparse(Y):
        return on_device(Y, device)
    return device.public(device.asarray(Y), is_dense_matrix(Y))


def _by_columns(product: Product, X: Array) -> Array:
    return np.hstack([product(X[:, k : k + 1]) for k in range(X.shape[1])])


# Composites are made of module-level functions, so that they can be pickled.
def _conjugated(product: Product, x: Array) -> Array:
    return product(x.conj()).conj()


def _summed(first: Product, second: Product, x: Array) -> Array:
    return first(x) + second(x)


def _times(factor: complex, product: Product, x: Array) -> Array:
    return factor * product(x)


def _in_turn(products: list[Product], x: Array) -> Array:
    for product in products:
        x = product(x)
    return x


def _on_host(product: Product, x: Array) -> Array:
    return product(to_scipy(x))


def _result_dtype(*operators: LinearOperator) -> DType:
    first, second = (np.dtype(operator.dtype) for operator in operators)
    return promote(first, second)


def _chain(left: LinearOperator, right: LinearOperator) -> LinearOperator:
    if left.shape[1] != right.shape[0]:
        raise ValueError(f"cannot multiply {left} and {right}: shape mismatch")
    forward = partial(_in_turn, [partial(_apply, right), partial(_apply, left)])
    backward = partial(_in_turn, [partial(_apply_adjoint, left), partial(_apply_adjoint, right)])
    shape = left.shape[0], right.shape[1]
    return _Composite(shape, _result_dtype(left, right), (left, right), forward, backward)


def _scaled(operator: LinearOperator, factor: Any) -> LinearOperator:
    dtype = np.result_type(np.dtype(operator.dtype), factor)
    if (
        isinstance(operator, _Composite)
        and getattr(operator._vector_products[0], "func", None) is _times
    ):
        operator, factor = operator.args[0], factor * operator.args[1]  # type: ignore[assignment]
    forward = partial(_times, factor, partial(_apply, operator))
    backward = partial(_times, factor.conjugate(), partial(_apply_adjoint, operator))
    return _Composite(operator.shape, dtype, (operator, factor), forward, backward)


class FunctionOperator(LinearOperator):
    def __init__(
        self,
        shape: Sequence[int],
        matvec: Product | None,
        rmatvec: Product | None = None,
        matmat: Product | None = None,
        dtype: DTypeLike | None = None,
        rmatmat: Product | None = None,
    ) -> None:
        super().__init__(dtype, shape)
        self.args: tuple[object, ...] = ()
        self._vector_products = matvec, rmatvec
        self._block_products = matmat, rmatmat
        self._init_dtype()

    def _vector_product(self, side: int, x: Array) -> Array:
        if product := self._vector_products[side]:
            return product(x)
        if product := self._block_products[side]:
            return product(x.reshape(-1, 1))
        raise NotImplementedError(f"{('matvec', 'rmatvec')[side]} is not defined for {self!r}")

    def _matvec(self, x: Array) -> Array:
        return self._vector_product(0, x)

    def _rmatvec(self, x: Array) -> Array:
        return self._vector_product(1, x)

    def _matmat(self, X: Array) -> Array:
        product = self._block_products[0]
        return product(X) if product else _by_columns(self.matvec, X)

    def _rmatmat(self, X: Array) -> Array:
        product = self._block_products[1]
        return product(X) if product else _by_columns(self.rmatvec, X)


class _Composite(FunctionOperator):
    """An expression in the operators and scalars `args`. Its products take vectors and blocks."""

    def __init__(
        self,
        shape: Shape,
        dtype: DTypeLike,
        args: tuple[object, ...],
        forward: Product,
        backward: Product,
    ) -> None:
        super().__init__(shape, forward, backward, forward, dtype, backward)
        self.args = args


class _MatrixOperator(LinearOperator):
    """The operator of a sparse or dense matrix `A` on a device."""

    def __init__(self, matrix: Any) -> None:
        super().__init__(matrix.dtype, matrix.shape)
        self.A = matrix
        self.args = (matrix,)
        self._known_adjoint: LinearOperator | None = None

    def _matvec(self, x: Array) -> Array:
        return self._matmat(x)

    def _matmat(self, X: Array) -> Array:
        return self.A @ X

    def _adjoint(self) -> LinearOperator:
        if self._known_adjoint is None:
            flipped = self.A.T.conj() if self.dtype.kind == "c" else self.A.T
            self._known_adjoint = for_solver(_MatrixOperator(flipped))
        return self._known_adjoint


class _RowOperator(_MatrixOperator):
    """Converts its matrix once, to csr and to the products' dtype, where `@` would every time."""

    def __init__(self, matrix: Any) -> None:
        super().__init__(matrix.tocsr())
        self._by_dtype: dict[DType, Any] = {}

    def _matrix_for(self, X: Array) -> Sparse:
        if X.dtype not in self._by_dtype:
            A, dtype = self.A, promote(self.dtype, X.dtype)
            # With indices of its own, which a later sort of the matrix cannot move.
            cast = A if dtype == A.dtype else A._with_data(A._stored_data_().astype(dtype))
            self._by_dtype[X.dtype] = cast
        return self._by_dtype[X.dtype]

    def _matmat(self, X: Array) -> Array:
        return self._matrix_for(X) @ X


class _Arrangements(dict[tuple[DType, int], Array]):
    """By dtype and number of entries. Pickled empty, as they suit only one kind of card."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(self), ()


class _ArrangedOperator(_RowOperator):
    """Also keeps what an Ascend device works out from the indices, for products with a vector."""

    def __init__(self, matrix: Sparse) -> None:
        super().__init__(matrix)
        self._arrangements = _Arrangements()

    def _matvec(self, x: Array) -> Array:
        matrix = self._matrix_for(x)
        device = matrix._device_
        if x.dtype != matrix.dtype or device_of(x) is not device or matrix.shape != self.shape:
            return matrix @ x
        arrays = matrix._arrays_()
        key = x.dtype, len(arrays[1])
        if key not in self._arrangements:
            self._arrangements[key] = arrange_columns(device, arrays, self.shape[1])
        return spmv_arranged(device, arrays, self._arrangements[key], device.asarray(x))


def for_solver(operator: LinearOperator) -> LinearOperator:
    """Return an equal operator for many products, during which its matrices do not change."""
    if not (isinstance(operator, _MatrixOperator) and isinstance(operator.A, Sparse)):
        return operator
    return (_RowOperator if operator.A._device_.is_host else _ArrangedOperator)(operator.A)


def as_operator(A: Any, device: Device | None) -> LinearOperator:
    """Return `A` as our operator. A host matrix is uploaded to `device`, or to the current one."""
    if isinstance(A, LinearOperator):
        return A
    if isinstance(A, SciPyOperator):
        names = "matvec", "rmatvec", "matmat", "rmatmat"
        matvec, rmatvec, matmat, rmatmat = (partial(_on_host, getattr(A, name)) for name in names)
        return FunctionOperator(A.shape, matvec, rmatvec, matmat, A.dtype, rmatmat)
    if issparse(A) or is_dense(A):
        if A.ndim > 2:
            raise ValueError(f"an operator's array must have ndim <= 2, got shape {A.shape}")
        device = common_device(A, beside=device)
        if issparse(A):
            return _MatrixOperator(on_device(A, device))
        return _MatrixOperator(device.public(np.atleast_2d(move(A, device))))
    if hasattr(A, "shape") and hasattr(A, "matvec"):
        optional = {name: getattr(A, name, None) for name in ("rmatvec", "rmatmat", "dtype")}
        return FunctionOperator(A.shape, A.matvec, **optional)
    raise TypeError(
        f"type not understood: {type(A).__name__}; expected a sparse matrix, a dense array, a "
        "LinearOperator or an object with `shape` and `matvec`"
    )


def aslinearoperator(A: OperatorLike) -> LinearOperator:
    """Return a matrix, a SciPy operator or an object with `shape` and `matvec` as our operator."""
    return as_operator(A, None)
