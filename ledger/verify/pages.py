"""The state that replaying a chain builds, as named pages.

A page is a bytearray, or plain data that may hold `stored` dataclasses. Keeping all state in pages
gives three things at once: a batch can be rolled back, a million outcomes stay compact, and a
writer can load from its index only the few pages that one append touches.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from struct import Struct, iter_unpack
from typing import Any, Generic, TypeVar

import msgpack

T = TypeVar("T")

_RAW, _DATA = b"r", b"d"
_COLUMN_PAGE = 1024
_SPAN = Struct("<II")  # where some bytes start and end in their page
_STORED_CLASSES: dict[str, type] = {}


def stored(cls: type[T]) -> type[T]:
    """Marks a dataclass that pages may hold."""
    _STORED_CLASSES[cls.__name__] = cls
    return cls


def _pack(data: object) -> bytes:
    return bytes(msgpack.packb(data, default=_pack_dataclass))


def _pack_dataclass(instance: object) -> object:
    return msgpack.ExtType(0, _pack([type(instance).__name__, vars(instance)]))


def _unpack(data: bytes) -> Any:
    return msgpack.unpackb(data, ext_hook=_unpack_dataclass, strict_map_key=False)


def _unpack_dataclass(_: int, data: bytes) -> object:
    name, fields = _unpack(data)
    return _STORED_CLASSES[name](**fields)


def dump_page(page: Any) -> bytes:
    return _RAW + page if type(page) is bytearray else _DATA + _pack(page)


def load_page(data: bytes) -> Any:
    return bytearray(data[1:]) if data[:1] == _RAW else _unpack(data[1:])


class Pages:
    def __init__(self, fetch: Callable[[str], bytes | None] = lambda name: None) -> None:
        self._fetch = fetch
        self._loaded: dict[str, Any] = {}
        self._journals: list[dict[str, bytes | None]] = []
        self._editable: dict[str, Any] = {}  # already journalled and marked as changed
        self._changed: set[str] = set()
        self.memo: dict[Any, Any] = {}  # for views of pages; emptied by a rollback

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What `compute` gives. It is asked only once for a key, until the next rollback."""
        value: T | None = self.memo.get(key)
        if value is None:
            value = self.memo[key] = compute()
        return value

    def get(self, name: str) -> Any:
        """The page, or None. It must not be changed."""
        page = self._loaded.get(name)
        if page is None and (data := self._fetch(name)) is not None:
            page = self._loaded[name] = load_page(data)
        return page

    def edit(self, name: str, new: Callable[[], Any] = dict) -> Any:
        """The page, to be changed in place; `new()` if there is none yet."""
        page = self._editable.get(name)
        if page is None:
            page = self.get(name)
            self.put(name, new() if page is None else page)
            page = self._editable[name]
        return page

    def put(self, name: str, page: Any) -> None:
        for journal in self._journals:
            if name not in journal:
                before = self.get(name)
                journal[name] = None if before is None else dump_page(before)
        self._loaded[name] = self._editable[name] = page
        self._changed.add(name)

    @contextmanager
    def atomically(self) -> Iterator[None]:
        """Undo every change made inside if an exception leaves."""
        self._editable.clear()
        self._journals.append({})
        try:
            yield
        except BaseException:
            for name, before in self._journals[-1].items():
                if before is None:
                    self._loaded.pop(name, None)
                    self._changed.discard(name)
                else:
                    self._loaded[name] = load_page(before)
            self._editable.clear()
            self.memo.clear()
            raise
        finally:
            self._journals.pop()

    def changes(self) -> Iterator[tuple[str, bytes]]:
        """The pages changed since `mark_saved`."""
        return ((name, dump_page(self._loaded[name])) for name in self._changed)

    def mark_saved(self) -> None:
        self._changed.clear()
        self._editable.clear()


class Page(Generic[T]):
    """One page, with the type of what it holds. Until it is written, it holds `empty()`."""

    def __init__(self, pages: Pages, name: str, empty: Callable[[], T]) -> None:
        self._pages, self._name, self._empty = pages, name, empty

    def read(self) -> T:
        """What it holds, which must not be changed."""
        content: T | None = self._pages.get(self._name)
        return self._empty() if content is None else content

    def edit(self) -> T:
        """What it holds, to be changed in place."""
        content: T = self._pages.edit(self._name, self._empty)
        return content

    def write(self, content: T) -> None:
        self._pages.put(self._name, content)


class _Names(dict[int, str]):
    """The names of numbered pages, each built and hashed once."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix

    def __missing__(self, number: int) -> str:
        name = self[number] = f"{self._prefix}/{number}"
        return name


class Column:
    """Records of one width by position. One that was never set is all zeros."""

    def __init__(self, pages: Pages, name: str, width: int) -> None:
        self._pages, self._width = pages, width
        self._blank = bytes(width)
        self._names = _Names(name)

    def get(self, position: int) -> bytes | bytearray:
        page = self._pages.get(self._names[position // _COLUMN_PAGE])
        start = position % _COLUMN_PAGE * self._width
        return page[start : start + self._width] if page and start < len(page) else self._blank

    def set(self, position: int, records: bytes) -> None:
        """One record, or several back to back."""
        page = self._pages.edit(self._names[position // _COLUMN_PAGE], bytearray)
        start = position % _COLUMN_PAGE * self._width
        end = start + len(records)
        if end <= len(page):
            page[start:end] = records
            return
        if len(page) < start:
            page += bytes(start - len(page))
        room = _COLUMN_PAGE * self._width - start
        page[start:end] = records[:room]
        if len(records) > room:
            self.set(position + room // self._width, records[room:])

    def first(self, count: int) -> Iterator[bytes]:
        """The records from position 0 on, all of which were set."""
        pages = (self._pages.get(self._names[at]) for at in range(-(-count // _COLUMN_PAGE)))
        records = chain.from_iterable(iter_unpack(f"{self._width}s", page) for page in pages)
        return islice(chain.from_iterable(records), count)

    def between(self, start: int, end: int) -> bytearray | None:
        """The records from `start` up to `end`. None if none of their pages was ever written."""
        found, width = None, self._width
        for number in range(start // _COLUMN_PAGE, (end - 1) // _COLUMN_PAGE + 1):
            if page := self._pages.get(self._names[number]):
                found = found or bytearray((end - start) * width)
                at = (number * _COLUMN_PAGE - start) * width
                piece = page[max(-at, 0) : len(found) - at]
                found[max(at, 0) : max(at, 0) + len(piece)] = piece
        return found


class BytesColumn:
    """Bytes of any length by position. Those that were never set are empty."""

    def __init__(self, pages: Pages, name: str) -> None:
        self._pages, self._names = pages, _Names(f"{name}/bytes")
        self._spans = Column(pages, f"{name}/spans", _SPAN.size)

    def get(self, position: int) -> bytes:
        start, end = _SPAN.unpack(self._spans.get(position))
        if start == end:
            return b""
        return bytes(self._pages.get(self._names[position // _COLUMN_PAGE])[start:end])

    def has_any(self, count: int) -> bool:
        """Whether any of the first `count` is not empty."""
        return any(self._pages.get(self._names[at]) for at in range(-(-count // _COLUMN_PAGE)))

    def set(self, position: int, data: bytes) -> None:
        page = self._pages.edit(self._names[position // _COLUMN_PAGE], bytearray)
        self._spans.set(position, _SPAN.pack(len(page), len(page) + len(data)))
        page += data


class HashTable:
    """Values of one width under keys that are hashes. A key may have several values."""

    MAX_BUCKETS = 4096

    def __init__(
        self, pages: Pages, name: str, key_width: int, value_width: int, buckets: int = MAX_BUCKETS
    ) -> None:
        self._pages, self._names, self._buckets = pages, _Names(name), buckets
        self._key_width, self._width = key_width, key_width + value_width

    def _bucket(self, key: bytes) -> str:
        return self._names[(key[0] << 8 | key[1]) % self._buckets]

    def each(self, key: bytes, value_start: bytes = b"") -> Iterator[bytearray]:
        """The values under `key` that begin with `value_start`, oldest first."""
        page, wanted = self._pages.get(self._bucket(key)), key + value_start
        at = page.find(wanted) if page else -1
        while at >= 0:
            if at % self._width == 0:
                yield page[at + self._key_width : at + self._width]
            at = page.find(wanted, at + 1)

    def find(self, key: bytes, most: int | None = None) -> list[bytearray]:
        """The values under `key`, oldest first, up to `most` of them."""
        return list(islice(self.each(key), most))

    def add(self, key: bytes, value: bytes) -> None:
        self._pages.edit(self._bucket(key), bytearray).extend(key + value)

    def add_all(self, records: Iterable[bytes]) -> set[bytes]:
        """Add records, each a key and its value. Gives their keys that now have several."""
        added, buckets = defaultdict[int, bytearray](bytearray), self._buckets
        repeated: set[bytes] = set()
        for record in records:
            added[(record[0] << 8 | record[1]) % buckets].extend(record)
        layout = f"{self._key_width}s{self._width - self._key_width}x"
        while added:
            bucket, new = added.popitem()
            page, keys = self._pages.edit(self._names[bucket], bytearray), iter_unpack(layout, new)
            page += new
            if len(distinct := set(keys)) * self._width < len(page):
                again = (key for (key,) in distinct if page.count(key) > 1)
                repeated.update(key for key in again if len(self.find(key, most=2)) > 1)
        return repeated

    def items(self) -> Iterator[tuple[bytes, bytes]]:
        for bucket in range(self._buckets):
            page = bytes(self._pages.get(self._names[bucket]) or b"")
            for at in range(0, len(page), self._width):
                yield page[at : at + self._key_width], page[at + self._key_width : at + self._width]
