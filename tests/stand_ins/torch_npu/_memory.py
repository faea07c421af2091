"""The stand-in's caching allocator, and its transfers."""

import ctypes
import weakref
from collections import defaultdict

import torch

from torch_npu import _acl, npu

_DL_EXT_DEV = 12
_new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))


class _Block(ctypes.Structure):
    """Device memory as a DLManagedTensor of bytes, which is how PyTorch is told of it."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint8 * 4),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides_offset_manager_deleter", ctypes.c_uint64 * 4),
    )


# By stream and size. The sizes are exact, so that the simulator checks bounds to the byte.
_free_blocks = defaultdict(list)


def _new_block(size, index):
    with npu.device(index):
        address = _acl.fetch("aclrtMalloc", max(size, 1), 0)
    return _Block(address, (_DL_EXT_DEV, index), 1, (1, 8, 1, 0), (ctypes.c_int64 * 1)(size))


def allocate(size, device):
    """Return a tensor of bytes. Once dropped, they are the same stream's to use again at once."""
    stream = npu.current_stream(device)
    free = _free_blocks[stream, size]
    block = free.pop() if free else _new_block(size, stream.device_index)
    tensor = torch.from_dlpack(_new_capsule(ctypes.addressof(block), b"dltensor", None))
    weakref.finalize(tensor.untyped_storage(), free.append, block).atexit = False
    return tensor


def download(tensor, overwritten=False):
    """Return a host tensor laid over a copy of the whole storage; wait unless that is all lost."""
    storage = tensor.untyped_storage()
    size = storage.nbytes()
    host = torch.empty(size, dtype=torch.uint8)
    if size and not (overwritten and tensor.is_contiguous() and tensor.nbytes == size):
        npu.counts["copies"] += 1
        npu.current_stream(tensor.device).synchronize()
        _acl.call("aclrtMemcpy", host.data_ptr(), size, storage.data_ptr(), size, _acl.TO_HOST)
    layout = tensor.storage_offset(), tensor.shape, tensor.stride()
    host = torch.empty(0, dtype=tensor.dtype).set_(host.untyped_storage(), *layout)
    torch._C._set_conj(host, tensor.is_conj())
    torch._C._set_neg(host, tensor.is_neg())
    return host


def upload(tensor, host):
    """Queue a copy of the whole storage of `host` into that of `tensor`."""
    storage = tensor.untyped_storage()
    if size := storage.nbytes():
        stream = npu.current_stream(tensor.device)
        with npu.device(stream.device_index):
            pinned = _acl.fetch("aclrtMallocHost", size)
        ctypes.memmove(pinned, host.untyped_storage().data_ptr(), size)
        stream._pinned.append(pinned)
        stream._copy(storage.data_ptr(), pinned, size, _acl.TO_DEVICE)
