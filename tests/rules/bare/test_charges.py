"""Whatever can cost more than its own bytes is charged, and more of it costs more."""

import pytest

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.verdicts import charging
from idkmesh_ledger.core.verdicts.columns import OutcomeColumns
from idkmesh_ledger.core.verdicts.compiling import criterion_of
from idkmesh_ledger.core.verdicts.deciding import decision_of
from idkmesh_ledger.core.verdicts.ranking import Ranker
from idkmesh_ledger.core.verdicts.scenarios import ALL_RIGHT, Doubt, Scenario, every_slot
from idkmesh_ledger.ledger.format.compression import compress
from support.prices import times_charged
from support.sketch import KEY, REPORTED, Sketch
from support.sketch_claims import FOUR, TWO_ARMS, amend, answer, frozen, join

HALF = {"pass_if": 'accuracy("A") >= 0.5'}
NO_VOIDS = frozenset()


def spent_on(sketch, action):
    before = sketch.chain.allowance.spent
    action()
    return sketch.chain.allowance.spent - before


# Rows.


def of_a_chunk(stored, **pack):
    sketch, pack = frozen(), {"cohort": "quiz", **pack}
    return spent_on(sketch, lambda: charging.charge_for_chunk(sketch.chain, pack, stored))


def test_a_chunk_costs_by_its_size_once_unpacked():
    text = b"a" * 1000
    assert of_a_chunk(compress(text), compression="zstd") == of_a_chunk(text)
    assert of_a_chunk(text * 2) == 2 * of_a_chunk(text) > 0


def test_a_chunk_of_an_unknown_cohort_costs_its_reading_and_no_scoring():
    assert 0 < of_a_chunk(b"a", cohort="absent") < of_a_chunk(b"a")


def test_listed_rows_cost_by_their_number_and_their_text():
    sketch = frozen()

    def cost(*rows):
        return spent_on(sketch, lambda: charging.charge_for_listed(sketch.cohort(), rows))

    assert 0 < cost("a") < cost("abcd") < cost("a", "b")


# A pass over an arm's outcomes.


def of_an_arm(marks="", **settings):
    answer(sketch := frozen(**settings), A=marks)
    return charging.of_reading_an_arm(sketch.track())


@pytest.mark.parametrize(
    "more",
    [
        {"ids": (*FOUR, "q5")},
        {"repeats": 2},
        {"plan": REPORTED},
        {"marks": "111e"},
    ],
    ids=["items", "repeats", "asserted scores", "errors"],
)
def test_each_part_of_an_arm_adds_to_the_cost_of_reading_it(more):
    assert of_an_arm() < of_an_arm("1111") < of_an_arm(**{"marks": "1111", **more})


def test_a_metric_adds_to_the_cost_of_reading_an_outcome():
    (sketch := frozen(metrics=["tokens"])).outcome(metrics={"tokens": 7.0})
    assert charging.of_reading_an_arm(sketch.track()) > of_an_arm("1")


def test_drawn_items_cost_more_since_they_need_not_be_neighbours():
    (sketch := Sketch(rules=3)).draft(ids=FOUR, draw={"items": 4})
    assert charging.of_reading_an_arm(sketch.track()) > of_an_arm()


def test_an_arm_that_is_taken_as_full_costs_what_it_will_with_every_score_asserted():
    sketch = frozen(plan=REPORTED, arms=TWO_ARMS)
    foreseen = charging.of_reading_an_arm(sketch.track(), if_full=True)
    answer(sketch, A="1111", B="1010")
    assert charging.of_reading_an_arm(sketch.track()) == foreseen


def test_outcomes_in_a_box_cost_no_reading():
    track = frozen().track()
    track.put_in_box(seq=9)
    assert charging.of_reading_an_arm(track) == of_an_arm()


def test_a_later_arm_s_claim_pays_for_reading_up_to_two_frozen_arms():
    def cost(names, later_arm="Z"):
        join(sketch := frozen(arms=[{"name": name} for name in names]), Z="")
        return charging.of_a_claim(sketch.track(arm=later_arm))

    assert cost("A", later_arm=None) < cost("A") < cost("AB") == cost("ABC")


@pytest.mark.parametrize(
    ("marks", "doubt", "tries"),
    [
        ("1", None, 0),
        ("1", Doubt(every_slot), 4),
        ("", Doubt(every_slot), 0),  # a gap stays a gap
        ("", Doubt(every_slot, ALL_RIGHT), 4),
    ],
)
def test_a_doubt_pays_for_each_slot_that_it_could_change(marks, doubt, tries):
    answer(sketch := frozen(), A=marks)
    columns = OutcomeColumns.of_track(
        sketch.track(), Scenario(doubts={"A": doubt} if doubt else {})
    )
    assert times_charged(sketch, "TRY", lambda: columns.outcomes("A", "score")) == tries


def test_a_late_key_pays_for_the_items_that_it_scores_again():
    def scored(plan):
        sketch = Sketch(rules=3)
        sketch.frozen(ids=FOUR, plan=plan, key=sketch.put(*"aaaa"), values={"x": "text"})
        sketch.run()
        amend(sketch, key=sketch.put(*"aabb"))
        (late,) = sketch.cohort().amendments.read()
        columns = OutcomeColumns.of_track(sketch.track().under(late.terms))
        return times_charged(sketch, "SCORE", lambda: columns.outcomes("A", "x"))

    assert (scored(KEY), scored({"evaluator": "measured@1"})) == (2, 0)


def test_a_column_of_the_items_pays_for_each_cell():
    columns = OutcomeColumns.of_track((sketch := frozen()).track())
    assert times_charged(sketch, "ITEM_CELL", lambda: columns.item("kind")) == 4


# Criteria and ranks.


def test_a_criterion_pays_by_its_length_for_being_compiled_once():
    def characters(rule):
        (sketch := Sketch(rules=3)).draft(criterion={"pass_if": rule})
        return [
            times_charged(sketch, "TERMS_CHARACTER", lambda: criterion_of(sketch.track()))
            for _ in range(2)
        ]

    (short, again), (long, _) = characters("n() > 1"), characters("n() > 1000")
    assert (long - short, again) == (3, 0)


def test_each_use_of_a_criterion_pays_for_its_steps():
    track = (sketch := frozen(criterion=HALF)).track()
    steps = times_charged(sketch, "OPERATION", lambda: criterion_of(track), listed_in=work)
    assert steps == len(criterion_of(track).program.steps)


def test_a_decision_is_paid_for_once():
    track = (sketch := frozen(criterion=HALF)).track()
    paid = [times_charged(sketch, "DECISION", lambda: decision_of(track)) for _ in range(2)]
    assert paid == [1, 0]


def test_a_statistic_pays_for_each_kind_of_item():
    def operations(marks):
        answer(sketch := frozen(criterion=HALF), A=marks)
        track = sketch.track()
        return times_charged(sketch, "OPERATION", lambda: decision_of(track), listed_in=work)

    assert operations("110e") - operations("1100") == 1


def test_ranking_pays_for_compiling_and_for_each_score():
    cohort = (sketch := frozen(arms=TWO_ARMS)).cohort()
    assert times_charged(sketch, "TERMS_CHARACTER", lambda: Ranker(cohort)) > 0
    scores = Ranker(cohort).scores("AB", NO_VOIDS)
    assert times_charged(sketch, "DECISION", lambda: list(scores)) == 2


def test_an_arm_that_is_compared_with_none_pays_for_reading_itself_alone():
    answer(sketch := frozen(), A="1111")
    ranker = Ranker(sketch.cohort())
    alone = times_charged(sketch, "SLOT", lambda: ranker.standing("A", NO_VOIDS))
    spreads = ranker.spreads([("A", None)], NO_VOIDS)
    assert times_charged(sketch, "SLOT", lambda: list(spreads)) == alone
