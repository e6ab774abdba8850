"""Packed cohorts: one arm, a comparison of two, a leaderboard of twenty, and long answers."""

import shutil
from pathlib import Path
from typing import NamedTuple

from workload import PROGRAM, Measured, measure

import idkmesh_ledger

_COHORT = """\
id = "bench"
items = "items.csv"
arms = {arms}
packed = true
[plan]
evaluator = "answer-key@1"
key = "items.csv"
[criterion]
pass_if = "{test}"
"""


class Run(NamedTuple):
    commands: dict[str, Measured]
    added_bytes: int  # by the import, less its result file


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def write_files(folder: Path, outcomes: int, arms: int, reason_bytes: int) -> Path:
    """One arm after another. With `reason_bytes`, no two rows say the same."""
    items, results = range(outcomes // arms), folder / "results.csv"
    test = "wins('m1', 'm0') > wins('m0', 'm1')" if arms > 1 else "accuracy('m0') > 0.5"
    names = [f"m{arm}" for arm in range(arms)]
    (folder / "cohort.toml").write_text(_COHORT.format(arms=names, test=test))
    with (folder / "items.csv").open("w") as file:
        file.write("id,question,answer\nspare,what is nothing?,0\n")
        file.writelines(f"q{item:07},what is {item} mod 97?,{item % 97}\n" for item in items)
    with results.open("w") as file:
        file.write("item,arm,answer,reason\n")
        for arm in range(arms):
            for item in items:
                answer = item % 97 + ((item + arm) % 5 == 0)
                reason = f"{arm} {item} ".ljust(reason_bytes, "x") if reason_bytes else ""
                file.write(f"q{item:07},m{arm},{answer},{reason}\n")
    return results


def run(folder: Path, outcomes: int, arms: int, reason_bytes: int = 0, *, again: bool) -> Run:
    """`again` adds what needs no rounds: `reproduce`, and the short commands."""
    results, place = write_files(folder, outcomes, arms, reason_bytes), folder / "idkmesh.ledger"
    idkmesh_ledger.init(place)
    took = {"freeze": measure(PROGRAM, "freeze", "cohort.toml", cwd=folder)}
    before = _size(place)
    results.touch()  # it must not be older than the freeze
    took["import"] = measure(PROGRAM, "append", "outcome", "bench", results, cwd=folder)
    added = _size(place) - before - results.stat().st_size
    took["verify"] = measure(PROGRAM, "verify-chain", cwd=folder)
    if again:
        took["reproduce"] = measure(PROGRAM, "reproduce", cwd=folder)
        took["status"] = measure(PROGRAM, "status", cwd=folder)
        (one := folder / "one.csv").write_text("item,arm,answer\nspare,m0,0\n")
        took["one more outcome"] = measure(PROGRAM, "append", "outcome", "bench", one, cwd=folder)
    shutil.rmtree(folder)
    return Run(took, added)
