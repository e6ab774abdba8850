"""IDKMesh's documents and the checks between them, as pure functions of parsed JSON.

Each check raises InputError at the first fault. It validates the document that it is named after,
and takes its other arguments as already checked. Ledgers are verified with these answers, so they
must never change.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from functools import partial
from typing import Literal

from idkmesh_ledger.core.mesh.digests import definition_digest, document_digest
from idkmesh_ledger.core.mesh.extensions import burn_reason, predecessors, signature_of
from idkmesh_ledger.core.mesh.shapes import Json, check_shape
from idkmesh_ledger.messages import shown
from idkmesh_ledger.store.errors import InputError

__all__ = [
    "burn_reason",
    "check_attempt",
    "check_cohort",
    "check_manifest",
    "check_manifest_against",
    "check_negative",
    "check_plan",
    "check_plan_against",
    "check_plan_binding",
    "check_result",
    "check_work_unit",
    "document_kind",
    "evaluator_of",
    "metrics_of",
    "predecessors",
    "score_of",
    "signature_of",
]

_shown = partial(shown, limit=140)  # enough for any id or digest
_PLAN_VERSIONS = ("0.2", "0.3", "0.4")
_PATCH_VALIDATORS = ["independent-review", "result-manifest-schema"]
_FINDING_CATEGORIES = ("correctness", "scope", "provenance", "security", "regression")
_OUTCOMES = {"accept_candidate": "support", "reject_candidate": "reject"}
_SCORES = {"accept_candidate": 1.0, "reject_candidate": 0.0}
_COMMIT = re.compile("[0-9a-f]{40}")


def document_kind(value: object) -> Literal["cohort", "plan", "manifest", "result"] | None:
    """The kind of document that a JSON value looks like, valid or not, to choose its check."""
    if not isinstance(value, dict) or "schema_version" not in value:
        return None
    if "result_manifest_id" in value:
        return "result"
    if "produced_artifacts" in value:
        return "manifest"
    if "binding" in value or "candidate_artifact_id" in value:
        return "plan"
    if "tasks" in value and ("stage" in value or "required_families" in value):
        return "cohort"
    return None


def check_cohort(cohort: Json) -> None:
    """Check all that the cohort file alone can show: its fields, its tasks and its digest."""
    computed = definition_digest(cohort)
    tasks = cohort["tasks"]
    stage = cohort["stage"]
    _require_distinct("the task id", (task["id"] for task in tasks))
    _require_distinct("the repository, revision, WorkUnit id and version", map(_identity, tasks))
    for task in tasks:
        _check_task(task, stage)
    if stage in ("frozen", "burned"):
        _check_complete(cohort, computed)
    if cohort.get("definition_digest", computed) != computed:
        raise InputError(
            f"definition_digest is {cohort['definition_digest']}, but the definition hashes to "
            f"{computed}. It changed after the digest was taken: restore it, or make a new cohort."
        )


def _check_complete(cohort: Json, computed_digest: str) -> None:
    """A frozen or burned cohort has enough tasks, of every family, and states its digest."""
    tasks = cohort["tasks"]
    stage = cohort["stage"]
    if len(tasks) < cohort["minimum_final_tasks"]:
        raise InputError(
            f"a {stage} cohort needs its minimum_final_tasks of "
            f"{cohort['minimum_final_tasks']}, and this one has {len(tasks)}. Add tasks."
        )
    if missing := set(cohort["required_families"]) - {task["family"] for task in tasks}:
        raise InputError(
            f"no task is of the required family {min(missing)}. Add one, or drop the family."
        )
    if "definition_digest" not in cohort:
        raise InputError(
            f"a {stage} cohort needs a definition_digest. Its own is {computed_digest}."
        )


def _identity(task: Json) -> Hashable:
    """What no two tasks of a cohort may share."""
    source = task["source"]
    listed = task["work_unit"]
    return source["repository"], source["revision"], listed["id"], listed["version"]


def _check_task(task: Json, stage: str) -> None:
    name = f"task {task['id']}"
    evidence = task["evidence"]
    if stage != "scaffold" and not _COMMIT.fullmatch(task["source"]["revision"]):
        raise InputError(
            f"{name}: source.revision is {_shown(task['source']['revision'])}. "
            "Past the scaffold stage, give the full commit: 40 lowercase hex digits."
        )
    if task["evaluator"]["visibility"] == "hidden" and "plan_path" in task["evaluator"]:
        raise InputError(f"{name}: a hidden plan has no plan_path. Remove it, or make it public.")
    attempts = evidence["attempts"]
    if (evidence["status"] == "verified") != bool(attempts):
        raise InputError(
            f"{name} is {evidence['status']} and lists {len(attempts)} attempts. "
            "A verified task needs at least one, and no other task may have any."
        )
    _require_distinct(f"{name}: the attempt id", (attempt["attempt_id"] for attempt in attempts))
    used = {attempt["structural_signature"] for attempt in attempts}
    if undeclared := used.difference(task["declared_structural_signatures"]):
        raise InputError(
            f"{name}: an attempt has the structural signature {_shown(min(undeclared))}. "
            "Use one of the task's declared_structural_signatures."
        )


def check_work_unit(task: Json, work_unit: Json) -> None:
    """Check that the WorkUnit is the one that the task lists."""
    check_shape("work_unit", work_unit)
    listed = task["work_unit"]
    _require_equal(
        "the WorkUnit",
        f"task {task['id']}",
        ("id", work_unit["id"], listed["id"]),
        ("version", work_unit["version"], listed["version"]),
        ("digest", document_digest(work_unit), listed["digest"]),
        ("source_revision", work_unit["provenance"].get("source_revision"), _revision(task)),
    )


def check_plan(plan: Json) -> None:
    """Check that the plan is one that a patch verifier can run."""
    if isinstance(plan, dict) and "schema_version" in plan:
        version = plan["schema_version"]
        if version == "0.1":
            raise InputError(
                "EvaluatorPlan 0.1 judges JSON candidates and has no backend, so no cohort can "
                "use it. Write a plan of version 0.2, 0.3 or 0.4."
            )
        if version not in _PLAN_VERSIONS:
            raise InputError(
                f"EvaluatorPlan version {_shown(version)} is unknown. This release reads "
                '"0.2", "0.3" and "0.4"; a later plan needs a newer release.'
            )
    check_shape("plan", plan)
    _require_equal(
        "the plan",
        "the patch verifier",
        ("required_validator_ids", sorted(plan["required_validator_ids"]), _PATCH_VALIDATORS),
    )


def check_plan_binding(task: Json, work_unit: Json, plan: Json) -> None:
    """Check that the plan, public or opened later, is the task's own, and fits its WorkUnit."""
    check_plan(plan)
    listed = task["evaluator"]
    _require_equal(
        "the plan",
        f"task {task['id']}",
        ("id", plan["id"], listed["plan_id"]),
        ("digest", document_digest(plan), listed["plan_digest"]),
        ("backend.type", plan["backend"]["type"], listed["backend"]),
        ("source_revision", plan["binding"]["source_revision"], _revision(task)),
    )
    check_plan_against(work_unit, plan)


def check_plan_against(work_unit: Json, plan: Json) -> None:
    """Check that a plan, which must be valid, was written for this WorkUnit."""
    binding = plan["binding"]
    _check_names_work_unit("the plan", binding, binding, work_unit)
    _require_equal(
        "the plan",
        f"WorkUnit {work_unit['id']}",
        (
            "required_validator_ids",
            sorted(plan["required_validator_ids"]),
            _required_validators(work_unit),
        ),
    )


def check_manifest(task: Json, work_unit: Json, manifest: Json) -> None:
    """Check that the manifest reports work on this task."""
    check_manifest_against(work_unit, _revision(task), manifest)


def check_manifest_against(work_unit: Json, revision: str, manifest: Json) -> None:
    """Check that the manifest reports work on this WorkUnit at this revision."""
    check_shape("manifest", manifest)
    provenance = manifest["provenance"]
    _check_names_work_unit("the manifest", manifest, provenance, work_unit)
    _require_equal(
        "the manifest", "its task", ("source_revision", provenance["source_revision"], revision)
    )
    requested = manifest["verification_request"]["expected_validator_ids"]
    if missing := set(_required_validators(work_unit)).difference(requested):
        raise InputError(
            f"the manifest does not request the required validator {_shown(min(missing))}. "
            "Its worker must list it in verification_request.expected_validator_ids."
        )


def check_result(task: Json, work_unit: Json, manifest: Json, result: Json) -> None:
    """Check that the result is an independent judgement of this manifest under the task's plan."""
    check_manifest(task, work_unit, manifest)
    check_shape("result", result)
    provenance = result["provenance"]
    plan_digest = task["evaluator"]["plan_digest"]
    _check_names_work_unit("the result", result, provenance, work_unit)
    _require_equal(
        "the result",
        "its manifest",
        ("result_manifest_id", result["result_manifest_id"], manifest["id"]),
        ("result_manifest_digest", provenance["result_manifest_digest"], document_digest(manifest)),
    )
    _require_equal(
        "the result",
        f"task {task['id']}",
        ("source_revision", provenance["source_revision"], _revision(task)),
        ("independent_from_worker", result["independence"]["independent_from_worker"], True),
        ("verifier_config_digest", provenance.get("verifier_config_digest"), plan_digest),
    )


def check_attempt(task: Json, attempt: Json, manifest: Json, result: Json) -> None:
    """Check that the cohort's record of an attempt agrees with the attempt's two files."""
    owner = f"task {task['id']}, attempt {_shown(attempt['attempt_id'])}"
    for name, document, listed in (
        ("the manifest", manifest, attempt["result_manifest"]),
        ("the result", result, attempt["verification_result"]),
    ):
        digests = ("digest", document_digest(document), listed["digest"])
        _require_equal(name, owner, ("id", document["id"], listed["id"]), digests)
    advice = result["decision_support"]["recommendation"]
    _require_equal(
        "the result", owner, ("outcome", _OUTCOMES.get(advice, advice), attempt["outcome"])
    )
    required = set(task["accounting"]["required_metrics"])
    if missing := required.difference(metrics_of(task, manifest, result)):
        raise InputError(
            f"{owner}: the required metric {min(missing)} is in the resources of neither "
            "the manifest nor the result. Record it in one of them."
        )


def check_negative(task: Json, evidence: Json) -> None:
    """Check that the evidence is what the task's verified negative case says it is."""
    case = task["negative_case"]
    name = "the negative evidence"
    digests = ("digest", document_digest(evidence), case["evidence_digest"])
    _require_equal(name, f"task {task['id']}", digests)
    if case["evidence_type"] != "verification_result":
        return
    if score_of(evidence) == 1:
        raise InputError(f"{name} of task {task['id']} recommends acceptance. Give a rejection.")
    expected = case["expected_category"]
    found = {finding["category"] for finding in evidence["findings"]}
    if expected in _FINDING_CATEGORIES and expected not in found:
        raise InputError(
            f"{name} of task {task['id']} has no {expected} finding. Give a result that has one."
        )


def evaluator_of(plan: Json) -> str:
    """The name and version of the evaluator that runs this plan."""
    check_plan(plan)
    return f"{plan['verifier']['adapter']}@{plan['verifier']['adapter_version']}"


def score_of(result: Json) -> float | None:
    """1 for acceptance, 0 for rejection, and None where the verifier did not decide."""
    check_shape("result", result)
    return _SCORES.get(result["decision_support"]["recommendation"])


def metrics_of(task: Json, manifest: Json, result: Json | None) -> dict[str, float]:
    """The figure for each required metric that has one: the worker's, or else the verifier's."""
    spent = (result["resources"] if result else {}) | manifest["resources"]
    required = sorted(task["accounting"]["required_metrics"])
    return {metric: spent[metric] for metric in required if metric in spent}


def _revision(task: Json) -> str:
    revision: str = task["source"]["revision"]
    return revision


def _required_validators(work_unit: Json) -> list[str]:
    validators = work_unit["validators"]
    return sorted({validator["id"] for validator in validators if validator["required"]})


def _check_names_work_unit(name: str, ids: Json, provenance: Json, work_unit: Json) -> None:
    """Check that the document `name`, in its parts `ids` and `provenance`, names this WorkUnit."""
    revision = provenance["source_revision"]
    _require_equal(
        name,
        f"WorkUnit {work_unit['id']}",
        ("work_unit_id", ids["work_unit_id"], work_unit["id"]),
        ("work_unit_version", ids["work_unit_version"], work_unit["version"]),
        ("work_unit_digest", provenance["work_unit_digest"], document_digest(work_unit)),
        ("source_revision", revision, work_unit["provenance"].get("source_revision", revision)),
    )


def _require_equal(name: str, owner: str, *fields: tuple[str, object, object]) -> None:
    """Raise InputError unless each field of the document `name` is what `owner` calls for.

    A field is given as its name, the value found, and the value expected.
    """
    for field, found, expected in fields:
        if found != expected:
            raise InputError(
                f"{name} has {field} {_shown(found)}, but {owner} calls for {_shown(expected)}. "
                "One was edited, or they do not belong together. Use the original files."
            )


def _require_distinct(what: str, values: Iterable[Hashable]) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise InputError(f"{what} {_shown(value)} is listed {count} times. Keep one.")
