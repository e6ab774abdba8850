"""Which arms lead, as far as the claim's own figures can say. It must agree with a leaderboard."""

from collections.abc import Iterator
from typing import NamedTuple

from idkmesh_ledger.reports.document.scores import accuracy_in_words, published_score
from idkmesh_ledger.reports.document.shown import Shown


class Ranked(NamedTuple):
    arm: str
    score: float
    words: str


def can_be_ranked(shown: Shown) -> bool:
    """Whether a ranking is fair. With errors left out, an arm could lead on a few chosen items."""
    result = shown.claim.result
    has_errors = any(track.claim.coverage.errored for track in (shown, *shown.later_arms))
    return not (has_errors and result and result.criterion["errors"] == "exclude")


def best_first(shown: Shown) -> list[Ranked]:
    """The arms, best first, from the tracks that have all their scores or a published standing."""
    ranked = (arm for track in _counted_tracks(shown) for arm in _ranked(track))
    is_descending = not shown.later_terms.get("lower_is_better")
    return sorted(ranked, key=lambda arm: arm.score, reverse=is_descending)


def leaves_out_a_score(shown: Shown) -> bool:
    """Whether `best_first` passes over a track that has some of its scores, but not all."""
    tracks = [] if shown.claim.sealed else _counted_tracks(shown)
    return any(track.scored and track.claim.missing for track in tracks)


def leaders(shown: Shown) -> list[str]:
    """The arms that share the first place. Empty unless the claim settles that."""
    if shown.claim.sealed or leaves_out_a_score(shown) or not can_be_ranked(shown):
        return []
    ranked = best_first(shown)
    return [each.arm for each in ranked if each.score == ranked[0].score]


def key_correction(shown: Shown) -> int | None:
    """The seq of the amendment that corrected the answer key too late to govern, if one stands."""
    late = [each for each in shown.cohort.amendments if not each["before_outcomes"]]
    of_key = [each for each in late if "key" in each["changed"]]
    if not of_key or of_key[0]["old"].get("key") == of_key[-1]["new"].get("key"):
        return None
    return of_key[-1]["seq"]


def _counted_tracks(shown: Shown) -> list[Shown]:
    return [track for track in (shown, *shown.later_arms) if not track.is_passed_over]


def _ranked(track: Shown) -> Iterator[Ranked]:
    if track.claim.sealed:
        for standing in track.claim.standings:
            if standing["score"] is not None:
                yield Ranked(standing["arm"], standing["score"], published_score(standing, track))
    elif track.scored and not track.claim.missing and "rank_by" not in track.later_terms:
        for arm in track.scored.arms:
            if arm["accuracy"] is not None:
                yield Ranked(arm["arm"], arm["accuracy"], accuracy_in_words(arm, track))
