"""Cautions about whether somebody could have chosen, or known, what the beacon drew."""

from collections.abc import Iterable, Iterator, Sequence

from idkmesh_ledger.core.claims.draw import is_shown_before
from idkmesh_ledger.core.claims.subject import LedgerFacts, Subject
from idkmesh_ledger.core.history import lineage
from idkmesh_ledger.core.history.exposure import happened_by
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.draw import OtherRound
from idkmesh_ledger.core.model.track import Track, frozen_track
from idkmesh_ledger.ledger.verify.anchor_entries import Anchor
from idkmesh_ledger.messages import some


def draw_not_anchored(subject: Subject) -> Iterator[str]:
    """Nothing that the reader trusts shows that the terms were fixed before the round was known."""
    draw = subject.claim.draw
    if draw and not draw["anchored"]:
        yield (
            f"no timestamp or witness that you trust covers its terms five minutes before round "
            f"{draw['round']} ({draw['time']}), so they could have been chosen to suit the draw"
        )


def redrawn(subject: Subject) -> Iterator[str]:
    """The authors had more than one draw to choose from by the time of the track's verdict."""
    track = subject.track
    if subject.cohort.round is None:
        return
    if track.joining and any(_other_draws(frozen_track(track.cohort), subject)):
        return  # it inherits this from the frozen arms
    if others := some(dict.fromkeys(_other_draws(track, subject))):
        yield f"the better of several draws could have been kept: {others}"


def _other_draws(track: Track, subject: Subject) -> Iterator[str]:
    """A phrase for each other draw that the authors could have kept, up to the verdict."""
    cohort, verdict = track.cohort, track.state.verdict
    by_then = verdict.seq if verdict else cohort.chain.size
    for rival in [cohort, *_rivals(cohort, subject.ledger)]:
        if not happened_by(rival.state.first_round_at, by_then):
            continue
        name = "other terms of its own" if rival.id == cohort.id else rival.id
        for round_number in _open_rounds(rival, subject.reader.anchors):
            if round_number != cohort.round:
                yield f"{name} named round {round_number}"
            elif not _draw_alike(cohort, rival, subject.ledger):
                yield f"{name} takes another sample from the same round"


def _rivals(cohort: Cohort, ledger: LedgerFacts) -> Iterable[Cohort]:
    """The other cohorts whose draw could have served for this one's."""
    others = [other for other in ledger.with_draws if other.id != cohort.id]
    rivals = {other.id: other for other in ledger.siblings.on_same_items(cohort, among=others)}
    # Bare ids make no siblings, nor does a draft whose freeze was on a forked branch.
    for other in others:
        if not _keys_differ(cohort, other) and ledger.have_one_pool(cohort, other):
            rivals[other.id] = other
    return (rivals | lineage.ancestors(cohort)).values()


def _keys_differ(cohort: Cohort, other: Cohort) -> bool:
    """Whether two cohorts' keys show that the same bare ids stand for different items."""
    keys = cohort.definition.key, other.definition.key
    return cohort.items.state.is_bare and None not in keys and keys[0] != keys[1]


def _open_rounds(cohort: Cohort, anchors: Sequence[Anchor]) -> Iterator[int]:
    """The rounds that the cohort ever named, unless an anchor shows one was given up in time."""
    governing = [] if cohort.round is None else [OtherRound(cohort.round, None)]
    retired = [cohort.state.superseded_at, *(burn.seq for burn in cohort.state.burns)]
    for named in [*governing, *cohort.other_rounds.read()]:
        endings = (seq for seq in [named.replaced_at, *retired] if seq is not None)
        if not any(is_shown_before(seq, named.round, anchors) for seq in endings):
            yield named.round


def _draw_alike(cohort: Cohort, other: Cohort, ledger: LedgerFacts) -> bool:
    """Whether one round gives both cohorts the same sample, or gives each only a seed."""
    if not (cohort.has_sample and other.has_sample):
        return cohort.has_sample == other.has_sample
    has_same_terms = cohort.definition.body["draw"] == other.definition.body["draw"]
    return has_same_terms and ledger.have_one_pool(cohort, other)


def sample_public(subject: Subject) -> Iterator[str]:
    """A later arm joined after the draw."""
    if subject.track.joining and subject.claim.draw:
        what = "sample" if subject.cohort.has_sample else "randomness"
        yield f"the drawn {what} was public before this arm joined"
