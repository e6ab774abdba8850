"""Cautions that turn on a second reading of the same outcomes, each on four items."""

import pytest

from idkmesh_ledger.core.model.slots import Slot
from support.sketch import REPORTED, Sketch
from support.sketch_claims import (
    FOUR,
    TWO_ARMS,
    amend,
    answer,
    conclude,
    disclose,
    frozen,
    join,
    said,
)

B_WINS = {"pass_if": 'accuracy("B") > accuracy("A")'}
NEW_WINS = {"later_arms": {"pass_if": "mean(new.score - A.score) > 0"}}


def at_least(share, arm="A"):
    return {"pass_if": f'accuracy("{arm}") >= {share}'}


def gate(share):
    return {"later_arms": {"pass_if": f"mean(new.score) >= {share}"}}


# Errors and blank answers.


def test_errors_that_decide_one_hypothesis_of_two():
    sketch = frozen(criterion={"hypotheses": {"H1": at_least(0.25), "H2": at_least(1)}})
    answer(sketch, A="111e")
    assert said("errors-decide", sketch) == [
        "the verdict could differ had the errors been answered (A: 1)"
    ]


def test_errors_change_no_verdict_that_is_still_open():
    answer(sketch := frozen(criterion=at_least(0.5)), A="1e0-")
    assert said("errors-decide", sketch) == []


def test_errors_of_an_arm_that_no_rule_reads_are_not_named():
    answer(sketch := frozen(arms=TWO_ARMS, criterion=at_least(1)), A="111e", B="eeee")
    assert said("errors-decide", sketch)[0].endswith("(A: 1)")


@pytest.mark.parametrize(
    ("of_a", "of_b", "cause"),
    [
        ("1bb0", "1100", "blank or unextracted answers (A: 2, B: 0)"),
        ("1b00", "1110", None),
        ("1b00", "11b0", None),  # each has as many
        ("1be0", "1110", "the errors together with blank or unextracted answers (A: 1, B: 0)"),
        ("1bee", "1110", None),  # the errors alone decide, which has its own caution
    ],
)
def test_blanks_count_as_far_as_one_arm_has_more(of_a, of_b, cause):
    answer(sketch := frozen(arms=TWO_ARMS, criterion=B_WINS), A=of_a, B=of_b)
    expected = [f"the verdict could differ but for {cause}"] if cause else []
    assert said("unanswered-decide", sketch) == expected


def test_the_excess_of_blanks_lies_where_the_other_arm_answered():
    sketch = frozen(arms=TWO_ARMS, criterion={"pass_if": 'wins("B", "A") >= 1'})
    answer(sketch, A="bb11", B="b111")
    assert len(said("unanswered-decide", sketch)) == 1


def test_a_blank_that_was_given_a_score_is_not_in_doubt():
    answer(sketch := frozen(plan=REPORTED, arms=TWO_ARMS, criterion=B_WINS), A="1100", B="110")
    sketch.outcome(item="q4", arm="B", candidate={"answer": ""}, score=1.0)
    assert said("unanswered-decide", sketch) == []


def test_a_blank_on_a_voided_item_offsets_none_that_counts():
    sketch = frozen(arms=TWO_ARMS, criterion={**B_WINS, "voids": True})
    answer(sketch, A="1b00", B="110b")
    assert said("unanswered-decide", sketch) == []
    disclose(sketch, "q4", void=True)
    assert said("unanswered-decide", sketch)[0].endswith("(A: 1, B: 0)")


@pytest.mark.parametrize(
    ("errors", "of_b", "is_unpaired"),
    [("exclude", "1111", True), ("exclude", "111e", False), ("incorrect", "1111", False)],
)
def test_errors_that_are_left_out_of_one_arm_unpair_a_comparison(errors, of_b, is_unpaired):
    criterion = {"pass_if": "mean(B.score) - mean(A.score) > 0", "errors": errors}
    answer(sketch := frozen(arms=TWO_ARMS, criterion=criterion), A="110e", B=of_b)
    expected = ["a rule compares A, B over different items"] * is_unpaired
    assert said("unpaired-difference", sketch) == expected


# Later arms that were tried first.

TRIED_FIRST = "1 later arm had outcomes before A did, "
COULD_BE_THE_BEST = TRIED_FIRST + "so the best of them could have been entered under that name"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("1111", "", []),
        ("111", "---1", [f"note: {TRIED_FIRST}but what came after them does not decide"]),
        ("1", "-111", [COULD_BE_THE_BEST]),
    ],
)
def test_only_what_a_frozen_arm_recorded_after_a_later_one_is_in_doubt(before, after, expected):
    answer(sketch := frozen(arms=TWO_ARMS, criterion=at_least(0.5)), A=before)
    join(sketch, C="1")
    answer(sketch, A=after, B="1111")
    assert said("many-tries", sketch) == expected


def test_a_later_arm_is_no_rival_of_its_own():
    join(sketch := frozen(criterion=NEW_WINS), C="1110")
    answer(sketch, A="10")
    assert said("many-tries", sketch, arm="C") == []
    join(sketch, D="1")
    answer(sketch, A="--00")
    assert said("many-tries", sketch, arm="C") == [COULD_BE_THE_BEST]


def test_a_rule_that_reads_no_frozen_arm_has_no_tries_to_fear():
    join(sketch := frozen(criterion=gate(0.5)), C="1110", D="1110")
    answer(sketch, A="1111")
    assert said("many-tries", sketch, arm="D") == []


# Voids and disclosures.


@pytest.mark.parametrize(
    ("void", "code", "detail"),
    [
        (True, "voids-decide", "H2 FAIL with the voided items left in"),
        (None, "disclosed-items-decide", "H2 PASS without the disclosed items"),
    ],
)
def test_an_item_that_decides_one_hypothesis_names_that_one(void, code, detail):
    hypotheses = {"H1": at_least(0.5), "H2": at_least(1)}
    answer(sketch := frozen(criterion={"voids": True, "hypotheses": hypotheses}), A="1110")
    disclose(sketch, "q4", void)
    assert said(code, sketch) == [detail]


@pytest.mark.parametrize(
    ("item", "void", "expected"),
    [
        ("q2", True, ["with the voided items left in, B would go from rank 1 to 2"]),
        ("q2", None, ["without the disclosed items, B would go from rank 2 to 1"]),
        ("q1", True, []),
        ("q1", None, []),
    ],
)
def test_an_item_that_decides_a_rank(item, void, expected):
    answer(sketch := frozen(arms=TWO_ARMS, criterion={"voids": True}), A="1100", B="1000")
    disclose(sketch, item, void)
    assert said("rank-in-doubt", sketch) == expected


def test_a_void_that_decides_the_verdict():
    answer(sketch := frozen(criterion={**at_least(1), "voids": True}), A="1110")
    disclose(sketch, "q4", void=True)
    assert said("voids-decide", sketch) == ["FAIL with the voided items left in"]


def test_ranks_are_not_in_doubt_where_a_rule_judges():
    answer(sketch := frozen(arms=TWO_ARMS, criterion=at_least(0.25)), A="1100", B="1000")
    disclose(sketch, "q2")
    assert said("rank-in-doubt", sketch) == []


def test_an_arm_that_only_a_void_completes_would_have_no_rank():
    answer(sketch := frozen(arms=TWO_ARMS, criterion={"voids": True}), A="1111", B="100-")
    disclose(sketch, "q4", void=True)
    assert said("rank-in-doubt", sketch) == ["with the voided items left in, B would have no rank"]


# Late amendments.


def test_a_late_key_that_turns_the_ranks():
    join(sketch := frozen(), C="1000", D="0111")
    seq = amend(sketch, key=sketch.put("yes", "no", "no", "no")).seq
    assert said("rank-in-doubt", sketch, arm="C") == [
        f"under the late terms of entry {seq}, C would go from rank 2 to 1"
    ]


def test_a_late_ranking_is_not_hidden_by_a_later_change_of_the_protocol():
    answer(sketch := frozen(arms=TWO_ARMS), A="1100", B="1000")
    reversed_ranking = {"later_arms": {"lower_is_better": True}}
    seq = amend(sketch, criterion=reversed_ranking).seq
    protocol = {"path": "plan.md", "object": sketch.put(b"a plan")}
    amend(sketch, criterion=reversed_ranking, protocol=protocol)
    moves = "A would go from rank 1 to 2, B would go from rank 2 to 1"
    assert said("rank-in-doubt", sketch) == [f"under the late terms of entry {seq}, {moves}"]


@pytest.mark.parametrize(
    ("share", "template"), [(1, "{}, which would give FAIL"), (0.25, "note: {}")]
)
def test_a_late_rule_is_grave_for_a_later_arm_that_it_would_judge_otherwise(share, template):
    join(sketch := frozen(criterion=gate(0.5)), C="1110")
    amend(sketch, title="Quiz")
    seq = amend(sketch, criterion=gate(share)).seq
    protocol = {"path": "plan.md", "object": sketch.put(b"a plan")}
    amend(sketch, criterion=gate(share), protocol=protocol)
    detail = f"it is judged by the frozen criterion, and not by the late amendment at entry {seq}"
    assert said("amended", sketch, arm="C") == [template.format(detail)]


def test_a_late_rule_that_turns_only_a_hypothesis_is_named_once():
    answer(sketch := frozen(criterion={"hypotheses": {"H1": at_least(1)}}), A="1110")
    lowered = {"hypotheses": {"H1": at_least(0.5)}}
    seq = amend(sketch, criterion=lowered).seq
    amend(sketch, criterion=lowered, protocol={"path": "plan.md", "object": sketch.put(b"a plan")})
    assert said("amended", sketch) == []  # there is no verdict yet
    conclude(sketch)
    assert said("amended", sketch) == [
        f"under the late terms of entry {seq} it would be DESCRIPTIVE, and H1 PASS"
    ]


def test_a_void_after_a_later_arm_s_verdict_outdates_it():
    join(sketch := frozen(criterion={**gate(1), "voids": True}), C="1110")
    conclude(sketch, arm="C")
    assert said("verdict-outdated", sketch, arm="C") == []
    disclose(sketch, "q4", void=True)
    assert said("verdict-outdated", sketch, arm="C") == [
        "PASS on what the cohort has recorded since"
    ]


# A script that gave the reader other scores.


@pytest.mark.parametrize(
    ("arm", "positions", "count"), [(0, [0, 1], 2), (0, [0], 0), (1, [0, 1], 0)]
)
def test_other_scores_count_for_the_arm_that_got_them(arm, positions, count):
    answer(sketch := frozen(arms=TWO_ARMS, criterion=at_least(0.75)), A="1111", B="1111")
    other_scores = {sketch.track().number: {Slot(at, arm, 1): 0.0 for at in positions}}
    detail = "the script judged 2 outcomes otherwise here, and the verdict could differ with that"
    assert said("rescoring-decides", sketch, other_scores=other_scores) == [detail] * bool(count)


# Rules that a constant answer meets.


@pytest.mark.parametrize(
    ("criterion", "gives"),
    [
        (at_least(0.5), "PASS"),
        ({"hypotheses": {"H1": at_least(0.5)}}, "PASS of H1"),
        (
            {"rules": [{"verdict": "GOOD", "when": 'accuracy("A") > 0.5'}], "otherwise": "BAD"},
            "GOOD",
        ),
        ({"pass_if": 'accuracy("A") > 0.5 and accuracy("A") < 1'}, None),
    ],
)
def test_a_constant_answer_that_earns_what_right_answers_do(criterion, gives):
    expected = [f"the constant answer 'yes' would give {gives}"] if gives else []
    assert said("freeze-warnings", frozen(criterion=criterion)) == expected


@pytest.mark.parametrize(
    ("second", "otherwise"),
    [
        ({"verdict": "PASS", "when": 'accuracy("A") >= 0.5'}, "FAIL"),
        ({"verdict": "FAIL", "when": 'accuracy("A") < 0.5'}, "PASS"),
    ],
)
def test_a_constant_answer_need_not_earn_the_best_label_to_pass(second, otherwise):
    rules = [{"verdict": "PERFECT", "when": 'accuracy("A") >= 1'}, second]
    sketch = Sketch(rules=3)
    key = sketch.put("yes", "yes", "yes", "no")
    sketch.frozen(ids=FOUR, key=key, criterion={"rules": rules, "otherwise": otherwise})
    assert said("freeze-warnings", sketch) == ["the constant answer 'yes' would give PASS"]


def test_a_hypothesis_that_cannot_fail_is_named():
    (detail,) = said("freeze-warnings", frozen(criterion={"hypotheses": {"H1": at_least(0)}}))
    assert detail.startswith("The rule for PASS of H1, ")
    assert "cannot fail at n = 4" in detail


def test_each_kind_of_track_is_warned_of_its_own_rule():
    join(sketch := frozen(criterion=gate(0.5)), C="")
    assert said("freeze-warnings", sketch) == []
    assert len(said("freeze-warnings", sketch, arm="C")) == 1


@pytest.mark.parametrize(
    ("bars", "otherwise", "is_grave"),
    [([2], "PASS", True), ([2], "FAIL", False), ([2, 0.5], "PASS", False)],
)
def test_a_rule_that_cannot_hold_is_grave_if_only_a_good_label_is_left(bars, otherwise, is_grave):
    rules = [{"verdict": "ODD", "when": f'accuracy("A") >= {bar}'} for bar in bars]
    sketch = frozen(criterion={"rules": rules, "otherwise": otherwise})
    assert any("cannot hold" in each for each in said("freeze-warnings", sketch)) == is_grave


# Errors under a figure that a gap leaves without bounds.


@pytest.mark.parametrize(
    ("figure", "right", "wrong"),
    [
        ("median(A.x)", {"x": 4}, {"x": 1}),
        ("median(if(A.x == key, 5, 1))", {"x": "yes"}, {"x": "no"}),
    ],
)
@pytest.mark.parametrize(
    ("marks", "bar", "decides"),
    [("111", 4, False), ("110", 4, True), ("100", 2, True), ("000", 2, False)],
)
def test_an_error_is_tried_as_the_best_value_and_as_the_worst(
    figure, right, wrong, marks, bar, decides
):
    sketch = Sketch(rules=3)
    is_text = "key" in figure
    sketch.frozen(
        ids=FOUR,
        plan={"evaluator": "measured@1"},
        key=sketch.put("yes", "yes", "yes", "yes"),
        values={"x": "text" if is_text else "number"},
        ranges=None if is_text else {"x": {"min": 1.0, "max": 5.0}},
        criterion={"pass_if": f"{figure} >= {bar}", "errors": "exclude"},
    )
    for item, mark in zip(FOUR, marks, strict=False):
        sketch.outcome(item=item, score=None, values=right if mark == "1" else wrong)
    answer(sketch, A="---e")
    assert bool(said("errors-decide", sketch)) == decides
