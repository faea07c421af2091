"""The module names that programs and pickles rely on, whatever the package's inner layout."""

import sys
import warnings
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

from npsparse._help import complete_docstrings

# Pickles of earlier releases name these modules. Each gives the one that now has its names.
_MOVED = {
    "npsparse._cpu": "npsparse",
    "npsparse._devices": "npsparse",
    "npsparse._host_array": "npsparse._runtime.host_array",
    "npsparse._index_dtypes": "npsparse",
    "npsparse._linear": "npsparse.blas",
    "npsparse._npz": "npsparse",
    "npsparse._predicates": "npsparse",
    "npsparse._profile": "npsparse._runtime.profile",
    "npsparse.torch._product": "npsparse.torch",
}

# SciPy's, as in `sparse.csr.csr_matrix`, which old programs still use.
_DEPRECATED_NAMESPACES = {
    "npsparse": (
        *("base", "bsr", "compressed", "construct", "coo", "csc", "csr"),
        *("data", "dia", "dok", "extract", "lil", "sparsetools", "sputils"),
    ),
    "npsparse.linalg": ("dsolve", "eigen", "interface", "isolve", "matfuncs"),
}


class _DeprecatedNamespace(ModuleType):
    def __getattr__(self, name: str) -> object:
        package = import_module(self.__name__.rpartition(".")[0])
        if name not in package.__all__:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        warnings.warn(
            f"the {self.__name__} namespace is deprecated, as in SciPy; "
            f"use {package.__name__}.{name}",
            DeprecationWarning,
            stacklevel=2,
        )
        return getattr(package, name)


def _register_modules(package: str) -> None:
    """Make the package's modules that have no file importable."""
    for old, new in _MOVED.items():
        if old.rpartition(".")[0] == package:
            sys.modules[old] = import_module(new)
    for name in _DEPRECATED_NAMESPACES.get(package, ()):
        module = _DeprecatedNamespace(f"{package}.{name}")
        module.__spec__ = ModuleSpec(module.__name__, None)
        sys.modules[module.__name__] = module
        setattr(sys.modules[package], name, module)


def publish(module: str) -> None:
    """Make a public module the home of what it exports, so that pickles name nothing private."""
    names = vars(sys.modules[module])
    for value in map(names.get, names["__all__"]):
        if getattr(value, "__module__", "").startswith("npsparse."):
            value.__module__ = module
    _register_modules(module)
    complete_docstrings(module)
