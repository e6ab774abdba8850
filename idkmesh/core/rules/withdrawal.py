"""`withdrawal`: a later arm with no outcome is closed. It stays listed, and keeps its name."""

from idkmesh_ledger.core.model.bodies import Signed, WithdrawalBody
from idkmesh_ledger.core.model.cohort import frozen_cohort
from idkmesh_ledger.core.model.track import FROZEN, named_track
from idkmesh_ledger.core.rules.kept import BranchEntry
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain


def rule(chain: Chain, entry: Signed[WithdrawalBody]) -> None:
    """Mark the arm as withdrawn. It then takes no run, outcome or verdict."""
    # 1. It names the cohort's freeze, and one of its later arms.
    track = named_track(frozen_cohort(chain, entry.body), entry.body["arm"])
    # 2. The arm has no outcome, verdict or withdrawal, and its cohort is not burned.
    if track.stage != FROZEN:
        raise refuse("closed", f"{track.label} is {track.stage}, and cannot be withdrawn")
    if track.tally.outcomes:
        detail = (
            f"{track.label} has outcomes, so it cannot be withdrawn. Conclude it with `verdict`"
        )
        raise refuse("closed", detail)
    track.edit().withdrawn = entry.body["reason"]


def on_branch(kept: BranchEntry[WithdrawalBody]) -> None:
    """A refused withdrawal contests nothing, and is no conflict if the arm is withdrawn here."""
    track = kept.track(kept.body["cohort"], kept.body["arm"])
    if kept.refusal and not (track and track.state.withdrawn):
        kept.note_conflict()
