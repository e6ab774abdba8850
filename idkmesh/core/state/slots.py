"""A cohort's outcomes: one fixed-width record for each item, arm, repeat and try."""

import struct
from collections.abc import Iterator, Mapping
from itertools import compress, count
from math import nan
from typing import Any, NamedTuple

from blake3 import blake3

from idkmesh_ledger.core.state.answers import FINGERPRINT_BYTES, answer_fingerprint, answer_text
from idkmesh_ledger.ledger.format.encoding import pack
from idkmesh_ledger.ledger.verify.pages import Column, Pages

EMPTY, RECOMPUTED, ASSERTED, ERRORED, UNSCORED = range(5)

CHUNK_SLOTS = 16_384  # how many are decoded at a time

GIST_BYTES = 8
_HEAD = "<BQd16s"  # kind, seq, score, content. Its metrics follow, and then its gist
_VALUES = {"number": struct.Struct("<d"), "text": struct.Struct(f"{FINGERPRINT_BYTES}s")}


class Recorded(NamedTuple):
    kind: int
    seq: int
    score: float
    content: bytes


def content_fingerprint(body: dict[str, Any]) -> bytes:
    """What an outcome says, apart from its score, its slot and the file that it came in."""
    parts: list[Any] = [body.get("error")]
    if candidate := body.get("candidate"):
        for name in sorted(candidate):
            if (value := candidate[name]) is not None:
                parts += name, answer_text(value)
    if metrics := body.get("metrics"):
        parts.append(sorted([(name, float(value)) for name, value in metrics.items()]))
    parts += body.get("detached"), body.get("manifest"), body.get("patch")
    if values := body.get("values"):
        parts.append([(n, v if type(v) is str else float(v)) for n, v in sorted(values.items())])
    return blake3(pack(parts)).digest(16)


class Slots:
    def __init__(
        self,
        pages: Pages,
        cohort: int,
        arms: list[str],
        repeats: int,
        metrics: list[str],
        values: Mapping[str, str],
    ) -> None:
        self._pages, self._name = pages, f"slots/{cohort}"
        self._arm_names = arms
        self.arms = {arm: number for number, arm in enumerate(arms)}
        self.repeats, self.metrics = repeats, metrics
        self.values = values  # each is "number" or "text"
        # Only a slot's last try can have values, so each needs one column for all tries.
        self._values = {
            name: Column(pages, f"values/{cohort}/{number}", _VALUES[values[name]].size)
            for number, name in enumerate(sorted(values))
        }
        self.per_item = len(arms) * repeats
        self._layout = struct.Struct(f"{_HEAD}{len(metrics)}d{GIST_BYTES}x")
        self._columns: list[Column] = []
        self.first_tries = self._column(1)
        # Under a sealed key: the answers given, to be scored at the reveal.
        self.answers = Column(pages, f"answers/{cohort}", FINGERPRINT_BYTES)

    def _column(self, attempt: int) -> Column:
        while len(self._columns) < attempt:
            name = f"{self._name}/{len(self._columns) + 1}"
            self._columns.append(Column(self._pages, name, self._layout.size))
        return self._columns[attempt - 1]

    def tries(self, slot: int) -> list[Recorded]:
        found: list[Recorded] = []
        record = self.first_tries.get(slot)
        while record[0] != EMPTY:
            found.append(Recorded(*self._layout.unpack(record)[:4]))
            if record[0] != ERRORED:
                break
            record = self._column(len(found) + 1).get(slot)
        return found

    def packed(self, kind: int, seq: int, body: dict[str, Any], gist: bytes) -> bytes:
        values = [kind, seq, body.get("score", 0.0), content_fingerprint(body)]
        for name in self.metrics:
            values.append(body.get("metrics", {}).get(name, nan))
        return self._layout.pack(*values)[:-GIST_BYTES] + gist

    def gist(self, slot: int) -> bytes:
        """Of its last try."""
        return bytes(self._column(len(self.tries(slot)) or 1).get(slot)[-GIST_BYTES:])

    def record(self, slot: int, attempt: int, packed: bytes) -> None:
        self._column(attempt).set(slot, packed)

    def arm_of(self, slot: int) -> str:
        return self._arm_names[slot % self.per_item // self.repeats]

    def set_values(self, slot: int, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            self._values[name].set(slot, self._packed_value(name, value))

    def _packed_value(self, name: str, value: Any) -> bytes:
        kept = answer_fingerprint(value) if type(value) is str else value
        return _VALUES[self.values[name]].pack(kept)

    def has_value(self, slot: int, name: str, value: Any) -> bool:
        is_declared = self.values.get(name) == ("text" if type(value) is str else "number")
        return is_declared and self._values[name].get(slot) == self._packed_value(name, value)

    def of_arm(self, arm: str, name: str, items: int) -> Iterator[tuple[int, Any]]:
        """By item and repeat: the last try's kind, and its score, a metric or a value."""
        step, first = max(1, CHUNK_SLOTS // self.per_item), self.arms[arm] * self.repeats
        is_metric = name != "score" and name not in self.values
        field = 4 + self.metrics.index(name) if is_metric else 2
        for item in range(0, items, step):
            start, end = item * self.per_item, min(item + step, items) * self.per_item
            data = self.first_tries.between(start, end)
            values = self._values[name].between(start, end) if name in self.values else None
            for own in range(first, end - start, self.per_item):
                for at in range(own, own + self.repeats):
                    if data is None:
                        yield EMPTY, None
                        continue
                    record = self._layout.unpack_from(data, at * self._layout.size)
                    if record[0] == ERRORED:
                        last = self._column(len(self.tries(start + at)))
                        record = self._layout.unpack(last.get(start + at))
                    if values is None:
                        yield record[0], record[field]
                    else:
                        layout = _VALUES[self.values[name]]
                        yield record[0], layout.unpack_from(values, at * layout.size)[0]

    def score(self, slot: int, kind: int, score: float) -> None:
        """Score an outcome that awaited the reveal."""
        column = self._column(len(self.tries(slot)))
        _, seq, _, *rest = self._layout.unpack(record := column.get(slot))
        scored = self._layout.pack(kind, seq, score, *rest)
        column.set(slot, scored[:-GIST_BYTES] + record[-GIST_BYTES:])

    def first_outcome(self, position: int, *, errors: bool = True) -> int | None:
        """The seq of an item's first outcome, in any arm."""
        slots = range(position * self.per_item, (position + 1) * self.per_item)
        tries = (each for slot in slots for each in self.tries(slot))
        return min((each.seq for each in tries if errors or each.kind != ERRORED), default=None)

    def latest_between(self, start: int, end: int) -> list[tuple[Any, ...]] | None:
        """Each slot's last try: kind, seq, score, content, metrics. None if all are empty."""
        if (data := self.first_tries.between(start, end)) is None:
            return None
        records, kinds = list(self._layout.iter_unpack(data)), data[:: self._layout.size]
        for at in compress(count(), map(ERRORED.__eq__, kinds)) if ERRORED in kinds else ():
            last = self._column(len(self.tries(start + at)))
            records[at] = self._layout.unpack(last.get(start + at))
        return records

    def replaced(self, slot: int) -> list[tuple[Any, ...]]:
        """A slot's tries before the last, as `latest_between` gives them."""
        tries = range(1, len(self.tries(slot)))
        return [self._layout.unpack(self._column(attempt).get(slot)) for attempt in tries]

    def filled(self, items: int) -> Iterator[tuple[int, tuple[Any, ...]]]:
        """Each slot that has an outcome, in order, with its last try."""
        end = items * self.per_item
        for start in range(0, end, CHUNK_SLOTS):
            records = self.latest_between(start, min(start + CHUNK_SLOTS, end)) or ()
            yield from (each for each in enumerate(records, start) if each[1][0] != EMPTY)
