"""Answers as text, and the fingerprints under which keys and values are kept."""

import json

from blake3 import blake3

from idkmesh_ledger import unicode_14
from idkmesh_ledger.core.model import unicode_17

FINGERPRINT_BYTES = 20
# Spreadsheets and Python write these where JSON has true and false.
_TRUTH = {"TRUE": "true", "True": "true", "FALSE": "false", "False": "false"}
_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True)


def answer_text(value: object) -> str:
    """A value as text, so that a cell of a table equals the JSON value that it spells."""
    if type(value) is str:
        return _TRUTH.get(value, value) if value.isascii() else unicode_14.nfc(value)
    if type(value) is float and value.is_integer():
        return str(int(value))
    return _JSON.encode(value)


def version_dependent_text(value: object) -> str:
    """The `answer_text`, if a later Unicode may normalise or fold it otherwise. Else empty."""
    text = answer_text(value)
    return text if unicode_17.changed_characters(text) else ""


def answer_fingerprint(value: object) -> bytes:
    """A hash that is equal for equal answers. No answer at all equals nothing in a key."""
    if value is None:
        return bytes(FINGERPRINT_BYTES)
    return blake3(answer_text(value).encode()).digest(FINGERPRINT_BYTES)
