"""What each row of `outcomes` holds, and that the command and the API give the same rows."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas
import polars
import pytest

import idkmesh_ledger
from idkmesh_ledger import InputError, RefusedError, schemas
from support.forgery import Forger
from support.lab import ANSWERS, Lab, rows
from support.packs import object_file

FIXED = [
    *("item", "arm", "repeat", "status", "score", "answer", "extracted", "key", "error", "note"),
    *("tries", "entry"),
]
NUMBERS = {"q1": "4", "q2": "12"}
LAST_NUMBER = {
    "evaluator": "answer-key@2",
    "key": "key.json",
    "match": "number",
    "extract": "last-number",
}


def table(lab, *options):
    printed = lab.ok("outcomes", "quiz", *options)
    assert schemas.problem("output#outcomes", printed) is None
    assert all(list(row) == printed["columns"] for row in printed["rows"])
    return printed["rows"]


def cells(lab, *names, options=()):
    return [tuple(row[name] for name in names) for row in table(lab, *options)]


def redact(lab, digest):
    lab.ok("append", "redaction", digest, "--reason", "private")


@pytest.mark.parametrize("packed", [False, True])
def test_each_slot_has_a_row_that_tells_of_its_last_try(lab, packed):
    lab.freeze(answers=NUMBERS, plan=LAST_NUMBER, metrics=["tokens"], retries=1, packed=packed)
    lab.record([{"item": "q2", "arm": "A", "error": "timeout", "trace": "of the first try"}])
    failed = lab.record([{"item": "q1", "arm": "B", "error": "quota"}])
    retried = lab.record([{"item": "q2", "arm": "A", "answer": "It is 12.0", "tokens": 9}])
    wrong = lab.record([{"item": "q1", "arm": "A", "answer": "5?", "tokens": 2.5, "seed": [7]}])

    blank = dict.fromkeys([*FIXED, "item.question", "field.seed", "metric.tokens"])
    q1 = {**blank, "item": "q1", "repeat": 1, "key": "4", "item.question": "quiz q1?"}
    q2 = {**blank, "item": "q2", "repeat": 1, "key": "12", "item.question": "quiz q2?"}
    found = table(lab)
    assert list(found[0]) == list(blank)
    assert found == [
        q1
        | {"arm": "A", "status": "scored", "score": 0, "answer": "5?", "extracted": "5"}
        | {"tries": 1, "entry": wrong["entry"], "field.seed": [7], "metric.tokens": 2.5},
        q1
        | {"arm": "B", "status": "error", "error": "quota", "tries": 1, "entry": failed["entry"]},
        q2
        | {"arm": "A", "status": "scored", "score": 1, "answer": "It is 12.0", "extracted": "12.0"}
        | {"tries": 2, "entry": retried["entry"], "metric.tokens": 9},
        q2 | {"arm": "B", "status": "missing", "tries": 0},
    ]
    with lab.open() as ledger:
        assert ledger.outcomes("quiz") == idkmesh_ledger.outcomes("quiz", lab.place) == found


def test_rows_go_by_item_then_arm_then_repeat_however_they_were_recorded(lab):
    lab.freeze(arms=["Z", "A"], repeats=2, criterion={})
    lab.ok("append", "arm", "quiz", "later")
    slots = [(item, arm, n) for item in ANSWERS for arm in ("Z", "A", "later") for n in (1, 2)]
    given = [{"item": i, "arm": a, "repeat": n, "answer": f"{i}{a}{n}"} for i, a, n in slots]
    with lab.open() as ledger:
        for row in given[::-2] + given[::2]:
            ledger.record("quiz", row, as_is=True)
    assert cells(lab, "item", "arm", "repeat") == slots
    assert cells(lab, "answer") == [(row["answer"],) for row in given]
    chosen = cells(lab, "item", "arm", "repeat", options=["--arm", "later", "--arm", "Z"])
    assert chosen == [slot for slot in slots if slot[1] != "A"]


def test_choosing_arms_changes_no_column(lab):
    lab.freeze()
    lab.record([{**row, "why": "because"} for row in rows("A")] + rows("B"))
    assert table(lab, "--arm", "B") == [row for row in table(lab) if row["arm"] == "B"]


def test_the_rows_read_as_a_list_and_load_into_data_frames(lab):
    lab.conclude()
    listed, given = table(lab), idkmesh_ledger.outcomes("quiz", lab.place)
    shutil.rmtree(lab.place)  # they no longer need it
    assert (len(given), list(given), list(given)) == (8, listed, listed)
    assert [given[index] for index in range(-8, 8)] == listed * 2
    assert given[1::3] == listed[1::3]
    assert given != listed[:-1]
    with pytest.raises(IndexError):
        given[8]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(list, [given] * 40)) == [listed] * 40
    assert pandas.DataFrame(given).groupby("arm").score.sum().to_dict() == {"A": 2, "B": 4}
    assert polars.DataFrame(given).to_dicts() == listed


def test_a_key_with_several_answers_is_a_list(lab):
    plan = {"evaluator": "answer-key@2", "key": "key.json", "key_extract": {"after": "####"}}
    lab.freeze(
        answers={"q1": ["#### a", "#### b"], "q2": "so #### c"}, plan=plan, arms=["A"], criterion={}
    )
    assert cells(lab, "key") == [(["a", "b"],), ("c",)]


def test_a_late_correction_of_the_key_changes_no_row(lab):
    lab.conclude()
    before = table(lab)
    edited = lab.cohort_file(answers={**ANSWERS, "q1": "maybe"})
    lab.ok("append", "amendment", "quiz", edited, "--reason", "a slip")
    assert table(lab) == before


def test_a_voided_item_is_void_in_every_track_and_keeps_what_was_recorded(lab):
    lab.freeze(arms=["A"], criterion={"voids": True})
    lab.record(rows("A"))
    lab.ok("append", "arm", "quiz", "C")
    lab.ok("append", "disclosure", "quiz", "--item", "q1", "--void", "--text", "ambiguous")
    lab.ok("append", "disclosure", "quiz", "--item", "q2", "--text", "only disclosed")
    assert cells(lab, "status", "score")[:4] == [
        *[("void", 1), ("void", None)],
        *[("scored", 1), ("missing", None)],
    ]


@pytest.mark.parametrize("packed", [False, True])
def test_an_outcome_of_a_kept_branch_has_a_row_only_if_it_was_accepted(lab, tmp_path, packed):
    lab.freeze(arms=["A"], criterion={}, packed=packed)
    other = Lab(tmp_path / "other", init=False)
    shutil.copytree(lab.place, other.place)
    ours = lab.record(rows("A", items=["q1"]))["entry"]
    theirs = other.record(rows("A", wrong=["q1", "q2"], items=["q1", "q2"]))["entry"]
    assert len(lab.ok("rejoin", other.place)["conflicts"]) == 1
    assert cells(lab, "answer", "entry")[:3] == [("yes", ours), ("maybe", theirs), (None, None)]
    assert lab.ok("show", theirs)["id"] == theirs


@pytest.mark.parametrize("packed", [False, True])
def test_a_long_answer_and_a_detached_transcript_are_whole_until_redacted(lab, packed):
    lab.freeze(answers=NUMBERS, plan=LAST_NUMBER, arms=["A"], criterion={}, packed=packed)
    answer = "Let me think.\n" * 9000 + "It is 4"
    transcript = [{"role": "assistant", "content": f"step {n} \u2713"} for n in range(5000)]
    file = lab.write("r.jsonl", [{"item": "q1", "answer": answer, "transcript": transcript}])
    lab.ok("append", "outcome", "quiz", file, "--detach")
    (entry,) = lab.ok("log", "--kind", "outcome")["entries"]
    assert len(entry["body"]["candidate"]["answer"]) < len(answer)

    names = "status", "score", "extracted", "answer"
    assert cells(lab, *names, "field.transcript")[0] == ("scored", 1, "4", answer, transcript)
    assert "field.answer (whole)" not in table(lab)[0]
    assert lab.cli("outcomes", "quiz").err == ""

    redact(lab, entry["body"]["detached"])
    assert cells(lab, *names)[0] == ("scored", 1, "4", None)
    assert "step 1" not in json.dumps(table(lab))
    assert "1 redacted candidate" in lab.cli("outcomes", "quiz").err


def test_a_redacted_candidate_is_not_shown_from_a_copy_that_still_has_it(lab):
    lab.freeze()
    lab.ok(
        "append",
        "outcome",
        "quiz",
        lab.write("r.jsonl", [{**rows("A")[0], "who": "Ann"}]),
        "--detach",
    )
    assert table(lab)[0]["field.who"] == "Ann"
    digest = Forger(lab.place).last("outcome").body["detached"]
    content = object_file(lab, digest).read_bytes()
    redact(lab, digest)
    Forger(lab.place).put(content)
    assert "Ann" not in json.dumps(table(lab))


@pytest.mark.parametrize(
    ("in_entry", "detached", "other_field"),
    [
        ({"answer": "no"}, {"answer": "yes"}, "field.answer"),
        ({}, {"answer": "yes"}, "field.answer"),
        ({"answer": "no"}, {"answer": "no", "answer (whole)": "yes"}, "field.answer (whole)"),
    ],
)
def test_what_disagrees_with_the_scored_answer_is_never_shown_as_it(
    lab, in_entry, detached, other_field
):
    freeze, forger = lab.freeze()["freeze"], Forger(lab.place)
    slot = {"cohort": "quiz", "freeze": freeze, "item": "q1", "arm": "A", "repeat": 1, "try": 1}
    stated = {"candidate": in_entry, "detached": forger.put(detached), "score": 0}
    forger.append("outcome", {**slot, **stated})
    assert cells(lab, "score", "answer", other_field)[0] == (0, in_entry.get("answer"), "yes")


def test_the_answer_is_the_field_that_the_plan_names(lab):
    lab.freeze(plan={"evaluator": "answer-key@1", "key": "key.json", "field": "verdict"})
    lab.record([{"item": "q1", "arm": "A", "verdict": "yes", "answer": "unscored"}])
    assert cells(lab, "answer", "field.answer")[0] == ("yes", "unscored")


def test_where_the_plan_names_no_field_the_answer_is_the_field_of_that_name(lab):
    lab.freeze(plan={"evaluator": "reported@1"}, arms=["A"], criterion={})
    lab.record(
        [{"item": "q1", "score": 0.5, "answer": {"a": 1}}, {"item": "q2", "score": 1, "code": "x"}]
    )
    assert cells(lab, "score", "answer", "field.code", "extracted", "key")[:2] == [
        (0.5, {"a": 1}, None, None, None),
        (1, None, "x", None, None),
    ]


def test_a_measured_outcome_has_values_and_no_score(lab):
    values = {"p": "number", "label": "text"}
    plan = {"evaluator": "measured@1", "key": "key.json"}
    lab.freeze(plan=plan, values=values, arms=["A"], criterion={})
    assert cells(lab, "status", "value.p", "value.label")[0] == ("missing", None, None)
    lab.record([{"item": "q1", "p": 0.25, "label": "yes"}])
    found = cells(lab, "status", "score", "key", "value.p", "value.label")
    assert found[0] == ("scored", None, "yes", 0.25, "yes")


def test_another_cohort_adds_no_row_or_column(lab):
    lab.conclude()
    before = table(lab)
    lab.freeze("other", topic="other")
    lab.record([{**row, "more": 1} for row in rows("A")], "other")
    assert table(lab) == before


def test_a_ledger_that_fails_gives_no_row_and_no_file(lab):
    lab.freeze()
    lab.record(rows("A"))
    forger = Forger(lab.place)
    forger.append("outcome", {**forger.last("outcome").body, "arm": "B", "score": 0})
    assert lab.refused("outcomes", "quiz", "-o", "x.csv")["code"] == "wrong-score"
    assert lab.cli("outcomes", "quiz")[:2] == (1, "")
    assert not (lab.folder / "x.csv").exists()
    with pytest.raises(RefusedError, match="the key gives"):
        idkmesh_ledger.outcomes("quiz", lab.place)


def test_an_open_ledger_verifies_too_and_does_not_trust_its_index(lab):
    lab.freeze()
    lab.ok("append", "outcome", "quiz", lab.write("r.jsonl", rows("A")), "--detach")
    with lab.open() as ledger:
        assert len(ledger.outcomes("quiz", arms="A", where="A.score == 1")) == 4
        object_file(lab, Forger(lab.place).last("outcome").body["detached"]).write_bytes(b"\x80")
        with pytest.raises(RefusedError) as refusal:
            ledger.outcomes("quiz")
    assert refusal.value.code == "corrupt-object"


def test_a_pin_is_held_against_the_ledger(lab):
    pin = lab.freeze()["freeze"]
    lab.ok("export", "claim.zip")
    assert len(table(lab, "--ledger", "claim.zip", "--pin", pin)) == 8
    assert lab.refused("outcomes", "quiz", "--pin", "b3:" + "0" * 64)["code"] == "pin-mismatch"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["quizz"], "no cohort 'quizz' here (known cohorts: quiz, draft)"),
        (["quiz", "--arm", "A", "--arm", "C"], "no arm 'C'; its arms are A, B"),
        (["draft"], "draft is a draft"),
        (["claim.zip"], "--ledger claim.zip"),
    ],
)
def test_a_slip_is_bad_input_and_writes_nothing(lab, arguments, words):
    lab.freeze()
    lab.ok("append", "cohort", lab.cohort_file("draft", topic="draft"))
    assert words in lab.refused("outcomes", *arguments, "-o", "x.csv", exit_code=2)["detail"]
    assert not (lab.folder / "x.csv").exists()


def test_an_argument_of_the_wrong_type_is_bad_input(lab):
    with pytest.raises(InputError, match="`where` must be text"):
        idkmesh_ledger.outcomes("quiz", lab.place, where=lambda row: True)


def test_too_many_different_fields_are_refused(lab, monkeypatch):
    lab.freeze()
    lab.record([{**row, row["item"]: 1} for row in rows("A")])
    monkeypatch.setattr("idkmesh_ledger.audit.table.columns.MAX_COLUMNS", 17)
    assert len(table(lab)[0]) == 17
    lab.record([{**rows("B")[0], "one more": 1}])
    assert "at most 17 columns" in lab.refused("outcomes", "quiz", exit_code=2)["detail"]
