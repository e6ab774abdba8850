import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from idkmesh_ledger.core.mesh.diff import MalformedDiffError, parse_diff, split_words

GIT = "diff --git a/x b/x\n"
HEAD = GIT + "--- a/x\n+++ b/x\n"
HUNK = "@@ -1 +1 @@\n-old\n+new\n"
GOOD = HEAD + HUNK
NO_NEWLINE = "\\ No newline at end of file\n"
METADATA = (
    "index,old mode,new mode,new file mode,deleted file mode,similarity index,"
    "dissimilarity index,rename from,rename to,copy from,copy to"
)


def read(text):
    diff = parse_diff(text.encode())
    return diff.paths(), diff.lines("+"), diff.lines("-")


def headed(named, old, new):
    return f"diff --git {named}\n--- {old}\n+++ {new}\n{HUNK}"


SAME_AS_GOOD = {
    **{f"ends {end!r}": GOOD.replace("\n", end) for end in "\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"},
    "CRLF": GOOD.replace("\n", "\r\n"),
    "no last newline": GOOD[:-1],
    "blank lines first": "\n \t\n" + GOOD,
    **{word: GOOD.replace(GIT, f"{GIT}{word} ?\nindex 1\n") for word in METADATA.split(",")},
    "context": HEAD + "@@ -1,3 +1,3 @@\n a\n-old\n+new\n \n",
    "text after the header": GOOD.replace("@@\n", "@@ def f():\n"),
    "zero counts, disorder": HEAD + "@@ -9 +9,0 @@\n-old\n@@ -1,0 +1 @@\n+new\n",
    "an empty hunk": GOOD + "@@ -0,0 +0,0 @@\n",
    "other digits": GOOD.replace("-1 +1", "-\u0667,\u0661 +1,\U00011f51"),
    "leading zeros": GOOD.replace("-1 ", f"-1,{'0' * 30}1 "),
    "markers": HEAD + f"@@ -1 +1 @@\n{NO_NEWLINE}-old\n{NO_NEWLINE}+new\n{NO_NEWLINE * 2}",
    "padded headers": headed("a/x b/x", " a/x\t", "b/x\u00a0"),
    "swapped prefixes": headed("b/x a/x", "b/x", "x"),
    "dots and slashes": headed("a/./x b/x//", "./x", "b/x/."),
    "created": headed("a/x b/x", "/dev/null", "b/x"),
    "deleted": headed("a/x b/x", "a/x", "/dev/null"),
}

MALFORMED = {
    "empty": "",
    "blank": "\n",
    "BOM": "\ufeff" + GOOD,
    "mail header": "From: someone\n" + GOOD,
    "mail trailer": GOOD + "-- \n2.39.5\n",
    "no diff --git": GOOD.removeprefix(GIT),
    "unknown metadata": GOOD.replace(GIT, GIT + "mode 1\n"),
    "metadata without a space": GOOD.replace(GIT, GIT + "index\n"),
    "metadata between headers": GOOD.replace("+++", "index 1\n+++"),
    "no ---": GOOD.replace("--- a/x\n", ""),
    "no +++": GOOD.replace("+++ b/x\n", ""),
    "no hunk": HEAD,
    "a bare old path": GOOD.replace("--- a/x", "a/x"),
    "a bare new path": GOOD.replace("+++ b/x", "b/x"),
    "too few old lines": GOOD.replace("-1 ", "-1,2 "),
    "text before the hunk": HEAD + "+new\n" + HUNK,
    "marker before the hunk": HEAD + NO_NEWLINE + HUNK,
    "another marker": GOOD + "\\ Kein Zeilenumbruch\n",
    "too many lines": GOOD + "+more\n",
    "overspent old": HEAD + "@@ -1 +1 @@\n-a\n b\n",
    "too few lines": GOOD.replace("+1 ", "+1,2 "),
    "a huge count": GOOD.replace("+1 ", f"+1,1{'0' * 5000} "),
    "a hunk cut by a hunk": HEAD + "@@ -1 +1 @@\n-old\n" + HUNK,
    "a hunk cut by a section": HEAD + "@@ -1 +1 @@\n-old\n" + GOOD,
    "text stuck to the header": GOOD.replace("@@\n", "@@x\n"),
    "a count that is no decimal": GOOD.replace("-1 ", "-1,\u00b9 "),
    "empty context": HEAD + "@@ -1,2 +1,2 @@\n\n-old\n+new\n",
    "empty last line": GOOD + "\n",
    "empty line between files": GOOD + "\n" + GOOD,
    "binary": GOOD + GIT + "index 1..2\nBinary files a/x and b/x differ\n",
    "pure rename": GOOD + "diff --git a/x b/y\nrename from x\nrename to y\n",
    "mode change": GIT + "old mode 100644\nnew mode 100755\n" + GOOD,
    "unquoted space": headed("a/x y b/x y", "a/x y", "b/x y"),
    "lone quote": headed("a/x b/x", "a/x'", "b/x"),
    "timestamp": headed("a/x b/x", "a/x\t2026-01-01", "b/x"),
    "one path": headed("a/x", "a/x", "b/x"),
    "/dev/null in diff --git": headed("/dev/null b/x", "/dev/null", "b/x"),
    "/dev/null twice": headed("a/x b/x", "/dev/null", "/dev/null"),
    "other paths": headed("a/x b/x", "a/x", "b/y"),
    "fewer paths": headed("a/x b/y", "a/x", "b/x"),
    **{
        f"path {p}": headed(f"{p} {p}", p, p) for p in ("/x", "a//x", "a/y/../x", "a/", "a/.", "''")
    },
}


@pytest.mark.parametrize("name", SAME_AS_GOOD)
def test_permitted_spellings_read_alike(name):
    assert read(SAME_AS_GOOD[name]) == read(GOOD) == (["x"], ["new"], ["old"])


@pytest.mark.parametrize("name", MALFORMED)
def test_anything_else_is_malformed(name):
    with pytest.raises(MalformedDiffError):
        read(MALFORMED[name])


@pytest.mark.parametrize(
    ("words", "paths"),
    [
        (("a/z", "b/y"), ["x", "y", "z"]),
        (('"a/p q"', "'b/p q'"), ["p q", "x"]),
        (('"a/\\303\\251"',) * 2, ["\\303\\251", "x"]),
        (("a/b/y", "b/b/y"), ["b/y", "x"]),
        (("a/#y", "b/#y"), ["#y", "x"]),
    ],
)
def test_changed_paths_are_the_sorted_union_over_sections(words, paths):
    assert read(headed(" ".join(words), *words) + GOOD)[0] == paths


def test_header_lookalikes_count_as_added_but_not_as_removed():
    assert read(HEAD + "@@ -1,2 +1 @@\n--- a\n---b\n+++ c\n") == (["x"], ["++ c"], ["--b"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\ufeff" + GOOD, "byte order mark"),
        (HEAD, "line 4: the file has no hunk"),
        (headed("a/x b/x", "a/x", "b/x y"), "line 3: a file header"),
        (HEAD + "@@ -1 +1 @@\n-a\n-b\n+c\n", "line 6: the hunk has more lines"),
        (HEAD + "@@ -1 +1 @@\n+a\n+b\n-c\n", "line 6: the hunk has more lines"),
    ],
)
def test_a_fault_names_its_cause(text, cause):
    with pytest.raises(MalformedDiffError, match=cause):
        read(text)


def test_a_backslash_escapes_in_double_quotes_and_not_in_single_ones():
    assert split_words(r""""a\"b\\c" 'a\"b\\c' """) == ['a"b\\c', r"a\"b\\c"]


def test_a_fault_names_its_line():
    with pytest.raises(MalformedDiffError, match=r"^line 7: "):
        read(GOOD + "\n")


@settings(max_examples=600)
@given(st.text("ab \t'\"\\#\u00a0", max_size=10))
def test_words_split_as_shlex_splits_them(line):
    try:
        expected = shlex.split(line)
    except ValueError:
        expected = None
    assert split_words(line) == expected
