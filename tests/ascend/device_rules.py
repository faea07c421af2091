"""Holds Ascend sources to the device compiler's rules, with stock clang in its place.

Clang compiles a source as CUDA device code, with Ascend C's keywords mapped to attributes by
src/sim/markers.h. It enforces address spaces and the line between host and device itself; the
other rules are read from its unoptimised output, where each instantiated function is still whole.

Usage: device_rules.py [--910b] SOURCE... (as code for the 950 unless told otherwise)
"""

import functools
import graphlib
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CLANG = shutil.which("clang++")
FOR_950 = ("-D__NPU_ARCH__=3510", "-DNPS_ASCEND950")
FOR_910B = ("-D__NPU_ARCH__=2201", "-DNPS_ASCEND910B")

SIMT = {"simt_vf", "simt_callee"}
ENTRIES = {"vector", "cube"}
DEFAULT_LAUNCH_BOUND = 1024
SIMT_STACK_BYTES = 1152

NAME = r'@("[^"]+"|[\w.$]+)'
FUNCTION = re.compile(rf"^(?:define|declare) [^@\n]*{NAME}(\(.*?)(?: \{{\n((?s:.*?))^\}})?$", re.M)
VARIABLE = re.compile(rf"^{NAME} = (?!external)[^\n]*?\b(global|constant) ", re.M)
CALL = re.compile(rf" call [^@\n]*{NAME}\(")
INDIRECT_CALL = re.compile(r" call [^@\n]*%[\w.]+\(")
LOCAL_ARRAY = re.compile(r"alloca \[(\d+) x (?:i(\d+)|float)\]")
QUALIFIED = r"addrspace\(1\d\)"

# The address is the second operand; the first may be a qualified pointer that is only being saved.
ACCESS = re.compile(rf" (load|store) .*, [^,\n]*{QUALIFIED}\*? ")
BLOCK_ACCESS = re.compile(rf"@llvm\.mem.*{QUALIFIED}")
TYPED_ACCESS = re.compile(rf"{ACCESS.pattern}.*!tbaa (?P<tag>!\d+)")
ACCESSOR = re.compile(r"_ZN3nps(4load|5store)I")

BANNED_INSTRUCTIONS = {
    r"\b(double|x86_fp80|fp128)\b": "uses double precision",
    r"\bf(add|sub|mul) contract\b|@llvm\.fmuladd": "lets the compiler fuse a product with a sum",
    r"\b(uitofp|fptoui)\b": "casts between float and unsigned",
    r"\bi128\b": "uses a 128-bit integer",
    r"\b(atomicrmw|cmpxchg)\b": "uses an atomic of the host compiler",
    rf"= addrspacecast .*{QUALIFIED}": "casts a pointer to another address space",
}


@dataclass
class Function:
    name: str
    marker: str | None
    parameters: str
    body: str
    is_entry: bool = False
    launch_bound: int = DEFAULT_LAUNCH_BOUND
    callees: list[str] = field(default_factory=list)


@functools.cache
def clang_command():
    ask = subprocess.run([CLANG, "-print-resource-dir"], capture_output=True, text=True, check=True)
    return [
        CLANG,
        *("-x", "cuda", "--cuda-device-only", "--cuda-gpu-arch=sm_70", "-nocudainc", "-nocudalib"),
        # Both would let device code call into std::, by wrapper headers or for being constexpr.
        *("-nobuiltininc", "-isystem", f"{ask.stdout.strip()}/include"),
        *("-Xclang", "-fno-cuda-host-device-constexpr"),
        # No pass runs, but -O1 tags each access with the type that it may be assumed to have.
        *("-O1", "-Xclang", "-disable-llvm-passes"),
        *("-std=c++17", "-w", "-fno-discard-value-names", "-S", "-emit-llvm"),
        *("-DNPS_DEVICE_RULES", f"-I{ROOT}", f"-I{ROOT}/src/sim/include"),
    ]


def parse_functions(module):
    functions = {}
    for found in FUNCTION.finditer(module):
        name, rest, body = found[1], found[2], found[3] or ""
        marker = re.search(r'section "(\w+)"', rest)
        functions[name] = Function(
            name,
            marker and marker[1],
            rest,
            body,
            is_entry="ptx_kernel" in found[0][: found[0].index("@")],
            callees=[callee for callee in CALL.findall(body) if not callee.startswith("llvm.")],
        )
        if bound := re.search(r"nvvm\.maxntid\D*(\d+)", rest):
            functions[name].launch_bound = int(bound[1])
    for name, key, value in re.findall(rf'{NAME}, !"(kernel|maxntidx)", i32 (\d+)', module):
        if key == "kernel":
            functions[name].is_entry = True
        else:
            functions[name].launch_bound = int(value)
    return functions


def check_instructions(function):
    for pattern, complaint in BANNED_INSTRUCTIONS.items():
        # A search is many times quicker if it need not start at a word's boundary.
        if all(re.search(form, function.body) for form in (pattern.removeprefix(r"\b"), pattern)):
            yield complaint
    if INDIRECT_CALL.search(function.body):
        yield "calls through a pointer"


def check_accesses(function):
    if BLOCK_ACCESS.search(function.body):
        yield "moves a whole struct in GM or UB"
    if ACCESS.search(function.body) and not ACCESSOR.match(function.name):
        yield "dereferences GM or UB outside load and store"


def tag_for_any_type(module):
    """Return the tag of the accesses that may alias all others, or None if there are none."""
    char = re.search(r'^(!\d+) = !\{!"omnipotent char"', module, re.M)
    tag = char and re.search(rf"^(!\d+) = !\{{{char[1]}, {char[1]}, i64 0\}}", module, re.M)
    return tag and tag[1]


def check_aliasing(function, any_type):
    if any(access["tag"] != any_type for access in TYPED_ACCESS.finditer(function.body)):
        yield "reaches GM or UB through a type that is not NPS_MAY_ALIAS"


def check_pipes(function):
    made = sum(callee.startswith("_ZN7AscendC5TPipeC") for callee in function.callees)
    if made > function.body.count('alloca %"class.AscendC::TPipe"'):
        yield "makes a TPipe inside an object"


def check_calls(function, functions):
    for callee in map(functions.get, function.callees):
        if callee.marker == "simt_vf":
            yield "calls a SIMT function without asc_vf_call"
        elif re.search(r"^_ZZ.*ENK?(Ul.*E\d*_|\d+\$_\d+)cl", callee.name):
            yield "uses a lambda"
        elif function.marker in SIMT and callee.marker not in {"simt_callee", "anywhere"}:
            yield f"calls {callee.name}, which is not marked __simt_callee__"
        elif function.marker not in SIMT and callee.marker == "simt_callee":
            yield f"is scalar code, but calls {callee.name}, which is __simt_callee__"


def check_entry(function):
    if function.is_entry and function.marker not in ENTRIES:
        yield "is a kernel marked neither __vector__ nor __cube__"
    # CANN 8.5 pastes the names of template arguments into source that it generates.
    if function.is_entry and "_GLOBAL__N" in function.name:
        yield "is a kernel whose name has an anonymous namespace in it"
    if function.marker == "simt_vf":
        parameters = re.sub(rf"(ptr {QUALIFIED}|{QUALIFIED}\*)", "", function.parameters)
        if re.search(r"\*|\bptr\b", parameters):
            yield "takes a pointer that is neither __gm__ nor __ubuf__"


def check_storage(function, variables):
    for name in set(re.findall(NAME, function.body)) & variables.keys():
        if variables[name] == "global":
            yield f"uses the writable static variable {name}"
        elif function.marker in SIMT and not name.startswith((".str", "__const.")):
            yield f"reads the table {name} at run time"
    arrays = LOCAL_ARRAY.findall(function.body)
    stack = sum(int(count) * int(bits or 32) // 8 for count, bits in arrays)
    if function.marker in SIMT and stack > SIMT_STACK_BYTES:
        yield f"has {stack} bytes of local arrays, but a thread's stack is {SIMT_STACK_BYTES}"


def check_launch_bounds(function, functions):
    """Compare each constant `dim3` with the bound of the SIMT function that is started next."""
    threads = 0
    for line in function.body.splitlines():
        if "@_ZN4dim3C" in line:
            sizes = re.findall(r"i32 noundef (\d+)", line)
            threads = functools.reduce(int.__mul__, map(int, sizes), 1) if len(sizes) == 3 else 0
        elif (call := CALL.search(line)) and "asc_vf_call" in call[1]:
            for name in re.findall(NAME, functions[call[1]].body):
                started = functions.get(name)
                if started and started.marker == "simt_vf" and threads > started.launch_bound:
                    yield f"starts {threads} threads, past a launch bound of {started.launch_bound}"
            threads = 0


def find_recursion(functions):
    try:
        graphlib.TopologicalSorter({f.name: f.callees for f in functions.values()}).prepare()
    except graphlib.CycleError as cycle:
        yield f"{cycle.args[1][0]} is recursive"


def demangled(text):
    if shutil.which("c++filt") is None:
        return text
    return subprocess.run(["c++filt"], input=text, capture_output=True, text=True).stdout


def check(source, flags=FOR_950):
    """Return what is wrong with a source, one finding a line, and how many kernels it has."""
    outcome = subprocess.run(
        [*clang_command(), *flags, source, "-o", "-"], capture_output=True, text=True
    )
    if outcome.returncode != 0:
        return outcome.stderr, 0
    functions = parse_functions(outcome.stdout)
    variables = dict(VARIABLE.findall(outcome.stdout))
    any_type = tag_for_any_type(outcome.stdout)
    findings = set(find_recursion(functions))
    for function in functions.values():
        for complaints in (
            check_instructions(function),
            check_accesses(function),
            check_aliasing(function, any_type),
            check_pipes(function),
            check_calls(function, functions),
            check_entry(function),
            check_storage(function, variables),
            check_launch_bounds(function, functions),
        ):
            findings.update(f"{function.name} {complaint}" for complaint in complaints)
    report = demangled("".join(f"{finding}\n" for finding in sorted(findings)))
    return report, sum(function.is_entry for function in functions.values())


if __name__ == "__main__":
    chip = FOR_910B if "--910b" in sys.argv else FOR_950
    results = {source: check(source, chip) for source in sys.argv[1:] if source != "--910b"}
    for source, (report, kernels) in results.items():
        print(f"{source}: {kernels} kernels\n{report}", end="")
    sys.exit(any(report for report, _ in results.values()))
