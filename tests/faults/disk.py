"""A disk that fails on request, and knows what a power cut would leave of it.

It stands in for `os` in store/durable.py and for `sqlite3.connect` in the index. A file's data is
safe once the file is synced; a name is safe once its folder is. Nothing else is promised.
"""

import errno
import os
import random
import shutil
import sqlite3
import stat
import traceback
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from idkmesh_ledger.ledger.write import index
from idkmesh_ledger.store import durable

_NEEDS_SPACE = {"mkdir", "open", "write", "fsync", "link", "replace", "index"}
_INDEX = ".sqlite"


class Killed(BaseException):
    """The process is dead: whatever its handlers try from here on has no effect."""


def io_error(at):
    def fault(step, call):
        if step == at:
            raise OSError(errno.EIO, os.strerror(errno.EIO))

    return fault


def full_disk(at):
    def fault(step, call):
        if step >= at and call in _NEEDS_SPACE:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    return fault


def ctrl_c(at):
    def fault(step, call):
        if step == at:
            raise KeyboardInterrupt

    return fault


def kill(at):
    def fault(step, call):
        if step >= at:
            raise Killed

    return fault


def image_of(root, prefix=""):
    """Each path below the folder: a file's bytes, or None for a folder."""
    image = {}
    for entry in os.scandir(root):
        if entry.is_dir():
            image[prefix + entry.name] = None
            image.update(image_of(entry.path, f"{prefix}{entry.name}/"))
        else:
            with open(entry.path, "rb") as file:
                image[prefix + entry.name] = file.read()
    return image


def restore(root, image):
    now = image_of(root)
    for name in sorted(now.keys() - image.keys(), reverse=True):
        (shutil.rmtree if now[name] is None else os.unlink)(f"{root}/{name}")
    for name, data in sorted(image.items()):
        if name not in now or now[name] != data:
            path = Path(root, name)
            if data is None:
                path.mkdir()
            else:
                path.write_bytes(data)
                path.chmod(0o600)


def _listing(folder):
    return {entry.name: (entry.inode(), entry.is_dir()) for entry in os.scandir(folder)}


class Disk:
    """All that is below `root` to begin with is safe. `lost_sync(path)` makes a sync do nothing."""

    def __init__(self, root, lost_sync=lambda path: False):
        self._root, self._lost_sync = str(root), lost_sync
        self._synced = {}  # by inode: a file's bytes, or a folder's listing
        self._held = []  # so that no inode number is used twice
        self._fault = None
        self.calls, self.sites = [], []  # of each step: its name, and the code that led to it
        self._keep(self._root)
        for name in image_of(root):
            self._keep(f"{root}/{name}")

    def _keep(self, path):
        self._held.append(descriptor := os.open(path, os.O_RDONLY))
        status = os.fstat(descriptor)
        is_folder = stat.S_ISDIR(status.st_mode)
        self._synced[status.st_ino] = _listing(path) if is_folder else Path(path).read_bytes()

    def close(self):
        for descriptor in self._held:
            os.close(descriptor)

    def power_cuts(self):
        """What may be left: only what is safe, or also the newer names of some folders.

        The index is left as it stands, so that it can be ahead of the log.
        """
        live = image_of(self._root)
        folders = [self._root, *(f"{self._root}/{name}" for name in live if live[name] is None)]
        listings = {os.stat(folder).st_ino: _listing(folder) for folder in folders}
        dirty = {inode for inode in listings if listings[inode] != self._synced.get(inode, {})}
        choices = [set(), dirty, *({each} for each in dirty), *(dirty - {each} for each in dirty)]

        def walk(inode, prefix, lucky):
            listing = listings[inode] if inode in lucky else self._synced.get(inode, {})
            for name, (child, is_folder) in listing.items():
                path = prefix + name
                if is_folder:
                    yield path, None
                    yield from walk(child, f"{path}/", lucky)
                elif name.endswith(_INDEX):
                    yield path, live.get(path, b"")
                else:
                    yield path, self._synced.get(child, b"")

        return [dict(walk(os.stat(self._root).st_ino, "", lucky)) for lucky in choices]

    @contextmanager
    def process(self, fault=None, seed=0):
        """One command's life. `fault(step, call)` runs before each step, and may raise."""
        self._fault, self.calls, self.sites = fault, [], []
        calls = {name: self._stepped(name) for name in ("mkdir", "write", "link", "replace")}
        calls.update(open=self._open, fsync=self._fsync, close=self._close)
        calls.update(unlink=self._stepped("unlink"))
        with pytest.MonkeyPatch.context() as patch:
            # The same salts and names on every run, so that equal aftermaths are checked once.
            patch.setattr(os, "urandom", random.Random(seed).randbytes)
            patch.setattr(durable, "os", SimpleNamespace(**{**vars(os), **calls}))
            patch.setattr(durable, "_rooted", {})
            sqlite = SimpleNamespace(**{**vars(sqlite3), "connect": self._connect})
            patch.setattr(index, "sqlite3", sqlite)
            yield

    def step(self, call):
        self.calls.append(call)
        if self._fault:
            self._fault(len(self.calls) - 1, call)
        else:
            self.sites.append(tuple((f.f_code, line) for f, line in traceback.walk_stack(None)))

    def _stepped(self, call):
        def stepped(target, *more, **options):
            self.step(call)
            if call == "write" and not os.fstat(target).st_size:
                more = (more[0][:100],)  # a short write, so that a fault can leave half a file
            return getattr(os, call)(target, *more, **options)

        return stepped

    def _open(self, path, flags, *mode):
        if flags & os.O_WRONLY:  # failing to open a folder is failing to sync it
            self.step("open")
        return os.open(path, flags, *mode)

    def _close(self, descriptor):
        is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
        os.close(descriptor)
        if is_file:
            self.step("close")

    def _fsync(self, descriptor):
        path = f"/proc/self/fd/{descriptor}"
        real = os.readlink(path)
        if real.startswith(self._root):
            self.step("fsync")
            if not self._lost_sync(Path(real)):
                self._keep(path)

    def _connect(self, *arguments, **options):
        disk = self

        class Connection(sqlite3.Connection):
            def execute(self, statement, values=()):
                # One page stands for all: they are written in one transaction.
                if statement.startswith(("CREATE", "BEGIN")) or values[:1] == ("tip",):
                    try:
                        disk.step("index")
                    except OSError as error:
                        raise sqlite3.OperationalError(error.strerror) from None
                return super().execute(statement, values)

        return sqlite3.connect(*arguments, factory=Connection, **options)
