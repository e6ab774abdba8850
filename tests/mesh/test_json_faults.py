"""Which fault of a JSON text is named, and what a harness's log may get away with."""

from math import inf

import pytest

from idkmesh_ledger.core import json_text
from idkmesh_ledger.core.json_text import parse_json_text
from idkmesh_ledger.store.errors import InputError


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[1", "ends too early"),
        ('["cut sho', "ends too early"),
        ("{'a': 1}", "no single quotes"),
        *((f"[1, {mark} why\n2]", "no comments") for mark in ("//", "/*", "#")),
        *((f"[1, {word}]", "spells these true") for word in ("True", "False", "None")),
        ("[1}", "not valid JSON"),
        ("[1,,2]", "not valid JSON"),
        ("word", "not valid JSON"),
        ('{"a": {"b": 1}, "b": 2, "a": 3}', "column 25: the key 'a' appears twice"),
    ],
)
def test_a_slip_gets_its_own_remedy(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_json_text(text, "f")


@pytest.mark.parametrize(
    ("text", "value"), [("1e999", inf), ("-Infinity", -inf), ('"\\ud83d"', "\ud83d")]
)
def test_only_a_lax_reading_takes_what_json_lacks_and_it_still_finds_a_duplicate(text, value):
    json_text._decoder.cache_clear()  # so that this test makes both decoders
    assert parse_json_text(text, "f", lax=True) == value
    with pytest.raises(InputError, match=r"not a finite|surrogate"):
        parse_json_text(text, "f")
    with pytest.raises(InputError, match="appears twice"):
        parse_json_text(f'{{"a": {text}, "a": 1}}', "f", lax=True)


def test_a_lax_reading_takes_a_long_number_beside_an_escaped_surrogate():
    assert parse_json_text(f'["\\ud83d", {"9" * 601}]', "f", lax=True)[1] == 10**601 - 1
