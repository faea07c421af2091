"""Finding the checks, and running one."""

import importlib
import pkgutil
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from npsparse._runtime.device import Device
from npsparse._runtime.devices import find_device, use_device
from npsparse._runtime.profile import profile, strict

_PACKAGE = __name__.rpartition(".")[0]


@dataclass(frozen=True)
class Check:
    title: str
    function: Callable[[Device, np.random.Generator], None]


@dataclass(frozen=True)
class Result:
    title: str
    status: Literal["ok", "FAIL", "HANG", "CRASH"]
    seconds: float
    details: str = ""
    kernels: frozenset[str] = frozenset()

    @property
    def passed(self) -> bool:
        return self.status == "ok"


def families() -> Iterator[list[Check]]:
    for found in pkgutil.iter_modules(importlib.import_module(_PACKAGE).__path__):
        if found.name.startswith("_"):
            continue
        module = importlib.import_module(f"{_PACKAGE}.{found.name}")
        yield [
            Check(f"{found.name}: {name.removeprefix('check_').replace('_', ' ')}", function)
            for name, function in vars(module).items()
            if name.startswith("check_") and function.__module__ == module.__name__
        ]


def describe(device_name: str | None) -> str:
    device = find_device(device_name)
    return f"{device.name} ({device.describe()})"


def run_check(check: Check, device_name: str | None) -> Result:
    device = find_device(device_name)
    failure = ""
    start = time.perf_counter()
    with use_device(device.name), strict(), profile() as record:
        try:
            check.function(device, np.random.default_rng(0))
            device.synchronize()
        except Exception as error:
            # A check makes many comparisons, and the report must say which one failed.
            frames = traceback.format_tb(error.__traceback__)[1:]
            failure = f"{type(error).__name__}: {error}\n{''.join(frames)}"
    seconds = time.perf_counter() - start
    kernels = frozenset(kernel.name for kernel in record.kernels)
    return Result(check.title, "FAIL" if failure else "ok", seconds, failure, kernels)
