"""Segments: the files of the log. Each holds one commit and is named by its first seq."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.store.base import Store
from idkmesh_ledger.store.lfs import doubt_damage

LOG_FOLDER = "log"
SUFFIX = ".seg"
SEGMENT_NAME = re.compile(r"log/[0-9]{9}/[0-9]{12}\.seg")


def segment_name(first: int) -> str:
    return f"{LOG_FOLDER}/{first // 1000:09}/{first:012}{SUFFIX}"


def frame(entries: Iterable[bytes]) -> bytes:
    """The bytes of a segment: each entry after its length, a big-endian uint16."""
    return b"".join([len(raw).to_bytes(2) + raw for raw in entries])


def unframe(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The entries of a segment. EOFError if it is empty or ends inside one."""
    data, at, empty = b"", 0, True
    for chunk in chunks:
        data, at = data[at:] + chunk, 0
        size = len(data)
        while at + 2 <= size and (end := at + 2 + (data[at] << 8 | data[at + 1])) <= size:
            yield data[at + 2 : end]
            at, empty = end, False
    if empty or at < len(data):
        raise EOFError


class Tail(NamedTuple):
    """Where the last entry stands, so that it can be found without walking the log."""

    first: int
    offset: int


class Walk:
    """Reads entries from seq `size` on. Each segment starts where the last ends: no listing."""

    def __init__(self, store: Store, size: int = 0) -> None:
        self._store = store
        self.size = size
        self.firsts: list[int] = []
        self.tail: Tail | None = None

    def __iter__(self) -> Iterator[bytes]:
        while (chunks := self._store.stream(segment_name(self.size))) is not None:
            first, length, last = self.size, 0, 0
            self.firsts.append(first)
            try:
                for raw in unframe(chunks):
                    last = length
                    length += len(raw) + 2
                    self.size += 1
                    yield raw
            except EOFError:
                doubt_damage(self._store, segment_name(first))
                detail = f"{segment_name(first)} is cut short at entry {self.size}"
                raise refuse("truncated", detail, self.size) from None
            self.tail = Tail(first, last)

    def again(self) -> "Walk":
        """Another walk, from where this one stands. That must be the start of a segment."""
        return Walk(self._store, self.size)

    def file_of(self, seq: int) -> str:
        return segment_name(max(first for first in self.firsts if first <= seq))
