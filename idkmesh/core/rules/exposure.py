"""Which of a cohort's items other cohorts had already put in play."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from idkmesh_ledger.core.rules import lineage
from idkmesh_ledger.core.state.cohort import Cohort, get_cohort
from idkmesh_ledger.core.state.items import Item, ItemSet, identity, listed_items
from idkmesh_ledger.store.text import some


class Exposed(NamedTuple):
    """Positions of items, by what had happened to them in other cohorts."""

    outcomes: set[int]
    otherwise: set[int]  # a run, or a key made public


def _frozen_on(cohort: Cohort, items: ItemSet) -> list[Cohort]:
    others = filter(lineage.same_items_with(cohort), items.record["cohorts"])
    return [get_cohort(cohort.chain, each) for each in others if each != cohort.id]


def sharing(cohort: Cohort) -> list[Cohort]:
    """The other frozen cohorts that have one of this cohort's items."""
    related = [] if cohort.items.record["sealed"] else cohort.items.related()
    return [other for items in related for other in _frozen_on(cohort, items)]


def _item_files(cohort: Cohort) -> list[str]:
    files, inputs = cohort.definition["files"], cohort.definition["body"].get("inputs", {})
    return [files[each["path"]] for each in inputs.get("items", ()) if each["path"] in files]


def note_item_files(cohort: Cohort) -> None:
    for digest in _item_files(cohort):
        cohort.pages.edit(f"read-by/{digest}", list).append(cohort.id)


def read_otherwise(cohort: Cohort) -> list[Cohort]:
    """Frozen cohorts with one of its items files, whose other `id_field` made other items of it."""
    related = {items.number for items in cohort.items.related()}
    readers = (cohort.pages.get(f"read-by/{digest}") or () for digest in _item_files(cohort))
    others = (get_cohort(cohort.chain, each) for each in dict.fromkeys(chain(*readers)))
    return [other for other in others if other.definition["items"] not in related]


def has_open_key(cohort: Cohort) -> bool:
    body = cohort.definition["body"]
    key = body.get("inputs", {}).get("key")
    return key is not None and key not in body.get("sealed", {}).get("paths", ())


def note_open_key(items: ItemSet, seq: int) -> None:
    record = items.edit()
    record["key_open"] = min(record["key_open"] or seq, seq)


def _by(mark: int | None, seq: int) -> bool:
    """Equal seqs are entries of one rejoined branch, whose order is taken at its worst."""
    return mark is not None and mark <= seq


def _counterparts(cohort: Cohort, wanted: set[int]) -> Iterator[tuple[int, int, int]]:
    """Each item's position here, with the set and position of each item that is the same."""
    items = cohort.items
    for position in range(items.count):
        for number, there in items.places(items.identity(position)):
            if number in wanted:
                yield position, number, there


def _only_errored(cohort: Cohort, position: int) -> bool:
    first = cohort.slots.first_outcome
    return first(position) is not None and first(position, errors=False) is None


def exposed(cohort: Cohort, ended: int) -> Exposed:
    """By what other cohorts had done up to the seq `ended`."""
    found = Exposed(set(), set())
    tried: dict[int, list[Cohort]] = {}
    ran: dict[int, list[Cohort]] = {}  # with runs that exposed all but the items that errored
    opened: set[int] = set()
    errors = cohort.rules < 2  # from rules 2 on, an error has shown nothing
    for other in sharing(cohort):
        number = other.definition["items"]
        if other.tally["outcomes"] and _by(other.tally["first"], ended):
            tried.setdefault(number, []).append(other)
        if _by(other.record["revealed"], ended):
            opened.add(number)
        elif _by(other.tally["first_run"], ended):
            if errors or other.has_silent_run or other.record["forked_at"]:
                opened.add(number)
            else:
                ran.setdefault(number, []).append(other)
    if "sealed" in cohort.definition["body"] and not has_open_key(cohort):
        # Sealing hides nothing if any cohort, even a draft, has had the answers in the open.
        related = [] if cohort.items.record["sealed"] else cohort.items.related()
        if not errors and cohort.items.record["bare"]:
            related = [each.items for each in lineage.family(cohort).values() if has_open_key(each)]
        opened.update(each.number for each in related if _by(each.record["key_open"], ended))
    if not (tried or opened or ran):
        return found
    for position, number, there in _counterparts(cohort, opened | tried.keys() | ran.keys()):
        if number in opened or not all(_only_errored(each, there) for each in ran.get(number, ())):
            found.otherwise.add(position)
        firsts = (
            other.slots.first_outcome(there, errors=errors) for other in tried.get(number, ())
        )
        if position not in found.outcomes and any(_by(seq, ended) for seq in firsts):
            found.outcomes.add(position)
    return found


def precedents(cohort: Cohort, items: list[Item]) -> tuple[list[str], list[Cohort]]:
    """For items that the ledger need not hold: those with an outcome, and who has frozen any."""
    tried, frozen = [], dict[int, list[Cohort]]()
    for item in items:
        for number, position in cohort.items.places(identity(item.id, item.group, item.row or {})):
            if number not in frozen:
                frozen[number] = _frozen_on(cohort, ItemSet(cohort.pages, number))
            if any(
                other.slots.first_outcome(position, errors=cohort.rules < 2) is not None
                for other in frozen[number]
            ):
                tried.append(item.id)
    return list(dict.fromkeys(tried)), list(chain(*frozen.values()))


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
