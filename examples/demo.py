"""Plays the examples with the real command, in a temporary folder and under a throwaway key."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent
PROGRAM = [sys.executable, "-m", "idkmesh_ledger"]
TASK = "1-path-boundary"
CONTEST = """\
id = "squares/v1"
items = "items.csv"
arms = []
sealed = ["key.csv"]

[plan]
evaluator = "answer-key@2"
key = "key.csv"

[contest]
split = "usage"
per_day = 2
"""
NUMBERS = range(1, 61)
PUBLIC = NUMBERS[::3]
MISPRINTED = 59  # the key has a wrong answer to this one


def tell(text: str) -> None:
    print(f"\n# {text}", flush=True)


def play(command: str, refused: str | None = None) -> str:
    """Run one command, and stop the demo unless it ends as the story says."""
    print(f"$ idkmesh-ledger {command}", flush=True)
    done = subprocess.run(
        [*PROGRAM, *shlex.split(command)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    for line in done.stdout.splitlines():
        if not line.startswith("next: "):
            print(f"    {line}", flush=True)
    if done.returncode != (1 if refused else 0) or (refused and refused not in done.stdout):
        sys.exit(f"The demo expected {refused or 'success'} here, and got exit {done.returncode}.")
    return done.stdout


def enter(scratch: Path, example: str, name: str) -> None:
    os.chdir(shutil.copytree(EXAMPLES / example, scratch / name))
    play("init")


def experiment(scratch: Path) -> None:
    tell("PART 1. Does a poison model judge 8-bit rewrites better than running them?")
    enter(scratch, "refinement", "experiment")
    tell("Items, checker, calibration and criterion are frozen before anything runs.")
    play("freeze cohort.toml")
    tell("Each arm is announced in the ledger, then really run.")
    for arm in ("concrete", "poison"):
        solve = f"{shlex.quote(Path(sys.executable).name)} solve.py {arm} {arm}.jsonl"
        play(f"run rewrites/v1 --arm {arm} --collect {arm}.jsonl -- {solve}")
    tell("Nobody types in the verdict.")
    play("verdict rewrites/v1")
    tell("A stranger with only the zip runs every calibration and score again.")
    play("export claim.zip")
    play("reproduce claim.zip --allow-exec")


def record_fix(refused: str | None = None) -> None:
    shutil.copyfile("patches/1-fix.patch", "candidate.patch")  # as if a worker had just written it
    play(f"append outcome tally/v1 candidate.patch --item {TASK}", refused)


def calibration_first(scratch: Path) -> None:
    tell("PART 2. An evaluator that wants a whole line where its plan gives a fragment.")
    enter(scratch, "burned-evaluator", "careful")
    play("append cohort v1/cohort.json")
    tell("No outcome before the freeze.")
    record_fix("not-frozen")
    tell("Calibration finds the defect: the natural fix is rejected, an inert line accepted.")
    play("calibrate tally/v1 examples.csv")
    play("freeze tally/v1", "uncalibrated")


def burn_and_supersede(scratch: Path) -> None:
    tell("PART 3. A second ledger, whose author skips the calibration.")
    enter(scratch, "burned-evaluator", "hasty")
    play("freeze v1/cohort.json --uncalibrated 'no time for it'")
    record_fix()
    tell("The plan cannot be mended now that the outcome is known.")
    plan = Path(f"v1/plans/{TASK}.json").read_text()
    Path("edited-plan.json").write_text(
        plan.replace('"required_added_text": [', '"required_added_text": ["x", ')
    )
    play("append plan edited-plan.json", "already-frozen")
    tell("So the cohort is burned, and keeps its outcome.")
    play("append burn tally/v1 --cause evaluator-defect --reason 'fragments under exact matching'")
    terms = f"--supersedes tally/v1 --seen {TASK}"
    tell("A successor on the same semantics is refused.")
    play(f"freeze v2/cohort.json {terms}", "stale-semantics")
    tell("One on substring matching must be calibrated first. A comment decoy then turns it red.")
    play("append cohort v3/cohort.json")
    play(f"freeze tally/v3 {terms}", "uncalibrated")
    play("calibrate tally/v3 examples.csv")
    play("calibrate tally/v3 decoy.csv")
    tell("The examples follow their tasks to the next version, which judges them all right.")
    tell("Tasks 2 to 5 may come back as unseen. Task 1 may not.")
    play("freeze v4/cohort.json --supersedes tally/v1", "seen-item")
    play(f"freeze v4/cohort.json {terms}")
    play("verify-chain")


def edit_one_byte() -> None:
    tell("Last, one byte of the record is edited: 'no time for it' becomes 'No time for it'.")
    for segment in Path("idkmesh.ledger/log").rglob("*.seg"):
        segment.write_bytes(segment.read_bytes().replace(b"no time for it", b"No time for it"))
    play("verify-chain", "bad-signature")


def write_key(misprinted: int | None) -> None:
    lines = (
        f"q{n},{0 if n == misprinted else n * n},{'public' if n in PUBLIC else 'private'}\n"
        for n in NUMBERS
    )
    Path("key.csv").write_text("id,answer,usage\n" + "".join(lines))


def answers(name: str, known: Container[int]) -> str:
    lines = (f"q{n},{n * n if n in known else 1000 + n}\n" for n in NUMBERS)
    Path(f"{name}.csv").write_text("item,answer\n" + "".join(lines))
    return f"{name}.csv"


@contextmanager
def serving() -> Iterator[str]:
    """Run `serve` on a free port of this machine, and give its address."""
    command = ["serve", "--open", "--port", "0", "--json"]
    print(f"$ idkmesh-ledger {' '.join(command)} &", flush=True)
    with subprocess.Popen(
        [*PROGRAM, *command], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        try:
            started = json.loads(server.stdout.readline())
            if not started["ok"]:
                sys.exit(started["findings"][0]["detail"])
            yield started["url"]
        finally:
            server.terminate()


def contest(scratch: Path) -> None:
    tell("PART 4. A contest. The key is sealed, and so is which third of the items is public.")
    (folder := scratch / "contest").mkdir()
    os.chdir(folder)
    questions = "".join(f"q{n},What is {n} squared?\n" for n in NUMBERS)
    Path("items.csv").write_text(f"id,question\n{questions}")
    write_key(MISPRINTED)
    Path("cohort.toml").write_text(CONTEST)
    play("init")
    play("freeze cohort.toml")
    with serving() as url:

        def send(name: str, known: Container[int], key: str, refused: str | None = None) -> None:
            theirs = f"--arm {name} --key {key}.key --ledger {url} --send -o {key}.submission"
            play(f"submit squares/v1 {answers(key, known)} {theirs}", refused)

        for name in ("small", "large", "fitted"):
            play(f"key new {name}.key")
        tell("Entrants send their answers in sealed boxes, which no rival can read.")
        send("small", range(31), "small")
        send("large", range(40), "large")
        send("large", [*range(55), MISPRINTED], "large")
        tell("One of them has found out the public items, and knows nothing else.")
        send("fitted", PUBLIC, "fitted")
        tell("A name belongs to its first key. Each receipt proves an entry, without the ledger.")
        send("large", PUBLIC, "fitted", "name-taken")
        play("prove --check large.submission.tlog-proof")
        tell("The standings rest on the public part, and on the keeper's word.")
        play("append standings squares/v1")
        play(f"leaderboard {url}")
        tell("The reveal opens every box and checks every standing. The private part ranks.")
        play("append reveal squares/v1")
        tell("One answer in the key was wrong. Its correction stands beside the frozen ranking.")
        write_key(None)
        play("append amendment squares/v1 --reason 'the answer to q59 was misprinted'")
        play(f"leaderboard {url}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name in [name for name in os.environ if name.startswith(("IDKMESH_", "XDG_"))]:
            del os.environ[name]
        os.environ["HOME"] = str(scratch / "home")
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        try:
            experiment(scratch)
            calibration_first(scratch)
            burn_and_supersede(scratch)
            edit_one_byte()
            contest(scratch)
        finally:
            os.chdir(EXAMPLES)


if __name__ == "__main__":
    main()
