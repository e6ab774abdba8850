"""What each answer-key evaluator finds, keeps and charges: "Answers" in docs/spec/rules.md."""

from fractions import Fraction

import pytest

from idkmesh_ledger.core.evaluators.registry import evaluator_named, evaluator_of
from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.verdicts.columns import OutcomeColumns
from idkmesh_ledger.store.errors import UnavailableError
from support.sketch import KEY, Sketch, refused
from support.sketch_claims import amend

FIRST, SECOND, THIRD = (evaluator_named(f"answer-key@{version}") for version in (1, 2, 3))
PLAN = {"field": "answer", "match": "exact", "extract": "whole", "key_extract": "whole"}
NEAR = PLAN | {"match": "number", "tolerance": 0.1}
# Unicode 15 gave this mark a combining class, so that its NFC has the two the other way round.
UNSTABLE, REORDERED = "a\U0001e08f\u0323", "\u1ea1\U0001e08f"


def cohort_with(version, answer, **settings):
    sketch = Sketch(3)
    plan = {"evaluator": f"answer-key@{version}", **PLAN, **settings}
    sketch.frozen(plan=plan, key=sketch.put(answer, answer))
    return sketch.cohort()


def test_the_first_version_takes_a_value_whole():
    assert [FIRST.extracted(KEY, value) for value in (4.0, "TRUE", None)] == ["4", "true", None]
    assert FIRST.accepts(KEY, ["4"], 4)
    assert not FIRST.accepts(KEY, ["4"], "4.0")
    assert not FIRST.accepts(KEY, ["null"], None)
    assert FIRST.answer_in(KEY, {"other": "4"}) == b""


@pytest.mark.parametrize("setting", ["extract", "key_extract"])
def test_the_second_version_cannot_look_for_a_final_answer(setting):
    with refused("malformed", "has no 'final'"):
        Sketch(3).add("plan", evaluator="answer-key@2", **PLAN | {setting: "final"})


def test_braces_alone_are_no_box():
    plan = PLAN | {"extract": "boxed"}
    assert SECOND.extracted(plan, "It is the set {1, 2}") is None
    assert SECOND.extracted(plan, "It is \\boxed{1, 2}") == "1, 2"


def test_only_numbers_have_a_tolerance():
    assert SECOND.accepts(NEAR, ["1"], "1.05")
    assert not SECOND.accepts(NEAR | {"match": "exact"}, ["1"], "1.05")


@pytest.mark.parametrize("evaluator", [SECOND, THIRD])
def test_an_answer_of_the_key_that_is_no_number_is_passed_over(evaluator):
    assert evaluator.accepts(NEAR, ["many", "1"], "1.05")
    assert not evaluator.accepts(NEAR, ["many"], "0")
    values = [evaluator.number_in(NEAR, answer) for answer in ("1,250", "-3/4", "many")]
    assert values == [1250, Fraction(-3, 4), 0]


def test_a_text_of_over_100_characters_is_kept_as_a_digest_that_is_no_answer():
    assert SECOND.answer_in(PLAN, {"answer": "x" * 100}) == b"=" + b"x" * 100
    long = "x" * 101
    digest = SECOND.answer_in(PLAN, {"answer": long}).decode().removeprefix("=")
    assert SECOND.accepts(PLAN, [long], long)
    assert not SECOND.accepts(PLAN, [long], digest)


def test_a_reply_without_an_answer_is_not_the_empty_answer():
    cohort = cohort_with(3, "", extract="final")
    assert THIRD.score(cohort, 0, {"answer": "<think>Cut short"}) == 0
    assert THIRD.score(cohort_with(3, "4", extract="final"), 0, {"answer": "<think></think>4"}) == 1


def test_a_comparison_is_charged_only_if_it_is_long():
    cohort = cohort_with(2, "yes")
    allowance, kept = cohort.chain.allowance, SECOND.open_key(cohort).kept(0)

    def charged(size):
        allowance.renew()
        SECOND.score_answer(cohort, 0, b"=".ljust(size - len(kept), b"x"))
        return allowance.spent

    longer = charges.SHORT_COMPARISON + 1
    assert charged(charges.SHORT_COMPARISON) == 0
    assert charged(longer) == longer * SECOND.work_for_a_byte(cohort.plan)


def test_reading_an_answer_by_a_later_unicode_is_charged():
    cohort = cohort_with(2, "yes")
    cohort.chain.allowance.renew()
    evaluator_of(cohort).score_turns_on(cohort, 0, b"=" + UNSTABLE.encode(), UNSTABLE)
    assert cohort.chain.allowance.spent == 3 * charges.RARE_CHARACTER


def test_a_reader_is_told_of_the_first_undecidable_score():
    sketch = Sketch(3)
    sketch.frozen(answer=REORDERED)
    for item in ("q1", "q2"):
        sketch.outcome(item=item, candidate={"answer": UNSTABLE})
    assert "item 'q1', turns on U+1E08F" in sketch.cohort().state.undecidable


def test_under_a_seal_a_writer_is_told_only_that_a_score_may_be_undecidable():
    sketch = Sketch(3)
    sketch.frozen(hide=["key.csv"])
    sketch.chain.unwritten_from = len(sketch.entries)
    with pytest.raises(UnavailableError, match=r"may turn on U\+1E08F"):
        sketch.outcome(candidate={"answer": UNSTABLE}, score=None)


@pytest.mark.parametrize("stated", [0.0, 1.0])
def test_a_late_key_leaves_an_undecidable_score_of_another_item_as_stated(stated):
    sketch = Sketch(3)
    sketch.frozen(answer=REORDERED)
    sketch.outcome(candidate={"answer": UNSTABLE}, score=stated)
    amend(sketch, key=sketch.put(REORDERED, "no"))
    amended = sketch.track().under(sketch.cohort().amendments.read()[0].terms)
    assert OutcomeColumns.of_track(amended).outcomes("A", "score")[0] == (stated,)
