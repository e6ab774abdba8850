"""The independent units behind an estimate: items or clusters."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from idkmesh_ledger.core.criteria.arithmetic.tango import Pairs


class _Unit(NamedTuple):
    """An item, or the items of one cluster that count."""

    total: int  # of their values, in parts of 1 / scale
    items: int
    stratum: Hashable


class Sample:
    """Items' values, gathered as the bootstrap draws them. At least one item must count.

    `values` are in parts of 1 / `scale`, with None for an item that does not count. `clusters` and
    `strata` have each item's cell in that column, if the criterion names one.
    """

    def __init__(
        self,
        values: Sequence[int | None],
        scale: int,
        clusters: Sequence[str] | None = None,
        strata: Sequence[str] | None = None,
    ) -> None:
        self._scale = scale
        self._units = _units(values, clusters, strata or [""] * len(values))
        self.units = self._units.total()
        self.items = sum(unit.items * count for unit, count in self._units.items())
        self._total = sum(unit.total * count for unit, count in self._units.items())
        self.mean = Fraction(self._total, self.items * scale)

    @cached_property
    def effective_units(self) -> int:
        """As many units of equal size as these are worth, by Kish's formula."""
        squares = sum(unit.items**2 * count for unit, count in self._units.items())
        return round(Fraction(self.items**2, squares))

    @cached_property
    def variance(self) -> Fraction:
        """An unbiased estimate of the mean's variance, which ignores strata. It takes two units."""
        squares = sum(
            (unit.total * self.items - self._total * unit.items) ** 2 * count
            for unit, count in self._units.items()
        )
        return Fraction(squares * self.units, (self.units - 1) * (self.items**2 * self._scale) ** 2)

    @cached_property
    def stratum_sizes(self) -> list[int]:
        """How many units each stratum has."""
        return [means.total() for means in self._means_by_stratum]

    @cached_property
    def differing(self) -> int:
        """How many units have another mean than the commonest in their stratum."""
        return self.units - sum(max(means.values()) for means in self._means_by_stratum)

    @cached_property
    def farthest(self) -> Fraction:
        """How far a unit's mean lies from the whole mean, at most."""
        return max(abs(mean - self.mean) for means in self._means_by_stratum for mean in means)

    @cached_property
    def pairs(self) -> Pairs | None:
        """The wins and losses, if every unit is one item with the value 1, 0 or -1."""
        if self.units < self.items:
            return None
        win, tie, loss = (
            sum(means[Fraction(value)] for means in self._means_by_stratum) for value in (1, 0, -1)
        )
        return Pairs(win, loss, self.units) if win + tie + loss == self.units else None

    @cached_property
    def _means_by_stratum(self) -> list[Counter[Fraction]]:
        found: dict[Hashable, Counter[Fraction]] = defaultdict(Counter)
        for unit, count in self._units.items():
            found[unit.stratum][Fraction(unit.total, unit.items * self._scale)] += count
        return list(found.values())


def _units(
    values: Sequence[int | None], clusters: Sequence[str] | None, strata: Sequence[str]
) -> Counter[_Unit]:
    if clusters is None:
        cells = Counter(zip(values, strata, strict=True)).items()
        return Counter(
            {_Unit(value, 1, stratum): n for (value, stratum), n in cells if value is not None}
        )

    positions_by_cluster = defaultdict(list)
    for position, cluster in enumerate(clusters):
        positions_by_cluster[cluster].append(position)
    units: Counter[_Unit] = Counter()
    for positions in positions_by_cluster.values():
        own = (values[at] for at in positions)
        if counted := [value for value in own if value is not None]:
            stratum = frozenset(strata[at] for at in positions)
            units[_Unit(sum(counted), len(counted), stratum)] += 1
    return units
