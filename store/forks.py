"""Delays `os.fork` while another thread is in the middle of its work.

That thread does not exist in the child, so what it held would stay locked there for good: our own
locks, SQLite's, and Python's on a module that is half imported.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

MAX_FORK_DELAY_SECONDS = 2.0

_entrance = threading.RLock()
_working: set[int] = set()


@contextmanager
def delaying_forks() -> Iterator[None]:
    thread = threading.get_ident()
    if thread in _working:
        yield
        return
    try:
        with _entrance:
            _working.add(thread)
        yield
    finally:
        _working.discard(thread)


def _before_fork() -> None:
    _entrance.acquire()
    deadline = time.monotonic() + MAX_FORK_DELAY_SECONDS
    while _working - {threading.get_ident()} and time.monotonic() < deadline:
        time.sleep(0.001)


def _in_child() -> None:
    _working.intersection_update({threading.get_ident()})
    _entrance.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_entrance.release, after_in_child=_in_child
    )
