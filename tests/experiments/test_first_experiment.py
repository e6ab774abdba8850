"""From an items file to a verified verdict, and what is checked on the way to the freeze."""

import json

import pytest

from support.experiments import arm_figures
from support.lab import ANSWERS, GATE, Lab, files_of, rows

IDS = [f"{n:03}" for n in range(8)]
POSITIONS = [str(n) for n in range(8)]


def lines(header, pattern):
    return header + "".join(pattern.format(id=each, n=n) for n, each in enumerate(IDS))


SHAPES = {
    "csv with answers": ("i.csv", lines("id,question,answer\n", "{id},What is {n}?,a{n}\n"), IDS),
    "spreadsheet": (
        "my items.csv",
        lines("\ufeffsep=;\r\nID;Question;Answer\r\n", "{id};Wie, {n}?;a{n}\r\n"),
        IDS,
    ),
    "jsonl with targets": (
        "i.jsonl",
        lines("", '{{"task_id": "{id}", "input": "{n}?", "target": "a{n}"}}\n'),
        IDS,
    ),
    "json with no ids": (
        "i.json",
        json.dumps([{"question": f"{n}?", "label": f"a{n}"} for n in range(8)]),
        POSITIONS,
    ),
    "tsv with no answers": ("i.tsv", lines("id\tprompt\n", "{id}\tWrite {n} lines\n"), IDS),
    "bare ids": ("i.txt", lines("", "{id}\n"), IDS),
}


@pytest.mark.parametrize(("name", "content", "ids"), SHAPES.values(), ids=SHAPES)
def test_five_commands_reach_a_verified_verdict(tmp_path, name, content, ids):
    lab = Lab(tmp_path, init=False)
    lab.write(name, content)
    cohort = lab.ok("new", name, "--arm", "old", "--arm", "new")["cohort"]
    assert lab.ok("freeze", "cohort.toml")["warnings"] == []
    results = [
        f"{i},old,{'a0,1' if n == 0 else 'x,0'}\n{i},new,a{n},1\n" for n, i in enumerate(ids)
    ]
    lab.write("results.csv", "item,arm,answer,score\n" + "".join(results))
    lab.ok("append", "outcome", cohort, "results.csv")
    assert lab.ok("verdict", cohort)["values"] == {"b": 7, "c": 0, "p": 0.015625}
    (claim,) = lab.ok("verify-chain")["cohorts"]
    assert (claim["verdict"], claim["order"]) == ("PASS", "chain-order")
    assert arm_figures(claim["result"], "correct") == [(1,), (8,)]
    assert lab.ok("reproduce")["ok"]


def test_new_takes_a_separate_key_and_a_rule(lab):
    lab.cohort_file()
    rule = "accuracy('main') >= 0.75"
    lab.ok("new", "quiz/items.jsonl", "--answers", "quiz/key.json", "--pass-if", rule, "--id", "q")
    lab.ok("freeze", "cohort.toml")
    lab.record(rows("main", wrong=["q1"]), "q")
    assert lab.ok("verdict", "q")["verdict"] == "PASS"


def test_new_writes_nothing_for_bad_input_and_never_replaces_a_file(tmp_path):
    lab = Lab(tmp_path, init=False)
    lab.write("twice.csv", "id,q\na,1\na,2\n")
    lab.write("ids.txt", "a\nb\n")
    before = files_of(tmp_path)
    assert lab.cli("new", "twice.csv").code == 2
    assert lab.cli("new", "ids.txt", "--pass-if", "accuracy('nobody') > 0").code == 2
    assert lab.cli("new", "ids.txt", "--dry-run").code == 0
    assert files_of(tmp_path) == before
    lab.write("cohort.toml", "mine")
    assert "exists" in lab.cli("new", "ids.txt").err
    assert (tmp_path / "cohort.toml").read_text() == "mine"


def test_a_truth_column_is_not_scored_in_silence(lab):
    lab.freeze()
    copied = [{**row, "prediction": "no"} for row in rows("A")]
    (warning,) = lab.record(copied)["warnings"]
    assert "--map answer=prediction" in warning


def test_with_no_criterion_the_verdict_is_descriptive(lab):
    assert lab.conclude(criterion={})["verdict"] == "DESCRIPTIVE"


def test_confounds_are_shown_beside_the_verdict(lab):
    lab.conclude(confounds=["B saw the manual."])
    assert "B saw the manual." in lab.cli("verdict", "quiz").out
    assert "B saw the manual." in lab.cli("verify-chain").out


LONG = "a sentence that is long enough to be telling"
FLAWS = {
    "cannot hold": {"criterion": {**GATE, "pass_if": "b - c >= 5"}},
    "cannot fail": {"criterion": {**GATE, "pass_if": "b >= 0"}},
    "one class": {"answers": dict.fromkeys(ANSWERS, "yes")},
    "constant answer": {"criterion": {"pass_if": "accuracy('B') >= 0.5"}},
    "duplicate items": {"rows": [{"q": "same"}, {"q": "same"}, {"q": "3"}, {"q": "4"}]},
    "identical": {"rows": [{"a": LONG, "b": LONG + "!" * n, "c": n} for n in range(4)]},
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flaw_is_warned_of_under_dry_run_and_goes_on_the_record(lab, flaw):
    settings = dict(FLAWS[flaw])
    items = settings.pop("rows", None)
    file = lab.cohort_file(**settings)
    if items:
        lab.write("quiz/items.jsonl", [{"id": f"q{n}", **r} for n, r in enumerate(items, 1)])
    before = files_of(lab.place)
    rehearsal = lab.cli("freeze", file, "--dry-run")
    assert (rehearsal.code, files_of(lab.place)) == (0, before)
    assert flaw in rehearsal.err
    lab.ok("freeze", file)
    assert flaw in lab.claim()["freeze_warnings"][0]
    assert lab.ok("reproduce")["warnings"] == []


@pytest.mark.parametrize(("wrong", "warned"), [([], True), (["q1"], False)])
def test_a_control_at_ceiling_on_these_items_is_warned_of(lab, wrong, warned):
    assert lab.freeze()["warnings"] == []
    lab.record(rows("A", wrong))
    for options in (["--dry-run"], []):
        done = lab.ok("freeze", lab.cohort_file("again", seen="all"), *options)
        assert any("ceiling" in warning for warning in done["warnings"]) == warned
    assert bool(lab.claim("again")["freeze_warnings"]) == warned


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"criterion": {"pass_if": "accuracy('C') > 0.5"}}, "'C'"),
        ({"criterion": {"pass_if": "mean('A', 'tokens') < 9"}}, "tokens"),
        ({"criterion": {"pass_if": "b >"}}, "b >"),
        ({"criterion": {"pass_if": "open('x')"}}, "open"),
        ({"criterion": {"passif": "n() > 1"}}, "passif"),
        ({"arm": ["A"]}, "'arms'"),
        ({"files": ["absent.md"]}, "absent.md"),
        ({"files": ["../idkmesh.ledger/checkpoint"]}, "checkpoint"),
        ({"plan": {"evaluator": "answer-key@1"}}, "'key'"),
        ({"plan": {"evaluator": "reported@1", "key": "key.json"}}, "'key'"),
    ],
)
def test_an_unsound_cohort_file_is_refused_by_name(lab, settings, named):
    for options in (["--dry-run"], []):
        detail = lab.refused("freeze", lab.cohort_file(**settings), *options, exit_code=2)["detail"]
        assert named in detail
        assert "cohort.json" in detail
