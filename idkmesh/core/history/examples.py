"""Calibration examples belong to their item, so every later cohort on it must run them again."""

from typing import NamedTuple

from blake3 import blake3

from idkmesh_ledger.core.evaluators import undecidable
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.history import lineage
from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.bodies import Retraction
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.examples import (
    Calibration,
    KeptExample,
    KeptRetraction,
    kept_examples,
    kept_retractions,
)
from idkmesh_ledger.core.model.manifests import Example
from idkmesh_ledger.core.model.plans import plan_page
from idkmesh_ledger.ledger.format.encoding import encode
from idkmesh_ledger.ledger.format.findings import refuse


class LiveExample(NamedTuple):
    position: int | None  # of its item in this cohort. None for a sealed example
    example: Example  # without its item's id and its score


def can_be_calibrated(cohort: Cohort) -> bool:
    """Whether the cohort's evaluator can be run on examples. A harness's scorer cannot."""
    return not evaluator_of(cohort).is_reported


def example_id(cohort: Cohort, example: Example) -> str:
    """An id that is the same for the same example of the same item, in whichever cohort."""
    if "sealed" in example:
        return example["sealed"].removeprefix("b3:")[:32]
    content = encode([example["expect"], example.get("candidate"), example.get("patch")])
    identity = cohort.items.identity(cohort.position(example["item"]))
    return blake3(identity + content).hexdigest(16)


def live_examples(cohort: Cohort) -> dict[str, LiveExample]:
    """By id, the examples that the cohort's next calibration must include."""
    sealed = cohort.sealed_examples.read()
    live = {key: LiveExample(None, example) for key, example in sealed.items()}
    only = lineage.cohorts_with_same_items(cohort)
    tasks = list(cohort.definition.tasks.values())
    for item_set in cohort.items.related():
        of_set = kept_examples(cohort.chain, item_set.number).read()
        cohort.chain.allowance.spend(charges.ITEM * (1 + len(of_set)))
        for key, kept in of_set.items():
            if only is not None and only.keys().isdisjoint(kept.cohorts):
                continue
            positions = cohort.items.positions_with(kept.identity)
            if not positions:
                continue
            is_plan_hidden = tasks and not plan_page(cohort.chain, tasks[positions[0]].plan).read()
            if not is_plan_hidden:  # a hidden plan cannot judge anything
                live[key] = LiveExample(positions[0], kept.example)
    return live


def has_examples(cohort: Cohort) -> bool:
    """Whether a calibration has anything to run without being given a table."""
    return (
        evaluator_of(cohort).has_key
        or "examples" in cohort.definition.inputs
        or bool(live_examples(cohort))
    )


def current_calibration(cohort: Cohort) -> Calibration | None:
    """The latest calibration, unless the draft has changed or its items have gained examples."""
    latest = cohort.state.calibration
    if latest is None or latest.definition != cohort.definition.digest:
        return None
    return latest if live_examples(cohort).keys() <= latest.examples.keys() else None


def retractions(cohort: Cohort) -> list[Retraction]:
    """Every retraction of an example of the cohort's items, whichever cohort made it."""
    found = list(cohort.state.retractions)
    only = lineage.cohorts_with_same_items(cohort)
    for item_set in cohort.items.related():
        for kept in kept_retractions(cohort.chain, item_set.number).read():
            is_of_same_items = only is None or kept.cohort in only
            if is_of_same_items and cohort.items.positions_with(kept.identity):
                found += [] if kept.retraction in found else [kept.retraction]
    return found


def require_right_score(cohort: Cohort, example: Example, stated: float) -> None:
    """Refuse an example whose stated score is not the one that a built-in evaluator gives."""
    score = evaluator_of(cohort).score_example(cohort, example)
    if score is None:
        return
    position, candidate = cohort.position(example["item"]), example.get("candidate", {})
    is_undecidable = undecidable.note_example(cohort, position, candidate)
    if stated not in ((0, 1) if is_undecidable else (score,)):
        detail = f"an example of {example['item']} is said to score {stated}, not {score}"
        raise refuse("wrong-score", detail)


def remember(cohort: Cohort, example: Example) -> None:
    """Keep an example for later calibrations of its item."""
    key, content = example_id(cohort, example), example.copy()
    content.pop("item", None)
    content.pop("score", None)
    if "sealed" in example:
        cohort.sealed_examples.edit()[key] = content
        return
    identity = cohort.items.identity(cohort.position(example["item"]))
    kept = kept_examples(cohort.chain, cohort.items.number).edit()
    earlier = kept[key].cohorts if key in kept else []
    kept[key] = KeptExample(identity, content, list(dict.fromkeys([*earlier, cohort.id])))


def retract(cohort: Cohort, retraction: Retraction, position: int | None) -> None:
    """Forget a live example, and keep the reason for every claim on its item."""
    key, only = retraction["example"], lineage.cohorts_with_same_items(cohort)
    if key in cohort.sealed_examples.read():
        del cohort.sealed_examples.edit()[key]
    for item_set in cohort.items.related():
        page = kept_examples(cohort.chain, item_set.number)
        if key in page.read():
            kept = page.edit()[key]
            # It stays for cohorts whose bare ids only look like this one's.
            kept.cohorts = [] if only is None else [c for c in kept.cohorts if c not in only]
            if not kept.cohorts:
                del page.edit()[key]
    cohort.edit().retractions.append(retraction)
    if position is not None:
        made = KeptRetraction(cohort.items.identity(position), retraction, cohort.id)
        kept_retractions(cohort.chain, cohort.items.number).edit().append(made)
