"""The outcomes that an audit saw go by, set aside for `reproduce` to go through again."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from idkmesh_ledger.core.rules.rows import slot_of
from idkmesh_ledger.core.state.cohort import Cohort
from idkmesh_ledger.core.state.later_arms import part_of, parts_of
from idkmesh_ledger.readers.pile import Pile


class Outcome(NamedTuple):
    seq: int
    body: dict[str, Any]

    def slot_in(self, cohort: Cohort) -> int:
        return slot_of(cohort, self.body["item"], self.body["arm"], self.body["repeat"])


class Outcomes:
    def __init__(self) -> None:
        self.all = Pile(Outcome)
        self.scored = Counter[str | None]()  # those that are no error, by source
        self._by_source = defaultdict[str, "array[int]"](lambda: array("Q"))
        self._detached = defaultdict[tuple[str, str, int], list[int]](list)

    def add(self, outcome: Outcome) -> None:
        body, number = outcome.body, len(self.all)
        self.all.append(outcome)
        self.scored[body.get("source")] += "error" not in body
        if "source" in body:
            self._by_source[body["source"]].append(number)
        if "detached" in body:
            self._detached[body["item"], body["arm"], body["repeat"]].append(number)

    @property
    def sources(self) -> list[str]:
        return list(self._by_source)

    def by_part(self, cohort: Cohort) -> dict[Cohort, "Outcomes"]:
        """Those of the cohort itself, and of each later arm."""
        if not cohort.later_arm_names:
            return {cohort: self}
        parts = {part: Outcomes() for part in parts_of(cohort)}
        for outcome in self.all:
            parts[part_of(cohort, outcome.body["arm"])].add(outcome)
        return parts

    def first(self, source: str) -> int:
        return next(self.of_source(source)).seq

    def of_source(self, digest: str) -> Iterator[Outcome]:
        return map(self.all.__getitem__, self._by_source[digest])

    def detached(self) -> Iterator[Outcome]:
        return (
            (each for each in self.all if "detached" in each.body) if self._detached else iter(())
        )

    def detached_in(self, item: str, arm: str, repeat: int) -> list[Outcome]:
        return [self.all[number] for number in self._detached.get((item, arm, repeat), ())]
