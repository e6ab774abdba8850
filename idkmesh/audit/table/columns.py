"""The table's columns: their names, their order and their types."""

from collections import defaultdict
from typing import Literal, NamedTuple

from idkmesh_ledger.audit.table.row import Fields, Row
from idkmesh_ledger.store.errors import InputError

MAX_COLUMNS = 10_000  # every row has them all, however few rows fill one

# "json" is for lists and maps, and for a column whose cells differ in type.
CellType = Literal["text", "integer", "number", "boolean", "json"]
FlatRow = dict[str, object]  # a cell for each column

# The prefixes of the columns that come from a row's four maps.
ITEM, FIELD, METRIC, VALUE = PREFIXES = "item.", "field.", "metric.", "value."

# The first fields of a `Row`, each with its type where no cell says otherwise.
FIXED_COLUMNS: dict[str, CellType] = {
    "item": "text",
    "arm": "text",
    "repeat": "integer",
    "status": "text",
    "score": "number",
    "answer": "text",
    "extracted": "text",
    "key": "text",
    "error": "text",
    "note": "text",
    "tries": "integer",
    "entry": "text",
}

_TYPES: dict[type, CellType] = {str: "text", int: "integer", float: "number", bool: "boolean"}
_LARGEST_EXACT = 2**53  # a float cannot stand for every integer past this


class Column(NamedTuple):
    name: str
    type: CellType


class ColumnSurvey:
    """Learns which columns a table has, and of what type, from the cells that go into it."""

    def __init__(self) -> None:
        self._declared = dict(FIXED_COLUMNS)
        self._seen = defaultdict[str, set[CellType]](set)

    def declare(self, name: str, cell_type: CellType) -> None:
        """Add a column even if no row fills it. `cell_type` is its type if none does."""
        self._declared[name] = cell_type

    def note(self, name: str, cell: object) -> None:
        """Note one cell of a column."""
        types = self._seen[name]
        if type(cell) is int and abs(cell) > _LARGEST_EXACT:
            types.add("json")
        elif cell is not None:
            types.add(_TYPES.get(type(cell), "json"))

    def note_each(self, prefix: str, cells: Fields) -> None:
        """Note the cells of one of a row's maps."""
        for name, cell in cells.items():
            self.note(prefix + name, cell)

    def columns(self) -> list[Column]:
        """The fixed columns, and then those of each prefix in the order of their names."""
        names = sorted(self._declared.keys() | self._seen.keys())
        if len(names) > MAX_COLUMNS:
            raise InputError(
                f"the items and outcomes have {len(names):,} different fields, and a table has at "
                f"most {MAX_COLUMNS:,} columns. Read them with `log --json` and `cat`"
            )
        prefixed = [name for prefix in PREFIXES for name in names if name.startswith(prefix)]
        return [Column(name, self._type_of(name)) for name in (*FIXED_COLUMNS, *prefixed)]

    def _type_of(self, name: str) -> CellType:
        types = self._seen.get(name) or {self._declared.get(name, "text")}
        if types == {"integer", "number"}:
            return "number"
        return next(iter(types)) if len(types) == 1 else "json"


def flat_row(row: Row, empty_row: FlatRow) -> FlatRow:
    """The row as a cell for each column. `empty_row` has None for each, in order."""
    cells = empty_row.copy()
    cells.update(zip(FIXED_COLUMNS, row, strict=False))
    maps: tuple[Fields, ...] = row.item_fields, row.fields, row.metrics, row.values
    for prefix, members in zip(PREFIXES, maps, strict=True):
        for name, cell in members.items():
            cells[prefix + name] = cell
    return cells
