"""Which of a cohort's items other cohorts had already *exposed*: run, recorded or revealed."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from idkmesh_ledger.core.history import lineage
from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.branches import tried_on_branches
from idkmesh_ledger.core.model.cohort import Cohort, burned_ids, get_cohort, readers_of
from idkmesh_ledger.core.model.items import Item, ItemSet, identity_of
from idkmesh_ledger.core.model.track import Track, tracks_of
from idkmesh_ledger.messages import some

Exposes = Callable[[int], bool]  # whether something exposed the item at a position


def _others_frozen_on(cohort: Cohort, items: ItemSet) -> list[str]:
    others = items.state.cohorts.copy()
    if cohort.is_frozen and items.number == cohort.items.number:
        others.remove(cohort.id)
    only = lineage.cohorts_with_same_items(cohort)
    return others if only is None else [other for other in others if other in only]


def _comparable_sets(cohort: Cohort) -> list[ItemSet]:
    return [] if cohort.items.state.is_sealed else cohort.items.related()


def sharing_ids(cohort: Cohort) -> list[str]:
    """The ids of the other frozen cohorts that share an item with this one. May be thousands."""
    ids: list[str] = []
    for items in _comparable_sets(cohort):
        ids += _others_frozen_on(cohort, items)
    return ids


def sharing(cohort: Cohort) -> list[Cohort]:
    """The other frozen cohorts that share an item with this one."""
    return [get_cohort(cohort.chain, other) for other in sharing_ids(cohort)]


def burned_sharing(cohort: Cohort) -> list[Cohort]:
    """The other cohorts that share an item with this one, and are burned."""
    burned = burned_ids(cohort.chain).read()
    others = sharing_ids(cohort) if burned else []
    return [get_cohort(cohort.chain, other) for other in others if other in burned]


def all_tracks(cohorts: Iterable[Cohort]) -> Iterator[Track]:
    """Every track of these cohorts. A later arm exposes the items as the frozen arms do."""
    return (track for cohort in cohorts for track in tracks_of(cohort))


def _item_files(cohort: Cohort) -> list[str]:
    files = cohort.definition.files
    paths = (listed["path"] for listed in cohort.definition.inputs["items"])
    return [files[path] for path in paths if path in files]


def note_item_files(cohort: Cohort) -> None:
    """Record a frozen cohort as a reader of each of its items files that is not sealed."""
    for digest in _item_files(cohort):
        readers_of(cohort.chain, digest).edit().append((cohort.id, cohort.items.number))


def read_otherwise(cohort: Cohort) -> list[Cohort]:
    """Frozen cohorts that read one of this cohort's items files, yet share no item with it.

    That happens when they chose another `id_field`.
    """
    related = {items.number for items in cohort.items.related()}
    others = [
        other
        for digest in _item_files(cohort)
        for other, item_set in readers_of(cohort.chain, digest).read()
        if item_set not in related
    ]
    return [get_cohort(cohort.chain, other) for other in dict.fromkeys(others)]


def happened_by(happened: int | None, seq: int) -> bool:
    """Whether `happened` is at or before `seq`. Equal counts: a kept branch has one seq."""
    return happened is not None and happened <= seq


def tried_on_a_branch(cohort: Cohort, seq: int) -> bool:
    """Whether by `seq` a forked branch ran any of these items, under a freeze that we lack."""
    tried = tried_on_branches(cohort.chain).read()
    related = cohort.items.related() if tried else []
    return any(happened_by(tried.get(items.number), seq) for items in related)


def exposed(cohort: Cohort, seq: int, *, only_by_outcomes: bool = False) -> set[int]:
    """The positions of the items that other cohorts had put in play by this seq.

    That takes an outcome or, unless `only_by_outcomes`, a run or a key made public. A result file
    with rows for undrawn items does not say for which, and so exposes them all.
    """
    item_sets = _comparable_sets(cohort)
    exposures_of = partial(_exposures, cohort, seq=seq, only_by_outcomes=only_by_outcomes)
    if not any(any(exposures_of(item_set)) for item_set in item_sets):
        return set()
    fresh = set(cohort.items.identities())
    cohort.chain.allowance.spend(charges.SLOT * cohort.items.count)
    for item_set in item_sets:
        shared: list[tuple[bytes, int]] | None = None
        for exposes in exposures_of(item_set) if fresh else ():
            if shared is None:
                cohort.chain.allowance.spend(charges.ITEM * len(fresh))
                shared = [(item, at) for item in fresh for at in item_set.positions_with(item)]
            fresh -= {item for item, at in shared if exposes(at)}
            shared = [(item, at) for item, at in shared if item in fresh]
            if not shared:  # the first cohort to run a benchmark usually settles it
                break
    return {at for at, item in enumerate(cohort.items.identities()) if item not in fresh}


def _exposures(
    cohort: Cohort, item_set: ItemSet, seq: int, only_by_outcomes: bool
) -> Iterator[Exposes]:
    """One test for each thing that had exposed items of the set by this seq."""
    errors_count = cohort.version.errors_expose_items
    if not only_by_outcomes and _key_was_open(cohort, item_set, seq):
        yield _every_item
    others = (get_cohort(cohort.chain, other) for other in _others_frozen_on(cohort, item_set))
    for track in all_tracks(others):
        had_run = not only_by_outcomes and happened_by(track.tally.first_run, seq)
        was_revealed = not only_by_outcomes and happened_by(track.cohort.state.revealed, seq)
        ran_undrawn = not only_by_outcomes and happened_by(track.state.ran_undrawn_at, seq)
        if was_revealed or ran_undrawn or (had_run and (errors_count or _hides_results(track))):
            yield _every_item
        elif had_run:
            yield partial(_did_more_than_fail, track)
        elif track.tally.outcomes and happened_by(track.tally.first, seq):
            yield partial(_had_outcome, track, seq, errors_count)


def _hides_results(track: Track) -> bool:
    """Whether the track's runs may have shown results that its outcomes do not account for."""
    return track.has_silent_run or track.state.forked_at is not None


def key_was_open(cohort: Cohort, seq: int) -> bool:
    """Whether by this seq any cohort or draft had, in the open, answers that this one seals."""
    return any(_key_was_open(cohort, item_set, seq) for item_set in _comparable_sets(cohort))


def _key_was_open(cohort: Cohort, item_set: ItemSet, seq: int) -> bool:
    """Whether the cohort seals a key that any cohort or draft on this set had shown by `seq`."""
    if not cohort.definition.has_seal or cohort.definition.has_open_key:
        return False
    family = lineage.cohorts_with_same_items(cohort)
    if family is not None:
        with_open_key = (other for other in family.values() if other.definition.has_open_key)
        if all(other.items.number != item_set.number for other in with_open_key):
            return False
    return happened_by(item_set.state.key_open_at, seq)


def _every_item(position: int) -> bool:
    return True


def _first_outcome(track: Track, position: int, errors_count: bool) -> int | None:
    track.chain.allowance.spend(charges.TRY * len(track.slots.arms) * track.slots.repeats)
    return track.slots.first_outcome(position, errors=errors_count)


def _had_outcome(track: Track, seq: int, errors_count: bool, position: int) -> bool:
    return happened_by(_first_outcome(track, position, errors_count), seq)


def _did_more_than_fail(track: Track, position: int) -> bool:
    """Whether a run may have shown this item's result: it counts, and has not only errored."""
    if position not in track.cohort.counted:
        return False
    has_outcome = _first_outcome(track, position, errors_count=True) is not None
    has_answer = _first_outcome(track, position, errors_count=False) is not None
    return has_answer or not has_outcome


def precedents(cohort: Cohort, items: Iterable[Item]) -> tuple[list[str], list[Cohort]]:
    """The ids of the items that have outcomes elsewhere, and the cohorts that froze any item.

    The caller supplies the items, since the ledger lacks their content while they are sealed.
    """
    errors_count = cohort.version.errors_expose_items
    tried: dict[str, None] = {}
    frozen_on: dict[int, list[Cohort]] = {}
    for item in items:
        for number, position in cohort.items.places(identity_of(item._replace(row=item.row or {}))):
            if number not in frozen_on:
                others = _others_frozen_on(cohort, ItemSet(cohort.chain.pages, number))
                frozen_on[number] = [get_cohort(cohort.chain, other) for other in others]
            for track in all_tracks(frozen_on[number]):
                if track.slots.first_outcome(position, errors=errors_count) is not None:
                    tried[item.id] = None
                    break
    return list(tried), [other for others in frozen_on.values() for other in others]


def seen_message(item_ids: list[str]) -> str:
    """What to tell an author who freezes items that have outcomes already."""
    return (
        f"this ledger already holds outcomes for {some(item_ids)}. "
        "Leave out what was seen, or declare it with --seen ID or --seen all"
    )


def ids_at(cohort: Cohort, positions: set[int]) -> list[str]:
    """The ids of the items at these positions, in order."""
    if not positions:
        return []
    return [item for position, item in enumerate(cohort.item_ids()) if position in positions]
