"""A rule that depends on nothing but two arms' wins and losses, as a function of those counts.

The rule's own steps are run. Only a p-value of many items and the bootstrap are approximated.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial
from math import ceil, inf, sqrt
from statistics import NormalDist
from typing import NamedTuple

from idkmesh_ledger.core.criteria.arithmetic.exact import sign_test
from idkmesh_ledger.core.criteria.arithmetic.spans import Number, Unbounded, point
from idkmesh_ledger.core.criteria.arithmetic.tango import Pairs, tango_end
from idkmesh_ledger.core.criteria.columns import Columns
from idkmesh_ledger.core.criteria.language.building import Builder
from idkmesh_ledger.core.criteria.language.calculator import Calculator
from idkmesh_ledger.core.criteria.language.criterion import Ruling
from idkmesh_ledger.core.criteria.language.later import arms_read
from idkmesh_ledger.core.criteria.language.program import COHORT, Program, Step
from idkmesh_ledger.core.criteria.language.vocabulary import COMPARISONS, DIFFERENCES
from idkmesh_ledger.core.criteria.per_item import members_of
from idkmesh_ledger.core.criteria.shape import SCORE
from idkmesh_ledger.ledger.verify.allowance import Allowance

_MOST_FOR_EXACT_P = 200  # wins and losses
_NORMAL = NormalDist()
_SLOW = ("sign_p", "fisher_p", "exact_low", "exact_high")


class _Figure(NamedTuple):
    """A number that follows from the wins and losses of `arms[0]` against `arms[1]`."""

    arms: tuple[str, str]
    selection: int  # the step that says which items count
    value: Callable[[Pairs], Fraction | float]


class PairedRule:
    """Gives a ruling's label for any wins and losses of `arms[0]`. Make one with `paired_rule`."""

    def __init__(
        self, program: Program, ruling: Ruling, figures: dict[int, _Figure], items: int
    ) -> None:
        self.items = items
        self.arms = next(iter(figures.values())).arms
        self._ruling = ruling
        self._figures = figures
        conditions = [rule.condition for rule in ruling.rules]
        self._unused = [at for at in program.needed(figures) if at not in figures]
        given = [*figures, *self._unused]
        self._calculator = Calculator(program, conditions, given, Allowance(inf))
        self._constants = [program.steps[at].value for at in self._unused]

    def label(self, wins: int, losses: int) -> str | None:
        """The verdict, or None where it is undefined."""
        pairs = Pairs(wins, losses, self.items)
        values: list[Number] = [
            point(Fraction(figure.value(pairs if figure.arms == self.arms else pairs.swapped())))
            for figure in self._figures.values()
        ]
        truths = self._calculator.calculate([*values, *self._constants])
        for rule, truth in zip(self._ruling.rules, truths, strict=True):
            if truth != frozenset({False}):
                return rule.verdict if truth == frozenset({True}) else None
        return self._ruling.otherwise


def paired_rule(program: Program, ruling: Ruling, columns: Columns) -> PairedRule | None:
    """The ruling as a function of two arms' wins and losses.

    None if it reads anything else, or the items are not independent and run once.
    """
    if program.shape.repeats > 1 or program.resample:
        return None
    ruling = _with_leads(program, ruling)
    figures: dict[int, _Figure] = {}
    waiting = [rule.condition for rule in ruling.rules]
    seen = set()
    while waiting:
        at = waiting.pop()
        step = program.steps[at]
        if step.level != COHORT and any(
            program.steps[part].operation in _SLOW for part in program.needed([at])
        ):
            return None  # a constant too is computed again for each label
        if at in seen or step.level != COHORT:
            continue
        seen.add(at)
        if figure := _figure(program, step):
            figures[at] = figure
        elif step.operation in ("statistic", "aggregate", "resample", "given", *_SLOW):
            return None
        else:
            waiting += step.inputs
    subjects = {(frozenset(figure.arms), figure.selection) for figure in figures.values()}
    # What a figure is made of must not be read by itself too, as in accuracy("A") > 0.5.
    if len(subjects) != 1 or not seen.isdisjoint(set(program.needed(figures)) - figures.keys()):
        return None
    items = _items_selected(program, subjects.pop()[1], columns)
    return PairedRule(program, ruling, figures, items) if items > 1 else None


def _with_leads(program: Program, ruling: Ruling) -> Ruling:
    """The same ruling, with two accuracies compared by way of their difference."""
    build = Builder(program)
    rewritten: dict[int, int] = {}
    for at in program.needed((rule.condition for rule in ruling.rules), stop_at="resample"):
        step = program.steps[at]
        inputs = tuple(rewritten.get(source, source) for source in step.inputs)
        is_comparison = step.operation in COMPARISONS
        if is_comparison and all(_accuracy(program, program.steps[side]) for side in inputs):
            inputs = build.apply("-", *inputs), build.number(0)
        rewritten[at] = program.add(step._replace(inputs=inputs))
    rules = tuple(rule._replace(condition=rewritten[rule.condition]) for rule in ruling.rules)
    return ruling._replace(rules=rules)


def _items_selected(program: Program, selection: int, columns: Columns) -> int:
    """How many items count. 0 if that depends on outcomes, or on what is sealed."""
    build = Builder(program)
    if selection == build.selection(None):
        return columns.count
    if arms_read(program, [selection]):
        return 0
    counting = build.aggregate("sum", selection, build.number(1))
    members = members_of(program, counting, columns, Allowance(inf), fill_gaps=True)
    if isinstance(members, Unbounded):
        return 0
    return sum(kind in members.rows for kind in members.kinds)


def _figure(program: Program, step: Step) -> _Figure | None:
    steps = program.steps
    if step.operation in ("low", "high"):
        (estimate,) = steps[step.inputs[0]].inputs
        lead = _figure(program, steps[estimate])
        if lead and lead.value is _lead:
            end = _bootstrap_low if step.operation == "low" else _bootstrap_high
            return lead._replace(value=partial(end, level=float(step.confidence)))
        return None
    if step.operation == "statistic" and len(step.arms) == 2:
        value = _OF_PAIRS.get(step.function) or partial(_tango, step.function, step.confidence)
        return _Figure((step.arms[0], step.arms[1]), Builder(program).selection(step.group), value)
    if step.operation == "aggregate" and step.function in ("mean", "se"):
        selection, argument = step.inputs
        if steps[argument].operation == "-":
            first, second = (_arm_scored(steps[at]) for at in steps[argument].inputs)
            if first and second and first != second:
                return _Figure((first, second), selection, _OF_PAIRS[step.function])
    if step.operation == "-":
        left, right = (_accuracy(program, steps[at]) for at in step.inputs)
        if left and right and left[0] != right[0] and left[1] == right[1]:
            return _Figure((left[0], right[0]), left[1], _lead)
    return None


def _arm_scored(step: Step) -> str | None:
    return step.arms[0] if step.operation == "outcome" and step.name == SCORE else None


def _accuracy(program: Program, step: Step) -> tuple[str, int] | None:
    """The arm and the selection, if the step is the mean of an arm's scores."""
    if step.function == "accuracy":
        return step.arms[0], Builder(program).selection(step.group)
    if step.operation == "aggregate" and step.function == "mean":
        arm = _arm_scored(program.steps[step.inputs[1]])
        return (arm, step.inputs[0]) if arm else None
    return None


def _lead(pairs: Pairs) -> Fraction:
    return Fraction(pairs.wins - pairs.losses, pairs.items)


def _standard_error(pairs: Pairs) -> float:
    wins, losses, n = pairs
    return sqrt(((wins + losses) * n - (wins - losses) ** 2) / (n * n * (n - 1)))


def _sign_p(pairs: Pairs) -> Fraction | float:
    wins, losses, _ = pairs
    if wins + losses <= _MOST_FOR_EXACT_P:
        return sign_test(wins, losses)
    z = (abs(wins - losses) - 1) / sqrt(wins + losses)
    return min(1.0, max(1e-300, 2 * _NORMAL.cdf(-z)))


@lru_cache(maxsize=4096)
def _tango(function: str, level: Fraction, pairs: Pairs) -> Fraction:
    assert function in DIFFERENCES
    return tango_end(pairs, level, upper=function == "diff_high")


def _bootstrap_low(pairs: Pairs, level: float) -> Fraction:
    """The percentile of the resampled lead, from its first three moments (Cornish and Fisher)."""
    wins, losses, n = pairs
    mean, differing = (wins - losses) / n, (wins + losses) / n
    variance = differing - mean**2
    if variance <= 0:
        return _lead(pairs)
    third_moment = mean - 3 * mean * differing + 2 * mean**3
    z = _NORMAL.inv_cdf((1 - level) / 2)
    total = n * mean + z * sqrt(n * variance) + (z * z - 1) * third_moment / (6 * variance)
    return Fraction(ceil(total - 0.5), n)


def _bootstrap_high(pairs: Pairs, level: float) -> Fraction:
    return -_bootstrap_low(pairs.swapped(), level)


_OF_PAIRS: dict[str, Callable[[Pairs], Fraction | float]] = {
    "wins": lambda pairs: pairs.wins,
    "mcnemar_p": _sign_p,
    "mean": _lead,
    "se": _standard_error,
    "paired_stderr": _standard_error,
}
