"""Bringing a constructor's operands to one device, and choosing the result's class."""

import warnings
from collections.abc import Sequence

from scipy.sparse import sparray

from npsparse._builders.base import Builder, as_builder
from npsparse._runtime.device import Device, DType
from npsparse._runtime.devices import common_device, device_of
from npsparse._runtime.dtypes import index_dtype
from npsparse._runtime.versions import WARNS_OF_DENSE_INPUT
from npsparse._sparse.base import Sparse
from npsparse._sparse.formats import CLASSES, DEVICE_FORMATS, Operand, issparse, on_device


def meeting_place(operands: Sequence[object]) -> Device:
    """Return the operands' device. A builder's counts only if no other operand has one."""
    placed = [o for o in operands if not isinstance(o, Builder) and device_of(o) is not None]
    builders = [operand for operand in operands if isinstance(operand, Builder)]
    return common_device(*(placed or builders[:1]))


def gives_array(function: str, operands: Sequence[object]) -> bool:
    """Return whether the result is of an `_array` class. Call it from the public function."""
    if WARNS_OF_DENSE_INPUT and not any(map(issparse, operands)):
        warnings.warn(
            f"`{function}` is switching to the sparse array interface: given only dense input it "
            "will return an array, not a matrix. Pass a coo_array or a coo_matrix to choose.",
            DeprecationWarning,
            stacklevel=3,
        )
    return any(isinstance(operand, sparray) for operand in operands)


def landed(operand: Operand, device: Device, is_array: bool = True) -> Sparse:
    """Return anything as csr, csc or coo, with its entries in SciPy's order, for reading only."""
    if not issparse(operand):
        return CLASSES["coo", is_array](operand, device=device.name)
    if operand.format in DEVICE_FORMATS:
        return on_device(operand, device)
    builder = as_builder(operand, device)
    if builder.format in ("lil", "dia"):
        return builder._operand_(device)
    return builder._convert_("coo", device)


def result_index(is_array: bool, largest: int, *dtypes: DType) -> DType:
    """Return the index dtype: arrays keep their operands' width, and matrices take the least."""
    return index_dtype(largest, *dtypes) if is_array else index_dtype(largest)
