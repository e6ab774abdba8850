"""Plays the examples with the real command, in a temporary folder and under a throwaway key."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent
TASK = "1-path-boundary"
KEPT_COHORT = """\
id = "squares/v1"
items = "items.csv"
arms = ["baseline"]
sealed = ["key.json"]
submissions = 1

[plan]
evaluator = "answer-key@1"
key = "key.json"
"""


def tell(text: str) -> None:
    print(f"\n# {text}", flush=True)


def play(command: str, refused: str | None = None) -> str:
    """Run one command, and stop the demo unless it ends as the story says."""
    print(f"$ idkmesh-ledger {command}", flush=True)
    done = subprocess.run(
        [sys.executable, "-m", "idkmesh_ledger", *shlex.split(command)],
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


def keeper(scratch: Path) -> None:
    tell("PART 4. A keeper holds the answers, so nobody else can look first.")
    (folder := scratch / "keeper").mkdir()
    os.chdir(folder)
    squares = {f"q{number}": number * number for number in range(1, 41)}
    questions = "".join(f"{item},What is {item[1:]} squared?\n" for item in squares)
    Path("items.csv").write_text(f"id,question\n{questions}")
    Path("key.json").write_text(json.dumps(squares))
    Path("cohort.toml").write_text(KEPT_COHORT)

    def answers(name: str, known: int) -> str:
        lines = (
            f"{item},{square if square <= known**2 else 0}\n" for item, square in squares.items()
        )
        Path(f"{name}.csv").write_text("item,answer\n" + "".join(lines))
        return f"{name}.csv"

    play("init")
    play("freeze cohort.toml")
    play(f"append outcome squares/v1 {answers('baseline', 10)}")
    play("export published.zip")
    tell("Three outsiders sign their answers with keys of their own. Each needs only the zip.")
    for name, known in (("small", 20), ("medium", 22), ("large", 37)):
        play(f"key new {name}.key")
        theirs = f"--arm {name} --key {name}.key --ledger published.zip -o {name}.submission"
        play(f"submit squares/v1 {answers(name, known)} {theirs}")
        play(f"append submission {name}.submission")
    tell("The keeper publishes standings while the answers stay sealed.")
    play("append standings squares/v1")
    play("leaderboard --cohort squares/v1")
    tell("The reveal checks every standing that was ever published.")
    play("append reveal squares/v1")
    play("leaderboard --cohort squares/v1")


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
            keeper(scratch)
        finally:
            os.chdir(EXAMPLES)


if __name__ == "__main__":
    main()
