"""Every durable local write. Failures are OSError.

A file is written under a temporary name and synced, then given its real name, and then its folder
is synced. A crash at any step leaves the old state or the new one, and at worst a temporary file.
Each step is one call into `os`, where a test can interrupt it.
"""

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

TEMPORARY_PREFIX = ".tmp-"
BINARY = getattr(os, "O_BINARY", 0)
_COPY_SIZE = 1 << 20
_UNSUPPORTED = {errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY}

StrPath = str | os.PathLike[str]
Content = bytes | Path | Iterable[bytes]

# Folders, as (path, inode), whose own name and whose ancestors' names this process has synced.
_rooted: set[tuple[str, int]] = set()


def create_file(path: StrPath, content: Content, mode: int = 0o666) -> bool:
    """Make the file appear whole unless it exists (False). Either way it is then durable."""
    path = os.path.abspath(path)
    if not os.path.lexists(path):
        with _temporary(path, content, mode) as temporary:
            created = _link(temporary, path)
        if created:
            _sync_folder(os.path.dirname(path))
            return True
    settle_file(path)
    return False


def replace_file(path: StrPath, content: Content, mode: int = 0o666) -> None:
    """Swap the file for one with this content, or create it."""
    path = os.path.abspath(path)
    with _temporary(path, content, mode) as temporary:
        os.replace(temporary, path)
    _sync_folder(os.path.dirname(path))


def delete_file(path: StrPath) -> None:
    """Remove the file if it exists."""
    with suppress(FileNotFoundError):
        os.unlink(path)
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
    _sync_ancestors(folder)


def make_folders(path: StrPath, mode: int = 0o777) -> None:
    """Create the folder and its missing parents, all with `mode`, and sync their names."""
    path = os.path.abspath(path)
    _make_missing(path, mode)
    _sync_ancestors(path)


def _make_missing(folder: str, mode: int) -> None:
    if os.path.isdir(folder):
        return
    parent = os.path.dirname(folder)
    if parent != folder:
        _make_missing(parent, mode)
    try:
        os.mkdir(folder, mode)
    except FileExistsError:
        if not os.path.isdir(folder):
            raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), folder) from None
    _rooted.discard((folder, os.stat(folder).st_ino))


def _sync_ancestors(folder: str) -> None:
    """A folder that exists may still be lost, if its maker died before syncing its parent."""
    status = os.stat(folder)
    if (folder, status.st_ino) in _rooted:
        return
    parent = os.path.dirname(os.path.realpath(folder))
    if not os.path.ismount(folder) and os.stat(parent).st_dev == status.st_dev:
        with suppress(PermissionError):  # such as a /home that can be crossed but not opened
            _sync_folder(parent)
        if parent != os.path.dirname(parent):
            _sync_ancestors(parent)
    _rooted.add((folder, status.st_ino))


@contextmanager
def _temporary(beside: str, content: Content, mode: int) -> Iterator[str]:
    """A synced file with this content, in the folder of `beside`."""
    folder = os.path.dirname(beside)
    make_folders(folder)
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
    else:
        for chunk in content:
            _write(descriptor, chunk)


def _link(temporary: str, path: str) -> bool:
    try:
        if sys.platform == "win32":
            os.rename(temporary, path)  # never replaces there, and needs no hard links
        else:
            os.link(temporary, path)
    except FileExistsError:
        # NFS can repeat a link whose reply was lost, and then report our own link as a clash.
        return os.path.samestat(os.lstat(temporary), os.lstat(path))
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
            _sync_path(folder, os.O_RDONLY)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:  # some network file systems have no such step
                raise


def _sync_path(path: StrPath, flags: int) -> None:
    descriptor = os.open(path, flags)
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
