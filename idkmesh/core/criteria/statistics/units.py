"""What the bootstrap draws from: units of items, in strata, all in the order of their values.

No id, name or position plays a part, so an author cannot steer the draws. These are steps 2 to 4
of "The bootstrap" in docs/spec/criteria.md.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import repeat
from typing import Final, NamedTuple

from idkmesh_ledger.core.criteria.statistics.members import (
    Members,
    Row,
    number_columns,
    text_columns,
    whole_numbers,
)
from idkmesh_ledger.ledger.verify.allowance import Allowance

NO_ROW: Final = -1  # the rank for an item that an aggregate leaves out; an empty row sorts first

Item = tuple[int, ...]  # the rank of its row in each aggregate, which sorts as the row does
Unit = tuple[Item, ...]
Stratum = list[Unit]


class RankedRows(NamedTuple):
    """One aggregate's rows, in order."""

    rows: list[Row]  # each different row once, so that its place is its rank
    rank_of_item: list[int]


def rank_rows(members: Members, allowance: Allowance) -> RankedRows:
    """Sort an aggregate's different rows, and find each item's among them."""
    key_of_kind = dict(zip(members.rows, _sort_keys(members, allowance), strict=True))
    row_of_key = {key: members.rows[kind] for kind, key in key_of_kind.items()}
    sorted_keys = sorted(row_of_key)
    rank_of_key = {key: rank for rank, key in enumerate(sorted_keys)}
    rank_of_kind = {kind: rank_of_key[key] for kind, key in key_of_kind.items()}
    return RankedRows(
        rows=[row_of_key[key] for key in sorted_keys],
        rank_of_item=list(map(rank_of_kind.get, members.kinds, repeat(NO_ROW))),
    )


def _sort_keys(members: Members, allowance: Allowance) -> list[tuple[int | bytes, ...]]:
    """For each row, a tuple that sorts as it does. Fractions would be slow to compare."""
    rows = list(members.rows.values())
    if rows and isinstance(rows[0][0], bytes):
        return list(zip(*text_columns(rows), strict=True))
    columns = [whole_numbers(column, allowance)[0] for column in number_columns(rows)]
    return list(zip(*columns, strict=True))


def sorted_strata(
    ranked: Sequence[RankedRows], clusters: Sequence[str] | None, strata: Sequence[str] | None
) -> list[Stratum]:
    """The items, gathered into units and those into strata, with every list sorted.

    `clusters` and `strata` have each item's cell in that column, if the criterion names one.
    """
    items: list[Item] = list(zip(*(rows.rank_of_item for rows in ranked), strict=True))
    if not clusters and not strata:
        units = Counter({(item,): count for item, count in sorted(Counter(items).items())})
        return [list(units.elements())] if items else []

    positions_by_unit: dict[str | int, list[int]] = defaultdict(list)
    for position in range(len(items)):
        positions_by_unit[clusters[position] if clusters else position].append(position)

    units_by_stratum: dict[frozenset[str] | None, Stratum] = defaultdict(list)
    for positions in positions_by_unit.values():
        stratum = frozenset(strata[at] for at in positions) if strata else None
        unit = tuple(sorted(items[at] for at in positions))
        units_by_stratum[stratum].append(unit)
    return sorted(sorted(units) for units in units_by_stratum.values())
