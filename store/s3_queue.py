"""Writers queue in the bucket, or a large commit would lose every race against small ones.

Each takes a ticket numbered above those that it sees, and waits for the lower ones to go. The queue
is a courtesy: after any failure, or a tie, the writer goes ahead and the conditional write decides.
"""

import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from typing import TypeVar

import obstore
from obstore.exceptions import BaseError
from obstore.store import S3Store as Client

from idkmesh_ledger.store import waiting
from idkmesh_ledger.store.names import TEMPORARY_PREFIX
from idkmesh_ledger.store.s3_failures import TIDY_SECONDS, seconds_for

RENEW_SECONDS = 1.0
ABANDONED_SECONDS = 5.0  # by the waiter's own clock, so clocks need not agree

_FOLDER = f"{TEMPORARY_PREFIX}queue"
_START = f"{_FOLDER}/{TEMPORARY_PREFIX}"
_TICKET = re.compile(re.escape(_START) + r"([0-9]{15})-[0-9a-f]{16}")
_FAILURES = (BaseError, OSError)

_Result = TypeVar("_Result")


@contextmanager
def queue(client: Client, place: str) -> Iterator[None]:
    ahead: dict[str, str | None] = {}
    with suppress(*_FAILURES):
        ahead = _request(place, partial(_tickets, client))
    last = _TICKET.fullmatch(max(ahead, default=""))
    ticket = f"{_START}{int(last[1]) + 1 if last else 0:015}-{os.urandom(8).hex()}"
    done = threading.Event()
    holder = waiting.Background(partial(_hold, client, ticket, done))
    try:
        with suppress(*_FAILURES):
            _request(place, partial(obstore.put, client, ticket, b"0"))
            _wait(client, ticket, place)
        yield
    finally:
        done.set()
        holder.ends_within(TIDY_SECONDS)


def _request(place: str, send: Callable[[], _Result]) -> _Result:
    return waiting.Background(send).result_within(seconds_for(0), f"{place}: the writers' queue")


def _tickets(client: Client) -> dict[str, str | None]:
    """The queue's tickets, each with its ETag, which keeps changing while its holder lives."""
    files = (file for page in obstore.list(client, _FOLDER, chunk_size=1000) for file in page)
    return {file["path"]: file["e_tag"] for file in files if _TICKET.fullmatch(file["path"])}


def _hold(client: Client, ticket: str, done: threading.Event) -> None:
    renewals = count(1)
    while not done.wait(RENEW_SECONDS):
        with suppress(*_FAILURES):
            obstore.put(client, ticket, b"%d" % next(renewals))
    obstore.delete(client, ticket)


def _wait(client: Client, ticket: str, place: str) -> None:
    started, announced, look = time.monotonic(), False, partial(_tickets, client)
    first_seen: dict[tuple[str, str | None], float] = {}
    while ahead := [each for each in _request(place, look).items() if each[0] < ticket]:
        now = time.monotonic()
        if now - started > waiting.MAX_TURN_SECONDS:
            return
        if now - started > waiting.NOTICE_SECONDS and not announced:
            waiting.announce(f"another writer to finish with {place}", waiting.MAX_TURN_SECONDS)
            announced = True
        for name, tag in ahead:
            if now - first_seen.setdefault((name, tag), now) > ABANDONED_SECONDS:
                _request(place, partial(obstore.delete, client, name))
        # Look rarely from far back, and when the wait is long already.
        time.sleep(min(0.015 * len(ahead) - 0.01 + (now - started) / 20, RENEW_SECONDS))
