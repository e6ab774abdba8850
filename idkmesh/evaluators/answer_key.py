"""answer-key@1: a candidate is right when its answer reads the same as the key's."""

import json

from blake3 import blake3

FINGERPRINT_BYTES = 20
# Spreadsheets and Python write these where JSON has true and false.
_TRUTH = {"TRUE": "true", "True": "true", "FALSE": "false", "False": "false"}


def answer_text(value: object) -> str:
    """A value as text, so that a cell of a table equals the JSON value that it spells."""
    if type(value) is str:
        return _TRUTH.get(value, value)
    if type(value) is float and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)


def answer_fingerprint(value: object) -> bytes:
    """Equal for equal answers. No answer at all equals nothing in a key."""
    if value is None:
        return bytes(FINGERPRINT_BYTES)
    return blake3(answer_text(value).encode()).digest(FINGERPRINT_BYTES)
