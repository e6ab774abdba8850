"""Random estimates: the review ends with no error, and a plain form keeps the estimate's value."""

from fractions import Fraction
from math import inf
from random import Random

import pytest

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.criteria.arithmetic.spans import Span
from idkmesh_ledger.core.criteria.evaluation import Evaluation
from idkmesh_ledger.core.criteria.per_item import members_of
from idkmesh_ledger.core.criteria.reliability.linear import Linear
from idkmesh_ledger.core.criteria.reliability.review import unreliable
from idkmesh_ledger.core.criteria.results import ERROR, MISSING
from idkmesh_ledger.core.criteria.statistics import intervals
from idkmesh_ledger.core.criteria.verdict import decide
from idkmesh_ledger.ledger.verify.allowance import Allowance
from idkmesh_ledger.store.errors import InputError
from support.columns import Listed

LETS = {"d": "B.score - A.score", "won": "wins('B', 'A')", "lost": "wins('A', 'B')"}

# Each of these capitals, after a $, stands for one of its forms. The first three forms end it.
FORMS = {
    "K": ["2", "0.5", "100", "-3", "0", "1", "($K - $K)", "($K / $K)", "sqrt($K)"],
    "C": [
        *("d > 0", "A.score == 1", "item.n > 2", "d < 0", "1 < 2", "A.said == B.said"),
        *("$X > $X", "($C and $C)", "($C or $C)", "(not $C)"),
    ],
    "X": [
        *("B.score", "d", "B.x", "A.x", "item.n", "$K", "($X + $X)", "($X - $X)", "($K * $X)"),
        *("($X * $X)", "($X / $K)", "($X / $X)", "if($C, $X, 0)", "if($C, $X, $X)", "abs($X)"),
        "if($C, item.n, item.n)",
    ],
    "W": ["", "", ", where=d != 0", ", group='h'", ", where=$C", ", where=$C, group='g'"],
    "N": ["n()", "won", "(won + lost)", "count($C$W)", "count($X$W)", "($N + $N)", "n(group='h')"],
    "A": [
        *("accuracy('B')", "correct('A')", "lost", "$N", "pass_at('B', 1$W)", "mae($X, $X$W)"),
        *("mean($X$W)", "sum($X$W)", "mean($C$W)", "recall($C, $C$W)", "precision($C, $C$W)") * 3,
        *("sd($X$W)", "se($X$W)", "median($X$W)", "f1($C, $C$W)", "auc($C, $X$W)", "stderr('B')"),
        *("rmse($X, $X$W)", "pearson($X, $X$W)", "spearman($X, $X$W)", "kappa(A.said, B.said$W)"),
        *("quantile($X, 0.9$W)", "macro_f1(A.said, B.said$W)", "pass_all('A', 1$W)"),
    ],
    "E": [
        *("$A",) * 6,
        *("($E + $E)", "($E - $E)", "($K * $E)", "($E / $K)", "($K - $E)", "($E / $N)"),
        *("($E * $N)", "($E * $E)", "($E / $E)", "if($E > $K, $E, $E)", "(sum($X$W) / $N)"),
    ],
    "I": [
        *("low($E)", "high($E)", "boot_p($E)") * 3,
        *("se($X$W)", "sd($X$W) / sqrt($N)", "paired_stderr('B', 'A')", "wilson_low('B')"),
        *("sign_p($N, $N)", "exact_high($N, $N)", "mcnemar_p('A', 'B')", "diff_low('B', 'A')"),
    ],
}


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 40)


def expression(random, capital, depth):
    forms = FORMS[capital]
    first, *rests = random.choice(forms if depth else forms[:3]).split("$")
    deeper = max(depth - 1, 0)
    return first + "".join(expression(random, rest[0], deeper) + rest[1:] for rest in rests)


def cohort(random, lacking=()):
    """Some outcomes are one of `lacking`, and then some items have no number n either."""
    size, repeats = random.choice([1, 3, 8, 12, 12, 35]), random.choice([1, 1, 2])
    chance = random.choice([0.5, 0.5, 0.9, 1])

    def outcome():
        if lacking and random.random() < 0.15:
            return random.choice(lacking)
        score = int(random.random() < chance)
        return {"score": score, "x": random.choice([0, 1, -2.5]), "said": random.choice("ab")}

    arms = {arm: [[outcome() for _ in range(repeats)] for _ in range(size)] for arm in "AB"}
    items = [
        {"n": n % 5, "part": f"p{n // 2}", "layer": f"l{n // 6}", "group": random.choice("gh")}
        for n in range(size)
    ]
    if lacking and size > 1 and random.random() < 0.3:
        del items[-1]["n"]
    return Listed(arms, items)


def compiled(random, columns, form, **settings):
    while True:
        number = form.format(**{capital: expression(random, capital, 4) for capital in "EI"})
        try:
            return columns.compiled(pass_if=f"{number} > 0.1", let=LETS, **settings)
        except InputError:  # too large, or an interval of a constant
            continue


def review_at_random(seed):
    random = Random(seed)
    columns = cohort(random, random.choice([(), (ERROR,), (ERROR, MISSING)]))
    resample = random.choice([{}, {}, {"cluster": "part"}, {"strata": "layer"}])
    settings = {"resample": resample} if resample else {}
    settings |= random.choice([{}, {"errors": "exclude"}])
    criterion = compiled(random, columns, "{I}", **settings)
    decision = decide(criterion, columns.results(["A", "B"]), columns)
    found = unreliable(criterion, decision, columns, Allowance(inf))
    assert {call for call, _ in found} <= set(decision.numbers), seed
    return bool(found)


def left_over(criterion, columns):
    """The estimate less what its plain form gives. None if it has no such form, or no value."""
    program = criterion.program.copy()
    (resample,) = program.find("resample", criterion.conditions)
    (estimate,) = program.steps[resample].inputs
    value_of = Evaluation(program, columns).number
    factor, offset, plain = Linear(program, value_of, Allowance(inf)).of_cohort(estimate)
    assert factor > 0
    if plain is None or not isinstance(value_of(estimate), Span):
        return None
    return value_of(estimate).low - (factor * value_of(plain).low + offset)


def is_rewritten_at_random(seed):
    random = Random(seed)
    columns = cohort(random)
    criterion = compiled(random, columns, "low({E})")
    left = left_over(criterion, columns)
    if left:  # a count that no outcome changes: the same if the arms swap, and twice for twice
        swapped = Listed({"A": columns.arms["B"], "B": columns.arms["A"]}, columns.items)
        assert left_over(criterion, swapped) in (left, None), seed
        twice = Listed({arm: own * 2 for arm, own in columns.arms.items()}, columns.items * 2)
        assert left_over(criterion, twice) == 2 * left, seed
    return left == 0


def test_any_criterion_that_compiles_can_be_reviewed():
    assert 0 < sum(map(review_at_random, range(40))) < 40


def test_a_plain_form_has_the_value_of_its_estimate_but_for_known_counts():
    assert sum(map(is_rewritten_at_random, range(100))) > 10


def twelve_items():
    scores = [(1, 0)] * 4 + [(1, 1)] * 5 + [(0, 1)] * 2 + [(0, 0)]
    arms = {arm: [{"score": pair[at]} for pair in scores] for at, arm in enumerate("AB")}
    return Listed(arms, [{"n": 11 - n, "group": "gh"[n % 2]} for n in range(12)])


@pytest.mark.parametrize(
    "estimate",
    [
        "sum(B.score, group='h') / n()",
        "correct('B', group='h') - correct('A')",
        "count(where=d < 0 and 1 / item.n > 0)",  # the item with n = 0 is no loss
    ],
)
def test_an_interval_of_few_items_that_barely_passes_is_doubted(estimate, monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 1000)
    columns = twelve_items()
    end = columns.decided(let={**LETS, "end": f"high({estimate})"}).values["end"]
    criterion = columns.compiled(pass_if=f"high({estimate}) < {end + 0.001}", let=LETS)
    decision = decide(criterion, columns.results(["A", "B"]), columns)
    assert decision.verdict == "PASS"
    assert len(unreliable(criterion, decision, columns, Allowance(inf))) == 1


@pytest.mark.parametrize(
    ("estimate", "function"),
    [
        ("sum(if(d < 0, 3, 0)) / count(d < 0)", None),  # a constant
        ("sum(if(d < 0, item.n, 0)) / count(d < 0)", "mean"),
        ("sum(if(d < 0, item.n, 1)) / count(d < 0)", None),
        ("won / (won + lost)", "mean"),
        ("won / (won + 2 * lost)", None),
        ("won / (won + count(B.score == 1))", None),  # a win is counted twice
        ("won / correct('B')", None),
        ("mean(d) / n()", None),
        ("sum(d) / (n() + sum(B.x))", None),  # though each x is 0
        ("sum(item.n, where=d > 0) / mean(d > 0)", None),
        ("count(d > 0) / (count(d > 0) + count(d < 0)) - mean(d, where=d > 0 or d < 0)", "mean"),
        ("sum(d) / sum(item.n)", None),
        ("won / (won + sum(0 * d + 1 - B.score))", None),
        ("mean(d) * mean(d > 0)", None),
        ("if(won > lost, mean(d), 0)", None),
        ("mean(d) * n()", "sum"),
        ("mean(d) * (n() + 1)", None),
        ("mean(d) * correct('B')", None),
        ("mean(d) * won", None),
        ("mean(d) + mean(d, group='h')", None),
        ("mean(d) + sum(d)", None),
        ("median(d)", None),
    ],
)
def test_what_comes_to_one_mean_or_sum(estimate, function):
    columns = twelve_items()
    criterion = columns.compiled(pass_if=f"low({estimate}) > 0", let=LETS)
    program = criterion.program.copy()
    (resample,) = program.find("resample", criterion.conditions)
    linear = Linear(program, Evaluation(program, columns).number, Allowance(inf))
    plain = linear.of_cohort(*program.steps[resample].inputs).plain
    assert (plain and program.steps[plain].function) == function
    assert left_over(criterion, columns) == (0 if function else None)


class TakenApart:
    """An estimate on the twelve items, of which B has 7 right and A 9, with 2 wins and 4 losses."""

    def __init__(self, estimate):
        self.columns = twelve_items()
        criterion = self.columns.compiled(pass_if=f"low({estimate}) > 0", let=LETS)
        self.program = criterion.program.copy()
        (resample,) = self.program.find("resample", criterion.conditions)
        (self.step,) = self.program.steps[resample].inputs
        self.value_of = Evaluation(self.program, self.columns).number
        self.allowance = Allowance(inf)
        self.linear = Linear(self.program, self.value_of, self.allowance)

    def items_of(self, aggregate):
        members = members_of(self.program, aggregate, self.columns, Allowance(inf), fill_gaps=False)
        return sum(kind in members.rows for kind in members.kinds)


@pytest.mark.parametrize(
    ("estimate", "factor", "offset", "value", "items"),
    [
        ("100 * (1 - correct('B') / n())", 100, 100, Fraction(-7, 12), 12),
        ("mean(2 * B.score - 6 * A.score + 1) / 2", 3, 0.5, Fraction(-5, 9), 12),
        ("n() * mean(3 * d + 1)", 3, 0, -2, 12),
        ("correct('B') - 5 * n()", 1, 0, 7, 12),
        ("sum(item.n) + lost", 1, 0, 70, 12),
        ("mean(0 * d)", 1, 0, 0, 12),
        ("correct('B', group='h')", 1, 0, 3, 6),
        ("count(where=d < 0 and item.n > 2)", 1, 0, 4, 9),
        ("won / (won + lost)", 1, 0, Fraction(1, 3), 6),
        ("median(4 * d + 3)", 4, 3, None, None),
        ("sd(4 * d + 3)", 4, 0, None, None),
    ],
)
def test_the_factor_the_offset_and_the_plain_form(estimate, factor, offset, value, items):
    taken = TakenApart(estimate)
    found = taken.linear.of_cohort(taken.step)
    assert (found.factor, found.offset) == (factor, offset)
    assert (found.plain and taken.value_of(found.plain).low) == value
    assert (found.plain and taken.items_of(found.plain)) == items


@pytest.mark.parametrize(
    ("estimate", "items"),
    [
        ("count(where=d < 0, group='h')", 6),
        ("won / (won + lost)", 6),
        ("recall(A.score == 1, B.score == 1)", 9),
        ("median(d)", 12),
        ("mean(d) / 2", None),
        ("won / (n() - n() + 2)", None),
        ("mean(d) + mean(d)", None),
    ],
)
def test_the_items_that_a_step_rests_on(estimate, items):
    taken = TakenApart(estimate)
    aggregate = taken.linear.with_its_items(taken.step)
    assert (aggregate and taken.items_of(aggregate)) == items


def test_each_part_is_charged_once_and_each_operand_that_is_joined():
    taken = TakenApart("mean(B.score - A.score * (1 + 1))")
    taken.linear.of_cohort(taken.step)
    parts = 1 + 1 + 1 + 1 + 2 + 2  # B, A, the constant, the product, the difference, the mean
    joined = 2 + 1  # the two values, and their one term
    assert taken.allowance.spent == (parts + joined) * work.OPERATION


def test_a_sum_over_the_count_of_its_values_is_a_mean_though_errors_are_excluded():
    scores = [{"score": 1}, {"score": 0}, ERROR]
    columns = Listed({"A": scores, "B": scores})
    criterion = columns.compiled(pass_if="low(sum(B.score) / count(B.score)) > 0", errors="exclude")
    assert left_over(criterion, columns) == 0
