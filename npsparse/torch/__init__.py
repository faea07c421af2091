"""Conversions to and from PyTorch's tensors, and our sparse product as PyTorch's own."""

from npsparse._compat import publish as _publish
from npsparse._interop.extras import needing as _needing

with _needing("torch"):
    from npsparse.torch._conversion import from_torch, to_torch
    from npsparse.torch._product import register, unregister

__all__ = ["from_torch", "register", "to_torch", "unregister"]

_publish(__name__)
