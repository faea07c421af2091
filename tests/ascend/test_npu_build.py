"""The `npu` build rules, with a stand-in for bisheng that builds against the model."""

import os
import subprocess
import sys

import pytest
from ascend.device_rules import ROOT

pytestmark = pytest.mark.slow

# Runs the command line with the stand-in's libraries as if they had been installed.
WITH_BACKENDS = """
import importlib.util, pathlib, sys

folder = pathlib.Path(sys.argv.pop(1))

class Finder:
    def find_spec(name, path, target=None):
        library = folder / f"{name.removeprefix('npsparse.')}.so"
        return importlib.util.spec_from_file_location(name, library) if library.exists() else None

sys.meta_path.insert(0, Finder)
from npsparse._cli import main
sys.exit(main())
"""

COMPILE = ["-std=c++17", "-fPIC", "--npu-arch=dav-3510", "-c", "--asc-aicore-lang"]


def test_the_npu_backend_builds_and_passes_selftest(stand_in):
    stand_in.make(stand_in.model)
    library = stand_in.make(stand_in.build / "src/ascend/npu/_backend_npu950.so")
    command = [sys.executable, "-c", WITH_BACKENDS, library.parent, "selftest", "--device", "npu"]

    outcome = subprocess.run(command, cwd=stand_in.folder, capture_output=True, text=True)

    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    assert "selftest on npu:0 (Ascend950" in outcome.stdout


def test_the_910b_has_a_library_of_its_own(stand_in):
    command = [
        "ninja",
        "-C",
        stand_in.build,
        "-t",
        "commands",
        "src/ascend/npu/_backend_npu910b.so",
    ]
    *compiles, link = subprocess.check_output(command, text=True).splitlines()
    sources, _ = stand_in.sources("sim910b")

    assert "-shared -fPIC --npu-arch=dav-2201" in link
    assert len(compiles) == len(sources) - 1  # all but the model's own file
    assert all("--npu-arch=dav-2201 -DNPS_ASCEND910B" in line for line in compiles)
    assert not any("--cce-" in line for line in compiles)


def test_the_950_is_built_for_exact_arithmetic(stand_in):
    rules = (stand_in.build / "build.ninja").read_text()
    assert "--cce-ftz=false --cce-prec-div=true --cce-prec-sqrt=true" in rules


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
def test_the_stand_in_refuses_undocumented_flags(stand_in, tmp_path, dropped, added, complaint):
    flags = [flag for flag in COMPILE if flag != dropped] + added
    command = [stand_in.bisheng, *flags, ROOT / "src/ascend/npu/probe.cpp", "-o", tmp_path / "a.o"]

    outcome = subprocess.run(command, capture_output=True, text=True)

    assert outcome.returncode != 0
    assert complaint in outcome.stderr


def test_asking_for_the_npu_backend_without_cann_says_what_is_missing(stand_in, tmp_path):
    command = [sys.executable, "-m", "mesonbuild.mesonmain", "setup", tmp_path, ROOT]
    environment = os.environ | {"ASCEND_HOME_PATH": str(tmp_path / "nowhere")}

    outcome = subprocess.run(
        [*command, "-Dascend=enabled"], env=environment, capture_output=True, text=True
    )

    assert outcome.returncode != 0
    assert "set_env.sh" in outcome.stdout
