"""What a claim says of a contest: its terms, its entrants, and which of their entries count."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import date, datetime
from math import inf

from idkmesh_ledger.core.claims.fields import ContestClaim
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.contest import PARTS, PUBLIC, items_outside, numbered, split_of
from idkmesh_ledger.core.model.track import Track, later_tracks, named_track
from idkmesh_ledger.core.rules.result_files import CLOCK_SKEW
from idkmesh_ledger.core.verdicts.ranking import Ranker
from idkmesh_ledger.ledger.format.findings import Finding
from idkmesh_ledger.ledger.format.times import microseconds, moment
from idkmesh_ledger.ledger.verify.anchor_entries import Anchor
from idkmesh_ledger.messages import count


def contest_of(cohort: Cohort) -> ContestClaim | None:
    """The terms and the counts of a contest. None for any other cohort."""
    terms = cohort.definition.body.get("contest")
    if terms is None:
        return None
    entries, sizes = _entries_by_key(cohort), Counter(split_of(cohort).read())
    return ContestClaim(
        split=terms.get("split"),
        closes=terms.get("closes"),
        per_day=int(terms["per_day"]) if "per_day" in terms else None,
        final=terms["final"],
        keys=len(entries),
        submissions=sum(map(len, entries.values())),
        parts={part: sizes[part] for part in PARTS} if sizes else None,
        passed_over=[] if cohort.is_sealed else passed_over(cohort),
    )


def _entries_by_key(cohort: Cohort) -> dict[bytes, list[Track]]:
    """Each entrant's submissions, in the order of their counters."""
    entries = defaultdict[bytes, list[Track]](list)
    for track in later_tracks(cohort):
        if track.submitter:
            entries[track.submitter].append(track)
    return {key: sorted(tracks, key=_counter) for key, tracks in entries.items()}


def _counter(track: Track) -> int:
    arm = numbered(track.later_arm or "")
    assert arm
    return arm.counter


def passed_over(cohort: Cohort) -> list[str]:
    """The arms that the final ranking leaves out: all but one of each key."""
    is_by_best = cohort.definition.body["contest"]["final"] == "best"
    merit = _public_merit(cohort) if is_by_best else lambda track: 0.0
    left_out: list[str] = []
    for tracks in _entries_by_key(cohort).values():
        # Of equal ones the last counts. A bad box counts only for a key that has no good one.
        counted = max(reversed(tracks), key=lambda track: (not track.has_bad_box, merit(track)))
        left_out += (arm for track in tracks if track is not counted for arm in track.arms)
    return left_out


def _public_merit(cohort: Cohort) -> Callable[[Track], float]:
    ranker = Ranker(cohort)
    sign = -1 if ranker.by and ranker.by.lower_is_better else 1

    def merit(track: Track) -> float:
        score = ranker.score(track.later_arm or "", items_outside(cohort, PUBLIC))
        return -inf if score is None else sign * score

    return merit


def breach_of_policy(track: Track) -> Finding | None:
    """How a submission breaks `closes` or `per_day`, by the dates that its keeper gave entries."""
    cohort, joining = track.cohort, track.joining
    terms = cohort.definition.body.get("contest")
    if terms is None or joining is None or joining.submitter is None:
        return None
    if has_closed(cohort, moment(joining.time)):
        return Finding("closed", None, f"{cohort.id} closed at {terms['closes']}")
    if "per_day" not in terms:
        return None
    if _places_in_their_days(cohort, joining.submitter)[joining.body["arm"]] <= terms["per_day"]:
        return None
    day = moment(joining.time).date()
    allowed = f"{cohort.id} takes {count(int(terms['per_day']), 'submission')} a day from each key"
    return Finding("over-quota", None, f"{allowed}, and this one had used those of {day} (UTC)")


def _places_in_their_days(cohort: Cohort, key: bytes) -> dict[str, int]:
    """For each of a key's submissions, its number, from 1, among that key's on the same day."""
    arms = cohort.submitted_by(key).read()

    def count_them() -> dict[str, int]:
        places, so_far = {}, Counter[date]()
        for arm in arms:
            joining = named_track(cohort, arm).joining
            assert joining
            day = moment(joining.time).date()
            so_far[day] += 1
            places[arm] = so_far[day]
        return places

    # Remembered, since each submission's claim asks, and a key may have thousands.
    return cohort.chain.pages.remembered(("places", cohort.number, key, len(arms)), count_them)


def early_reveal(cohort: Cohort, anchors: Sequence[Anchor]) -> datetime | None:
    """A moment before a contest's deadline by which it had been revealed, if there is one.

    The reveal's own date is the keeper's word. A trusted anchor can show that it came earlier.
    """
    seq, dated = cohort.state.revealed, cohort.state.reveal_time
    if seq is None or dated is None or "closes" not in cohort.definition.body["contest"]:
        return None
    covering = (anchor for anchor in anchors if anchor.by and anchor.size > seq)
    attested = (anchor.time for anchor in covering if anchor.time)
    bounds = [microseconds(time) + CLOCK_SKEW for time in attested]  # its clock may be slow
    revealed_by = moment(min([dated, *bounds]))
    return None if has_closed(cohort, revealed_by) else revealed_by


def has_closed(cohort: Cohort, now: datetime) -> bool:
    """Whether a contest's deadline lies before this moment, which is in UTC."""
    closes = cohort.definition.body["contest"].get("closes")
    # As texts, since a stranger's cohort may name a day that no month has.
    return closes is not None and f"{now.isoformat()[:19]}Z" > closes
