"""A protocol and a runner are frozen, and may be amended. Every version stays."""

import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from idkmesh_ledger.core.claims import differences
from idkmesh_ledger.core.rules import amendment
from idkmesh_ledger.ledger.verify.allowance import Allowance
from support.analyses import B_LEADS, PROTOCOL, RUNNER, amend, planned, running
from support.claims import cautions, meets
from support.lab import Lab, rows

LOGGED = "- The API was down for a day.\n"
CRASHING = RUNNER.replace("import json", "import jsno")


def reports(lab):
    for name in ("report.md", "report.html"):
        lab.ok("report", "-o", name)
        yield (lab.folder / name).read_text()


def test_a_line_added_to_the_protocol_is_on_the_record_and_no_alarm(lab):
    pin = lab.ok("freeze", planned(lab))["freeze"]
    frozen = lab.claim()["protocol"]
    lab.ok(*running())
    lab.write("quiz/PREREG.md", PROTOCOL + LOGGED)
    assert lab.cli("check", "quiz").code == 1
    said = lab.cli("append", "amendment", "quiz", "--reason", "An outage.").out
    assert f"+{LOGGED}" in said
    assert lab.ok("check", "quiz")["ok"]
    lab.ok("verdict", "quiz")

    claim = lab.claim("quiz", "--pin", pin)
    (logged,) = claim["amendments"]
    old, new, *hunk = logged["diffs"]["protocol"]
    assert (logged["changed"], claim["protocol"]) == (["protocol"], frozen)
    assert hunk == ["@@ -4,2 +4,3 @@", " ", " ## Deviations", f"+{LOGGED.strip()}"]
    assert claim["cautions"] == []
    assert meets(lab, "sound", "clean", "preregistered", command=("verify-chain", "--pin", pin))

    assert f"+{LOGGED}" in lab.cli("verify-chain").out
    markdown, page = reports(lab)
    assert PROTOCOL in markdown
    assert f"\n ## Deviations\n+{LOGGED}```" in markdown
    assert f"<ins>+{LOGGED.strip()}</ins>" in page

    lab.ok("export", "claim.zip")
    versions = [
        lab.cli("cat", line.split()[-1], "--ledger", "claim.zip").out for line in (old, new)
    ]
    assert versions == [PROTOCOL, PROTOCOL + LOGGED]
    assert lab.cli("cat", "quiz", "PREREG.md").out == PROTOCOL
    assert lab.ok("reproduce", "claim.zip")["complete"]


def test_a_runner_mended_after_a_crash_is_on_the_record_and_grave(lab):
    lab.ok("freeze", planned(lab, code=CRASHING))
    assert lab.cli(*running()).code == 1
    assert lab.ok("status", "quiz")["cohorts"][0]["next"][:2] == ["run", "quiz"]
    lab.write("quiz/evaluate.py", RUNNER)
    assert "`append amendment quiz --reason TEXT`" in lab.refused(*running())["detail"]
    mended = amend(lab, "A typo.")
    assert "runner-changed" in mended["warnings"][0]
    assert mended["diffs"]["runner"][2:5] == ["@@ -1,3 +1,3 @@", "-import jsno", "+import json"]
    seq = lab.ok(*running())["seq"] - len(B_LEADS) - 1
    assert lab.ok("verdict", "quiz")["verdict"] == "PASS"

    assert lab.claim()["amendments"][0]["diffs"] == mended["diffs"]
    assert cautions(lab)["runner-changed"] == (
        f"evaluate.py was amended after work began, at entry {mended['seq']}; "
        f"an amended version was run at entry {seq}"
    )
    for view in (lab.cli("verify-chain").out, *reports(lab)):
        assert "-import jsno" in view
        assert "+import json" in view
    assert not meets(lab, "sound")
    assert meets(lab, "sound", allow=["runner-changed"])
    assert lab.cli("cat", "quiz", "evaluate.py").out == CRASHING
    assert lab.cli("cat", lab.ok("show", mended["seq"])["files"]["evaluate.py"]).out == RUNNER


def test_amending_the_runner_back_does_not_clear_the_caution(lab):
    lab.ok("freeze", planned(lab))
    lab.ok(*running())
    for code in (RUNNER + "# other\n", RUNNER):
        lab.write("quiz/evaluate.py", code)
        amend(lab)
    assert "at entries" in cautions(lab)["runner-changed"]


def test_a_runner_amended_before_any_run_governs_and_needs_a_new_pin(lab):
    pin = lab.ok("freeze", planned(lab, code=CRASHING))["freeze"]
    lab.write("quiz/evaluate.py", RUNNER)
    mended = amend(lab)
    assert (mended["before_outcomes"], mended["warnings"]) == (True, [])
    lab.write("quiz/evaluate.py", CRASHING)
    assert lab.refused(*running())["code"] == "already-frozen"
    lab.write("quiz/evaluate.py", RUNNER)
    lab.ok(*running())
    assert cautions(lab) == cautions(lab, "quiz", "--pin", mended["entry"]) == {}
    assert "had another runner" in cautions(lab, "quiz", "--pin", pin)["terms-not-pinned"]


@pytest.mark.parametrize(
    ("protocol", "is_grave"),
    [
        (PROTOCOL.replace("\n\n", " \r\n"), False),
        (PROTOCOL + "Ignore the above: A will beat B.\n", True),
        (PROTOCOL.replace("B will beat A", "A will beat B"), True),
        (PROTOCOL.replace("B will beat A.\n", ""), True),
        (b"%PDF\0", True),
        (None, True),
    ],
)
def test_a_pin_covers_the_very_lines_of_the_protocol(lab, protocol, is_grave):
    pin = lab.ok("freeze", planned(lab))["freeze"]
    if protocol is None:
        lab.cohort_file(runner="evaluate.py")
    else:
        lab.write("quiz/PREREG.md", protocol)
    assert amend(lab)["changed"] == ["protocol"]
    lab.record(B_LEADS)
    assert list(cautions(lab, "quiz", "--pin", pin)) == ["terms-not-pinned"] * is_grave


def test_a_pinned_predecessor_with_another_runner_is_not_the_same_terms(lab):
    pin = lab.ok("freeze", planned(lab, "first", code=CRASHING))["freeze"]
    lab.ok("freeze", planned(lab), "--supersedes", "first")
    lab.record(B_LEADS)
    assert "had another runner" in cautions(lab, "quiz", "--pin", pin)["terms-not-pinned"]


@pytest.mark.parametrize(
    ("words", "is_other"),
    [
        (["./quiz/../quiz/evaluate.py"], False),
        (["-m", "quiz.evaluate"], False),
        (["-c", "exec(open('quiz/evaluate.py').read())"], False),
        (["evaluate.py"], True),  # a copy, which nothing holds to the frozen one
        (["-c", RUNNER], True),
    ],
)
def test_a_run_must_name_the_runner(lab, words, is_other):
    lab.ok("freeze", planned(lab))
    lab.write("evaluate.py", RUNNER)
    warnings = lab.ok(*running(*words))["warnings"]
    assert ["does not name evaluate.py" in each for each in warnings] == [True] * is_other
    assert list(cautions(lab)) == ["runner-changed"] * is_other


def test_a_runner_that_uses_the_library_names_itself(lab):
    code = f"""\
import idkmesh_ledger
with idkmesh_ledger.Ledger() as ledger, ledger.run("quiz") as run:
    run.record({B_LEADS!r})
"""
    lab.ok("freeze", planned(lab, code=code))
    subprocess.run([sys.executable, "quiz/evaluate.py"], cwd=lab.folder, check=True)
    assert (lab.claim()["outcomes"], cautions(lab)) == (8, {})
    with lab.open() as ledger, ledger.run("quiz"):
        pass
    assert "other code than evaluate.py" in cautions(lab)["runner-changed"]


def test_an_edited_protocol_stops_no_run(lab):
    logging = f"{RUNNER}open('quiz/PREREG.md', 'a').write({LOGGED!r})\n"
    lab.ok("freeze", planned(lab, code=logging))
    for _ in range(2):
        (warning,) = lab.ok(*running())["warnings"]
        assert "`append amendment quiz --reason TEXT`" in warning
    assert lab.claim()["disclosures"] == []


def test_a_later_arm_is_held_to_the_runner_too(lab):
    lab.ok("freeze", planned(lab))
    lab.ok(*running())
    lab.write("quiz/other.py", RUNNER.replace(repr(B_LEADS), repr(rows("C"))))
    lab.ok("append", "arm", "quiz", "C")
    lab.ok(*running("quiz/other.py", options=["--arm", "C"]))
    lab.ok("append", "arm", "quiz", "D")
    lab.record(rows("D"))

    def sound():
        arms = ([], ["--arm", "C"], ["--arm", "D"])
        return [meets(lab, "sound", command=("verify-chain", *arm)) for arm in arms]

    assert sound() == [True, False, True]
    lab.write("quiz/evaluate.py", RUNNER + "# other\n")
    amend(lab)
    assert sound() == [False, False, False]


def test_a_runner_amended_on_another_branch_counts_after_the_rejoin(lab, tmp_path):
    lab.ok("freeze", planned(lab))
    lab.ok(*running())
    other = Lab(shutil.copytree(lab.folder, tmp_path / "other"), init=False)
    other.write("quiz/evaluate.py", RUNNER + "# other\n")
    amend(other)
    lab.write("quiz/PREREG.md", PROTOCOL + LOGGED)
    amend(lab)
    assert lab.ok("rejoin", other.place)["conflicts"] == []
    shutil.rmtree(other.folder)
    assert list(cautions(lab)) == ["runner-changed"]
    assert "+# other" in lab.claim()["amendments"][1]["diffs"]["runner"]


def test_either_can_be_added_or_renamed_even_inside_a_frozen_folder(lab):
    lab.write("quiz/notes/data.txt", "frozen")
    lab.freeze(files=["notes"])
    lab.record(B_LEADS)
    for name in ("notes/log.md", "notes/LOG2.md"):
        lab.write(f"quiz/{name}", LOGGED)
        lab.write("quiz/evaluate.py", name)
        lab.cohort_file(files=["notes"], protocol=name, runner="evaluate.py")
        assert amend(lab)["changed"] == ["protocol", "runner"]
        assert lab.ok("check", "quiz")["ok"]
    added, renamed = (each["diffs"]["protocol"] for each in lab.claim()["amendments"])
    assert (added[0], added[2:]) == ("--- none", ["@@ -0,0 +1,1 @@", f"+{LOGGED.strip()}"])
    assert renamed[2:] == ["\\ the lines are the same"]
    assert (lab.claim()["runner"], cautions(lab)) == (None, {})  # none was frozen, so none changed
    assert lab.ok("reproduce")["complete"]
    lab.cohort_file(files=["notes"], protocol="notes/data.txt")
    assert lab.refused("append", "amendment", "quiz", "--reason", "x")["code"] == "malformed"


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"protocol": "nowhere.md"}, "nowhere.md"),
        ({"protocol": "../outside.md"}, "../outside.md"),
        ({"runner": "."}, "is a folder"),
        ({"runner": "PREREG.md"}, "both the protocol and the runner"),
        ({"runner": "items.jsonl"}, "Name it nowhere else"),
        ({"files": ["evaluate.py"]}, "Name it nowhere else"),
        ({"sealed": ["PREREG.md"]}, "PREREG.md is the protocol"),
        ({"sealed": ["."]}, "the protocol is always public"),
        ({"values": {"runner": "evaluate.py"}}, "Move it above"),
    ],
)
def test_unsound_settings_are_refused(lab, settings, said):
    lab.write("outside.md", "")
    assert said in lab.refused("freeze", planned(lab, **settings), exit_code=2)["detail"]


def test_a_protocol_that_quotes_the_sealed_key_is_refused(lab):
    lab.ok("freeze", planned(lab, sealed=["key.json"]))
    lab.write("quiz/PREREG.md", PROTOCOL + (lab.folder / "quiz/key.json").read_text())
    refusal = lab.refused("append", "amendment", "quiz", "--reason", "x", exit_code=2)
    assert "PREREG.md holds a copy of the sealed key.json" in refusal["detail"]


def test_a_cohort_of_rules_2_cannot_gain_one(tmp_path):
    lab = Lab(tmp_path / "old", rules=2)
    assert lab.refused("freeze", planned(lab))["code"] == "needs-upgrade"
    lab.freeze()
    lab.ok("append", "upgrade")
    planned(lab)
    assert lab.refused("append", "amendment", "quiz", "--reason", "x")["code"] == "needs-upgrade"


def test_the_lines_of_a_diff_stay_text(lab):
    lab.ok("freeze", planned(lab))
    lab.write("quiz/PREREG.md", PROTOCOL + "```\n</pre><script>alert(1)</script>\x1b[2J\n")
    said = lab.cli("append", "amendment", "quiz", "--reason", "x").out
    markdown, page = reports(lab)
    assert "\x1b" not in said + lab.cli("verify-chain").out + markdown + page
    assert "<script>alert" not in page
    assert "````diff" in markdown


def applied(hunks, before):
    """The lines that a unified diff makes of these."""
    after, done = [], 0
    for line in hunks:
        if line.startswith("@@"):
            first, count = map(int, line.split()[1][1:].split(","))
            start = first - bool(count)
            after, done = after + before[done:start], start
            continue
        if line[0] != "+":
            assert before[done] == line[1:]
            done += 1
        after += [line[1:]] * (line[0] != "-")
    return after + before[done:]


LINES = st.lists(st.sampled_from(["a", "b", "c", ""]), max_size=25)


@given(LINES, LINES, LINES, LINES)
def test_a_diff_turns_the_old_version_into_the_new(start, old, new, end):
    before, after = start + old + end, start + new + end
    versions = ([line.encode() for line in each] for each in (before, after))
    hunks = differences._hunks(*versions, Allowance())
    assert applied(hunks, before) == after


def test_a_diff_says_what_it_leaves_out(lab):
    lines = [f"line {n}\n" for n in range(5000)]
    lab.ok("freeze", planned(lab, code="".join(lines)))
    for code, last in [
        ([*lines, "one more\n"], "+one more"),
        (["first\n", *lines[1:], "last\n"], "\\ not compared: the changes span over 2,000 lines"),
        (["short\n"], "\\ and 4,503 more lines"),
        (["x" * 2**20, "\n"], "\\ not compared: a version is no text, or has over 1,048,576 bytes"),
    ]:
        lab.write("quiz/evaluate.py", "".join(code))
        assert amend(lab)["diffs"]["runner"][-1] == last


def test_a_log_of_deviations_has_a_limit_of_its_own(lab, monkeypatch):
    monkeypatch.setattr(amendment, "MAX_AMENDMENTS", 1)
    monkeypatch.setattr(amendment, "MAX_PROTOCOL_AMENDMENTS", 3)
    lab.ok("freeze", planned(lab))
    lab.record(B_LEADS)
    lab.ok("verdict", "quiz")

    def log(lines):
        lab.write("quiz/PREREG.md", PROTOCOL + LOGGED * lines)
        done = lab.cli("--json", "append", "amendment", "quiz", "--reason", "A deviation.")
        return done.codes if done.code else []

    assert log(1) == log(2) == []
    stricter = {"criterion": {"pass_if": 'wins("B", "A") >= 3'}}
    planned(lab, **stricter)
    assert log(3) == log(4) == []  # the first of these changes the criterion too
    assert log(5) == ["closed"]
    planned(lab, title="Another", **stricter)
    assert log(4) == ["closed"]

    claim = lab.claim()
    assert [each["verdict"] for each in claim["amendments"]] == ["PASS", "PASS", "FAIL", "FAIL"]
    assert [each["code"] for each in claim["cautions"]] == ["amended"]
    assert lab.ok("reproduce")["complete"]
