"""A cohort's table: a row for each slot of each track."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from idkmesh_ledger.audit.table.collecting import Collector
from idkmesh_ledger.audit.table.columns import Column
from idkmesh_ledger.audit.table.contents import Contents
from idkmesh_ledger.audit.table.row import Row, Status, TableItem
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.slots import ASSERTED, ERRORED, RECOMPUTED, UNSCORED, Slot, Try
from idkmesh_ledger.core.model.track import all_arms, disclosed_items, track_with
from idkmesh_ledger.ledger.verify.replay import Progress


class OutcomeTable:
    """The rows of a frozen cohort, from an audit that had no findings and that `collector` saw.

    Building it reads the ledger's objects; after that the store may be closed. Rows are made when
    they are asked for, in any order. An item is known by its position, as in `Cohort.position`.
    """

    def __init__(
        self, cohort: Cohort, collector: Collector, progress: Progress | None = None
    ) -> None:
        self.cohort = cohort
        self.arms = all_arms(cohort)  # the frozen ones, and then the later ones as they joined
        self.positions: Sequence[int] = (
            list(cohort.counted) if cohort.has_sample else range(cohort.items.count)
        )
        self._contents = Contents(cohort, collector, progress)
        self._tracks = {arm: track_with(cohort, arm) for arm in self.arms}
        self._voided = disclosed_items(cohort, only_voided=True)
        self._has_scores = evaluator_of(cohort).gives_scores

    @cached_property
    def columns(self) -> list[Column]:
        """The columns of its rows when they are laid flat. Raises InputError for too many."""
        return self._contents.survey.columns()

    @property
    def redacted(self) -> int:
        """How many rows lack their answer and fields because the candidate was redacted."""
        return self._contents.redacted

    @property
    def without_fields(self) -> int:
        """How many other rows lack any unread fields, because their object was redacted."""
        return self._contents.without_fields

    def item(self, position: int) -> TableItem:
        """The item at this position."""
        return self._contents.items.get(position)

    def rows(self, positions: Iterable[int], arms: Sequence[str]) -> Iterator[Row]:
        """The rows of these items and arms: by item, then by arm, then by repeat."""
        for position in positions:
            item = self.item(position)
            for arm in arms:
                for repeat in self._repeats(position, arm):
                    yield self._row(item, position, arm, repeat)

    def count_rows(self, position: int, arms: Sequence[str]) -> int:
        """How many rows one item has in these arms."""
        if not self.cohort.is_mesh:
            return len(arms) * self.cohort.definition.repeats
        return sum(len(self._repeats(position, arm)) for arm in arms)

    def _repeats(self, position: int, arm: str) -> Sequence[int]:
        slots = self._tracks[arm].slots
        repeats = range(1, slots.repeats + 1)
        if not self.cohort.is_mesh:
            return repeats
        # An IDKMesh task expects one attempt, in any repeat, from each arm that it declares.
        if arm not in self.cohort.definition.tasks[self.item(position).id].arms:
            return []
        made = [
            number for number in repeats if slots.tries(Slot(position, slots.arms[arm], number))
        ]
        return made or [1]

    def _row(self, item: TableItem, position: int, arm: str, repeat: int) -> Row:
        track = self._tracks[arm]
        slot = Slot(position, track.arm_number(arm), repeat)
        tries = track.slots.tries(slot)
        status = "sealed" if track.is_boxed else self._status(position, tries)
        if not tries:
            return _row_with_no_outcome(item, arm, repeat, status)

        # The score is the one that the rules hold: a reveal gives it after the outcome's entry.
        has_score = self._has_scores and tries[-1].status in (RECOMPUTED, ASSERTED)
        outcome = self._contents.outcome_in(track, slot)
        answer, fields = self._contents.candidates.produced(outcome)
        return Row(
            item=item.id,
            arm=arm,
            repeat=repeat,
            status=status,
            score=tries[-1].score if has_score else None,
            answer=answer,
            extracted=self._contents.candidates.extracted(outcome.body),
            key=item.key,
            error=outcome.body.get("error"),
            note=outcome.body.get("note"),
            tries=len(tries),
            entry=outcome.entry,
            item_fields=item.fields,
            fields=fields,
            metrics=outcome.body.get("metrics", {}),
            values=outcome.body.get("values", {}),
        )

    def _status(self, position: int, tries: list[Try]) -> Status:
        if position in self._voided:
            return "void"
        if not tries:
            return "missing"
        if tries[-1].status == ERRORED:
            return "error"
        if tries[-1].status == UNSCORED:
            # What a script could not score at the reveal counts as missing, here as in the verdict.
            return "sealed" if self.cohort.is_sealed else "missing"
        return "scored"


def _row_with_no_outcome(item: TableItem, arm: str, repeat: int, status: Status) -> Row:
    return Row(
        item=item.id,
        arm=arm,
        repeat=repeat,
        status=status,
        score=None,
        answer=None,
        extracted=None,
        key=item.key,
        error=None,
        note=None,
        tries=0,
        entry=None,
        item_fields=item.fields,
        fields={},
        metrics={},
        values={},
    )
