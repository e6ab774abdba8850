"""Which criteria are well formed, at the very edge of each limit. These decide what is valid."""

import re

import pytest

from idkmesh_ledger.core.criteria.language import later
from idkmesh_ledger.core.criteria.language.criterion import compile_criterion, compiler_for
from idkmesh_ledger.core.criteria.language.frozen_form import normalize
from idkmesh_ledger.core.criteria.language.labels import lookalikes
from idkmesh_ledger.core.criteria.shape import Shape
from idkmesh_ledger.store.errors import InputError

SHAPE = Shape(("A", "B"), (), (), 1)
RULE = {"verdict": "PASS", "when": "n() > 0"}
PASS_IF = {"pass_if": "n() > 0"}
BOTH = {**PASS_IF, "rules": [RULE], "otherwise": "FAIL"}


def compiled(table, shape=SHAPE):
    return compile_criterion(normalize(table), shape)


def with_terms(terms):
    """A let of 100 terms, used as often as it fits, and single terms for the rest."""
    uses = {f"use{at}": "hundred" for at in range(terms // 100 - 1)}
    ones = {f"one{at}": "1" for at in range(terms % 100)}
    return {"let": {"hundred": "+".join("1" * 100), **uses, **ones}}


def with_characters(characters, version=2):
    """A let of 4,000 characters, counted 24 times, and two that make up the rest."""
    uses = "+".join(["long"] * 23).ljust(2000)
    lets = {"long": "1".ljust(4000), "uses": uses, "rest": "1".ljust(characters - 98_000)}
    return {"version": version, "let": lets}


@pytest.mark.parametrize(
    ("table_of", "limit"),
    [
        (lambda size: {"let": {"x" * size: "1"}}, 64),
        (lambda size: {**PASS_IF, "otherwise": "x" * size}, 64),
        (lambda size: {"let": {"x": "1".ljust(size)}}, 4000),
        (lambda size: {"let": {"x": "1." + "0" * (size - 1)}}, 40),
        (lambda size: {"let": {"x": "1e-" + "1".zfill(size)}}, 3),
        (lambda size: {"rules": [RULE] * size, "otherwise": "FAIL"}, 50),
        (lambda size: {"hypotheses": {f"H{at}": PASS_IF for at in range(size)}}, 50),
        (with_terms, 2000),
        (with_characters, 100_000),
    ],
)
def test_a_limit_can_be_reached_and_not_passed(table_of, limit):
    compiled(table_of(limit))
    with pytest.raises(InputError, match=rf"\b({limit}|{limit:,})\b"):
        compiled(table_of(limit + 1))


def test_version_1_has_no_limit_on_characters_written_out():
    assert set(compiled(with_characters(100_001, version=1)).lets) == {"long", "uses", "rest"}


@pytest.mark.parametrize(
    ("number", "above", "below"),
    [
        ("n() * wins('A', 'B')", 0, 0),
        (f"{2**64 - 1}", 0, 0),
        (f"{2**64}", 1, 0),
        ("a * a", 2, 0),
        ("a * a / a", 2, 1),
        ("1 / (a * a / a)", 1, 2),
        ("a + a", 1, 0),
        ("a * a - 1 / a", 3, 1),
        ("1 / a + a * a", 3, 1),
        ("min(a * a, 1 / a)", 2, 1),
        ("sqrt(2)", 1, 0),
        ("sqrt(a * a / a)", 3, 0),
    ],
)
def test_long_factors_are_counted_as_in_one_fraction(number, above, below):
    frozen = normalize({"let": {"a": "accuracy('A')", "x": number}})
    size = compiler_for(frozen, SHAPE).lets["x"].value.size
    assert (size.above, size.below) == (above, below)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"let": {1: "1"}}, "cannot name a let"),
        ({"let": {"x": 1e300}}, "Put it in quotes"),
        ({"hypotheses": ["H1"]}, "hypotheses is up to 50 tables"),
        ({"hypotheses": {1: PASS_IF}}, "cannot name a hypothesis"),
        ({"hypotheses": {"H1": BOTH}}, "H1 has both pass_if and rules"),
        ({"hypotheses": {"H1": {"x": PASS_IF}}}, "A name with a dot needs quotes"),
        ({"hypotheses": {"H1": {**PASS_IF, "let": {"x": "1"}}}}, "and nothing else"),
        ({"hypotheses": {"H1": {**PASS_IF, "note": "x"}}}, "and nothing else"),
        ({"later_arms": ["let"]}, "later_arms is a table"),
        (
            {"later_arms": {**BOTH, "let": {}, "rank_by": "1", "lower_is_better": True}},
            "later_arms has both pass_if and rules",
        ),
        ({"resample": "topic"}, "resample names columns"),
        ({"rules": [["verdict", "when"]], "otherwise": "FAIL"}, "rule 1: write it as"),
        ({**PASS_IF, "otherwise": 0}, "a verdict is text"),
        ({**PASS_IF, "otherwise": ""}, "a verdict is text"),
        ({"unanswered": "exclude"}, 'unanswered can only be "incorrect"'),
    ],
)
def test_a_field_of_the_wrong_form_is_refused_with_its_own_remedy(table, words):
    with pytest.raises(InputError, match=re.escape(words)):
        normalize(table)


@pytest.mark.parametrize(
    ("table", "version"),
    [
        (PASS_IF, 1),
        ({**PASS_IF, "resample": {"cluster": "topic"}}, 2),
        ({"let": {"diff_low_bar": "0"}, "pass_if": "mean(A.score) > diff_low_bar"}, 2),
        ({"pass_if": "diff_low('B', 'A') > 0"}, 3),
    ],
)
def test_a_criterion_needs_the_version_of_what_it_uses(table, version):
    assert normalize(table)["version"] == version


def test_only_ascii_spellings_of_a_label_are_reserved():
    dotless = "\u0131ncomplete"  # whose upper case is INCOMPLETE
    assert normalize({**PASS_IF, "otherwise": dotless})["otherwise"] == dotless
    with pytest.raises(InputError, match="only the ledger gives INCOMPLETE"):
        normalize({**PASS_IF, "otherwise": "incomplete"})


@pytest.mark.parametrize(
    ("label", "reads_like_pass"),
    [
        ("pass", False),
        ("pa\u017fs", True),  # a long s
        ("PA SS", True),
        ("\u691c\u8a3c\u5408\u683c", False),  # four letters that nobody takes for Latin ones
    ],
)
def test_a_label_that_reads_like_pass(label, reads_like_pass):
    expected = [f"the label {label!a} reads like 'PASS'"] if reads_like_pass else []
    assert list(lookalikes([label])) == expected


def test_an_analysis_gives_its_numbers_names_that_a_let_could_have_and_none_has():
    table = {"later_arms": {"let": {"own": "1"}}}
    assert list(compiled(table, SHAPE._replace(given=("x" * 64,))).lets) == ["x" * 64]
    for name, words in [("x" * 65, "cannot name a number"), ("own", "is a let of the criterion")]:
        with pytest.raises(InputError, match=words):
            compiled(table, SHAPE._replace(given=(name,)))


def test_there_is_no_base_without_a_frozen_arm():
    frozen = normalize({"version": 3})
    assert later.has_base(frozen, SHAPE)
    assert not later.has_base(frozen, SHAPE._replace(arms=()))


def test_a_frozen_arm_named_new_is_listed_once_in_a_ranking():
    ranking = later.ranking_of(normalize({}), SHAPE._replace(arms=("old", "new")))
    assert ranking.program.shape.arms == ("new", "old")


def test_a_cycle_among_the_lets_of_later_arms_is_refused():
    frozen = normalize({"later_arms": {"let": {"a": "b", "b": "a"}}})
    with pytest.raises(InputError, match="later_arms: lets form a cycle"):
        later.later_criterion(frozen, SHAPE)
