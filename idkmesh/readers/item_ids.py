"""The ids of a table of items or of answers: every row has one, and no two rows share one."""

from array import array
from collections.abc import Iterable, Iterator

from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.recurring import recurring
from idkmesh_ledger.readers.tables.table import Table
from idkmesh_ledger.readers.tables.values import Fields
from idkmesh_ledger.store.errors import InputError


def with_ids(table: Table, column: str | None) -> Iterator[tuple[str, Fields]]:
    """Each row's id, and its fields. The id is from `column`, else its index, else its position.

    A missing or repeated id raises InputError after the last row.
    """
    if column is None:
        ids = table.index or map(str, range(len(table)))
        yield from zip(ids, (fields for _, fields in table), strict=True)
        return
    hashes = array("q")  # a million ids would take ten times the memory
    suspects = set()
    for place, fields in table:
        item_id = table.id_in(place, fields, column)
        if item_id is None:
            suspects.add(hash(None))
        else:
            hashes.append(hash(item_id))
            yield item_id, fields
    suspects |= recurring(hashes)
    if suspects:
        placed = ((place, table.id_in(place, fields, column)) for place, fields in table)
        checked_ids((pair for pair in placed if hash(pair[1]) in suspects), table.name)


def checked_ids(placed_ids: Iterable[tuple[str, str | None]], name: str) -> list[str]:
    """The ids from pairs of place and id. Refuses the first that is missing or repeated."""
    first_place: dict[str, str] = {}
    for place, item_id in placed_ids:
        if item_id is None:
            raise InputError(
                f"{name}, {place}: there is no id. Give every row one, as text or a whole number."
            )
        if item_id in first_place:
            raise InputError(
                f"{name}, {place}: the id {shown(item_id)} is also that of "
                f"{first_place[item_id]}. Give each item an id of its own."
            )
        first_place[item_id] = place
    return list(first_place)
