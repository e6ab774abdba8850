"""A ledger in an S3 bucket. Conditional writes stand in for hard links and locks.

Every request is made in the background, since obstore is deaf to Ctrl-C, and has a time limit.

Retries are made here and not by obstore: only a caller who knows that an earlier try may have
landed can tell its own write from a rival's. Each request is retried by itself, since MinIO drops
the connection after refusing a write, which fails the request that follows.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar

from idkmesh_ledger.store.errors import DamagedError, InputError, UnavailableError
from idkmesh_ledger.store.names import (
    OBJECTS,
    TEMPORARY_PREFIX,
    folder_prefix,
    is_temporary,
    split_name,
)
from idkmesh_ledger.store.reading import CHUNK_SIZE, MAX_UPDATED_SIZE, join_within
from idkmesh_ledger.store.s3_failures import (
    TIDY_SECONDS,
    explain,
    lacks_bucket,
    pause,
    retry,
    seconds_for,
)
from idkmesh_ledger.store.s3_settings import s3_settings
from idkmesh_ledger.store.waiting import Background

try:
    import obstore
    from obstore import exceptions
    from obstore.store import S3Store as Client

    from idkmesh_ledger.store.s3_queue import queue
except ImportError as error:
    raise UnavailableError(
        "s3:// addresses need the obstore package. Install idkmesh-ledger with its [s3] extra."
    ) from error

MAX_UPDATE_ROUNDS = 200
_PART_SIZE = 8 << 20
_MAX_PARTS = 10_000
_PART_RETRIES = 5
_LISTED_SIZE = 256 << 10  # about a page of 1,000 names
_FIRST_USER = os.getpid()  # obstore's threads do not survive a fork
_FAILURES = (exceptions.BaseError, OSError)
_CLASHES = (exceptions.AlreadyExistsError, exceptions.PreconditionError)

_Result = TypeVar("_Result")


class S3Store:
    """`s3://bucket/prefix`, configured by the AWS_* variables."""

    parallel_requests = 8

    def __init__(self, url: str) -> None:
        if os.getpid() != _FIRST_USER:
            raise UnavailableError(
                "a process that was forked after its parent used S3 cannot use S3. "
                'Use threads, or multiprocessing\'s "spawn" method.'
            )
        self._settings = s3_settings(url, os.environ)
        self._clients: dict[tuple[float, int], Client] = {}
        self._threads = threading.RLock()
        self._queued = False
        self._may_delete = False
        self._probing = threading.Lock()
        self._probed = False
        self._client()

    @property
    def place(self) -> str:
        return f"s3://{self._settings.bucket}/{self._settings.prefix}".removesuffix("/")

    def stream(self, name: str, start: int = 0) -> Iterator[bytes] | None:
        split_name(name)
        if start:  # S3 treats a range that starts at the end as an error
            size = self._size(name)
            if size is None or size <= start:
                return None if size is None else iter(())
        result = self._retrying("read", name, lambda: self._get(name, start))
        return None if result is None else self._chunks(name, result, start)

    def names(self, folder: str) -> list[str]:
        prefix = folder_prefix(folder)

        def list_sizes() -> dict[str, int]:
            listing = obstore.list(self._client(), prefix or None, chunk_size=1000)
            next_page, seconds = partial(next, listing, []), seconds_for(_LISTED_SIZE)
            pages = iter(lambda: self._request("a list of files", next_page, seconds), [])
            return {file["path"]: file["size"] for page in pages for file in page}

        sizes = self._retrying("list", prefix or "the files", list_sizes)
        # Consoles and mounts mark a folder with an empty key "log/", which obstore lists as "log".
        parents = {name.rpartition("/")[0] for name in sizes}
        folders = {"", prefix[:-1], *parents, *(name.rpartition("/")[0] for name in parents)}
        return [
            name
            for name in sizes
            if (sizes[name] or name not in folders) and not is_temporary(name)
        ]

    def create(self, name: str, content: bytes | Path) -> bool:
        split_name(name)
        self._probe()
        tries = 0

        def attempt() -> bool:
            nonlocal tries
            tries += 1
            try:
                if self._put_new(name, content, tries == 1):
                    return True
            except _CLASHES:
                # S3 also answers 409 while a rival's upload is under way, which may yet fail.
                if self._size(name) is None:
                    raise
            return tries > 1 and self._holds(name, content)

        return self._retrying("write", name, attempt)

    def update(self, name: str, change: Callable[[bytes | None], bytes | None]) -> None:
        """Replace the file by `change(current)`, which runs again after a lost race.

        After a lost reply, `change` may be given its own earlier result.
        """
        split_name(name)
        with self._threads:
            for lost in range(MAX_UPDATE_ROUNDS):
                current, tag = self._retrying("read", name, lambda: self._read_tagged(name))
                content = change(current)
                if content is None:
                    return
                self._probe()
                if self._swap(name, tag, content):
                    return
                pause(min(lost, 5))
        raise UnavailableError(f"cannot update {name} in {self.place}: it keeps changing.")

    def delete(self, name: str) -> None:
        split_name(name)
        self._retrying("delete", name, lambda: self._or_none(obstore.delete, name))

    def settle(self, name: str) -> None:
        """Nothing to do: what S3 shows is durable already."""

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._threads, ExitStack() as stack:
            self._probe()
            # Tickets that nobody can delete would pile up, so such a key races instead.
            if self._may_delete and not self._queued:
                stack.enter_context(queue(self._client(), self.place))
                self._queued = True
                stack.callback(setattr, self, "_queued", False)
            yield

    def close(self) -> None:
        self._clients.clear()

    def _client(self, seconds: float = 0, retries: int = 0) -> Client:
        """A client that drops a request after `seconds` with no answer, even while sending."""
        kind = (seconds or seconds_for(0), retries)
        if kind not in self._clients:
            timeouts = {"read_timeout": f"{kind[0] * 1000:.0f}ms", "timeout": "24h"}
            settings: Any = self._settings
            try:
                self._clients[kind] = Client(
                    settings.bucket,
                    prefix=settings.prefix or None,
                    config=settings.config,
                    client_options=settings.client_options | timeouts,
                    retry_config={"max_retries": retries},
                )
            except (exceptions.BaseError, ValueError) as error:
                cause = str(error).partition("\n")[0]
                raise InputError(f"the AWS_* variables are not usable: {cause}") from error
        return self._clients[kind]

    def _request(self, what: str, send: Callable[[], _Result], seconds: float = 0) -> _Result:
        return Background(send).result_within(seconds or seconds_for(0), f"{self.place}: {what}")

    def _or_none(self, send: Callable[..., _Result], name: str, **options: Any) -> _Result | None:
        try:
            return self._request(name, partial(send, self._client(), name, **options))
        except FileNotFoundError as error:
            if lacks_bucket(error):
                raise
            return None

    def _pieces(self, name: str, result: "obstore.GetResult") -> Iterator[bytes]:
        next_piece = partial(next, iter(result.stream(CHUNK_SIZE)), b"")
        left = result.range[1] - result.range[0]
        while left > 0:
            piece = bytes(self._request(name, next_piece, seconds_for(min(left, CHUNK_SIZE))))
            if not piece:
                raise ConnectionError("the answer was cut short")
            left -= len(piece)
            yield piece

    def _size(self, name: str) -> int | None:
        found = self._retrying("read", name, lambda: self._or_none(obstore.head, name))
        return None if found is None else found["size"]

    def _get(self, name: str, start: int = 0, tag: str | None = None) -> "obstore.GetResult | None":
        options: Any = {"range": {"offset": start}} if start else {}
        if tag:
            options["if_match"] = tag
        return self._or_none(obstore.get, name, options=options)

    def _chunks(self, name: str, result: "obstore.GetResult", position: int) -> Iterator[bytes]:
        tag, size = result.meta["e_tag"], result.meta["size"]
        chunks: Iterator[bytes] | None = self._pieces(name, result)

        def read() -> bytes:
            nonlocal chunks
            source, chunks = chunks, None  # after a failure, resume with a new request
            if source is None:
                resumed = None
                with suppress(exceptions.PreconditionError):
                    resumed = self._get(name, position, tag)
                if resumed is None:
                    raise UnavailableError(f"{name} in {self.place} changed while being read.")
                source = self._pieces(name, resumed)
            chunk = next(source, b"")
            if not chunk:
                raise ConnectionError("the answer was cut short")
            chunks = source
            return chunk

        while position < size:
            chunk = self._retrying("read", name, read)
            position += len(chunk)
            yield chunk

    def _read_tagged(self, name: str) -> tuple[bytes | None, str | None]:
        result = self._get(name)
        if result is None:
            return None, None
        tag = result.meta["e_tag"]
        content = join_within(self._pieces(name, result), MAX_UPDATED_SIZE)
        if content is None:
            raise DamagedError(f"{name} in {self.place} is over {MAX_UPDATED_SIZE:,} bytes long.")
        return content, tag

    def _put_new(self, name: str, content: bytes | Path, first_try: bool) -> bool:
        size = len(content) if isinstance(content, bytes) else content.stat().st_size
        if size <= _PART_SIZE or not name.startswith(OBJECTS):
            self._put(name, content, "create", seconds_for(size, first_try))
            return True
        # obstore cannot make an upload in parts conditional. An object can do without, since
        # whoever else writes that name writes the same bytes.
        if self._size(name) is not None:
            return False
        part = max(_PART_SIZE, size // _MAX_PARTS + 1)
        client = self._client(seconds_for(part, first_try), _PART_RETRIES)
        send = partial(obstore.put, client, name, content, chunk_size=part, max_concurrency=4)
        self._request(name, send, seconds_for(size))
        return True

    def _put(self, name: str, content: bytes | Path, mode: Any, seconds: float) -> None:
        send = partial(obstore.put, self._client(seconds), name, content, mode=mode)
        self._request(name, send, seconds)

    def _holds(self, name: str, content: bytes | Path) -> bool:
        with BytesIO(content) if isinstance(content, bytes) else content.open("rb") as ours:
            chunks = self.stream(name)
            same = chunks is not None and all(chunk == ours.read(len(chunk)) for chunk in chunks)
            return same and not ours.read(1)

    def _swap(self, name: str, tag: str | None, content: bytes) -> bool:
        """Write if the file has this tag, or with no tag if it is absent."""
        mode: Any = {"e_tag": tag} if tag else "create"
        tries = 0

        def attempt() -> bool:
            nonlocal tries
            tries += 1
            try:
                self._put(name, content, mode, seconds_for(len(content), tries == 1))
            except _CLASHES:
                return tries > 1 and self._holds(name, content)
            return True

        return self._retrying("write", name, attempt)

    def _probe(self) -> None:
        """Refuse a server that ignores conditional writes, where commits could overwrite."""
        with self._probing:
            if self._probed:
                return
            name = f"{TEMPORARY_PREFIX}probe-{os.urandom(8).hex()}"
            tidy = partial(obstore.delete, self._client(), name)
            try:
                flaw = self._find_flaw(name)
            except BaseException:
                Background(tidy).ends_within(TIDY_SECONDS)
                raise
            with suppress(*_FAILURES):  # a key that may only add files cannot tidy up
                self._request(name, tidy)
                self._may_delete = True
            if flaw:
                raise UnavailableError(
                    f"{self.place} does not honour {flaw} on writes, so writers could overwrite "
                    "each other. Nothing was written. Use a store with conditional writes."
                )
            self._probed = True

    def _find_flaw(self, name: str) -> str | None:
        self._swap(name, None, b"first")
        if self._swap(name, None, b"second"):
            return "If-None-Match"
        if self._swap(name, f'"{"0" * 32}"', b"third"):
            return "If-Match"
        _, tag = self._retrying("read", name, lambda: self._read_tagged(name))
        return None if tag and self._swap(name, tag, b"fourth") else "If-Match"

    def _retrying(self, verb: str, name: str, attempt: Callable[[], _Result]) -> _Result:
        try:
            return retry(attempt, _FAILURES, self.place)
        except _FAILURES as error:
            cause = explain(error, self._settings.anonymous)
            raise UnavailableError(f"cannot {verb} {name} in {self.place}: {cause}") from error
