"""A disposable SQLite cache of a chain's pages, so that an append need not replay the log.

Nothing read here is believed. The root record carries its own hash and the hash of every page, so
a damaged, lost or overwritten page is noticed; the log then checks the root against its last entry.
"""

import sqlite3
from contextlib import suppress
from pathlib import Path

import msgpack
from blake3 import blake3

from idkmesh_ledger.ledger.format.segments import Tail
from idkmesh_ledger.ledger.verify.pages import Pages

_ROOT = ""
_CHECK_BYTES = 16
_WAIT_SECONDS = 2


class StaleIndexError(Exception):
    """A page is not the one that the root promised. The caller starts again."""


def _check(data: bytes) -> bytes:
    return blake3(data).digest(_CHECK_BYTES)


class Index:
    def __init__(self, path: Path | None, layout: str) -> None:
        """`layout` names the code that built the pages; those of any other are ignored."""
        self._path, self._layout = path, layout
        self._database: sqlite3.Connection | None = None
        self._checks: dict[str, bytes] = {}

    def _connect(self) -> sqlite3.Connection:
        if self._database is None:
            if self._path is None:
                raise sqlite3.OperationalError("no cache folder")
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            database = sqlite3.connect(self._path, timeout=_WAIT_SECONDS, check_same_thread=False)
            self._database = database
            database.execute("PRAGMA synchronous = OFF")
            database.execute("PRAGMA journal_mode = MEMORY")
            database.execute("CREATE TABLE IF NOT EXISTS pages (name TEXT PRIMARY KEY, data BLOB)")
        return self._database

    def _read(self, name: str) -> bytes:
        with suppress(sqlite3.Error, OSError, UnicodeError):
            query = self._connect().execute("SELECT data FROM pages WHERE name = ?", (name,))
            for (data,) in query.fetchall():
                if isinstance(data, bytes):
                    return data
        return b""

    def _root(self) -> tuple[int, Tail, dict[str, bytes]] | None:
        record = self._read(_ROOT)
        data = record[_CHECK_BYTES:]
        if record[:_CHECK_BYTES] != _check(self._layout.encode() + data):
            return None
        size, tail, checks = msgpack.unpackb(data)
        return size, Tail(*tail), checks

    def load(self) -> tuple[Pages, Tail | None]:
        root = self._root()
        if root is None:
            return self.start_afresh()
        _, tail, self._checks = root
        return Pages(self._fetch), tail

    def start_afresh(self) -> tuple[Pages, None]:
        self._checks = {}
        return Pages(self._fetch), None

    def _fetch(self, name: str) -> bytes | None:
        check = self._checks.get(name)
        if check is None:
            return None
        data = self._read(name)
        if _check(data) != check:
            raise StaleIndexError(name)
        return data

    def save(self, pages: Pages, size: int, tail: Tail) -> None:
        """Store the changed pages. Failure is ignored: a missing cache only costs time."""
        for _ in range(2):
            try:
                return self._save(pages, size, tail)
            except (sqlite3.Error, OSError, UnicodeError) as error:
                if self._path is None or getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
                    break
                self.close()
                with suppress(OSError):
                    self._path.unlink()
        return None

    def _save(self, pages: Pages, size: int, tail: Tail) -> None:
        with self._connect() as database:
            database.execute("BEGIN IMMEDIATE")
            if not self._checks:
                database.execute("DELETE FROM pages")
            elif (stored := self._root()) and stored[0] > size:
                return  # another writer is further on
            checks = dict(self._checks)
            for name, data in pages.changes():
                checks[name] = _check(data)
                database.execute("REPLACE INTO pages VALUES (?, ?)", (name, data))
            root = msgpack.packb([size, tail, checks])
            record = _check(self._layout.encode() + root) + root
            database.execute("REPLACE INTO pages VALUES (?, ?)", (_ROOT, record))
        self._checks = checks
        pages.mark_saved()

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None
