"""Teaches AnnData to save our arrays. It takes them in, but picks a writer by the exact type."""

import numpy as np
import scipy.sparse

from npsparse._interop.extras import after_import
from npsparse._runtime.devices import asnumpy
from npsparse._runtime.host_array import HostArray, HostMatrix
from npsparse._sparse.formats import CLASSES


def _teach_writer() -> None:
    from anndata._io.specs.registry import _REGISTRY, Writer

    from npsparse._ascend.array import DeviceArray
    from npsparse._ascend.matrix import DeviceMatrix

    def write(
        store: object, key: str, value: object, *, _writer: Writer, **options: object
    ) -> None:
        host = asnumpy(value)
        host = host if scipy.sparse.issparse(host) else np.asarray(host)
        _writer.write_elem(store, key, host, **options)

    on_host: dict[type, type] = dict.fromkeys(
        (HostArray, HostMatrix, DeviceArray, DeviceMatrix), np.ndarray
    )
    on_host |= {ours: getattr(scipy.sparse, ours.__name__) for ours in CLASSES.values()}
    for store, known, modifiers in list(_REGISTRY.write):
        for ours, theirs in on_host.items():
            if theirs is known:
                _REGISTRY.register_write(store, ours, _REGISTRY.write_specs[known], modifiers)(
                    write
                )


def follow_anndata_import() -> None:
    after_import({"anndata": _teach_writer})
