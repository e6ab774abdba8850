"""A cohort's items and answers. All comes from its table, which holds nothing that is sealed."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Literal, TypedDict

from idkmesh_ledger.audit.table.collecting import Collector
from idkmesh_ledger.audit.table.row import Row, TableItem
from idkmesh_ledger.audit.table.table import OutcomeTable
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.track import tracks_of
from idkmesh_ledger.ledger.verify.replay import Progress
from idkmesh_ledger.messages import count, visible
from idkmesh_ledger.store.errors import InputError
from page.index import Filter, Index, arms_in
from page.wording import as_text, in_lines

MAX_SLOTS = 5_000_000
_ITEMS_A_PAGE = 25
_ROWS_A_PAGE = 40
_MARKS_A_LINE = 12
_PREVIEW_CHARACTERS = 240
_USUAL_QUESTIONS = ("question", "prompt", "problem", "input", "text")

Part = tuple[str, str]  # a name, and its text


class Mark(TypedDict):
    """How an arm did."""

    arm: str
    result: str
    tone: Literal["right", "wrong", "plain"]


class Overview(TypedDict):
    arms: list[str]
    hasScores: bool
    hasFractions: bool
    notes: list[str]


class Line(TypedDict):
    position: int
    id: str
    preview: str
    marks: list[Mark]


class Items(TypedDict):
    total: int
    matching: int
    pageSize: int
    moreArms: int  # than each line has marks for
    lines: list[Line]


class Reply(TypedDict):
    mark: Mark
    repeat: int | None  # None where there is only one
    parts: list[Part]


class Item(TypedDict):
    fields: list[Part]
    key: list[str]  # each answer that is right
    notes: list[str]
    replies: list[Reply]
    more: int  # replies after these


def slots_of(cohort: Cohort) -> int:
    """About how many rows its table has."""
    return sum(track.expected for track in tracks_of(cohort))


class Explorer:
    def __init__(self, cohort: Cohort, collector: Collector, progress: Progress) -> None:
        if not cohort.is_frozen:
            raise InputError(f"{cohort.id} is a draft, so it has no answers")
        if slots_of(cohort) > MAX_SLOTS:
            raise InputError(
                f"{cohort.id} has room for {slots_of(cohort):,} answers, and this page lists at "
                f"most {MAX_SLOTS:,}. The command line writes them all to a file"
            )
        self._cohort = cohort
        self._table = OutcomeTable(cohort, collector, progress)
        self._index = Index(self._table, progress)

    def prepare(self) -> bool:
        """One short step of what every question needs. True while there are more."""
        return self._index.extend()

    def overview(self) -> Overview:
        return Overview(
            arms=[visible(arm) for arm in self._table.arms],
            hasScores=self._index.has_scores,
            hasFractions=self._index.has_fractions,
            notes=list(self._notes()),
        )

    def _notes(self) -> Iterator[str]:
        index, repeats = self._index, self._cohort.definition.repeats
        if self._cohort.items.state.is_sealed:
            yield "The items are still sealed, so only their ids are shown."
        if self._cohort.has_sample and self._cohort.awaits_draw:
            yield "The items that count are not drawn yet."
        elif self._cohort.has_sample:
            yield f"These were drawn from {count(self._cohort.items.count, 'frozen item')}."
        if "sealed" in index.statuses:
            yield "The scores are still sealed."
        if index.has_scores and repeats > 1:
            yield f"An arm's score for an item is the mean of its {repeats:,} repeats."
        if index.has_scores and "error" in index.statuses:
            does = "counts as a score of 0" if index.error_is_wrong else "has no score"
            yield f"An error {does}, as in the verdict."
        if "void" in index.statuses:
            yield "A void item counts for no arm."
        if self._table.redacted:
            yield f"The authors have withheld {count(self._table.redacted, 'answer')}."
        if self._table.without_fields:
            answers = count(self._table.without_fields, "answer")
            yield f"The authors have withheld the other fields of {answers}."
            yield "Of a very long answer, only the end that was scored is left."

    def items(self, wanted: Filter, start: int) -> Items:
        """One page of the items that pass the filter."""
        positions = self._index.matches(wanted)
        arms = [self._table.arms[number] for number in arms_in(wanted)] or self._table.arms
        marked = arms[:_MARKS_A_LINE]
        return Items(
            total=len(self._table.positions),
            matching=len(positions),
            pageSize=_ITEMS_A_PAGE,
            moreArms=len(arms) - len(marked),
            lines=[self._line(each, marked) for each in positions[start : start + _ITEMS_A_PAGE]],
        )

    def _line(self, position: int, arms: Sequence[str]) -> Line:
        item = self._table.item(position)
        by_arm = (list(self._table.rows([position], [arm])) for arm in arms)
        marks = [self._mark(rows) for rows in by_arm if rows]
        return Line(position=position, id=visible(item.id), preview=_preview(item), marks=marks)

    def _mark(self, rows: Sequence[Row]) -> Mark:
        """For one arm's repeats of an item, or for one of them."""
        arm, score = visible(rows[0].arm), self._index.score_of(rows)
        statuses = dict.fromkeys(row.status for row in rows)
        if score is None or "scored" not in statuses:
            result = ", ".join("recorded" if each == "scored" else each for each in statuses)
            return Mark(arm=arm, result=result, tone="plain")
        if self._index.has_fractions:
            result = repr(score).removesuffix(".0")
        elif len(rows) == 1:
            result = "right" if score else "wrong"
        else:
            result = f"{sum(row.score == 1 for row in rows):,} of {len(rows):,} right"
        result = ", ".join([result, *(f"some {each}" for each in statuses if each != "scored")])
        if score in (0, 1):
            return Mark(arm=arm, result=result, tone="right" if score else "wrong")
        return Mark(arm=arm, result=result, tone="plain")

    def item(self, position: int, first: Sequence[int], start: int) -> Item:
        """An item with one page of its rows. Those of the arms in `first` lead."""
        table, item = self._table, self._table.item(position)
        arms = list(dict.fromkeys([*(table.arms[number] for number in first), *table.arms]))
        rows = list(islice(table.rows([position], arms), start, start + _ROWS_A_PAGE))
        key = [item.key] if isinstance(item.key, str) else item.key or []
        return Item(
            fields=_parts({name: item.fields[name] for name in _question_first(item)}),
            key=[in_lines(answer) for answer in key],
            notes=list(self._what_is_absent(item)),
            replies=[self._reply(row) for row in rows],
            more=table.count_rows(position, arms) - start - len(rows),
        )

    def _what_is_absent(self, item: TableItem) -> Iterator[str]:
        cohort, evaluator = self._cohort, evaluator_of(self._cohort)
        if cohort.items.state.is_sealed:
            yield "This item is still sealed."
        if item.key is None and evaluator.holds_key(cohort.definition.inputs):
            yield "Its key is still sealed."
        elif item.key is None and evaluator.runs_script:
            yield "A script scores it. The script, and any key that it reads, are under Files."

    def _reply(self, row: Row) -> Reply:
        said: dict[str, object] = {"Answer": row.answer, "Error": row.error}
        if row.extracted is not None and row.extracted != as_text(row.answer):
            said["Read as"] = row.extracted
        said["Scorer's note"] = row.note
        said["Tries"] = row.tries if row.tries > 1 else None
        parts = _parts(said)
        # An arm names its own fields, so none may pass for one of those above.
        for kind, named in ("Field", row.fields), ("Value", row.values), ("Metric", row.metrics):
            parts += [(f"{kind} {name}", text) for name, text in _parts(named)]
        has_repeats = self._cohort.definition.repeats > 1 or row.repeat > 1
        return Reply(
            mark=self._mark([row]), repeat=row.repeat if has_repeats else None, parts=parts
        )


def _parts(named: Mapping[str, object]) -> list[Part]:
    return [(visible(name), in_lines(value)) for name, value in named.items() if value is not None]


def _question_first(item: TableItem) -> list[str]:
    """The names of its fields. A ledger keeps no order of columns."""
    return sorted(item.fields, key=lambda name: name.lower() not in _USUAL_QUESTIONS)


def _preview(item: TableItem) -> str:
    texts = (as_text(item.fields[name])[:_PREVIEW_CHARACTERS] for name in _question_first(item))
    names = [name for name in item.fields if name.lower() in _USUAL_QUESTIONS]
    text = next(texts) if names else " · ".join(texts)
    cut = "…" if len(text) >= _PREVIEW_CHARACTERS else ""
    return visible(" ".join(text[:_PREVIEW_CHARACTERS].split())) + cut
