"""What a claim says rests on the signer's word, on a redacted object or on a seal."""

import pytest

from idkmesh_ledger.core.claims.concerns.record import counts_by_arm
from idkmesh_ledger.core.verdicts.deciding import decision_of
from support.sketch import REPORTED, SCRIPT
from support.sketch_claims import FOUR, amend, answer, claim_in, frozen, said

HALF = {"pass_if": 'accuracy("A") >= 0.5'}
NO_KEY = {"id_field": "id", "items": [{"path": "items.csv", "group": ""}]}
OF_X = {"values": {"x": "number"}, "criterion": {"pass_if": "mean(A.x) > 1"}, "inputs": NO_KEY}
JUDGE = {**SCRIPT, "evaluator": "command@3"}
ANALYSIS = {"command": ["python", "a.py"], "gives": ["p"], "tolerance": 0.0, "timeout": 60.0}
SIGNIFICANT = {"pass_if": "p < 0.05"}


def on_trust(reading):
    return f"note: the verdict {reading}, taken on the signer's word"


def test_scores_are_asserted_only_once_there_are_some():
    sketch = frozen(plan=REPORTED)
    assert said("asserted-scores", sketch) == []
    sketch.outcome()
    assert said("asserted-scores", sketch) == ["note: scores asserted, not recomputed"]


@pytest.mark.parametrize(
    ("plan", "score", "can_be_rerun"),
    [(JUDGE, 1.0, True), ({"evaluator": "measured@1"}, None, False)],
)
def test_a_value_is_on_trust_until_the_script_that_gave_it_is_rerun(plan, score, can_be_rerun):
    sketch = frozen(plan=plan, **OF_X)
    assert said("asserted-values", sketch) == []
    sketch.outcome(score=score, values={"x": 2})
    assert said("asserted-values", sketch) == [on_trust("reads x")]
    after_a_rerun = said("asserted-values", sketch, rerun={sketch.track().number})
    assert after_a_rerun == ([] if can_be_rerun else [on_trust("reads x")])


def test_under_a_seal_nobody_has_asserted_a_score():
    sketch = frozen(hide=["key.csv"], criterion=HALF)
    sketch.outcome(score=None)
    assert said("asserted-values", sketch) == []
    assert said("still-sealed", sketch) == ["note: scores still sealed"]


@pytest.mark.parametrize(("criterion", "reading"), [(HALF, "reads"), (SIGNIFICANT, "may read")])
def test_nothing_shows_what_an_analysis_that_decides_reads(criterion, reading):
    answer(sketch := frozen(plan=REPORTED, analysis=ANALYSIS, criterion=criterion), A="1")
    assert said("asserted-values", sketch) == [on_trust(f"{reading} score")]


def test_an_analysis_has_failed_only_once_a_verdict_says_so():
    answer(sketch := frozen(analysis=ANALYSIS), A="1111")
    assert claim_in(sketch).analysis["status"] == "not-run"
    sketch.verdict()
    assert claim_in(sketch).analysis["status"] == "failed"


def test_earlier_terms_are_applied_to_the_numbers_of_the_analysis():
    sketch = frozen(analysis=ANALYSIS, criterion=SIGNIFICANT)
    pin = sketch.cohort().freeze.seq
    amend(sketch, title="Quiz")
    answer(sketch, A="1111")
    sketch.about("verdict", verdict="PASS", values=decision_of(sketch.track(), {"p": 0.01}).values)
    assert said("terms-not-pinned", sketch, pins=[pin]) == []


def test_a_predecessor_s_terms_do_not_fit_a_successor_without_its_key():
    measured = {"ids": FOUR, "plan": {"evaluator": "measured@1"}, **OF_X}
    sketch = frozen(id="unrelated")
    keyed = {"inputs": {**NO_KEY, "key": "truth.csv"}, "texts": {"truth.csv": "1 2 3 4"}}
    pin = sketch.frozen("old", **measured | keyed, key=sketch.put(*"1234")).seq
    sketch.draft(**measured)
    sketch.supersede("old", "quiz")
    sketch.freeze()
    (detail,) = said("terms-not-pinned", sketch, pins=[pin])
    assert detail.endswith("Those cannot be applied to these outcomes")


# Redactions.


def redact_a_candidate(sketch, score=1.0):
    sketch.outcome(detached=(whole := sketch.put({"answer": "yes"})), score=score)
    sketch.redact(whole)


@pytest.mark.parametrize(("analysis", "what"), [(None, "scores"), (ANALYSIS, "scores or numbers")])
def test_a_redacted_candidate_takes_what_was_computed_from_it(analysis, what):
    redact_a_candidate(sketch := frozen(plan=JUDGE, analysis=analysis))
    assert said("redacted-evidence", sketch) == [
        f"{what} rest on 1 redacted object, and cannot be got again"
    ]


@pytest.mark.parametrize("against", [{}, {"against": "A"}])
def test_a_later_arm_s_own_scores_rest_on_the_arm_that_it_is_judged_against(against):
    redact_a_candidate(sketch := frozen(plan=JUDGE | against), score=0.5)
    sketch.about("arm", arm="B")
    own = {each["code"] for each in claim_in(sketch).later_arms[0].cautions}
    assert ("redacted-evidence" in own) == bool(against)


def test_of_more_than_ten_arms_only_those_with_a_count_are_listed():
    counts = dict.fromkeys("abcdefgh", 0) | {"i": 1, "j": 2}
    assert counts_by_arm(counts) == "a: 0, b: 0, c: 0, d: 0, e: 0, f: 0, g: 0, h: 0, i: 1, j: 2"
    assert counts_by_arm(counts | {"k": 0}) == "j: 2, i: 1"
