"""The banner and the size line of a Matrix Market file."""

import codecs
import re
from dataclasses import dataclass

import numpy as np

from npsparse._runtime.device import DType
from npsparse.io._native import parse_entries
from npsparse.io._text import Text, file_error

FORMATS = ("coordinate", "array")
FIELDS: dict[str, DType] = {
    "real": np.dtype(np.float64),
    "complex": np.dtype(np.complex128),
    "integer": np.dtype(np.int64),
    "unsigned-integer": np.dtype(np.uint64),
    "pattern": np.dtype(np.float64),
}
SYMMETRIES = ("general", "symmetric", "skew-symmetric", "hermitian")

_BANNER = re.compile(rb"%+\s*matrixmarket\b(.*)", re.IGNORECASE)
_EXAMPLE = "'%%MatrixMarket matrix coordinate real general'"


@dataclass(frozen=True)
class Header:
    shape: tuple[int, int]
    #: How many entries the file lists: with a symmetry, those of one triangle.
    listed: int
    format: str
    field: str
    symmetry: str
    #: Whether the size line follows the banner at once, as in no file that SciPy writes.
    bare: bool = False

    @property
    def numbers_per_line(self) -> int:
        return 2 * (self.format == "coordinate") + {"pattern": 0, "complex": 2}.get(self.field, 1)

    def to_bytes(self, comment: str) -> bytes:
        sizes = (*self.shape, self.listed) if self.format == "coordinate" else self.shape
        lines = [f"%%MatrixMarket matrix {self.format} {self.field} {self.symmetry}"]
        lines += [f"%{line}" for line in comment.splitlines() or [""]]
        return "\n".join([*lines, " ".join(map(str, sizes)), ""]).encode()


def _shown(text: bytes) -> str:
    shown = repr(text[:60].decode(errors="replace")) + "..." * (len(text) > 60)
    return shown + ", which has no-break spaces; use plain ones" * ("\xa0".encode() in text)


def _read_banner(text: Text) -> tuple[str, str, str]:
    while (line := text.next_line()) is not None:
        line = line.removeprefix(codecs.BOM_UTF8).strip()
        if banner := _BANNER.match(line):
            break
        if line and not line.startswith(b"%"):
            cause = f"not a Matrix Market file: expected a banner like {_EXAMPLE}, got "
            raise file_error(text.line - 1, cause + _shown(line))
    else:
        raise file_error(text.line, f"the file ends without a banner like {_EXAMPLE}")

    words = [word.decode(errors="replace") for word in banner[1].lower().split()]
    words = ["real" if word == "double" else word for word in words]
    choices = {"object": ("matrix",), "format": FORMATS, "field": FIELDS, "symmetry": SYMMETRIES}
    if len(words) != len(choices):
        cause = f"the banner must have four words after its first, like {_EXAMPLE}; got "
        raise file_error(text.line - 1, cause + _shown(line))
    for word, (name, allowed) in zip(words, choices.items(), strict=True):
        if word not in allowed:
            cause = f"the {name} is {word[:60]!r}; expected {' or '.join(allowed)}"
            raise file_error(text.line - 1, cause)
    _, format, field, symmetry = words
    if (format, field) == ("array", "pattern"):
        raise file_error(text.line - 1, "an array lists values, so its field cannot be pattern")
    if (field, symmetry) == ("unsigned-integer", "skew-symmetric"):
        raise file_error(text.line - 1, "unsigned integers cannot be skew-symmetric")
    return format, field, symmetry


def _read_sizes(text: Text, names: tuple[str, ...]) -> list[int]:
    wanted = f"the size line '{' '.join(names)}'"
    while (line := text.next_line()) is not None:
        if words := line.partition(b"%")[0].split():
            break
    else:
        raise file_error(text.line, f"the file ends before {wanted}")
    sizes = np.full(len(names), -1, np.int64)
    cause = f"expected {wanted}, in whole numbers from 0 to 2**63 - 1; got {_shown(line.strip())}"
    try:
        parse_entries(b"\n".join([*words, b""]), text.line, sizes)
    except ValueError as error:
        raise type(error)(*file_error(text.line - 1, cause).args) from None
    if sizes.min() < 0:
        raise file_error(text.line - 1, cause)
    return sizes.tolist()


def read_header(text: Text) -> Header:
    """Read up to the size line, which is then `text.line - 1`."""
    format, field, symmetry = _read_banner(text)
    names = ("rows", "columns", "entries") if format == "coordinate" else ("rows", "columns")
    after_banner = text.line
    rows, columns, *entries = _read_sizes(text, names)
    if symmetry != "general" and rows != columns:
        cause = f"a {symmetry} matrix must be square, but this one is {rows} by {columns}"
        raise file_error(text.line - 1, cause)
    if entries:
        listed = entries[0]
    elif symmetry == "general":
        listed = rows * columns
    else:
        listed = rows * (rows - 1 if symmetry == "skew-symmetric" else rows + 1) // 2
    return Header((rows, columns), listed, format, field, symmetry, text.line - 1 == after_banner)
