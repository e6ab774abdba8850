"""Which of a cohort's items were already in play when it was frozen."""

from collections.abc import Iterator
from typing import NamedTuple

from idkmesh_ledger.inputs.items import Item
from idkmesh_ledger.ledger.findings import some
from idkmesh_ledger.rules.items import ItemSet, identity, listed_items
from idkmesh_ledger.rules.state import Cohort, get_cohort


class Exposed(NamedTuple):
    """Positions of items, by what had happened to them in other cohorts."""

    outcomes: set[int]
    otherwise: set[int]  # a run, or a key made public


def _frozen_on(cohort: Cohort, items: ItemSet) -> list[Cohort]:
    return [get_cohort(cohort.chain, each) for each in items.record["cohorts"] if each != cohort.id]


def sharing(cohort: Cohort) -> list[Cohort]:
    """The other frozen cohorts that have one of this cohort's items."""
    related = [] if cohort.items.record["sealed"] else cohort.items.related()
    return [other for items in related for other in _frozen_on(cohort, items)]


def _opened(other: Cohort, before: int, keeps_secret: bool) -> bool:
    marks = [other.tally["first_run"], other.record["revealed"]]
    if keeps_secret and "key" in other.definition["body"]:
        marks.append(other.freeze["seq"])  # sealing a key that was once public hides nothing
    return any(mark is not None and mark < before for mark in marks)


def _counterparts(cohort: Cohort, wanted: set[int]) -> Iterator[tuple[int, int, int]]:
    """Each item's position here, with the set and position of each item that is the same."""
    items = cohort.items
    for position in range(items.count):
        for number, there in items.places(items.identity(position)):
            if number in wanted:
                yield position, number, there


def exposed(cohort: Cohort, before: int) -> Exposed:
    found = Exposed(set(), set())
    keeps_secret = "sealed" in cohort.definition["body"]
    tried: dict[int, list[Cohort]] = {}
    opened: set[int] = set()
    for other in sharing(cohort):
        number, first = other.definition["items"], other.tally["first"]
        if other.tally["outcomes"] and first is not None and first < before:
            tried.setdefault(number, []).append(other)
        if _opened(other, before, keeps_secret):
            opened.add(number)
    if not tried and not opened:
        return found
    for position, number, there in _counterparts(cohort, opened | tried.keys()):
        if number in opened:
            found.otherwise.add(position)
        firsts = (other.slots.first_outcome(there) for other in tried.get(number, ()))
        if position not in found.outcomes and any(s is not None and s < before for s in firsts):
            found.outcomes.add(position)
    return found


def with_outcomes(cohort: Cohort, items: list[Item]) -> list[str]:
    """Those of these items, which the ledger need not hold, that have an outcome in it."""

    def tried(number: int, position: int) -> bool:
        others = _frozen_on(cohort, ItemSet(cohort.pages, number))
        return any(other.slots.first_outcome(position) is not None for other in others)

    return [
        item.id
        for item in items
        if any(
            tried(*at) for at in cohort.items.places(identity(item.id, item.group, item.row or {}))
        )
    ]


def seen_message(items: list[str]) -> str:
    return (
        f"this ledger already holds outcomes for {some(items)}. "
        "Leave out what was seen, or declare it with --seen ID or --seen all"
    )


def item_ids(cohort: Cohort) -> Iterator[str]:
    """In order of position."""
    if cohort.is_mesh:
        return iter(cohort.definition["tasks"])
    return (item for item, _, _ in listed_items(cohort.chain, cohort.items.record["source"]))


def named(cohort: Cohort, positions: set[int]) -> list[str]:
    if not positions:
        return []
    return [item for position, item in enumerate(item_ids(cohort)) if position in positions]
