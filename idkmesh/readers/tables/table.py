"""A user's table: its columns, and one iterator of its rows, whatever format it came in."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.spool import SpooledRows
from idkmesh_ledger.readers.tables.names import (
    CLASS_NAMES,
    INDEX_COLUMN,
    id_text,
    listed,
    loose_name,
    normal_name,
)
from idkmesh_ledger.readers.tables.sheet_cells import loss_in_sheet
from idkmesh_ledger.readers.tables.steps import through
from idkmesh_ledger.readers.tables.values import Fields, Json, PlacedRow, storable, without_gaps
from idkmesh_ledger.store.errors import InputError

TABLE_FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")


class Table:
    """A parsed table, which yields each row's place and fields. Copy fields before changing them.

    A CSV cell is text, and an empty one is absent from its row. The file is parsed once, when the
    table is made. The rows then wait in a spool, since what one means can depend on all the others:
    which columns there are, or how a column writes its numbers.
    """

    def __init__(
        self,
        name: str,
        format: str,
        rows: Iterable[PlacedRow],
        *,
        header: Sequence[str] | None = None,
        delimiter: str = "",
        reads_index: bool = False,
        allows_gaps: bool = False,
        heeds_types: bool = False,
    ) -> None:
        """With no `header`, the columns are the rows' keys.

        `reads_index` is for `index`, and `heeds_types` for `class_names` and `refuse_lost_value`.
        """
        self.name, self.format, self.delimiter = name, format, delimiter
        self.allows_gaps = allows_gaps  # NaN and the infinities may be among its values
        self._hides_gaps = False
        self._labels: SpooledRows[tuple[str]] = SpooledRows(tuple)
        self.class_names: dict[str, dict[int, str]] = {}  # by column, then by the class's number
        self.may_have_lost_values = heeds_types and format == "xlsx"
        keys: Fields = {}
        if heeds_types and header is None:
            rows = self._without_class_names(rows)
        if reads_index:
            rows = self._without_labels(rows)
        if header is None:
            rows = _noting_keys(rows, keys)
        self._rows: SpooledRows[PlacedRow] = SpooledRows(tuple, rows)
        self.columns = list(keys if header is None else header)

    def _without_labels(self, rows: Iterable[PlacedRow]) -> Iterator[PlacedRow]:
        for row in rows:
            fields = row[1]
            if INDEX_COLUMN in fields and (label := id_text(fields.pop(INDEX_COLUMN))):
                self._labels.append((label,))
            yield row

    def _without_class_names(self, rows: Iterable[PlacedRow]) -> Iterator[PlacedRow]:
        for row in rows:
            fields = row[1]
            if CLASS_NAMES in fields and type(fields[CLASS_NAMES]) is dict:
                for column, name in fields.pop(CLASS_NAMES).items():
                    if type(fields.get(column)) is int and type(name) is str:
                        self.class_names.setdefault(column, {})[fields[column]] = name
            yield row

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[PlacedRow]:
        if self._hides_gaps:
            return ((place, without_gaps(fields)) for place, fields in self._rows)
        return iter(self._rows)

    def drop_gaps(self) -> None:
        """From now on NaN and the infinities are absent fields."""
        self._hides_gaps = self.allows_gaps

    def replace_rows(self, rows: Iterable[PlacedRow]) -> None:
        """From now on the table has these rows, which may be made from its present ones."""
        self._rows = SpooledRows(tuple, rows)
        self._hides_gaps = False

    @cached_property
    def index(self) -> list[str] | None:
        """The rows' unnamed labels, as pandas and R write them. None unless each has its own."""
        labels = [label for (label,) in self._labels]
        return labels if labels and len(set(labels)) == len(self) else None

    def where(self, place: str) -> str:
        """The file and a row's place in it, to open an error message with."""
        return f"{self.name}, {place}"

    def place_of(self, position: int) -> str:
        """The place of the row at this position from 0, such as "line 7"."""
        return self._rows[position][0]

    def values(self, column: str) -> Iterator[Json]:
        """The column's value in each row; None where it is absent."""
        return (fields.get(column) for _, fields in self)

    def id_in(self, place: str, fields: Fields, column: str) -> str | None:
        """A row's value as an id, which is text; None if it is absent or blank."""
        value = fields.get(column)
        if type(value) is str:
            if self.may_have_lost_values:
                self.refuse_lost_value(place, fields, column)
            return value.strip() or None
        text = id_text(value)
        if text is None and value is not None:
            raise InputError(
                f"{self.where(place)}: {shown(column)} is {shown(value)}. "
                "Write text or a whole number."
            )
        return text

    def refuse_lost_value(self, place: str, fields: Fields, column: str) -> None:
        """Refuses an id or an answer that a workbook holds only as an error, or rounded."""
        cell = fields.get(column)
        if self.may_have_lost_values and (loss := loss_in_sheet(cell)):
            raise InputError(f"{self.where(place)}: {shown(column)} is {shown(cell)}, {loss}.")

    def column(self, *names: str) -> str | None:
        """The column for the first of `names` that has one, in any letter case or spacing."""
        for name in names:
            spellings = [
                column for column in self.columns if loose_name(column) == loose_name(name)
            ]
            if len(spellings) == 1:
                return spellings[0]
            if spellings:
                return self._exact_spelling(name, spellings)
        return None

    def _exact_spelling(self, name: str, spellings: list[str]) -> str:
        """The name as it was asked for, if every row that has some spelling of it has that one."""
        for exact in (name, normal_name(name)):
            if all(exact in fields or fields.keys().isdisjoint(spellings) for _, fields in self):
                return exact
        raise InputError(
            f"{self.name} spells {shown(name)} in several ways: {listed(spellings)}. Keep one."
        )

    def column_or_path(self, wanted: str) -> str | None:
        """The column of that name or, if there is none, a new one of what that JMESPath picks."""
        column = self.column(wanted)
        if column is not None or wanted.isidentifier():
            return column
        return wanted if self._add_picked_column(wanted) else None

    def _add_picked_column(self, path: str) -> bool:
        """Adds what the path picks in each row. Returns False if it picks nothing anywhere."""
        from idkmesh_ledger.readers.tables.selecting import Selector

        selector = Selector(path, self.name, lambda: (fields for _, fields in self))
        picked_count = 0

        def pick(rows: Iterator[PlacedRow]) -> Iterator[PlacedRow]:
            nonlocal picked_count
            for place, fields in rows:
                picked = selector.pick(fields)
                picked_count += picked is not None
                yield place, fields if picked is None else {**fields, path: picked}

        def make_storable(rows: Iterator[PlacedRow]) -> Iterator[PlacedRow]:
            for place, fields in rows:
                if path in fields:
                    fields[path] = storable(fields[path], self.name, gaps=self.allows_gaps)
                yield place, fields

        self.replace_rows(through(self, [pick, make_storable]))
        if picked_count:
            self.columns.append(path)
        return picked_count > 0


def _noting_keys(rows: Iterable[PlacedRow], keys: Fields) -> Iterator[PlacedRow]:
    for row in rows:
        keys.update(row[1])
        yield row
