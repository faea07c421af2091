"""From a path or a file object, however compressed or encoded, to blocks of whole lines."""

import bz2
import codecs
import gzip
import io
import os
import re
import stat
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol


class Readable(Protocol):
    def read(self, size: int, /) -> bytes | str: ...


_FIRST_READ, _LARGEST_READ = 1 << 12, 1 << 21
_LONGEST_LINE = 1 << 26

_DECOMPRESSORS: dict[bytes, Callable[..., Readable]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open}
_WIDE_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_FIRST_LINE_ENDS_IN_RETURN = re.compile(rb"[^\r\n]*\r+[^\r\n]")


def file_error(line: int, cause: str) -> ValueError:
    return ValueError(f"line {line}: {cause}")


class _Peeked(io.BufferedIOBase):
    """The bytes of a binary or text file, of which `head` was read ahead. It never closes it."""

    def __init__(self, file: Readable) -> None:
        self._file = file
        self.head = b""
        while len(self.head) < _FIRST_READ and (more := self._next(_FIRST_READ)):
            self.head += more
        self._unread = self.head

    def _next(self, size: int) -> bytes:
        data = self._file.read(size)
        return data.encode(errors="replace") if isinstance(data, str) else bytes(data)

    def readable(self) -> bool:
        return True

    def read(self, size: Any = _LARGEST_READ) -> bytes:
        data = self._unread or self._next(size)
        self._unread = data[size:]
        return data[:size]

    read1 = read


class Text:
    """The lines of a file. `line` is the number of the next one."""

    def __init__(self, file: Readable, size: int | None) -> None:
        #: The length of the text in bytes, where that is known without reading it all.
        self.size = size
        self.line = 1
        self._blocks = self._read_blocks(file)
        self._unread = memoryview(b"")

    def next_line(self) -> bytes | None:
        """Return the next line, or None at the end."""
        block = self.next_block()
        if block is None:
            return None
        end = next(re.finditer(b"\n", block)).end()
        self._unread = block[end:]
        self.line += 1
        return bytes(block[:end])

    def next_block(self) -> memoryview | None:
        """Return some lines, each with a newline, or None at the end. The caller counts them."""
        block, self._unread = self._unread, memoryview(b"")
        try:
            return block or next(self._blocks, None)
        except (EOFError, OSError, zlib.error, UnicodeError) as error:
            if getattr(error, "errno", None) or isinstance(error, io.UnsupportedOperation):
                raise
            cause = f"the file cannot be read beyond here; it may be cut short or damaged: {error}"
            raise file_error(self.line, cause) from error

    def _read_blocks(self, file: Readable) -> Iterator[memoryview]:
        stream = self._decoded(file)
        partial = bytearray()
        size = _FIRST_READ
        while data := stream.read(size):
            size = min(4 * size, _LARGEST_READ)
            first, last = data.find(b"\n") + 1, data.rfind(b"\n") + 1
            if first:
                yield memoryview(bytes(partial + data[:first]))
                partial.clear()
            if first < last:
                yield memoryview(data)[first:last]
            partial += data[last:]
            if len(partial) > _LONGEST_LINE:
                raise file_error(self.line, f"the line is longer than {_LONGEST_LINE:,} bytes")
        if partial:
            yield memoryview(bytes(partial + b"\n"))

    def _decoded(self, file: Readable) -> _Peeked:
        """Undo what the first bytes reveal, whatever the file's name says."""
        stream = _Peeked(file)
        for magic, decompress in _DECOMPRESSORS.items():
            if stream.head.startswith(magic):
                stream, self.size = _Peeked(decompress(stream)), None
        encoding = _WIDE_ENCODINGS.get(stream.head[:2])
        if encoding or _FIRST_LINE_ENDS_IN_RETURN.match(stream.head):
            lines = io.TextIOWrapper(stream, encoding or "utf-8", "replace")  # type: ignore[type-var]
            stream = _Peeked(lines)
        return stream


@contextmanager
def open_text(source: object) -> Iterator[Text]:
    with ExitStack() as stack:
        size = None
        if isinstance(source, (str, bytes, os.PathLike)):
            source = stack.enter_context(open(source, "rb", buffering=0))
            status = os.fstat(source.fileno())
            size = status.st_size if stat.S_ISREG(status.st_mode) else None
        elif not hasattr(source, "read"):
            raise TypeError(f"source must be a path or a file object, got {type(source).__name__}")
        yield Text(source, size)
