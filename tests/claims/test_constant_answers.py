"""Which constant answers are tried on a rule, and what counts as passing it."""

from functools import partial

import pytest

from idkmesh_ledger.core.verdicts.weak_rules import passing_constant
from support.prices import times_charged
from support.sketch import SCRIPT, Sketch
from support.sketch_claims import FOUR, TWO_ARMS, frozen

MOST = {"pass_if": 'accuracy("A") > 0.5'}
WHOLE = {"evaluator": "answer-key@2", "field": "answer", "extract": "whole", "key_extract": "whole"}
YES_PASSES = "the constant answer 'yes' would give PASS"


def tried(sketch, key=("yes",) * 4):
    return passing_constant(sketch.track(), lambda: ([answer] for answer in key))


@pytest.mark.parametrize(
    ("plan", "constants", "expected"),
    [
        ({"match": "number", "tolerance": 0.01}, 2, "the constant answer '100' would give PASS"),
        ({"match": "number"}, 2, None),
        ({"match": "exact", "tolerance": 0.01}, 1, None),
    ],
)
def test_the_middle_number_is_tried_too(plan, constants, expected):
    sketch, key = Sketch(rules=3), ["100.002", "1", "1", "100", "100.001"]
    sketch.frozen(ids=[*FOUR, "q5"], plan=WHOLE | plan, key=sketch.put(*key), criterion=MOST)
    assert tried(sketch, key) == expected
    assert times_charged(sketch, "SCORE", partial(tried, sketch, key)) == constants * len(key)


@pytest.mark.parametrize("evaluator", ["answer-key@2", "answer-key@3"])
@pytest.mark.parametrize(("last", "passes"), [("5.00", True), ("5.01", False)])
def test_a_number_that_most_items_have_is_tried_however_they_spell_it(evaluator, last, passes):
    sketch, key = Sketch(rules=3), ["1", "1", "5", "5.0", last]
    plan = WHOLE | {"evaluator": evaluator, "match": "number"}
    sketch.frozen(ids=[*FOUR, "q5"], plan=plan, key=sketch.put(*key), criterion=MOST)
    assert tried(sketch, key) == ("the constant answer '5' would give PASS" if passes else None)


def test_the_commonest_answer_is_that_of_the_drawn_items():
    (sketch := Sketch(rules=3)).draft(ids=FOUR, draw={"items": 1}, criterion=MOST)
    key = ["yes" if position in sketch.cohort().foreseen else "no" for position in range(4)]
    assert tried(sketch, key) == YES_PASSES


@pytest.mark.parametrize(
    "criterion",
    [
        {"pass_if": 'accuracy("A") >= 0'},
        {"pass_if": 'accuracy("A") < 0.5'},
        {"rules": [{"verdict": "GOOD", "when": '1 / (1 - accuracy("A")) > 2'}], "otherwise": "BAD"},
    ],
    ids=["any answers pass", "only wrong ones pass", "right ones earn no label"],
)
def test_a_constant_passes_only_by_a_label_that_wrong_answers_do_not_earn(criterion):
    assert tried(frozen(criterion=criterion)) is None


@pytest.mark.parametrize(
    ("joined_by", "expected"), [("or", YES_PASSES), ("and", None)], ids=["optional", "needed"]
)
def test_a_right_answer_earns_no_rating(joined_by, expected):
    sketch = frozen(
        values={"rating": "number"},
        ranges={"rating": {"min": 0.0, "max": 5.0}},
        criterion={"pass_if": f"mean(A.score) > 0.5 {joined_by} mean(A.rating) > 4"},
    )
    assert tried(sketch) == expected


@pytest.mark.parametrize("rule", [None, "mean(A.tokens) < 9", "mean(B.score - A.score) > 0"])
def test_nothing_is_tried_on_a_rule_that_a_shared_answer_cannot_move(rule):
    sketch = frozen(arms=TWO_ARMS, metrics=["tokens"], criterion={"pass_if": rule} if rule else {})
    assert times_charged(sketch, "DECISION", partial(tried, sketch)) == 0


def test_a_constant_can_beat_a_baseline_that_always_ties():
    plan = SCRIPT | {"evaluator": "command@3", "against": "A"}
    sketch = frozen(plan=plan, arms=TWO_ARMS, criterion={"pass_if": "mean(B.score - A.score) > 0"})
    assert tried(sketch) == YES_PASSES
