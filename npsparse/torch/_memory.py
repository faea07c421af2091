"""Moving one dense array between PyTorch and a device."""

import numpy as np
import torch

from npsparse._core import DTYPE_NAMES
from npsparse._runtime.device import Array, Device
from npsparse._runtime.devices import find_device, move
from npsparse._runtime.dtypes import as_dtype, bfloat16, is_bfloat16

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


def _finish_queued_work(tensor: torch.Tensor) -> None:
    # torch_npu queues launches on the host and has streams of its own, so ours could overtake them.
    torch.get_device_module(tensor.device).synchronize(tensor.device)


def array_of(tensor: torch.Tensor, device: Device) -> Array:
    """Return a strided tensor's values on `device`, sharing memory if both are on the host."""
    if tensor.dtype not in _NUMPY_DTYPES:
        raise TypeError(f"npsparse cannot hold {tensor.dtype}; it has {', '.join(_NAMES)}")
    tensor = tensor.detach().resolve_conj().resolve_neg()
    if tensor.device.type == "npu" and tensor.numel():
        array = device_for(tensor).empty(tuple(tensor.shape), _NUMPY_DTYPES[tensor.dtype])
        torch.utils.dlpack.from_dlpack(array).copy_(tensor)
        _finish_queued_work(tensor)
        return move(array, device)
    tensor = tensor.cpu()
    if tensor.dtype == torch.bfloat16:
        return device.asarray(tensor.view(torch.int16).numpy().view(bfloat16()))
    return device.asarray(tensor.numpy())


def tensor_of(array: Array, device: Device, home: torch.device) -> torch.Tensor:
    """Return an array of `device` as a tensor at `home`, sharing memory if both are on the host."""
    if array.dtype not in _TORCH_DTYPES:
        raise TypeError(f"PyTorch cannot hold {array.dtype}; convert it with astype first")
    if not array.size:
        return torch.empty(array.shape, dtype=_TORCH_DTYPES[array.dtype], device=home)
    if home.type == "npu":
        # A copy, since our pool would reuse shared memory without waiting for PyTorch's streams.
        source = array if array.flags.c_contiguous and array.flags.writeable else array.copy()
        tensor = torch.utils.dlpack.from_dlpack(source).clone()
        _finish_queued_work(tensor)
        return tensor
    host = device.to_host(array)
    steps_fit = all(step >= 0 and step % host.itemsize == 0 for step in host.strides)
    if not (steps_fit and host.flags.writeable and host.flags.aligned):
        host = host.copy()
    if is_bfloat16(host.dtype):
        return torch.from_numpy(host.view(np.int16)).view(torch.bfloat16).to(home)
    # By the dtype's name, because NumPy has two C types for 64-bit integers.
    return torch.from_numpy(host.view(host.dtype.name)).to(home)
