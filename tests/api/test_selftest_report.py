"""`npsparse selftest --report`, with families of checks that misbehave."""

import os
import re
import signal
import subprocess
import sys
import time
from importlib.metadata import version

import pytest

# Each worker imports this script again, and so finds the same families.
SCRIPT = """
import pathlib, sys
from npsparse._cli import main, selftest

selftest.__path__.append(str(pathlib.Path(__file__).parent / "families"))
if __name__ == "__main__":
    del selftest.__path__[0]
    sys.exit(main())
"""

HANG = """
import time

def check_hangs(device, rng):
    time.sleep(600)
"""

OTHERS = """
import os, resource, signal

def check_crashes(device, rng):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.kill(os.getpid(), signal.SIGSEGV)

def check_is_wrong(device, rng):
    raise AssertionError("3 is not 4")

def check_is_right(device, rng):
    os.environ["LEFT_BY_A_FAMILY"] = "yes"
"""

FRESH = """
import os

def check_has_its_own_process(device, rng):
    assert "LEFT_BY_A_FAMILY" not in os.environ
"""


def selftest(folder, *arguments, **families):
    (folder / "families").mkdir()
    for name, source in families.items():
        (folder / "families" / f"{name}.py").write_text(source)
    (folder / "command.py").write_text(SCRIPT)
    return [sys.executable, folder / "command.py", "selftest", "--device", "cpu", *arguments]


def run(command, **how):
    return subprocess.run(command, capture_output=True, text=True, **how)


@pytest.mark.slow
def test_a_hang_or_a_crash_hides_nothing_else(tmp_path):
    file, cann = tmp_path / "report.txt", tmp_path / "share/info/runtime"
    cann.mkdir(parents=True)
    (cann / "version.info").write_text("Version=8.5.0\n")
    command = selftest(tmp_path, "--report", file, "--time-limit", "3", a=HANG, b=OTHERS, c=FRESH)

    outcome = run(command, env=os.environ | {"ASCEND_HOME_PATH": str(tmp_path)})

    report = file.read_text()
    assert outcome.returncode == 1, outcome.stderr
    assert re.findall(r"^(\w: .*?) +(\w+) +\d+\.\d+ s$", report, re.M) == [
        ("a: hangs", "HANG"),
        ("b: crashes", "CRASH"),
        ("b: is wrong", "FAIL"),
        ("b: is right", "ok"),
        ("c: has its own process", "ok"),
    ]
    versions = [f"{name} {version(name)}" for name in ("npsparse", "numpy", "scipy")]
    causes = ["in check_hangs", "Segmentation fault", "in check_crashes"]
    causes += ["3 is not 4", "in check_is_wrong"]
    for fact in [*versions, "CANN 8.5.0", "selftest on cpu (", *causes, "2 passed, 3 failed"]:
        assert fact in report


@pytest.mark.slow
def test_an_interrupted_report_has_what_ran_and_what_was_running(tmp_path):
    file = tmp_path / "report.txt"
    file.touch()
    family = FRESH + HANG
    with subprocess.Popen(
        selftest(tmp_path, "--report", file, a=family), start_new_session=True
    ) as command:
        while "a: hangs" not in file.read_text() and command.poll() is None:
            time.sleep(0.05)
        os.killpg(command.pid, signal.SIGKILL)

    *_, finished, running = file.read_text().splitlines()
    assert re.match("a: has its own process +ok", finished)
    assert running.strip() == "a: hangs"


def test_an_unwritable_report_fails_before_the_work(tmp_path):
    outcome = run(selftest(tmp_path, "--report", tmp_path / "missing/report.txt", a=HANG))
    assert (outcome.returncode, outcome.stdout) == (2, "")
    assert "missing/report.txt" in outcome.stderr


def test_a_device_that_does_not_open_is_reported(tmp_path):
    file = tmp_path / "report.txt"
    outcome = run(selftest(tmp_path, "--report", file, "--device", "npu:63"))
    assert outcome.returncode == 2
    assert "'npu:63' is not available" in outcome.stderr
    assert "'npu:63' is not available" in file.read_text()
