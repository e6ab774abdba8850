"""Every kind of entry: who may sign it, its rule, and the objects that its body names."""

from idkmesh_ledger.ledger import administration, anchors
from idkmesh_ledger.ledger.chain import Kind
from idkmesh_ledger.ledger.roster import AUTHOR, RUNNER
from idkmesh_ledger.rules import (
    calibration,
    conclusion,
    definitions,
    forks,
    freeze,
    lineage,
    outcomes,
    reveal,
)

KINDS = {
    **administration.KINDS,
    **anchors.KINDS,
    "plan": Kind(AUTHOR, definitions.plan, needs=("document",)),
    "cohort": Kind(AUTHOR, definitions.cohort, needs=("files", "items", "key", "seen", "source")),
    "calibration": Kind(AUTHOR, calibration.calibration, needs=("examples",)),
    "freeze": Kind(AUTHOR, freeze.freeze, needs=("seen",)),
    "run": Kind(RUNNER, outcomes.run, needs=("files",)),
    "outcome": Kind(
        RUNNER,
        outcomes.outcome,
        needs=("source", "patch", "manifest", "result", "logs"),
        attaches=("detached",),
        repeats=True,
    ),
    "reveal": Kind(AUTHOR, reveal.reveal, needs=("opening", "examples", "scores")),
    "verdict": Kind(AUTHOR, conclusion.verdict),
    "burn": Kind(AUTHOR, lineage.burn),
    "supersession": Kind(AUTHOR, lineage.supersession),
    "disclosure": Kind(None, conclusion.disclosure),
    "fork": Kind(AUTHOR, forks.fork, needs=("entries", "holdings")),
}
