"""Public names and signatures are forever: public_names.txt lists them.

After adding one, run this file to write the listing anew; lines should only ever be added.
"""

import collections
import importlib.util
import inspect
import re
from pathlib import Path

import scipy.sparse

import npsparse as sp

LISTING = Path(__file__).with_name("public_names.txt")
MODULES = ["blas", "csgraph", "dask", "io", "linalg", "ops", "torch"]


def signature_of(function):
    """Return the parameters without annotations, unless they follow the installed SciPy's."""
    if getattr(inspect.unwrap(function), "__module__", "").startswith("scipy"):
        return " as in SciPy"
    signature = inspect.signature(function)
    parameters = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    text = str(inspect.Signature(parameters))
    return re.sub(r"<object object at \w+>", "...", text)


def members_of(cls):
    """Yield a class's members, but not those that come and go with SciPy's or NumPy's release."""
    for name in dir(cls):
        owner = next(base for base in cls.__mro__ if name in vars(base))
        is_ours = owner.__module__.startswith("npsparse") and "versions" not in owner.__module__
        if name.startswith("_") or not is_ours:
            continue
        member = getattr(cls, name)
        described = signature_of(member) if inspect.isroutine(member) else ""
        if described != " as in SciPy":
            yield name + described


def public_names(modules=MODULES):
    """Return the lines of the listing. A member stands once, with the classes that have it."""
    lines = []
    for module in (sp, *(importlib.import_module(f"npsparse.{name}") for name in modules)):
        owners = collections.defaultdict(list)
        for name in module.__all__:
            value = getattr(module, name)
            is_ours = callable(value) and getattr(value, "__module__", "").startswith("npsparse")
            is_plain = is_ours and not (inspect.isclass(value) and issubclass(value, Exception))
            lines.append(f"{module.__name__}.{name}{signature_of(value) if is_plain else ''}")
            for member in members_of(value) if is_plain and inspect.isclass(value) else ():
                owners[member].append(name)
        lines += [
            f"{module.__name__}.{{{','.join(classes)}}}.{member}"
            for member, classes in sorted(owners.items())
        ]
    return lines


def test_the_names_and_signatures_are_the_listed_ones():
    lines, modules = LISTING.read_text().splitlines(), MODULES
    if importlib.util.find_spec("torch") is None:
        lines = [line for line in lines if not line.startswith("npsparse.torch.")]
        modules = [name for name in modules if name != "torch"]
    assert public_names(modules) == lines


def test_the_package_shows_no_name_by_accident():
    shown = {name for name in dir(sp) if not name.startswith("_")}
    assert shown - {*sp.__all__, *MODULES, *dir(scipy.sparse)} == set()


if __name__ == "__main__":
    LISTING.write_text("\n".join(public_names()) + "\n")
