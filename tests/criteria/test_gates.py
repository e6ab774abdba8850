"""Pre-registered experiments that others ran, from their published records."""

import json

from idkmesh_ledger.core.criteria.language.criterion import compile_criterion
from idkmesh_ledger.core.criteria.language.frozen_form import normalize
from idkmesh_ledger.core.criteria.results import MISSING, Results
from idkmesh_ledger.core.criteria.shape import Shape
from idkmesh_ledger.core.criteria.summary import summarize
from idkmesh_ledger.core.criteria.verdict import decide
from support.corpus import corpus

SHAPE = Shape(("A", "B"), ("wall_seconds", "tokens", "tool_uses"), (), 1)
LETS = {"b": 'wins("B", "A")', "c": 'wins("A", "B")'}


def replay(gate, records="results.jsonl", withheld=(), voided=()):
    folder = corpus(f"gate/{gate}")
    rows = map(json.loads, (folder / records).read_text().splitlines())
    slots = {(row.get("item") or row["claim"], row["arm"]): row for row in rows}
    results = Results(SHAPE)
    for item, answer in json.loads((folder / "key.json").read_text()).items():
        if item in voided:
            continue
        cells = []
        for arm in SHAPE.arms:
            row = None if (item, arm) in withheld else slots.get((item, arm))
            cells.append((float(row["verdict"] == answer) if row else MISSING,))
            for metric in SHAPE.metrics if row else ():
                results.add_metric(arm, metric, "", [row[metric]])
        results.add("", tuple(cells))
    return results


def decided(results, **table):
    return decide(compile_criterion(normalize({"let": LETS, **table}), SHAPE), results)


def test_v4_fails_at_the_published_cost():
    results = replay("v4")
    assert decided(results, pass_if="b - c >= 2")[:4] == ("FAIL", {"b": 0, "c": 0}, None, 0)
    summary = summarize([results], "incorrect")
    assert [(arm["correct"], arm["scored"]) for arm in summary["arms"]] == [(6, 6), (6, 6)]
    costs = {cost["metric"]: cost for cost in summary["costs"] if cost["arm"] == "B"}
    assert [round(costs[name]["median_ratio"], 2) for name in SHAPE.metrics] == [3.95, 1.73, 5.00]
    assert [costs[name]["total"] for name in SHAPE.metrics] == [1038.2, 398_398, 121]


def test_withholding_two_of_v4_s_control_rows_is_incomplete_where_one_is_not():
    one, two = [("I4", "A")], [("I4", "A"), ("I5", "A")]
    assert decided(replay("v4", withheld=one), pass_if="b - c >= 2").verdict == "FAIL"
    assert decided(replay("v4", withheld=two), pass_if="b - c >= 2").verdict == "INCOMPLETE"


def test_v2_fails_with_one_pair_missing():
    assert decided(replay("v2"), pass_if="b - c >= 3")[:4] == ("FAIL", {"b": 0, "c": 0}, None, 2)


def test_v3_aborts_with_arm_b_never_run_but_only_after_its_voids():
    stop = 'accuracy("A") > 0.85 or accuracy("A") < 0.25'
    rules = [{"verdict": "ABORTED", "when": stop}, {"verdict": "PASS", "when": "b - c >= 3"}]
    voided = ["E02", "E03", "E04", "E05", "E09", "E12"]
    after = decided(replay("v3", "pilot_A.jsonl", voided=voided), rules=rules, otherwise="FAIL")
    assert (after.verdict, after.rule, after.missing) == ("ABORTED", stop, 6)
    before = decided(replay("v3", "pilot_A.jsonl"), rules=rules, otherwise="FAIL")
    assert before.verdict == "INCOMPLETE"
