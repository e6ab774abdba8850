"""The unified diff between two versions of a protocol or a runner."""

import pytest

from idkmesh_ledger.core.claims import differences
from idkmesh_ledger.core.model import charges
from support.sketch import Sketch

NOT_TEXT = "\\ not compared: a version is no text, or has over 1,048,576 bytes"


def named(sketch, content):
    return {"path": "plan.md", "object": sketch.put(content)}


def diff(old, new, sketch=None):
    """The lines below the header."""
    sketch = sketch or Sketch()
    return differences.line_diff(sketch.chain.holdings, named(sketch, old), named(sketch, new))[2:]


def lines(letters):
    return "".join(f"{letter}\n" for letter in letters).encode()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("abcdefg", "abcXefg", ["@@ -2,5 +2,5 @@", " b", " c", "-d", "+X", " e", " f"]),
        ("abc", "abX", ["@@ -1,3 +1,3 @@", " a", " b", "-c", "+X"]),
        ("abc", "abcdef", ["@@ -2,2 +2,5 @@", " b", " c", "+d", "+e", "+f"]),
        ("abcdef", "def", ["@@ -1,5 +1,2 @@", "-a", "-b", "-c", " d", " e"]),
        ("", "a", ["@@ -0,0 +1,1 @@", "+a"]),
    ],
)
def test_a_change_has_two_lines_of_context(old, new, expected):
    assert diff(lines(old), lines(new)) == expected


def test_the_header_names_each_version_that_exists():
    file = named(sketch := Sketch(), b"a\n")
    header = differences.line_diff(sketch.chain.holdings, None, file)[:2]
    assert header == ["--- none", f"+++ plan.md {file['object']}"]


@pytest.mark.parametrize(("old", "new"), [(b"\0", b"a"), (b"a", b"\0")])
def test_neither_version_may_be_binary(old, new):
    assert diff(old, new) == [NOT_TEXT]


def test_a_version_may_have_just_a_mebibyte():
    assert diff(b"", b"a" * 2**20)[0] == "@@ -0,0 +1,1 @@"
    assert diff(b"", b"a" * (2**20 + 1)) == [NOT_TEXT]


def test_the_changes_may_span_just_the_limit(monkeypatch):
    monkeypatch.setattr(differences, "MAX_COMPARED_LINES", 3)
    assert diff(lines("abc"), lines("XbY"))[0] == "@@ -1,3 +1,3 @@"
    assert diff(lines("abcd"), lines("XbcY")) == ["\\ not compared: the changes span over 3 lines"]


def test_lines_that_did_not_change_at_either_end_do_not_count_against_the_limit(monkeypatch):
    monkeypatch.setattr(differences, "MAX_COMPARED_LINES", 5)
    assert diff(lines("abcdefghijk"), lines("abcdeXghijk"))[0] == "@@ -4,5 +4,5 @@"


@pytest.mark.parametrize(("added", "last"), [(499, "+a"), (501, "\\ and 2 more lines")])
def test_a_diff_is_cut_after_500_lines(added, last):
    assert diff(b"", b"a\n" * added)[-1] == last


def test_each_line_and_each_pair_of_lines_is_charged():
    (sketch := Sketch()).chain.allowance.renew()
    diff(lines("ab"), lines("XYZ"), sketch)
    reading = (10_000 + 4) + (10_000 + 6)  # for each object, and each of its bytes
    assert sketch.chain.allowance.spent == reading + charges.LINE_PAIR * (2 + 3 + 2 * 3)
