"""A key that is one column in memory, such as a Series or a list: which answer is whose."""

import json
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.readers.item_ids import checked_ids
from idkmesh_ledger.readers.tables.frames import is_pandas_frame, json_texts
from idkmesh_ledger.readers.tables.names import CLASS_NAMES, id_text, loose_name
from idkmesh_ledger.readers.tables.series import VALUE, column_rows, is_pandas_series
from idkmesh_ledger.readers.tables.values import Fields, Json
from idkmesh_ledger.store.errors import InputError

_Order = list[int]  # for each item, the position of its answer in the column


class KeyColumn:
    """A key in one column, whose answers are matched to the items by label or by order.

    Where both would do and they disagree, nothing is guessed.
    """

    def __init__(
        self, given: Any, rows: list[Fields], items_table: Any, id_field: str, heeds_types: bool
    ) -> None:
        self._rows: list[Fields] = [
            json.loads(text) for text in json_texts(rows, "key", heeds_types)
        ]
        self._is_series = is_pandas_series(given)
        self._frame_labels = _texts(items_table.index) if is_pandas_frame(items_table) else None
        id_column = next(iter(_id_columns(rows[0], id_field)), None)
        self._labels = _positions(len(rows))
        self._labels_are_ids = id_column is not None
        if id_column is not None:
            self._labels = _texts(row[id_column] for row in rows)
        elif self._is_series:
            self._labels = _texts(given.index)
            is_named = bool(_id_columns(given.index.names, id_field))
            self._labels_are_ids = is_named or not all(map(str.isdecimal, self._labels))
        self._holds_rows = all(isinstance(row[VALUE], dict) for row in self._rows)
        self._has_classes = any(CLASS_NAMES in row for row in self._rows)

    @classmethod
    def of(
        cls, given: Any, items_table: Any, id_field: str, heeds_types: bool
    ) -> "KeyColumn | None":
        """The key as a column. None if it is a path, a table or a dict, or is empty."""

        def telling_items(columns: Collection[str]) -> list[str]:
            """The dataset's columns that identify an item: its ids, or those the items share."""
            of_items = getattr(items_table, "column_names", getattr(items_table, "columns", None))
            shared = [name for name in columns if of_items is not None and name in of_items]
            return _id_columns(columns, id_field) or shared

        rows = column_rows(given, heeds_types, telling_items)
        if isinstance(given, list | tuple) and not all(isinstance(row, dict) for row in given):
            rows = [{VALUE: answer} for answer in given]
        return cls(given, rows, items_table, id_field, heeds_types) if rows else None

    @property
    def extension(self) -> str:
        """The extension of the file that `as_file` makes."""
        return "jsonl" if self._holds_rows or self._has_classes else "json"

    @property
    def answers(self) -> list[tuple[Json, Json]]:
        """Each answer as it was given, with the name of its class if it has one."""
        return [(row[VALUE], row.get(CLASS_NAMES)) for row in self._rows]

    def as_file(self, items: Sequence[Item]) -> bytes:
        """The file of a key that says plainly which answer each of these items has."""
        ids = [item.id for item in items]
        order = self._order(items, ids)
        if order is None:  # the key's reader will name the items that lack an answer
            places = (f"row {number}" for number in range(1, len(self._rows) + 1))
            ids = checked_ids(zip(places, self._labels, strict=True), "the key")
            order = list(range(len(ids)))
        by_id = {item_id: self._rows[at] for item_id, at in zip(ids, order, strict=True)}
        needs_ids = ids != _positions(len(ids))
        lines: list[Json]
        if self.extension == "jsonl":
            lines = [
                {**self._as_row(row), **({"item": item_id} if needs_ids else {})}
                for item_id, row in by_id.items()
            ]
        else:
            answers = {item_id: row[VALUE] for item_id, row in by_id.items()}
            lines = [answers if needs_ids else list(answers.values())]
        return "".join(json.dumps(line) + "\n" for line in lines).encode()

    def doubts(self, items: Sequence[Item]) -> list[str]:
        """A warning, if only the first answers are taken, and nothing shows that they are meant."""
        first = list(range(len(items)))
        if len(self._rows) <= len(items) or self._labels_are_ids or self._by_shared_text(items):
            return []
        if self._order(items, [item.id for item in items]) != first or self._repeats(items, first):
            return []
        return [
            f"the key has {len(self._rows):,} answers for {len(items):,} items, and its first are "
            "taken. If the items were filtered or sampled, do the same to the key"
        ]

    def _as_row(self, row: Fields) -> Fields:
        if self._holds_rows:
            return dict(row[VALUE])
        names = {"answer": row[CLASS_NAMES][VALUE]} if VALUE in row.get(CLASS_NAMES, ()) else {}
        return {"answer": row[VALUE], CLASS_NAMES: names}

    def _order(self, items: Sequence[Item], ids: list[str]) -> _Order | None:
        """For each item, the position of its answer. None if the answers do not cover the items."""
        frame = self._frame_labels if self._is_series else None
        is_as_long = len(self._rows) == len(ids) and not items[0].group  # groups have no one order
        in_order = list(range(len(ids))) if is_as_long else None
        if self._labels_are_ids and (by_id := self._by_labels(ids)):
            return by_id
        # A Series goes with a frame as it does in pandas, wherever their indexes tell anything.
        if frame == self._labels:
            return in_order
        if frame and frame != _positions(len(frame)):
            return self._by_labels(frame)
        ids_are_positions = ids == _positions(len(ids))
        if self._labels_are_ids and not ids_are_positions:
            return None

        if by_text := self._by_shared_text(items):
            return by_text
        if frame and len(self._rows) > len(ids) and not ids_are_positions:
            # The frame may be any part of the Series' own, with its index reset.
            orders = (self._by_labels(frame), self._by_labels(ids))
            return self._borne_out(items, list(filter(None, orders)))
        by_label = self._by_labels(frame or ids)
        if in_order is None or by_label == in_order:
            return by_label
        if by_label is None and (ids_are_positions or not self._shows_a_shuffle()):
            return in_order
        return self._borne_out(items, [order for order in (in_order, by_label) if order])

    def _by_labels(self, wanted: list[str]) -> _Order | None:
        return _positions_among(self._labels, wanted)

    def _by_shared_text(self, items: Sequence[Item]) -> _Order | None:
        """The order that matches the texts beside the answers to the items' own, if one does.

        A dataset has no index to go by.
        """
        columns = [
            name for name, cell in self._rows[0].items() if name != VALUE and isinstance(cell, str)
        ]
        if self._is_series or not columns:
            return None
        beside = [repr([row.get(name) for name in columns]) for row in self._rows]
        of_items = [repr([(item.row or {}).get(name) for name in columns]) for item in items]
        return _positions_among(beside, of_items)

    def _shows_a_shuffle(self) -> bool:
        """Whether the key's or the items' index is of numbers that are out of order."""
        indexes = (self._labels, self._frame_labels or [])
        counts = (map(int, labels) for labels in indexes if all(map(str.isdecimal, labels)))
        return any(later < earlier for count in counts for earlier, later in pairwise(count))

    def _borne_out(self, items: Sequence[Item], orders: list[_Order]) -> _Order:
        """The order in which the answers repeat a column of the items. Refuses if there is none."""
        keys = [[self._rows[at][VALUE] for at in order] for order in orders]
        if len(keys) > 1 and keys[0] == keys[1]:
            return orders[0]
        repeating = [order for order in orders if self._repeats(items, order)]
        if len(repeating) != 1:
            raise InputError(
                "the items or the key were reordered or filtered, so the key's answers may follow "
                "the items' present order or their former one. Give the key as {id: answer}, or "
                "take both from one frame: the items as its columns, and the key as a Series with "
                "its index"
            )
        return repeating[0]

    def _repeats(self, items: Sequence[Item], order: _Order) -> bool:
        rows, key = [item.row or {} for item in items], [self._rows[at][VALUE] for at in order]
        return any([row.get(field) for row in rows] == key for field in rows[0])


def _positions_among(labels: list[str], wanted: list[str]) -> _Order | None:
    """Where each wanted label is. None if one is absent, or if the labels repeat."""
    position_of = {label: position for position, label in enumerate(labels)}
    if len(position_of) < len(labels) or not position_of.keys() >= set(wanted):
        return None
    return [position_of[label] for label in wanted]


def _id_columns(columns: Any, id_field: str) -> list[str]:
    return [name for name in columns if loose_name(str(name)) in (loose_name(id_field), "item")]


def _positions(count: int) -> list[str]:
    return list(map(str, range(count)))


def _texts(labels: Any) -> list[str]:
    return [id_text(label) or str(label) for label in labels]
