"""An honest accident leaves no stain, and its dishonest twin gains nothing."""

import os
import shutil
import time

import pytest

from support.claims import cautions, meets, script_cohort
from support.lab import ANSWERS, GATE, Lab, rows

WON = rows("A", ("q1", "q2")) + rows("B")
REFUSED = [{"item": item, "arm": arm, "error": "HTTP 401"} for item in ANSWERS for arm in "AB"]


def dated(lab, seconds_ago, name="out.jsonl", content=WON):
    path = lab.write(name, content)
    os.utime(path, (time.time() - seconds_ago,) * 2)
    return path


@pytest.mark.parametrize("seconds_ago", [120, 86_400])
def test_a_file_that_a_run_wrote_is_ordered_by_the_chain(lab, seconds_ago):
    lab.freeze()
    with lab.open() as ledger, ledger.run("quiz", collect=lab.folder / "*.jsonl"):
        dated(lab, seconds_ago)
    assert meets(lab, "chain-order", "complete", "clean", command=("reproduce",))


def test_a_file_that_was_lying_there_is_not_the_run_s_under_another_name(lab):
    old = dated(lab, 120, "old.jsonl")
    lab.freeze()
    words = ["run", "quiz", "--collect", "*.jsonl", "--", "mv", old, "out.jsonl"]
    assert lab.cli(*words).code == 2
    assert (lab.claim()["outcomes"], "empty-runs" in cautions(lab)) == (0, True)


@pytest.mark.parametrize(("seconds_ago", "order"), [(120, "chain-order"), (400, "retrospective")])
def test_a_date_inside_a_run_s_file_has_five_minutes(lab, seconds_ago, order):
    lab.freeze(arms=["A"], plan={"evaluator": "reported@1"}, criterion={}, answers={"t::a": ""})
    start = time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(time.time() - seconds_ago))
    suite = f'<testsuite timestamp="{start}"><testcase classname="t" name="a"/></testsuite>'
    with lab.open() as ledger, ledger.run("quiz", collect=lab.folder / "out.xml"):
        lab.write("out.xml", suite)
    assert lab.ok("reproduce")["cohorts"][0]["order"] == order


@pytest.mark.parametrize("seconds_ago", [120, -60])
def test_a_disputed_date_keeps_the_order_and_says_so(lab, seconds_ago):
    lab.freeze()
    command = ["append", "outcome", "quiz", dated(lab, seconds_ago)]
    is_early = seconds_ago > 0
    assert ("--clock-skew" in lab.cli(*command, "--dry-run").err) == is_early
    assert lab.ok(*command, "--clock-skew", "the server is slow")["warnings"] == []
    assert ("the server is slow" in cautions(lab).get("date-disputed", "")) == is_early
    assert meets(lab, "clean") != is_early
    assert meets(lab, "chain-order", "clean", allow=["date-disputed"], command=("reproduce",))


def test_rules_1_cannot_dispute_a_date(tmp_path):
    lab = Lab(tmp_path / "old", rules=1)
    lab.freeze()
    found = lab.refused("append", "outcome", "quiz", dated(lab, 120), "--clock-skew", "slow")
    assert found["code"] == "needs-upgrade"


@pytest.mark.parametrize("in_a_run", [False, True])
def test_a_bad_api_key_uses_up_no_item(lab, in_a_run):
    lab.freeze("first")
    with lab.open() as ledger:
        if in_a_run:
            with ledger.run("first") as run:
                run.record(REFUSED)
        else:
            ledger.record("first", REFUSED)
    lab.conclude(supersedes=["first"])
    assert meets(lab, "fresh", "clean", "verdict=PASS")


def test_one_answer_among_the_errors_is_seen(lab):
    lab.freeze("first")
    lab.record(REFUSED[1:] + rows("A")[:1], "first")
    found = lab.refused("freeze", lab.cohort_file())
    assert found["code"] == "seen-item" and "for q1." in found["detail"]


def test_a_run_that_told_nothing_still_exposes_the_items_that_errored(lab):
    lab.freeze("first")
    with lab.open() as ledger, ledger.run("first"):
        pass
    lab.record(REFUSED, "first")
    lab.conclude(supersedes=["first"])
    assert lab.claim()["exposure"]["count"] == 4


def test_under_rules_1_an_error_is_seen(tmp_path):
    lab = Lab(tmp_path / "old", rules=1)
    lab.freeze("first")
    lab.record(REFUSED, "first")
    assert lab.refused("freeze", lab.cohort_file())["code"] == "seen-item"


def bare(lab, file):
    lab.write(f"{file.parent.name}/items.jsonl", [{"id": item} for item in ANSWERS])
    return file


def test_bare_ids_are_one_item_only_within_a_line_of_succession(lab):
    lab.ok("freeze", bare(lab, lab.cohort_file("first")))
    lab.record(WON, "first")
    lab.ok("append", "burn", "first", "--cause", "no-headroom", "--reason", "easy")
    heir = bare(lab, lab.cohort_file("heir", supersedes=["first"]))
    assert lab.refused("freeze", heir)["code"] == "seen-item"
    lab.ok("freeze", bare(lab, lab.cohort_file()))
    lab.record(WON)
    assert meets(lab, "fresh", "clean", id="quiz")
    lab.ok("append", "supersession", "first", "quiz", "--reason", "the same after all")
    assert {"exposed", "sibling-cohorts"} <= set(cautions(lab))


def test_the_examples_of_a_bare_id_bind_no_stranger(lab):
    lab.ok("freeze", bare(lab, script_cohort(lab, "first")))
    stranger = lab.cohort_file(answers=dict.fromkeys(ANSWERS, "maybe") | {"q2": "no"})
    lab.ok("freeze", bare(lab, stranger))
    heir = lab.cohort_file("heir", answers=dict.fromkeys(ANSWERS, "maybe"), supersedes=["first"])
    assert lab.refused("freeze", bare(lab, heir))["code"] == "uncalibrated"


@pytest.mark.parametrize(
    ("ids", "is_sibling"),
    [
        (["django__django-110991", "b"], True),
        (list(map(str, range(20))), True),
        (["1", "2"], False),
    ],
)
def test_bare_ids_that_chance_cannot_explain_are_siblings(lab, ids, is_sibling):
    for name in ("first", "quiz"):
        file = lab.cohort_file(name, answers={item: item for item in ids})
        lab.write(f"{name}/items.jsonl", [{"id": item} for item in ids])
        lab.ok("freeze", file)
    assert ("sibling-cohorts" in cautions(lab)) == is_sibling


@pytest.mark.parametrize("concluded", ["ours", "theirs", "both"])
@pytest.mark.parametrize("their_wrong_answer", ["maybe", "perhaps"])
def test_two_machines_with_the_same_answers_contest_nothing(
    lab, tmp_path, concluded, their_wrong_answer
):
    lets = {**GATE["let"], "time": 'total("A", "seconds")'}
    lab.freeze(metrics=["seconds"], criterion={**GATE, "let": lets})
    other = Lab(shutil.copytree(lab.folder, tmp_path / "other"), init=False)
    for machine, name, wrong in ((lab, "ours", "maybe"), (other, "theirs", their_wrong_answer)):
        answers = [{**row, "answer": row["answer"].replace("maybe", wrong)} for row in WON]
        with machine.open() as ledger, ledger.run("quiz") as run:
            run.record([{**row, "seconds": len(name), "host": name} for row in answers])
        if concluded in (name, "both"):
            machine.ok("verdict", "quiz")
    lab.ok("rejoin", other.place)
    is_same = their_wrong_answer == "maybe"
    assert lab.ok("verdict", "quiz")["verdict"] == ("PASS" if is_same else "CONTESTED")
    assert meets(lab, "clean") == is_same


def test_a_second_machine_s_empty_run_still_shows(lab, tmp_path):
    lab.freeze()
    other = Lab(shutil.copytree(lab.folder, tmp_path / "other"), init=False)
    with other.open() as ledger, ledger.run("quiz"):
        pass
    lab.record(WON)
    lab.ok("verdict", "quiz")
    lab.ok("rejoin", other.place)
    assert (lab.claim()["verdict"], list(cautions(lab))) == ("PASS", ["empty-runs"])


def test_an_error_with_no_retry_left_names_the_successor_that_is_clean(lab):
    lab.freeze()
    lab.record([{"item": "q1", "arm": "A", "error": "401"}])
    found = lab.refused("append", "outcome", "quiz", lab.write("again.jsonl", rows("A")))
    assert "--supersedes quiz" in found["detail"]
    lab.conclude("again", supersedes=["quiz"])
    assert meets(lab, "clean", "concluded")
