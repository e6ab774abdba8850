"""What a claim says of whether its items had been run before in this ledger."""

from idkmesh_ledger.core.claims.fields import MAX_LISTED_ITEMS, Exposure
from idkmesh_ledger.core.history import exposure
from idkmesh_ledger.core.history.exposure import all_tracks, happened_by
from idkmesh_ledger.core.model.bodies import Seen
from idkmesh_ledger.core.model.branches import forks
from idkmesh_ledger.core.model.cohort import Cohort, declared_seen
from idkmesh_ledger.core.model.track import Track
from idkmesh_ledger.messages import some


def exposure_of(track: Track, running_with_sealed_items: list[str]) -> Exposure:
    """Whether the track's items had been run before. Sealed items cannot be compared."""
    cohort = track.cohort
    # Waiting to finish while another cohort gives the answers away is exposure too.
    ended = max(track.start.seq if cohort.is_frozen else cohort.chain.size, track.tally.last)
    positions = exposure.exposed(cohort, ended) | _declared_positions(cohort)
    if cohort.state.draw:  # until then, any of its items may come to count
        positions.intersection_update(cohort.counted)
    same_file = exposure.read_otherwise(cohort)
    reason = None if positions else _why_unknown(track, ended, same_file)
    return Exposure(
        status="exposed" if positions else "unknown" if reason else "fresh",
        reason=reason,
        count=len(positions),
        items=exposure.ids_at(cohort, set(sorted(positions)[:MAX_LISTED_ITEMS])),
        shared_with=exposure.sharing_ids(cohort) + [other.id for other in same_file],
        uncompared=[other for other in running_with_sealed_items if other != cohort.id],
    )


def _declared_positions(cohort: Cohort) -> set[int]:
    """The items that the definition or the freeze declares seen."""
    bodies: list[Seen] = [cohort.definition.body]
    if cohort.is_frozen:
        bodies.append(cohort.freeze.body)
    positions: set[int | None] = set()
    for body in bodies:
        seen = declared_seen(cohort.chain, body)
        positions.update(
            range(cohort.items.count) if seen is None else map(cohort.items.position, seen)
        )
    return {position for position in positions if position is not None}


def _why_unknown(track: Track, ended: int, same_file: list[Cohort]) -> str | None:
    """Why items that are not known to be exposed are not known to be fresh either."""
    cohort = track.cohort
    if track.state.retrospective:
        return "results existed before the freeze"
    if cohort.items.state.is_sealed:
        return "its items are sealed, and cannot be compared until the reveal"
    ran = [other for other in all_tracks(same_file) if happened_by(other.tally.first, ended)]
    if ran:
        ids = dict.fromkeys(other.cohort.id for other in ran)
        return f"{some(ids)} ran the same items file before, under other ids"
    if forks(cohort.chain).read() and _ran_on_a_branch(cohort, ended):
        return "another branch of this ledger ran a cohort with some of its items"
    return None


def _ran_on_a_branch(cohort: Cohort, ended: int) -> bool:
    if exposure.tried_on_a_branch(cohort, ended):
        return True
    others = all_tracks(exposure.sharing(cohort))
    return any(happened_by(other.state.forked_at, ended) for other in others)
