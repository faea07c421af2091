"""The `cpu` primitives that turn text into entries and back."""

import numpy as np

from npsparse._runtime.cpu import CPU
from npsparse._runtime.device import Shape


class _OutOfRangeError(ValueError, OverflowError):
    """A whole number needs more than 64 bits; SciPy's callers catch that as OverflowError."""


def parse_entries(
    text: bytes | memoryview,
    first_line: int,
    values: np.ndarray,
    coords: tuple[np.ndarray, ...] = (),
    shape: Shape = (),
    pattern: bool = False,
) -> tuple[int, np.ndarray]:
    """Fill the arrays from whole lines; more entries than fit are an error.

    Return the number of entries and, for each blank line or comment, the number before it.
    """
    rows, columns = coords or (np.empty(0, np.int32),) * 2
    characters = np.frombuffer(text, np.uint8)
    try:
        parse = CPU.primitives["parse_entries"]
        return parse(characters, first_line, shape, pattern, rows, columns, values)
    except OverflowError as error:
        raise _OutOfRangeError(*error.args) from None


def format_entries(coords: np.ndarray, numbers: np.ndarray, digits: int) -> memoryview:
    """Return a line for each row of the two tables; 0 `digits` keeps all that a real has."""
    return CPU.primitives["format_entries"](len(coords), coords, numbers, digits).data
