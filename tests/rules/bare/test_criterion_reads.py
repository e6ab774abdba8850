"""What a cohort's criterion may name, what it then reads, and when it can give a verdict."""

import pytest

from idkmesh_ledger.core.criteria.results import MISSING
from idkmesh_ledger.core.model.answers import answer_fingerprint
from idkmesh_ledger.core.model.slots import EMPTY
from idkmesh_ledger.core.verdicts import last_tries
from idkmesh_ledger.core.verdicts.columns import OutcomeColumns, TrackArm
from idkmesh_ledger.core.verdicts.compiling import later_criterion_of
from idkmesh_ledger.core.verdicts.deciding import decision_of, is_outdated, reads_sealed
from idkmesh_ledger.core.verdicts.ranking import Ranker, Spread
from idkmesh_ledger.core.verdicts.scenarios import ALL_RIGHT, ALL_WRONG, Doubt, Scenario, every_slot
from idkmesh_ledger.ledger.format.findings import RefusedError
from support.sketch import REPORTED, Sketch, refused
from support.sketch_claims import FOUR, TWO_ARMS, amend, answer, conclude, disclose, frozen, join

MEASURED = {"evaluator": "measured@1"}
NO_KEY = {"id_field": "id", "items": [{"path": "items.csv", "group": ""}]}
SEALED_NOTES = {"hide": ["notes.txt"], "texts": {"notes.txt": "x"}}
ANALYSIS = {"command": ["python", "a.py"], "gives": ["x"], "tolerance": 0.0, "timeout": 60}
READS_KEY = {"pass_if": 'count(key == "yes") > 0'}
READS_COLUMN = {"pass_if": 'count(item.kind == "sum") > 0'}
CLUSTERED = {"pass_if": "low(mean(A.score)) > 0", "resample": {"cluster": "kind"}}
READS_SCORES = {"pass_if": "mean(A.score) > 0"}


@pytest.fixture
def sketch():
    return Sketch(rules=3)


def items_with(sketch, column):
    return sketch.put(4, *([id, "", {column: "sum"}] for id in FOUR))


# What it may name.


@pytest.mark.parametrize("criterion", [READS_COLUMN, CLUSTERED])
def test_a_column_must_be_one_of_the_items(sketch, criterion):
    with refused("malformed", "kind"):
        sketch.draft(ids=FOUR, items=items_with(sketch, "topic"), criterion=criterion)
    sketch.draft(ids=FOUR, items=items_with(sketch, "kind"), criterion=criterion)


@pytest.mark.parametrize("version", [1, 2])
def test_a_refusal_offers_a_column_only_to_a_criterion_that_can_read_one(version):
    sketch, criterion = Sketch(rules=version), {"version": version, "pass_if": "kind > 0"}
    with pytest.raises(RefusedError) as caught:
        sketch.draft(ids=FOUR, items=items_with(sketch, "kind"), criterion=criterion)
    assert ("item.kind" in str(caught.value)) == (version == 2)


def test_only_a_key_of_numbers_is_read_as_a_number(sketch):
    criterion = {"pass_if": "mean(key) > 0"}
    with refused("malformed", "key"):
        sketch.draft(answer="yes", criterion=criterion)
    sketch.draft(answer="7", criterion=criterion)


def test_a_criterion_may_read_a_sealed_key_but_not_an_absent_one(sketch):
    with refused("malformed", "and no key"):
        sketch.draft(plan=REPORTED, inputs=NO_KEY, criterion=READS_KEY)
    sketch.draft(hide=["key.csv"], criterion=READS_KEY)


def test_a_value_does_not_share_its_name_with_a_metric(sketch):
    with refused("malformed", "already names a metric"):
        sketch.draft(metrics=["size"], values={"size": "number"})
    sketch.draft(metrics=["size"], values={"length": "number"})


def test_a_cohort_with_no_scores_needs_values(sketch):
    with refused("malformed", "needs [values]"):
        sketch.draft(plan=MEASURED, inputs=NO_KEY)
    sketch.draft(plan=MEASURED, inputs=NO_KEY, values={"size": "number"})


def test_an_arm_may_be_named_new_unless_later_arms_are_judged(sketch):
    with refused("malformed", "Rename your arm"):
        sketch.draft(arms=[{"name": "new"}], criterion={"later_arms": {"pass_if": "n() > 0"}})
    sketch.draft(arms=[{"name": "new"}])


def test_a_cohort_with_no_rule_for_later_arms_takes_no_baseline():
    sketch = frozen(criterion={"version": 3, **READS_SCORES})
    assert later_criterion_of(sketch.cohort()) is None
    with refused("bad-baseline", "takes no baseline"):
        sketch.about("arm", arm="B", baseline="A")


# When it can give a verdict.


@pytest.mark.parametrize(
    ("criterion", "needs"),
    [
        (READS_KEY, "key.csv"),
        (READS_COLUMN, "items.csv"),
        (CLUSTERED, "items.csv"),
        (READS_SCORES, ""),
    ],
)
@pytest.mark.parametrize("sealed", ["key.csv", "items.csv"])
def test_a_verdict_waits_only_for_the_sealed_file_that_it_reads(sketch, criterion, needs, sealed):
    open_items = {} if sealed == "items.csv" else {"items": items_with(sketch, "kind")}
    sketch.frozen(ids=FOUR, hide=[sealed], criterion=criterion, **open_items)
    assert reads_sealed(sketch.track()) == (sealed == needs)
    if sealed == needs:
        with refused("still-sealed", "reads what is sealed"):
            sketch.verdict()
    else:
        sketch.verdict()


def test_a_writer_that_catches_up_checks_a_verdict_that_resamples_nothing():
    answer(sketch := frozen(criterion={"pass_if": 'accuracy("A") > 0.5'}), A="1000")
    sketch.chain.is_catching_up = True
    with refused("wrong-verdict"):
        sketch.about("verdict", verdict="PASS", values={})
    sketch.about("verdict", verdict="FAIL", values={})


def test_other_numbers_of_an_analysis_give_another_decision():
    answer(sketch := frozen(analysis=ANALYSIS, criterion={"pass_if": "x > 0"}), A="1111")
    verdicts = [decision_of(sketch.track(), {"x": x}).verdict for x in (1.0, -1.0)]
    assert verdicts == ["PASS", "FAIL"]


def test_a_reveal_outdates_a_later_arm_s_verdict_and_a_mere_disclosure_does_not():
    answer(sketch := frozen(**SEALED_NOTES), A="1111")
    join(sketch, C="1111")
    conclude(sketch)
    conclude(sketch, arm="C")
    disclose(sketch, "q1")
    assert not is_outdated(sketch.track(arm="C"))
    sketch.reveal()
    assert (is_outdated(sketch.track(arm="C")), is_outdated(sketch.track())) == (True, False)


def test_a_void_outdates_a_verdict_that_the_same_fork_brought():
    join(sketch := frozen(criterion={"voids": True}), C="1110")
    conclude(branch := sketch.branch(), arm="C")
    disclose(branch, "q4", void=True)
    assert sketch.keep(branch) == []
    assert is_outdated(sketch.track(arm="C"))


# What it reads.


def test_an_analysis_s_numbers_hold_only_for_the_outcomes_and_the_key_that_it_saw():
    (sketch := frozen(analysis=ANALYSIS)).run()
    amend(sketch, key=sketch.put("yes", "yes", "yes", "no"))
    (late,) = sketch.cohort().amendments.read()
    track, analysed = sketch.track(), Scenario(numbers={"x": 1.0})
    doubted = analysed._replace(doubts={"A": Doubt(every_slot)})
    assert OutcomeColumns.of_track(track, analysed).given() == {"x": 1.0}
    assert OutcomeColumns.of_track(track, doubted).given() is None
    assert OutcomeColumns.of_track(track.under(late.terms), analysed).given() is None


def test_only_the_drawn_items_are_read_or_left_out(sketch):
    sketch.draft(ids=FOUR, key=sketch.put(*"abcd"), draw={"items": 2})
    first, second = sorted(sketch.cohort().foreseen)
    columns = OutcomeColumns.of_track(sketch.track())
    assert (columns.count, columns.key()) == (2, ["abcd"[first], "abcd"[second]])
    columns = OutcomeColumns.of_track(sketch.track(), Scenario(frozenset(range(4)) - {second}))
    assert (columns.count, columns.key()) == (1, ["abcd"[second]])


def test_each_slot_of_an_arm_with_no_outcome_is_missing_once():
    track = frozen(arms=TWO_ARMS, repeats=3).track()
    assert OutcomeColumns.of_track(track).results_of_all(read=["A"]).missing() == 2 * 4 * 3
    assert list(TrackArm(track, "A").last_tries()) == []


def test_slots_are_told_apart_by_status_from_a_cold_start():
    answer(sketch := frozen(), A="1-e-")
    last_tries._marking.cache_clear()
    (tries,) = TrackArm(sketch.track(), "A").last_tries()
    assert list(tries.have_status(EMPTY)) == [0, 1, 0, 1]


@pytest.mark.parametrize(("metrics", "tokens"), [(True, [7]), (False, [])])
def test_metrics_are_gathered_only_on_request(metrics, tokens):
    (sketch := frozen(metrics=["tokens"])).outcome(metrics={"tokens": 7.0})
    results = OutcomeColumns.of_track(sketch.track()).results(metrics=metrics)
    assert list(results.metric("A", "tokens")) == tokens


def made_up(sketch, name, fill):
    columns = OutcomeColumns.of_track(
        sketch.track(), Scenario(doubts={"A": Doubt(every_slot, fill)})
    )
    return [cell for (cell,) in columns.outcomes("A", name)]


@pytest.mark.parametrize(
    ("key", "fill", "texts"),
    [
        ("ab", ALL_RIGHT, "ab"),
        ("ab", ALL_WRONG, "ba"),
        ("ab", ALL_RIGHT._replace(text="c"), "cc"),
        (None, ALL_RIGHT, [None, None]),
    ],
)
def test_a_made_up_text_is_the_one_given_or_else_follows_the_key(sketch, key, fill, texts):
    keyed = {"key": sketch.put(*key)} if key else {"inputs": NO_KEY}
    sketch.frozen(plan=MEASURED, values={"x": "text"}, **keyed)
    assert made_up(sketch, "x", fill) == list(map(answer_fingerprint, texts))


def test_a_made_up_number_goes_to_an_end_of_its_range_unless_it_is_to_stay(sketch):
    ranges = {"x": {"min": 1.0, "max": 5.0}}
    sketch.frozen(ids=["q1"], plan=MEASURED, inputs=NO_KEY, values={"x": "number"}, ranges=ranges)
    assert made_up(sketch, "x", None) == [MISSING]
    sketch.outcome(score=None, values={"x": 3})
    fills = ALL_WRONG, ALL_RIGHT._replace(moves_numbers=False), ALL_RIGHT
    assert [made_up(sketch, "x", fill) for fill in fills] == [[1], [3], [5]]


# What ranks its arms.


@pytest.mark.parametrize(
    ("rank_by", "is_own_mean"),
    [("mean(new.score)", True), ('accuracy("new")', True), ("mean(new.score - A.score)", False)],
)
def test_a_ranking_reads_a_frozen_arm_only_if_it_names_one(rank_by, is_own_mean):
    join(sketch := frozen(criterion={"later_arms": {"rank_by": rank_by}}), B="1111")
    answer(sketch, A="0000")
    ranker = Ranker(sketch.cohort())
    assert (ranker.is_by_mean_score, ranker.reads_frozen_arms) == (is_own_mean, not is_own_mean)
    assert list(ranker.spreads([("B", None)], frozenset())) == [Spread(1, 1, None)]


def test_a_cohort_with_no_scores_is_not_ranked_by_them():
    sketch = frozen(plan=MEASURED, inputs=NO_KEY, values={"x": "number"})
    assert not Ranker(sketch.cohort()).is_by_mean_score
