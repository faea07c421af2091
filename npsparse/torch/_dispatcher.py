"""Installing our kernels in PyTorch's dispatcher."""

import threading
import warnings
from collections.abc import Callable
from typing import TypeAlias

import torch

from npsparse.torch import _kernels
from npsparse.torch._graph import forget_graphs

_NPU = "PrivateUse1"
_Kernel: TypeAlias = Callable[..., torch.Tensor]

#: Each operator's kernel, and the dispatch keys that it serves, less their backend.
_OPERATORS: dict[str, tuple[_Kernel, tuple[str, ...]]] = {
    "_sparse_sparse_matmul": (_kernels.coo_matmul, ("Sparse",)),
    "mm": (_kernels.mm, ("Sparse", "SparseCsr")),
    "mv": (_kernels.mv, ("Sparse", "SparseCsr")),
    "addmm": (_kernels.addmm, ("Sparse", "SparseCsr")),
    "_sparse_mm": (_kernels.sparse_mm, ("Autograd", "Sparse", "SparseCsr")),
    "_sparse_mm.reduce": (_kernels.sparse_mm_reduce, ("Autograd", "Sparse", "SparseCsr")),
    "_sparse_softmax.int": (_kernels.sparse_softmax, ("Autograd", "Sparse", "SparseCsr")),
    "sparse_sampled_addmm": (_kernels.sparse_sampled_addmm, ("Autograd", "SparseCsr")),
}
# cann_ops_sparse registers these, and the first would keep `torch.sparse.mm` from ours.
_VENDORS_OPERATORS: dict[str, tuple[_Kernel, tuple[str, ...]]] = {
    "_sparse_addmm": (_kernels.addmm, ("SparseCsr",)),
    "_sparse_sparse_matmul": (_kernels.mm, ("SparseCsr",)),
}

_libraries: dict[str, torch.library.Library] = {}
_changing = threading.Lock()


def _earlier_kernel(operator: str, key: str) -> _Kernel | None:
    """Return what now serves an operator, as a function of the dispatch keys and the arguments."""
    name, _, variant = operator.partition(".")
    overload = getattr(getattr(torch.ops.aten, name), variant or "default")
    if overload.has_kernel_for_dispatch_key(torch.DispatchKey.CompositeImplicitAutograd):
        return lambda keys, *arguments, **scalars: overload.decompose(*arguments, **scalars)
    if hasattr(torch.library, "get_kernel"):
        try:
            return torch.library.get_kernel(f"aten::{operator}", key).call_boxed
        except RuntimeError:
            return None
    # Before PyTorch 2.9 a kernel cannot be fetched, but some can be reached in other ways.
    if operator == "_sparse_addmm":
        return lambda keys, *tensors, **scalars: torch.addmm(*tensors, **scalars)
    if operator in ("mm", "addmm") and key == "SparseCsrCPU":
        # PyTorch registers the same function for tensors without data.
        same = torch.DispatchKeySet(torch.DispatchKey.SparseCsrMeta)
        return lambda keys, *tensors, **scalars: overload.redispatch(same, *tensors, **scalars)
    return None


def _kernel(ours: _Kernel, operator: str, earlier: _Kernel | None) -> _Kernel:
    def kernel(keys: torch.DispatchKeySet, *arguments: object, **scalars: complex) -> torch.Tensor:
        try:
            return ours(*arguments, **scalars)
        except ValueError as error:
            raise RuntimeError(f"invalid sparse tensor: {error}") from error
        except _kernels.NotOurs as reason:
            if earlier is None:
                raise RuntimeError(f"{operator}: {reason}") from None
        return earlier(keys, *arguments, **scalars)

    return kernel


def _install(backend: str) -> torch.library.Library:
    wanted = [*_OPERATORS.items(), *(_VENDORS_OPERATORS.items() if backend == _NPU else ())]
    found = [
        (operator, kind + backend, ours, _earlier_kernel(operator, kind + backend))
        for operator, (ours, kinds) in wanted
        for kind in kinds
    ]
    library = torch.library.Library("aten", "IMPL")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for operator, key, ours, earlier in found:
            # A CPU kernel that we cannot reach stays, unless ours takes every call that it does.
            if earlier is None and backend == "CPU" and ours is not _kernels.coo_matmul:
                continue
            # `library.impl` allows an operator one kernel from Python, so whichever of npsparse
            # and cann_ops_sparse came second would raise. The dispatcher itself stacks them.
            library.m.impl(operator, key, _kernel(ours, operator, earlier), True)
    return library


def register(cpu: bool = False) -> None:
    """Make PyTorch's sparse products, `sampled_addmm` and softmax on an NPU run our kernels.

    The latest registration of an operator wins, so calling it again takes back what another library
    has registered since.

    Parameters
    ----------
    cpu : bool, optional
        Whether CPU tensors run our kernels too, on the current device.

    Examples
    --------
    >>> import torch
    >>> import npsparse as sp
    >>> a = torch.eye(3).to_sparse()
    >>> sp.torch.register(cpu=True)
    >>> torch.sparse.mm(a, a).values()
    tensor([1., 1., 1.])
    >>> sp.torch.unregister()
    """
    with _changing:
        for backend in (_NPU, "CPU") if cpu else (_NPU,):
            if backend in _libraries:
                _libraries.pop(backend)._destroy()
            _libraries[backend] = _install(backend)


def unregister() -> None:
    """Take our kernels out, which leaves those of others, and drop the remembered graphs.

    Examples
    --------
    >>> import npsparse as sp
    >>> sp.torch.register(cpu=True)
    >>> sp.torch.unregister()
    """
    with _changing:
        while _libraries:
            _libraries.popitem()[1]._destroy()
    forget_graphs()
