"""Outcomes that are read a field at a time are those that the slots hold."""

import pytest

from idkmesh_ledger.core.criteria.results import ERROR, MISSING
from idkmesh_ledger.core.model.slots import Slot
from idkmesh_ledger.core.verdicts.columns import OutcomeColumns, TrackArm
from idkmesh_ledger.core.verdicts.last_tries import LastTries
from idkmesh_ledger.core.verdicts.scenarios import (
    ALL_RIGHT,
    Doubt,
    Scenario,
    among,
    errored_slots,
    every_slot,
)
from support.sketch import Sketch


@pytest.fixture
def track():
    """q1 is answered, once after an error. q2 has a blank and an error. q3 has nothing."""
    (sketch := Sketch(rules=2)).frozen(
        ids=("q1", "q2", "q3"), repeats=2, retries=1, metrics=["seconds", "tokens"]
    )
    sketch.outcome(metrics={"tokens": 1.0, "seconds": 0.5})
    sketch.outcome(repeat=2, error="timeout", metrics={"tokens": 2.0})
    sketch.outcome(repeat=2, attempt=2, metrics={"tokens": 4.0, "seconds": 1.5})
    sketch.outcome(
        item="q2", candidate={"answer": ""}, score=0.0, metrics={"tokens": 8.0, "seconds": 0.0}
    )
    sketch.outcome(item="q2", repeat=2, error="timeout")
    return sketch.track()


@pytest.mark.parametrize("stretch", [range(3), range(1, 2), range(1, 3)])
def test_each_field_is_that_of_the_last_try(track, stretch):
    tries, whole = LastTries(track.slots, 0, stretch), track.slots.last_tries(0, stretch)
    fields = zip(tries.statuses, tries.seqs(), tries.scores, strict=True)
    assert list(fields) == [(last.status, last.seq, last.score) for last in whole]
    stated = [last if last.status else track.slots.empty_try for last in whole]
    assert list(tries.metrics()) == [last.metrics for last in stated]
    assert tries.unanswered() == [Slot(1, 0, 1)]
    assert errored_slots(tries) == [Slot(1, 0, 2)]
    assert list(tries.positions()) == [slot.position for slot in every_slot(tries)]
    assert list(map(tries.offset_of, every_slot(tries))) == list(range(2 * len(stretch)))


@pytest.mark.parametrize(
    ("scenario", "tokens"),
    [
        (Scenario(), [1, 2, 4, 8]),
        (Scenario(without=frozenset({0})), [8]),
        (Scenario(doubts={"A": Doubt(every_slot, ALL_RIGHT)}), [1, 2, 4, 8]),
    ],
)
def test_every_try_that_was_made_is_paid_for_and_no_other(track, scenario, tokens):
    results = OutcomeColumns.of_track(track, scenario).results()
    assert sorted(results.metric("A", "tokens")) == tokens


def test_a_doubt_changes_just_its_slots_and_nothing_in_the_ledger(track):
    doubt = Doubt(among([Slot(2, 0, 2), Slot(1, 0, 1)]), ALL_RIGHT)
    supposed = OutcomeColumns.of_track(track, Scenario(doubts={"A": doubt}))
    assert supposed.outcomes("A", "score") == [(1, 1), (1, ERROR), (MISSING, 1)]
    assert doubt.applies(LastTries(track.slots, 0, range(1, 2))) == [Slot(1, 0, 1)]
    recorded = OutcomeColumns.of_track(track)
    assert recorded.outcomes("A", "score") == [(1, 1), (0, ERROR), (MISSING, MISSING)]


@pytest.mark.parametrize(("without", "missing"), [((), 4), ((1,), 4), ((2,), 0)])
def test_the_gaps_of_an_arm_that_no_statistic_reads_are_counted(track, without, missing):
    arms = dict.fromkeys(("read", "other"), TrackArm(track, "A"))
    results = OutcomeColumns(track.cohort, arms, Scenario(frozenset(without))).results_of_all()
    assert (results.shape.arms, results.missing()) == (("read",), missing)


@pytest.mark.parametrize("has_neighbour", [False, True])
def test_a_made_up_outcome_has_no_metric_whatever_lies_near_it(has_neighbour):
    (sketch := Sketch(rules=2)).frozen(metrics=["tokens"])
    if has_neighbour:
        sketch.outcome(metrics={"tokens": 1.0})
    scenario = Scenario(doubts={"A": Doubt(every_slot, ALL_RIGHT)})
    tokens = OutcomeColumns.of_track(sketch.track(), scenario).outcomes("A", "tokens")
    assert tokens == [(1.0 if has_neighbour else ERROR,), (ERROR,)]
