"""Values and criterion 2. A verdict entry states every let, so these pin each digit."""

from math import nextafter

from bench import vector
from invalid import about_quiz, forge

LABELS = ("spam", "ham", "caf\u00e9")
ITEMS = [
    {"id": f"q{n}", "label": LABELS[n * n % 7 % 3], "y": n * 37 % 11 / 4, "passage": f"p{n // 3}"}
    for n in range(24)
]
SPAM, SAID = "item.label == 'spam'", "B.said == 'spam'"
AGGREGATES = {
    "count": "count(B.score > A.score)",
    "sum": "sum(B.x, where=item.y > 1)",
    "mean": "mean(B.score - A.score)",
    "ratio": "mean(A.x / (B.x + 100))",
    "sd": "sd(B.x)",
    "se": "se(B.x - A.x)",
    "quantile": "quantile(B.x, 0.3) - median(A.x)",
    "binary": f"precision({SPAM}, {SAID}) + recall({SPAM}, {SAID}) + f1({SPAM}, {SAID})",
    "macro_f1": "macro_f1(item.label, B.said) - macro_f1(item.label, A.said)",
    "kappa": "kappa(A.said, B.said)",
    "auc": f"auc({SPAM}, B.x)",
    "rmse": "rmse(item.y, B.x)",
    "mae": "mae(item.y, B.x)",
    "pearson": "pearson(item.y, A.x)",
    "spearman": "spearman(item.y, A.x)",
}
SCALARS = {
    "sqrt": "sqrt(2)",
    "wilson": "wilson_high(7.5, 24) - wilson_low(7.5, 24)",
    "exact_low": "exact_low(17, 240)",
    "exact_high": "exact_high(17, 240)",
    "sign_p": "sign_p(17, 40)",
    "fisher_p": "fisher_p(17, 40, 30, 31)",
    "holm": "holm(0.02, 0.011, 0.5)",
}
CONCLUDED = {"quiz": ("concluded", "chain-order", "PASS")}


def results(repeats=1):
    return [
        {"item": item["id"], "arm": arm, "score": int((n * 5 + r * r) % 7 < skill)}
        | {
            "x": item["y"] + (n * skill % 13 - 6) / 7,
            "said": LABELS[(n * n % 7 + (n % skill == 0)) % 3],
        }
        for n, item in enumerate(ITEMS)
        for arm, skill in (("A", 2), ("B", 5))
        for r in range(repeats)
    ]


def recorded(lab, criterion, rows=None, **settings):
    lab.write("items.jsonl", ITEMS)
    cohort = {"id": "quiz", "items": "items.jsonl", "arms": ["A", "B"], "criterion": criterion}
    cohort |= {"plan": {"evaluator": "reported@1"}, "values": {"x": "number", "said": "text"}}
    lab.ok("freeze", lab.write("cohort.json", {**cohort, **settings}))
    lab.record(rows or results())


@vector(also="rules hypotheses")
def every_function(lab):
    """Each aggregate and scalar function, and two hypotheses."""
    hypotheses = {
        "H1": {"pass_if": "auc > 0.99"},
        "H2": {"pass_if": "sum(A.x, where=item.y > 9) / 0 > 0"},
    }
    recorded(lab, {"let": AGGREGATES | SCALARS, "pass_if": "mean > 0", "hypotheses": hypotheses})
    lab.ok("verdict", "quiz")
    return CONCLUDED


def interval(lab, names, **criterion):
    let = {f"low_{name}": f"low({AGGREGATES[name]})" for name in names}
    let |= {"high": "high(mean(B.score - A.score), 0.9)", "p": "boot_p(mean(B.score - A.score))"}
    recorded(lab, {"let": let, "pass_if": "high > 0", **criterion})
    return lab.ok("verdict", "quiz", "--dry-run")


@vector()
def bootstrap(lab):
    """Resamples of items: sums, ranks, labels and a subset."""
    interval(lab, ["mean", "sum", "spearman", "macro_f1"])
    lab.ok("verdict", "quiz")
    return CONCLUDED


@vector()
def bootstrap_of_clusters_in_strata(lab):
    """Some clusters span several strata."""
    interval(lab, ["mean", "auc", "quantile"], resample={"cluster": "passage", "strata": "label"})
    lab.ok("verdict", "quiz")
    return CONCLUDED


@vector("wrong-verdict")
def bootstrap_off_by_one_bit(lab):
    """One end of an interval is the next float64."""
    values = interval(lab, [])["values"]
    values["high"] = nextafter(values["high"], 0)
    return forge(lab, "verdict", **about_quiz(lab), verdict="PASS", values=values)


@vector(also="rules hypotheses")
def repeats_with_an_error_and_a_gap(lab):
    """The gap leaves one hypothesis open, and cannot change the verdict."""
    rows = results(3)[1:]
    rows[-1]["error"] = "timeout"
    let = {"at": "pass_at('B', 2)", "all": "pass_all('A', 2)", "x": "mean(B.x - A.x)"}
    criterion = {"let": let, "pass_if": "at > all", "hypotheses": {"H": {"pass_if": "x < 9"}}}
    recorded(lab, {**criterion, "errors": "exclude"}, rows, repeats=3)
    lab.ok("verdict", "quiz", "--incomplete", "one row was lost")
    return CONCLUDED


@vector("wrong-verdict")
def hypothesis_left_out(lab):
    """The verdict is right, and says nothing of a hypothesis that failed."""
    recorded(lab, {"pass_if": "n() > 0", "hypotheses": {"H": {"pass_if": "n() < 0"}}})
    return forge(lab, "verdict", **about_quiz(lab), verdict="PASS", values={})


@vector("malformed")
def outcome_without_a_value(lab):
    """The cohort declares two values."""
    recorded(lab, {}, results()[:1])
    body = {**lab.forger.last("outcome").body, "arm": "B", "values": {"x": 1}}
    return forge(lab, "outcome", **body)


@vector("needs-upgrade", rules=1)
def criterion_2_under_rules_1(lab):
    """Only the version's number is new."""
    lab.ok("append", "cohort", lab.cohort_file())
    body = lab.forger.last("cohort").body
    return forge(lab, "cohort", **{**body, "criterion": {**body["criterion"], "version": 2}})
