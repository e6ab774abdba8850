"""When a column that --map took counts as a choice made after the freeze."""

import pytest

from support.sketch import Sketch
from support.sketch_claims import frozen, said

CODE = "column-chosen-later"
REPLY = {"answer": "reply"}
WITH_A_SPARE = {"candidate": {"answer": "yes", "spare": "no"}}


def took(choice):
    return [f"the import took {choice}, a choice made after the freeze"]


def record(sketch, mapped, outcome=WITH_A_SPARE, **manifest):
    """One outcome, from a file that was read with this map."""
    source = {"name": "results", "format": "table", "options": {"columns": mapped}, **manifest}
    sketch.outcome(source=sketch.put(source), **outcome)


# From rules 3, a manifest lists the file's columns.


@pytest.mark.parametrize("is_declared", [False, True])
def test_a_column_that_the_cohort_file_names_is_no_rival(is_declared):
    sketch = frozen(results={"read": {}, "map": {"tokens": "spare"}} if is_declared else None)
    record(sketch, REPLY, columns=["item", "reply", "spare"])
    assert said(CODE, sketch) == ([] if is_declared else took("answer from 'reply'"))


@pytest.mark.parametrize("more", [[], ["spare"]])
def test_a_file_may_have_every_column_that_is_accounted_for(more):
    usual = ["", "__index_level_0__", "id", "item", "arm", "repeat", "error", "score"]
    columns = [*usual, "answer", "answer.text", *more]
    record(sketch := frozen(), {"answer": "answer.text"}, columns=columns)
    assert said(CODE, sketch) == (took("answer from 'answer.text'") if more else [])


def test_a_column_in_which_no_row_says_anything_is_no_rival():
    record(sketch := frozen(), REPLY, outcome={}, columns=["item", "reply", "spare"])
    assert said(CODE, sketch) == []


def test_a_column_may_be_the_sealed_items_own_until_the_reveal():
    sketch = frozen(hide=["items.csv", "key.csv"])
    record(sketch, REPLY, outcome={"score": None}, columns=["item", "reply", "spare"])
    assert said(CODE, sketch) == []
    sketch.reveal()
    assert said(CODE, sketch) == took("answer from 'reply'")


def test_a_redaction_changes_nothing_where_the_columns_are_listed():
    file = (sketch := frozen()).put(b"item,reply,spare\n")
    record(sketch, REPLY, file=file, columns=["item", "reply", "spare"])
    sketch.redact(file)
    assert said(CODE, sketch) == took("answer from 'reply'")


# Under rules 2, only the file itself shows them.


def from_file(content, mapped):
    (sketch := Sketch(rules=2)).frozen()
    record(sketch, mapped, outcome={}, file=sketch.put(content))
    return sketch


@pytest.mark.parametrize(
    ("content", "has_an_arm"),
    [
        (b'[\n {"model": "A",\n  "arm": "B"}\n]', True),
        (b' {"model": "A"}\n{"model": "A", "arm" : "B"}', True),
        (b'{"model": "A", "answer": "arm"}', False),
        (b"model,arm\nA,B\n", True),
        (b"model,answer\nA,arm\n", False),
    ],
)
def test_a_column_is_a_key_of_json_or_a_cell_of_the_header(content, has_an_arm):
    sketch = from_file(content, {"arm": "model"})
    assert said(CODE, sketch) == (took("arm from 'model'") if has_an_arm else [])


@pytest.mark.parametrize("column", ["reply", "answer"])
def test_a_redacted_file_may_have_offered_a_choice_unless_nothing_was_renamed(column):
    sketch = from_file(content := f"item,{column}\n".encode(), {"answer": column})
    assert said(CODE, sketch) == []
    sketch.redact(sketch.put(content))
    choice = "answer from 'reply' (of a file since redacted, which may have had no other)"
    assert said(CODE, sketch) == (took(choice) if column == "reply" else [])


def test_each_byte_of_the_file_is_charged_as_stored_and_as_unpacked():
    spent = []
    for padding in (0, 1000):
        sketch = from_file(b"item,reply\n" + b" " * padding, REPLY)
        sketch.chain.allowance.renew()
        sketch.claim()
        spent.append(sketch.chain.allowance.spent)
    assert spent[1] - spent[0] == 2 * 1000
