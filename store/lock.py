"""A lock on a folder that leaves no file in it, and that the system frees when its holder dies."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from idkmesh_ledger.store import waiting


class FolderLock:
    """Excludes other threads and processes. The thread that holds it may take it again.

    TimeoutError if another holds it for too long.
    """

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._holder: int | None = None

    @contextmanager
    def hold(self) -> Iterator[None]:
        if self._holder == threading.get_ident():
            yield
            return
        descriptor = _open(self._folder)
        _descriptors.add(descriptor)
        with ExitStack() as stack:
            stack.callback(_close, descriptor)
            if not _try_to_lock(descriptor):
                self._queue(descriptor, stack)
            try:
                self._holder = threading.get_ident()
                yield
            finally:
                self._holder = None

    def _queue(self, descriptor: int, closing: ExitStack) -> None:
        """Wait for the lock on a thread: the system's wait is fair, but has no time limit."""
        task = waiting.Background(lambda: _lock(descriptor))
        writer = f"another writer to finish with {self._folder}"

        def give_back() -> None:
            task.ends_within()
            _close(descriptor)

        try:
            task.result_within(waiting.MAX_TURN_SECONDS, writer)
        except BaseException:
            closing.pop_all()
            waiting.Background(give_back)
            raise


_descriptors: set[int] = set()


def _close(descriptor: int) -> None:
    if descriptor in _descriptors:
        _descriptors.remove(descriptor)
        try:
            _unlock(descriptor)
        finally:
            os.close(descriptor)


if sys.platform == "win32":
    import hashlib
    import msvcrt
    import tempfile
    import time
    from contextlib import suppress

    # Windows has no queue. Everyone passes the first byte to reach the second, and a waiter keeps
    # it, so that a busy holder cannot come straight back.
    _DOOR, _ROOM = 1, 0

    def _open(folder: str) -> int:
        """Windows cannot lock a folder, so a file in the user's temporary folder stands for it."""
        name = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(folder)))).hexdigest()
        path = os.path.join(tempfile.gettempdir(), f"idkmesh-{name}.lock")
        return os.open(path, os.O_RDWR | os.O_CREAT)

    def _set(descriptor: int, byte: int, mode: int = msvcrt.LK_NBLCK) -> bool:
        os.lseek(descriptor, byte, os.SEEK_SET)
        with suppress(PermissionError):
            msvcrt.locking(descriptor, mode, 1)
            return True
        return False

    def _try_to_lock(descriptor: int) -> bool:
        locked = _set(descriptor, _DOOR) and _set(descriptor, _ROOM)
        _set(descriptor, _DOOR, msvcrt.LK_UNLCK)
        return locked

    def _lock(descriptor: int) -> None:
        for byte in (_DOOR, _ROOM):
            while not _set(descriptor, byte):
                time.sleep(0.005)
        _set(descriptor, _DOOR, msvcrt.LK_UNLCK)

    def _unlock(descriptor: int) -> None:
        _set(descriptor, _ROOM, msvcrt.LK_UNLCK)

else:
    import fcntl

    def _open(folder: str) -> int:
        return os.open(folder, os.O_RDONLY | os.O_DIRECTORY)

    def _try_to_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX)

    def _unlock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)

    def _let_go_in_child() -> None:
        """Close a forked child's descriptors, which would keep the lock if the parent died."""
        while _descriptors:
            os.close(_descriptors.pop())

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_let_go_in_child)
