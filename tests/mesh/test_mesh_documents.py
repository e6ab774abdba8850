import copy
import json
from contextlib import suppress
from functools import reduce
from operator import getitem

import pytest

from idkmesh_ledger.core.mesh import documents
from idkmesh_ledger.core.mesh.digests import definition_digest, document_digest
from idkmesh_ledger.core.mesh.verifier import judge
from idkmesh_ledger.readers.mesh_files import load_candidate, load_cohort
from idkmesh_ledger.store.errors import InputError
from support.corpus import corpus
from support.mesh import (
    BASELINE,
    EXAMPLE,
    derive_cohort,
    make_patch,
    read_json,
    write_json,
    write_manifest,
    write_result,
)

FIRST = "sha256:4fdec8a2768e32dc223b218ed70aec3a67aefcd87c64b72c5675c9921a4eab5c"
SUCCESSOR = "sha256:3182d8710e1239c19cb95daddd0677241c0cd9123614786fd919b036922dbdd9"
FIRST_FIVE = "benchmarks/phase-b2-first-five"
OTHER = "sha256:" + "0" * 64
PATCH = make_patch("tally/tally.py", ["inside(args.note, NOTES)"])
GONE = object()


def test_document_digests_match_idkmesh():
    assert document_digest({"worker_status": "succeeded"}) == (
        "sha256:557d907fbdaf9ce5bb0ad618c35c2709b08665790555d991c6c93eda39897452"
    )
    assert document_digest({"b": [1, 1.0, 1e-07], "a": "\u00e9"}) == (
        "sha256:ded1866099b2dca40d9057339e9b9a3395424109b3f6ab35ef4f2bf7e12073de"
    )


@pytest.mark.parametrize("value", [float("nan"), "\ud800", b"bytes"], ids=ascii)
def test_what_json_lacks_has_no_digest(value):
    with pytest.raises(InputError):
        document_digest({"a": value})


@pytest.mark.parametrize("name", ["cohort.json", "cohort.frozen.json"])
def test_burning_the_first_five_kept_its_digest(name):
    loaded = load_cohort(corpus("idkmesh") / FIRST_FIVE / name, None)
    cohort = loaded.cohort.value
    assert loaded.root == corpus("idkmesh").resolve()
    assert definition_digest(cohort) == FIRST
    assert documents.predecessors(cohort) == []
    assert documents.burn_reason(cohort).startswith("Frozen evaluator") == (name == "cohort.json")
    assert {documents.evaluator_of(plan.value) for plan in loaded.plans.values()} == {
        "deterministic-patch-verifier@0.1.1"
    }


def test_the_successor_keeps_its_attempts_and_names_its_predecessor():
    loaded = load_cohort(corpus("idkmesh/benchmarks/phase-b2-successor-five/cohort.json"), None)
    cohort = loaded.cohort.value
    assert definition_digest(cohort) == SUCCESSOR
    assert documents.predecessors(cohort) == [FIRST]
    assert len(loaded.negatives) == 5
    for task, attempt in zip(cohort["tasks"], loaded.attempts, strict=True):
        manifest, result = attempt.candidate.manifest.value, attempt.candidate.result.value
        assert (attempt.task_id, attempt.candidate.patch) == (task["id"], None)
        assert attempt.signature == documents.signature_of(manifest) == BASELINE
        assert documents.score_of(result) == 1.0
        assert documents.metrics_of(task, manifest, result) == {
            "human_minutes": 0,
            "wall_seconds": manifest["resources"]["wall_seconds"],
        }


def test_a_derived_cohort_loads_with_a_new_task_and_a_hidden_plan(tmp_path):
    path = derive_cohort(
        corpus("idkmesh"),
        f"{FIRST_FIVE}/cohort.json",
        tmp_path,
        id="next",
        plan_version="0.4",
        backends={1: {"required_removed_substrings": ["ROOT /"]}},
        work_units={1: {"id": "fresh-task"}},
        hidden=[2],
    )
    loaded = load_cohort(path, None)
    assert loaded.plans["fresh-task"].value["backend"]["required_removed_substrings"] == ["ROOT /"]
    task = loaded.cohort.value["tasks"][1]
    assert task["id"] not in loaded.plans

    work_unit, plan = loaded.work_units[task["id"]].value, read_json(path.parent / "plans/2.json")
    documents.check_plan_binding(task, work_unit, plan)
    plan["backend"]["max_log_bytes"] += 1
    with pytest.raises(InputError, match="the plan has digest"):
        documents.check_plan_binding(task, work_unit, plan)


def test_order_and_evidence_are_no_part_of_the_definition():
    cohort = read_json(EXAMPLE / "v1/cohort.json")
    cohort["tasks"].reverse()
    cohort["required_families"].reverse()
    cohort["tasks"][0]["evidence"] |= {"status": "excluded", "exclusion_reason": "Too easy."}
    cohort["tasks"][0]["work_unit"]["path"] = "moved.json"
    assert definition_digest(cohort) == cohort["definition_digest"]
    assert documents.burn_reason(cohort) == "Too easy."


def edit(document, place, value):
    *parents, last = [int(key) if key.isdigit() else key for key in place.split(".")]
    holder = reduce(getitem, parents, document)
    if value is GONE:
        del holder[last]
    else:
        holder[last] = value(holder[last]) if callable(value) else value


def build(root, name=None, place=None, value=None):
    """A cohort whose first task has an attempt and a negative case, with one field changed.

    Every digest of the changed document is recomputed, so that no other check fires first.
    """

    def settle(kind, path):
        document = read_json(path)
        if kind == name:
            edit(document, place, value)
        write_json(path, document)
        return document

    def listed(path):
        document = read_json(path)
        relative = path.relative_to(root).as_posix()
        return {"path": relative, "id": document["id"], "digest": document_digest(document)}

    path = derive_cohort(EXAMPLE, "v3/cohort.json", root, id="set", plan_version="0.3")
    cohort = read_json(path)
    task = cohort["tasks"][0]
    sound_unit = read_json(root / "set/work-units/1.json")
    unit_digest = document_digest(settle("unit", root / "set/work-units/1.json"))
    task["work_unit"]["digest"] = unit_digest
    plan = read_json(root / "set/plans/1.json")
    plan["binding"]["work_unit_digest"] = unit_digest
    plan = settle("plan", write_json(root / "set/plans/1.json", plan))
    task["evaluator"]["plan_digest"] = document_digest(plan)

    manifest = write_manifest(root / "attempt", sound_unit, PATCH)
    settle("manifest", manifest)
    findings = [{"category": "security"}]
    negative = write_result(manifest, plan, "reject_candidate", findings=findings)
    negative = negative.rename(root / "negative.json")
    task["negative_case"] |= {
        "evidence_status": "verified",
        "evidence_type": "verification_result",
        "evidence_path": "negative.json",
        "evidence_digest": document_digest(settle("negative", negative)),
    }
    result = write_result(manifest, plan)
    settle("result", result)
    attempt = {"attempt_id": "first", "structural_signature": BASELINE, "outcome": "support"}
    attempt |= {"result_manifest": listed(manifest), "verification_result": listed(result)}
    task["evidence"] = {"status": "verified", "attempts": [attempt]}
    if name == "definition":
        edit(cohort, place, value)
    cohort["definition_digest"] = definition_digest(cohort)
    settle("cohort", write_json(path, cohort))
    return path


FILES = {
    "cohort": "cohort.json",
    "unit": "work-units/1.json",
    "plan": "plans/1.json",
    "manifest": "result-manifest.json",
    "result": "verification-result.json",
    "negative": "negative.json",
}
ATTEMPT = "tasks.0.evidence.attempts.0"
COMMIT = "1" * 40


def with_twin_task(tasks):
    return [*tasks, tasks[1] | {"id": "twin"}]


# the document, the field, its new value, and a phrase of the error
DAMAGE = [
    ("cohort", "authority.merge", True, "authority.merge"),
    ("cohort", "id", "set\n", "does not match"),
    ("cohort", "tasks.1.id", "1-path-boundary", "task id .* 2 times"),
    ("cohort", "tasks.0.evidence.attempts", lambda old: old * 2, "attempt id .* 2 times"),
    ("cohort", "tasks", with_twin_task, "WorkUnit id and version .* 2 times"),
    ("cohort", "tasks.0.source.revision", "main", "40 lowercase hex"),
    ("cohort", "tasks.0.evaluator.visibility", "hidden", "no plan_path"),
    ("cohort", "tasks.0.evaluator.plan_path", GONE, "plan_path"),
    ("cohort", "tasks.0.evidence.status", "pending", "pending and lists 1"),
    ("cohort", "tasks.0.evidence.attempts", [], "verified and lists 0"),
    ("cohort", "tasks.1.evidence.status", "excluded", "exclusion_reason"),
    ("cohort", f"{ATTEMPT}.structural_signature", "swarm", "signature 'swarm'"),
    ("cohort", f"{ATTEMPT}.result_manifest.id", "other", "manifest has id"),
    ("cohort", f"{ATTEMPT}.result_manifest.digest", OTHER, "manifest has digest"),
    ("cohort", f"{ATTEMPT}.verification_result.id", "other", "result has id"),
    ("cohort", f"{ATTEMPT}.verification_result.digest", OTHER, "result has digest"),
    ("cohort", f"{ATTEMPT}.outcome", "reject", "outcome 'support'"),
    ("cohort", "minimum_final_tasks", 6, "minimum_final_tasks of 6"),
    ("cohort", "tasks.0.family", "other", "family bug_fix"),
    ("cohort", "definition_digest", GONE, "needs a definition_digest"),
    ("cohort", "title", "Edited", "hashes to"),
    ("cohort", "tasks.0.work_unit.path", "set/../set/work-units/1.json", "unsafe"),
    ("cohort", "tasks.0.work_unit.path", "/set/work-units/1.json", "unsafe"),
    ("cohort", "tasks.0.work_unit.path", "set/absent.json", "absent.json.* does not exist"),
    ("unit", "id", "other", "has id"),
    ("unit", "version", 2, "has version"),
    ("unit", "provenance.source_revision", GONE, "source_revision None"),
    ("unit", "permissions", GONE, "permissions"),
    ("plan", "id", "other", "has id"),
    ("plan", "schema_version", "0.1", "judges JSON candidates"),
    ("plan", "schema_version", "0.5", "newer release"),
    ("plan", "verifier.adapter_version", "0.3.0", "adapter_version"),
    ("plan", "backend.required_removed_substrings", ["x"], "required_removed_substrings"),
    ("plan", "backend.required_added_substrings", [""], "required_added_substrings"),
    ("plan", "backend.required_log_types", GONE, "required_log_types"),
    ("plan", "binding.work_unit_id", "other", "work_unit_id"),
    ("plan", "binding.work_unit_version", 2, "work_unit_version"),
    ("plan", "binding.work_unit_digest", OTHER, "work_unit_digest"),
    ("plan", "binding.source_revision", COMMIT, "source_revision"),
    ("plan", "required_validator_ids", ["independent-review"], "required_validator_ids"),
    *(
        (name, place, value, place.rpartition(".")[2])
        for name in ("manifest", "result")
        for place, value in (
            ("work_unit_id", "other"),
            ("work_unit_version", 2),
            ("provenance.work_unit_digest", OTHER),
            ("provenance.source_revision", COMMIT),
        )
    ),
    ("manifest", "verification_request.expected_validator_ids.0", GONE, "does not request"),
    ("manifest", "produced_artifacts.0.locator", "../negative.json", "unsafe"),
    ("manifest", "logs.0.locator", "/out", "unsafe"),
    ("manifest", "logs.0.locator", "a\0b", "control character"),
    ("result", "result_manifest_id", "other", "result_manifest_id"),
    ("result", "provenance.result_manifest_digest", OTHER, "result_manifest_digest"),
    ("result", "independence.independent_from_worker", False, "independent_from_worker"),
    ("result", "provenance.verifier_config_digest", GONE, "verifier_config_digest"),
    ("negative", "decision_support.recommendation", "accept_candidate", "recommends acceptance"),
    ("negative", "findings.0.category", "scope", "no security finding"),
]


def test_a_sound_cohort_loads_with_its_candidate(tmp_path):
    loaded = load_cohort(build(tmp_path), None)
    [attempt] = loaded.attempts
    assert (attempt.attempt_id, attempt.candidate.patch) == ("first", PATCH)
    assert sorted(attempt.candidate.logs) == ["stderr.txt", "stdout.txt"]
    assert list(loaded.negatives) == [attempt.task_id]


@pytest.mark.parametrize(("name", "place", "value", "message"), DAMAGE)
def test_each_damaged_twin_is_refused_by_file_and_cause(tmp_path, name, place, value, message):
    path = build(tmp_path, name, place, value)
    with pytest.raises(InputError, match=f"(?s){FILES[name]}.*{message}"):
        load_cohort(path, None)


@pytest.mark.parametrize(
    ("name", "place", "value", "message"),
    [
        ("definition", "tasks.0.work_unit.digest", OTHER, "work-units/1.json: .* has digest"),
        ("definition", "tasks.0.evaluator.plan_digest", OTHER, "plans/1.json: .* has digest"),
        ("definition", "tasks.0.evaluator.backend", "json", "plans/1.json: .* backend.type"),
        ("definition", "tasks.0.accounting.required_metrics", ["tokens"], "metric tokens"),
        ("cohort", "tasks.0.negative_case.evidence_digest", OTHER, "negative.json: .* has digest"),
        ("unit", "validators.0.required", False, "plans/1.json: .* required_validator_ids"),
    ],
)
def test_a_file_that_another_contradicts_is_refused(tmp_path, name, place, value, message):
    with pytest.raises(InputError, match=message):
        load_cohort(build(tmp_path, name, place, value), tmp_path)


def test_a_scaffold_may_be_unfinished():
    cohort = read_json(EXAMPLE / "v1/cohort.json") | {"stage": "scaffold"}
    del cohort["definition_digest"], cohort["tasks"][1:]
    cohort["tasks"][0]["source"]["revision"] = "main"
    documents.check_cohort(cohort)
    with pytest.raises(InputError, match="40 lowercase"):
        documents.check_cohort(cohort | {"stage": "collecting"})


def places(value, prefix=""):
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value[:1]):
            if "." not in str(key):
                yield f"{prefix}{key}"
                yield from places(child, f"{prefix}{key}.")


def test_no_odd_field_gives_anything_but_an_input_error(tmp_path):
    loaded = load_cohort(build(tmp_path), None)
    [attempt] = loaded.attempts
    sound = {
        "cohort": loaded.cohort.value,
        "unit": loaded.work_units[attempt.task_id].value,
        "plan": loaded.plans[attempt.task_id].value,
        "manifest": attempt.candidate.manifest.value,
        "result": attempt.candidate.result.value,
    }
    task, unit, plan, manifest = sound["cohort"]["tasks"][0], *list(sound.values())[1:4]
    checks = {
        "cohort": documents.check_cohort,
        "unit": lambda odd: judge(plan, odd, PATCH),
        "plan": lambda odd: judge(odd, unit, PATCH, manifest),
        "manifest": lambda odd: judge(plan, unit, PATCH, odd),
        "result": lambda odd: documents.check_result(task, unit, manifest, odd),
    }
    for name, check in checks.items():
        for odd in (0, [], "text", {}):
            with pytest.raises(InputError):
                check(odd)
        for place in places(sound[name]):
            for odd in (GONE, None, [[]], {}, "", 10**400, 1.0):
                document = copy.deepcopy(sound[name])
                edit(document, place, odd)
                with suppress(InputError):
                    check(document)
    kinds = [documents.document_kind(value) for value in (*sound.values(), [], {"id": "x"})]
    assert kinds == ["cohort", None, "plan", "manifest", "result", None, None]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_loads_alike(tmp_path, encoding):
    path = build(tmp_path)
    expected = read_json(path)
    path.write_text(json.dumps(expected, indent=2), encoding=encoding, newline="\r\n")
    cohort = load_cohort(path, None).cohort
    assert (cohort.value, cohort.data) == (expected, path.read_bytes())


@pytest.mark.parametrize("name", ["negative.json", "attempt/candidate.patch", "attempt/stdout.txt"])
@pytest.mark.parametrize("dangling", [False, True])
def test_a_link_out_of_the_root_is_refused(tmp_path, name, dangling):
    path = build(tmp_path / "root")
    link = tmp_path / "root" / name
    link.symlink_to(link.rename(link.with_name("inside")))
    load_cohort(path, None)
    link.unlink()
    link.symlink_to(tmp_path / "outside")
    if not dangling:
        link.with_name("inside").rename(tmp_path / "outside")
    with pytest.raises(InputError, match="leads out of"):
        load_cohort(path, None)


def test_a_lone_manifest_takes_only_the_result_that_names_it(tmp_path):
    build(tmp_path)
    path = tmp_path / "attempt/result-manifest.json"
    assert documents.score_of(load_candidate(path, "candidate-patch").result.value) == 1.0
    write_json(path, read_json(path) | {"attempt": 2})
    path.with_name("stdout.txt").unlink()
    path.with_name("candidate.patch").unlink()
    candidate = load_candidate(path, "candidate-patch")
    assert (candidate.result, candidate.patch, list(candidate.logs)) == (None, None, ["stderr.txt"])


def test_with_no_artifact_id_the_only_patch_is_the_candidate(tmp_path):
    path = write_manifest(tmp_path, read_json(EXAMPLE / "work-units/1-path-boundary.json"), PATCH)
    manifest = read_json(path)
    [patch] = manifest["produced_artifacts"]
    report = patch | {"id": "report", "type": "report", "locator": "stdout.txt"}
    for artifacts in ([patch | {"type": "other"}], [report, patch]):
        write_json(path, manifest | {"produced_artifacts": artifacts})
        assert load_candidate(path, None).patch == PATCH
    write_json(path, manifest | {"produced_artifacts": [patch, report | {"type": "patch"}]})
    with pytest.raises(InputError, match=r"result-manifest\.json: .* 2 produced_artifacts"):
        load_candidate(path, None)


@pytest.mark.parametrize(
    ("recommendation", "score"),
    [("reject_candidate", 0.0), ("escalate", None), ("insufficient_evidence", None)],
)
def test_only_a_decision_has_a_score(tmp_path, recommendation, score):
    path = write_manifest(tmp_path, read_json(EXAMPLE / "work-units/1-path-boundary.json"), PATCH)
    assert documents.score_of(read_json(write_result(path, {}, recommendation))) == score


def test_a_metric_comes_from_the_result_only_where_the_manifest_lacks_it():
    task = {"accounting": {"required_metrics": ["wall_seconds", "tokens", "compute_units"]}}
    manifest = {"resources": {"wall_seconds": 9, "human_minutes": 1}}
    result = {"resources": {"wall_seconds": 1, "tokens": 5}}
    assert documents.metrics_of(task, manifest, result) == {"wall_seconds": 9, "tokens": 5}
    assert documents.metrics_of(task, manifest, None) == {"wall_seconds": 9}


def test_predecessors_are_found_under_every_spelling_at_any_depth():
    extensions = {
        "org.example.supersedes_definition_digest": FIRST,
        "a": [{"b": {"burned_v1_definition_digest": SUCCESSOR, "some_digest": OTHER}}],
        "c": {"predecessor_burned_definition_digest": FIRST, "supersedes_definition_digest": None},
    }
    assert documents.predecessors({"extensions": extensions}) == [SUCCESSOR, FIRST]


def test_a_manifest_with_no_signature_or_two_has_none():
    assert documents.signature_of({}) is None
    extensions = {"structural_signature": "a", "x": {"structural_signature": "b"}}
    assert documents.signature_of({"extensions": extensions}) is None


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        (["binding"], "plan"),
        (["candidate_artifact_id"], "plan"),
        (["tasks", "stage"], "cohort"),
        (["tasks", "required_families"], "cohort"),
        (["tasks"], None),
        (["stage", "required_families"], None),
    ],
)
def test_a_versioned_object_is_known_by_its_fields_however_incomplete(fields, kind):
    assert documents.document_kind(dict.fromkeys(["schema_version", *fields])) == kind
    assert documents.document_kind(dict.fromkeys(fields)) is None
    assert documents.document_kind(["schema_version", *fields]) is None


@pytest.fixture
def unit():
    return read_json(EXAMPLE / "work-units/1-path-boundary.json")


def test_no_evaluator_runs_a_plan_that_asks_for_other_validators():
    plan = read_json(EXAMPLE / "v1/plans/1-path-boundary.json")
    assert documents.evaluator_of(plan) == "deterministic-patch-verifier@0.1.1"
    with pytest.raises(InputError, match="the patch verifier calls for"):
        documents.evaluator_of(plan | {"required_validator_ids": ["independent-review", "other"]})


def test_a_manifest_is_held_to_its_tasks_revision_where_the_work_unit_names_none(tmp_path, unit):
    manifest = read_json(write_manifest(tmp_path, unit, PATCH))
    revision = unit["provenance"].pop("source_revision")
    manifest["provenance"]["work_unit_digest"] = document_digest(unit)
    documents.check_manifest_against(unit, revision, manifest)
    with pytest.raises(InputError, match=r"source_revision .* its task calls for"):
        documents.check_manifest_against(unit, COMMIT, manifest)


def test_a_sound_result_does_not_vouch_for_a_manifest_of_other_work(tmp_path, unit):
    path = write_manifest(tmp_path, unit, PATCH, work_unit_id="other")
    result = read_json(write_result(path, {}, work_unit_id=unit["id"]))
    task = {"id": "t", "source": {"revision": unit["provenance"]["source_revision"]}}
    task["evaluator"] = {"plan_digest": document_digest({})}
    with pytest.raises(InputError, match="the manifest has work_unit_id 'other'"):
        documents.check_result(task, unit, read_json(path), result)


def test_a_recommendation_alone_is_no_result():
    with pytest.raises(InputError):
        documents.score_of({"decision_support": {"recommendation": "accept_candidate"}})


@pytest.mark.parametrize(
    ("kind", "category"), [("run_record", "security"), ("verification_result", "worker_error")]
)
def test_a_finding_is_required_only_of_a_result_and_in_a_category_that_findings_have(
    tmp_path, unit, kind, category
):
    result = read_json(write_result(write_manifest(tmp_path, unit, PATCH), {}, "reject_candidate"))

    def check(kind, category):
        case = {"evidence_type": kind, "expected_category": category}
        case["evidence_digest"] = document_digest(result)
        documents.check_negative({"id": "t", "negative_case": case}, result)

    check(kind, category)
    with pytest.raises(InputError, match="no security finding"):
        check("verification_result", "security")


def test_predecessors_may_be_a_list_and_only_digests_count():
    extensions = {"supersedes_definition_digest": [FIRST, "unknown", SUCCESSOR]}
    assert documents.predecessors({"extensions": extensions}) == [SUCCESSOR, FIRST]


def test_a_burn_that_is_no_object_gives_no_reason():
    cohort = {"tasks": [], "extensions": {"burn": True, "burn_reason": "Too easy."}}
    assert documents.burn_reason(cohort) == "Too easy."
