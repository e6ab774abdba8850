"""A ledger on a static HTTP(S) host."""

import os
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from urllib.parse import SplitResult, quote, urljoin, urlsplit

from idkmesh_ledger.store.connections import Connections, RefusedError, Reply, basic_login, host_of
from idkmesh_ledger.store.errors import InputError, UnavailableError
from idkmesh_ledger.store.names import CHECKPOINT, OBJECTS, split_name
from idkmesh_ledger.store.reading import CHUNK_SIZE

MAX_REDIRECTS = 5
RETRY_PAUSES = (0.2, 0.8)

_ABSENT = (404, 410)
_REDIRECT = (301, 302, 303, 307, 308)
_PASSING = (429, 500, 502, 503, 504)
_URL_MARKS = "%/:?#[]@!$&'()*+,;="


class WebStore:
    """Read-only, and cannot list."""

    parallel_requests = 8

    def __init__(self, url: str) -> None:
        self._base = _parse(url)
        self._connections = Connections()
        self._asking = threading.Lock()
        self._absent_status: int | None = None

    @property
    def place(self) -> str:
        return f"{self._base.scheme}://{host_of(self._base)}{self._base.path}"

    def stream(self, name: str, start: int = 0) -> Iterator[bytes] | None:
        split_name(name)
        with self._reading(name):
            reply = self._get(name, {"Range": f"bytes={start}-"} if start else {})
            if reply.status == 200 or (start and reply.status == 206):
                chunks = self._chunks(name, reply, start)
                next(chunks)
                return chunks
            reply.discard()
            if start and reply.status == 416:
                self._status_of_absence()
                return iter(())
            if reply.status in _ABSENT or (reply.status == 403 and self._forbids_the_absent()):
                return None
            raise RefusedError(f"the server answered with status {reply.status}")

    def names(self, folder: str) -> None:
        return None

    def close(self) -> None:
        self._connections.close()

    def _chunks(self, name: str, reply: Reply, start: int) -> Iterator[bytes]:
        with self._reading(name), reply:
            self._status_of_absence()
            if reply.headers.get("Content-Encoding", "identity").lower() != "identity":
                raise RefusedError("the server compressed the file although asked not to")
            skip = start  # many servers ignore Range
            if reply.status == 206:
                _check_range(reply.headers.get("Content-Range", ""), start)
                skip = 0
            yield b""  # `stream` takes this, so that dropping the rest unread closes the reply
            while chunk := reply.read(CHUNK_SIZE):
                if len(chunk) > skip:
                    yield chunk[skip:]
                skip = max(skip - len(chunk), 0)

    def _status_of_absence(self) -> int:
        """How the host answers for a file that cannot exist. Nothing is content until we know."""
        with self._asking:
            if self._absent_status is None:
                self._absent_status = self._status(f"absent-{os.urandom(8).hex()}")
            status = self._absent_status
        if status < 300:
            raise RefusedError(
                "the server answers every path with a page, even one that does not exist, so its "
                "answers are not files. Use the address of the raw files"
            )
        return status

    def _forbids_the_absent(self) -> bool:
        """S3 answers 403 for an absent file to a reader who may not list the bucket.

        The checkpoint is fetched each time, so that a ban or an expired login is not read as that.
        """
        return self._status_of_absence() == 403 and self._status(CHECKPOINT) == 200

    def _status(self, name: str) -> int:
        reply = self._get(name, {})
        reply.discard()
        return reply.status

    def _get(self, name: str, headers: dict[str, str]) -> Reply:
        headers = {"User-Agent": "idkmesh-ledger", **headers}
        if not name.startswith(OBJECTS):  # a cache may hold an old checkpoint, or an old 404
            headers["Cache-Control"] = "no-cache"
        url = urlsplit(f"{self.place}/{quote(name)}")
        for _ in range(MAX_REDIRECTS + 1):
            home = (url.scheme, url.netloc) == (self._base.scheme, host_of(self._base))
            login = basic_login(self._base, "Authorization") if home else {}
            reply = self._get_patiently(url, headers | login)
            if reply.status not in _REDIRECT:
                return reply
            reply.discard()
            url = _follow(url, reply.headers.get("Location", ""))
        raise RefusedError(f"the server redirects more than {MAX_REDIRECTS} times")

    def _get_patiently(self, url: SplitResult, headers: dict[str, str]) -> Reply:
        pauses = list(RETRY_PAUSES)
        while True:
            try:
                reply = self._connections.get(url, headers)
            except ConnectionError:
                if not pauses:
                    raise
            else:
                if reply.status not in _PASSING:
                    return reply
                with reply:  # closed unread: an error page that stalls would triple the wait
                    if not pauses:
                        raise RefusedError(f"the server answered with status {reply.status}")
            time.sleep(pauses.pop(0))

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except (OSError, HTTPException, ValueError) as error:
            raise UnavailableError(
                f"cannot read {self.place}/{name}: {_cause(error)}. "
                "Check the address, try again later, or use another copy."
            ) from error


def _parse(address: str) -> SplitResult:
    try:
        url = urlsplit(address.strip())
        usable = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
        path = quote(url.path.rstrip("/"), safe=_URL_MARKS)
    except ValueError:
        usable = False
    # The address is not repeated, since it may hold a password.
    if not usable or not url.netloc.isprintable() or url.query or url.fragment:
        raise InputError("a ledger's web address has the form https://HOST/FOLDER, with no ? or #.")
    if path.lower().endswith(".zip"):
        raise InputError("a zip cannot be read over the web. Download it, then name the file.")
    return url._replace(path=path)


def _follow(url: SplitResult, location: str) -> SplitResult:
    target = urlsplit(urljoin(url.geturl(), quote(location, _URL_MARKS, encoding="latin-1")))
    if url.scheme == "https" and target.scheme == "http":
        raise RefusedError("the server redirects from https to plain http")
    if not location or target.scheme not in ("http", "https") or not target.hostname:
        raise RefusedError("the server redirects to something that is not a web address")
    return target


def _check_range(header: str, start: int) -> None:
    total = header.rpartition("/")[2]
    if not total.isdecimal() or header != f"bytes {start}-{int(total) - 1}/{total}":
        raise RefusedError("the server sent another part of the file than was asked for")


def _cause(error: Exception) -> str:
    """In our words or the system's, never the server's."""
    if isinstance(error, RefusedError):
        return str(error)
    if isinstance(error, TimeoutError):
        return "the server stalled or is too slow"
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message})"
    if isinstance(error, OSError):
        return error.strerror or "the server or the proxy refused or dropped the connection"
    return "the answer was cut short or is not valid HTTP"
