"""The figures in docs/reference/cohort-file.md for answer-key@3 on model-labelled replies."""

import json
from collections import Counter
from pathlib import Path

import pytest

from idkmesh_ledger.core.evaluators.registry import evaluator_named

EVALUATOR = evaluator_named("answer-key@3")
REPLIES = Path(__file__).with_name("held_out_replies.jsonl")


@pytest.mark.parametrize(
    ("match", "agreed", "false_rights", "false_wrongs"),
    [("number", 28, 1, 1), ("math", 25, 1, 4), ("choice", 29, 1, 0), ("text", 27, 0, 3)],
)
def test_held_out_replies_agree_as_the_docs_say(match, agreed, false_rights, false_wrongs):
    plan = {**EVALUATOR.defaults, "match": match}
    errors = Counter()
    for row in map(json.loads, REPLIES.read_text(encoding="utf-8").splitlines()):
        if row["match"] == match:
            score = EVALUATOR.accepts(plan, EVALUATOR.key_answers(plan, row["key"]), row["reply"])
            errors[score - row["score"]] += 1
    assert (errors[0], errors[1], errors[-1]) == (agreed, false_rights, false_wrongs)
