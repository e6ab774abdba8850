"""Which of a source's rows the ledger lacks, as outcomes with their tries and scores."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import compress, filterfalse
from typing import Any

from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.rules.outcomes import is_same
from idkmesh_ledger.core.rules.rows import Chunk, RowRefusedError, slots_of
from idkmesh_ledger.core.state.answers import numbered
from idkmesh_ledger.core.state.cohort import Cohort
from idkmesh_ledger.core.state.slots import ASSERTED, ERRORED, Recorded, content_fingerprint
from idkmesh_ledger.ledger.format.encoding import pack_each
from idkmesh_ledger.readers.pile import in_columns, recurring
from idkmesh_ledger.readers.rows import SLOT, Row
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.write.receipts import OutcomeReceipt
from idkmesh_ledger.write.record.packing import Block, Body, Place, only
from idkmesh_ledger.write.record.sources import at_place


def _says_nothing(column: Sequence[object]) -> bool:
    return column[0] in (None, {}) and column.count(column[0]) == len(column)


@dataclass
class Sieve:
    """For the rows of one part of a cohort. The rules may not see its outcomes at once."""

    part: Cohort
    arms: Set[str]  # those that the rows give for this part
    rows: Sequence[Row]
    left_out: Set[int]
    scored: Mapping[int, Body]  # what a script adds, by row
    say: Callable[[Row], Body]
    place: Place
    run: str | None
    receipt: OutcomeReceipt
    # For the slots that the rows list more than once: the tries so far, and each error's count.
    _tried: dict[int, list[Recorded]] = field(default_factory=dict)
    _errors: Counter[tuple[int, bytes]] = field(default_factory=Counter)

    def blocks(self) -> Iterator[Block]:
        every_slot, done = self._slots(), 0
        twice, had_outcomes = recurring(every_slot), self.part.tally["outcomes"]
        for numbers, items, arms, repeats, *saying in self._own(slice(SLOT.start, None)):
            slots = every_slot[done : (done := done + len(numbers))]
            tries = [1] * len(slots)
            chunk = Chunk(items, arms, repeats, tries, *self._said(numbers, slots, saying))
            for row in self._contested(slots, twice) if twice or had_outcomes else ():
                body = chunk.said[chunk.says[row]]
                tries[row] = self._try(slots[row], body, may_recur=slots[row] in twice)
            if 0 in tries:
                numbers, chunk = only((numbers, chunk), [n for n, each in enumerate(tries) if each])
            is_error = ["error" in body for body in chunk.said]
            self.receipt.errors += any(is_error) and sum(map(is_error.__getitem__, chunk.says))
            self.receipt.recorded += len(numbers)
            self.receipt.repeated += len(slots) - len(numbers)
            if numbers:
                yield numbers, chunk

    def _contested(self, slots: Sequence[int], twice: Set[int]) -> list[int]:
        first_try = self.part.slots.first_tries.get
        return [row for row, slot in enumerate(slots) if first_try(slot)[0] or slot in twice]

    def _own(self, fields: slice) -> Iterator[list[Any]]:
        """The rows' numbers, then those fields, which begin with the item and the arm."""
        done = 0
        for columns in in_columns(self.rows, fields):
            arms, left_out = columns[1], self.left_out
            block = [numbers := range(done, done := done + len(arms)), *columns]
            if left_out or not self.arms >= set(arms):
                rows = zip(numbers, arms, strict=True)
                wanted = [arm in self.arms and number not in left_out for number, arm in rows]
                block = [list(compress(each, wanted)) for each in block]
            if block[0]:
                yield block

    def _slots(self) -> "array[int]":
        slots = array("q")
        for numbers, *columns in self._own(SLOT):
            try:
                slots.extend(slots_of(self.part, *columns))
            except RowRefusedError as error:
                raise at_place(error.cause, self.place(numbers[error.row])) from None
        return slots

    def _said(
        self, numbers: Sequence[int], slots: Sequence[int], saying: list[Any]
    ) -> tuple[list[int], list[Body]]:
        """Each row's place among the distinct things that the rows say, and those."""
        packed, said = list[bytes](), list[Body]()
        telling = [saying[0], *filterfalse(_says_nothing, saying[1:])]
        try:
            packed.extend(pack_each(zip(*telling, strict=True)))
        except ValueError as error:
            where = self.place(numbers[len(packed)])
            raise InputError(f"{where}: this cannot be recorded: {error}") from None
        says, _ = numbered(packed)
        for row in dict(zip(says, range(len(says)), strict=True)).values():
            try:
                said.append(self.say(Row("", "", "", 0, *[each[row] for each in saying])))
            except InputError as error:
                raise at_place(error, self.place(numbers[row])) from None
        if self.scored:
            rows = zip(says, numbers, strict=True)
            return list(range(len(says))), [
                {**said[at], **self.scored.get(n, {})} for at, n in rows
            ]
        evaluator, per_item = evaluator_of(self.part), self.part.slots.per_item
        if not evaluator.has_key:
            return says, said
        scores = evaluator.scores(self.part, [slot // per_item for slot in slots], says, said)
        says, pairs = numbered(zip(says, scores, strict=True))
        return says, [said[at] if s is None else {**said[at], "score": s} for at, s in pairs]

    def _try(self, slot: int, body: Body, *, may_recur: bool) -> int:
        """The number of the try that a row is, or 0 if it only repeats one."""
        part, nth = self.part, int("error" in body)
        tries = part.slots.tries(slot)
        if may_recur:
            tries = self._tried.setdefault(slot, tries)
            content = content_fingerprint(evaluator_of(part).as_given(body))
            self._errors[slot, content] += nth
            nth = self._errors[slot, content]
        if self._is_repeat(tries, body, nth):
            return 0
        if not may_recur:
            return len(tries) + 1
        kind = ERRORED if nth else ASSERTED
        tries.append(Recorded(kind, part.chain.size, body.get("score", 0.0), content))
        return len(tries)

    def _is_repeat(self, tries: list[Recorded], body: Body, nth: int) -> bool:
        """The same error again is a new try if it is listed again, or comes from a later run."""
        same = sum(is_same(self.part, recorded, body) for recorded in tries)
        if not same or not nth or tries[-1].kind != ERRORED:
            return same > 0
        run = self.part.runs.get(self.run or "")
        again = nth > same or (run is not None and tries[-1].seq < run["seq"])
        return not (again and len(tries) <= self.part.definition["retries"])
