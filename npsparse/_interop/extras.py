"""Optional libraries: the error when one is missing, and acting once one has been imported."""

import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Explain a failure, in the block, to find the package that the extra of its name installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != extra:
            raise
        raise ModuleNotFoundError(
            f"npsparse.{extra} needs the {extra} package, which is not installed; "
            f"`pip install {extra}` adds it, as the extra npsparse[{extra}] does",
            name=extra,
        ) from error


def _attempt(name: str, action: Callable[[], None]) -> None:
    # A release of their library that we do not know must not make either import fail.
    try:
        action()
    except (ImportError, AttributeError) as error:
        warnings.warn(f"npsparse cannot work with this {name}: {error}", RuntimeWarning, 2)


class _Watcher:
    """A finder that leaves the finding to the others, and adds a last step to what they load."""

    def __init__(self, actions: Mapping[str, Callable[[], None]]) -> None:
        self._actions = actions

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._actions:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        found = (f.find_spec(name, path, target) for f in later if hasattr(f, "find_spec"))
        spec = next(filter(None, found), None)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_then_act(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:  # an archive has one loader for all its modules
                _attempt(name, self._actions[name])

        spec.loader.exec_module = execute_then_act  # type: ignore[method-assign]
        return spec


def after_import(actions: Mapping[str, Callable[[], None]]) -> None:
    """Run each action once the module of its name is imported, which may be so already."""
    sys.meta_path.insert(0, _Watcher(actions))
    for name, action in actions.items():
        if sys.modules.get(name) is not None:
            _attempt(name, action)
