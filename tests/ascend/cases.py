"""Builds and runs the kernels in kernels/, each of which has a right and a wrong form."""

import ctypes
import os
import subprocess
import sys

import numpy as np
from ascend.device_rules import ROOT

KERNELS = ROOT / "tests/ascend/kernels"
HOST_CODE = [
    *(ROOT / f"src/ascend/{name}.cpp" for name in ["allocator", "device", "ledger", "runtime"]),
    *(ROOT / f"src/ascend/{name}.cpp" for name in ["stream", "streams"]),
    ROOT / "src/backend/block_cache.cpp",
]
POISON = np.frombuffer(b"\xfb" * 4, np.int32)[0]


def library_for_950(stand_in):
    return stand_in.library("cases_950", [*KERNELS.glob("*cases.cpp"), *HOST_CODE])


def library_for_910b(stand_in):
    sources = [KERNELS / "cases.cpp", KERNELS / "cube_cases.cpp", *KERNELS.glob("tensor/*.cpp")]
    return stand_in.library("cases_910b", sources + HOST_CODE, 2201, "-DNPS_ASCEND910B")


def runner(library):
    run_case = ctypes.CDLL(library).run_case
    run_case.restype = ctypes.c_char_p

    def run(name, wrong=False):
        text = run_case(name.encode(), wrong).decode()
        if text.startswith("!"):
            raise RuntimeError(text[1:])
        return np.array(text.split(), np.int32)

    return run


def run_apart(library, name, wrong=False, **environment):
    script = (
        "import ctypes, sys; run = ctypes.CDLL(sys.argv[1]).run_case;"
        f"run.restype = ctypes.c_char_p; print(run(b'{name}', {wrong}).decode())"
    )
    command = [sys.executable, "-c", script, library]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
