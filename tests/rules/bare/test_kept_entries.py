"""Which refused entries of another branch are conflicts, and which track each contests."""

import pytest

from idkmesh_ledger.core.rules.submission import signed_message
from support.packs import chunk_of
from support.sketch import NOTHING, SCRIPT, Sketch, refused

RIGHT = {"candidate": {"answer": "yes"}, "score": 1.0}
WRONG = {"candidate": {"answer": "no"}, "score": 0.0}


@pytest.fixture
def sketch():
    return Sketch(rules=3)


def of_quiz(sketch):
    return {"cohort": "quiz", "freeze": sketch.cohort().freeze.id}


def keep_one(sketch, kind, **body):
    """A branch of one entry, which no rule has seen. It splits off at the `fork` entry's seq."""
    return sketch.keep([sketch.entries[-1], sketch.sign(kind, **body)])


def pack_of(sketch, rows):
    return {"chunks": sketch.put([sketch.put(chunk_of(rows))]), "count": len(rows)}


def submission(sketch, about):
    answers = [{"item": item, "repeat": 1, **RIGHT} for item in ("q1", "q2")]
    body = {**about, "arm": "B", "answers": sketch.put(answers), "key": sketch.key("outsider")}
    signature = sketch.signers["outsider"].sign(signed_message(sketch.chain.id, body))
    return {**body, "signature": signature.hex()}


def dates(track):
    return track.state.forked_at, track.tally.first, track.tally.first_run


BODIES = {
    "arm": lambda sketch: {"arm": "B"},
    "withdrawal": lambda sketch: {"arm": "B", "reason": "x"},
    "burn": lambda sketch: {"cause": "evaluator-defect", "reason": "x"},
    "run": lambda sketch: {"command": []},
    "outcome": lambda sketch: {"item": "q1", "arm": "A", "repeat": 1, "try": 1, **RIGHT},
    "pack": lambda sketch: pack_of(sketch, [[q, "A", 1, 1, RIGHT] for q in ("q1", "q2")]),
    "verdict": lambda sketch: {"verdict": "PASS", "values": {}},
    "reveal": lambda sketch: {
        "salt": "00" * 32,
        "opening": sketch.put({"files": {}}),
        "examples": sketch.put([]),
    },
}


@pytest.mark.parametrize("kind", BODIES)
def test_an_entry_for_a_cohort_that_this_chain_lacks_is_a_conflict(sketch, kind):
    body = {"cohort": "absent", "freeze": NOTHING, **BODIES[kind](sketch)}
    assert keep_one(sketch, kind, **body) == [(kind, "not-frozen")]


@pytest.mark.parametrize("kind", ["burn", "run", "outcome", "verdict", "reveal"])
def test_an_entry_under_another_freeze_contests_the_frozen_arms(sketch, kind):
    sketch.frozen()
    found = keep_one(sketch, kind, cohort="quiz", freeze=NOTHING, **BODIES[kind](sketch))
    assert ([each for each, _ in found], sketch.track().conflicts) == ([kind], 1)


def test_a_freeze_that_names_a_round_for_an_unknown_cohort_is_a_conflict(sketch):
    found = keep_one(sketch, "freeze", cohort="absent", definition=NOTHING, round=7)
    assert [kind for kind, _ in found] == ["freeze"]


def test_a_refused_disclosure_contests_its_track_and_one_that_is_taken_does_not(sketch):
    sketch.frozen()
    assert keep_one(sketch, "disclosure", cohort="quiz", text="x", item="q1") == []
    found = keep_one(sketch, "disclosure", cohort="quiz", text="x", item="q9")
    assert (found, sketch.track().conflicts) == ([("disclosure", "unknown-slot")], 1)


def test_a_new_key_and_a_first_redaction_are_no_conflict(sketch):
    log = sketch.put(b"a log")
    sketch.frozen()
    sketch.outcome(source=sketch.put({"name": "a.csv", "format": "table", "file": log}))
    assert keep_one(sketch, "key", key=sketch.key("ann"), roles=["runner"]) == []
    assert keep_one(sketch, "redaction", object=log, reason="x") == []


@pytest.mark.parametrize(("title", "conflicts"), [("", 0), ("another", 1)])
def test_only_the_very_definition_that_is_frozen_here_contests_nothing(sketch, title, conflicts):
    sketch.frozen()
    found = keep_one(sketch, "cohort", **sketch.cohort().definition.body | {"title": title})
    assert found == [("cohort", "already-frozen")] * conflicts
    assert sketch.track().conflicts == conflicts


@pytest.mark.parametrize(("by", "code"), [("author", None), ("stranger", "unauthorized")])
@pytest.mark.parametrize("kind", ["cohort", "freeze", "arm"])
def test_the_same_words_are_a_repeat_only_from_an_author(sketch, kind, by, code):
    sketch.key("stranger")
    sketch.frozen()
    sketch.about("arm", arm="B")
    (ours,) = (entry for entry in sketch.entries if entry.kind == kind)
    assert keep_one(sketch, kind, by=by, **ours.body) == ([(kind, code)] if code else [])


def test_an_arm_of_the_same_name_in_other_words_contests_that_arm_alone(sketch):
    sketch.frozen()
    sketch.about("arm", arm="B", model="small")
    found = keep_one(sketch, "arm", **of_quiz(sketch), arm="B", model="large")
    assert found == [("arm", "duplicate-arm")]
    assert (sketch.track().conflicts, sketch.track(arm="B").conflicts) == (0, 1)


def test_a_refused_arm_gets_a_track_for_its_outcomes_to_contest(sketch):
    sketch.frozen()
    other = sketch.branch()
    other.about("arm", arm="B")
    other.outcome(arm="B")
    sketch.burn()
    assert sketch.keep(other) == [("arm", "closed"), ("outcome", "closed")]
    assert (sketch.track().conflicts, sketch.track(arm="B").conflicts) == (0, 2)


@pytest.mark.parametrize("flaw", ["draft", "another freeze", "stranger"])
def test_an_arm_that_could_never_have_joined_gets_no_track(sketch, flaw):
    sketch.key("stranger")
    first = sketch.draft() if flaw == "draft" else sketch.frozen()
    body = {"freeze": first.id, "by": "stranger"} if flaw == "stranger" else {"freeze": NOTHING}
    found = keep_one(sketch, "arm", cohort="quiz", arm="B", **body)
    assert ([kind for kind, _ in found], sketch.cohort().later_arms.read()) == (["arm"], {})


@pytest.mark.parametrize(
    ("here", "conflicts"), [("nothing", []), ("withdrawal", []), ("outcome", ["closed"])]
)
def test_a_withdrawal_conflicts_with_outcomes_and_contests_nothing(sketch, here, conflicts):
    sketch.frozen()
    sketch.about("arm", arm="B")
    if here != "nothing":
        sketch.about(here, **BODIES[here](sketch) | {"arm": "B"})
    found = keep_one(sketch, "withdrawal", **of_quiz(sketch), arm="B", reason="y")
    assert [code for _, code in found] == conflicts
    track = sketch.track(arm="B")
    assert (track.stage, track.conflicts) == ("frozen" if conflicts else "withdrawn", 0)


def test_a_submission_counts_as_a_run_at_the_split(sketch):
    sketch.frozen()
    other, split = sketch.branch(), sketch.chain.size
    sketch.add("disclosure", cohort="quiz", text="meanwhile")
    other.add("submission", **submission(sketch, of_quiz(sketch)))
    assert sketch.keep(other) == []
    assert dates(sketch.track(arm="B")) == (split,) * 3


def test_a_pack_that_cannot_be_read_counts_as_a_run_that_contests(sketch):
    sketch.frozen(packed=True)
    split = sketch.chain.size
    found = keep_one(sketch, "pack", **of_quiz(sketch), chunks=sketch.put([]), count=1)
    assert found == [("pack", "malformed")]
    assert (dates(sketch.track()), sketch.track().conflicts) == ((split,) * 3, 1)


def test_each_row_of_a_refused_pack_is_judged_by_itself(sketch):
    sketch.frozen(ids=["q1", "q2", "q3", "q4"], packed=True)
    for item in ("q1", "q2", "q3"):
        sketch.outcome(item=item)
    said = {"q1": RIGHT, "q2": WRONG, "q3": WRONG, "q4": RIGHT}
    pack = pack_of(sketch, [[item, "A", 1, 1, each] for item, each in said.items()])
    assert keep_one(sketch, "pack", **of_quiz(sketch), **pack) == [("pack", "duplicate-outcome")]
    assert (sketch.track().conflicts, sketch.track().missing) == (2, 0)


def test_a_row_does_not_inherit_a_wrong_score_from_the_one_before(sketch):
    sketch.frozen(packed=True)
    sketch.outcome(item="q2")
    pack = pack_of(sketch, [["q1", "A", 1, 1, {**WRONG, "score": 1.0}], ["q2", "A", 1, 1, RIGHT]])
    assert keep_one(sketch, "pack", **of_quiz(sketch), **pack) == [("pack", "wrong-score")]
    assert sketch.track().conflicts == 1


def test_the_rows_of_a_pack_that_is_taken_count_once(sketch):
    sketch.frozen(packed=True, retries=1)
    pack = pack_of(sketch, [["q1", "A", 1, 1, {"error": "timeout"}], ["q1", "A", 1, 2, RIGHT]])
    assert keep_one(sketch, "pack", **of_quiz(sketch), **pack) == []
    assert sketch.track().tally.outcomes == 2


def test_the_same_outcome_from_a_stranger_is_no_repeat(sketch):
    sketch.key("stranger")
    sketch.frozen()
    found = keep_one(sketch, "outcome", by="stranger", **sketch.outcome().body)
    assert found == [("outcome", "unauthorized")]


def test_a_run_whose_answers_are_ours_is_not_silent(sketch):
    sketch.frozen()
    other = sketch.branch()
    sketch.outcome()
    run = other.run().id
    other.outcome(run=run)
    other.about("run", ends=run, status="succeeded")
    assert sketch.keep(other) == []
    assert not sketch.track().has_silent_run


@pytest.mark.parametrize(("in_run", "order"), [(True, "chain-order"), (False, "retrospective")])
def test_a_refused_outcomes_clock_may_lag_only_within_a_run(sketch, in_run, order):
    frozen_at = sketch.frozen().time
    other = sketch.branch()
    sketch.outcome()
    source = sketch.put({"name": "a.csv", "format": "table", "started": frozen_at - 1})
    other.outcome(**WRONG, source=source, run=other.run().id if in_run else None)
    assert sketch.keep(other) == [("outcome", "duplicate-outcome")]
    assert sketch.track().order == order


@pytest.mark.parametrize("is_concluded", [False, True])
@pytest.mark.parametrize(("label", "conflicts"), [("PASS", 0), ("FAIL", 1)])
def test_a_verdict_contests_by_its_label_and_not_by_its_numbers(
    sketch, is_concluded, label, conflicts
):
    sketch.frozen(criterion={"let": {"share": 'accuracy("A")'}, "pass_if": "share > 0.4"})
    sketch.outcome()
    sketch.outcome(item="q2")
    if is_concluded:
        sketch.verdict()
    found = keep_one(sketch, "verdict", **of_quiz(sketch), verdict=label, values={"share": 0.5})
    assert (len(found), sketch.track().conflicts) == (conflicts, conflicts)


@pytest.mark.parametrize(("by", "codes"), [("author", []), ("stranger", ["unauthorized"])])
def test_under_rules_1_an_authors_exact_repeat_of_the_verdict_is_no_conflict(by, codes):
    (sketch := Sketch(rules=1)).frozen()
    sketch.key("stranger")
    found = keep_one(sketch, "verdict", by=by, **sketch.verdict().body)
    assert [code for _, code in found] == codes


def test_a_verdict_contests_a_cohort_that_was_burned_here_without_one():
    (sketch := Sketch(rules=1)).frozen()
    other = sketch.branch()
    other.verdict()
    sketch.burn()
    assert sketch.keep(other) == [("verdict", "closed")]


def test_a_reveal_contests_the_later_arms_that_answered_since_the_split(sketch):
    sketch.frozen(hide=["key.csv"])
    for arm in "BC":
        sketch.about("arm", arm=arm)
    sketch.outcome(arm="B", score=None)
    other, split = sketch.branch(), sketch.chain.size
    other.reveal()
    sketch.outcome(arm="C", score=None)
    assert sketch.keep(other) == []
    assert [sketch.track(arm=arm).conflicts for arm in (None, "B", "C")] == [0, 0, 1]
    assert sketch.track().state.forked_at == split
    with refused("closed", "is revealed"):
        sketch.outcome()


@pytest.mark.parametrize(("value", "conflicts"), [(1, 0), (2, 1)])
def test_other_values_from_a_script_are_no_repeat(sketch, value, conflicts):
    plan = {**SCRIPT, "evaluator": "command@2", "fields": ["answer"]}
    sketch.frozen(plan=plan, values={"x": "number"})
    other = sketch.branch()
    sketch.outcome(values={"x": 1})
    other.outcome(values={"x": value})
    assert sketch.keep(other) == [("outcome", "duplicate-outcome")] * conflicts


def test_a_verdict_on_an_analysis_is_held_against_the_one_that_was_recorded(sketch):
    analysis = {"command": ["python", "a.py"], "gives": ["x"], "tolerance": 0.0, "timeout": 60}
    sketch.frozen(analysis=analysis, criterion={"pass_if": "x > 0"})
    sketch.outcome()
    sketch.outcome(item="q2")
    sketch.about("verdict", verdict="PASS", values={"x": 1.0})
    assert keep_one(sketch, "verdict", **of_quiz(sketch), verdict="PASS", values={"x": 2.0}) == []
