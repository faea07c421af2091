"""DLPack capsules for what NumPy cannot describe: bfloat16, and memory on an Ascend device."""

import ctypes
from types import SimpleNamespace
from typing import Any

import numpy as np

from npsparse._runtime.dtypes import is_bfloat16

HOST = (1, 0)
#: kDLExtDev, under which torch_npu exchanges tensors.
ASCEND = 12
_BFLOAT_CODE = 4


class _TensorHead(ctypes.Structure):
    """The first fields of a DLTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("dtype_code", ctypes.c_uint8),
    )


class _VersionedHead(ctypes.Structure):
    """The first fields of a DLManagedTensorVersioned; the unversioned one starts at `tensor`."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _TensorHead),
    )


_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def tensor_in(capsule: Any) -> _TensorHead:
    name = _capsule_name(capsule)
    address = _capsule_pointer(capsule, name)
    if name == b"dltensor":
        return _TensorHead.from_address(address)
    return _VersionedHead.from_address(address).tensor


def host_capsule(array: np.ndarray, **options: Any) -> Any:
    """Return the capsule of a plain NumPy array; `options` are those of `__dlpack__`."""
    if not is_bfloat16(array.dtype):
        return array.__dlpack__(**options)
    capsule = array.view(np.uint16).__dlpack__(**options)
    tensor_in(capsule).dtype_code = _BFLOAT_CODE
    return capsule


def device_capsule(
    layout: np.ndarray, address: int, ordinal: int, owner: Any, max_version: Any
) -> Any:
    """Return the capsule of `owner`'s device memory, laid out from `address` as `layout` is."""
    interface = {
        "version": 3,
        "data": (address, False),
        "shape": layout.shape,
        "strides": layout.strides,
        "typestr": f"|V{layout.itemsize}",
    }
    # Never read on the host. Through it the capsule keeps `owner` alive.
    pointing = np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner))
    # NumPy leaves byte_offset at 0, which matters because torch_npu ignores it.
    capsule = host_capsule(pointing.view(layout.dtype), max_version=max_version)
    tensor = tensor_in(capsule)
    tensor.device_type, tensor.device_id = ASCEND, ordinal
    return capsule
