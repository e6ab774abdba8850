"""A lock on a folder that leaves no file in it, and that the system frees when its holder dies."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class FolderLock:
    """Excludes other threads and processes. The thread that holds it may take it again."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._threads = threading.RLock()
        self._held = False

    @contextmanager
    def hold(self) -> Iterator[None]:
        with self._threads:
            if self._held:
                yield
                return
            with _exclude_processes(self._folder):
                self._held = True
                try:
                    yield
                finally:
                    self._held = False


if sys.platform == "win32":
    import errno
    import hashlib
    import msvcrt
    import tempfile
    import time

    @contextmanager
    def _exclude_processes(folder: str) -> Iterator[None]:
        # Windows cannot lock a folder, so a file in the user's temporary folder stands for it.
        name = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(folder)))).hexdigest()
        with open(os.path.join(tempfile.gettempdir(), f"idkmesh-{name}.lock"), "ab") as file:
            while True:
                try:
                    msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
                    break
                except OSError as error:
                    if error.errno != errno.EACCES:
                        raise
                    time.sleep(0.005)
            try:
                yield
            finally:
                msvcrt.locking(file.fileno(), msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    @contextmanager
    def _exclude_processes(folder: str) -> Iterator[None]:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            try:
                yield
            finally:
                # Closing is not enough: a forked child may share the descriptor.
                fcntl.flock(descriptor, fcntl.LOCK_UN)
        finally:
            os.close(descriptor)
