"""What other cohorts, other arms and other code do to a claim."""

from datetime import UTC, datetime

import pytest

from idkmesh_ledger.core.rules.submission import signed_message
from support.sketch import SCRIPT, Sketch
from support.sketch_claims import FOUR, amend, answer, claim_in, conclude, frozen, join, said

HALF = {"pass_if": 'accuracy("A") >= 0.5'}


def questions(sketch, topic="sum", ids=FOUR):
    rows = ([id, "", {"question": f"What is the {topic} that {id} asks for?"}] for id in ids)
    return sketch.put(len(ids), *rows)


def twins(**of_first):
    """`first` and `quiz` have the same questions."""
    sketch = Sketch(rules=3)
    sketch.draft("first", FOUR, items=questions(sketch), criterion=HALF)
    sketch.freeze("first", uncalibrated="a test", **of_first)
    sketch.frozen(ids=FOUR, items=questions(sketch), criterion=HALF)
    return sketch


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        ("1111", "note: other cohorts have the same items: first (PASS)"),
        ("0000", "other cohorts have the same items: first (FAIL)"),
    ],
)
def test_a_sibling_that_ran_first_is_grave_unless_it_agrees(marks, expected):
    answer(sketch := twins(), "first", A=marks)
    conclude(sketch, "first")
    answer(sketch, A="1111")
    conclude(sketch)
    assert said("sibling-cohorts", sketch) == [expected]


def test_two_siblings_with_no_verdict_do_not_agree():
    answer(sketch := twins(), "first", A="1")
    assert said("sibling-cohorts", sketch) == [
        "other cohorts have the same items: first (no verdict)"
    ]


@pytest.mark.parametrize("head_start", [None, "retrospective", "later arm", "outcome"])
def test_a_sibling_that_began_after_the_verdict_is_a_replication(head_start):
    sketch = twins(retrospective=head_start == "retrospective" or None)
    if head_start == "later arm":
        join(sketch, "first", B="0")
    if head_start == "outcome":
        answer(sketch, "first", A="-0")
    answer(sketch, A="1111")
    conclude(sketch)
    answer(sketch, "first", A="0")
    join(sketch, "first", C="0")
    (detail,) = said("sibling-cohorts", sketch)
    assert detail.startswith("note: ") == (head_start is None)


def test_a_later_arm_has_its_cohort_s_grave_siblings_as_a_note():
    answer(sketch := twins(), "first", A="0")
    join(sketch, B="1111")
    assert said("sibling-cohorts", sketch, arm="B") == [
        "note: other cohorts have the same items: first (no verdict)"
    ]


@pytest.mark.parametrize(("topic", "is_rival"), [("sum", True), ("product", False)])
def test_later_arms_elsewhere_are_tries_only_on_the_same_items(topic, is_rival):
    sketch = Sketch(rules=3)
    sketch.frozen("scratch", FOUR, items=questions(sketch, topic))
    sketch.frozen(ids=FOUR, items=questions(sketch), criterion=HALF)
    join(sketch, "scratch", B="1")
    answer(sketch, A="1111")
    assert bool(said("many-tries", sketch)) == is_rival


def test_a_later_arm_inherits_each_grave_doubt_once_and_no_note():
    answer(sketch := frozen(), A="e")
    join(sketch, B="1111")
    sketch.burn(cause="evaluator-defect")
    assert said("burned", sketch, arm="B") == ["burned for evaluator-defect"]
    assert said("uncalibrated", sketch, arm="B") == ["calibration waived"]
    assert (len(said("errors", sketch)), said("errors", sketch, arm="B")) == (1, [])
    own = {each["code"] for each in claim_in(sketch).later_arms[0].cautions}
    assert "uncalibrated" not in own


@pytest.mark.parametrize(("day", "is_overdue"), [(1, False), (2, True)])
def test_a_cohort_is_overdue_from_the_day_after_its_latest_due_date(day, is_overdue):
    amend(sketch := frozen(due="2030-01-01"), due="2030-05-01")
    sketch.run()
    amend(sketch, due="2030-06-01")
    expected = ["it was due on 2030-06-01, and has no verdict"] * is_overdue
    assert said("overdue", sketch, now=datetime(2030, 6, day, tzinfo=UTC)) == expected
    assert said("overdue", sketch) == []


# Draws.


def drawing(sketch, id, round, draw, **settings):
    sketch.draft(id, FOUR, draw=draw, **settings)
    sketch.freeze(id, uncalibrated="a test", round=round)


@pytest.mark.parametrize(
    ("round", "draw", "settings", "cause"),
    [
        (123, {"items": 2}, {}, "first named round 123"),
        (1000, {"items": 3}, {}, "first takes another sample from the same round"),
        (1000, {}, {}, "first takes another sample from the same round"),
        (1000, {"items": 2}, {}, None),
        (123, {"items": 2}, {"answer": "no"}, None),  # bare ids with another key are other items
        (123, {"items": 2}, {"hide": ["key.csv"]}, "first named round 123"),
    ],
)
def test_another_draw_from_the_same_pool(round, draw, settings, cause):
    drawing(sketch := Sketch(rules=3), "first", round, draw, **settings)
    drawing(sketch, "quiz", 1000, {"items": 2})
    expected = [f"the better of several draws could have been kept: {cause}"] if cause else []
    assert said("redrawn", sketch) == expected


def test_another_key_to_the_same_questions_hides_no_draw():
    sketch = Sketch(rules=3)
    sketch.draft("first", FOUR, draw={}, items=questions(sketch), answer="no")
    sketch.freeze("first", uncalibrated="a test", round=123)
    drawing(sketch, "quiz", 1000, {}, items=questions(sketch))
    assert said("redrawn", sketch)[0].endswith("first named round 123")


@pytest.mark.parametrize(("draw", "is_redrawn"), [({}, False), ({"items": 2}, True)])
def test_one_round_gives_one_seed_whatever_the_pool(draw, is_redrawn):
    sketch = Sketch(rules=3)
    drawing(sketch, "first", 1000, draw, items=questions(sketch, ids=["q1", "q2", "q3", "q5"]))
    drawing(sketch, "quiz", 1000, {}, items=questions(sketch))
    assert bool(said("redrawn", sketch)) == is_redrawn


def test_a_cohort_with_no_draw_was_not_redrawn():
    drawing(sketch := Sketch(rules=3), "first", 123, {})
    sketch.frozen(ids=FOUR)
    assert said("redrawn", sketch) == []


def test_an_amendment_that_names_another_round_shows_both():
    drawing(sketch := Sketch(rules=3), "quiz", 123, {})
    amend(sketch, round=1000)
    amend(sketch, round=1000, title="Quiz")
    assert said("redrawn", sketch)[0].endswith(": other terms of its own named round 123")
    changes = [(each["old"], each["new"]) for each in claim_in(sketch).amendments]
    assert changes == [({"round": 123}, {"round": 1000}), ({"title": ""}, {"title": "Quiz"})]


# Code.


def test_runs_of_an_amended_runner_are_told_from_those_of_other_code():
    sketch = Sketch(rules=3)
    original, mended, other = (sketch.put(text) for text in (b"1", b"2", b"3"))
    sketch.frozen(runner={"path": "run.py", "object": original})
    sketch.run(runner=original)
    assert said("runner-changed", sketch) == []
    changed = amend(sketch, runner={"path": "run.py", "object": mended}).seq
    dropped = amend(sketch, runner=None).seq
    runs = [sketch.run(runner=digest).seq for digest in (mended, other, None)]
    late = f"run.py was amended after work began, at entries {changed}, {dropped}"
    assert said("runner-changed", sketch) == [
        f"{late}; an amended version was run at entry {runs[0]}; "
        f"other code than run.py was run at entries {runs[1]}, {runs[2]}"
    ]

    join(sketch, B="")
    assert said("runner-changed", sketch, arm="B") == said("runner-changed", sketch)
    own = sketch.run(arm="B", runner=mended).seq
    assert said("runner-changed", sketch, arm="B") == [
        f"{late}; an amended version was run at entry {own}"
    ]


@pytest.mark.parametrize(
    ("words", "files", "hiding"),
    [
        (["score.py"], ["score.py", "lib.py", "lib/json.py"], None),
        (["json.py"], ["json.py"], None),
        (["json.py", "notes.txt"], ["json.py", "notes.txt"], None),
        (["score.py"], ["score.py", "json.py"], "json.py"),
        (["bin/score.py"], ["bin/score.py", "bin/json.py"], "bin/json.py"),
        (["score.py", "json.py"], ["score.py", "json.py"], "json.py"),
        (["-m", "score", "json.py"], ["json.py"], "json.py"),
        (["score.pyc"], ["score.pyc"], "score.pyc"),
    ],
)
def test_a_frozen_file_that_python_could_load_in_place_of_its_own(words, files, hiding):
    sketch = frozen(plan={**SCRIPT, "command": ["python", *words]}, texts=dict.fromkeys(files, "x"))
    expected = [f"Python may load {hiding} in place of what the code names"] if hiding else []
    assert said("shadowed-module", sketch) == expected


# Whether a submitter could have seen what scores the answers.


def is_blind(sketch):
    """Takes in an outsider's answers to `quiz`."""
    answers = sketch.put([{"candidate": {"answer": "yes"}, "item": id, "repeat": 1} for id in FOUR])
    body = {"arm": "B", "answers": answers, "key": sketch.key("outsider")}
    body |= {"cohort": "quiz", "freeze": sketch.cohort().freeze.id}
    signature = sketch.signers["outsider"].sign(signed_message(sketch.chain.id, body))
    sketch.add("submission", signature=signature.hex(), **body)
    return claim_in(sketch).later_arms[0].blind


@pytest.mark.parametrize("first_hidden", [["score.py", "lib.py"], ["score.py"]])
def test_a_draft_that_showed_one_of_the_sealed_files_gave_the_seal_away(first_hidden):
    plan = {**SCRIPT, "fields": ["answer"]}
    no_key = {"id_field": "id", "items": [{"path": "items.csv", "group": ""}]}
    texts = {"score.py": "1", "lib.py": "2"}
    script = {"ids": FOUR, "plan": plan, "inputs": no_key, "texts": texts}
    (sketch := Sketch(rules=3)).draft(**script, hide=first_hidden)
    sketch.frozen(**script, hide=["score.py", "lib.py"])
    assert is_blind(sketch) == ("lib.py" in first_hidden)


@pytest.mark.parametrize("topic", ["sum", "product"])
@pytest.mark.parametrize("is_renamed", [False, True])
def test_an_open_key_to_the_same_questions_gave_it_away(topic, is_renamed):
    sketch = Sketch(rules=3)
    column = "prompt" if is_renamed else "question"
    rows = ([id, "", {column: f"What is the {topic} that {id} asks for?"}] for id in FOUR)
    sketch.frozen("first", FOUR, items=sketch.put(4, *rows))
    sketch.frozen(ids=FOUR, items=questions(sketch), hide=["key.csv"])
    assert is_blind(sketch) == (topic != "sum")
