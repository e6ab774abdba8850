"""Which cohorts have the same items, and what that says of a result or a submission."""

import pytest

from idkmesh_ledger.core.claims.siblings import Siblings
from idkmesh_ledger.core.rules.submission import signed_message
from support.sketch import REPORTED, SCRIPT, Sketch, example
from support.sketch_claims import FOUR, answer, claim_in, conclude, join, said

CODE = "sibling-cohorts"
FIRST = "other cohorts have the same items: first (no verdict)"
NO_KEY = {
    "plan": REPORTED,
    "inputs": {"id_field": "id", "items": [{"path": "items.csv", "group": ""}]},
}
NOTES = {"hide": ["notes.txt"], "texts": {"notes.txt": "x"}}


@pytest.fixture
def sketch():
    return Sketch(rules=3)


def table(sketch, *rows):
    return sketch.put(len(rows), *([f"q{at}", "", row] for at, row in enumerate(rows, 1)))


def questions(sketch, column="question"):
    return table(sketch, *({column: f"What is the sum that {id} asks for?"} for id in FOUR))


def numbered(size, prefix="q"):
    return [f"{prefix}{number}" for number in range(1, size + 1)]


# Siblings.


@pytest.mark.parametrize(
    ("text", "is_telling"), [("a" * 20, True), ("a" * 19, False), ("a" * 19 + "   ", False)]
)
def test_a_text_tells_from_20_characters(sketch, text, is_telling):
    sketch.frozen("first", items=table(sketch, {"prompt": text}, {"n": 1}))
    sketch.frozen(items=table(sketch, {"question": text}, {"n": 2}))
    assert said(CODE, sketch) == [f"note: {FIRST}"] * is_telling


@pytest.mark.parametrize(("number", "is_shared"), [(2, True), (4, False)])
def test_one_shared_item_is_enough_however_short(sketch, number, is_shared):
    sketch.frozen("first", items=table(sketch, {"n": 1}, {"n": 2}))
    sketch.frozen(items=table(sketch, {"n": number}, {"n": 3}))
    assert said(CODE, sketch) == [f"note: {FIRST}"] * is_shared


@pytest.mark.parametrize(
    ("size", "settings", "are_siblings"), [(20, {}, True), (19, {}, False), (20, NO_KEY, False)]
)
def test_bare_ids_tell_only_with_a_key_of_20_answers(sketch, size, settings, are_siblings):
    for id in ("first", "quiz"):
        sketch.frozen(id, numbered(size), **settings)
    assert said(CODE, sketch) == [f"note: {FIRST}"] * are_siblings


def test_a_successor_with_another_list_is_a_sibling_once_it_is_frozen(sketch):
    sketch.frozen("first", items=table(sketch, {"n": 1}, {"n": 2}))
    sketch.run("first")
    sketch.draft(items=table(sketch, {"n": 2}, {"n": 3}))
    sketch.supersede("first", "quiz")
    assert said(CODE, sketch) == []
    sketch.freeze(uncalibrated="a test")
    assert said(CODE, sketch) == [FIRST]


def twins(sketch, **of_first):
    sketch.frozen("first", FOUR, items=questions(sketch), **of_first)
    sketch.frozen(ids=FOUR, items=questions(sketch))


def test_a_burned_sibling_is_named_as_such(sketch):
    twins(sketch)
    sketch.burn("first")
    assert said(CODE, sketch) == [
        "note: other cohorts have the same items: first (no verdict, burned)"
    ]


def test_a_later_arm_of_a_sibling_begins_with_its_first_outcome(sketch):
    twins(sketch)
    join(sketch, "first", B="")
    answer(sketch, A="1111")
    conclude(sketch)
    answer(sketch, "first", B="0")
    assert said(CODE, sketch) == [f"note: {FIRST}"]


def test_a_sibling_that_was_revealed_on_a_branch_began_at_the_split(sketch):
    twins(sketch, **NOTES)
    (branch := sketch.branch()).reveal("first")
    answer(sketch, A="1111")
    conclude(sketch)
    sketch.keep(branch)
    assert said(CODE, sketch) == [FIRST]


def test_a_search_may_be_kept_to_some_cohorts(sketch):
    twins(sketch)
    first, quiz = sketch.cohort("first"), sketch.cohort()
    siblings = Siblings([first, quiz])
    assert (siblings.on_same_items(quiz), siblings.on_same_items(quiz, among=[])) == ([first], [])


def test_a_lone_cohort_s_items_are_not_read_for_siblings(sketch):
    sketch.frozen()
    sketch.chain.allowance.renew()
    Siblings([sketch.cohort()])
    assert sketch.chain.allowance.spent == 0


# Exposure, and doubts about a freeze.


def test_what_another_cohort_runs_afterwards_exposes_nothing(sketch):
    twins(sketch)
    answer(sketch, A="1111")
    answer(sketch, "first", A="1111")
    assert [claim_in(sketch, id).exposure.status for id in ("quiz", "first")] == [
        "fresh",
        "exposed",
    ]
    assert (
        claim_in(sketch).exposure.uncompared == claim_in(sketch, "first").exposure.uncompared == []
    )


@pytest.mark.parametrize(
    ("seen_all", "expected"),
    [(True, ("exposed", None)), (None, ("unknown", "results existed before the freeze"))],
)
def test_only_an_unknown_exposure_has_a_reason(sketch, seen_all, expected):
    sketch.draft()
    sketch.freeze(uncalibrated="a test", retrospective=True, seen_all=seen_all)
    exposure = claim_in(sketch).exposure
    assert (exposure.status, exposure.reason) == expected


def calibrate_another(sketch):
    sketch.draft("other", FOUR, plan=SCRIPT, items=questions(sketch))
    sketch.calibrate("other", [example()])


def test_an_example_that_sealed_items_had_is_a_doubt_from_the_reveal(sketch):
    calibrate_another(sketch)
    sketch.frozen(ids=FOUR, hide=["items.csv"], opening={"items": questions(sketch)})
    sketch.reveal()
    assert claim_in(sketch).calibration.doubts == [
        "its calibration leaves out 1 of the examples that its items have"
    ]


def test_an_example_that_open_items_get_later_is_no_doubt(sketch):
    sketch.frozen(ids=FOUR, items=questions(sketch))
    calibrate_another(sketch)
    assert claim_in(sketch).calibration.doubts == []


def test_a_burn_that_follows_the_freeze_on_a_kept_branch_is_no_doubt(sketch):
    twins(branch := sketch.branch())
    branch.burn("first", cause="other")
    assert sketch.keep(branch) == []
    assert claim_in(sketch).calibration.doubts == []


# Blind submissions.


def submit(sketch, ids=FOUR):
    answers = sketch.put([{"candidate": {"answer": "yes"}, "item": id, "repeat": 1} for id in ids])
    body = {"arm": "B", "answers": answers, "key": sketch.key("outsider")}
    body |= {"cohort": "quiz", "freeze": sketch.cohort().freeze.id}
    signature = sketch.signers["outsider"].sign(signed_message(sketch.chain.id, body))
    sketch.add("submission", signature=signature.hex(), **body)


def is_blind(sketch):
    return claim_in(sketch).later_arms[0].blind


@pytest.mark.parametrize("size", [19, 20])
def test_a_key_of_20_answers_that_any_entry_held_was_not_secret(sketch, size):
    sketch.draft("unrelated", numbered(size, "r"))
    sketch.frozen(ids=numbered(size), hide=["key.csv"])
    submit(sketch, numbered(size))
    assert is_blind(sketch)
    sketch.reveal()
    assert is_blind(sketch) == (size < 20)


@pytest.mark.parametrize("is_shown_first", [True, False])
def test_even_another_cohort_s_draft_gives_a_key_away(sketch, is_shown_first):
    sketch.frozen(ids=FOUR, items=questions(sketch), hide=["key.csv"])
    if is_shown_first:
        sketch.draft("other", FOUR, items=questions(sketch))
    submit(sketch)
    sketch.draft("last", FOUR, items=questions(sketch))
    assert is_blind(sketch) != is_shown_first


@pytest.mark.parametrize("is_shown", [True, False])
def test_a_key_that_came_with_the_submission_on_a_kept_branch_was_shown(sketch, is_shown):
    sketch.frozen(ids=FOUR, items=questions(sketch), hide=["key.csv"])
    branch = sketch.branch()
    if is_shown:
        branch.frozen("other", FOUR, items=questions(branch, "prompt"))
    submit(branch)
    assert sketch.keep(branch) == []
    assert is_blind(sketch) != is_shown
