"""`blas.linear` and `blas.Linear`: x @ weight.T."""

from typing import Any

from numpy.typing import ArrayLike

from npsparse._primitives import linear as primitives
from npsparse._runtime.arrays import cast, dense_operand
from npsparse._runtime.device import Array, Dense, Device, Shape
from npsparse._runtime.devices import common_device, find_device
from npsparse._runtime.dtypes import FLOAT16
from npsparse._sparse.base import Sparse
from npsparse._sparse.classes import csr_array
from npsparse._sparse.formats import Operand, SparseOperand, issparse


def linear(x: ArrayLike, weight: Operand) -> Dense:
    """Return `x @ weight.T`, for x of shape (M, K) and a weight of shape (N, K).

    Parameters
    ----------
    x : dense 2-D array
        Beside a dense weight: float16, or bool or 8-bit integers, which that holds exactly.
    weight : dense or sparse 2-D array
        A dense one has those dtypes too. A sparse one may have any, and so may `x` then.

    Returns
    -------
    dense array
        Of shape (M, N). For a dense weight it is float16, summed in float32 and rounded once.

    Raises
    ------
    TypeError
        If a dense operand is wider than float16; precision is never lowered for you.
    ValueError
        If the numbers of columns differ.

    Notes
    -----
    On `cpu`, NumPy's BLAS multiplies in float32, with its own thread setting. On Ascend the Cube
    does. The vendor warns that a NaN there may be reported as an execution error; the simulator
    and `cpu` propagate it.

    Examples
    --------
    >>> import numpy as np
    >>> import npsparse as sp
    >>> sp.blas.linear(np.ones((1, 5), np.float16), np.ones((3, 5), np.float16)).get()
    array([[5., 5., 5.]], dtype=float16)
    """
    device = common_device(x, weight)
    if issparse(weight):
        return _by_sparse(device, x, _sparse_weight(device, weight, copy=False))
    weight = _as_float16(device, _dense(device, weight, "weight"), "weight")
    return _by_dense(device, x, weight, weight.shape, packed=False)


class Linear:
    """`linear` with a fixed weight, which is copied and put in the device's layout once.

    A pickle keeps a dense weight in that layout, so it loads only where the same device exists.
    On `cpu` the layout is float32.

    Parameters
    ----------
    weight : dense or sparse 2-D array
        Of shape (N, K), with the dtypes that `linear` takes.

    Raises
    ------
    TypeError
        If a dense weight is wider than float16.

    Examples
    --------
    >>> import numpy as np
    >>> import npsparse as sp
    >>> layer = sp.blas.Linear(np.ones((3, 5), np.float16))
    >>> layer(np.ones((2, 5), np.float16)).shape
    (2, 3)
    """

    def __init__(self, weight: Operand) -> None:
        self._device = device = common_device(weight)
        self._weight: Any
        if issparse(weight):
            weight = self._weight = _sparse_weight(device, weight, copy=True)
        else:
            weight = _as_float16(device, _dense(device, weight, "weight"), "weight")
            self._weight = primitives.pack_weight(device, weight)
        self._shape = weight.shape

    def __call__(self, x: ArrayLike) -> Dense:
        """Return `x @ weight.T`."""
        if isinstance(self._weight, Sparse):
            return _by_sparse(self._device, x, self._weight)
        return _by_dense(self._device, x, self._weight, self._shape, packed=True)

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_device": self._device.name}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if issparse(state["_weight"]):
            self._device = self._weight._device_
        else:
            # No other device will do, since the weight is in this one's layout.
            self._device = find_device(state["_device"])
            self._weight = self._device.asarray(self._weight)

    def __repr__(self) -> str:
        return f"<Linear with a weight of shape {self._shape} on {self._device.name}>"


def _by_dense(device: Device, x: ArrayLike, weight: Array, shape: Shape, packed: bool) -> Dense:
    x = _as_float16(device, _input(device, x, shape), "x")
    return device.public(primitives.linear(device, x, weight, shape[0], packed))


def _by_sparse(device: Device, x: ArrayLike, weight: Sparse) -> Dense:
    return (weight @ _input(device, x, weight.shape).T).T


def _sparse_weight(device: Device, weight: SparseOperand, copy: bool) -> Sparse:
    _require_two_axes(weight, "weight")
    return csr_array(weight, copy=copy, device=device.name)


def _input(device: Device, x: ArrayLike, weight_shape: Shape) -> Array:
    x = _dense(device, x, "x")
    if x.shape[1] != weight_shape[1]:
        raise ValueError(
            f"x of shape {x.shape} and weight of shape {weight_shape} must have the same number "
            "of columns: the product is x @ weight.T"
        )
    return x


def _dense(device: Device, operand: Operand, name: str) -> Array:
    array = None if issparse(operand) else dense_operand(operand, device)
    if array is None:
        raise TypeError(f"{name} must be a dense array, got {type(operand).__name__}")
    _require_two_axes(array, name)
    return array


def _require_two_axes(operand: SparseOperand | Array, name: str) -> None:
    if operand.ndim != 2:
        raise ValueError(f"{name} must have two dimensions, got shape {operand.shape}")


def _as_float16(device: Device, array: Array, name: str) -> Array:
    exact = array.dtype == FLOAT16 or (array.dtype.kind in "biu" and array.dtype.itemsize == 1)
    if not exact:
        raise TypeError(
            f"{name} must be float16, got {array.dtype}; linear does not lower precision itself, "
            f"so pass {name}.astype(np.float16)"
        )
    return cast(device, array, FLOAT16)
