"""The lines that open `npsparse info` and a selftest's report. None of them opens a device."""

import platform
from importlib.metadata import version

import npsparse
from npsparse._ascend import toolkit


def describe_installation() -> str:
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "ml_dtypes"))
    cann, driver = toolkit.cann_version(), toolkit.driver_version()
    lines = [
        f"npsparse {version('npsparse')} in {npsparse.__path__[0]}",
        f"build: Python {platform.python_version()} on {platform.machine()}, with {packages}",
        f"Ascend: CANN {cann or 'not found'}, driver {driver or 'not found'}",
        *(f"kernels for the {chip}: {log}" for chip, log in toolkit.build_logs().items()),
    ]
    return "\n".join(lines)
