"""We ship py.typed, and mypy checks nothing that is annotated with `Any`."""

import ast
import re
from pathlib import Path

import npsparse


def mentions(node, names):
    for part in ast.walk(node):
        if getattr(part, "id", None) in names or getattr(part, "attr", None) in names:
            return True
        # A forward reference.
        text = part.value if isinstance(part, ast.Constant) else None
        if isinstance(text, str) and names & set(re.findall(r"\w+", text)):
            return True
    return False


def aliases_of_any(trees):
    """Return `Any`, and each alias or type variable that holds it, however indirectly."""
    definitions = []
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.AnnAssign) and mentions(node.annotation, {"TypeAlias"}):
            definitions.append((node.target.id, node.value))
        elif isinstance(node, ast.Assign) and re.match("_?[A-Z]", ast.unparse(node.targets[0])):
            definitions.append((ast.unparse(node.targets[0]), node.value))
    names = {"Any"}
    while more := {name for name, value in definitions if mentions(value, names)} - names:
        names |= more
    return names


def annotations(tree):
    for node in ast.walk(tree):
        found = getattr(node, "annotation", None) or getattr(node, "returns", None)
        if found and not mentions(found, {"TypeAlias"}):
            yield found


def share_holding_any(sources):
    trees = list(map(ast.parse, sources))
    names = aliases_of_any(trees)
    loose = [mentions(found, names) for tree in trees for found in annotations(tree)]
    return sum(loose) / len(loose)


def test_aliases_and_forward_references_are_counted():
    aliases = "Outer: TypeAlias = list[Inner]\nInner = typing.Any"
    assert share_holding_any([aliases, "def f(a: Outer, b: 'Any', c: int) -> None: ..."]) == 0.5


def test_few_annotations_hold_any():
    package = Path(npsparse.__file__).parent
    files = [*package.rglob("*.py"), *package.rglob("*.pyi")]
    assert share_holding_any(file.read_text() for file in files) <= 0.15
