"""The ledgers that are measured: two arms answering keyed questions."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import idkmesh_ledger

PROGRAM = str(Path(sys.executable).with_name("idkmesh-ledger"))
ARMS = ("A", "B")
SPARE_ITEMS = 20  # left without outcomes, for single appends
_COHORT = """\
id = "{id}"
items = "items.csv"
arms = ["A", "B"]
[plan]
evaluator = "answer-key@1"
key = "items.csv"
[criterion]
pass_if = "wins('B', 'A') > wins('A', 'B')"
"""


class Measured(NamedTuple):
    seconds: float
    megabytes: float  # peak resident memory of the largest process


def show(what: str, value: float, unit: str = "", target: str = "") -> None:
    figure = f"{value:,.0f}" if value >= 100 else f"{value:.2f}"
    print(f"  {what:58}{figure:>10} {unit:4}{target and '  target ' + target}", flush=True)


def measure(*command: object, cwd: Path | None = None) -> Measured:
    """One whole command, from start to exit."""
    os.sync()  # so that it does not pay for what was written before it
    started = time.perf_counter()
    child = subprocess.Popen(list(map(str, command)), cwd=cwd, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit(f"{command} exited with {child.returncode}")
    return Measured(seconds, usage.ru_maxrss / 1024)


def row(number: int) -> dict[str, str]:
    item, arm = divmod(number, len(ARMS))
    answer = item % 97 + (number % 5 == 0)
    return {"item": f"q{item:07}", "arm": ARMS[arm], "answer": str(answer)}


def write_cohort(folder: Path, outcomes: int, cohort_id: str = "bench") -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "items.csv").open("w") as file:
        file.write("id,question,answer\n")
        for item in range(outcomes // len(ARMS) + SPARE_ITEMS):
            file.write(f"q{item:07},{cohort_id}: what is {item} mod 97?,{item % 97}\n")
    (folder / "cohort.toml").write_text(_COHORT.format(id=cohort_id))
    return folder / "cohort.toml"


def write_results(path: Path, numbers: range) -> Path:
    with path.open("w") as file:
        file.write("item,arm,answer\n")
        file.writelines(",".join(row(number).values()) + "\n" for number in numbers)
    return path


def frozen(folder: Path, outcomes: int) -> Measured:
    """A new ledger in `folder`, with room for so many outcomes. Gives what its freeze took."""
    shutil.rmtree(folder, ignore_errors=True)
    write_cohort(folder, outcomes)
    idkmesh_ledger.init(folder / "idkmesh.ledger")
    return measure(PROGRAM, "freeze", "cohort.toml", cwd=folder)


def bulk_append(folder: Path, outcomes: int) -> Measured:
    results = write_results(folder / "results.csv", range(outcomes))
    return measure(PROGRAM, "append", "outcome", "bench", results, cwd=folder)


def single_appends(folder: Path, outcomes: int) -> float:
    """Seconds for so many durable commits of one outcome each, through the library."""
    os.sync()
    started = time.perf_counter()
    with idkmesh_ledger.Ledger(folder) as ledger:
        for number in range(outcomes):
            ledger.record("bench", [row(number)])
    return time.perf_counter() - started


def verify(folder: Path, *options: str) -> Measured:
    return measure(PROGRAM, "verify-chain", *options, cwd=folder)
