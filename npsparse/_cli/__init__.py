"""The `npsparse` command."""

import argparse
import os
import sys
from collections.abc import Sequence

import npsparse
from npsparse._cli import run
from npsparse._cli.installation import describe_installation
from npsparse._runtime.devices import find_device


def _description(name: str) -> str:
    try:
        return find_device(name).describe()
    except RuntimeError as error:
        return str(error)


def _info(_: argparse.Namespace) -> int:
    print(describe_installation())
    print(f"default device: {npsparse.get_device()}")
    print("devices:")
    names = npsparse.devices()
    for name in names:
        print(f"  {name:<9} {_description(name)}")
    if "npu:0" not in names:
        print(f"no NPU: {_description('npu')}")
    return 0


def _parser() -> argparse.ArgumentParser:
    # Not at the top, so that a program under `npsparse run` does not wait for them.
    from npsparse._cli import bench, selftest

    parser = argparse.ArgumentParser(prog="npsparse", description=npsparse.__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    info = commands.add_parser("info", help="show the build, devices, threads and instruction set")
    info.set_defaults(run=_info)

    timing = commands.add_parser("bench", help="check A @ B against SciPy and time it beside SciPy")
    bench.add_arguments(timing)
    timing.set_defaults(run=bench.run)

    check = commands.add_parser("selftest", help="check every kernel against NumPy")
    selftest.add_arguments(check)
    check.set_defaults(run=selftest.run)

    commands.add_parser("run", help="run a SciPy program on our kernels")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    if words and words[0] == "run":
        # Apart from the others, because its errors and its exit status are the program's.
        runner = argparse.ArgumentParser(prog="npsparse run", usage=run.USAGE)
        run.add_arguments(runner)
        ours, theirs = run.split(words[1:])
        return run.run(runner.parse_args(ours), theirs)

    arguments = _parser().parse_args(words)
    try:
        status = int(arguments.run(arguments))
        print(end="", flush=True)
        return status
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python flushes once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141  # as if ended by SIGPIPE
    except (OSError, ValueError, RuntimeError, MemoryError) as error:
        print(f"npsparse: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("npsparse: interrupted", file=sys.stderr)
        return 130
