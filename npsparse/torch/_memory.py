"""Moving one dense array between PyTorch and a device."""

import numpy as np
import torch

from npsparse._core import DTYPE_NAMES
from npsparse._runtime.device import Array, Device, DType
from npsparse._runtime.devices import find_device, move
from npsparse._runtime.dtypes import as_dtype, bfloat16, is_bfloat16
from npsparse.torch._npu import borrow

_NAMES = [name for name in DTYPE_NAMES if "long" not in name]
_NUMPY_DTYPES = {getattr(torch, name): as_dtype(name) for name in _NAMES}
_TORCH_DTYPES = {ours: theirs for theirs, ours in _NUMPY_DTYPES.items()}


def device_for(tensor: torch.Tensor) -> Device:
    """Return an NPU tensor's own device; any other is host data, and goes to the current one."""
    return find_device(str(tensor.device) if tensor.device.type == "npu" else None)


def home_of(device: Device) -> torch.device:
    """Return where PyTorch keeps what lives on `device`: on the same NPU if it can, else on CPU."""
    shared = device.name.startswith("npu:") and hasattr(torch, "npu")
    return torch.device(device.name if shared else "cpu")


def _torch_dtype(dtype: DType) -> torch.dtype:
    if dtype not in _TORCH_DTYPES:
        raise TypeError(f"PyTorch cannot hold {dtype}; convert it with astype first")
    return _TORCH_DTYPES[dtype]


def array_of(tensor: torch.Tensor, device: Device, lasting: bool = False) -> Array:
    """Return a strided tensor's values on `device`, sharing its memory if it is there.

    Only a `lasting` array may outlive the call that asked for it. On the host that forbids PyTorch
    for good to resize the tensor, as many of its in-place operations do.
    """
    if tensor.dtype not in _NUMPY_DTYPES:
        raise TypeError(f"npsparse cannot hold {tensor.dtype}; it has {', '.join(_NAMES)}")
    tensor = tensor.detach().resolve_conj().resolve_neg()
    if tensor.device.type == "npu":
        dtype = _NUMPY_DTYPES[tensor.dtype]
        if not tensor.numel():
            return device.empty(tuple(tensor.shape), dtype)
        return move(borrow(tensor, dtype), device)
    tensor, share = tensor.cpu(), torch.Tensor.numpy if lasting else np.from_dlpack
    if tensor.dtype == torch.bfloat16:
        return device.asarray(share(tensor.view(torch.int16)).view(bfloat16()))
    return device.asarray(share(tensor))


def copy_to_torch(array: Array, dtype: DType, device: Device, home: torch.device) -> torch.Tensor:
    """Return an array of `device` as a tensor of `dtype` whose memory PyTorch owns at `home`."""
    if home.type != "npu" and array.size:
        return tensor_of(array, device, home).to(_torch_dtype(dtype), copy=True)
    tensor = torch.empty(array.shape, dtype=_torch_dtype(dtype), device=home)
    if array.size:
        borrow(tensor, dtype)[...] = array
    return tensor


def tensor_of(array: Array, device: Device, home: torch.device) -> torch.Tensor:
    """Return an array of `device` as a tensor at `home`, sharing memory if both are on the host."""
    _torch_dtype(array.dtype)
    # On an NPU our pool could not know when PyTorch's streams are done with lent memory.
    if home.type == "npu" or not array.size:
        return copy_to_torch(array, array.dtype, device, home)
    host = device.to_host(array)
    steps_fit = all(step >= 0 and step % host.itemsize == 0 for step in host.strides)
    if not (steps_fit and host.flags.writeable and host.flags.aligned):
        host = host.copy()
    if is_bfloat16(host.dtype):
        return torch.from_numpy(host.view(np.int16)).view(torch.bfloat16).to(home)
    # By the dtype's name, because NumPy has two C types for 64-bit integers.
    return torch.from_numpy(host.view(host.dtype.name)).to(home)
