"""Cautions about where a track stands in its ledger: forks, burns, other cohorts and amendments."""

from collections.abc import Iterator

from idkmesh_ledger.core.claims import amended
from idkmesh_ledger.core.claims.contest import breach_of_policy, early_reveal
from idkmesh_ledger.core.claims.subject import Note, Subject
from idkmesh_ledger.core.history import lineage
from idkmesh_ledger.core.model.track import CONTESTED, has_run
from idkmesh_ledger.core.verdicts.deciding import as_recorded, is_outdated, labels_under
from idkmesh_ledger.ledger.format.times import iso_time
from idkmesh_ledger.messages import count, some


def contested(subject: Subject) -> Iterator[str]:
    """A forked branch contradicts the track."""
    if subject.claim.conflicts:
        yield "a forked branch of the ledger contradicts this one"


def burned(subject: Subject) -> Iterator[str]:
    """Its authors retired the cohort."""
    if subject.claim.burns:
        yield f"burned for {some(burn['cause'] for burn in subject.claim.burns)}"


def superseded(subject: Subject) -> Iterator[str]:
    """The cohort has a successor."""
    if subject.claim.superseded_by:
        yield f"superseded by {some(subject.claim.superseded_by)}"


def supersedes(subject: Subject) -> Iterator[str]:
    """The cohort has a predecessor that ran."""
    predecessors = lineage.ancestors(subject.cohort).values()
    if ran := [predecessor.id for predecessor in predecessors if has_run(predecessor)]:
        yield f"supersedes {some(ran)}"


def sibling_cohorts(subject: Subject) -> Iterator[str]:
    """Other frozen cohorts have the same items. Grave if one ran and lacks the same verdict."""
    siblings = subject.ledger.siblings
    if names := siblings.in_words(subject.cohort):
        detail = f"other cohorts have the same items: {names}"
        yield detail if siblings.any_disagrees(subject.cohort) else Note(detail)


def exposed(subject: Subject) -> Iterator[str]:
    """Some items had been run before in this ledger, or were declared seen."""
    if subject.claim.exposure.count:
        yield f"{count(subject.claim.exposure.count, 'item')} exposed"


def exposure_unknown(subject: Subject) -> Iterator[str]:
    """The ledger cannot tell whether the items had been run before."""
    if subject.claim.exposure.status == "unknown":
        yield f"exposure unknown: {subject.claim.exposure.reason}"
    elif subject.claim.order == "retrospective":
        yield "exposure unknown: results existed before the freeze"


def after_reveal(subject: Subject) -> Iterator[str]:
    """A later arm joined when the answers were public."""
    if subject.track.joined_after_reveal:
        yield "it joined when what was sealed had been revealed"


def outside_policy(subject: Subject) -> Iterator[str]:
    """By its own date, a contest's submission was recorded past the deadline or the daily quota."""
    if breach := breach_of_policy(subject.track):
        yield f"the keeper took it, though {breach.detail}"


def revealed_early(subject: Subject) -> Iterator[str]:
    """The keeper ended a contest before its deadline, perhaps while a favourite led."""
    contest = subject.claim.contest
    if contest and (revealed := early_reveal(subject.cohort, subject.reader.anchors)):
        ended = f"the keeper had ended it with the reveal by {iso_time(revealed)}"
        yield f"{ended}, though entrants had until {contest['closes']}"


def verdict_outdated(subject: Subject) -> Iterator[str]:
    """A later arm would get another verdict on what the cohort has recorded since."""
    computed = subject.result.computed
    if is_outdated(subject.track) and subject.claim.verdict not in (computed, CONTESTED):
        yield f"{computed} on what the cohort has recorded since"


def amended_late(subject: Subject) -> Iterator[str]:
    """A late amendment would give another verdict or, for a later arm, is not applied to it."""
    return _late_for_later_arm(subject) if subject.track.joining else _late_for_frozen(subject)


def _late_for_later_arm(subject: Subject) -> Iterator[str]:
    track = subject.track
    for late in amended.late_amendments(subject.cohort):
        changed = amended.changed_terms(late.replaced, late.terms)
        terms = " and ".join(name for name in ("key", "criterion") if name in changed)
        if terms and not late.is_of_protocol:
            amendment_at = f"the late amendment at entry {late.seq}"
            detail = f"it is judged by the frozen {terms}, and not by {amendment_at}"
            label = labels_under(track.under(late.terms), as_recorded(track))[""]
            is_same = label == subject.result.computed
            yield Note(detail) if is_same else f"{detail}, which would give {label}"


def _late_for_frozen(subject: Subject) -> Iterator[str]:
    claim = subject.claim
    for amendment, recorded in zip(claim.amendments, subject.cohort.amendments.read(), strict=True):
        if recorded.is_of_protocol:  # it gives what the one before it does
            continue
        verdict, hypotheses = amendment["verdict"], amendment["hypotheses"]
        if verdict and (verdict, hypotheses) != (claim.verdict, claim.hypotheses):
            labels = "".join(f", and {name} {label}" for name, label in hypotheses.items())
            yield f"under the late terms of entry {amendment['seq']} it would be {verdict}{labels}"


def overdue(subject: Subject) -> Iterator[str]:
    """The cohort's due date has passed, and it has no verdict or burn."""
    claim, today = subject.claim, subject.reader.today
    if today and claim.due and claim.due < today.isoformat() and not (claim.verdict or claim.burns):
        yield f"it was due on {claim.due}, and has no verdict"
