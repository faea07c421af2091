"""`help()` answers for every public name, its examples run, and the reference lists it."""

import doctest
import importlib
import importlib.util
import inspect
import pkgutil
import re
from pathlib import Path

import pytest

import npsparse as sp
from npsparse._runtime import modelled_time, pool, profile, streams

EXTRAS = ("torch", "dask")
MODULES = [
    importlib.import_module(f"npsparse.{name}")
    for _, name, _ in pkgutil.iter_modules(sp.__path__)
    if name[0] != "_" and (name not in EXTRAS or importlib.util.find_spec(name))
]
#: Programs get these from a call, and never construct them.
HANDED_OUT = [
    *(profile.Profile, profile.KernelRun, profile.KernelCounts),
    *(modelled_time.Estimate, pool.MemoryPool, streams.Event),
]
NAMELESS = {"self", "cls", "arguments", "keywords"}


def is_ours(value):
    return callable(value) and getattr(value, "__module__", "").startswith("npsparse")


def members_of(cls):
    for name in dir(cls):
        owner = next(base for base in cls.__mro__ if name in vars(base))
        member = getattr(cls, name)
        is_documentable = inspect.isroutine(member) or isinstance(member, property)
        if name[0] != "_" and is_ours(owner) and is_documentable:
            yield f"{cls.__name__}.{name}", member


EXPORTED = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (sp, *MODULES)
    for name in module.__all__
    if is_ours(getattr(module, name))
}
CLASSES = [*filter(inspect.isclass, EXPORTED.values()), *HANDED_OUT]
PUBLIC = EXPORTED | {name: member for cls in CLASSES for name, member in members_of(cls)}


def section(value, title):
    text = inspect.cleandoc(value.__doc__ or "")
    found = re.search(rf"^{title}\n-+\n(.*?)(?=^\w+\n---|\Z)", text, re.MULTILINE | re.DOTALL)
    return found[1] if found else ""


def is_error(value):
    return inspect.isclass(value) and issubclass(value, Exception)


def undescribed(value):
    if not callable(value) or is_error(value):
        return set()
    entries = re.findall(r"^(\S[^:\n]*).*\n +\S", section(value, "Parameters"), re.MULTILINE)
    described = re.findall(r"\w+", " ".join(entries))
    return inspect.signature(value).parameters.keys() - NAMELESS - set(described)


def test_every_public_name_has_a_docstring():
    assert [name for name, value in PUBLIC.items() if not value.__doc__] == []


def test_every_argument_is_described():
    assert {name: found for name, value in PUBLIC.items() if (found := undescribed(value))} == {}


def test_a_name_has_an_example_or_a_link_to_scipys_page():
    lacking = [
        name
        for name, value in EXPORTED.items()
        if not (is_error(value) or section(value, "Examples") or "docs.scipy.org" in value.__doc__)
    ]
    assert lacking == []


def test_the_reference_lists_every_name():
    pages = (Path(__file__).parents[1] / "docs/reference/api").glob("*.md")
    text = "\n".join(page.read_text() for page in pages)
    listed = {
        f"{module}.{name}"
        for module, names in re.findall(r"<!-- api: (\S+) -->\n(.*?)\n$", text, re.DOTALL | re.M)
        for name in re.findall(r"`(\w+)`", names)
    }
    assert EXPORTED.keys() - listed == set()
    exported = ((name, getattr(each, name)) for each in (sp, *MODULES) for name in each.__all__)
    assert [name for name, value in exported if callable(value) and f"`{name}`" not in text] == []


def test_a_missing_argument_is_noticed():
    def scale(x, factor, *more):
        """Scale.

        Parameters
        ----------
        x : array
            What `factor` scales.
        more : array
        """

    assert undescribed(scale) == {"factor", "more"}


#: Each text once, since classes share methods.
WITH_EXAMPLES = {
    value.__doc__: name for name, value in PUBLIC.items() if ">>>" in str(value.__doc__)
}


@pytest.mark.parametrize("name", WITH_EXAMPLES.values())
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"np": importlib.import_module("numpy"), "sp": sp}
    examples = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, names, name, None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    assert runner.run(examples).failed == 0
