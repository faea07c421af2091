"""Stands in for CANN's compiler, so that the `npu` build rules can run without it.

It accepts only command lines of the form that the vendor documents, rewrites `<<<>>>`, and then
compiles and links with the host compiler against the model. It says nothing about whether the
real compiler accepts the sources.

Usage: bisheng_stand_in.py MODEL_LIBRARY BISHENG_ARGUMENTS...
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HOST_COMPILER = shlex.split(os.environ.get("CXX", "c++"))
MODEL_FLAGS = [f"-I{ROOT}", f"-I{ROOT}/src/sim/include", "-fvisibility=hidden"]
CLANG_FLAGS = ["-fvisibility=hidden", "-ffp-contract=off", "-fno-strict-aliasing"]
ONLY_FOR_950 = ["--cce-ftz", "--cce-prec-div", "--cce-prec-sqrt"]

# Macros that only a build for the simulator or for the clang pass may set.
NOT_FOR_A_CARD = re.compile(r"NPS_(PLAIN_LAUNCH|SIMULATED|DEVICE_RULES)|__NPU_ARCH__")
LAUNCH = re.compile(r"(?<!operator)<<<([^;]*?)>>>(?=\s*\()")


def parse(arguments):
    parser = argparse.ArgumentParser(prog="bisheng", allow_abbrev=False)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--npu-arch", required=True, choices=["dav-2201", "dav-3510"])
    parser.add_argument("-o", dest="output", required=True)
    parser.add_argument("-fPIC", required=True, action="store_true")
    step = parser.add_mutually_exclusive_group(required=True)
    step.add_argument("-c", dest="compile", action="store_true")
    step.add_argument("-shared", action="store_true")
    parser.add_argument("--asc-aicore-lang", action="store_true")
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

    if options.compile and not options.asc_aicore_lang:
        parser.error("without --asc-aicore-lang a .cpp file is host code only")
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


def rewrite_launches(source):
    pieces, done = [], 0
    for launch in LAUNCH.finditer(source):
        start = start_of_kernel_name(source, launch.start())
        kernel = source[start : launch.start()]
        pieces += [
            source[done:start],
            f"({kernel} * ::nps::sim::Launch({launch[1].replace('nullptr', '0')}))",
        ]
        done = launch.end()
    return "".join(pieces) + source[done:]


def host_compile(*arguments, **how):
    outcome = subprocess.run([*HOST_COMPILER, "-std=c++17", "-fPIC", *arguments], text=True, **how)
    if outcome.returncode != 0:
        sys.exit(outcome.returncode)
    return outcome.stdout


def compile_source(options, arch, clang_flags):
    flags = [f"-D{macro}" for macro in options.macros] + [f"-I{path}" for path in options.folders]
    if options.MD:
        flags += ["-MD", "-MT", options.MT, "-MF", options.MF]
    flags += [arch, *MODEL_FLAGS, "-include", "src/sim/core.h"]
    source = host_compile("-E", *flags, *options.inputs, stdout=subprocess.PIPE)
    source = rewrite_launches(source)
    host_compile(
        *clang_flags, "-c", "-x", "c++-cpp-output", "-", "-o", options.output, input=source
    )


def link(options, arch, model):
    chip = [arch, *MODEL_FLAGS, ROOT / "src/sim/chip.cpp"]
    runtime = ["-Wl,--whole-archive", model, "-Wl,--no-whole-archive", "-pthread"]
    host_compile(
        "-shared", "-Wl,--no-undefined", *chip, *options.inputs, *runtime, "-o", options.output
    )


def main(model, *arguments):
    options = parse(arguments)
    arch = "-D__NPU_ARCH__=" + options.npu_arch.removeprefix("dav-")
    if options.compile:
        compile_source(options, arch, [flag for flag in arguments if flag in CLANG_FLAGS])
    else:
        link(options, arch, model)


if __name__ == "__main__":
    main(*sys.argv[1:])
