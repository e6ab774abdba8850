"""Item sets: which ids a cohort has, and which other sets hold the same items.

Cohorts that freeze the same list share one set, so a thousand runs of a benchmark cost one.
"""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from blake3 import blake3

from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.answers import FINGERPRINT_BYTES
from idkmesh_ledger.ledger.format.encoding import pack
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.pages import Column, HashTable, Page, Pages, stored

MAX_ITEMS = 20_000_000
MAX_GROUPS = 10_001
_HIDDEN = bytes(FINGERPRINT_BYTES)  # the identity of a sealed item
_PLACE = struct.Struct("<II")  # item set, position
_SET_NUMBER = struct.Struct("<I")  # the start of a place
_IDS_A_BUCKET = 64
_POSITIONS_REMEMBERED = 2**17  # since every arm asks for the same ids


class Item(NamedTuple):
    """One thing that a cohort asks of every arm."""

    id: str  # with its "group/" prefix, if it has a group
    group: str
    row: dict[str, Any] | None  # less its id field; {} for a bare id; None while sealed


class IdentifiedItem(NamedTuple):
    id: str
    group: str
    identity: bytes


@stored
@dataclass
class ItemSetState:
    source: str  # the digest of its records
    buckets: int  # how many its hash table of ids has
    count: int = 0
    groups: dict[str, int] = field(default_factory=dict)  # the size of each, in order
    is_sealed: bool = False  # only the ids are known
    is_bare: bool = False  # its items are nothing but ids
    overlaps: list[int] = field(default_factory=list)  # the other sets that share an item with it
    cohorts: list[str] = field(default_factory=list)  # those that were frozen on it
    key_open_at: int | None = None  # the seq of the first cohort entry that gave it an open key


def _hash(content: bytes) -> bytes:
    return blake3(content).digest(FINGERPRINT_BYTES)


def identity_of(item: Item) -> bytes:
    """What makes two items the same: a hash of the row without its id, or of a bare id."""
    if item.row is None:
        return _HIDDEN
    own_id = item.id.removeprefix(f"{item.group}/") if item.group else item.id
    return _hash(pack(item.row or own_id))


class ItemSet:
    """A list of items. An item's *position* is its index in that list."""

    def __init__(self, pages: Pages, number: int) -> None:
        self._pages, self.number, self._name = pages, number, f"items/{number}"
        buckets = self.state.buckets
        self._positions = HashTable(pages, f"ids/{number}", FINGERPRINT_BYTES, 4, buckets)
        self._identities = Column(pages, f"identities/{number}", FINGERPRINT_BYTES)
        self._places = HashTable(pages, "places", FINGERPRINT_BYTES, _PLACE.size)

    @property
    def state(self) -> ItemSetState:
        """What is known of the set as a whole. Change it only through `edit`."""
        state: ItemSetState = self._pages.get(self._name)
        return state

    def edit(self) -> ItemSetState:
        """The state, to be changed in place."""
        state: ItemSetState = self._pages.edit(self._name)
        return state

    @property
    def count(self) -> int:
        """How many items it has."""
        return self.state.count

    @property
    def column_types(self) -> Page[dict[str, str] | None]:
        """Whether each column holds numbers or text. None until a criterion needs to know."""
        return Page(self._pages, f"column-types/{self.number}", lambda: None)

    def position(self, item_id: str) -> int | None:
        """The position of the item with this id, if there is one."""
        found: dict[tuple[int, str], int | None] = self._pages.memo.setdefault("positions", {})
        name = self.number, item_id
        if name not in found:
            if len(found) == _POSITIONS_REMEMBERED:
                found.clear()
            found[name] = self._position(_hash(item_id.encode()))
        return found[name]

    def _position(self, id_hash: bytes) -> int | None:
        found = self._positions.find(id_hash)
        return int.from_bytes(found[0]) if found else None

    def same_ids(self, other: "ItemSet") -> Iterator[tuple[int, int | None]]:
        """For each item here: its position, and that of its id in `other`."""
        for id_hash, position in self._positions.items():
            yield int.from_bytes(position), other._position(id_hash)

    def identity(self, position: int) -> bytes:
        """The identity of the item at this position."""
        return bytes(self._identities.get(position))

    def identities(self) -> Iterator[bytes]:
        """The identity of each item, in order."""
        return self._identities.first(self.count)

    def places(self, identity: bytes) -> Iterator[tuple[int, int]]:
        """The set and position of every item with this identity, in the whole ledger."""
        return map(_PLACE.unpack, self._places.each(identity))

    def positions_with(self, identity: bytes) -> list[int]:
        """The positions in this set of the items with this identity."""
        places = self._places.each(identity, value_start=_SET_NUMBER.pack(self.number))
        return [_PLACE.unpack(place)[1] for place in places]

    def related(self) -> list["ItemSet"]:
        """This set, and those that share an item with it."""
        return [self, *(_view(self._pages, other) for other in self.state.overlaps)]

    def note_open_key(self, seq: int) -> None:
        """Note that the entry `seq` gave these items' answers in the open."""
        state = self.edit()
        state.key_open_at = min(state.key_open_at or seq, seq)

    def _fill(self, items: Iterable[IdentifiedItem]) -> None:
        state = self.edit()
        repeated = self._positions.add_all(self._enter(state, item) for item in items)
        if not state.count:
            raise refuse("malformed", "a cohort needs at least one item")
        if repeated:
            first, again = min(self._positions.find(id_hash, most=2) for id_hash in repeated)
            numbers = f"{int.from_bytes(first) + 1} and {int.from_bytes(again) + 1}"
            raise refuse("malformed", f"an id is listed twice, as items {numbers}")
        self._note_overlaps(state)

    def _enter(self, state: ItemSetState, item: IdentifiedItem) -> bytes:
        """Keep the next item's group and identity. Gives its record for the table of ids."""
        position = state.count
        if position == MAX_ITEMS:
            raise refuse("malformed", f"item {item.id!r} is one too many")
        if item.group != next(reversed(state.groups), None):
            if item.group in state.groups or len(state.groups) == MAX_GROUPS:
                raise refuse("malformed", f"group {item.group!r} is split, or is one too many")
            state.groups[item.group] = 0
        state.groups[item.group] += 1
        state.count += 1
        if item.identity == _HIDDEN:
            state.is_sealed = True
        self._identities.set(position, item.identity)
        return _hash(item.id.encode()) + position.to_bytes(4)

    def _note_overlaps(self, state: ItemSetState) -> None:
        shared = self._places.add_all(
            identity + _PLACE.pack(self.number, position)
            for position, identity in enumerate(self.identities())
            if identity != _HIDDEN
        )
        overlaps: dict[int, None] = {}  # claims list other cohorts in the order that this gives
        for identity in self.identities() if shared else ():
            if identity in shared:
                shared.remove(identity)
                others = {number for number, _ in self.places(identity) if number != self.number}
                overlaps.update(dict.fromkeys(others - {self.number}))
            if len(overlaps) == self.number:  # that is every earlier set
                break
        state.overlaps += overlaps
        for number in overlaps:
            _view(self._pages, number).edit().overlaps.append(self.number)


def _view(pages: Pages, number: int) -> ItemSet:
    """The view of a complete item set. It is cached, since each overlapping set asks for it."""
    return pages.remembered(("items", number), lambda: ItemSet(pages, number))


def item_set_numbers(chain: Chain) -> Page[dict[str, int]]:
    """The number of every item set in the ledger, by the digest of its records."""
    return Page(chain.pages, "item-sets", dict)


def add_item_set(chain: Chain, source: str, size: int, items: Iterable[IdentifiedItem]) -> ItemSet:
    """The set that `source` names. `items`, about `size` of them, are read only if it is new."""
    numbers = item_set_numbers(chain)
    if source in numbers.read():
        return ItemSet(chain.pages, numbers.read()[source])
    number = len(numbers.read())
    numbers.edit()[source] = number
    buckets = min(HashTable.MAX_BUCKETS, size // _IDS_A_BUCKET + 1)
    chain.pages.put(f"items/{number}", ItemSetState(source, buckets))
    item_set = ItemSet(chain.pages, number)
    item_set._fill(items)
    chain.allowance.spend(charges.NEW_ITEM * item_set.count)
    return item_set


def listed_items(chain: Chain, digest: str) -> Iterator[Item]:
    """The items in a table's records: a count, then `[id, group, row]` for each."""
    for record in islice(chain.holdings.records(digest), 1, None):
        match record:
            case [str(item_id), str(group), dict() | None as row] if item_id:
                yield Item(item_id, group, row)
            case _:
                raise refuse("malformed", f"items manifest {digest} has a malformed record")


def table_items(chain: Chain, digest: str) -> ItemSet:
    """The set that a table's records list. They are read and checked only once in a ledger."""
    known = item_set_numbers(chain).read()
    if digest in known:
        return ItemSet(chain.pages, known[digest])
    chain.holdings.check(digest)
    count = next(chain.holdings.records(digest), None)
    size = max(count, 0) if type(count) is int else 0
    identified = (
        IdentifiedItem(item.id, item.group, identity_of(item))
        for item in listed_items(chain, digest)
    )
    item_set = add_item_set(chain, digest, size, identified)
    if item_set.count != size:
        raise refuse("malformed", f"items manifest {digest} does not start with its count")
    item_set.edit().is_bare = all(item.row == {} for item in listed_items(chain, digest))
    return item_set
