"""Criterion 1's statistics, each as bounds that hold however the gaps are filled.

docs/reference/criteria.md, "Statistics", and docs/spec/criteria.md, "Bounds on statistics".
"""

from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction

from idkmesh_ledger.core.criteria.arithmetic.exact import (
    as_fraction,
    decimal_sum,
    sign_test,
    wilson,
)
from idkmesh_ledger.core.criteria.arithmetic.spans import (
    LARGEST_RECORDED,
    Number,
    Span,
    Unbounded,
    point,
)
from idkmesh_ledger.core.criteria.results import MISSING, Results
from idkmesh_ledger.core.criteria.statistics.samples import (
    Sample,
    Score,
    item_scores,
    sizes_of,
    standard_error,
    sum_of,
)
from idkmesh_ledger.core.model.criterion_terms import ErrorPolicy


class Measures:
    """The statistics of one set of results. Each is computed once.

    With `fill_gaps`, a missing outcome could be anything. Without, it is left out.
    """

    def __init__(self, results: Results, errors: ErrorPolicy, *, fill_gaps: bool) -> None:
        self._results = results
        self._fill_gaps = fill_gaps
        self._position = {arm: at for at, arm in enumerate(results.shape.arms)}
        distinct = {repeats for cells, _ in results.items() for repeats in cells}
        self._scores, self._scale = item_scores(distinct, errors, fill_gaps=fill_gaps)
        self._samples: dict[tuple[str | None, ...], Sample] = {}
        self._known: dict[tuple[str | None, ...], Number] = {}

    def get(self, function: str, *arguments: str, group: str | None = None) -> Number:
        """The statistic that a criterion writes as function("argument", ..., group="group")."""
        key = (function, *arguments, group)
        if key not in self._known:
            self._known[key] = _FUNCTIONS[function](self, *arguments, group)
        return self._known[key]

    def scored(self, arm: str) -> int:
        """How many items have a score for this arm."""
        return self._sample(arm, None).total()

    def _n(self, group: str | None) -> Number:
        return point(sum(count for _, count in self._results.items(group)))

    def _correct(self, arm: str, group: str | None) -> Number:
        return sum_of(self._sample(arm, group), self._scale)

    def _accuracy(self, arm: str, group: str | None) -> Number:
        return self._of_correct(arm, group, lambda correct, n: correct / n)

    def _wilson_low(self, arm: str, group: str | None) -> Number:
        return self._of_correct(arm, group, lambda correct, n: wilson(correct, n, upper=False))

    def _wilson_high(self, arm: str, group: str | None) -> Number:
        return self._of_correct(arm, group, lambda correct, n: wilson(correct, n, upper=True))

    def _stderr(self, arm: str, group: str | None) -> Number:
        return standard_error(self._sample(arm, group), self._scale)

    def _paired_stderr(self, first: str, second: str, group: str | None) -> Number:
        return standard_error(self._differences(first, second, group), self._scale)

    def _wins(self, first: str, second: str, group: str | None) -> Number:
        fewest, most = self._win_counts(first, second, group)
        return Span(Fraction(fewest), Fraction(most))

    def _mcnemar_p(self, first: str, second: str, group: str | None) -> Number:
        fewest_wins, most_wins = self._win_counts(first, second, group)
        fewest_losses, most_losses = self._win_counts(second, first, group)
        # p falls as the counts move apart, so its extremes are at these corners or at a draw.
        corners = sign_test(most_wins, fewest_losses), sign_test(fewest_wins, most_losses)
        may_draw = fewest_wins <= most_losses and fewest_losses <= most_wins
        return Span(min(corners), Fraction(1) if may_draw else max(corners))

    def _total(self, arm: str, metric: str, group: str | None) -> Number:
        values = self._results.metric(arm, metric, group)
        gaps = self._gaps(arm, group)
        if not values and not gaps:
            return Unbounded.UNDEFINED
        total = decimal_sum(values)
        reach = gaps * LARGEST_RECORDED
        return Span(total - reach, total + reach, may_be_undefined=not values)

    def _mean(self, arm: str, metric: str, group: str | None) -> Number:
        total = self.get("total", arm, metric, group=group)
        if isinstance(total, Unbounded):
            return total
        most = len(self._results.metric(arm, metric, group)) + self._gaps(arm, group)
        return Span(total.low / most, total.high / most, total.may_be_undefined)

    def _median(self, arm: str, metric: str, group: str | None) -> Number:
        values = sorted(self._results.metric(arm, metric, group))
        gaps = self._gaps(arm, group)
        most = len(values) + gaps
        if not most:
            return Unbounded.UNDEFINED

        def ranked(rank: int) -> Fraction:
            """The recorded value at this place, or the extreme that a gap beyond them holds."""
            if 0 <= rank < len(values):
                return as_fraction(values[rank])
            return -LARGEST_RECORDED if rank < 0 else LARGEST_RECORDED

        def middle(gaps_below: int) -> Fraction:
            """The median if so many gaps lie below every value, and the rest above."""
            lower = ranked((most - 1) // 2 - gaps_below)
            upper = ranked(most // 2 - gaps_below)
            return (lower + upper) / 2

        return Span(middle(gaps_below=gaps), middle(gaps_below=0), may_be_undefined=not values)

    def _of_correct(
        self, arm: str, group: str | None, function: Callable[[Fraction, int], Fraction]
    ) -> Number:
        """Bounds on function(correct, n), which a further wrong item lowers, a right one raises."""
        sample = self._sample(arm, group)
        fewest, most = sizes_of(sample)
        if not most:
            return Unbounded.UNDEFINED
        correct = sum_of(sample, self._scale)
        low = function(correct.low, most)
        high = function(correct.high, most)
        return Span(low, high, may_be_undefined=fewest == 0)

    def _win_counts(self, first: str, second: str, group: str | None) -> tuple[int, int]:
        """The fewest and the most items on which the first arm can score higher."""
        differences = self._differences(first, second, group).items()
        return (
            sum(count for score, count in differences if score.low > 0),
            sum(count for score, count in differences if score.high > 0),
        )

    def _gaps(self, arm: str, group: str | None) -> int:
        """How many of the arm's outcomes could still be anything."""
        if not self._fill_gaps:
            return 0
        at = self._position[arm]
        return sum(cells[at].count(MISSING) * count for cells, count in self._results.items(group))

    def _sample(self, arm: str, group: str | None) -> Sample:
        """The arm's item scores."""
        if (arm, group) not in self._samples:
            sample = self._samples[arm, group] = Counter()
            for score, count in self._by_item(arm, group):
                if score is not None:
                    sample[score] += count
        return self._samples[arm, group]

    def _differences(self, first: str, second: str, group: str | None) -> Sample:
        """The first arm's score less the second's, for the items that have both."""
        if (first, second, group) not in self._samples:
            sample = self._samples[first, second, group] = Counter()
            pairs = zip(self._by_item(first, group), self._by_item(second, group), strict=True)
            for (a, count), (b, _) in pairs:
                if a is not None and b is not None:
                    difference = Score(a.low - b.high, a.high - b.low, a.may_drop or b.may_drop)
                    sample[difference] += count
        return self._samples[first, second, group]

    def _by_item(self, arm: str, group: str | None) -> Iterator[tuple[Score | None, int]]:
        """For each different item, the arm's score if it has one, and how many such there are."""
        at = self._position[arm]
        return ((self._scores.get(cells[at]), count) for cells, count in self._results.items(group))


_FUNCTIONS: dict[str, Callable[..., Number]] = {
    "n": Measures._n,
    "correct": Measures._correct,
    "accuracy": Measures._accuracy,
    "stderr": Measures._stderr,
    "wilson_low": Measures._wilson_low,
    "wilson_high": Measures._wilson_high,
    "wins": Measures._wins,
    "mcnemar_p": Measures._mcnemar_p,
    "paired_stderr": Measures._paired_stderr,
    "mean": Measures._mean,
    "median": Measures._median,
    "total": Measures._total,
}
