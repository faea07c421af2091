"""Work that has no kernel: NumPy does it on the host mirrors, so its writes reach the device."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from npsparse._ascend.strided import Function, StridedArray, require_same_device
from npsparse._core import is_supported
from npsparse._runtime.device import Device


def _map_leaves(convert: Callable[[object], object], value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)([_map_leaves(convert, item) for item in value])
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make([_map_leaves(convert, item) for item in value])
    if type(value) is dict:
        return {key: _map_leaves(convert, item) for key, item in value.items()}
    return convert(value)


def on_host(
    device: Device,
    name: str,
    function: Function,
    arguments: Sequence[object],
    keywords: Mapping[str, object] | None = None,
) -> Any:
    """Call `function` with NumPy arrays for device ones, and move its results to the device."""
    device.count_fallback(name)
    originals: dict[int, object] = {}
    exported: list[StridedArray] = []

    def to_host(value: object) -> object:
        host = value
        if isinstance(value, StridedArray):
            require_same_device(device, value)
            exported.append(value)
            host = value._export().view(np.matrix) if value._is_matrix else value._export()
        originals[id(host)] = value
        return host

    def to_device(value: Any) -> object:
        if id(value) in originals:
            return originals[id(value)]
        if type(value) not in (np.ndarray, np.matrix) or not is_supported(value.dtype):
            return value
        for array in exported:
            if array._storage.offset_in_mirror(value) is not None:
                view = array._reimport(value)
                # A view that the device cannot address stays on the host, and so stays a view.
                return value if view is None else device.public(view, type(value) is np.matrix)
        return device.public(device.asarray(value), type(value) is np.matrix)

    arguments, keywords = _map_leaves(to_host, (list(arguments), dict(keywords or {})))
    return _map_leaves(to_device, function(*arguments, **keywords))
