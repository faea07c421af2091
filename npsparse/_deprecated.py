"""SciPy's deprecated namespaces, such as `sparse.csr.csr_matrix`, which old programs still use."""

import sys
import warnings
from types import ModuleType
from typing import Any

_NAMESPACES = (
    *("base", "bsr", "compressed", "construct", "coo", "csc", "csr"),
    *("data", "dia", "dok", "extract", "lil", "sparsetools", "sputils"),
)


class _Namespace(ModuleType):
    def __getattr__(self, name: str) -> Any:
        package = sys.modules["npsparse"]
        if name not in package.__all__:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        warnings.warn(
            f"the {self.__name__} namespace is deprecated, as in SciPy; use npsparse.{name}",
            DeprecationWarning,
            stacklevel=2,
        )
        return getattr(package, name)


def register_namespaces() -> dict[str, ModuleType]:
    """Make the namespaces importable, and return them by name."""
    modules: dict[str, ModuleType] = {name: _Namespace(f"npsparse.{name}") for name in _NAMESPACES}
    sys.modules.update({module.__name__: module for module in modules.values()})
    return modules
