"""Answers as text, and the fingerprints under which keys and outcomes are kept."""

import json
from collections.abc import Hashable, Iterable
from functools import lru_cache
from itertools import count
from typing import TypeVar
from unicodedata import normalize

from blake3 import blake3

T = TypeVar("T", bound=Hashable)

FINGERPRINT_BYTES = 20
# Spreadsheets and Python write these where JSON has true and false.
_TRUTH = {"TRUE": "true", "True": "true", "FALSE": "false", "False": "false"}


def answer_text(value: object) -> str:
    """A value as text, so that a cell of a table equals the JSON value that it spells."""
    if type(value) is str:
        return _TRUTH.get(value, value) if value.isascii() else normalize("NFC", value)
    if type(value) is float and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)


def answer_fingerprint(value: object) -> bytes:
    """Equal for equal answers. No answer at all equals nothing in a key."""
    if value is None:
        return bytes(FINGERPRINT_BYTES)
    return _of_short_text(value) if type(value) is str and len(value) < 100 else _of_value(value)


def _of_value(value: object) -> bytes:
    return blake3(answer_text(value).encode()).digest(FINGERPRINT_BYTES)


_of_short_text = lru_cache(4096)(_of_value)  # most keys have few classes


def numbered(values: Iterable[T]) -> tuple[list[int], list[T]]:
    """The place of each among the distinct values, and those."""
    places = dict(zip(dict.fromkeys(values := list(values)), count()))
    return list(map(places.__getitem__, values)), list(places)
