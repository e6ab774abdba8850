import pytest

from idkmesh_ledger.core.model.branches import forks
from idkmesh_ledger.core.rules import fork as fork_rule
from idkmesh_ledger.ledger.format.entry import sign_entry
from support.sketch import NOTHING, REPORTED, SCRIPT, example, refused

WRONG = {"candidate": {"answer": "no"}, "score": 0.0}


@pytest.fixture
def other(sketch):
    sketch.frozen()
    return sketch.branch()


def remark(side):
    return side.add("disclosure", cohort="quiz", text="x")


def source(side, **more):
    return side.put({"name": "a.csv", "format": "table", **more})


@pytest.mark.parametrize("flaw", [{"prev": bytes(32)}, {"seq": 99}])
def test_a_kept_entry_has_its_place(sketch, other, flaw):
    shared, entry = sketch.entries[-1], remark(other)
    place = {"prev": entry.prev, "seq": entry.seq, "time": entry.time} | flaw
    moved = sign_entry(other.signers["author"], entry.kind, entry.body, [], **place)
    with refused("broken-link", "out of place"):
        sketch.keep([shared, moved])


def test_what_is_kept_twice_counts_once(sketch, other):
    other.outcome()
    sketch.keep(other)
    remark(other)
    assert sketch.keep(other) == []
    assert [fork["kept"] for fork in forks(sketch.chain).read()] == [1, 1]


def test_a_branch_that_grows_from_a_kept_entry_left_where_that_one_did(sketch, other):
    left_at, first = sketch.chain.size, remark(other)
    sketch.keep(other)
    sketch.keep([first, other.run()])
    assert sketch.track().tally.first == left_at


def test_nested_branches_are_listed_once_and_only_so_deep(sketch, other, monkeypatch):
    third = other.branch()
    remarks = [remark(side) for side in (third, other)]
    other.keep(third)
    third.keep(other)
    sketch.take(remarks[1])
    monkeypatch.setattr(fork_rule, "_MAX_NESTING", 1)
    with refused("broken-link"):
        sketch.keep(third)
    monkeypatch.setattr(fork_rule, "_MAX_NESTING", 2)
    sketch.keep(third)
    kept = fork_rule.kept_entries(sketch.chain, sketch.entries[-1].body["entries"])
    assert list(kept) == [remarks[0], third.entries[-1], other.entries[-1]]


def test_a_branchs_objects_may_be_redacted_and_its_entries_may_not(sketch, other):
    third, log, source = other.branch(), sketch.put(b"a log"), sketch.chain.holdings.source
    remark(third)
    other.keep(third)
    sketch.keep(other, holdings=[log])
    sketch.redact(log)
    with refused("bad-redaction", "is frozen"):
        sketch.redact(other.entries[-1].body["entries"])
    assert sketch.chain.holdings.source is source


def test_a_second_genesis_is_a_conflict_and_an_anchor_is_nothing(sketch, other):
    genesis = other.sign("genesis", **{**sketch.entries[0].body, "origin": "example.org/other"})
    anchor = other.sign("anchor", size=1, checkpoint=other.put(b"of another tree"))
    shared = other.entries[-1]
    assert sketch.keep([shared, genesis]) == [("genesis", "malformed")]
    assert (sketch.keep([shared, anchor]), sketch.chain.origin) == ([], "example.org/sketch")


def test_a_refused_entry_keeps_the_objects_that_it_was_refused_by(sketch, other):
    sketch.outcome()
    other.draft("next", ["q3"])
    seen = other.put(["q9"])
    digest = other.cohort("next").definition.digest
    freeze = other.sign("freeze", cohort="next", definition=digest, seen=seen, uncalibrated="x")
    assert sketch.keep([*other.entries[-3:], freeze], [seen]) == [("freeze", "unknown-slot")]
    with refused("bad-redaction", "is frozen"):
        sketch.redact(seen)


@pytest.mark.parametrize(
    ("kind", "first", "first_run"),
    [("outcome", True, False), ("run", True, True), ("reveal", False, True)],
)
def test_what_a_branch_did_counts_from_the_split(sketch, kind, first, first_run):
    sketch.frozen(hide=["notes.txt"], texts={"notes.txt": "x"})
    other, left_at = sketch.branch(), sketch.chain.size
    remark(sketch)
    getattr(other, kind)()
    sketch.keep(other)
    tally = sketch.track().tally
    assert (tally.first == left_at, tally.first_run == left_at) == (first, first_run)


def test_a_later_split_does_not_hide_an_earlier_one(sketch, other):
    left_at = sketch.chain.size
    remark(sketch)
    for side in (other, sketch.branch()):
        side.run()
        sketch.keep(side)
    tally, forked_at = sketch.track().tally, sketch.track().state.forked_at
    assert (tally.first, tally.first_run, forked_at) == (left_at,) * 3


@pytest.mark.parametrize("is_since_the_split", [False, True])
def test_a_reveal_on_a_branch_contests_only_outcomes_here_since_the_split(
    sketch, is_since_the_split
):
    sketch.frozen(hide=["key.csv"], retries=1)
    sketch.outcome(error="timeout")
    other = sketch.branch()
    if is_since_the_split:
        sketch.outcome(item="q2", score=None)
    other.outcome(attempt=2, score=None)
    other.reveal()
    assert sketch.keep(other) == [("reveal", "closed")] * is_since_the_split


def freeze_on_a_branch(sketch, ids):
    other = sketch.branch()
    other.frozen(ids=ids)
    other.run()
    return other


def test_items_that_a_refused_cohort_ran_are_not_fresh_from_the_earliest_split(sketch):
    sketch.draft("beside", ["r1", "r2"])
    early = freeze_on_a_branch(sketch, ["r1"])
    sketch.freeze("beside", uncalibrated="x")  # the first entry that `early` never saw
    late = freeze_on_a_branch(sketch, ["r1"])
    sketch.frozen("apart", ["s1"])
    sketch.frozen()
    for other in (early, late):
        assert ("cohort", "already-frozen") in sketch.keep(other)
    statuses = [sketch.claim(id).exposure.status for id in ("beside", "apart")]
    assert (statuses, sketch.claim().order) == (["unknown", "fresh"], "retrospective")
    assert sketch.claim().conflicts == 6


@pytest.mark.parametrize(("title", "status"), [("", "fresh"), ("replaced", "unknown")])
def test_a_branch_that_froze_a_draft_since_replaced_may_have_run_any_items(sketch, title, status):
    sketch.draft()
    sketch.draft("apart", ["s1"])
    sketch.draft("beside", ["q1"])
    other = sketch.branch()
    other.freeze(uncalibrated="x")
    other.run()
    sketch.freeze("beside", uncalibrated="x")  # the first entry that the branch never saw
    sketch.frozen(title=title)
    sketch.freeze("apart", uncalibrated="x")
    sketch.keep(other)
    assert [sketch.claim(id).exposure.status for id in ("beside", "apart")] == ["exposed", status]


def test_a_cohort_that_could_not_be_taken_still_spends_its_items(sketch):
    sketch.add("key", key=sketch.key("ann"), roles=["author", "runner"])
    other, body = sketch.branch(), sketch.branch().draft().body
    other.draft("model", ["s1"])
    other.add("cohort", by="ann", **body)
    other.freeze(uncalibrated="x")
    other.outcome(source=source(other))
    sketch.add("key", key=sketch.key("ann"), roles=[])
    sketch.frozen("beside")
    assert [code for _, code in sketch.keep(other)] == ["unauthorized", *["not-frozen"] * 2]
    assert sketch.claim("beside").exposure.status == "unknown"
    with refused("bad-redaction", "is frozen"):
        sketch.redact(body["files"])


@pytest.mark.parametrize(
    ("more", "order"), [({}, "chain-order"), ({"started": 0}, "retrospective")]
)
def test_the_date_of_a_refused_outcome_counts(sketch, other, more, order):
    sketch.outcome()
    other.outcome(**WRONG, source=source(other, **more))
    assert sketch.keep(other) == [("outcome", "duplicate-outcome")]
    assert sketch.claim().order == order


@pytest.mark.parametrize(("answer", "conflicts"), [("yes", 0), ("no", 1)])
def test_one_misjudged_example_in_a_refused_calibration_contests(sketch, other, answer, conflicts):
    sketch.calibrate(examples=[example("q2")])
    second = example("q1", answer, score=float(answer == "yes"))
    other.calibrate(examples=[example("q1", "maybe", "reject", 0.0), second])
    assert sketch.keep(other) == [("calibration", "uncalibrated")]
    assert sketch.claim().conflicts == conflicts


def test_a_red_calibration_that_is_taken_contests_nothing(sketch, other):
    other.calibrate(examples=[example("q1", "no", score=0.0)])
    assert (sketch.keep(other), sketch.claim().conflicts) == ([], 0)


def test_the_same_burn_redaction_and_retirement_on_both_sides_are_no_conflict(sketch):
    log = sketch.put(b"a log")
    sketch.add("key", key=sketch.key("ann"), roles=["runner"])
    sketch.frozen()
    sketch.outcome(source=source(sketch, file=log))
    other = sketch.branch()
    for side in (sketch, other):
        side.burn()
        side.redact(log)
        side.add("key", key=side.key("ann"), roles=[])
    assert sketch.keep(other) == []


@pytest.mark.parametrize(
    ("kind", "by", "body", "code"),
    [
        ("redaction", "author", lambda s: {"object": NOTHING, "reason": "x"}, "bad-redaction"),
        ("key", "author", lambda s: {"key": s.key("gone"), "roles": ["runner"]}, "bad-key"),
        ("key", "author", lambda s: {"key": s.key("new"), "roles": []}, "bad-key"),
        ("key", "gone", lambda s: {"key": s.key("gone"), "roles": []}, "unauthorized"),
        ("redaction", "gone", lambda s: {"object": s.put(b"log"), "reason": "x"}, "unauthorized"),
    ],
)
def test_another_redaction_or_key_entry_is_a_conflict(sketch, other, kind, by, body, code):
    sketch.outcome(source=source(sketch, file=sketch.put(b"log")))
    sketch.redact(sketch.put(b"log"))
    for roles in (["runner"], []):
        sketch.add("key", key=sketch.key("gone"), roles=roles)
    entry = other.sign(kind, by=by, **body(other))
    assert sketch.keep([other.entries[-1], entry]) == [(kind, code)]


def test_a_run_after_the_verdict_here_is_a_conflict(sketch, other):
    sketch.verdict()
    other.run()
    assert sketch.keep(other) == [("run", "closed")]


def test_a_freeze_on_other_terms_is_a_conflict(sketch):
    sketch.draft()
    other = sketch.branch()
    sketch.freeze(uncalibrated="x")
    other.freeze(uncalibrated="x", retrospective=True)
    assert sketch.keep(other) == [("freeze", "already-frozen")]


@pytest.mark.parametrize("changes", [{"verdict": "PASS"}, {"values": {"n": 1.0}}])
def test_another_verdict_or_value_is_a_conflict(sketch, other, changes):
    verdict = other.sign("verdict", **sketch.verdict().body | changes)
    assert sketch.keep([other.entries[-1], verdict]) == [("verdict", "closed")]


@pytest.mark.parametrize(
    ("plan", "changes", "is_conflict"),
    [
        (REPORTED, {}, False),
        (REPORTED, {"candidate": {"answer": "no"}}, True),
        (SCRIPT, {"score": 0.0}, True),
    ],
)
def test_an_outcome_repeats_any_try_with_its_answer_and_score(sketch, plan, changes, is_conflict):
    sketch.frozen(plan=plan, retries=1)
    other = sketch.branch()
    sketch.outcome(error="timeout")
    sketch.outcome(attempt=2)
    other.outcome(**changes)
    assert bool(sketch.keep(other)) == is_conflict


def test_only_a_fork_entry_keeps_a_branch(sketch, other):
    third = other.branch()
    remark(third)
    other.keep(third)
    shared, fork = other.entries[-2:]
    lookalike = sketch.sign("burn", **fork.body)
    assert sketch.keep([shared, lookalike]) == [("burn", "malformed")]
    assert sketch.claim().disclosures == []


def test_an_upgrade_that_a_branch_kept_lifts_that_branch(sketch, other):
    third = other.branch()
    third.add("upgrade", rules=2)
    other.keep(third)
    other.draft("next", ["r1"])
    other.freeze("next", retrospective=True, uncalibrated="x")
    sketch.keep(other)
    assert sketch.claim("next").rules == 2


def test_a_draft_that_came_from_a_branch_and_was_replaced_may_have_had_any_items(sketch):
    other = sketch.branch()
    other.draft()
    sketch.keep(other)
    sketch.frozen(ids=["r1"])
    sketch.frozen("apart", ["s1"])
    other.freeze(uncalibrated="x")
    other.run()
    sketch.keep(other)
    assert sketch.claim("apart").exposure.status == "unknown"


def test_a_freeze_by_a_revoked_key_spends_the_drafts_items_and_no_others(sketch):
    sketch.add("key", key=sketch.key("ann"), roles=["author"])
    sketch.draft()
    other, file = sketch.branch(), source(sketch, started=0)
    other.freeze(by="ann", uncalibrated="x")
    other.outcome(source=file)
    sketch.add("key", key=sketch.key("ann"), roles=[])
    sketch.draft(title="replaced")
    sketch.frozen("beside", ["q1"])
    sketch.frozen("apart", ["s1"])
    sketch.keep(other, holdings=[file])
    assert [sketch.claim(id).exposure.status for id in ("beside", "apart")] == ["unknown", "fresh"]
    sketch.redact(file)  # no rule read it


def test_a_malformed_outcome_or_freeze_on_a_branch_is_only_a_conflict(sketch, other):
    shared, author = other.entries[-1], other.signers["author"]
    outcome = sketch.sign("outcome", **other.outcome().body, patch=other.put(b"x"))
    body = {"cohort": "absent", "definition": NOTHING}
    freeze = sign_entry(author, "freeze", body, [bytes(32)], outcome.digest, outcome.seq + 1, 0)
    assert sketch.keep([shared, outcome, freeze]) == [
        ("outcome", "malformed"),
        ("freeze", "malformed"),
    ]
