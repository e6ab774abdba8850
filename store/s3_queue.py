"""Writers queue in the bucket, or a large commit would lose every race against small ones.

Each takes a ticket numbered above those that it sees, and waits for the lower ones to go. The queue
is a courtesy: after any failure, or a tie, the writer goes ahead and the conditional write decides.
"""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

import obstore
from obstore.exceptions import BaseError
from obstore.store import S3Store as Client

from idkmesh_ledger.store.names import TEMPORARY_PREFIX

RENEW_SECONDS = 1.0
ABANDONED_SECONDS = 5.0  # by the waiter's own clock, so clocks need not agree
MAX_WAIT_SECONDS = 300.0

_FOLDER = f"{TEMPORARY_PREFIX}queue"
_START = f"{_FOLDER}/{TEMPORARY_PREFIX}"
_TICKET = re.compile(re.escape(_START) + r"([0-9]{15})-[0-9a-f]{16}")
_FAILURES = (BaseError, OSError)


@contextmanager
def queue(client: Client) -> Iterator[None]:
    ahead: dict[str, str | None] = {}
    with suppress(*_FAILURES):
        ahead = _tickets(client)
    last = _TICKET.fullmatch(max(ahead, default=""))
    ticket = f"{_START}{int(last[1]) + 1 if last else 0:015}-{os.urandom(8).hex()}"
    done = threading.Event()
    renewer = threading.Thread(target=_renew, args=(client, ticket, done), daemon=True)
    renewer.start()
    try:
        with suppress(*_FAILURES):
            obstore.put(client, ticket, b"0")
            _wait(client, ticket)
        yield
    finally:
        done.set()
        renewer.join()
        with suppress(*_FAILURES):
            obstore.delete(client, ticket)


def _tickets(client: Client) -> dict[str, str | None]:
    """Each with its ETag, which changes as long as its holder lives."""
    files = (file for page in obstore.list(client, _FOLDER, chunk_size=1000) for file in page)
    return {file["path"]: file["e_tag"] for file in files if _TICKET.fullmatch(file["path"])}


def _renew(client: Client, ticket: str, done: threading.Event) -> None:
    renewals = count(1)
    while not done.wait(RENEW_SECONDS):
        with suppress(*_FAILURES):
            obstore.put(client, ticket, b"%d" % next(renewals))


def _wait(client: Client, ticket: str) -> None:
    started = time.monotonic()
    first_seen: dict[tuple[str, str | None], float] = {}
    while ahead := [each for each in _tickets(client).items() if each[0] < ticket]:
        now = time.monotonic()
        if now - started > MAX_WAIT_SECONDS:
            return
        for name, tag in ahead:
            if now - first_seen.setdefault((name, tag), now) > ABANDONED_SECONDS:
                obstore.delete(client, name)
        # Look rarely from far back, and when the wait is long already.
        time.sleep(min(0.015 * len(ahead) - 0.01 + (now - started) / 20, RENEW_SECONDS))
