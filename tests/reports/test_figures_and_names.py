"""Rounding hides no difference, and a name neither loses its identity nor moves its neighbours."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from idkmesh_ledger.reports.direction import isolated
from idkmesh_ledger.reports.plain import Figures, shortened
from idkmesh_ledger.reports.table_preview import preview_of
from support.lab import rows
from support.studies import Study

HEBREW, ARABIC = "מודל", "نموذج جديد"
OPEN, CLOSE = "\u2068", "\u2069"
CLOSE_TOGETHER = st.builds(
    lambda middle, offsets: [middle, *(middle + offset for offset in offsets)],
    st.floats(-1e18, 1e18) | st.integers(-200, 200).map(float),
    st.lists(st.floats(-1e-3, 1e-3), max_size=6),
)


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([119.98, 120.0, 120.01, 120.04], ["119.98", "120", "120.01", "120.04"]),
        ([0.99999], ["0.99999"]),
        ([2 / 3, 0.5, 238368.4, 1234567.0], ["0.6667", "0.5", "238,368.4", "1,234,567"]),
        ([0.500004, 0.5], ["0.500004", "0.5"]),
        ([1e-300, 1.5e300, -0.0, None], ["1e-300", "1.5e+300", "0", "undefined"]),
    ],
)
def test_figures(values, texts):
    assert list(map(Figures(values), values)) == texts


@given(CLOSE_TOGETHER)
def test_figures_keep_their_order_and_only_a_whole_number_reads_as_one(values):
    figure, values = Figures(values), sorted(set(values))
    read = [Fraction(figure(value).replace(",", "")) for value in values]
    assert read == sorted(set(read))
    assert [number.denominator == 1 for number in read] == [v.is_integer() for v in values]
    assert list(map(float, read)) == pytest.approx(values, rel=1e-3)


def test_a_method_s_rounding_earns_digits_only_against_a_threshold():
    close = [0.123456, 0.123456000001]
    assert list(map(Figures(computed=close), close)) == ["0.1235", "0.1235"]
    for figure in (Figures(close[:1], computed=close), Figures(computed=close).beside(*close)):
        assert list(map(figure, close)) == ["0.123456", "0.123456000001"]
    tiny = [1.00001e-15, 1.00002e-15]
    assert list(map(Figures(computed=tiny), tiny)) == ["1.00001e-15", "1.00002e-15"]


def test_an_end_that_tango_shares_with_wilson_has_four_digits(lab, render):
    study = Study(lab, size=30)
    study.freeze(criterion={"pass_if": 'diff_low("B", "A") > 0'})
    study.record("A", 15)
    study.record("B", 30)
    for text in (lab.cli("verdict", study.id).out, lab.cli("verify-chain").out, render("r.md")):
        assert "0.3297 to 0.6685," in text and "0.66845" not in text


def test_a_near_miss_and_its_threshold_stay_apart_in_every_view(lab, render):
    lab.freeze(metrics=["ms"], criterion={"pass_if": 'mean("B", "ms") <= 120.010'})
    lab.record(
        [{**row, "ms": ms} for arm, ms in (("A", 119.98), ("B", 120.04)) for row in rows(arm)]
    )
    said = [lab.cli("verdict", "quiz").out, lab.cli("verify-chain").out]
    for text in (*said, render().text, render("r.md")):
        assert all(each in text for each in ("is at most 120.010", "is 120.04", "119.98"))
    assert "&lt;= 120.010</text>" in render().source


@given(st.lists(st.text("ab", max_size=12), unique=True))
def test_shortened_names_stay_distinct(names):
    assert len(set(shortened(names, 5).values())) == len(names)


def test_a_preview_of_outcomes_keeps_names_and_scores_apart():
    names = [f"{'x' * 40}{n}{'y' * 40}" for n in (1, 2)]
    blank = dict.fromkeys(("repeat", "status", "extracted", "key", "answer", "error", "note"))
    table = [{**blank, "item": name, "arm": "A", "score": 0.9999999} for name in names]
    lines = preview_of(table).lines[1:]
    assert [(line[0], line[4]) for line in lines] == [(name, "0.9999999") for name in names]


def test_each_name_is_isolated_by_itself():
    text = f'wins("{HEBREW}-2", "{ARABIC}") = 0.75, 95%'
    assert isolated(text) == f'wins("{OPEN}{HEBREW}-2{CLOSE}", "{OPEN}{ARABIC}{CLOSE}") = 0.75, 95%'
    assert isolated(f"{CLOSE}\u202e") == "\\u2069\\u202e"


def test_right_to_left_names_are_isolated_in_every_view_but_in_no_command(lab, render):
    rule = {"pass_if": f'wins("{ARABIC}", "{HEBREW}") > 0'}
    lab.freeze(HEBREW, arms=[HEBREW, ARABIC], criterion=rule)
    lab.record(rows(HEBREW, ["q1"]) + rows(ARABIC), HEBREW)
    lab.ok("leaderboard", "-o", "board.md")
    command = f"'--cohort={HEBREW}'"
    written = [render("r.md", cohort=HEBREW), (lab.folder / "board.md").read_text("utf-8")]
    assert all(command in text for text in written)
    printed = [lab.cli(verb).out for verb in ("verify-chain", "leaderboard")]
    for text in (*written, *printed, render("r.svg")):
        bare = text.replace(command, "").replace(f"{OPEN}{HEBREW}{CLOSE}", "")
        assert HEBREW not in bare and ARABIC not in bare.replace(f"{OPEN}{ARABIC}{CLOSE}", "")
    body = render().source.partition("<body>")[2]
    assert f"wins(&quot;<bdi>{ARABIC}</bdi>&quot;, &quot;<bdi>{HEBREW}</bdi>&quot;)" in body
    assert OPEN not in body and OPEN not in render("r.tex")
