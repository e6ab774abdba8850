"""Outcomes from a plain table. Each row becomes a draft, which a series of steps fills in."""

from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from functools import cached_property, partial

from idkmesh_ledger.core.criteria.shape import NUMBER
from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers import row_items
from idkmesh_ledger.readers.declared_values import as_text
from idkmesh_ledger.readers.known_items import KnownItems
from idkmesh_ledger.readers.listed_answers import replies_in
from idkmesh_ledger.readers.outcome_columns import error_in, find_columns, refuse_measured_error
from idkmesh_ledger.readers.rows import Frozen, Options, answer_field, is_reported
from idkmesh_ledger.readers.tables.file import TableFile
from idkmesh_ledger.readers.tables.formats import read_table
from idkmesh_ledger.readers.tables.json_rows import KeyedColumns
from idkmesh_ledger.readers.tables.names import listed, loose_name
from idkmesh_ledger.readers.tables.number_columns import DoubtfulAnswers, NumberColumn
from idkmesh_ledger.readers.tables.numbers import ABSENT, Number
from idkmesh_ledger.readers.tables.steps import Step, through
from idkmesh_ledger.readers.tables.table import Table
from idkmesh_ledger.readers.tables.values import Fields, is_gap, without_gaps
from idkmesh_ledger.store.errors import InputError

MAX_REPEAT = 2**31
_NULL_WORDS = ABSENT - {""}


def read_result_table(file: TableFile, frozen: Frozen, options: Options) -> Table:
    """The table in a result file. An object {id: value} is read as scores, or as answers."""
    value_column = "score" if is_reported(frozen) else answer_field(frozen) or "answer"
    expected = [*options.columns.values(), "item", frozen.id_field, "id"]
    keyed = KeyedColumns("id", value_column)
    table = read_table(
        file, expected, format=options.format, lone_row=bool(options.item), keyed=keyed
    )
    # {id: value} on one line is the same, whatever the file is called.
    is_one_line = table.format == "jsonl" and len(table) == 1 and not options.format
    is_no_row = is_one_line and not options.item and not table.column(*expected, value_column)
    if is_no_row and any(item.id in table.columns for item in frozen.items()):
        return read_table(file, expected, format="json", keyed=keyed)
    return table


def outcomes(
    table: Table, frozen: Frozen, options: Options, known: KnownItems
) -> Iterator[Outcome]:
    """The outcome in each row. A fault may be raised after some have been given."""
    if not table:
        raise InputError(f"{table.name} holds no rows, so there is nothing to record.")
    return _OutcomeReader(table, frozen, options).outcomes(known)


class _Draft:
    """A row on its way to being an outcome."""

    __slots__ = (
        *("place", "fields", "error", "cell_id", "cell_number"),
        *("item", "arm", "repeat", "score", "metrics", "values"),
    )
    item: str
    arm: str
    repeat: int
    # What a step that reads a cell hands to the steps that check it.
    cell_id: str | None
    cell_number: Number | None

    def __init__(self, place: str, fields: Fields, error: str | None) -> None:
        self.place = place
        self.fields = fields  # its own copy, which ends as the candidate
        self.error = error
        self.score: float | None = None
        self.metrics: dict[str, Number] = {}
        self.values: dict[str, Number | str] = {}


_Drafts = Iterator[_Draft]


class _OutcomeReader:
    def __init__(self, table: Table, frozen: Frozen, options: Options) -> None:
        self._table, self._frozen, self._options = table, frozen, options
        self._columns = find_columns(table, frozen, options)

    def outcomes(self, known: KnownItems) -> Iterator[Outcome]:
        # Of several faults, the user is told of the one that comes first in this order.
        steps = [
            *self._arm_steps(),
            *self._item_steps(),
            *([known.only] if self._options.only_known else []),
            *self._number_steps("repeat"),
            *self._list_steps(),
            self._set_repeats,
            *self._error_steps(),
            *self._score_steps(),
            *self._metric_steps(),
            *self._answer_steps(),
            *self._value_steps(),
            self._leave_candidates,
        ]
        for draft in through(self._drafts(), steps):
            yield Outcome(
                place=draft.place,
                item=draft.item,
                arm=draft.arm,
                repeat=draft.repeat,
                candidate=draft.fields,
                score=draft.score,
                error=draft.error,
                metrics=draft.metrics,
                values=draft.values,
            )

    def _drafts(self) -> _Drafts:
        """Each row with its error. NaN or null is no value, but as a score it is an error."""
        error_column = self._columns["error"]
        score_column = self._columns["score"] if is_reported(self._frozen) else None
        allows_gaps, has_null_scores = self._table.allows_gaps, self._has_null_scores
        for place, given in self._table:
            fields = without_gaps(given) if allows_gaps else given.copy()
            error = None if error_column is None else error_in(fields, error_column)
            if error is None and score_column and is_gap(given.get(score_column)):
                error = f"the score is {given[score_column]}"
            elif has_null_scores and score_column and not error and _is_null(given, score_column):
                error = f"the score is {given[score_column] or 'null'}"
            yield _Draft(place, fields, error)

    @cached_property
    def _has_null_scores(self) -> bool:
        """Whether some scores are null, and count as errors. If all are, the column is mistaken."""
        column = self._columns["score"] if is_reported(self._frozen) else None
        if column is None or not self._frozen.version.reads_bare_tables:
            return False
        nulls = sum(_is_null(fields, column) for _, fields in self._table)
        return 0 < nulls < len(self._table) or nulls == len(self._table) == 1

    def _fault(self, draft: _Draft, cause: str) -> InputError:
        return InputError(f"{self._table.where(draft.place)}: {cause}")

    def _no_column(self, name: str, other_remedy: str = "") -> InputError:
        return InputError(
            f"{self._table.name} has no column {shown(name)}; its columns are "
            f"{listed(self._table.columns)}. Add it, or name the one to use with "
            f"--map {name}=COLUMN{other_remedy}."
        )

    def _no_number(self, draft: _Draft, name: str) -> InputError:
        column = self._columns[name]
        if column is None:
            return self._no_column(name)
        return self._fault(
            draft,
            f"the row has no number in {shown(column)}. Fill it in, or say in an 'error' column "
            "why the attempt failed.",
        )

    # The arm and the item.

    def _arm_steps(self) -> list[Step[_Draft]]:
        arms = self._frozen.arms
        only_arm = next(iter(arms)) if len(arms) == 1 else None
        return self._id_steps("arm", self._options.arm, only_arm)

    def _item_steps(self) -> list[Step[_Draft]]:
        tied_items = self._tied_items()
        if tied_items:
            return [partial(_set_items, tied_items)]
        return self._id_steps("item", self._options.item, None)

    def _tied_items(self) -> list[str] | None:
        """Each row's item, if something other than an id tells it: its text, index or position."""
        if self._options.item or not self._frozen.version.ties_rows_by_text:
            return None
        column = self._columns["item"]
        if column is not None:
            is_mapped = "item" in map(loose_name, self._options.columns)
            if not is_mapped or not row_items.telling_columns(self._frozen, [column]):
                return None
        drafts = through(self._drafts(), [*self._arm_steps(), *self._number_steps("repeat")])
        rounds = [(draft.arm, draft.cell_number) for draft in drafts]
        return row_items.tie(
            self._table, self._frozen, rounds, column, only_known=self._options.only_known
        )

    def _id_steps(self, name: str, given: str | None, default: str | None) -> list[Step[_Draft]]:
        """Sets the item or the arm: the row's own, else the option `given`, else `default`."""
        column, fallback = self._columns[name], given or default
        if fallback:
            fallback = str.__str__(fallback)  # a caller's subclass of str cannot wait on disk

        def set_to_fallback(drafts: _Drafts) -> _Drafts:
            if fallback is None:
                raise self._no_column(name, f", or give every row's with --{name}")
            for draft in drafts:
                setattr(draft, name, fallback)
                yield draft

        if column is None:
            return [set_to_fallback]

        def read_cells(drafts: _Drafts) -> _Drafts:
            for draft in drafts:
                draft.cell_id = self._table.id_in(draft.place, draft.fields, column)
                yield draft

        def set_from_cells(drafts: _Drafts) -> _Drafts:
            for draft in drafts:
                chosen = draft.cell_id or fallback
                if chosen is None:
                    raise self._fault(draft, f"the row has no {name}. Fill it in.")
                if given and chosen != given:
                    raise self._fault(
                        draft,
                        f"the row's {name} is {shown(chosen)}, but --{name} says {shown(given)}. "
                        "Leave the option out, or correct the row.",
                    )
                setattr(draft, name, chosen)
                yield draft

        return [read_cells, set_from_cells]

    # Numbers.

    def _number_steps(self, name: str, *, scores: bool = False) -> list[Step[_Draft]]:
        """Sets `cell_number` to the number in the column for `name`, or to None."""
        column = self._columns[name]
        if column is None:
            return [_set_no_number]
        return [partial(_read_numbers, NumberColumn(self._table, column, scores=scores))]

    def _list_steps(self) -> list[Step[_Draft]]:
        field = answer_field(self._frozen)
        column = self._columns[field] if field else None
        if column and evaluator_named(self._frozen.plan["evaluator"]).reads_replies:
            return [partial(self._spread_lists, column)]
        return []

    def _spread_lists(self, column: str, drafts: _Drafts) -> _Drafts:
        """A row with a list of replies becomes a row for each. So do its metrics and values."""
        frozen = self._frozen
        beside = [self._columns[name] for name in (*frozen.metrics, *frozen.values)]
        for draft in drafts:
            has_repeat = draft.cell_number is not None or self._options.repeat is not None
            repeats = 1 if has_repeat else frozen.repeats
            replies = replies_in(draft.fields.get(column), frozen.plan, repeats)
            if replies is None:
                yield draft
                continue
            lists = {
                name: cell
                for name, cell in draft.fields.items()
                if name in (column, *beside)
                and isinstance(cell, list)
                and len(cell) == len(replies)
            }
            for position in range(len(replies)):
                single = copy(draft)
                single.fields = draft.fields | {
                    name: cell[position] for name, cell in lists.items()
                }
                single.metrics, single.values = {}, {}
                yield single

    def _set_repeats(self, drafts: _Drafts) -> _Drafts:
        """A row with no repeat has that of --repeat, else its count among its item's and arm's."""
        given = self._options.repeat
        is_counted = given is None and self._frozen.repeats > 1
        default = 1 if given is None else int(given)
        counts: defaultdict[str, dict[str, int]] = defaultdict(dict)  # by arm, then by item
        for draft in drafts:
            if is_counted:
                of_arm = counts[draft.arm]
                default = of_arm[draft.item] = of_arm.get(draft.item, 0) + 1
            repeat = draft.cell_number
            if repeat is None:
                repeat = default
            elif not isinstance(repeat, int) or not 1 <= repeat < MAX_REPEAT:
                raise self._fault(draft, f"repeat is {repeat}. Number repeats 1, 2, 3 and so on.")
            elif given not in (None, repeat):
                raise self._fault(
                    draft,
                    f"the row's repeat is {repeat}, but --repeat says {given}. Leave the option "
                    "out, or correct the row.",
                )
            draft.repeat = repeat
            yield draft

    def _error_steps(self) -> list[Step[_Draft]]:
        column = self._columns["error"]
        return [] if column is None else [partial(self._check_errors, column)]

    def _check_errors(self, column: str, drafts: _Drafts) -> _Drafts:
        for draft in drafts:
            if draft.error:
                refuse_measured_error(draft.error, column, self._table.where(draft.place))
            yield draft

    def _score_steps(self) -> list[Step[_Draft]]:
        if not is_reported(self._frozen):
            return []
        return [*self._number_steps("score", scores=True), self._require_scores, self._set_scores]

    def _require_scores(self, drafts: _Drafts) -> _Drafts:
        for draft in drafts:
            if draft.cell_number is None and draft.error is None:
                raise self._no_number(draft, "score")
            yield draft

    def _set_scores(self, drafts: _Drafts) -> _Drafts:
        for draft in drafts:
            score = draft.cell_number
            if score is not None and draft.error is None:
                if not 0 <= score <= 1:
                    raise self._fault(
                        draft,
                        f"the score is {score}, but scores run from 0 to 1. Rescale it; a "
                        "percentage needs its % sign.",
                    )
                draft.score = float(score)
            yield draft

    def _metric_steps(self) -> Iterator[Step[_Draft]]:
        for metric in self._frozen.metrics:
            yield from self._number_steps(metric)
            yield partial(self._set_metric, metric)

    def _set_metric(self, metric: str, drafts: _Drafts) -> _Drafts:
        for draft in drafts:
            if draft.cell_number is not None:
                draft.metrics[metric] = draft.cell_number
            elif draft.error is None:
                raise self._no_number(draft, metric)
            yield draft

    # Declared values. A row with an error has none.

    def _value_steps(self) -> Iterator[Step[_Draft]]:
        if not self._frozen.values or all(draft.error for draft in self._drafts()):
            return
        for name, kind in sorted(self._frozen.values.items()):
            column = self._columns[name]
            if column is None:
                yield partial(self._refuse_absent_value, name)
            elif kind == NUMBER:
                yield from self._number_steps(name, scores=True)
                yield partial(self._set_number_value, name)
            else:
                yield partial(self._set_text_value, name, column)

    def _refuse_absent_value(self, name: str, drafts: _Drafts) -> _Drafts:
        if next(drafts, None):
            raise InputError(
                f"{self._table.name} has no column for the value {shown(name)}. Add it, or name "
                f"the one to use with --map {name}=COLUMN."
            )
        yield from drafts

    def _set_number_value(self, name: str, drafts: _Drafts) -> _Drafts:
        for draft in drafts:
            if draft.error is None:
                if draft.cell_number is None:
                    raise self._no_number(draft, name)
                draft.values[name] = draft.cell_number
            yield draft

    def _set_text_value(self, name: str, column: str, drafts: _Drafts) -> _Drafts:
        for draft in drafts:
            if draft.error is None:
                self._table.refuse_lost_value(draft.place, draft.fields, column)
                where = self._table.where(draft.place)
                draft.values[name] = as_text(draft.fields.get(column), name, where)
            yield draft

    # The answer, and the rest of the candidate.

    def _answer_steps(self) -> list[Step[_Draft]]:
        field = answer_field(self._frozen)
        column = self._columns[field] if field else None
        steps: list[Step[_Draft]] = []
        if column and self._table.may_have_lost_values:
            steps.append(partial(self._refuse_lost_answers, column))
        is_number = self._frozen.plan.get("match") == "number"
        if column and is_number and (doubtful := DoubtfulAnswers.find(self._table, column)):
            steps.append(partial(_settle_answers, doubtful))
        return steps

    def _refuse_lost_answers(self, column: str, drafts: _Drafts) -> _Drafts:
        for draft in drafts:
            if draft.error is None:
                self._table.refuse_lost_value(draft.place, draft.fields, column)
            yield draft

    def _leave_candidates(self, drafts: _Drafts) -> _Drafts:
        """Removes the columns that were read, and puts the answer under the plan's own spelling."""
        field = answer_field(self._frozen)
        answer_column = self._columns[field] if field else None
        used = {column for column in self._columns.values() if column is not None}
        if field and answer_column == field:
            used.remove(field)
        elif field:
            used.add(field)
        for draft in drafts:
            if field and answer_column is None and draft.error is None:
                raise self._no_column(field)
            answer = None if answer_column is None else draft.fields.get(answer_column)
            for column in used:
                draft.fields.pop(column, None)
            if field and answer is not None:
                draft.fields[field] = answer
            yield draft


def _is_null(fields: Fields, column: str) -> bool:
    """Whether the row says that it has no value there. An empty cell may be waiting for one."""
    if column not in fields:
        return False
    cell = fields[column]
    return cell is None or (type(cell) is str and cell.strip().lower() in _NULL_WORDS)


def _set_items(items: list[str], drafts: _Drafts) -> _Drafts:
    for item, draft in zip(items, drafts, strict=True):
        draft.item = item
        yield draft


def _set_no_number(drafts: _Drafts) -> _Drafts:
    for draft in drafts:
        draft.cell_number = None
        yield draft


def _read_numbers(column: NumberColumn, drafts: _Drafts) -> _Drafts:
    for draft in drafts:
        draft.cell_number = column.read(draft.place, draft.fields)
        yield draft


def _settle_answers(answers: DoubtfulAnswers, drafts: _Drafts) -> _Drafts:
    for draft in drafts:
        draft.fields = answers.settled(draft.place, draft.fields)
        yield draft
