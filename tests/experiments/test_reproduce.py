"""What `reproduce` does again, and the correctly signed lies that it or `verify-chain` catches."""

import json
import shutil

import pytest

from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.core.rules.cohort import table_digest
from idkmesh_ledger.ledger.format.encoding import decode
from idkmesh_ledger.readers.deriving import items_manifest, key_manifest
from support.experiments import example, scripted
from support.forgery import Forger
from support.lab import ANSWERS, rows

REPORTED = {"evaluator": "reported@1"}


def forge(lab, kind, change):
    """Sign the history again, with `change(body, forger)` applied to each body of one kind."""
    forger = Forger(lab.place)
    digests = {}

    def changed(entry):
        body = change(entry.body, forger) if entry.kind == kind else entry.body
        if entry.kind == "cohort":
            digests[table_digest(entry.body)] = table_digest(body)
        if body and "definition" in body:
            return {**body, "definition": digests[body["definition"]]}
        return body

    forger.rewrite(changed)


def manifest(lab, digest):
    return decode((lab.place / "objects" / digest[3:5] / digest[5:]).read_bytes())


def caught(lab, *options):
    """The codes that `reproduce` gives for a ledger in which `verify-chain` finds nothing."""
    assert lab.findings() == []
    done = lab.cli("reproduce", "--json", *options)
    assert (done.code, done.json["complete"]) == (1, False)
    return set(done.codes)


def raised(body, _):
    return {**body, "score": 1.0}


def test_the_ledger_alone_is_enough(lab):
    lab.conclude()
    shutil.rmtree(lab.folder / "quiz")
    (lab.folder / "results.jsonl").unlink()
    again = lab.ok("reproduce")
    assert again["complete"]
    assert (again["reproduced"][0]["scores"], again["reproduced"][0]["verdict"]) == (8, True)


def test_a_ledger_with_no_cohort_is_no_reproduction(lab):
    assert not lab.ok("reproduce")["complete"]


def test_a_script_runs_only_when_allowed_and_only_from_a_sound_ledger(lab):
    mark = lab.folder / "ran"
    lab.ok("freeze", scripted(lab))
    lab.record([{"item": "q1", "arm": "A", "answer": f"MARK {mark}"}])
    mark.unlink()
    lab.ok("verify-chain")
    assert not lab.ok("reproduce")["complete"]
    printed = lab.cli("reproduce").out
    assert "not rerun: 2 calibration examples" in printed
    assert "not rerun: 1 score" in printed
    assert lab.cli("reproduce", "--allow-exec", "--pin", "b3:" + "0" * 64).code == 1
    assert not mark.exists()
    assert lab.ok("reproduce", "--allow-exec")["complete"]
    assert mark.exists()


def test_reported_scores_are_compared_with_their_file_but_never_called_reproduced(lab):
    lab.freeze(plan=REPORTED)
    lab.record([{"item": "q1", "arm": "A", "score": 0}])
    again = lab.ok("reproduce")
    assert (again["complete"], again["reproduced"][0]["scores"]) == (False, 0)
    assert "compared" in again["reproduced"][0]["not_rerun"][0]
    forge(lab, "outcome", raised)
    assert "wrong-score" in caught(lab)


def test_a_false_score_under_a_key_fails_verification(lab):
    lab.conclude()
    forge(lab, "outcome", raised)
    assert lab.findings()[0][0] == "wrong-score"


def test_a_false_verdict_fails_verification(lab):
    lab.conclude()
    forge(lab, "verdict", lambda body, _: {**body, "verdict": "FAIL"})
    assert lab.findings()[0][0] == "wrong-verdict"


def test_a_scripts_false_score_is_caught_by_running_it(lab):
    lab.ok("freeze", scripted(lab))
    lab.record(rows("B", wrong=["q1"]))
    forge(lab, "outcome", raised)
    assert lab.claim()["scores"] == "asserted"
    assert not lab.ok("reproduce")["complete"]
    assert caught(lab, "--allow-exec") == {"wrong-score"}


@pytest.mark.parametrize(
    ("lie", "code"),
    [
        (lambda each: [{**each, "score": 0.0}], "wrong-score"),
        (lambda each: [], "source-mismatch"),
    ],
    ids=["misreported", "left out"],
)
def test_a_blind_spot_cannot_be_hidden(lab, lie, code):
    shouted = example("q3", "reject", "YES", "shouting")
    lab.ok("freeze", scripted(lab, examples=[shouted], plan={"min_agreement": 0.5}))

    def hide(body, forger):
        listed = manifest(lab, body["examples"])
        told = [e for each in listed for e in (lie(each) if each["item"] == "q3" else [each])]
        return {**body, "examples": forger.put(told)}

    forge(lab, "calibration", hide)
    assert lab.claim()["calibration"]["blind_to"] == []
    assert caught(lab, "--allow-exec") == {code}


@pytest.mark.parametrize("field", ["items", "key", "criterion", "retries", "confounds"])
def test_an_entry_that_differs_from_the_frozen_files_is_caught(lab, field):
    lab.freeze(confounds=["B saw the manual."])
    easier = [{"verdict": "PASS", "when": "b >= 1"}]

    def lie(body, forger):
        lies = {
            "items": lambda: forger.put(items_manifest([Item(i, "", {"q": i}) for i in ANSWERS])),
            "key": lambda: forger.put(key_manifest(["no", "no", "yes", "no"])),
            "criterion": lambda: {**body["criterion"], "rules": easier},
            "retries": lambda: 5,
            "confounds": list,
        }
        return {**body, field: lies[field]()}

    forge(lab, "cohort", lie)
    assert caught(lab) == {"source-mismatch"}


def test_a_row_that_was_left_out_is_caught(lab):
    lab.freeze()
    lab.record(rows("B", wrong=["q4"]))
    forge(lab, "outcome", lambda body, _: None if body["item"] == "q4" else body)
    assert caught(lab) == {"source-mismatch"}


@pytest.mark.parametrize("keeps_source", [True, False])
def test_a_row_that_was_improved_is_caught(lab, keeps_source):
    lab.freeze()
    lab.record(rows("B", wrong=["q4"]))

    def improve(body, _):
        if body["item"] != "q4":
            return body
        kept = {name: value for name, value in body.items() if keeps_source or name != "source"}
        return {**kept, "candidate": {"answer": "no"}, "score": 1.0}

    forge(lab, "outcome", improve)
    assert caught(lab) == {"source-mismatch"}


def test_a_logs_early_date_cannot_be_left_out(lab):
    lab.write("tests.txt", "t::a\n")
    lab.ok("freeze", lab.write("c.json", {"id": "quiz", "items": "tests.txt", "plan": REPORTED}))
    suite = '<testsuite timestamp="2020-01-01T00:00:00Z"><testcase classname="t" name="a"/>'
    lab.ok("append", "outcome", "quiz", lab.write("r.xml", suite + "</testsuite>"))
    assert lab.ok("reproduce")["cohorts"][0]["order"] == "retrospective"

    def undated(body, forger):
        source = {k: v for k, v in manifest(lab, body["source"]).items() if k != "started"}
        return {**body, "source": forger.put(source)}

    forge(lab, "outcome", undated)
    assert caught(lab) == {"source-mismatch"}


def test_a_warning_that_was_left_out_of_the_freeze_is_given_again(lab):
    lab.freeze(answers=dict.fromkeys(ANSWERS, "yes"))
    forge(lab, "freeze", lambda body, _: {k: v for k, v in body.items() if k != "warnings"})
    assert "one class" in lab.ok("reproduce")["warnings"][0]


def test_rows_that_came_twice_in_different_files_reproduce(lab):
    lab.freeze(retries=1)
    failed = {"item": "q1", "arm": "B", "error": "timeout"}
    lab.ok("append", "outcome", "quiz", lab.write("a.json", [failed, *rows("A")]), "--detach")
    text = json.dumps([failed, *rows("A"), *rows("B")])
    lab.ok("append", "outcome", "quiz", lab.write("b.json", text), "--detach")
    assert lab.ok("reproduce")["complete"]
