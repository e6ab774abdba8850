"""HTTP through urllib3, plus proxies from the environment and a limit on slow answers."""

import base64
import http.client
import io
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError

MAX_STALL_SECONDS = 10.0
MIN_BYTES_PER_SECOND = 4096
MAX_HEADER_SIZE = 1 << 20
MAX_CHUNKED_SIZE = 256 << 20  # a body that does not state its length
POOL_SIZE = 8
_DROPPED = (ConnectionError, ssl.SSLEOFError, http.client.IncompleteRead)


class ExchangeError(Exception):
    """Why an exchange failed, in our words or the system's, never the server's."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after  # None if trying again would not help


class _PacedReader(io.RawIOBase):
    """Reads a socket, and times out if data stalls or comes slower than MIN_BYTES_PER_SECOND."""

    def __init__(self, sock: socket.socket) -> None:
        self._socket, self._raw = sock, sock.makefile("rb", buffering=0)
        self._patience = self._most = sock.gettimeout() or MAX_STALL_SECONDS
        self.allowance = MAX_HEADER_SIZE

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._patience <= 0:
            raise TimeoutError
        if self.allowance < 0:
            raise ExchangeError("the answer does not end within the size limit")
        self._socket.settimeout(self._patience)
        began = time.monotonic()
        count = self._raw.readinto(buffer) or 0
        earned = count / MIN_BYTES_PER_SECOND - (time.monotonic() - began)
        self._patience = min(self._patience + earned, self._most)
        self.allowance -= count
        return count

    def close(self) -> None:
        self._raw.close()
        super().close()


class _PacedResponse(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        self._reader = _PacedReader(sock)
        self.fp.close()
        self.fp = io.BufferedReader(self._reader)

    def _read_status(self) -> tuple[str, int, str]:
        """Skips every interim answer, such as 103 Early Hints. Python's own skips only 100."""
        while True:
            version, status, reason = super()._read_status()  # type: ignore[misc]
            if status >= http.HTTPStatus.OK:
                return version, status, reason
            http.client.parse_headers(self.fp)

    def begin(self) -> None:
        super().begin()
        self._reader.allowance = self.length or MAX_CHUNKED_SIZE


class _Plain(HTTPConnection):
    response_class = _PacedResponse


class _Secure(HTTPSConnection):
    response_class = _PacedResponse


class Connections:
    """Kept-alive connections that threads may share. Nothing is retried, followed or unpacked."""

    def __init__(self, patience: float, fallback_proxy: str = "") -> None:
        self._patience, self._fallback_proxy = patience, fallback_proxy
        self._managers: dict[str, urllib3.PoolManager] = {}

    @contextmanager
    def request(
        self, method: str, url: SplitResult, headers: dict[str, str], body: bytes | None = None
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        """The response, its body unread. Any failure inside the block is an ExchangeError."""
        try:
            response = self._manager(url).urlopen(
                method,
                url._replace(netloc=host_of(url)).geturl(),
                body=body,
                headers={"User-Agent": "idkmesh-ledger", **headers},
                redirect=False,
                preload_content=False,
                decode_content=False,
            )
            with response:
                yield response
        except (HTTPError, http.client.HTTPException, OSError, ValueError) as error:
            raise _explained(error) from error

    def close(self) -> None:
        self._managers.clear()  # urllib3 closes a pool that nothing refers to

    def _manager(self, url: SplitResult) -> urllib3.PoolManager:
        origin = f"{url.scheme}://{host_of(url)}"
        if origin not in self._managers:
            tls = ssl.create_default_context() if url.scheme == "https" else None
            options: dict[str, Any] = {"timeout": self._patience, "ssl_context": tls}
            options |= {"retries": False, "maxsize": POOL_SIZE}
            manager = urllib3.PoolManager(**options)
            proxies = getproxies()
            address = proxies.get(url.scheme) or proxies.get(self._fallback_proxy)
            if address and not proxy_bypass(host_of(url)):
                proxy = parse_address(address if "://" in address else f"http://{address}")
                if proxy is None:
                    raise ExchangeError(f"the {url.scheme} proxy is not http://HOST:PORT")
                login = basic_login(proxy, "Proxy-Authorization")
                address = f"{proxy.scheme}://{host_of(proxy)}"
                manager = urllib3.ProxyManager(address, proxy_headers=login, **options)
            pool = manager.connection_from_url(origin)
            pool.ConnectionCls = _Secure if pool.scheme == "https" else _Plain
            self._managers[origin] = manager
        return self._managers[origin]


def parse_address(address: str) -> SplitResult | None:
    """The parts of an http:// or https:// address. None if it is not a usable one."""
    with suppress(ValueError):
        url = urlsplit(address)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url
    return None


def host_of(url: SplitResult) -> str:
    """The host and port, without the user name and password."""
    return url.netloc.rpartition("@")[2]


def basic_login(url: SplitResult, header: str) -> dict[str, str]:
    """The header for the user name and password in the address, if it has any."""
    if url.username is None:
        return {}
    pair = f"{unquote(url.username)}:{unquote(url.password or '')}"
    return {header: "Basic " + base64.b64encode(pair.encode()).decode()}


def _explained(error: Exception) -> ExchangeError:
    wrapped = [inner for inner in (error.__cause__, *error.args) if isinstance(inner, Exception)]
    if isinstance(error, HTTPError) and wrapped:
        return _explained(wrapped[0])
    if isinstance(error, TimeoutError):
        return ExchangeError("the server stalled or is too slow", 0)
    if isinstance(error, ssl.SSLCertVerificationError):
        return ExchangeError(f"its certificate is not trusted ({error.verify_message})")
    again = 0 if isinstance(error, _DROPPED) else None
    if isinstance(error, OSError):
        cause = error.strerror or "the server or the proxy refused or dropped the connection"
        return ExchangeError(cause, again)
    return ExchangeError("the answer was cut short or is not valid HTTP", again)
