from datetime import UTC, datetime, timedelta

import pytest

from idkmesh_ledger.readers.results import read_results
from idkmesh_ledger.readers.rows import MismatchError, Options
from idkmesh_ledger.store.errors import InputError
from support.corpus import corpus
from support.harness_files import frozen

EXPECTED = {
    "test_pass": 1,
    "test_fail": 0,
    "test_item[a.b]": 1,
    "test_item[東京]": 1,
    "test_item[x::y]": 0,
    "test_skip": 0,
    "test_xfail": 0,
    "test_xpass": 1,
    "test_setup_error": None,
    "test_fail_then_teardown_error": 0,
    "TestGroup::test_pass": 1,
}


def read(data, items, **cohort):
    data = data.encode() if isinstance(data, str) else data
    return read_results(data, "r.xml", frozen(items, **cohort), Options())


def mixed():
    return corpus("harnesses/junit/mixed.xml").read_bytes()


@pytest.mark.parametrize(
    "spell",
    [
        lambda name: f"test_cohort.py::{name}",
        lambda name: f"test_cohort.py::{name}".encode("unicode_escape").decode(),
        lambda name: f"test_cohort{'.' if name.startswith('Test') else '::'}{name}",
        lambda name: f"test_cohort.py::{name}" if name.endswith("test_pass") else name,
    ],
)
def test_twelve_elements_are_eleven_tests_under_any_spelling_of_their_ids(spell):
    expected = {spell(name): score for name, score in EXPECTED.items()}
    results = read(mixed(), expected)
    assert [(row.item, row.score) for row in results.rows] == list(expected.items())
    assert results.started == 1798188171_012444


def test_a_bare_name_that_two_tests_have_is_refused():
    with pytest.raises(MismatchError, match="both match the frozen item 'test_pass'"):
        read(mixed(), list(EXPECTED)[:-1])


def test_an_empty_report_is_refused():
    with pytest.raises(InputError, match="no tests"):
        read(corpus("harnesses/junit/empty.xml").read_bytes(), ["a"])


@pytest.mark.parametrize(
    "cases",
    [
        '<testcase name="a" status="notrun"/>',
        '<testcase name="a" status="fail"/>',
        '<testcase name="a"/><testcase name="a"><skipped/></testcase>',
        '<testcase name="a" xmlns="urn:x"><failure/></testcase>',
    ],
)
def test_a_test_that_did_not_plainly_pass_scores_0(cases):
    assert [row.score for row in read(f"<testsuite>{cases}</testsuite>", "a").rows] == [0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_report_is_read_in_any_encoding(encoding):
    declared = "iso-8859-1" if encoding == "latin-1" else "utf-8"
    text = f'<?xml version="1.0" encoding="{declared}"?><testsuite><testcase name="é" time="1.5"/>'
    [row] = read(f"{text}</testsuite>".encode(encoding), "é", metrics=["seconds"]).rows
    assert (row.item, row.metrics) == ("é", {"seconds": 1.5})


@pytest.mark.parametrize("hours", [-12, 0, 14])
def test_a_local_whole_second_time_never_makes_a_run_early(hours):
    start = datetime(2026, 1, 1, 0, 0, 0, 999_000, UTC)
    local = f"{start + timedelta(hours=hours):%Y-%m-%dT%H:%M:%S}"
    report = f'<testsuite timestamp="{local}"><testcase name="a"/></testsuite>'
    assert read(report, "a").started >= start.timestamp() * 10**6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE t [<!ENTITY e "x">]><testsuite>&e;</testsuite>', "entities"),
        ('<testsuite><testcase name="a"/>', "line 1"),
        ('<?xml version="1.0" encoding="nonsense"?><testsuite/>', "not well-formed"),
        ("<html></html>", "not a JUnit report"),
        ('<testsuite><testcase name="b"/></testsuite>', "not a frozen item"),
    ],
)
def test_an_unsound_report_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text, "a")


def test_a_frozen_metric_that_the_report_lacks_is_refused():
    with pytest.raises(InputError, match="metric 'tokens', and the result has 'seconds'"):
        read('<testsuite><testcase name="a" time="1"/></testsuite>', "a", metrics=["tokens"])


@pytest.mark.parametrize(
    "where", ['<testsuite name="{}"><testcase', '<testsuite><testcase file="{}"']
)
def test_tests_of_one_name_in_different_suites_stay_apart(where):
    suites = (
        f'{where.format(suite)} classname="cart" name="sums">{child}</testcase></testsuite>'
        for suite, child in (("a.js", ""), ("b.js", "<failure/>"))
    )
    report = f"<testsuites>{''.join(suites)}</testsuites>"
    expected = {"a.js::cart::sums": 1, "b.js::cart::sums": 0}
    assert {row.item: row.score for row in read(report, expected).rows} == expected
    with pytest.raises(MismatchError, match="suite::classname::name"):
        read(report, ["cart::sums"])


@pytest.mark.parametrize(
    ("entry", "score"),
    [
        ('name="t"><error message="collection failure"/>', None),
        ('classname="t.b" name="C"><error message="collection failure"/>', None),
        ('name="t.b"><skipped message="collection skipped"/>', 0),
        ('classname="unittest.loader._FailedTest" name="t.b"><error/>', None),
        ('classname="t.b.C" name="initializationError"><failure/>', 0),
        ('classname="t.b.C" name=""><error/>', None),
    ],
)
def test_what_could_not_be_loaded_decides_the_tests_inside_it(entry, score):
    report = (
        f'<testsuite><testcase {entry}</testcase><testcase classname="t.a" name="x"/></testsuite>'
    )
    rows = read(report, ["t/a.py::x", "t/b.py::C::y", "tb/b.py::z"]).rows
    assert [(row.item, row.score) for row in rows] == [("t/a.py::x", 1), ("t/b.py::C::y", score)]
