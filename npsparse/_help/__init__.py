"""Completes the docstrings of SciPy's names, whose arguments recur and so are described once.

Each public module has a text file here. A heading such as `[sum mean]` lists the names that its
entries are for, and `[*]` serves all the others. An entry is a numpydoc parameter, or a section.
"""

import inspect
import re
import sys
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

_SCIPYS = {
    "npsparse": "scipy.sparse",
    "npsparse.blas": "scipy.linalg.blas",
    "npsparse.csgraph": "scipy.sparse.csgraph",
    "npsparse.io": "scipy.io",
    "npsparse.linalg": "scipy.sparse.linalg",
}
# The others are not imported just to be asked for their names.
_WHOLE = ("scipy.sparse", "scipy.sparse.csgraph", "scipy.sparse.linalg")
_PAGE = "https://docs.scipy.org/doc/scipy/reference/generated/{}.html"
_SECTIONS = ("Returns", "Raises", "Notes", "Examples")
_HEADING = re.compile(r"^(?=\w+\n---+$)", re.MULTILINE)

_Entries = dict[str, dict[str, str]]


def _read(module: str) -> _Entries:
    text = Path(__file__).with_name(f"{module.rpartition('.')[2]}.txt").read_text(encoding="utf-8")
    entries: _Entries = {}
    for names, body in re.findall(r"^\[([^]]+)\]\n([^[].*?)(?=^\[|\Z)", text, re.M | re.S):
        found = dict(re.findall(r"^(\w+)(.*\n(?: .*\n)+)", body, re.MULTILINE))
        for name in names.split():
            entries.setdefault(name, {}).update(found)
    return entries


def _section(title: str, body: str) -> str:
    return f"{title}\n{'-' * len(title)}\n{body.rstrip()}"


def _parameters(function: Callable[..., object], entries: dict[str, str]) -> str:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # a compiled routine of an older SciPy
        return ""
    text = ""
    for each in parameters:
        if each.name in entries:
            stars = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}.get(each.kind.name, "")
            kind, _, meaning = entries[each.name].partition("\n")
            optional = "" if each.default is each.empty else ", optional"
            text += f"{stars}{each.name}{kind}{optional}\n{meaning}"
    return text


def _complete(value: Callable[..., object], entries: dict[str, str], page: str | None) -> None:
    """Add the sections that the docstring lacks."""
    summary, *written = _HEADING.split(inspect.cleandoc(value.__doc__ or ""))
    sections = {text.partition("\n")[0]: text.rstrip() for text in written}
    if "Parameters" not in sections and (text := _parameters(value, entries)):
        sections = {"Parameters": _section("Parameters", text), **sections}
    for title in _SECTIONS:
        if title in entries:
            sections.setdefault(title, _section(title, textwrap.dedent(entries[title][1:])))
    link = [f"SciPy's page: {_PAGE.format(page)}"] if page else []
    value.__doc__ = "\n\n".join([summary.rstrip(), *link, *sections.values()])


def _methods(cls: type) -> Iterator[tuple[str, Callable[..., object]]]:
    for base in cls.__mro__:
        if base.__module__.startswith("npsparse"):
            for name, member in vars(base).items():
                if name[0] != "_" and inspect.isfunction(f := getattr(member, "__func__", member)):
                    yield name, f


def _scipy_has(package: str, path: str) -> bool:
    if package not in _WHOLE:
        return path not in ("linear", "Linear", "spr")
    owner, _, name = path.rpartition(".")
    found = sys.modules[package]
    return hasattr(getattr(found, owner, None) if owner else found, name)


def complete_docstrings(module: str) -> None:
    if module not in _SCIPYS or sys.flags.optimize > 1:
        return
    names, entries, package = vars(sys.modules[module]), _read(module), _SCIPYS[module]
    done: set[object] = set()
    # A method that several classes share links to csr's page.
    for name in sorted(names["__all__"], key=lambda name: not name.startswith("csr")):
        value = names.get(name)
        if not callable(value) or not getattr(value, "__module__", "").startswith("npsparse"):
            continue
        members = [(name, name, value)]
        if inspect.isclass(value):
            members += [(each, f"{name}.{each}", method) for each, method in _methods(value)]
        for key, path, member in members:
            if member not in done:
                done.add(member)
                page = f"{package}.{path}" if _scipy_has(package, path) else None
                _complete(member, entries["*"] | entries.get(key, {}), page)
