"""Which terms a pin holds a cohort to, and when those can be applied to its outcomes."""

import pytest

from support.sketch import KEY, REPORTED, SCRIPT, Sketch
from support.sketch_claims import FOUR, TWO_ARMS, amend, answer, disclose, frozen, join, said

CODE = "terms-not-pinned"
AMENDED = "your pin or anchor covers only terms that were since amended. Those "
SUPERSEDED = "your pin or anchor covers only the terms of old, superseded unrun. Those "
MEASURED = {"plan": {"evaluator": "measured@1"}, "values": {"x": "number"}}
NO_KEY = {"inputs": {"id_field": "id", "items": [{"path": "items.csv", "group": ""}]}}
SEALED = {"hide": ["notes.txt"], "texts": {"notes.txt": "x"}}
ANALYSIS = {"command": ["python", "a.py"], "gives": ["p"], "tolerance": 0.0, "timeout": 60.0}
NOTES = {"texts": {"notes.txt": "x"}}


def at_least(share):
    return {"pass_if": f'accuracy("A") >= {share}'}


def succeeded(old, new, *, has_run=False):
    """`quiz` supersedes `old`. Gives the sketch, and the seq of old's freeze."""
    sketch = Sketch(rules=3)
    freeze = {"uncalibrated": "a test"}
    sketch.draft("old", **{"ids": FOUR, **old})
    pin = sketch.freeze("old", **freeze, round=1000 if "draw" in old else None).seq
    if has_run:
        sketch.run("old")
    sketch.draft(**{"ids": FOUR, **new})
    sketch.supersede("old", "quiz")
    sketch.freeze(**freeze)
    return sketch, pin


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, {"arms": TWO_ARMS}),
        ({}, {"repeats": 2}),
        ({}, {"retries": 1}),
        ({}, {"metrics": ["seconds"]}),
        ({}, {"plan": {**KEY, "field": "reply"}}),
        ({}, {"results": {"read": {}, "map": {"answer": "reply"}}}),
        ({}, {"analysis": ANALYSIS}),
        ({"draw": {"items": 2}}, {}),
        (NOTES, {"texts": {"notes.txt": "y"}}),
        (SEALED, {}),
        (MEASURED | NO_KEY, MEASURED | NO_KEY | {"values": {"x": "text"}}),
        ({}, SEALED),
        (MEASURED | NO_KEY, MEASURED | NO_KEY | {"ranges": {"x": {"min": 0.0, "max": 1.0}}}),
        ({"plan": SCRIPT, **NOTES}, {"plan": SCRIPT, "texts": {"other.txt": "x"}}),
        ({"plan": SCRIPT}, {"plan": SCRIPT, "answer": "no"}),  # only its script reads that key
    ],
)
def test_a_predecessor_s_terms_do_not_fit_a_successor_that_asks_something_else(old, new):
    sketch, pin = succeeded(old, new)
    assert said(CODE, sketch, pins=[pin]) == [SUPERSEDED + "cannot be applied to these outcomes"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, {"title": "Quiz"}),
        ({}, {"answer": "no"}),
        ({}, {"texts": {"items.csv": "q1,q2,q3,q4"}}),
        (NOTES, {"texts": {"other.txt": "x"}}),
        ({"plan": REPORTED, **NO_KEY}, {"plan": REPORTED, **NO_KEY}),
        ({"plan": SCRIPT, **NOTES}, {"plan": SCRIPT, **NOTES}),
    ],
)
def test_a_successor_that_asks_the_same_is_covered(old, new):
    sketch, pin = succeeded(old, new)
    assert said(CODE, sketch, pins=[pin]) == []


@pytest.mark.parametrize(("has_run", "short_by"), [(True, 0), (False, 1)])
def test_a_predecessor_that_ran_or_was_not_pinned_binds_nobody(has_run, short_by):
    sketch, pin = succeeded({}, {"repeats": 2}, has_run=has_run)
    assert said(CODE, sketch, pins=[pin - short_by]) == []


def test_each_pin_holds_the_cohort_to_the_terms_that_governed_then():
    sketch = frozen(criterion=at_least(0.25))
    freeze = sketch.cohort().freeze.seq
    raised = amend(sketch, criterion=at_least(1)).seq
    lowered = amend(sketch, criterion=at_least(0.5)).seq
    answer(sketch, A="1100")
    assert said(CODE, sketch, pins=[freeze]) == []
    assert said(CODE, sketch, pins=[raised]) == [AMENDED + "give FAIL"]
    assert said(CODE, sketch, pins=[freeze, raised]) == [AMENDED + "give FAIL"]
    assert said(CODE, sketch, pins=[raised, lowered]) == []


def test_a_sealed_cohort_s_own_earlier_terms_can_be_applied():
    sketch = frozen(**SEALED)
    pin = sketch.cohort().freeze.seq
    amend(sketch, title="Quiz")
    assert said(CODE, sketch, pins=[pin]) == []


def test_result_files_may_not_be_read_otherwise_than_was_pinned():
    sketch = frozen()
    pin = sketch.cohort().freeze.seq
    amend(sketch, results={"read": {}, "map": {"answer": "reply"}})
    assert said(CODE, sketch, pins=[pin]) == [AMENDED + "cannot be applied to these outcomes"]


@pytest.mark.parametrize(("had_voids", "found"), [(False, [AMENDED + "give FAIL"]), (True, [])])
def test_a_void_counts_only_if_the_pinned_terms_allowed_it(had_voids, found):
    sketch = frozen(criterion={**at_least(1), "voids": had_voids})
    pin = sketch.cohort().freeze.seq
    amend(sketch, title="Quiz", criterion={**at_least(1), "voids": True})
    answer(sketch, A="1110")
    disclose(sketch, "q4", void=True)
    assert said(CODE, sketch, pins=[pin]) == found


def test_a_doubt_that_the_amended_terms_share_is_not_laid_to_the_amendment():
    sketch = frozen(criterion=at_least(1))
    pin = sketch.cohort().freeze.seq
    amend(sketch, title="Quiz")
    answer(sketch, A="111e")
    assert said("errors-decide", sketch, pins=[pin])
    assert said(CODE, sketch, pins=[pin]) == []


@pytest.mark.parametrize(("rule", "is_ranked"), [({}, True), (at_least(0.5), False)])
def test_a_reversed_ranking_matters_only_where_no_rule_judges(rule, is_ranked):
    sketch = frozen(arms=TWO_ARMS, criterion=rule)
    pin = sketch.cohort().freeze.seq
    amend(sketch, criterion={**rule, "later_arms": {"lower_is_better": True}})
    answer(sketch, A="1110", B="1000")
    assert said(CODE, sketch, pins=[pin]) == [AMENDED + "rank the arms otherwise"] * is_ranked


def test_a_later_arm_answers_only_for_its_own_rank():
    sketch = frozen()
    pin = sketch.cohort().freeze.seq
    amend(sketch, criterion={"later_arms": {"lower_is_better": True}})
    answer(sketch, A="1110")
    join(sketch, middle="1100", last="1000")
    assert said(CODE, sketch, arm="middle", pins=[pin]) == []
    assert said(CODE, sketch, arm="last", pins=[pin]) == [AMENDED + "rank the arms otherwise"]


@pytest.mark.parametrize(
    ("old", "new", "is_changed"),
    [
        (b"one\n", b"one\r\n\r\n", False),
        (b"one\n", b"one\ntwo\n", True),
        (b"\0one", b"\0one", False),
        (b"\0one", b"\0one\n", True),
        (b"\0one", b"one", True),
    ],
)
def test_a_protocol_may_change_only_in_its_blank_space_and_only_if_it_is_text(old, new, is_changed):
    sketch = Sketch(rules=3)
    pin = sketch.frozen(protocol={"path": "plan.md", "object": sketch.put(old)}).seq
    amend(sketch, protocol={"path": "plan.md", "object": sketch.put(new)})
    changed = "had another protocol: lines of plan.md were added, changed or removed"
    assert said(CODE, sketch, pins=[pin]) == [AMENDED + changed] * is_changed


def test_a_protocol_may_be_added_after_the_pin():
    sketch = frozen()
    pin = sketch.cohort().freeze.seq
    amend(sketch, protocol={"path": "plan.md", "object": sketch.put(b"a plan")})
    assert said(CODE, sketch, pins=[pin]) == []
