"""Whether a successor judges as a burned cohort did: "Semantics" in docs/spec/rules.md."""

import pytest

from idkmesh_ledger.core.evaluators.command import MAX_COMPARED_BYTES
from idkmesh_ledger.core.evaluators.registry import evaluator_named, evaluator_of
from support.sketch import REPORTED, SCRIPT, Sketch, refused


def is_kept(old, new, rules=3):
    sketch = Sketch(rules)
    for id, terms in (("old", old), ("new", new)):
        sketch.draft(id, **(terms(sketch) if callable(terms) else terms))
    old, new = sketch.cohort("old"), sketch.cohort("new")
    return evaluator_of(old).kept_semantics(new, old) is not None


def script(command="python score.py", **texts):
    files = {name.replace("_", "."): text for name, text in texts.items()}
    return {"plan": SCRIPT | {"command": command.split()}, "texts": {"score.py": "a", **files}}


LARGEST = "a" * (MAX_COMPARED_BYTES - 1)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (script(), script(score_py="a  \n\n"), True),
        (script(), script(score_py="b"), False),
        (script(), script("python3 -u ./score.py"), True),
        (script(), script("python score.py --strict"), False),
        (script("sh -e score.py"), script("env -i sh score.py"), True),
        (script(), script(more_py="b"), True),
        (script(more_py="b"), script(more_py="c"), False),
        (script(), script() | {"answer": "no"}, False),
        (script(notes_md="b"), script(notes_md="c"), True),
        (
            script(score_py="notes.md", notes_md="b"),
            script(score_py="notes.md", notes_md="c"),
            False,
        ),
        (script(score_py=LARGEST), script(score_py=LARGEST + "\n"), True),
        (script(score_py=LARGEST), script(score_py=LARGEST + "\n\n"), False),
        (script(score_py=LARGEST + "aa"), script(score_py=LARGEST + "ab"), False),
    ],
)
def test_a_script_keeps_them_while_it_has_the_old_command_and_code(old, new, expected):
    assert is_kept(old, new) == expected


def test_under_rules_1_a_script_is_compared_byte_for_byte():
    assert not is_kept(script(), script(score_py="a\n"), rules=1)


def keyed(*answers, **settings):
    plan = {"evaluator": "answer-key@2", "field": "answer", "match": "exact", **settings}
    plan |= {"extract": "whole", "key_extract": "whole"}
    return lambda sketch: {"plan": plan, "key": sketch.put(list(answers), "yes")}


@pytest.mark.parametrize(
    ("new", "expected"),
    [(keyed("b", "a"), True), (keyed("a"), False), (keyed("a", "b", match="text"), False)],
)
def test_a_key_keeps_them_with_the_same_plan_and_answers_in_any_order(new, expected):
    assert is_kept(keyed("a", "b"), new) == expected


@pytest.mark.parametrize(
    ("most", "too_many"),
    [(["a"], []), (["a"] * 1000, ["a"] * 1001), (["a" * 65_536], ["a" * 65_536, "b"])],
)
def test_a_key_is_compared_only_within_its_limits(most, too_many):
    assert is_kept(keyed(*most), keyed(*most))
    with refused("malformed", "its key"):
        is_kept(keyed(*most), keyed(*too_many))


def test_a_script_that_first_gains_wheels_has_changed():
    plain = script() | {"plan": SCRIPT | {"evaluator": "command@3"}}
    files = {"score.py": "a", "wheels/m-1.0-py3-none-any.whl": "m"}
    packaged = {"plan": plain["plan"] | {"wheels": "wheels"}, "texts": files}
    assert (is_kept(plain, packaged), is_kept(packaged, packaged)) == (False, True)


MEASURED = {
    "plan": {"evaluator": "measured@1"},
    "values": {"x": "number"},
    "inputs": {"id_field": "id", "items": [{"path": "items.csv", "group": ""}]},
    "criterion": {"pass_if": "mean(A.x) > 0"},
}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"ids": ["q3"]}, True),
        ({"values": {"x": "number", "y": "number"}}, False),
        ({"criterion": {"pass_if": "mean(A.x) > 1"}}, False),
        ({"texts": {"notes.md": "new"}}, False),
    ],
)
def test_measurements_keep_them_with_the_same_values_criterion_and_files(changes, expected):
    assert is_kept(MEASURED, MEASURED | changes) == expected


def test_measurements_with_another_analysis_have_changed():
    def analysed(*options):
        analysis = {"command": ["python", "a.py", *options], "gives": ["p"], "timeout": 60}
        analysis["tolerance"] = 0
        return MEASURED | {"analysis": analysis, "texts": {"a.py": "a"}}

    assert is_kept(analysed(), analysed())
    assert not is_kept(analysed(), analysed("--paired"))


def test_a_sealed_key_counts_as_changed():
    sealed = {"hide": ["key.csv"]}
    assert (is_kept({}, {}), is_kept(sealed, {}), is_kept({}, sealed)) == (True, False, False)
    plan = {"evaluator": "answer-key@2", **evaluator_named("answer-key@2").defaults}
    assert not is_kept(sealed | {"plan": plan}, keyed("yes"))


def test_reported_scores_keep_them_only_with_the_same_runner():
    def run_by(code):
        def terms(sketch):
            return {"plan": REPORTED, "runner": {"path": "run.py", "object": sketch.put(code)}}

        return terms

    assert is_kept(run_by(b"a"), run_by(b"a"))
    assert not is_kept(run_by(b"a"), run_by(b"b"))
