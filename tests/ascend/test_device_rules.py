"""The Ascend sources keep the device compiler's rules, and each rule can fire."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from ascend.bisheng_stand_in import PRELUDE
from ascend.device_rules import CLANG, FOR_910B, FOR_950, ROOT, check, clang_command

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("clang")]

BROKEN = ROOT / "tests/ascend/kernels/broken_rules.cpp"
RAW = "dereferences GM or UB outside load and store"

FINDINGS = {
    "wrong_literal": "uses double precision",
    "wrong_from_unsigned": "casts between float and unsigned",
    "wrong_to_unsigned": "casts between float and unsigned",
    "wrong_wide_integer": "uses a 128-bit integer",
    "wrong_space_cast": "casts a pointer to another address space",
    "wrong_atomic": "uses an atomic of the host compiler",
    "wrong_raw_load": RAW,
    "wrong_raw_store": RAW,
    "wrong_raw_field": RAW,
    "wrong_raw_copy": "moves a whole struct",
    "wrong_scalar_callee": "scalar_helper.* not marked __simt_callee__",
    "wrong_scalar_intrinsic": "GetBlockIdx.* not marked __simt_callee__",
    "wrong_thread_callee": "is scalar code, but calls .*thread_helper",
    "wrong_thread_index": "is scalar code, but calls .*thread_coordinates",
    "wrong_implicit_constructor": "Tally.* not marked __simt_callee__",
    "wrong_pointer_call": "calls through a pointer",
    "wrong_recursion": "is recursive",
    "wrong_table": "reads the table .*kTable",
    "wrong_lambda": "uses a lambda",
    "wrong_static": "uses the writable static variable",
    "wrong_stack": "has 1200 bytes of local arrays",
    "wrong_stack_pointer": "takes a pointer that is neither",
    "wrong_core_type": "neither __vector__ nor __cube__",
    "wrong_direct_call": "without asc_vf_call",
    "wrong_thread_count": "starts 512 threads, past a launch bound of 256",
    "wrong_anonymous_argument": "has an anonymous namespace",
    "wrong_contraction": "lets the compiler fuse",
    "wrong_aliasing": "not NPS_MAY_ALIAS",
    "wrong_pipe_holder": "makes a TPipe inside an object",
}

COMPILE_ERRORS = {
    "NEWER_NAME": "no member named 'Compares'",
    "DROPPED_QUALIFIER": "cannot initialize return object",
    "MIXED_QUALIFIERS": "reinterpret_cast from .* is not allowed",
    "STRUCT_LOAD": "no matching constructor",
    "STRUCT_STORE": "no viable overloaded '='",
    "UNMARKED_CALLEE": "call to __host__ function from __device__ function",
    "STANDARD_LIBRARY": "call to __host__ function from __device__ function",
    "DEVICE_CALL_ON_THE_HOST": "call to __device__ function from __host__ function",
    "HEAP": "operator new",
    "STRUCT_ARGUMENT": "takes only scalars and pointers",
}


@pytest.mark.parametrize("backend", ["sim950", "sim910b"])
def test_every_ascend_source_keeps_the_rules(stand_in, backend, tmp_path):
    sources, macros = stand_in.sources(backend)
    parsed = tmp_path / "prelude.pch"
    precompile = [*clang_command(), *macros, "-Xclang", "-emit-pch", PRELUDE, "-o", parsed]
    subprocess.run(precompile, check=True)
    flags = [*macros, "-include-pch", parsed]
    ours = [source for source in sources if not source.startswith(str(ROOT / "src/sim"))]

    with ThreadPoolExecutor(2) as pool:
        reports, kernels = zip(*pool.map(lambda source: check(source, flags), ours), strict=True)

    assert not any(reports), "".join(reports)
    assert sum(kernels) > 0


def compile_for_the_host(chip, ending=""):
    """Compile a chip's kernels as bisheng's other pass does: no qualifiers, no __NPU_ARCH__."""
    folders = [ROOT / "kernels" / name for name in ["common", f"ascend{chip}", "cube"]]
    headers = sorted(header for folder in folders for header in folder.rglob("*.h"))
    lines = ['#include "kernel_operator.h"', "#undef NPS_SIMULATED", "#undef __NPU_ARCH__"]
    lines += [f'#include "{header}"' for header in headers]
    flags = [*(FOR_950 if chip == "950" else FOR_910B), f"-I{ROOT}", f"-I{ROOT}/src/sim/include"]
    command = [CLANG, "-x", "c++", "-std=c++17", "-w", "-fsyntax-only", *flags, "-"]
    source = "\n".join([*lines, ending])
    return subprocess.run(command, input=source, capture_output=True, text=True).stderr


@pytest.mark.parametrize("chip", ["950", "910b"])
def test_the_kernels_compile_in_the_pass_for_the_host(chip):
    assert compile_for_the_host(chip) == ""


def test_the_pass_for_the_host_rejects_an_overload_on_a_qualifier():
    overloads = "void clear(__gm__ int*) {} void clear(__ubuf__ int*) {}"
    assert "redefinition of 'clear'" in compile_for_the_host("950", overloads)


@pytest.fixture(scope="module")
def findings(clang):
    return check(BROKEN)[0].splitlines()


@pytest.mark.parametrize("function", FINDINGS)
def test_a_broken_rule_is_found(findings, function):
    assert any(re.search(f"{function}.*{FINDINGS[function]}", line) for line in findings), findings


def test_right_code_is_left_alone(findings):
    assert [line for line in findings if "wrong_" not in line] == []


@pytest.mark.parametrize("macro", COMPILE_ERRORS)
def test_clang_rejects(macro):
    report, _ = check(BROKEN, [*FOR_950, f"-D{macro}"])
    assert re.search(COMPILE_ERRORS[macro], report), report
