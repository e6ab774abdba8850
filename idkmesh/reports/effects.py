"""Each comparison that a criterion makes: its value, its interval and its threshold.

No interval is added to what was frozen, but for the Wilson interval that every accuracy has.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from idkmesh_ledger.core.claims.fields import Result
from idkmesh_ledger.core.criteria.arithmetic.spans import Span
from idkmesh_ledger.core.criteria.evaluation import Evaluation
from idkmesh_ledger.core.criteria.language.program import COHORT, CONSTANT, Step
from idkmesh_ledger.core.criteria.language.tokens import number_of, tokenize
from idkmesh_ledger.core.criteria.language.vocabulary import COMPARISONS, DIFFERENCES
from idkmesh_ledger.core.criteria.shape import NUMBER
from idkmesh_ledger.core.criteria.verdict import difference_name, reported
from idkmesh_ledger.core.model.track import Track
from idkmesh_ledger.core.verdicts.columns import OutcomeColumns
from idkmesh_ledger.core.verdicts.compiling import criterion_of
from idkmesh_ledger.core.verdicts.deciding import arms_read, as_recorded, decision_of
from idkmesh_ledger.reports.plain import Figures, percent
from idkmesh_ledger.reports.wording.rules import MIRRORED

_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2}
_METHODS = {"wilson": "95% Wilson", "exact": "95% Clopper-Pearson"}


class Interval(NamedTuple):
    of: str
    value: float | None
    low: float | None
    high: float | None
    method: str

    def words(self, figure: Figures) -> str:
        ends = figure.range(self.low, self.high)
        return f"{self.of} = {figure(self.value)}, {self.method} interval {ends}"


class Effect(NamedTuple):
    comparison: str
    operator: str
    value: float | None  # what is compared, which may be an end of the interval
    threshold: float | None
    interval: Interval | None
    standing: str  # whether the comparison is met, in words
    figures: str
    figure: Figures  # formats its numbers so that they differ
    bar: str = ""  # the threshold: as it is written, if it is fixed

    @property
    def words(self) -> str:
        return f"{self.comparison}: {self.standing}. {self.figures}"


class Effects:
    """Works out the comparisons of a track that has scores. Gaps are left out, as in the claim."""

    def __init__(
        self, track: Track, result: Result, figure: Figures, expressions: Iterable[str]
    ) -> None:
        self._figure, self._spellings = figure, _spellings(expressions)
        criterion = criterion_of(track)
        self._program, self._steps = criterion.program, criterion.program.steps
        self._rulings = {"": criterion.ruling, **criterion.hypotheses}
        self._lets = {step: name for name, step in criterion.lets.items()}
        columns = OutcomeColumns(track.cohort, arms_read(track), as_recorded(track))
        self._evaluation = Evaluation(
            self._program, columns, resamples=False, known=decision_of(track).ends
        )
        self._has_gaps = bool(track.missing)
        self._resampled = [
            Interval(i["of"], i["value"], i["low"], i["high"], _method(i["level"], i["method"]))
            for i in result.intervals
        ]

    def by_ruling(self) -> dict[str, list[Effect]]:
        """The effects of each hypothesis. Under "" are the verdict's, and any unused interval."""
        found = {
            name: list(self._effects([rule.condition for rule in ruling.rules]))
            for name, ruling in self._rulings.items()
        }
        drawn = {effect.interval for effects in found.values() for effect in effects}
        found[""] += [self._uncompared(each) for each in self._resampled if each not in drawn]
        return found

    def _uncompared(self, interval: Interval) -> Effect:
        return Effect(
            comparison=interval.of,
            operator="",
            value=interval.value,
            threshold=None,
            interval=interval,
            standing="no threshold",
            figures=interval.words(self._figure),
            figure=self._figure,
        )

    def _effects(self, conditions: list[int]) -> Iterator[Effect]:
        for number in self._program.needed(conditions, stop_at="resample"):
            step = self._steps[number]
            if step.operation in COMPARISONS and step.level == COHORT:
                yield self._effect(number, step.operation, *step.inputs)

    def _effect(self, number: int, operator: str, left: int, right: int) -> Effect:
        if self._steps[left].level == CONSTANT:
            operator, left, right = MIRRORED[operator], right, left
        is_met, value, threshold = reported(self._evaluation, number, left, right)
        standing = "undefined" if is_met is None else "met" if is_met else "not met"
        interval, name = self._interval(left), self._text(left)
        shown = (interval.value, interval.low, interval.high) if interval else ()
        figure = self._figure.beside(value, threshold, *shown)
        figures = [interval.words(figure)] if interval else []
        if interval is None or interval.of != name:
            figures.append(f"{name} = {figure(value)}")
        bar = self._text(right)
        if self._steps[right].level != CONSTANT:
            figures.append(f"{bar} = {figure(threshold)}")
            bar = figure(threshold)
        figures += self._lets_in(left, right)
        return Effect(
            f"{name} {operator} {self._text(right)}",
            operator,
            value,
            threshold,
            interval,
            standing + (" on what was recorded" if self._has_gaps else ""),
            "; ".join(figures),
            figure,
            bar,
        )

    def _lets_in(self, *sides: int) -> list[str]:
        used = set(self._program.needed(sides, stop_at="resample")).difference(sides)
        lets = sorted((self._lets[number], number) for number in used & self._lets.keys())
        return [f"{name} = {self._figure(*reported(self._evaluation, at))}" for name, at in lets]

    def _interval(self, number: int) -> Interval | None:
        """The interval that step `number` is an end of, or lies in."""
        step, written = self._steps[number], self._program.written
        if step.operation in ("low", "high"):
            wanted = written[step.inputs[0]], _method(float(step.confidence), "bootstrap")
            return next(each for each in self._resampled if (each.of, each.method) == wanted)
        if step.function in DIFFERENCES:
            wanted = difference_name(step), _method(float(step.confidence), "Tango")
            return next(each for each in self._resampled if (each.of, each.method) == wanted)
        for each in self._resampled:
            if each.of in (self._text(number), written.get(number)):
                return each
        if "cluster" in self._program.resample:
            return None  # those below take the items for independent
        method = step.operation.partition("_")[0]
        if method in _METHODS:
            share = self._program.add(Step("/", NUMBER, COHORT, step.inputs))
            ends = [step._replace(operation=f"{method}_{end}") for end in ("low", "high")]
            values = reported(self._evaluation, share, *map(self._program.add, ends))
            return Interval(self._text(share), values[0], values[1], values[2], _METHODS[method])
        functions = ("accuracy", "wilson_low", "wilson_high")
        if step.operation == "statistic" and step.function in functions:
            three = [step._replace(function=each) for each in functions]
            value, low, high = reported(self._evaluation, *map(self._program.add, three))
            name = "accuracy(" + written[number].partition("(")[2]
            of = self._text(number) if step == three[0] else name
            return Interval(of, value, low, high, _METHODS["wilson"])
        return None

    def _text(self, number: int, within: int = 0) -> str:
        """Step `number` as a formula, in brackets if its precedence is below `within`."""
        step = self._steps[number]
        if isinstance(step.value, Span):
            return self._spellings.get(step.value.low) or str(step.value.low)
        if written := self._lets.get(number) or self._program.written.get(number):
            return written
        if step.operation == "-" and self._is_zero(step.inputs[0]):  # a sign is 0 - x
            return f"-{self._text(step.inputs[1], max(_PRECEDENCE.values()))}"
        if step.operation not in _PRECEDENCE:
            return f"{step.operation}({', '.join(map(self._text, step.inputs))})"
        own = _PRECEDENCE[step.operation]
        left, right = self._text(step.inputs[0], own), self._text(step.inputs[1], own + 1)
        text = f"{left} {step.operation} {right}"
        return f"({text})" if own < within else text

    def _is_zero(self, number: int) -> bool:
        value = self._steps[number].value
        return isinstance(value, Span) and value.low == 0


def _spellings(expressions: Iterable[str]) -> dict[Fraction, str]:
    """How each number is written. Of two ways to write one number, the last."""
    tokens = (token for text in expressions for token in tokenize(text))
    return {number_of(token): token.text for token in tokens if token.kind == "number"}


def _method(level: float, name: str) -> str:
    return f"{percent(level)} {name}"
