"""A rule that is written in another way is doubted from the same bar on."""

from math import inf

import pytest

from idkmesh_ledger.core.criteria.reliability.review import unreliable
from idkmesh_ledger.core.criteria.results import ERROR
from idkmesh_ledger.core.criteria.statistics import intervals
from idkmesh_ledger.core.criteria.verdict import decide
from idkmesh_ledger.ledger.verify.allowance import Allowance
from support.columns import Listed


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 400)


def study(wins, losses, both, neither=0, cluster=1):
    """The first fifth of the items, which has the wins and losses, is the group h."""
    pairs = [(0, 1)] * wins + [(1, 0)] * losses + [(1, 1)] * both + [(0, 0)] * neither
    arms = {arm: [{"score": p[at], "x": p[at]} for p in pairs] for at, arm in enumerate("AB")}
    items = [
        {"part": f"p{n // cluster}", "group": "h" if n < len(pairs) / 5 else "g"}
        for n in range(len(pairs))
    ]
    return Listed(arms, items), {"resample": {"cluster": "part"}} if cluster > 1 else {}


STUDIES = {
    "rare": study(5, 1, 94),
    "six wins": study(6, 0, 94),
    "all equal": study(0, 0, 100),
    "few items": study(5, 2, 3, 2),
    "few clusters": study(9, 5, 16, 2, cluster=4),
}
LETS = {"d": "B.score - A.score", "won": "wins('B', 'A')", "lost": "wins('A', 'B')"}

# A spelling equals the plain number, or comes with the factor and offset that lead to it.
SPELLINGS = {
    "mean(B.score)": [
        "accuracy('B')",
        ("100 * accuracy('B')", 100, 0),
        ("1 - mean(B.score)", -1, 1),
        ("mean(100 - 100 * B.score)", -100, 100),
        ("100 * (1 - correct('B') / n())", -100, 100),
        ("accuracy('B') - 0.9", 1, -0.9),
        ("(correct('B') - 0.9 * n()) / n()", 1, -0.9),
        "sum(B.score) / count(B.score)",
        "count(where=B.score == 1) / count()",
        "pass_at('B', 1)",
        ("mae(B.score, 1)", -1, 1),
    ],
    "mean(d)": [
        "accuracy('B') - accuracy('A')",
        "-(accuracy('A') - accuracy('B'))",
        ("100 * accuracy('B') - accuracy('A') * 100", 100, 0),
        ("mean(100 * d)", 100, 0),
        ("mean(d) / sqrt(4) + 0.02", 0.5, 0.02),
        "(won - lost) / n()",
        "correct('B') / n() - accuracy('A')",
        "(1 - accuracy('A')) - (1 - accuracy('B'))",
        "mean(if(d > 0, 1, 0)) - mean(d < 0)",
    ],
    "count(d < 0)": ["lost", "n() * mean(d < 0)", "n() - count(d >= 0)", "count(where=d < 0)"],
    "count(d < 0, group='h')": ["count(where=d < 0, group='h')", "wins('A', 'B', group='h')"],
    "mean(B.score, group='h')": ["correct('B', group='h') / n(group='h')"],
    "mean(B.score, where=A.score == 1)": [
        "recall(A.score == 1, B.score == 1)",
        "precision(B.score == 1, A.score == 1)",
        "count(B.score == 1 and A.score == 1) / count(A.score == 1)",
    ],
    "mean(d > 0, where=d != 0)": ["won / (won + lost)"],
    "median(B.x - A.x)": [
        ("100 * median(B.x - A.x)", 100, 0),
        ("median(100 * (B.x - A.x))", 100, 0),
        ("50 - median(B.x - A.x)", -1, 50),
    ],
}


def is_doubted(name, rule):
    """Whether a PASS has the caution. None if the rule does not pass."""
    columns, settings = STUDIES[name] if isinstance(name, str) else name
    criterion = columns.compiled(pass_if=rule, let=LETS, **settings)
    decision = decide(criterion, columns.results(["A", "B"]), columns)
    found = unreliable(criterion, decision, columns, Allowance(inf))
    return bool(found) if decision.verdict == "PASS" else None


def rule(end, bar, estimate, factor=1, offset=0):
    """That this end of the plain number lies inside the bar, said of a multiple of it."""
    is_low = (end == "low") == (factor > 0)
    moved = f"{factor} * {bar:.6f} + {offset}"
    return f"low({estimate}) > {moved}" if is_low else f"high({estimate}) < {moved}"


def edge_of_doubt(name, end, plain):
    """A bar at which it is doubted, and one just beyond at which it is sound. None if never."""
    columns, settings = STUDIES[name]
    outward = -1 if end == "low" else 1
    frozen = columns.decided(let={**LETS, "end": f"{end}({plain})"}, **settings).values["end"]
    if frozen is None or not is_doubted(name, rule(end, frozen + outward * 1e-4, plain)):
        return None
    doubted, sound = frozen + outward * 1e-4, frozen + outward * 8
    for _ in range(12):
        middle = (doubted + sound) / 2
        if is_doubted(name, rule(end, middle, plain)):
            doubted = middle
        else:
            sound = middle
    return doubted, sound


@pytest.mark.parametrize("plain", SPELLINGS)
def test_each_spelling_is_doubted_up_to_the_same_bar(plain):
    edges = {
        (name, end): edge_of_doubt(name, end, plain) for name in STUDIES for end in ("low", "high")
    }
    doubted = set()
    for (name, end), edge in edges.items():
        for spelling in SPELLINGS[plain] if edge else ():
            written = (spelling,) if isinstance(spelling, str) else spelling
            inside, beyond = (is_doubted(name, rule(end, bar, *written)) for bar in edge)
            # Other aggregates get other draws, so the frozen end may itself fail the inner bar.
            assert inside is not False, (name, end, spelling)
            assert not beyond, (name, end, spelling)
            if (inside, beyond) == (True, False):
                doubted.add(spelling)
    assert doubted == set(SPELLINGS[plain])  # a rule that never passes would show nothing


@pytest.mark.parametrize(
    "rule",
    [
        "low(mean(d)) > 0",
        "low(100 * mean(d)) > 0",
        "low(mean(100 * d)) > 0",
        "low(won / (won + lost)) > 0.5",
        "boot_p(100 * (correct('B') - correct('A')) / n()) < 0.05",
        "mean(d) > 1.96 * se(d)",
        "mean(100 * d) > 1.96 * se(100 * d)",
        "mean(d) > 1.96 * sd(d) / sqrt(n())",
        "mean(d) / sd(d) * sqrt(count(d)) > 1.96",
    ],
)
def test_five_wins_are_doubted_and_twelve_are_not(rule):
    assert is_doubted(study(5, 0, 95), rule) is True
    assert is_doubted(study(12, 0, 88), rule) is False


def test_an_effect_size_is_no_standard_error():
    assert is_doubted(study(5, 0, 95), "mean(d) / sd(d) > 0.22") is False


@pytest.mark.parametrize("below", ["count(A.score == 1)", "count(B.score == 1) + count(d >= 0)"])
def test_a_count_over_one_of_other_items_is_no_share_that_stops_at_1(below):
    times = below.count("count")
    assert is_doubted(study(0, 0, 100), f"high({times} * count(B.score == 1) / ({below})) <= 1")


def test_an_excluded_error_stays_in_the_count_that_divides():
    scores = [{"score": 1}] * 90 + [ERROR] * 10
    columns = Listed({"A": scores, "B": scores}), {"errors": "exclude"}
    assert is_doubted(columns, "high(correct('B') / n()) < 0.99") is False
    assert is_doubted(columns, "low(accuracy('B')) > 0.97") is True


def test_a_hypothesis_is_reviewed_in_the_same_way():
    columns, _ = study(5, 0, 95)
    hypotheses = {"H": {"pass_if": "low(100 * (won - lost) / n()) > 0"}}
    criterion = columns.compiled(pass_if="won > lost", let=LETS, hypotheses=hypotheses)
    decision = decide(criterion, columns.results(["A", "B"]), columns)
    (found,) = unreliable(criterion, decision, columns, Allowance(inf))
    assert found.cause == "only 5 of its 100 units differ from the rest"
