"""`burn`: a frozen cohort is retired for good, with a cause. Its outcomes and verdict stay."""

from idkmesh_ledger.core.model.bodies import BurnBody, Signed
from idkmesh_ledger.core.model.cohort import (
    EVALUATOR_DEFECT,
    Burn,
    burned_ids,
    defective_ids,
    frozen_cohort,
)
from idkmesh_ledger.core.rules.kept import BranchEntry
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain


def rule(chain: Chain, entry: Signed[BurnBody]) -> None:
    """Burn a cohort, which closes all of its tracks."""
    # 1. It names the cohort's freeze.
    cohort, cause = frozen_cohort(chain, entry.body), entry.body["cause"]
    # 2. The cause is new to the cohort. A further one can only tighten the rules for successors.
    if any(earlier.cause == cause for earlier in cohort.state.burns):
        raise refuse("closed", f"{cohort.id} is already burned for {cause}")
    cohort.edit().burns.append(Burn(entry.seq, cause, entry.body["reason"]))
    burned_ids(chain).edit()[cohort.id] = None
    if cause == EVALUATOR_DEFECT:
        defective_ids(chain).edit().append(cohort.id)


def on_branch(kept: BranchEntry[BurnBody]) -> None:
    """A refused burn contests its cohort, unless that is burned for the same cause here."""
    if kept.refusal not in (None, "closed"):
        kept.note_conflict(kept.track(kept.body["cohort"]))
