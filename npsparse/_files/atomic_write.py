"""Writing a file so that a failure leaves what was there before."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, BinaryIO, TypeAlias

#: A path, or an open binary file.
File: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes] | IO[bytes] | io.IOBase


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` only if the block succeeds.

    A link is followed, and an existing file keeps its permissions. A pipe or a device cannot be
    replaced, so it is written directly.
    """
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        mode = None
    if mode is not None:
        if not stat.S_ISREG(mode):
            with open(path, "wb") as file:
                yield file
            return
        # Renaming asks only the folder's permission, so ask the file's as a plain write would.
        os.close(os.open(path, os.O_WRONLY))

    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".npsparse-{os.urandom(8).hex()}.tmp")
    try:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        with open(descriptor, "wb") as file:
            if mode is not None:
                os.fchmod(descriptor, stat.S_IMODE(mode))
            yield file
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, target)
    except BaseException:
        with suppress(FileNotFoundError):
            os.unlink(draft)
        raise
