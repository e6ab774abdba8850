"""IDKMesh cohorts, whose entries must say what their documents say."""

import json
from datetime import UTC, datetime

import pytest

from idkmesh_ledger.core.criteria.language.frozen_form import normalize
from idkmesh_ledger.core.evaluators.patch import start_of
from idkmesh_ledger.core.evaluators.patch_tasks import MAX_ATTEMPTS
from idkmesh_ledger.core.evaluators.registry import table_evaluators
from idkmesh_ledger.core.mesh.digests import bytes_digest, definition_digest
from idkmesh_ledger.core.verdicts.deciding import decision_of
from support.mesh import BASELINE, EXAMPLE, LOGS, make_manifest, read_json, write_json, write_result
from support.sketch import Sketch, refused

ID, TASK = "tally/v4", "1-path-boundary"
EVALUATOR = "deterministic-patch-verifier@0.3.0"
FIX = (EXAMPLE / "patches/1-fix.patch").read_bytes()
PLAN = read_json(EXAMPLE / f"v4/plans/{TASK}.json")
UNIT = read_json(EXAMPLE / f"work-units/{TASK}.json")


def put(sketch, document):
    return sketch.put(json.dumps(document).encode())


def draft(sketch, change=None, files=(), opened=(TASK,), **body):
    """Only the plans of the tasks in `opened` are in the ledger; the others are hidden."""
    cohort, units = read_json(EXAMPLE / "v4/cohort.json"), {}
    for task in cohort["tasks"]:
        path, plan = task["work_unit"]["path"], EXAMPLE / task["evaluator"]["plan_path"]
        units[path] = sketch.put((EXAMPLE / path).read_bytes())
        if task["id"] in opened:
            sketch.add("plan", evaluator=EVALUATOR, document=sketch.put(plan.read_bytes()))
        else:
            task["evaluator"]["visibility"] = "hidden"
            del task["evaluator"]["plan_path"]
    if change:
        change(cohort)
    cohort["definition_digest"] = definition_digest(cohort)
    units = {path: digest for path, digest in (units | dict(files)).items() if digest}
    named = {"source": put(sketch, cohort), "files": sketch.put(units)}
    return sketch.add("cohort", **{"id": ID, "format": "idkmesh", **named, **body})


def frozen(sketch, *arguments, **options):
    draft(sketch, *arguments, **options)
    sketch.freeze(ID, uncalibrated="a test")


def attempt(sketch, **changes):
    body = {"arm": BASELINE, "candidate": None, "patch": sketch.put(FIX), **changes}
    return sketch.outcome(ID, TASK, **body)


def with_manifest(sketch, manifest):
    logs = {
        name: {"object": sketch.put(data), "sha256": bytes_digest(data), "size": len(data)}
        for name, data in LOGS.items()
    }
    named = {"manifest": put(sketch, manifest), "logs": sketch.put(logs)}
    return {**named, "metrics": {"wall_seconds": 1.5}}


@pytest.mark.parametrize(
    ("evaluator", "document", "words"),
    [
        (EVALUATOR, [PLAN], "not a JSON object"),
        ("deterministic-patch-verifier@0.2.0", PLAN, "other things"),
        (EVALUATOR, {}, ""),
    ],
)
def test_a_plan_entry_agrees_with_a_sound_document(sketch, evaluator, document, words):
    with refused("malformed", words):
        sketch.add("plan", evaluator=evaluator, document=put(sketch, document))


def test_a_cohort_file_cannot_name_the_patch_verifier():
    assert "answer-key@1" in table_evaluators()
    assert EVALUATOR not in table_evaluators()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"id": "other"}, "another id"),
        ({"files": {f"work-units/{TASK}.json": None}}, "not among its files"),
        ({"change": lambda c: c["tasks"][1]["work_unit"].update(version=2)}, "the WorkUnit"),
        ({"change": lambda c: c["tasks"][0]["evaluator"].update(plan_id="other/plan")}, "the plan"),
        ({"change": lambda c: c["tasks"].append(c["tasks"][0])}, "listed 2 times"),
        (
            {"change": lambda c: c["tasks"][0]["evaluator"].update(plan_digest=bytes_digest(b""))},
            "holds the plan",
        ),
    ],
)
def test_a_cohort_entry_agrees_with_sound_documents(sketch, options, words):
    with refused("malformed", words):
        draft(sketch, **options)


def test_a_scaffold_with_too_few_tasks_cannot_be_frozen(sketch):
    draft(sketch, lambda cohort: cohort.update(stage="scaffold", minimum_final_tasks=6))
    with refused("malformed", "not ready"):
        sketch.freeze(ID, uncalibrated="a test")


def test_a_pinned_predecessors_terms_are_not_applied_to_its_successor(sketch):
    draft(sketch, lambda cohort: cohort.update(id="tally/v3"), id="tally/v3")
    pin = sketch.freeze("tally/v3", uncalibrated="a test").seq
    draft(sketch)
    sketch.supersede("tally/v3", ID)
    sketch.freeze(ID, uncalibrated="a test")
    details = {each["code"]: each["detail"] for each in sketch.claim(ID, pin).cautions}
    assert details["terms-not-pinned"].endswith("Those cannot be applied to these outcomes")


def test_a_cohort_that_arrives_burned_is_retrospective(sketch):
    frozen(sketch, lambda cohort: cohort.update(stage="burned"))
    assert sketch.claim(ID).order == "retrospective"


def test_scores_are_recomputed_only_when_every_plan_is_open(sketch):
    frozen(sketch)
    assert sketch.claim(ID).scores == "asserted"


def test_an_example_needs_its_task_and_an_open_plan_and_then_stays(sketch):
    draft(sketch)
    example = {"item": TASK, "patch": sketch.put(FIX), "expect": "accept", "score": 1.0}
    for item, code in (("9-unknown", "unknown-slot"), ("2-stale-check", "uncalibrated")):
        with refused(code):
            sketch.calibrate(ID, [{**example, "item": item}])
    sketch.calibrate(ID, [example])
    with refused("uncalibrated", "leaves out"):
        sketch.calibrate(ID)
    with refused("bad-redaction", "is frozen"):
        sketch.redact(example["patch"])

    other_plan = {"plan_digest": bytes_digest(b"")}
    draft(sketch, lambda cohort: cohort["tasks"][0]["evaluator"].update(other_plan), opened=())
    sketch.calibrate(ID)
    assert sketch.claim(ID).calibration.examples == []


@pytest.mark.parametrize("field", ["candidate", "detached"])
def test_an_attempt_has_no_candidate(sketch, field):
    frozen(sketch)
    with refused("malformed", "not a candidate"):
        attempt(sketch, **{field: {} if field == "candidate" else sketch.put({})})


def test_attempts_fill_one_slot_of_an_arm_that_their_task_declares(sketch):
    frozen(
        sketch, lambda cohort: cohort["tasks"][1]["declared_structural_signatures"].append("two")
    )
    with refused("unknown-slot", "declares only"):
        attempt(sketch, arm="two")
    with refused("unknown-slot"):
        attempt(sketch, repeat=MAX_ATTEMPTS + 1)
    attempt(sketch)
    attempt(sketch, repeat=MAX_ATTEMPTS)
    assert sketch.claim(ID).missing == decision_of(sketch.track(ID)).missing == 5


def test_a_manifest_must_be_of_its_task_and_its_logs_may_be_redacted(sketch):
    frozen(sketch)
    with refused("malformed", "the manifest"):
        attempt(sketch, **with_manifest(sketch, make_manifest(UNIT, FIX, work_unit_version=9)))
    undated = make_manifest(UNIT, FIX, started_at="2000-01-01T00:00:00")  # in no time zone
    attempt(sketch, **with_manifest(sketch, undated))
    assert sketch.claim(ID).order == "chain-order"

    digest = sketch.put(LOGS["stdout.txt"])
    sketch.redact(digest)
    body = with_manifest(sketch, make_manifest(UNIT, FIX, started_at="2000-01-01T00:00:00Z"))
    del sketch.objects[digest]
    attempt(sketch, repeat=2, **body)
    assert sketch.claim(ID).order == "retrospective"


@pytest.mark.parametrize(("time", "latest"), [("00:00:00Z", 999_999), ("00:00:00.001Z", 1999)])
def test_a_start_time_counts_as_the_end_of_its_last_digit(time, latest):
    assert start_of({"started_at": f"1970-01-01T{time}"}) == latest


def test_without_a_patch_only_a_result_for_that_manifest_counts(sketch, tmp_path):
    frozen(sketch)
    manifest = make_manifest(UNIT, FIX)
    path, body = write_json(tmp_path / "m.json", manifest), with_manifest(sketch, manifest)

    def result(*arguments, **fields):
        return sketch.put(write_result(path, PLAN, *arguments, **fields).read_bytes())

    for lacking in ({**body}, {"result": result()}):
        with refused("malformed", "cannot be judged"):
            attempt(sketch, patch=None, **lacking)
    with refused("malformed", "its manifest"):
        attempt(sketch, patch=None, result=result(result_manifest_id="other/manifest"), **body)
    attempt(sketch, patch=None, result=result(), **body)
    attempt(sketch, repeat=2, patch=None, result=result("escalate"), error="escalate", **body)
    claim = sketch.claim(ID)
    assert (claim.coverage.errored, claim.result.arms[0]["accuracy"]) == (1, 0.5)
    assert sketch.track(ID).tally.asserted == 1


def test_a_refused_cohort_on_a_branch_keeps_its_documents(sketch):
    sketch.frozen(ID)
    other = sketch.branch()
    body = draft(scratch := Sketch()).body
    sketch.objects |= scratch.objects
    other.add("plan", **scratch.entries[1].body)
    assert sketch.keep([*other.entries[-2:], other.sign("cohort", **body)]) == [
        ("cohort", "already-frozen")
    ]
    for digest in (body["source"], sketch.put((EXAMPLE / f"work-units/{TASK}.json").read_bytes())):
        with refused("bad-redaction", "is frozen"):
            sketch.redact(digest)


def test_an_attempt_states_no_metrics_where_its_manifest_has_none(sketch):
    frozen(
        sketch, lambda cohort: cohort["tasks"][0]["accounting"].update(required_metrics=["tokens"])
    )
    attempt(sketch, **with_manifest(sketch, make_manifest(UNIT, FIX)) | {"metrics": None})
    assert sketch.claim(ID).outcomes == 1


def test_one_attempt_in_the_document_makes_a_cohort_retrospective(sketch):
    file = {"path": "a.json", "id": "some/file", "digest": bytes_digest(b"")}
    made = {"attempt_id": "attempt-1", "structural_signature": BASELINE, "outcome": "support"}
    made |= {"result_manifest": file, "verification_result": file}
    frozen(sketch, lambda c: c["tasks"][0]["evidence"].update(status="verified", attempts=[made]))
    assert sketch.claim(ID).order == "retrospective"


def test_no_tasks_plan_stands_for_the_cohorts(sketch):
    draft(sketch)
    assert sketch.cohort(ID).plan == {}


def test_a_misshapen_manifest_is_refused_before_it_is_read(sketch):
    frozen(sketch)
    with refused("malformed", "schema_version"):
        attempt(sketch, **with_manifest(sketch, {}))


def test_it_takes_no_later_arm_and_no_amendment():
    frozen(sketch := Sketch(rules=2))
    with refused("malformed", "tasks fix their arms"):
        sketch.about("arm", ID, arm="later")
    terms = {"title": "", "confounds": [], "criterion": normalize({}), "source": sketch.put(b"x")}
    with refused("already-frozen", "only a cohort file"):
        sketch.about("amendment", ID, reason="a slip", **terms)


def test_an_attempt_in_the_last_repeat_makes_any_other_a_spare(sketch):
    frozen(sketch)
    attempt(sketch, repeat=MAX_ATTEMPTS)
    attempt(sketch)
    assert sketch.track(ID).tally.filled == 1


def test_an_attempt_has_no_note():
    frozen(sketch := Sketch(rules=2))
    with refused("malformed", "a note goes only"):
        attempt(sketch, note="good")


@pytest.mark.parametrize(("in_run", "order"), [(True, "chain-order"), (False, "retrospective")])
def test_a_manifests_clock_may_lag_only_within_a_run(in_run, order):
    frozen(sketch := Sketch(rules=2))
    minute_before = datetime.fromtimestamp(sketch.cohort(ID).freeze.time // 10**6 - 60, UTC)
    manifest = make_manifest(UNIT, FIX, started_at=f"{minute_before:%Y-%m-%dT%H:%M:%SZ}")
    attempt(sketch, run=sketch.run(ID).id if in_run else None, **with_manifest(sketch, manifest))
    assert sketch.track(ID).order == order


def test_a_source_may_dispute_the_date_of_a_manifest():
    frozen(sketch := Sketch(rules=2))
    manifest = make_manifest(UNIT, FIX, started_at="1990-01-01T00:00:00Z")
    source = sketch.put({"name": "a.json", "format": "table", "clock_skew": "a flat battery"})
    attempt(sketch, source=source, **with_manifest(sketch, manifest))
    assert sketch.track(ID).order == "chain-order"


def test_a_kept_arm_gets_no_track_in_an_idkmesh_cohort():
    frozen(sketch := Sketch(rules=2))
    arm = sketch.sign("arm", cohort=ID, freeze=sketch.cohort(ID).freeze.id, arm="B")
    assert sketch.keep([sketch.entries[-1], arm]) == [("arm", "malformed")]
    assert sketch.cohort(ID).later_arms.read() == {}


def test_a_bare_score_is_no_attempt(sketch):
    frozen(sketch)
    with refused("malformed", "cannot be judged"):
        attempt(sketch, patch=None, metrics={"wall_seconds": 1.5})


def test_each_task_is_calibrated_by_itself(sketch):
    draft(sketch)
    misjudged = {"item": TASK, "patch": sketch.put(FIX), "expect": "reject", "score": 1.0}
    sketch.calibrate(ID, [misjudged])
    plans = sketch.cohort(ID).state.calibration.plans
    assert (plans[TASK], plans["2-stale-check"]) == ("red", "missing")


def test_an_attempt_without_a_manifest_states_no_metrics_at_all(sketch):
    frozen(sketch)
    with refused("wrong-score", "metrics"):
        attempt(sketch, metrics={})
    attempt(sketch)


def test_judging_a_patch_is_charged_by_its_length_and_that_of_its_task(sketch):
    frozen(sketch)
    sketch.chain.allowance.renew()
    attempt(sketch)
    assert sketch.chain.allowance.spent >= len(FIX) * len(repr(PLAN)) // 4
