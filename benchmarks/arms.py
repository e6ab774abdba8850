"""A cohort that model after model joins."""

from pathlib import Path

from workload import PROGRAM, measure

import idkmesh_ledger

ITEMS = 1000
_COHORT = """\
id = "bench"
items = "items.csv"
arms = ["A"]
[plan]
evaluator = "answer-key@1"
key = "items.csv"
[criterion.later_arms]
pass_if = "mean(new.score - A.score) >= 0"
"""


def _answers(shift: int) -> list[tuple[str, int]]:
    return [(f"q{n}", n + 1 if (n + shift) % 5 else 0) for n in range(ITEMS)]


def with_later_arms(folder: Path, count: int) -> Path:
    folder.mkdir()
    lines = (f"q{n},What is {n} plus 1?,{n + 1}\n" for n in range(ITEMS))
    (folder / "items.csv").write_text("id,question,answer\n" + "".join(lines))
    (folder / "cohort.toml").write_text(_COHORT)
    idkmesh_ledger.init(place := folder / "idkmesh.ledger")
    with idkmesh_ledger.Ledger(place) as ledger:
        ledger.freeze(folder / "cohort.toml")
        for number in range(count + 1):
            arm = f"m{number}" if number else "A"
            if number:
                ledger.append_arm("bench", arm)
            rows = [{"item": item, "answer": answer} for item, answer in _answers(number)]
            ledger.record("bench", rows, arm=arm)
            if number:
                ledger.verdict("bench", arm=arm)
    return folder


def add_arm(folder: Path, arm: str) -> float:
    """Seconds to announce an arm, import its answers and give its verdict."""
    seconds = measure(PROGRAM, "append", "arm", "bench", arm, cwd=folder).seconds
    lines = (f"{item},{answer}\n" for item, answer in _answers(1))
    (folder / "answers.csv").write_text("item,answer\n" + "".join(lines))
    for words in (("append", "outcome", "bench", "answers.csv"), ("verdict", "bench")):
        seconds += measure(PROGRAM, *words, "--arm", arm, cwd=folder).seconds
    return seconds
