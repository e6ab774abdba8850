"""What the manifest of a result file puts on a claim."""

import os

from bench import START, vector
from invalid import forge, outcome

from support.lab import rows

TIME = "2026-06-01T00-00-00"


@vector(also="rules cautions")
def settings_differ(lab):
    """One file's prompt is not the frozen one, and the next of its arm has other shots too."""
    lab.write("quiz/toy.yaml", "task: toy\ndoc_to_text: question\n")
    lab.freeze(arms=["A"], criterion={}, plan={"evaluator": "reported@1"}, files=["toy.yaml"])
    for shots in (0, 1):
        doc = {"id": f"q{shots + 1}", "question": f"quiz q{shots + 1}?"}
        row = {"doc_id": shots, "doc": doc, "filtered_resps": ["yes"], "acc": 1}
        ran = {"doc_to_text": "answer", "num_fewshot": shots}
        lab.write(f"results_{TIME}.json", {"configs": {"toy": ran}})
        lab.ok("append", "outcome", "quiz", lab.write(f"samples_toy_{TIME}.jsonl", [row]))
    return {"quiz": ("frozen", "chain-order", None)}, {}


@vector(also="rules cautions")
def rows_left_out(lab):
    """A second file fills the open slots, and one of its rows differs from what was recorded."""
    lab.freeze()
    lab.record(rows("A", items=["q1"]))
    again = lab.write("again.jsonl", rows("A", wrong=["q1"]) + rows("B"))
    lab.ok("append", "outcome", "quiz", again, "--only-missing")
    return {"quiz": ("frozen", "chain-order", None)}, {}


def _dated_early(lab, *options):
    lab.freeze()
    os.utime(file := lab.write("early.jsonl", rows("A")), (START - 3600, START - 3600))
    lab.ok("append", "outcome", "quiz", file, *options)


@vector(also="rules cautions")
def date_disputed(lab):
    """A file is dated before the freeze, and `clock_skew` says why."""
    _dated_early(lab, "--clock-skew", "The node's clock was an hour behind.")
    return {"quiz": ("frozen", "chain-order", None)}


@vector(also="rules cautions")
def date_undisputed(lab):
    """The same, without `clock_skew`."""
    _dated_early(lab)
    return {"quiz": ("frozen", "retrospective", None)}


@vector("needs-upgrade", rules=1)
def date_disputed_under_rules_1(lab):
    """A source has `clock_skew`, for a cohort of rules 1."""
    lab.freeze()
    source = {"name": "early.jsonl", "format": "rows", "started": 0, "clock_skew": "It was slow."}
    return forge(lab, "outcome", **outcome(lab, source=lab.forger.put(source)))


@vector(also="rules cautions")
def other_items(lab):
    """A row has the text of no item. The options name its item, arm and repeat."""
    lab.freeze(repeats=2)
    file = lab.write("one.jsonl", [{"question": "Something else?", "answer": "yes"}])
    lab.ok("append", "outcome", "quiz", file, "--item", "q1", "--arm", "B", "--repeat", 2)
    return {"quiz": ("frozen", "chain-order", None)}


@vector(also="rules flags")
def edited_harness_file(lab):
    """The frozen metric and filter of the frozen model, in rows that miss the stated mean."""
    plan = {"evaluator": "reported@1", "metric": "acc", "filter": "none"}
    lab.freeze(arms={"A": {"model": "toy-model"}}, criterion={}, plan=plan, answers={"q1": "yes"})
    row = {"doc_id": 0, "doc": {"id": "q1", "question": "quiz q1?"}, "filtered_resps": ["yes"]}
    ran = {"model_name": "toy-model", "results": {"toy": {"acc,none": 0.0}}, "configs": {"toy": {}}}
    ran["configs"]["toy"]["metric_list"] = [{"metric": "acc", "aggregation": "mean"}]
    lab.write(f"results_{TIME}.json", ran | {"n-samples": {"toy": {"effective": 1}}})
    samples = lab.write(f"samples_toy_{TIME}.jsonl", [row | {"filter": "none", "acc": 1}])
    lab.ok("append", "outcome", "quiz", samples)
    return {"quiz": ("frozen", "chain-order", None)}
