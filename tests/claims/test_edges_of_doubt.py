"""Which outcomes a second reading puts in doubt, where gaps, seals and branches meet."""

import pytest

from idkmesh_ledger.core.claims.concerns import design
from idkmesh_ledger.core.model.slots import SLOTS_AT_ONCE, Slot
from support.sketch import SCRIPT, Sketch
from support.sketch_claims import FOUR, TWO_ARMS, answer, claim_in, frozen, join, said

HALF = {"pass_if": 'accuracy("A") >= 0.5'}
B_WINS = {"pass_if": 'accuracy("B") > accuracy("A")'}
BLANK = {"answer": ""}


@pytest.mark.parametrize(("score", "is_in_doubt"), [(1.0, False), (0.0, True)])
def test_a_blank_is_in_doubt_only_if_the_script_gave_nothing_for_it(score, is_in_doubt):
    answer(sketch := frozen(plan=SCRIPT, arms=TWO_ARMS, criterion=B_WINS), A="1100", B="110")
    sketch.outcome(item="q4", arm="B", candidate=BLANK, score=score)
    assert bool(said("unanswered-decide", sketch)) == is_in_doubt


@pytest.mark.parametrize(("last_score", "is_in_doubt"), [(None, True), (0.0, False)])
def test_a_blank_that_has_no_score_yet_offsets_no_other(last_score, is_in_doubt):
    plan = {**SCRIPT, "evaluator": "command@3"}
    sketch = frozen(plan=plan, arms=TWO_ARMS, criterion=B_WINS, hide=["key.csv"])
    for item in FOUR:
        for arm in "AB":
            is_blank = (item, arm) in [("q1", "A"), ("q4", "B")]
            candidate = BLANK if is_blank else {"answer": "yes"}
            sketch.outcome(item=item, arm=arm, candidate=candidate, score=None)
    sketch.reveal(scores=sketch.put([0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, last_score]))
    assert bool(said("unanswered-decide", sketch)) == is_in_doubt


def test_arms_with_no_blank_do_not_count_among_those_too_many_to_search():
    criterion = {"pass_if": "median(A.score + B.score + C.score + D.score) >= 4"}
    sketch = frozen(arms=[{"name": name} for name in "ABCD"], criterion=criterion)
    answer(sketch, A="111b", B="1111", C="1111", D="1111")
    assert said("unanswered-decide", sketch) == []


def test_other_scores_are_taken_as_they_are_and_not_as_gaps():
    answer(sketch := frozen(plan=SCRIPT, criterion=HALF), A="1110")
    for score, decides in [(0.5, False), (0.25, True)]:
        other_scores = {sketch.track().number: {Slot(at, 0, 1): score for at in (0, 1)}}
        assert bool(said("rescoring-decides", sketch, other_scores=other_scores)) == decides


def test_outcomes_that_share_a_kept_branch_with_a_later_arm_s_may_have_come_after_them():
    branch = (sketch := frozen(criterion=HALF)).branch()
    join(branch, B="1")
    answer(branch, A="1111")
    sketch.keep(branch)
    assert said("many-tries", sketch) == [
        "1 later arm had outcomes before A did, "
        "so the best of them could have been entered under that name"
    ]


def test_one_outcome_after_a_later_arm_s_counts_however_far_from_the_others():
    repeats = SLOTS_AT_ONCE // 2 + 1  # so that each item is read by itself
    sketch = frozen(ids=["q1", "q2"], repeats=repeats, criterion=HALF)
    answer(sketch, A="1")
    join(sketch, B="1")
    answer(sketch, A="-1")
    (detail,) = said("many-tries", sketch)
    assert "1 later arm had outcomes before A did" in detail


def test_a_hypothesis_that_other_resamples_might_turn_is_named():
    def measured(bar):
        ids = [f"q{number}" for number in range(12)]
        sketch = frozen(
            ids=ids,
            plan={"evaluator": "measured@1"},
            inputs={"id_field": "id", "items": [{"path": "items.csv", "group": ""}]},
            values={"x": "number"},
            criterion={"hypotheses": {"H1": {"pass_if": f"low(mean(A.x)) > {bar}"}}},
        )
        for number, id in enumerate(ids):
            sketch.outcome(item=id, score=None, values={"x": number**0.5})
        return sketch

    clear = measured(0)
    assert said("resampling-noise", clear) == []
    low = claim_in(clear).result.intervals[0]["low"]
    assert said("resampling-noise", measured(low - 1e-9)) == [
        "H1 lies so near a cut-off that other resamples might differ"
    ]


@pytest.mark.parametrize(
    ("always", "marks", "is_tried"), [(4, "", True), (3, "", False), (3, "1", True)]
)
def test_a_constant_is_tried_unless_too_many_slots_are_empty(monkeypatch, always, marks, is_tried):
    monkeypatch.setattr(design, "_SLOTS_ALWAYS_TRIED", always)
    answer(sketch := frozen(criterion=HALF), A=marks)
    expected = ["the constant answer 'yes' would give PASS"] * is_tried
    assert said("freeze-warnings", sketch) == expected


def test_a_letter_that_only_later_pythons_know_names_no_module():
    files = ["json.py", "\U00011f04.py"]  # Kawi's letter A, of Unicode 15
    sketch = Sketch(rules=3)
    sketch.frozen(plan={**SCRIPT, "command": ["python", *files]}, texts=dict.fromkeys(files, "x"))
    assert said("shadowed-module", sketch) == []
