"""Every durable local write. Failures are OSError.

A file is written and synced under a temporary name (on Linux, a new one under no name), then given
its real name, and then its folder is synced. A crash at any step leaves the old state or the new
one, and at worst a temporary file.
Each step is one call into `os`, where a test can interrupt it.
"""

import errno
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from idkmesh_ledger.store.names import TEMPORARY_PREFIX
from idkmesh_ledger.store.sharing import when_free

BINARY = getattr(os, "O_BINARY", 0)
_COPY_SIZE = 1 << 20
_DESCRIPTORS = "/proc/self/fd"
_UNNAMED = getattr(os, "O_TMPFILE", 0) if os.path.isdir(_DESCRIPTORS) else 0
_UNSUPPORTED = {errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY}

StrPath = str | os.PathLike[str]
# The bytes, a file to copy, chunks, or a function that writes them. Its errors abandon the write.
Content = bytes | Path | Iterable[bytes] | Callable[[BinaryIO], None]

# The inode of each folder whose own name and whose ancestors' names this process has synced.
_rooted: dict[str, int] = {}


def create_file(path: StrPath, content: Content, mode: int = 0o666) -> bool:
    """Make the file appear whole unless it exists (False). Either way it is then durable."""
    path = os.path.abspath(path)
    if not os.path.lexists(path) and _create(path, content, mode):
        _sync_folder(os.path.dirname(path))
        return True
    settle_file(path)
    return False


def replace_file(path: StrPath, content: Content, mode: int = 0o666) -> None:
    """Swap the file for one with this content, or create it."""
    path = os.path.abspath(path)
    folder = os.path.dirname(path)
    make_folders(folder)
    with _temporary(folder, content, mode) as temporary:
        when_free(os.replace, temporary, path)
    _sync_folder(folder)


def delete_file(path: StrPath) -> None:
    """Remove the file if it exists."""
    with suppress(FileNotFoundError):
        when_free(os.unlink, path)
    # Also when it was gone: whoever removed it may have died before syncing.
    with suppress(FileNotFoundError):
        _sync_folder(os.path.dirname(os.path.abspath(path)))


def settle_file(path: StrPath) -> None:
    """Sync a file that someone else made, and every name on the way to it."""
    folder = os.path.dirname(os.path.abspath(path))
    if os.path.isfile(path):
        # Windows only flushes a handle that may write.
        _sync_path(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    _sync_folder(folder)
    make_folders(folder)


def make_folders(path: StrPath, mode: int = 0o777) -> None:
    """Create the folder and its missing parents, all with `mode`, and sync their names."""
    path = os.path.abspath(path)
    with suppress(FileNotFoundError):
        if _rooted.get(path) == os.stat(path).st_ino:
            return
    _make_missing(path, mode)
    # A folder that exists may still be lost, if its maker died before syncing its parent.
    status = os.stat(path)
    real = Path(os.path.realpath(path))
    for folder in (real, *real.parents):
        if os.stat(folder).st_dev != status.st_dev:
            break
        with suppress(PermissionError):  # such as a /home that can be crossed but not opened
            _sync_folder(str(folder))
    _rooted[path] = status.st_ino


def _make_missing(folder: str, mode: int) -> None:
    if os.path.isdir(folder):
        return
    _rooted.pop(folder, None)  # the new folder may get the inode of a deleted one
    parent = os.path.dirname(folder)
    if parent != folder:
        _make_missing(parent, mode)
    try:
        os.mkdir(folder, mode)
    except FileExistsError:
        if not os.path.isdir(folder):
            raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), folder) from None


def _create(path: str, content: Content, mode: int) -> bool:
    folder = os.path.dirname(path)
    make_folders(folder)
    descriptor = _open_unnamed(folder, mode)
    if descriptor is None:
        with _temporary(folder, content, mode) as temporary:
            return _link(temporary, path)
    try:
        _write(descriptor, content)
        _sync(descriptor)
        if not _link(f"{_DESCRIPTORS}/{descriptor}", path, descriptor):
            return False
        # Its link count was 0 at the first sync. With no journal, only this puts the 1 on disk.
        _sync(descriptor)
        return True
    finally:
        os.close(descriptor)


def _open_unnamed(folder: str, mode: int) -> int | None:
    if not _UNNAMED:
        return None
    try:
        return os.open(folder, _UNNAMED | os.O_WRONLY, mode)
    except OSError as error:
        if error.errno != errno.EISDIR and error.errno not in _UNSUPPORTED:
            raise
        return None


@contextmanager
def _temporary(folder: str, content: Content, mode: int) -> Iterator[str]:
    """A synced file with this content."""
    path = os.path.join(folder, TEMPORARY_PREFIX + os.urandom(8).hex())
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | BINARY, mode)
    try:
        try:
            _write(descriptor, content)
            _sync(descriptor)
        finally:
            os.close(descriptor)
        yield path
    finally:
        with suppress(OSError):  # a leftover is harmless, and must not hide the real outcome
            os.unlink(path)


def _write(descriptor: int, content: Content) -> None:
    if isinstance(content, bytes):
        rest = memoryview(content)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
    elif isinstance(content, Path):
        with content.open("rb") as source:
            _write(descriptor, iter(lambda: source.read(_COPY_SIZE), b""))
    elif callable(content):
        with open(descriptor, "wb", closefd=False) as target:
            content(target)
    else:
        for chunk in content:
            _write(descriptor, chunk)


def _link(temporary: str, path: str, descriptor: int | None = None) -> bool:
    try:
        if sys.platform == "win32":
            when_free(os.rename, temporary, path)  # never replaces there, and needs no hard links
        else:
            # Any descriptor makes Python call linkat, which follows /proc's link to the file.
            os.link(temporary, path, src_dir_fd=descriptor)
    except FileExistsError:
        # NFS can repeat a link whose reply was lost, and then report our own link as a clash.
        return os.path.samestat(os.stat(temporary), os.lstat(path))
    except OSError as error:
        if error.errno != errno.EPERM and error.errno not in _UNSUPPORTED:
            raise
        cause = (
            "this file system has no hard links, which safe writes need (FAT, exFAT and some "
            "shared or cloud drives lack them); use a folder on another disk"
        )
        raise OSError(error.errno, cause, path) from error
    return True


def _sync_folder(folder: str) -> None:
    if sys.platform != "win32":  # Windows cannot open a folder; NTFS journals names itself
        try:
            _sync_path(folder, os.O_RDONLY | os.O_DIRECTORY)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:  # some network file systems have no such step
                raise


def _sync_path(path: StrPath, flags: int) -> None:
    descriptor = when_free(os.open, path, flags)
    try:
        _sync(descriptor)
    finally:
        os.close(descriptor)


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # its fsync leaves the data in the drive's cache
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
    os.fsync(descriptor)
