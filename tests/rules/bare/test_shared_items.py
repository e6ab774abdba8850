"""What one cohort's runs, key and examples mean for another with the same items, from rules 2."""

import pytest

from idkmesh_ledger.core.history import examples
from idkmesh_ledger.core.history.exposure import exposed, key_was_open
from support.sketch import Sketch, example


@pytest.fixture
def sketch():
    return Sketch(rules=3)


def questions(sketch, ids=("q1", "q2", "q3")):
    """Settings for items with content, which are the same items in any cohort."""
    return {"ids": ids, "items": sketch.put(len(ids), *([id, "", {"text": id}] for id in ids))}


def exposed_now(sketch):
    return exposed(sketch.cohort(), sketch.chain.size)


@pytest.mark.parametrize(
    ("ending", "positions"),
    [("ended", {0, 2}), ("left open", {0, 1, 2}), ("forked", {0, 1, 2}), ("revealed", {0, 1, 2})],
)
def test_a_run_spares_an_item_on_which_it_only_failed_if_it_hides_nothing(
    sketch, ending, positions
):
    sketch.frozen("first", hide=["notes.txt"], texts={"notes.txt": "x"}, **questions(sketch))
    side = sketch.branch() if ending == "forked" else sketch
    run = side.run("first").id
    side.outcome("first", "q1", run=run)
    side.outcome("first", "q2", run=run, error="timeout")
    if ending != "left open":
        side.about("run", "first", ends=run, status="succeeded")
    if ending == "forked":
        sketch.keep(side)
    if ending == "revealed":
        sketch.reveal("first")
    sketch.draft(**questions(sketch))
    assert exposed_now(sketch) == positions


def test_under_rules_1_a_run_exposes_even_what_it_failed_on():
    (sketch := Sketch(rules=1)).frozen("first")
    run = sketch.run("first").id
    sketch.outcome("first", run=run, error="timeout")
    sketch.about("run", "first", ends=run, status="succeeded")
    sketch.draft()
    assert exposed_now(sketch) == {0, 1}


def test_what_several_cohorts_exposed_adds_up(sketch):
    for id in ("first", "second"):
        sketch.frozen(id, **questions(sketch))
    sketch.outcome("first", "q1")
    sketch.outcome("second", "q3")
    sketch.draft(**questions(sketch))
    assert exposed_now(sketch) == {0, 2}


def test_rows_for_undrawn_items_expose_every_item_from_the_first_such_file_on(sketch):
    sketch.frozen("first", repeats=2, **questions(sketch))
    plain = {"name": "a.csv", "format": "table"}
    with_undrawn = sketch.put({**plain, "undrawn": 1})
    before = sketch.outcome("first", source=sketch.put(plain)).seq
    first = sketch.outcome("first", repeat=2, source=with_undrawn).seq
    sketch.outcome("first", "q2", source=with_undrawn)
    sketch.draft(**questions(sketch))
    assert [exposed(sketch.cohort(), seq) for seq in (before, first)] == [{0}, {0, 1, 2}]
    assert exposed(sketch.cohort(), first, only_by_outcomes=True) == {0}


@pytest.mark.parametrize("is_successor", [False, True])
def test_bare_ids_are_the_same_items_only_in_a_line_of_succession(sketch, is_successor):
    sketch.frozen("first")
    sketch.outcome("first")
    sketch.draft()
    if is_successor:
        sketch.supersede("first", "quiz")
    assert exposed_now(sketch) == ({0} if is_successor else set())


@pytest.mark.parametrize(
    ("predecessor", "was_open"),
    [
        ({}, True),
        ({"ids": ["q1", "q3"]}, True),
        ({"ids": ["r1"]}, False),
        ({"hide": ["key.csv"]}, False),
    ],
)
def test_the_key_to_bare_ids_was_open_only_if_a_relative_showed_it(sketch, predecessor, was_open):
    sketch.draft("stranger")
    sketch.frozen("apart", ["s1"])
    sketch.frozen("first", **predecessor)
    sketch.draft(hide=["key.csv"])
    for old in ("apart", "first"):
        sketch.supersede(old, "quiz")
    assert key_was_open(sketch.cohort(), sketch.chain.size) == was_open


def test_an_open_key_to_sealed_items_counts_once_they_are_revealed(sketch):
    opened = questions(sketch, ["q1", "q2"])
    sketch.draft("first", hide=["items.csv"], opening={"items": opened["items"]})
    sketch.freeze("first", uncalibrated="a test")
    sketch.draft(hide=["key.csv"], **opened)
    assert not key_was_open(sketch.cohort(), sketch.chain.size)
    sketch.reveal("first")
    assert key_was_open(sketch.cohort(), sketch.chain.size)


def live(sketch, id):
    return list(examples.live_examples(sketch.cohort(id)))


def test_examples_of_bare_ids_and_their_retractions_stay_in_the_family(sketch):
    for id in ("first", "stranger"):
        sketch.draft(id)
        assert live(sketch, id) == []
        sketch.calibrate(id, [example()])
    (key,) = live(sketch, "first")
    sketch.freeze("first")
    sketch.draft()
    sketch.supersede("first", "quiz")
    assert live(sketch, "quiz") == [key]

    retraction = {"example": key, "reason": "mistaken"}
    sketch.calibrate(retracted=[retraction])
    ids = ("first", "quiz", "stranger")
    assert [live(sketch, id) for id in ids] == [[], [], [key]]
    listed = [examples.retractions(sketch.cohort(id)) for id in ids]
    assert listed == [[retraction], [retraction], []]
