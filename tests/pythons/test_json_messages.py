"""A fault in JSON is reported alike, whichever Python's decoder found it."""

import json
from unittest.mock import Mock

import pytest

from idkmesh_ledger.core import json_text
from idkmesh_ledger.store.errors import InputError

TEXT = "[1,  ]"


@pytest.mark.parametrize(
    ("message", "offset"),
    [("Expecting value", 5), ("Illegal trailing comma before end of array", 2)],
    ids=["until 3.12", "from 3.13"],
)
def test_a_trailing_comma_is_reported_at_the_bracket(monkeypatch, message, offset):
    decoder = Mock(**{"decode.side_effect": json.JSONDecodeError(message, TEXT, offset)})
    monkeypatch.setattr(json_text, "decoder_for", lambda lax: decoder)
    with pytest.raises(InputError, match="line 1, column 6: JSON allows no comma before"):
        json_text.parse_json_text(TEXT, "a.json")
