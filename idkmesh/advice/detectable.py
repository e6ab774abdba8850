"""How often each rule passes arms that are equal, and what difference it would detect.

docs/reference/statistics.md, "What a rule can detect".
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from math import ceil, comb, floor, sqrt
from statistics import NormalDist
from typing import NamedTuple

from idkmesh_ledger.advice.paired_rules import PairedRule, paired_rule
from idkmesh_ledger.core.criteria.columns import Columns
from idkmesh_ledger.core.criteria.language.criterion import Criterion, Ruling

DISAGREEING = 0.2  # the share of items that one arm gets right and the other wrong
POWER = 0.8
_TOTALS_TRIED = 24  # quantiles of the number of such items
_SHARES_TRIED = 8  # even steps in the share of them that one arm wins
_MOST_FOR_EXACT_CHANCE = 60  # trials. Past them the normal curve is within half a point
_NORMAL = NormalDist()


class Power(NamedTuple):
    """A rule's chances, if scores are 0 or 1 and the arms disagree on DISAGREEING of the items."""

    label: str  # the verdict that the figures are the chances of
    items: int
    arms: tuple[str, str]  # the one that the rule favours, and the other
    if_equal: float
    if_best: float  # when the favoured arm wins every disagreement
    lead: float | None  # the favoured arm's lead at which the chance reaches POWER, if any


def detectable(criterion: Criterion, columns: Columns, name: str = "the verdict") -> list[str]:
    """A sentence for each rule whose figures are known. `columns` holds no outcome yet."""
    sentences = []
    for hypothesis, ruling in criterion.rulings.items():
        if power := power_of(criterion, ruling, columns):
            sentences.append(_sentence(f"hypothesis {hypothesis}" if hypothesis else name, power))
    return sentences


def power_of(criterion: Criterion, ruling: Ruling, columns: Columns) -> Power | None:
    """The rule's chances of PASS, or else of its first label. None if they cannot be told."""
    rule = paired_rule(criterion.program, ruling, columns)
    if rule is None:
        return None
    labels = [*(step.verdict for step in ruling.rules), ruling.otherwise or ""]
    label = next((label for label in labels if label.upper() == "PASS"), labels[0])
    chance = _chance_by_lead(rule, label)
    sign = 1 if chance(DISAGREEING) >= chance(-DISAGREEING) else -1
    first, second = rule.arms[::sign]
    lead = _lead_for_power(lambda lead: chance(sign * lead))
    return Power(label, rule.items, (first, second), chance(0), chance(sign * DISAGREEING), lead)


def _lead_for_power(chance: Callable[[float], float]) -> float | None:
    too_low = 0.0 if chance(0) < POWER else -DISAGREEING
    enough = DISAGREEING
    if not chance(too_low) < POWER <= chance(enough):
        return None
    for _ in range(16):
        middle = (too_low + enough) / 2
        if chance(middle) < POWER:
            too_low = middle
        else:
            enough = middle
    return enough


def _chance_by_lead(rule: PairedRule, label: str) -> Callable[[float], float]:
    """The chance of the label, as a function of the true lead of the rule's first arm."""
    totals = Counter(_likely_totals(rule.items))
    passing = {total: list(_passing_wins(rule, label, total)) for total in totals}

    def chance(lead: float) -> float:
        share = (1 + lead / DISAGREEING) / 2
        found = 0.0
        for total, weight in totals.items():
            for fewest, most in passing[total]:
                inside = _at_most(most, total, share) - _at_most(fewest - 1, total, share)
                found += weight * inside
        return found / _TOTALS_TRIED

    return chance


def _likely_totals(items: int) -> Iterator[int]:
    """Evenly spaced quantiles of the number of items on which the arms disagree."""
    mean = items * DISAGREEING
    for step in range(_TOTALS_TRIED):
        quantile = (step + 0.5) / _TOTALS_TRIED
        total = max(0, floor(mean + _NORMAL.inv_cdf(quantile) * sqrt(mean * (1 - DISAGREEING))) - 2)
        while _at_most(total, items, DISAGREEING) < quantile:
            total += 1
        yield total


def _passing_wins(rule: PairedRule, label: str, total: int) -> Iterator[tuple[int, int]]:
    """The ranges of wins that get the label, out of so many disagreements."""

    @cache
    def passes(wins: int) -> bool:
        return rule.label(wins, total - wins) == label

    near_even = (ceil(total / 2 + errors * sqrt(total) / 2) for errors in range(-3, 4))
    spread = (total * step // _SHARES_TRIED for step in range(_SHARES_TRIED + 1))
    tried = sorted({wins for wins in (*near_even, *spread) if 0 <= wins <= total})
    start = 0
    for before, after in pairwise(tried):
        if passes(before) == passes(after):
            continue
        while after - before > 1:
            middle = (before + after) // 2
            before, after = (
                (middle, after) if passes(middle) == passes(before) else (before, middle)
            )
        if passes(before):
            yield start, before
        start = after
    if passes(total):
        yield start, total


def _at_most(successes: int, trials: int, chance: float) -> float:
    """The binomial distribution's chance of so many successes or fewer."""
    if successes < 0:
        return 0.0
    if successes >= trials or chance <= 0:
        return 1.0
    if chance >= 1:
        return 0.0
    if trials <= _MOST_FOR_EXACT_CHANCE:
        ways = (
            comb(trials, k) * chance**k * (1 - chance) ** (trials - k) for k in range(successes + 1)
        )
        return sum(ways)
    return _NORMAL.cdf((successes + 0.5 - trials * chance) / sqrt(trials * chance * (1 - chance)))


def _sentence(name: str, power: Power) -> str:
    favoured, other = power.arms
    found = f"equal arms get {power.label} {_percent(power.if_equal)} of the time"
    if power.lead is not None:
        side = "better" if power.lead >= 0 else "worse"
        found += (
            f", and it takes {favoured} {100 * abs(power.lead):.2g} points {side} than {other} "
            f"to make that {POWER:.0%}"
        )
    elif power.if_equal < power.if_best < POWER:
        found += (
            f", and even {favoured} {100 * DISAGREEING:g} points better than {other} makes that "
            f"only {_percent(power.if_best)}"
        )
    return (
        f"{name}: over {power.items:,} items, {found}, if scores are 0 or 1 and the arms disagree "
        f"on {DISAGREEING:.0%} of the items"
    )


def _percent(chance: float) -> str:
    if chance < 0.005:
        return "under 1%"
    return "over 99%" if chance > 0.995 else f"{chance:.0%}"
