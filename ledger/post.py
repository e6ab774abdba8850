"""One HTTP POST to a server that may stall, flood or redirect."""

import time
import urllib.request
from concurrent.futures import Future
from http.client import HTTPException
from threading import Thread
from typing import NamedTuple
from urllib.parse import urlsplit

from idkmesh_ledger.ledger.textfields import quote
from idkmesh_ledger.store.errors import UnavailableError

DEADLINE_SECONDS = 20.0


class Reply(NamedTuple):
    status: int
    body: bytes


def post(url: str, body: bytes, content_type: str, max_bytes: int) -> Reply:
    """The reply of any status but a redirect. Only a 200 is refused for its length; others are cut.

    Raises UnavailableError if there is no whole reply within DEADLINE_SECONDS.
    """
    _check_address(url)
    headers = {"Content-Type": content_type, "User-Agent": "idkmesh-ledger"}
    request = urllib.request.Request(url, body, headers)
    outcome: Future[Reply] = Future()

    def exchange() -> None:
        try:
            outcome.set_result(_exchange(request, max_bytes))
        except Exception as error:
            outcome.set_exception(error)

    # Socket timeouts bound neither a name lookup nor headers that arrive a byte at a time.
    Thread(target=exchange, daemon=True).start()
    try:
        reply = outcome.result(DEADLINE_SECONDS)
    except TimeoutError:
        raise UnavailableError(
            f"{url} did not answer within {DEADLINE_SECONDS:g} seconds. Try again later."
        ) from None
    except (OSError, HTTPException, ValueError) as error:
        cause = quote(str(getattr(error, "reason", error)), 200)
        raise UnavailableError(
            f"no usable answer from {url}: {cause}. Check the address and the network."
        ) from None
    if 300 <= reply.status < 400:
        raise UnavailableError(f"{url} redirects, which is not followed. Give the final address.")
    return reply


def _check_address(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    else:
        if "@" in parts.netloc:
            raise UnavailableError("the address holds a user name or password. Give it without.")
    if not usable or not url.isprintable():
        raise UnavailableError(f"{quote(url)} is not a usable http:// or https:// address.")


def _exchange(request: urllib.request.Request, max_bytes: int) -> Reply:
    deadline = time.monotonic() + DEADLINE_SECONDS
    # Built by hand, as the default opener also follows redirects and opens files.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler())
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.HTTPSHandler())
    opener.add_handler(urllib.request.UnknownHandler())
    with opener.open(request, timeout=DEADLINE_SECONDS) as response:
        body = bytearray()
        while chunk := response.read1(max_bytes):
            body += chunk
            if len(body) > max_bytes:
                if response.status == 200:
                    raise ValueError(f"the reply is longer than {max_bytes} bytes")
                return Reply(response.status, bytes(body[:max_bytes]))
            if time.monotonic() > deadline:
                raise TimeoutError
        if response.length:
            raise ValueError("the reply was cut short")
        return Reply(response.status, bytes(body))
