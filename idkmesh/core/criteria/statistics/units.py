"""What the bootstrap draws from: units of items, in strata, all in the order of their values.

No id, name or position plays a part, so an author cannot steer the draws. These are steps 2 to 4
of "The bootstrap" in docs/spec/criteria.md.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import repeat
from typing import Final, NamedTuple

from idkmesh_ledger.core.criteria.statistics.members import Members, Row

NO_ROW: Final = -1  # the rank for an item that an aggregate leaves out; an empty row sorts first

Item = tuple[int, ...]  # the rank of its row in each aggregate, which sorts as the row does
Unit = tuple[Item, ...]
Stratum = list[Unit]


class RankedRows(NamedTuple):
    """One aggregate's rows, in order."""

    rows: list[Row]  # each different row once, so that its place is its rank
    rank_of_item: list[int]
    scale: int  # what the rows' numbers were multiplied by


def rank_rows(members: Members) -> RankedRows:
    """Sort an aggregate's different rows, and find each item's among them."""
    rows = sorted(set(members.rows.values()))
    rank_of_row = {row: rank for rank, row in enumerate(rows)}
    rank_of_kind = {kind: rank_of_row[row] for kind, row in members.rows.items()}
    rank_of_item = list(map(rank_of_kind.get, members.kinds, repeat(NO_ROW)))
    return RankedRows(rows, rank_of_item, members.scale)


def sorted_strata(
    ranked: Sequence[RankedRows], clusters: Sequence[str] | None, strata: Sequence[str] | None
) -> list[Stratum]:
    """The items, gathered into units and those into strata, with every list sorted.

    `clusters` and `strata` have each item's cell in that column, if the criterion names one.
    """
    items: list[Item] = list(zip(*(rows.rank_of_item for rows in ranked), strict=True))
    if not clusters and not strata:
        counts = Counter(items)
        units: Stratum = []
        for item in sorted(counts):
            units += [(item,)] * counts[item]
        return [units] if units else []

    positions_by_unit: dict[str | int, list[int]] = defaultdict(list)
    for position in range(len(items)):
        positions_by_unit[clusters[position] if clusters else position].append(position)

    units_by_stratum: dict[frozenset[str] | None, Stratum] = defaultdict(list)
    for positions in positions_by_unit.values():
        stratum = frozenset(strata[at] for at in positions) if strata else None
        unit = tuple(sorted(items[at] for at in positions))
        units_by_stratum[stratum].append(unit)
    return sorted(sorted(units) for units in units_by_stratum.values())
