"""A first, unchecked look at a text: whether it is JSON, and where its rows may be."""

import json
import re
from collections.abc import Collection

from idkmesh_ledger.readers.tables.names import loose_name, refuse_code_fence
from idkmesh_ledger.readers.tables.values import Fields, Json

UNCHECKED = json.JSONDecoder()

_START = re.compile(r'\s*(?:\{\s*(?:["\'}\u201c]|$)|\[\s*(?:[]["{\d-]|$))')
_NOT_SPACE = re.compile(r"\S")


def starts_like_json(text: str) -> bool:
    """Whether the text opens as an object or an array does, even a mistyped one."""
    return bool(_START.match(text))


def json_format(text: str, name: str) -> str | None:
    """Which of "json" and "jsonl" the text is, if either. The file's name settles any doubt."""
    refuse_code_fence(text, name)
    is_named_as_lines = name.lower().endswith((".jsonl", ".ndjson"))
    if not starts_like_json(text):
        if is_named_as_lines:
            return "jsonl"
        return "json" if name.lower().endswith(".json") else None
    first, end = first_value(text)
    if not end:
        return "jsonl" if is_named_as_lines else "json"
    if not isinstance(first, dict):
        return "json"
    more_follows = after_spaces(text, end) < len(text)
    if more_follows or (is_named_as_lines and "\n" not in text[:end].strip()):
        return "jsonl"
    return "json"


def first_value(text: str) -> tuple[Json, int]:
    """The first JSON value, unchecked, and the offset of its end. (None, 0) if it is broken."""
    try:
        return UNCHECKED.raw_decode(text, after_spaces(text, 0))
    except (ValueError, RecursionError):
        return None, 0


def after_spaces(text: str, start: int) -> int:
    """The offset of the next character that is no space, or the text's length."""
    found = _NOT_SPACE.search(text, start)
    return found.start() if found else len(text)


def arrays_of_rows(holder: Fields, expect: Collection[str] | None = None) -> list[str]:
    """The keys that hold an array of objects; given `expect`, only those with such a field."""
    return [
        key
        for key, value in holder.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
        if expect is None or has_expected_field(value[0], expect)
    ]


def has_expected_field(row: Fields, expect: Collection[str]) -> bool:
    """Whether a field with one of these loose names holds a single value."""
    return any(loose_name(key) in expect and not isinstance(row[key], dict | list) for key in row)
