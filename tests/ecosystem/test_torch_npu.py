"""npsparse beside the stand-in for torch_npu, which needs a process of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from ecosystem.test_torch import torch

TESTS = Path(__file__).parents[1]

pytestmark = pytest.mark.skipif(
    not hasattr(torch.utils.backend_registration, "_setup_privateuseone_for_python_backend"),
    reason="this PyTorch cannot have a device that is written in Python",
)


def run_beside_stand_in(simulator, *arguments):
    path = [str(TESTS / "stand_ins"), *filter(None, [os.environ.get("PYTHONPATH")])]
    settings = {
        "STAND_IN_CHIP": simulator.removeprefix("sim:"),
        "PYTHONPATH": os.pathsep.join(path),
    }
    outcome = subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | settings,
        cwd=TESTS,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    assert "dead" not in outcome.stderr
    return outcome


def test_npu_tensors(simulator):
    run_beside_stand_in(simulator, "-m", "pytest", "-q", "ecosystem/npu_tensor_cases.py")


@pytest.mark.parametrize("simulator", ["sim:950"], indirect=True)
def test_torch_starts_acl_and_may_end_it_under_our_arrays(simulator):
    script = """
        import atexit
        held = []

        @atexit.register
        def free_after_torch_npu_has_gone():
            before = torch_npu._acl.calls("aclrtGetCurrentContext")
            held.clear()
            print(torch_npu._acl.calls("aclrtGetCurrentContext") - before, "calls")

        import numpy as np, torch, torch_npu, npsparse as sp

        held.append(sp.asarray(np.ones(1000), device="npu") + 1)
        assert torch.npu._started_acl
        sp.memory_pool("npu").set_limit(0)  # so that a free goes straight to the runtime
        """
    assert run_beside_stand_in(simulator, "-c", textwrap.dedent(script)).stdout == "0 calls\n"
