"""Ascend's software float64 against this machine's hardware."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAIRS = 10_000_000


@pytest.mark.slow
def test_software_float64_equals_the_hardware_bit_for_bit(tmp_path):
    program = tmp_path / "soft_double_test"
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    flags = ["-std=c++17", "-O2", "-ffp-contract=off", f"-I{ROOT}", "-o", program]
    subprocess.run([*compiler, *flags, ROOT / "tests/native/soft_double_test.cpp"], check=True)

    outcome = subprocess.run([program, str(PAIRS)], capture_output=True, text=True, check=False)

    assert outcome.returncode == 0, outcome.stdout
    assert int(outcome.stdout.split()[0]) > 10 * PAIRS
