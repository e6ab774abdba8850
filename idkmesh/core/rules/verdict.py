"""`verdict`: a track is concluded. Nobody types a verdict in: it is what the criterion gives.

The numbers of an analysis are the exception. The rules never run a script, so they take those from
the entry's `values`, on the signer's word.
"""

from contextlib import suppress

from idkmesh_ledger.core.model.analysis import analysis_of, numbers_in
from idkmesh_ledger.core.model.bodies import Signed, VerdictBody
from idkmesh_ledger.core.model.cohort import frozen_cohort
from idkmesh_ledger.core.model.track import FROZEN, Track, named_track
from idkmesh_ledger.core.model.track_state import Verdict
from idkmesh_ledger.core.rules.kept import BranchEntry
from idkmesh_ledger.ledger.format.findings import RefusedError, refuse
from idkmesh_ledger.ledger.verify.chain import Chain

# The criterion's code is imported where it is used: it is slow to load, and most commands skip it.


def rule(chain: Chain, entry: Signed[VerdictBody]) -> None:
    """Conclude a track, which then takes no more runs or outcomes."""
    from idkmesh_ledger.core.verdicts.compiling import reads_items

    # 1. It names the cohort's freeze, and a later arm only if the cohort has that one.
    track = named_track(frozen_cohort(chain, entry.body), entry.body.get("arm"))
    # 2 and 3.
    require_concludable(track)
    # 4 and 5. Resampling is slow, so a writer that catches up with a ledger takes such a verdict
    # as stated. An audit always computes it.
    is_slow = reads_items(track.cohort.definition.criterion)
    is_taken_as_stated = is_slow and chain.may_take_verdicts_as_stated
    # Nobody can compute it from an undecidable score, and such a cohort has no claim.
    if not is_taken_as_stated and not track.cohort.state.undecidable:
        require_computed(track, entry.body)
    track.edit().verdict = Verdict(entry.seq, entry.body)


def require_concludable(track: Track) -> None:
    """Refuse a verdict on a track that cannot have one now."""
    from idkmesh_ledger.core.verdicts.deciding import reads_sealed

    # 2. The track has no verdict yet, and its cohort is not burned and awaits no draw.
    if track.stage != FROZEN:
        detail = f"{track.label} is {track.stage} and takes no verdict"
        raise refuse("closed", f"{detail}; `verify-chain` shows its result")
    track.cohort.require_drawn("verdict")
    # 3. Neither its scores nor anything else that its criterion or analysis reads is still sealed.
    #    A contest has been revealed.
    remedy = f"`append reveal {track.cohort.id}` comes first"
    if track.cohort.is_sealed and track.tally.unscored:
        raise refuse("still-sealed", f"the outcomes of {track.cohort.id} are unscored; {remedy}")
    if track.cohort.is_sealed and track.cohort.is_contest:
        raise refuse("still-sealed", f"a contest's verdicts rest on its private part; {remedy}")
    if reads_sealed(track):
        raise refuse("still-sealed", f"its criterion reads what is sealed; {remedy}")
    if track.cohort.is_sealed and analysis_of(track):
        raise refuse("still-sealed", f"its analysis gets the sealed files too; {remedy}")


def require_computed(track: Track, body: VerdictBody) -> None:
    """Refuse a verdict that the criterion does not give."""
    from idkmesh_ledger.core.verdicts.deciding import decision_of

    # 4. It states the verdict, the values of the lets and the hypotheses' verdicts as computed.
    decision = decision_of(track, numbers_in(track, body))
    if (body["verdict"], body["values"]) != (decision.verdict, decision.values):
        raise refuse(
            "wrong-verdict",
            f"it states {body['verdict']} with {body['values']}, but the frozen criterion gives "
            f"{decision.verdict} with {decision.values}",
        )
    hypotheses = body.get("hypotheses", {})
    if hypotheses != decision.hypotheses:
        detail = f"it states {hypotheses}, but the frozen hypotheses give {decision.hypotheses}"
        raise refuse("wrong-verdict", detail)
    # 5. If outcomes are missing, it gives a reason for concluding without them.
    if decision.missing and "incomplete" not in body:
        remedy = "Conclude" if track.cohort.state.revealed else "Record them, or conclude"
        raise refuse(
            "incomplete",
            f"outcomes missing from {track.label}: {decision.missing:,}; as it stands the verdict "
            f"is {decision.verdict}. {remedy} with --incomplete REASON",
        )


def on_branch(kept: BranchEntry[VerdictBody]) -> None:
    """A refused verdict contests its track, unless it agrees with this chain's."""
    if not kept.refusal:
        return
    track = kept.track(kept.body["cohort"], kept.body.get("arm"))
    if track and track.cohort.version.forgives_second_machine:
        with suppress(RefusedError):
            if kept.refusal in ("closed", "wrong-verdict") and _has_same_labels(track, kept.body):
                return
    if track and kept.refusal == "closed" and _is_exact_repeat(track, kept.body):
        return
    kept.note_conflict(track)


def _has_same_labels(track: Track, body: VerdictBody) -> bool:
    """Whether our verdict, or else the one that we would give, is the same but for its numbers."""
    from idkmesh_ledger.core.verdicts.deciding import decision_of

    if ours := track.state.verdict:
        labels = ours.body["verdict"], ours.body.get("hypotheses", {})
    else:
        decision = decision_of(track)
        labels = decision.verdict, decision.hypotheses
    return labels == (body["verdict"], body.get("hypotheses", {}))


def _is_exact_repeat(track: Track, body: VerdictBody) -> bool:
    ours = track.state.verdict
    fields = ("verdict", "values", "hypotheses")
    return ours is not None and all(ours.body.get(name) == body.get(name) for name in fields)
