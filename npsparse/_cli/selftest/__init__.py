"""`npsparse selftest`: every kernel against NumPy, on one device.

Each module here defines functions `check_*(device, rng)` that raise when a result is wrong.
"""

import importlib
import pkgutil
from collections.abc import Callable, Iterator

import numpy as np

from npsparse._runtime.device import Device
from npsparse._runtime.devices import find_device, use_device
from npsparse._runtime.profile import profile, strict

Check = Callable[[Device, np.random.Generator], None]


def _checks() -> Iterator[tuple[str, Check]]:
    for found in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{found.name}")
        for name, check in vars(module).items():
            if name.startswith("check_") and check.__module__ == module.__name__:
                yield f"{found.name}: {name.removeprefix('check_').replace('_', ' ')}", check


def run(device_name: str | None) -> bool:
    """Run every check, print a line for each, and return whether all passed."""
    device = find_device(device_name)
    print(f"selftest on {device.name} ({device.describe()})")
    passed = failed = 0
    with use_device(device.name), strict(), profile() as record:
        for title, check in _checks():
            try:
                check(device, np.random.default_rng(0))
                device.synchronize()
            except Exception as error:
                failed += 1
                print(f"FAIL  {title}: {type(error).__name__}: {error}", flush=True)
            else:
                passed += 1
                print(f"ok    {title}", flush=True)
    print(f"{len({kernel.name for kernel in record.kernels})} kernels ran")
    print(f"{passed} passed, {failed} failed")
    return failed == 0
