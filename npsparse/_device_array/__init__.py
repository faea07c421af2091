"""Dense arrays on an Ascend device, which work wherever NumPy's do."""

from npsparse._device_array.array import DeviceArray
from npsparse._device_array.ascend import AscendDevice, open_ascend
from npsparse._device_array.dispatch import names_with_kernels
from npsparse._device_array.matrix import DeviceMatrix

__all__ = ["AscendDevice", "DeviceArray", "DeviceMatrix", "names_with_kernels", "open_ascend"]
