"""`status`: where each cohort stands, from the index. It is no verification."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from idkmesh_ledger.audit.browsing import named_cohort
from idkmesh_ledger.core.rules import calibration
from idkmesh_ledger.core.rules.exposure import item_ids
from idkmesh_ledger.core.rules.outcomes import is_open
from idkmesh_ledger.core.rules.rows import slot_of
from idkmesh_ledger.core.state.cohort import DRAFT, FROZEN, Cohort, all_cohorts
from idkmesh_ledger.core.state.later_arms import later_arms
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.write import home

MAX_LISTED_SLOTS = 100_000


def _draft_step(cohort: Cohort) -> list[str]:
    if cohort.definition["unfreezable"]:
        return ["append", "cohort", "FILE"]
    calibrated = calibration.current_calibration(cohort)
    if calibrated:
        is_ready = calibrated["status"] == calibration.GREEN
    else:  # `freeze` runs whatever examples there are
        is_ready = not calibration.applies(cohort) or calibration.has_examples(cohort)
    return ["freeze", cohort.id] if is_ready else ["calibrate", cohort.id, "EXAMPLES"]


def _awaits_anchor(cohort: Cohort) -> bool:
    """An anchor counts only between the freeze and the first run or outcome."""
    sizes = (anchor["size"] for anchor in cohort.pages.get("anchors") or [])
    is_covered = max(sizes, default=0) > cohort.freeze["seq"]
    return cohort.order == "chain-order" and cohort.tally["first"] is None and not is_covered


def _next_step(cohort: Cohort) -> list[str]:
    """The words of a command that the cohort can take now. Capitals are the user's to fill in."""
    if cohort.state == DRAFT:
        return _draft_step(cohort)
    if cohort.state != FROZEN:
        return ["verify-chain"]
    if _awaits_anchor(cohort):
        is_named = {"tsa", "policy"} & home.read_settings(cohort.chain.id).keys()
        return ["anchor"] if is_named else ["anchor", "--tsa", "sigstore"]
    if not cohort.missing:
        return ["append", "reveal", cohort.id] if cohort.is_sealed else ["verdict", cohort.id]
    if cohort.record["revealed"] is None:
        return ["append", "outcome", cohort.id, "RESULTS"]
    return ["verdict", cohort.id, "--incomplete", "REASON"]


def _cohort_status(cohort: Cohort) -> dict[str, Any]:
    record = cohort.record
    calibrated = (
        record["calibration"] if record["freeze"] else calibration.current_calibration(cohort)
    )
    status = calibrated["status"] if calibrated else calibration.MISSING
    at_freeze = record["freeze"] and (record["freeze"]["calibration"] or {}).get("status")
    if record["freeze"] and at_freeze != calibration.GREEN and status != calibration.RED:
        status = "waived"
    return {
        "id": cohort.id,
        "title": cohort.definition["title"],
        "state": cohort.state,
        "definition_digest": cohort.definition["digest"],
        "freeze": record["frozen_by"][0] if record["frozen_by"] else None,
        "order": cohort.order,
        "items": cohort.items.count,
        "arms": list(cohort.definition["arms"]),
        "later_arms": [
            {
                "arm": arm.name,
                "state": arm.state,
                "order": arm.order,
                "outcomes": arm.tally["outcomes"],
                "missing": arm.missing,
                "verdict": arm.verdict,
            }
            for arm in later_arms(cohort)
        ],
        "calibration": status if calibration.applies(cohort) else "not-applicable",
        "sealed": cohort.is_sealed,
        "outcomes": cohort.tally["outcomes"],
        "errored": cohort.tally["errored"],
        "missing": cohort.missing,
        "unfinished_runs": sum(run["status"] is None for run in cohort.runs.values()),
        "verdict": cohort.verdict,
        "supersedes": list(record["supersedes"]),
        "superseded_by": list(record["superseded_by"]),
        "next": _next_step(cohort),
    }


def _open_slots(cohort: Cohort) -> Iterator[dict[str, Any]]:
    """Those with no outcome, and those whose error may be tried again."""
    definition = cohort.definition
    if cohort.state != FROZEN or cohort.record["revealed"] is not None:
        return
    for item in item_ids(cohort):
        task = definition["tasks"].get(item)
        for arm in task["fields"]["declared_structural_signatures"] if task else definition["arms"]:
            for repeat in range(1, definition["repeats"] + 1):
                tries = cohort.slots.tries(slot_of(cohort, item, arm, repeat))
                if is_open(cohort, tries):
                    yield {"item": item, "arm": arm, "repeat": repeat, "try": len(tries) + 1}


def status(chain: Chain, cohort_id: str | None, missing: bool = False) -> dict[str, Any]:
    cohorts = [named_cohort(chain, cohort_id)] if cohort_id else all_cohorts(chain)
    summary = {"origin": chain.origin, "size": chain.size, "head": chain.head, "rules": chain.rules}
    described = []
    for cohort in cohorts:
        described.append(_cohort_status(cohort))
        if missing:
            described[-1]["open_slots"] = list(islice(_open_slots(cohort), MAX_LISTED_SLOTS))
    return {**summary, "cohorts": described}
