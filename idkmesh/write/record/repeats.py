"""Whether a row only repeats a try. The rules' hash leaves out its unread fields; this does not."""

from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from idkmesh_ledger.core.evaluators.sameness import fields_hash, is_same, unread_part
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.outcome import Outcome, SlotAndTry
from idkmesh_ledger.core.model.slots import Try
from idkmesh_ledger.core.model.unread import unread_at

if TYPE_CHECKING:
    from idkmesh_ledger.audit.table.unread import UnreadFields


class Repeats:
    """Finds repeated tries, for one batch.

    A `row` is as it was read, and its `outcome` as it would be recorded.
    """

    def __init__(self, cohort: Cohort, needed: list[str] | None) -> None:
        self._cohort, self._needed = cohort, needed
        self._objects_at = cache(partial(unread_at, cohort.chain))
        self._pending: dict[SlotAndTry, bytes] = {}  # the hash of each try's unread fields

    def unread_hash(self, row: Outcome, outcome: Outcome) -> bytes:
        """The hash of the fields that the outcome leaves to another object."""
        if self._needed is None or outcome.detached:
            return fields_hash({})
        return fields_hash(unread_part(row.candidate, self._needed))

    def note_pending(self, row: Outcome, outcome: Outcome, attempt: int) -> None:
        """Note a try that the rules may not have seen when the next row for its slot comes."""
        if self._needed is not None:
            self._pending[row.item, row.arm, row.repeat, attempt] = self.unread_hash(row, outcome)

    def count(self, tries: list[Try], row: Outcome, outcome: Outcome) -> int:
        """How many of a slot's tries say what the row does."""
        times = 0
        for attempt, recorded in enumerate(tries, 1):
            if is_same(self._cohort, recorded, outcome):
                times += self._has_same_unread(recorded, attempt, row, outcome)
        return times

    def _has_same_unread(self, recorded: Try, attempt: int, row: Outcome, outcome: Outcome) -> bool:
        """Whether a try has the row's unread fields. True if the try's were redacted."""
        if self._needed is None or outcome.detached:
            return True
        slot_and_try = row.item, row.arm, row.repeat, attempt
        given = self.unread_hash(row, outcome)
        if slot_and_try in self._pending:
            return given == self._pending[slot_and_try]
        is_redacted = False
        for digest in self._objects_at(recorded.seq):
            fields = self._stored.in_object(digest, slot_and_try)
            if fields:
                return given == fields_hash(fields)
            is_redacted |= fields is None
        return is_redacted or given == fields_hash({})

    @cached_property
    def _stored(self) -> "UnreadFields":
        from idkmesh_ledger.audit.table.unread import UnreadFields  # most imports repeat nothing

        return UnreadFields(self._cohort)
