"""A cohort's items, key and outcomes, a column at a time."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import product
from typing import Any, TypeVar

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.criteria.columns import Recorded, cell_text
from idkmesh_ledger.core.criteria.results import ERROR, MISSING, Results
from idkmesh_ledger.core.rules.scoreboard import results_of, shape_of
from idkmesh_ledger.core.state.cohort import Cohort
from idkmesh_ledger.core.state.items import first_answers, listed_items
from idkmesh_ledger.core.state.slots import EMPTY, ERRORED, UNSCORED

T = TypeVar("T")


class CohortColumns:
    """Leaves out the items at the positions `without`. Good until the cohort next changes."""

    def __init__(
        self, cohort: Cohort, without: Set[int] = frozenset(), errors_as_gaps: bool = False
    ) -> None:
        self._errors_as_gaps = errors_as_gaps
        self._cohort, self._without = cohort, without
        self.count = cohort.items.count - len(without)
        self._read: dict[tuple[str, ...], list[Any]] = {}

    def groups(self) -> Sequence[str]:
        groups = self._cohort.items.record["groups"]
        return self._column(("groups",), (name for name, size in groups for _ in range(size)))

    def item(self, column: str) -> Sequence[str] | None:
        record = self._cohort.items.record
        if record["sealed"]:
            return None
        return self._column(("item", column), map(cell_text, self._cells(record["source"], column)))

    def _cells(self, manifest: str, column: str) -> Iterator[Any]:
        chain = self._cohort.chain
        chain.allowance.spend(sum(map(len, chain.holdings.source.stream(manifest))))
        yield from ((row or {}).get(column) for _, _, row in listed_items(chain, manifest))

    def key(self) -> Sequence[str] | None:
        if (digest := self._cohort.definition["key"]) is None:
            return None
        return self._column(("key",), map(cell_text, first_answers(self._cohort.chain, digest)))

    def outcomes(self, arm: str, name: str) -> Sequence[Recorded]:
        return self._column(("outcomes", arm, name), self._by_item(arm, name))

    def _by_item(self, arm: str, name: str) -> Iterator[Recorded]:
        slots, count = self._cohort.slots, self._cohort.items.count
        self._cohort.chain.allowance.spend(count * (slots.per_item + work.CELL))
        is_metric = name != "score" and name not in slots.values

        def cell(kind: int, value: Any) -> Any:
            if kind in (EMPTY, UNSCORED) or (kind == ERRORED and self._errors_as_gaps):
                return MISSING
            return ERROR if value != value or (kind == ERRORED and not is_metric) else value

        cells = (cell(*each) for each in slots.of_arm(arm, name, count))
        yield from zip(*[cells] * slots.repeats, strict=True)

    def results(self, arms: Sequence[str]) -> Results:
        return results_of(self._cohort, self._without, arms or None, self._errors_as_gaps)

    def _column(self, name: tuple[str, ...], cells: Iterator[T]) -> list[T]:
        if name not in self._read:
            shared: dict[T, T] = {}  # most columns have few different cells
            kept = (cell for at, cell in enumerate(cells) if at not in self._without)
            self._read[name] = [shared.setdefault(cell, cell) for cell in kept]
        return self._read[name]


class JoinedColumns(CohortColumns):
    """Arms of several parts side by side. `arms` has the part and the real name of each."""

    def __init__(
        self,
        cohort: Cohort,
        arms: Mapping[str, tuple[Cohort, str]],
        without: Set[int] = frozenset(),
        errors_as_gaps: bool = False,
    ) -> None:
        super().__init__(cohort, without, errors_as_gaps)
        self._arms = {
            name: (CohortColumns(part, without, errors_as_gaps), real)
            for name, (part, real) in arms.items()
        }

    def outcomes(self, arm: str, name: str) -> Sequence[Recorded]:
        columns, real = self._arms[arm]
        return columns.outcomes(real, name)

    def results(self, arms: Sequence[str]) -> Results:
        results = Results(shape_of(self._cohort)._replace(arms=tuple(arms or self._arms)))
        scores: list[Sequence[Any]] = [self.outcomes(arm, "score") for arm in results.shape.arms]
        for (group, *cells), count in Counter(zip(self.groups(), *scores, strict=True)).items():
            results.add(group, tuple(cells), count)
        for arm in results.shape.arms if results.shape.metrics else ():
            columns, real = self._arms[arm]
            own = columns.results([real])
            for metric, (group, _) in product(
                own.shape.metrics, self._cohort.items.record["groups"]
            ):
                results.add_metric(arm, metric, group, own.metric(real, metric, group))
        return results
