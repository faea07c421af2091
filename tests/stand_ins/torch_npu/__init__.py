"""A stand-in for torch_npu, over the simulator. It is not torch_npu, and proves nothing about it.

It is written to behave as torch_npu's source does where that matters to npsparse: launches wait in
a queue on the host, each thread's device is remembered and not asked for again, there is a current
stream, freed memory goes straight back to its stream, and an exit hook shuts ACL down. Its tensors
are PyTorch's own, of device type `npu`, at the simulator's addresses.

Importing it changes PyTorch for good, so use it in a process of its own, with this folder's parent
on the path. STAND_IN_CHIP picks the simulator, whose two cards become `npu:0` and `npu:1`.
"""

import atexit
import sys
import types

import torch

from torch_npu import _acl, _operators, npu

# npsparse finds its backend for a card by this name.
_backend = types.ModuleType(f"npsparse._backend_npu{_acl.CHIP}")
_backend.__spec__ = _acl.BACKEND
sys.modules[_backend.__name__] = _backend

torch.utils.backend_registration._setup_privateuseone_for_python_backend("npu", npu)
_libraries = _operators.register()
atexit.register(npu._shut_down)


def get_npu_format(tensor):
    """Return 2, which is ND, unless a test has given the tensor's storage another `npu_format`."""
    return getattr(tensor.untyped_storage(), "npu_format", 2)


def npu_format_cast(tensor, npu_format):
    result = tensor.clone()
    result.untyped_storage().npu_format = npu_format
    return result
