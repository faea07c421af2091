"""Stands in for CANN's compiler, so that the `npu` build rules can run without it.

It accepts only command lines of the form that the vendor documents, rewrites `<<<>>>`, and then
compiles and links with the host compiler against the model. It says nothing about whether the
real compiler accepts the sources.

Usage: bisheng_stand_in.py RELEASE MODEL_LIBRARY BROKEN BISHENG_ARGUMENTS...

With an empty MODEL_LIBRARY it compiles nothing, and writes its command line as the output. A
command line that the regular expression BROKEN matches fails.
"""

import argparse
import fcntl
import hashlib
import platform
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BISHENG = f"{platform.machine()}-linux/ccec_compiler/bin/bisheng"
# bisheng is a clang.
HOST_COMPILER = shutil.which("clang++") or "c++"
PRELUDE = Path(__file__).with_name("prelude.h")
END_OF_PRELUDE = "#pragma end_of_prelude\n"
MODEL_FLAGS = [f"-I{ROOT}", f"-I{ROOT}/src/sim/include", "-fvisibility=hidden"]
CLANG_FLAGS = ["-fvisibility=hidden", "-ffp-contract=off", "-fno-strict-aliasing"]
ONLY_FOR_950 = ["--cce-ftz", "--cce-prec-div", "--cce-prec-sqrt"]

# What each release refuses. That 8.5 refuses clang's flags is the worst case, not a known fact.
REFUSED = {
    "8.5": ["--asc-aicore-lang", "--npu-arch=dav-3510", *CLANG_FLAGS, *ONLY_FOR_950],
    "9.0": ONLY_FOR_950,
    "9.1": ONLY_FOR_950,
    "later": [],
}

# Macros that only a build for the simulator or for the clang pass may set.
NOT_FOR_A_CARD = re.compile(r"NPS_(PLAIN_LAUNCH|SIMULATED|DEVICE_RULES)|__NPU_ARCH__")
# A line marker's flag for entering or leaving a file, which would not pair up after a cut.
NESTING = re.compile(r'(\n# \d+ "[^"]*") [12]')
LAUNCH = re.compile(r"(?<!operator)<<<([^;]*?)>>>(?=\s*\()")


def install_stand_in(cann, release, model="", broken=""):
    """Put the stand-in where a CANN folder has its compiler, and return that path."""
    bisheng = cann / BISHENG
    bisheng.parent.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-S", __file__, release, str(model), broken]
    bisheng.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    bisheng.chmod(0o755)
    return bisheng


def parse(arguments, release):
    parser = argparse.ArgumentParser(prog="bisheng", allow_abbrev=False)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--npu-arch", required=True, choices=["dav-2201", "dav-3510"])
    parser.add_argument("-o", dest="output", required=True)
    parser.add_argument("-fPIC", required=True, action="store_true")
    step = parser.add_mutually_exclusive_group(required=True)
    step.add_argument("-c", dest="compile", action="store_true")
    step.add_argument("-shared", action="store_true")
    parser.add_argument("--asc-aicore-lang", action="store_true")
    parser.add_argument("-x", choices=["asc"])
    parser.add_argument("-std", choices=["c++17"])
    parser.add_argument("-O", choices=["0", "2", "3"])
    parser.add_argument("-D", dest="macros", action="append", default=[])
    parser.add_argument("-I", dest="folders", action="append", default=[])
    parser.add_argument("-MD", action="store_true")
    parser.add_argument("-MT")
    parser.add_argument("-MF")
    for flag in ONLY_FOR_950:
        parser.add_argument(flag, dest=flag, choices=["true", "false"])
    options = parser.parse_args([flag for flag in arguments if flag not in CLANG_FLAGS])

    for flag in arguments:
        if flag.startswith(tuple(REFUSED[release])):
            parser.error(f"CANN {release} does not know {flag}")
    if options.x and arguments.index("-x") > arguments.index(options.inputs[0]):
        parser.error("-x applies only to the files after it")
    if options.compile and not (options.asc_aicore_lang or options.x):
        parser.error("without --asc-aicore-lang or -x asc a .cpp file is host code only")
    if options.compile and (options.std is None or len(options.inputs) != 1):
        parser.error("compile one file at a time, as C++17")
    if options.npu_arch != "dav-3510" and any(vars(options)[flag] for flag in ONLY_FOR_950):
        parser.error(f"{', '.join(ONLY_FOR_950)} exist only for dav-3510")
    if any(NOT_FOR_A_CARD.match(macro) for macro in options.macros):
        parser.error("a macro of the simulator reached the build for a card")
    return options


def start_of_kernel_name(source, end):
    """Walk back over a name such as `a::kernel<T, f(1)>` that ends at `end`."""
    start, depth = len(source[:end].rstrip()), 0
    while True:
        character = source[start - 1]
        depth += (character == ">") - (character == "<")
        if depth == 0 and not (character.isalnum() or character in "_:<"):
            return start
        start -= 1


def rewrite_launches(source, release):
    pieces, done = [], 0
    for launch in LAUNCH.finditer(source):
        start = start_of_kernel_name(source, launch.start())
        kernel = source[start : launch.start()]
        if release == "8.5" and ", nullptr," not in launch[1]:
            sys.exit("bisheng: error: in CANN 8.5 the second argument of a launch is a pointer")
        sizes = launch[1].replace("nullptr", "0")
        pieces += [source[done:start], f"({kernel} * ::nps::sim::Launch({sizes}))"]
        done = launch.end()
    return "".join(pieces) + source[done:]


def host_compile(*arguments, **how):
    command = [HOST_COMPILER, "-std=c++17", "-fPIC", "-w", *arguments]
    outcome = subprocess.run(command, text=True, **how)
    if outcome.returncode != 0:
        sys.exit(outcome.returncode)
    return outcome.stdout


def precompiled(text, flags, folder):
    """Return a header that holds `text`, with its compiled form beside it."""
    folder.mkdir(parents=True, exist_ok=True)
    header = folder / f"{hashlib.md5(f'{text}{flags}'.encode()).hexdigest()}.h"
    with header.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if not header.with_suffix(".h.gch").exists():
            header.write_text(text)
            host_compile(*flags, "-undef", "-x", "c++-header", header, "-o", f"{header}.gch")
    return header


def compile_source(options, release, arch, clang_flags, folder):
    flags = [f"-D{macro}" for macro in options.macros] + [f"-I{path}" for path in options.folders]
    if options.MD:
        flags += ["-MD", "-MT", options.MT, "-MF", options.MF]
    flags += [arch, *MODEL_FLAGS, "-include", PRELUDE, "-include", "src/sim/core.h"]
    source = host_compile("-E", *flags, *options.inputs, stdout=subprocess.PIPE)
    source = NESTING.sub(r"\1", source[source.index(f'\n# 1 "{PRELUDE}"') :])
    prelude, source = source.split(END_OF_PRELUDE)
    host_compile(
        *(*clang_flags, "-undef", "-include", precompiled(prelude, clang_flags, folder)),
        *("-c", "-x", "c++", "-", "-o", options.output),
        input=rewrite_launches(source, release),
    )


def link(options, arch, model):
    if not Path(model).exists():
        # The probe is linked before the model can be built, so its symbols stay undefined.
        host_compile("-r", "-nostdlib", *options.inputs, "-o", options.output)
        return
    chip = [arch, *MODEL_FLAGS, ROOT / "src/sim/chip.cpp"]
    runtime = ["-Wl,--whole-archive", model, "-Wl,--no-whole-archive", "-pthread"]
    host_compile(
        "-shared", "-Wl,--no-undefined", *chip, *options.inputs, *runtime, "-o", options.output
    )


def main(release, model, broken, *arguments):
    options = parse(arguments, release)
    arch = "-D__NPU_ARCH__=" + options.npu_arch.removeprefix("dav-")
    if broken and re.search(broken, shlex.join(arguments)):
        sys.exit(f"{options.inputs[0]}: error: broken for the test")
    if not model:
        Path(options.output).write_text(shlex.join(arguments))
    elif options.compile:
        clang_flags = [flag for flag in arguments if flag in CLANG_FLAGS]
        compile_source(options, release, arch, clang_flags, Path(model).parent)
    else:
        link(options, arch, model)


if __name__ == "__main__":
    main(*sys.argv[1:])
