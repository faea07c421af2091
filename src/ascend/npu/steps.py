"""Runs bisheng for meson.build, so that one chip's failure need not stop the build.

Every step leaves a log beside its output. A chip that fails gets an empty library, since meson
installs a fixed list of files, and `npsparse info` shows that library's log.
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# CANN 8.5 has only the second.
LANGUAGES = [["--asc-aicore-lang"], ["-x", "asc"]]
MOST_LINES = 60


def failure_of(command: list[str]) -> str:
    """Run a command, and return what it said if it failed."""
    try:
        outcome = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
        )
    except OSError as error:
        return f"{error}\n"
    if outcome.returncode == 0:
        return ""
    said = outcome.stdout.splitlines()[:MOST_LINES]
    return "\n".join([f"status {outcome.returncode} from {shlex.join(command)}", *said, ""])


def probe(options: argparse.Namespace) -> str:
    """Print the flags with which the probe compiles and links, one a line."""

    def attempt(flags: list[str]) -> str:
        with tempfile.TemporaryDirectory() as folder:
            compiled = f"{folder}/probe.o"
            return failure_of(
                [*options.command, *options.flag, "-o", compiled, "-c", *flags, options.source]
            ) or failure_of([*options.command, "-shared", "-o", f"{folder}/probe.so", compiled])

    failures = []
    for language in LANGUAGES:
        if failure := attempt(language):
            failures.append(failure)
            continue
        with ThreadPoolExecutor() as pool:
            refusals = pool.map(attempt, [[flag, *language] for flag in options.optional])
        known = [
            flag for flag, refused in zip(options.optional, refusals, strict=True) if not refused
        ]
        print(*known, *language, sep="\n")
        return ""
    options.log.write_text("".join(failures), "utf-8")
    return "".join(failures)


def compile_source(options: argparse.Namespace) -> str:
    # An object that is missing is tried again by the next build.
    options.output.unlink(missing_ok=True)
    failure = failure_of(options.command)
    options.output.with_suffix(".log").write_text(failure, "utf-8")
    return failure if options.required else ""


def link(options: argparse.Namespace) -> str:
    objects = [path for path in options.inputs if path.suffix == ".o"]
    logs = [path.read_text("utf-8") for path in options.inputs if path.suffix == ".log"]
    failure = next(filter(None, logs), "") or failure_of(
        [*options.command, "-o", str(options.output), *map(str, objects)]
    )
    if failure:
        options.output.write_bytes(b"")
    log = f"failed\n{failure}" if failure else f"{options.success}\n"
    options.output.with_suffix(".log").write_text(log, "utf-8")
    if failure and not options.required:
        print(f"warning: {options.output.name} stays empty: {failure}", file=sys.stderr)
    return failure if options.required else ""


def require_any(options: argparse.Namespace) -> str:
    libraries = [path for path in options.inputs if path.suffix == ".so"]
    if any(library.stat().st_size for library in libraries):
        options.output.touch()
        return ""
    logs = [library.with_suffix(".log").read_text("utf-8") for library in libraries]
    return "".join(["bisheng compiles for none of the supported chips\n", *logs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(required=True)

    step = steps.add_parser("probe")
    step.set_defaults(run=probe)
    step.add_argument("source")
    step.add_argument("log", type=Path)
    step.add_argument("--flag", action="append", default=[])
    step.add_argument("--optional", action="append", default=[])
    step.add_argument("--command", nargs=argparse.REMAINDER)

    for name, run in {"compile": compile_source, "link": link, "any": require_any}.items():
        step = steps.add_parser(name)
        step.set_defaults(run=run)
        step.add_argument("output", type=Path)
        step.add_argument("inputs", type=Path, nargs="*")
        step.add_argument("--required", action="store_true")
        step.add_argument("--success")
        step.add_argument("--command", nargs=argparse.REMAINDER)

    options = parser.parse_args()
    sys.exit(options.run(options) or None)


if __name__ == "__main__":
    main()
