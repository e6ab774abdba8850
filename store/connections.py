"""GET requests over kept-alive connections, bounded in waiting time and in size."""

import base64
import io
import os
import socket
import ssl
import threading
import time
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any, Self, cast
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from idkmesh_ledger.store.errors import InputError

MAX_STALL_SECONDS = 10.0
MIN_BYTES_PER_SECOND = 4096
MAX_HEADER_SIZE = 1 << 20
MAX_CHUNKED_SIZE = 256 << 20  # a body that does not state its length
# No entry states an object's size, so only a limit on the whole ends a body that never does.
MAX_DOWNLOAD_GIB = 2.0
MAX_WAIT_SECONDS_PER_GIB = 300.0
LIMIT_VARIABLE = "IDKMESH_MAX_DOWNLOAD_GIB"
_MAX_DRAINED_SIZE = 64 << 10


class RefusedError(HTTPException):
    """The exchange cannot be used, and trying again would not help."""


class _Budget:
    """The bytes that all the answers of one pool may take, and the time that one of them may."""

    def __init__(self) -> None:
        try:
            self._gib = float(os.environ.get(LIMIT_VARIABLE) or MAX_DOWNLOAD_GIB)
        except ValueError:
            self._gib = 0
        if not self._gib > 0:
            raise InputError(f"{LIMIT_VARIABLE} must be a number above 0, such as 20.")
        self._left = self._gib * 2**30
        self._lock = threading.Lock()

    def spend(self, size: int, promised: int, waited: float) -> None:
        with self._lock:
            self._left -= size
        if promised > self._left:
            cause = f"the download claims to be over {self._gib:g} GiB long"
        elif waited > (seconds := max(self._gib, 1) * MAX_WAIT_SECONDS_PER_GIB):
            cause = f"the answer does not end within {seconds:g} seconds"
        else:
            return
        raise RefusedError(f"{cause}; if the ledger is that large, raise {LIMIT_VARIABLE}")


class _PacedReader(io.RawIOBase):
    """Waiting spends patience and data earns it back, so a drip fails as a stall does."""

    def __init__(self, sock: socket.socket) -> None:
        self._socket = sock
        self._raw = sock.makefile("rb", buffering=0)
        self._patience = MAX_STALL_SECONDS
        self.allowance = MAX_HEADER_SIZE
        self.waited = 0.0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._patience <= 0:
            raise TimeoutError
        if self.allowance < 0:
            raise RefusedError("the answer does not end within the size limit")
        self._socket.settimeout(self._patience)
        began = time.monotonic()
        count = self._raw.readinto(buffer) or 0
        took = time.monotonic() - began
        self.waited += took
        earned = count / MIN_BYTES_PER_SECOND - took
        self._patience = min(self._patience + earned, MAX_STALL_SECONDS)
        self.allowance -= count
        return count

    def close(self) -> None:
        self._raw.close()
        super().close()


class _PacedResponse(HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        self.reader = _PacedReader(sock)
        self.fp.close()
        self.fp = io.BufferedReader(self.reader)


class Reply:
    """A response whose headers have been read. Closing it frees the connection for reuse."""

    def __init__(
        self, connection: HTTPConnection, idle: list[HTTPConnection], budget: _Budget
    ) -> None:
        self._budget = budget
        self._connection = connection
        self._idle = idle
        self._response = cast(_PacedResponse, connection.getresponse())
        self._response.reader.allowance = self._response.length or MAX_CHUNKED_SIZE
        self._finished = False
        self.status = self._response.status
        self.headers = self._response.headers

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._response.close()
        if self._finished and not self._response.will_close:
            self._idle.append(self._connection)
        else:
            self._connection.close()

    def read(self, size: int) -> bytes:
        """Up to `size` more bytes of the body. Empty only at its true end."""
        left = self._response.length
        if left is None and not self._response.chunked:
            raise RefusedError("the answer states no length, so a cut in it could not be noticed")
        self._budget.spend(0, left or 0, self._response.reader.waited)
        # Not `read`: given a negative chunk size, that takes all that the server will send.
        chunk = self._response.read1(size)
        if left and not chunk:
            raise RefusedError("the answer was cut short")
        self._budget.spend(len(chunk), 0, 0)
        self._finished = not chunk
        return chunk

    def discard(self) -> None:
        """Close, reading a short body first since that keeps the connection usable."""
        with self, suppress(OSError, HTTPException):
            self._response.reader.allowance = _MAX_DRAINED_SIZE
            while self.read(_MAX_DRAINED_SIZE):
                pass


class Connections:
    """A pool that threads may share. Failures are OSError or HTTPException."""

    def __init__(self) -> None:
        self._idle: dict[tuple[str, str], list[HTTPConnection]] = defaultdict(list)
        self._proxies: dict[tuple[str, str], SplitResult | None] = {}
        self._budget = _Budget()

    def get(self, url: SplitResult, headers: dict[str, str]) -> Reply:
        origin = (url.scheme, host_of(url))
        if origin not in self._proxies:
            self._proxies[origin] = _find_proxy(*origin)
        proxy = self._proxies[origin]
        target = (url.path or "/") + (f"?{url.query}" if url.query else "")
        if proxy and url.scheme == "http":
            target = f"http://{host_of(url)}{target}"
            headers = headers | basic_login(proxy, "Proxy-Authorization")
        idle = self._idle[origin]
        # The pool may be empty, and a server may close an idle connection at any time.
        with suppress(IndexError, ConnectionError, ssl.SSLEOFError):
            return self._exchange(idle.pop(), target, headers, idle)
        return self._exchange(self._connect(url, proxy), target, headers, idle)

    def close(self) -> None:
        for idle in self._idle.values():
            while idle:
                idle.pop().close()

    def _exchange(
        self,
        connection: HTTPConnection,
        target: str,
        headers: dict[str, str],
        idle: list[HTTPConnection],
    ) -> Reply:
        try:
            connection.request("GET", target, headers=headers)
            return Reply(connection, idle, self._budget)
        except BaseException:
            connection.close()
            raise

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return ssl.create_default_context()

    def _connect(self, url: SplitResult, proxy: SplitResult | None) -> HTTPConnection:
        peer = proxy or url
        host, port = peer.hostname or "", peer.port or (443 if peer.scheme == "https" else 80)
        connection: HTTPConnection
        if url.scheme == "https":
            connection = HTTPSConnection(host, port, timeout=MAX_STALL_SECONDS, context=self._tls)
            if proxy:
                login = basic_login(proxy, "Proxy-Authorization")
                connection.set_tunnel(url.hostname or "", url.port or 443, login)
        else:
            connection = HTTPConnection(host, port, timeout=MAX_STALL_SECONDS)
        connection.response_class = _PacedResponse
        return connection


def host_of(url: SplitResult) -> str:
    """The host and port, without the user name and password."""
    return url.netloc.rpartition("@")[2]


def basic_login(url: SplitResult, header: str) -> dict[str, str]:
    """The header for the user name and password in the address, if it has any."""
    if url.username is None:
        return {}
    pair = f"{unquote(url.username)}:{unquote(url.password or '')}"
    return {header: "Basic " + base64.b64encode(pair.encode()).decode()}


def _find_proxy(scheme: str, host: str) -> SplitResult | None:
    proxies = getproxies()
    address = proxies.get(scheme) or proxies.get("all")
    if not address or proxy_bypass(host):
        return None
    with suppress(ValueError):
        proxy = urlsplit(address if "://" in address else f"http://{address}")
        if proxy.scheme == "http" and proxy.hostname and proxy.port != 0:
            return proxy
    raise RefusedError(f"the proxy for {scheme} is not of the form http://HOST:PORT")
