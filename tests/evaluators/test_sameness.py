"""Which part of an outcome is its answer, when that is blank, and which files may be code."""

import pytest

from idkmesh_ledger.core.evaluators.command import code_files, frozen_commands
from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.evaluators.sameness import Sameness, needed_fields
from support.sketch import KEY, NOTHING, REPORTED, SCRIPT, Sketch, outcome_saying

MEASURED = {"evaluator": "measured@1"}
PACKAGED = SCRIPT | {"evaluator": "command@3"}
EXTRACTING = KEY | {"evaluator": "answer-key@2"}
ANALYSIS = {"command": ["python", "a.py"], "gives": ["p"], "timeout": 60, "tolerance": 0}
ANALYSED = {"analysis": ANALYSIS, "texts": {"a.py": "a", "score.py": "b"}}


def sameness(plan, has_key_file=True):
    return Sameness(evaluator_named(plan["evaluator"]), plan, has_key_file)


def drafted(plan, **changes):
    sketch = Sketch(3)
    sketch.draft(plan=plan, **{"texts": {"score.py": "b"}} | changes)
    return sketch.cohort()


@pytest.mark.parametrize(
    ("plan", "said", "expected"),
    [
        (KEY, {"candidate": {"answer": " \n", "steps": "many"}}, True),
        (KEY, {"candidate": {"steps": "many"}}, True),
        (KEY, {"candidate": {"answer": 0}}, False),
        (EXTRACTING, {"candidate": {"answer": ""}}, True),
        (EXTRACTING | {"if_empty": "none"}, {"candidate": {"answer": ""}}, False),
        (SCRIPT, {"candidate": {"code": ""}}, True),
        (SCRIPT, {"candidate": {"code": "", "steps": "many"}}, False),
        (SCRIPT | {"fields": ["code"]}, {"candidate": {"code": "", "steps": "many"}}, True),
        (SCRIPT, {"detached": NOTHING}, False),
        (REPORTED, {"candidate": {"answer": ""}}, False),
        (MEASURED, {"values": {"label": " ", "seconds": 2}}, True),
        (MEASURED, {"values": {"label": "", "other": "cat"}}, False),
        (MEASURED, {"values": {"seconds": 2}}, False),
    ],
)
def test_an_outcome_is_blank_if_what_is_judged_of_it_is_empty(plan, said, expected):
    assert sameness(plan).is_blank(outcome_saying(said)) == expected


def test_a_measurement_that_no_key_judges_is_never_blank():
    empty = outcome_saying({"values": {"label": ""}})
    assert not sameness(MEASURED, has_key_file=False).is_blank(empty)


def test_only_the_fields_that_a_script_names_are_its_answer():
    def hashed(**candidate):
        outcome = outcome_saying({"candidate": candidate})
        return sameness(SCRIPT | {"fields": ["code"]}).answer_hash(outcome)

    assert hashed(code="a", host="one") == hashed(code="a", host="two")
    assert hashed(code="a", host="one") != hashed(code="b", host="one")


@pytest.mark.parametrize(
    ("plan", "changes", "expected"),
    [
        (KEY | {"field": "reply"}, {}, ["reply"]),
        (KEY, ANALYSED, None),
        (REPORTED, {}, ["answer"]),
        (SCRIPT | {"fields": ["code"]}, {}, None),
        (PACKAGED | {"fields": ["code"]}, {}, ["code"]),
        (PACKAGED, {}, None),
    ],
)
def test_the_needed_fields_are_those_of_the_specification(plan, changes, expected):
    assert needed_fields(drafted(plan, **changes)) == expected


def test_before_rules_3_all_fields_are_needed():
    sketch = Sketch(2)
    sketch.draft()
    assert needed_fields(sketch.cohort()) is None


def test_the_frozen_commands_are_the_script_and_the_analysis():
    assert frozen_commands(drafted(KEY)) == []
    assert frozen_commands(drafted(SCRIPT)) == [SCRIPT["command"]]
    assert frozen_commands(drafted(SCRIPT, **ANALYSED)) == [SCRIPT["command"], ANALYSIS["command"]]


def test_any_file_but_a_table_that_the_ledger_reads_may_be_code():
    assert code_files(drafted(SCRIPT)) == ["score.py"]
    inputs = {"id_field": "id", "items": [{"path": "items.csv", "group": ""}], "key": "key.py"}
    cohort = drafted(SCRIPT, inputs=inputs, texts={"score.py": "a", "key.py": "b"})
    assert code_files(cohort) == ["key.csv", "key.py", "score.py"]
