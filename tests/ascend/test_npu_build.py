"""The `npu` build rules, with a stand-in for bisheng that acts as each release of CANN."""

import os
import re
import subprocess
import sys

import pytest
from ascend.bisheng_stand_in import install_stand_in
from ascend.device_rules import ROOT

pytestmark = pytest.mark.slow

# Lets what follows it find the stand-in's libraries as if they had been installed.
WITH_BACKENDS = """
import importlib.util, pathlib, sys

folder = pathlib.Path(sys.argv.pop(1))

class Finder:
    def find_spec(name, path, target=None):
        library = folder / f"{name.removeprefix('npsparse.')}.so"
        return importlib.util.spec_from_file_location(name, library) if library.exists() else None

sys.meta_path.insert(0, Finder)
"""

# The model loses no write by chance, so it needs no more rounds than under the name `sim`.
COMMAND_LINE = """
from npsparse._cli import main
from npsparse._cli.selftest import trailing_writes
trailing_writes._rounds = lambda device: range(20)
sys.exit(main())
"""

USE_DEFAULT_DEVICE = """
import npsparse, warnings
npsparse._runtime.devices._DRIVER_NODE = sys.argv[1]
warnings.simplefilter("always")
print(npsparse.eye(2).device, npsparse.get_device())
"""

PROBE = ROOT / "src/ascend/npu/probe.cpp"
CLANG_FLAGS = "-fvisibility=hidden -ffp-contract=off -fno-strict-aliasing"
EXACT_FLAGS = "--cce-ftz=false --cce-prec-div=true --cce-prec-sqrt=true"
COMPILE = ["-std=c++17", "-fPIC", "--npu-arch=dav-3510", "-c", "--asc-aicore-lang"]


def run(*command, **how):
    return subprocess.run(command, capture_output=True, text=True, **how)


def with_backends(folder, script, *arguments):
    environment = os.environ | {"NPSPARSE_DEVICE": ""}
    command = [sys.executable, "-c", WITH_BACKENDS + script, folder, *arguments]
    return run(*command, cwd=folder, env=environment)


class DryBuild:
    """A build whose stand-in compiles nothing: each object holds its command line."""

    def __init__(self, folder):
        self.cann = folder / "cann"
        self.build = folder / "build"
        self.npu = self.build / "src/ascend/npu"

    def configure(self, release, broken="", ascend="auto", chips="auto"):
        install_stand_in(self.cann, release, broken=broken)
        for made in self.npu.glob("_backend_*"):
            made.unlink()
        return run(
            *(sys.executable, "-m", "mesonbuild.mesonmain", "setup", "--reconfigure"),
            *(self.build, ROOT, f"-Dascend={ascend}", f"-Dchips={chips}"),
            env=os.environ | {"ASCEND_HOME_PATH": str(self.cann)},
        )

    def make(self, *names):
        names = names or ["_backend_npu950.so", "_backend_npu910b.so"]
        return run("ninja", "-C", self.build, *[f"src/ascend/npu/{name}" for name in names])

    def read(self, name):
        return (self.npu / name).read_text()


@pytest.fixture(scope="module")
def dry(tmp_path_factory):
    pytest.importorskip("mesonbuild")
    return DryBuild(tmp_path_factory.mktemp("dry"))


def succeeds(outcome):
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    return outcome.stdout


def fails(outcome):
    assert outcome.returncode != 0
    return outcome.stdout + outcome.stderr


@pytest.mark.parametrize(("chip", "soc"), [("950", "Ascend950"), ("910b", "Ascend910B")])
def test_the_npu_backend_builds_and_passes_selftest(stand_in, tmp_path, chip, soc):
    stand_in.make(stand_in.model)
    library = stand_in.make(stand_in.build / f"src/ascend/npu/_backend_npu{chip}.so")
    log = library.with_suffix(".log").read_text()
    assert log.startswith("built with"), log
    (tmp_path / library.name).symlink_to(library)

    said = succeeds(with_backends(tmp_path, COMMAND_LINE, "selftest"))

    assert f"selftest on npu:0 ({soc}" in said


def test_cann_8_5_builds_the_910b_and_says_why_not_the_950(dry):
    succeeds(dry.configure("8.5", ascend="enabled"))
    succeeds(dry.make("any_chip"))

    assert "--npu-arch=dav-2201 -shared" in dry.read("_backend_npu910b.so")
    info = succeeds(with_backends(dry.npu, COMMAND_LINE, "info"))
    assert "kernels for the 910b: built with -x asc\n" in info
    assert "kernels for the 950: failed" in info
    assert "CANN 8.5 does not know --npu-arch=dav-3510" in info

    assert "which -Dchips asks for" in fails(dry.configure("8.5", chips="950,910b"))


def test_a_source_that_fails_costs_only_its_own_chip(dry):

    succeeds(dry.configure("later", "dav-2201.*stream.cpp"))
    succeeds(dry.make())

    assert dry.read("_backend_npu910b.so") == ""
    assert "--npu-arch=dav-3510 -shared" in dry.read("_backend_npu950.so")
    info = succeeds(with_backends(dry.npu, COMMAND_LINE, "info"))
    assert f"the 950: built with {CLANG_FLAGS} {EXACT_FLAGS} --asc-aicore-lang\n" in info
    assert "stream.cpp: error: broken for the test" in info
    assert "default device: cpu" in info

    succeeds(dry.configure("later", "-MD", chips="910b"))
    assert "error: broken for the test" in fails(dry.make("_backend_npu910b.so"))


def test_a_link_that_fails_stops_only_a_build_that_must_have_a_chip(dry):
    succeeds(dry.configure("9.1", "dav-2201|_backend_npu950", ascend="enabled"))
    succeeds(dry.make())

    assert dry.read("_backend_npu950.so") == ""
    assert "-shared" in dry.read("_backend_npu950.log")
    assert "none of the supported chips" in fails(dry.make("any_chip"))


def test_asking_for_the_npu_backend_without_cann_says_what_is_missing(tmp_path):
    command = [sys.executable, "-m", "mesonbuild.mesonmain", "setup", tmp_path, ROOT]
    environment = os.environ | {"ASCEND_HOME_PATH": str(tmp_path / "nowhere")}

    assert "set_env.sh" in fails(run(*command, "-Dascend=enabled", env=environment))


def test_flags_that_a_release_lacks_are_left_out_and_named(stand_in):
    rules = (stand_in.build / "build.ninja").read_text()
    for macro in ("NPS_ASCEND950", "NPS_ASCEND910B"):
        assert re.search(f"-D{macro} -MD .* -c {CLANG_FLAGS} --asc-aicore-lang", rules)
    assert "bisheng$ lacks$ --cce-ftz=false" in rules


@pytest.mark.parametrize(
    ("library", "reason"),
    [(None, "built without CANN"), ("", "did not compile"), ("no library", "set_env.sh sourced")],
)
def test_a_card_without_a_working_backend_warns_once(tmp_path, library, reason):
    if library is not None:
        (tmp_path / "_backend_npu910b.so").write_text(library)

    outcome = with_backends(tmp_path, USE_DEFAULT_DEVICE, tmp_path)

    assert outcome.stdout == "cpu cpu\n"
    assert outcome.stderr.count("RuntimeWarning: this machine has an Ascend card") == 1
    assert reason in outcome.stderr


def test_a_machine_without_a_card_does_not_warn(tmp_path):
    (tmp_path / "_backend_npu910b.so").write_text("no library")
    outcome = with_backends(tmp_path, USE_DEFAULT_DEVICE, tmp_path / "no driver")
    assert (outcome.stdout, outcome.stderr) == ("cpu cpu\n", "")


def test_a_launch_on_the_910b_suits_cann_8_5(tmp_path):
    bisheng = install_stand_in(tmp_path, "8.5", model=tmp_path / "not built")
    command = [bisheng, "-std=c++17", "-fPIC", "--npu-arch=dav-2201", "-DNPS_ASCEND910B"]
    command += ["-o", tmp_path / "a.o", "-c", "-x", "asc"]
    succeeds(run(*command, PROBE))

    (tmp_path / "size.cpp").write_text("void k(); void f(void* s) { k<<<1, 0u, s>>>(); }")
    assert "is a pointer" in fails(run(*command, tmp_path / "size.cpp"))

    launch = 'void k(int); void f(nps::Device& d) { NPS_LAUNCH(d, "k", (k), 1, 64, 0); }'
    (tmp_path / "ub.cpp").write_text(f'#include "src/ascend/device.h"\n{launch}')
    assert "the 910B has no dynamic UB" in fails(run(*command, tmp_path / "ub.cpp"))


@pytest.mark.parametrize(
    ("dropped", "added", "complaint"),
    [
        ("--asc-aicore-lang", [], "host code only"),
        ("--npu-arch=dav-3510", [], "required: --npu-arch"),
        ("-fPIC", [], "required: -fPIC"),
        (None, ["-O1"], "invalid choice"),
        (None, ["-march=native"], "unrecognized arguments"),
        (None, ["-DNPS_PLAIN_LAUNCH"], "a macro of the simulator"),
        (None, ["--npu-arch=dav-2201", "--cce-ftz=false"], "only for dav-3510"),
    ],
)
def test_the_stand_in_refuses_undocumented_flags(tmp_path, dropped, added, complaint):
    flags = [flag for flag in COMPILE if flag != dropped] + added
    bisheng = install_stand_in(tmp_path, "later")

    assert complaint in fails(run(bisheng, *flags, PROBE, "-o", tmp_path / "a.o"))
