"""Rules for burns and supersessions: a defect, once admitted, cannot be frozen again."""

from typing import Any

from idkmesh_ledger.evaluators.names import ANSWER_KEY, COMMAND
from idkmesh_ledger.ledger.chain import Chain
from idkmesh_ledger.ledger.entry import Entry
from idkmesh_ledger.ledger.findings import refuse
from idkmesh_ledger.rules.state import BURNED, Cohort, frozen_cohort, get_cohort

EVALUATOR_DEFECT = "evaluator-defect"


def burn(chain: Chain, entry: Entry) -> None:
    cohort, cause = frozen_cohort(chain, entry), entry.body["cause"]
    # A further cause can only tighten the rules for successors.
    if any(earlier["cause"] == cause for earlier in cohort.record["burns"]):
        raise refuse("closed", f"{cohort.id} is already burned for {cause}")
    record = cohort.edit()
    record["state"] = BURNED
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


def defect_burn(cohort: Cohort) -> bool:
    return any(burn["cause"] == EVALUATOR_DEFECT for burn in cohort.record["burns"])


def evaluators(cohort: Cohort) -> list[str]:
    """Of the plans that are not hidden."""
    plans = (cohort.pages.get(f"plan/{digest}") for digest in cohort.definition["plans"])
    return sorted({plan["evaluator"] for plan in plans if plan})


def _script(cohort: Cohort) -> list[str | None]:
    """The command with each frozen file's name replaced by its content, then the key's content."""
    files = cohort.definition["files"]
    words = [*cohort.plan["command"], cohort.definition["body"]["inputs"].get("key", "")]
    sealed = cohort.definition["body"].get("sealed", {})
    hidden = dict.fromkeys(sealed.get("paths", ()), sealed.get("commitment"))
    return [{**hidden, **files}.get(word.removeprefix("./"), word) for word in words]


def _keeps_key(new: Cohort, old: Cohort) -> bool:
    if new.key is None or old.key is None:
        return False  # sealed, so there is no telling
    pairs = old.items.same_ids(new.items)
    return all(at is not None and new.key.get(at) == old.key.get(was) for was, at in pairs)


def kept_semantics(new: Cohort, old: Cohort) -> str | None:
    shared = sorted(set(evaluators(new)) & set(evaluators(old)))
    if not shared or new.is_mesh:
        return ", ".join(shared) or None
    if shared == [ANSWER_KEY]:
        same = new.plan["field"] == old.plan["field"] and _keeps_key(new, old)
        return f"{ANSWER_KEY} with the same key" if same else None
    if shared == [COMMAND]:
        return f"{COMMAND} with the same script" if _script(new) == _script(old) else None
    # A harness's scorer is outside the ledger: only its name and the frozen files stand for it.
    same = new.plan == old.plan and _other_files(new) == _other_files(old)
    return f"{shared[0]} with the same scorer and files" if same else None


def _other_files(cohort: Cohort) -> set[str]:
    lists = {each["path"] for each in cohort.definition["body"]["inputs"]["items"]}
    return {digest for path, digest in cohort.definition["files"].items() if path not in lists}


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
                "Use a newer evaluator version, or a corrected script or key, and calibrate it",
            )
        # By count and not by seq, which the entries of a rejoined branch all share.
        if calibrated and old.id in cohort.pages.get("defects")[calibrated["defects_before"] :]:
            raise refuse(
                "stale-semantics",
                f"the calibration of {cohort.id} predates the burn of {old.id}; calibrate it again",
            )
