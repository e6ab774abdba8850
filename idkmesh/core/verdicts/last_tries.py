"""One arm's outcomes on some neighbouring items, read a field at a time.

Most readers want one or two fields, which takes a tenth of the time of making each `Try`.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from itertools import chain, compress
from struct import Struct, calcsize
from typing import Any

from idkmesh_ledger.core.model.slots import EMPTY, ERRORED, Slot, Slots, Try


class LastTries:
    """The last try of each slot, by item and repeat. A slot's place in that order is its *offset*.

    A scenario may change `statuses`, `scores` and `is_empty`. The ledger's own stay as they are.
    """

    def __init__(self, slots: Slots, arm: int, stretch: range) -> None:
        self._slots, self._arm, self._repeats = slots, arm, slots.repeats
        self.stretch, self.size = stretch, len(stretch) * slots.repeats
        self._layout, self._first_tries = slots.packed_first_tries(arm, stretch)
        self.is_empty = self._first_tries is None  # if False, some slots may still be empty
        self._retried: dict[Slot, list[Try]] = {}  # the tries before the last

    @cached_property
    def _records(self) -> bytearray:
        """The packed first tries, each error replaced by the last try of its slot."""
        if self._first_tries is None:
            return bytearray(self._layout.pack(*self._slots.empty_try)) * self.size
        records = self._first_tries
        errors = self._bytes("status", records).translate(_marking(ERRORED))
        for slot in self.slots_where(errors) if 1 in errors else ():
            *self._retried[slot], last = self._slots.tries(slot)
            self._layout.pack_into(records, self.offset_of(slot) * self._layout.size, *last)
        return records

    @cached_property
    def statuses(self) -> bytearray:
        """The status of each slot."""
        return self._bytes("status", self._records)

    def have_status(self, *statuses: int) -> bytearray:
        """For each slot, whether it has one of these statuses."""
        return self.statuses.translate(_marking(*statuses))

    @cached_property
    def scores(self) -> list[float]:
        """The score of each slot, or 0 where it has none."""
        return list(self._field("score"))

    def seqs(self) -> Iterator[int]:
        """The seq of each slot's last try, or 0 for an empty slot."""
        return self._field("seq")

    def metrics(self) -> Iterator[bytes]:
        """The packed metrics of each slot. An empty slot states none, though its bytes are 0."""
        recorded = zip(self._bytes("status", self._records), self._field("metrics"), strict=True)
        none = self._slots.empty_try.metrics
        return (none if status == EMPTY else packed for status, packed in recorded)

    def metrics_paid_for(self, without: Collection[int]) -> Iterator[bytes]:
        """The packed metrics of every try that was made, but for the items at these positions.

        A try that failed and was retried has no say in the score, but it was paid for.
        """
        if self._first_tries is None:
            return iter(())
        counts: Iterable[int] = self._bytes("status", self._records)  # only EMPTY is false
        if without:
            by_slot = zip(counts, self.positions(), strict=True)
            counts = [status != EMPTY and position not in without for status, position in by_slot]
        retried = (tries for slot, tries in self._retried.items() if slot.position not in without)
        earlier = (each.metrics for tries in retried for each in tries)
        return chain(compress(self._field("metrics"), counts), earlier)

    def unanswered(self) -> list[Slot]:
        """The slots whose try is no error, yet is blank or holds no answer that could be found."""
        return self.slots_where(self._bytes("is_unanswered", self._records))

    def positions(self) -> Iterator[int]:
        """The position of each slot's item."""
        return chain.from_iterable(zip(*[self.stretch] * self._repeats, strict=True))

    def slots_where(self, marks: Iterable[object]) -> list[Slot]:
        """The slots whose mark is true, given a mark for each slot."""
        places = (divmod(offset, self._repeats) for offset in compress(range(self.size), marks))
        return [Slot(self.stretch[item], self._arm, earlier + 1) for item, earlier in places]

    def offset_of(self, slot: Slot) -> int:
        """The place of a slot among these."""
        return (slot.position - self.stretch.start) * self._repeats + slot.repeat - 1

    def _field(self, name: str) -> Iterator[Any]:
        _, reader = _reader_of(name, self._layout.format)
        return chain.from_iterable(reader.iter_unpack(self._records))

    def _bytes(self, name: str, records: bytearray) -> bytearray:
        """A field that is one byte long."""
        start, _ = _reader_of(name, self._layout.format)
        return records[start :: self._layout.size]


@cache
def _marking(*statuses: int) -> bytes:
    """The table by which `translate` turns these statuses into 1, and the others into 0."""
    return bytes(status in statuses for status in range(256))


@cache
def _reader_of(name: str, layout: str) -> tuple[int, Struct]:
    """Where a field starts in a packed `Try`, and a layout that skips all the other fields."""
    byte_order, *codes = re.findall(r"\d*\D", layout)
    place = Try._fields.index(name)
    before = calcsize(byte_order + "".join(codes[:place]))
    after = calcsize(byte_order + "".join(codes[place + 1 :]))
    return before, Struct(f"{byte_order}{before}x{codes[place]}{after}x")
