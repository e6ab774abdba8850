"""Adds steps to a program. It checks nothing: its callers have done so."""

from collections.abc import Sequence
from fractions import Fraction

from idkmesh_ledger.core.criteria.arithmetic.exact import as_fraction
from idkmesh_ledger.core.criteria.arithmetic.spans import Span, point
from idkmesh_ledger.core.criteria.language.program import (
    CELL,
    COHORT,
    CONDITION,
    CONSTANT,
    ITEM,
    Program,
    Step,
)
from idkmesh_ledger.core.criteria.shape import NUMBER, SCORE, TEXT
from idkmesh_ledger.core.model.answers import answer_fingerprint


class Builder:
    """Each method adds the steps for one value, and returns the place of the last."""

    def __init__(self, program: Program) -> None:
        self._program = program

    def number(self, value: Fraction | int) -> int:
        """A written number."""
        return self._program.add(Step("constant", NUMBER, CONSTANT, value=point(value)))

    def text(self, text: str) -> int:
        """A written text, which is kept as its fingerprint."""
        without_surrogates = text.encode(errors="replace").decode()
        fingerprint = answer_fingerprint(without_surrogates)
        return self._program.add(Step("constant", TEXT, CONSTANT, value=fingerprint))

    def key(self) -> int:
        """An item's answer in the key."""
        return self._program.add(Step("key", CELL, ITEM))

    def item(self, column: str) -> int:
        """An item's cell in a column."""
        return self._program.add(Step("item", CELL, ITEM, column=column))

    def outcome(self, arm: str, name: str, type: str = NUMBER) -> int:
        """An arm's score, metric or declared value for an item."""
        step = Step("outcome", type, ITEM, arms=(arm,), name=name)
        if limits := self._program.shape.ranges.get(name):
            least, most = float(limits["min"]), float(limits["max"])
            step = step._replace(range=Span(as_fraction(least), as_fraction(most)))
        return self._program.add(step)

    def given(self, name: str) -> int:
        """A number of the analysis, which sees every arm."""
        arms = self._program.shape.arms
        return self._program.add(Step("given", NUMBER, COHORT, arms=arms, given=name))

    def passes(self, function: str, arm: str, k: int) -> int:
        """An item's term of pass_at or pass_all."""
        return self._program.add(Step(function, NUMBER, ITEM, arms=(arm,), name=SCORE, k=k))

    def statistic(self, function: str, arms: Sequence[str], name: str, group: str | None) -> int:
        """One of criterion 1's statistics, of what these arms recorded as `name`."""
        step = Step("statistic", NUMBER, COHORT, function=function, arms=tuple(arms))
        return self._program.add(step._replace(name=name, group=group))

    def difference(self, end: str, arms: Sequence[str], group: str | None, level: Fraction) -> int:
        """diff_low or diff_high of two arms' scores."""
        step = Step("statistic", NUMBER, COHORT, function=end, arms=tuple(arms), name=SCORE)
        return self._program.add(step._replace(group=group, confidence=level))

    def apply(self, operation: str, *inputs: int, type: str = NUMBER) -> int:
        """An operator or a scalar function of these steps."""
        level = max(self._program.steps[at].level for at in inputs)
        return self._program.add(Step(operation, type, level, inputs))

    def indicator(self, condition: int) -> int:
        """A condition as a number: 1 where it holds, and 0 where it does not."""
        return self.apply("indicator", condition)

    def one_if_present(self, number: int) -> int:
        """0 * number + 1, which is 1 but drops out, or is undefined, wherever `number` is."""
        zero = self.apply("*", self.number(0), number)
        return self.apply("+", zero, self.number(1))

    def selection(self, group: str | None, condition: int | None = None) -> int:
        """1 for an item that is in the group and meets the condition, and 0 for any other."""
        if group is None:
            return self.number(1) if condition is None else self.indicator(condition)
        # A group's name is compared as it is written, unlike other text.
        in_group = self._program.add(Step("group", CONDITION, ITEM, group=group))
        if condition is None:
            return self.indicator(in_group)
        return self.indicator(self.apply("and", in_group, condition, type=CONDITION))

    def aggregate(
        self, function: str, selection: int, *arguments: int, q: Fraction | None = None
    ) -> int:
        """An aggregate of these arguments, over the selected items."""
        inputs = (selection, *arguments)
        return self._program.add(Step("aggregate", NUMBER, COHORT, inputs, function=function, q=q))

    def resample(self, estimate: int) -> int:
        """The values that a number takes in the resamples. It must rest on no statistic."""
        return self._program.add(Step("resample", NUMBER, COHORT, (estimate,)))

    def from_resample(self, function: str, resample: int, confidence: Fraction) -> int:
        """low, high or boot_p of the values of a `resample` step."""
        return self._program.add(Step(function, NUMBER, COHORT, (resample,), confidence=confidence))

    def as_aggregates(self, statistic: Step) -> int:
        """A statistic of scores, rewritten so that it can be resampled.

        docs/spec/criteria.md lists these forms in step 1 of "The bootstrap".
        """
        selection = self.selection(statistic.group)
        scores = [self.outcome(arm, SCORE) for arm in statistic.arms]
        match statistic.function:
            case "n":
                return self.aggregate("sum", selection, self.number(1))
            case "correct":
                return self.aggregate("sum", selection, *scores)
            case "accuracy":
                return self.aggregate("mean", selection, *scores)
            case "stderr":
                return self.aggregate("se", selection, *scores)
            case "paired_stderr":
                return self.aggregate("se", selection, self.apply("-", *scores))
            case "wins":
                return self._wins(selection, *scores)
            case "mcnemar_p":
                first, second = scores
                wins = self._wins(selection, first, second)
                losses = self._wins(selection, second, first)
                return self.apply("sign_p", wins, losses)
        assert statistic.function in ("wilson_low", "wilson_high")
        is_scored = self.one_if_present(*scores)
        correct = self.aggregate("sum", selection, *scores)
        scored = self.aggregate("sum", selection, is_scored)
        return self.apply(statistic.function, correct, scored)

    def _wins(self, selection: int, first: int, second: int) -> int:
        is_higher = self.apply(">", first, second, type=CONDITION)
        return self.aggregate("sum", selection, self.indicator(is_higher))
