"""A cohort's answer key, from {id: answer}, an array of answers, or a table."""

from collections.abc import Iterable, Iterator, Sequence

from idkmesh_ledger.core.json_text import parse_json_text
from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.item_ids import checked_ids, with_ids
from idkmesh_ledger.readers.spool import SpooledRows
from idkmesh_ledger.readers.tables.file import TableFile
from idkmesh_ledger.readers.tables.formats import read_table
from idkmesh_ledger.readers.tables.json_rows import KeyedColumns, NoRowsError
from idkmesh_ledger.readers.tables.json_shapes import arrays_of_rows
from idkmesh_ledger.readers.tables.names import id_text, listed, loose_name, normal_name
from idkmesh_ledger.readers.tables.number_columns import DoubtfulAnswers
from idkmesh_ledger.readers.tables.reading import Reading
from idkmesh_ledger.readers.tables.table import Table
from idkmesh_ledger.readers.tables.values import Fields, Json, storable
from idkmesh_ledger.store.errors import InputError

Key = Sequence[tuple[str, Json]]  # each id with its answer


class NamedClass(int):
    """An answer that is a class's number, where the key's file also has the class's name."""

    name: str

    @classmethod
    def of(cls, number: int, name: str) -> "NamedClass":
        """The class with this number and this name."""
        named = cls(number)
        named.name = name
        return named

    @property
    def is_confusable(self) -> bool:
        """Whether the class's name could be taken for the number of another class."""
        return self.name.isdecimal() and self.name != str(self)


def read_key(
    data: bytes,
    name: str,
    id_field: str = "id",
    answer_field: str | None = None,
    reading: Reading = Reading(),
    *,
    needs_ids: bool = False,
    numbers: bool = False,
) -> Key:
    """Each id with its answer. Rows with no id go by position, which `needs_ids` refuses.

    `numbers` says that answers are compared as numbers, so that a 1.250 may need settling.
    """
    file = TableFile(data, name, reading)
    try:
        key = _key_in(file, id_field, answer_field, needs_ids, numbers)
    except NoRowsError:  # the path is that of the items, and this is a plain key beside them
        key = _key_in(file.without_rows_path(), id_field, answer_field, needs_ids, numbers)
    if not key:
        raise InputError(f"{name} holds no answers. Give {{id: answer}}, or rows of id and answer.")
    return key


def _key_in(
    file: TableFile, id_field: str, answer_field: str | None, needs_ids: bool, numbers: bool
) -> Key:
    answer_name = answer_field or "answer"
    expect = [id_field, "item", "id", answer_name, "answer"]
    by_id = _answers_by_id(file, expect, answer_name, needs_ids)
    if by_id is not None:
        return _key_of_object(by_id, file.name, answer_field)

    table = read_table(file, expect, keyed=KeyedColumns(id_field, "answer"))
    table.drop_gaps()
    id_column = table.column(id_field, "item")
    if needs_ids and id_column is None and not table.index:
        raise InputError(
            f"{file.name} has no ids, and the items are not in the order of theirs. Add a column "
            f"{shown(id_field)} to it."
        )
    column = _answer_column(table, id_column, answer_name, file.reading)
    if not table:
        return []
    if column is None:
        raise InputError(
            f"{file.name} has no column {shown(answer_name)}; its columns are "
            f'{listed(table.columns)}. Name the one with the answers "answer", or set '
            "key_field under [plan]."
        )
    for place, fields in table if table.may_have_lost_values else ():
        table.refuse_lost_value(place, fields, column)
    doubtful = DoubtfulAnswers.find(table, column) if numbers else None
    if doubtful:
        table.replace_rows((place, doubtful.settled(place, fields)) for place, fields in table)
    answers = _answers_in(table, id_column, column)
    if column in table.class_names:
        return _with_class_names(answers, table.class_names[column])
    return SpooledRows(tuple, answers)


def _with_class_names(answers: Iterable[tuple[str, Json]], names: dict[int, str]) -> Key:
    classes = {number: NamedClass.of(number, name) for number, name in names.items()}
    return [
        (item_id, classes.get(answer, answer) if type(answer) is int else answer)
        for item_id, answer in answers
    ]


def _answer_column(
    table: Table, id_column: str | None, answer_name: str, reading: Reading
) -> str | None:
    """The column or path `answer_name`.

    A plain name falls back on `answer`, then on the only column beside the id.
    """
    others = [column for column in table.columns if column != id_column]
    if reading.version.has_reading_settings:
        column = table.column_or_path(answer_name)
        if not normal_name(answer_name).isidentifier():
            return column
    return table.column(answer_name, "answer") or (others[0] if len(others) == 1 else None)


def _answers_in(table: Table, id_column: str | None, column: str) -> Iterator[tuple[str, Json]]:
    try:
        for item_id, fields in with_ids(table, id_column):
            answer = fields.get(column)
            if answer is None:
                _refuse_missing_answer(table, column)
            yield item_id, answer
    except InputError:
        _refuse_missing_answer(table, column)  # it is named before any fault in the ids
        raise


def _refuse_missing_answer(table: Table, column: str) -> None:
    if len(table) > 1 and all(answer is None for answer in table.values(column)):
        raise InputError(
            f"{table.name}: {shown(column)} is empty in every row; its columns are "
            f"{listed(table.columns)}. Name the one with the answers as key_field under [plan]."
        ) from None
    for place, fields in table:
        if fields.get(column) is None:
            raise InputError(
                f"{table.where(place)}: the row has no {shown(column)}. Give every item its answer."
            ) from None


def _answers_by_id(
    file: TableFile, expect: list[str], answer_name: str, needs_ids: bool
) -> Fields | None:
    """The file's {id: answer}, or its array of bare answers by position. None for a table."""
    if file.reading.rows or file.reading.origin or file.json_format != "json":
        return None
    value = parse_json_text(file.text(), file.name, lax=file.allows_gaps)
    if isinstance(value, list) and not any(isinstance(member, dict) for member in value):
        if needs_ids and file.reading.version.reads_bare_tables:
            raise InputError(
                f"{file.name} has no ids, and the items are not in the order of theirs, so its "
                "answers may be in either order. Write it as {id: answer}."
            )
        value = {str(position): answer for position, answer in enumerate(value)}
    if not isinstance(value, dict) or arrays_of_rows(value, set(map(loose_name, expect))):
        return None
    if file.reading.version.reads_exported_tables and _holds_rows_by_id(value, answer_name):
        return None
    return value


def _holds_rows_by_id(holder: Fields, answer_name: str) -> bool:
    """Whether the object's values are rows that have the answer, and not answers themselves."""
    if not holder or not all(isinstance(member, dict) for member in holder.values()):
        return False
    first_row = next(iter(holder.values()))
    is_path = not answer_name.isidentifier()
    return is_path or loose_name(answer_name) in map(loose_name, first_row)


def _key_of_object(by_id: Fields, name: str, answer_field: str | None) -> Key:
    placed_ids = ((f"key {number}", id_text(text)) for number, text in enumerate(by_id, 1))
    key = []
    for item_id, answer in zip(checked_ids(placed_ids, name), by_id.values(), strict=True):
        if isinstance(answer, dict) and answer_field in answer:
            answer = answer[answer_field]
        if answer is None:
            raise InputError(
                f"{name}: the answer to {shown(item_id)} is null. Give every item one."
            )
        key.append((item_id, storable(answer, f"{name}, item {shown(item_id)}")))
    return key
