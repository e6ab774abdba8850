"""Where two features meet: evaluators of different sorts, packs on branches, odd amendments."""

import pytest

from idkmesh_ledger.core.history.lineage import kept_semantics
from idkmesh_ledger.core.rules import amendment
from idkmesh_ledger.core.rules.plan import table_plan_digest
from support.packs import chunk_of
from support.sketch import KEY, NOTHING, SCRIPT, Sketch, example, refused

RIGHT = {"candidate": {"answer": "yes"}, "score": 1.0}


@pytest.fixture
def sketch():
    return Sketch(rules=3)


def amend(sketch, id="quiz", **changes):
    terms = sketch.cohort(id).definition.terms | {"source": sketch.put(b"edited"), "reason": "x"}
    return sketch.about("amendment", id, **terms | changes)


def keep_pack(sketch, rows):
    about = {"cohort": "quiz", "freeze": sketch.cohort().freeze.id, "count": len(rows)}
    pack = sketch.sign("pack", **about, chunks=sketch.put([sketch.put(chunk_of(rows))]))
    return sketch.keep([sketch.entries[-1], pack])


@pytest.mark.parametrize(
    ("old", "new", "is_kept"),
    [
        (SCRIPT, KEY, False),
        (KEY, SCRIPT, False),
        (SCRIPT, {**SCRIPT, "evaluator": "command@2"}, True),
    ],
)
def test_only_scripts_keep_their_semantics_under_another_evaluator(sketch, old, new, is_kept):
    sketch.draft("old", plan=old)
    sketch.draft("new", plan=new)
    assert bool(kept_semantics(sketch.cohort("new"), sketch.cohort("old"))) == is_kept


def test_a_row_for_an_open_arm_is_taken_from_a_kept_pack_that_came_too_late(sketch):
    sketch.frozen(packed=True)
    sketch.about("arm", arm="B")
    sketch.verdict()
    assert keep_pack(sketch, [["q1", "B", 1, 1, RIGHT]]) == []
    assert sketch.track(arm="B").tally.outcomes == 1


def test_a_malformed_row_does_not_inherit_the_refusal_of_the_one_before(sketch):
    sketch.frozen(packed=True)
    sketch.verdict()
    found = keep_pack(sketch, [["q1", "A", 1, 1, RIGHT], ["q2", "A", 1, 0, RIGHT]])
    assert found == [("pack", "closed"), ("pack", "malformed")]


def test_a_plans_digest_leaves_out_the_cohort_that_it_names():
    assert table_plan_digest({**KEY, "cohort": "quiz"}) == table_plan_digest(KEY)


def test_a_list_names_no_cohort_even_if_one_is_spelt_like_it(sketch):
    sketch.frozen("[1]")
    with refused("malformed", "burn entry"):
        sketch.add("burn", cohort=[1], freeze=NOTHING, cause="evaluator-defect", reason="x")


def test_an_evaluator_that_extracts_nothing_leaves_nothing_unextracted(sketch):
    sketch.frozen()
    sketch.outcome(candidate={"other": "yes"}, score=0.0)
    assert sketch.track().tally.unextracted_by_arm == {}


def test_a_late_amendment_with_the_same_key_is_not_held_to_its_answers(sketch):
    sketch.frozen()
    sketch.outcome()
    amend(sketch, title="New", answers=sketch.put([{"candidate": {"answer": "no"}}]))
    assert [each.governs for each in sketch.cohort().amendments.read()] == [False]


def test_a_key_that_scores_nothing_cannot_misjudge_an_example(sketch):
    sketch.draft()
    sketch.calibrate(examples=[example()])
    sketch.freeze()
    measured = {"plan": {"evaluator": "measured@1"}, "values": {"said": "text"}}
    sketch.draft("next", **measured, key=sketch.put("yes", "yes"))
    sketch.supersede("quiz", "next")
    sketch.freeze("next")
    amend(sketch, "next", key=(key := sketch.put("no", "no")))
    assert sketch.cohort("next").definition.key == key


def test_an_amendment_of_the_protocol_alone_skips_the_check_of_its_terms(sketch, monkeypatch):
    sketch.frozen()
    checked = []
    monkeypatch.setattr(amendment, "require_distinct_labels", checked.append)
    amend(sketch, protocol={"path": "plan.md", "object": sketch.put(b"a plan")})
    assert checked == []
    amend(sketch, title="New")
    assert len(checked) == 1


def frozen_contest(sketch, **changes):
    sketch.draft(hide=["key.csv"], contest={"final": "last"}, **changes)
    sketch.freeze(uncalibrated="a test", box_key="09" + "00" * 31)


def test_a_contests_frozen_arms_take_outcomes(sketch):
    frozen_contest(sketch)
    sketch.outcome(score=None)
    assert sketch.track().tally.outcomes == 1


def test_an_unknown_arm_is_told_how_to_join(sketch):
    frozen_contest(sketch, arms=[])
    with refused("unknown-slot", "no arm 'A', and froze none. `submit` enters the contest"):
        sketch.outcome(score=None)
    sketch.frozen("open", ids=["q3"])
    with refused("unknown-slot", "its arms are A. `append arm` adds a later one"):
        sketch.outcome("open", "q3", arm="B")


def test_a_kept_verdict_is_held_against_the_recorded_one_and_not_a_later_reckoning(sketch):
    rule = {"pass_if": 'accuracy("new") > 0.9'}
    sketch.frozen(criterion={"voids": True, "later_arms": rule})
    sketch.about("arm", arm="B")
    sketch.outcome(arm="B")
    sketch.outcome(arm="B", item="q2", candidate={"answer": "no"}, score=0.0)
    body = sketch.about("verdict", arm="B", verdict="FAIL", values={}).body
    sketch.add("disclosure", cohort="quiz", item="q2", text="a wrong key", void=True)
    theirs = sketch.sign("verdict", **body | {"values": {"share": 0.5}})
    assert sketch.keep([sketch.entries[-1], theirs]) == []
