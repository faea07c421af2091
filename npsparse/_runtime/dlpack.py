"""DLPack capsules for what NumPy cannot describe: bfloat16, and memory on an Ascend device."""

from typing import Any

import numpy as np

from npsparse._core import address_of, dlpack_capsule, is_bfloat16
from npsparse._runtime.versions import DLPACK_TAKES_OPTIONS

HOST = (1, 0)
#: kDLExtDev, under which torch_npu exchanges tensors.
ASCEND = 12
_READ_ONLY, _COPIED = 1, 2


def host_capsule(array: np.ndarray, **options: Any) -> object:
    """Return the capsule of a plain NumPy array; `options` are those of `__dlpack__`."""
    if is_bfloat16(array.dtype) or not DLPACK_TAKES_OPTIONS:
        return _own_capsule(array, **options)
    return array.__dlpack__(**options)


def _own_capsule(
    array: np.ndarray,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> object:
    if stream is not None:
        raise RuntimeError("host memory is lent only with stream=None")
    if dl_device not in (None, HOST):
        raise BufferError(f"host memory cannot be lent to the DLPack device {dl_device}")
    if copy:
        array = array.copy("K")
    flags = _COPIED if copy else 0 if array.flags.writeable else _READ_ONLY
    return dlpack_capsule(array, address_of(array), HOST, array, max_version, flags)
