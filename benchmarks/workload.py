"""The data that is measured: GSM8K's questions, and the solutions that four models published.

A workload repeats them to reach its size, and numbers each copy, so that no two questions and no
two replies are the same. Its rows come in a shuffled order, as from requests that run at once.
The same arguments always give the same files.
"""

import json
import os
import random
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from measuring import PROGRAM, REPOSITORY, Measured, measure

CORPUS = Path(os.environ.get("IDKMESH_CORPUS", REPOSITORY.parent / "shared" / "corpus")).absolute()
MODELS = ("6b_finetuning", "175b_finetuning", "6b_verification", "175b_verification")  # worst first
_COHORT = """\
id = "{id}"
items = "items.jsonl"
arms = {arms}
metrics = ["tokens", "seconds"]
packed = {packed}
[plan]
evaluator = "answer-key@{version}"
key = "items.jsonl"
match = "number"
extract = "{extract}"
[criterion]
pass_if = "{tested} > 0"
[criterion.later_arms]
{gate}
"""
_NO_GATE = 'rank_by = "mean(new.score)"'

Row = dict[str, str | int | float]


class Solution(NamedTuple):
    text: str
    is_correct: bool  # as published


class Problem(NamedTuple):
    question: str
    answer: str
    solutions: list[Solution]  # in the order of MODELS


@cache
def problems() -> list[Problem]:
    """GSM8K's test set, read in place."""
    path = CORPUS / "gsm8k" / "example_model_solutions.jsonl"
    if not path.is_file():
        raise SystemExit(f"{path} is absent. Set IDKMESH_CORPUS to the folder that holds gsm8k/")
    found = []
    with path.open(encoding="utf-8") as file:
        for row in map(json.loads, file):
            answer = row["ground_truth"].rpartition("A: ")[2]
            solutions = [Solution(row[m]["solution"], row[m]["is_correct"]) for m in MODELS]
            found.append(Problem(row["question"], answer, solutions))
    return found


def write_json_lines(path: Path, rows: Iterable[Row]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


@dataclass(frozen=True)
class Workload:
    """One cohort and its results. Outcome `number` is of item `number // arms`."""

    items: int
    arms: int = 10
    packed: bool = True
    bootstrap: bool = False  # whether its rule reads an interval, which has a cost of its own
    final: bool = False  # whether answer-key@3 finds its answers, as `new` would have it
    gate: str | None = "mean(new.score - m0.score) >= 0"  # the rule for later arms
    id: str = "bench"
    first_item: int = 0  # workloads share the items whose numbers they share
    seed: int = 0  # of the order of its items and of its rows

    @property
    def outcomes(self) -> int:
        return self.items * self.arms

    @property
    def arm_names(self) -> list[str]:
        return [f"m{arm}" for arm in range(self.arms)]

    def write_cohort(self, folder: Path) -> Path:
        """Write cohort.toml, and items.jsonl, which is also the key. Gives the former's path."""
        folder.mkdir(parents=True, exist_ok=True)
        write_json_lines(folder / "items.jsonl", map(self._item, self._shuffled(self.items)))
        names, packed = self.arm_names, json.dumps(self.packed)
        gain = f"mean({names[-1]}.score - m0.score)"
        tested = f"low({gain})" if self.bootstrap else gain
        text = _COHORT.format(
            id=self.id,
            arms=names,
            packed=packed,
            version=3 if self.final else 2,
            extract="final" if self.final else "last-number",
            tested=tested,
            gate=f"pass_if = {json.dumps(self.gate)}" if self.gate else _NO_GATE,
        )
        (folder / "cohort.toml").write_text(text)
        return folder / "cohort.toml"

    def freeze(self, folder: Path, program: str = PROGRAM) -> Measured:
        """Start a ledger in `folder`, and freeze the cohort there. Gives what the freeze took."""
        self.write_cohort(folder)
        measure(program, "init", cwd=folder)
        return measure(program, "freeze", "cohort.toml", cwd=folder)

    def order(self) -> Sequence[int]:
        """The numbers of all outcomes, shuffled."""
        return self._shuffled(self.outcomes)

    def rows(self, numbers: Iterable[int] | None = None) -> Iterator[Row]:
        """The rows of a result file: those of these outcomes, or else all."""
        return map(self._row, self.order() if numbers is None else numbers)

    def distinct_rows(self) -> Iterator[Row]:
        """Each published solution once, if there is an arm for each model."""
        for number in self.order():
            item, arm = divmod(number, self.arms)
            yield {**self._row(number), "answer": self._problem(item).solutions[arm].text}

    def with_prompt(self, row: Row) -> Row:
        """The row, with its item's question."""
        item = int(str(row["item"]).removeprefix("q")) - self.first_item
        return {**row, "prompt": self._item(item)["question"]}

    def rows_of_later_arm(self, arm: str) -> Iterator[Row]:
        """A reply to each item, each from any of the models."""
        draws = random.Random(arm)
        for item in self._shuffled(self.items):
            reply = f"[{arm}] {draws.choice(self._problem(item).solutions).text}"
            yield {**self._row(item * self.arms), "arm": arm, "answer": reply}

    def published_right(self) -> dict[str, int]:
        """How many replies of each arm are right, by GSM8K's own labels."""
        right = dict.fromkeys(self.arm_names, 0)
        for number in range(self.outcomes):
            item, arm = divmod(number, self.arms)
            right[f"m{arm}"] += self.is_right(item, arm)
        return right

    def is_right(self, item: int, arm: int) -> bool:
        """By GSM8K's own label."""
        number = item * self.arms + arm
        return self._solution(number, random.Random(number)).is_correct

    def _shuffled(self, count: int) -> Sequence[int]:
        # An array, since a command's peak memory is never reported below that of its parent.
        numbers = array("I", range(count))
        random.Random(self.seed).shuffle(numbers)
        return numbers

    def _problem(self, item: int) -> Problem:
        return problems()[(self.first_item + item) % len(problems())]

    def _item(self, item: int) -> Row:
        problem, number = self._problem(item), self.first_item + item
        question = f"Problem {number}. {problem.question}"
        return {"id": f"q{number:07}", "question": question, "answer": problem.answer}

    def _solution(self, number: int, draws: random.Random) -> Solution:
        """A later arm draws more often on the better models, so that no two arms score alike."""
        item, arm = divmod(number, self.arms)
        weights = [1 + rank * arm for rank in range(len(MODELS))]
        return draws.choices(self._problem(item).solutions, weights)[0]

    def _row(self, number: int) -> Row:
        item, arm = divmod(number, self.arms)
        draws = random.Random(number)
        reply = f"Reply {number}. {self._solution(number, draws).text}"
        return {
            "item": f"q{self.first_item + item:07}",
            "arm": f"m{arm}",
            "answer": reply,
            "tokens": len(reply) // 3,
            "seconds": round(draws.lognormvariate(0.5, 0.6), 3),
        }
