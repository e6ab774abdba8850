"""`verdict`: recording what the frozen criterion makes of the outcomes."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from idkmesh_ledger.core.claims.claim import claim_of
from idkmesh_ledger.core.claims.fields import Claim
from idkmesh_ledger.core.claims.reader import Reader
from idkmesh_ledger.core.claims.subject import LedgerFacts
from idkmesh_ledger.core.model.analysis import Numbers, analysis_of
from idkmesh_ledger.core.model.bodies import VerdictBody
from idkmesh_ledger.core.model.cohort import get_cohort
from idkmesh_ledger.core.model.track import Track, named_track
from idkmesh_ledger.core.rules.verdict import require_computed, require_concludable
from idkmesh_ledger.core.verdicts.deciding import (
    baseline_of,
    decision_of,
    is_outdated,
    outcomes_missing,
)
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.messages import count
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.write.receipts import VerdictReceipt
from idkmesh_ledger.write.rounds import anchors_at_face_value
from idkmesh_ledger.write.session import Session, naming, required_text

if TYPE_CHECKING:
    from idkmesh_ledger.write.analysing import Analysed


def _awaits_analysis(track: Track) -> bool:
    """Whether the track's analysis is to run now: it has every outcome, and no verdict yet."""
    if analysis_of(track) is None or track.state.verdict:
        return False
    require_concludable(track)
    return not outcomes_missing(track)


def _numbers(track: Track, analysed: "Analysed | None") -> Numbers | None:
    """The analysis's numbers. Refuses them if the track's rows have changed since it ran."""
    from idkmesh_ledger.write.analysing import state_of_rows

    if analysed is None or analysed.rows != state_of_rows(track):
        raise InputError("more outcomes or voids came in during the analysis; run this again")
    return analysed.numbers


def _computed(track: Track, incomplete: str | None, analysed: "Analysed | None") -> VerdictBody:
    """The body of the verdict that the criterion gives."""
    freeze = track.cohort.freeze.id
    require_concludable(track)
    needs_numbers = _awaits_analysis(track)
    numbers = _numbers(track, analysed) if needs_numbers else None
    decision = decision_of(track, numbers)
    body = VerdictBody(
        cohort=track.cohort.id, freeze=freeze, verdict=decision.verdict, values=decision.values
    )
    if track.later_arm is not None:
        body["arm"] = track.later_arm
    if decision.hypotheses:
        body["hypotheses"] = decision.hypotheses
    if incomplete is not None and (decision.missing or (needs_numbers and numbers is None)):
        body["incomplete"] = required_text(incomplete, "the reason")
    return body


def _retries_given_up(track: Track, claim: Claim) -> list[str]:
    """A warning, if a verdict ends the tries that some errors have left."""
    if not track.tally.retries_left or track.is_closed_by_reveal:
        return []
    errors = count(track.tally.retries_left, "error")
    warning = f"{track.label} has {errors} with tries left, and takes none after the verdict"
    if any(caution["code"] == "errors-decide" for caution in claim.cautions):
        warning += ". Its claim would have the grave caution errors-decide, so retry them first"
    return [warning]


def verdict(
    session: Session,
    cohort_id: str,
    incomplete: str | None,
    arm: str | None,
    *,
    warns_of_retries: bool = True,
) -> VerdictReceipt:
    """Record the verdict of the frozen arms, or of a later arm. Asked again, give the same."""
    analysed = None
    if session.read(lambda chain: _awaits_analysis(named_track(get_cohort(chain, cohort_id), arm))):
        from idkmesh_ledger.write.analysing import analyse  # slow to load

        analysed = analyse(session, cohort_id, may_fail=incomplete is not None)

    def build(batch: Batch) -> VerdictReceipt:
        track = named_track(get_cohort(batch.chain, cohort_id), arm)
        entry = None
        if track.state.verdict is None:
            entry = batch.add("verdict", _computed(track, incomplete, analysed))
        elif not is_outdated(track):
            require_computed(track, track.state.verdict.body)
        reader = Reader(anchors_at_face_value(track.cohort))
        claim = claim_of(track, reader, LedgerFacts(batch.chain))
        assert claim.result
        if entry and warns_of_retries:
            session.caution(_retries_given_up(track, claim))
        baseline = baseline_of(track)
        receipt = VerdictReceipt(
            cohort=cohort_id,
            verdict=str(track.verdict),
            values=claim.result.values,
            hypotheses=track.hypotheses,
            order=track.order,
            missing=track.missing,
            result=asdict(claim.result),
            cautions=claim.cautions,
            confounds=claim.confounds,
            amendments=claim.amendments,
            baseline=baseline.name if baseline else None,
            analysis=claim.analysis,
        )
        return naming(receipt, entry)

    return session.commit(build)
