"""Borrowing the memory of torch_npu's tensors."""

from importlib import import_module
from weakref import WeakValueDictionary

import numpy as np
import torch

from npsparse._ascend.array import DeviceArray
from npsparse._ascend.device import AscendDevice
from npsparse._runtime.device import Array, DType
from npsparse._runtime.devices import find_device

# NCHW, ND and NCDHW. torch_npu may keep a tensor in tiles instead, which its strides do not show.
_PLAIN_FORMATS = (0, 2, 30)
_ND = 2

# Views of one tensor borrow through one array, so that we can tell when they overlap.
_borrowed: WeakValueDictionary[tuple[int, int, int], DeviceArray] = WeakValueDictionary()


def _bytes_of(storage: torch.UntypedStorage, place: torch.device) -> DeviceArray:
    address, size = storage.data_ptr(), storage.nbytes()
    npu = import_module("torch_npu").npu

    def current_stream() -> int:
        if storage.data_ptr() != address:
            raise RuntimeError(
                "PyTorch has resized a tensor whose memory this array shares; convert it again"
            )
        # Reading the handle also makes torch_npu launch what it has queued on the host.
        return int(npu.current_stream(place).npu_stream)

    key = id(storage), address, size
    whole = _borrowed.get(key)
    if whole is None:
        device = find_device(str(place))
        assert isinstance(device, AscendDevice)
        whole = _borrowed[key] = device.borrow(address, size, current_stream)
    return whole


def borrow(tensor: torch.Tensor, dtype: DType) -> Array:
    """Return a strided NPU tensor that is not empty as an array on the same memory."""
    torch_npu = import_module("torch_npu")
    if int(torch_npu.get_npu_format(tensor)) not in _PLAIN_FORMATS:
        tensor = torch_npu.npu_format_cast(tensor, _ND)
    whole = _bytes_of(tensor.untyped_storage(), tensor.device)
    offset, *strides = (
        int(n) * dtype.itemsize for n in (tensor.storage_offset(), *tensor.stride())
    )
    return whole._view(np.ndarray(tensor.shape, dtype, whole._storage.blank, offset, strides))
