"""The vector steps of the iterative solvers. Operands are flat, contiguous and of one dtype."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from npsparse._primitives.dense import add_scaled
from npsparse._runtime.arrays import cast, contiguous
from npsparse._runtime.device import Array, Device, DType, Scalar
from npsparse._runtime.devices import move
from npsparse._runtime.dtypes import FLOAT64, accumulator, is_inexact, promote
from npsparse.linalg._operators import Product


def working_dtype(*dtypes: DType) -> np.dtype[Any]:
    """Return the LAPACK dtype in which operands of `dtypes` are solved for."""
    result: DType = np.dtype(np.float32)
    for dtype in map(np.dtype, dtypes):
        result = promote(result, accumulator(dtype) if is_inexact(dtype) else FLOAT64)
    return {"g": FLOAT64, "G": np.dtype(complex)}.get(result.char, result)


def power_of_two_near(size: float) -> float:
    """Return a scale that rounds nothing; 1 for zero, infinity and NaN."""
    return 2.0 ** (np.frexp(size)[1].item() - 1) if 0 < size < np.inf else 1.0


class ComplexValuesError(TypeError):
    """A start or a product is complex, in a system whose stated dtypes are real."""


class Vectors:
    """Vectors of one dtype on one device. Scalars are NumPy's, so dividing by zero only warns."""

    def __init__(self, device: Device, dtype: np.dtype[Any]) -> None:
        self.device = device
        self.dtype = dtype

    def adopt(self, values: ArrayLike) -> Array:
        """Return dense values as a vector, which may share their memory."""
        array = move(values, self.device)
        if array.dtype != self.dtype:
            if array.dtype.kind == "c" != self.dtype.kind:
                raise ComplexValuesError(
                    f"got complex values in a system of dtype {self.dtype}; "
                    "give the operator or the right-hand side a complex dtype"
                )
            array = cast(self.device, array, self.dtype)
        return contiguous(self.device, array).reshape(-1)

    def through(self, product: Product) -> Product:
        """Return `product` as a function between vectors. Its results are for reading only."""
        return lambda x: self.adopt(product(x))

    def inner(self, x: Array, y: Array) -> np.inexact:
        """Return the sum of conj(x) * y. Waits."""
        return np.vdot(x, y)

    def norm(self, x: Array) -> np.floating:
        """Return the Euclidean length. Waits."""
        return np.linalg.norm(x)

    def add(self, y: Array, factor: Scalar, x: Array) -> None:
        """Set y to y + factor * x."""
        add_scaled(self.device, y, self.dtype.type(factor).tobytes(), x, False)

    def scale_and_add(self, y: Array, factor: Scalar, x: Array) -> None:
        """Set y to factor * y + x."""
        add_scaled(self.device, y, self.dtype.type(factor).tobytes(), x, True)

    def scaled(self, factor: Scalar, x: Array) -> Array:
        return self.dtype.type(factor) * x


class _HostVectors(Vectors):
    """One threaded pass for each step, and no call into BLAS, whose threads would fight ours."""

    def inner(self, x: Array, y: Array) -> np.inexact:
        return self.device.primitives["inner_product"](x, y)[0]

    def norm(self, x: Array) -> np.floating:
        parts = x.view(x.real.dtype)
        return np.sqrt(self.inner(parts, parts))

    def add(self, y: Array, factor: Scalar, x: Array) -> None:
        self.device.primitives["update_vector"](y, np.array([factor], self.dtype), x, False)

    def scale_and_add(self, y: Array, factor: Scalar, x: Array) -> None:
        self.device.primitives["update_vector"](y, np.array([factor], self.dtype), x, True)


def vectors_on(device: Device, dtype: DType) -> Vectors:
    return (_HostVectors if device.is_host else Vectors)(device, dtype)
