"""`mmread` and `mminfo`."""

from typing import IO, Any

import numpy as np

from npsparse._files.atomic_write import File
from npsparse._runtime.cpu import CPU
from npsparse._runtime.devices import find_device
from npsparse._runtime.dtypes import index_dtype
from npsparse._runtime.host_memory import retried_with_empty_pool
from npsparse._sparse.classes import coo_array, coo_matrix
from npsparse.io._header import FIELDS, Header, read_header
from npsparse.io._native import parse_entries
from npsparse.io._symmetry import mirrored, misfit, triangle, unmirrored
from npsparse.io._text import Text, file_error, open_text


class _Body:
    """The entries that a file lists. Memory is taken only for as many as its text can hold."""

    def __init__(self, text: Text, header: Header) -> None:
        self._header = header
        self._first_line = text.line
        self._gaps = [np.empty(0, np.int64)]
        self._count = 0
        has_coordinates = header.format == "coordinate"
        self.coords: tuple[np.ndarray, ...] = (
            (np.empty(0, index_dtype(max(header.shape))),) * 2 * has_coordinates
        )
        self.values = np.empty(0, FIELDS[header.field])

        promise = f"the header promises {header.listed:,} entries"
        if text.size:
            if header.listed > self._most_entries(text.size):
                cause = f"{promise}, more than a file of {text.size:,} bytes can hold"
                raise file_error(text.line - 1, cause)
            self._reserve(header.listed)
        while block := text.next_block():
            text.line += self._parse(block, text.line)
        if self._count < header.listed:
            raise file_error(text.line - 1, f"{promise}, but the file ends after {self._count:,}")

    def _most_entries(self, characters: int) -> int:
        return characters // (2 * self._header.numbers_per_line) + 1

    def _reserve(self, entries: int) -> None:
        def grown(array: np.ndarray) -> np.ndarray:
            larger = CPU.empty(min(self._header.listed, max(entries, 4 * len(array))), array.dtype)
            larger[: self._count] = array[: self._count]
            return larger

        if len(self.values) < min(entries, self._header.listed):
            self.coords, self.values = tuple(map(grown, self.coords)), grown(self.values)

    def _parse(self, block: memoryview, first_line: int) -> int:
        """Store a block's entries, and return its number of lines."""
        header, done = self._header, self._count
        self._reserve(done + self._most_entries(len(block)))
        coords = tuple(coord[done:] for coord in self.coords)
        shape = header.shape if coords else ()
        count, gaps = parse_entries(
            block, first_line, self.values[done:], coords, shape, header.field == "pattern"
        )
        # Only the checks of a symmetry come back to ask for an entry's line.
        if header.symmetry != "general":
            self._gaps.append(gaps + done)
        self._count += count
        return count + len(gaps)

    def line_of(self, entry: int) -> int:
        skipped = np.searchsorted(np.concatenate(self._gaps), entry, "right")
        return self._first_line + int(entry + skipped)

    def check_values(self, paired: np.ndarray) -> None:
        """Raise if a value does not suit the symmetry. SciPy writes any diagonal under any."""
        values, symmetry = self.values, self._header.symmetry
        if self._header.bare:
            found = misfit(values, ~paired, symmetry)
        else:
            found = unmirrored(values, paired, symmetry)
        if found:
            raise file_error(self.line_of(found[0]), found[1])

    def check_one_triangle(self) -> None:
        """Allow either triangle for each entry, but not both: that might be a sum or a repeat."""
        rows, columns = self.coords
        above = rows < columns
        if not (above.any() and (rows > columns).any()):
            return
        low, high = np.minimum(rows, columns), np.maximum(rows, columns)
        order = np.lexsort((low, high))
        earlier, later = order[:-1], order[1:]
        twice = (low[earlier] == low[later]) & (high[earlier] == high[later])
        twice &= above[earlier] != above[later]
        if twice.any():
            pair = later[twice].argmin()
            first, second = earlier[twice][pair], later[twice][pair]
            raise file_error(
                self.line_of(second),
                f"entry ({rows[second] + 1}, {columns[second] + 1}) mirrors the one on line "
                f"{self.line_of(first)}, but a {self._header.symmetry} file lists only one of "
                "each pair; if it lists the whole matrix, its banner should say general",
            )


@retried_with_empty_pool
def _dense(body: _Body, header: Header) -> np.ndarray:
    if header.symmetry == "general":
        return np.ascontiguousarray(body.values.reshape(header.shape, order="F"))
    rows, columns = triangle(header.shape[0], header.symmetry)
    body.check_values(rows != columns)
    dense = np.zeros(header.shape, body.values.dtype)
    dense[columns, rows] = mirrored(body.values, header.symmetry)
    dense[rows, columns] = body.values
    return dense


@retried_with_empty_pool
def _triplets(body: _Body, header: Header) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
    if header.symmetry == "general":
        return body.values, body.coords
    (rows, columns), values = body.coords, body.values
    paired = rows != columns
    body.check_values(paired)
    body.check_one_triangle()
    coords = np.concatenate([rows, columns[paired]]), np.concatenate([columns, rows[paired]])
    return np.concatenate([values, mirrored(values[paired], header.symmetry)]), coords


def mmread(source: File | IO[str], *, spmatrix: bool = True) -> Any:
    """Read a Matrix Market file onto the current device.

    `source` is a path or a file object, and may be compressed with gzip or bzip2. A coordinate
    file gives a `coo_matrix`, or with `spmatrix=False` a `coo_array`; an array file gives a dense
    array. A file that is ambiguous, cut short or at odds with its header raises `ValueError`, with
    the line and the cause.
    """
    device = find_device(None)
    with open_text(source) as text:
        header = read_header(text)
        body = _Body(text, header)
    if header.format == "array":
        return device.public(device.asarray(_dense(body, header)))
    kind = coo_matrix if spmatrix else coo_array
    return kind(_triplets(body, header), header.shape, device=device.name)


def mminfo(source: File | IO[str]) -> tuple[int, int, int, str, str, str]:
    """Return (rows, columns, entries, format, field, symmetry) from a file's header.

    `entries` is what a coordinate file lists, before its symmetry is expanded; for an array, rows
    times columns.
    """
    with open_text(source) as text:
        header = read_header(text)
    rows, columns = header.shape
    entries = header.listed if header.format == "coordinate" else rows * columns
    return rows, columns, entries, header.format, header.field, header.symmetry
