"""A chunk holds some of a pack's rows: `[items, arms, repeats, tries, indexes, payloads]`.

The first five lists have a member for each row. A row's index says which payload is its own, so
that a payload which several rows have is stored once.
"""

from collections.abc import Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from idkmesh_ledger.core.model.bodies import Payload
from idkmesh_ledger.core.model.outcome import SlotAndTry
from idkmesh_ledger.ledger.format.compression import decompress
from idkmesh_ledger.ledger.format.encoding import (
    each_decoded,
    list_of_packed,
    pack,
    pack_each,
    unpack,
    unpack_again,
)
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.shapes import require_shape

MAX_CHUNK_BYTES = 2**20  # also of its rows' payloads, counted once for each row
MAX_PAYLOAD_BYTES = 65_000  # about what an entry holds
_MEMBER_TYPES = [{str}, {str}, {int}, {int}, {int}, {dict}]

Said = TypeVar("Said")


class Row(NamedTuple):
    item: str
    arm: str
    repeat: int
    attempt: int
    payload: Payload


class Chunk(NamedTuple, Generic[Said]):
    """A decoded chunk: five lists with a member for each row, and the distinct payloads."""

    items: list[str]
    arms: list[str]
    repeats: list[int]
    tries: list[int]
    indexes: list[int]
    payloads: list[Said]

    def rows(self) -> Iterator[tuple[str, str, int, int, Said]]:
        """Each row's item, arm, repeat, try and payload."""
        payloads = map(self.payloads.__getitem__, self.indexes)
        return zip(self.items, self.arms, self.repeats, self.tries, payloads, strict=True)


def read_chunk(digest: str, stored: bytes, is_compressed: bool, rules: int) -> Chunk[Payload]:
    """The chunk in this object. Refuses one that is outside the format or the limits."""
    try:
        return _checked(decompress(stored) if is_compressed else stored, rules)
    except ValueError as error:
        raise refuse("malformed", f"chunk {digest}: {error}") from None


def read_chunk_again(stored: bytes, is_compressed: bool) -> Chunk[Payload]:
    """Decode a chunk without checking it, for an object that has passed `read_chunk`."""
    return Chunk(*unpack_again(decompress(stored) if is_compressed else stored))


def _checked(data: bytes, rules: int) -> Chunk[Payload]:
    if len(data) > MAX_CHUNK_BYTES:
        raise ValueError(f"it is over {MAX_CHUNK_BYTES:,} bytes long")
    lists = unpack(data)
    is_lists = type(lists) is list and set(map(type, lists)) == {list}
    if not is_lists or [set(map(type, members)) for members in lists] != _MEMBER_TYPES:
        raise ValueError("it does not list items, arms, repeats, tries, indexes and payloads")
    *columns, indexes, payloads = lists
    has_ragged_columns = any(len(column) != len(indexes) for column in columns)
    if has_ragged_columns or set(indexes) != set(range(len(payloads))):
        raise ValueError("its lists do not fit each other")
    sizes = list(map(len, pack_each(payloads)))
    if max(sizes) > MAX_PAYLOAD_BYTES or sum(map(sizes.__getitem__, indexes)) > MAX_CHUNK_BYTES:
        raise ValueError(f"a row says over {MAX_PAYLOAD_BYTES:,} bytes, or all rows too much")
    require_shape("entries#payloads", each_decoded(payloads), rules, "what a row says")
    return Chunk(*lists)


def chunk_of(slots: Sequence[SlotAndTry], payloads: Sequence[bytes]) -> bytes:
    """The chunk whose rows have these items, arms, repeats and tries, and these packed payloads."""
    index_of = {payload: index for index, payload in enumerate(dict.fromkeys(payloads))}
    indexes = [index_of[payload] for payload in payloads]
    columns = [*zip(*slots, strict=True), indexes]
    return list_of_packed([*map(pack, columns), list_of_packed(list(index_of))])
