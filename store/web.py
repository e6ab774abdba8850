"""A ledger on a static HTTP(S) host."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import SplitResult, quote, urljoin, urlsplit

from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import HTTPError

from idkmesh_ledger.store import connections
from idkmesh_ledger.store.connections import ExchangeError, basic_login, host_of, parse_address
from idkmesh_ledger.store.errors import InputError, NotServedError, UnavailableError
from idkmesh_ledger.store.names import CHECKPOINT, OBJECTS, split_name
from idkmesh_ledger.store.reading import CHUNK_SIZE, join_within

MAX_REDIRECTS = 5
RETRY_PAUSES = (0.2, 0.8)
MAX_RETRY_AFTER_SECONDS = 60
# No entry states an object's size, so only a limit on the whole ends a body that never does.
MAX_DOWNLOAD_GIB = 2.0
MAX_WAIT_SECONDS_PER_GIB = 300.0
LIMIT_VARIABLE = "IDKMESH_MAX_DOWNLOAD_GIB"

_ABSENT = (404, 410)
_REDIRECT = (301, 302, 303, 307, 308)
_PASSING = (429, 500, 502, 503, 504)
_URL_MARKS = "%/:?#[]@!$&'()*+,;="


class _Budget:
    """Limits the bytes downloaded from one host in all, and the time that each answer takes."""

    def __init__(self) -> None:
        self._gib = 0.0
        with suppress(ValueError):
            self._gib = float(os.environ.get(LIMIT_VARIABLE) or MAX_DOWNLOAD_GIB)
        if not self._gib > 0:
            raise InputError(f"{LIMIT_VARIABLE} must be a number above 0, such as 20.")
        self._left = self._gib * 2**30
        self._lock = threading.Lock()

    def read(self, response: BaseHTTPResponse) -> Iterator[bytes]:
        chunked = response.headers.get("Transfer-Encoding", "").lower() == "chunked"
        if response.length_remaining is None and not chunked:
            raise ExchangeError("the answer states no length, so a cut in it could not be noticed")
        seconds, waited = max(self._gib, 1) * MAX_WAIT_SECONDS_PER_GIB, 0.0
        remedy = f"if the ledger is that large, raise {LIMIT_VARIABLE}"
        while (response.length_remaining or 0) <= self._left:
            began = time.monotonic()
            # Not `read`: given a negative chunk size, that takes all that the server will send.
            if not (chunk := response.read1(CHUNK_SIZE)):
                return
            if (waited := waited + time.monotonic() - began) > seconds:
                raise ExchangeError(f"the answer does not end within {seconds:g} seconds; {remedy}")
            with self._lock:
                self._left -= len(chunk)
            yield chunk
        raise ExchangeError(f"the download claims to be over {self._gib:g} GiB long; {remedy}")


class WebStore:
    """A read-only store on a web host. It cannot list its files."""

    parallel_requests = connections.POOL_SIZE

    def __init__(self, url: str) -> None:
        self._base = _parse(url)
        self._budget = _Budget()
        self._connections = connections.Connections(connections.MAX_STALL_SECONDS, "all")
        self._asking = threading.Lock()
        self._absent_status: int | None = None
        self._found: dict[str, bool] = {}

    @property
    def place(self) -> str:
        return f"{self._base.scheme}://{host_of(self._base)}{self._base.path}"

    def stream(self, name: str, start: int = 0) -> Iterator[bytes] | None:
        split_name(name)
        chunks = self._patiently(name, start)
        return None if next(chunks, None) is None else filter(None, chunks)

    def names(self, folder: str) -> None:
        return None

    def close(self) -> None:
        self._connections.close()

    def doubt_absence(self, name: str) -> None:
        """Always raise NotServedError, since a web host's 404 does not prove a file lost."""
        raise NotServedError(
            f"{self.place} does not serve {name}. A cache may be out of date, or the file may be "
            "lost. Check the address, try again later, or use another copy."
        )

    def _url_of(self, name: str) -> SplitResult:
        return urlsplit(f"{self.place}/{quote(name)}")

    def _label_of(self, name: str) -> str:
        return f"{self.place}/{name}"

    def _may_change(self, name: str) -> bool:
        """Whether the file can be replaced, so that a broken download must not be resumed."""
        return name == CHECKPOINT

    def _patiently(self, name: str, start: int) -> Iterator[bytes]:
        """As `_fetch`, but after a temporary failure it resumes where it stopped."""
        pauses, position = list(RETRY_PAUSES), start
        while True:
            try:
                for chunk in self._fetch(name, position):
                    position += len(chunk)
                    yield chunk
                return
            except ExchangeError as error:
                spliced = self._may_change(name) and position > start
                if error.retry_after is None or spliced or not pauses:
                    raise UnavailableError(
                        f"cannot read {self._label_of(name)}: {error}. "
                        "Check the address, try again later, or use another copy."
                    ) from error
                time.sleep(max(pauses.pop(0), error.retry_after))

    def _fetch(self, name: str, start: int) -> Iterator[bytes]:
        """Nothing if the file is absent. Otherwise an empty chunk, and then the file."""
        with self._get(name, {"Range": f"bytes={start}-"} if start else {}) as response:
            status = response.status
            if status in _ABSENT or (status == 403 and self._forbids_the_absent()):
                self._remember(name, found=False)
                return
            if status != 200 and not (start and status in (206, 416)):
                raise ExchangeError(f"the server answered with status {status}")
            self._status_of_absence()
            self._remember(name, found=True)
            if status == 416:
                yield b""
                return
            if response.headers.get("Content-Encoding", "identity").lower() != "identity":
                raise ExchangeError("the server compressed the file although asked not to")
            if status == 206:
                _check_range(response.headers.get("Content-Range", ""), start)
            yield b""
            skip = start if status == 200 else 0  # many servers ignore Range
            for chunk in self._budget.read(response):
                yield chunk[skip:]
                skip = max(skip - len(chunk), 0)

    def _remember(self, name: str, found: bool) -> None:
        """Note whether a file was found. Fails if a file vanishes, or an absent object appears.

        A rule may skip an absent object, so one that turns up later would pass unchecked.
        """
        before, self._found[name] = self._found.get(name, found), found
        if before != found and (before or name.startswith(OBJECTS)):
            raise ExchangeError("the server has the file at one moment and not at another")

    def _status_of_absence(self) -> int:
        """The host's status for a file that cannot exist. Refuses a host that serves any path."""
        with self._asking:
            if self._absent_status is None:
                self._absent_status = self._status(f"absent-{os.urandom(8).hex()}")
        if self._absent_status < 300:
            raise ExchangeError(
                "the server answers every path with a page, even one that does not exist, so its "
                "answers are not files. Use the address of the raw files"
            )
        return self._absent_status

    def _forbids_the_absent(self) -> bool:
        """Whether 403 means "absent" here, as S3 answers a reader who may not list the bucket.

        The checkpoint is fetched each time, so that a ban or an expired login is not read as that.
        """
        return self._status_of_absence() == 403 and self._status(CHECKPOINT) == 200

    def _status(self, name: str) -> int:
        with self._get(name, {}) as response:
            return response.status

    @contextmanager
    def _get(self, name: str, headers: dict[str, str]) -> Iterator[BaseHTTPResponse]:
        if not name.startswith(OBJECTS):  # a cache may hold an old checkpoint, or an old 404
            headers["Cache-Control"] = "no-cache"
        url = self._url_of(name)
        for _ in range(MAX_REDIRECTS + 1):
            home = (url.scheme, url.netloc) == (self._base.scheme, host_of(self._base))
            login = basic_login(self._base, "Authorization") if home else {}
            with self._connections.request("GET", url, headers | login) as response:
                if response.status in _PASSING:
                    raise _busy(response)
                if response.status in _REDIRECT:
                    url = _follow(url, response.headers.get("Location", ""))
                else:
                    yield response
                with suppress(ExchangeError, HTTPError):  # to keep the connection usable
                    join_within(self._budget.read(response), 64 << 10)
            if response.status not in _REDIRECT:
                return
        raise ExchangeError(f"the server redirects more than {MAX_REDIRECTS} times")


def _parse(address: str) -> SplitResult:
    url = parse_address(address.strip())
    # The address is not repeated, since it may hold a password.
    if not url or not url.netloc.isprintable() or url.query or url.fragment:
        raise InputError(
            "a ledger's web address has the form https://HOST/FOLDER, with no ? or #. "
            "A branch in git is git+https://HOST/PATH#BRANCH."
        )
    path = quote(url.path.rstrip("/"), safe=_URL_MARKS, errors="replace")
    return url._replace(path=path)


def _busy(response: BaseHTTPResponse) -> ExchangeError:
    cause, seconds = f"the server answered with status {response.status}", 0.0
    with suppress(HTTPError):  # an unreadable Retry-After is as good as none
        seconds = Retry().get_retry_after(response) or 0
    if seconds > MAX_RETRY_AFTER_SECONDS:
        return ExchangeError(f"{cause}, and asks to wait over {MAX_RETRY_AFTER_SECONDS} seconds")
    return ExchangeError(cause, seconds)


def _follow(url: SplitResult, location: str) -> SplitResult:
    target = parse_address(urljoin(url.geturl(), quote(location, _URL_MARKS, encoding="latin-1")))
    if not location or not target:
        raise ExchangeError("the server redirects to something that is not a web address")
    if url.scheme == "https" and target.scheme == "http":
        raise ExchangeError("the server redirects from https to plain http")
    return target


def _check_range(header: str, start: int) -> None:
    total = header.rpartition("/")[2]
    if not total.isdecimal() or header != f"bytes {start}-{int(total) - 1}/{total}":
        raise ExchangeError("the server sent another part of the file than was asked for")
