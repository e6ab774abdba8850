"""An evaluator defect, from its discovery to a calibrated successor, on IDKMesh's real files."""

import shutil

import pytest

from support.claims import script_cohort
from support.corpus import corpus
from support.mesh import BASELINE, derive_cohort, make_patch, read_json, write_json

FIRST_FIVE = "benchmarks/phase-b2-first-five/cohort.frozen.json"
V1 = "benchmark/phase-b2-first-five"
TOOL = "tools/benchmark_cohort.py"
OLD_CALL = "(ROOT / args.cohort).resolve()"
FRAGMENT = "resolve_repo_file(args.cohort"
WHOLE_CALL = 'resolve_repo_file(args.cohort, label="cohort")'

NATURAL_FIX = make_patch(TOOL, [f"    path = {WHOLE_CALL}"], [f"    path = {OLD_CALL}"])
INERT_LINE = make_patch(TOOL, ['NOTE = """', FRAGMENT, '"""'])
COMMENT_DECOY = make_patch(TOOL, [f"    # TODO: use {WHOLE_CALL}"])


@pytest.fixture
def root():
    return corpus("idkmesh")


@pytest.fixture
def tasks(root):
    return read_json(root / FIRST_FIVE)["tasks"]


def examples(lab, name, cases):
    table = []
    for number, (item, expect, kind, patch) in enumerate(cases):
        lab.write(f"{name}/{number}.patch", patch)
        table.append({"item": item, "expect": expect, "class": kind, "file": f"{number}.patch"})
    return lab.write(f"{name}/examples.jsonl", table)


def sound_examples(root, tasks):
    """For every task, a patch that does the work and one that does not."""
    yield tasks[0]["id"], "accept", "natural-fix", NATURAL_FIX
    yield tasks[0]["id"], "reject", "inert-line", INERT_LINE
    for task in tasks[1:]:
        wanted = read_json(root / task["evaluator"]["plan_path"])["backend"]["required_added_text"]
        path = read_json(root / task["work_unit"]["path"])["constraints"]["allowed_paths"][0]
        added = [f"{text} and the rest of its line" for text in wanted]
        yield task["id"], "accept", "natural-fix", make_patch(path, added, ["old_call(x)"])
        yield task["id"], "reject", "unrelated", make_patch(path, ["nothing"])


def successor(lab, root, name, version, **changes):
    backend = {
        "0.2": {"required_added_text": [f"    path = {WHOLE_CALL}"]},
        "0.3": {"required_added_substrings": [WHOLE_CALL]},
        "0.4": {
            "required_added_substrings": [WHOLE_CALL],
            "required_removed_substrings": [OLD_CALL],
        },
    }[version]
    return derive_cohort(
        root,
        root / FIRST_FIVE,
        lab.folder / "repo",
        id=name,
        plan_version=version,
        backends={1: backend},
        **changes,
    )


def record_natural_fix(lab, tasks):
    patch = lab.write("fix.patch", NATURAL_FIX)
    return ("append", "outcome", V1, patch, "--item", tasks[0]["id"], "--arm", BASELINE)


@pytest.fixture
def burned(lab, root, tasks):
    lab.ok("freeze", root / FIRST_FIVE, "--uncalibrated", "as IDKMesh froze it")
    lab.ok(*record_natural_fix(lab, tasks))
    lab.ok("append", "burn", V1, "--cause", "evaluator-defect", "--reason", "exact lines")
    return lab


def test_an_outcome_before_the_freeze_is_refused(lab, root, tasks):
    lab.ok("append", "cohort", root / FIRST_FIVE)
    assert lab.refused(*record_natural_fix(lab, tasks))["code"] == "not-frozen"


def test_calibration_finds_the_defect_and_no_waiver_gets_past_it(lab, root, tasks):
    lab.ok("append", "cohort", root / FIRST_FIVE)
    result = lab.ok("calibrate", V1, examples(lab, "cases", list(sound_examples(root, tasks))[:2]))

    assert result["status"] == "red"
    assert {(e["class"], e["score"], e["misjudged"]) for e in result["examples"]} == {
        ("natural-fix", 0, True),
        ("inert-line", 1, True),
    }
    assert lab.refused("freeze", V1)["code"] == "uncalibrated"
    assert lab.refused("freeze", V1, "--uncalibrated", "please")["code"] == "uncalibrated"


def test_the_natural_fix_is_recorded_as_rejected_and_as_a_bare_patch(lab, root, tasks):
    assert lab.refused("freeze", root / FIRST_FIVE)["code"] == "uncalibrated"
    lab.ok("freeze", root / FIRST_FIVE, "--uncalibrated", "as IDKMesh froze it")

    (judged,) = lab.ok(*record_natural_fix(lab, tasks))["judgements"]

    assert (judged["score"], judged["basis"]) == (0, "bare-patch")
    claim = lab.claim(V1)
    assert (claim["order"], claim["scores"]) == ("chain-order", "recomputed")
    assert claim["calibration"]["waiver"] == "as IDKMesh froze it"


def test_editing_a_frozen_plan_is_refused(lab, root, tasks):
    lab.ok("freeze", root / FIRST_FIVE, "--uncalibrated", "as IDKMesh froze it")
    plan = read_json(root / tasks[0]["evaluator"]["plan_path"])
    plan["backend"]["required_added_text"] = [f"    path = {WHOLE_CALL}"]

    assert lab.refused("append", "plan", lab.write("plan.json", plan))["code"] == "already-frozen"
    edited = successor(lab, root, V1, "0.3")
    assert lab.refused("append", "cohort", edited)["code"] == "already-frozen"


def test_the_burn_keeps_the_outcome_and_closes_the_cohort(burned, tasks):
    claim = burned.claim(V1)
    assert (claim["state"], claim["outcomes"], claim["order"]) == ("burned", 1, "chain-order")
    late = burned.write("late.patch", INERT_LINE)
    found = burned.refused(
        "append", "outcome", V1, late, "--item", tasks[1]["id"], "--arm", BASELINE
    )
    assert found["code"] == "closed"


def test_a_successor_on_the_same_semantics_is_refused(burned, root):
    file = successor(burned, root, "story/v2", "0.2")
    assert burned.refused("freeze", file)["code"] == "undeclared-lineage"
    found = burned.refused("freeze", file, "--supersedes", V1, "--seen", "all")
    assert found["code"] == "stale-semantics"


def test_a_successor_needs_green_calibration_and_a_decoy_follows_it(burned, root, tasks):
    lab, terms = burned, ("--supersedes", V1, "--seen", tasks[0]["id"])
    lab.ok("append", "cohort", successor(lab, root, "story/v3", "0.3"))
    assert lab.refused("freeze", "story/v3", *terms)["code"] == "uncalibrated"
    assert (
        lab.refused("freeze", "story/v3", *terms, "--uncalibrated", "x")["code"] == "uncalibrated"
    )

    sound = examples(lab, "sound", sound_examples(root, tasks))
    assert lab.ok("calibrate", "story/v3", sound)["status"] == "green"
    assert lab.ok("freeze", "story/v3", *terms, "--dry-run")["state"] == "frozen"

    decoy = examples(lab, "decoy", [(tasks[0]["id"], "reject", "comment-decoy", COMMENT_DECOY)])
    assert lab.ok("calibrate", "story/v3", decoy)["status"] == "red"
    assert lab.ok("calibrate", "story/v3", sound)["status"] == "red"
    assert lab.refused("freeze", "story/v3", *terms)["code"] == "uncalibrated"

    lab.ok("freeze", successor(lab, root, "story/v4", "0.4"), *terms)
    claim = lab.claim("story/v4")
    assert (claim["calibration"]["status"], len(claim["calibration"]["examples"])) == ("green", 11)
    assert (claim["supersedes"], claim["exposure"]["items"]) == ([V1], [tasks[0]["id"]])


def test_a_burn_on_the_newest_verifier_has_a_way_out(lab, root, tasks):
    lab.ok("freeze", successor(lab, root, "story/v4", "0.4"), "--uncalibrated", "none yet")
    lab.ok("append", "burn", "story/v4", "--cause", "evaluator-defect", "--reason", "substrings")
    terms = ("--supersedes", "story/v4")
    found = lab.refused("freeze", successor(lab, root, "story/v5", "0.4"), *terms)
    assert found["code"] == "stale-semantics" and "a script of your own" in found["detail"]

    file = script_cohort(lab, "own", answers={task["id"]: "yes" for task in tasks})
    assert lab.ok("freeze", file, *terms)["state"] == "frozen"
    claim = lab.claim("own")
    assert (claim["supersedes"], claim["calibration"]["status"]) == (["story/v4"], "green")


def test_task_one_cannot_come_back_unseen_and_the_others_can(burned, root, tasks):
    lab, sound = burned, examples(burned, "sound", sound_examples(root, tasks))
    lab.ok("append", "cohort", successor(lab, root, "story/again", "0.4"))
    lab.ok("calibrate", "story/again", sound)
    found = lab.refused("freeze", "story/again", "--supersedes", V1)
    assert found["code"] == "seen-item"
    assert [task["id"] in found["detail"] for task in tasks] == [True, False, False, False, False]

    fresh = successor(lab, root, "story/fresh", "0.4", work_units={1: {"objective": "Another."}})
    lab.ok("append", "cohort", fresh)
    lab.ok("calibrate", "story/fresh", sound)
    lab.ok("freeze", "story/fresh", "--supersedes", V1)
    exposure = lab.claim("story/fresh")["exposure"]
    assert (exposure["status"], exposure["shared_with"]) == ("fresh", [V1])


def test_a_calibration_from_before_the_burn_is_stale(lab, root, tasks):
    lab.ok("freeze", root / FIRST_FIVE, "--uncalibrated", "as IDKMesh froze it")
    lab.ok("append", "cohort", successor(lab, root, "story/v4", "0.4"))
    lab.ok("calibrate", "story/v4", examples(lab, "sound", sound_examples(root, tasks)))
    lab.ok("append", "burn", V1, "--cause", "evaluator-defect", "--reason", "exact lines")

    assert lab.refused("freeze", "story/v4", "--supersedes", V1)["code"] == "stale-semantics"
    lab.ok("calibrate", "story/v4")
    assert lab.ok("freeze", "story/v4", "--supersedes", V1)["state"] == "frozen"


def test_after_a_defect_only_a_retrospective_freeze_waives_calibration(burned, root):
    file = successor(burned, root, "story/v4", "0.4")
    terms = ("--supersedes", V1, "--seen", "all", "--retrospective")
    assert burned.refused("freeze", file, *terms)["code"] == "uncalibrated"
    assert burned.ok("freeze", file, *terms, "--uncalibrated", "old")["order"] == "retrospective"


@pytest.mark.parametrize(
    "damage", ["digest", "duplicate-key", "nan", "broken", "escape", "symlink"]
)
def test_a_damaged_cohort_is_a_clear_error_and_writes_nothing(lab, root, tmp_path, damage):
    file = successor(lab, root, "story/v3", "0.3")
    cohort, text = read_json(file), file.read_text()
    unit = lab.folder / "repo" / cohort["tasks"][0]["work_unit"]["path"]
    if damage == "digest":
        write_json(unit, {**read_json(unit), "objective": "edited"})
    elif damage == "symlink":
        shutil.move(unit, tmp_path / "outside.json")
        unit.symlink_to(tmp_path / "outside.json")
    elif damage == "escape":
        cohort["tasks"][0]["work_unit"]["path"] = "../outside.json"
        write_json(file, cohort)
    else:
        start = {"duplicate-key": '{"id": "x",', "nan": '{"description": NaN,', "broken": "{,"}
        file.write_text(text.replace("{", start[damage], 1))

    found = lab.refused("append", "cohort", file, "--root", lab.folder / "repo", exit_code=2)
    assert ".json" in found["detail"]
