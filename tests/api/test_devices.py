import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import npsparse as sp
from npsparse._cli import main


def python(*arguments, folder=None, **environment):
    command = [sys.executable, *arguments]
    environment = {**os.environ, **environment}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_a_missing_device_says_how_to_get_it():
    with pytest.raises(RuntimeError, match="CANN"):
        sp.set_device("npu:63")
    with pytest.raises(ValueError, match=r"unknown device 'gpu'.*'cpu'"):
        sp.csr_array((2, 2), device="gpu")


def test_use_device_is_per_thread(simulator):
    seen = []
    with sp.use_device("cpu"):
        thread = threading.Thread(target=lambda: seen.append(sp.get_device()))
        with sp.use_device(simulator):
            thread.start()
            thread.join()
            assert sp.get_device() == simulator
        assert sp.get_device() == "cpu"
    assert seen == [os.environ.get("NPSPARSE_DEVICE", "cpu")]


def test_the_environment_chooses_the_default(device):
    run = python("-c", "import npsparse; print(npsparse.get_device())", NPSPARSE_DEVICE=device)
    assert run.stdout.strip() == device


def test_moving_between_devices(simulator):
    a = sp.csr_matrix(np.eye(3), device="cpu")
    b = a.to_device(simulator)
    assert (a.device, b.device, b.to_device("cpu").device) == ("cpu", simulator, "cpu")
    assert b.to_device(simulator) is b
    assert sp.csr_matrix(a).device == "cpu"
    assert (b @ np.ones(3)).device == simulator
    np.testing.assert_array_equal(sp.asnumpy(b).toarray(), np.eye(3))


def test_operands_on_two_devices_are_refused(simulator):
    a = sp.csr_array(np.eye(3))
    for other in (a.to_device("cpu"), sp.asarray(np.ones((3, 3)), device="cpu")):
        for operation in (a.__matmul__, a.__add__, a.multiply):
            with pytest.raises(ValueError, match="two devices"):
                operation(other)


def test_fallbacks_are_counted_and_refused_under_strict(simulator):
    a = sp.csr_array(np.eye(3, dtype=np.longdouble))
    with sp.profile() as record:
        assert (a @ a).nnz == 3
    assert record.fallbacks
    assert "host fallback" in str(record)
    with sp.strict(), pytest.raises(sp.HostFallbackError):
        a @ a


def test_profiles_nest(device):
    a = sp.csr_array(np.eye(3))
    with sp.profile() as outer:
        a @ np.ones(3)
        with sp.profile() as inner:
            a @ a
    assert 0 < len(inner.kernels) < len(outer.kernels)
    assert any("spgemm" in kernel.name for kernel in inner.kernels)
    assert inner.kernels[0].name in str(inner)


def test_info_lists_the_devices(device):
    run = python("-m", "npsparse", "info")
    assert run.returncode == 0
    assert device in run.stdout


def test_the_command_ends_quietly_when_its_reader_has_gone():
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as pipe:
        command = [sys.executable, "-m", "npsparse", "info"]
        run = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE)
    assert (run.returncode, run.stderr) == (141, b"")


def test_info_goes_on_past_a_card_that_does_not_open(monkeypatch, capsys):
    monkeypatch.setattr(sp, "devices", lambda: ["npu:63", "cpu"])
    assert main(["info"]) == 0
    assert re.search(r"npu:63 .* is not available.*\n  cpu +\d+ thread", capsys.readouterr().out)


def test_selftest_passes_on_cpu():
    run = python("-m", "npsparse", "selftest", "--device", "cpu")
    assert run.returncode == 0, run.stdout
    assert "0 failed" in run.stdout


def test_the_command_reports_a_missing_device_in_one_line():
    run = python("-m", "npsparse", "selftest", "--device", "npu:63")
    assert run.returncode == 2
    assert len(run.stderr.splitlines()) == 1


def test_an_unbuilt_source_tree_says_what_to_do(tmp_path):
    (tmp_path / "npsparse").mkdir()
    shutil.copy(Path(sp.__file__), tmp_path / "npsparse")
    run = python("-S", "-c", "import npsparse", folder=tmp_path)
    assert "not built" in run.stderr
    assert "pip install ." in run.stderr
