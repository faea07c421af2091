"""Write docs/reference/coverage.md by calling every public name on the simulated Ascend 950.

python scripts/coverage_page.py
"""

import inspect
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import scipy
from coverage_calls import OPERATORS, Operands, function_call, method_call

import npsparse as sp
from npsparse._ascend.dispatch import names_with_kernels
from npsparse._builders.base import Builder

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "coverage.md"
SCIPY_RELEASE = "SciPy " + ".".join(scipy.__version__.split(".")[:2])
DEVICE = "sim:950"
DTYPES = ("float32", "float64")
BUILDERS = ("lil", "dok", "dia", "bsr")
#: They choose or watch the device, and compute nothing.
CONTROLS = {
    *("devices", "get_device", "set_device", "use_device", "synchronize", "profile", "strict"),
    *("get_num_threads", "set_num_threads", "use_solver"),
    *("Stream", "get_stream", "memory_pool", "get_array_module", "accelerate"),
}

INTRODUCTION = f"""\
# What runs where

`python scripts/coverage_page.py` writes this page. It calls each name once on `{DEVICE}` under
`profile()`, on small operands that are already on the device, with {SCIPY_RELEASE} installed. Other
arguments can take other paths; `strict()` checks those of your own program. On `cpu` nothing falls
back.

| Entry | Meaning |
|---|---|
| Ascend | Our kernels do the work. |
| builder | It makes or works on lil, dok, dia or bsr on the host. `strict()` allows it. |
| fallback | The work, or part of it, is done on a host copy. It is counted; `strict()` raises. |
| transfer | Values are copied to or from the device: files, random draws, `.get()`. |
| no kernel | It only reads a property, checks indices, or makes a view or a lazy object. |

A dia or bsr result that is marked Ascend stays on the device until its arrays are read or edited.
`linear` and `Linear` take only float16, and are called with that.
"""


def observe(call: Callable[[], Any], on_builder: bool = False) -> str:
    with warnings.catch_warnings(), sp.profile() as record:
        warnings.simplefilter("ignore")
        result = call()
    if record.fallbacks:
        return "fallback"
    # Checking the indices of an operand or an upload is not the work itself.
    computed = any(run.device == DEVICE and "inspect" not in run.name for run in record.kernels)
    if isinstance(result, Builder) and not result._resident_:
        return "Ascend, then builder" if computed else "builder"
    if computed:
        return "Ascend"
    if on_builder:
        return "builder"
    return "transfer" if record.bytes_to_host or record.bytes_to_device else "no kernel"


def summary(found: dict[str, str]) -> str:
    """Join the entries of several formats, naming the formats only where they differ."""
    formats = defaultdict(list)
    for format, entry in found.items():
        formats[entry].append(format)
    if len(formats) == 1:
        return next(iter(formats))
    return "; ".join(f"{entry} ({', '.join(names)})" for entry, names in formats.items())


def table(title: str, rows: Iterable[tuple[str, list[str]]]) -> str:
    lines = [f"## {title}", "", f"| Name | {' | '.join(DTYPES)} |", "|---|---|---|"]
    lines += [f"| `{name}` | {' | '.join(entries)} |" for name, entries in rows]
    return "\n".join(lines) + "\n"


def function_table(module: Any) -> str:
    def is_listed(name: str) -> bool:
        member = getattr(module, name)
        is_marker = name in ("sparray", "spmatrix", "SuperLU")
        is_error = inspect.isclass(member) and issubclass(member, BaseException)
        return callable(member) and not (is_marker or is_error or name in CONTROLS)

    rows = [
        (name, [observe(function_call(module, name, Operands(dtype))) for dtype in DTYPES])
        for name in sorted(filter(is_listed, module.__all__))
    ]
    return table(f"`{module.__name__}`", rows)


def method_table(formats: tuple[str, ...]) -> str:
    found: dict[str, list[dict[str, str]]] = defaultdict(lambda: [{} for _ in DTYPES])
    for format in formats:
        for kind in ("array", "matrix"):
            cls = getattr(sp, f"{format}_{kind}")
            for name in [*(name for name in dir(cls) if name[0] != "_"), *OPERATORS]:
                for entries, dtype in zip(found[name], DTYPES, strict=True):
                    if format not in entries and (call := method_call(cls, name, Operands(dtype))):
                        entries[format] = observe(call, format in BUILDERS)
    rows = [(name, list(map(summary, found[name]))) for name in sorted(found) if found[name][0]]
    return table(f"Methods and operators of {', '.join(formats)}", rows)


def numpy_section() -> str:
    names = textwrap.fill(", ".join(f"`{name}`" for name in names_with_kernels()), 100)
    return (
        "## NumPy on Ascend arrays\n\nThese names have kernels; any other is a fallback.\n"
        f"[Dense arrays](dense-arrays.md) says for which dtypes.\n\n{names}\n"
    )


def page() -> str:
    with sp.use_device(DEVICE):
        sections = [INTRODUCTION, function_table(sp), method_table(("csr", "csc", "coo"))]
        sections.append(method_table(BUILDERS))
        sections += map(function_table, (sp.ops, sp.blas, sp.linalg, sp.csgraph, sp.io))
    return "\n".join([*sections, numpy_section()])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
