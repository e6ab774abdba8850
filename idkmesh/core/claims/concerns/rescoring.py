"""The caution for a script that gave the reader other scores, within its `agreement`."""

from collections.abc import Iterator, Mapping

from idkmesh_ledger.core.claims.subject import Subject
from idkmesh_ledger.core.criteria.language import reads
from idkmesh_ledger.core.model.slots import Slot
from idkmesh_ledger.core.verdicts.deciding import as_recorded, decision_of, labels_of, labels_under
from idkmesh_ledger.core.verdicts.scenarios import Doubt, Fill, among
from idkmesh_ledger.core.verdicts.what_if import could_differ
from idkmesh_ledger.messages import count


def rescoring_decides(subject: Subject) -> Iterator[str]:
    """With what the script gave the reader, the verdict or that of a hypothesis could differ."""
    doubts, differing = {}, 0
    for name, arm in subject.arms_ruled_on.items():
        of_track = subject.reader.other_scores.get(arm.track.number, {})
        if scores := {slot: score for slot, score in of_track.items() if slot.arm == arm.number}:
            doubts[name] = _replaced_by(scores)
            differing += len(scores)
    if doubts and _decide(subject, doubts):
        outcomes = count(differing, "outcome")
        yield f"the script judged {outcomes} otherwise here, and the verdict could differ with that"


def _replaced_by(scores: Mapping[Slot, float]) -> Doubt:
    return Doubt(among(scores), Fill(scores.__getitem__))


def _decide(subject: Subject, doubts: dict[str, Doubt]) -> bool:
    track = subject.track
    # A fill holds a score alone, so the values of those outcomes count as unknown.
    if reads.names_read(subject.criterion) & subject.cohort.definition.values.keys():
        return could_differ(track, {name: doubt.applies for name, doubt in doubts.items()})
    labels = labels_under(track, as_recorded(track)._replace(doubts=doubts))
    return labels != labels_of(decision_of(track))
