"""The stand-in's operators.

A dense one is computed on the host, like those for which torch_npu has no kernel: it waits for the
current stream to read its operands, and its results are queued on that stream. A sparse one exists
only if it is mere bookkeeping.
"""

from functools import partial, reduce

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from torch_npu import _memory, npu

aten = torch.ops.aten

# PyTorch's kernels for these touch no element, so they serve any device.
_SPARSE = [
    "_nnz",
    "sparse_dim",
    "dense_dim",
    "values",
    "empty.memory_format",
    "empty_like",
    "clone",
]
_BOOKKEEPING = {
    "": [
        *("as_strided", "view", "_reshape_alias", "unfold", "view_as_real", "view_as_complex"),
        "set_.source_Storage_storage_offset",
    ],
    "Sparse": [
        *_SPARSE,
        *("_indices", "_values", "indices", "is_coalesced", "_coalesced_", "copy_"),
        *("_sparse_coo_tensor_with_dims", "_sparse_coo_tensor_with_dims_and_tensors"),
        *("copy_sparse_to_sparse_", "sparse_resize_and_clear_"),
    ],
    "SparseCsr": [*_SPARSE, "crow_indices", "col_indices", "ccol_indices", "row_indices"],
}
_OVERWRITING = {aten.zero_.default, aten.fill_.Scalar}


def _empty_strided(size, stride, dtype=None, layout=None, device=None, pin_memory=None):
    model = torch.empty_strided(size, stride, dtype=dtype, device="meta")
    memory = _memory.allocate(model.untyped_storage().nbytes(), device)
    return memory.view(model.dtype).as_strided(size, stride)


def _empty(size, memory_format=None, **options):
    stride = torch.empty(size, device="meta", memory_format=memory_format).stride()
    return _empty_strided(size, stride, **options)


def _resize(tensor, size, memory_format=None):
    if tuple(size) == tensor.shape:
        return tensor
    fresh = _empty(size, dtype=tensor.dtype, device=tensor.device)
    return tensor.set_(fresh.untyped_storage(), 0, size, fresh.stride())


def _copy_from(source, target, non_blocking=False):
    values = source if source.is_cpu else _memory.download(source)
    if target.is_cpu:
        return target.copy_(values)
    _memory.upload(target, _memory.download(target, overwritten=True).copy_(values))
    return target


def _on_host(operator, *arguments, **keywords):
    tensors = [x for x in tree_leaves((arguments, keywords)) if isinstance(x, torch.Tensor)]
    ours = {id(tensor): tensor for tensor in tensors if not tensor.is_cpu}
    hosts = {key: _memory.download(x, operator in _OVERWRITING) for key, x in ours.items()}
    device = next(iter(ours.values())).device if ours else keywords["device"]
    host_arguments, host_keywords = tree_map_only(
        torch.Tensor, lambda x: hosts.get(id(x), x), (arguments, keywords)
    )
    if "device" in keywords:
        host_keywords["device"] = torch.device("cpu")
    results = operator(*host_arguments, **host_keywords)

    parameters = operator._schema.arguments
    given = dict(zip((parameter.name for parameter in parameters), arguments, strict=False))
    written = [(given | keywords).get(p.name) for p in parameters if p.is_write]
    originals = {}
    for tensor in filter(lambda x: id(x) in hosts, tree_leaves(written)):
        host = hosts[id(tensor)]
        originals[id(host)] = tensor
        if host.shape == tensor.shape:
            _memory.upload(tensor, host)
        else:
            _copy_from(host, _resize(tensor, host.shape))
    return tree_map_only(
        torch.Tensor, lambda x: originals[id(x)] if id(x) in originals else x.to(device), results
    )


def _as_on_cpu(operator, keys, *arguments, **keywords):
    """PyTorch's device guard does nothing for a device that is written in Python."""
    if keywords.get("device") is None:
        return operator.redispatch(keys, *arguments, **keywords)
    with npu.device(keywords["device"]):
        return operator.redispatch(keys, *arguments, **keywords)


def _refuse(operator, *arguments, **keywords):
    raise RuntimeError(f"{operator} is not supported on the stand-in's sparse tensors")


def register():
    """Install the operators, which stay for as long as the result is held."""
    library, fallbacks = torch.library.Library("aten", "IMPL"), torch.library.Library("_", "IMPL")
    for kind, names in _BOOKKEEPING.items():
        keys = torch.DispatchKeySet(getattr(torch.DispatchKey, f"{kind}CPU"))
        for name in names:
            operator = reduce(
                getattr, (name if "." in name else f"{name}.default").split("."), aten
            )
            library.impl(name, partial(_as_on_cpu, operator, keys), f"{kind}PrivateUse1")
    library.impl("empty.memory_format", _empty, "PrivateUse1")
    library.impl("empty_strided", _empty_strided, "PrivateUse1")
    library.impl("resize_", _resize, "PrivateUse1")
    library.impl("_copy_from", _copy_from, "PrivateUse1")
    for key in ("Conjugate", "Negative"):
        library.impl("_copy_from", torch.library.fallthrough_kernel, key)
    fallbacks.fallback(_on_host, "PrivateUse1")
    fallbacks.fallback(_refuse, "SparsePrivateUse1")
    return library, fallbacks
