"""Builds a cohort's claim: the separate statements that a verified ledger supports."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace

from idkmesh_ledger.core.claims import amended, order
from idkmesh_ledger.core.claims.analysis import analysis_claim
from idkmesh_ledger.core.claims.blind import is_blind
from idkmesh_ledger.core.claims.calibration import calibration_of
from idkmesh_ledger.core.claims.cautions import CODES, CONCERNS, FROZEN_ARMS, OUTCOMES, cautions_of
from idkmesh_ledger.core.claims.contest import contest_of
from idkmesh_ledger.core.claims.draw import draw_of
from idkmesh_ledger.core.claims.exposure import exposure_of
from idkmesh_ledger.core.claims.fields import (
    ArmClaim,
    BurnClaim,
    Claim,
    ClaimCaution,
    Coverage,
    DisclosureClaim,
    RunClaim,
    ScriptClaim,
    StandingClaim,
)
from idkmesh_ledger.core.claims.reader import Reader
from idkmesh_ledger.core.claims.result import result_of
from idkmesh_ledger.core.claims.signing import signature_of
from idkmesh_ledger.core.claims.subject import LedgerFacts, Subject
from idkmesh_ledger.core.criteria.language import reads
from idkmesh_ledger.core.evaluators.command import files_in
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.track import Track, frozen_track, later_tracks, named_track
from idkmesh_ledger.core.verdicts import charging
from idkmesh_ledger.core.verdicts.compiling import criterion_of
from idkmesh_ledger.core.verdicts.deciding import baseline_of, reads_sealed
from idkmesh_ledger.ledger.format.public_keys import fingerprint
from idkmesh_ledger.ledger.format.times import iso_time

_OF_EVERY_TRACK = {each.name for each in fields(ArmClaim)} & {each.name for each in fields(Claim)}


def claims_of(
    cohorts: Sequence[Cohort], reader: Reader, only_arm: str | None = None
) -> list[Claim]:
    """The claim of each cohort, with those of its later arms, or of one of them."""
    if not cohorts:
        return []
    facts, claims = LedgerFacts(cohorts[0].chain), []
    for cohort in cohorts:
        claim = claim_of(frozen_track(cohort), reader, facts)
        for track in later_tracks(cohort) if only_arm is None else [named_track(cohort, only_arm)]:
            claim.later_arms.append(_as_later_arm(track, claim_of(track, reader, facts), facts))
        claims.append(claim)
    return claims


def claim_of(track: Track, reader: Reader, facts: LedgerFacts) -> Claim:
    """The claim of one track, as if it were the cohort's only one."""
    claim = _claim_before_cautions(track, reader, facts)
    cautions = cautions_of(Subject(track, claim, facts, reader))
    own = {caution["code"] for caution in cautions if caution["grave"]}
    cautions += [each for each in _of_baseline(track, reader, facts) if each["code"] not in own]
    claim.cautions.extend(sorted(cautions, key=lambda caution: CODES.index(caution["code"])))
    return claim


def _of_baseline(track: Track, reader: Reader, facts: LedgerFacts) -> list[ClaimCaution]:
    """The grave cautions about the outcomes of this arm's baseline, if that is a later arm too."""
    baseline = baseline_of(track) if track.joining and track.joining.baseline else None
    if baseline is None or baseline.track.joining is None:
        return []
    claim = _claim_before_cautions(baseline.track, reader, facts)
    found = cautions_of(Subject(baseline.track, claim, facts, reader), only=OUTCOMES)
    return [
        {**caution, "detail": f"its baseline {baseline.name}: {caution['detail']}"}
        for caution in found
        if caution["grave"]
    ]


def _claim_before_cautions(track: Track, reader: Reader, facts: LedgerFacts) -> Claim:
    cohort, freeze = track.cohort, track.cohort.state.freeze
    track.chain.allowance.spend(charging.of_a_claim(track))
    anchor, order_note = order.anchor_of(track, reader.anchors)
    pin = max(reader.pins, default=-1)
    signature = signature_of(track, reader)
    return Claim(
        id=cohort.id,
        title=cohort.definition.title,
        state=track.stage,
        rules=cohort.version.number,
        definition_digest=cohort.definition.digest,
        freeze=freeze.first_id if freeze else None,
        freeze_seq=freeze.first_seq if freeze else None,
        freeze_warnings=list(freeze.body.get("warnings", ())) if freeze else [],
        freeze_pinned=freeze is not None and track.start.seq <= pin,
        outcomes_beyond_pin=order.outcomes_after(track, pin),
        assurance=order.assurance_of(track, reader),
        order="anchored" if anchor else track.order,
        order_note=order_note,
        anchored_by=list(anchor.by) if anchor else [],
        anchored_at=iso_time(anchor.time) if anchor and anchor.time else None,
        witnessed=order.is_witnessed(track, reader.anchors),
        exposure=exposure_of(track, facts.running_with_sealed_items),
        calibration=calibration_of(cohort),
        coverage=_coverage(track),
        outcomes=track.tally.outcomes,
        missing=track.missing,
        evaluators=cohort.evaluators,
        scores=_scores(track),
        rerun=track.number in reader.rerun,
        script=_script(cohort),
        contest=None if track.joining else contest_of(cohort),
        tolerance=cohort.plan.get("tolerance"),
        protocol=cohort.definition.body.get("protocol"),
        runner=cohort.definition.body.get("runner"),
        analysis=analysis_claim(track, reader),
        unextracted=dict(track.tally.unextracted_by_arm),
        sealed=cohort.is_sealed,
        verdict=track.verdict,
        hypotheses=track.hypotheses,
        result=result_of(track) if freeze else None,
        conflicts=track.conflicts,
        supersedes=list(cohort.state.supersedes),
        superseded_by=list(cohort.state.superseded_by),
        burns=[BurnClaim(seq=b.seq, cause=b.cause, reason=b.reason) for b in cohort.state.burns],
        confounds=amended.confounds_of(cohort),
        amendments=amended.amendments_of(track),
        due=amended.due_date(cohort),
        disclosures=[
            DisclosureClaim(seq=made.seq, item=made.item, void=made.is_void, text=made.text)
            for made in track.disclosures
        ],
        flags=list(track.state.flags),
        terms_entry=_terms_entry(track),
        signed_by=signature.signed_by(reader.signers) if signature else None,
        runs=[
            RunClaim(seq=run.seq, arm=run.arm, command=list(run.command), status=run.status)
            for run in track.runs.read().values()
        ],
        standings=list(_standings(track)),
        draw=draw_of(cohort, reader.anchors),
        cautions=[],
    )


def _as_later_arm(track: Track, claim: Claim, facts: LedgerFacts) -> ArmClaim:
    joining = track.joining
    assert joining
    baseline = baseline_of(track)
    return ArmClaim(
        arm=joining.body["arm"],
        model=joining.body.get("model"),
        entry=joining.id,
        seq=joining.seq,
        files=dict(joining.files),
        submitter=fingerprint(joining.submitter) if joining.submitter else None,
        blind=bool(joining.submitter) and is_blind(track, facts.siblings),
        tried=len(track.cohort.later_arms.read()),
        baseline=baseline.name if baseline else None,
        commit=joining.commit,
        withdrawn=track.state.withdrawn,
        **{name: getattr(claim, name) for name in _OF_EVERY_TRACK},
    )


def as_own_claim(claim: Claim, arm: ArmClaim) -> Claim:
    """A later arm's claim in the form of a cohort's, with the cautions that it inherits."""
    own = {caution["code"] for caution in arm.cautions}
    inherited = [
        caution
        for caution in claim.cautions
        if CONCERNS[caution["code"]].passes_to_later_arms and caution["code"] not in own
    ]
    inherited += [
        {**caution, "grave": False}
        for caution in claim.cautions
        if CONCERNS[caution["code"]].about is FROZEN_ARMS
    ]
    cautions = sorted([*arm.cautions, *inherited], key=lambda caution: CODES.index(caution["code"]))
    own_claim = replace(claim, **{name: getattr(arm, name) for name in _OF_EVERY_TRACK})
    return replace(own_claim, cautions=cautions, hypotheses={}, later_arms=[], analysis=None)


def _terms_entry(track: Track) -> str | None:
    if track.joining and track.joining.announcer:
        return track.joining.id
    return track.cohort.freeze.id if track.cohort.is_frozen else None


def _standings(track: Track) -> Iterator[StandingClaim]:
    for arm in track.arms:
        if published := track.cohort.standings_of(arm).read():
            score, low, high = published[-1].figures
            yield StandingClaim(seq=published[-1].seq, arm=arm, score=score, low=low, high=high)


def _coverage(track: Track) -> Coverage:
    tally, endings = track.tally, Counter(run.status for run in track.runs.read().values())
    return Coverage(
        expected=track.expected,
        recorded=tally.outcomes,
        errored=tally.errored,
        retried=tally.retried,
        unused_retries=tally.retries_left,
        missing=track.missing,
        unscored=tally.unscored,
        runs=endings.total(),
        unfinished_runs=endings[None],
        failed_runs=endings["failed"] + endings["interrupted"],
        without_run=tally.without_run,
        by_other_keys=tally.by_other_keys,
        errored_by_arm={arm: tally.errored_by_arm.get(arm, 0) for arm in track.arms},
    )


def _scores(track: Track) -> str:
    """Whether the rules computed the scores ("recomputed"), or took them on trust ("asserted")."""
    evaluator = evaluator_of(track.cohort)
    if evaluator.gives_scores:
        are_computed = evaluator.is_built_in(track.cohort) and not track.tally.asserted
    else:  # then the criterion is what scores, by comparing values with the key
        criterion = criterion_of(track)
        compares_all = bool(reads.names_read(criterion)) and not reads.names_trusted(criterion)
        are_computed = compares_all and not reads_sealed(track)
    return "recomputed" if are_computed else "asserted"


def _script(cohort: Cohort) -> ScriptClaim | None:
    if not evaluator_of(cohort).is_guarded:
        return None
    plan, definition = cohort.plan, cohort.definition
    return ScriptClaim(
        network=plan.get("network", False),
        env=plan.get("env", []),
        agreement=plan.get("agreement", 1),
        wheels=files_in(plan.get("wheels"), definition.paths),
        against=plan.get("against"),
    )
