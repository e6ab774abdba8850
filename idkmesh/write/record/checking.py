"""What an import is held against before it is recorded: the frozen items, and the key."""

from collections.abc import Sequence
from itertools import islice

from idkmesh_ledger.advice.answer_shapes import nested_rows
from idkmesh_ledger.advice.answers import ENOUGH_ROWS, AnswerCheck
from idkmesh_ledger.advice.classes import stop_if_respelled
from idkmesh_ledger.advice.item_files import long_answers_in_sheet
from idkmesh_ledger.core.criteria.language.criterion import Criterion
from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.readers import row_items
from idkmesh_ledger.readers.content import Content
from idkmesh_ledger.readers.rows import Frozen, Options, Results, answer_field
from idkmesh_ledger.readers.tables.names import loose_name
from idkmesh_ledger.readers.tables.table import TABLE_FORMATS

# Loading a cohort's items or key for each of a few rows would make its recording quadratic.
_ITEMS_A_FILE, _ITEMS_A_ROW = 20_000, 1000
MAX_CHECKED_ROWS = 50_000  # above this, a sample is enough to show a misreading
MAX_CHECKED_CHARACTERS = 32 << 20  # the rows are held in memory, so of long ones fewer are checked
_STRETCHES, _STRETCH = 20, 500
_FEW_ROWS = 100


def _rows_that_fit(rows: Sequence[Outcome]) -> int:
    """How many rows can be held, judged by the length of the first few."""
    if len(rows) <= _FEW_ROWS:
        return _FEW_ROWS
    length = sum(len(str(row.candidate)) for row in rows[:_FEW_ROWS]) // _FEW_ROWS
    return max(_FEW_ROWS, MAX_CHECKED_CHARACTERS // length)


def _sample(rows: Sequence[Outcome], most: int) -> list[Outcome]:
    """Stretches of consecutive rows, spread evenly over all of them."""
    stretch = min(_STRETCH, most // _STRETCHES)
    starts = range(0, len(rows) - stretch, len(rows) // _STRETCHES)
    return [row for start in starts for row in rows[start : start + stretch]]


class ImportCheck:
    """Refuses what is evidently misread, and keeps `warnings` of what may be."""

    def __init__(
        self, frozen: Frozen, content: Content, items: int, criterion: Criterion | None
    ) -> None:
        self._frozen, self._content, self._items = frozen, content, items
        self._criterion = criterion  # given if it may read a text value
        self.warnings: list[str] = []

    def file(self, name: str, results: Results, options: Options) -> None:
        """Check the rows of a result file."""
        is_table = results.format in TABLE_FORMATS
        # Later rules compare as they read.
        if is_table and not self._frozen.version.ties_rows_by_text:
            self.warnings += [
                detail for _, detail in row_items.compare(name, results.rows, self._frozen)
            ]
        if results.format == "xlsx" and (field := answer_field(self._frozen)):
            answers = (row.candidate.get(field) for row in results.rows)
            self.warnings += long_answers_in_sheet(name, answers)
        if check := self._answers(name, results.rows, options, _ITEMS_A_FILE, is_table=is_table):
            self.warnings += check.warnings()

    def rows(
        self, name: str, rows: Sequence[Outcome], options: Options
    ) -> tuple[tuple[str, str], ...]:
        """Check rows that a program gave. Returns the code and detail of each caution."""
        is_few = self._items > _ITEMS_A_ROW * len(rows)
        cautions = () if is_few else row_items.compare(name, rows, self._frozen)
        is_telling = not is_few and len(rows) >= min(self._items, ENOUGH_ROWS)
        if is_telling or (answer_field(self._frozen) and any(nested_rows(rows, self._frozen))):
            self._answers(name, rows, options, 0, is_table=True)
        return cautions

    def _answers(
        self,
        name: str,
        rows: Sequence[Outcome],
        options: Options,
        free_items: int,
        *,
        is_table: bool,
    ) -> AnswerCheck | None:
        """Refuse answers that are evidently misread. Returns None if the rows have no answers.

        Whatever the number of rows, the key of a cohort with up to `free_items` items is loaded.
        """
        is_cheap = self._items <= free_items + _ITEMS_A_ROW * len(rows)
        is_telling = len(rows) >= min(self._items, ENOUGH_ROWS)
        if self._criterion and is_cheap and is_telling and not options.as_is:
            stop_if_respelled(name, rows, self._criterion, self._content)
        field = answer_field(self._frozen)
        if field is None:
            return None
        most = _rows_that_fit(rows)
        if len(rows) > min(MAX_CHECKED_ROWS, most):
            name = f"a sample of {name}"
            rows = self._first_nested(rows, options) + _sample(rows, most)
        if is_cheap and self._items > MAX_CHECKED_ROWS:
            key = self._content.answers_of({row.item for row in rows})
        else:
            key = self._content.answers if is_cheap else None
        mapped = {**options.columns, **self._frozen.results.get("map", {})}
        named = {loose_name(ours): theirs for ours, theirs in mapped.items()}
        column = named.get(loose_name(field)) if is_table else field
        check = AnswerCheck(name, rows, self._frozen, key, named_column=column)
        if not options.as_is:
            check.stop_if_misread(self._items)
        return check

    def _first_nested(self, rows: Sequence[Outcome], options: Options) -> list[Outcome]:
        """The first row with a nested answer, if one such row is refused. A sample may miss it."""
        if options.as_is or not evaluator_named(self._frozen.plan["evaluator"]).reads_replies:
            return []
        return list(islice(nested_rows(rows, self._frozen), 1))
