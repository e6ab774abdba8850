"""The page's answers and files, beside `outcomes` and `cat`."""

import json
import random

import pytest

import idkmesh_ledger
from idkmesh_ledger.store.errors import InputError
from page import explorer as explorer_module
from page import files as files_module
from page import index as index_module
from support.lab import rows
from support.vectors import FOLDER, VECTORS

EVERYTHING = {"arm": None, "condition": "all", "other": None, "search": ""}


def explored(review, lab, cohort="quiz"):
    assert review.of(lab.place)["kind"] == "verified"
    return review.explorer(cohort)


def ids(explorer, **wanted):
    found = []
    while len(found) < (page := explorer.items(EVERYTHING | wanted, len(found)))["matching"]:
        found += [line["id"] for line in page["lines"]]
    return found


@pytest.mark.parametrize(("errors", "repeats"), [("incorrect", 1), ("exclude", 1), ("exclude", 3)])
def test_each_filter_keeps_the_items_that_the_same_condition_keeps(review, lab, errors, repeats):
    chance, key = random.Random(1), {f"q{number}": "yes" for number in range(60)}
    lab.freeze(answers=key, repeats=repeats, criterion={"errors": errors})
    lab.ok("append", "arm", "quiz", "late")
    said = [{"answer": "yes"}] * 4 + [{"answer": "no"}] * 3 + [{"error": "quota"}]
    for arm in "A", "B", "late":
        slots = [(item, repeat) for item in key for repeat in range(1, repeats + 1)]
        given = [{"item": i, "repeat": r, "arm": arm, **chance.choice(said)} for i, r in slots]
        lab.record([row for row in given if chance.random() > 0.1])
    explorer = explored(review, lab)
    for wanted, where in [
        ({"arm": 1, "condition": "lost", "other": 0}, "B.score < A.score"),
        ({"arm": 2, "condition": "won", "other": 1}, "late.score > B.score"),
        ({"arm": 0, "condition": "differ", "other": 2}, "A.score != late.score"),
        ({"arm": 1, "condition": "right"}, "B.score == 1"),
        ({"arm": 1, "condition": "wrong"}, "B.score < 1"),
        ({"condition": "wrong"}, "A.score < 1 and B.score < 1 and late.score < 1"),
    ]:
        kept = idkmesh_ledger.outcomes("quiz", lab.place, where=where)
        assert ids(explorer, **wanted) == list(dict.fromkeys(row["item"] for row in kept)) != []
    every = idkmesh_ledger.outcomes("quiz", lab.place, arms="B")
    gaps = dict.fromkeys(row["item"] for row in every if row["status"] != "scored")
    assert ids(explorer, arm=1, condition="unanswered") == list(gaps)


@pytest.mark.parametrize("steps", [0, 1, 2, 5])
def test_answers_are_listed_after_the_check_and_whole_however_far_that_came(
    review, lab, monkeypatch, steps
):
    monkeypatch.setattr(index_module, "_ITEMS_A_STEP", 2)
    key = {f"q{number}": "yes" for number in range(5)}
    lab.freeze(answers=key)
    lab.record([{"item": item, "arm": "A", "answer": "yes"} for item in key])
    assert review.of(lab.place)["kind"] == "verified"
    assert [review.prepare() for _ in range(steps)] == [True, True, False, False, False][:steps]
    assert ids(review.explorer("quiz"), arm=0, condition="right") == list(key)
    review.close()
    assert not review.prepare()


def test_a_void_item_is_listed_and_counts_for_no_arm(review, lab):
    lab.freeze(criterion={"voids": True})
    lab.record(rows("A") + rows("B", wrong=("q1", "q2")))
    lab.ok("append", "disclosure", "quiz", "--text", "it leaked", "--item", "q1", "--void")
    explorer = explored(review, lab)
    assert ids(explorer, condition="differ") == ["q2"]
    assert ids(explorer, condition="right") == ["q3", "q4"]
    marks = explorer.items(EVERYTHING, 0)["lines"][0]["marks"]
    assert [mark["result"] for mark in marks] == ["void", "void"]


def test_unread_fields_are_shown_until_they_are_redacted_and_then_it_says_so(review, lab):
    lab.freeze()
    lab.record([{**row, "raw": "hush"} for row in rows("A")])
    assert "hush" in json.dumps(explored(review, lab).item(0, [], 0))
    lab.ok("append", "redaction", "results.jsonl", "--reason", "a token")
    explorer = explored(review, lab)
    assert "hush" not in json.dumps(explorer.item(0, [], 0))
    assert "withheld the other fields of 4 answers" in json.dumps(explorer.overview())


def test_a_search_reads_items_keys_and_the_whole_answers_of_the_arms_shown(review, lab):
    key = {"q10": "no", "q1": "yes", "q2": "Zürich"}
    plan = {"evaluator": "answer-key@2", "key": "key.json"}
    lab.freeze(answers=key, plan={**plan, "extract": {"after": "so:"}})
    long = "Straße\n" + "and so on " * 8000 + "\nso: no"
    lab.record([{"item": "q1", "arm": "A", "answer": long}])
    explorer = explored(review, lab)
    assert ids(explorer, search="STRASSE") == ids(explorer, search="strasse", arm=0) == ["q1"]
    assert ids(explorer, search="strasse", arm=1) == []
    assert ids(explorer, search="zu\u0308rich") == ids(explorer, search=" quiz q2? ") == ["q2"]
    assert ids(explorer, search="q1") == ["q1", "q10"]
    item = explorer.item(1, [1], 0)
    assert (item["fields"], item["key"]) == ([("question", "quiz q1?")], ["yes"])
    assert [reply["mark"]["arm"] for reply in item["replies"]] == ["B", "A"]
    assert item["replies"][1]["parts"][0] == ("Answer", long)


def test_every_arm_of_many_can_be_read(review, lab):
    arms = [f"arm{number}" for number in range(45)]
    lab.freeze(arms=arms, criterion={})
    explorer = explored(review, lab)
    first, rest = explorer.item(0, [], 0), explorer.item(0, [], 40)
    assert (first["more"], rest["more"]) == (5, 0)
    assert [reply["mark"]["arm"] for reply in first["replies"] + rest["replies"]] == arms
    listed = explorer.items(EVERYTHING, 0)
    assert len(listed["lines"][0]["marks"]) + listed["moreArms"] == 45


def test_nothing_that_is_still_sealed_is_shown_or_can_be_searched_for(review, lab):
    key = {"q1": "hush-one", "q2": "hush-two"}
    lab.freeze(answers=key, topic="hush", sealed=["items.jsonl", "key.json"])
    lab.record([{"item": "q1", "arm": "A", "answer": "a guess"}])

    def everything():
        explorer, files = explored(review, lab), review.files("quiz")
        opened = [at for at, file in enumerate(files.listing()) if not file["isSealed"]]
        seen = [explorer.overview(), explorer.items(EVERYTHING, 0), explorer.item(0, [], 0)]
        return json.dumps([*seen, *map(files.text, opened)]), ids(explorer, search="hush")

    shown, found = everything()
    assert "hush" not in shown and "a guess" in shown and "key is still sealed" in shown
    assert found == ids(review.explorer("quiz"), arm=0, condition="wrong") == []
    files = review.files("quiz")
    sealed = [at for at, file in enumerate(files.listing()) if file["isSealed"]]
    assert len(sealed) == 2
    with pytest.raises(InputError, match="still sealed"):
        files.content(sealed[0])
    lab.ok("append", "reveal", "quiz")
    shown, found = everything()
    assert "hush-one" in shown and "hush q1?" in shown and found == ["q1", "q2"]
    assert ids(review.explorer("quiz"), arm=0, condition="wrong") == ["q1"]


def test_every_frozen_file_is_given_byte_for_byte(review, study, monkeypatch):
    lab, script = study.lab, "x = 1\r\n\tif a \u202e:\n" * 4000
    lab.write("study/big.py", script)
    lab.write("study/model.bin", bytes(range(256)))
    study.freeze(files=["big.py", "model.bin"])
    before = (lab.folder / "study/cohort.json").read_bytes()
    study.amend(files=["big.py", "model.bin"], title="Amended")
    review.of(lab.place)
    files = review.files("study")
    listed = [file["path"] for file in files.listing()]
    own = ["cohort.json", "big.py", "items.jsonl", "key.json", "model.bin"]
    assert listed == [*own, "cohort.json"]
    expected = [(lab.folder / "study" / name).read_bytes() for name in own]
    assert [files.content(at) for at in range(6)] == [*expected, before]
    assert files.text(1)["text"] == "x = 1\n\tif a \\u202e:\n" * 4000
    assert files.text(4) == {"size": 256, "text": None, "isCut": False}
    monkeypatch.setattr(files_module, "MAX_SHOWN_BYTES", 5)
    assert files.text(1) == {"size": len(script.encode()), "text": "x = 1", "isCut": True}


def test_a_cohort_too_large_to_list_keeps_its_verdict(review, lab, monkeypatch):
    lab.conclude()
    monkeypatch.setattr(explorer_module, "MAX_SLOTS", 7)
    assert review.of(lab.place)["kind"] == "verified"
    with pytest.raises(InputError, match="8 answers"):
        review.explorer("quiz")


def test_every_cohort_of_the_valid_vectors_can_be_explored(review):
    for ledger in {vector["ledger"] for vector in VECTORS if not vector["expected"]["findings"]}:
        answer = review.of(FOLDER / ledger)
        for claim in json.loads(answer["json"])["cohorts"]:
            files = review.files(claim["id"])
            opened = [at for at, file in enumerate(files.listing()) if not file["isSealed"]]
            assert all(files.text(at)["size"] == len(files.content(at)) for at in opened)
            if claim["freeze"] and (claim["draw"] is None or claim["draw"]["randomness"]):
                explorer = review.explorer(claim["id"])
                first = explorer.items(EVERYTHING, 0)["lines"][0]
                replies = explorer.item(first["position"], [], 0)["replies"]
                assert len(replies) >= len(first["marks"])
                has_arms = claim["coverage"]["expected"] or claim["later_arms"]
                assert bool(first["marks"]) == bool(has_arms)
