"""Dense arrays on an Ascend device, which work wherever NumPy's do."""

from npsparse._ascend.array import DeviceArray
from npsparse._ascend.device import AscendDevice, count_npus, open_ascend
from npsparse._ascend.dispatch import names_with_kernels
from npsparse._ascend.matrix import DeviceMatrix

__all__ = [
    "AscendDevice",
    "DeviceArray",
    "DeviceMatrix",
    "count_npus",
    "names_with_kernels",
    "open_ascend",
]
