"""A cohort's scores and metrics, in the form that criterion 1's statistics read."""

import math
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from idkmesh_ledger.core.criteria.shape import Shape
from idkmesh_ledger.messages import shown
from idkmesh_ledger.store.errors import InputError

# What stands in place of a score.
ERROR: Final = "error"
MISSING: Final = "missing"
_NO_SCORE = frozenset({ERROR, MISSING})

Repeats = tuple[float | str, ...]  # one arm's results on one item: each a score, ERROR or MISSING
Cells = tuple[Repeats, ...]  # one item's results, by arm


class Results:
    """Scores and metrics, without item ids. A group of None, when reading, means every group."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self._items: dict[str, Counter[Cells]] = {}
        self._metrics: dict[tuple[str, str], dict[str, array[float]]] = {}
        self._others_missing, self._others_have_score = 0, False

    def add(self, group: str, cells: Cells, count: int = 1) -> None:
        """Adds `count` equal items. `cells[arm][repeat]` is a score, ERROR or MISSING."""
        if count < 0:
            raise InputError(f"cannot add {count} items. Give a count of 0 or more.")
        if count == 0:
            return
        if group not in self._items:
            self._items[group] = Counter()
        items = self._items[group]
        if cells not in items:
            self._check(cells)
        items[cells] += count

    def add_other_arm(self, cells: Sequence[float | str], count: int = 1) -> None:
        """Adds slots of an arm that `shape` lacks, each `count` times. They are only counted."""
        self._others_missing += count * cells.count(MISSING)
        self._others_have_score |= not _NO_SCORE.issuperset(cells)

    def add_metric(self, arm: str, metric: str, group: str, values: Iterable[float]) -> None:
        """Adds the values that recorded outcomes carry for a metric."""
        try:
            added = array("d", values)
            finite = all(map(math.isfinite, added))
        except (TypeError, OverflowError):
            finite = False
        if not finite:
            raise InputError(f"a value of the metric {shown(metric)} is not a finite number.")
        by_group = self._metrics.setdefault((arm, metric), {})
        by_group.setdefault(group, array("d")).extend(added)

    def items(self, group: str | None = None) -> Iterator[tuple[Cells, int]]:
        """Each distinct item, with the number of items that are like it."""
        for name in self._items if group is None else (group,):
            yield from self._items.get(name, Counter()).items()

    def metric(self, arm: str, metric: str, group: str | None = None) -> "array[float]":
        """The values that an arm's outcomes carry for a metric."""
        by_group = self._metrics.get((arm, metric), {})
        values = array("d")
        for name in by_group if group is None else (group,):
            values.extend(by_group.get(name, ()))
        return values

    def missing(self) -> int:
        """How many outcomes are missing, over all items, arms and repeats."""
        own = (count * arm.count(MISSING) for cells, count in self.items() for arm in cells)
        return sum(own) + self._others_missing

    def has_score(self) -> bool:
        """Whether any outcome at all is neither missing nor an error."""
        own = (not _NO_SCORE.issuperset(arm) for cells, _ in self.items() for arm in cells)
        return self._others_have_score or any(own)

    def _check(self, cells: Cells) -> None:
        arms, repeats = len(self.shape.arms), self.shape.repeats
        if len(cells) != arms or any(len(arm) != repeats for arm in cells):
            raise InputError(f"an item needs {arms} arms of {repeats} repeats each.")
        for arm in cells:
            for cell in set(arm):
                is_score = isinstance(cell, int | float) and 0 <= cell <= 1
                if not is_score and cell not in _NO_SCORE:
                    raise InputError(f"{shown(cell)} is not a score. Scores run from 0 to 1.")
