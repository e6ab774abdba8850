"""All that a table shows and the rules do not keep: the items, the key, and each slot's outcome.

It is read from the ledger once, when the audit is over, and then waits on disk.
"""

from collections.abc import Iterator
from itertools import repeat

from idkmesh_ledger.audit.table.candidates import Candidates
from idkmesh_ledger.audit.table.collecting import Collected, Collector
from idkmesh_ledger.audit.table.columns import FIELD, ITEM, METRIC, VALUE, ColumnSurvey
from idkmesh_ledger.audit.table.records import Records
from idkmesh_ledger.audit.table.row import KeyAnswers, TableItem
from idkmesh_ledger.core.model.bodies import RevealBody
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.contest import split_of
from idkmesh_ledger.core.model.items import listed_items
from idkmesh_ledger.core.model.manifests import NOTES, VALUES
from idkmesh_ledger.core.model.slots import Slot
from idkmesh_ledger.core.model.track import Track, track_with, tracks_of
from idkmesh_ledger.ledger.verify.pages import Column, Pages
from idkmesh_ledger.ledger.verify.replay import PROGRESS_STEP, Progress

_NUMBER_BYTES = 8


class Contents:
    """A cohort's items and each slot's outcome. `collector` must have seen the whole audit."""

    def __init__(self, cohort: Cohort, collector: Collector, progress: Progress | None) -> None:
        self._cohort = cohort
        self._outcomes = collector.outcomes
        self.items = Records(TableItem)  # by position
        self.candidates = Candidates(cohort)
        self.survey = ColumnSurvey()
        self.redacted = 0  # how many slots have a candidate that was redacted
        self.without_fields = 0  # how many others had their unread fields redacted
        # By track and slot, the number of the outcome that was collected. Most may be empty.
        pages = Pages()
        self._numbers = {
            track.number: Column(pages, str(track.number), _NUMBER_BYTES)
            for track in tracks_of(cohort)
        }

        self._declare_columns()
        self._read_items()
        numbers = collector.numbers[cohort.id]
        in_the_open = (track for track in tracks_of(cohort) if not track.is_boxed)
        if len(numbers) != sum(track.tally.outcomes for track in in_the_open):
            raise ValueError(f"the collector did not see the outcomes of {cohort.id} go by")
        for done, number in enumerate(numbers, 1):
            self._put_in_its_slot(number)
            if progress and done % PROGRESS_STEP == 0:
                progress("reading outcomes", done, len(numbers))
        if cohort.id in collector.reveals:
            self._add_revealed(collector.reveals[cohort.id])

    def outcome_in(self, track: Track, slot: Slot) -> Collected:
        """The last try of a slot that has one."""
        number = self._numbers[track.number].get(track.slots.number(slot))
        return self._outcomes.get(int.from_bytes(number))

    def _fill(self, track: Track, slot: Slot, number: int) -> None:
        self._numbers[track.number].set(track.slots.number(slot), number.to_bytes(_NUMBER_BYTES))

    def _declare_columns(self) -> None:
        definition = self._cohort.definition
        for name in definition.metrics:
            self.survey.declare(METRIC + name, "number")
        for name, declared_type in definition.values.items():
            self.survey.declare(VALUE + name, "text" if declared_type == "text" else "number")

    def _read_items(self) -> None:
        for item in _open_items(self._cohort):
            self.items.add(item)
            self.survey.note("key", item.key)
            self.survey.note_each(ITEM, item.fields)

    def _put_in_its_slot(self, number: int) -> None:
        outcome = self._outcomes.get(number)
        body = outcome.body
        track = track_with(self._cohort, body["arm"])
        position = self._cohort.position(body["item"])
        slot = Slot(position, track.arm_number(body["arm"]), int(body["repeat"]))
        if "error" in body and body["try"] < len(track.slots.tries(slot)):
            return  # a later try took its place

        fetched = self.candidates.fetch(body)
        if fetched is not None:
            outcome = outcome._replace(fetched=fetched)
            number = self._outcomes.add(outcome)
        self._fill(track, slot, number)
        if self.candidates.is_redacted(body):
            self.redacted += 1
        elif self.candidates.lacks_fields(body):
            self.without_fields += 1

        answer, fields = self.candidates.produced(outcome)
        self.survey.note("answer", answer)
        self.survey.note_each(FIELD, fields)
        self.survey.note_each(METRIC, body.get("metrics", {}))
        self.survey.note_each(VALUE, body.get("values", {}))

    def _add_revealed(self, reveal: RevealBody) -> None:
        """Add a sealed script's notes and values to the outcomes that waited for the reveal."""
        chain = self._cohort.chain
        notes = NOTES.read(chain, reveal["notes"]) if "notes" in reveal else []
        values = VALUES.read(chain, reveal["values"]) if "values" in reveal else []
        if not notes and not values:
            return
        for index, (track, slot, outcome) in enumerate(self._waited_for_the_reveal()):
            if notes and notes[index]:
                outcome.body["note"] = notes[index]
            if values:
                outcome.body["values"] = values[index]
                self.survey.note_each(VALUE, values[index])
            self._fill(track, slot, self._outcomes.add(outcome))

    def _waited_for_the_reveal(self) -> Iterator[tuple[Track, Slot, Collected]]:
        """The outcomes that were recorded with no score, in the order that a reveal lists them."""
        for track in tracks_of(self._cohort):
            for slot, _ in track.slots.filled():
                outcome = self.outcome_in(track, slot)
                if "score" not in outcome.body and "error" not in outcome.body:
                    yield track, slot, outcome


def _open_items(cohort: Cohort) -> Iterator[TableItem]:
    """The items in order, from the ledger alone, which lacks whatever is still sealed."""
    chain, definition = cohort.chain, cohort.definition
    if cohort.is_mesh:
        for task_id, task in definition.tasks.items():
            fields = {name: value for name, value in task.document.items() if name != "id"}
            yield TableItem(task_id, fields, key=None)
        return
    items = listed_items(chain, cohort.items.state.source)
    keys: Iterator[KeyAnswers | None]
    if definition.key is None:
        keys = repeat(None, cohort.items.count)
    else:
        keys = chain.holdings.records(definition.key)
    # Strict, so that both objects are read to their ends, which is when their hashes are checked.
    split = split_of(cohort).read()
    for position, (item, key) in enumerate(zip(items, keys, strict=True)):
        part = {definition.body["contest"]["split"]: split[position]} if split else {}
        yield TableItem(item.id, {**(item.row or {}), **part}, key)
