"""A track's outcomes: one fixed-width record for each item, arm, repeat and try."""

import itertools
import struct
from collections.abc import Iterator, Sequence
from functools import partial
from math import nan
from typing import NamedTuple

from idkmesh_ledger.core.model.answers import FINGERPRINT_BYTES, answer_fingerprint
from idkmesh_ledger.core.model.bodies import Metrics, Values
from idkmesh_ledger.core.model.definition import Definition
from idkmesh_ledger.core.model.outcome import CONTENT_HASH_BYTES
from idkmesh_ledger.ledger.verify.pages import BytesColumn, Column, Pages

# The status of a try.
EMPTY = 0
RECOMPUTED = 1  # the rules computed its score
ASSERTED = 2  # its score rests on the signer's word
ERRORED = 3
UNSCORED = 4  # its score awaits the reveal

ANSWER_HASH_BYTES = 8
SLOTS_AT_ONCE = 16_384  # how many are decoded at a time

_METRIC = struct.Struct("<d")
_VALUE = {"number": struct.Struct("<d"), "text": struct.Struct(f"{FINGERPRINT_BYTES}s")}


class Try(NamedTuple):
    """What the rules keep of one outcome."""

    status: int
    is_unanswered: bool  # it is no error, yet is blank or holds no answer that could be found
    seq: int
    score: float  # 0 if it has none
    content_hash: bytes  # of all that it says
    answer_hash: bytes  # of its answer alone, without what two honest machines record differently
    metrics: bytes  # as `packed_metrics` gives them

    def with_score(self, status: int, score: float) -> "Try":
        """The same try, with another status and score."""
        _, is_unanswered, seq, _, content_hash, answer_hash, metrics = self
        return _as_try((status, is_unanswered, seq, score, content_hash, answer_hash, metrics))


_as_try = partial(tuple.__new__, Try)  # as `Try._make`, in half the time


def packed_metrics(names: Sequence[str], metrics: Metrics) -> bytes:
    """An outcome's metrics as a `Try` holds them: those that the cohort declares, in order."""
    return b"".join(map(_METRIC.pack, map(metrics.get, names, itertools.repeat(nan))))


class Slot(NamedTuple):
    """One item, arm and repeat. Slots sort as the rules list them, by these fields in turn."""

    position: int  # of its item
    arm: int  # the arm's number in its track
    repeat: int  # from 1


class _ArmColumns:
    """One arm's pages. Each column has a member for each item and repeat."""

    def __init__(self, pages: Pages, name: str, width: int, values: dict[str, str]) -> None:
        self._pages, self._name, self._width = pages, name, width
        self._tries: dict[int, Column] = {}
        self.answers = BytesColumn(pages, f"{name}/answers")
        self.dependent_texts = BytesColumn(pages, f"{name}/dependent-texts")
        # Only a slot's last try can have values, so each needs one column for all tries.
        self.values = {
            value: Column(pages, f"{name}/values/{number}", _VALUE[values[value]].size)
            for number, value in enumerate(sorted(values))
        }

    def tries(self, attempt: int) -> Column:
        """The column of every slot's first try, or second, and so on."""
        if attempt not in self._tries:
            self._tries[attempt] = Column(self._pages, f"{self._name}/{attempt}", self._width)
        return self._tries[attempt]


class Slots:
    """The tries in every slot of one track."""

    def __init__(
        self, pages: Pages, track: int, arms: Sequence[str], definition: Definition, items: int
    ) -> None:
        self.arms = {arm: number for number, arm in enumerate(arms)}
        self.repeats = definition.repeats + definition.spare_repeats
        self._items, self._metrics, self._values = items, definition.metrics, definition.values
        metric_bytes = len(self._metrics) * _METRIC.size
        self._record = struct.Struct(
            f"<B?Qd{CONTENT_HASH_BYTES}s{ANSWER_HASH_BYTES}s{metric_bytes}s"
        )
        self.empty_try = Try(EMPTY, False, 0, 0.0, b"", b"", packed_metrics(self._metrics, {}))
        self._columns = [
            _ArmColumns(pages, f"slots/{track}/{number}", self._record.size, self._values)
            for number in range(len(arms))
        ]

    def _index(self, slot: Slot) -> int:
        return slot.position * self.repeats + slot.repeat - 1

    def number(self, slot: Slot) -> int:
        """The slot's place among all of the track's, from 0."""
        return (slot.position * len(self.arms) + slot.arm) * self.repeats + slot.repeat - 1

    def numbered(self, number: int) -> Slot:
        """The slot with this `number`."""
        item_and_arm, earlier_repeats = divmod(number, self.repeats)
        return Slot(*divmod(item_and_arm, len(self.arms)), earlier_repeats + 1)

    def of_item(self, position: int) -> Iterator[Slot]:
        """An item's slots, in order."""
        for arm in range(len(self.arms)):
            for repeat in range(1, self.repeats + 1):
                yield Slot(position, arm, repeat)

    def tries(self, slot: Slot) -> list[Try]:
        """A slot's tries, in order. All but the last are errors."""
        columns, index = self._columns[slot.arm], self._index(slot)
        found: list[Try] = []
        while not found or found[-1].status == ERRORED:
            record = columns.tries(len(found) + 1).get(index)
            if record[0] == EMPTY:
                break
            found.append(_as_try(self._record.unpack(record)))
        return found

    def metrics_of(self, packed: Sequence[bytes]) -> dict[str, Sequence[float]]:
        """For each of the cohort's metrics, its value in each try, or NaN where it has none."""
        count = len(self._metrics)
        values = struct.unpack(f"<{count * len(packed)}d", b"".join(packed))
        return {name: values[number::count] for number, name in enumerate(self._metrics)}

    def record(self, slot: Slot, attempt: int, recorded: Try) -> None:
        """Store a slot's try with this number, from 1."""
        column = self._columns[slot.arm].tries(attempt)
        column.set(self._index(slot), self._record.pack(*recorded))

    def give_score(self, slot: Slot, status: int, score: float) -> None:
        """Score an outcome that awaited the reveal."""
        tries = self.tries(slot)
        self.record(slot, len(tries), tries[-1].with_score(status, score))

    def answer(self, slot: Slot) -> bytes:
        """Under a key: the slot's answer, in the form that is compared. Empty if it has none."""
        return self._columns[slot.arm].answers.get(self._index(slot))

    def set_answer(self, slot: Slot, answer: bytes) -> None:
        """Keep an answer, so that a key that is revealed or corrected later can score it."""
        self._columns[slot.arm].answers.set(self._index(slot), answer)

    def dependent_text(self, slot: Slot) -> str:
        """The `version_dependent_text` of the slot's answer, which few have."""
        return self._columns[slot.arm].dependent_texts.get(self._index(slot)).decode()

    def set_dependent_text(self, slot: Slot, text: str) -> None:
        """Keep an answer's `version_dependent_text`, for the reveal to check its score by."""
        self._columns[slot.arm].dependent_texts.set(self._index(slot), text.encode())

    def set_values(self, slot: Slot, values: Values) -> None:
        """Store the values of a slot's last try. A text is kept as its fingerprint."""
        for name, value in values.items():
            column = self._columns[slot.arm].values[name]
            column.set(self._index(slot), self._packed_value(name, value))

    def has_value(self, slot: Slot, name: str, value: float | str) -> bool:
        """Whether the slot holds this value under this name."""
        if self._values.get(name) != ("text" if isinstance(value, str) else "number"):
            return False
        kept = self._columns[slot.arm].values[name].get(self._index(slot))
        return kept == self._packed_value(name, value)

    def _packed_value(self, name: str, value: float | str) -> bytes:
        kept = answer_fingerprint(value) if isinstance(value, str) else value
        return _VALUE[self._values[name]].pack(kept)

    def first_outcome(self, position: int, *, errors: bool = True) -> int | None:
        """The seq of an item's first outcome in any arm, with or without the errors."""
        tries = (recorded for slot in self.of_item(position) for recorded in self.tries(slot))
        return min((each.seq for each in tries if errors or each.status != ERRORED), default=None)

    def stretches(self, positions: range | None = None) -> Iterator[range]:
        """These positions, or all, in stretches that are short enough to decode at once."""
        positions = range(self._items) if positions is None else positions
        step = max(1, SLOTS_AT_ONCE // (self.repeats * max(1, len(self.arms))))
        return (positions[start : start + step] for start in range(0, len(positions), step))

    def last_tries(self, arm: int, stretch: range) -> list[Try] | None:
        """The last try of each slot of these items, by item and repeat. None if all are empty."""
        start, end = stretch.start * self.repeats, stretch.stop * self.repeats
        records = self._columns[arm].tries(1).between(start, end)
        if records is None:
            return None
        tries = list(map(_as_try, self._record.iter_unpack(records)))
        for offset, first in enumerate(tries):
            if first.status == ERRORED:
                tries[offset] = self.tries(self._slot_at(arm, start + offset))[-1]
        return tries

    def packed_first_tries(self, arm: int, items: range) -> tuple[struct.Struct, bytearray | None]:
        """The layout of a `Try`, and these items' first tries in it. None if all are empty."""
        start, end = items.start * self.repeats, items.stop * self.repeats
        return self._record, self._columns[arm].tries(1).between(start, end)

    def values_in(self, arm: int, name: str, stretch: range) -> list[float | bytes]:
        """One value of each slot of these items, by item and repeat. Zeros where there is none."""
        start, end = stretch.start * self.repeats, stretch.stop * self.repeats
        layout = _VALUE[self._values[name]]
        records = self._columns[arm].values[name].between(start, end)
        return [
            value for (value,) in layout.iter_unpack(records or bytes((end - start) * layout.size))
        ]

    def _slot_at(self, arm: int, index: int) -> Slot:
        position, earlier_repeats = divmod(index, self.repeats)
        return Slot(position, arm, earlier_repeats + 1)

    def filled(self, only_arm: int | None = None) -> Iterator[tuple[Slot, Try]]:
        """Each slot that has an outcome, in order, with its last try."""
        arms = range(len(self.arms)) if only_arm is None else [only_arm]
        for stretch in self.stretches():
            found = [
                (self._slot_at(arm, index), last)
                for arm in arms
                for index, last in enumerate(
                    self.last_tries(arm, stretch) or (), stretch.start * self.repeats
                )
                if last.status != EMPTY
            ]
            yield from sorted(found)
