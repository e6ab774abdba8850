"""A contest's deadline, its quota, the entry that counts and its ranks, on a chain in memory."""

from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from idkmesh_ledger.core.claims import contest as contest_claims
from idkmesh_ledger.core.claims.contest import breach_of_policy, contest_of, early_reveal
from idkmesh_ledger.core.claims.ranks import Rankings
from idkmesh_ledger.ledger.format.times import microseconds
from support import sketch as sketches
from support.sketch import REPORTED
from support.sketch_claims import anchor, answer, claim_in
from support.sketch_contests import contest, enter

CLOSES = "2030-03-01T12:00:00Z"
DEADLINE = datetime(2030, 3, 1, 12, tzinfo=UTC)
SECOND, MINUTE, DAY = timedelta(seconds=1), timedelta(minutes=1), timedelta(days=1)
SPLIT = {"split": "usage"}


@pytest.fixture
def set_clock(monkeypatch):
    """Dates the next entries."""
    return lambda time: monkeypatch.setattr(sketches, "_CLOCK", count(microseconds(time)))


def breach(sketch, arm):
    found = breach_of_policy(sketch.track(arm=arm))
    return found and found.code


def ranks(sketch):
    return Rankings().under(sketch.cohort(), sketch.cohort().definition.terms, frozenset())


@pytest.mark.parametrize(("late_by", "code"), [(0, None), (1, "closed")])
def test_the_deadline_s_own_second_is_in_time(set_clock, late_by, code):
    sketch = contest({"closes": CLOSES})
    set_clock(DEADLINE + late_by * SECOND)
    enter(sketch, "ann/1")
    assert breach(sketch, "ann/1") == code


def test_the_quota_is_for_each_key_and_day_in_the_order_of_the_chain(set_clock):
    sketch = contest({"per_day": 2})
    days = {"ann/9": 0, "ann/2": 0, "bob/1": 0, "ann/3": 1, "ann/1": 0, "ann/4": 1, "ann/5": 1}
    at_intake = {}
    for arm, day in days.items():
        set_clock(DEADLINE + day * DAY)
        enter(sketch, arm)
        at_intake[arm] = breach(sketch, arm)
    expected = dict.fromkeys(days) | {"ann/1": "over-quota", "ann/5": "over-quota"}
    assert at_intake == {arm: breach(sketch, arm) for arm in days} == expected
    assert "those of 2030-03-02 (UTC)" in breach_of_policy(sketch.track(arm="ann/5")).detail


def test_the_quota_is_checked_in_one_pass_over_a_key_s_submissions(monkeypatch):
    sketch, arms = contest({"per_day": 5}), [f"ann/{number}" for number in range(1, 13)]
    for arm in arms:
        enter(sketch, arm)
    looked_up, named_track = [], contest_claims.named_track

    def watched(cohort, arm):
        looked_up.append(arm)
        return named_track(cohort, arm)

    monkeypatch.setattr(contest_claims, "named_track", watched)
    claim_in(sketch)
    assert looked_up == arms


def test_an_arm_that_a_branch_announced_is_no_entrant_and_breaks_no_deadline(set_clock):
    sketch = contest({"closes": CLOSES})
    enter(sketch, "ann/1")
    set_clock(DEADLINE + DAY)
    announced = sketch.sign("arm", cohort="quiz", freeze=sketch.cohort().freeze.id, arm="bob/1")
    assert sketch.keep([sketch.entries[-1], announced]) == [("arm", "closed")]
    counts = contest_of(sketch.cohort())
    assert (counts["keys"], counts["submissions"], breach(sketch, "bob/1")) == (1, 1, None)


@pytest.mark.parametrize(
    ("covers", "is_trusted", "before", "revealed_by"),
    [
        (True, True, 60 * MINUTE, DEADLINE - 55 * MINUTE),
        (True, True, 5 * MINUTE, DEADLINE),
        (True, True, 5 * MINUTE - SECOND, None),  # its clock may be five minutes slow
        (True, False, 60 * MINUTE, None),
        (False, True, 60 * MINUTE, None),
    ],
)
def test_only_a_trusted_anchor_of_the_reveal_belies_its_date(
    set_clock, covers, is_trusted, before, revealed_by
):
    sketch = contest({"closes": CLOSES})
    set_clock(DEADLINE + DAY)
    seq = sketch.reveal().seq
    given = anchor(seq + 1, seq + covers, DEADLINE - before, is_trusted=is_trusted)
    assert early_reveal(sketch.cohort(), [given]) == revealed_by


def test_a_later_anchor_does_not_excuse_a_reveal_that_is_dated_early(set_clock):
    sketch = contest({"closes": CLOSES})
    assert early_reveal(sketch.cohort(), []) is None
    set_clock(DEADLINE - DAY)
    size = sketch.reveal().seq + 1
    assert early_reveal(sketch.cohort(), [anchor(size, size, DEADLINE + DAY)]) == DEADLINE - DAY


@pytest.mark.parametrize(
    ("final", "lower_is_better", "marks", "counted"),
    [
        ("best", False, ["10", "01"], "ann/1"),
        ("best", True, ["10", "01"], "ann/2"),
        ("best", True, ["01", "10"], "ann/1"),
        ("best", False, ["11", "10"], "ann/2"),  # equal on the public part
        ("last", False, ["10", "01"], "ann/2"),
        ("last", False, ["00", ""], "ann/1"),  # a bad box
        ("best", True, ["11", ""], "ann/1"),
    ],
)
def test_one_entry_of_each_key_is_ranked(final, lower_is_better, marks, counted):
    criterion = {"later_arms": {"lower_is_better": lower_is_better}}
    sketch = contest({**SPLIT, "final": final}, criterion=criterion)
    for number, each in enumerate(marks, 1):
        enter(sketch, f"ann/{number}", each)
    sketch.reveal()
    assert ranks(sketch) == {counted: 1}
    assert {counted, *contest_of(sketch.cohort())["passed_over"]} == {"ann/1", "ann/2"}


def test_a_contest_that_nothing_ranks_can_still_ask_for_the_best():
    inputs = {"id_field": "id", "items": [{"path": "items.csv", "group": ""}]}
    measured = {"plan": {"evaluator": "measured@1"}, "values": {"x": "number"}, "inputs": inputs}
    sketch = contest({"final": "best"}, hide=["notes.txt"], texts={"notes.txt": "x"}, **measured)
    sketch.reveal()
    assert (contest_of(sketch.cohort())["passed_over"], ranks(sketch)) == ([], {})


def test_a_bad_box_has_no_rank_even_where_no_answer_could_change_its_score():
    sketch = contest(criterion={"later_arms": {"rank_by": "0 * mean(new.score)"}})
    enter(sketch, "ann/1")
    enter(sketch, "eve/1", "")
    sketch.reveal()
    assert ranks(sketch) == {"ann/1": 1}


def test_nobody_has_a_rank_before_the_reveal_even_with_open_scores():
    answer(sketch := contest(plan=REPORTED, arms=[{"name": "A"}]), A="11")
    assert ranks(sketch) == {}


def test_a_pin_must_precede_the_first_box_as_well_as_the_frozen_arms_results():
    sketch = contest(arms=[{"name": "A"}])
    box = enter(sketch, "ann/1").seq
    sketch.outcome(score=None)
    assurances = [claim_in(sketch, pins=[pin]).assurance for pin in (box - 1, box)]
    assert assurances == ["preregistered", "ordered"]


def test_the_outcomes_in_a_box_lie_beyond_any_earlier_pin():
    box = enter(sketch := contest(), "ann/1").seq
    claims = [claim_in(sketch, arm="ann/1", pins=[pin]) for pin in (box - 1, box)]
    assert [claim.outcomes_beyond_pin for claim in claims] == [2, 0]
