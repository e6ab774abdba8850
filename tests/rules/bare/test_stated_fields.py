"""What outcomes, reveals and other entries must state, and what is remembered of them."""

import pytest

from idkmesh_ledger.core.model.slots import Slot
from idkmesh_ledger.core.model.track import tracks_resting_on
from idkmesh_ledger.core.rules.freeze import require_declared_lineage
from idkmesh_ledger.ledger.verify.holdings import REDACTED
from support.packs import chunk_of
from support.sketch import NOTHING, REPORTED, SCRIPT, Sketch, example, refused

NO_KEY = {"id_field": "id", "items": [{"path": "items.csv", "group": ""}]}
GUARDED = {**SCRIPT, "evaluator": "command@2", "fields": ["answer"]}
MEASURED = {"evaluator": "measured@1"}
NUMBER = {"x": "number"}
ANALYSIS = {"command": ["python", "a.py"], "gives": ["x"], "tolerance": 0.0, "timeout": 60}


@pytest.fixture
def sketch():
    return Sketch(rules=3)


def amend(sketch, **changes):
    terms = sketch.cohort().definition.terms | {"source": sketch.put(b"edited"), "reason": "a slip"}
    return sketch.about("amendment", **terms | changes)


@pytest.mark.parametrize(
    ("plan", "stated", "code", "words"),
    [
        (REPORTED, {"values": {"x": 1}, "score": None}, "wrong-score", "needs a score"),
        (REPORTED, {}, "malformed", "exactly: x (number)"),
        (MEASURED, {"values": {"x": 1}}, "wrong-score", "values, and no score"),
    ],
)
def test_an_outcome_has_the_score_and_the_values_that_are_due(sketch, plan, stated, code, words):
    sketch.frozen(plan=plan, inputs=NO_KEY, values=NUMBER)
    with refused(code, words):
        sketch.outcome(**stated)


def test_under_a_sealed_key_an_outcome_states_its_values_at_once(sketch):
    sketch.frozen(hide=["key.csv"], values=NUMBER)
    with refused("malformed", "exactly: x"):
        sketch.outcome(score=None)
    sketch.outcome(score=None, values={"x": 2})
    sketch.reveal()
    assert sketch.track().slots.has_value(Slot(0, 0, 1), "x", 2)
    assert sketch.track().tally.unscored == 0


def two_that_wait(sketch, **settings):
    sketch.frozen(
        plan=GUARDED, inputs=NO_KEY, hide=["score.py"], texts={"score.py": ""}, **settings
    )
    for item in ("q1", "q2"):
        sketch.outcome(item=item, score=None)


@pytest.mark.parametrize(
    ("declared", "stated", "words"),
    [
        (None, {"values": [{}, {}]}, "must state values exactly"),
        (NUMBER, {}, "must state values exactly"),
        (NUMBER, {"values": [{"x": 1}]}, "must state values exactly"),
        (NUMBER, {"values": [{"x": "one"}, {}]}, "exactly: x (number)"),
        (NUMBER, {"values": [{"x": 1}, {"x": 1}]}, "exactly: none"),
        (None, {"notes": ["one"]}, "one for each score"),
    ],
)
def test_a_reveal_states_values_and_notes_for_just_what_was_scored(sketch, declared, stated, words):
    two_that_wait(sketch, values=declared)
    manifests = {name: sketch.put(listed) for name, listed in stated.items()}
    with refused("malformed", words):
        sketch.reveal(scores=sketch.put([1.0, None]), **manifests)


def test_what_a_script_could_not_score_has_no_values_and_stays_unscored(sketch):
    two_that_wait(sketch, values=NUMBER)
    stated = {"scores": [1.0, None], "values": [{"x": 3}, {}], "notes": ["good", ""]}
    sketch.reveal(**{name: sketch.put(listed) for name, listed in stated.items()})
    assert sketch.track().slots.has_value(Slot(0, 0, 1), "x", 3)
    assert (sketch.track().tally.unscored, sketch.track().missing) == (1, 1)


def test_the_first_version_of_a_script_gives_no_notes(sketch):
    sketch.frozen(plan=SCRIPT, hide=["score.py"], texts={"score.py": ""})
    sketch.outcome(score=None)
    with refused("malformed", "command@2"):
        sketch.reveal(scores=sketch.put([1.0]), notes=sketch.put(["good"]))


def test_a_reveal_may_not_change_even_one_id(sketch):
    sketch.frozen(hide=["items.csv"], opening={"items": sketch.items(["q1", "q3"])})
    with refused("bad-reveal", "frozen ids"):
        sketch.reveal()


def test_a_detached_candidate_in_a_pack_may_be_redacted(sketch):
    sketch.frozen(packed=True)
    long = sketch.put({"answer": "yes", "why": "at length"})
    said = {"candidate": {"answer": "yes"}, "score": 1.0, "detached": long}
    sketch.about(
        "pack", chunks=sketch.put([sketch.put(chunk_of([["q1", "A", 1, 1, said]]))]), count=1
    )
    sketch.redact(long)
    assert sketch.chain.holdings.state(long) == REDACTED


@pytest.mark.parametrize("unread", [None, NOTHING])
def test_fields_that_were_set_aside_show_that_a_mapped_file_had_other_columns(sketch, unread):
    sketch.frozen()
    mapped = sketch.put(
        {"name": "a.csv", "format": "table", "options": {"columns": {"answer": "b"}}}
    )
    sketch.outcome(source=mapped, unread=unread)
    sketch.outcome(source=mapped, item="q2")
    assert sketch.track().mapped_sources.read() == {mapped: unread is not None}


def test_the_first_answer_is_the_first_outcome_that_is_no_error(sketch):
    sketch.frozen(repeats=2)
    sketch.outcome(error="timeout")
    seqs = [sketch.outcome(item=item, repeat=2).seq for item in ("q1", "q2")]
    assert sketch.track().tally.first_answer == seqs[0]


@pytest.mark.parametrize(("arm", "since"), [("A", "the freeze"), ("B", "the arm was announced")])
def test_a_file_is_too_early_for_the_start_of_its_own_track(sketch, arm, since):
    sketch.frozen()
    sketch.about("arm", arm="B")
    sketch.outcome(arm=arm, source=sketch.put({"name": "a.csv", "format": "table", "started": 0}))
    track = sketch.track(arm=None if arm == "A" else arm)
    assert track.state.retrospective == f"a.csv dates from before {since}"


@pytest.mark.parametrize(
    ("rules", "in_run", "order"),
    [(1, True, "retrospective"), (2, False, "retrospective"), (2, True, "chain-order")],
)
def test_from_rules_2_a_runs_clock_may_lag(rules, in_run, order):
    sketch = Sketch(rules=rules)
    source = sketch.put({"name": "a.csv", "format": "table", "started": sketch.frozen().time - 1})
    sketch.outcome(source=source, run=sketch.run().id if in_run else None)
    assert sketch.track().order == order


@pytest.mark.parametrize("has_files", [False, True])
def test_the_end_of_a_run_is_remembered_if_it_stored_files(sketch, has_files):
    sketch.frozen()
    run = sketch.run().id
    files = sketch.put({"a.csv": sketch.put(b"rows")}) if has_files else None
    end = sketch.about("run", ends=run, status="succeeded", files=files)
    assert sketch.track().runs.read()[run].end_with_files == (end.body if has_files else None)


def test_a_path_that_any_draft_showed_is_remembered(sketch):
    sketch.draft(texts={"notes.txt": "x"})
    sketch.draft(hide=["key.csv", "secret.txt"], texts={"secret.txt": "x"})
    assert sorted(sketch.cohort().paths_ever_open.read()) == ["items.csv", "key.csv", "notes.txt"]


def test_a_cohort_with_no_arm_leaves_room_for_one(sketch, monkeypatch):
    monkeypatch.setattr("idkmesh_ledger.core.rules.cohort.MAX_SLOTS", 4)
    sketch.draft(arms=[], repeats=2)
    with refused("malformed", "it has 6 slots"):
        sketch.draft(arms=[], repeats=3)


def test_no_frozen_folder_is_in_the_way_of_an_analysiss_rows(sketch):
    with refused("malformed", "no frozen file can be named so"):
        sketch.draft(analysis=ANALYSIS, texts={"outcomes.jsonl/a.py": ""})


def test_a_frozen_cohort_takes_its_own_plan_again_and_no_other(sketch):
    sketch.frozen(plan=SCRIPT)
    sketch.add("plan", cohort="quiz", **SCRIPT)
    with refused("already-frozen", "its plans cannot change"):
        sketch.add("plan", cohort="quiz", **REPORTED)


def test_only_a_sealed_cohort_has_sealed_examples(sketch):
    sketch.draft()
    with refused("malformed", "only a sealed cohort"):
        sketch.calibrate(examples=[{"sealed": NOTHING, "expect": "accept", "score": 1.0}])


def test_a_red_calibration_names_just_the_examples_that_were_misjudged(sketch):
    sketch.draft()
    misjudged = example("q2", "no", score=0.0) | {"class": "bad"}
    sketch.calibrate(examples=[example() | {"class": "good"}, misjudged])
    with refused("uncalibrated", "the calibration of quiz is red: the evaluator rejects bad "):
        sketch.freeze()


def test_only_a_burned_cohort_must_be_superseded(sketch):
    sketch.frozen("old")
    sketch.draft()
    require_declared_lineage(sketch.cohort(), [sketch.cohort("old")])
    sketch.burn("old")
    with refused("undeclared-lineage"):
        require_declared_lineage(sketch.cohort(), [sketch.cohort("old")])


def test_a_later_arm_has_no_file_where_the_cohort_has_one(sketch):
    sketch.frozen(hide=["key.csv"])
    for path in ("items.csv", "key.csv"):
        with refused("already-frozen", path):
            sketch.about("arm", arm="B", files=sketch.put({path: sketch.put(b"its own")}))


def test_a_burned_cohort_takes_no_arm_and_lets_none_withdraw(sketch):
    sketch.frozen()
    sketch.about("arm", arm="B")
    sketch.burn()
    with refused("closed", "takes no arm"):
        sketch.about("arm", arm="C")
    with refused("closed", "cannot be withdrawn"):
        sketch.about("withdrawal", arm="B", reason="x")


def test_no_void_is_for_one_arm(sketch):
    sketch.frozen(criterion={"voids": True})
    sketch.about("arm", arm="B")
    with refused("malformed", "not for one arm"):
        sketch.add("disclosure", cohort="quiz", text="x", arm="B", void=True)


def test_an_open_key_cannot_be_amended_away(sketch):
    sketch.frozen()
    with refused("already-frozen", "only a key"):
        amend(sketch, key=None)


def test_an_amendment_that_governs_brings_its_own_signer_and_warnings(sketch):
    sketch.add("key", key=sketch.key("ann"), roles=["author"])
    sketch.draft()
    sketch.freeze(uncalibrated="a test", warnings=["of the first terms"])
    entry = amend(sketch, by="ann", title="Quiz", warnings=["of the new terms"])
    freeze = sketch.cohort().freeze
    assert (freeze.signer, freeze.body["warnings"]) == (entry.signer, ["of the new terms"])


def test_a_new_key_passes_over_sealed_examples_and_is_held_to_the_others(sketch):
    sketch.draft(hide=["notes.txt"], texts={"notes.txt": "x"})
    sketch.calibrate(examples=[{"sealed": NOTHING, "expect": "accept", "score": 1.0}, example()])
    sketch.freeze()
    with refused("uncalibrated", "misjudges"):
        amend(sketch, key=sketch.put("no", "yes"))
    amend(sketch, key=sketch.put("yes", "no"))
    assert sketch.cohort().definition.key == sketch.put("yes", "no")


def test_a_wrong_verdict_is_refused_though_it_takes_a_resampling_to_tell(sketch):
    sketch.frozen(criterion={"pass_if": "low(mean(A.score)) > 0.5"})
    for item in ("q1", "q2"):
        sketch.outcome(item=item)
    with refused("wrong-verdict"):
        sketch.about("verdict", verdict="FAIL", values={})
    sketch.chain.is_catching_up = True
    sketch.about("verdict", verdict="FAIL", values={})


def test_a_writer_that_catches_up_still_checks_a_quick_verdict(sketch):
    sketch.frozen()
    sketch.chain.is_catching_up = True
    with refused("wrong-verdict"):
        sketch.about("verdict", verdict="FAIL", values={}, incomplete="a test")


LOOKALIKE = {"rules": [{"verdict": "PA55", "when": "1 > 0"}], "otherwise": "FAIL"}


def test_a_later_arms_label_may_not_read_like_another(sketch):
    sketch.draft(criterion={"later_arms": LOOKALIKE})
    with refused("lookalike-label", "PA55"):
        sketch.freeze(uncalibrated="a test")


def test_rules_1_took_such_a_label():
    (sketch := Sketch(rules=1)).frozen(criterion=LOOKALIKE)
    assert sketch.track().stage == "frozen"


def test_amendments_of_the_protocol_alone_are_told_by_the_latest_terms(sketch):
    sketch.frozen()
    sketch.run()
    for text in (b"first", b"second"):
        amend(sketch, title="Quiz", protocol={"path": "protocol.md", "object": sketch.put(text)})
    assert [each.is_of_protocol for each in sketch.cohort().amendments.read()] == [False, True]


def test_a_reply_with_no_answer_in_it_is_unanswered_and_an_error_is_not(sketch):
    ways = {"match": "exact", "extract": "boxed", "key_extract": "whole"}
    plan = {"evaluator": "answer-key@2", "field": "answer", **ways}
    sketch.frozen(plan=plan, key=sketch.put("yes", "yes"))
    sketch.outcome(candidate={"answer": "I cannot say"}, score=0.0)
    sketch.outcome(item="q2", error="timeout")
    tally = sketch.track().tally
    assert (tally.unextracted_by_arm, tally.unanswered) == ({"A": 1}, 1)


@pytest.mark.parametrize("has_key", [False, True])
def test_an_empty_text_is_unanswered_only_if_a_key_is_to_judge_it(sketch, has_key):
    keyed = {"key": sketch.put("a", "b")} if has_key else {"inputs": NO_KEY}
    sketch.frozen(plan=MEASURED, values={"x": "text"}, **keyed)
    sketch.outcome(score=None, values={"x": ""})
    assert sketch.track().tally.unanswered == has_key


@pytest.mark.parametrize(("arm", "is_read"), [("A", True), ("B", False)])
def test_an_analysis_rests_on_the_detached_candidates_of_the_frozen_arms(sketch, arm, is_read):
    sketch.frozen(analysis=ANALYSIS)
    sketch.about("arm", arm="B")
    sketch.outcome(arm=arm, detached=NOTHING)
    assert bool(tracks_resting_on(sketch.chain, NOTHING)) == is_read
