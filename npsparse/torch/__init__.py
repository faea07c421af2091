"""PyTorch's tensors: conversions, operators with gradients, and our kernels as PyTorch's own."""

from npsparse._compat import publish as _publish
from npsparse._interop.extras import needing as _needing

with _needing("torch"):
    from npsparse.torch._conversion import from_torch, to_torch
    from npsparse.torch._dispatcher import register, unregister
    from npsparse.torch._operators import sddmm, softmax, spmm

__all__ = ["from_torch", "register", "sddmm", "softmax", "spmm", "to_torch", "unregister"]

_publish(__name__)
