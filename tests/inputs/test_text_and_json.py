import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from idkmesh_ledger.core.json_text import parse_json, parse_json_text
from idkmesh_ledger.readers.settings import parse_settings
from idkmesh_ledger.readers.tables.file import table_text
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.text import decode

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_unicode_encoding_gives_the_same_text(encoding):
    text = "id,city\r\n1,Brasília 東京一\n"
    assert decode(text.encode(encoding), "f") == text


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("id\nBrasília".encode("cp1252"), r"f, line 2: .*ambiguous.*UTF-8"),
        ("id\nab".encode("utf-16")[:-1], "cut short"),
        (b"a long first line\n\0", "line 2: a zero byte"),
        (b"PK\x03\x04rest", "workbook"),
        (b"\x1f\x8brest", "gzip"),
    ],
)
def test_what_is_not_unicode_text_is_refused_with_its_cause(data, message):
    with pytest.raises(InputError, match=message):
        table_text(data, "f")


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(JSON_VALUES, st.booleans())
def test_valid_json_is_read_as_it_is(value, ascii_only):
    assert parse_json(json.dumps(value, ensure_ascii=ascii_only).encode(), "f") == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": {"a": 1},\n "\\u0061": 2}', "line 2, column 2: the key 'a' appears twice"),
        ('["NaN",\nNaN]', "line 2, column 1: 'NaN' is not a finite"),
        ("[-Infinity]", "column 2: '-Infinity' is not a finite"),
        ("[1e999]", "column 2: '1e999' is not a finite"),
        ('["\\ud83d\\ude00", "\\ud83d"]', "column 18: .*surrogate"),
        ("[" * 101 + "]" * 101, "column 101: .*100 levels"),
        ("[" * 100_000, "100 levels"),
        ("9" * 5000, "too many digits"),
        ("", "empty"),
        ('{"a": 1', "ends too early"),
        ('{"a": 1,}', "no comma before"),
        ("{\u201ca\u201d: 1}", "curly quote"),
        ('{"a": "C:\\data"}', "backslash"),
        ("{} {}", "more text follows"),
    ],
    ids=lambda each: each[:20],
)
def test_json_with_no_single_meaning_is_refused_at_its_place(text, message):
    with pytest.raises(InputError, match=message):
        parse_json(text.encode(), "f")


@pytest.mark.parametrize("lax", [False, True])
def test_a_number_that_is_too_long_is_named_though_junk_follows_it(lax):
    with pytest.raises(InputError, match="column 2: a number has too many digits"):
        parse_json_text("[" + "9" * 5000 + '- "\\x"]', "f", lax=lax)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_settings_are_the_same_however_they_were_saved(encoding, line_end):
    expected = {"id": "é", "day": "2026-01-02", "plan": {"note": "a\nb"}}
    toml = 'id = "é"\nday = 2026-01-02\n[plan]\nnote = """a\nb"""\n'
    for text in (toml, json.dumps(expected, indent=1)):
        assert parse_settings(text.replace("\n", line_end).encode(encoding), "cohort") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = 1\nid = \u201cx\u201d\n", "line 2, column 6: a curly quote"),
        ('items = "data\\items.csv"\n', "line 1.*Write paths with /"),
        ('items = "C:\\Users\\x"\n', "line 1.*Write paths with /"),
        ('items = "data\\tests.csv"\n', "setting 'items'.*Write paths with /"),
        ("a = 1\na = 2\n", "line 2.*twice"),
        ("```toml\na = 1\n```\n", "code fence"),
        ("a = True\n", "true and false"),
        ("a = word\n", "double quotes"),
        ("a = [1,\n", "ends too early"),
        ("a = nan\n", "not a finite"),
        ("a = " + "[" * 5000, "nests too deeply"),
        ("a" + ".a" * 40 + " = 1\n", "24 levels"),
    ],
    ids=lambda each: each[:20],
)
def test_a_slip_in_settings_is_named(text, message):
    with pytest.raises(InputError, match=message):
        parse_settings(text.encode(), "c.toml")
