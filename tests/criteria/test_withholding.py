"""Whatever is withheld, a verdict other than INCOMPLETE is one that every fill gives."""

import random

import pytest

from idkmesh_ledger.core.criteria.results import ERROR, MISSING
from support.columns import Listed

EACH = ["A.score", "B.score - A.score", "A.x", "A.x * B.score", "item.n", "item.n / B.score"]
EACH += ["if(A.score > 0, B.score, item.n)", "sqrt(A.score - 0.5)", "min(abs(B.x), 1)"]
TESTS = ["A.score > 0.4", "B.score > A.score", "item.n > 0", "A.x > 0 or item.n > 0"]
TEXTS = ["A.said == key", "A.said != B.said", "if(B.score > 0, A.said, 'a') == key"]
FORMS = ["mean({x}{w})", "sum({x}{w})", "count({t}{w})", "mean({t}{w})", "count({x}{w})"] * 2
FORMS += ["median({x}{w})", "sd({x}{w})", "f1({t}, item.n > 0{w})", "auc(item.n > 0, {x}{w})"]
FORMS += ["pass_at('A', {k}{w})", "pass_all('B', {k}{w})", "sqrt(mean({x}) - 0.2)"]
FORMS += ["holm(mean({t}), mean({x}))", "sign_p(count({t}), 2)", "if(mean({t}) > 0.5, 1, sum({x}))"]


def outcome(choose):
    if choose.random() < 0.15:
        return ERROR
    score, x = choose.choice([0, 0.5, 1, 1]), choose.choice([-1e300, -1, 0, 0, 1, 2, 1e300])
    return {"score": score, "x": x, "said": choose.choice("ab")}


def rule(choose, repeats):
    tests = TESTS + TEXTS * (repeats == 1)
    where = choose.choice(["", "", f", where={choose.choice(tests)}"])
    number = choose.choice(FORMS).format(
        x=choose.choice(EACH), t=choose.choice(tests), w=where, k=choose.randint(1, repeats)
    )
    return f"{number} {choose.choice(['<', '>=', '=='])} {choose.choice([0, 0.3, 0.5, 1, 2])}"


@pytest.mark.parametrize("errors", ["incorrect", "exclude"])
def test_no_fill_contradicts_a_verdict(errors):
    choose, settled = random.Random(errors), 0
    for _ in range(30):
        repeats, size = choose.choice([1, 1, 2]), choose.randint(2, 4)
        items = [{"n": choose.randrange(3), "key": choose.choice("ab")} for _ in range(size)]
        hypotheses = {f"H{n}": {"pass_if": rule(choose, repeats)} for n in range(12)}

        def made(cell, size=size, repeats=repeats, items=items):
            slots = range(size), range(repeats)
            arms = {a: [[cell(a, i, r) for r in slots[1]] for i in slots[0]] for a in "AB"}
            return Listed(arms, items)

        shown = made(lambda *_: MISSING if choose.random() < 0.2 else outcome(choose))
        table = {"hypotheses": hypotheses, "errors": errors}
        given = {h: v for h, v in shown.decided(**table).hypotheses.items() if v != "INCOMPLETE"}
        settled += len(given) if shown.results("AB").missing() else 0
        table["hypotheses"] = {name: hypotheses[name] for name in given}
        for _ in range(8):
            filled = made(
                lambda a, i, r, own=shown.arms: (
                    outcome(choose) if own[a][i][r] == MISSING else own[a][i][r]
                )
            )
            assert filled.decided(**table).hypotheses == given, (table, shown.arms, filled.arms)
    assert settled > 75  # or the test would show little
