"""Which cohorts supersede which, and whether a successor keeps a defect that was admitted."""

from collections.abc import Callable, Iterable

from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.cohort import Cohort, defective_ids, get_cohort
from idkmesh_ledger.core.model.examples import Calibration
from idkmesh_ledger.ledger.format.findings import refuse


def _reachable(
    cohort: Cohort, first: Iterable[str], neighbours: Callable[[Cohort], list[str]]
) -> dict[str, Cohort]:
    found: dict[str, Cohort] = {}
    waiting = list(first)
    while waiting:
        cohort_id = waiting.pop()
        if cohort_id not in found:
            found[cohort_id] = get_cohort(cohort.chain, cohort_id)
            waiting += neighbours(found[cohort_id])
    cohort.chain.allowance.spend(charges.TRACK * len(found))
    return found


def ancestors(cohort: Cohort) -> dict[str, Cohort]:
    """By id, every cohort that this one supersedes, directly or through others."""
    return _reachable(cohort, cohort.state.supersedes, lambda other: other.state.supersedes)


def family(cohort: Cohort) -> dict[str, Cohort]:
    """By id, this cohort and every one that supersessions tie it to, in either direction."""
    return _reachable(
        cohort, [cohort.id], lambda other: other.state.supersedes + other.state.superseded_by
    )


def cohorts_with_same_items(cohort: Cohort) -> dict[str, Cohort] | None:
    """By id, the only cohorts that can share items with this one. None if any cohort can.

    Any list may have the id 7, so bare ids name the same items only within a family.
    """
    if cohort.version.bare_ids_are_local and cohort.items.state.is_bare:
        return family(cohort)
    return None


def kept_semantics(new: Cohort, old: Cohort) -> str | None:
    """What the new cohort keeps of the old one's way of scoring, in words. None if nothing."""
    # A script means the same under either version of `command`.
    are_scripts = evaluator_of(new).runs_script and evaluator_of(old).runs_script
    if set(new.evaluators).isdisjoint(old.evaluators) and not are_scripts:
        return None
    new.chain.allowance.spend(charges.ITEM * (new.items.count + old.items.count))
    return evaluator_of(new).kept_semantics(new, old)


def require_new_semantics(
    cohort: Cohort, predecessors: Iterable[Cohort], calibration: Calibration | None
) -> None:
    """Refuse a cohort that scores as a defective predecessor did, or was calibrated too early."""
    for old in predecessors:
        if not old.is_defective:
            continue
        if kept := kept_semantics(cohort, old):
            raise refuse(
                "stale-semantics",
                f"{old.id} was burned for an evaluator defect, and {cohort.id} keeps {kept}. "
                + evaluator_of(cohort).after_defect,
            )
        if calibration and old.id in _found_defective_since(cohort, calibration):
            raise refuse(
                "stale-semantics",
                f"the calibration of {cohort.id} predates the burn of {old.id}; calibrate it again",
            )


def _found_defective_since(cohort: Cohort, calibration: Calibration) -> list[str]:
    # By count and not by seq, which the entries of a kept branch all share.
    return defective_ids(cohort.chain).read()[calibration.defects_before :]
