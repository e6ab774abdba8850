"""Rules for burns and supersessions: a defect, once admitted, cannot be frozen again."""

from collections.abc import Callable
from typing import Any

from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.state.cohort import BURNED, Cohort, frozen_cohort, get_cohort
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain

EVALUATOR_DEFECT = "evaluator-defect"


def burn(chain: Chain, entry: Entry) -> None:
    cohort, cause = frozen_cohort(chain, entry), entry.body["cause"]
    # A further cause can only tighten the rules for successors.
    if any(earlier["cause"] == cause for earlier in cohort.record["burns"]):
        raise refuse("closed", f"{cohort.id} is already burned for {cause}")
    record = cohort.edit()
    record["state"] = BURNED
    chain.pages.edit("burned")[cohort.id] = None
    if cause == EVALUATOR_DEFECT:
        chain.pages.edit("defects", list).append(cohort.id)
    record["burns"].append({"seq": entry.seq, "cause": cause, "reason": entry.body["reason"]})


def supersession(chain: Chain, entry: Entry) -> None:
    old, new = get_cohort(chain, entry.body["old"]), get_cohort(chain, entry.body["new"])
    if old.record["freeze"] is None:
        raise refuse("not-frozen", f"{old.id} is a draft; change it instead of superseding it")
    if new.id == old.id or old.id in new.record["supersedes"] or new.id in ancestors(old):
        raise refuse("malformed", f"{new.id} and {old.id} are already in one line of succession")
    new.edit()["supersedes"].append(old.id)
    old.edit()["superseded_by"].append(new.id)
    if freeze := new.record["freeze"]:
        check_semantics(new, [old, *ancestors(old).values()], freeze["calibration"])


def ancestors(cohort: Cohort) -> dict[str, Cohort]:
    """Every cohort that this one supersedes, directly or not."""
    found: dict[str, Cohort] = {}
    waiting = list(cohort.record["supersedes"])
    while waiting:
        if (cohort_id := waiting.pop()) not in found:
            found[cohort_id] = get_cohort(cohort.chain, cohort_id)
            waiting += found[cohort_id].record["supersedes"]
    return found


def family(cohort: Cohort) -> dict[str, Cohort]:
    """This cohort, and every one that supersessions tie it to, in either direction."""
    found, waiting = dict[str, Cohort](), [cohort.id]
    while waiting:
        if (cohort_id := waiting.pop()) not in found:
            record = found.setdefault(cohort_id, get_cohort(cohort.chain, cohort_id)).record
            waiting += record["supersedes"] + record["superseded_by"]
    return found


def same_items_with(cohort: Cohort) -> Callable[[str], bool]:
    """Whether an item that another cohort shares is the same one. Any list may have the id 7."""
    if cohort.rules >= 2 and cohort.items.record["bare"]:
        return family(cohort).__contains__
    return any_cohort


def any_cohort(other: str) -> bool:
    return True


def defect_burn(cohort: Cohort) -> bool:
    return any(burn["cause"] == EVALUATOR_DEFECT for burn in cohort.record["burns"])


def kept_semantics(new: Cohort, old: Cohort) -> str | None:
    # A script means the same under either version of `command`.
    are_scripts = evaluator_of(new).runs_script and evaluator_of(old).runs_script
    if set(new.evaluators).isdisjoint(old.evaluators) and not are_scripts:
        return None
    return evaluator_of(new).kept_semantics(new, old)


def check_semantics(
    cohort: Cohort, predecessors: list[Cohort], calibrated: dict[str, Any] | None
) -> None:
    for old in predecessors:
        if not defect_burn(old):
            continue
        if kept := kept_semantics(cohort, old):
            raise refuse(
                "stale-semantics",
                f"{old.id} was burned for an evaluator defect, and {cohort.id} keeps {kept}. "
                + evaluator_of(cohort).after_defect,
            )
        # By count and not by seq, which the entries of a rejoined branch all share.
        if calibrated and old.id in cohort.pages.get("defects")[calibrated["defects_before"] :]:
            raise refuse(
                "stale-semantics",
                f"the calibration of {cohort.id} predates the burn of {old.id}; calibrate it again",
            )
