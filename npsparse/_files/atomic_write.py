"""Writing a file so that a failure leaves what was there before."""

import fcntl
import io
import os
import shutil
import signal
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, BinaryIO, TypeAlias

#: A path, or an open binary file.
File: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes] | IO[bytes] | io.IOBase


def _is_open_elsewhere(descriptor: int) -> bool:
    """Linux grants a write lease only to a file's sole opener; True also where it cannot tell."""
    try:
        # Should someone open the file meanwhile, the default signal would end this process.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError:
        return True
    return False


def _has_more_than_a_mode(descriptor: int, found: os.stat_result) -> bool:
    """Return whether a new file would lack this one's owner, group, ACL or extended attributes."""
    if (found.st_uid, found.st_gid) != (os.geteuid(), os.getegid()):
        return True
    with suppress(OSError):  # a file system without them
        # The system gives every new file its security label.
        return any(not name.startswith("security.") for name in os.listxattr(descriptor))
    return False


def _copy_over(draft: IO[bytes], file: BinaryIO) -> None:
    draft.seek(0)
    file.seek(0)
    shutil.copyfileobj(draft, file)
    file.truncate()
    os.fsync(file.fileno())


@contextmanager
def _overwriting(file: BinaryIO, folder: str | None) -> Iterator[IO[bytes]]:
    """Yield a draft, and copy it into `file` once it is whole and the disk has room for it."""
    with tempfile.TemporaryFile(dir=folder) as draft:
        yield draft
        old_size, size = file.seek(0, os.SEEK_END), draft.seek(0, os.SEEK_END)
        try:
            if size > old_size:
                os.posix_fallocate(file.fileno(), old_size, size - old_size)
        except BaseException:
            file.truncate(old_size)
            raise
        try:
            _copy_over(draft, file)
        except KeyboardInterrupt:
            _copy_over(draft, file)
            raise


@contextmanager
def _replacing(path: str | os.PathLike[str], mode: int | None) -> Iterator[IO[bytes]]:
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


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Yield a binary file whose contents `path` gets only if the block succeeds.

    A link is followed, and an existing file keeps its permissions. A new file takes its place,
    unless an open handle, a hard link, an owner or an attribute would be left on the old one, or
    the folder is read-only. A pipe or a device is written directly.
    """
    try:
        descriptor = os.open(path, os.O_WRONLY)
    except FileNotFoundError:
        with _replacing(path, None) as draft:
            yield draft
        return
    with open(descriptor, "wb") as file:
        found = os.fstat(descriptor)
        if not stat.S_ISREG(found.st_mode):
            yield file
            return
        folder = os.path.dirname(os.path.realpath(path))
        if not os.access(folder, os.W_OK):
            writing = _overwriting(file, None)
        elif (
            found.st_nlink != 1
            or _has_more_than_a_mode(descriptor, found)
            or _is_open_elsewhere(descriptor)
        ):
            writing = _overwriting(file, folder)
        else:
            writing = _replacing(path, found.st_mode)
        with writing as draft:
            yield draft
