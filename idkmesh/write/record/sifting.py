"""Which rows of an import the ledger lacks, and which try of its slot each of them is."""

from array import array
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from itertools import islice

from idkmesh_ledger.advice.wrong_answers import microseconds_to_find
from idkmesh_ledger.core.evaluators.registry import evaluator_named, evaluator_of
from idkmesh_ledger.core.evaluators.sameness import given_hash
from idkmesh_ledger.core.model.bodies import Candidate, Plan
from idkmesh_ledger.core.model.keys import Key
from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.core.model.slots import ASSERTED, ERRORED, Slot, Try
from idkmesh_ledger.core.model.track import Track, track_with
from idkmesh_ledger.ledger.format.findings import RefusedError
from idkmesh_ledger.readers.recurring import recurring
from idkmesh_ledger.readers.spool import column_of
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.write.record.imported import Imported
from idkmesh_ledger.write.record.repeats import Repeats
from idkmesh_ledger.write.record.sources import at_place

NumberedOutcome = tuple[int, Outcome]  # with its row number
_NewOutcome = tuple[int, Slot, Outcome]  # with its row number and its slot

_PASSED_OVER = -1  # in place of a slot's number, for a row that is left out or of another arm
_SCORED_AT_ONCE = 512


def _answers_in(plan: Plan, candidates: list[Candidate]) -> list[bytes]:
    evaluator = evaluator_named(plan["evaluator"])
    return [evaluator.answer_in(plan, candidate) for candidate in candidates]


class Sieve:
    """Picks an import's new outcomes for some arms of one track.

    `prepare` gives a row as it would be recorded.
    """

    def __init__(
        self,
        track: Track,
        imported: Imported,
        arms: Sequence[str],
        left_out: Set[int],
        prepare: Callable[[Outcome], Outcome],
        run: str | None,
        repeats: Repeats,
    ) -> None:
        self._repeats = repeats
        self._track, self._imported, self._left_out = track, imported, left_out
        self._prepare, self._run = prepare, track.runs.read().get(run or "")
        self._arms = {arm for arm in arms if track_with(track.cohort, arm) is track}
        self._was_empty = not track.tally.outcomes
        # The rules may not see this import's outcomes until its end. So for the slots that it lists
        # more than once, we keep the tries so far, and how often each error has been listed.
        self._tries: dict[Slot, list[Try]] = {}
        self._errors_listed = Counter[tuple[Slot, bytes, bytes]]()
        self.recorded = self.errors = self.repeated = 0

    def new_outcomes(self) -> Iterator[NumberedOutcome]:
        """Each row that the ledger lacks, with its score and its try."""
        cohort = self._track.cohort
        if key := evaluator_of(cohort).open_key(cohort):
            return self._scored_by(key, self._unrecorded())
        return ((row_number, outcome) for row_number, _, outcome in self._unrecorded())

    def _unrecorded(self) -> Iterator[_NewOutcome]:
        slot_numbers = self._slot_numbers()
        listed_twice = recurring(slot_numbers)
        rows = zip(self._imported.outcomes, slot_numbers, strict=True)
        for row_number, (row, slot_number) in enumerate(rows):
            if slot_number == _PASSED_OVER:
                continue
            slot = self._track.slots.numbered(slot_number)
            try:
                outcome = self._prepare(row)
            except InputError as error:
                raise at_place(error, self._imported.place_of(row_number)) from None
            if answer := self._imported.script_answers.get(row_number):
                values, note = answer.values or outcome.values, answer.note or None
                outcome = outcome._replace(score=answer.score, note=note, values=values)
            is_listed_twice = slot_number in listed_twice
            is_only_try = self._was_empty and not is_listed_twice
            attempt = 1 if is_only_try else self._attempt(slot, row, outcome, is_listed_twice)
            if attempt is None:
                self.repeated += 1
                continue
            self.recorded += 1
            self.errors += outcome.error is not None
            yield row_number, slot, outcome if attempt == 1 else outcome._replace(attempt=attempt)

    def _slot_numbers(self) -> "array[int]":
        """The number of each row's slot."""
        numbers, track = array("q"), self._track
        columns = [column_of(self._imported.outcomes, name) for name in ("item", "arm", "repeat")]
        for row_number, (item, arm, repeat) in enumerate(zip(*columns, strict=True)):
            if arm not in self._arms or row_number in self._left_out:
                numbers.append(_PASSED_OVER)
                continue
            try:
                numbers.append(track.slots.number(track.slot_of(item, arm, repeat)))
            except RefusedError as error:
                place = self._imported.place_of(row_number)
                raise at_place(self._advised(error, item), place) from None
        return numbers

    def _advised(self, error: RefusedError, item: str) -> RefusedError:
        """The refusal of a row's slot, with the way to record a file that covers more items."""
        cohort = self._track.cohort
        if not cohort.version.counts_unknown_rows or item in cohort.item_ids():
            return error
        advice = "If the file covers more items than were frozen, pass --only-known"
        return RefusedError(
            finding._replace(detail=f"{finding.detail.removesuffix('.')}. {advice}")
            for finding in error.findings
        )

    def _scored_by(self, key: Key, outcomes: Iterable[_NewOutcome]) -> Iterator[NumberedOutcome]:
        """The outcomes, scored by the key. Workers find the answers, which is most of the work."""
        cohort = self._track.cohort
        evaluator = evaluator_of(cohort)
        waiting = deque[list[_NewOutcome]]()  # `map` reads ahead

        def tasks() -> Iterator[tuple[Plan, list[Candidate]]]:
            remaining = iter(outcomes)
            while block := list(islice(remaining, _SCORED_AT_ONCE)):
                waiting.append(block)
                yield cohort.plan, [outcome.candidate for _, _, outcome in block]

        microseconds = microseconds_to_find(cohort.plan, len(self._imported.outcomes))
        for answers in cohort.chain.map(_answers_in, tasks(), microseconds):
            for (row_number, slot, outcome), answer in zip(waiting.popleft(), answers, strict=True):
                if outcome.error is None:
                    score = evaluator.score_by(key, cohort.plan, slot.position, answer)
                    outcome = outcome._replace(score=score)
                yield row_number, outcome

    def _recorded_tries(self, slot: Slot) -> list[Try]:
        return [] if self._was_empty else self._track.slots.tries(slot)

    def _attempt(
        self, slot: Slot, row: Outcome, outcome: Outcome, is_listed_twice: bool
    ) -> int | None:
        """The number of the try that an outcome is. None if it only repeats one."""
        times_listed = 1
        if not is_listed_twice:
            tries = self._recorded_tries(slot)
            return None if self._is_repeat(tries, row, outcome, times_listed) else len(tries) + 1
        if slot not in self._tries:
            self._tries[slot] = self._recorded_tries(slot)
        tries, cohort = self._tries[slot], self._track.cohort
        if outcome.error is not None:
            error = slot, given_hash(cohort, outcome), self._repeats.unread_hash(row, outcome)
            self._errors_listed[error] += 1
            times_listed = self._errors_listed[error]
        if self._is_repeat(tries, row, outcome, times_listed):
            return None
        if not self._track.takes_another(tries):  # the rules will refuse it, so it is not kept
            return len(tries) + 1
        status = ASSERTED if outcome.error is None else ERRORED
        seq, score = self._track.chain.size, outcome.score or 0.0
        content = given_hash(cohort, outcome)
        tries.append(Try(status, False, seq, score, content, answer_hash=b"", metrics=b""))
        self._repeats.note_pending(row, outcome, len(tries))
        return len(tries)

    def _is_repeat(
        self, tries: list[Try], row: Outcome, outcome: Outcome, times_listed: int
    ) -> bool:
        """Whether the row only repeats one of its slot's tries.

        The same error is a new try if it is listed once more, or comes from a later run.
        """
        if not tries:
            return False
        times_recorded = self._repeats.count(tries, row, outcome)
        if not times_recorded:
            return False
        if outcome.error is None or not self._track.takes_another(tries):
            return True
        is_from_later_run = self._run is not None and tries[-1].seq < self._run.seq
        return times_listed <= times_recorded and not is_from_later_run
