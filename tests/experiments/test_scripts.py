"""Cohorts that a frozen script scores, and their calibration."""

import pytest

from support.experiments import example, scripted
from support.lab import rows

SHOUTED = example("q3", "reject", "YES", "shouting")  # the script accepts it


def misjudged(receipt):
    return [each for each in receipt["examples"] if each["misjudged"]]


def test_a_misjudged_example_refuses_the_freeze_and_cannot_be_waived(lab):
    file = scripted(lab, examples=[SHOUTED])
    for options in ([], ["--dry-run"], ["--uncalibrated", "please"]):
        finding = lab.refused("freeze", file, *options)
        assert finding["code"] == "uncalibrated"
        assert "accepts shouting" in finding["detail"]


def test_min_agreement_admits_it_and_the_claim_names_the_blind_spot(lab):
    strict = scripted(lab, examples=[SHOUTED], plan={"min_agreement": 0.7})
    assert lab.refused("freeze", strict)["code"] == "uncalibrated"
    lab.ok("freeze", scripted(lab, examples=[SHOUTED], plan={"min_agreement": 0.6}))
    calibration = lab.claim()["calibration"]
    assert (calibration["status"], calibration["blind_to"]) == ("green", ["shouting"])
    assert "shouting" in lab.cli("verify-chain").out


def test_a_script_with_no_examples_needs_a_waiver(lab):
    scripted(lab)
    file = lab.cohort_file(plan={"evaluator": "command@1", "command": ["python", "score.py"]})
    assert lab.refused("freeze", file)["code"] == "uncalibrated"
    lab.ok("freeze", file, "--uncalibrated", "no time")
    assert lab.claim()["calibration"]["waiver"] == "no time"


def test_examples_carry_over_to_new_drafts_and_other_cohorts_until_retracted(lab):
    lab.ok("append", "cohort", scripted(lab))
    (wrong,) = misjudged(lab.ok("calibrate", "quiz", lab.write("more.jsonl", [SHOUTED])))
    assert lab.refused("freeze", scripted(lab, title="edited"))["code"] == "uncalibrated"
    assert lab.refused("freeze", scripted(lab, "other"))["code"] == "uncalibrated"
    retract = ("calibrate", "quiz", "--retract", wrong["id"][:12])
    assert "reason" in lab.refused(*retract, exit_code=2)["detail"]
    assert lab.ok(*retract, "--reason", "case is free")["status"] == "green"
    scripted(lab)  # undoes the edit
    lab.ok("freeze", "quiz")
    retracted = lab.claim()["calibration"]["retracted"]
    assert retracted == [{"example": wrong["id"], "reason": "case is free"}]
    assert lab.ok("reproduce", "--allow-exec")["complete"]


@pytest.mark.parametrize("sealed", [[], ["key.json"]])
def test_an_example_of_the_frozen_table_stays_retracted(lab, sealed):
    lab.ok("append", "cohort", scripted(lab, examples=[SHOUTED], sealed=sealed))
    withdrawal = lab.write("more.jsonl", [{**SHOUTED, "retract": "case is free"}])
    assert "on record" in lab.refused("calibrate", "quiz", withdrawal, exit_code=2)["detail"]
    assert len(misjudged(lab.ok("calibrate", "quiz"))) == 1
    assert lab.ok("calibrate", "quiz", withdrawal)["status"] == "green"
    assert lab.ok("calibrate", "quiz")["status"] == "green"
    lab.ok("freeze", "quiz")
    if sealed:
        lab.ok("append", "reveal", "quiz")
    assert lab.ok("reproduce", "--allow-exec")["ok"]


def test_a_defect_found_after_the_freeze_shows_on_the_claim(lab):
    lab.ok("freeze", scripted(lab))
    lab.write("shouted.txt", "YES\r\n")
    table = lab.write("more.csv", "item,expect,class,file\nq3,reject,shouting,shouted.txt\n")
    lab.ok("calibrate", "quiz", table)
    calibration = lab.claim()["calibration"]
    assert (calibration["later"], calibration["blind_to"]) == ("red", ["shouting"])


def test_a_key_is_calibrated_by_itself_and_a_harness_not_at_all(lab):
    lab.freeze()
    assert lab.claim()["calibration"]["status"] == "green"
    lab.freeze("told", topic="told", plan={"evaluator": "reported@1"})
    assert lab.claim("told")["calibration"]["status"] == "not-applicable"
    lab.refused("calibrate", "told", exit_code=2)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [("CRASH", "out of luck"), ("HANG", "within"), ("NONSENSE", "fine"), ("TOO MUCH", "printed")],
)
def test_a_script_that_misbehaves_gives_an_error_and_no_score(lab, answer, cause):
    scripted(lab)
    timeout = 0.5 if answer == "HANG" else 60
    plan = {"evaluator": "command@1", "command": "python score.py", "timeout": timeout}
    lab.ok("freeze", lab.cohort_file(plan=plan, files="key.json"), "--uncalibrated", "none yet")
    others = [] if answer == "HANG" else rows("A")
    results = lab.write("r.jsonl", [{"item": "q2", "arm": "B", "answer": answer}, *others])
    detail = lab.refused("append", "outcome", "quiz", results, exit_code=2)["detail"]
    assert cause in detail
    assert "line 1" in detail


def test_a_script_that_crashes_on_an_example_freezes_nothing(lab):
    file = scripted(lab, examples=[example("q3", "reject", "CRASH")])
    assert "an example of q3" in lab.refused("freeze", file, exit_code=2)["detail"]


def test_the_frozen_script_scores_and_not_the_working_one(lab):
    lab.ok("freeze", scripted(lab))
    lab.write("quiz/score.py", "import sys\nfor _ in sys.stdin: print('{\"score\": 1}')")
    lab.record(rows("A", wrong=["q1", "q2"]) + rows("B"))
    assert lab.ok("verdict", "quiz")["values"] == {"b": 2, "c": 0}
