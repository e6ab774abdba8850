"""What the manifest of a result file puts on a claim."""

from bench import vector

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
