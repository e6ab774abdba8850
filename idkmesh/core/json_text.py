"""JSON with one meaning: whatever two parsers could read differently is refused.

A parsed value is `Any`, since it has no type until its reader has checked it against a schema.
"""

import json
import math
import re
import sys
from functools import cache
from typing import Any, NamedTuple

from idkmesh_ledger.messages import shown
from idkmesh_ledger.store.errors import InputError, UnavailableError
from idkmesh_ledger.store.text import decode

MAX_DEPTH = 100
MAX_DIGITS = 4300  # of a whole number. Python's own default, which its user can change
# A lower limit, for a text that `_find_fault` searches: it has a fault, or a surrogate's escape.
MAX_DIGITS_IF_SEARCHED = 600

CURLY_QUOTES = "\u2018\u2019\u201c\u201d\u201e"

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_WHOLE_NUMBER = re.compile("-?[0-9]+")
_SPACE = " \t\r\n"
_TOKEN = re.compile(
    rf"""(?P<string>"(?:[^"\\]++|\\.)*+")(?P<colon>[{_SPACE}]*:)?
    |(?P<opening>[\[{{])
    |(?P<closing>[\]}}])
    |(?P<number>NaN|-?Infinity|-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)""",
    re.VERBOSE,
)


class _Fault(NamedTuple):
    offset: int  # in characters
    cause: str


def parse_json(data: bytes, name: str) -> Any:
    """The value in a JSON file.

    Refuses duplicate keys, NaN, infinite numbers, lone surrogates and nesting beyond MAX_DEPTH.
    """
    return parse_json_text(decode(data, name), name)


def parse_json_text(text: str, name: str, first_line: int = 1, *, lax: bool = False) -> Any:
    """As `parse_json`, for text that starts on `first_line` of its file.

    `lax` lets NaN, infinities and lone surrogates through. Harnesses write them in parts of their
    logs that nothing here reads, so the caller checks the values that it takes.
    """
    try:
        value = decoder_for(lax).decode(text)
    except json.JSONDecodeError as error:
        fault = _syntax_fault(error)
    except (ValueError, RecursionError):
        fault = _find_fault(text, lax) or _Fault(0, "the JSON nests too deeply. Flatten it.")
    else:
        # The decoder lets these two through, and searching every text for them would be slow.
        may_have_surrogate = not lax and _SURROGATE_ESCAPE.search(text)
        needs_search = may_have_surrogate or nests_deeper(value, MAX_DEPTH)
        found = _find_fault(text, lax) if needs_search else None
        if found is None:
            return value
        fault = found
    line = first_line + text.count("\n", 0, fault.offset)
    column = fault.offset - text.rfind("\n", 0, fault.offset)
    raise InputError(f"{name}, line {line}, column {column}: {fault.cause}")


def nests_deeper(value: Any, limit: int) -> bool:
    """Whether more than `limit` lists and objects lie inside one another."""
    containers = [value] if type(value) in (dict, list) else []  # those at one depth
    for _ in range(limit):
        if not containers:
            break
        containers = [
            child
            for parent in containers
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
    return bool(containers)


def _object_without_duplicates(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError("duplicate key")
    return members


def _finite_number(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError("not finite")
    return number


def _whole_number(text: str) -> int:
    """Refuses what Python refuses by default. Under a lower limit, it gives up and says so."""
    if len(text.removeprefix("-")) > MAX_DIGITS:
        raise ValueError("too many digits")
    try:
        return int(text)
    except ValueError:
        raise UnavailableError(
            f"this Python is set to read numbers of up to {sys.get_int_max_str_digits():,} digits, "
            "and the JSON has a longer one. Unset PYTHONINTMAXSTRDIGITS, and try again."
        ) from None


def decoder_for(lax: bool) -> json.JSONDecoder:
    """A decoder that refuses what `parse_json_text` does, but lone surrogates and deep nesting."""
    # Where Python's own limit is ours, it does the counting, three times as fast.
    return _decoder(lax, counts_digits=sys.get_int_max_str_digits() != MAX_DIGITS)


@cache
def _decoder(lax: bool, counts_digits: bool) -> json.JSONDecoder:
    return json.JSONDecoder(
        object_pairs_hook=_object_without_duplicates,
        parse_int=_whole_number if counts_digits else None,
        parse_float=None if lax else _finite_number,
        parse_constant=None if lax else _finite_number,
    )


STRICT = _decoder(lax=False, counts_digits=True)


def _find_fault(text: str, lax: bool) -> _Fault | None:
    """The first value that is refused. The decoder's hooks are not told their position."""
    keys_by_depth: list[set[str]] = []  # of each list or object that is open
    for token in _TOKEN.finditer(text):
        cause = None
        if token["opening"]:
            keys_by_depth.append(set())
            if len(keys_by_depth) > MAX_DEPTH:
                cause = f"the JSON nests more than {MAX_DEPTH} levels deep. Flatten it."
        elif token["closing"]:
            del keys_by_depth[-1:]
        elif token["number"]:
            cause = _fault_in_number(token["number"], lax)
        else:
            string = json.loads(token["string"])
            if not lax and _SURROGATE.search(string):
                cause = "a string holds half of a surrogate pair, which is no character. Remove it."
            elif token["colon"]:
                if string in keys_by_depth[-1]:
                    cause = f"the key {shown(string)} appears twice in one object. Keep one."
                keys_by_depth[-1].add(string)
        if cause:
            return _Fault(token.start(), cause)
    return None


def _fault_in_number(text: str, lax: bool) -> str | None:
    if _WHOLE_NUMBER.fullmatch(text):
        is_too_long = len(text) > MAX_DIGITS_IF_SEARCHED
        return "a number has too many digits. Put it in quotes." if is_too_long else None
    if lax:
        return None
    try:
        _finite_number(text)
    except ValueError:
        return f"{shown(text)} is not a finite number. Write a number, or null."
    return None


def _syntax_fault(error: json.JSONDecodeError) -> _Fault:
    offset = error.pos
    if "trailing comma" in error.msg:
        # From 3.13, Python points at the comma. Earlier ones point at the bracket after it.
        offset = len(error.doc) - len(error.doc[offset + 1 :].lstrip(_SPACE))
    before = error.doc[:offset].rstrip()
    after = error.doc[offset:].lstrip()
    return _Fault(offset, _explain(error.msg, before, after))


def _explain(message: str, before: str, after: str) -> str:
    """The cause and remedy of a syntax error, from Python's message and the text either side."""
    if not before and not after:
        return "the file is empty, where JSON was expected."
    if not after or message.startswith("Unterminated"):
        return "the JSON ends too early. Was the file cut short, or a bracket or quote left open?"
    if after[0] in CURLY_QUOTES:
        return 'a curly quote, as word processors type them. Use a straight one (").'
    if after[0] == "'":
        return 'JSON has no single quotes. Use double ones (").'
    if "escape" in message:
        return "a backslash starts an escape in JSON. Write paths with /, or double the backslash."
    if before.endswith(",") and after[0] in "]}":
        return "JSON allows no comma before a closing bracket. Remove it."
    if after.startswith(("//", "/*", "#")):
        return "JSON has no comments. Remove this one."
    if after.startswith(("True", "False", "None")):
        return "JSON spells these true, false and null."
    if message == "Extra data":
        return "more text follows the end of the JSON value. Remove it."
    return f"not valid JSON ({message.removesuffix(' at')}). Correct it there."
