"""Pickling and copying, for all fourteen classes and their subclasses.

A public class stores a versioned dictionary of host arrays. A subclass stores what Python would,
its `__dict__` and slots or what its own `__getstate__` gives, with each of our fields there read
from a matrix of the public class. So the names in `_state_fields_` are a file format too.
"""

from __future__ import annotations

import copyreg
import operator
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from npsparse._runtime.device import Device
from npsparse._runtime.devices import find_device, usable_device

if TYPE_CHECKING:
    from npsparse._sparse.formats import AnyFormat

VERSION = 1
_Matrix = TypeVar("_Matrix", bound="AnyFormat")


class _Field(NamedTuple):
    """Unpickles as an attribute of `matrix`, checked and on its device."""

    matrix: AnyFormat
    name: str

    def __reduce__(self) -> tuple[object, ...]:
        return getattr, (self.matrix, self.name)


def versioned_state(matrix: AnyFormat) -> dict[str, object]:
    attributes = {
        name: value for name, value in vars(matrix).items() if name not in matrix._state_fields_
    }
    header = {"version": VERSION, "device": matrix._device_.name, "attributes": attributes}
    return header | matrix._host_contents_()


def instance_state(matrix: AnyFormat) -> object:
    """Return what `object.__getstate__` does since Python 3.11."""
    names = copyreg._slotnames(type(matrix))  # type: ignore[attr-defined]
    slots = {name: getattr(matrix, name) for name in names if hasattr(matrix, name)}
    return (dict(vars(matrix)), slots) if slots else dict(vars(matrix))


def restore(matrix: AnyFormat, state: Any) -> None:
    state, slots = state if isinstance(state, tuple) else (state, {})
    if "_device_" not in state and "version" in state and "attributes" in state:
        if state["version"] > VERSION:
            raise ValueError(
                f"this pickle has the newer format {state['version']}, and this npsparse reads up "
                f"to {VERSION}; upgrade it"
            )
        matrix._take_host_contents_(state, usable_device(state["device"]) or find_device(None))
        state = state["attributes"]
    if state:
        vars(matrix).update(state)
    for name, value in slots.items():
        setattr(matrix, name, value)


def _with_fields(
    state: Any, fields: tuple[str, ...], value_of: Callable[[str], object], depth: int = 2
) -> object:
    """Return `state` with other values for our fields, which a subclass may have nested."""
    if type(state) is dict and isinstance(state.get("_device_"), Device):
        return state | {name: value_of(name) for name in fields if name in state}
    if not depth or type(state) not in (dict, tuple, list):
        return state
    old = state.values() if type(state) is dict else state
    new = [_with_fields(part, fields, value_of, depth - 1) for part in old]
    if all(map(operator.is_, old, new)):
        return state
    return type(state)(zip(state, new, strict=True) if type(state) is dict else new)


def subclass_recipe(matrix: AnyFormat, protocol: int) -> tuple[object, ...]:
    plain = matrix._public_twin_(deep=False)
    recipe: Any = object.__reduce_ex__(matrix, max(protocol, 2))
    # A dok's items, which Python would add, are in its fields.
    states = [
        _with_fields(part, matrix._state_fields_, partial(_Field, plain)) for part in recipe[2:3]
    ]
    return (*recipe[:2], *states)


def with_attributes(moved: _Matrix, matrix: _Matrix) -> _Matrix:
    """Give `moved` whatever a user or a subclass has stored on `matrix`, and return it."""
    fields = matrix._state_fields_
    restore(moved, _with_fields(instance_state(matrix), fields, partial(getattr, moved)))
    return moved


def duplicate(matrix: _Matrix, contents: AnyFormat, memo: dict[int, object] | None) -> _Matrix:
    """Return an object of `matrix`'s class and state on `contents`; with a memo, a deep copy."""
    if matrix._has_public_class_():
        twin, state = type(matrix).__new__(type(matrix)), instance_state(matrix)
    else:
        # Which heeds a subclass's `__new__`, `__reduce__` and `__getstate__`.
        recipe: Any = (*object.__reduce_ex__(matrix, 4), None)
        make, arguments, state = recipe[:3]
        twin = make(*(arguments if memo is None else deepcopy(arguments, memo)))
    state = _with_fields(state, matrix._state_fields_, partial(getattr, contents))
    if memo is not None:
        memo[id(matrix)] = twin
        memo.update({id(value): value for value in vars(contents).values()})
        state = deepcopy(state, memo)
    if state is not None:
        twin.__setstate__(state)
    return twin
