"""Item sets: which ids a cohort has, and which other sets hold the same items.

Cohorts that freeze the same list share one set, so a thousand runs of a benchmark cost one.
"""

import itertools
import struct
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple, TypedDict

import msgpack
from blake3 import blake3

from idkmesh_ledger.core.state.answers import FINGERPRINT_BYTES, answer_fingerprint
from idkmesh_ledger.ledger.format.encoding import pack, pack_each
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.pages import Column, HashTable, Pages

MAX_ITEMS = 20_000_000
MAX_GROUPS = 10_001
_REMEMBERED_IDS = 2**16
_SHORT_STRETCH = 256
_WIDTH = FINGERPRINT_BYTES
_HIDDEN = bytes(_WIDTH)  # the identity of a sealed item
_flat = itertools.chain.from_iterable
_PLACE = struct.Struct("<II")  # item set, position

Run = tuple[Sequence[str], Sequence[str], Sequence[Any]]  # ids, groups, and rows or identities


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


def _digests(contents: Iterable[bytes]) -> list[bytes]:
    hasher, found = blake3(), []  # a new one for each would take twice as long
    for content in contents:
        hasher.update(content)
        found.append(hasher.digest(_WIDTH))
        hasher.reset()
    return found


def _identified(ids: Sequence[str], groups: Sequence[str], rows: Sequence[Any]) -> Run:
    """What makes two items the same: the row without its id, or the id if that is all."""
    contents = [
        row or (item.removeprefix(f"{group}/") if group else item)
        for item, group, row in zip(ids, groups, rows, strict=True)
    ]
    known = zip(_digests(pack_each(contents)), rows, strict=True)
    return ids, groups, [_HIDDEN if row is None else each for each, row in known]


def identity(item: str, group: str, row: dict[str, Any]) -> bytes:
    return bytes(_identified([item], [group], [row])[2][0])


class _Positions(dict[str, int | None]):
    """Those of the ids that were last asked for. Every arm asks for the same ones."""

    def __init__(self, items: "ItemSet") -> None:
        self.items_of = items

    def __missing__(self, item: str) -> int | None:
        if len(self) >= _REMEMBERED_IDS:
            self.clear()
        position = self[item] = self.items_of._position(*_digests([item.encode()]))
        # Results mostly come in the items' order, so the first id of a run brings in the rest.
        if position is not None and (run := self.items_of._run(position)):
            self.update(zip(run, itertools.count(position)))
        return position


class ItemSet:
    def __init__(self, pages: Pages, number: int) -> None:
        self._pages, self.number = pages, number
        self.record: Record = pages.get(f"items/{number}")
        self.count = self.record["count"]
        self._positions = HashTable(pages, f"ids/{number}", _WIDTH, 4, self.record["buckets"])
        self._identities = Column(pages, f"identities/{number}", _WIDTH)
        self._places = HashTable(pages, "places", _WIDTH, _PLACE.size)

    @property
    def positions(self) -> Mapping[str, int | None]:
        """By id; None for an unknown one. Only one set's are remembered, which bounds them."""
        known: _Positions | None = self._pages.memo.get("positions")
        if known is None or known.items_of.number != self.number:
            known = self._pages.memo["positions"] = _Positions(self)
        return known

    def position(self, item: str) -> int | None:
        return self.positions[item]

    def positions_of(self, ids: Sequence[str]) -> Iterable[int | None]:
        """Ids that are a stretch of the items are compared with it, which beats looking them up."""
        known = self.positions
        if len(ids) > _SHORT_STRETCH and (first := known[ids[0]]) is not None:
            stretch = range(first, first + len(ids))
            if known[ids[-1]] == stretch[-1] and self._ids(stretch) == list(ids):
                return stretch
        return map(known.__getitem__, ids)

    def _run(self, first: int) -> list[str]:
        page = self._pages.get(f"id-run/{self.number}/{first}")
        return msgpack.unpackb(page) if page else []

    def _ids(self, stretch: range) -> list[str]:
        firsts = self._pages.get(f"id-runs/{self.number}")
        start, ids = firsts[bisect(firsts, stretch.start) - 1], list[str]()
        while start + len(ids) < stretch.stop:
            ids += self._run(start + len(ids))
        return ids[stretch.start - start : stretch.stop - start]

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

    def _fill(self, runs: Iterable[Run]) -> None:
        record = self.edit()
        repeated = self._positions.add_all(_flat(self._enter(record, *run) for run in runs))
        record["count"] = self.count
        if not self.count:
            raise refuse("malformed", "a cohort needs at least one item")
        if repeated:
            first, again = min(self._positions.find(key)[:2] for key in repeated)
            first_at, again_at = int.from_bytes(first) + 1, int.from_bytes(again) + 1
            raise refuse("malformed", f"an id is listed twice, as items {first_at} and {again_at}")
        self._note_overlaps(record)

    def _enter(
        self, record: Record, ids: Sequence[str], groups: Sequence[str], identities: Sequence[Any]
    ) -> list[bytes]:
        """Keep the next items' groups and identities. Gives their records for the table of ids."""
        first, self.count = self.count, self.count + len(ids)
        if self.count > MAX_ITEMS:
            raise refuse("malformed", f"item {ids[MAX_ITEMS - first]!r} is one too many")
        listed = record["groups"]
        for group, members in itertools.groupby(groups):
            if not listed or listed[-1][0] != group:
                if group in map(itemgetter(0), listed) or len(listed) >= MAX_GROUPS:
                    raise refuse("malformed", f"group {group!r} is split, or is one too many")
                listed.append([group, 0])
            listed[-1][1] += len(list(members))
        record["sealed"] = record["sealed"] or _HIDDEN in identities
        self._identities.set(first, b"".join(identities))
        self._pages.edit(f"id-runs/{self.number}", list).append(first)
        self._pages.put(f"id-run/{self.number}/{first}", bytearray(pack(ids)))
        keys = _digests(map(str.encode, ids))
        return [key + at.to_bytes(4) for at, key in enumerate(keys, first)]

    def _note_overlaps(self, record: Record) -> None:
        number, place, shared = self.number, _PLACE.pack, dict[int, None]()
        identities = enumerate(self._identities.first(self.count))
        repeated = self._places.add_all(
            each + place(number, at) for at, each in identities if each != _HIDDEN
        )
        for each in (
            filter(repeated.__contains__, self._identities.first(self.count)) if repeated else ()
        ):
            repeated.remove(each)
            others = {other for other, _ in self.places(each) if other != number}
            shared.update(dict.fromkeys(others - {number}))  # claims list them in this very order
        record["overlaps"] += shared
        for other in shared:
            ItemSet(self._pages, other).edit()["overlaps"].append(number)


def add_item_set(pages: Pages, source: str, size: int, runs: Iterable[Run]) -> ItemSet:
    """The set that `source` names. `runs`, which give identities, are read only if it is new."""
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
    item_set._fill(runs)
    return item_set


def _listed_runs(chain: Chain, digest: str) -> Iterator[Run]:
    """An items manifest: its count, then `[id, group, row]` for each; a sealed row is nil."""
    runs = chain.holdings.runs(digest)
    for run in filter(None, itertools.chain([next(runs, [])[1:]], runs)):
        if set(map(type, run)) == {list} and set(map(len, run)) == {3}:
            ids, groups, rows = zip(*run, strict=True)
            is_text = {*map(type, ids), *map(type, groups)} == {str}
            if is_text and all(ids) and set(map(type, rows)) <= {dict, type(None)}:
                yield ids, groups, rows
                continue
        raise refuse("malformed", f"items manifest {digest} has a malformed record")


def listed_items(chain: Chain, digest: str) -> Iterator[tuple[str, str, dict[str, Any] | None]]:
    return _flat(itertools.starmap(zip, _listed_runs(chain, digest)))


def table_items(chain: Chain, digest: str) -> ItemSet:
    if (number := (chain.pages.get("item-sets") or {}).get(digest)) is not None:
        return ItemSet(chain.pages, number)
    chain.holdings.check(digest)
    count = next(chain.holdings.records(digest), None)
    runs = itertools.starmap(_identified, _listed_runs(chain, digest))
    item_set = add_item_set(chain.pages, digest, max(count, 0) if type(count) is int else 0, runs)
    if type(count) is not int or item_set.count != count:
        raise refuse("malformed", f"items manifest {digest} does not start with its count")
    item_set.edit()["bare"] = all(row == {} for _, _, row in listed_items(chain, digest))
    return item_set


def key_column(pages: Pages, digest: str) -> Column:
    return Column(pages, f"key/{digest}", _WIDTH)


def first_answers(chain: Chain, digest: str) -> Iterator[Any]:
    """Of an item with several accepted answers, a criterion reads the first."""
    return (each[0] if type(each) is list else each for each in chain.holdings.records(digest))


def _key_records(answers: list[Any]) -> bytes:
    if set(map(type, answers)) != {str}:
        raise refuse("malformed", "an answer in its key manifest is not text")
    known = {answer: answer_fingerprint(answer) for answer in set(answers)}
    return b"".join(map(known.__getitem__, answers))


def add_key(chain: Chain, digest: str, count: int) -> None:
    """A key manifest: one answer for each item, as text, in the items' order."""
    if (known := chain.pages.get(f"key/{digest}")) is None:
        chain.holdings.check(digest)
        column, known = key_column(chain.pages, digest), [0]
        for answers in chain.holdings.runs(digest):
            column.set(known[0], _key_records(answers))
            known[0] += len(answers)
            if known[0] > count:
                break
        chain.pages.put(f"key/{digest}", known)
    if known[0] != count:
        raise refuse("malformed", f"key manifest {digest} does not have one answer an item")
