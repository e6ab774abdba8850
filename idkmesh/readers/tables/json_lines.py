"""The rows of JSON Lines, a piece of the file at a time."""

import re
from collections.abc import Iterable, Iterator

import msgpack

from idkmesh_ledger.core.json_text import decoder_for, nests_deeper, parse_json_text
from idkmesh_ledger.readers.tables.values import MAX_NESTING, Fields, storable
from idkmesh_ledger.store.errors import InputError, UnavailableError

_RETURN_BETWEEN_ROWS = re.compile(r"(\}[ \t\r]*)\r(?=\{)")  # no valid JSON has this


def read_json_lines(pieces: Iterable[str], name: str, gaps: bool) -> Iterator[tuple[int, Fields]]:
    """Each line's number and row, as an entry can hold it. `gaps` lets NaN through."""
    first_line = 1
    for piece in pieces:
        lines = _lines_of(piece)
        rows = _ordinary_rows(lines, gaps)
        if rows is not None:
            yield from enumerate(rows, first_line)
        else:
            for number, row in json_lines(piece, name, first_line, lax=gaps):
                yield number, storable(row, f"{name}, line {number}", gaps=gaps)
        first_line += len(lines) - 1


def json_lines(
    text: str, name: str, first_line: int = 1, *, lax: bool = False
) -> Iterator[tuple[int, Fields]]:
    """Each line's number and object, as it is written. `lax` is as for `parse_json_text`."""
    for number, line in enumerate(_lines_of(text), first_line):
        if line:
            row = parse_json_text(line, name, number, lax=lax)
            if not isinstance(row, dict):
                raise InputError(f"{name}, line {number}: not an object. Write one {{...}} a line.")
            yield number, row


def _lines_of(text: str) -> list[str]:
    """Each line, without the spaces of any kind at its end."""
    # Not splitlines: U+2028 and its like may stand inside a JSON string.
    line_end = "\n" if "\n" in text else "\r"
    if "\r{" in text:
        text = _RETURN_BETWEEN_ROWS.sub(rf"\1{line_end}", text)
    return list(map(str.rstrip, text.split(line_end)))


def _ordinary_rows(lines: list[str], gaps: bool) -> list[Fields] | None:
    """The row on each line, all checked at once, which is several times quicker.

    None if a line has a fault, if a row follows a blank line, or if `storable` would change a row.
    """
    texts = [line.lstrip(" \t\r") for line in lines]
    while texts and not texts[-1]:
        texts.pop()
    try:
        parsed = list(map(decoder_for(gaps).raw_decode, texts))
        rows = [row for row, _ in parsed]
        msgpack.packb(rows)  # it refuses a lone surrogate, and an integer beyond 64 bits
    except (ValueError, OverflowError, RecursionError, UnavailableError):
        return None
    fill_their_lines = [end for _, end in parsed] == list(map(len, texts))
    are_objects = set(map(type, rows)) == {dict}
    if fill_their_lines and are_objects and not nests_deeper(rows, MAX_NESTING + 1):
        return rows
    return None
