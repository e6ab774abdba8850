"""`gate` on a local ledger. test_pull_requests.py has it on a git remote."""

import json
import os
import shlex
import sys
import time
from contextlib import chdir
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from idkmesh_ledger import schemas
from support.git_remote import git
from support.graders import with_wheels
from support.lab import ANSWERS, Lab, files_of, rows

CRITERION = {"later_arms": {"pass_if": "mean(new.score - base.score) >= 0"}}
COPY = (sys.executable, "-c", "import shutil; shutil.copy('ready.jsonl', 'out.jsonl')")
KILLED = (*COPY[:2], f"{COPY[2]}; import os; os.kill(os.getpid(), 9)")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it needs signals")


def frozen(lab, criterion=CRITERION, **settings):
    lab.freeze(arms=["A"], criterion=criterion, **{"retries": 2, **settings})
    lab.record(rows("A", wrong=["q1"]))
    return lab


@pytest.fixture
def team(lab):
    return frozen(lab)


def answers(wrong=(), errors=(), items=tuple(ANSWERS)):
    given = [{"item": row["item"], "answer": row["answer"]} for row in rows("", wrong, items)]
    return [{"item": r["item"], "error": "HTTP 429"} if r["item"] in errors else r for r in given]


def words(*options, arm="pr", command=COPY):
    return ["gate", "quiz", "--arm", arm, "--collect", "out.jsonl", *options, "--", *command]


def gate(lab, results, *options, **settings):
    lab.write("ready.jsonl", results)
    (lab.folder / "out.jsonl").unlink(missing_ok=True)
    done = lab.cli("--json", *words(*options, **settings))
    assert schemas.problem("output#gate", done.json) is None, done.out
    return done


def state(done):
    return done.code, done.json["verdict"], done.json["attempts"]


def arm_claim(lab):
    return lab.claim()["later_arms"][0]


@pytest.mark.parametrize(("wrong", "code", "verdict"), [(["q2"], 0, "PASS"), (ANSWERS, 1, "FAIL")])
def test_a_verdict_is_recorded_once_and_then_only_given(team, wrong, code, verdict):
    assert state(gate(team, answers(wrong))) == (code, verdict, 1)
    before = files_of(team.place)
    again = gate(team, answers())
    assert (state(again), again.json["run"], again.json["ok"]) == (
        (code, verdict, 1),
        None,
        not code,
    )
    assert files_of(team.place) == before
    assert not (team.folder / "out.jsonl").exists()
    assert (arm_claim(team)["order"], arm_claim(team)["baseline"]) == ("chain-order", "A")


def test_a_burst_of_errors_concludes_nothing_while_it_has_tries_left(team):
    done = gate(team, answers(errors=["q2", "q3", "q4"]))
    assert (state(done), done.codes) == ((3, None, 1), ["undecided"])
    assert "3 errors with tries left" in done.json["waiting_for"]
    assert state(gate(team, answers(errors=["q2", "q3"]))) == (3, None, 2)
    assert state(gate(team, answers())) == (0, "PASS", 3)
    assert team.ok("verify-chain", "--arm", "pr", "--require", "sound")["ok"]


def test_errors_that_have_no_tries_left_or_cannot_decide_do_not_hold_it_up(team):
    burst = answers(errors=ANSWERS)
    found = [state(gate(team, burst)) for _ in range(3)]
    assert found == [(3, None, 1), (3, None, 2), (1, "FAIL", 3)]
    assert state(gate(team, answers(errors=["q4"]), arm="good")) == (0, "PASS", 1)
    assert state(gate(team, answers(["q1", "q2"], errors=["q4"]), arm="bad")) == (1, "FAIL", 1)


def test_a_second_call_cannot_replace_an_answer(team):
    assert state(gate(team, answers(wrong=["q1", "q2"], items=["q1", "q2"]))) == (3, None, 1)
    done = gate(team, answers())
    assert state(done) == (1, "FAIL", 2)
    assert "rows-left-out" in [caution["code"] for caution in done.json["cautions"]]


def test_the_library_starts_the_command_or_calls_a_function_that_sees_the_open_slots(team):
    asked = []

    def work(run):
        slots = Path(run.environment["IDKMESH_OPEN_SLOTS"]).read_text().splitlines()
        asked.append([(slot["item"], slot["try"]) for slot in map(json.loads, slots)])
        errors = ["q2", "q3"] if len(asked) == 1 else []
        run.record(answers(errors=errors, items=[item for item, _ in asked[-1]]))

    team.write("ready.jsonl", answers(wrong=ANSWERS))
    with chdir(team.folder), team.open() as ledger:
        first, second = (ledger.gate("quiz", arm="a", command="nb", work=work) for _ in range(2))
        failed = ledger.gate("quiz", arm="b", command=COPY, collect="out.jsonl")
    assert asked == [[(item, 1) for item in ANSWERS], [("q2", 2), ("q3", 2)]]
    assert [(r.passed, r.verdict) for r in (first, second, failed)] == [
        *((False, None), (True, "PASS"), (False, "FAIL"))
    ]


def test_two_calls_of_one_trial_at_once_give_one_verdict(team):
    with chdir(team.folder), team.open() as one, team.open() as other:

        def quick(run):
            run.record(answers())

        def slow(run):
            assert other.gate("quiz", arm="pr", command="nb", work=quick).passed
            run.record(answers(errors=ANSWERS))

        receipt = one.gate("quiz", arm="pr", command="nb", work=slow)
    assert (receipt.passed, receipt.attempts, arm_claim(team)["outcomes"]) == (True, 2, 4)


@posix_only
def test_a_command_that_fails_or_is_killed_gives_no_verdict(team):
    failing = (sys.executable, "-c", "raise SystemExit(7)")
    done = gate(team, answers(), command=failing)
    assert (state(done), done.json["exit_code"], done.json["missing"]) == ((3, None, 1), 7, 4)
    done = gate(team, answers(), arm="killed", command=KILLED)
    assert (state(done), done.json["exit_code"], done.json["missing"]) == ((3, None, 1), -9, 4)


@posix_only
def test_a_killed_run_says_how_to_rescue_its_rows(team):
    team.ok("append", "arm", "quiz", "it's C")
    given = [{"q": row["item"], "answer": row["answer"]} for row in answers()]
    team.write("ready.jsonl", [*given, {"q": "never frozen", "answer": "1"}])
    options = ("--arm", "it's C", "--collect", "out.*", "--map", "item=q", "--only-known")
    done = team.cli("run", "quiz", *options, "--", *KILLED)
    assert (done.code, arm_claim(team)["outcomes"]) == (1, 0)
    rescue = done.err.partition("do: idkmesh-ledger ")[2].splitlines()[0]
    assert team.ok(*shlex.split(rescue))["recorded"] == 4
    assert arm_claim(team)["order"] == "chain-order"
    silent = team.cli("run", "quiz", *options, "--", *KILLED[:2], KILLED[2].partition("'); ")[2])
    assert (silent.code, "rescue" in silent.err) == (1, False)


@pytest.mark.interop
def test_another_commit_command_or_baseline_is_refused(team):
    team.write("ready.jsonl", answers(errors=ANSWERS))
    team.write("code.py", "1")
    team.write("out.jsonl", "from the last time")
    for step in (
        ["init"],
        ["add", "code.py", "out.jsonl", "idkmesh.ledger"],
        ["commit", "-m", "1"],
    ):
        git(team.folder, *step)
    commit = git(team.folder, "rev-parse", "HEAD")
    for _ in range(2):  # its results and the ledger may differ from the commit
        assert team.cli(*words()).code == 3
    assert arm_claim(team)["commit"] == commit

    for other, cause in [
        (words(command=(*COPY, "x")), "command"),
        (words("--baseline", "A"), "base"),
    ]:
        finding = team.refused(*other)
        assert (finding["code"], f"another {cause}" in finding["detail"]) == ("duplicate-arm", True)
    team.write("code.py", "2")
    assert "code.py" in team.refused(*words(), exit_code=2)["detail"]
    git(team.folder, "commit", "-am", "2")
    assert f"another commit: {commit}" in team.refused(*words())["detail"]


def test_an_arm_that_was_recorded_by_hand_is_not_taken_for_the_gates(team):
    team.ok("append", "arm", "quiz", "pr")
    team.record(rows("pr"))
    assert team.refused(*words())["code"] == "duplicate-arm"


def test_a_trial_that_could_not_end_leaves_no_arm(lab, tmp_path):
    lab.freeze(arms=["A"], criterion=CRITERION)
    assert "arm 'A', which lacks 4" in lab.refused(*words())["detail"]
    lab.record(rows("A"))
    assert lab.refused(*words(arm="A"))["code"] == "duplicate-arm"
    assert "not a program" in lab.refused(*words(command=["absent"]), exit_code=2)["detail"]
    lab.write("quiz/key.json", {**ANSWERS, "q1": "no"})
    assert lab.refused(*words())["code"] == "already-frozen"

    sealed = frozen(Lab(tmp_path / "sealed"), sealed=["key.json"])
    assert sealed.refused(*words())["code"] == "still-sealed"
    no_rule = frozen(Lab(tmp_path / "no-rule"), criterion={})
    assert "pass_if" in no_rule.refused(*words(), exit_code=2)["detail"]
    old = frozen(Lab(tmp_path / "old", rules=2), {"later_arms": {"pass_if": "n() > 0"}})
    assert old.refused(*words())["code"] == "needs-upgrade"


def test_the_summary_counts_the_attempts_and_keeps_text_as_text(team, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    arm = "```</pre><img src=x> [a](https://example.org) | **b**"
    gate(team, answers(errors=ANSWERS), arm=arm)
    gate(team, answers(), arm=arm)
    tokens = MarkdownIt("commonmark").parse((tmp_path / "summary.md").read_text())
    headings = [token.content for token in tokens if token.type == "inline"]
    first, second = (token.content for token in tokens if token.type == "code_block")
    assert headings == ["Gate: no verdict yet", "Gate: passed"]
    assert f"arm {arm} of quiz: PASS" in second
    assert ("attempts: 1," in first, "attempts: 2," in second) == (True, True)

    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path))
    done = gate(team, answers(), arm=arm)
    assert (done.code, "cannot write the summary" in done.err) == (0, True)


def test_errors_of_the_baseline_that_decide_hold_it_up_too(lab):
    lab.freeze(arms=["A"], criterion=CRITERION, retries=1)
    lab.record([{**row, "arm": "A"} for row in answers(errors=["q1", "q2", "q3"])])
    assert state(gate(lab, answers(), arm="perfect")) == (0, "PASS", 1)
    for _ in range(2):  # running its own command again could not help
        done = gate(lab, answers(wrong=["q1", "q2"]))
        assert state(done) == (3, None, 1)
    assert "3 errors of arm 'A'" in done.json["waiting_for"]
    lab.record(rows("A"))
    assert state(gate(lab, answers())) == (1, "FAIL", 1)


def test_errors_of_a_concluded_baseline_are_final(lab):
    lab.freeze(arms=["A"], criterion=CRITERION, retries=1)
    lab.record([{**row, "arm": "A"} for row in answers(errors=["q1", "q2", "q3"])])
    lab.ok("verdict", "quiz")
    done = gate(lab, answers(wrong=["q1", "q2"]))
    assert state(done) == (0, "PASS", 1)
    assert "errors-decide" in [caution["code"] for caution in done.json["cautions"]]


def test_a_voided_item_needs_no_answer(lab):
    frozen(lab, {**CRITERION, "voids": True})
    lab.ok("append", "disclosure", "quiz", "--text", "it has no answer", "--item", "q4", "--void")
    assert state(gate(lab, answers(items=["q1", "q2"]))) == (3, None, 1)
    assert state(gate(lab, answers(items=["q3"]))) == (0, "PASS", 2)


def test_nothing_passes_once_it_is_withdrawn_or_the_cohort_is_burned(team):
    assert gate(team, answers()).code == 0
    team.ok("append", "arm", "quiz", "typo")
    team.ok("append", "withdrawal", "quiz", "typo", "--reason", "mistyped")
    assert team.refused(*words(arm="typo"))["code"] == "closed"
    team.ok("append", "burn", "quiz", "--cause", "evaluator-defect", "--reason", "the key is wrong")
    assert team.refused(*words())["code"] == "closed"


@pytest.mark.parametrize("declined", [["q1", "q2"], ["q1", "q2", "q3", "q4"]])
def test_rows_that_the_script_left_open_are_scored_again_and_not_replaced(
    lab, monkeypatch, declined
):
    monkeypatch.setenv("DOWN", "yes")
    settings = {"arms": ["A"], "criterion": CRITERION, "retries": 1}
    lab.ok("freeze", with_wheels(lab, plan={"env": ["DOWN"]}, **settings))
    lab.record(rows("A", wrong=["q1"]))
    first = [{"item": item, "answer": "FLAKY maybe"} for item in declined]
    first += answers(errors=["q4"])[len(declined) :]
    for results in (first, answers()):
        done = gate(lab, results)
        assert state(done) == (3, None, 1)
        assert f"{len(declined)} rows that the script could not score" in done.json["waiting_for"]
    monkeypatch.setenv("DOWN", "false")
    assert state(gate(lab, answers())) == (1, "FAIL", 1)
    assert (arm_claim(lab)["outcomes"], arm_claim(lab)["order"]) == (4, "chain-order")
    assert lab.ok("reproduce", "--allow-exec", "--env", "DOWN")["complete"]


def test_once_those_rows_are_scored_the_command_answers_the_rest(lab, monkeypatch):
    monkeypatch.setenv("DOWN", "yes")
    lab.ok("freeze", with_wheels(lab, plan={"env": ["DOWN"]}, arms=["A"], criterion=CRITERION))
    lab.record(rows("A", wrong=["q1"]))
    assert state(gate(lab, [{"item": "q1", "answer": "FLAKY yes"}])) == (3, None, 1)
    monkeypatch.setenv("DOWN", "false")
    assert state(gate(lab, answers()[1:])) == (0, "PASS", 2)


@pytest.mark.interop
def test_code_that_no_commit_holds_gets_no_verdict(team):
    command = (sys.executable, "work.py", "ready.jsonl", "out.jsonl")

    def refusal(arm):
        return team.refused(*words(arm=arm, command=command), exit_code=2)["detail"]

    team.write("work.py", COPY[2])
    git(team.folder, "init")
    assert "has none. Commit your code" in refusal("a")
    git(team.folder, "commit", "--allow-empty", "-m", "1")
    assert "does not hold work.py." in refusal("a")
    git(team.folder, "add", "work.py")
    git(team.folder, "commit", "-m", "2")
    (warning,) = gate(team, answers(), arm="a", command=command).json["warnings"]
    assert "does not hold ready.jsonl, which the command names" in warning

    team.write("quiz/imported.py", "# new")
    assert "does not hold quiz/imported.py." in refusal("a")
    assert gate(team, answers(), "--file", "quiz/imported.py", arm="b", command=command).code == 0
    team.write(".gitignore", "imported.py\nready.jsonl\n")
    again = gate(team, answers(), arm="a", command=command)
    assert (state(again), again.json["warnings"]) == ((0, "PASS", 1), [])


def test_outside_a_repository_an_edited_script_does_not_get_the_old_verdict(team):
    script = team.write("work.py", COPY[2])
    command = (sys.executable, "work.py")
    for _ in range(2):
        done = gate(team, answers(), command=command)
        assert state(done) == (0, "PASS", 1)
        assert "no git repository" in done.json["warnings"][0]
    os.utime(script, (time.time() + 1,) * 2)
    assert "before work.py last changed" in team.refused(*words(command=command))["detail"]
