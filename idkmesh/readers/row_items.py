"""Which item each row of a table is about, and whether the row's own text bears that out."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from unicodedata import normalize

from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.known_items import unknown_item
from idkmesh_ledger.readers.rows import Frozen, MismatchError, answer_field
from idkmesh_ledger.readers.tables.names import ANSWER_NAMES, id_text, loose_name
from idkmesh_ledger.readers.tables.table import Table

OTHER_ITEMS = "other-items"
MAX_SEARCHED = 2 * 10**9  # characters of rows, times the items that are looked for in each
_COST_OF_A_SEARCH = 50  # in characters, however short the text
_SAMPLE = 200
_TELLING_LENGTH = 20  # a shorter text can turn up inside another by chance
_SEARCHED_ROWS = 20
_NO_ITEM = -1  # as a position


_Texts = tuple[str, ...]  # of one row or item, in the columns that tell items apart


def _text(value: object) -> str:
    """A text with its spacing and accents made uniform; empty for anything else."""
    return " ".join(normalize("NFC", value).split()) if isinstance(value, str) else ""


def _item_texts(items: Sequence[Item], field: str) -> list[str]:
    return [_text((item.row or {}).get(field)) for item in items]


def telling_columns(frozen: Frozen, columns: Collection[str]) -> dict[str, str]:
    """The columns that repeat a text which tells the items apart, each with the items' field."""
    by_loose_name = {loose_name(column): column for column in columns}
    answers = [*ANSWER_NAMES, answer_field(frozen) or "", frozen.key_field]
    for name in [*answers, *frozen.plan.get("fields", ())]:
        by_loose_name.pop(loose_name(name), None)
    if not by_loose_name:
        return {}
    sample, found = frozen.some_items(), {}
    for field in dict.fromkeys(field for item in sample for field in item.row or ()):
        column = by_loose_name.get(loose_name(field))
        if column is not None:
            texts = {text for text in _item_texts(sample, field) if any(map(str.isalpha, text))}
            if 2 * len(texts) > len(sample):
                found[column] = field
    return found


def tie(
    table: Table,
    frozen: Frozen,
    rounds: Sequence[Hashable],
    by_column: str | None = None,
    *,
    only_known: bool = False,
) -> list[str] | None:
    """The item of each row that has no id: by its text, else by its index or its position.

    `rounds` has each row's arm and repeat. `by_column` is the one column to go by. Returns None if
    nothing tells the items. With `only_known`, a row may have the text of no frozen item.
    """
    fields = telling_columns(frozen, [by_column] if by_column else table.columns)
    sample = frozen.some_items()
    ids_may_be_positions = bool(sample) and sample[0].id == "0"
    if not (fields or table.index or ids_may_be_positions):
        return None
    items = frozen.items()
    positions = None if by_column else _positions_by_place(table, items, rounds)
    if fields:
        positions = _positions_by_text(table, items, fields, rounds, positions, only_known)
    if not positions:
        return None
    return [unknown_item("") if at == _NO_ITEM else items[at].id for at in positions]


def _positions_by_text(
    table: Table,
    items: Sequence[Item],
    fields: Mapping[str, str],
    rounds: Sequence[Hashable],
    by_place: list[int] | None,
    only_known: bool,
) -> list[int]:
    """Each row's item by its text. Where that fails, the answer is `by_place`, or an error."""
    row_texts = [tuple(_text(row.get(column)) for column in fields) for _, row in table]
    item_texts = list(zip(*(_item_texts(items, field) for field in fields.values()), strict=True))
    positions_of: defaultdict[_Texts, list[int]] = defaultdict(list)
    for position, texts in enumerate(item_texts):
        positions_of[texts].append(position)

    # In a larger file, another item's text may well contain a frozen one's.
    suffices = any if only_known and by_place is None else all
    if not suffices(texts in positions_of for texts in row_texts):  # they may be whole prompts
        if by_place and all(map(_contains, row_texts, (item_texts[at] for at in by_place))):
            return by_place
        characters = sum(len(text) + _COST_OF_A_SEARCH for texts in row_texts for text in texts)
        if characters * len(positions_of) < MAX_SEARCHED:
            row_texts = [_item_within(texts, positions_of) for texts in row_texts]

    unknown = next((at for at, texts in enumerate(row_texts) if texts not in positions_of), None)
    if unknown is None or (only_known and by_place is None):
        return _twins_in_order(row_texts, rounds, positions_of)
    if by_place is None:
        where = table.where(table.place_of(unknown))
        raise MismatchError(
            f"{where}: the row has no id, and its {shown(next(iter(fields)))} "
            "is not that of one frozen item. Add a column `item` with the items' ids or, if "
            "the file covers more than was frozen, pass --only-known."
        )
    return by_place


def _twins_in_order(
    row_texts: Sequence[_Texts],
    rounds: Sequence[Hashable],
    positions_of: Mapping[_Texts, list[int]],
) -> list[int]:
    """Each row's item. Items with the same texts are taken in order, anew in each round."""
    positions, seen = [], Counter[Hashable]()
    for arm_and_repeat, texts in zip(rounds, row_texts, strict=True):
        twins = positions_of.get(texts, [_NO_ITEM])
        positions.append(twins[seen[arm_and_repeat, texts] % len(twins)])
        seen[arm_and_repeat, texts] += 1
    return positions


def _contains(texts: _Texts, parts: _Texts) -> bool:
    return all(part in text for part, text in zip(parts, texts, strict=True))


def _item_within(texts: _Texts, of_items: Collection[_Texts]) -> _Texts:
    """The texts of the one item that a row repeats, or wraps in a prompt.

    Empty if there is none.
    """
    if texts in of_items:
        return texts
    inside = [own for own in of_items if own[0] in texts[0] and any(own) and _contains(texts, own)]
    longest = max(inside, key=lambda own: sum(map(len, own)), default=())
    return longest if all(_contains(longest, own) for own in inside) else ()


def _positions_by_place(
    table: Table, items: Sequence[Item], rounds: Sequence[Hashable]
) -> list[int] | None:
    """Each row's item by the table's index, else by the row's position in its round."""
    ids = [item.id for item in items]
    ids_are_positions = _counts_from(0, ids)
    index = table.index
    # An index that only counts the rows says no more than their positions do.
    if index and (index == ids or not (_counts_from(0, index) or _counts_from(1, index))):
        position_of = {item_id: position for position, item_id in enumerate(ids)}
        names_all = position_of.keys() == set(index)
        names_some = ids_are_positions and position_of.keys() >= set(index)
        return [position_of[label] for label in index] if names_all or names_some else None
    if not ids_are_positions or set(Counter(rounds).values()) != {len(ids)}:
        return None
    positions, seen = [], Counter[Hashable]()
    for arm_and_repeat in rounds:
        positions.append(seen[arm_and_repeat])
        seen[arm_and_repeat] += 1
    return None if _is_numbered_otherwise(table, positions) else positions


def _counts_from(first: int, labels: Sequence[str]) -> bool:
    return all(label == str(number) for number, label in enumerate(labels, first))


def _is_numbered_otherwise(table: Table, positions: Sequence[int]) -> bool:
    """Whether a column numbers the items in another order, and so is an id by another name."""
    answer_names = set(map(loose_name, ANSWER_NAMES))
    in_order = [[str(position + first) for position in positions] for first in (0, 1)]
    for column in table.columns:
        if loose_name(column) not in answer_names:
            numbers = [id_text(value) for value in table.values(column)]
            if any(numbers != usual and set(numbers) == set(usual) for usual in in_order):
                return True
    return False


def compare(name: str, rows: Sequence[Outcome], frozen: Frozen) -> tuple[tuple[str, str], ...]:
    """The caution for rows that lack their item's text. Refuses one that has another item's."""
    columns = dict.fromkeys(column for row in rows[:_SAMPLE] for column in row.candidate)
    cautions = []
    for column, field in telling_columns(frozen, columns).items():
        places = _places_lacking_text(name, rows, frozen.items(), column, field)
        if places:
            detail = (
                f"in {len(places):,} of the {len(rows):,} rows of {name}, "
                f"{shown(column)} does not contain the frozen item's; the first is {places[0]}"
            )
            cautions.append((OTHER_ITEMS, detail))
    return tuple(cautions[:1])


def _places_lacking_text(
    name: str, rows: Sequence[Outcome], items: Sequence[Item], column: str, field: str
) -> list[str]:
    text_of = dict(zip((item.id for item in items), _item_texts(items, field), strict=True))
    item_with = {text: item_id for item_id, text in text_of.items()}
    places = []
    for row in rows:
        text, wanted = _text(row.candidate.get(column)), text_of.get(row.item)
        if not text or not wanted or text == wanted:
            continue
        other_item = item_with.get(text)
        if other_item is None and wanted not in text:
            places.append(row.place)
            if len(places) <= _SEARCHED_ROWS:
                other_item = _first_item_inside(text, item_with)
        if other_item is not None:
            raise MismatchError(
                f"{name}, {row.place}: the row is given as item {shown(row.item)}, but its "
                f"{shown(column)} is that of item {shown(other_item)}. Were the items shuffled or "
                f"renumbered? Correct the ids, or match by text with --map item={column}"
            )
    return places


def _first_item_inside(prompt: str, item_with: Mapping[str, str]) -> str | None:
    for text, item_id in item_with.items():
        if len(text) >= _TELLING_LENGTH and text in prompt:
            return item_id
    return None
