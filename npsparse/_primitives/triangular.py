"""Primitives that solve with a triangular matrix, which may be unsorted or hold duplicates."""

from typing import NamedTuple

from npsparse._primitives.structure import Compressed
from npsparse._runtime.device import Array, Device

#: How a stage's rows are solved: side by side, likewise with each row shared out, or one by one.
AT_ONCE, IN_PARTS, IN_TURN = range(3)


class Schedule(NamedTuple):
    """The rows in the order of solving, where in it each stage ends, and each stage's kind."""

    order: Array
    ends: tuple[int, ...]
    stages: tuple[int, ...]


def triangle_diagonal(device: Device, a: Compressed, lower: bool) -> tuple[Array, Array]:
    """Return the diagonal, and whether each row has a non-zero outside the triangle."""
    return device.primitives["triangle_diagonal"](*a, lower)


def triangle_levels(device: Device, a: Compressed, lower: bool, known: Array, run: int) -> Array:
    """Return the levels after one more sweep, in runs of `run` rows; -1 stands for unknown.

    A row's level is one more than the highest among the rows that it refers to.
    """
    return device.primitives["triangle_levels"](*a[:2], lower, known, run)


def substitute(
    device: Device,
    a: Compressed,
    lower: bool,
    reciprocals: Array,
    schedule: Schedule,
    b: Array,
    width: int,
) -> Array:
    """Solve for the row-major b of `width` columns, with 1 / `reciprocals` as a's diagonal."""
    return device.primitives["substitute"](*a, lower, reciprocals, *schedule, b, width)
