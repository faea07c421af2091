import fcntl
import json
import os
import shutil
import subprocess
import sys

import pytest
from ascend.bisheng_stand_in import BISHENG, install_stand_in

from ascend import device_rules

ROOT = device_rules.ROOT
MESON = [sys.executable, "-m", "mesonbuild.mesonmain"]


def run(*command, **how):
    outcome = subprocess.run(command, capture_output=True, text=True, **how)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    return outcome.stdout


class StandInBuild:
    """The project, configured with a CANN folder whose bisheng is the stand-in."""

    def __init__(self, folder):
        self.folder = folder
        # Beside the build of scripts/test and with its options, so that ccache has the model.
        self.build = ROOT / "build/stand-in"
        self.model = self.build / "src/sim/libmodel.a"
        self.cann = folder / "cann"
        self.bisheng = self.cann / BISHENG
        with self._alone():
            if not self.cann.exists():
                self._configure()

    def _alone(self):
        lock = (self.folder / "lock").open("w")
        fcntl.flock(lock, fcntl.LOCK_EX)
        return lock

    def _configure(self):
        shutil.rmtree(self.build, ignore_errors=True)
        install_stand_in(self.cann, "9.0", self.model)
        environment = os.environ | {"ASCEND_HOME_PATH": str(self.cann)}
        options = ["-Dsim=true", "-Db_ndebug=if-release"]
        run(*MESON, "setup", self.build, ROOT, *options, env=environment)

    def make(self, path):
        with self._alone():
            run("ninja", "-C", self.build, path.relative_to(self.build))
        return path

    def sources(self, backend):
        """Return the sources of `_backend_<backend>`, and the macros that they are given."""
        targets = json.loads((self.build / "meson-info/intro-targets.json").read_text())
        (target,) = (t for t in targets if t["name"].startswith(f"_backend_{backend}."))
        compiled = target["target_sources"][0]
        return compiled["sources"], [f for f in compiled["parameters"] if f.startswith("-D")]

    def library(self, name, sources, arch=3510, macro="-DNPS_ASCEND950"):
        """Build test sources into a shared library that has a simulator of its own."""
        self.make(self.model)
        output = self.folder / f"{name}.so"
        common = [self.bisheng, "-fPIC", f"--npu-arch=dav-{arch}"]
        flags = ["-std=c++17", "-fvisibility=hidden", macro, "-c", "--asc-aicore-lang"]
        objects = [self.folder / f"{name}_{number}.o" for number in range(len(sources))]
        with self._alone():
            if not output.exists():
                for source, made in zip(sources, objects, strict=True):
                    run(*common, *flags, source, "-o", made)
                run(*common, "-shared", *objects, "-o", output)
        return output


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory):
    pytest.importorskip("mesonbuild")
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent
    (shared / "stand-in").mkdir(exist_ok=True)
    return StandInBuild(shared / "stand-in")


@pytest.fixture(scope="session")
def clang():
    if device_rules.CLANG is None:
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing("the device rules are checked with clang++, which is not installed")
