"""`npsparse run`: what `python` does with a script or a module, with the accelerator on."""

import argparse
import atexit
import builtins
import io
import os
import pkgutil
import runpy
import sys
from collections.abc import Sequence
from importlib.machinery import BuiltinImporter, SourceFileLoader
from types import ModuleType, TracebackType

from npsparse._accelerate.switch import accelerate
from npsparse._interop.openblas import shorten_blas_spin

USAGE = "npsparse run [--report] (script.py | -m module) [arguments]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--report", action="store_true", help="at exit, show what ran where, on standard error"
    )
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("-m", dest="module", help="run this module, as `python -m` does")
    target.add_argument("script", nargs="?", help="a Python file, or a folder or zip that has one")


def split(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the words up to the program's name, and those after it, which are the program's."""
    for k, word in enumerate(words):
        if not word.startswith("-") or (word.startswith("-m") and word != "-m"):
            return list(words[: k + 1]), list(words[k + 1 :])
    return list(words), []


def _search_first(folder: str, even_if_safe: bool = False) -> None:
    """Put `folder` where Python put the command's own, which under PYTHONSAFEPATH is nowhere."""
    if not getattr(sys.flags, "safe_path", sys.flags.isolated):
        sys.path[0] = folder
    elif even_if_safe:
        sys.path.insert(0, folder)


def _hide_our_frames(error: BaseException) -> None:
    """Let Python end the process as it would for `error`, but print only the program's frames."""
    theirs, hook = error.__traceback__, sys.excepthook
    while theirs is not None and theirs.tb_frame.f_globals is globals():
        theirs = theirs.tb_next

    def show(kind: type[BaseException], value: BaseException, _: TracebackType | None) -> None:
        sys.excepthook, sys.last_traceback = hook, theirs
        hook(kind, value.with_traceback(theirs), theirs)

    sys.excepthook = show


def _run_file(path: str, main: ModuleType) -> int:
    try:
        with io.open_code(path) as file:
            content = file.read()
    except OSError as error:
        reason = f"[Errno {error.errno}] {error.strerror}"
        print(f"npsparse: can't open file {path!r}: {reason}", file=sys.stderr)
        return 2
    _search_first(os.path.dirname(os.path.realpath(path)))
    vars(main).update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
    compiled = pkgutil.read_code(io.BytesIO(content))
    exec(compiled or compile(content, path, "exec", dont_inherit=True), vars(main))
    return 0


def run(options: argparse.Namespace, arguments: list[str]) -> int:
    shorten_blas_spin()
    report, process = accelerate(), os.getpid()
    if options.report:
        # Registered first, it runs after the program's threads and exit handlers.
        atexit.register(lambda: os.getpid() == process and print(report, file=sys.__stderr__))

    # It stays in place, since threads, exit handlers and pickles may need it after the last line.
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={}, __loader__=BuiltinImporter)
    sys.argv[:] = [options.script or "-m", *arguments]
    # This is what `python -m` calls. The public functions would use a temporary module.
    run_as_main = runpy._run_module_as_main  # type: ignore[attr-defined]
    try:
        if options.script is None:
            _search_first(os.getcwd())
            run_as_main(options.module)
            return 0
        path = os.getcwd() if options.script == "." else os.path.join(os.getcwd(), options.script)
        if pkgutil.get_importer(path) is None:
            return _run_file(path, main)
        _search_first(path, even_if_safe=True)
        run_as_main("__main__", alter_argv=False)
        return 0
    except SystemExit:
        raise
    except BaseException as error:
        _hide_our_frames(error)
        raise
