"""`submission`: a later arm with all its outcomes, which only its submitter could have signed.

In a contest the outcomes are in a sealed box, and wait there for the reveal: see `boxes.py`.
"""

from typing import cast

from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.evaluators.sameness import scored_fields
from idkmesh_ledger.core.model.bodies import OutcomeBody, Signed, SubmissionBody
from idkmesh_ledger.core.model.cohort import Cohort, frozen_cohort
from idkmesh_ledger.core.model.manifests import SUBMITTED, SubmittedRow
from idkmesh_ledger.core.model.outcome import outcome_in
from idkmesh_ledger.core.model.track import Track, add_later_track
from idkmesh_ledger.core.model.versions import version_of
from idkmesh_ledger.core.rules import arm, contest
from idkmesh_ledger.core.rules.kept import (
    BranchEntry,
    note_every_item_exposed,
    note_first_result,
    note_results,
)
from idkmesh_ledger.core.rules.outcome import Intake, record_outcome
from idkmesh_ledger.core.verdicts import charging
from idkmesh_ledger.ledger.format.encoding import encode
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.format.public_keys import fingerprint
from idkmesh_ledger.ledger.format.signatures import verify_signature
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.roster import public_key
from idkmesh_ledger.ledger.verify.shapes import require_shape
from idkmesh_ledger.messages import count, some

_DOMAIN = b"idkmesh-ledger/submission/v1\n"


def rule(chain: Chain, entry: Signed[SubmissionBody]) -> None:
    """Add the submitted arm's track, and fill every slot of it."""
    body = entry.body
    # 1. The submitter's signature holds.
    submitter = submitter_of(chain.id, body)
    # 2. It names the freeze, and its arm could join as any later arm.
    cohort = frozen_cohort(chain, body)
    arm.require_room(cohort, body["arm"])
    # 3. A contest, or a cohort that a script scores, is still sealed, so the reveal will score it.
    if cohort.is_contest and not cohort.is_sealed:
        raise refuse("closed", f"the contest {cohort.id} is over: its key has been revealed")
    if evaluator_of(cohort).runs_script and not cohort.is_sealed:
        detail = f"a script scores {cohort.id}, so it takes submissions only while it is sealed"
        raise refuse("closed", detail)
    # 4. Its key is within the quota.
    _count_against_quota(cohort, submitter, body["arm"])
    # 5. It has a box just if the cohort is a contest. There, its name is its key's own.
    if ("box" in body) != cohort.is_contest:
        raise refuse("malformed", "a submission to a contest, and no other, has a `box`")
    if cohort.is_contest:
        contest.take_name(cohort, body, submitter)
    track = add_later_track(cohort, entry, {}, submitter)
    if cohort.is_contest:
        track.put_in_box(entry.seq)
    else:
        _record_answers(track, entry)


def _record_answers(track: Track, entry: Signed[SubmissionBody]) -> None:
    chain, cohort, body = track.chain, track.cohort, entry.body
    # 6. Each row fills its slot as an outcome would.
    intake, recorded = Intake(track, is_by_other_key=is_outsider(track)), []
    rows = SUBMITTED.read(chain, body["answers"])
    charging.charge_for_listed(cohort, rows)
    for row in rows:
        recorded.append(record_row(intake, outcome_of(body, row, cohort), entry.seq))
        if chain.on_row:
            chain.on_row(0)  # its entry does not state how many there are
    # 7. No slot is left empty.
    if track.missing:
        detail = f"the submission lacks {count(track.missing, 'outcome')}"
        raise refuse("incomplete", f"{detail}. Answer every item, or give an `error` for it")

    first = cohort.first_submission_of(body["answers"])
    if first.read():
        detail = f"the earlier submission {first.read()!r} has the same answers"
        track.note_caution("same-answers", detail)
    else:
        first.write(body["arm"])
    if chain.observer:  # such as `reproduce`, which goes through every outcome again
        for outcome in recorded:
            chain.observer(cast(Entry, entry)._replace(kind="outcome", body=dict(outcome)))


def outcome_of(submission: SubmissionBody, row: SubmittedRow, cohort: Cohort) -> OutcomeBody:
    """The outcome that a row stands for. Refuses one that says more than is scored."""
    about = {"cohort": cohort.id, "freeze": submission["freeze"], "arm": submission["arm"]}
    body = cast(OutcomeBody, {**row, **about, "try": 1})
    require_shape("entries#outcome", body, cohort.version.number, "a row of the submission")
    if others := body.get("candidate", {}).keys() - scored_fields(cohort):
        raise refuse("malformed", f"a row has {some(sorted(others))}, which nothing scores")
    return body


def record_row(intake: Intake, body: OutcomeBody, seq: int) -> OutcomeBody:
    """Record the outcome that a row stands for. Gives it with any score that a key supplied."""
    cohort, candidate = intake.track.cohort, body.get("candidate", {})
    # A submitter need not state a score that an open key gives.
    score = evaluator_of(cohort).score(cohort, cohort.position(body["item"]), candidate)
    if score is not None and "error" not in body:
        body.setdefault("score", score)
    record_outcome(intake, outcome_in(body), seq)
    return body


def signed_message(ledger: str, body: SubmissionBody) -> bytes:
    """What a submitter signs. `ledger` is the id of the genesis entry."""
    unsigned = {name: value for name, value in body.items() if name != "signature"}
    return _DOMAIN + encode({**unsigned, "ledger": ledger})


def submitter_of(ledger: str, body: SubmissionBody) -> bytes:
    """The key that signed a submission for this ledger. Refuses one whose signature fails."""
    key, signature = public_key(body["key"]), bytes.fromhex(body["signature"])
    if not verify_signature(key, signed_message(ledger, body), signature):
        detail = f"key {fingerprint(key)} did not sign these answers, for this arm and freeze"
        raise refuse("bad-signature", f"the submission was altered: {detail}")
    return key


def _count_against_quota(cohort: Cohort, key: bytes, name: str) -> None:
    earlier = cohort.submitted_by(key).edit()
    quota = cohort.definition.body.get("submissions")
    if quota is not None and len(earlier) >= quota:
        allowed = f"{cohort.id} takes {count(int(quota), 'submission')} from each key"
        used = f"; {fingerprint(key)} has submitted {some(earlier)}" if earlier else ""
        raise refuse("over-quota", allowed + used)
    earlier.append(name)


def is_outsider(track: Track) -> bool:
    """Whether the track was submitted by a key that has never been one of the ledger's."""
    return track.submitter is not None and track.submitter.hex() not in track.chain.roster.members


def on_branch(kept: BranchEntry[SubmissionBody]) -> None:
    """Treat a branch's submission as an `arm`, and as a run with outcomes made at the split.

    A box counts too, since its keeper can open it. From rules 3, a submission that gets no track,
    as under another freeze, counts for the frozen arms like an outcome of an unknown arm.
    """
    track = arm.on_branch(kept)
    of_the_ledger = version_of(kept.chain.rules_after(kept.entry.seq))  # and not of the branch
    if track or of_the_ledger.counts_trackless_submissions:
        track = track or kept.track(kept.body["cohort"])
        note_results(kept, track)
        note_first_result(track, kept.split)
        note_every_item_exposed(track, kept.split)
