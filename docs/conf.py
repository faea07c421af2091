"""Builds the site from plain Markdown, so that each page also reads well in the repository.

The source folder is the repository's root, where a relative link means the same to both.
"""

import inspect
import re
import shutil
from importlib import import_module
from pathlib import Path
from types import FunctionType
from typing import Any

from sphinx.application import Sphinx

import npsparse

project = html_title = "npsparse"
release = npsparse.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]
root_doc = "README"
source_suffix = {".md": "markdown"}
include_patterns = ["*.md", "docs/**"]
exclude_patterns = [".*", "build"]

myst_enable_extensions = ["alert"]
myst_heading_anchors = 3
add_module_names = smartquotes = False
default_role = "literal"
autodoc_typehints = "none"
autosummary_generate = False
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

html_theme = "pydata_sphinx_theme"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_copy_source = html_show_copyright = False
html_sidebars: dict[str, list[str]] = {"README": []}
html_theme_options = {
    "footer_start": [],
    "footer_end": [],
    "secondary_sidebar_items": {"**": ["page-toc"], "docs/figures/modelled": []},  # wide tables
}

DESCRIBED = FunctionType, classmethod, property
NAMES = re.compile(r"<!-- api: (\S+) -->\n(.*?)\n$", re.DOTALL | re.MULTILINE)


def describe(module: str, name: str, shown: set[str]) -> str:
    """Return the directive for a name. A matrix class leaves out members that `shown` has."""
    value = getattr(import_module(module), name)
    if not inspect.isclass(value):
        return f".. autofunction:: {name}\n"
    ours = [base for base in value.__mro__ if base.__module__.startswith("npsparse")]
    defined = {key: member for base in ours for key, member in vars(base).items() if key[0] != "_"}
    members = {key for key in defined if isinstance(defined[key], DESCRIBED)}
    if hasattr(value, "tocsr"):
        members -= shown
        shown |= members
    listed = f"   :members: {', '.join(sorted(members))}\n" if members else ""
    return f".. autoclass:: {name}\n{listed}"


def menu(section: str, titled: bool) -> str:
    """Return the pages that a section lists, as one group of the menu."""
    pages = re.findall(r"^- \[.*?\]\((.+?)\.md\)", section, re.MULTILINE)
    caption = [f":caption: {section.splitlines()[0]}"] if titled and section[0] != "#" else []
    return "\n".join(["\n```{toctree}", ":hidden:", *caption, *pages, "```\n"]) if pages else ""


def shorten_link(app: Sphinx, *context: Any) -> None:
    lines = context[-1]
    lines[:] = [re.sub(r"(SciPy's page): (\S+)", r"`\1 <\2>`__", line) for line in lines]


def expand(app: Sphinx, page: str, source: list[str]) -> None:
    """Turn each list of names into their descriptions, and an index's links into the menu."""
    shown: set[str] = set()

    def descriptions(found: re.Match[str]) -> str:
        module, names = found[1], re.findall(r"`(\w+)`", found[2])
        summary = "".join(f"   {name}\n" for name in names)
        details = "\n".join(describe(module, name, shown) for name in names)
        table = f".. autosummary::\n   :signatures: none\n\n{summary}"
        return f"```{{eval-rst}}\n.. currentmodule:: {module}\n\n{table}\n{details}```\n"

    source[0] = NAMES.sub(descriptions, source[0])
    if page == root_doc or page.endswith("/index"):
        source[0] += "".join(menu(part, page != root_doc) for part in source[0].split("\n## "))


def add_index(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copy(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> None:
    app.connect("source-read", expand)
    app.connect("autodoc-process-docstring", shorten_link)
    app.connect("build-finished", add_index)
