"""A result's numbers in words: first those that its rules read, and then the rest."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from idkmesh_ledger.core.claims.fields import Result
from idkmesh_ledger.core.criteria.figures import ArmSummary, IntervalFigures
from idkmesh_ledger.messages import count
from idkmesh_ledger.reports.plain import Figures, percent
from idkmesh_ledger.reports.wording.formulas import Apply, Given, Term, Text, formula, parts_of
from idkmesh_ledger.reports.wording.quantities import (
    ACCURACY,
    SCORES,
    Gap,
    bound_of,
    gap_of,
    scope_of,
)
from idkmesh_ledger.reports.wording.rules import Wording, named

_ENDS = ("low", "high", "diff_low", "diff_high")  # their intervals are given whole


class Findings(NamedTuple):
    deciding: list[str]
    others: list[str]


def findings_of(result: Result, wording: Wording, figure: Figures) -> Findings:
    return _Finder(result, wording, figure).findings()


def wilson(arm: ArmSummary, figure: Figures) -> str:
    """An arm's interval in brackets, to follow its accuracy. Empty if it has none."""
    if arm["low"] is None:
        return ""
    by = "" if arm["clusters"] is None else " by cluster"
    return f" (95% Wilson interval{by} {figure.range(arm['low'], arm['high'])})"


def sentence(text: str) -> str:
    """The text with a full stop, and a capital unless it starts with a name or a formula."""
    is_ours = text.startswith(("the ", "its "))
    return f"{text[0].upper() if is_ours else text[0]}{text[1:]}."


class _Finder:
    def __init__(self, result: Result, wording: Wording, figure: Figures) -> None:
        self._result, self._wording, self._figure = result, wording, figure
        self._read = list(wording.parts_read())

    def findings(self) -> Findings:
        result, term_of = self._result, self._wording.term
        estimates = [self._estimate(interval) for interval in result.intervals]
        intervals = list(zip(estimates, result.intervals, strict=True))
        bounded = [bound.of for bound in map(bound_of, self._read) if bound]
        order: list[Term | None] = [*bounded, *self._read]
        deciding = sorted(
            (pair for pair in intervals if pair[0] in order), key=lambda pair: order.index(pair[0])
        )
        found = Findings(
            [self._interval(*pair) for pair in deciding],
            [self._interval(*pair) for pair in intervals if pair[0] not in order],
        )
        said = set(estimates)
        leads = {(lead, each["value"]) for term, each in intervals if (lead := _lead(term))}
        numbers = [(found.deciding, *each) for each in result.numbers.items()]
        numbers += [(found.others, *each) for each in result.values.items()]
        values = {term_of(text): value for _, text, value in numbers}
        for texts, text, value in numbers:
            term = term_of(text)
            if term and (term in said or _is_an_end(term) or (_lead(term), value) in leads):
                continue
            said.add(term)
            if won := self._won_and_lost(term, values):
                texts.append(won)
                said.add(_losses(term))
            else:
                texts.append(self._stated(term, text, value) + self._wilson(term))
        return found

    def _won_and_lost(self, term: Term | None, values: Mapping[Term | None, float | None]) -> str:
        """A count of wins together with that of the losses, where the result has both."""
        match term:
            case Apply("wins", (Text(first), Text(second))):
                wins, losses = values[term], values.get(_losses(term))
                if wins is not None and losses is not None:
                    won = f"{self._wording.arm(first)} beats {self._wording.arm(second)}"
                    items = count(int(wins), "item") + scope_of(term)
                    return f"{won} on {items}, and loses on {self._figure(losses)}"
        return ""

    def _estimate(self, interval: IntervalFigures) -> Term | None:
        if interval["method"] == "bootstrap":
            return self._wording.term(interval["of"])
        return dict(self._paired_differences()).get(interval["of"])

    def _paired_differences(self) -> Iterator[tuple[str, Term]]:
        """Each difference that diff_low or diff_high bounds: its name in the claim, and term."""
        lets = filter(None, map(self._wording.term, self._result.criterion["let"]))
        for part in (*self._read, *(part for term in lets for part in parts_of(term))):
            match part:
                case Apply("diff_low" | "diff_high", (Text(first), Text(second), *_), _, group):
                    if bound := bound_of(part):
                        yield f"{first} - {second}" + (f" in {group}" if group else ""), bound.of

    def _interval(self, term: Term | None, interval: IntervalFigures) -> str:
        ends = self._figure.range(interval["low"], interval["high"])
        if interval["method"] == "bootstrap":
            resample = self._result.criterion.get("resample", {})
            details = "".join(f"; {how}: {column}" for how, column in resample.items())
            in_words = f"bootstrap interval {ends}{details}"
        else:
            in_words = f"confidence interval {ends}, by {interval['method']}'s method"
        stated = self._stated(term, interval["of"], interval["value"])
        # It then need not be the difference of the two arms' own figures.
        is_paired = interval["method"] == "Tango" or _is_mean_of_differences(term)
        drops_pairs = is_paired and self._result.criterion["errors"] == "exclude"
        scope = ", on the items that both have" if drops_pairs else ""
        return f"{stated} ({percent(interval['level'])} {in_words}){scope}"

    def _stated(self, term: Term | None, text: str, value: float | None) -> str:
        if words := term and self._wording.quantity(term):
            if isinstance(term, Given) and value is None:  # undefined, or not computed
                return f"{words} has no value"
            return f"{words} is {self._figure(value)}"
        is_let = text in self._result.values
        return f"{formula(term) if term and not is_let else text} = {self._figure(value)}"

    def _wilson(self, term: Term | None) -> str:
        match term:
            case Apply("accuracy", (Text(name),), None, None):
                called = self._wording.arm(name)  # a later arm's rule knows it by another name
                arms = (arm for arm in self._result.arms if named(arm["arm"]) == called)
                return next((wilson(arm, self._figure) for arm in arms), "")
        return ""


def _losses(wins: Term | None) -> Term:
    assert isinstance(wins, Apply)
    return replace(wins, operands=wins.operands[::-1])


def _lead(term: Term | None) -> Gap | None:
    """One arm's lead in score, whichever way it is written."""
    gap = gap_of(term) if term else None
    return gap._replace(what=ACCURACY) if gap and gap.what in SCORES else None


def _is_mean_of_differences(term: Term | None) -> bool:
    return isinstance(term, Apply) and term.function == "mean" and gap_of(term) is not None


def _is_an_end(term: Term) -> bool:
    return isinstance(term, Apply) and term.function in _ENDS
