"""Item sets: which ids a cohort has, and which other sets hold the same items.

Cohorts that freeze the same list share one set, so a thousand runs of a benchmark cost one.
"""

import struct
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple, TypedDict

from blake3 import blake3

from idkmesh_ledger.core.state.answers import FINGERPRINT_BYTES, answer_fingerprint
from idkmesh_ledger.ledger.format.encoding import pack
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.pages import Column, HashTable, Pages

MAX_ITEMS = 20_000_000
MAX_GROUPS = 10_001
_REMEMBERED_IDS = 2**16
_WIDTH = FINGERPRINT_BYTES
_SHAPES = {(str, str, dict), (str, str, type(None))}
_PLACE = struct.Struct("<II")  # item set, position


class Item(NamedTuple):
    """One thing that a cohort asks of every arm."""

    id: str  # with its "group/" prefix, if it has a group
    group: str
    row: dict[str, Any] | None  # less its id field; {} for a bare id; None while sealed


class Record(TypedDict):
    source: str
    count: int
    groups: list[list[Any]]  # name and size, in order
    buckets: int
    sealed: bool  # only the ids are known
    bare: bool  # its items are nothing but ids
    overlaps: list[int]  # the other sets that share an item with it
    cohorts: list[str]  # those frozen on it
    key_open: int | None  # the seq of the first cohort entry that gave it an open key


def identity(item: str, group: str, row: dict[str, Any]) -> bytes:
    """What makes two items the same: the row without its id, or the id if that is all."""
    content = row or (item.removeprefix(f"{group}/") if group else item)
    return blake3(pack(content)).digest(_WIDTH)


def _id_key(item: str) -> bytes:
    return blake3(item.encode()).digest(_WIDTH)


class ItemSet:
    def __init__(self, pages: Pages, number: int) -> None:
        self._pages, self.number = pages, number
        self.record: Record = pages.get(f"items/{number}")
        self.count = self.record["count"]
        self._positions = HashTable(pages, f"ids/{number}", _WIDTH, 4, self.record["buckets"])
        self._identities = Column(pages, f"identities/{number}", _WIDTH)
        self._places = HashTable(pages, "places", _WIDTH, _PLACE.size)
        # Every arm asks for the same items. One table serves all sets, so that it stays bounded.
        self._found: dict[tuple[int, str], int | None] = pages.memo.setdefault("positions", {})

    def position(self, item: str) -> int | None:
        if (position := self._found.get(key := (self.number, item))) is None:
            if len(self._found) >= _REMEMBERED_IDS:
                self._found.clear()
            position = self._found[key] = self._position(_id_key(item))
        return position

    def _position(self, key: bytes) -> int | None:
        found = self._positions.find(key)
        return int.from_bytes(found[0]) if found else None

    def same_ids(self, other: "ItemSet") -> Iterator[tuple[int, int | None]]:
        """For each item here: its position, and that of its id in `other`."""
        for key, position in self._positions.items():
            yield int.from_bytes(position), other._position(key)

    def identity(self, position: int) -> bytes:
        return bytes(self._identities.get(position))

    def places(self, item_identity: bytes) -> list[tuple[int, int]]:
        """The set and position of every item with this identity, in the whole ledger."""
        return [_PLACE.unpack(place) for place in self._places.find(item_identity)]

    def related(self) -> list["ItemSet"]:
        """This set, and those that share an item with it."""
        return [self, *(ItemSet(self._pages, other) for other in self.record["overlaps"])]

    def edit(self) -> Record:
        record: Record = self._pages.edit(f"items/{self.number}")
        return record

    def _fill(self, items: Iterable[tuple[str, str, bytes | None]]) -> None:
        record, shared = self.edit(), dict[int, None]()
        record["count"] = self.count = self._identities.fill(self._enter(items, record, shared))
        if not self.count:
            raise refuse("malformed", "a cohort needs at least one item")
        record["overlaps"] += shared
        for number in shared:
            ItemSet(self._pages, number).edit()["overlaps"].append(self.number)

    def _enter(
        self,
        items: Iterable[tuple[str, str, bytes | None]],
        record: Record,
        shared: dict[int, None],
    ) -> Iterator[bytes]:
        """Index each item, and give its identity."""
        groups, add_id, add_place = record["groups"], self._positions.add, self._places.add
        for position, (item, group, item_identity) in enumerate(items):
            if add_id(_id_key(item), position.to_bytes(4)) or position >= MAX_ITEMS:
                raise refuse("malformed", f"item {item!r} is listed twice, or is one too many")
            if not groups or groups[-1][0] != group:
                if any(name == group for name, _ in groups) or len(groups) >= MAX_GROUPS:
                    raise refuse("malformed", f"group {group!r} is split, or is one too many")
                groups.append([group, 0])
            groups[-1][1] += 1
            if item_identity is None:
                record["sealed"] = True
            elif places := add_place(item_identity, _PLACE.pack(self.number, position)):
                others = {_PLACE.unpack(place)[0] for place in places} - {self.number}
                shared.update(dict.fromkeys(others))
            yield item_identity or bytes(_WIDTH)


def add_item_set(
    pages: Pages, source: str, size: int, items: Iterable[tuple[str, str, bytes | None]]
) -> ItemSet:
    """The set that `source` names. `items` is read only if it is new."""
    known = pages.get("item-sets") or {}
    if source in known:
        return ItemSet(pages, known[source])
    number = len(known)
    pages.edit("item-sets")[source] = number
    buckets = min(HashTable.MAX_BUCKETS, size // 64 + 1)
    record = Record(
        source=source,
        count=0,
        groups=[],
        buckets=buckets,
        sealed=False,
        bare=False,
        overlaps=[],
        cohorts=[],
        key_open=None,
    )
    pages.put(f"items/{number}", record)
    item_set = ItemSet(pages, number)
    item_set._fill(items)
    return item_set


def listed_items(chain: Chain, digest: str) -> Iterator[tuple[str, str, dict[str, Any] | None]]:
    """An items manifest: its count, then `[id, group, row]` for each; a sealed row is nil."""
    records = chain.holdings.records(digest)
    next(records, None)
    for record in records:
        if type(record) is not list or tuple(map(type, record)) not in _SHAPES or not record[0]:
            raise refuse("malformed", f"items manifest {digest} has a malformed record")
        yield record[0], record[1], record[2]


def table_items(chain: Chain, digest: str) -> ItemSet:
    if (number := (chain.pages.get("item-sets") or {}).get(digest)) is not None:
        return ItemSet(chain.pages, number)
    chain.holdings.check(digest)
    count = next(chain.holdings.records(digest), None)
    items = (
        (item, group, None if row is None else identity(item, group, row))
        for item, group, row in listed_items(chain, digest)
    )
    item_set = add_item_set(chain.pages, digest, max(count, 0) if type(count) is int else 0, items)
    if type(count) is not int or item_set.count != count:
        raise refuse("malformed", f"items manifest {digest} does not start with its count")
    item_set.edit()["bare"] = all(row == {} for _, _, row in listed_items(chain, digest))
    return item_set


def key_column(pages: Pages, digest: str) -> Column:
    return Column(pages, f"key/{digest}", _WIDTH)


def first_answers(chain: Chain, digest: str) -> Iterator[Any]:
    """Of an item with several accepted answers, a criterion reads the first."""
    return (each[0] if type(each) is list else each for each in chain.holdings.records(digest))


def _key_record(answer: object) -> bytes:
    if type(answer) is not str:
        raise refuse("malformed", "an answer in its key manifest is not text")
    return answer_fingerprint(answer)


def add_key(chain: Chain, digest: str, count: int) -> None:
    """A key manifest: one answer for each item, as text, in the items' order."""
    if (known := chain.pages.get(f"key/{digest}")) is None:
        chain.holdings.check(digest)
        answers = islice(chain.holdings.records(digest), count + 1)
        known = [key_column(chain.pages, digest).fill(map(_key_record, answers))]
        chain.pages.put(f"key/{digest}", known)
    if known[0] != count:
        raise refuse("malformed", f"key manifest {digest} does not have one answer an item")
