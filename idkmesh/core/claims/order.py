"""What the reader's anchors and pins add to the order that the chain shows."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from idkmesh_ledger.core.claims.reader import Reader
from idkmesh_ledger.core.model.track import Track, tracks_of
from idkmesh_ledger.core.rules.result_files import CLOCK_SKEW
from idkmesh_ledger.ledger.format.times import moment
from idkmesh_ledger.ledger.verify.anchor_entries import Anchor


class _Results(NamedTuple):
    """When the results began that a pin or an anchor must precede."""

    first: int | None  # the seq of the first run or outcome, or else of the reveal
    earliest_date: int | None  # that any result file gives

    def come_after(self, seq: int) -> bool:
        """Whether the entry with this seq precedes the results in the chain."""
        return self.first is None or seq < self.first

    def are_dated_after(self, anchor: Anchor) -> bool:
        """Whether no result file dates from before this trusted anchor."""
        assert anchor.time
        attested = max(moment(anchor.written), anchor.time - timedelta(microseconds=CLOCK_SKEW))
        return self.earliest_date is None or moment(self.earliest_date) >= attested


def _results_of(track: Track) -> _Results:
    """When the track's results began.

    For the frozen arms, later arms' results count too in a contest, or if there are no others.
    """
    cohort = track.cohort
    rests_on_later_arms = cohort.is_contest or track.tally.first is None
    if track.joining or not (rests_on_later_arms and cohort.version.orders_by_later_arms):
        return _Results(track.tally.first, track.state.earliest_date)
    tracks = tracks_of(cohort)
    seqs = [cohort.state.revealed, *(each.tally.first for each in tracks)]
    dates = [each.state.earliest_date for each in tracks]
    return _Results(_earliest(seqs), _earliest(dates))


def _earliest(moments: list[int | None]) -> int | None:
    return min((each for each in moments if each is not None), default=None)


def assurance_of(track: Track, reader: Reader) -> str:
    """Whether the terms came before the results, and on whose word.

    "recorded": not shown. "ordered": by the chain alone. "preregistered": by a pin or an anchor.
    """
    if track.order != "chain-order":
        return "recorded"
    is_covered = any(seq >= track.start.seq for seq in covered_in_time(track, reader))
    return "preregistered" if is_covered else "ordered"


def anchor_of(track: Track, anchors: Sequence[Anchor]) -> tuple[Anchor | None, str | None]:
    """The first anchor that makes the track `anchored`; or else why its order is no stronger."""
    if track.order != "chain-order":
        return None, track.state.retrospective
    results = _results_of(track)
    covering = [anchor for anchor in anchors if anchor.size > track.start.seq]
    in_time = [anchor for anchor in covering if results.come_after(anchor.seq)]
    trusted = [anchor for anchor in in_time if anchor.by]
    for anchor in trusted:
        if results.are_dated_after(anchor):
            return anchor, None
    if trusted:
        return None, "a result file dates from before its anchor"
    if in_time:
        return None, "its anchor is unchecked: you gave no certificate or policy that accepts it"
    if covering:
        return None, "its anchors came after its first run or outcome"
    if any(anchor.size > track.cohort.freeze.first_seq for anchor in anchors):
        terms = "it was announced" if track.joining else "the amendment that governs it"
        return None, f"its anchors came before {terms}"
    return None, None


def covered_in_time(track: Track, reader: Reader) -> list[int]:
    """For each pin and trusted anchor from before the track's results: the last seq it covers."""
    results = _results_of(track)
    pins = [pin for pin in reader.pins if results.come_after(pin)]
    in_time = (anchor for anchor in reader.anchors if anchor.by and results.come_after(anchor.seq))
    anchors = [anchor for anchor in in_time if results.are_dated_after(anchor)]
    return [*pins, *(anchor.size - 1 for anchor in anchors)]


def is_witnessed(track: Track, anchors: Sequence[Anchor]) -> bool:
    """Whether the reader's witnesses cosigned the track's terms in time, and its verdict too."""
    cosigned = [anchor for anchor in anchors if anchor.kind == "cosignature" and anchor.by]
    verdict = track.state.verdict
    covers_verdict = verdict is not None and any(anchor.size > verdict.seq for anchor in cosigned)
    return covers_verdict and anchor_of(track, cosigned)[0] is not None


def outcomes_after(track: Track, seq: int) -> int:
    """How many of the track's outcomes came after the entry with this seq."""
    tally, slots = track.tally, track.slots
    if tally.last <= seq:
        return 0
    if seq < (tally.first or 0):
        return tally.outcomes
    later = (slot for slot, last_try in slots.filled() if last_try.seq > seq)
    if not tally.retried:
        return sum(1 for _ in later)
    return sum(recorded.seq > seq for slot in later for recorded in slots.tries(slot))
