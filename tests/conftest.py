import ctypes
import functools
import os

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import npsparse as sp
from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import backend_path

DEVICES = ["cpu", "sim:950", "sim:910b"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


built_devices = functools.cache(sp.devices)


def need(name):
    if name not in built_devices():
        # In CI a missing simulator must not turn into a green run of half the tests.
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing(f"{name} is not built; scripts/test builds it")


@pytest.fixture(params=DEVICES)
def device(request):
    """Run the test on each device in turn, as the current one and under strict()."""
    need(request.param)
    with sp.use_device(request.param), sp.strict():
        yield request.param
        sp.synchronize()


@pytest.fixture(params=DEVICES[1:])
def simulator(request):
    """Run the test on each simulated device; host fallbacks are allowed."""
    need(request.param)
    with sp.use_device(request.param):
        yield request.param
        sp.synchronize()


@pytest.fixture
def model(simulator):
    """The simulator's library, for its hooks."""
    library = ctypes.CDLL(backend_path(simulator.replace(":", "")))
    library.nps_sim_fail_after.argtypes = [ctypes.c_int64]
    library.nps_sim_fail_after.restype = ctypes.c_int64
    library.nps_sim_bytes_in_use.restype = ctypes.c_size_t
    yield library
    library.nps_sim_fail_after(-1)


INSTRUCTION_SETS = CPU.primitives["instruction_sets"]().split()


def using_instruction_set(name):
    CPU.primitives["use_instruction_set"](name)
    yield name
    CPU.primitives["use_instruction_set"](INSTRUCTION_SETS[-1])


@pytest.fixture(params=[name for name in INSTRUCTION_SETS if name != "avx512"])
def instruction_set(request):
    """Run the test with each variant of the kernels that this machine can execute."""
    yield from using_instruction_set(request.param)


@pytest.fixture(params=INSTRUCTION_SETS)
def wide_instruction_set(request):
    """The same with AVX-512, which only A @ X is built for."""
    yield from using_instruction_set(request.param)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
