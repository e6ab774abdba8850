"""One HTTP request to a server that may stall, flood or redirect."""

from concurrent.futures import Future
from contextlib import closing
from threading import Thread
from typing import NamedTuple

from idkmesh_ledger.messages import shown
from idkmesh_ledger.store.errors import InputError, UnavailableError

DEADLINE_SECONDS = 20.0


class Reply(NamedTuple):
    status: int
    body: bytes


def require_plain_address(url: str, what: str) -> None:
    """Refuse, as bad input, all but an http or https address with no login. `what` names it."""
    from idkmesh_ledger.store.connections import parse_address

    address = parse_address(url)
    # The address is not repeated, since it may hold a password.
    if not address or "@" in address.netloc or not url.isprintable():
        raise InputError(f"{what} must be an http:// or https:// address, with no user or password")


def post(
    url: str, body: bytes, content_type: str, max_bytes: int, seconds: float | None = None
) -> Reply:
    """Send a body. `_request` says what comes back."""
    return _request("POST", url, {"Content-Type": content_type}, body, max_bytes, seconds)


def get(url: str, max_bytes: int) -> Reply:
    """Ask for a small document. `_request` says what comes back."""
    return _request("GET", url, {}, None, max_bytes, None)


def _request(
    method: str,
    url: str,
    headers: dict[str, str],
    body: bytes | None,
    max_bytes: int,
    seconds: float | None,
) -> Reply:
    """The reply of any status but a redirect. Only a 200 is refused for its length; others are cut.

    Raises UnavailableError if there is no whole reply within `seconds`, or DEADLINE_SECONDS.
    """
    from idkmesh_ledger.store.connections import Connections, ExchangeError, parse_address

    address = parse_address(url)
    if "@" in (address.netloc if address else url):
        raise UnavailableError("the address holds a user name or password. Give it without.")
    if not address or not url.isprintable():
        raise UnavailableError(f"{shown(url)} is not a usable http:// or https:// address.")
    deadline = seconds or DEADLINE_SECONDS
    outcome: Future[Reply] = Future()

    def exchange() -> None:
        try:
            with (
                closing(Connections(2 * deadline)) as pool,  # the deadline comes first
                pool.request(method, address, headers, body) as response,
            ):
                data = b""
                while len(data) <= max_bytes and (chunk := response.read1(max_bytes)):
                    data += chunk
            if len(data) > max_bytes and response.status == 200:
                raise ExchangeError(f"the reply is longer than {max_bytes} bytes")
            outcome.set_result(Reply(response.status, data[:max_bytes]))
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=exchange, daemon=True).start()  # no socket timeout bounds a name lookup
    try:
        reply = outcome.result(deadline)
    except TimeoutError:
        raise UnavailableError(
            f"{url} did not answer within {deadline:g} seconds. Try again later."
        ) from None
    except ExchangeError as error:
        raise UnavailableError(
            f"no usable answer from {url}: {error}. Check the address and the network."
        ) from None
    if 300 <= reply.status < 400:
        raise UnavailableError(f"{url} redirects, which is not followed. Give the final address.")
    return reply
