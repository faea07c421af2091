"""The rules of src/ and kernels/ that docs/inside/architecture.md states."""

import ctypes
import graphlib
import os
import platform
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from npsparse import _core
from npsparse._runtime.device import backend_path

ROOT = Path(__file__).resolve().parents[1]
FILES = {
    str(path.relative_to(ROOT)): path.read_text()
    for folder in ("src", "kernels")
    for path in (ROOT / folder).rglob("*")
    if path.suffix in {".h", ".cpp"}
}
INCLUDES = {
    name: re.findall(r'^#include "((?:src|kernels)/.*)"', text, re.M)
    for name, text in FILES.items()
}

# A folder includes only itself and the folders of later rows.
LAYERS = [
    ["src/binding"],
    ["src/cpu", "src/ascend950", "src/ascend910b"],
    ["src/primitives", "src/io"],
    ["src/ascend"],
    ["src/sim"],
    ["src/backend"],
    ["kernels"],
]
PICKS_THE_DEVICE = "src/backend/device.h"
RANKS = {folder: rank for rank, row in enumerate(LAYERS) for folder in row}


def folder_of(name):
    return re.match(r"kernels|src/\w+", name)[0]


def test_includes_lead_only_to_later_layers():
    upward = {
        (name, included)
        for name, headers in INCLUDES.items()
        for included in headers
        if folder_of(included) != folder_of(name)
        and RANKS[folder_of(included)] <= RANKS[folder_of(name)]
    }
    assert upward == {(PICKS_THE_DEVICE, f"src/{name}/device.h") for name in ("ascend", "cpu")}


def test_no_files_include_each_other():
    """A header and its .cpp count as one, and a longer circle fails too."""
    order = graphlib.TopologicalSorter()
    for name, headers in (INCLUDES | {PICKS_THE_DEVICE: []}).items():
        own = name.rpartition(".")[0]
        order.add(own, *{header.rpartition(".")[0] for header in headers} - {own})
    assert len(list(order.static_order())) > 100


def test_every_kernel_file_opens_with_a_comment():
    kernels = [name for name in FILES if "kernels/" in name]
    assert kernels
    assert [name for name in kernels if not re.match(r"// (\S+ ){4}", FILES[name])] == []


def test_every_source_is_built():
    """A tuned version that no meson.build lists would silently leave the generic one in use."""
    listed = {
        str((build.parent / name).relative_to(ROOT))
        for build in (ROOT / "src").rglob("meson.build")
        for name in re.findall(r"'([\w/]+\.cpp)'", build.read_text())
    }
    assert {name for name in FILES if name.endswith(".cpp")} == listed


def test_a_chip_registers_no_primitive_of_its_own():
    chips = [name for name in FILES if folder_of(name) in {"src/ascend950", "src/ascend910b"}]
    assert [name for name in chips if "NPS_PRIMITIVE" in FILES[name]] == []


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has several sets")
def test_wider_instructions_stay_in_the_namespaces_of_their_sets():
    library = backend_path("cpu")
    code = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", library], text=True)
    functions = re.findall(r"^\w+ <(\S+)>:\n((?:.+\n)+)", code, re.M)
    # tzcnt is left out: it is how compilers write bsf for every processor.
    wider = re.compile(
        r":\t(v[a-z]|andn |bextr|bls[imr]|bzhi|lzcnt|pdep|pext |popcnt|s\w\wx |rorx)"
    )
    holders = [name for name, body in functions if wider.search(body)]
    assert holders
    assert [name for name in holders if not re.match(r"_ZZ*NK?3nps\d+avx", name)] == []


STEP = """
#include "src/primitives/tunable.h"
namespace nps { NPS_TUNABLE(int, step, int n); }
using namespace nps;
"""
PARTS = {
    "caller": 'extern "C" int call(int n) { Device device; return target::step(device, n); }',
    "generic": "namespace nps { int generic::step(Device&, int) { return 1; } NPS_GENERIC(step); }",
    "tuned": "int target::step(Device& device, int n) { return n ? 2 : generic::step(device, n); }",
}


def compile_cpp(*arguments, source=None):
    compiler = [*shlex.split(os.environ.get("CXX", "c++")), "-std=c++17", "-fPIC", f"-I{ROOT}"]
    return subprocess.run([*compiler, *arguments], input=source, capture_output=True, text=True)


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    """Link parts into a library as Python's extensions are, with undefined symbols allowed."""
    folder = tmp_path_factory.mktemp("tunable")
    for name, text in PARTS.items():
        made = compile_cpp("-c", "-xc++", "-", "-o", folder / f"{name}.o", source=STEP + text)
        assert made.returncode == 0, made.stderr

    def link(*parts):
        library = folder / f"{'_'.join(parts)}.so"
        objects = [folder / f"{name}.o" for name in ("caller", *parts)]
        return library, compile_cpp("-shared", *objects, "-o", library)

    return link


@pytest.mark.parametrize(
    ("parts", "results"),
    [(["generic"], [1, 1]), (["generic", "tuned"], [1, 2]), (["tuned", "generic"], [1, 2])],
)
def test_a_target_gets_its_own_version_or_else_the_generic_one(link, parts, results):
    library = ctypes.CDLL(link(*parts)[0])
    assert [library.call(0), library.call(1)] == results


@pytest.mark.parametrize("parts", [[], ["generic", "tuned", "tuned"]], ids=["missing", "second"])
def test_a_missing_or_second_definition_does_not_link(link, parts):
    _, outcome = link(*parts)
    assert outcome.returncode != 0
    assert "target::step" in outcome.stderr


def test_a_name_that_is_registered_twice_fails_loading(tmp_path):
    source = """
    #include "src/backend/backend.h"
    const nps::Backend* npsparse_backend() {
        static const std::vector<nps::Primitive> primitives{{"scale"}, {"merge"}, {"scale"}};
        static const nps::Backend backend{&primitives};
        return &backend;
    }
    """
    made = compile_cpp("-shared", "-xc++", "-", "-o", tmp_path / "twice.so", source=source)
    assert made.returncode == 0, made.stderr
    with pytest.raises(ImportError, match="'scale' twice"):
        _core.load_primitives(str(tmp_path / "twice.so"), 0, "cpu")
