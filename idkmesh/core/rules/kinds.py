"""Every kind of entry: who may sign it, its rule, and the objects that its body names."""

from collections.abc import Mapping
from functools import partial

from idkmesh_ledger.core.model.cohort import find_cohort
from idkmesh_ledger.core.rules import (
    amendment,
    arm,
    burn,
    calibration,
    cohort,
    disclosure,
    draw,
    fork,
    freeze,
    outcome,
    pack,
    plan,
    reveal,
    run,
    standings,
    submission,
    supersession,
    verdict,
    withdrawal,
)
from idkmesh_ledger.core.rules.administration import key_on_branch, redaction_on_branch
from idkmesh_ledger.ledger.verify import administration, anchor_entries
from idkmesh_ledger.ledger.verify.chain import Chain, Kind
from idkmesh_ledger.ledger.verify.roster import AUTHOR, RUNNER


def _rules_of_cohort(chain: Chain, body: Mapping[str, object]) -> int:
    name = body.get("cohort")
    known = find_cohort(chain, name) if isinstance(name, str) else None
    return known.version.number if known else chain.rules


# A kind whose entries are judged by the rules of their cohort's freeze.
_of_cohort = partial(Kind, rules_of=_rules_of_cohort)

KINDS = {
    **administration.KINDS,
    "key": administration.KINDS["key"]._replace(on_branch=key_on_branch),
    "redaction": administration.KINDS["redaction"]._replace(on_branch=redaction_on_branch),
    **anchor_entries.KINDS,
    "plan": Kind(AUTHOR, plan.rule, needs=("document",), check_version=plan.check_version),
    "cohort": Kind(
        AUTHOR,
        cohort.rule,
        on_branch=cohort.on_branch,
        needs=("files", "items", "key", "seen", "source"),
        check_version=cohort.check_version,
    ),
    "calibration": _of_cohort(
        AUTHOR, calibration.rule, on_branch=calibration.on_branch, needs=("examples",)
    ),
    "freeze": _of_cohort(AUTHOR, freeze.rule, on_branch=freeze.on_branch, needs=("seen",)),
    "amendment": _of_cohort(
        AUTHOR,
        amendment.rule,
        on_branch=amendment.on_branch,
        needs=("answers", "key", "key_file", "source"),
        since=2,
        check_version=cohort.check_version,
    ),
    "draw": _of_cohort(None, draw.rule, on_branch=draw.on_branch, since=3),
    "arm": _of_cohort(AUTHOR, arm.rule, on_branch=arm.on_branch, needs=("files",), since=2),
    "withdrawal": _of_cohort(AUTHOR, withdrawal.rule, on_branch=withdrawal.on_branch, since=3),
    "submission": _of_cohort(
        AUTHOR, submission.rule, on_branch=submission.on_branch, needs=("answers", "box"), since=2
    ),
    "standings": _of_cohort(AUTHOR, standings.rule, needs=("scores",), since=2),
    "run": _of_cohort(RUNNER, run.rule, on_branch=run.on_branch, needs=("files",)),
    "outcome": _of_cohort(
        RUNNER,
        outcome.rule,
        on_branch=outcome.on_branch,
        needs=("source", "patch", "manifest", "result", "logs"),
        attaches=("detached", "unread"),
        run_by=outcome.DELIVERY_FIELDS,
    ),
    "pack": _of_cohort(
        RUNNER,
        pack.rule,
        on_branch=pack.on_branch,
        needs=("source", "chunks"),
        attaches=("unread",),
        since=2,
        rows=pack.as_entries,
        row_count="count",
    ),
    "reveal": _of_cohort(
        AUTHOR,
        reveal.rule,
        on_branch=reveal.on_branch,
        needs=("opening", "examples", "scores", "notes", "values"),
    ),
    "verdict": _of_cohort(AUTHOR, verdict.rule, on_branch=verdict.on_branch),
    "burn": _of_cohort(AUTHOR, burn.rule, on_branch=burn.on_branch),
    "supersession": Kind(AUTHOR, supersession.rule),
    "disclosure": _of_cohort(None, disclosure.rule, on_branch=disclosure.on_branch),
    "fork": Kind(AUTHOR, fork.rule, needs=("entries", "holdings")),
}
