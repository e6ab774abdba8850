"""Every kind of entry: who may sign it, its rule, and the objects that its body names."""

from functools import partial
from typing import Any

from idkmesh_ledger.core.rules import (
    amendments,
    calibration,
    conclusion,
    definitions,
    forks,
    freeze,
    joining,
    lineage,
    outcomes,
    packs,
    reveal,
    standings,
    submissions,
)
from idkmesh_ledger.core.state.cohort import find_cohort
from idkmesh_ledger.ledger.verify import administration, anchor_entries
from idkmesh_ledger.ledger.verify.chain import Chain, Kind
from idkmesh_ledger.ledger.verify.roster import AUTHOR, RUNNER


def _rules_of_cohort(chain: Chain, body: dict[str, Any]) -> int:
    name = body.get("cohort")
    cohort = find_cohort(chain, name) if type(name) is str else None
    return cohort.rules if cohort else chain.rules


_of_cohort = partial(Kind, rules_of=_rules_of_cohort)

KINDS = {
    **administration.KINDS,
    **anchor_entries.KINDS,
    "plan": Kind(
        AUTHOR, definitions.plan, needs=("document",), check_version=definitions.check_plan_version
    ),
    "cohort": Kind(
        AUTHOR,
        definitions.cohort,
        needs=("files", "items", "key", "seen", "source"),
        check_version=definitions.check_cohort_version,
    ),
    "calibration": _of_cohort(AUTHOR, calibration.calibration, needs=("examples",)),
    "freeze": _of_cohort(AUTHOR, freeze.freeze, needs=("seen",)),
    "amendment": _of_cohort(
        AUTHOR,
        amendments.amendment,
        needs=("answers", "key", "key_file", "source"),
        since=2,
        check_version=definitions.check_cohort_version,
    ),
    "arm": _of_cohort(AUTHOR, joining.arm, needs=("files",), since=2),
    "submission": _of_cohort(AUTHOR, submissions.submission, needs=("answers",), since=2),
    "standings": _of_cohort(AUTHOR, standings.standings, since=2),
    "run": _of_cohort(RUNNER, outcomes.run, needs=("files",)),
    "outcome": _of_cohort(
        RUNNER,
        outcomes.outcome,
        needs=("source", "patch", "manifest", "result", "logs"),
        attaches=("detached",),
        run_by=outcomes.SHARED,
    ),
    "pack": _of_cohort(
        RUNNER, packs.pack_rule, needs=("source", "chunks"), since=2, rows=packs.rows
    ),
    "reveal": _of_cohort(
        AUTHOR, reveal.reveal, needs=("opening", "examples", "scores", "notes", "values")
    ),
    "verdict": _of_cohort(AUTHOR, conclusion.verdict),
    "burn": _of_cohort(AUTHOR, lineage.burn),
    "supersession": Kind(AUTHOR, lineage.supersession),
    "disclosure": _of_cohort(None, conclusion.disclosure),
    "fork": Kind(AUTHOR, forks.fork, needs=("entries", "holdings")),
}
