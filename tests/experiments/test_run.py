import json
import os
import signal
import subprocess
import sys
from contextlib import chdir

import pytest

from idkmesh_ledger.write.session import default_key
from support.experiments import backdate, every_byte
from support.lab import PROGRAM, rows

WRITE = f"open('out.json', 'w').write({json.dumps(rows('A'))!r})\n"
# Ends when its standard input does.
WAIT = "import sys; print('started', flush=True); sys.stdin.read()\n"


@pytest.fixture
def lab(lab):
    lab.freeze()
    return lab


def arguments(code, *options, collect="out*.json"):
    return [
        "run",
        "quiz",
        "--json",
        "--collect",
        collect,
        *options,
        "--",
        sys.executable,
        "-c",
        code,
    ]


def run(lab, code, *options, **named):
    return lab.cli(*arguments(code, *options, **named))


def coverage(lab):
    found = lab.claim()["coverage"]
    return tuple(found[name] for name in ("recorded", "runs", "failed_runs", "unfinished_runs"))


def last_body(lab):
    with lab.open() as ledger:
        return ledger.show(ledger.log(kind="run")[-1]["seq"])["body"]


def test_the_command_starts_after_its_entry_and_is_told_of_it(lab, monkeypatch):
    monkeypatch.setenv("IDKMESH_KEY", default_key().read_text())
    look = (
        "import json, os, idkmesh_ledger\n"
        "json.dump([dict(os.environ), idkmesh_ledger.verify_chain().head], open('seen', 'w'))\n"
    )
    done = run(lab, look + WRITE, "--arm", "A").json
    environment, head = json.loads((lab.folder / "seen").read_text())
    told = {
        k[8:]: v for k, v in environment.items() if k.startswith("IDKMESH_") and "CORP" not in k
    }
    assert head == done["run"]
    assert told == {
        "COHORT": "quiz",
        "FREEZE": lab.claim()["freeze"],
        "RUN": done["run"],
        "ARM": "A",
        "SEED": str(done["seed"]),
    }
    assert (done["status"], coverage(lab)) == ("succeeded", (4, 1, 0, 0))
    assert (lab.claim()["coverage"]["without_run"], lab.claim()["order"]) == (0, "chain-order")
    assert run(lab, WRITE).json["seed"] != done["seed"]


def test_json_output_is_one_object_whatever_the_command_prints(lab):
    done = lab.spawn(*arguments("print('chatter')\n" + WRITE))
    assert (done.json["outcomes"]["recorded"], done.err) == (4, "chatter\n")


def test_files_that_were_lying_there_are_not_collected(lab):
    lab.write("out-old.json", rows("B"))
    done = run(lab, WRITE)
    assert done.json["outcomes"]["recorded"] == 4
    assert "out-old.json" in done.err


@pytest.mark.parametrize("code", ["pass", "import os; os.rename('old.json', 'out.json')"])
def test_a_run_that_writes_nothing_has_failed(lab, code):
    backdate(lab.write("old.json", rows("A")))
    assert run(lab, code).code == 2
    assert coverage(lab) == (0, 1, 1, 0)


def test_touching_results_older_than_the_freeze_does_not_renew_them(lab):
    backdate(lab.write("out.json", rows("A")))
    assert run(lab, "import os; os.utime('out.json')").json["outcomes"]["order"] == "retrospective"


def test_nothing_starts_on_changed_files_bad_options_or_a_dry_run(lab):
    assert lab.ok(*arguments(WRITE, "--dry-run"))["dry_run"]
    assert lab.refused(*arguments(WRITE, "--arm", "C"))["code"] == "unknown-slot"
    lab.refused(*arguments(WRITE, "--format", "xml"), exit_code=2)
    lab.refused("run", "quiz", "--", "no-such-program", exit_code=2)
    lab.write("quiz/key.json", "{}")
    assert "key.json (changed)" in lab.refused(*arguments(WRITE))["detail"]
    assert (coverage(lab), (lab.folder / "out.json").exists()) == ((0, 0, 0, 0), False)


@pytest.mark.parametrize(
    "change",
    ["open(path, 'a').write(' ')", "os.rename(path, 'away'); os.symlink('../away', path)"],
)
def test_files_that_changed_during_the_run_are_disclosed_on_the_claim(lab, change):
    assert run(lab, f"import os; path = 'quiz/key.json'; {change}\n" + WRITE).code == 0
    assert "changed during the run" in lab.claim()["disclosures"][0]["text"]
    assert coverage(lab) == (4, 1, 0, 0)


def test_a_crash_stays_visible(lab):
    done = run(lab, "raise SystemExit(7)")
    assert (done.code, done.json["ok"], last_body(lab)["exit_code"]) == (1, False, 7)
    assert coverage(lab) == (0, 1, 1, 0)


def test_results_count_even_if_the_command_exits_with_an_error(lab):
    assert run(lab, WRITE + "raise SystemExit(1)").code == 0
    assert coverage(lab) == (4, 1, 1, 0)


def test_a_killed_commands_files_are_kept_and_give_no_outcomes(lab):
    lab.write("work.py", WRITE + "import os; os.kill(os.getpid(), 9)")
    assert run(lab, "exec(open('work.py').read())").codes == ["run-failed"]
    assert coverage(lab) == (0, 1, 1, 0)
    assert (lab.folder / "out.json").read_bytes() in every_byte(lab)


def signalled(lab, stop, disposition=signal.SIG_DFL):
    def prepare():
        if stop != signal.SIGKILL:
            signal.signal(stop, disposition)

    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*PROGRAM, *arguments(WAIT + WRITE)]
    with subprocess.Popen(command, cwd=lab.folder, preexec_fn=prepare, **pipes) as process:
        assert process.stderr.readline() == b"started\n"
        process.send_signal(stop)
        if disposition == signal.SIG_DFL:
            process.wait()
        out, _ = process.communicate()
    return process.returncode, out


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_is_recorded_as_interrupted(lab, stop):
    code, out = signalled(lab, stop)
    assert (code, json.loads(out)["ok"]) == (130, False)
    assert (last_body(lab)["status"], coverage(lab)) == ("interrupted", (0, 1, 1, 0))


def test_a_run_under_nohup_outlives_its_terminal(lab):
    assert signalled(lab, signal.SIGHUP, signal.SIG_IGN)[0] == 0
    assert coverage(lab) == (4, 1, 0, 0)


def test_a_killed_run_stays_unfinished_and_blocks_no_other(lab):
    signalled(lab, signal.SIGKILL)
    assert coverage(lab) == (0, 1, 0, 1)
    assert run(lab, WRITE).code == 0
    assert coverage(lab) == (4, 2, 0, 1)


def test_the_recorded_command_names_no_local_folder(lab, home):
    lab.cli("run", "quiz", "--", sys.executable, "-c", "pass", lab.folder / "a", f"--to={home}/b")
    assert os.fsencode(lab.folder) not in every_byte(lab)
    assert os.fsencode(home) not in every_byte(lab)


def test_the_recorded_command_has_no_login(lab):
    stripped = {
        "https://me:pw@a.invalid/v1": "https://a.invalid/v1",
        "--url=HTTP://t0ken@a.invalid": "--url=HTTP://a.invalid",
        "git+https://me:p@s,s$@a.invalid/x@v2": "git+https://a.invalid/x@v2",
        "db=postgres://app:a1B2c3@db.invalid/x,n=1": "db=postgres://db.invalid/x,n=1",
    }
    kept = [
        "ssh://git@a.invalid/x",
        "https://a.invalid?to=me@b.invalid",
        "url=http://a.invalid:8000,user=me@b.invalid",
        "docker://ubuntu:22.04@sha256:0a1b2c",
    ]
    with chdir(lab.folder), lab.open() as ledger:
        with ledger.run("quiz", command=[*stripped, *kept]) as active:
            active.record(rows("A"))
        start = ledger.show(ledger.log(kind="run")[0]["seq"])
    assert start["body"]["command"] == [*stripped.values(), *kept]


def test_the_context_manager_records_rows_and_collects_files(lab):
    with chdir(lab.folder), lab.open() as ledger, ledger.run("quiz", collect="out.jsonl") as active:
        active.record(rows("A"))
        assert coverage(lab) == (4, 1, 0, 1)
        lab.write("out.jsonl", rows("B"))
    assert (active.status, coverage(lab)) == ("succeeded", (8, 1, 0, 0))


@pytest.mark.parametrize(
    ("error", "status"), [(ValueError, "failed"), (KeyboardInterrupt, "interrupted")]
)
def test_the_context_manager_records_an_exception_without_its_text(lab, error, status):
    with pytest.raises(error), lab.open() as ledger, ledger.run("quiz", arm="A") as active:
        active.record(rows("A", items=["q1"]))
        raise error("private")
    assert (last_body(lab)["status"], coverage(lab)) == (status, (1, 1, 1, 0))
    assert b"private" not in every_byte(lab)


def test_a_header_older_than_the_freeze_is_no_result(lab):
    backdate(lab.write("out.csv", "item,arm,answer\n"))
    done = run(lab, "open('out.csv', 'a').write('q1,A,yes')", collect="out.csv")
    assert done.json["outcomes"]["order"] == "chain-order"
