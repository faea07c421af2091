"""The pytest plugin of scripts/sanitize: npsparse loads that cpu backend, and no simulator."""

import os
import sys
from importlib.util import spec_from_file_location
from types import SimpleNamespace

BACKEND = os.environ["NPSPARSE_SANITIZED_BACKEND"]

sys.modules["npsparse._backend_cpu"] = SimpleNamespace(
    __spec__=spec_from_file_location("npsparse._backend_cpu", BACKEND)
)
sys.modules["npsparse._backend_sim950"] = sys.modules["npsparse._backend_sim910b"] = None


def pytest_sessionstart():
    import npsparse

    assert npsparse.devices() == ["cpu"]
    with open("/proc/self/maps") as maps:
        assert os.path.realpath(BACKEND) in maps.read(), "the sanitized backend was not loaded"
