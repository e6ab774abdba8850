"""An analysis script's numbers decide a verdict, and are only reported until `reproduce`."""

import json
import shutil
from types import SimpleNamespace
from zlib import crc32

import pytest

from idkmesh_ledger import schemas
from idkmesh_ledger.audit.table.analysed import AnalysedRows
from idkmesh_ledger.audit.table.row import Row
from idkmesh_ledger.write import analysing
from support.analyses import ANALYSIS, B_LEADS, amend, analysed, restate_verdict
from support.claims import cautions, meets
from support.forgery import Forger
from support.graders import LIBRARY, WHEEL
from support.lab import ANSWERS, Lab, rows
from support.wheels import wheel

REPRODUCE = ("reproduce", "--sandbox")
ERROR = {"item": "q4", "arm": "A", "error": "timed out"}


def conclude(lab, outcomes=B_LEADS, **settings):
    lab.ok("freeze", analysed(lab, **settings))
    lab.record(outcomes)
    return lab.ok("verdict", "quiz")


def grave(lab, *options):
    return {each["code"] for each in lab.claim("quiz", *options)["cautions"] if each["grave"]}


def reproduced(lab):
    done = lab.cli("--json", *REPRODUCE)
    return done.code, done.codes, done.json["cohorts"][0]["analysis"]["status"]


def test_its_numbers_decide_and_read_reported_until_reproduce(lab):
    verdict = conclude(lab)
    assert (verdict["verdict"], verdict["values"]) == ("PASS", {"lead": 2, "p": 0.25})
    assert verdict["analysis"] == lab.claim()["analysis"]
    assert verdict["analysis"] == {
        "command": ["python", "analysis.py"],
        "wheels": [],
        "gives": ["lead", "p"],
        "tolerance": 1e-9,
        "status": "reported",
        "numbers": {"lead": 2, "p": 0.25},
        "decides": True,
    }
    assert list(cautions(lab)) == ["asserted-values"]
    assert meets(lab, "sound")
    assert not meets(lab, "recomputed")
    assert not meets(lab, "recomputed", command=("reproduce",))
    unasked = lab.ok("reproduce")
    assert (unasked["complete"], unasked["reproduced"][0]["verdict"]) == (False, False)

    again = lab.ok(*REPRODUCE, "--require", "recomputed", "--require", "clean")
    assert again["cohorts"][0]["analysis"]["status"] == "recomputed"
    (rerun,) = again["reproduced"]
    assert (rerun["analysis"], rerun["code"]) == ({"lead": 2, "p": 0.25}, ["analysis.py"])
    assert again["complete"]
    assert rerun["sandbox"]


def test_a_paper_s_paragraph_says_what_was_not_computed_again(lab):
    conclude(lab)
    lab.ok("report", "-o", "paper.tex")
    assert "but the analysis was not" in (lab.folder / "paper.tex").read_text("utf-8")


def test_every_view_says_that_the_verdict_is_reported(lab):
    lab.ok("freeze", analysed(lab))
    lab.record(B_LEADS)
    assert "its analysis runs only then" in lab.cli("verify-chain").out
    assert "Reported [reported]" in lab.cli("verdict", "quiz").out
    said = lab.cli("verify-chain").out
    assert "PASS, as reported" in said
    assert "the analysis's p is below 0.3" in said
    assert "the analysis's p is 0.25" in said
    assert "[recomputed]" not in said
    for name in ("report.html", "report.md", "badge.svg", "paper.tex"):
        lab.ok("report", "-o", name)
        assert "as reported" in (lab.folder / name).read_text(), name
    assert ANALYSIS.splitlines()[1] in (lab.folder / "report.md").read_text()
    again = lab.cli(*REPRODUCE).out
    assert "Recomputed [recomputed]" in again
    assert "reported" not in again


def test_other_outcomes_give_the_other_verdict(lab):
    assert conclude(lab, rows("A", wrong=("q1",)) + rows("B"))["verdict"] == "FAIL"


def test_a_forged_number_passes_verify_chain_and_fails_reproduce(lab):
    conclude(lab, rows("A", wrong=("q1",)) + rows("B"))
    forger = Forger(lab.place)
    seq = restate_verdict(forger, verdict="PASS")
    assert lab.findings() == [("wrong-verdict", seq)]  # the rules still judge the criterion

    restate_verdict(forger, values={"lead": 1.0, "p": 0.01})
    assert (lab.claim()["verdict"], lab.claim()["analysis"]["status"]) == ("PASS", "reported")
    assert reproduced(lab) == (1, ["wrong-verdict"], "reported")
    said = lab.cli(*REPRODUCE).out
    assert "the criterion gives FAIL, not PASS, p is recorded as 0.01, and is 0.5" in said


def test_a_number_must_be_within_the_tolerance_and_give_the_same_verdict(lab):
    conclude(lab, analysis={"tolerance": 0.1})
    for p, verdict, expected in [
        (0.15, "PASS", (0, [], "recomputed")),
        (0.149, "PASS", (1, ["wrong-verdict"], "reported")),
        (0.31, "FAIL", (1, ["wrong-verdict"], "reported")),
        (None, "UNDEFINED", (1, ["wrong-verdict"], "reported")),
    ]:
        restate_verdict(Forger(lab.place), verdict=verdict, values={"lead": 2.0, "p": p})
        assert reproduced(lab) == expected, p


def test_with_an_outcome_missing_the_numbers_could_be_anything(lab):
    hypotheses = {"own": {"pass_if": 'correct("B") >= 3'}}
    lab.ok("freeze", analysed(lab, criterion={"pass_if": "p < 2", "hypotheses": hypotheses}))
    lab.record(B_LEADS[:-1])
    assert lab.refused("verdict", "quiz")["code"] == "incomplete"
    verdict = lab.ok("verdict", "quiz", "--incomplete", "One call was lost.")
    assert (verdict["verdict"], verdict["hypotheses"]) == ("INCOMPLETE", {"own": "PASS"})
    assert verdict["values"] == {"lead": None, "p": None}
    assert reproduced(lab) == (0, [], "not-run")
    assert not meets(lab, "recomputed", command=REPRODUCE)
    seq = restate_verdict(Forger(lab.place), verdict="PASS", values={"lead": 1.0, "p": 0.5})
    assert lab.findings() == [("wrong-verdict", seq)]


def test_a_script_that_fails_on_the_real_rows_leaves_the_verdict_incomplete(lab):
    lab.ok("freeze", analysed(lab))
    lab.record([*B_LEADS[:-1], {"item": "q4", "arm": "B", "answer": "CRASH"}])
    detail = lab.refused("verdict", "quiz", exit_code=2)["detail"]
    assert "it cannot bear this answer" in detail
    assert "--incomplete REASON" in detail
    verdict = lab.ok("verdict", "quiz", "--incomplete", "The script crashed.")
    assert (verdict["verdict"], verdict["analysis"]["status"]) == ("INCOMPLETE", "failed")
    assert verdict["result"]["incomplete"] == "The script crashed."
    assert reproduced(lab) == (0, [], "failed")
    said = lab.cli("verify-chain").out
    assert "Concluded without the analysis: The script crashed." in said
    assert "missing" not in said.lower()


def test_a_result_cannot_be_hidden_behind_a_failure(lab):
    lab.ok("freeze", analysed(lab))
    lab.record(rows("A") + rows("B"))
    assert lab.ok("verdict", "quiz", "--incomplete", "It crashed.")["verdict"] == "FAIL"
    nothing = {"lead": None, "p": None}
    restate_verdict(Forger(lab.place), verdict="INCOMPLETE", values=nothing, incomplete="Crashed.")
    assert reproduced(lab) == (1, ["wrong-verdict"], "failed")


def test_numbers_for_a_script_that_crashes_are_not_reproduced(lab):
    lab.ok("freeze", analysed(lab))
    lab.record([*B_LEADS[:-1], {"item": "q4", "arm": "B", "answer": "CRASH"}])
    body = {"cohort": "quiz", "freeze": lab.claim()["freeze"], "verdict": "PASS"}
    Forger(lab.place).append("verdict", {**body, "values": {"lead": 2.0, "p": 0.25}})
    assert reproduced(lab) == (1, ["not-reproduced"], "reported")


def test_a_difference_that_the_sandbox_may_cause_is_could_not_tell(lab, monkeypatch):
    secret = lab.write("outside.txt", "0.1")
    script = f"""\
import json
try:
    p = float(open({str(secret)!r}).read())
except OSError:
    p = 1
print(json.dumps({{"lead": 1, "p": p}}))
"""
    with monkeypatch.context() as patch:
        patch.setattr(analysing, "why_absent", lambda: "it needs Linux")
        verdict = conclude(lab, script=script)
    assert verdict["verdict"] == "PASS"
    assert "runs as you" in verdict["warnings"][0]
    assert reproduced(lab) == (3, ["not-comparable"], "reported")


def telling(expression):
    """A script that gives the checksum of this text."""
    return f"""\
import json, os, zlib
told = {expression}
print(json.dumps({{"lead": zlib.crc32(told.encode()), "p": 0}}))
"""


def test_the_rows_are_fixed_to_the_byte(lab):
    answers = {"q1": "yes", "q2": "no", "q3": "yes"}
    settings = {
        "metrics": ["tokens"],
        "values": {"stars": {"min": 1, "max": 5}},
        "arms": ["B", "A"],
    }
    criterion = {"pass_if": "p < 1", "voids": True}
    script = telling('open("outcomes.jsonl").read()')
    lab.ok("freeze", analysed(lab, script=script, answers=answers, criterion=criterion, **settings))
    more = {"tokens": 7, "stars": 3}
    lab.record(
        [
            {"item": "q2", "arm": "A", "error": "timed out"},
            {"item": "q2", "arm": "B", "answer": "nö", **more},
            {"item": "q1", "arm": "A", "answer": "yes", "trace": ["a", 1], **more},
            {"item": "q1", "arm": "B", "answer": "yes", **more},
            {"item": "q3", "arm": "B", "answer": "yes", "only_void": "x", **more},
        ]
    )
    lab.ok("append", "disclosure", "quiz", "--item", "q3", "--void", "--text", "Ambiguous.")
    lab.ok("append", "arm", "quiz", "C")
    lab.record([{"item": "q1", "arm": "C", "answer": "yes", "only_later": "x", **more}])

    def line(item, arm, answer, score, trace=None, error=None):
        cells = {"item": item, "arm": arm, "repeat": 1, "status": "error" if error else "scored"}
        cells |= {"score": score, "answer": answer, "extracted": answer, "key": answers[item]}
        cells |= {"error": error, "tries": 1, "item.question": f"quiz {item}?"}
        cells |= {"field.trace": trace, "metric.tokens": None if error else 7.0}
        return json.dumps({**cells, "value.stars": None if error else 3.0}) + "\n"

    expected = line("q1", "B", "yes", 1.0) + line("q1", "A", "yes", 1.0, ["a", 1])
    expected += line("q2", "B", "nö", 0.0) + line("q2", "A", None, None, error="timed out")
    assert lab.ok("verdict", "quiz")["values"]["lead"] == crc32(expected.encode())
    assert reproduced(lab) == (0, [], "recomputed")
    assert "may read stars, tokens" in cautions(lab)["asserted-values"]
    assert not meets(lab, "recomputed", command=REPRODUCE)


def test_it_gets_a_constant_seed_and_neither_protocol_nor_runner(lab, monkeypatch):
    monkeypatch.setenv("IDKMESH_SEED", "99")
    lab.write("quiz/code/PREREG.md", "Our plan.")
    lab.write("quiz/code/evaluate.py", "print(1)")
    lab.write("quiz/code/helper.py", "")
    files = {"protocol": "code/PREREG.md", "runner": "code/evaluate.py", "files": ["code"]}
    ours = '[v for k, v in os.environ.items() if k.startswith("IDKMESH")]'
    verdict = conclude(lab, script=telling(f'" ".join({ours} + os.listdir("code"))'), **files)
    assert verdict["values"]["lead"] == crc32(b"1 helper.py")
    assert lab.ok("check", "quiz")["ok"]


def test_its_wheels_are_its_libraries(lab):
    lab.write(f"quiz/{WHEEL}", wheel("marking", LIBRARY))
    verdict = conclude(lab, script=f"import marking\n{ANALYSIS}", analysis={"wheels": "wheels"})
    assert (verdict["verdict"], verdict["analysis"]["wheels"]) == ("PASS", [WHEEL])
    assert reproduced(lab) == (0, [], "recomputed")


def test_what_is_no_finite_number_is_undefined(lab):
    script = """print('{"lead": true, "p": NaN, "big": 1e999, "none": null, "other": "text"}')"""
    verdict = conclude(lab, script=script, analysis={"gives": ["lead", "p", "big", "none"]})
    assert verdict["verdict"] == "UNDEFINED"
    assert verdict["values"] == {"lead": 1, "p": None, "big": None, "none": None}
    assert reproduced(lab) == (0, [], "recomputed")


def test_a_what_if_that_needs_the_numbers_counts_as_deciding(lab):
    rules = [
        {"verdict": "ABORTED", "when": 'accuracy("B") < 0.3'},
        {"verdict": "PASS", "when": "lead > 0"},
    ]
    criterion = {"rules": rules, "otherwise": "FAIL"}
    with_error = [*rows("A", wrong=ANSWERS)[:3], ERROR]
    conclude(lab, with_error + rows("B"), criterion=criterion)
    assert (lab.claim()["verdict"], grave(lab)) == ("PASS", {"errors-decide"})
    lab.ok("append", "disclosure", "quiz", "--item", "q1", "--text", "It may have leaked.")
    assert grave(lab) == {"errors-decide", "disclosed-items-decide"}

    other = Lab(lab.folder / "other")
    conclude(other, with_error + rows("B", wrong=ANSWERS), criterion=criterion)
    assert (other.claim()["verdict"], grave(other)) == ("ABORTED", set())


def test_an_amended_rule_is_judged_by_the_same_numbers_and_an_amended_key_by_none(lab):
    pin = lab.ok("freeze", analysed(lab, criterion={"pass_if": "p < 0.4"}))["freeze"]
    analysed(lab)
    amend(lab)
    lab.record(B_LEADS)
    lab.ok("verdict", "quiz")
    assert grave(lab, "--pin", pin) == set()
    analysed(lab, criterion={"pass_if": "p < 0.1"})
    assert amend(lab)["verdict"] == "FAIL"
    analysed(lab, answers={**ANSWERS, "q4": "yes"})
    assert amend(lab)["verdict"] == "INCOMPLETE"
    assert reproduced(lab) == (0, [], "recomputed")

    for change in ({"analysis": {"tolerance": 1}}, {"script": ANALYSIS + "# mended\n"}):
        analysed(lab, **change)
        assert (
            lab.refused("append", "amendment", "quiz", "--reason", "x")["code"] == "already-frozen"
        )


def test_it_gets_the_key_that_governs(lab):
    script = (
        'import json\nprint(json.dumps({"lead": len(json.load(open("key.json"))["q4"]), "p": 0}))'
    )
    lab.ok("freeze", analysed(lab, script=script))
    analysed(lab, script=script, answers={**ANSWERS, "q4": "never"})
    amend(lab)
    lab.record(B_LEADS)
    assert lab.ok("verdict", "quiz")["values"]["lead"] == len("never")


def test_under_a_seal_it_is_tried_at_the_freeze_and_runs_after_the_reveal(lab):
    sealed = ["items.jsonl", "key.json", "analysis.py"]
    lab.refused("freeze", analysed(lab, script="raise SystemExit(4)", sealed=sealed), exit_code=2)
    lab.ok("freeze", analysed(lab, sealed=sealed))
    lab.record(B_LEADS)
    assert lab.refused("verdict", "quiz")["code"] == "still-sealed"
    assert lab.ok("status", "quiz")["cohorts"][0]["next"] == ["append", "reveal", "quiz"]
    lab.ok("append", "reveal", "quiz")
    assert lab.ok("verdict", "quiz")["verdict"] == "PASS"
    assert reproduced(lab) == (0, [], "recomputed")


def test_a_later_arm_has_its_own_rule_and_no_analysis(lab):
    criterion = {"pass_if": "p < 0.3", "later_arms": {"pass_if": 'wins("new", "A") >= 2'}}
    conclude(lab, criterion=criterion)
    lab.ok("append", "arm", "quiz", "C")
    lab.record(rows("C"))
    verdict = lab.ok("verdict", "quiz", "--arm", "C")
    assert (verdict["verdict"], verdict["values"], verdict["analysis"]) == ("PASS", {}, None)
    assert meets(lab, "recomputed", command=("verify-chain", "--arm", "C"))
    assert reproduced(lab) == (0, [], "recomputed")


def test_a_redaction_among_its_rows_keeps_the_numbers_reported(lab):
    lab.ok("freeze", analysed(lab))
    lab.ok("append", "outcome", "quiz", lab.write("results.jsonl", B_LEADS), "--detach")
    lab.ok("verdict", "quiz")
    assert reproduced(lab) == (0, [], "recomputed")
    detached = Forger(lab.place).last("outcome").body["detached"]
    lab.ok("append", "redaction", detached, "--reason", "It held a name.")
    assert grave(lab) == {"redacted-evidence"}
    assert reproduced(lab) == (0, [], "reported")


def test_a_void_that_comes_in_during_the_analysis_stops_the_verdict(lab, monkeypatch):
    lab.ok("freeze", analysed(lab, criterion={"pass_if": "p < 0.3", "voids": True}))
    lab.record(B_LEADS)
    run = analysing.numbers_or_why_not

    def while_another_writes(*given):
        lab.spawn("append", "disclosure", "quiz", "--item", "q1", "--void", "--text", "Leaked.")
        return run(*given)

    with monkeypatch.context() as patch:
        patch.setattr(analysing, "numbers_or_why_not", while_another_writes)
        assert "run this again" in lab.cli("verdict", "quiz").err
    assert lab.ok("verdict", "quiz")["values"] == {"lead": 1, "p": 0.5}


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("import pandsa", "No module named 'pandsa'"),
        ("print('fitting...')\n" + ANALYSIS, "Anything else belongs on stderr"),
        ("""print('{"lead": 1}')""", "printed no p"),
        ("""print('{"lead": 1, "p": "0.01"}')""", "printed '0.01' for p"),
    ],
)
def test_the_freeze_refuses_a_script_that_fails_on_made_up_rows(lab, script, said):
    detail = lab.refused("freeze", analysed(lab, script=script), exit_code=2)["detail"]
    assert "made-up rows" in detail
    assert said in detail


def test_the_freeze_warns_of_what_would_fail_later(lab):
    script = ANALYSIS.replace('row["score"] or 0', 'row["score"] + random.random()')
    file = analysed(lab, script=f"import random\n{script}")
    unsteady, fails = lab.ok("freeze", file, "--dry-run")["warnings"]
    assert "Seed it from IDKMESH_SEED" in unsteady
    assert 'whose status is "error"' in fails
    lab.ok(
        "append",
        "cohort",
        analysed(lab, script="import os\nos.environ['IDKMESH_TRIAL']\n" + ANALYSIS),
    )
    assert lab.ok("freeze", "quiz")["warnings"] == []


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"analysis": {"gives": ["lead", "p", "a b"]}}, "cannot name a number"),
        ({"analysis": {"gives": ["lead", "p", "key"]}}, "cannot name a number"),
        ({"analysis": {"tolerence": 1}}, "Did you mean 'tolerance'"),
        ({"analysis": {"command": "python analyse.py"}}, "[analysis] command names analyse.py"),
        ({"analysis": {"protocol": "PREREG.md"}}, "Move it above"),
        ({"criterion": {"let": {"p": "1"}}}, "p is a let of the criterion already"),
        ({"criterion": {"pass_if": "low(lead) > 0"}}, "cannot be resampled"),
        ({"criterion": {"pass_if": "mean(A.score - p) > 0"}}, "has a value for each item"),
        ({"criterion": {"let": {"q": "p"}, "later_arms": {"pass_if": "q < 1"}}}, "only the frozen"),
        ({"criterion": {"later_arms": {"rank_by": "mean(new.score) - p"}}}, "only the frozen"),
    ],
)
def test_unsound_settings_are_refused(lab, settings, said):
    assert said in lab.refused("freeze", analysed(lab, **settings), exit_code=2)["detail"]


def test_a_frozen_file_that_hides_a_module_from_it_is_grave(lab):
    lab.write("quiz/statistics.py", "")
    lab.ok("freeze", analysed(lab, files=["statistics.py"]))
    assert grave(lab) == {"shadowed-module"}


def test_it_needs_rules_3(tmp_path):
    lab = Lab(tmp_path / "old", rules=2)
    assert lab.refused("freeze", analysed(lab))["code"] == "needs-upgrade"


def test_its_output_fits_the_schemas(lab):
    lab.write("quiz/PREREG.md", "Our plan.\n")
    printed = {"verdict": conclude(lab, protocol="PREREG.md")}
    lab.write("quiz/PREREG.md", "Our plan.\nA deviation.\n")
    printed |= {"append-amendment": amend(lab), "reproduce": lab.ok(*REPRODUCE)}
    assert {
        name: schemas.problem(f"output#{name}", each) for name, each in printed.items()
    } == dict.fromkeys(printed)


def test_it_gets_no_note_and_no_undeclared_metric():
    """Nothing checks those, so a forged one would give a number that reads recomputed."""
    cells = {"note": "forged", "metrics": {"tokens": 7, "cost": 1}}
    empty = {"item_fields": {}, "fields": {}, "values": {}}
    row = Row(**{**dict.fromkeys(Row._fields), **cells, **empty})
    (line,) = AnalysedRows(SimpleNamespace(metrics=["cost"], values={}), lambda: [row])()
    assert {name for name, cell in json.loads(line).items() if cell} == {"metric.cost"}


@pytest.mark.parametrize(
    ("ours", "verdict", "expected"),
    [
        ("a remark", "PASS", (0, [], "recomputed")),
        ("the same verdict", "PASS", (0, [], "recomputed")),
        ("a void", "PASS", (3, ["not-comparable"], "reported")),
        ("another answer", "CONTESTED", (3, ["not-comparable"], "reported")),
    ],
)
def test_a_verdict_from_another_branch_is_held_to_the_rows_here(
    lab, tmp_path, ours, verdict, expected
):
    lab.ok("freeze", analysed(lab, criterion={"pass_if": "p < 0.3", "voids": True}))
    lab.record(B_LEADS[1:])
    other = Lab(shutil.copytree(lab.folder, tmp_path / "other"), init=False)
    other.record(B_LEADS[:1])
    other.ok("verdict", "quiz")
    void = ["--item", "q1", "--void"] if ours == "a void" else []
    lab.ok("append", "disclosure", "quiz", "--text", "Ambiguous.", *void)
    lab.record(rows("A", items=["q1"]) if ours == "another answer" else B_LEADS[:1])
    if ours == "the same verdict":
        lab.ok("verdict", "quiz")
    lab.ok("rejoin", other.place)
    assert (lab.claim()["verdict"], reproduced(lab)) == (verdict, expected)
    assert meets(lab, "sound") == (expected[0] == 0)


@pytest.mark.parametrize(("weight", "expected"), [(1, set()), (9, {"terms-not-pinned"})])
def test_a_pin_covers_the_other_columns_of_the_key_file(lab, weight, expected):
    def write(weight, title):
        lines = [f"{item},{answer},{weight}" for item, answer in ANSWERS.items()]
        lab.write("quiz/key.csv", "\n".join(["id,answer,weight", *lines]))
        plan = {"evaluator": "answer-key@2", "key": "key.csv", "key_field": "answer"}
        return analysed(lab, plan=plan, title=title)

    pin = lab.ok("freeze", write(1, "Before"))["freeze"]
    write(weight, "After")
    amend(lab)
    lab.record(B_LEADS)
    lab.ok("verdict", "quiz")
    assert grave(lab, "--pin", pin) == expected


@pytest.mark.parametrize("is_swapped", [False, True])
def test_a_successor_cannot_swap_the_pinned_script_for_a_spare(lab, is_swapped):
    scripts = [ANALYSIS, """print('{"lead": 1, "p": 0}')"""]
    lab.write("first/spare.py", scripts[1])
    pin = lab.ok("freeze", analysed(lab, "first", files=["spare.py"]))["freeze"]
    used, spare = reversed(scripts) if is_swapped else scripts
    lab.write("quiz/spare.py", spare)
    conclude(lab, script=used, files=["spare.py"], supersedes=["first"])
    assert ("terms-not-pinned" in grave(lab, "--pin", pin)) == is_swapped


def test_an_analysis_with_no_frozen_arm_to_read_is_refused(lab):
    lab.write("quiz/analyse.py", """print('{"b": 1}')""")
    analysis = {"command": ["python", "analyse.py"], "gives": ["b"]}
    file = lab.cohort_file(arms=[], criterion={}, analysis=analysis)
    assert "quiz has none" in lab.refused("freeze", file, exit_code=2)["detail"]
