"""Putting a gate at each of SciPy's seams, and taking it out again. The caller holds the lock."""

import sys
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType, ModuleType

from npsparse._accelerate.checking import is_as_expected
from npsparse._accelerate.report import Outcome, Tallies, Tally
from npsparse._accelerate.seams import SEAMS, Seam
from npsparse._core import Gate

# One for each function ever found at a seam, so that it is checked once and its counts only grow.
_gates: dict[tuple[Seam, object], Gate] = {}
_failed: set[Gate] = set()
# What is in place now: each gate with the classes or modules that hold it.
_placed: dict[Seam, tuple[Gate, list[object]]] = {}
_has_thresholds = True


def drop_thresholds() -> None:
    """Take calls of any size from the next `patch` on, which is for tests."""
    global _has_thresholds
    _has_thresholds = False


def _find(seam: Seam) -> tuple[Callable[..., object] | None, list[object]]:
    """Return the function at a seam, if it is one, and whatever SciPy reaches it through."""
    module, *path, name = seam.place.split(".")
    owner = sys.modules.get(f"scipy.sparse.{module}")
    for step in path:
        owner = getattr(owner, step, None)
    found = getattr(owner, "__dict__", {}).get(name)
    if not isinstance(found, (FunctionType, BuiltinFunctionType, Gate)):
        return None, []
    holders: list[object] = [owner]
    if isinstance(owner, ModuleType):
        siblings = (m for n, m in sys.modules.copy().items() if n.startswith("scipy.sparse._"))
        holders = [each for each in siblings if vars(each).get(name) is found]
    # Someone who saved an earlier gate may have put it back.
    return found.original if isinstance(found, Gate) else found, holders


def _gate(seam: Seam, original: Callable[..., object]) -> Gate:
    if (seam, original) not in _gates:
        fits = is_as_expected(seam, original)
        gate = _gates[seam, original] = Gate(original, seam.work if fits else None, seam.ours)
        if not fits:
            _failed.add(gate)
    return _gates[seam, original]


def _name(seam: Seam) -> str:
    return seam.place.rpartition(".")[2]


def patch() -> None:
    if _placed:
        return
    # Every check comes first, so that SciPy's side of it meets no gate.
    found = {seam: _find(seam) for seam in SEAMS}
    _placed.update(
        {seam: (_gate(seam, original), at) for seam, (original, at) in found.items() if original}
    )
    for seam, (gate, holders) in _placed.items():
        gate.threshold, gate.is_on = seam.threshold if _has_thresholds else 0, True
        for holder in holders:
            setattr(holder, _name(seam), gate)


def unpatch() -> None:
    for seam, (gate, holders) in _placed.items():
        gate.is_on = False
        for holder in holders:
            if vars(holder).get(_name(seam)) is gate:  # else someone has patched over us
                setattr(holder, _name(seam), gate.original)
    _placed.clear()


def changed_seams() -> dict[str, str]:
    """Return by place the operations that we would now cover, had SciPy not changed them."""
    return {
        f"scipy.sparse.{seam.place}": seam.operation
        for seam in SEAMS
        if _placed and seam.ours and (seam not in _placed or _placed[seam][0] in _failed)
    }


def totals() -> Tallies:
    """Return the counts since the process began. It needs no lock."""
    found: Tallies = {}
    for (seam, _), gate in _gates.copy().items():
        for outcome, (calls, seconds) in zip(Outcome, gate.tallies(), strict=True):
            if calls:
                so_far = found.get(key := (seam.operation, outcome), Tally())
                found[key] = Tally(so_far.calls + calls, so_far.seconds + seconds)
    return found
