"""`calibration`: the evaluator's scores on examples whose right judgement is known.

An example is never forgotten: every later calibration of its item includes it, or retracts it with
a reason.
"""

from collections import defaultdict

from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.history import examples as history
from idkmesh_ledger.core.model.bodies import CalibrationBody, Signed
from idkmesh_ledger.core.model.cohort import Cohort, defective_ids, get_cohort
from idkmesh_ledger.core.model.examples import (
    GREEN,
    MISSING,
    RED,
    Calibration,
    JudgedExample,
    is_right,
)
from idkmesh_ledger.core.model.manifests import EXAMPLES, Example
from idkmesh_ledger.core.rules.kept import BranchEntry
from idkmesh_ledger.core.verdicts import charging
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import NEEDED
from idkmesh_ledger.messages import some


def rule(chain: Chain, entry: Signed[CalibrationBody]) -> None:
    """Make this the cohort's latest calibration. A red one is recorded like any other."""
    body = entry.body
    cohort = get_cohort(chain, body["cohort"])
    # 1. It is of the cohort's definition, whose evaluator can be calibrated.
    if body["definition"] != cohort.definition.digest or not history.can_be_calibrated(cohort):
        raise refuse("malformed", f"it does not calibrate the definition that {cohort.id} has")
    # 2. It retracts only examples that the cohort's items have.
    live = history.live_examples(cohort)
    for retraction in body.get("retracted", ()):
        retracted = live.pop(retraction["example"], None)
        if retracted is None:
            raise refuse("malformed", f"it retracts {retraction['example']}, which is no example")
        history.retract(cohort, retraction, retracted.position)
    judged: dict[str, JudgedExample] = {}
    listed = EXAMPLES.read(chain, body["examples"])
    charging.charge_for_listed(cohort, listed)
    for example in listed:
        # 3. Each example suits the cohort, and has the score that a built-in evaluator gives.
        _take_example(cohort, example, entry.seq)
        # 4. None is listed twice, or expects the opposite of what it did before.
        key = history.example_id(cohort, example)
        if key in judged or (key in live and live[key].example["expect"] != example["expect"]):
            raise refuse("malformed", f"it lists the example {key} twice, or reverses it")
        judged[key] = _as_judged(example)
        history.remember(cohort, example)
    # 5. It leaves out no earlier example.
    if dropped := live.keys() - judged.keys():
        detail = f"it leaves out the earlier examples {some(sorted(dropped))} without a retraction"
        raise refuse("uncalibrated", detail)

    statuses = _statuses(cohort, list(judged.values()))
    cohort.edit().calibration = Calibration(
        seq=entry.seq,
        definition=body["definition"],
        is_after_freeze=cohort.is_frozen,
        defects_before=len(defective_ids(chain).read()),
        status=next(status for status in (RED, MISSING, GREEN) if status in statuses.values()),
        plans=statuses,
        examples=judged,
    )


def _take_example(cohort: Cohort, example: Example, seq: int) -> None:
    if "sealed" in example:
        if not cohort.is_sealed:  # else no reveal would ever show that the example exists
            raise refuse("malformed", "only a sealed cohort has sealed examples")
        return
    field = evaluator_of(cohort).example_field
    if example.keys() & {"patch", "candidate"} != {field} or cohort.items.state.is_sealed:
        raise refuse("malformed", f"an example of {cohort.id} must be a {field} for an open item")
    if "patch" in example:
        cohort.chain.holdings.hold(example["patch"], NEEDED, seq)
    history.require_right_score(cohort, example, example["score"])


def _as_judged(example: Example) -> JudgedExample:
    return JudgedExample(
        expect=example["expect"],
        score=example["score"],
        item=example.get("item"),
        label=example.get("class", ""),
        sealed=example.get("sealed"),
    )


def _statuses(cohort: Cohort, examples: list[JudgedExample]) -> dict[str, str]:
    """The status of each plan: by IDKMesh task, or else under the cohort's id."""
    if not cohort.is_mesh:
        return {cohort.id: _status(cohort, examples)}
    tasks, by_plan = cohort.definition.tasks, defaultdict[str, list[JudgedExample]](list)
    for example in examples:
        by_plan[tasks[example.item or ""].plan].append(example)
    return {name: _status(cohort, by_plan[task.plan]) for name, task in tasks.items()}


def _status(cohort: Cohort, examples: list[JudgedExample]) -> str:
    right = [example.expect for example in examples if not example.is_misjudged]
    if examples and len(right) / len(examples) < cohort.plan.get("min_agreement", 1):
        return RED
    # A key brings its own examples: each answer is accepted, and any other is rejected.
    if evaluator_of(cohort).has_key or set(right) == {"accept", "reject"}:
        return GREEN
    return MISSING


def on_branch(kept: BranchEntry[CalibrationBody]) -> None:
    """A refused calibration is a conflict. If it misjudged an example, it contests its cohort."""
    if not kept.refusal:
        return
    misjudged = False
    with kept.salvaging():
        examples = EXAMPLES.read(kept.chain, kept.hold_needed(kept.body["examples"]))
        misjudged = not all(is_right(example["expect"], example["score"]) for example in examples)
    kept.note_conflict(kept.track(kept.body["cohort"]) if misjudged else None)
